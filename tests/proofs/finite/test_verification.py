"""The verifier, on orders plain enough to judge by eye."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from proofs.finite.grounding import Grounding
from proofs.finite.measuring import distinct_pairs, first_fault
from proofs.finite.models import Model, Orders
from proofs.finite.question import ask, read_scope

SCOPE = read_scope("theorem2", "absolute", {"weights": "0,1"})
QUESTION = ask("theorem2", SCOPE, "absolute", "greatest")
NAMES = ("reflexive", "transitive", "antisymmetric", "total", "1iii", "2ii")


@pytest.mark.parametrize(
    ("is_related", "broken"),
    [
        (lambda shape, u, v: True, {"antisymmetric"}),
        (lambda shape, u, v: u == v, {"total"}),
        (lambda shape, u, v: u <= v, set()),
        (lambda shape, u, v: u >= v, set()),
        (lambda shape, u, v: u < v, {"reflexive", "total"}),
        (lambda shape, u, v: u <= v <= u + 1, {"transitive", "total", "1iii"}),
        (lambda shape, u, v: u <= v if shape.rows == 1 else u >= v, {"2ii"}),
    ],
)
def test_an_order_breaks_exactly_these_hypotheses(is_related, broken):
    grounding, orders = Grounding(QUESTION), {}
    for shape in QUESTION.shapes:
        vectors = range(grounding.space.count_vectors(shape.width))
        relation = [[is_related(shape, u, v) for v in vectors] for u in vectors]
        orders[shape] = Orders.of(np.array([relation]), grounding.space.count_data_sets(shape))
    model = Model(orders, grounding.loss)
    questions = {name: replace(QUESTION, hypotheses=(name,)) for name in NAMES}
    assert {name for name in NAMES if first_fault(questions[name], grounding, model)} == broken


def fault_of(hypothesis, shape, usual, unusual, where):
    """Everything ties on other shapes. `where` lists the data sets with the unusual relation."""
    grounding, orders = Grounding(QUESTION), {}
    for each in QUESTION.shapes:
        count = grounding.space.count_vectors(each.width)
        ties = np.ones((1, count, count), bool)
        orders[each] = Orders.of(ties, grounding.space.count_data_sets(each))
    data_sets = range(grounding.space.count_data_sets(shape))
    relations = np.array([unusual if data in where else usual for data in data_sets])
    orders[shape] = Orders.of(relations, len(data_sets))
    question = replace(QUESTION, hypotheses=(hypothesis,))
    return first_fault(question, grounding, Model(orders, grounding.loss))


WIDE = next(shape for shape in QUESTION.shapes if (shape.rows, shape.width) == (1, 2))
SPACE = Grounding(QUESTION).space
DATA_SETS = {data: SPACE.data_set(WIDE, data) for data in range(SPACE.count_data_sets(WIDE))}
TIES = np.ones((4, 4), bool)


@pytest.mark.parametrize("data", DATA_SETS)
def test_using_both_columns_breaks_irf_exactly_on_twins(data):
    ((first, second),), _ = DATA_SETS[data]
    prefers_both = np.triu(TIES)
    for where in ({data}, {data, *(k for k, ((row,), _) in DATA_SETS.items() if row[0] != row[1])}):
        assert bool(fault_of("irf", WIDE, TIES, prefers_both, where)) == (first == second)


@pytest.mark.parametrize("data", DATA_SETS)
def test_a_fault_names_its_data_set(data):
    ((first, second),), (label,) = DATA_SETS[data]
    fault = fault_of("reflexive", WIDE, TIES, ~TIES, {data})
    assert fault.endswith(f"X = (({first}, {second})), y = ({label})")


@pytest.mark.parametrize(("lefts", "rights"), list(product([1, 2, 3, 5], repeat=2)))
def test_every_distinct_pair_comes_once_with_its_first_place(lefts, rights):
    pairs = list(product(range(lefts), range(rights)))[::-1]
    left, right = np.array(pairs * 2).T
    expected = sorted((*pair, place) for place, pair in enumerate(pairs))
    assert sorted(distinct_pairs(left, right)) == expected
