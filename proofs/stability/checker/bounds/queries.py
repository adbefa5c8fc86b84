"""The leaf for z3: a claim about numbers, in which each sum and each coordinate is an unknown."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import z3

from orders.support.budget import Budget
from proofs.smt.obligations import Obligation, obligation
from proofs.smt.reals import FOR_POLYNOMIALS, FOR_ROOTS, solve_reals
from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.terms import Rejected, Term, Undecided, make
from proofs.symbolic.calculus import Calculus, Function
from proofs.symbolic.terms import Theory, absolute, larger, numeral, product, simplified, total

_PLAIN: dict[str, Any] = {
    "add": lambda a, b: total([a, b]),
    "sub": lambda a, b: total([a, -b]),
    "mul": lambda a, b: product([a, b]),
    "neg": lambda a: -a,
    "abs": absolute,
    "maximum": larger,
    "minimum": lambda a, b: -larger(-a, -b),
    "sign": lambda a: z3.If(a > 0, numeral(1), z3.If(a < 0, numeral(-1), numeral(0))),
    "huber": lambda a, d: z3.If(absolute(a) <= d, a * a, 2 * d * absolute(a) - d * d),
    "where": z3.If,
    "true": lambda: z3.BoolVal(True),
    "less": lambda a, b: a < b,
    "at_most": lambda a, b: a <= b,
    "equal": lambda a, b: a == b,
    **{"and": z3.And, "or": z3.Or, "not": z3.Not, "implies": z3.Implies},
}


class Query:
    """Whether the facts imply the claim. z3 is told nothing of a function outside its domain."""

    def __init__(self, claim: Term, facts: Sequence[Term]) -> None:
        self.theory = Theory()
        self.calculus = Calculus(self.theory)
        self.value = cache(self._value)
        claims = [*map(self.value, facts), z3.Not(self.value(claim))]
        self.calculus.add_reciprocals()
        self.calculus.add_ceilings()
        self.laws = self.theory.relevant(claims)
        self.assertions = [*self.laws, *claims]

    def outcome(self, budget: Budget, effort: float, *, of_laws: bool = False) -> str:
        engines = FOR_ROOTS if self.calculus.has_roots else FOR_POLYNOMIALS
        return solve_reals(
            self.laws if of_laws else self.assertions, effort, budget, engines
        ).outcome

    def _value(self, term: Term) -> Any:
        if (exact := rational(term)) is not None:
            return numeral(exact)
        if term.head in _PLAIN:
            return _PLAIN[term.head](*map(self.value, term.arguments))
        if (found := self._function(term)) is not None:
            return found
        unknown = self.theory.variable("x")  # The user's names stay out of SMT-LIB.
        if term.head == "ceil":
            inner = self.value(*term.arguments)
            self.theory.know(z3.And(inner <= unknown, unknown < inner + 1), unknown)
        return unknown if term.sort == "real" else unknown > 0

    def _function(self, term: Term) -> Any:
        match term.head, term.arguments:
            case "softplus", (inner,):
                return self.value(make("log", make("exp", inner) + 1))
            case "exp" | "log" | "log_ndtr", (inner,):
                return self.calculus.apply(Function(term.head), simplified(self.value(inner)))
            case "entr", (inner,):
                return self.value(-(inner * make("log", inner)))
            case "div", (above, below):
                return product([self.value(above), self._power(below, Fraction(-1))])
            case "pow", (base, exponent):
                return self._power(base, Fraction(exponent.value))
            case "sqrt", (base,):
                return self._power(base, Fraction(1, 2))
            case "power", (base, exponent) if (e := rational(exponent)) is not None:
                return z3.If(self.value(base) > 0, self._power(base, e), numeral(0))
        return None

    def _power(self, base: Term, exponent: Fraction) -> Any:
        return self.calculus.apply(Function("power", exponent), simplified(self.value(base)))


class Queries:
    """The leaf itself. It keeps what it proved, for export."""

    def __init__(self, budget: Budget, effort: float) -> None:
        self.budget, self.effort = budget, effort
        self._proved: list[Query] = []

    def __call__(self, blanks: Mapping[str, Term], facts: Sequence[Term]) -> None:
        if len(blanks) > 1:
            raise Rejected("it has other blanks than its rule")
        query = Query(blanks["claim"], facts)
        outcome = query.outcome(self.budget, self.effort)
        if outcome == "sat":
            raise Rejected("z3 does not prove it")
        if outcome != "unsat":
            raise Undecided("z3 ran out of work on it")
        if query.laws and query.outcome(self.budget, self.effort, of_laws=True) != "sat":
            raise Undecided("what z3 is told of its functions was not shown to be consistent")
        self._proved.append(query)

    @property
    def obligations(self) -> list[Obligation]:
        return [as_obligation(each) for each in self._proved]


def as_obligation(query: Query, name: str = "a step of the derivation") -> Obligation:
    return obligation(f"stability: {name}", query.assertions, "QF_NRA")
