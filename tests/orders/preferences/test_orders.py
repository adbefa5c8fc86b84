"""An order that is Python code: what is refuted, and what must never be."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest

from docs.examples.my_order import fit_then_size, median_lasso
from orders import InputError, Order
from orders.axioms import OF_ANY_ORDER, ORDER_AXIOMS
from orders.fitting import containment
from orders.preferences import without_rounding
from proofs import audit, check, recheck
from tests.benchmarks import orders as benchmark

SEARCHED = [*ORDER_AXIOMS, *OF_ANY_ORDER]


def error(X, y, w):
    return np.abs(X @ w - y).sum()


def by_rank(rank):
    return Order(prefers=lambda X, y, w1, w2: rank(X, y, w2) <= rank(X, y, w1))


def refuted(order, **options):
    report = check(order, **{"only": SEARCHED, **options})
    assert {report[name].status for name in report} <= {"refuted", "unrefuted"}
    return {name for name in report if report[name].status == "refuted"}


def test_a_violation_is_tiny_and_its_script_and_its_report_replay_it(tmp_path):
    report = check(Order(score=median_lasso), only="1ii", expect={"1(ii)": "fails"})
    found = report["1ii"].counterexample
    assert (
        report.exit_status == 0 and len(found["after"]["X"]) == 2 and len(found["after"]["w1"]) == 1
    )
    subprocess.run([sys.executable, "-c", found["script"]], check=True)
    report.save(path := tmp_path / "report.json")
    assert recheck(path, Order(score=median_lasso)).status == "confirmed"
    assert recheck(path, Order(score=error)).status == "failed"
    assert "never runs code" in recheck(path).results[0].detail


@pytest.mark.sweep
def test_a_sound_order_gets_a_conditional_conclusion_and_no_proof(tmp_path):
    report = check(fit_then_size)
    assert {report[name].status for name in report} == {"unrefuted"} and len(list(report)) == 8
    assert (report.conclusion.status, report.stability) == ("conditional", None)
    assert "the order is transitive" in report.conclusion.assumes
    saved, path = report.to_json(), tmp_path / "report.json"
    path.write_text(json.dumps(saved))
    assert recheck(path).status == "confirmed"
    saved["conditions"]["1i"]["status"] = "proved"
    path.write_text(json.dumps(saved))
    assert recheck(path).status == "failed"


@pytest.mark.parametrize(
    ("order", "name"),
    [
        (Order(prefers=lambda X, y, u, v: error(X, y, v) <= error(X, y, u) + 1), "transitive"),
        (Order(prefers=lambda X, y, u, v: error(X, y, v) <= 1.01 * error(X, y, u)), "transitive"),
        (Order(prefers=lambda X, y, u, v: error(X, y, v) < error(X, y, u)), "reflexive"),
        # It shows only where the first criterion ties exactly.
        (by_rank(lambda X, y, w: (np.linalg.norm(X @ w - y), abs(w[0]))), "1iv"),
        (Order(score=lambda X, y, w: error(X, y, w) + np.abs(w).mean()), "1iii"),
        (Order(score=lambda X, y, w: error(X, y, w) + np.abs(X).max() * np.abs(w).sum()), "1i"),
    ],
)
def test_each_condition_can_be_refuted(order, name, tmp_path):
    report = check(order, only=name)
    assert report[name].status == "refuted" and f"Counterexample to {name[0]}" in repr(report)
    report.save(tmp_path / "report.json")
    assert recheck(tmp_path / "report.json", order).status == "confirmed"


@pytest.mark.sweep
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    "rank",
    [
        lambda X, y, w: error(X, y, w) / 3 + (0.1 * np.abs(w)).sum(),
        lambda X, y, w: np.float32(error(X, y, w) / 7) + np.abs(w.astype(np.float32) / 3).sum(),
        lambda X, y, w: (error(X, y, w) / 10, np.sqrt(np.abs(w)).sum()),
        lambda X, y, w: np.exp(error(X, y, w) * 3) * np.prod(1 + np.abs(w) / 3),
    ],
)
def test_rounding_raises_no_alarm(rank, seed):
    assert refuted(by_rank(rank), seed=seed) == set()


def test_a_prediction_that_floats_miss_is_no_perfect_row():
    misfits = Order(score=lambda X, y, w: np.count_nonzero(X @ w != y))
    assert refuted(misfits, only="1ii", examples=200) == set()


def test_rounding_is_seen():
    assert without_rounding(lambda: np.ones(2) / 4 + 1) is not None
    assert without_rounding(lambda: (np.ones(2) / 3).max()) is None


def test_irf_is_never_refuted_and_a_doubt_is_no_pass():
    ridge = Order(score=lambda X, y, w: np.square(X @ w - y).sum() + w @ w)
    report = check(ridge, only="irf", expect={"irf": "holds"})
    assert report["irf"].status == "unknown" and "seems not to be IRF" in report["irf"].reason
    assert report.exit_status == 3
    lasso = Order(score=lambda X, y, w: np.square(X @ w - y).sum() + np.abs(w / 10).sum())
    assert check(lasso, only="irf")["irf"].status == "unrefuted"


@pytest.mark.sweep
@pytest.mark.parametrize("name", benchmark.PLAIN[::4])
def test_a_catalog_entry_as_a_score_fails_the_axioms_of_its_formula(name):
    assert benchmark.difference(name, "score", seed=0) == set()


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (Order(score=lambda X, y, w: X.nothing), "raised AttributeError"),
        (Order(score=lambda X, y, w: sys.exit()), "raised SystemExit"),
        (Order(score=lambda X, y, w: np.nan if len(y) > 1 else 0), "returned NaN"),
        (Order(score=lambda X, y, w: np.r_[w, w]), "must be one number"),
        (Order(score=lambda X, y, w: np.random.rand()), "fix any seed"),
        (Order(prefers=lambda X, y, u, v: np.random.default_rng(0).random()), "True or False"),
        (Order(prefers=lambda X, y, u, v: None), "returned None"),
        (Order(prefers=lambda X, y, u, v: np.random.rand() < 0.9), "fix any seed"),
    ],
)
def test_a_faulty_function_gets_one_message(order, message):
    with pytest.raises(InputError, match=message):
        check(order)


def test_a_function_that_hangs_gets_one_message(monkeypatch):
    monkeypatch.setattr(containment, "LONGEST_FIT", 0.2)
    with pytest.raises(InputError, match=r"slow\(X, y, w\) hung"):
        check(Order(score=lambda X, y, w: time.sleep(60), name="slow"))


def test_a_time_out_is_no_pass():
    report = check(Order(score=error), examples=10**6, timeout=0.3)
    assert report.exit_status == 3 and report["1i"].cause == "out-of-time"


def test_arguments_tell_a_score_from_a_solver():
    def with_weight(X, y, w, lam):
        return error(X, y, w) + lam * np.abs(w).mean()

    report = check(with_weight, params={"lam": 2}, only="1iii")
    assert (report.order.kind, report["1iii"].status) == ("score", "refuted")
    solver = check(lambda X, y, lam: lam * X.T @ y, params={"lam": 2}, only="irf")
    assert solver.order is None and solver["irf"].status == "refuted"


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Order(), "either"),
        (lambda: Order(prefers=error), r"function of \(X, y, w1, w2\)"),
        (lambda: check(Order(score=error), at={"n": 10}), "objective"),
        (lambda: check(Order(score=error), only="stability"), "is not one of"),
        (lambda: audit(Order(score=error), np.eye(3), np.ones(3)), "fits nothing"),
    ],
)
def test_misuse_is_refused(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse()


@pytest.mark.parametrize(
    ("fit", "options", "seed"),
    [
        (
            lambda X, y, w: np.logaddexp(0, -y * (X @ w)).sum(),
            {"labels": [-1, 1], "loss": "log(1 + exp(-y*p))"},
            3,
        ),
        (lambda X, y, w: -np.exp(-np.square(X @ w - y).sum()), {}, 2),
    ],
)
def test_a_loss_that_is_absorbed_or_underflows_raises_no_alarm(fit, options, seed):
    def prefers(X, y, w1, w2):
        return (fit(X, y, w2), np.count_nonzero(w2)) <= (fit(X, y, w1), np.count_nonzero(w1))

    assert not refuted(Order(prefers=prefers, **options), only="2ii", seed=seed)


@pytest.mark.parametrize("one_in", [5, 10, 20])
def test_a_trimmed_loss_is_tried_on_enough_rows(one_in):
    def trimmed(X, y, w):
        return np.sort(np.abs(X @ w - y))[: len(y) - len(y) // one_in].sum() + np.abs(w).sum()

    assert refuted(Order(score=trimmed), only="1ii") == {"1ii"}


def test_an_exact_violation_needs_no_margin():
    def score(X, y, w):
        return 1e9 * np.count_nonzero(w) + np.square(X @ w - y).mean() + np.abs(w).sum()

    assert refuted(Order(score=score), only="1ii") == {"1ii"}


def test_a_conclusion_must_keep_what_it_assumes(tmp_path):
    order = Order(prefers=fit_then_size)
    saved, path = check(order).to_json(), tmp_path / "report.json"
    for assumes, status in ((saved["conclusion"]["assumes"], "confirmed"), ([], "failed")):
        saved["conclusion"]["assumes"] = assumes
        path.write_text(json.dumps(saved))
        assert recheck(path, order).status == status
