"""Step sizes that change with the number t of the step."""

import json

import pytest

from orders import InputError, Objective
from proofs import check, recheck
from tests.proofs.stability.simulating import Claim, attack_steps

LOGISTIC = Objective("mean(log(1 + exp(-y*(X@w)))) + norm1(w)/10", labels=[-1, 1])
SCHEDULES = {  # each with the most that a hundred steps add up to, by its integral
    "1/t": (lambda t: 1 / t, 5.606),
    "1/sqrt(t)": (lambda t: t**-0.5, 19),
    "2/(t + 3)": (lambda t: 2 / (t + 3), 6.997),
    "1/t**2": (lambda t: t**-2.0, 1.99),
    "1/(t + sqrt(t))": (lambda t: 1 / (t + t**0.5), 50),
}


def stability(size, **options):
    return check(LOGISTIC, steps="T", step_size=size, **options).stability


@pytest.mark.parametrize("size", SCHEDULES)
def test_the_bound_has_the_sum_of_the_steps(size):
    step, most = SCHEDULES[size]
    found = stability(size, at={"T": 100, "n": 2, "kappa": 1}).at["weights"]["remove"]
    assert sum(map(step, range(1, 101))) <= found == pytest.approx(most, abs=1e-3)


def test_a_saved_schedule_is_confirmed_and_is_not_taken_for_a_constant(tmp_path):
    report = check(LOGISTIC, steps="T", step_size="c/t", method="sgd")
    assert "log T" in report.stability.growth
    assert "t>0" not in report.stability.assumes
    for saved, status in (
        (report.to_json(), "confirmed"),
        (report.to_json() | {"schedule": False}, "failed"),
    ):
        (tmp_path / "saved.json").write_text(json.dumps(saved))
        assert recheck(tmp_path / "saved.json").status == status


@pytest.mark.parametrize("size", ["t", "t/100", "1/(1 + (t - 3)**2)"])
def test_a_schedule_that_rises_gets_no_bound(size):
    assert "first step was not shown to be the largest" in stability(size).reason


def test_t_has_no_second_meaning():
    with pytest.raises(InputError, match="only step_size may have it"):
        check(LOGISTIC, steps="t", step_size="1/t")
    with pytest.raises(InputError, match="both a name of yours and the number of the step"):
        check(
            Objective("mean((X@w - y)**2) + t*norm1(w)", params=["t>0"]), steps=9, step_size="1/t"
        )


@pytest.mark.sweep
@pytest.mark.parametrize("method", ["gradient", "sgd"])
def test_real_runs_stay_within_the_bound(method):
    claim = Claim(LOGISTIC, steps="3", step_size="eta/t", schedule=True, method=method)
    assert 0.05 < max(attack_steps(claim, seed) for seed in range(3)) <= 1


def test_the_growth_of_a_root_schedule_is_named():
    lasso = "sum_squares(X@w - y)/n + norm1(w)"
    report = check(lasso, steps="T", step_size="1/sqrt(t)", only="stability")
    assert "grows as sqrt(T). It still vanishes" in report.stability.growth


@pytest.mark.parametrize("penalty", ["mean(w**2)", "lam*norm1(w)/(2*m)", "norm1(w)/lam"])
def test_a_penalty_with_a_divisor_takes_the_proximal_step(penalty):
    formula, params = f"sum_squares(X@w - y)/n + {penalty}", ["lam>0"] if "lam" in penalty else []
    report = check(formula, params=params, steps=4, step_size="eta", only="stability")
    assert report.stability.status == "stable"
