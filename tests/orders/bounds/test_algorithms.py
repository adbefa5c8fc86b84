"""The certified algorithms, against cvxpy on the paper's own objectives."""

import random
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest

from orders import InputError
from orders.bounds import (
    ElasticNet,
    LeastSquares,
    LpRegularisation,
    MaximumEntropy,
    RelativeEntropy,
    SampleSpace,
    ShrunkMean,
    SoftMarginSVM,
    Subbagging,
    SVMRegression,
    duality,
)
from orders.formula.reals import Undecided

PRIOR = [0.25, 0.75]


def divergence(w):
    return cp.sum(cp.rel_entr(w, np.array(PRIOR)))


def absolute(p, y):
    return cp.abs(p - y)


def hinge(margin):
    return lambda p, y: cp.pos(margin - cp.multiply(2 * y - 1, p))


# Each learner at lam = 1/4, with its loss and its penalty.
OBJECTIVES = {
    "1": (SVMRegression(0.25, 0.125), lambda p, y: cp.pos(cp.abs(p - y) - 0.125), cp.sum_squares),
    "2": (SoftMarginSVM(0.25), hinge(1), cp.sum_squares),
    "3": (LeastSquares(0.25), lambda p, y: cp.square(p - y), cp.sum_squares),
    "4": (RelativeEntropy(0.25, PRIOR), lambda p, y: p, divergence),
    "5": (MaximumEntropy(0.25, PRIOR, gamma=0.25), hinge(0.25), divergence),
    "7": (LpRegularisation(0.25, 1.75), absolute, lambda w: cp.sum(cp.abs(w) ** 1.75)),
    "7, p = 3": (LpRegularisation(0.25, 3), absolute, lambda w: cp.sum(cp.abs(w) ** 3)),
    "8": (
        ElasticNet(0.25, 0.5, [0.5, 0.125], L=2),
        lambda p, y: 2 * cp.abs(p - y),
        lambda w: cp.abs(w) @ np.array([0.5, 0.125]) + 0.5 * cp.sum_squares(w),
    ),
}
EXACT = ["1", "2", "3", "8"]


def data_sets(count):
    """Few distinct entries, so that repeated, parallel and zero rows are common."""
    draw = random.Random(1)
    for _ in range(count):
        n = draw.randint(1, 7)
        X = [[draw.choice([-1, -0.5, 0, 1, 2]) for _ in range(2)] for _ in range(n)]
        yield X, [draw.randint(0, 1) for _ in range(n)]


def weights(learner, X, y):
    predict = learner.fit(X, y)
    return [predict([1, 0]), predict([0, 1])]


@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_optimum_agrees_with_cvxpy(name):
    learner, loss, penalty = OBJECTIVES[name]
    for X, y in data_sets(10):
        w = cp.Variable(2)
        cost = cp.sum(loss(np.array(X) @ w, np.array(y))) + 0.25 * len(X) * penalty(w)
        simplex = [cp.sum(w) == 1] if penalty is divergence else []
        cp.Problem(cp.Minimize(cost), simplex).solve(cp.CLARABEL)
        found = weights(learner, X, y)
        pairs = zip(found, w.value, strict=True)
        assert all(each.low - 2e-3 <= weight <= each.high + 2e-3 for each, weight in pairs)
        # Above p = 2 the penalty is flat at 0, and a certificate says little there.
        assert "p = 3" in name or all(each.high - each.low < 1e-3 for each in found)


@pytest.mark.parametrize("name", EXACT)
def test_quadratic_penalties_are_solved_exactly(name):
    for X, y in data_sets(100):
        assert all(each.is_exact for each in weights(OBJECTIVES[name][0], X, y))


@pytest.mark.parametrize("name", EXACT)
def test_a_wrong_answer_from_an_exact_solver_is_refused(name, monkeypatch):
    for solver in ("exact_slopes", "solve_definite"):
        monkeypatch.setattr(duality, solver, lambda _, items: [Fraction(0)] * len(items))
    with pytest.raises(Undecided):
        OBJECTIVES[name][0].fit([[1, 1]], [1])


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["5", "7", "7, p = 3"])
@pytest.mark.parametrize("error", [Fraction(1, 1000), Fraction(1)])
def test_a_wrong_answer_from_the_float_solver_only_widens_the_enclosure(name, error, monkeypatch):
    learner, solve = OBJECTIVES[name][0], duality.approximate_slopes
    truths = [weights(learner, X, y) for X, y in data_sets(20)]

    def towards_an_end(pieces, link):
        pairs = zip(solve(pieces, link), pieces, strict=True)
        return [slope + error * (piece.hinge.right - slope) for slope, piece in pairs]

    monkeypatch.setattr(duality, "approximate_slopes", towards_an_end)
    for truth, (X, y) in zip(truths, data_sets(20), strict=True):
        assert all(a.overlaps(b) for a, b in zip(weights(learner, X, y), truth, strict=True))


@pytest.mark.parametrize("kind", [SVMRegression, SoftMarginSVM, LeastSquares])
def test_a_gram_matrix_gives_what_its_features_give(kind):
    points, rows, y = np.array([[1, 0], [1, 2], [-1, 1], [2, 4]]), [0, 1, 2, 1], [1, 0, 1, 0]
    linear = kind("1/3").fit(points[rows], y)
    kernel = kind("1/3", gram=points @ points.T).fit([[row] for row in rows], y)
    assert [kernel([row]) for row in range(4)] == [linear(point) for point in points]


def test_subbagging_averages_over_all_subsets():
    bagged = Subbagging(ShrunkMean(2), 2)
    assert str(bagged.fit([[0]] * 4, [1, 1, 1, -1])([0])) == "1/4"
    assert bagged.base_stability(SampleSpace(points=[[0]], labels=[-1, 1])) == Fraction(1, 3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: LeastSquares(0), "lam must be above 0"),
        (lambda: LeastSquares(1, gram=[[1, 2], [2, 1]]), "semidefinite"),
        (lambda: LeastSquares(1, gram=[[0, 1], [1, 5]]), "semidefinite"),
        (lambda: LeastSquares(1, gram=[[1, 0], [1, 1]]), "symmetric"),
        (lambda: LeastSquares(1, gram=[[1]]).fit([[-1]], [0]), "row number"),
        (lambda: LeastSquares(1).fit([[1], [2]], [0]), "one label a row"),
        (lambda: LeastSquares(1).fit([[1]], [0])([1, 2]), "1 entries"),
        (lambda: SoftMarginSVM(1).fit([[1]], [-1]), "labels 0 and 1"),
        (lambda: LpRegularisation(1, 1), "p must be above 1"),
        (lambda: RelativeEntropy(1, [1, 1]), "sum to 1"),
        (lambda: RelativeEntropy(1, PRIOR).fit([[1]], [0]), "each hypothesis"),
        (lambda: ElasticNet(1, 1, [1]).fit([[1, 1]], [0]), "one weight for each"),
        (lambda: Subbagging(ShrunkMean(0), 3).fit([[0]], [0]), "0 subsets"),
    ],
)
def test_bad_input_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
