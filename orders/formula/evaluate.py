"""The exact value of a tree on concrete data. This is what a formula means."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any

from orders.formula import reals
from orders.formula.atoms import ALONG_AXIS, PER_ENTRY, details
from orders.formula.reals import Real, Undefined
from orders.formula.tree import FEATURES, SAMPLES, Node, in_order
from orders.samples import Point, per_task

# Rows are samples and columns are features; an axis that the node lacks has length 1.
# None marks an undefined entry, which matters only if `where` takes it.
Table = list[list[Any]]


def apply(operation: str, detail: Any, values: Sequence[Any]) -> Real | None:
    """One per-entry operation on numbers; None where it is undefined."""
    if operation == "where":
        condition, if_true, if_false = values
        return None if condition is None else if_true if reals.sign(condition) else if_false
    for value in values:
        if value is None:
            return None
    try:
        return PER_ENTRY[operation].exact(*values, *details(detail))  # type: ignore[misc]
    except Undefined:
        return None


class Program:
    """Some trees of primitives, ready to be evaluated at many points."""

    def __init__(self, *roots: Node) -> None:
        self.roots = roots
        self.nodes = in_order(roots)

    def run(
        self, point: Point, parameters: Mapping[str, Fraction], prediction: Any = None
    ) -> list[list[Real | None]]:
        """The entries of each root. A loss reads the first label, and `prediction` as p."""
        tables: dict[Node, Table] = {}
        for current in self.nodes:
            arguments = [tables[argument] for argument in current.arguments]
            if not arguments:
                tables[current] = _leaf(current, point, parameters, prediction)
            elif current.operation in ALONG_AXIS:
                tables[current] = _along_axis(current, arguments[0], point)
            else:
                tables[current] = _per_entry(current, arguments, point)
        return [[entry for row in tables[root] for entry in row] for root in self.roots]


def _leaf(leaf: Node, point: Point, parameters: Mapping[str, Fraction], prediction: Any) -> Table:
    match leaf.operation:
        case "X":
            return [[per_task(entry)[leaf.detail or 0] for entry in row] for row in point.X]
        case "feature_parameter":
            entries = per_task(parameters[leaf.detail])
            return [[entries[min(place, len(entries) - 1)] for place in range(len(point.w))]]
        case "y":
            return [[per_task(label)[leaf.detail]] for label in point.y]
        case "w":
            return [[per_task(weight)[leaf.detail] for weight in point.w]]
        case "j":
            return [[Fraction(place + 1) for place in range(len(point.w))]]
        case "intercept":
            return [[per_task(point.intercept)[leaf.detail]]]
        case "label" | "p":
            return [
                [per_task(point.y[0] if leaf.operation == "label" else prediction)[leaf.detail]]
            ]
        case "n" | "m":
            return [[Fraction(len(point.y if leaf.operation == "n" else point.w))]]
    return [[parameters[leaf.detail] if leaf.operation == "parameter" else leaf.detail]]


def _length(current: Node, axis: int, point: Point) -> int:
    removed = current.axes[axis]
    return 1 if removed is None else max(len(point.w if axis else point.y) - removed, 0)


def _per_entry(current: Node, tables: list[Table], point: Point) -> Table:
    width = _length(current, FEATURES, point)
    result = []
    for index in range(_length(current, SAMPLES, point)):
        lines: list[Iterable[Any]] = []
        for argument, table in zip(current.arguments, tables, strict=True):
            row = table[0 if argument.axes[SAMPLES] is None else index]
            lines.append(repeat(row[0], width) if argument.axes[FEATURES] is None else row)
        entries = zip(*lines, strict=True)
        result.append([apply(current.operation, current.detail, entry) for entry in entries])
    return result


def _along_axis(current: Node, table: Table, point: Point) -> Table:
    if current.detail == FEATURES:
        return [_line(current.operation, row) for row in table]
    columns = [
        _line(current.operation, [row[index] for row in table])
        for index in range(_length(current, FEATURES, point))
    ]
    height = _length(current, SAMPLES, point)
    return [[column[index] for column in columns] for index in range(height)]


def _line(operation: str, line: list[Any]) -> list[Any]:
    if operation != "diff" and any(entry is None for entry in line):
        return [None] * (len(line) if operation == "descending" else 1)
    return ALONG_AXIS[operation].exact(line)  # type: ignore[misc]
