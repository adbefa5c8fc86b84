"""The instances of a user's axiom: its move is called on every comparison in the scope."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from numbers import Rational
from typing import Any

import numpy as np

from orders.samples import Comparison, Vector
from orders.support.errors import InputError, shorten
from orders.support.rationals import rational
from proofs.finite.question import Question, Shape
from proofs.finite.rules import Rule, Side
from proofs.finite.space import Space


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
