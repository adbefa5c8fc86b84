"""The ground instances of the axioms in a scope, the paper's and a user's own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np

from orders import axioms
from orders.samples import Comparison, Vector
from orders.support.errors import InputError, shorten
from orders.support.rationals import rational
from proofs.finite.question import THEOREMS, Question, Shape
from proofs.finite.space import Array, Loss, Space, Terms, number_of

# The instances of the paper's axioms in a scope, as arrays.
#
# A scope can have billions of instances, but each axiom acts on the data and on the two vectors
# separately. So a move of `orders.axioms` is applied once to arrays that hold every data set and
# every pair of vectors, and the instances are all combinations of the two.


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


# A user's own form of Definition 3: their function is asked of every matrix and vector.


def identifying(identifies: Callable[..., Any], space: Space, shape: Shape) -> Array:
    """Indexed by data set, then vector."""
    digits = space.data_digits(shape, np.arange(space.count_data_sets(shape)))[..., :-1]
    matrices, places = np.unique(digits, axis=0, return_inverse=True)
    entries, vectors = np.array(space.entries, float), np.array(space.vectors(shape.width), float)
    table = [[_answer(identifies, entries[each], w.copy()) for w in vectors] for each in matrices]
    return np.array(table)[places.ravel()]


def _answer(identifies: Callable[..., Any], X: Array, w: Array) -> bool:
    try:
        answer = identifies(X, w)
        if isinstance(answer, bool | np.bool_):
            return bool(answer)
        fault = f"returned {shorten(answer)}, and not True or False"
    except Exception as error:
        fault = f"raised {type(error).__name__}: {error}"
    raise InputError(f"On X = {X.tolist()}, w = {w.tolist()}, your form of IRF {fault}.")


# The instances of a user's axiom: its move is called on every comparison in the scope.


def own_rules(question: Question, space: Space, name: str, source: Shape) -> list[Rule]:
    """One rule for each pair of data sets that the move links. It may leave the scope."""
    vectors = list(enumerate(product(question.scope.weights, repeat=source.width)))
    shapes = set(question.shapes)
    links = defaultdict(list)
    for data in range(space.count_data_sets(source)):
        X, y = space.data_set(source, data)
        for (first, w1), (second, w2) in product(vectors, repeat=2):
            for after in _results(name, question.moves[name](Comparison(X, y, w1, w2))):
                target = Shape(len(after.X), len(after.w1))
                if target in shapes:
                    new_data = space.find_data_set(after.X, after.y)
                    new_pair = space.find_vector(after.w1), space.find_vector(after.w2)
                    if new_data is not None and None not in new_pair:
                        links[data, target, new_data].append((first, second, *new_pair))
    return [_rule(source, *link, pairs) for link, pairs in links.items()]


def _rule(source: Shape, data: int, target: Shape, new_data: int, pairs: list[Any]) -> Rule:
    first, second, new_first, new_second = np.array(pairs).T
    return Rule(
        Side(source, np.array([data]), first, second),
        Side(target, np.array([new_data]), new_first, new_second),
    )


def _results(name: str, returned: object) -> Iterator[Comparison]:
    is_many = isinstance(returned, Iterable) and not isinstance(returned, Comparison)
    for each in returned if is_many else [returned]:  # type: ignore[attr-defined]
        if each is not None:
            yield _checked(name, each)


def _checked(name: str, result: Any) -> Comparison:
    """A malformed result is refused: dropping it would silently weaken the axiom."""
    try:
        if not isinstance(result, Comparison):
            raise TypeError("it is not a Comparison")
        X = tuple(map(_exact, result.X))
        y, w1, w2 = map(_exact, (result.y, result.w1, result.w2))
        if len(X) != len(y) or any(len(vector) != len(w1) for vector in (*X, w2)):
            raise ValueError("its sizes do not agree")
        if result.intercept1 is not None or result.intercept2 is not None:
            raise ValueError("a finite scope has no intercept")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The axiom {shorten(name)} returned {shorten(result)}: {str(error).rstrip('.')}. "
            "Return a Comparison of numbers, several of them, or None."
        ) from None
    return Comparison(X, y, w1, w2)


def _exact(values: Iterable[Any]) -> Vector:
    return tuple(value if isinstance(value, Rational) else rational(value) for value in values)


# What the encoder and the verifier both start from: a scope's tables and its axiom instances.


class Grounding:
    """Serves every question that differs from this one only by leaving out hypotheses."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._own_rules: dict[tuple[str, Shape], list[Rule]] = {}
        self._identifying: dict[Shape, Array] = {}
        self.space = Space(question.scope)
        self.terms = Terms(self.space, question.larger.width)
        self.loss = None if question.loss == "any" else self.terms.evaluate(question.loss)

    def pme_samples(self) -> Array:
        """The test samples of the PME: all in Definition 4, those labelled 0 in Definition 2."""
        samples = self.space.samples(self._question.base.width)
        any_label = THEOREMS[self._question.theorem].any_loss
        return np.flatnonzero([any_label or label == 0 for _, label in samples])

    def identifying(self, shape: Shape) -> Array:
        """By the user's own form of IRF. Indexed by data set, then vector."""
        assert self._question.identifies is not None
        if shape not in self._identifying:
            self._identifying[shape] = identifying(self._question.identifies, self.space, shape)
        return self._identifying[shape]

    def rules(self, name: str, source: Shape, loss: Loss | None) -> Iterator[Rule]:
        """The instances of one hypothesis that start at `source` and stay in scope.

        A hypothesis that is not a move has none.
        """
        question, space = self._question, self.space
        has_room_for_a_row = source.rows < question.larger.rows
        if name in question.moves:
            if (name, source) not in self._own_rules:
                self._own_rules[name, source] = own_rules(question, space, name, source)
            yield from self._own_rules[name, source]
        elif name == "1i":
            yield from unused_column(space, source)
        elif name == "1ii" and has_room_for_a_row:
            yield from perfect_row(space, source)
        elif name == "1iii" and source.width < question.larger.width:
            yield from zero_feature(space, source)
        elif name == "1iv":
            yield from neighbour_swaps(space, source)
        elif name == "2ii" and has_room_for_a_row:
            yield from favourable_row(space, source, loss)
