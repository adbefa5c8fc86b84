"""Per-feature parameters, label ranges and feature groups, through the whole of `check`."""

import json
from fractions import Fraction

import numpy as np
import pytest

from orders import InputError, Objective
from orders.fitting.solver import Solver
from proofs import check, recheck
from proofs.commands.check.report import reproduction
from tests.proofs.stability.refitting import keeps_its_gap

MEAN = "sum_squares(X@w - y)/n"
CASES = {
    "adaptive": (
        Objective("sum_squares(X@w - y) + sum(v*abs(w))", params=["v[j]>0"]),
        ["1iv"],
        "unstable",
    ),
    "groups": (
        Objective(f"{MEAN} + sum(group_norms(w))", group_size=2),
        ["1ii", "2ii"],
        "unstable",
    ),
    "grouped ridge": (
        Objective(f"{MEAN} + sum(group_norms(w)) + w@w", group_size=2),
        ["1ii", "2ii", "irf"],
        "stable",
    ),
    "shares": (
        Objective("norm1(X@w - y) + norm1(w) + sum(pos(-y))*sum(j*w**2)", labels="0<=y<=1"),
        [],
        "unstable",
    ),
}


@pytest.mark.sweep
@pytest.mark.parametrize("name", CASES)
def test_verdicts_and_their_evidence(name, tmp_path):
    objective, failures, stability = CASES[name]
    report = check(objective, examples=60)
    assert {
        key: report[key].status for key in report if report[key].status != "proved"
    } == dict.fromkeys(failures, "refuted")
    assert report.stability.status == stability
    assert report.stability.family is None or keeps_its_gap(objective, report.stability.family)
    assert objective.group_size == 1 or not report.conclusion.theorems
    for key in failures:
        exec(reproduction(objective, report[key].counterexample), {})
    saved = report.to_json()
    saved["conditions"] = {key: saved["conditions"][key] for key in failures}
    (tmp_path / "report.json").write_text(json.dumps(saved | {"conclusion": None}))
    assert recheck(tmp_path / "report.json").status == "confirmed"


def test_the_header_says_what_each_parameter_is():
    objective = Objective("lam*sum(v*abs(w))", params=["lam>0", "v[j]>0"])
    printed = " ".join(repr(check(objective, conditions=["1i"])).split())
    assert "lam>0 (one number), v[j]>0 (one for each feature)" in printed


def test_a_bound_in_the_least_entry():
    objective = Objective("mean(abs(X@w - y)) + sum(v*w**2)", params=["v[j]>0"])
    assert str(check(objective, conditions=["stability"]).stability.bound) == "kappa**2/(n*v_min)"


def test_a_range_of_labels_bounds_them():
    objective = Objective(f"{MEAN} + sum_squares(w)", labels="0<=y<=1")
    bound = str(check(objective, conditions=["stability"]).stability.bound)
    assert "B" not in bound and bound == "2*kappa**2*(kappa + 1)/n"


def test_grouped_formulas_mean_what_they_do_on_flat_vectors():
    random = np.random.default_rng(0)
    X, y, w = random.integers(-3, 4, (3, 4)), random.integers(-3, 4, 3), random.integers(-3, 4, 4)
    for formula in (
        MEAN,
        "w@w + mean(w)",
        "cp.norm(w, 1) + len(w)",
        "norm_inf(X.T@(X@w - y))",
        "y@X@w",
        "sum(column_norms*w)",
    ):
        grouped, flat = (float(Objective(formula, group_size=k).value(X, y, w)) for k in (2, 1))
        assert grouped == pytest.approx(flat), formula
    assert Objective("sum(j*group_norms(w))", group_size=2).value(X, y, [3, 4, 0, 1]) == 7
    assert Objective("v@w", params={"v": [1, "1/2"]}).value(X, y, [1, 1, 1, 0]) == Fraction(2)
    lasso = Objective(f"{MEAN} + 3*sum(group_norms(w))", group_size=2)
    assert Solver(lasso).fit(np.array([[1.0, 0, 0, 0]]), np.array([2.0])).weights == pytest.approx(
        [0.5, 0, 0, 0], abs=1e-4
    )


@pytest.mark.parametrize(
    "options, words",
    [
        ({"formula": "sum(group_norms(w))"}, "group_size=2"),
        ({"formula": "norm1(diff(w))", "group_size": 2}, "single features"),
        ({"formula": "sum(w)", "group_size": 2, "tasks": 2}, "combined"),
        ({"formula": "sum(w)", "labels": "x>0"}, "y>=0"),
        ({"formula": "sum(w)", "loss": "v*p", "params": ["v[j]>0"]}, "no features"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        Objective(**options)


@pytest.mark.sweep
@pytest.mark.parametrize(
    "formula, conditions",
    [
        ("w@X.T@X@w - 2*y@X@w + norm1(w)", ["1ii"]),
        ("sum_squares(X@w) - 2*(X.T@y)@w + norm1(w)", ["1ii", "2ii"]),
        ("sum(log(cosh(X@w - y))) + norm1(w)", ["2ii"]),
        ("sum(log((exp(X@w - y) + exp(y - X@w))/2)) + norm1(w)", ["2ii"]),
        ("sum_squares(X@w) - 2*y@(X@w) + norm1(w)/2", ["irf"]),
    ],
)
def test_proofs_that_need_a_rewriting(formula, conditions):
    report = check(formula, conditions=conditions, examples=10)
    assert {report[name].status for name in report} == {"proved"}
