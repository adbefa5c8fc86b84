"""The loss of every weight vector on every sample of a scope, exactly."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import lcm
from typing import Any

import numpy as np

from orders.objective import loss_problem
from orders.samples import Vector
from orders.support.errors import InputError
from proofs.finite.space import Array, Space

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
