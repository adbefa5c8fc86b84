"""Likelihoods, kernels and the other objectives that public code has."""

import pytest
import sympy

from orders import Objective
from orders.support.budget import Budget
from proofs import check
from proofs.stability.checker.families.family import Restriction
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import stable_answer
from proofs.stability.search.families.unstable import unstable_answer
from tests.proofs.stability.cases import AS_FOUND
from tests.proofs.stability.simulating import Claim, attack_optima

BOUNDS = {
    "negated-residual": "kappa**2/n",
    "scaled-data": "4*B*kappa**2*(2*kappa + 1)/n",
    "scaled-weights": "B*kappa**2*(kappa/2 + 1)/n",
    "gamma-penalised-intercept": "(kappa**2 + 1)*(B*exp((B + 1)*(kappa**2 + 1)) + 1)/n",
    "named-size": "B*kappa**2*(sqrt(2)*kappa/2 + 1)/n",
    "named-offset": "8*B*(kappa + 1)*(2*kappa**2 + 1)/n",
    "two-argument-max": "kappa**2/n",
    "conditional-expression": "2*kappa**2/n",
    "neighbours": "2*B*kappa**2*(kappa + 1)/n",
    "cross-entropy": "kappa**2/n",
    "cross-entropy-as-a-ratio": "kappa**2/n",
    "negative-binomial": "kappa**2*(2*B + r)/n",
    "softplus-poisson": "kappa**2*(B/log(1 + exp(-kappa**2*(B/log(2) + 1))) + 1)/n",
    "tweedie": "kappa**2*(B + 1)*exp(kappa*sqrt(B + 1)/2)/(2*n)",
    "reciprocal-margin": "kappa**2/n",
    "probit": "kappa**2*(kappa*sqrt(log(2)) + 1)/n",
    "kernel-svm": "kappa**2/(lam*n)",
    "entropy-on-the-simplex": "2*kappa**2/n",
    "weighted-sum-constraint": "kappa**2/n",
    "root-mean-square": "kappa*sqrt(sqrt(B)*kappa + B)/n**(1/4)",
}


def objective(name):
    return Objective(**AS_FOUND[name][1])


@pytest.mark.sweep
@pytest.mark.parametrize("name", AS_FOUND)
def test_the_listed_verdict(name):
    if AS_FOUND[name][0] == "stable":
        found = stable_answer(objective(name), Budget())
        assert str(found.beta) == BOUNDS[name]
    else:
        found = unstable_answer(objective(name), Budget().part(10))
    assert found.status == AS_FOUND[name][0]


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["probit", "entropy-on-the-simplex", "root-mean-square"])
def test_another_solver_stays_within_the_bound(name):
    assert attack_optima(Claim(objective(name)), seed=1, sizes=(2, 6)) <= 1


@pytest.mark.parametrize("penalty", ["sum(log(cosh(w)))", "sum(pos(w))", "max(w) - min(w)"])
def test_a_penalty_that_is_least_at_zero_adds_no_factor_in_m(penalty):
    found = stable_answer(Objective(f"mean((X@w - y)**2) + w@w + {penalty}"), Budget())
    assert str(found.beta) == "2*B*kappa**2*(kappa + 1)/n"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("with_indicators", "by_cases"),
    [
        ("r*(1/4 - (r < 0))", "where(r < 0, -3*r/4, r/4)"),
        ("abs(1/4 - (r < 0))*r**2", "where(r < 0, 3*r**2/4, r**2/4)"),
        (
            "(abs(r) <= 1)*r**2 + (abs(r) > 1)*(2*abs(r) - 1)",
            "where(abs(r) <= 1, r**2, 2*abs(r) - 1)",
        ),
    ],
)
def test_a_comparison_that_is_used_as_a_number_is_a_choice(with_indicators, by_cases):
    first, second = (
        stable_answer(Objective(f"mean({loss}) + w@w", let={"r": "y - X@w"}), Budget()).bound
        for loss in (with_indicators, by_cases)
    )
    point = {"kappa": 2, "B": 3, "n": 7}
    assert float(first.subs(point)) == pytest.approx(float(second.subs(point)))


