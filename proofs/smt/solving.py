"""One question to z3, with a time limit. For a hard one, call it in an isolated worker."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import z3

_DENOMINATORS = (1, 2, 4, 10, 100, 10**4, 10**8, 10**30)
_LONGEST_SECONDS = 2_000_000  # z3 takes milliseconds as a 32-bit number


@dataclass(frozen=True)
class Answer:
    """`model` comes with "sat", and `reason` with "unknown"."""

    outcome: Literal["sat", "unsat", "unknown"]
    model: Any = None
    reason: str = ""


LATE = Answer("unknown", reason="out of time")


def solve(
    assertions: Iterable[z3.BoolRef], seconds: float, *, seed: int = 0, logic: str | None = None
) -> Answer:
    """Whether the assertions can all be true. Each call has a solver of its own."""
    solver = z3.SolverFor(logic) if logic else z3.SimpleSolver()
    solver.set("random_seed", seed % 2**32)
    return run_solver(solver, assertions, seconds)


def run_solver(solver: z3.Solver, assertions: Iterable[z3.BoolRef], seconds: float) -> Answer:
    if seconds <= 0:
        return LATE
    solver.set("timeout", max(1, int(min(seconds, _LONGEST_SECONDS) * 1000)))
    for assertion in assertions:
        z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, assertion.as_ast())
    result = solver.check()
    if result == z3.unsat:
        return Answer("unsat")
    if result == z3.sat:
        return Answer("sat", solver.model())
    reason = solver.reason_unknown()
    return LATE if reason in ("timeout", "canceled") else Answer("unknown", reason=reason)


def rational_value(model: Any, term: z3.ArithRef) -> Fraction:
    """The term's value in a model. An algebraic number is rounded, so replay what you build."""
    value = model.eval(term, model_completion=True)
    if z3.is_algebraic_value(value):
        value = value.approx(20)
    return Fraction(value.as_long()) if z3.is_int_value(value) else value.as_fraction()


def readers(model: Any) -> list[Callable[[Any], Fraction]]:
    """Ways to read a model, from the roundest numbers to the most exact."""

    def reader(denominator: int) -> Callable[[Any], Fraction]:
        return lambda term: rational_value(model, term).limit_denominator(denominator)

    return [reader(denominator) for denominator in _DENOMINATORS]
