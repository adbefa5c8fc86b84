"""skglm and celer minimise the objectives known for them. It is too slow for `make test`:

pip install skglm celer && pytest tests/benchmarks/test_libraries.py
"""

import celer
import numpy as np
import pytest
import skglm
from skglm import datafits, penalties, solvers

from orders import Estimator
from orders.objective import problem_of
from orders.observations.scoring import Scorer
from tests.orders.fitting.test_known import assert_minimised

Assembled = skglm.GeneralizedLinearEstimator
DATAFITS = [datafits.Quadratic(), datafits.Huber(0.7), datafits.Logistic(), datafits.Poisson()]
PENALTIES = [
    *(penalties.L1(0.2), penalties.L1_plus_L2(0.2, 0.3), penalties.L2(0.2), penalties.L0_5(0.2)),
    *(penalties.L2_3(0.2), penalties.LogSumPenalty(0.2, 0.5)),
    *(penalties.MCPenalty(0.4, 3), penalties.SCAD(0.4, 3)),
]


@pytest.mark.parametrize("penalty", PENALTIES, ids=lambda part: type(part).__name__)
@pytest.mark.parametrize(
    "datafit", [*DATAFITS, datafits.Gamma()], ids=lambda part: type(part).__name__
)
def test_the_formula_has_the_values_of_skglms_parts(datafit, penalty):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(9, 4)), generator.uniform(0.5, 2, 9)
    scorer = Scorer(problem_of(Estimator(Assembled(datafit, penalty)).objective), X, y)
    offsets = [
        scorer.score(np.append(w, 0.3)) - datafit.value(y, w, X @ w + 0.3) - penalty.value(w)
        for w in generator.normal(size=(6, 4))
    ]
    assert np.ptp(offsets) < 1e-9


@pytest.mark.parametrize(
    "model",
    [
        *(celer.Lasso(0.2), celer.Lasso(0.2, positive=True), celer.ElasticNet(0.2, 0.3)),
        *(celer.MultiTaskLasso(0.2), skglm.MultiTaskLasso(0.2)),
        *(skglm.Lasso(0.2), skglm.WeightedLasso(0.2), skglm.ElasticNet(0.2, 0.3)),
        *(skglm.MCPRegression(0.2), skglm.SparseLogisticRegression(0.05), Assembled()),
        Assembled(datafits.Poisson(), penalties.L1(0.05), solvers.ProxNewton(fit_intercept=False)),
    ],
    ids=lambda model: f"{type(model).__module__[:5]}.{type(model).__name__}",
)
def test_nothing_beats_a_tight_fit(model):
    assert_minimised(Estimator(model))


def test_weights_for_each_feature_are_not_modelled():
    assert Estimator(celer.Lasso(weights=np.ones(3))).objective is None
