"""Counts a search's exact evaluations as work, so that a long formula gets fewer of them."""

import math
from collections import defaultdict

from orders.formula.problem import ParameterValues, Problem, Score
from orders.formula.tree import Node, in_order
from orders.samples import Point
from orders.support.budget import Budget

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
