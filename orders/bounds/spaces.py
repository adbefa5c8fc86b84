"""What a bound is about: a sample space, and a learner on it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from hypothesis import strategies as st

from orders.bounds.enclosures import Enclosure
from orders.support.errors import InputError, shorten
from orders.support.rationals import positive, rational, rationals, whole

# The sample space Z of Definition 1: which samples a bound must cover.

Input = tuple[Fraction, ...]
MOST_FEATURES = 64
_GRIDS = (1, 1, 1, 2, 4, 16)  # steps; powers of two, which floats hold exactly
_RADIUS_STEPS = 64


class Sample(NamedTuple):
    x: Input
    y: Fraction


class SampleSpace:
    """Every pair of an allowed input x and an allowed label y.

    Args:
        features: the length of x.
        radius: x lies in the Euclidean ball of this radius. The default is the unit ball.
        entry_range: instead, each entry of x lies between these two numbers.
        points: instead, x is one of these rows.
        label_range: y lies between these two numbers. The default is (-1, 1).
        labels: instead, y is one of these numbers.
    """

    def __init__(
        self,
        *,
        features: int | None = None,
        radius: object = None,
        entry_range: Iterable[object] | None = None,
        points: Iterable[Iterable[object]] | None = None,
        label_range: Iterable[object] | None = None,
        labels: Iterable[object] | None = None,
    ) -> None:
        _at_most_one(radius=radius, entry_range=entry_range, points=points)
        _at_most_one(features=features, points=points)
        _at_most_one(label_range=label_range, labels=labels)
        self._points = None if points is None else read_rows(points, "points")
        width = len(self._points[0]) if self._points else 1 if features is None else features
        self.features = whole(width, "features", 1, MOST_FEATURES)
        self._radius = None
        if entry_range is None:
            self._radius = positive(1 if radius is None else radius, "radius")
            entry_range = -self._radius, self._radius
        self._entry_range = _range(entry_range, "entry_range")
        self._labels = None if labels is None else rationals(labels, "labels")
        self._label_range = _range((-1, 1) if label_range is None else label_range, "label_range")

    def __contains__(self, sample: Sample) -> bool:
        low, high = self._label_range
        has_label = sample.y in self._labels if self._labels else low <= sample.y <= high
        return has_label and self._has_input(sample.x)

    def _has_input(self, x: Input) -> bool:
        if self._points:
            return x in self._points
        low, high = self._entry_range
        is_in_box = len(x) == self.features and all(low <= entry <= high for entry in x)
        return is_in_box and (self._radius is None or dot(x, x) <= self._radius**2)

    def every_sample(self) -> list[Sample]:
        if not (self._points and self._labels):
            raise InputError("This needs a finite sample space. Give its points and labels.")
        return [Sample(*pair) for pair in product(self._points, self._labels)]

    def strategy(self) -> st.SearchStrategy[Sample]:
        """Samples on a grid, most often on the boundary, where gaps are widest."""
        labels = st.sampled_from(self._labels) if self._labels else _numbers(*self._label_range)
        if self._points:
            return st.builds(Sample, st.sampled_from(self._points), labels)
        entries = _numbers(*self._entry_range)
        numbers = st.tuples(labels, *[entries] * self.features)
        return numbers.map(lambda drawn: Sample(self._pulled_in(drawn[1:]), drawn[0]))

    def _pulled_in(self, x: Input) -> Input:
        if self._radius is None or dot(x, x) <= self._radius**2:
            return x
        squared_steps = math.ceil(dot(x, x) * (_RADIUS_STEPS / self._radius) ** 2)
        shrink = Fraction(_RADIUS_STEPS, math.isqrt(squared_steps - 1) + 1)
        return tuple(entry * shrink for entry in x)


def _numbers(low: Fraction, high: Fraction) -> st.SearchStrategy[Fraction]:
    """One grid after another. A search climbs along a grid, and shrinks to the coarsest."""
    grids = [[high - (high - low) * step / steps for step in range(steps + 1)] for steps in _GRIDS]
    places = range(max(_GRIDS) + 2)
    return st.sampled_from([grid[at * len(grid) // len(places)] for grid in grids for at in places])


def dot(left: Iterable[Fraction], right: Iterable[Fraction]) -> Fraction:
    # Summed in integers and reduced once: this is where a search spends its time.
    numerator, denominator = 0, 1
    for a, b in zip(left, right, strict=True):
        if top := a.numerator * b.numerator:
            bottom = a.denominator * b.denominator
            numerator, denominator = numerator * bottom + top * denominator, denominator * bottom
    return Fraction(numerator, denominator)


def read_row(row: Any, name: str) -> Input:
    return tuple(map(rational, _items(row, name, "numbers")))


def read_rows(rows: Any, name: str) -> tuple[Input, ...]:
    found = tuple(read_row(row, f"Each row of {name}") for row in _items(rows, name, "rows"))
    if len({len(row) for row in found}) > 1:
        raise InputError(f"The rows of {name} differ in length. Give each the same length.")
    return found


def read_samples(X: Any, y: Any) -> tuple[Sample, ...]:
    rows, labels = read_rows(X, "X"), read_row(y, "y")
    if len(rows) != len(labels):
        raise InputError(f"X has {len(rows)} rows and y has {len(labels)}. Give one label a row.")
    return tuple(map(Sample, rows, labels))


def _items(value: Any, name: str, kind: str) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | dict)
    items = list(value) if is_list else []
    if not items:
        raise InputError(f"{name} must be a non-empty list of {kind}, not {shorten(value)}.")
    return items


def _range(ends: Any, name: str) -> tuple[Fraction, Fraction]:
    numbers = read_row(ends, name)
    if len(numbers) != 2 or numbers[0] > numbers[1]:
        raise InputError(f"{name} must be a lower end and an upper end, such as (0, 1).")
    return numbers[0], numbers[1]


def _at_most_one(**options: object) -> None:
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} exclude each other. Give only one.")


# What the attack on a bound needs of an algorithm.

Predictor = Callable[[Input], Enclosure]


class Learner(ABC):
    """An algorithm, with its loss. Its predictions enclose those of the true optimum."""

    assumes: tuple[str, ...] = ()

    @abstractmethod
    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        """`n` is the n of λn. It differs from the number of samples only when λn is frozen."""

    @abstractmethod
    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure: ...

    def distance(self, first: Sequence[Sample], second: Sequence[Sample]) -> Enclosure:
        """Between the weights that the two data sets give, with any intercept."""
        raise InputError(f"{type(self).__name__} certifies predictions, and has no weights.")

    def fit(self, X: Any, y: Any, *, n: object = None) -> Callable[[Any], Enclosure]:
        """A function from a row to its prediction. `n` replaces the number of rows in λn."""
        samples = read_samples(X, y)
        predict = self.train(samples, positive(len(samples) if n is None else n, "n"))
        width = len(samples[0].x)

        def predict_row(row: Any) -> Enclosure:
            x = read_row(row, "The input")
            if len(x) != width:
                raise InputError(f"The input must have {width} entries, as the rows of X do.")
            return predict(x)

        return predict_row


def absolute_error(label: Fraction, prediction: Enclosure) -> Enclosure:
    return abs(prediction - Enclosure.of(label))
