"""The answer that `check` gives first."""

import copy
import json
from functools import cache

import numpy as np
import pytest
import sympy
from sklearn.linear_model import Lasso, Ridge

from orders import InputError, Objective, catalog
from orders.support.budget import Budget
from proofs import check, recheck
from proofs.stability import deciding
from proofs.stability.answer import in_own_parameters
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import stable_answer
from proofs.testing import Refuted, parametrize_with_axioms
from tests.proofs.stability.cases import BOUNDS, CORE, FURTHER
from tests.proofs.stability.crosscheck import crosscheck
from tests.proofs.stability.grammar import random_objective
from tests.proofs.stability.refitting import fit, keeps_its_gap

CASES = {**CORE, **FURTHER}
NEVER = Budget()


def objective(name):
    return Objective(**CASES[name][1])


@cache
def report(name):
    return check(objective(name), conditions=["stability"])


def answer(formula, **options):
    return check(Objective(formula, **options), conditions=["stability"]).stability


@pytest.mark.sweep
@pytest.mark.parametrize("name", CASES)
def test_a_bound_is_proved_of_the_stable_ones_alone(name):
    if CASES[name][0] == "stable":
        assert str(stable_answer(objective(name), NEVER).bound) == BOUNDS[name]
    else:
        with pytest.raises(NotShown):
            stable_answer(objective(name), NEVER)


@pytest.mark.sweep
@pytest.mark.parametrize("name", [name for name in CORE if CORE[name][0] == "unstable"])
def test_a_family_keeps_its_gap_under_another_solver(name):
    found = report(name).stability
    assert found.status == "unstable"
    assert name == "mcp-weak-ridge" or keeps_its_gap(objective(name), found.family)


@pytest.mark.parametrize("name", ["svm", "svr", "logistic"])
def test_the_classical_bound(name):
    assert report(name).stability.bound == sympy.sympify("kappa**2/(lam*n)")


@pytest.mark.parametrize("name", ["lasso-mean", "lasso-mean-intercept"])
def test_the_lasso_moves_every_solver(name):
    assert report(name).stability.family["every_solver"]


@pytest.mark.sweep
def test_remedies():
    changes = {
        name: report(name).stability.remedy["changes"]
        for name in ("ridge", "lasso-mean", "svm-intercept")
    }
    assert changes == {"ridge": ["grow"], "lasso-mean": ["ridge"], "svm-intercept": ["intercept"]}
    assert "ElasticNet(" in in_own_parameters(Lasso(), ["ridge"])
    assert "Ridge(alpha=alpha*n)" in repr(check(Ridge(), conditions=["stability"]))


def test_a_remedy_keeps_the_spelling():
    found = answer("cp.Minimize(cp.sum_squares(X @ beta - y) / n + cp.norm1(beta))")
    assert found.remedy["formula"].endswith("cp.norm1(beta) + ridge*sum_squares(beta)")


@pytest.mark.sweep
def test_a_range_is_covered_whole_or_one_value_is_named():
    found = answer("sum_squares(X@w - y) + lam*n*sum_squares(w) + norm1(w)/2", params=["lam>=0"])
    assert (found.status, found.family["params"]) == ("unstable", {"lam": "0"})


def test_a_parameter_may_have_one_of_our_names():
    found = answer("mean((X@w - y)**2) + kappa*B*sum_squares(w)", params=["kappa>0", "B=2"])
    assert {symbol.name for symbol in found.bound.free_symbols} == {"R", "Y", "kappa", "B", "n"}
    assert str(found.bound) == "2*R**2*Y*(1 + R/(sqrt(B)*sqrt(kappa)))/(B*kappa*n)"
    assert "R is the bound on" in found.reason


def test_unknown_names_the_step_and_the_way_on():
    found = answer("sum(abs(diff(X@w - y)))/n + sum_squares(w)")
    assert (
        found.status == "unknown" and "reads the data" in found.reason and "witness" in found.reason
    )


def test_a_root_of_a_higher_power_is_no_norm():
    given = Objective("mean(abs(X@w - y)) + w@w", loss="sqrt((y-p)*(y-p)*(y-p)*(y-p))")
    assert "B" in str(stable_answer(given, NEVER).bound)  # a square is Lipschitz only near 0


@pytest.mark.parametrize(
    "term", ["sum(w**2*(1 + sum(diff(j))))", "sum(X@w*sum(diff(y)))", "sum(diff(v))*w@w"]
)
def test_a_rearranged_constant_is_no_trouble(term):
    formula = f"mean((X@w - y)**2) + {term}"
    found = deciding.bound_or_why_not(Objective(formula, params=["v[j]>0"]), Scope(), None, NEVER)
    assert found.status == "unknown" and found.reason


