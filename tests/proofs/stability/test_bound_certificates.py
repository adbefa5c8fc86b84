"""The checker of a bound's certificate, and `recheck` of what a report prints."""

import copy
import json
from functools import cache
from random import Random

import pytest

from orders import InputError, Objective, catalog
from orders.support.budget import Budget
from proofs import check, recheck
from proofs.stability.checker.bounds.terms import Rejected
from proofs.stability.proved import check_bound
from proofs.stability.replay.bound import replay_bound
from proofs.stability.scope import Scope, read_values
from tests.proofs.stability.mutating_bounds import damaged, stands

AT = {"n": 1000, "kappa": 1, "B": 1}


@cache
def saved(name):
    return check(name, only="stability", at=AT).to_json()["stability"]


def replayed(name, edit):
    fields = copy.deepcopy(saved(name))
    edit(fields)
    return replay_bound(catalog.get(name), Scope(), read_values(AT, None), fields, Budget()).stands


@pytest.mark.sweep
@pytest.mark.parametrize(
    "edit",
    [
        lambda s: None,
        lambda s: s.update(bound="2*kappa**2/(lam*n)"),
        lambda s: s.update(bound="(kappa**2 + 1)/(lam*(n - 1))"),
        lambda s: s.update(bound="kappa**2/(lam*sqrt(n))"),
        lambda s: s.update(assumes=["‖x‖₂ ≤ kappa", "lam>=1/2"]),
        lambda s: s["lower"].update(bound="kappa**2/(3*lam*n)"),
        lambda s: s["at"].update(generalisation=9.0),
    ],
)
def test_a_true_and_weaker_claim_is_confirmed(edit):
    assert replayed("svm", edit) is True


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: s.update(bound="kappa**2/(2*lam*n)"),
        lambda s: s.update(bound="kappa/(lam*n)"),
        lambda s: s.update(bound="kappa**2/(lam*(n + 1))"),
        lambda s: s.update(bound="__import__('os').getpid()"),
        lambda s: s.update(assumes=["‖x‖₂ ≤ kappa", "lam>=0"]),
        lambda s: s.update(assumes=["lam>0"]),
        lambda s: s["steps"].__setitem__(1, "The penalty is strongly convex by 3*lam."),
        lambda s: s["sensitivity"]["weights"].update(replace="kappa/(2*lam*n)"),
        lambda s: s["lower"].update(bound="kappa**2/(lam*n)"),
        lambda s: s["lower"]["assumes"].pop(),
        lambda s: s["lower"]["assumes"].pop(-2),
        lambda s: s["lower"]["assumes"].append("‖x‖₂ ≤ kappa/100"),
        lambda s: s["at"]["loss"].update(remove=1e-9),
        lambda s: s["at"].update(lower=1.0),
        lambda s: s["certificate"]["conditions"].pop("lower bound"),
        lambda s: s["certificate"]["conditions"]["lower bound"]["example"].update(n="2", lam="1/9"),
        lambda s: s["certificate"]["conditions"].update(
            bound=s["certificate"]["conditions"]["lower bound"]
        ),
        lambda s: s["certificate"]["params"].update(lam="lam>2"),
        lambda s: s["certificate"]["formula"].update(loss="0"),
        lambda s: s["certificate"]["goals"].pop("optimum"),
        lambda s: s["certificate"]["goals"].pop("vanishes"),
        lambda s: s["certificate"]["stated"].update(
            bound=s["certificate"]["stated"]["lower bound"]
        ),
        lambda s: s["certificate"]["steps"].append({**s["certificate"]["steps"][0], "step": 0}),
        lambda s: s["certificate"]["steps"][-1].update(rule="assumption"),
        lambda s: s["certificate"]["terms"].append("symbol mu"),
        lambda s: s["certificate"].update(rests_on=["Lean"]),
        lambda s: s["certificate"].update(version=3),
        lambda s: s.update(assumed_rules=["cauchy"]),
        lambda s: s.update(certificate=None),
    ],
)
def test_a_stronger_claim_or_a_changed_proof_is_rejected(edit):
    assert replayed("svm", edit) is False


