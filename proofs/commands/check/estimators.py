"""What `check` adds for an algorithm that is code: its link, its pipeline, or its own tests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from orders.axioms import CONDITIONS, OF_ANY_ORDER
from orders.fitting.estimator import (
    Estimator,
    last_step,
    linked,
    objective_of,
    why_no_objective,
    with_steps_noted,
)
from orders.frontends.known import Split, split
from orders.frontends.scikit_learn import link_of
from orders.objective import Objective, problem_of
from orders.order import Order
from orders.support.budget import Budget
from orders.support.errors import InputError, option
from orders.support.isolation import Deadline
from orders.verdicts import Replay
from proofs.commands.check.workers import Findings
from proofs.conditions.conclusion import conclude, no_conclusion
from proofs.report.records import MeasuredGaps
from proofs.smt.workers import Show
from proofs.stability.answer import STABILITY, UNKNOWN, Stability
from proofs.stability.scope import Scope, Values

# Makes the verdicts on an estimator speak of the loss at its predictions.

_OF_THE_LOSS = (STABILITY, "2ii")


def at_predictions(
    estimator: Estimator | None, asked: list[str], is_named: bool, deadline: Deadline
) -> tuple[Estimator | None, list[str], list[str]]:
    """The estimator to decide, what can be asked of it, and why anything was left out."""
    if estimator is None or set(asked).isdisjoint(_OF_THE_LOSS):
        return estimator, asked, []
    from orders.observations.link import UnknownLink, with_link

    try:
        return with_link(estimator, deadline), asked, []
    except UnknownLink as refusal:
        if is_named:
            raise
        return estimator, [name for name in asked if name not in _OF_THE_LOSS], [str(refusal)]


# The stability of a pipeline, which is that of its last step on the rows that reach it.


class Subject(NamedTuple):
    """What a report is about. `steps` are a pipeline's, if they change the objective's rows."""

    estimator: Estimator | None
    objective: Objective | None
    asked: list[str]
    steps: Split | None = None

    def scope(self, given: Scope) -> Scope:
        """A family shows nothing unless its rows come through the steps as they are."""
        return replace(given, unit_rows=self.steps is not None)

    def values(self, given: Values | None) -> Values | None:
        if given is None or self.steps is None:
            return given
        if given.by_name.get("kappa", 1) < 1:
            raise InputError("Normalizer can give a row of norm 1, so kappa cannot be less.")
        if not self.steps.has_unit_kappa:
            if "kappa" in given.by_name and given.by_name["kappa"] ** 2 < given.by_name.get("m", 1):
                raise InputError(
                    "Normalizer(norm='max') can give a row of norm √m, so kappa cannot be less."
                )
            return given
        return given._replace(by_name={"kappa": Fraction(1), **given.by_name})

    def verdict(self, found: Stability | None) -> Stability | None:
        """Without the lower bound, whose rows the steps may change."""
        if found is None or self.steps is None:
            return found
        return replace(found, lower=None, at=found.at and {**found.at, "lower": None})


def behind_any_steps(given: Subject, is_irf_named: bool) -> Subject:
    """For a pipeline, IRF is left out, since a report's conditions are those of its objective."""
    whole = given.estimator
    last = last_step(whole) if whole and STABILITY in given.asked else None
    if whole is None or last is None:
        return given
    if is_irf_named and "irf" in given.asked:
        raise InputError(
            "A pipeline's stability is proved, and its IRF is searched for in its fits. Ask for "
            f"each in a check of its own, with {option('--only', 'only=')}."
        )
    steps, link = split(whole.model), link_of(last.model)
    assert steps and link
    return Subject(
        with_steps_noted(linked(whole, link)),
        objective_of(linked(last, link)),
        [name for name in given.asked if name != "irf"],
        steps if steps.normalizers else None,
    )


# What `check` finds of an algorithm that is Python code and no formula.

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
        measured = MeasuredGaps(sizes=gaps.sizes, gaps=gaps.gaps, persists=gaps.persists)
        answer = Stability(UNKNOWN, reason, cause=gaps.cause, measured=measured)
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
