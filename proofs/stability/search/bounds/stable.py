"""A checked bound, stated in as many of the parameters as the proof allows."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from orders.formula.parameters import read_parameters
from orders.objective import Objective, is_kernel_machine, problem_of
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.stability.answer import Stability
from proofs.stability.checker.bounds.terms import Rejected
from proofs.stability.checker.numbers import NotShown
from proofs.stability.proved import Proved, check_bound, fault_of_kernel
from proofs.stability.reporting import brief_answer
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import Found, arguments_for, find_bound
from proofs.stability.search.bounds.other_penalties import FadingPenalty

_FOR_A_LOWER_BOUND = 0.4
_MOST_WIDENED_ONE_BY_ONE = 8


class Bound(NamedTuple):
    """What the checker made of a certificate, the certificate, and the search's own excuse."""

    proved: Proved
    certificate: dict[str, Any]
    why_not_stable: str | None


def checked_bound(
    objective: Objective,
    scope: Scope,
    budget: Budget,
    *,
    is_brief: bool = False,
    widens: bool = True,
    with_largest_loss: bool = False,
    repeats: bool | None = None,
) -> Bound:
    """With `is_brief`, only a bound that vanishes will do, and nothing but βₙ is sought.

    `repeats` asks for a lower bound whose lone row stands against a repeated one, or among zeros.
    Raises `NotShown`.
    """
    found = _most_general(objective, scope, budget, is_brief, widens)
    own = read_parameters(objective.params)
    found.prover.budget = budget
    if not is_brief:
        found.add_sensitivity()
    if with_largest_loss:
        found.add_largest_loss()
    if is_kernel_machine(objective) and (fault := fault_of_kernel(scope, found.stated.values())):
        raise NotShown(fault)
    if scope.is_plain and not is_brief and not found.why_not_stable:
        found.prover.budget = budget.part(_FOR_A_LOWER_BOUND) if repeats is None else budget
        found.add_lower_bound(own, repeats)
        found.prover.budget = budget
    certificate = found.certificate(own)
    try:  # The checker's work is not the search's to use up.
        proved = check_bound(objective, scope, certificate, Budget(budget.deadline, budget.scale))
    except Rejected as rejection:
        raise NotShown(f"the checker rejected the proof that was found, as {rejection}") from None
    return Bound(proved, certificate, found.why_not_stable)


def stable_answer(objective: Objective, budget: Budget, scope: Scope | None = None) -> Stability:
    """With βₙ alone. Raises `NotShown`."""
    return brief_answer(*checked_bound(objective, scope or Scope(), budget, is_brief=True))


def _most_general(
    objective: Objective, scope: Scope, budget: Budget, is_brief: bool, widens: bool
) -> Found:
    """A parameter with one value is widened to a range where the proof still goes through."""
    fixed = {
        name: Fraction(text)
        for name, text in objective.params.items()
        if widens and name not in problem_of(objective).ranges and "[" not in text
    }
    positive = {name: ">0" for name, value in fixed.items() if value > 0}
    widest = _widened(objective, positive, scope, budget) if positive else None
    # A fading penalty is the last resort, and too slow to prove again for a mere suggestion.
    final = (arguments_for(scope)[0], *([FadingPenalty] if is_brief else []))
    if widest and not widest.why_not_stable and type(widest.argument) in final:
        return widest
    found = find_bound(objective, scope, budget)
    if is_brief and found.why_not_stable:
        raise NotShown(found.why_not_stable)
    if widest and _is_as_good(widest, found):
        return widest
    if is_brief and isinstance(found.argument, FadingPenalty):
        return found
    for name in list(positive)[:_MOST_WIDENED_ONE_BY_ONE]:
        for text in _ranges(name, fixed[name]):
            wide = _widened(found.objective, {name: text}, scope, budget)
            if wide and _is_as_good(wide, found):
                found = wide
                break
    return found


def _is_as_good(wide: Found, narrow: Found) -> bool:
    is_as_stable = bool(narrow.why_not_stable) or not wide.why_not_stable
    return is_as_stable and wide.argument.name == narrow.argument.name


def _ranges(name: str, value: Fraction) -> Iterator[str]:
    yield ">0"
    if value < 1:
        yield f"0<{name}<1"
    yield from (f">={value}", f"0<{name}<={value}")


def _widened(
    objective: Objective, params: dict[str, str], scope: Scope, budget: Budget
) -> Found | None:
    if budget.is_spent:
        return None
    try:
        wide = objective.replace(params=params)
    except InputError:  # An exponent cannot be a range.
        return None
    with suppress(NotShown):
        return find_bound(wide, scope, budget.part(budget.remaining / budget.scale / 2))
    return None
