"""An exact leaf in Lean. It follows the checker's reasons, and Lean only multiplies out."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from proofs.stability.checker.bounds import arithmetic
from proofs.stability.checker.bounds.arithmetic import (
    NONZERO,
    ONE,
    POSITIVE,
    SHAPES,
    ZERO,
    Division,
    Law,
    Monomial,
    Polynomial,
    Reason,
    is_atom,
    polynomial,
    rational,
)
from proofs.stability.checker.bounds.terms import Term, number
from proofs.stability.lean.bounds.notation import SharedTerms
from proofs.stability.lean.terms import NotInLean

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
