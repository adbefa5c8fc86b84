import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn import linear_model as lm
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier

from orders.fitting.estimator import Estimator
from orders.observations.replay import replay_observation
from orders.support.errors import InputError
from orders.support.isolation import Deadline
from proofs.commands.check.report import render_counterexample
from proofs.report.text import plain_text
from tests.orders.observations import solvers
from tests.orders.observations.solvers import BROKEN, LASSO, observed

LARS = Estimator(lm.LassoLars(alpha=0.1, fit_intercept=False))
LARS_DEFECT = {"X": [[1, 1], [1, 0]], "y": [1, 0]}


def replayed(model, name, counterexample, **options):
    estimator = model if isinstance(model, Estimator) else Estimator(model, **options)
    return replay_observation(estimator, name, counterexample, Deadline(None))


def assert_refuted(estimator, name, words=""):
    """It is found, explained and shown, and both replay and its own script confirm it."""
    verdict = observed(estimator, name)[name]
    assert verdict.status == "refuted"
    assert words in verdict.reason
    saved = json.loads(json.dumps(verdict.counterexample, allow_nan=False))
    assert replayed(estimator, name, saved)[0] is True
    with pytest.raises(AssertionError, match=r"scores better|do not tie|disagree"):
        exec(saved["script"], {})
    assert "X, by rows" in plain_text(render_counterexample(name, verdict))
    return saved


@pytest.mark.sweep
def test_finds_the_defect_of_lasso_lars():
    saved = assert_refuted(LARS, "optimal", "is possible")
    assert np.size(saved["X"]) <= 6
    assert "scikit-learn" in saved["versions"]


@pytest.mark.sweep
def test_finds_the_defect_of_statsmodels():
    assert_refuted(Estimator(solvers.statsmodels_lasso, objective=LASSO), "optimal")


def test_says_what_is_possible():
    assert replayed(LARS, "optimal", LARS_DEFECT)[:2] == (
        True,
        "returns 0.1525 where 0.09 is possible",
    )
    assert replayed(lm.Lasso(alpha=0.1, fit_intercept=False), "optimal", LARS_DEFECT)[0] is False


