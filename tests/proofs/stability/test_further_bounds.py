"""Bounds beyond one strongly convex penalty of a fixed weight."""

import math

import pytest
import sympy

from orders import Objective
from orders.support.budget import Budget
from proofs import check
from proofs.stability.checker.bounds.arithmetic import ONE, ZERO
from proofs.stability.checker.bounds.setting import P
from proofs.stability.checker.bounds.terms import make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import stable_answer
from proofs.stability.search.bounds.logic import new_prover
from proofs.stability.search.bounds.signs import reduced
from proofs.stability.symbols import Symbols
from tests.proofs.stability.simulating import Claim, attack_optima

FREE = "X@w + intercept - y"
# Each with its bound at n = 100, with 1 for every other symbol
STABLE = {
    f"mean(log(cosh({FREE}))) + w@w": 99.5,
    f"mean(sqrt(1 + ({FREE})**2)) + w@w": 3.66,
    f"mean(abs({FREE})**(3/2)) + w@w": 0.44,
    f"mean(({FREE})**2) + w@w + intercept**2/n": 0.481,
    f"mean(abs({FREE})) + w@w + sqrt(n)*intercept**2": 0.0909,
    f"mean(abs({FREE})) + sum(abs(w)**3) + intercept**2": 0.523,
    f"mean(abs({FREE})) + sum(abs(w)**(3/2)) + intercept**2": 0.101,
    "mean(abs(X@w - y)) + w@w + sum(minimum(abs(w), 1))/n": 0.211,
    "mean(abs(X@w - y)) + w@w + sum(minimum(abs(w - 1), 1))/n": 0.294,
    "mean(abs(X@w - y)) + w@w + sum(j*sort(abs(w)))": 0.01,
    "mean(abs(X@w - y)) + sum(w**2/j) + sum(log(cosh(w)))": 0.01,
    "mean((X@w - y)**2) + (w@w)**2 | sum(w) == 1": 0.464,
}


def objective(text):
    formula, *constraints = text.split(" | ")
    return Objective(formula, subject_to=constraints)


@pytest.mark.sweep
@pytest.mark.parametrize("text", STABLE)
def test_the_bound_and_that_another_solver_stays_within_it(text):
    found = stable_answer(objective(text), Budget())
    value = found.bound.subs({"n": 100, "m": 1, "kappa": 1, "B": 1})
    assert float(f"{float(value):.3g}") == STABLE[text]
    assert attack_optima(Claim(objective(text)), seed=1, sizes=(2, 6)) <= 1


@pytest.mark.parametrize(
    "formula",
    [
        f"mean(huber({FREE}, 1)) + w@w",  # flat between two far labels
        f"mean(abs({FREE})) + w@w + intercept**2/n",
        "mean(exp(X@w + intercept) - y*(X@w + intercept)) + w@w",  # no optimum if every y is 0
        "mean(softplus(X@w + intercept - y)) + w@w",  # curved, but it only rises
        "mean(abs(X@w - y)) + w@w + sum(minimum(abs(w), 1))",
        "mean(abs(X@w - y)) + w@w - sum(abs(w)**3)/n",  # no optimum
        "mean(abs(X@w - y)) + w@w + sum(w >= 0)/n",  # none on blank rows
        "mean(abs(X@w - y)) + w@w + sum(sort(abs(w))/j)",
        f"mean(ndtr(1)*abs({FREE})) + w@w",  # with numbers that sympy is not given
        f"mean(abs({FREE})*(exp(1) > 2)) + w@w",
    ],
)
def test_a_step_away_there_is_no_bound(formula):
    with pytest.raises(NotShown):
        stable_answer(Objective(formula), Budget().part(1))


def test_a_loss_modulus_is_finite_where_every_residual_is_zero():
    blank = Objective(f"mean(abs({FREE})**(3/2)) + w@w", labels=[0])
    steps = check(blank, only="stability").stability.steps
    assert any("has the modulus of convexity 3/4 where" in each for each in steps)


