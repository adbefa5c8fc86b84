"""Checks a whole order against every instance of every hypothesis. It uses no solver."""

from collections.abc import Iterator

import numpy as np

from orders.axioms import TITLES
from orders.samples import identifies_redundant_features
from proofs.finite.grounding import Grounding
from proofs.finite.models import Model, Orders
from proofs.finite.question import Question, Shape
from proofs.finite.rules import Rule
from proofs.finite.space import Array, Space, number_of


def first_fault(question: Question, grounding: Grounding, model: Model) -> str | None:
    """Name a hypothesis that the order breaks, and where. None if it meets them all."""
    for name in question.hypotheses:
        for shape in question.shapes:
            for data in _faults(question, grounding, model, name, shape):
                X, y = grounding.space.data_set(shape, data)
                rows = ", ".join(f"({', '.join(map(str, row))})" for row in X)
                where = f"X = ({rows}), y = ({', '.join(map(str, y))})"
                return f"the hypothesis '{TITLES.get(name, name)}' fails on {where}"
    return None


def distinct_pairs(left: Array, right: Array) -> Iterator[tuple[int, int, int]]:
    """Each distinct (left[k], right[k]), with the first k that has it."""
    _, places = np.unique(left * (right.max() + 1) + right, return_index=True)
    return ((int(left[place]), int(right[place]), place) for place in places.tolist())


def _faults(
    question: Question, grounding: Grounding, model: Model, name: str, shape: Shape
) -> Iterator[int]:
    orders = model.orders[shape]
    if name == "irf":
        yield from _irf_faults(grounding.space, shape, orders, question.optimal)
    elif name in _PROPERTIES:
        for number, relation in enumerate(orders.relations):
            if not _PROPERTIES[name](relation):
                yield int(np.argmax(orders.relation_of == number))
    else:
        for rule in grounding.rules(name, shape, model.loss):
            yield from _rule_faults(model, rule)


def _is_transitive(relation: Array) -> bool:
    steps = relation.astype(np.float32)  # a sum of zeros and ones is never rounded to zero
    return bool(relation[steps @ steps > 0].all())


_PROPERTIES = {
    "transitive": _is_transitive,
    "reflexive": lambda relation: relation.diagonal().all(),
    "antisymmetric": lambda relation: not np.triu(relation & relation.T, 1).any(),
    "total": lambda relation: (relation | relation.T).all(),
}


def _rule_faults(model: Model, rule: Rule) -> Iterator[int]:
    """Data sets with the same two relations pass or fail together, so one of them is enough."""
    before, after = rule.before, rule.after
    source, target = model.orders[before.shape], model.orders[after.shape]
    links = distinct_pairs(source.relation_of[before.data], target.relation_of[after.data])
    for old, new, place in links:
        held = source.relations[old][before.first, before.second]
        if (held & ~target.relations[new][after.first, after.second]).any():
            yield int(before.data[place])


def _irf_faults(space: Space, shape: Shape, orders: Orders, reading: str) -> Iterator[int]:
    """IRF depends on a data set only through its relation and which of its columns are equal."""
    columns = space.columns(shape, np.arange(len(orders.relation_of)))
    first_twins = ((columns == columns[:, [j]]).argmax(axis=1) for j in range(shape.width))
    patterns = np.unique(number_of(first_twins, shape.width), return_inverse=True)[1]
    vectors, optimal = space.vectors(shape.width), orders.optimal(reading)
    for relation, _, data in distinct_pairs(orders.relation_of, patterns):
        X, _y = space.data_set(shape, data)
        optima = np.flatnonzero(optimal[relation])
        if not any(identifies_redundant_features(X, vectors[w]) for w in optima):
            yield data