def test_both_verdicts_at_once_give_neither(monkeypatch):
    wrong = report("svm").stability
    monkeypatch.setattr(deciding, "bound_or_why_not", lambda *_: wrong)
    both = check("ridge", conditions=["stability"])
    assert (both.stability.status, both.stability.cause, both.exit_status) == (
        "unknown",
        "contradiction",
        3,
    )


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("given", "edit"),
    [
        (
            Objective("sum_squares(X@w - y) + sum(v*w**2)", params={"v": [1, 2]}),
            lambda saved: saved["family"]["params"].update(v=["1000000"]),
        ),
        (
            Objective("sum_squares(X@w - y)/n", subject_to=["norm1(w) <= 1"]),
            lambda saved: saved["family"]["optima"]["without"].update(w=["2"]),
        ),
        (catalog.get("lasso"), lambda saved: saved.update(status="Stable")),
        (catalog.get("lasso"), lambda saved: saved.update(status="unknown")),
    ],
    ids=["vector", "infeasible optimum", "misspelt status", "other status"],
)
def test_a_false_report_is_not_confirmed(given, edit, tmp_path):
    fields = check(given, only=["stability"]).to_json()
    for expected in ("confirmed", "failed"):
        (tmp_path / "report.json").write_text(json.dumps(fields))
        assert recheck(tmp_path / "report.json").status == expected
        edit(fields["stability"])


def test_eulers_number_and_a_parameter_called_e_stay_apart():
    found = answer("exp(1)*mean(y*(X@w)) + E*sum_squares(w)", params=["E>0"])
    assert str(found.bound) == "E*B*kappa**2/(E_*n)" and "E_ is the parameter E" in found.reason


@pytest.mark.sweep
def test_a_remedy_costs_irf_only_where_there_was_one():
    costs = [
        check(name, only=["stability", "irf"]).stability.remedy["cost"]
        for name in ("ridge", "lasso")
    ]
    assert "no IRF to lose" in costs[0] and costs[1].startswith("The cost is IRF")


@pytest.mark.sweep
def test_recheck_derives_bounds_and_families_again(tmp_path):
    def status(name, edit=lambda _: None):
        fields = copy.deepcopy(report(name).to_json())
        edit(fields["stability"])
        (tmp_path / "report.json").write_text(json.dumps(fields))
        return recheck(tmp_path / "report.json").status

    assert status("svm") == status("ridge") == "confirmed"
    assert status("svm", lambda s: s.update(bound="1/n**2")) == "failed"
    assert status("ridge", lambda s: s["family"].update(gap="100")) == "failed"
    assert status("ridge", lambda s: s["remedy"].update(formula="norm1(X@w - y)")) == "failed"
    assert status("ridge", lambda s: s.update(status="stable")) == "failed"
    assert status("svm-intercept", lambda s: s["family"].update(every_solver=True)) != "confirmed"


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["ridge", "logistic"])
def test_cvc5_proves_the_exported_steps(name, tmp_path):
    check(name, conditions=["stability"], export=tmp_path / "out")
    assert recheck(tmp_path / "out").status == "confirmed"


def test_expectations():
    expect = {"stability": "stable"}
    statuses = [
        check(name, conditions="stability", expect=expect).exit_status for name in ("svm", "ridge")
    ]
    assert statuses == [0, 1]
    with pytest.raises(InputError, match="stability=stable"):
        check("svm", expect={"stability": "holds"})


def test_pytest_gains_a_test_only_when_asked():
    assert not any("stability" in each.id for each in parametrize_with_axioms(["svm"]).args[1])
    stable, unstable = parametrize_with_axioms(["svm", "ridge"], conditions=["stability"]).args[1]
    assert stable.values[1]("svm").status == "proved"
    with pytest.raises(Refuted):
        unstable.values[1](catalog.get("ridge"))


def test_a_refit_finds_an_optimum_at_a_kink_that_is_flat_on_one_side():
    objective = Objective("mean(exp(-y*(X@w))) + sum_squares(w)/4 + sum(pos(w))/2", labels=[-1, 1])
    assert fit(objective, np.zeros((16, 1)), -np.ones(16))[0] == [0]


@pytest.mark.sweep
def test_a_refit_finds_the_best_support():
    X, y = np.repeat([[1.0, 1], [0, 1], [2, 0]], [8, 1, 1], axis=0), np.repeat([2.0, 0], [8, 2])
    assert fit(objective("sparse-ridge"), X, y)[0] == pytest.approx([0, 16 / 19], abs=1e-2)


@pytest.mark.sweep
def test_random_formulas():
    outcomes = {crosscheck(random_objective(seed), seed, 6, units=10) for seed in (0, 1, 5)}
    assert outcomes == {("stable", "stood"), ("unstable", "stood")}
