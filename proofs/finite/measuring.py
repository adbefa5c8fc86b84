"""A whole order checked with no solver: its hypotheses, its β and its PME."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from orders.axioms import TITLES
from orders.samples import Comparison, Matrix, Vector, identifies_redundant_features
from proofs.finite.grounding import Grounding, Rule, Side
from proofs.finite.models import Model, Orders, as_fractions, saved_losses, saved_orders
from proofs.finite.question import Question, Shape
from proofs.finite.space import Array, Space, number_of
from proofs.report.records import Attained, DataSetRecord, ModelRecord, SampleRecord

# Checks a whole order against every instance of every hypothesis. It uses no solver.


class Fault(NamedTuple):
    """Where a hypothesis fails: the comparisons of that instance, or for IRF the optima."""

    X: Matrix
    y: Vector
    comparisons: tuple[Comparison, ...] = ()
    optima: tuple[Vector, ...] = ()


def first_fault(question: Question, grounding: Grounding, model: Model) -> str | None:
    """Name a hypothesis that the order breaks, and where. None if it meets them all."""
    for name in question.hypotheses:
        for X, y, *_ in faults(question, grounding, model, name):
            rows = ", ".join(f"({', '.join(map(str, row))})" for row in X)
            where = f"X = ({rows}), y = ({', '.join(map(str, y))})"
            return f"the hypothesis '{TITLES.get(name, name)}' fails on {where}"
    return None


def distinct_pairs(left: Array, right: Array) -> Iterator[tuple[int, int, int]]:
    """Each distinct (left[k], right[k]), with the first k that has it."""
    _, places = np.unique(left * (right.max() + 1) + right, return_index=True)
    return ((int(left[place]), int(right[place]), place) for place in places.tolist())


def faults(question: Question, grounding: Grounding, model: Model, name: str) -> Iterator[Fault]:
    """Of one hypothesis, on the smallest data sets first."""
    for shape in question.shapes:
        orders = model.orders[shape]
        if name == "irf":
            yield from _irf_faults(question, grounding, shape, orders)
        elif name in _PROPERTIES:
            yield from _property_faults(grounding.space, shape, orders, name)
        else:
            for rule in grounding.rules(name, shape, model.loss):
                yield from _rule_faults(grounding.space, model, rule)


def _broken_chains(relation: Array) -> Iterator[list[tuple[int, int]]]:
    steps = relation.astype(np.float32)  # a sum of zeros and ones is never rounded to zero
    for u, w in np.argwhere((steps @ steps > 0) & ~relation):
        v = int(np.argmax(relation[u] & relation[:, w]))
        yield [(u, v), (v, w), (u, w)]


# For one relation, the pairs of vectors in each instance that it fails
_PROPERTIES = {
    "transitive": _broken_chains,
    "reflexive": lambda relation: ([(u, u)] for u in np.flatnonzero(~relation.diagonal())),
    "antisymmetric": lambda relation: np.argwhere(np.triu(relation & relation.T, 1))[:, None],
    "total": lambda relation: np.argwhere(~(relation | relation.T))[:, None],
}


def _property_faults(space: Space, shape: Shape, orders: Orders, name: str) -> Iterator[Fault]:
    vectors = space.vectors(shape.width)
    for number, relation in enumerate(orders.relations):
        for pairs in _PROPERTIES[name](relation):
            X, y = space.data_set(shape, int(np.argmax(orders.relation_of == number)))
            yield Fault(X, y, tuple(Comparison(X, y, vectors[u], vectors[v]) for u, v in pairs))


def _rule_faults(space: Space, model: Model, rule: Rule) -> Iterator[Fault]:
    """Data sets with the same two relations pass or fail together, so one of them is enough."""

    def comparison(side: Side, place: int, pair: int) -> Comparison:
        vectors = space.vectors(side.shape.width)
        X, y = space.data_set(side.shape, int(side.data[place]))
        return Comparison(X, y, vectors[side.first[pair]], vectors[side.second[pair]])

    before, after = rule.before, rule.after
    source, target = model.orders[before.shape], model.orders[after.shape]
    links = distinct_pairs(source.relation_of[before.data], target.relation_of[after.data])
    for old, new, place in links:
        held = source.relations[old][before.first, before.second]
        for pair in np.flatnonzero(
            held & ~target.relations[new][after.first, after.second]
        ).tolist():
            first, second = (comparison(side, place, pair) for side in (before, after))
            yield Fault(first.X, first.y, (first, second))


def _irf_faults(
    question: Question, grounding: Grounding, shape: Shape, orders: Orders
) -> Iterator[Fault]:
    space = grounding.space
    vectors, optimal = space.vectors(shape.width), orders.optimal(question.optimal)
    if question.identifies is not None:
        is_met = (optimal[orders.relation_of] & grounding.identifying(shape)).any(axis=1)
        failing = iter(np.flatnonzero(~is_met).tolist())
    else:
        failing = _without_twin_free_optimum(space, shape, orders, optimal)
    for data in failing:
        optima = np.flatnonzero(optimal[orders.relation_of[data]])
        yield Fault(*space.data_set(shape, data), optima=tuple(vectors[w] for w in optima))


def _without_twin_free_optimum(
    space: Space, shape: Shape, orders: Orders, optimal: Array
) -> Iterator[int]:
    """IRF depends on a data set only through its relation and which of its columns are equal."""
    columns = space.columns(shape, np.arange(len(orders.relation_of)))
    first_twins = ((columns == columns[:, [j]]).argmax(axis=1) for j in range(shape.width))
    patterns = np.unique(number_of(first_twins, shape.width), return_inverse=True)[1]
    vectors = space.vectors(shape.width)
    for relation, _, data in distinct_pairs(orders.relation_of, patterns):
        X, _y = space.data_set(shape, data)
        optima = np.flatnonzero(optimal[relation])
        if not any(identifies_redundant_features(X, vectors[w]) for w in optima):
            yield data


# β and the PME of a whole order, with the data sets that attain them. It uses no solver.


class Error(NamedTuple):
    """l(vector, sample) − l(0, sample), for a vector that is optimal on the data set."""

    value: Fraction
    data: int
    vector: int
    sample: int


class Gap(NamedTuple):
    """The most that the loss on any sample changes when the row is removed."""

    value: Fraction
    data: int
    row: int


class Measures(NamedTuple):
    """Either is None where no vector is optimal. β and the PME then count as 0."""

    gap: Gap | None
    error: Error | None

    @property
    def beta(self) -> Fraction:
        return self.gap.value if self.gap else Fraction(0)

    @property
    def pme(self) -> Fraction:
        return self.error.value if self.error else Fraction(0)


def measure(question: Question, grounding: Grounding, model: Model) -> Measures:
    return Measures(_largest_gap(question, grounding, model), _pme(question, grounding, model))


def _pme(question: Question, grounding: Grounding, model: Model) -> Error | None:
    orders, loss, width = model.orders[question.base], model.loss, question.base.width
    optimal = orders.optimal(question.optimal)
    table, of_zero = loss.table(width), loss.of_zero(width)
    errors = (
        Error(
            int(table[sample, vector] - of_zero[sample]) * loss.unit,
            int(np.argmax(optimal[orders.relation_of, vector])),
            vector,
            sample,
        )
        for vector in np.flatnonzero(optimal.any(axis=0)).tolist()
        for sample in grounding.pme_samples().tolist()
    )
    return max(errors, key=lambda error: error.value, default=None)


def _largest_gap(question: Question, grounding: Grounding, model: Model) -> Gap | None:
    larger, smaller = model.orders[question.larger], model.orders[question.smaller]
    table = model.loss.table(question.larger.width)
    before, after = larger.optimal(question.optimal), smaller.optimal(question.optimal)
    data = np.arange(len(larger.relation_of))
    gaps = []
    for row in reversed(range(question.larger.rows)):
        rest = grounding.space.without_row(question.larger, data, row)
        for old, new, place in distinct_pairs(larger.relation_of, smaller.relation_of[rest]):
            one, other = table[:, before[old]], table[:, after[new]]
            if one.size and other.size:
                rise, fall = other.max(1) - one.min(1), one.max(1) - other.min(1)
                gaps.append(Gap(int(max(rise.max(), fall.max())) * model.loss.unit, place, row))
    return max(gaps, key=lambda gap: gap.value, default=None)


def optima(question: Question, grounding: Grounding, model: Model, shape: Shape, data: int) -> list:
    orders, vectors = model.orders[shape], grounding.space.vectors(shape.width)
    optimal = orders.optimal(question.optimal)[orders.relation_of[data]]
    return [vectors[vector] for vector in np.flatnonzero(optimal)]


def describe(question: Question, grounding: Grounding, model: Model) -> ModelRecord:
    """The saved form of an order with PME > 0: its figures, the data sets that matter, and all."""
    measures = measure(question, grounding, model)
    shown = attaining(question, grounding, model, measures)
    assert shown.w is not None and shown.test is not None
    return ModelRecord(
        beta=Fraction(measures.beta),
        pme=Fraction(measures.pme),
        w=shown.w,
        test=shown.test,
        data_sets=shown.data_sets,
        loss_table=saved_losses(question, model),
        order=saved_orders(question, model),
    )


def attaining(
    question: Question, grounding: Grounding, model: Model, measures: Measures
) -> Attained:
    space, base, larger = grounding.space, question.base, question.larger
    gap, error = measures
    shown: list[tuple[str, Shape, Any]] = []
    w = test = None
    if error is not None:
        X, y = space.data_set(base, error.data)
        shown.append(("pme", base, error.data))
        doubled = space.find_data_set(_doubled(X), y)
        shown.append(("doubled", Shape(base.rows, larger.width), doubled))
        w = as_fractions(space.vectors(base.width)[error.vector])
        test = SampleRecord(*as_fractions(space.samples(base.width)[error.sample]))
    if gap is not None:
        shown.append(("beta", larger, gap.data))
        shown.append(
            ("row-removed", question.smaller, space.without_row(larger, gap.data, gap.row))
        )
    data_sets = []
    for role, shape, data in shown:
        X, y = as_fractions(space.data_set(shape, data))
        optimal = optima(question, grounding, model, shape, data)
        data_sets.append(DataSetRecord(role, X, y, list(map(as_fractions, optimal))))
    return Attained(w, test, data_sets)


def _doubled(X: Any) -> Any:
    return tuple(row + row for row in X)
