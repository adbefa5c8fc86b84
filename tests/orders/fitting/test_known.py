"""Each known objective is what scikit-learn really minimises."""

import re

import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.svm import SVC, LinearSVC, LinearSVR

from orders.fitting.estimator import Estimator, fit
from orders.fitting.fits import _through_predictions, as_stated
from orders.fitting.loader import load
from orders.fitting.options import Options
from orders.fitting.solver import Solver
from orders.objective import problem_of
from orders.observations.scores import Scorer
from orders.observations.subject import Subject

DEFAULTS = lm.LogisticRegression().get_params()
HAS_PENALTY = "penalty" in DEFAULTS
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def logistic(l1_ratio, **settings):
    """Older versions read l1_ratio only if `penalty` says so."""
    if DEFAULTS.get("penalty") == "l2":
        settings["penalty"] = {0: "l2", 1: "l1"}.get(l1_ratio, "elasticnet")
    strength = {} if {"alpha", "C"} & settings.keys() else {"C": 0.7}
    return lm.LogisticRegression(l1_ratio=l1_ratio, **strength, **settings)


BY_ALPHA = [(0, "liblinear"), (1, "liblinear"), (1, "auto"), (0.3, "newton-cd"), (0.3, "saga")]
MODELS = [
    lm.Lasso(alpha=0.2),
    lm.Lasso(alpha=0.2, positive=True),
    lm.LassoLars(alpha=0.2),
    lm.ElasticNet(alpha=0.3, l1_ratio=0.3),
    lm.Ridge(alpha=3),
    lm.Ridge(alpha=3, positive=True),
    lm.LinearRegression(),
    lm.LinearRegression(positive=True),
    lm.QuantileRegressor(alpha=0.05, quantile=0.3),
    lm.MultiTaskLasso(alpha=0.2),
    lm.MultiTaskElasticNet(alpha=0.3, l1_ratio=0.3),
    lm.RidgeClassifier(alpha=3),
    lm.PoissonRegressor(alpha=0.3),
    lm.GammaRegressor(alpha=0.3),
    lm.LassoCV(),
    lm.ElasticNetCV(l1_ratio=[0.3, 0.8]),
    lm.RidgeCV(),
    LinearSVR(C=0.3, epsilon=0.4, intercept_scaling=0.5),
    LinearSVR(C=0.3, epsilon=0.4, loss="squared_epsilon_insensitive"),
    logistic(0),
    logistic(0, solver="liblinear", intercept_scaling=0.5),
    logistic(1, solver="liblinear", intercept_scaling=2),
    logistic(0.3, solver="saga"),
    lm.LogisticRegression(C=np.inf),
    *([lm.LogisticRegression(penalty="l1", solver="saga")] if HAS_PENALTY else []),
    *([lm.LogisticRegression(penalty=None)] if HAS_PENALTY else []),
    *(logistic(r, alpha=2.5, solver=solver) for r, solver in BY_ALPHA if "alpha" in DEFAULTS),
    *([logistic(1, alpha=0)] if "alpha" in DEFAULTS else []),
    LinearSVC(C=0.3, intercept_scaling=0.5),
    LinearSVC(C=0.3, loss="hinge"),
    LinearSVC(C=0.3, penalty="l1", intercept_scaling=2),
]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: "".join(repr(model).split()))
def test_nothing_beats_a_tight_fit(model, fit_intercept):
    assert_minimised(Estimator(model.set_params(fit_intercept=fit_intercept)))


def assert_minimised(estimator):
    assert estimator.objective is not None
    generator = np.random.default_rng(1)
    X = generator.normal(size=(25, 3))
    y = (X @ [2, -1, 0.3] + 1.5 + 2 * generator.normal(size=(estimator.tasks, 25))).T.squeeze()
    y = np.array(estimator.labels, dtype=int)[1 * (y > 0)] if estimator.labels else y
    y = (
        np.exp(y / 4)
        if re.search("Poisson|Gamma", repr(estimator.settings) + estimator.name)
        else y
    )
    found = fit(Solver(estimator).tighter().algorithm, X, y)
    fitted = as_stated(found, 3) or _through_predictions(found, X)  # KernelRidge has no coef_.
    scorer = Scorer(problem_of(Subject(estimator).objective_for(found)), X, y)
    own = scorer.candidate(fitted.weights, fitted.intercept)
    assert fitted.weights.any()
    is_convex = not re.search(
        "MCP|SCAD|L0_5|L2_3|LogSum", repr(estimator.settings) + estimator.name
    )
    rival = scorer.best_rival([own]) if is_convex else scorer.downhill_rival(own)
    assert scorer.score(own) - scorer.score(rival) < 1e-6 * scorer.scale


class MyLasso(lm.Lasso):
    pass


@pytest.mark.parametrize(
    "model",
    [
        MyLasso(),
        lm.RidgeClassifier(class_weight="balanced"),
        lm.LassoLars(positive=True),
        lm.LassoLars(jitter=0.1),
        lm.Ridge(alpha=np.array([1.0, 2.0])),
        lm.Lasso(precompute=np.eye(2)),
        lm.LogisticRegression(class_weight="balanced"),
        LinearSVC(multi_class="crammer_singer"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_what_is_not_modelled_gets_no_objective(model):
    assert Estimator(model).objective is None


@pytest.mark.parametrize("weights", [None, {0: 0.3, 1: 4}, {-1: 2.5}])
@pytest.mark.parametrize(
    "model",
    [
        *(
            logistic(0, solver=solver)
            for solver in ("lbfgs", "liblinear", "newton-cholesky", "sag")
        ),
        logistic(0.3, solver="saga"),
        lm.RidgeClassifier(alpha=3),
        LinearSVC(C=0.3),
        LinearSVC(C=0.3, loss="hinge"),
        SVC(C=0.3, kernel="linear"),
    ],
    ids=lambda model: "".join(repr(model).split()),
)
def test_class_weights_and_the_labels_0_and_1(model, weights):
    labels = None if weights else [0, 1]
    estimator = Estimator(model.set_params(class_weight=weights), labels=labels)
    assert estimator.labels == (("-1", "1") if -1 in (weights or ()) else ("0", "1"))
    assert_minimised(estimator)


@pytest.mark.parametrize(
    ("weights", "options"),
    [
        (None, {"labels": [1, 2]}),
        ({0: 2}, {"labels": [-1, 1]}),
        ({0: 2}, {"loss": "pos(1 - y*p)"}),
        ({0: 1, 1: 2, 2: 3}, {}),
        ({"yes": 2}, {}),
        ({1: 0}, {}),
        ({1: np.nan}, {}),
    ],
)
def test_other_classes_and_weights_get_no_objective(weights, options):
    assert Estimator(LinearSVC(class_weight=weights), **options).objective is None


def test_a_later_loss_is_not_read_in_labels_that_only_class_weight_named():
    model, options = LinearSVC(class_weight={0: 2}), Options(loss="pos(1 - y*p)")
    assert load(Estimator(model), options).labels == ("-1", "1")
    assert load(Estimator(model, labels=[0, 1]), options).labels == ("0", "1")
