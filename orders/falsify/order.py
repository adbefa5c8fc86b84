"""The random search for a violation of an order axiom."""

from collections.abc import Hashable

from orders.errors import InputError
from orders.falsify.instances import Instance, describe, replay
from orders.formula.problem import Problem
from orders.isolation import Deadline
from orders.verdicts import Status, Verdict, searched


def falsify(
    problem: Problem, axiom: str, *, seed: int, examples: int, deadline: Deadline
) -> Verdict:
    """`refuted`, `unrefuted` or `unknown`. Call it inside `orders.isolation`."""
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
        deadline=deadline,
    )
    if family is None:
        return searched(len(decided), was_cut_short=deadline.expired)
    refuted = refutation(problem, axiom, next(filter(violates, family)), len(decided))
    return refuted or Verdict(Status.UNKNOWN, "a suspected violation did not survive its replay")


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
