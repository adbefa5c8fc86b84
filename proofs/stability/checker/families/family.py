"""A family of data sets: its rows, what a scope asks of them, and a formula written out on them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any, Generic, NamedTuple, TypeVar

from orders.formula.parameters import read_parameters
from orders.formula.problem import Problem, setting_json
from orders.formula.tree import FEATURES, REDUCTIONS, SAMPLES, Node
from orders.samples import Point, per_task, predict, read_point, to_json
from orders.support.errors import InputError
from orders.support.rationals import rational
from proofs.report.records import Candidate, FamilyRecord, FamilySample
from proofs.stability.checker.families.polynomials import expect
from proofs.stability.checker.numbers import NotShown

# A family of data sets, one for each k, on which one row changes the loss by a fixed amount.

SIDES = ("with", "without")
NEARLY = Fraction(1, 10**5)  # of the cost, by which a stated optimum may miss the least
_LONGEST_SIDE, _MOST_ROWS = 24, 20_000  # of the table, and of the data at the first k


class Side(NamedTuple):
    """Hints about the optima on the data with the row, or without it. None is trusted.

    They are near `limit` + `approach`/k, and at the first k near `optimum`. The proof shows that
    their test loss is on this side's side of `threshold`.
    """

    optimum: Point
    limit: Point
    approach: Point
    threshold: Fraction


class Family(NamedTuple):
    """Row i of `X` and `y` stands a·k + b times, where (a, b) is `counts[i]`."""

    X: tuple[Any, ...]
    y: tuple[Any, ...]
    counts: tuple[tuple[int, int], ...]
    removed: int
    test: tuple[Any, Any]
    from_repeats: int
    sides: tuple[Side, Side]
    every_solver: bool = True

    @property
    def gap(self) -> Fraction:
        return abs(self.sides[0].threshold - self.sides[1].threshold)

    def rows(self, side: int) -> tuple[Point, list[tuple[int, int]]]:
        """The rows that side 0, with the row, or side 1 has, and their counts."""
        counts = [(a, b - side * (i == self.removed)) for i, (a, b) in enumerate(self.counts)]
        kept = [index for index, count in enumerate(counts) if count != (0, 0)]
        X, y = (tuple(column[index] for index in kept) for column in (self.X, self.y))
        return self.sides[side].limit._replace(X=X, y=y), [counts[index] for index in kept]

    def to_json(self, params: Mapping[str, Any]) -> FamilyRecord:
        data = to_json(Point((*self.X, self.test[0]), (*self.y, self.test[1]), ()))
        *rows, test = (FamilySample(x=x, y=y) for x, y in zip(data["X"], data["y"], strict=True))
        sides = dict(zip(SIDES, self.sides, strict=True))
        return {
            "rows": [
                {**row, "per_repeat": a, "once": b}
                for row, (a, b) in zip(rows, self.counts, strict=True)
            ],
            "removed": self.removed,
            "test": test,
            "from_repeats": self.from_repeats,
            "gap": str(self.gap),
            "every_solver": self.every_solver,
            "params": dict(params),
            "optima": {name: _candidate(side.optimum) for name, side in sides.items()},
            "hints": {
                name: {
                    "limit": _candidate(side.limit),
                    "approach": _candidate(side.approach),
                    "threshold": str(side.threshold),
                }
                for name, side in sides.items()
            },
        }


def params_as_saved(params: Mapping[str, str], width: int) -> dict[str, Any]:
    """A vector is a list, with an entry for each feature."""
    read = read_parameters(params)
    return {
        k: setting_json(read[k].entries, width) if read[k].entries else v for k, v in params.items()
    }


def _candidate(point: Point) -> Candidate:
    fields = to_json(point)
    return {"w": fields["w"], "intercept": fields.get("intercept")}


def read_family(problem: Problem, saved: Any) -> Family:
    try:
        rows = [*saved["rows"], saved["test"]]
        data = {"X": [row["x"] for row in rows], "y": [row["y"] for row in rows]}

        def point(candidate: Mapping[str, Any]) -> Point:
            return read_point({**candidate, **data}, problem.tasks, "", problem.group_size)

        first, second = (
            Side(
                point(saved["optima"][name]),
                point(saved["hints"][name]["limit"]),
                point(saved["hints"][name]["approach"]),
                rational(saved["hints"][name]["threshold"]),
            )
            for name in SIDES
        )
        X, y, *_ = first.limit
        counts = tuple((row["per_repeat"], row["once"]) for row in saved["rows"])
        facts = saved["removed"], (X[-1], y[-1]), saved["from_repeats"], (first, second)
        every_solver = expect(saved["every_solver"], bool)
        family = Family(X[:-1], y[:-1], counts, *facts, every_solver)
    except (KeyError, TypeError):
        raise InputError(
            "The report's family is malformed. Save it again with check --json."
        ) from None
    return family


def is_well_formed(problem: Problem, family: Family) -> bool:
    """That each k from the first gives two data sets, and that they grow without end."""
    numbers = [family.removed, family.from_repeats, *(n for count in family.counts for n in count)]
    points = [point for side in family.sides for point in side[:3]]
    return (
        all(type(number) is int and number >= 0 for number in numbers)
        and family.from_repeats >= 2
        and max(len(family.X), len(family.test[0])) <= _LONGEST_SIDE
        and sum(a * family.from_repeats + b for a, b in family.counts) <= _MOST_ROWS
        and family.removed < len(family.counts)
        and any(family.counts[family.removed])
        and any(a for a, _ in family.counts)
        and all(map(problem.admits, (*family.y, family.test[1])))
        and all((point.intercept is not None) == problem.has_intercept for point in points)
        and 0 < family.gap <= _stated_gap(problem, family)
    )


def _stated_gap(problem: Problem, family: Family) -> Any:
    """Between the two stated optima, in exact arithmetic."""
    x, label = family.test
    optima = (side.optimum for side in family.sides)
    try:
        first, second = (problem.loss_of(label, predict(x, p.w, p.intercept), {}) for p in optima)
        return max(first - second, second - first)
    except ArithmeticError:
        return 0


# What a floor on the eigenvalues, or a kernel, asks of the rows of a family.

Matrix = list[list[Fraction]]


class Restriction(NamedTuple):
    """A kernel machine's weights lie in the span of the rows, so those must span the features."""

    floor: Fraction = Fraction(0)
    must_span: bool = False
    unit_rows: bool = False

    def admits_row(self, row: Sequence[Any]) -> bool:
        """With `unit_rows`, only 0 and ±1 in one column, which normalising by any norm keeps."""
        sizes = [abs(number) for entry in row for number in per_task(entry) if number]
        return not self.unit_rows or sizes in ([], [1])

    def admits(
        self, X: Sequence[Any], counts: Sequence[tuple[int, int]], removed: int, first: int
    ) -> bool:
        rows = [[number for entry in row for number in per_task(entry)] for row in X]
        if not all(map(self.admits_row, X)):
            return False
        if self.must_span:
            fewest = [a * first + b - (index == removed) for index, (a, b) in enumerate(counts)]
            if not all(_pivots(_excess(rows, fewest, Fraction(0))) or [0]):
                return False
        return _meets_floor(rows, counts, first, self.floor)


