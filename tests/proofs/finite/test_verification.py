"""The verifier, on orders plain enough to judge by eye."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from proofs.finite.grounding import Grounding
from proofs.finite.models import Model, Orders
from proofs.finite.question import ask, read_scope
from proofs.finite.verification import distinct_pairs, first_fault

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


@pytest.mark.parametrize(("lefts", "rights"), list(product([1, 2, 3, 5], repeat=2)))
def test_every_distinct_pair_comes_once_with_its_first_place(lefts, rights):
    pairs = list(product(range(lefts), range(rights)))[::-1]
    left, right = np.array(pairs * 2).T
    expected = sorted((*pair, place) for place, pair in enumerate(pairs))
    assert sorted(distinct_pairs(left, right)) == expected
