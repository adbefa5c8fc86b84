"""Labels that are one of K classes, and fits that are known to have a small gradient."""

import json
import math

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from orders import InputError, Objective
from proofs import check, recheck

RIDGE = " + lam*sum_squares(W)/2"
SOFTMAX = "-mean(sum(y*log_softmax(Z), axis=1))"
SPELLINGS = [
    SOFTMAX,
    "mean(logsumexp(Z, axis=1) - Z[range(n), y])",
    "-sum(y*log(softmax(Z)))/n",
    "-np.mean(np.log(scipy.special.softmax(Z, axis=1)[np.arange(len(y)), y]))",
    "-np.sum(y*np.log(np.exp(Z)/np.sum(np.exp(Z), axis=1, keepdims=True)))/n",
    "-mean(log(exp(Z - max(Z, axis=1))/sum(exp(Z - max(Z, axis=1)), axis=1))[range(n), y])",
]
OF_ONE_ROW = {
    SOFTMAX: lambda y, p: -y @ log_softmax(p),
    "-sum((0.7*y + 0.1)*log_softmax(Z))/n": lambda y, p: -(0.7 * y + 0.1) @ log_softmax(p),
    "mean(max(1 - y + Z, axis=1) - Z[range(n), y])": lambda y, p: (1 - y + p).max() - y @ p,
    "sum((1 - y)*pos(1 + Z - Z[range(n), y][:, None]))/n": (
        lambda y, p: (1 - y) @ (1 + p - y @ p).clip(0)
    ),
    "sum(pos(1 - (2*y - 1)*Z)**2)/n": lambda y, p: np.square((1 - (2 * y - 1) * p).clip(0)).sum(),
}


def objective(loss, classes=3, scores="X@W", penalty=RIDGE, **options):
    settings = {"params": ["lam>0"], "let": {"Z": scores}, "classes": classes}
    return Objective(loss + penalty, **settings | options)


def stability(algorithm, **options):
    return check(algorithm, only="stability", **options).stability


def rechecked(saved, tmp_path):
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    return recheck(tmp_path / "saved.json").status


@pytest.mark.parametrize("loss", SPELLINGS)
def test_softmax_has_the_published_sensitivity_however_it_is_written(loss):
    X, y, W = [[1, 2], [0, -1]], np.eye(3)[[2, 0]], [[1, 0, 2], [-1, 1, 0]]
    value = objective(loss, penalty="").value(X, y, W)
    assert float(value) == pytest.approx(-(y * log_softmax(np.dot(X, W), axis=1)).sum() / 2)
    found = stability(objective(loss))
    assert found.sensitivity["weights"]["replace"] == "2*sqrt(2)*kappa/(lam*n)"


@pytest.mark.parametrize("classes", [2, pytest.param(10, marks=pytest.mark.sweep)])
def test_the_bound_is_the_same_for_any_number_of_classes(classes, tmp_path):
    report = check(objective(SOFTMAX, classes), only="stability")
    assert report.stability.bound == sympy.sympify("4*kappa**2/(lam*n)")
    assert rechecked(report.to_json(), tmp_path) == "confirmed"


def largest_move(of_one_row, classes, n, lam, random):
    """On one feature, between the optima of data that differ in a row, by a plain optimiser."""

    def fit(X, y):
        def cost(w):
            return np.mean([of_one_row(*row) for row in zip(y, np.outer(X, w), strict=True)])

        whole = lambda w: cost(w) + lam * w @ w / 2  # noqa: E731
        return minimize(whole, np.zeros(classes), method="SLSQP", tol=1e-12).x

    moves = []
    for _ in range(12):
        X, y = random.choice([-1.0, 0.0, 1.0], n), np.eye(classes)[random.integers(classes, size=n)]
        X[0], other = 1, np.vstack([np.eye(classes)[random.integers(classes)], y[1:]])
        moves.append(np.linalg.norm(fit(X, y) - fit(np.r_[-1, X[1:]], other)))
    return max(moves)


@pytest.mark.sweep
@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("loss", OF_ONE_ROW)
def test_no_sensitivity_falls_to_an_independent_solver(loss, classes):
    at = {"n": 6, "kappa": 1, "lam": 2}
    bound = stability(objective(loss, classes), at=at).at["weights"]["replace"]
    moved = largest_move(OF_ONE_ROW[loss], classes, 6, 2, np.random.default_rng(0))
    assert bound / 200 < moved <= bound * (1 + 1e-4)


