"""No verdict says more than was shown."""

import json

import pytest

from orders import Objective
from proofs import check, recheck
from proofs.conditions import decider
from proofs.symbolic.all_sizes import Proof
from proofs.testing import Condition, Undecided


@pytest.mark.sweep
@pytest.mark.parametrize(
    "objective",
    [
        Objective("sum_squares(X@w - y)", subject_to="norm1(w) < 1"),
        Objective("-y@(X@w) + 200*norm1(w)"),
        Objective("sum(exp(X@w + intercept) - y*(X@w + intercept)) + norm1(w)", labels="0,1,2"),
    ],
    ids=["open constraint", "unbounded", "poisson"],
)
def test_irf_is_not_proved_without_a_minimiser(objective):
    report = check(objective, conditions=["irf"], expect={"irf": "proved"})
    assert report["irf"].status in ("unrefuted", "unknown") and report.exit_status == 3
    assert "minimiser" in report["irf"].reason


def test_a_proof_and_a_counterexample_give_neither_verdict(monkeypatch):
    monkeypatch.setattr(decider, "_prove_one", lambda *_, **__: Proof("Wrong.", []))
    report = check("lasso-mean", conditions=["1ii"])
    assert (report["1ii"].status, report["1ii"].cause) == ("unknown", "contradiction")
    assert "BUG" in repr(report) and report.exit_status == 3
    with pytest.raises(Undecided):
        Condition("1ii", None, 0, None, None, allowance="known")(report.objective)


def rechecked(tmp_path, fields):
    (tmp_path / "report.json").write_text(json.dumps(fields))
    return recheck(tmp_path / "report.json")


def test_recheck_derives_each_proof_again(tmp_path):
    fields = check("ridge", conditions=["1i", "irf"]).to_json()
    assert rechecked(tmp_path, fields).status == "confirmed"
    fields["conditions"]["irf"] |= {"status": "proved", "counterexample": None}
    assert rechecked(tmp_path, fields).status == "failed"
    fields["conditions"]["irf"]["status"] = "unrefuted"
    assert "conditions irf (unrefuted)" in rechecked(tmp_path, fields).unchecked


@pytest.mark.sweep
def test_recheck_derives_the_bound_again(tmp_path):
    fields = check(
        "lasso", conditions=["1i", "1iii", "1iv", "irf"], export=tmp_path / "out"
    ).to_json()
    assert "the forced bound" in (tmp_path / "out" / "manifest.json").read_text()
    assert rechecked(tmp_path, fields).results[-1][:2] == ("conclusion", "confirmed")
    conclusion = fields["conclusion"]
    for key in ("beta", "beta_for_large_n"):
        edited = conclusion | {"bound": conclusion["bound"] | {key: "1000"}}
        assert rechecked(tmp_path, fields | {"conclusion": edited}).status == "failed"
    edited = conclusion | {"theorems": ["theorem1"]}
    assert rechecked(tmp_path, fields | {"conclusion": edited}).status == "failed"
