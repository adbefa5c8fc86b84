"""From an objective to `stable`, `unstable` or `unknown`, each step in a worker."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import sympy.tensor.tensor  # noqa: F401  (or the first sum in each worker would import it)

from orders.formula.building import ShapeError
from orders.objective import Objective, problem_of
from orders.support.budget import Budget, how_to_raise
from orders.support.isolation import Stopped
from orders.verdicts import Verdict
from proofs.smt.attempts import attempt, attempt_in_stages, begun
from proofs.stability.answer import STABLE, UNKNOWN, UNSTABLE, Stability, contradiction
from proofs.stability.checker.numbers import NotShown
from proofs.stability.evaluation import Evaluation, require_known_names, warnings_about
from proofs.stability.reporting import answer_from
from proofs.stability.scope import Scope, Values
from proofs.stability.search.bounds.deriving import checked_bound
from proofs.stability.search.bounds.remedies import find_alternatives, find_remedy
from proofs.stability.search.families.unstable import unstable_answer
from proofs.stability.step_terms import step_terms
from proofs.stability.symbols import Symbols

_FOR_A_BOUND, _FOR_A_FAMILY, _FOR_ALTERNATIVES, _FOR_A_CROSS_CHECK = 5.0, 10.0, 3.0, 0.3


def decide_stability(
    objective: Objective, scope: Scope, values: Values | None, budget: Budget
) -> Stability:
    if values:
        require_known_names(objective, Symbols(objective, scope), values)
    answer = _decided(objective, scope, values, budget)
    if scope.steps is None:
        return answer
    return replace(answer, step_terms=step_terms(problem_of(objective)))


def _decided(
    objective: Objective, scope: Scope, values: Values | None, budget: Budget
) -> Stability:
    def stages(allowed: Budget) -> Iterator[Any]:
        """The ways out are sought while a family is, and are dropped if none is found."""
        bound = bound_or_why_not(objective, scope, values, allowed.part(_FOR_A_BOUND))
        yield bound
        if bound.status != STABLE and scope.is_plain:
            with begun(partial(find_alternatives, objective), allowed, _FOR_ALTERNATIVES) as others:
                yield find_remedy(objective, allowed.part(_FOR_A_BOUND)), others()

    units = 2 * _FOR_A_BOUND + _FOR_ALTERNATIVES
    with closing(attempt_in_stages(stages, _share(budget, 0.7), units)) as results:
        bound = _first(results)
        if bound.status == STABLE:
            return _cross_checked(bound, objective, budget) if scope.is_plain else bound
        # A family is about optima, which a stopped run need not reach, and about one floor.
        if scope.steps is not None or scope.floor_of_a_family is None:
            return replace(bound, reason=f"No bound was proved: {bound.reason}.")
        found = _without_bound(objective, scope, bound, budget)
        is_unstable = found.status == UNSTABLE and scope.is_plain
        return _with_ways_out(found, results) if is_unstable else found


def _first(results: Iterator[Stability]) -> Stability:
    try:
        return next(results)
    except Stopped as stop:
        why = f"the search for one ended, {stop}"
        return replace(_no_bound(why), cause=Verdict.stopped(stop).cause)


def _share(budget: Budget, share: float) -> Budget:
    """Under the caller's timeout, a step that hangs must leave some time to the later ones."""
    return budget.part(deadline=budget.deadline.part(share=share))


def bound_or_why_not(
    objective: Objective, scope: Scope, values: Values | None, budget: Budget
) -> Stability:
    """`stable`, or else `unknown` with the step that failed, and any sensitivity."""
    try:
        found = checked_bound(objective, scope, budget, with_largest_loss=values is not None)
        proved, answer = found.proved, answer_from(*found)
        if values is None:
            return answer
        numbers = Evaluation(objective, proved, values).numbers()
        return replace(answer, at=numbers, warnings=tuple(warnings_about(proved, numbers)))
    except NotShown as failure:
        why = f"{failure}{', when the budget was spent' if budget.is_spent else ''}"
    except (ArithmeticError, NotImplementedError, ShapeError):
        why = "a constant of the bound is too large, or beyond sympy"
    warning = f"There are no numbers, since no bound was proved: {why}."
    return replace(_no_bound(why), warnings=(warning,) if values else ())


def _no_bound(why: str) -> Stability:
    return Stability(UNKNOWN, why, no_sensitivity=why)


def _cross_checked(bound: Stability, objective: Objective, budget: Budget) -> Stability:
    with suppress(Stopped):
        if attempt(partial(unstable_answer, objective, briefly=True), budget, _FOR_A_CROSS_CHECK):
            return contradiction("a family on which it does not vanish")
    return bound


def _without_bound(
    objective: Objective, scope: Scope, bound: Stability, budget: Budget
) -> Stability:
    try:
        search = partial(
            unstable_answer,
            objective,
            floor=scope.floor_of_a_family or Fraction(0),
            unit_rows=scope.unit_rows,
        )
        found = attempt(search, _share(budget, 0.9), _FOR_A_FAMILY)
    except Stopped as stop:
        bound = replace(bound, cause=Verdict.stopped(stop).cause)
        ending = f"The search for a family of data sets ended, {stop}."
    else:
        if found:
            return _with_sensitivity(_within(found, scope), bound)
        # Well before its work is spent, the search skips leads to save some for later turns.
        is_short = budget.ran_short or budget.spent > budget.scale * _FOR_A_FAMILY / 6
        ending = "Nor was a family of data sets found that keeps a gap"
        ending += f", within the budget of work: {how_to_raise(budget)}" if is_short else "."
    advice = "The command `witness` measures the gap of a solver."
    return replace(bound, reason=f"No bound was proved: {bound.reason}. {ending} {advice}")


def _within(found: Stability, scope: Scope) -> Stability:
    """An optimum is within ε of the least value, but a solver that stops there need not find it."""
    assert found.family is not None
    family, reason = found.family.copy(), found.reason
    if scope.is_inexact:
        family["every_solver"] = False
        reason = reason.replace("any optimum with it and any without", "two of the optima")
    if scope.min_eigenvalue is not None:
        reason += f" On these rows, XᵀX/n has no eigenvalue below {scope.floor_of_a_family}."
    return replace(found, family=family, reason=reason)


def _with_sensitivity(found: Stability, bound: Stability) -> Stability:
    """An unstable objective can still have a finite sensitivity, with a certificate of its own."""
    kept = ("sensitivity", "no_sensitivity", "at", "warnings", "limits", "origins", "scope")
    kept += ("assumed_rules",)  # type: ignore[assignment]
    certificate = {**(found.certificate or {}), "sensitivity": bound.certificate}
    return replace(
        found,
        **{name: getattr(bound, name) for name in kept},
        certificate=certificate if bound.certificate else found.certificate,
        obligations=(*found.obligations, *bound.obligations),
    )


def _with_ways_out(found: Stability, results: Iterator[Any]) -> Stability:
    try:
        remedy, alternatives = next(results)
    except (Stopped, StopIteration) as stop:
        why = str(stop) or "with the search for a bound"
        return replace(found, reason=f"{found.reason} The search for a remedy ended, {why}.")
    return replace(found, remedy=remedy, alternatives=alternatives)