@pytest.mark.parametrize("classes", [2, 3, pytest.param(10, marks=pytest.mark.sweep)])
def test_a_free_intercept_is_unstable_as_real_fits_show(classes, tmp_path):
    report = check(objective(SOFTMAX, classes, "X@W + W_0"), only="stability")
    found = report.stability
    assert found.status == "unstable" and "sum_squares(intercept)" in found.remedy["formula"]
    assert rechecked(report.to_json(), tmp_path) == "confirmed"
    rows = found.family["rows"]
    y = np.repeat(range(classes), [50 * row["per_repeat"] + row["once"] for row in rows])
    fits = [LogisticRegression(tol=1e-10).fit(np.zeros((len(k), 1)), k) for k in (y, y[:-1])]
    first, second = (fit.predict_log_proba([[0]])[0, -1] for fit in fits)
    assert 1 / 2 == sympy.Rational(found.family["gap"]).evalf() < first - second < math.log(2)


def test_the_family_of_a_rare_class_proves_nothing_of_another_objective(tmp_path):
    saved = check(objective(SOFTMAX, scores="X@W + b"), only="stability").to_json()
    saved["stability"] |= {"remedy": None, "alternatives": []}
    assert rechecked(saved, tmp_path) == "confirmed"
    formula = saved["objective"]["formula"]
    for change in (
        {"formula": formula + " + sum_squares(b)"},
        {"formula": formula + " + mean(sum(Z**2, axis=1))"},
        {"formula": formula + " - 2*lam*sum_squares(W)"},
        {"formula": formula + " + sum(sqrt(W - 1))"},
        {"subject_to": ["b <= 1", "b >= -1"]},
        {"loss": "1 - sum(y*softmax(p))"},
    ):
        edited = saved | {"objective": saved["objective"] | change}
        assert rechecked(edited, tmp_path) != "confirmed", change
    family = saved["stability"]["family"]
    for change in ({"per_repeat": 1}, {"once": 3}, {"y": ["1", "1", "0"]}):
        edited = family | {"rows": [*family["rows"][:-1], family["rows"][-1] | change]}
        assert (
            rechecked(saved | {"stability": saved["stability"] | {"family": edited}}, tmp_path)
            == "failed"
        )


def test_counterexamples_have_one_hot_labels(tmp_path):
    report = check(objective(SOFTMAX), only=["1ii", "2ii"])
    for name in report:
        labels = report[name].counterexample["after"]["y"]
        assert all(sorted(label) == ["0", "0", "1"] for label in labels)
    saved = check(objective(SOFTMAX, classes=None, tasks=3, labels=[0, 1]), only="1ii").to_json()
    saved["objective"] |= {"classes": 3, "labels": None}
    assert rechecked(saved, tmp_path) == "failed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": 1}, "from 2 to 32"),
        ({"labels": [0, 1, 2]}, "one-hot"),
        ({"tasks": 2}, "one-hot"),
        ({"classes": None}, "a score for each class"),
    ],
)
def test_what_does_not_go_with_classes_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        objective(SOFTMAX, **options)


def test_scipys_softmax_keeps_its_own_axis():
    X, W = [[1], [2]], [[1, 0]]
    value = Objective("sum(scipy.special.softmax(X@W)**2)", classes=2).value(X, np.eye(2), W)
    assert float(value) == pytest.approx(np.square(softmax(np.dot(X, W))).sum())


@pytest.mark.parametrize(
    ("formula", "norm", "more"),
    [
        ("mean(abs(X@w - y)) + lam*sum_squares(w)/2", "1/100", 2 * 0.01 / 0.5),
        ("mean(abs(X@w - y)) + lam*sum_squares(w)/2", "lam/n", 2 / 100),
        ("sum(abs(X@w - y)) + n*lam*sum_squares(w)/2", "1", 2 / 50),
    ],
)
def test_a_small_gradient_adds_twice_its_norm_over_the_modulus(formula, norm, more, tmp_path):
    ridge, at = Objective(formula, params={"lam": "1/2"}), {"n": 100, "kappa": 1}
    report = check(ridge, gradient_norm=norm, at=at)
    exact = stability(ridge, at=at).at["weights"]["replace"]
    assert report.stability.at["weights"]["replace"] == pytest.approx(exact + more)
    assert rechecked(report.to_json(), tmp_path) == "confirmed"
    assert rechecked(report.to_json() | {"gradient_norm": "10"}, tmp_path) == "failed"