def _meets_floor(
    rows: Matrix, counts: Sequence[tuple[int, int]], first: int, floor: Fraction
) -> bool:
    """XᵀX − σnI is linear in k. Positive semidefinite at the first k, and in its slope ⟹ at all."""
    at_first, slope = [a * first + b for a, b in counts], [a for a, _ in counts]
    return all(_pivots(_excess(rows, copies, floor)) is not None for copies in (at_first, slope))


def _excess(rows: Matrix, copies: list[int], floor: Fraction) -> Matrix:
    places, pairs = range(len(rows[0])), list(zip(rows, copies, strict=True))
    return [
        [sum((c * (x[i] * x[j] - floor * (i == j)) for x, c in pairs), Fraction(0)) for j in places]
        for i in places
    ]


def _pivots(matrix: Matrix) -> list[Fraction] | None:
    """Of its Schur complements, or None if it is not positive semidefinite."""
    found = []
    while matrix:
        (pivot, *top), *rest = matrix
        if pivot < 0 or (pivot == 0 and any(top)):
            return None
        found.append(pivot)
        matrix = [
            [
                entry - (first * above / pivot if pivot else 0)
                for entry, above in zip(row, top, strict=True)
            ]
            for first, *row in rest
        ]
    return found


# A formula written out on one side of a family, entry by entry, in any kind of arithmetic.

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
        factors = map(self._number, [*x, 1] if self.problem.has_intercept else x)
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
