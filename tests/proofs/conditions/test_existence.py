"""The continuity, degree and growth that the proof of a minimiser's existence reads off a tree."""

from math import inf

import pytest

from orders import Objective
from orders.objective import problem_of
from orders.support.budget import Budget
from proofs.symbolic.all_sizes import any_data
from proofs.symbolic.existence import LOWER, UPPER, Analysis, prove_minimiser_exists

BOTH = f"{LOWER} {UPPER}"


def analysed(formula, **options):
    problem = problem_of(Objective(formula, **options))
    return Analysis(any_data(problem, Budget()).situation()), problem


@pytest.mark.parametrize(
    ("formula", "sides"),
    [
        ("sum(w*abs(w)) + exp(intercept) + sum(sign(y))", BOTH),
        ("sqrt(intercept**2)", BOTH),
        ("1/intercept", ""),
        ("entr(intercept)", BOTH),  # on its domain
        ("entr(1*(intercept < 1))", ""),
        ("where(intercept == 0, 1, -intercept*log(intercept))", ""),
        ("sign(intercept)", ""),
        ("intercept < 1", LOWER),
        ("intercept <= 1", UPPER),
        ("intercept == 1", UPPER),
        ("(intercept < 1) + (intercept <= 2)", ""),
        ("norm0(w) <= 1", UPPER),
        ("norm0(w) > 1", LOWER),
        ("norm0(w) < 1", ""),
        ("norm0(w) >= 1", ""),
        ("norm0(w) == 1", ""),
        ("norm0(w) <= (intercept < 1)", ""),
        ("abs(norm0(w) - 1)", ""),
        ("(n - 1)*norm0(w)", LOWER),
        ("(1 - n)*norm0(w)", UPPER),
        ("(n - 3/2)*norm0(w)", ""),
        ("intercept*norm0(w)", ""),
        ("norm0(w)*intercept", ""),
        ("where(n > 1, norm0(w), intercept)", LOWER),
        ("where(n > 1, norm0(w), -norm0(w))", ""),
        ("intercept < 1 and intercept > 0", LOWER),
        ("intercept < 1 and intercept >= 0", ""),
        ("not intercept < 1", UPPER),
        ("not intercept <= 1", LOWER),
        ("not norm0(w) <= 1", LOWER),
        ("where(intercept < 1, intercept > 0, 1)", ""),
        ("where(intercept <= 1, -(intercept >= 0), 0)", ""),
        ("where(intercept, 0, 1)", UPPER),
        ("where(intercept, intercept > 0, 0)", ""),
        ("where(intercept < 1, 2, 3/2)", LOWER),
        ("where(intercept <= 1, 2, 3/2)", UPPER),
        ("where(intercept == 1, 2, 3)", LOWER),
        ("where(intercept < 1, intercept, 1)", BOTH),
        ("where(intercept < 1, intercept, n - 1/2)", ""),
        ("where(intercept < 1, 0*log(n - 1), 0)", ""),
    ],
)
def test_continuity(formula, sides):
    analysis, problem = analysed(formula)
    assert analysis.continuity(problem.cost) == set(sides.split())


@pytest.mark.parametrize(
    ("formula", "degree", "is_quadratic"),
    [
        ("exp(n) + sum(y) + norm0(w) + sign(intercept)", 0, True),
        ("sum(diff(w)) + norm1(X@w) + max(descending(w))", 1, True),
        ("sum(w)*intercept + sum(w**2)", 2, True),
        ("sum(w**2)*intercept", 3, False),
        ("sum(w**3)", 3, False),
        ("sum(w**2)**3", 6, False),
        ("where(intercept < 1, intercept**2, intercept)", 2, True),
        ("where(intercept, 1, intercept**3)", 3, False),
        ("where(intercept, 1, 2)", 0, True),
        ("where(intercept**2 - 1, 1, 2)", inf, False),
        ("intercept**2 < 2", inf, False),
        ("abs(intercept**2 - 1)", inf, False),
        ("exp(intercept)", inf, False),
        ("intercept**-2", inf, False),
        ("abs(intercept)**(3/2)", inf, False),
        ("norm2(w) + norm0(w)", inf, True),
        ("sqrt(norm1(w))", inf, True),
        ("norm2(w) + intercept", inf, False),
        ("intercept + norm2(w)", inf, False),
        ("sum(w**2)**(-1/2)", inf, False),
        ("sqrt(sum(w**3))", inf, False),
    ],
)
def test_degree(formula, degree, is_quadratic):
    analysis, problem = analysed(formula)
    assert analysis.degree(problem.cost) == degree
    assert analysis.is_piecewise_quadratic(problem.cost) == is_quadratic


