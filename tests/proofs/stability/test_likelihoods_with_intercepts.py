"""Likelihoods and margin losses with a free intercept, whose families need z3."""

import json

import pytest

from orders import Objective
from orders.support.budget import Budget
from proofs.stability.search.families.unstable import unstable_answer
from tests.proofs.stability.mutating_families import stands
from tests.proofs.stability.refitting import keeps_its_gap

P = "(X@w + intercept)"
# Each with its labels, and a query that its proof needs
OBJECTIVES = {
    f"mean(exp({P})**(1/2) + y*exp({P})**(-1/2)) + w@w": ("y>=0", "level"),
    f"mean(softplus({P}) - y*log(softplus({P}))) + w@w": ("y>=0", "level"),
    f"mean({P} + y*exp(-{P})) + norm1(w)/10": ("y>0", "merged into first"),
    f"mean(where(y*{P} <= 1/2, 1 - y*{P}, 1/(4*y*{P}))) + w@w": ([-1, 1], "compact"),
}


@pytest.mark.sweep
@pytest.mark.parametrize("formula", OBJECTIVES)
def test_the_gap_is_confirmed_and_another_solver_sees_it(formula):
    labels, rule = OBJECTIVES[formula]
    objective = Objective(formula, labels=labels)
    answer = unstable_answer(objective, Budget().part(10))
    family, certificate = json.loads(json.dumps((answer.family, answer.certificate)))
    assert rule in [query["rule"] for query in certificate["queries"]]
    assert stands(objective, family, certificate) is True
    assert keeps_its_gap(objective, family)
