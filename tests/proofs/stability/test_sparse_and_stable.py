"""A floor on the eigenvalues, early stopping and an inexact optimum."""

import json

import pytest
import sympy

from orders import InputError, Objective, catalog
from orders.support.budget import Budget
from proofs import check, recheck
from proofs.stability.deciding import bound_or_why_not
from proofs.stability.scope import Scope
from tests.proofs.stability.simulating import Claim, attack_optima, attack_steps

LASSO = Objective("sum_squares(X@w - y)/n + alpha*norm1(w)", params={"alpha": "1/4"})
SQUARES = Objective("sum_squares(X@w - y)/n")
L1_LOGISTIC = Objective(
    "mean(log(1 + exp(-y*(X@w)))) + norm1(w)/10", labels=[-1, 1], loss="log(1 + exp(-y*p))"
)
HUBER = Objective("mean(huber(X@w - y, 1)) + norm1(w)/10")
STOPPED, FLOOR = {"steps": "T", "step_size": "eta"}, {"min_eigenvalue": "sigma"}
WITH_GROWING_ITERATES = "4*B*T*eta*kappa**2*(sqrt(2)*sqrt(T)*sqrt(eta)*kappa + 1)/n"


def answer(objective, **options):
    return bound_or_why_not(objective, Scope(**options), None, Budget())


@pytest.mark.parametrize(
    ("objective", "options", "bound", "condition"),
    [
        (LASSO, STOPPED, "4*B*T*eta*kappa**2*(B*kappa/alpha + 1)/n", "eta ≤ kappa**(-2)"),
        (L1_LOGISTIC, STOPPED, "2*T*eta*kappa**2/n", "eta ≤ 8/kappa**2"),
        (HUBER, STOPPED, "4*T*eta*kappa**2/n", "eta ≤ kappa**(-2)"),
        (HUBER, {**STOPPED, "method": "sgd"}, "4*T*eta*kappa**2/n", "eta ≤ kappa**(-2)"),
        *(
            (
                each,
                FLOOR,
                "2*B*kappa**2*(n - 1)*(kappa/sqrt(sigma) + 1)/(n*(-kappa**2 + n*sigma))",
                "kappa**2 < n*sigma",
            )
            for each in (LASSO, SQUARES)
        ),
    ],
)
def test_the_bound_and_its_condition(objective, options, bound, condition):
    found = answer(objective, **options)
    assert (found.status, str(found.beta), found.assumes[-1]) == ("stable", bound, condition)


def test_how_fast_the_steps_may_grow():
    slow, fast = (answer(LASSO, steps=steps, step_size="eta") for steps in ("sqrt(n)", "n"))
    assert (slow.status, fast.status) == ("stable", "unknown")
    assert str(slow.beta) == "4*B*eta*kappa**2*(B*kappa/alpha + 1)/sqrt(n)"
    assert "grows as T. It still vanishes" in answer(LASSO, **STOPPED).growth
    squares = answer(SQUARES, **STOPPED)
    assert "T**(3/2)" in squares.growth and "n**(2/3)" in squares.growth
    assert str(squares.beta) == WITH_GROWING_ITERATES
    ridge = answer(catalog.get("ridge-mean"), steps="n", step_size="eta")
    assert ridge.status == "stable"
    assert str(ridge.beta) == "4*B*kappa**2*(kappa/sqrt(lam) + 1)*Min(1/(2*lam), eta*n)/n"


def test_sgd_does_not_descend_so_its_iterates_are_bounded_otherwise():
    found = answer(LASSO, **STOPPED, method="sgd")
    assert "T**(3/2)" in found.growth and str(found.beta) == WITH_GROWING_ITERATES


@pytest.mark.parametrize(
    ("objective", "options", "reason"),
    [
        (catalog.get("svm"), STOPPED, "kink"),
        (Objective("mean((X@w - y)**4)"), STOPPED, "curvature"),
        (catalog.get("lasso"), STOPPED, "step size is too large"),
        (LASSO, {"steps": "T", "step_size": "3/kappa**2"}, "step size is too large"),
        (
            Objective("mean((X@w + intercept - y)**2)"),
            {"steps": "5", "step_size": "2"},
            "too large",
        ),
        (Objective("sqrt(mean((X@w - y)**2))"), STOPPED, "one loss for each row"),
        (Objective("mean((X@w - y)**2) + norm0(w)"), STOPPED, "convex"),
        (catalog.get("lasso"), {"steps": "T", "step_size": "1/n", "method": "sgd"}, "a mean"),
        (Objective("mean((X@w + intercept - y)**2)"), FLOOR, "intercept"),
        (LASSO, {"min_eigenvalue": "sqrt(n)"}, "grows with n"),
        (HUBER, FLOOR, "strongly convex"),
        (catalog.get("svm"), {"suboptimality": "1/100"}, "does not vanish"),
    ],
)
def test_what_is_outside_the_rules_has_no_bound(objective, options, reason):
    found = answer(objective, **options)
    assert found.status == "unknown" and reason in found.reason


def test_a_step_that_is_too_large_for_the_given_data_is_unknown():
    found = check(LASSO, steps=5, step_size=1, at={"n": 100, "kappa": 2, "B": 1}).stability
    assert found.status == "unknown" and "too large at these values" in found.reason


