"""An estimator with more than two classes."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from orders import Estimator, InputError, gradient_norm
from orders.fitting.estimator import as_fitted
from orders.fitting.loader import load
from orders.fitting.options import Options
from proofs import audit, check, recheck

X, Y = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 3


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (LinearSVC(), {}, "with 3 classes"),
        (Ridge(), {}, "with 3 classes"),
        (LogisticRegression(solver="liblinear"), {}, "no multinomial model"),
        (LogisticRegression(class_weight={3: 3}), {}, "on the labels 0, 1, 2"),
        (LogisticRegression(), {"labels": [0, 1, 2]}, "no labels"),
    ],
)
def test_no_other_objective_stands_in(model, options, message):
    with pytest.raises(InputError, match=message):
        Estimator(model, classes=3, **options)


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cholesky", "saga"])
def test_a_fit_with_class_weights_is_the_optimum_of_its_objective(solver):
    settings = {"solver": solver, "tol": 1e-10, "max_iter": 10**4, "random_state": 0}
    model = LogisticRegression(C=0.5, class_weight={0: 0.25, 2: 3}, **settings)
    assert gradient_norm(model.fit(X, Y), X, Y) < 1e-5
    with pytest.raises(InputError, match="must be 0 to 2"):
        gradient_norm(model.set_params(class_weight={2: 3}).fit(X, Y + 1), X, Y + 1)


def test_two_classes_have_one_vector_of_weights():
    model = LogisticRegression()
    assert Estimator(model, classes=2).objective == Estimator(model).objective


def test_the_classes_survive_other_options():
    changed = load(Estimator(LogisticRegression(), classes=3), Options({"fit_intercept": False}))
    assert changed.objective.classes == 3 and "intercept" not in changed.objective.formula
    fitted = load(Estimator(LogisticRegression().fit(X, Y)), Options({"fit_intercept": False}))
    assert as_fitted(fitted).objective == changed.objective


def test_a_fitted_model_never_gets_the_verdict_for_two_classes():
    with pytest.raises(InputError, match="with 3 classes"):
        check(LinearSVC().fit(X, Y), only="stability")


def test_nothing_is_fitted_on_one_hot_labels():
    with pytest.raises(InputError, match="Leave classes out"):
        audit(Estimator(LogisticRegression(), classes=3), X, Y)


@pytest.mark.sweep
def test_a_free_intercept_is_unstable_whatever_the_rows_are_scaled_to():
    model = make_pipeline(Normalizer(), LogisticRegression())
    assert check(model, classes=3, only="stability").stability.status == "unstable"


@pytest.mark.sweep
def test_from_a_fitted_pipeline_to_its_sensitivity(tmp_path):
    model = make_pipeline(Normalizer(), LogisticRegression(fit_intercept=False)).fit(X, Y)
    assert gradient_norm(model, X, Y) < 0.01
    report = check(model, gradient_norm="0.01", at={"n": 12})
    assert report.objective.classes == 3
    assert report.stability.at["weights"]["replace"] == pytest.approx(2 * 2**0.5 + 0.02)
    report.save(tmp_path / "report.json")
    assert recheck(tmp_path / "report.json").status == "confirmed"