@pytest.mark.sweep
def test_the_bound_for_one_row_holds_from_two_rows_on_however_many_change():
    fields = check("svm", only="stability", rows=100).to_json()["stability"]

    def stands_with(**changes):
        arguments = catalog.get("svm"), Scope(rows=100), None, fields | changes, Budget()
        return replay_bound(*arguments).stands

    assert stands_with(bound="2*kappa**2/(lam*n)") is True
    assert stands_with(bound="2*kappa**2*(n - 50)/(lam*n**2)") is False
    assert stands_with(lower=fields["lower"] | {"bound": "25*kappa**2/(lam*n**2)"}) is False


def test_an_unstable_report_cannot_claim_more_than_its_family_shows(tmp_path):
    fields = check("ridge", only="stability").to_json()

    def status(report):
        (tmp_path / "report.json").write_text(json.dumps(report))
        return recheck(tmp_path / "report.json").status

    assert status(fields | {"stability": fields["stability"] | {"assumes": ["m=9"]}}) == "failed"
    with pytest.raises(InputError, match="m already has a meaning"):
        status(fields | {"min_eigenvalue": "m"})
    fields["stability"]["alternatives"][0]["options"]["momentum"] = "0.9"
    with pytest.raises(InputError, match="option that check does not have"):
        status(fields)


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["svm", "mcp-strong-ridge", "logistic"])
def test_no_damaged_certificate_supports_a_smaller_bound(name):
    random, objective = Random(0), catalog.get(name)
    fields = {**saved(name), "at": None}
    assert stands(objective, fields)
    assert not any(stands(objective, damaged(fields, random)) for _ in range(20))


def test_a_certificate_proves_nothing_of_another_objective():
    certificate = saved("mcp-strong-ridge")["certificate"]
    weak = catalog.get("mcp-strong-ridge").replace(params={"lam": "1/100"})
    for params in (certificate["params"], weak.params):
        with pytest.raises(Rejected):
            check_bound(weak, Scope(), {**certificate, "params": params}, Budget())


def test_no_step_can_be_left_out():
    certificate = saved("svm")["certificate"]
    for place in range(len(certificate["steps"])):
        steps = [each for k, each in enumerate(certificate["steps"]) if k != place]
        with pytest.raises(Rejected):
            check_bound(catalog.get("svm"), Scope(), certificate | {"steps": steps}, Budget())


def test_a_certificate_has_rules_and_the_formula_that_it_is_about():
    fields = saved("svm")
    assert fields["certificate"]["version"] == 2 and fields["assumed_rules"] == []
    assert {"perturbation", "attained_curved"} <= {
        each["rule"] for each in fields["certificate"]["steps"]
    }
    assert fields["certificate"]["formula"]["minimise"].startswith("total(data, maximum(")


def test_a_verdict_names_the_rules_that_lean_has_not_proved():
    report = check("mean(abs(X@w - y)) + norm(w, 1.5)**2", only="stability")
    assert report.stability.assumed_rules == ("curved_norm_squared",)
    assert "Lean has not proved: curved_norm_squared" in " ".join(repr(report).split())


def test_the_export_carries_the_steps_that_z3_proved():
    objective = Objective("mean(abs(X@w - y)) + lam*sum_squares(w)", params=["lam>0"])
    answer = check(objective, only="stability").stability
    by_z3 = [step for step in answer.to_json()["certificate"]["steps"] if step["rule"] == "z3"]
    assert len(answer.obligations) == len(by_z3) > 0


def test_a_report_with_no_certificate_may_have_a_weaker_bound(tmp_path):
    def status(**changes):
        fields = check("svm", only="stability").to_json()
        older = ("status", "reason", "assumes", "bound", "family", "remedy", "steps", "cause")
        fields["stability"] = {key: fields["stability"][key] for key in older} | changes
        (tmp_path / "report.json").write_text(json.dumps(fields))
        return recheck(tmp_path / "report.json").status

    steps = ["The penalty is strongly convex by lam."]
    assert status(bound="2*kappa**2/(lam*n)", steps=steps) == "confirmed"
    assert status(steps=["The penalty is strongly convex by 3*lam."]) == "failed"
    assert status(assumes=["‖x‖₂ ≤ kappa", "lam>=0"]) == "failed"
