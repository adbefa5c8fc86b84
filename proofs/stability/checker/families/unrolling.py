"""A formula written out on one side of a family, entry by entry, in any kind of arithmetic."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Generic, TypeVar

from orders.formula.problem import Problem
from orders.formula.tree import FEATURES, REDUCTIONS, SAMPLES, Node
from orders.samples import per_task
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.numbers import NotShown

Place = tuple[int, int]  # a row of the family, and a feature
Value = TypeVar("Value")


class Unrolling(ABC, Generic[Value]):
    """A candidate's coordinates are each feature's weights, and then any intercepts."""

    def __init__(
        self, problem: Problem, family: Family, side: int, k: Value, candidate: Sequence[Value]
    ) -> None:
        self.problem, self.family, self.candidate = problem, family, candidate
        self.data, counts = family.rows(side)
        self.copies = [
            self._total([self._times(self._number(a), k), self._number(b)]) for a, b in counts
        ]
        self.width = len(family.X[0])
        self._values: dict[tuple[Node, int | None, int | None], Value] = {}

    @abstractmethod
    def _number(self, number: Fraction | int) -> Value: ...

    @abstractmethod
    def _total(self, terms: Iterable[Value]) -> Value: ...

    @abstractmethod
    def _times(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def _difference(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def _size(self, a: Value) -> Value: ...

    @abstractmethod
    def _larger(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def _per_entry(self, tree: Node, place: Place) -> Value: ...

    def _places(self, tree: Node) -> Iterator[Place]:
        return product(self._indices(tree, SAMPLES), self._indices(tree, FEATURES))

    def _indices(self, tree: Node, axis: int) -> range:
        removed = tree.axes[axis]
        return range(1 if removed is None else (len(self.copies), self.width)[axis] - removed)

    def _value(self, tree: Node, place: Place = (0, 0)) -> Value:
        row, feature = (None if a is None else i for a, i in zip(tree.axes, place, strict=True))
        key = tree, row, feature
        if key not in self._values:
            if not tree.arguments:
                self._values[key] = self._leaf(tree, *place)
            elif tree.operation in (*REDUCTIONS, "diff", "descending"):
                self._values[key] = self._along_axis(tree, place)
            else:
                self._values[key] = self._per_entry(tree, place)
        return self._values[key]

    def _leaf(self, leaf: Node, row: int, feature: int) -> Value:
        match leaf.operation:
            case "constant":
                return self._number(leaf.detail)
            case "X":
                return self._number(per_task(self.data.X[row][feature])[leaf.detail or 0])
            case "y" | "label":
                label = self.data.y[row] if leaf.operation == "y" else self.family.test[1]
                return self._number(per_task(label)[leaf.detail])
            case "w" | "intercept":
                start = feature if leaf.operation == "w" else self.width
                return self.candidate[start * self.problem.parts + leaf.detail]
            case "p":
                return self._prediction(leaf.detail)
            case "n":
                return self._total(self.copies)
            case "m" | "j":
                return self._number(self.width if leaf.operation == "m" else feature + 1)
        raise NotShown("a parameter has no value")

    def _prediction(self, task: int) -> Value:
        x = [number for entry in self.family.test[0] for number in per_task(entry)]
        factors = map(self._number, [*x, *[1] * self.problem.has_intercept])
        own = self.candidate[task :: self.problem.tasks]
        return self._total(self._times(a, b) for a, b in zip(factors, own, strict=True))

    def _along_axis(self, tree: Node, place: Place) -> Value:
        """Each row stands at least once, so its copies matter to a sum alone."""
        (body,), axis, (row, feature) = tree.arguments, tree.detail, place
        places = ((i, feature) if axis == SAMPLES else (row, i) for i in self._indices(body, axis))
        line = [self._value(body, each) for each in places]
        match tree.operation:
            case "sum" if axis == SAMPLES:
                pairs = zip(self.copies, line, strict=True)
                return self._total(self._times(a, b) for a, b in pairs)
            case "sum":
                return self._total(line)
            case "max" if line:
                return reduce(self._larger, line[::-1])
            case "norm_inf":
                return reduce(self._larger, map(self._size, line[::-1] or [self._number(0)]))
            case "diff" if axis == FEATURES:
                return self._difference(line[feature + 1], line[feature])
            case "descending" if axis == FEATURES:
                return self._sorted(line)[feature]
        raise NotShown(f"{tree.operation} cannot be written out on these rows")

    def _sorted(self, line: list[Value]) -> list[Value]:
        """By insertion, where min(a, b) = a + b − max(a, b)."""
        ordered: list[Value] = []
        for entry in reversed(line):
            for index, other in enumerate(ordered):
                ordered[index] = self._larger(entry, other)
                entry = self._difference(self._total([entry, other]), ordered[index])
            ordered.append(entry)
        return ordered
