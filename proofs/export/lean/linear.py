"""What Lean's `grind` decides quickly: equality, and linear arithmetic over monomials.

z3 is asked in that weaker theory, so whatever it finds contradictory, Lean can confirm.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache, reduce

import z3

from proofs.export.lean.printing import NotExportable, is_numeral
from proofs.kernel import INT, REAL, Sort, Symbol, Term
from proofs.kernel.smtlib import script
from proofs.kernel.terms import subterms
from proofs.smt.steps import current_limits

Monomial = tuple[int, ...]  # the numbers of its factors, in order
Polynomial = dict[Monomial, Fraction]
_MOST_WORK = 30_000_000  # in z3's units, which unlike seconds give the same file on every machine


def is_arithmetic(term: Term) -> bool:
    """Whether its value is a polynomial in its arguments."""
    if term.head == "/":
        return is_numeral(term.arguments[1]) and term.arguments[1].head != 0
    return term.head in ("+", "-", "*")


def is_function(term: Term) -> bool:
    """Whether all that is known of its head is that equal arguments give equal values."""
    is_other = term.head == "to_real" or (term.head == "/" and not is_arithmetic(term))
    return is_other or isinstance(term.head, Symbol)


def product(first: Polynomial, second: Polynomial) -> Polynomial:
    pairs = ((a, b) for a in first.items() for b in second.items())
    return _collected((tuple(sorted(a[0] + b[0])), a[1] * b[1]) for a, b in pairs)


def _collected(summands: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    found: Polynomial = {}
    for monomial, coefficient in summands:
        found[monomial] = found.get(monomial, 0) + coefficient
    return {monomial: value for monomial, value in found.items() if value}


class Monomials:
    """Multiplies terms out, and puts an unknown number for each product of unknowns."""

    def __init__(self) -> None:
        self.factors: list[Term] = []
        self._polynomials: dict[Term, Polynomial] = {}
        self._linear: dict[Term, Term] = {}
        self._unknowns: dict[Monomial, Term] = {}

    def polynomial(self, term: Term) -> Polynomial:
        if term not in self._polynomials:
            self._polynomials[term] = self._expanded(term)
        return self._polynomials[term]

    def linear(self, term: Term) -> Term:
        if term not in self._linear:
            if is_arithmetic(term):
                self._linear[term] = self._sum(self.polynomial(term), term.sort)
            else:
                head = _STAND_INS.get(term.head, term.head)
                self._linear[term] = Term(head, *map(self.linear, term.arguments))
        return self._linear[term]

    def _expanded(self, term: Term) -> Polynomial:
        if is_numeral(term):
            return _collected([((), Fraction(term.head))])
        if not is_arithmetic(term):
            self.factors.append(term)
            return {(len(self.factors) - 1,): Fraction(1)}
        *first, last = map(self.polynomial, term.arguments)
        if term.head in ("*", "/"):
            return product(first[0], last if term.head == "*" else {(): 1 / last[()]})
        signed = product(last, {(): Fraction(1 if term.head == "+" else -1)})
        return _collected(item for each in (*first, signed) for item in each.items())

    def _sum(self, polynomial: Polynomial, sort: Sort) -> Term:
        number = int if sort is INT else Fraction
        summands = [
            Term(number(value)) * self._unknown(monomial, sort) if monomial else Term(number(value))
            for monomial, value in polynomial.items()
        ]
        return reduce(Term.__add__, summands) if summands else Term(number(0))

    def _unknown(self, monomial: Monomial, sort: Sort) -> Term:
        if len(monomial) == 1:
            return self.linear(self.factors[monomial[0]])
        return self._unknowns.setdefault(monomial, Symbol("monomial", (), sort)())


_STAND_INS = {"/": Symbol("quotient", (REAL, REAL), REAL), "to_real": Symbol("cast", (INT,), REAL)}


class Oracle:
    """Answers for literals over some formulas: k says that formula k holds, from 1, and −k not."""

    def __init__(self, formulas: Sequence[Term]) -> None:
        monomials = Monomials()
        parsed = z3.parse_smt2_string(script([monomials.linear(each) for each in formulas]))
        self._solver = z3.SimpleSolver()
        self._solver.set("rlimit", _MOST_WORK)
        for number, formula in enumerate(parsed, 1):
            self._solver.add(_flag(number) == formula)

    def conflict(self, literals: Sequence[int]) -> list[int] | None:
        """Some of the literals that cannot all hold, with none to spare. None if all can."""
        kept = self.core(literals)
        for literal in list(kept or ()):
            if kept and literal in kept:
                kept = self.core([each for each in kept if each != literal]) or kept
        return kept

    def core(self, literals: Sequence[int]) -> list[int] | None:
        current_limits().deadline.check()
        solver = self._solver
        # The wrappers of z3's Python API would take most of the export's time.
        flags = (z3.Ast * len(literals))(*(_flag(each).ast for each in literals))
        outcome = z3.Z3_solver_check_assumptions(solver.ctx.ref(), solver.solver, len(flags), flags)
        if outcome == z3.Z3_L_UNDEF:
            raise NotExportable("the search for a linear argument gave up")
        if outcome == z3.Z3_L_TRUE:
            return None
        needed = {each.ast.value for each in solver.unsat_core()}
        return [each for each in literals if _flag(each).ast.value in needed]


@cache
def _flag(literal: int) -> z3.BoolRef:
    return z3.Bool(f"flag {literal}") if literal > 0 else z3.Not(_flag(-literal))


def numbers_in(formulas: Iterable[Term]) -> list[Term]:
    return [each for each in subterms(formulas) if each.sort in (INT, REAL)]
