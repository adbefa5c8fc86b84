"""A checked bound, stated in as many of the parameters as the proof allows."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from orders.objective import Objective, problem_of
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.stability.answer import Stability
from proofs.stability.checker.bounds.certificate import Proved, arguments_for, check_bound
from proofs.stability.checker.bounds.changing import FadingPenalty
from proofs.stability.checker.bounds.facts import Rejected
from proofs.stability.checker.numbers import NotShown
from proofs.stability.reporting import brief_answer
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.proposing import certificate_of, find_bound
from proofs.stability.search.bounds.tightness import find_lower

_FOR_A_LOWER_BOUND = 0.4
_MOST_WIDENED_ONE_BY_ONE = 8


def checked_bound(
    objective: Objective,
    scope: Scope,
    budget: Budget,
    *,
    is_brief: bool = False,
    widens: bool = True,
) -> tuple[Proved, dict[str, Any]]:
    """What the checker made of a certificate, and the certificate. Raises `NotShown`.

    With `is_brief`, only a bound that vanishes will do, and nothing but βₙ is sought.
    """
    found = _most_general(objective, scope, budget, is_brief, widens)
    certificate = certificate_of(objective, found, budget, not is_brief)
    if scope.is_plain and not is_brief and not found.why_not_stable:
        found.facts.queries.budget = budget.part(_FOR_A_LOWER_BOUND)
        certificate["lower"] = find_lower(objective, found)
    try:  # The checker's work is not the search's to use up.
        return check_bound(
            objective, scope, certificate, Budget(budget.deadline, budget.scale)
        ), certificate
    except Rejected as rejection:
        raise NotShown(f"the checker rejected the proof that was found, as {rejection}") from None


def stable_answer(objective: Objective, budget: Budget, scope: Scope | None = None) -> Stability:
    """With βₙ alone. Raises `NotShown`."""
    return brief_answer(*checked_bound(objective, scope or Scope(), budget, is_brief=True))


def _most_general(
    objective: Objective, scope: Scope, budget: Budget, is_brief: bool, widens: bool
) -> Proved:
    """A parameter with one value is widened to a range where the proof still goes through."""
    fixed = {
        name: Fraction(text)
        for name, text in objective.params.items()
        if widens and name not in problem_of(objective).ranges and "[" not in text
    }
    positive = {name: ">0" for name, value in fixed.items() if value > 0}
    widest = _widened(objective, positive, scope, budget) if positive else None
    # A fading penalty is the last resort, and too slow to prove again for a mere suggestion.
    final = (arguments_for(scope)[0], *[FadingPenalty] * is_brief)
    if widest and not widest.why_not_stable and type(widest.single) in final:
        return widest
    found = find_bound(objective, scope, budget)
    if is_brief and found.why_not_stable:
        raise NotShown(found.why_not_stable)
    if widest and _is_as_good(widest, found):
        return widest
    if is_brief and isinstance(found.single, FadingPenalty):
        return found
    for name in list(positive)[:_MOST_WIDENED_ONE_BY_ONE]:
        for text in _ranges(name, fixed[name]):
            wide = _widened(found.objective, {name: text}, scope, budget)
            if wide and _is_as_good(wide, found):
                found = wide
                break
    return found


def _is_as_good(wide: Proved, narrow: Proved) -> bool:
    is_as_stable = bool(narrow.why_not_stable) or not wide.why_not_stable
    return is_as_stable and wide.single.name == narrow.single.name


def _ranges(name: str, value: Fraction) -> Iterator[str]:
    yield ">0"
    if value < 1:
        yield f"0<{name}<1"
    yield from (f">={value}", f"0<{name}<={value}")


def _widened(
    objective: Objective, params: dict[str, str], scope: Scope, budget: Budget
) -> Proved | None:
    if budget.is_spent:
        return None
    try:
        wide = objective.replace(params=params)
    except InputError:  # An exponent cannot be a range.
        return None
    with suppress(NotShown):
        return find_bound(wide, scope, budget.part(budget.remaining / budget.scale / 2))
    return None