@pytest.mark.sweep
def test_the_report_says_what_a_fading_penalty_is_left_out_of():
    report = check("mean(abs(X@w - y)) + w@w + sum(sqrt(abs(w)))/n", only="stability")
    assert "F[1](u) = (1/n)·Σ_rows |p(u) - y| + ‖u‖²" in " ".join(report.stability.steps)
    assert r"$\hat w$ minimises ${F}_{1}(u)$" in report.to_latex()


@pytest.mark.sweep
def test_a_concave_penalty_gets_a_remedy_with_a_plain_bound():
    remedy = check("mcp", only="stability").stability.remedy
    ones = dict.fromkeys(("B", "kappa", "lam", "ridge"), 1)
    bound = sympy.sympify(remedy["bound"]).subs(ones | {"m": 16, "n": 101})
    assert remedy["formula"].endswith("n*ridge*sum_squares(w)")
    assert bound == sympy.Rational(2, 10) + 2 / sympy.sqrt(101) + sympy.Rational(4, 101)


def test_a_radius_comes_from_the_least_value_of_poissons_loss():
    poisson = Objective("mean(exp(X@w) - y*(X@w)) + sum_squares(w)/10", labels="0<=y<=10")
    at = check(poisson, only="stability", at={"n": 300, "kappa": 1}).stability.at
    radius = math.sqrt(10 * (1 + 10 * math.log(10) - 10))
    assert at["loss"]["remove"] == pytest.approx(10 * (math.exp(radius) + 10) / 300)


def test_a_modulus_is_read_back_as_it_was_proved():
    formula = "mean((y - X@w)**2)/2 + lam*sum(v*((1 - alpha)/2*w**2 + alpha*abs(w)))"
    weighted = Objective(formula, params=["lam>0", "0<=alpha<1", "v[j]>0"])
    assert check(weighted, only="stability").stability.status == "stable"


def test_a_minimum_vanishes_if_any_of_its_terms_does():
    summed = Objective("sum(log(1 + exp(-y*(X@w)))) + sum_squares(w)", labels=[-1, 1])
    assert check(summed, steps="T", step_size="1/n").stability.status == "stable"
    assert check(summed, steps="n", step_size="1/n").stability.status == "unknown"


def test_generalisation_uses_the_bound_for_replacing_a_row():
    svm = Objective("mean(pos(1 - y*(X@w))) + sum_squares(w)/100", labels=[-1, 1], loss="hinge")
    at = check(svm, only="stability", at={"n": 10_000, "kappa": 1}).stability.at
    deviation = math.sqrt(math.log(20) / 20_000)
    assert at["generalisation"] == pytest.approx(0.01 + (200 + at["largest_loss"]) * deviation)


def test_cross_entropy_with_soft_labels_is_lipschitz_by_one():
    loss = "-mean(y*log(sigmoid(X@w)) + (1 - y)*log(1 - sigmoid(X@w)))"
    soft = Objective(f"{loss} + lam*sum_squares(w)/2", params=["lam>0"], labels="0<=y<=1")
    at = check(soft, only="stability", at={"n": 100, "kappa": 1, "lam": 1}).stability.at
    assert at["loss"]["remove"] == pytest.approx(0.02)


@pytest.mark.sweep
def test_many_concave_terms_are_outweighed_one_by_one():
    """Their slopes have nine divisors, and the last kink lies beyond the grid of guesses."""
    logs = " + ".join(f"sum(log(1 + abs(w - {k})))/{k}" for k in range(1, 10))
    ridge = Objective(f"mean((X@w - y)**2) + {logs} + 100*sum_squares(w)")
    assert stable_answer(ridge, Budget().part(2)).status == "stable"


def test_clearing_many_divisors_is_counted_and_given_up():
    budget = Budget()
    prover = new_prover(Symbols(Objective("mean(abs(X@w - y))"), Scope()).setting, budget)
    quotients = [ONE / make("exp", P * k) for k in range(1, 15)]
    few = sum(quotients[:3], ZERO)
    assert len(reduced(prover, few, [])[0]) == 3 and budget.spent < 0.01
    with pytest.raises(NotShown, match="too large to multiply out"):
        reduced(prover, sum((ONE / (ONE + each) for each in quotients), ZERO), [])
    assert 0.5 <= budget.spent < 1
