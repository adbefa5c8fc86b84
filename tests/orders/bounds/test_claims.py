"""A user's own algorithm and bound, and the generalisation bound."""

import math
import os
import time
from fractions import Fraction

import numpy as np
import pytest
import sympy

from orders import InputError, catalog
from orders.bounds import (
    LeastSquares,
    SampleSpace,
    ShrunkMean,
    SoftMarginSVM,
    assert_bound,
    attack_bound,
    generalisation_bound,
)

CONSTANT = SampleSpace(points=[[1]], label_range=(0, 1))
N = sympy.Symbol("n")


def mean(X, y):
    """With labels in [0, 1], its βₙ is exactly 1/n."""
    return [y.mean()]


@pytest.mark.parametrize(
    ("algorithm", "bound"),
    [(mean, lambda n: Fraction(1, n)), (ShrunkMean(0), lambda n: 1 / n), (ShrunkMean(0), 1 / N)],
)
def test_a_tight_bound_raises_no_false_alarm(algorithm, bound):
    verdict = assert_bound(algorithm, CONSTANT, bound, examples=60)
    assert 0.95 < verdict.closest <= 1


def test_a_false_bound_fails_the_test_and_shows_the_data():
    with pytest.raises(AssertionError, match=r"(?s)refuted: the gap 0\.5 exceeds.*X: .*removed"):
        assert_bound(mean, CONSTANT, lambda n: 0.9 / n)


def test_a_wrong_rate_is_found_at_large_n():
    verdict = attack_bound(mean, CONSTANT, 10 / N**2)
    assert len(verdict.counterexample["y"]) > 10


def test_the_loss_is_a_formula():
    assert attack_bound(mean, CONSTANT, 1 / N, loss="(y - p)**2").status == "refuted"
    assert_bound(mean, CONSTANT, 2 / N, loss="(y - p)**2", examples=50)


def test_an_estimator_is_attacked_as_it_is():
    from sklearn.linear_model import Lasso

    lasso = Lasso(alpha=0.01, fit_intercept=False)
    assert attack_bound(lasso, SampleSpace(), 4 / N, sizes=[16]).status == "refuted"


def test_an_algorithm_that_trusts_its_first_row_is_caught():
    assert attack_bound(lambda X, y: [y[0]], CONSTANT, 2 / N).counterexample["removed"] == 0


def test_a_gram_matrix_is_attacked_through_its_row_numbers():
    svm = SoftMarginSVM(1, gram=[[1, 0.5], [0.5, 1]])
    space = SampleSpace(points=[[0], [1]], labels=[0, 1])
    assert attack_bound(svm, space, 1 / (2 * N)).status == "refuted"
    assert_bound(svm, space, 1 / N, examples=50)


def test_a_violation_with_very_long_fractions_still_replays():
    learner = LeastSquares(Fraction(10**60 + 1, 10**60))
    assert attack_bound(learner, CONSTANT, 0.001).status == "refuted"


def test_a_time_out_never_passes():
    with pytest.raises(AssertionError, match="unknown: out of time"):
        assert_bound(lambda X, y: time.sleep(60), CONSTANT, 1, timeout=0.3)


def test_an_algorithm_that_raises_is_undecided():
    verdict = attack_bound(lambda X, y: 1 / 0, CONSTANT, 1, examples=10)
    assert verdict.status == "unknown"
    assert "ZeroDivisionError" in verdict.reason


def test_a_violation_that_does_not_replay_is_undecided():
    verdict = attack_bound(
        lambda X, y: [len(y) * np.float64(os.getpid())], CONSTANT, 1, tolerance=0
    )
    assert verdict.status == "unknown"
    assert "did not replay" in verdict.reason


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: attack_bound(catalog.get("mcp"), CONSTANT, 1), "cvxpy cannot"),
        (lambda: attack_bound(mean, [0, 1], 1), "SampleSpace"),
        (lambda: attack_bound(mean, CONSTANT, "1/n"), "function of n"),
        (lambda: attack_bound(mean, CONSTANT, math.nan), "no finite number"),
        (lambda: attack_bound(mean, CONSTANT, -1), "at least 0"),
        (lambda: attack_bound(mean, CONSTANT, lambda n: 1 / (n - 2)), "no value at n = 2"),
        (lambda: attack_bound(mean, CONSTANT, sympy.Symbol("c") / N), "symbol c"),
        (lambda: attack_bound(mean, CONSTANT, 1, sizes=[1]), "from 2"),
        (lambda: attack_bound(mean, CONSTANT, 1, examples=0), "at least 1"),
        (lambda: attack_bound(ShrunkMean(0), CONSTANT, 1, loss="y"), "its own loss"),
        (lambda: SampleSpace(radius=1, entry_range=(0, 1)), "exclude each other"),
        (lambda: SampleSpace(label_range=(1, 0)), "lower end"),
        (lambda: generalisation_bound(0, 1, 10, 1), "below 1"),
        (lambda: generalisation_bound(-1, 1, 10, 0.1), "beta"),
        (lambda: generalisation_bound(0, 1, 0, 0.1), "n must"),
        (lambda: generalisation_bound(0, 1, 10, 0.1, training_loss=2), "at most M"),
    ],
)
def test_bad_input_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_the_generalisation_bound():
    found = generalisation_bound(beta=1e-4, M=2, n=10_000, delta=0.05, training_loss=0.1)
    assert found.excess == pytest.approx(2e-4 + 6 * math.sqrt(math.log(20) / 20_000))
    assert found.risk == pytest.approx(found.excess + 0.1)
    assert not found.vacuous
    assert generalisation_bound(1e-4, 2, 10_000, 0.05, training_loss=1.95).vacuous


def test_a_constant_beta_makes_it_vacuous_as_n_grows():
    assert not generalisation_bound(0.01, 1, 100, 0.05).vacuous
    assert "vacuous" in str(generalisation_bound(0.01, 1, 10_000, 0.05))
