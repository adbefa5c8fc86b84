"""An objective as core trees, and the preference order that it defines."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from orders.formula.building import expanded
from orders.formula.evaluate import Program
from orders.formula.parameters import Parameter
from orders.formula.reals import Real, Undefined
from orders.formula.tree import Node, in_order
from orders.samples import Comparison, Point

ParameterValues = Mapping[str, Fraction]
Score = Real | float  # the only float is +∞, for an infeasible candidate


class Written(NamedTuple):
    """The trees with their compounds, which floats and rules of convexity need."""

    cost: Node
    constraints: tuple[Node, ...]
    loss: Node


class Problem:
    """What searches and proofs work on. `settings` gives each ranged parameter a value."""

    def __init__(
        self,
        cost: Node,
        constraints: tuple[Node, ...],
        loss: Node,
        ranges: Mapping[str, Parameter],
        labels: tuple[Fraction, ...] | None,
        tasks: int,
        terms: Mapping[Node, str],
    ) -> None:
        self.written = Written(cost, constraints, loss)
        cost, constraints, loss = expanded(cost), tuple(map(expanded, constraints)), expanded(loss)
        self.terms = {expanded(term): text for term, text in terms.items()}
        self.cost, self.constraints, self.loss = cost, constraints, loss
        self.ranges, self.labels, self.tasks = ranges, labels, tasks
        self.nodes = in_order([cost, *constraints])
        self.has_intercept = self.uses("intercept")
        self._cost, self._loss = Program(cost), Program(loss)
        self._constraints = Program(*constraints)

    def uses(self, *operations: str) -> bool:
        return any(current.operation in operations for current in self.nodes)

    @property
    def largest_label(self) -> Fraction | None:
        """In size, or None if the labels are unbounded."""
        return None if self.labels is None else max(map(abs, self.labels))

    def is_label(self, number: Fraction) -> bool:
        return self.labels is None or number in self.labels

    def extreme_labels(self, size: Fraction) -> tuple[Fraction, Fraction]:
        """The least and the greatest, or where there is no such label one of this size."""
        return (-size, size) if self.labels is None else (self.labels[0], self.labels[-1])

    def label_examples(self) -> list[Fraction]:
        return list(self.labels or map(Fraction, (-2, 0, 1)))

    def constants(self) -> list[Fraction]:
        """The sizes of the numbers in the formula: where its behaviour is likely to change."""
        numbers = {abs(current.detail) for current in self.nodes if current.operation == "constant"}
        return sorted(number for number in numbers if 0 < number < 1e30 > number.denominator)

    def score(self, point: Point, settings: ParameterValues) -> Score:
        """J at the point. Raises `Undefined` or `Undecided` where it has no known value."""
        met = [entry for table in self._constraints.run(point, settings) for entry in table]
        if any(entry == 0 for entry in met):
            return math.inf
        if any(entry is None for entry in met):
            raise Undefined("a constraint is undefined at this point")
        ((value,),) = self._cost.run(point, settings)
        if value is None:
            raise Undefined("the objective is undefined at this point")
        return value

    def holds(self, comparison: Comparison, settings: ParameterValues) -> bool:
        """Whether w1 ⪯ w2, that is J(w2) ≤ J(w1). Infeasible candidates tie."""
        first, second = comparison.points
        return self.score(second, settings) <= self.score(first, settings)

    def loss_of(self, label: Any, prediction: Any, settings: ParameterValues) -> Real:
        ((value,),) = self._loss.run(Point((), (label,), ()), settings, prediction)
        if value is None:
            raise Undefined("the loss is undefined at this point")
        return value
