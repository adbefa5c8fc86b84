import json
import os
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

from orders import Objective
from orders.fitting.estimator import Estimator
from orders.support.errors import InputError
from proofs.commands.audit import audit


def make_data(kind="plain", n=14):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, 20 if kind == "wide" else 5)) + 1
    if kind == "correlated":
        X = X / 3 + rng.normal(size=(n, 1))
    if kind == "twins":
        X = np.c_[X, X[:, :2], -X[:, 0]]
    if kind == "twins but for one row":
        X = np.c_[X, X[:, 0]]
        X[3, 0] -= 4
    if kind == "rare and constant":
        X = np.c_[X, 5 * np.eye(n)[2], np.full(n, 0.1), np.zeros(n)]
    y = 2 * X[:, -1 if "one row" in kind else 0] - X[:, 1] + rng.normal(size=n) / 2 + 1
    if kind == "outlier":
        X[5, 2] = 3e3
    return X, y


def refits(model, X, y):
    """The definition, with nothing of the toolkit in it."""
    model = clone(model).set_params(tol=1e-12, max_iter=10**6)
    full, gaps, flips = clone(model).fit(X, y), [], {}
    for row in range(len(y)):
        fit = clone(model).fit(np.delete(X, row, axis=0), np.delete(y, row))
        before, after = (abs(y[row] - each.predict(X[[row]])[0]) for each in (full, fit))
        gaps.append(abs(after - before))
        was, now = (
            {f"x{j + 1}" for j in np.flatnonzero(abs(f.coef_) > 1e-11)} for f in (full, fit)
        )
        if was != now:
            flips[row + 1] = (now - was, was - now)
    return gaps, flips


def flips_of(report):
    return {flip["row"]: (set(flip["entered"]), set(flip["left"])) for flip in report.flips}


KINDS = ["plain", "correlated", "wide", "twins", "twins but for one row", "rare and constant"]


@pytest.mark.sweep
@pytest.mark.parametrize("has_intercept", [True, False])
@pytest.mark.parametrize("model", [Lasso(0.1), ElasticNet(0.1), Ridge(0.5, solver="svd")], ids=str)
@pytest.mark.parametrize("kind", [*KINDS, "outlier"])
def test_the_exact_path_agrees_with_tight_refits(kind, model, has_intercept):
    model, (X, y) = clone(model).set_params(fit_intercept=has_intercept), make_data(kind)
    report, (gaps, flips) = audit(model, X, y), refits(model, X, y)
    assert report.method == "exact"
    assert report.gaps == pytest.approx(gaps, abs=1e-6)
    assert (report.row, report.mean_gap) == (np.argmax(gaps) + 1, pytest.approx(np.mean(gaps)))
    if kind in ("plain", "correlated", "wide"):
        assert flips_of(report) == flips and not report.notes


def test_wide_data_needs_no_gram_matrix(monkeypatch):
    expected = audit(Lasso(0.1), *make_data("wide"))
    monkeypatch.setattr("orders.measuring.elastic_net._WIDEST_GRAM", 0)
    report = audit(Lasso(0.1), *make_data("wide"))
    assert report.gaps == pytest.approx(expected.gaps) and not report.notes


def test_rows_in_several_batches(monkeypatch):
    monkeypatch.setattr("orders.measuring.least_squares._BATCH_CELLS", 0)
    X, y = make_data("correlated", n=70)
    report, (gaps, flips) = audit(Lasso(0.05), X, y), refits(Lasso(0.05), X, y)
    assert report.gaps == pytest.approx(gaps, abs=1e-6) and flips_of(report) == flips


def test_the_row_that_tells_twins_apart_is_found_and_explained():
    report = audit(Lasso(0.1), *make_data("twins but for one row"))
    assert report.row == 4 and report.gap > 3
    assert "x1" in flips_of(report)[4][0]
    assert report.twins == [["x1", "x6"]]
    assert "x1 and x6 differ only in row 4" in repr(report)
    assert "Without row 4 the optimum is tied" in report.notes[0]


def test_twins_and_near_twins_are_grouped():
    X, y = make_data()
    X = np.c_[X, X[:, 0], X[:, 0], -X[:, 1] + X[:, 2] / 100, np.ones((len(y), 2))]
    report = audit(Lasso(0.1), X, y)
    assert report.twins == [["x1", "x6", "x7"], ["x2", "x8"]]
    assert [pair["identical"] for pair in report.twin_pairs] == [True, True, False]


@pytest.mark.parametrize(
    "objective",
    [
        "lasso",
        "ridge-mean",
        "elastic-net",
        "lasso-intercept",
        Objective("3*(mean((y - X@w - intercept)**2) + norm1(w)/sqrt(n))"),
    ],
    ids=str,
)
def test_a_formula_takes_the_exact_path_and_cvxpy_agrees(objective):
    X, y = make_data(n=8)
    exact, refitted = audit(objective, X, y), audit(objective, X, y, refit=True, jobs=1)
    assert (exact.method, refitted.method) == ("exact", "refit")
    assert exact.gaps == pytest.approx(refitted.gaps, abs=1e-4)
    assert flips_of(exact) == flips_of(refitted)


class Subclass(Lasso):
    pass