def test_the_test_loss_may_use_a_comparison_too():
    pinball = Objective("mean(abs(X@w - y)) + w@w", loss="(y - p)*(1/4 - (y < p))")
    assert str(stable_answer(pinball, Budget()).beta) == "3*kappa**2/(4*n)"


def test_an_inexact_fit_may_move_a_free_intercept():
    ridge = Objective("mean((X@w + intercept - y)**2) + sum_squares(w)")
    found = check(ridge, only="stability", suboptimality="1/n**2").stability
    symbols = {symbol.name: symbol for symbol in found.bound.free_symbols}
    leading = sympy.limit(found.bound * symbols["n"], symbols["n"], sympy.oo)
    # Let every row be x = 1, y = 0. Then w = 2t with the intercept −3t scores 5t², which is within
    # 1/n² up to |t| = 1/(√5·n), and predicts −5t at x = −1. Two such fits differ by 2√5/n.
    assert leading.subs({"kappa": 1, "B": 0}) == 2 * sympy.sqrt(6)


def test_an_expectile_is_stable_at_every_level():
    loss = "abs(tau - (y < X@w))*(y - X@w)**2"
    found = stable_answer(Objective(f"mean({loss}) + w@w", params=["0<tau<1"]), Budget())
    assert "0<tau<1" in found.assumes


def test_groups_of_features_get_a_bound():
    grouped = Objective("mean(abs(X@w - y)) + sum(group_norms(w)) + sum_squares(w)", group_size=2)
    assert str(stable_answer(grouped, Budget()).beta) == "kappa**2/n"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("mean(abs(X@w - y)) - sum(entr(w))", {"subject_to": "w >= 0"}),
        ("mean(abs(X@w - y)) - sum(entr(w))", {"subject_to": "norm1(w) <= 1"}),
        ("mean(abs(X@w - y)) + sum(entr(w))", {"subject_to": ["w >= 0", "sum(w) == 1"]}),
        ("sqrt(sum_squares(X@w - y)) + w@w", {}),
        ("mean((X@w < y)*(y - X@w + 1)) + w@w", {}),
        ("mean((X@w < y)*(X@w - y)) + w@w", {}),
        ("mean((X@w < y)*(y - X@w) + (y <= X@w)) + w@w", {}),
        ("mean((X@w - y)**2)**(1/4) + w@w", {}),
        ("mean(ndtr(y*(X@w))) + w@w", {"labels": [-1, 1]}),
        ("mean(softplus(X@w) - y*log(softplus(X@w))) + w@w", {}),
        ("mean(abs(X@w - y)) + w@w - sum(j*sort(abs(w)))", {}),
    ],
)
def test_a_near_miss_gets_no_bound(formula, options):
    with pytest.raises(NotShown):
        stable_answer(Objective(formula, **options), Budget())


def test_steps_on_a_kernels_coefficients_are_not_steps_on_its_weights():
    with pytest.raises(NotShown, match="kernel machine"):
        stable_answer(Objective("mean((K@a - y)**2)"), Budget(), Scope(steps="5", step_size="eta"))


def test_a_kernels_family_spans_its_features_and_its_remedy_is_a_kernel_machine():
    found = check(objective("kernel-ridge-summed"), only="stability").stability
    assert found.remedy["formula"] == "sum_squares(K@a - y) + n*a@K@a"
    spanning, counts = Restriction(must_span=True), [(1, 0), (0, 1)]
    assert spanning.admits([(1,), (1,)], counts, 1, 8)
    assert not spanning.admits([(0,), (1,)], counts, 1, 8)


def test_a_power_below_two_is_less_convex_the_further_the_optimum_can_lie():
    # The radius is r = B^(2/3), so the modulus is (3/4)/√r, and the bound 2κ²/(modulus·n).
    found = stable_answer(Objective("mean(abs(X@w - y)) + sum(abs(w)**1.5)"), Budget())
    assert str(found.beta) == "8*B**(1/3)*kappa**2/(3*n)"
