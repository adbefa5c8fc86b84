"""The instances of the paper's axioms in a scope, as arrays.

A scope can have billions of instances, but each axiom acts on the data and on the two vectors
separately. So a move of `orders.axioms` is applied once to arrays that hold every data set and
every pair of vectors, and the instances are all combinations of the two.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from orders import axioms
from orders.samples import Comparison
from proofs.finite.losses import Loss
from proofs.finite.question import Shape
from proofs.finite.space import Array, Space, number_of


class Side(NamedTuple):
    """The comparisons first[p] ⪯ second[p] on the data sets data[d], for every d and p."""

    shape: Shape
    data: Array
    first: Array
    second: Array


class Rule(NamedTuple):
    """Each comparison in `before` implies the one at the same place in `after`.

    With `pending_sample`, that is so only where the second vector's loss on that sample is at
    most the first's, which is left for the solver to decide.
    """

    before: Side
    after: Side
    pending_sample: int | None = None


def unused_column(space: Space, shape: Shape) -> Iterator[Rule]:
    """1(i)."""
    arrays = _Arrays(space, shape)
    zeros = (0,) * shape.width
    data_only = arrays.comparison._replace(w1=zeros, w2=zeros)
    codes = [digit - arrays.zero_entry for digit in range(len(space.entries))]
    for feature in range(shape.width):
        unused = np.array([w[feature] == 0 for w in space.vectors(shape.width)])
        before = _all_data(space, shape, np.outer(unused, unused))
        for column in product(codes, repeat=shape.rows):
            moved = axioms.replace_unused_column(data_only, feature, column)
            yield Rule(before, before._replace(data=arrays.data_numbers(moved)))


def zero_feature(space: Space, shape: Shape) -> Iterator[Rule]:
    """1(iii)."""
    if 0 in space.weights:
        arrays = _Arrays(space, shape)
        yield arrays.rule(axioms.add_zero_feature(arrays.comparison))


def neighbour_swaps(space: Space, shape: Shape) -> Iterator[Rule]:
    """1(iv). Every permutation is a chain of these swaps, so they imply all of its instances."""
    arrays = _Arrays(space, shape)
    for left in range(shape.width - 1):
        order = [*range(left), left + 1, left, *range(left + 2, shape.width)]
        yield arrays.rule(axioms.permute_features(arrays.comparison, order))


def perfect_row(space: Space, shape: Shape) -> Iterator[Rule]:
    """1(ii)."""
    vectors = space.vectors(shape.width)
    for sample, (row, label) in enumerate(space.samples(shape.width)):
        moved = [axioms.add_perfect_row(Comparison((), (), w, w), row, [label]) for w in vectors]
        is_perfect = [each is not None for each in moved]
        yield _append(space, shape, sample, np.tile(is_perfect, (len(vectors), 1)))


def favourable_row(space: Space, shape: Shape, loss: Loss | None) -> Iterator[Rule]:
    """2(ii), for one loss or for a loss that is not yet chosen."""
    if loss is not None:
        for sample, losses in enumerate(loss.table(shape.width)):
            yield _append(space, shape, sample, losses[None, :] <= losses[:, None])
        return
    every_pair = np.ones((space.count_vectors(shape.width),) * 2, bool)
    for sample in range(space.count_samples(shape.width)):
        yield _append(space, shape, sample, every_pair)._replace(pending_sample=sample)


def _all_data(space: Space, shape: Shape, pairs: Array) -> Side:
    """Every data set, with the vectors for which pairs[first, second] is true."""
    first, second = np.nonzero(pairs)
    return Side(shape, np.arange(space.count_data_sets(shape)), first, second)


def _append(space: Space, shape: Shape, sample: int, pairs: Array) -> Rule:
    before = _all_data(space, shape, pairs)
    data = before.data * space.count_samples(shape.width) + sample
    return Rule(before, before._replace(shape=Shape(shape.rows + 1, shape.width), data=data))


class _Arrays:
    """One `Comparison` whose entries are arrays: of all data sets, and of all pairs of vectors.

    A value is coded as its distance from 0 in the list of values, so that 0 stands for 0.
    """

    def __init__(self, space: Space, shape: Shape) -> None:
        self._space = space
        self.zero_entry = space.entries.index(0)
        self._zero_weight = space.weights.index(0) if 0 in space.weights else 0
        self._all = _all_data(space, shape, np.ones((space.count_vectors(shape.width),) * 2, bool))
        cells = np.moveaxis(space.data_digits(shape, self._all.data), 0, -1)
        weights = space.vector_digits(shape.width) - self._zero_weight
        self.comparison = Comparison(
            tuple(tuple(column - self.zero_entry for column in row[:-1]) for row in cells),
            tuple(row[-1].copy() for row in cells),
            tuple(weights[self._all.first].T),
            tuple(weights[self._all.second].T),
        )

    def data_numbers(self, moved: Any) -> Any:
        X = ((code + self.zero_entry for code in row) for row in moved.X)
        return self._space.data_number(X, moved.y)

    def rule(self, moved: Comparison) -> Rule:
        first, second = (
            number_of((code + self._zero_weight for code in w), len(self._space.weights))
            for w in (moved.w1, moved.w2)
        )
        shape = Shape(len(moved.X), len(moved.w1))
        return Rule(self._all, Side(shape, self.data_numbers(moved), first, second))
