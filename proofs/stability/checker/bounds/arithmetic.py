"""The exact leaf: an identity of algebra, or an inequality whose gap plainly has its sign."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from proofs.stability.checker.bounds.terms import Rejected, Term, Undecided, number

# Terms as polynomials with rational coefficients. Any part that is no polynomial is an atom.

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


# The exact leaf: an identity of algebra, or an inequality whose gap plainly has its sign.
#
# A quotient, a root and an absolute value are atoms with a law, such as b·(a/b) = a. An identity
# holds if dividing by those laws leaves nothing. What is found is kept, so that Lean can follow it.

ZERO, ONE = number(0), number(1)
NONNEGATIVE, POSITIVE, NONZERO = "nonnegative", "positive", "nonzero"
_MOST_DIVISIONS = 2000
_N, _P, _Z = NONNEGATIVE, POSITIVE, NONZERO
# For a head and a sign, the ways to have it: the sign that each argument needs, if any.
SHAPES: dict[tuple[str, str], list[tuple[str | None, ...]]] = {
    **{(head, _N): [(_N, _N)] for head in ("add", "mul", "div", "minimum")},
    **{(head, _P): [(_P, _P)] for head in ("mul", "div", "minimum")},
    **{(head, _Z): [(_Z, _Z)] for head in ("mul", "div")},
    **{(head, _N): [()] for head in ("sqrt", "power", "abs", "exp", "softplus")},
    **{(head, _P): [()] for head in ("exp", "softplus")},
    **{(head, _P): [(_P,)] for head in ("sqrt", "power", "abs")},
    **{("pow", sign): [(sign,)] for sign in (_N, _P, _Z)},
    **{("maximum", sign): [(sign,), (None, sign)] for sign in (_N, _P)},
    **{("where", sign): [(None, sign, sign)] for sign in (_N, _P)},
    ("add", _P): [(_P, _N), (_N, _P)],
}


class Reason(NamedTuple):
    """Why a term has a sign. The kind is "fact", "numeral", "square", "positive" or "shape"."""

    term: Term
    sign: str
    kind: str
    fact: Term | None = None
    parts: tuple["Reason | None", ...] = ()


class Law(NamedTuple):
    """scale·atom^degree = value. It rests on a sign or on a fact, unless the atom is an `abs`."""

    atom: Term
    scale: Term
    degree: int
    value: Term
    ground: object = None


class Division(NamedTuple):
    """scale·(the polynomial before) = cofactor·(the law's left less its right) + the one after."""

    law: Law
    cofactor: Polynomial


def signs_in(fact: Term) -> list[tuple[Term, str]]:
    """What a fact says at once of the sign of a term."""
    if fact.head == "not" and fact.arguments[0].head == "equal":
        left, right = fact.arguments[0].arguments
        return [(left, NONZERO)] if right is ZERO else []
    if fact.head not in ("less", "at_most", "equal"):
        return []
    low, high = fact.arguments
    gaps = [high if low is ZERO else high - low, *([low - high] if fact.head == "equal" else [])]
    signs = (NONNEGATIVE, POSITIVE) if fact.head == "less" else (NONNEGATIVE,)
    return [(gap, sign) for gap in gaps for sign in signs]


def has_sign(value: object, sign: str) -> bool:
    return bool(value != 0 if sign == NONZERO else value > 0 if sign == POSITIVE else value >= 0)  # type: ignore[operator]


def is_square(term: Term) -> bool:
    is_even = term.head == "pow" and term.arguments[1].value % 2 == 0
    return is_even or (term.head == "mul" and term.arguments[0] is term.arguments[1])


class Signs:
    def __init__(self, facts: Sequence[Term]) -> None:
        self._found: dict[tuple[Term, str], Reason | None] = {
            key: Reason(*key, "fact", fact) for fact in facts for key in signs_in(fact)
        }

    def __call__(self, term: Term, sign: str) -> Reason | None:
        if (term, sign) not in self._found:
            self._found[term, sign] = self._reason(term, sign)
        return self._found[term, sign]

    def _reason(self, term: Term, sign: str) -> Reason | None:
        if (value := rational(term)) is not None:
            return Reason(term, sign, "numeral") if has_sign(value, sign) else None
        if sign == NONNEGATIVE and is_square(term):
            return Reason(term, sign, "square")
        if sign == NONZERO and (reason := self(term, POSITIVE)):
            return Reason(term, sign, "positive", parts=(reason,))
        for needed in SHAPES.get((term.head, sign), ()):
            parts = tuple(
                self(t, s) if s else None for t, s in zip(term.arguments, needed, strict=False)
            )
            if all(part or not wanted for part, wanted in zip(parts, needed, strict=True)):
                return Reason(term, sign, "shape", parts=parts)
        return None


def law_of(atom: Term, degree: int, signs: Callable[[Term, str], object]) -> Law | None:
    """One that lowers this degree. `signs` gives None where it does not know."""
    match atom.head, atom.arguments:
        case "div", (above, below) if ground := signs(below, NONZERO):
            return Law(atom, below, 1, above, ground)
        case "abs", (inner,) if degree >= 2:
            return Law(atom, ONE, 2, inner**2)
        case "sqrt", (base,) if degree >= 2 and (ground := signs(base, NONNEGATIVE)):
            return Law(atom, ONE, 2, base, ground)
        case "power", (base, exponent) if (e := rational(exponent) or 0) > 0:
            if degree >= e.denominator and (ground := signs(base, NONNEGATIVE)):
                return Law(atom, ONE, e.denominator, base**e.numerator, ground)
    return None


def remainder(
    term: Term,
    equations: Sequence[Term],
    signs: Callable[[Term, str], object],
    on_division: Callable[[Polynomial], object] = lambda _: None,
) -> tuple[Polynomial, list[Division]]:
    """An equation whose left side is an atom is a law too, and goes first.

    A search counts its work in `on_division`, which gets what is about to be divided.
    """
    pairs = (each.arguments for each in equations if each.head == "equal")
    given = {
        left: Law(left, ONE, 1, right, fact)
        for fact, (left, right) in zip(
            (e for e in equations if e.head == "equal"), pairs, strict=True
        )
        if is_atom(left) and left not in degrees(polynomial(right))
    }
    rest, divisions = polynomial(term), list[Division]()
    while len(divisions) < _MOST_DIVISIONS:
        atoms = degrees(rest)
        laws = (law_of(atom, degree, signs) for atom, degree in atoms.items())
        law = next((given[a] for a in atoms if a in given), None) or next(filter(None, laws), None)
        if law is None:
            return rest, divisions
        on_division(rest)
        cofactor, rest = _divided(rest, law)
        divisions.append(Division(law, cofactor))
    raise Undecided("an identity takes too many steps")


def _divided(whole: Polynomial, law: Law) -> tuple[Polynomial, Polynomial]:
    """One step of pseudo-division, which removes the atom's highest power."""
    degree, leading = max(by_power(whole, law.atom).items(), key=lambda each: each[0])
    cofactor = product(leading, of_atom(law.atom, degree - law.degree))
    zero = polynomial(law.scale * law.atom**law.degree - law.value)
    scaled = whole if law.scale is ONE else product(polynomial(law.scale), whole)
    return cofactor, difference(scaled, product(cofactor, zero))


def check(
    blanks: Mapping[str, Term], facts: Sequence[Term]
) -> tuple[Reason | None, list[Division]]:
    """For an inequality, the blank `gap` is the larger side less the smaller, in a plainer form."""
    claim, signs = blanks["claim"], Signs(facts)
    if claim.head not in ("equal", "less", "at_most"):
        raise Rejected("its claim is no equation or inequality")
    low, high = claim.arguments
    if blanks.keys() != ({"claim"} if claim.head == "equal" else {"claim", "gap"}):
        raise Rejected("it has other blanks than its rule")
    gap, reason = blanks.get("gap", ZERO), None
    if claim.head != "equal":
        reason = signs(gap, POSITIVE if claim.head == "less" else NONNEGATIVE)
        if reason is None:
            raise Rejected("its gap does not plainly have the right sign")
    rest, divisions = remainder(high - low - gap, facts, signs)
    if rest:
        raise Rejected("its two sides are not equal")
    return reason, divisions
