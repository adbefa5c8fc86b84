"""Classifiers, row terms, tuned penalties, groups, constraints, and the user's own data."""

import json
import time

import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.datasets import load_diabetes
from sklearn.svm import SVC

from orders import Estimator, Objective, catalog
from orders.fitting import containment, settings
from orders.fitting.estimator import judged, with_own_data
from orders.objective import problem_of
from orders.observations.replay import replay_observation
from orders.observations.scores import Scorer
from orders.observations.script import function_body
from orders.observations.subject import read_data
from orders.support.isolation import Deadline
from proofs import check, recheck
from proofs.commands.check.report import render_counterexample
from proofs.report.text import plain_text
from tests.orders.observations import model_faults as faults
from tests.orders.observations.solvers import observed


def verdict_of(model, name, data=(), **options):
    estimator = model if isinstance(model, Estimator) else Estimator(model)
    held = with_own_data(judged(estimator, by_optimum=True, globally=False), read_data(data))
    return observed(held, name, **options)[name]


def assert_shown(verdict, name, faulty, sound):
    """Its record and its script tell the faulty solver from the sound one."""
    assert verdict.status == "refuted"
    saved = json.loads(json.dumps(verdict.counterexample, allow_nan=False))
    replays = [replay_observation(each, name, saved, Deadline(None)) for each in (faulty, sound)]
    assert [each.stands for each in replays] == [True, False]
    with pytest.raises(AssertionError, match=r"scores better|the predictions"):
        exec(saved["script"], {})
    exec(saved["script"].replace(faulty.name, sound.name), {})
    assert "Warnings" in plain_text(render_counterexample(name, verdict))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("faulty", "sound", "name"), faults.TWINS, ids=[twin[0].name for twin in faults.TWINS]
)
def test_a_fault_is_caught_and_its_twin_passes(faulty, sound, name):
    assert_shown(verdict_of(faulty, name), name, faulty, sound)
    assert verdict_of(sound, name, examples=15).status == "unrefuted"


@pytest.mark.parametrize(
    "model", [lm.LogisticRegression(), lm.LogisticRegression(C=1e-4), SVC(kernel="linear")]
)
def test_classes_that_are_fitted_together_are_not_held_to_one_against_the_rest(model):
    assert "against the rest" in verdict_of(model, "several-classes").reason
    assert verdict_of(model, "coef-predicts", examples=1).status == "unrefuted"


def test_classes_that_are_fitted_apart_are():
    assert verdict_of(lm.RidgeClassifier(), "several-classes", examples=1).status == "unrefuted"


@pytest.mark.sweep
def test_a_solver_that_does_not_centre_gets_no_shifted_float32():
    assert verdict_of(lm.LogisticRegression(), "float32-input").status == "unrefuted"


def test_a_chosen_penalty_gives_no_verdict_on_stability():
    for model in (lm.RidgeCV(), Estimator(faults.Tuned(), objective=faults.TUNED)):
        found = check(model, only="stability").stability
        assert found.status == "unknown" and "before the fit, which chooses" in found.reason


def test_a_name_is_read_from_the_fit_only_if_nothing_else_gives_it():
    def fit(X, y, lambda_=1.0):
        return faults.ridge(X, y, lam=lambda_)

    formula = "sum_squares(X@beta_ - y) + lambda_*sum_squares(beta_)"
    assert Estimator(fit, objective=formula).objective.params == {"lambda_": "1"}
    missing = verdict_of(Estimator(faults.ridge, objective=faults.TUNED), "optimal")
    assert missing.status == "unknown" and "no such attribute" in missing.reason


def test_a_saved_fault_of_a_tuned_model_is_confirmed(tmp_path):
    solver = Estimator(faults.RefitsWithTheLast(), objective=faults.TUNED)
    report = check(solver, only="optimal")
    assert faults.TUNED in report["optimal"].assumes[0]
    report.save(tmp_path / "report.json")
    assert recheck(tmp_path / "report.json", solver).status == "confirmed"


@pytest.mark.parametrize("name", ["zero-column", "column-order", "unused-column"])
def test_whole_groups_move(name):
    verdict = observed(faults.grouped, name, objective=faults.GROUPED, examples=10)[name]
    assert verdict.status == "unrefuted"


def test_a_solver_of_one_width_is_tested_at_that_width():
    def only_three(factor):
        return Estimator(
            lambda X, y: factor * faults.ridge(X @ np.eye(3), y), objective=faults.RIDGE
        )

    assert "on 3 columns" in verdict_of(only_three(1), "optimal", examples=5).reason
    assert verdict_of(only_three(2), "optimal", examples=5).status == "refuted"


