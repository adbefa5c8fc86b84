"""A whole preference order over a scope, and its saved form.

The saved `order` has an entry for each number of `rows` and `features`. Each of its `relations` is
a list of strings, in which character v of string u is 1 when u ⪯ v. `relation_of` gives each data
set's place in `relations`, or is null if there is only one. Vectors and data sets are numbered
from 0 in dictionary order, with values rising. A data set is read row by row, each row followed
by its label.

For the loss "any", `loss_table` has the `loss` at each `y` and sorted non-zero `products`.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from proofs.finite.grounding import Grounding
from proofs.finite.question import Question, Shape
from proofs.finite.space import Array, Loss
from proofs.report.records import LossEntry, ModelRecord, OrdersRecord
from proofs.report.saved import malformed


class Orders(NamedTuple):
    """The order on every data set of one shape. Most data sets share theirs with others."""

    relations: Array  # relations[r, u, v] says whether u ⪯ v in relation r
    relation_of: Array  # by data set

    @classmethod
    def of(cls, relations: Array, data_sets: int) -> "Orders":
        """From one relation for each data set, or a single one for all."""
        numbers: dict[bytes, int] = {}
        places = [numbers.setdefault(relation.tobytes(), len(numbers)) for relation in relations]
        distinct = np.frombuffer(b"".join(numbers), bool).reshape(-1, *relations.shape[1:])
        return cls(distinct, np.broadcast_to(places, data_sets))

    def optimal(self, reading: str) -> Array:
        """Indexed by relation, then vector."""
        if reading == "greatest":
            return np.asarray(self.relations.all(axis=1))
        strictly_below = self.relations & ~self.relations.swapaxes(1, 2)
        return np.asarray(~strictly_below.any(axis=2))


class Model(NamedTuple):
    orders: Mapping[Shape, Orders]
    loss: Loss


def as_fractions(values: Any) -> Any:
    """A scope holds whole numbers as `int`, but a report writes each as the text of a fraction."""
    return tuple(map(as_fractions, values)) if isinstance(values, tuple) else Fraction(values)


def saved_losses(question: Question, model: Model) -> list[LossEntry] | None:
    if question.loss != "any":
        return None
    return [
        LossEntry(Fraction(y), as_fractions(products), loss)
        for (y, products), loss in model.loss.values.items()
    ]


def saved_orders(question: Question, model: Model) -> list[OrdersRecord]:
    return [_saved_orders(shape, model.orders[shape]) for shape in question.shapes]


def _saved_orders(shape: Shape, orders: Orders) -> OrdersRecord:
    characters = np.where(orders.relations, b"1", b"0")
    relations = [[line.tobytes().decode() for line in relation] for relation in characters]
    relation_of = orders.relation_of.tolist() if len(relations) > 1 else None
    return OrdersRecord(shape.rows, shape.width, relations, relation_of)


def read_model(question: Question, grounding: Grounding, saved: ModelRecord) -> Model:
    by_shape = {Shape(each.rows, each.features): each for each in saved.order}
    if len(saved.order) != len(by_shape) or set(by_shape) != set(question.shapes):
        raise malformed("finite", "its order does not cover each shape of the scope once")
    orders = {shape: _read_orders(grounding, shape, by_shape[shape]) for shape in question.shapes}
    if grounding.loss is not None:
        return Model(orders, grounding.loss)
    values = {(each.y, each.products): each.loss for each in saved.loss_table or ()}
    if not values.keys() >= set(grounding.terms.all):
        raise malformed("finite", "its loss_table lacks a loss that the scope needs")
    return Model(orders, Loss(values, grounding.terms))


def _read_orders(grounding: Grounding, shape: Shape, saved: OrdersRecord) -> Orders:
    vectors = grounding.space.count_vectors(shape.width)
    data_sets = grounding.space.count_data_sets(shape)
    for relation in saved.relations:
        is_square = len(relation) == vectors and all(len(line) == vectors for line in relation)
        if not is_square or not set("".join(relation)) <= set("01"):
            cause = f"a relation is not {vectors} strings of {vectors} zeros and ones"
            raise malformed("finite", cause)
    places = [0] * data_sets if saved.relation_of is None else saved.relation_of
    if len(places) != data_sets or set(places) != set(range(len(saved.relations))):
        raise malformed("finite", f"its relations are not shared out among {data_sets} data sets")
    bits = np.frombuffer("".join(map("".join, saved.relations)).encode(), np.uint8) == ord("1")
    return Orders(bits.reshape(-1, vectors, vectors), np.array(places))
