"""Quantifier-free real arithmetic, tried on z3's two engines in turn, with counted work."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import z3

from orders.support.budget import Budget
from proofs.smt.solving import Answer
from proofs.smt.stalls import killed_after

_FEE, _FEE_AN_ASSERTION = 0.004, 0.0002  # for building a query, which z3 does not count
# A query's counted steps take about a second. But z3 counts a resultant as a few steps, and one can
# take minutes.
_MOST_SECONDS = 8
SPENT = Answer("unknown", reason="the budget was spent")


class Engine(NamedTuple):
    """Steps are those of z3's `rlimit`. `most_steps` is for one query, before the user's scale."""

    solver: Callable[[], z3.Solver]
    steps_a_unit: int
    most_steps: int


# nlsat is complete for polynomials, and the general engine is far quicker on many linear cases.
# On polynomials the steps of both get slower as their numbers grow, so few are allowed.
_NLSAT = Engine(lambda: z3.Tactic("qfnra-nlsat").solver(), 1_600_000, 480_000)
_GENERAL = Engine(z3.SimpleSolver, 600_000, 600_000)
_BRIEF_NLSAT, _BRIEF_GENERAL = (
    _NLSAT._replace(most_steps=200_000),
    Engine(z3.SimpleSolver, 500_000, 75_000),
)
FOR_POLYNOMIALS = (_NLSAT, _BRIEF_GENERAL)
FOR_ROOTS = (_BRIEF_NLSAT, _BRIEF_GENERAL)
FOR_LINEAR_CASES = (_GENERAL, _BRIEF_NLSAT)


def solve_reals(
    assertions: Sequence[z3.BoolRef], effort: float, budget: Budget, engines: Sequence[Engine]
) -> Answer:
    """`effort` is the most units that this query may take, before the user's scale."""
    budget.spend(_FEE + _FEE_AN_ASSERTION * len(assertions))
    for engine in engines:
        answer = _counted(engine, assertions, budget.part(effort / 2))
        if answer.outcome != "unknown":
            break
    return answer


def _counted(engine: Engine, assertions: Sequence[z3.BoolRef], budget: Budget) -> Answer:
    if budget.is_spent:
        return SPENT
    solver = engine.solver()
    allowed = min(budget.remaining * engine.steps_a_unit, budget.scale * engine.most_steps)
    solver.set("rlimit", max(1, int(allowed)))
    for assertion in assertions:
        z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, assertion.as_ast())
    before = _steps_so_far(solver)
    with killed_after(_MOST_SECONDS * max(budget.scale, 1), solver):
        result = solver.check()
    budget.spend((_steps_so_far(solver) - before) / engine.steps_a_unit)
    if result == z3.unsat:
        return Answer("unsat")
    return Answer("sat", solver.model()) if result == z3.sat else SPENT


def _steps_so_far(solver: z3.Solver) -> int:
    """Of all the solvers in this process."""
    statistics = solver.statistics()
    has_count = "rlimit count" in statistics.keys()  # noqa: SIM118  (it is no dictionary)
    return int(statistics.get_key_value("rlimit count")) if has_count else 0
