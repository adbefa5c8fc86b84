"""From an objective to `stable`, `unstable` or `unknown`, each step in a worker."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import sympy.tensor.tensor  # noqa: F401  (or the first sum in each worker would import it)

from orders.formula.building import ShapeError
from orders.formula.parameters import read_parameters
from orders.formula.problem import setting_json
from orders.objective import Objective, problem_of
from orders.support.errors import InputError
from orders.support.isolation import Deadline
from orders.verdicts import Cause
from proofs.conditions.deciding import attempt
from proofs.stability.answer import UNKNOWN, UNSTABLE, Stability, contradiction
from proofs.stability.remedies import find_remedy
from proofs.stability.rules.algebra import NotShown
from proofs.stability.searching import find_family
from proofs.stability.stable import stable_answer

_SECONDS = 60.0  # a backstop: each step limits its own processor time
_MOST_SETTINGS = 4


def decide_stability(objective: Objective, deadline: Deadline) -> Stability:
    proof = attempt(
        partial(_stable_or_why_not, objective), deadline.part(share=0.5, at_most=_SECONDS)
    )
    if isinstance(proof, Stability):
        is_wrong = attempt(partial(_unstable, objective, briefly=True), deadline.part(at_most=5))
        return contradiction("a family on which it does not vanish") if is_wrong else proof
    searching = deadline.part(share=0.9, at_most=2 * _SECONDS)
    nearly_late = searching.part(share=0.85)
    if found := attempt(partial(_unstable, objective), searching):
        remedy = attempt(partial(find_remedy, objective), deadline.part(at_most=_SECONDS))
        return replace(found, remedy=remedy)
    if proof is None or nearly_late.expired:
        return Stability(UNKNOWN, "out of time or memory", cause=Cause.OUT_OF_TIME)
    reason = (
        f"No bound was proved: {proof}. Nor was a family of data sets found that keeps a gap. "
        "To measure the gap of a solver, run: nofreelunch witness"
    )
    return Stability(UNKNOWN, reason)


def _stable_or_why_not(objective: Objective, deadline: Deadline) -> Stability | str | None:
    try:
        return stable_answer(objective, deadline)
    except NotShown as failure:
        return None if deadline.expired else str(failure)
    except (ArithmeticError, NotImplementedError, ShapeError):
        return "a constant of the bound is too large, or beyond sympy"


def _unstable(objective: Objective, deadline: Deadline, briefly: bool = False) -> Stability | None:
    for params, fixed in list(_settings(objective))[: 1 if briefly else _MOST_SETTINGS]:
        if found := find_family(problem_of(fixed), deadline, briefly=briefly):
            family, obligations = found
            who = (
                "any optimum with it and any without"
                if family.every_solver
                else "two of the optima"
            )
            reason = (
                f"However many rows there are, removing one can change the loss by {family.gap} or "
                f"more, between {who}."
            )
            steps = tuple(dict.fromkeys(obligations))
            return Stability(
                UNSTABLE,
                reason,
                family=family.to_json(_as_saved(params, len(family.X[0]))),
                obligations=steps,
            )
    return None


def _as_saved(params: dict[str, str], width: int) -> dict[str, Any]:
    """A vector is a list, with an entry for each feature."""
    read = read_parameters(params)
    return {
        k: setting_json(read[k].entries, width) if read[k].entries else v for k, v in params.items()
    }


def _settings(objective: Objective) -> Iterator[tuple[dict[str, str], Objective]]:
    """Values for the ranged parameters. A penalty is weakest at or near the end of a range."""
    ranges = problem_of(objective).ranges
    simplest = problem_of(objective).simplest_settings()
    changes = [
        {name: value}
        for is_near in (False, True)
        for name, allowed in ranges.items()
        for value in (
            (min(allowed.examples()), max(allowed.examples()))
            if is_near
            else (allowed.low, allowed.high)
        )
        if value is not None and value in allowed
    ]
    for values in dict.fromkeys(tuple((simplest | change).values()) for change in [{}, *changes]):
        params = {
            k: [v] if ranges[k].is_per_feature else v for k, v in zip(ranges, values, strict=True)
        }
        try:
            fixed = objective.replace(params=params)
        except InputError:
            continue
        yield fixed.params, fixed
