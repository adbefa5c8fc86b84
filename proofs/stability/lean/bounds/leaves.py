"""The leaves of a derivation in Lean: the checker's exact reasons, or a sum of products."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import combinations, combinations_with_replacement, islice
from typing import NamedTuple

import z3

from proofs.stability.checker.bounds import arithmetic
from proofs.stability.checker.bounds.arithmetic import (
    NONNEGATIVE,
    NONZERO,
    ONE,
    POSITIVE,
    SHAPES,
    UNIT,
    ZERO,
    Division,
    Law,
    Monomial,
    Polynomial,
    Reason,
    Signs,
    is_atom,
    law_of,
    polynomial,
    rational,
    remainder,
)
from proofs.stability.checker.bounds.terms import Term, make, number
from proofs.stability.lean.bounds.notation import SharedTerms
from proofs.stability.lean.terms import NotInLean

# An exact leaf in Lean. It follows the checker's reasons, and Lean only multiplies out.

# Beyond these, Lean's stack might not suffice.
_MOST_DIVISIONS, _MOST_MONOMIALS, _HIGHEST_POWER = 200, 2000, 200
_LONGEST_IDENTITY = 40_000  # characters. One of 160,000 takes Lean minutes and 9 GB.


class Identities:
    """Equations of polynomials. Each is a theorem about unknowns, and so serves many steps."""

    def __init__(self, terms: SharedTerms) -> None:
        self.terms = terms
        self._names: dict[str, str] = {}

    @property
    def declarations(self) -> list[str]:
        return [f"theorem {name} {claim} := by_expanding" for claim, name in self._names.items()]

    def same(self, left: Term, right: Term) -> str:
        if left is right:
            return f"(Eq.refl {self.terms(left)})"
        atoms = _Atoms()
        return self._instance(atoms, atoms.text(left), atoms.text(right))

    def vanishing(self, term: Term, divisions: Sequence[Division]) -> str:
        """That nothing is left of the term after the divisions."""
        atoms = _Atoms()
        rest = atoms.text(term)
        for law, cofactor in divisions:
            scaled = f"(mul {atoms.text(law.scale)} {rest})"
            rest = f"(sub {scaled} {atoms.text(polynomial_term(cofactor) * _zero(law))})"
        return self._instance(atoms, rest, "(num 0)")

    def _instance(self, atoms: "_Atoms", left: str, right: str) -> str:
        unknowns = f"({' '.join(atoms.names.values())} : ℝ) " if atoms.names else ""
        claim = f"{unknowns}: equal {left} {right}"
        if len(claim) > _LONGEST_IDENTITY:
            raise NotInLean("an identity is too long for Lean to multiply out")
        name = self._names.setdefault(claim, f"identity{len(self._names)}")
        return f"({' '.join([name, *map(self.terms, atoms.names)])})"


def _zero(law: Law) -> Term:
    """The difference between the law's two sides, as leaves.lean states them."""
    if isinstance(law.ground, Term):
        return law.atom - law.value
    return (law.scale * law.atom if law.atom.head == "div" else law.atom**law.degree) - law.value


class _Atoms:
    def __init__(self) -> None:
        self.names: dict[Term, str] = {}

    def text(self, term: Term) -> str:
        if term.head == "index":
            if term.value > _HIGHEST_POWER:
                raise NotInLean(f"the power {term.value} is too high for Lean to multiply out")
            return str(term.value)
        if term.head == "number":
            return f"(num {term.value})"
        if is_atom(term):
            return self.names.setdefault(term, f"x{len(self.names)}")
        if len(polynomial(term)) > _MOST_MONOMIALS:
            raise NotInLean("an identity is too long for Lean to multiply out")
        return f"({term.head} {' '.join(map(self.text, term.arguments))})"


def _product(monomial: Monomial, coefficient: int | Fraction) -> Term:
    found = number(coefficient)
    for atom, exponent in sorted(monomial, key=lambda each: each[0].digest):
        factor = atom if exponent == 1 else atom**exponent
        found = factor if found is ONE else found * factor
    return found


def balanced_sum(parts: Sequence[Term]) -> Term:
    if half := len(parts) // 2:
        return balanced_sum(parts[:half]) + balanced_sum(parts[half:])
    return parts[0] if parts else ZERO


