import json
import os
import time
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso, LogisticRegression, MultiTaskLasso, Ridge

from orders import catalog
from orders.fitting.loader import load_all
from orders.fitting.options import Options
from orders.support.errors import InputError
from proofs.commands.witness import find_witness

DIABETES = load_diabetes(return_X_y=True)
SOURCES = pytest.mark.parametrize("data", [(), DIABETES], ids=["synthetic", "diabetes"])


def ratios(report):
    assert report.status == "measured", report.reason
    return [row["gap"] / row["scale"] for row in report.rows]


def saved(report):
    return json.loads(Path(report.rows[0]["file"]).read_text())


def refitted_gap(model, witness, loss=lambda y, p: abs(y - p), method="predict"):
    """What anyone can do with a witness file, without the toolkit."""
    X, y, test = np.array(witness["X"]), np.array(witness["y"]), witness["test"]
    losses = [
        loss(
            test["y"],
            getattr(model(**witness["params"]).fit(X[rows], y[rows]), method)([test["x"]])[0],
        )
        for rows in (np.arange(len(y)), np.delete(np.arange(len(y)), witness["removed"]))
    ]
    return abs(losses[0] - losses[1])


def cvxpy_lasso(X, y):
    w = cp.Variable(X.shape[1])
    cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y) + cp.norm1(w))).solve()
    return w.value


@SOURCES
def test_the_lasso_keeps_its_gap_at_default_tolerances(data):
    report = find_witness(Lasso(), *data, sizes=[20, 500, 5000])
    assert [row["n"] for row in report.rows] == [20, 500, 5000]
    assert min(ratios(report)) >= 0.9
    assert all(row["converged"] and not row["tightened"] for row in report.rows)


@pytest.mark.sweep
@SOURCES
def test_a_solver_that_splits_twins_evenly_keeps_it_too(data):
    assert min(ratios(find_witness(cvxpy_lasso, *data, sizes=[20, 500]))) >= 0.9


@SOURCES
def test_ridge_with_an_averaged_loss_loses_it_and_is_not_called_stable(data):
    report = find_witness(Ridge(alpha=500), *data, sizes=[5000])
    assert 0 < ratios(report)[0] < 0.1
    assert "A small gap does not show stability" in repr(report)


@pytest.mark.parametrize("name", ["basis-pursuit", "l1-logistic", "group-lasso", "kernel-l1-svr"])
def test_convex_objectives(name):
    assert ratios(find_witness(name, sizes=[30]))[0] >= 0.7


def test_several_tasks():
    assert ratios(find_witness(MultiTaskLasso(), sizes=[30]))[0] >= 0.9


@pytest.mark.parametrize("has_intercept", [True, False])
def test_a_saved_witness_refits_and_its_row_is_among_the_data(tmp_path, has_intercept):
    X, y = DIABETES[0] * 10 + 5, DIABETES[1]  # no feature comes near 0
    report = find_witness(Lasso(fit_intercept=has_intercept), X, y, sizes=[40], save=tmp_path)
    witness = saved(report)
    assert refitted_gap(Lasso, witness) == pytest.approx(report.rows[0]["gap"])
    assert witness["gap"] >= 0.9 * witness["scale"] > 0 and len(witness["y"]) == 40
    for values in map(np.array, (witness["X"], witness["y"])):
        added, others = values[witness["removed"]], np.delete(values, witness["removed"], axis=0)
        assert (others.min(axis=0) <= added).all() and (added <= others.max(axis=0)).all()


def test_a_label_that_cannot_be_in_range_is_clipped_and_said_to_be(tmp_path):
    X, y = DIABETES[0], DIABETES[1] + 1e4
    report = find_witness(lambda X, y: np.ones(X.shape[1]), X, y, sizes=[20], save=tmp_path)
    assert saved(report)["test"]["y"] >= y.min()
    assert "outside the data's range" in report.rows[0]["notes"][0]


def test_a_classifier_with_words_for_labels(tmp_path):
    X, words = DIABETES[0] * 20, np.where(DIABETES[1] > 140, "high", "low")
    model = LogisticRegression(C=0.5, solver="liblinear")
    report = find_witness(model, X, words, sizes=[60], save=tmp_path)
    witness = saved(report)
    assert set(witness["y"]) == {-1, 1} and report.notes == [
        "Read the labels high as -1, low as 1."
    ]
    gap = refitted_gap(
        LogisticRegression, witness, lambda y, p: np.logaddexp(0, -y * p), "decision_function"
    )
    assert gap == pytest.approx(witness["gap"]) and gap > 0.1