def test_a_breach_that_vanishes_with_the_tolerance_is_no_fault():
    def fit(X, y, tol=1e-4):
        return faults.nonnegative(X, y, -30 * tol)

    solver = Estimator(fit, objective=faults.NONNEGATIVE)
    assert verdict_of(solver, "optimal", examples=20).status == "unrefuted"


def centred_ridge(X, y):
    w = faults.ridge(X - X.mean(axis=0), y - y.mean())
    return w, y.mean() - X.mean(axis=0) @ w


def loses_a_column(X, y):
    return centred_ridge(X * (np.arange(X.shape[1]) != 2) if len(X) == 442 else X, y)


@pytest.mark.sweep
def test_a_fault_on_the_users_data_is_found_though_its_labels_lie_far_from_0():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    formula = "sum_squares(X@w + intercept - y) + sum_squares(w)"
    faulty, sound = (Estimator(fit, objective=formula) for fit in (loses_a_column, centred_ridge))
    verdict = verdict_of(faulty, "optimal", [(X, y + 1e4)], examples=3)
    assert "on your data set 1" in verdict.reason
    assert_shown(verdict, "optimal", faulty, sound)


def test_the_users_data_are_never_set_aside():
    def fit(X, y):
        return faults.ridge(X, y) if len(X) != 30 else int("no")

    data = [(np.eye(30), np.ones(30))]
    verdict = verdict_of(Estimator(fit, objective=faults.RIDGE), "optimal", data, examples=3)
    assert verdict.status == "unknown" and "your data set 1 is undecided" in verdict.reason


class Nested:
    def __init__(self, tol=1e-4, max_iter=100, max_epochs=50_000):
        self.tol, self.max_iter, self.max_epochs = tol, max_iter, max_epochs

    def fit(self, X, y):
        return self


def test_nested_limits_are_not_both_raised():
    assert settings.tighter_settings(Nested()) == {"tol": 1e-10, "max_iter": 100}


def test_a_hang_shows_its_data_and_says_whose_settings_it_had(monkeypatch):
    def slow_when_tight(X, y, tol=1e-4):
        time.sleep(600 if tol < 1e-4 else 0)
        return 2 * faults.ridge(X, y)

    def slow_on_three_rows(X, y):
        time.sleep(600 if len(X) == 3 else 0)
        return faults.ridge(X, y)

    monkeypatch.setattr(containment, "LONGEST_FIT", 1)
    ours, own = (
        verdict_of(Estimator(fit, objective=faults.RIDGE), "optimal")
        for fit in (slow_when_tight, slow_on_three_rows)
    )
    assert "our refit with tol=1e-06" in ours.reason and "hung" not in ours.reason
    assert "hung" in own.reason and len(own.failed_on["X"]) == 3
    assert all("on X = " in each.reason and each.cause == "out-of-time" for each in (ours, own))


RARE = "max(sign(w)) + min(y) - sum(w < 1)/m + norm_inf(X.T@y) + sum(abs(X).T@y) - y@(X@w)*-3"
WRITTEN = [*map(catalog.get, catalog.names()), faults.GROUPED, Objective(RARE, name="rare")]


@pytest.mark.parametrize("objective", WRITTEN, ids=lambda objective: objective.name[:20])
def test_a_scripts_objective_has_the_exact_value(objective):
    problem, generator = problem_of(objective), np.random.default_rng(0)
    tasks = () if objective.tasks == 1 else (objective.tasks,)
    for n, m in [(1, 2), (3, 2), (2, 4)]:
        X, w = generator.integers(-3, 4, (n, m)), generator.integers(-2, 3, (m, *tasks))
        y = X @ w if problem.constraints and n > 1 else generator.integers(-3, 4, (n, *tasks))
        intercept = 2 if problem.has_intercept else None
        exact = float(objective.value(X.tolist(), y.tolist(), w.tolist(), intercept))
        scorer, names = Scorer(problem, 1.0 * X, 1.0 * y), {"np": np}
        body = function_body(problem, scorer.cost, scorer.constraints(1e-6), is_weighted=False)
        exec("\n    ".join(["def objective(X, y, w, intercept):", *body]), names)
        assert names["objective"](1.0 * X, 1.0 * y, 1.0 * w, intercept) == pytest.approx(exact)
