"""Floating point agrees with the exact meaning of a formula."""

import numpy as np
import pytest

from orders import Objective, catalog
from orders.objective import problem_of
from orders.observations.scores import Scorer

RARE = "max(sign(w)) + min(y) + sum(w < 1) + sum(w == 2) + norm_inf(X.T@y)/m + sum(diff(y))"
OBJECTIVES = [*map(catalog.get, catalog.names()), Objective(RARE, name="rare")]


@pytest.mark.parametrize("objective", OBJECTIVES, ids=lambda objective: objective.name)
def test_the_two_evaluations_agree(objective):
    problem, generator = problem_of(objective), np.random.default_rng(0)
    tasks = () if objective.tasks == 1 else (objective.tasks,)
    for n, m in [(1, 1), (3, 2), (2, 4)]:
        X, w = generator.integers(-3, 4, (n, m)), generator.integers(-2, 3, (m, *tasks))
        y = X @ w if problem.constraints and n > 1 else generator.integers(-3, 4, (n, *tasks))
        intercept = 2 if problem.has_intercept else None
        exact = float(objective.value(X.tolist(), y.tolist(), w.tolist(), intercept))
        scorer = Scorer(problem, 1.0 * X, 1.0 * y)
        assert scorer.score(scorer.candidate(w, intercept), 0) == pytest.approx(exact)
