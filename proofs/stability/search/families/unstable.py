"""From an objective to `unstable`, at some value of each ranged parameter."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from orders.formula.building import ShapeError
from orders.objective import Objective, is_kernel_machine, problem_of
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.stability.answer import UNSTABLE, Stability
from proofs.stability.checker.families.family import Restriction, params_as_saved
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import find_bound
from proofs.stability.search.families.search import find_family
from proofs.stability.search.families.templates import ZERO

_MOST_SETTINGS = 4
_FOR_A_BOUND = 0.5


def unstable_answer(
    objective: Objective,
    budget: Budget,
    briefly: bool = False,
    floor: Fraction = ZERO,
    unit_rows: bool = False,
) -> Stability | None:
    restriction = Restriction(floor, is_kernel_machine(objective), unit_rows)
    settings = list(islice(_settings(objective), 1 if briefly else _MOST_SETTINGS))
    for index, (params, fixed) in enumerate(settings):
        if len(settings) > 1 and _has_a_bound(fixed, budget.part(_FOR_A_BOUND)):
            continue
        share = budget.remaining / budget.scale / min(2, len(settings) - index)
        if found := find_family(
            problem_of(fixed), budget.part(share), briefly=briefly, restriction=restriction
        ):
            family, certificate, obligations = found
            if not restriction.admits(family.X, family.counts, family.removed, family.from_repeats):
                continue
            if not restriction.admits_row(family.test[0]):
                continue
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
                family=family.to_json(params_as_saved(params, len(family.X[0]))),
                certificate=certificate,
                obligations=steps,
            )
    return None


def _has_a_bound(objective: Objective, budget: Budget) -> bool:
    """Then there is no family, and z3 can stall in the search for one."""
    with suppress(NotShown, ArithmeticError, NotImplementedError, ShapeError):
        return find_bound(objective, Scope(), budget).why_not_stable is None
    return False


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
