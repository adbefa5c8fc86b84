"""What `check` finds of an algorithm that is Python code and no formula."""

from collections.abc import Mapping, Sequence
from typing import Any

from orders.axioms import CONDITIONS, OF_ANY_ORDER
from orders.fitting.estimator import Estimator, why_no_objective
from orders.objective import problem_of
from orders.order import Order
from orders.support.budget import Budget
from orders.support.errors import option
from orders.support.isolation import Deadline
from orders.verdicts import Replay
from proofs.commands.check.proof_work import Findings
from proofs.conditions.conclusion import conclude, no_conclusion
from proofs.smt.workers import Show
from proofs.stability.answer import STABILITY, UNKNOWN, Stability

OF_ORDERS = (*CONDITIONS, *OF_ANY_ORDER)
OF_SOLVERS = (STABILITY, "irf")


def of_order(
    order: Order, asked: Sequence[str], seed: int, examples: int | None, budget: Budget, show: Show
) -> Findings:
    from orders.preferences import hunt

    limits: dict[str, Any] = {"seed": seed, "examples": examples, "deadline": budget.deadline}
    verdicts = hunt(order, asked, progress=show, **limits)
    return Findings(
        verdicts, conclude(problem_of(order.setting), verdicts, budget, is_formula=False)
    )


def of_solver(
    estimator: Estimator,
    asked: Sequence[str],
    seed: int,
    examples: int | None,
    deadline: Deadline,
    show: Show,
) -> Findings:
    giving = option("--objective", "Estimator(model, objective=...)")
    why = f"the estimator's objective is not known{why_no_objective(estimator)}"
    found = Findings({}, no_conclusion(f"{why}, and {giving} gives one"))
    if set(asked).isdisjoint(OF_SOLVERS):
        return found
    from orders.fitting.solver import Solver
    from orders.measuring import by_output

    solver = Solver(estimator).seeded(seed)
    found = found._replace(fault=by_output.first_fault(solver, deadline))
    if "irf" in asked:
        show("Searching IRF")
        found = found._replace(verdicts={"irf": by_output.decide_irf(solver, examples, deadline)})
    if STABILITY in asked:
        show("Measuring how far one row moves it")
        gaps = by_output.measure_gaps(solver, deadline)
        reason = f"Nothing is proved, since {why}. {_trend(gaps.persists, gaps.reason)}"
        answer = Stability(UNKNOWN, reason, cause=gaps.cause, measured=gaps.to_json())
        found = found._replace(stability=answer)
    return found


def _trend(persists: bool | None, obstacle: str) -> str:
    if persists is None:
        return f"Nor was a trend measured: {obstacle}."
    if persists:
        return (
            "A search measured how far removing one row can move its loss, and that gap does not "
            "fall at the sizes tried. So it is unstable, or any bound is of use only on more "
            "rows, as with a very weak penalty. The command `witness` saves such data."
        )
    return (
        "A search measured how far removing one row can move its loss, and that gap falls at the "
        "sizes tried. A search can miss worse data, so this does not show that it is stable."
    )


def replay_own(
    algorithm: Any, name: str, saved: Mapping[str, Any], seed: int, deadline: Deadline
) -> Replay:
    """A counterexample to a condition, on an order or on a solver's output."""
    if isinstance(algorithm, Order):
        from orders.preferences import replay_violation

        return replay_violation(algorithm, name, saved, deadline)
    if isinstance(algorithm, Estimator) and name == "irf":
        from orders.fitting.solver import Solver
        from orders.measuring.by_output import replay_irf

        return replay_irf(Solver(algorithm).seeded(seed), saved, deadline)
    return Replay(None, "a report never runs code: name the algorithm with --algorithm")
