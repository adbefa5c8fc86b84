"""Numbers for the data sets and weight vectors of a scope, so that arrays can stand for them.

Within a shape, everything is numbered in dictionary order. A sample is its entries followed by
its label, and a data set is its samples one after another.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orders.samples import Matrix, Vector
from proofs.finite.question import Scope, Shape

Array = NDArray[Any]


def number_of(digits: Iterable[Any], radix: int, start: Any = 0) -> Any:
    """The number with these digits, most significant first. Digits may be arrays."""
    number = np.asarray(start, np.int64)
    for digit in digits:
        number = number * radix + digit
    return number


def digits_of(numbers: Any, radices: Sequence[int]) -> Array:
    """The digits of each number, along a new last axis."""
    rest = np.asarray(numbers, np.int64)
    digits = np.empty((*rest.shape, len(radices)), np.int32)
    for place in reversed(range(len(radices))):
        rest, digits[..., place] = np.divmod(rest, radices[place])
    return digits


class Space:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.entries, self.labels, self.weights = (
            tuple(map(_plain, values)) for values in (scope.entries, scope.labels, scope.weights)
        )
        self._places = [
            {value: place for place, value in enumerate(values)}
            for values in (self.entries, self.labels, self.weights)
        ]

    def count_vectors(self, width: int) -> int:
        return int(len(self.weights) ** width)

    def count_samples(self, width: int) -> int:
        return int(len(self.entries) ** width * len(self.labels))

    def count_data_sets(self, shape: Shape) -> int:
        return int(self.count_samples(shape.width) ** shape.rows)

    def vectors(self, width: int) -> list[Vector]:
        return list(product(self.weights, repeat=width))

    def samples(self, width: int) -> list[tuple[Vector, Any]]:
        """Each (row, label)."""
        return list(product(product(self.entries, repeat=width), self.labels))

    def data_set(self, shape: Shape, number: int) -> tuple[Matrix, Vector]:
        """(X, y), as fractions."""
        rows = self.data_digits(shape, number).tolist()
        X = tuple(tuple(self.scope.entries[digit] for digit in row[:-1]) for row in rows)
        return X, tuple(self.scope.labels[row[-1]] for row in rows)

    def vector_digits(self, width: int) -> Array:
        """Indexed by vector, then feature."""
        return digits_of(np.arange(self.count_vectors(width)), [len(self.weights)] * width)

    def data_digits(self, shape: Shape, numbers: Any) -> Array:
        """Adds two axes: row, then column, with the labels as the last column."""
        radices = ([len(self.entries)] * shape.width + [len(self.labels)]) * shape.rows
        return digits_of(numbers, radices).reshape(*np.shape(numbers), shape.rows, shape.width + 1)

    def data_number(self, X: Iterable[Iterable[Any]], y: Iterable[Any]) -> Any:
        """The number of the data set with these digits, which may be arrays."""
        number = 0
        for row, label in zip(X, y, strict=True):
            number = number_of(row, len(self.entries), number) * len(self.labels) + label
        return number

    def find_data_set(self, X: Matrix, y: Vector) -> int | None:
        """The number of a data set given by its values, or None if one is out of scope."""
        entries, labels, _ = self._places
        try:
            digits = [[entries[entry] for entry in row] for row in X]
            return int(self.data_number(digits, [labels[label] for label in y]))
        except KeyError:
            return None

    def find_vector(self, w: Vector) -> int | None:
        try:
            return int(number_of([self._places[2][weight] for weight in w], len(self.weights)))
        except KeyError:
            return None

    def without_row(self, shape: Shape, numbers: Any, row: int) -> Any:
        samples = self.count_samples(shape.width)
        later = samples ** (shape.rows - 1 - row)
        return numbers // (later * samples) * later + numbers % later

    def columns(self, shape: Shape, numbers: Any) -> Array:
        """A number for each column of each data set, along a new last axis."""
        entries = self.data_digits(shape, numbers)[..., :-1]
        return np.asarray(number_of(np.moveaxis(entries, -2, 0), len(self.entries)))


def _plain(value: Fraction) -> Fraction | int:
    # Equal to the fraction, and many times quicker to multiply and to hash.
    return value.numerator if value.denominator == 1 else value
