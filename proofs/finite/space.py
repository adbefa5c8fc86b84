"""The data sets, weight vectors and losses of a scope, as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import product
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orders.objective import loss_problem
from orders.samples import Matrix, Vector
from orders.support.errors import InputError
from proofs.finite.question import Scope, Shape

# Numbers for the data sets and weight vectors of a scope, so that arrays can stand for them.
#
# Within a shape, everything is numbered in dictionary order. A sample is its entries followed by
# its label, and a data set is its samples one after another.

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


# The loss of every weight vector on every sample of a scope, exactly.

# By conditions (a) and (b), a loss depends only on the label and on the non-zero products
# xⱼ·wⱼ, in any order. A term is such a pair: (label, sorted products).
Term = tuple[Any, Vector]


class Terms:
    """Numbers the terms of a scope, for every width up to `widest`."""

    def __init__(self, space: Space, widest: int) -> None:
        self._numbers: dict[Term, int] = {}
        self.of: dict[int, Array] = {}  # by width; indexed by sample, then vector
        self.of_zero: dict[int, Array] = {}  # the same for the zero vector, in scope or not
        for width in range(1, widest + 1):
            samples, vectors = space.samples(width), space.vectors(width)
            self.of[width] = np.array([[self._number(*s, w) for w in vectors] for s in samples])
            self.of_zero[width] = np.array([self._number(*s, (0,) * width) for s in samples])
        self.all = list(self._numbers)

    def _number(self, row: Vector, label: Any, w: Vector) -> int:
        products = sorted(x * weight for x, weight in zip(row, w, strict=True) if x and weight)
        return self._numbers.setdefault((label, tuple(products)), len(self._numbers))

    def evaluate(self, loss: str) -> "Loss":
        problem = loss_problem(loss)

        @cache
        def formula(label: Any, prediction: Any) -> Fraction:
            with suppress(ArithmeticError):
                value = problem.loss_of(Fraction(label), Fraction(prediction), {})
                if isinstance(value, Fraction):
                    return value
            raise InputError(
                f"A finite scope needs a rational loss, and at y = {label}, p = {prediction} this "
                "one is not. The loss 'any' covers every loss at once."
            )

        return Loss({(y, products): formula(y, sum(products)) for y, products in self.all}, self)


class Loss:
    """One loss function. Arrays hold whole multiples of `unit`, so that nothing is rounded."""

    def __init__(self, values: Mapping[Term, Any], terms: Terms) -> None:
        self.values = {term: Fraction(values[term]) for term in terms.all}
        self.unit = Fraction(1, lcm(*(value.denominator for value in self.values.values())))
        multiples = [int(value / self.unit) for value in self.values.values()]
        overflows = max(map(abs, multiples)) >= 2**60
        self._multiples = np.array(multiples, object if overflows else np.int64)
        self._terms = terms

    def in_whole_numbers(self) -> "Loss":
        """Shifted to start at 0 and scaled, which changes no comparison of differences."""
        least = min(self.values.values())
        values = {term: (value - least) / self.unit for term, value in self.values.items()}
        return Loss(values, self._terms)

    def table(self, width: int) -> Array:
        """l(w, s), indexed by sample, then vector."""
        return self._multiples[self._terms.of[width]]

    def of_zero(self, width: int) -> Array:
        """l(0, s), indexed by sample."""
        return self._multiples[self._terms.of_zero[width]]
