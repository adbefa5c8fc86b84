"""One given order, and a user's own form of IRF, in a finite scope."""

import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from docs.examples.my_order import fit_then_size, median_lasso
from orders import InputError, Order, catalog
from orders.samples import identifies_redundant_features
from proofs import check_scope, recheck


def failing(report):
    return {name for name, each in report.conditions.items() if each.status != "holds-in-scope"}


def test_beta_and_the_pme_are_those_of_their_definitions():
    def score(X, y, w):
        return np.square(X @ w - y).sum() + np.abs(w).sum() / 2

    def optima(rows):
        X, y = np.array(rows)[:, :-1], np.array(rows)[:, -1]
        scores = {w: score(X, y, np.array(w)) for w in product(range(3), repeat=X.shape[1])}
        return [np.array(w) for w in scores if scores[w] == min(scores.values())]

    rows = list(product([0, 1], [0, 1], [0, 2]))
    beta = max(
        abs(abs(test[2] - u @ test[:2]) - abs(test[2] - v @ test[:2]))
        for kept, removed, test in product(rows, repeat=3)
        for u, v in product(optima([kept, removed]), optima([kept]))
    )
    pme = max(w[0] for row in product([0, 1], [0, 2]) for w in optima([row]))
    for order in (Order(score=score), "sum_squares(X@w - y) + norm1(w)/2"):
        report = check_scope("theorem1", order=order, labels="0,2")
        assert (report.beta, report.pme, failing(report)) == (beta, pme, set())
        assert report.status == "holds-in-scope" and pme > 0


def test_a_counterexample_is_an_instance_that_the_formula_fails():
    report = check_scope("theorem1", order="lasso-mean")
    assert failing(report) == {"1ii"}
    value, found = catalog.get("lasso-mean").value, report.conditions["1ii"].counterexample
    holds = [
        value(s["X"], s["y"], s["w2"]) <= value(s["X"], s["y"], s["w1"]) for s in found.values()
    ]
    assert holds == [True, False]


@pytest.mark.parametrize(
    ("order", "names"),
    [
        (fit_then_size, set()),
        (median_lasso, {"1ii"}),
        (lambda X, y, u, v: abs(X @ v - y).sum() <= abs(X @ u - y).sum() + 1, {"transitive"}),
        (lambda X, y, w: abs(X @ w - y).sum() + abs(w[0]) / 2, {"1iv"}),
        (lambda X, y, w: -np.count_nonzero(w), {"irf"}),
    ],
)
def test_which_hypotheses_fail(order, names):
    report = check_scope("theorem1", order=order)
    assert failing(report) == names and "β = " in repr(report)
    assert all(report.conditions[name].counterexample for name in names)


def test_rounding_refutes_nothing():
    def score(X, y, w):
        return (0.1 * np.abs(X @ w - y)).sum() + (0.1 * w).sum()

    for order in (Order(score=score), lambda X, y, u, v: score(X, y, v) <= score(X, y, u)):
        report = check_scope("theorem1", order=order, weights="0,1,2,3")
        assert "refuted" not in {each.status for each in report.conditions.values()}


def test_recheck_tries_the_order_again(tmp_path):
    path, saved = tmp_path / "report.json", check_scope("sharp1", order="lad-lasso").to_json()
    for changes, status in (({}, "confirmed"), ({"beta": str(Fraction(1, 7))}, "failed")):
        path.write_text(json.dumps(saved | changes))
        assert recheck(path).status == status
    check_scope("sharp1", order=fit_then_size).save(path)
    assert (recheck(path).status, recheck(path, fit_then_size).status) == ("unknown", "confirmed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "lasso-intercept"}, "no intercept"),
        ({"order": lambda X, y: X.T @ y}, "is a solver"),
        ({"order": "sum(1/w)"}, "not defined"),
        ({"order": lambda X, y, w: np.nan}, "returned NaN"),
        ({"order": fit_then_size, "features": 2, "samples": 2}, "past the limit"),
        ({"irf": lambda X, w: None}, "not True or False"),
        ({"irf": lambda X, w: True, "without": ["irf"]}, "keep IRF in"),
    ],
)
def test_what_cannot_be_tried_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        check_scope("theorem1", **options)


@pytest.mark.parametrize(
    ("identifies", "status"),
    [
        (lambda X, w: identifies_redundant_features(X.tolist(), w), "holds-in-scope"),
        (lambda X, w: np.count_nonzero(w) <= 1, "holds-in-scope"),
        (lambda X, w: True, "refuted"),
        (lambda X, w: len(X) < 2, "vacuous"),
    ],
)
def test_an_own_form_of_irf(identifies, status, tmp_path):
    report = check_scope("theorem1", irf=identifies)
    assert report.status == status
    report.save(tmp_path / "report.json")
    assert recheck(tmp_path / "report.json").status == "unknown"


def by_gram(X, y, w):
    return w @ X.T @ X @ w - 2 * y @ X @ w + 0.1 * np.abs(w).sum()


def by_error_then_size(X, y, w):
    return 1e12 * np.square(X @ w - y).sum() + np.count_nonzero(w)


@pytest.mark.parametrize(
    ("score", "formula", "scope"),
    [
        (by_error_then_size, "1e12*sum_squares(X@w - y) + norm0(w)", {}),
        (by_gram, "sum_squares(X@w - y) + norm1(w)/10", {"weights": "0,0.5", "labels": "0,0.3"}),
    ],
)
def test_a_score_has_the_ties_of_its_formula(score, formula, scope):
    code, exact = (check_scope("theorem1", order=o, **scope) for o in (Order(score=score), formula))
    assert (code.beta, code.pme, failing(code)) == (exact.beta, exact.pme, failing(exact))


def test_no_beta_is_given_that_rests_on_a_doubtful_tie():
    def in_float32(X, y, w):
        X, y, w = (each.astype(np.float32) for each in (X, y, w))
        return np.abs(X @ w - y).sum() + np.abs(w).sum()

    with pytest.raises(InputError, match="which rounding hides"):
        check_scope("theorem1", order=Order(score=in_float32), weights="0,0.3,0.6", labels="0,0.7")


@pytest.mark.parametrize("is_met", [True, False])
def test_an_order_is_held_to_an_own_form_of_irf(is_met):
    report = check_scope("theorem1", order=catalog.get("lasso"), irf=lambda X, w: is_met)
    assert ("irf" in failing(report)) != is_met


def test_an_order_that_never_errs_has_a_pme_of_zero():
    report = check_scope("theorem1", order=Order(score=lambda X, y, w: float(np.abs(w).sum())))
    assert (report.beta, report.pme) == (0, 0)
