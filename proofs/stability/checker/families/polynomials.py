"""Polynomials and their ratios, and the reading of them from a certificate."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeVar

from orders.support.errors import InputError
from proofs.stability.checker.numbers import NotShown

# Polynomials with whole coefficients, and their ratios with a denominator that is above 0.
#
# The variable t is the number of repeats beyond the first k, so t ≥ 0.

Monomial = tuple[str, ...]  # its variables in order, each as often as its power
T = "t"
_MOST_PRODUCTS, _HIGHEST_DEGREE, _MOST_BITS = 20_000, 120, 4000


class Polynomial:
    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = {monomial: c for monomial, c in terms.items() if c}

    @classmethod
    def of(cls, number: int, *variables: str) -> "Polynomial":
        return cls({tuple(sorted(variables)): number})

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Polynomial") -> "Polynomial":
        terms = dict(self.terms)
        for monomial, c in other.terms.items():
            terms[monomial] = terms.get(monomial, 0) + c
        return Polynomial(terms)

    def __neg__(self) -> "Polynomial":
        return Polynomial({monomial: -c for monomial, c in self.terms.items()})

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        if len(self.terms) * len(other.terms) > _MOST_PRODUCTS:
            raise NotShown("a polynomial has too many terms")
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + a * b
        if any(len(m) > _HIGHEST_DEGREE or c.bit_length() > _MOST_BITS for m, c in terms.items()):
            raise NotShown("a polynomial is too large")
        return Polynomial(terms)

    def over(self, divisor: int) -> "Polynomial":
        """For a divisor of the content."""
        return Polynomial({monomial: c // divisor for monomial, c in self.terms.items()})

    @property
    def content(self) -> int:
        return math.gcd(*self.terms.values())

    @property
    def unknowns(self) -> list[str]:
        return sorted({name for monomial in self.terms for name in monomial} - {T})

    # t ≥ 0, so a polynomial in t alone with no negative coefficient is at least its constant term.
    @property
    def is_never_negative(self) -> bool:
        return all(c > 0 for c in self.terms.values()) and not self.unknowns

    @property
    def is_positive(self) -> bool:
        return () in self.terms and self.is_never_negative

    def square_root(self) -> "Polynomial | None":
        """By long division, from the leading term down. None if it is no square."""
        if not self:
            return self
        lead, c = self._leading()
        half, size = lead[::2], math.isqrt(abs(c))
        root = Polynomial({half: size})
        for _ in range(len(self.terms) + 1):
            if not (rest := self - root * root):
                return root
            lead, c = rest._leading()
            root += Polynomial.of(c // (2 * size), *(Counter(lead) - Counter(half)).elements())
        return None

    def _leading(self) -> tuple[Monomial, int]:
        return max(self.terms.items(), key=lambda term: (len(term[0]), term[0]))

    def to_json(self) -> dict[str, str]:
        return {"*".join(monomial) or "1": str(c) for monomial, c in sorted(self.terms.items())}


UNIT = Polynomial.of(1)


class Ratio:
    """The denominator is a polynomial in t that is above 0, so the numerator has the sign."""

    def __init__(self, top: Polynomial, bottom: Polynomial = UNIT) -> None:
        if not bottom.is_positive:
            raise NotShown("a denominator is not plainly above 0 for every k")
        common = math.gcd(top.content, bottom.content)
        self.top, self.bottom = (top.over(common), bottom.over(common)) if top else (top, UNIT)

    @classmethod
    def of(cls, number: Fraction | int, *variables: str) -> "Ratio":
        return cls(Polynomial.of(number.numerator, *variables), Polynomial.of(number.denominator))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and self.top * other.bottom == other.top * self.bottom

    def __add__(self, other: "Ratio") -> "Ratio":
        mine, theirs = self.bottom, other.bottom
        if mine.over(mine.content) == theirs.over(theirs.content):
            mine, theirs = Polynomial.of(mine.content), Polynomial.of(theirs.content)
        return Ratio(self.top * theirs + other.top * mine, self.bottom * theirs)

    def __neg__(self) -> "Ratio":
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def inverse(self) -> "Ratio":
        is_negative = (-self.top).is_positive
        return Ratio(-self.bottom, -self.top) if is_negative else Ratio(self.bottom, self.top)

    def at(self, t: int) -> "Ratio":
        """For a ratio in t alone."""
        parts = self.top, self.bottom
        top, bottom = (sum(c * t ** len(m) for m, c in each.terms.items()) for each in parts)
        return Ratio.of(Fraction(top, bottom))

    def to_json(self) -> dict[str, dict[str, str]]:
        return {"numerator": self.top.to_json(), "denominator": self.bottom.to_json()}


ZERO, ONE = Ratio.of(0), Ratio.of(1)


def total(terms: Iterable[Ratio]) -> Ratio:
    return sum(terms, ZERO)


def product(factors: Iterable[Ratio]) -> Ratio:
    return math.prod(factors, start=ONE)  # type: ignore[call-overload]


# Reading a certificate, which may be any JSON at all.

Kind = TypeVar("Kind")
MOST_VALUES, DEEPEST, _LONGEST_TEXT = 100_000, 100, 1000
_WHOLE = re.compile(r"-?[0-9]{1,200}")


def malformed() -> InputError:
    return InputError("The report's certificate is malformed. Save it again with check --json.")


def refuse_large(saved: Any) -> None:
    """Level by level, so that neither size nor depth can cost much."""
    level, count = [saved], 0
    for _ in range(DEEPEST):
        parts = [each for each in level if isinstance(each, dict | list)]
        count += sum(map(len, parts))
        if count > MOST_VALUES or any(isinstance(x, str) and len(x) > _LONGEST_TEXT for x in level):
            break
        level = [x for each in parts for x in each]
        level += [x for each in parts if isinstance(each, dict) for x in each.values()]
        if not level:
            return
    raise InputError(
        "The report's family or certificate is larger or more deeply nested than any that check "
        "writes. Save it again with check --json."
    )


def expect(saved: Any, kind: type[Kind]) -> Kind:
    if type(saved) is not kind:
        raise malformed()
    return saved


def entry(saved: Any, key: str, kind: type[Kind]) -> Kind:
    return expect(expect(saved, dict).get(key), kind)


def read_polynomial(saved: Any) -> Polynomial:
    """Such as {"1": "3", "t*t*w1": "-2"}."""
    terms = {}
    for key, number in expect(saved, dict).items():
        monomial = () if key == "1" else tuple(sorted(key.split("*")))
        if monomial in terms or not _WHOLE.fullmatch(expect(number, str)):
            raise malformed()
        terms[monomial] = int(number)
    return Polynomial(terms)


def read_ratio(saved: Any) -> Ratio:
    return Ratio(*(read_polynomial(entry(saved, k, dict)) for k in ("numerator", "denominator")))
