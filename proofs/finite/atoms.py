"""The variables of an encoding: which there are, and which statements share one.

1(i) and 1(iv) can be undone, so they make comparisons equivalent. Where they are hypotheses,
equivalent comparisons share a variable, and the two axioms need no clause. The uniform encoding
goes further and shares each variable among all data sets of a width.
"""

from typing import Any

import numpy as np

from proofs.finite.clauses import Clauses
from proofs.finite.limits import Level
from proofs.finite.question import Question, Shape
from proofs.finite.space import Array, Space, number_of


class Atoms:
    """Arguments called `data`, `first`, `second` and `vector` are arrays that broadcast."""

    def __init__(self, question: Question, space: Space, level: Level, clauses: Clauses) -> None:
        self._space, self._level, self._clauses = space, level, clauses
        self._samples = question.scope.samples
        self._is_symmetric = "1iv" in question.hypotheses
        self._ignores_unused = "1i" in question.hypotheses and 0 in space.weights
        self._starts: dict[tuple[str, Shape], int] = {}
        self.shapes = [s for s in question.shapes if level != Level.UNIFORM or s.rows == 1]

    def has_order(self, shape: Shape) -> bool:
        """The weakened encoding knows only the optima of data sets that lack exactly n rows."""
        return self._level != Level.WEAKENED or shape.rows == self._samples

    def at_most(self, shape: Shape, data: Any, first: Any, second: Any) -> Array:
        """first ⪯ second."""
        return self._keys("at most", shape, data, [first, second])

    def optimal(self, shape: Shape, data: Any, vector: Any) -> Array:
        return self._keys("optimal", shape, data, [vector])

    def optimal_with_a_row(self, shape: Shape, data: Any, vector: Any) -> Array:
        """The vector is optimal on some data set from which removing a row leaves this one."""
        return self._keys("optimal with a row", shape, data, [vector])

    def data_sets(self, shape: Shape) -> Array:
        """Data sets whose clauses, through shared variables, are those of all the others."""
        if self._level == Level.UNIFORM:
            return np.zeros(1, np.int64)  # its columns are all equal, so IRF asks most of it
        data = np.arange(self._space.count_data_sets(shape))
        columns = self._space.columns(shape, data)
        is_kept = (np.diff(columns) >= 0).all(axis=-1) | (not self._is_symmetric)
        if not self.has_order(shape):
            # Without an order, only IRF says anything of the optima, and it needs equal columns.
            is_kept &= (np.diff(np.sort(columns)) == 0).any(axis=-1)
        return np.asarray(data[is_kept])

    def anchors(self, shape: Shape) -> tuple[Array, Array]:
        """Likewise for pairs of a data set and a vector, as two arrays of equal length."""
        data = self.data_sets(shape)
        is_anchor = np.ones((len(data), self._space.count_vectors(shape.width)), bool)
        if self._is_symmetric:
            twins = np.diff(self._space.columns(shape, data)) == 0
            falls = np.diff(self._space.vector_digits(shape.width)) < 0
            is_anchor = ~(twins @ falls.T)
        places, vectors = np.nonzero(is_anchor)
        return data[places], vectors

    def _keys(self, kind: str, shape: Shape, data: Any, vectors: list[Any]) -> Array:
        """Each feature becomes one digit, made of its column and its weight in each vector."""
        space = self._space
        if self._level == Level.UNIFORM:
            shape, data = Shape(1, shape.width), np.zeros_like(data)
        weights = [space.vector_digits(shape.width)[vector] for vector in vectors]
        columns = space.columns(shape, data)
        if self._ignores_unused and kind == "at most":
            zero = space.weights.index(0)
            columns = np.where((weights[0] == zero) & (weights[1] == zero), 0, columns)
        features = number_of(weights, len(space.weights), columns)
        if self._is_symmetric:
            features = np.sort(features, axis=-1)
        labels = np.moveaxis(space.data_digits(shape, data)[..., -1], -1, 0)
        radix = len(space.entries) ** shape.rows * len(space.weights) ** len(vectors)
        number = number_of(
            np.moveaxis(features, -1, 0), radix, number_of(labels, len(space.labels))
        )
        if (kind, shape) not in self._starts:
            count = len(space.labels) ** shape.rows * radix**shape.width
            self._starts[kind, shape] = self._clauses.reserve(count)
        return np.asarray(self._starts[kind, shape] + number)