def test_a_small_gradient_bounds_a_free_intercept():
    ridge = Objective("mean((X@w + intercept - y)**2) + sum_squares(w)/10")
    at = {"n": 10**12, "kappa": 1, "B": 1}
    bound = stability(ridge, gradient_norm=1, at=at, budget=0.2).at["weights"]["replace"]
    flattest = np.linalg.eigvalsh([[2.2, 2], [2, 2]])[0]  # where every row is 1
    assert 2 / flattest <= bound <= 20 / flattest


@pytest.mark.parametrize("penalty", ["sum(w**4)", "sum(abs(w)**1.5)", "w@w - norm1(w)/n"])
def test_a_small_gradient_bounds_nothing_without_strong_convexity(penalty):
    found = stability(Objective(f"mean(abs(X@w - y)) + {penalty}"), gradient_norm="1/n", budget=0.2)
    assert found.status != "stable" and found.sensitivity is None


def test_a_tolerance_may_name_a_parameter_and_a_step_may_not():
    ridge = Objective("mean(abs(X@w - y)) + lam*sum_squares(w)", params=["lam>0"])
    assert stability(ridge, suboptimality="lam/n**2").status == "stable"
    with pytest.raises(InputError, match="already has a meaning"):
        stability(ridge, steps=3, step_size="lam")
    with pytest.raises(InputError, match="two ways to stop"):
        stability(ridge, suboptimality=1, gradient_norm=1)


@pytest.mark.parametrize(
    "loss",
    [
        "np.sum(logsumexp(Z, axis=1, keepdims=True) - np.sum(y*Z, axis=1))",
        "sum(log(2*np.sum(exp(Z), axis=1, keepdims=True)) - Z[range(n), y])",
        "sum(logsumexp(Z, axis=1) - Z[range(n), y][:, None])",
    ],
)
def test_a_column_that_numpy_would_spread_over_a_vector_is_refused(loss):
    with pytest.raises(InputError, match="n-by-n"):
        objective(loss)


@pytest.mark.parametrize("weight", ["np.where(y == 2, 10, 1)", "(y == 1)", "(1 + y)", "mean(y)"])
def test_a_label_is_never_read_as_one_hot_where_it_may_be_a_number(weight):
    with pytest.raises(InputError, match="number of a class"):
        objective(f"mean({weight}*(logsumexp(Z, axis=1) - Z[range(len(y)), y]))")


def test_a_small_gradient_in_a_kernels_coefficients_bounds_nothing():
    machine = Objective("mean(pos(1 - y*(K@a))) + a@K@a", labels=[-1, 1])
    found = stability(machine, gradient_norm="1/n", budget=0.2)
    assert (found.status, found.sensitivity) == ("unknown", None)


def test_only_a_reduction_across_the_classes_keeps_a_column():
    loss = 'F.poisson_nll_loss(X@w, y, log_input=True, reduction="none")'
    assert Objective(f"mean(y*{loss})").value([[1]], [2], [0]) == 2


@pytest.mark.sweep
def test_softmax_with_no_penalty_has_optima_far_apart():
    found = stability(objective(SOFTMAX, penalty=""))
    assert found.status == "unstable" and not found.family["every_solver"]


@pytest.mark.sweep
def test_a_ridge_keeps_both_twins_and_an_l1_penalty_drops_one(tmp_path):
    sparse = objective(SOFTMAX, penalty=" + norm1(W)/10")
    assert check(sparse, only="irf")["irf"].status == "proved"
    report = check(objective(SOFTMAX, penalty=" + sum_squares(W)/10"), only="irf")
    assert report["irf"].status == "refuted"
    saved, path = report.to_json(), tmp_path / "report.json"
    path.write_text(json.dumps(saved))
    assert recheck(path).status == "confirmed"
    assert recheck(path, sparse).status != "confirmed"
    many = objective(SOFTMAX, penalty=" + sum_squares(W)/10", classes=10)
    assert check(many, only="irf")["irf"].status == "refuted"