@pytest.mark.parametrize(
    "algorithm",
    [
        Subclass(0.1),
        Lasso(0.1, positive=True),
        Lasso(0.1, max_iter=2),
        Estimator(lambda X, y: X.T @ y, objective="lasso"),
        Objective("sum_squares(X@w - 2*y) + norm1(w)"),
        Objective("sum_squares(X@w + intercept - y) + norm1(w) + intercept**2"),
    ],
    ids=str,
)
def test_look_alikes_are_refitted(algorithm):
    assert audit(algorithm, *make_data(n=4), jobs=1).method == "refit"


def test_a_fit_that_has_not_converged_is_reported():
    report = audit(Lasso(0.01, max_iter=2), *make_data("correlated"), jobs=1)
    assert not report.converged and "has not converged on all rows" in repr(report)


def test_a_model_without_weights():
    report = audit(KNeighborsRegressor(1), [[0], [1], [3]], [10, 11, 15])
    assert (report.gaps, report.row, report.has_weights) == ([1, 1, 4], 3, False)


def test_a_classifier_sees_its_own_labels_and_is_judged_by_its_own_loss():
    X, y = make_data()
    words = np.where(y > np.median(y), "Yes", "no")
    model = LogisticRegression(class_weight={"Yes": 2, "no": 1})
    fits = clone(model).fit(X, words), clone(model).fit(X[1:], words[1:])
    own = [fit.predict_proba(X[:1])[0, list(fit.classes_).index(words[0])] for fit in fits]
    report = audit(Estimator(model, loss="log(1 + exp(-y*p))"), X, words, jobs=1)
    assert report.gaps[0] == pytest.approx(abs(np.log(own[0] / own[1])))


def test_three_classes_one_of_which_has_a_single_row():
    X, classes = make_data(n=7)[0], list("aaabbbc")
    probability = LogisticRegression().fit(X, classes).predict_proba(X)[-1, 2]
    assert audit(LogisticRegression(), X, classes, jobs=1).gaps[-1] == pytest.approx(probability)
    with pytest.raises(InputError, match="needs numbers or 2 classes"):
        audit(Lasso(), X, classes)


def test_refits_use_the_configured_backend():
    submitted = []

    class Counting(joblib.parallel.ThreadingBackend):
        def _get_pool(self):
            submitted.append(1)
            return super()._get_pool()

    X, y = make_data()
    with joblib.parallel_config(backend=Counting(nesting_level=0), n_jobs=2):
        report = audit(Ridge(), X, y, refit=True)
    assert len(submitted) > 1
    assert report.gaps == pytest.approx(audit(Ridge(), X, y).gaps)


def needs_the_first_row(X, y):
    return np.linalg.solve(X[:, :1].T @ X[:, :1], X[:, :1].T @ y)


def test_a_row_without_which_there_is_no_fit_is_unknown():
    report = audit(needs_the_first_row, [[1], [0], [0]], [1, 2, 3])
    assert (report.exit_status, report.gaps) == (3, [None, 0, 0])
    assert "no fit without row 1" in report.reason and "only 2 of 3" in report.notes[0]


def test_chance_is_not_reported_as_influence():
    report = audit(lambda X, y: np.frombuffer(os.urandom(5), np.uint8), *make_data())
    assert report.gap is None and "randomised" in report.reason


def test_a_hanging_refit_runs_out_of_time():
    def hangs(X, y):
        time.sleep(600 * (len(y) < 14))
        return np.zeros(5)

    report = audit(hangs, *make_data(), timeout=0.5, jobs=1)
    assert (report.status, report.reason, report.exit_status) == ("unknown", "out of time", 3)


def test_progress_counts_rows_and_the_model_is_untouched():
    messages, model = [], Lasso(0.1)
    audit(model, *make_data(), progress=messages.append)
    assert "Left out 14 of 14 rows" in messages and messages[-1] == "Fitted 100 of 100 halves"
    assert not hasattr(model, "coef_") and model.random_state is None


def test_names_stay_text(tmp_path):
    X, y = make_data("twins")
    frame = pd.DataFrame(X).rename(columns={0: "[red]\x1b", 5: "$\\x$"})
    report = audit(Estimator(Lasso(0.1), name="$\\oops$"), frame, y, plot=tmp_path / "gaps.svg")
    assert "[red]  and $\\x$ are identical" in repr(report)
    assert "$\\oops$" in (tmp_path / "gaps.svg").read_text()
    assert json.loads(json.dumps(report.to_json()))["twins"][0][:2] == ["[red]\x1b", "$\\x$"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plot": "gaps.txt"}, "png"),
        ({"plot": os.devnull + "/gaps.png"}, "not a writable folder"),
        ({"jobs": 0}, "jobs="),
        ({"timeout": -1}, "timeout"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        audit(Lasso(), *make_data(), **options)


def test_the_command_runs_a_noisy_solver_on_workers(run, tmp_path):
    (tmp_path / "mean.py").write_text(
        "import os\ndef fit(X, y):\n    os.write(1, b'noise')\n    return [0.0], y.mean()\n"
    )
    (tmp_path / "d.csv").write_text("Title\nid;a;Y\np;1;0,0\nq;;1\nr;2;0\ns;3;6\n")
    options = "--data d.csv --target y --ignore id --drop-missing --jobs 2 --json"
    result = run("audit", "mean.py:fit", *options.split())
    assert result.returncode == 0
    assert {key: result.report[key] for key in ("gap", "row", "gaps", "flips", "twins")} == {
        "gap": 2,
        "row": 4,
        "gaps": [1, None, 1, 2],
        "flips": [],
        "twins": [],
    }
    assert sorted(os.listdir(tmp_path)) == ["d.csv", "mean.py"]