def polynomial_term(whole: Polynomial) -> Term:
    terms = (_product(*each) for each in whole.items())
    return balanced_sum(sorted(terms, key=lambda each: each.digest))


class ExactLeaf:
    """`cite` gives the proof of one of the leaf's facts."""

    def __init__(self, identities: Identities, cite: Callable[[Term], str]) -> None:
        self.identities, self.terms, self.cite = identities, identities.terms, cite

    def proof(self, blanks: Mapping[str, Term], facts: Sequence[Term]) -> str:
        reason, divisions = arithmetic.check(blanks, facts)
        claim = blanks["claim"]
        low, high = claim.arguments
        if reason is None:
            return f"(Eq.symm {self._equal(high, low, divisions)})"
        if low is ZERO and reason.term is high:
            return self._sign(reason)
        same = self._equal(high - low, reason.term, divisions)
        return self._by(f"{claim.head}_of_gap", low, high, reason.term, same, self._sign(reason))

    def _by(self, theorem: str, *arguments: Term | str | int) -> str:
        parts = (self.terms(each) if isinstance(each, Term) else str(each) for each in arguments)
        return f"({' '.join([theorem, *parts])})"

    def _equal(self, left: Term, right: Term, divisions: Sequence[Division]) -> str:
        if not divisions:
            return self.identities.same(left, right)
        if len(divisions) > _MOST_DIVISIONS:
            raise NotInLean("an identity has too many quotients and roots for Lean")
        proof = self.identities.vanishing(left - right, divisions)
        for law, _ in reversed(divisions):
            proof = self._by("by_law", *self._law(law), proof)
        return self._by("equal_of_zero", left, right, proof)

    def _law(self, law: Law) -> tuple[str, str]:
        """That its scale is not 0, and that it holds."""
        atom, one = law.atom, self._numeral(ONE, NONZERO)
        if isinstance(law.ground, Term):
            return one, self.cite(law.ground)
        grounds = [self._sign(law.ground)] if isinstance(law.ground, Reason) else []
        if atom.head == "power":
            exponent, above = atom.arguments[1], law.value.arguments[1].value
            ratio = self.identities.same(exponent * law.degree, number(above))
            given = (above - 1, law.degree - 1, *grounds, ratio)
            return one, self._by("law_of_power", *atom.arguments, *given)
        holds = self._by(f"law_of_{atom.head}", *atom.arguments, *grounds)
        return grounds[0] if atom.head == "div" else one, holds

    def _sign(self, reason: Reason) -> str:
        term, sign = reason.term, reason.sign
        parts = [self._sign(each) for each in reason.parts if each]
        if reason.fact is not None:
            return self._of_fact(reason, reason.fact)
        match reason.kind, term.head:
            case "numeral", _:
                return self._numeral(term, sign)
            case "positive", _:
                return self._by("nonzero_of_positive", term, *parts)
            case "square", "mul":
                return self._by("nonnegative_square", term.arguments[0])
            case "square", _:
                return self._by("nonnegative_even", term.arguments[0], term.arguments[1].value // 2)
        needed = tuple(each and each.sign for each in reason.parts)
        side = "_right" if SHAPES[term.head, sign].index(needed) else ""
        return self._by(f"{sign}_{term.head}{side}", *term.arguments, *parts)

    def _of_fact(self, reason: Reason, fact: Term) -> str:
        proof = self.cite(fact)
        if fact.head == "not":
            return proof
        low, high = fact.arguments
        if fact.head == "equal" and reason.term is low - high:
            low, high, proof = high, low, f"(Eq.symm {proof})"
        if fact.head != "at_most" and reason.sign != POSITIVE:
            proof = self._by(f"at_most_of_{fact.head}", low, high, proof)
        return proof if reason.term is high else self._by(f"{reason.sign}_gap", low, high, proof)

    def _numeral(self, term: Term, sign: str) -> str:
        if term.head == "number" and sign == NONZERO:
            return self._by("nonzero_of_positive", term, self._numeral(term, POSITIVE))
        if term.head == "number":
            return self._by(f"{sign}_num", term.value - (sign == POSITIVE))
        if term is not (plain := number(rational(term) or 0)):
            same = self.identities.same(term, plain)
            return self._by("of_same", term, plain, sign, same, self._numeral(plain, sign))
        parts = (self._numeral(each, sign) for each in term.arguments)
        return self._by(f"{sign}_{term.head}", *term.arguments, *parts)


# Refutes inequalities by a sum of their products, with multipliers from linear programming.

_MOST_PRODUCTS, _MOST_ATOMS_TO_PAIR = 700, 4
# The checker reads a numeral's sign off its value. As a factor of this, a false fact still counts.
_SOME_ATOM = make("exp", 0)
_MOST_WORK = 3_000_000  # in z3's units, which unlike seconds give the same file on every machine


class Row(NamedTuple):
    """`gap` is plainly at least 0, or above it, and the laws make it equal to `value`."""

    gap: Term
    value: Polynomial
    is_strict: bool


def slack(fact: Term) -> Term:
    low, high = fact.arguments
    return high if low is ZERO else high - low


class System:
    """Facts that are inequalities, signs, or equations that replace an atom."""

    def __init__(self, facts: Sequence[Term]) -> None:
        self.facts, self.signs = facts, Signs(facts)

    def reduced(self, term: Term) -> Polynomial:
        """The term times something other than 0."""
        return remainder(term, self.facts, self.signs)[0]

    def row(self, gap: Term) -> Row:
        """With its denominators cleared."""
        is_strict = self.signs(gap, POSITIVE) is not None
        value, divisions = remainder(gap, self.facts, self.signs)
        for scale in (each.law.scale for each in divisions if each.law.scale is not ONE):
            size, is_negative = self._size(scale)
            gap, value = gap * size, arithmetic.difference({}, value) if is_negative else value
        return Row(gap, value, is_strict)

    def _size(self, scale: Term) -> tuple[Term, bool]:
        """Its absolute value, in a form that is plainly above 0, and whether it is negative."""
        if self.signs(scale, POSITIVE):
            return scale, False
        if rational(scale) is not None or self.signs(ZERO - scale, POSITIVE):
            return ZERO - scale, True
        size, is_negative = self._size(scale.arguments[0])
        if scale.head == "pow":
            return size ** scale.arguments[1].value, is_negative and scale.arguments[1].value % 2
        other, flips = self._size(scale.arguments[1])
        return size * other if scale.head == "mul" else size / other, is_negative != flips

    @cached_property
    def rows(self) -> list[Row]:
        gaps = (slack(each) for each in self.facts if each.head in ("less", "at_most"))
        rows = _distinct([self.row(each) for each in gaps])
        return [e if rational(e.gap) is None else self.row(e.gap * _SOME_ATOM) for e in rows]

    @cached_property
    def atoms(self) -> list[Term]:
        return list(arithmetic.degrees({m: Fraction(1) for r in self.rows for m in r.value}))

    @cached_property
    def _unsigned(self) -> dict[Term, Row]:
        """The atoms that are at least 0."""
        found = {a: self.row(a) for a in self.atoms if self.signs(a, NONNEGATIVE)}
        for gap, value, is_strict in self.rows:
            rest, varying = -value.get(UNIT, 0), [each for each in value if each]
            if len(varying) == 1 and len(varying[0]) == 1 and value[varying[0]] > 0 and rest >= 0:
                ((atom, exponent),) = varying[0]
                if exponent == 1 and not (atom in found and found[atom].is_strict):
                    whole = (gap + rest) * (1 / Fraction(value[varying[0]]))
                    found[atom] = Row(whole, arithmetic.of_atom(atom), is_strict or rest > 0)
        return found

    def _of_monomial(self, monomial: Monomial) -> Row | None:
        factors = [_UNIT]
        for atom, exponent in sorted(monomial, key=lambda each: each[0].digest):
            if atom in self._unsigned:
                factors += [self._unsigned[atom]] * exponent
            elif exponent % 2:
                return None
            else:
                factors.append(Row(atom**exponent, arithmetic.of_atom(atom, exponent), False))
        return reduce(_times, factors)

    def with_signs(self, rows: list[Row]) -> list[Row]:
        """Also the monomials that plainly have a sign."""
        monomials = sorted({m for each in rows for m in each.value if m}, key=_key)
        return _distinct([*rows, *filter(None, map(self._of_monomial, monomials))])

    def products(self) -> Iterator[list[Row]]:
        """Ever larger sets of rows."""
        base = _distinct([*self.rows, *self._unsigned.values()])
        found = [*base, *self._lawful(self._completing(base))]
        yield self.with_signs(found)
        squares = self._squares()
        found += [*squares, *self._lawful(_times(a, b) for a in squares for b in base)]
        for degree in (2, 3, 4):
            factors = islice(combinations_with_replacement(base, degree), _MOST_PRODUCTS)
            found += self._lawful(reduce(_times, each) for each in factors)
            yield self.with_signs(found)

    def _lawful(self, rows: Iterator[Row]) -> list[Row]:
        """A product may have a power of a root that its law lowers."""

        def has_law(row: Row) -> bool:
            degrees = arithmetic.degrees(row.value).items()
            return any(law_of(atom, degree, self.signs) for atom, degree in degrees)

        return [self.row(e.gap) if has_law(e) else e for e in islice(rows, _MOST_PRODUCTS)]

    def _completing(self, rows: list[Row]) -> Iterator[Row]:
        """A row times what turns one of its monomials into a monomial of another row."""
        wanted = sorted({m for each in rows for m in each.value}, key=_key)
        for row in (each for each in rows if len(each.value) > 1):
            quotients = {_quotient(whole, part) for whole in wanted for part in row.value if part}
            for quotient in sorted(filter(None, quotients), key=_key):
                if factor := self._of_monomial(quotient):
                    yield _times(row, factor)

    def _squares(self) -> list[Row]:
        few = self.atoms[:_MOST_ATOMS_TO_PAIR]
        pairs = list(combinations([*few, ONE], 2))
        bases = [*few, *(a - b for a, b in pairs), *(a + b for a, b in pairs)]
        return [self.row(each**2) for each in bases]


_UNIT = Row(ONE, {UNIT: Fraction(1)}, True)


def _key(monomial: Monomial) -> list[tuple[int, int]]:
    return sorted((atom.digest, exponent) for atom, exponent in monomial)


def _quotient(whole: Monomial, part: Monomial) -> Monomial | None:
    exponents = dict(whole)
    for atom, exponent in part:
        exponents[atom] = exponents.get(atom, 0) - exponent
    if any(each < 0 for each in exponents.values()):
        return None
    return frozenset(each for each in exponents.items() if each[1])


def _times(first: Row, second: Row) -> Row:
    if first is _UNIT:
        return second
    value = arithmetic.product(first.value, second.value)
    return Row(first.gap * second.gap, value, first.is_strict and second.is_strict)


def _distinct(rows: list[Row]) -> list[Row]:
    """Without those that say nothing."""
    found: dict[object, Row] = {}
    for row in rows:
        constant = row.value.get(UNIT, 0)
        if row.value.keys() - {UNIT} or constant < 0 or (constant == 0 and row.is_strict):
            found.setdefault((frozenset(row.value.items()), row.is_strict), row)
    return list(found.values())


def vanishing_gap(rows: list[Row], context: z3.Context) -> Term | None:
    """A combination that is plainly above 0, and yet is 0."""
    rows = [*rows, _UNIT]
    if not (weights := _multipliers(rows, context)):
        return None
    parts = [(c, row.gap) for c, row in zip(weights, rows, strict=True) if c]
    return balanced_sum([gap if c == 1 else number(c) * gap for c, gap in parts])


def _multipliers(rows: list[Row], context: z3.Context) -> list[Fraction] | None:
    columns: dict[Monomial, list[str]] = {}
    for k, row in enumerate(rows):
        for monomial, c in row.value.items():
            size = f"(/ {abs(c.numerator)} {c.denominator})"
            columns.setdefault(monomial, []).append(f"(* {size if c > 0 else f'(- {size})'} x{k})")
    strict = " ".join(f"x{k}" for k, row in enumerate(rows) if row.is_strict)
    lines = [f"(declare-const x{k} Real)(assert (>= x{k} 0))" for k in range(len(rows))]
    lines += [f"(assert (= (+ 0 {' '.join(columns[m])}) 0))" for m in sorted(columns, key=_key)]
    solver = z3.SimpleSolver(ctx=context)
    solver.set("rlimit", _MOST_WORK)
    solver.from_string("".join([*lines, f"(assert (= (+ 0 {strict}) 1))"]))
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    values = {each.name(): Fraction(model[each].as_string()) for each in model.decls()}
    return [values.get(f"x{k}", Fraction(0)) for k in range(len(rows))]