def test_a_tolerance_is_in_the_units_of_the_formula_as_typed():
    def moved(formula):
        found = answer(Objective(formula), suboptimality="eps").sensitivity["weights"]["replace"]
        return sympy.sympify(found).subs({"eps": 4, "kappa": 1, "n": 100})

    assert moved("mean(abs(X@w - y)) + sum_squares(w)") == sympy.Rational(401, 100)
    assert moved("norm1(X@w - y) + n*sum_squares(w)") == sympy.Rational(41, 100)
    assert (
        answer(Objective("sqrt(mean(abs(X@w - y)) + w@w)"), suboptimality="1/n").sensitivity is None
    )


def test_an_unstable_verdict_under_a_floor_has_rows_that_meet_it(tmp_path):
    report = check("mean(abs(X@w - y)) + norm1(w)/n", min_eigenvalue=2)
    repeated = [row for row in report.stability.family["rows"] if row["per_repeat"]]
    assert all(float(row["x"][0]) ** 2 >= 2 for row in repeated)
    for floor, status in (("2", "confirmed"), ("1000", "failed")):
        (tmp_path / "r.json").write_text(json.dumps(report.to_json() | {"min_eigenvalue": floor}))
        assert recheck(tmp_path / "r.json").status == status


def test_the_report_says_what_it_is_about_and_leaves_the_conditions_out():
    report = check(
        LASSO, **STOPPED, method="sgd", at={"n": 99, "kappa": 1, "B": 1, "T": 5, "eta": 0.1}
    )
    assert "Stopped" in repr(report).partition("Stability")[0] and not report.conditions
    assert report.stability.at["generalisation"] is None and "SGD is random" in repr(report)


def test_an_unstable_objective_lists_its_alternatives():
    found = check(LASSO, only="stability").stability.alternatives
    assert [each["options"] for each in found] == [FLOOR, STOPPED]
    assert found[1]["bound"] == str(answer(LASSO, **STOPPED).beta)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 5}, "go together"),
        ({**STOPPED, "method": "momentum"}, "gradient or sgd"),
        ({"steps": 2.5, "step_size": 1}, "must be whole"),
        ({"steps": 5, "step_size": -1}, "above 0"),
        ({"min_eigenvalue": "alpha"}, "already has a meaning"),
        ({"steps": "N", "step_size": "eta"}, "already has a meaning"),
        ({"steps": "n_samples**2", "step_size": "eta"}, "already has a meaning"),
        ({"min_eigenvalue": "1 - n"}, "above 0"),
        ({"suboptimality": "__import__('os')"}, "In the suboptimality"),
        ({**STOPPED, "suboptimality": 1}, "Keep one"),
    ],
)
def test_a_bad_option_gets_one_message(options, message):
    with pytest.raises(InputError, match=message):
        check(LASSO, **options)


@pytest.mark.parametrize(
    ("formula", "let", "options"),
    [
        ("sum_squares(X@w - y)/n + norm1(w)", {"T": "n**2"}, {"steps": "T", "step_size": "eta"}),
        ("sum_squares(X@w - y)/M + norm1(w)", {"M": "n"}, {"min_eigenvalue": "1/M"}),
        ("sum_squares(X@w - y)/m + norm1(w)", {"m": "n", "n": "m"}, {"suboptimality": "1/n"}),
        ("sum_squares(X@w - y)/n + kappa*w@w", {"kappa": "1/n"}, {"suboptimality": "kappa"}),
        ("sum_squares(X@beta - y)/n + norm1(beta)", {}, {"steps": 3, "step_size": "beta"}),
    ],
)
def test_a_name_of_the_users_is_never_held_fixed_as_a_new_one(formula, let, options):
    with pytest.raises(InputError, match=r"already has a meaning|a name of yours"):
        check(Objective(formula, let=let), only="stability", **options)


def test_the_alternatives_avoid_the_users_names():
    given = Objective("sum_squares(X@w - y)/T + sigma*norm1(w)", let={"T": "n", "sigma": "1"})
    found = check(given, only="stability").stability.alternatives
    assert len(found) == 2
    assert not {"T", "sigma"} & {text for each in found for text in each["options"].values()}


ATTACKS = {
    "steps": (attack_steps, L1_LOGISTIC, {"steps": "4", "step_size": "eta"}),
    "sgd": (attack_steps, HUBER, {"steps": "2", "step_size": "eta", "method": "sgd"}),
    "floor": (attack_optima, SQUARES, FLOOR),
    "inexact": (
        attack_optima,
        catalog.get("ridge-mean").replace(params={"lam": 50}),
        {"suboptimality": "1"},
    ),
}


@pytest.mark.sweep
@pytest.mark.parametrize("method", ATTACKS)
def test_a_simulation_breaks_a_smaller_bound_and_not_the_real_one(method):
    attack, objective, options = ATTACKS[method]
    claim = Claim(objective, **options)
    assert max(attack(claim, seed) for seed in range(2)) <= 1
    for change in ("remove", "replace"):
        claim.proved.sensitivity["weights"][change] /= 20
    assert max(attack(claim, seed) for seed in range(2)) > 1