def leaks_unused_columns(X, y):
    return solvers.descent(X, y, 0.1 + np.abs(X).sum() / 10)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("estimator", "name", "words"),
    [
        (
            Estimator(lm.Lasso()),
            "perfect-row",
            "alpha is scaled by n/(n + 1): the loss is averaged",
        ),
        (Estimator(lm.MultiTaskLasso()), "perfect-row", "confirmed with tol=1e-10"),
        (Estimator(lm.LogisticRegression()), "duplicates", "spreads weight"),
        (Estimator(SVR()), "zero-column", "gamma='scale' depends on the data"),
        (Estimator(BROKEN["last column ignored"]), "column-order", "a prediction moves"),
        (Estimator(leaks_unused_columns), "unused-column", "neither fit uses"),
        (Estimator(BROKEN["one pass"], objective=LASSO), "optimal", ""),
        (Estimator(BROKEN["penalty times m"], objective=LASSO), "zero-column", ""),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_true_violations_are_reported(estimator, name, words):
    assert_refuted(estimator, name, words)


def test_a_broken_constraint_is_named():
    estimator = Estimator(lambda X, y: np.zeros(X.shape[1]), objective="basis-pursuit")
    assert_refuted(estimator, "optimal", "a constraint is broken")


def test_the_script_needs_no_toolkit_and_runs_no_text_of_the_users(tmp_path):
    formula = "(sum_squares(X@w - y)\n+ norm1(w))"
    estimator = Estimator(lambda X, y: X[0], name='"""\nraise SystemExit', objective=formula)
    script = observed(estimator, "optimal")["optimal"].counterexample["script"]
    blocked = "import sys; sys.modules.update(orders=None, proofs=None)\n"
    result = subprocess.run(
        [sys.executable, "-c", blocked + script], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stderr.endswith("AssertionError: another candidate scores better\n")


def basis_pursuit(X, y):
    split = linprog(np.ones(2 * X.shape[1]), A_eq=np.hstack([X, -X]), b_eq=y).x
    return np.subtract(*np.split(split, 2))


@pytest.mark.parametrize(
    "estimator",
    [
        Estimator(lm.Lasso(alpha=0.01)),
        Estimator(lm.QuantileRegressor(alpha=0.1)),
        Estimator(make_pipeline(StandardScaler(), lm.Lasso(alpha=0.1))),
        Estimator(lm.OrthogonalMatchingPursuit()),
        Estimator(DecisionTreeClassifier(max_depth=1)),
        Estimator(KNeighborsRegressor()),
        Estimator(basis_pursuit, objective="basis-pursuit"),
    ],
    ids=lambda estimator: estimator.name,
)
def test_no_false_alarm(estimator):
    names = ("unused-column", "zero-column", "column-order", "duplicates", "optimal")
    verdicts = observed(estimator, *names, examples=15)
    assert verdicts["column-order"].status == "unrefuted"
    for verdict in verdicts.values():
        assert verdict.status == "unrefuted" or verdict.reason.startswith("does not apply")


def test_a_tie_is_no_violation():
    tie = {"X": [[1, 0], [0, 1], [0, 0]], "y": [1, 1, 0], "order": [1, 0]}
    recurs, detail, _ = replayed(lm.OrthogonalMatchingPursuit(), "column-order", tie)
    assert (recurs, "tie" in detail) == (False, True)


def test_near_twins_at_the_default_tolerance_are_no_violation():
    twins = {"X": [[10, 10.1], [20, 20], [30, 29.9]], "y": [10, 20, 30], "order": [1, 0]}
    assert replayed(lm.Lasso(alpha=0.01), "column-order", twins)[0] is False


def slow_descent(X, y, n_iter=50):
    return solvers.descent(X, y, passes=n_iter // 50)


def slightly_off(X, y):
    return 1.05 * np.linalg.lstsq(X, y, rcond=None)[0]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("estimator", "name", "words"),
    [
        (Estimator(lm.Lasso(alpha=0.01, max_iter=1)), "optimal", "vanishes at a tighter tol"),
        (Estimator(slow_descent, objective=LASSO), "optimal", "vanishes with more iterations"),
        (Estimator(RandomForestRegressor(3, random_state=0)), "perfect-row", "randomness"),
        (Estimator(lambda X, y: np.random.randn(X.shape[1])), "column-order", "randomness"),
        (Estimator(slightly_off, objective="least-squares"), "optimal", "no clear violation"),
        (Estimator(lm.Lasso(), objective=LASSO), "optimal", "the objective has none"),
        (Estimator(lm.LogisticRegression()), "perfect-row", "does not apply"),
        (Estimator(solvers.descent), "optimal", "does not apply"),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_what_cannot_be_told_is_unknown(estimator, name, words):
    verdict = observed(estimator, name, examples=25)[name]
    assert verdict.status == "unknown"
    assert words in verdict.reason


@pytest.mark.sweep
def test_a_seed_fixes_the_result():
    first, second = (
        observed(BROKEN["last column ignored"], "optimal", objective=LASSO) for _ in range(2)
    )
    assert first["optimal"].counterexample["X"] == second["optimal"].counterexample["X"]
    assert first["optimal"].cases == second["optimal"].cases


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("optimal", None),
        ("optimal", {"X": [[]], "y": [1]}),
        ("optimal", {"X": [[1], [1, 2]], "y": [1, 2]}),
        ("optimal", {"X": [[float("nan")]], "y": [1]}),
        ("optimal", {"X": [[1]], "y": [[1]]}),
        ("perfect-row", LARS_DEFECT),
        ("column-order", {**LARS_DEFECT, "order": [0, 0]}),
        ("unused-column", {**LARS_DEFECT, "feature": 2, "column": [0, 0]}),
        ("no-such-thing", LARS_DEFECT),
    ],
)
def test_a_malformed_counterexample_is_bad_input(name, saved):
    with pytest.raises(InputError):
        replayed(LARS, name, saved)