@pytest.mark.parametrize(
    ("formula", "directions"),
    [
        ("norm1(w) - n", "w"),
        ("sum(w**2) + intercept**4", "w intercept"),
        ("intercept**3", ""),
        ("intercept**-2", ""),
        ("intercept**0", ""),
        ("abs(intercept)**0", ""),
        ("abs(intercept)**(1/2)", "intercept"),
        ("abs(intercept)**(-1/2)", ""),
        ("log(1 + norm_inf(w))", "w"),
        ("sign(norm1(w))", ""),
        ("norm1(w) - abs(intercept)", ""),
        ("norm1(w) + intercept", ""),
        ("sum(log(abs(w)))", ""),
        ("n*norm1(w)/2", "w"),
        ("(n - 1)*norm1(w)", ""),
        ("-norm1(w)", ""),
        ("norm1(w)*abs(intercept)", ""),
        ("norm1(X@w + intercept - y)", "intercept"),
        ("abs(intercept + 1/sum(w))", ""),
        ("abs(intercept + abs(intercept))", ""),
        ("abs(1 + exp(intercept))", ""),
        ("abs((n - 1)*intercept)", ""),
        ("norm1(diff(y) + intercept)", ""),
        ("norm_inf(diff(y) + intercept)", ""),
    ],
)
def test_growth(formula, directions):
    analysis, problem = analysed(formula)
    assert analysis.growth(problem.cost) == {(kind, 0) for kind in directions.split()}


@pytest.mark.parametrize(
    ("formula", "is_bounded"),
    [
        ("sum((X@w)**2/2 - y*(X@w))", True),
        ("sum((X@w)**2/2 - y*(X@w))/n + norm1(w) - 1", True),
        ("sum(-y*(X@w)) + norm1(w)", False),
        ("-sum((X@w)**2/2 - y*(X@w))", False),
        ("sum((X@w)**2/2 - y*(X@w))*intercept", False),
        ("sum((X@w)**2/2 - y*(X@w)) - norm1(w)", False),
    ],
)
def test_a_bound_from_each_row(formula, is_bounded):
    analysis, problem = analysed(formula)
    assert analysis.is_bounded_by_rows(problem.cost) == is_bounded


@pytest.mark.parametrize(
    ("constraint", "is_confined"),
    [
        ("norm1(w) <= n", True),
        ("abs(w) <= 1", True),
        ("norm1(w) >= 1", False),
        ("norm1(w) < 1", False),
        ("norm1(w) != 1", False),
        ("norm1(w) <= intercept", False),
        ("norm1(w) <= diff(y)", False),
    ],
)
def test_confinement(constraint, is_confined):
    analysis, problem = analysed("0", subject_to=constraint)
    assert any(map(analysis.confines, problem.constraints)) == is_confined


@pytest.mark.parametrize(
    ("formula", "constraints", "exists"),
    [
        ("exp(norm1(w))", [], True),
        ("exp(norm1(w)) + exp(intercept)", [], False),
        ("exp(norm1(w)) + exp(abs(intercept))", [], True),
        ("exp(intercept)", ["norm1(w) <= 1"], False),
        ("sum(exp(w))", ["norm1(w) <= 1"], True),
        ("intercept + 1/2", ["intercept >= -1/2"], True),
        ("pos(intercept) + intercept", [], False),
        ("sum(w**2) + sum(w == 0)", [], False),
        ("norm1(w)", ["w > 0"], False),
        ("intercept", ["intercept >= exp(sum(w))"], False),
    ],
)
def test_every_direction_must_be_accounted_for(formula, constraints, exists):
    problem = problem_of(Objective(formula, subject_to=constraints))
    assert bool(prove_minimiser_exists(problem, Budget())) == exists
