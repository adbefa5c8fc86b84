import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LogisticRegression, MultiTaskLasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR

from orders.fitting.estimator import Estimator, fit
from orders.fitting.fits import Refused, Unusable
from orders.fitting.loader import estimator_from_options
from orders.fitting.options import Options
from orders.fitting.solver import Solver
from orders.support.errors import InputError
from tests.orders.observations.solvers import descent

X = np.array([[1.0, 2], [3, -1], [0, 5], [-2, 1]])
y = np.array([1.0, 4, -2, 0])


def test_importing_the_adapter_loads_no_heavy_library():
    code = "import sys, orders; orders.Estimator; assert not {'sklearn', 'numpy'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_users_model_and_data_are_left_alone():
    model, data = Lasso(alpha=0.1, copy_X=False), np.asfortranarray(X)
    before = dict(vars(model))
    fit(Solver(Estimator(model)).tighter().algorithm, data, y)
    assert vars(model) == before
    assert np.array_equal(data, X)


def test_a_pipelines_weights_are_in_the_users_units():
    pipeline = make_pipeline(StandardScaler(), Ridge())
    fitted = fit(Estimator(pipeline), X, y)
    assert fitted.weights == pytest.approx(pipeline.fit(X, y)[1].coef_ / X.std(axis=0))
    assert fitted.predict(X) == pytest.approx(pipeline.predict(X))


@pytest.mark.parametrize("model", [SVR(), make_pipeline(PolynomialFeatures(), Ridge())])
def test_a_nonlinear_model_has_predictions_only(model):
    fitted = fit(Estimator(model), X, y)
    assert fitted.weights is None
    assert fitted.predict(X) == pytest.approx(model.fit(X, y).predict(X))


def test_multi_task_weights_are_features_by_tasks():
    Y = np.column_stack([y, y**2])
    fitted = fit(Estimator(MultiTaskLasso(alpha=0.1)), X, Y)
    assert fitted.weights == pytest.approx(MultiTaskLasso(alpha=0.1).fit(X, Y).coef_.T)


def test_a_pair_of_numbers_is_two_weights_and_no_intercept():
    assert fit(Estimator(lambda X, y: (1, 2)), X, y).intercept is None
    assert fit(Estimator(lambda X, y: ([1, 2], 3)), X, y).intercept == 3


@pytest.mark.parametrize("result", [None, "w", [1, 2, 3], [np.nan, 0], [1j, 0], [[1], [1, 2]]])
def test_bad_weights_are_no_fit(result):
    with pytest.raises((Unusable, Refused)):
        fit(Estimator(lambda X, y: result), X, y)


def test_a_convergence_warning_is_kept():
    loose = Estimator(Lasso(alpha=0.01, max_iter=1))
    assert not fit(loose, X, y).converged
    assert fit(Solver(loose).tighter().algorithm, X, y).converged


def test_a_formula_may_name_nested_settings():
    pipeline = make_pipeline(StandardScaler(), Lasso(alpha=0.25))
    estimator = Estimator(pipeline, objective="alpha*norm1(w)")
    assert estimator.objective.params == {"alpha": "1/4"}
    json.dumps(estimator.to_json(), allow_nan=False)


@pytest.mark.parametrize("model", [3, "lasso", StandardScaler().get_params(), dict])
def test_what_cannot_fit_is_refused(model):
    with pytest.raises(InputError, match="no estimator"):
        Estimator(model)


def loaded(found, *params, **options):
    return estimator_from_options(found, "file.py:thing", Options(params=params, **options))


@pytest.mark.parametrize("found", [Lasso, Lasso(), Estimator(Lasso())])
def test_params_reach_the_model_and_its_known_objective(found):
    estimator = loaded(found, "alpha=1/4", "fit_intercept=False", "selection=random")
    assert (estimator.model.alpha, estimator.model.selection) == (0.25, "random")
    assert estimator.objective.formula == "sum_squares(X@w - y)/(2*n) + alpha*norm1(w)"
    assert estimator.objective.params == {"alpha": "1/4"}


def test_params_reach_a_function_or_only_its_formula():
    estimator = loaded(descent, "alpha=100", "k=2", objective="k*alpha*norm1(w)")
    assert estimator.objective.params == {"alpha": "100", "k": "2"}
    assert not fit(estimator, X, y).weights.any()


def test_infinity_is_a_value():
    assert "sum_squares" not in loaded(LogisticRegression, "C=inf").objective.formula


@pytest.mark.parametrize(
    ("param", "message"),
    [("alhpa=1", "Did you mean 'alpha'"), ("alpha>0", "no range"), ("alpha=-1", "Cannot build")],
)
def test_bad_params_are_refused(param, message):
    with pytest.raises(InputError, match=message):
        loaded(Lasso, param)