def test_tightened_settings_are_reported_and_saved(tmp_path):
    def timid(X, y, tol=1e-2):
        return Ridge(alpha=1e6 * tol).fit(X, y)

    report = find_witness(timid, sizes=[20], save=tmp_path)
    assert report.rows[0]["tightened"] == saved(report)["params"] == {"tol": 1e-10}
    assert "tightened to tol=1e-10" in repr(report)


def test_deliberate_early_stopping_is_kept_and_reported():
    report = find_witness(Lasso(0.01, max_iter=1), sizes=[20])
    assert not report.rows[0]["converged"] and not report.rows[0]["tightened"]
    assert "has not converged" in repr(report)


def test_a_fit_that_selects_nothing_is_explained():
    report = find_witness(Lasso(1000), sizes=[20])
    assert report.rows[0]["scale"] == 0 and "smaller penalty" in report.rows[0]["notes"][0]


def test_the_seed_decides_the_result():
    first, again, other = (find_witness(Lasso(), sizes=[20], seed=seed).rows for seed in (1, 1, -2))
    assert first == again != other


DRAWS = np.random.default_rng(0)  # never reseeded, so no two fits agree


@pytest.mark.parametrize(
    ("solver", "reason"),
    [
        (lambda X, y: 1 / 0, "ZeroDivisionError"),
        (lambda X, y: DRAWS.normal(size=X.shape[1]), "randomised"),
        (lambda X, y: os._exit(1), "crashed"),
    ],
)
def test_a_solver_that_gives_no_witness_is_unknown(solver, reason):
    report = find_witness([solver, Lasso()], sizes=[20])
    assert report.exit_status == 3 and reason in report.reason
    assert [row["algorithm"] for row in report.rows] == ["Lasso"]


def test_a_hanging_solver_runs_out_of_time():
    report = find_witness(lambda X, y: time.sleep(600), sizes=[20, 30], timeout=0.3)
    assert [(entry["n"], entry["reason"]) for entry in report.unknown] == [
        (20, "out of time"),
        (30, "out of time"),
    ]


@pytest.mark.parametrize(
    ("algorithms", "options", "message"),
    [
        (["lasso", "mcp"], {}, "Give a solver"),
        (catalog.get("lasso").replace(params=["lam>0"]), {}, "lam is a range"),
        ("lasso", {"sizes": [1]}, "from 3 up"),
        ("lasso", {"sizes": [10**9]}, "50 million cells"),
        ("lasso", {"target": "y"}, "data= and target="),
        ("group-lasso", {"data": DIABETES[0], "target": DIABETES[1]}, "once for each task"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, algorithms, options, message):
    with pytest.raises(InputError, match=message):
        find_witness(algorithms, save=tmp_path / "out", **options)
    assert not os.listdir(tmp_path)


def test_each_algorithm_takes_the_parameters_that_it_has():
    texts = ["ridge", "sklearn.linear_model:Lasso"]
    ridge, lasso = load_all(texts, Options(["lam=2", "alpha=0.5"]))
    assert (ridge.params, lasso.model.alpha) == ({"lam": "2"}, 0.5)
    with pytest.raises(InputError, match="None of these algorithms has a parameter alfa"):
        load_all(texts, Options(["alfa=1"]))


def test_the_plot_draws_each_algorithm_and_files_do_not_collide(tmp_path):
    report = find_witness([Lasso(), Lasso(2)], sizes=[20, 40], save=tmp_path)
    lines = report.plot().axes[0].lines
    points = [tuple(point) for line in lines for point in line.get_xydata()]
    assert len(lines) == 2 and points == [(row["n"], row["gap"]) for row in report.rows]
    assert len(os.listdir(tmp_path)) == 4


@pytest.mark.sweep
def test_the_command_saves_and_plots(run, tmp_path):
    options = "--sizes 20,200 --save out --plot gap.png --json"
    result = run("witness", "lasso", "ridge-mean", *options.split())
    lasso, ridge = np.reshape([row["gap"] for row in result.report["rows"]], (2, 2))
    assert result.returncode == 0 and lasso[1] > 0.8 * lasso[0] and ridge[1] < 0.2 * ridge[0]
    assert (tmp_path / "gap.png").read_bytes().startswith(b"\x89PNG")
    assert all((tmp_path / row["file"]).is_file() for row in result.report["rows"])


@pytest.mark.parametrize("nudge", [1e-12, -1e-12])
def test_rounding_does_not_choose_between_mirrored_rows(nudge):
    def fit(X, y):
        model = Ridge().fit(X, y)
        return model.coef_ * (1 + nudge * np.sign(X[-1, 0])), model.intercept_

    assert find_witness(fit, sizes=[20]).rows[0]["construction"].endswith("(z, -z)")
