"""Terms as polynomials with rational coefficients. Any part that is no polynomial is an atom."""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from proofs.stability.checker.bounds.terms import Term, Undecided

Monomial = frozenset[tuple[Term, int]]  # each atom with its exponent
Coefficient = int | Fraction  # whole where it can be, which is far quicker
Polynomial = Mapping[Monomial, Coefficient]
UNIT: Monomial = frozenset()
_MOST_PRODUCTS, _HIGHEST_POWER, _MOST_BITS = 100_000, 10_000, 40_000


def total(first: Polynomial, *others: Polynomial, sign: int = 1) -> Polynomial:
    """The first, plus or minus the others."""
    found = dict(first)
    for monomial, c in (term for part in others for term in part.items()):
        if value := found.pop(monomial, 0) + (c if sign > 0 else -c):
            found[monomial] = value
    return found


def difference(left: Polynomial, right: Polynomial) -> Polynomial:
    return total(left, right, sign=-1)


def product(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise Undecided("a polynomial has too many terms")
    found: dict[Monomial, Coefficient] = {}
    for first, a in left.items():
        for second, b in right.items():
            monomial = _times(first, second) if first and second else first or second
            found[monomial] = found[monomial] + a * b if monomial in found else a * b
    if any((c.numerator * c.denominator).bit_length() > _MOST_BITS for c in found.values()):
        raise Undecided("a number is too large")
    return {monomial: c for monomial, c in found.items() if c}


@lru_cache(1 << 16)
def _times(first: Monomial, second: Monomial) -> Monomial:
    exponents = dict(first)
    for atom, exponent in second:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return frozenset(exponents.items())


def raised(base: Polynomial, exponent: int) -> Polynomial:
    if exponent > _HIGHEST_POWER:
        raise Undecided("an exponent is too large")
    if exponent < 2:
        return base if exponent else {UNIT: 1}
    half = raised(base, exponent // 2)
    return product(product(half, half), base) if exponent % 2 else product(half, half)


def of_atom(atom: Term, exponent: int = 1) -> Polynomial:
    return {frozenset({(atom, exponent)}) if exponent else UNIT: 1}


@lru_cache(1 << 14)
def polynomial(term: Term) -> Polynomial:
    match term.head, term.arguments:
        case "number", _:
            return {UNIT: term.value} if term.value else {}
        case "add" | "sub" | "mul", (left, right):
            combine = {"add": total, "sub": difference, "mul": product}[term.head]
            return combine(polynomial(left), polynomial(right))  # type: ignore[no-any-return,operator]
        case "neg", (inner,):
            return difference({}, polynomial(inner))
        case "pow", (base, exponent):
            return raised(polynomial(base), exponent.value)
        case "div", (above, below) if divisor := rational(below):
            return product(polynomial(above), {UNIT: 1 / divisor})
    return of_atom(term)


@lru_cache(1 << 14)
def rational(term: Term) -> Fraction | None:
    """The value of a term that is made of numerals alone."""
    if term.head not in ("number", "add", "sub", "mul", "neg", "pow", "div"):
        return None
    inner = [rational(each) for each in term.arguments if each.sort == "real"]
    if None in inner or (term.head == "div" and inner[1] == 0):
        return None
    return Fraction(polynomial(term).get(UNIT, 0))


def is_atom(term: Term) -> bool:
    if term.head == "div":
        return not rational(term.arguments[1])
    return term.head not in ("number", "add", "sub", "mul", "neg", "pow")


def degrees(whole: Polynomial) -> dict[Term, int]:
    """Of each atom, with the outermost first, and in the same order in every process."""
    found: dict[Term, int] = {}
    for monomial in whole:
        for atom, exponent in monomial:
            found[atom] = max(found.get(atom, 0), exponent)
    return dict(sorted(found.items(), key=lambda each: (-each[0].depth, each[0].digest)))


def by_power(whole: Polynomial, atom: Term) -> dict[int, Polynomial]:
    """The coefficient of each power of the atom."""
    found: dict[int, dict[Monomial, Coefficient]] = {}
    for monomial, c in whole.items():
        exponent = next((k for each, k in monomial if each is atom), 0)
        found.setdefault(exponent, {})[monomial - {(atom, exponent)} if exponent else monomial] = c
    return dict(found)
