"""The random search for a violation of an order axiom."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from orders.falsify.instances import Instance, describe, read_instance, replay
from orders.formula.problem import Problem
from orders.samples import Comparison
from orders.support.budget import Budget
from orders.support.errors import InputError
from orders.verdicts import Status, Verdict, searched


def falsify(problem: Problem, axiom: str, *, seed: int, examples: int, budget: Budget) -> Verdict:
    """`refuted`, `unrefuted` or `unknown`. Call it inside `orders.support.isolation`."""
    from orders.falsify.search import find_example  # Hypothesis is slow to import
    from orders.falsify.strategies import families

    decided: dict[Hashable, bool] = {}

    def violates(instance: Instance) -> bool:
        key = (instance.before, instance.after, *instance.settings.values())
        if key not in decided:
            try:
                decided[key] = not problem.holds(instance.after, instance.settings)
            except ArithmeticError:
                return False
        return decided[key]

    family = find_example(
        families(problem, axiom),
        lambda instances: any(map(violates, instances)),
        seed=seed,
        examples=examples,
        deadline=budget.deadline,
        budget=budget,
    )
    if family is None:
        return searched(len(decided), was_cut_short=budget.deadline.expired)
    refuted = refutation(
        problem, axiom, _trimmed(problem, axiom, next(filter(violates, family))), len(decided)
    )
    return refuted or Verdict(Status.UNKNOWN, "a suspected violation did not survive its replay")


def falsify_simply(problem: Problem, axiom: str, budget: Budget) -> Verdict | None:
    """Add a row to one row of one feature. That refutes most means, and needs no shrinking."""
    from orders.falsify.strategies import simplest_instances

    for count, instance in enumerate(simplest_instances(problem, axiom), 1):
        if budget.is_spent:
            break
        with suppress(ArithmeticError):
            if not problem.holds(instance.after, instance.settings):
                return refutation(problem, axiom, instance, count)
    return None


def _trimmed(problem: Problem, axiom: str, instance: Instance) -> Instance:
    """Drop the idle rows and columns that Hypothesis leaves, since it draws the sizes first."""
    before, after, settings = instance
    cuts = [partial(_without_row, index) for index in range(len(before.y)) if len(before.y) > 1]
    cuts += [partial(_without_column, k) for k in range(len(before.w1)) if len(before.w1) > 1]
    for cut in cuts:
        smaller = Instance(cut(before), cut(after), settings)
        if refutation(problem, axiom, smaller, 1):
            return _trimmed(problem, axiom, smaller)
    return instance


def _without(index: int, entries: tuple) -> tuple:
    return entries[:index] + entries[index + 1 :]


def _without_row(index: int, side: Comparison) -> Comparison:
    return side._replace(X=_without(index, side.X), y=_without(index, side.y))


def _without_column(index: int, side: Comparison) -> Comparison:
    X = tuple(_without(index, row) for row in side.X)
    return side._replace(X=X, w1=_without(index, side.w1), w2=_without(index, side.w2))


_MOVES_IN_WORDS = {
    "1i": "a column that neither uses is replaced",
    "1ii": "a row that w2 predicts exactly is added",
    "1iii": "a zero feature is added",
    "1iv": "the features are reordered",
    "2ii": "a row is added on which w2's loss is no larger",
}


def refutation(problem: Problem, axiom: str, instance: Instance, cases: int) -> Verdict | None:
    """The verdict, if the instance survives a replay from its saved form."""
    try:
        counterexample = describe(problem, instance)
        if not replay(problem, axiom, counterexample)[0]:
            return None
    except (ArithmeticError, InputError):  # undefined, or with numbers too long to read back
        return None
    reason = f"w2 is at least as good as w1, but is worse once {_MOVES_IN_WORDS[axiom]}."
    return Verdict(Status.REFUTED, reason, cases=cases, counterexample=counterexample)


def refutation_from(
    problem: Problem, axiom: str, saved: Mapping[str, Any], budget: Budget
) -> Verdict | None:
    """The verdict, if a counterexample to another axiom also replays as one to this."""
    budget.deadline.check()
    return refutation(problem, axiom, read_instance(problem, saved), cases=1)
