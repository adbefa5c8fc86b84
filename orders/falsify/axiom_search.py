"""The random search for a violation of an order axiom, within a budget of work."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

from orders.axioms import MOVES_IN_WORDS
from orders.falsify.instances import Instance, cuts_of, describe, read_instance, replay
from orders.formula.problem import ParameterValues, Problem, Score
from orders.formula.tree import Node, in_order
from orders.samples import Point
from orders.support.budget import Budget
from orders.support.errors import InputError
from orders.verdicts import Status, Verdict, searched

# Counts a search's exact evaluations as work, so that a long formula gets fewer of them.

# In units of the budget. A log, an exponential or a root needs interval arithmetic.
_FEE_A_NODE, _FEE_A_FRACTION, _FEE_AN_IRRATIONAL, _FEE_AN_ENCLOSURE = 3e-6, 2e-6, 2e-5, 8e-5
_ENCLOSED = ("exp", "log", "log_ndtr", "hypot")

Fees = dict[tuple[bool, bool], float]  # by whether a node lies along the rows, and the features


class ChargedProblem(Problem):
    """The same problem, but each score is paid for from the budget."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        vars(self).update(vars(problem))
        self._budget = budget
        self._of_constraints = _fees_by_axes(in_order(problem.constraints))
        self._of_cost = _fees_by_axes(in_order([problem.cost]))

    def score(self, point: Point, settings: ParameterValues) -> Score:
        score = None
        try:
            score = super().score(point, settings)
            return score
        finally:
            self._charge(self._of_constraints, point)
            if score != math.inf:  # An infeasible point's cost is never computed.
                self._charge(self._of_cost, point)

    def _charge(self, fees: Fees, point: Point) -> None:
        n, m = len(point.y), len(point.w)
        self._budget.spend(sum(fee * n**rows * m**columns for (rows, columns), fee in fees.items()))


def _fees_by_axes(nodes: list[Node]) -> Fees:
    """For one entry of all the nodes that lie along the same axes. Arguments come first."""
    fees: Fees = defaultdict(float)
    irrational: set[Node] = set()
    for each in nodes:
        fee = _FEE_A_FRACTION
        if _is_enclosed(each) or irrational.intersection(each.arguments):
            irrational.add(each)
            fee = _FEE_AN_ENCLOSURE if _is_enclosed(each) else _FEE_AN_IRRATIONAL
        rows, features = (axis is not None for axis in each.axes)
        fees[rows, features] += fee
        fees[False, False] += _FEE_A_NODE
    return fees


def _is_enclosed(tree: Node) -> bool:
    is_root = tree.operation == "power" and tree.detail.denominator > 1
    return is_root or tree.operation in _ENCLOSED


# The random search for a violation of an order axiom.


def falsify(problem: Problem, axiom: str, *, seed: int, examples: int, budget: Budget) -> Verdict:
    """`refuted`, `unrefuted` or `unknown`. Call it inside `orders.support.isolation`."""
    from orders.falsify.strategies import (
        families,
        find_example,  # Hypothesis is slow to import
    )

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
    for cut in cuts_of(before):
        smaller = Instance(cut(before), cut(after), settings)
        if refutation(problem, axiom, smaller, 1):
            return _trimmed(problem, axiom, smaller)
    return instance


def refutation(problem: Problem, axiom: str, instance: Instance, cases: int) -> Verdict | None:
    """The verdict, if the instance survives a replay from its saved form."""
    try:
        counterexample = describe(problem, instance)
        if not replay(problem, axiom, counterexample)[0]:
            return None
    except (ArithmeticError, InputError):  # undefined, or with numbers too long to read back
        return None
    reason = f"w2 is at least as good as w1, but is worse once {MOVES_IN_WORDS[axiom]}."
    return Verdict(Status.REFUTED, reason, cases=cases, counterexample=counterexample)


def refutation_from(
    problem: Problem, axiom: str, saved: Mapping[str, Any], budget: Budget
) -> Verdict | None:
    """The verdict, if a counterexample to another axiom also replays as one to this."""
    budget.deadline.check()
    return refutation(problem, axiom, read_instance(problem, saved), cases=1)
