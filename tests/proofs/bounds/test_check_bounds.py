"""`check_bounds`, its command, and the replay of its report."""

import copy
import json
import re
from dataclasses import replace

import pytest

from orders import InputError
from orders.bounds.examples import find
from orders.support.isolation import Deadline
from proofs.bounds import check_bounds, derivations, verdicts
from proofs.bounds.verdicts import replay_report

# For each example: as printed, frozen, and IRF.
EXPECTED = {
    1: ("refuted", "proved", "refuted"),
    2: ("refuted", "proved", "refuted"),
    3: ("refuted", "refuted", "refuted"),
    4: ("proved", "proved", None),
    5: ("refuted", "refuted", None),
    6: ("refuted", "refuted", None),
    7: ("proved", "proved", "refuted"),
    8: ("proved", "proved", "refuted"),
}
# For each example: the bound as printed, corrected, and corrected with λn frozen.
BOUNDS = {
    1: ("kappa**2/(2*lam*n)", "kappa**2/(lam*n)", "kappa**2/(2*lam*n)"),
    2: ("kappa**2/(2*lam*n)", "kappa**2/(lam*n)", "kappa**2/(2*lam*n)"),
    3: (
        "2*B**2*kappa**2/(lam*n)",
        "4*B**2*kappa**2*(kappa/(2*sqrt(lam)) + 1)**2/(lam*n)",
        "2*B**2*kappa**2*(kappa/(2*sqrt(lam)) + 1)**2/(lam*n)",
    ),
    4: ("M**2/(lam*n)", "M**2/(2*lam*n)", "M**2/(4*lam*n)"),
    5: ("M/(lam*n)", "2*M**2/(lam*n)", "M**2/(lam*n)"),
    6: ("beta_k*k/n", "2*beta_k*k/n", "2*beta_k*k/n"),
    7: (
        "4*L**2*kappa*(B/lam)**((2 - p)/p)/(lam*n*p*(p - 1))",
        "2*L**2*kappa*(B/lam)**((2 - p)/p)/(lam*n*p*(p - 1))",
        "L**2*kappa*(B/lam)**((2 - p)/p)/(lam*n*p*(p - 1))",
    ),
    8: ("2*L**2*kappa/(eps*lam*n)", "L**2*kappa/(eps*lam*n)", "L**2*kappa/(2*eps*lam*n)"),
}


@pytest.fixture(scope="module")
def report():
    return check_bounds(cases=5)


@pytest.fixture
def saved(report):
    return json.loads(json.dumps(report.to_json()))


def replayed(saved):
    return {what: confirmed for what, confirmed, _ in replay_report(saved, None, Deadline(None))}


@pytest.mark.sweep
def test_the_verdicts(report, saved):
    assert report.exit_status == 0
    assert [entry["example"] for entry in saved["examples"]] == list(EXPECTED)
    for entry in saved["examples"]:
        found = [entry[key] and entry[key]["status"] for key in ("printed", "frozen", "irf")]
        assert tuple(found) == EXPECTED[entry["example"]]
        bounds = (entry[key]["bound"] for key in ("printed", "corrected", "corrected_frozen"))
        assert tuple(bounds) == BOUNDS[entry["example"]]
        for corrected in (entry["corrected"], entry["corrected_frozen"]):
            assert (corrected["status"], corrected["search"]) == ("proved", "unrefuted")
            assert corrected["assumes"]
            assert corrected["falls_as_one_over_n"]
            assert 0 <= corrected["closest"] <= 1


@pytest.mark.sweep
def test_other_readings_are_kept_apart(report):
    signed, above_two = report[4].variants["signed"], report[7].variants["p-above-2"]
    assert (signed.printed.status, signed.frozen.status) == ("refuted", "proved")
    assert (above_two.printed.status, above_two.corrected) == ("refuted", None)


@pytest.mark.sweep
def test_the_text_is_fair_and_fits_the_terminal(report):
    shown = repr(report)
    assert "fails as printed, but holds if λn is frozen" in report[1].summary
    assert report[1].summary in shown
    assert "Pinsker" in shown
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.sweep
def test_every_saved_counterexample_replays(saved):
    outcomes = replayed(saved)
    assert len(outcomes) == len(re.findall('"status": "(refuted|proved)"', json.dumps(saved)))
    assert all(outcomes.values())


@pytest.mark.sweep
def test_a_changed_counterexample_does_not_replay(saved):
    entry = saved["examples"][1]
    entry["frozen"] = copy.deepcopy(entry["printed"])
    entry["irf"]["counterexample"]["w"] = ["0"] * len(entry["irf"]["counterexample"]["w"])
    entry["corrected"]["bound"] = "kappa/n"
    assert list(replayed({"examples": [entry]}).values()) == [True, False, False, True, False]


@pytest.mark.parametrize(
    "examples",
    [
        None,
        [3],
        [{"example": 9}],
        [{"example": 1, "printed": "refuted"}],
        [{"example": 1, "printed": {"status": "refuted"}}],
        [{"example": 1, "variants": {"other": {}}}],
        [{"example": 4, "irf": {"status": "refuted", "counterexample": {}}}],
    ],
)
def test_a_malformed_report_is_bad_input(examples):
    with pytest.raises(InputError):
        replayed({"examples": examples})


def test_a_wrong_corrected_bound_is_refuted_even_if_it_is_proved(monkeypatch):
    example = find(6)
    monkeypatch.setattr(verdicts, "EXAMPLES", [replace(example, corrected=example.printed)])
    true_proof = derivations.prove_bound(
        6, None, example.corrected, frozen=False, deadline=Deadline(None)
    )
    monkeypatch.setattr(verdicts, "prove_bound", lambda *_, **__: true_proof)
    report = check_bounds(cases=100)
    assert (report[6].corrected.status, report.exit_status) == ("refuted", 1)


def test_a_time_out_is_undecided():
    report = check_bounds(timeout=1e-6)
    assert report.exit_status == 3
    assert {bound.status for each in report for bound in each.bounds.values()} == {"unknown"}
    assert "out of time" in repr(report)


@pytest.mark.sweep
def test_the_command_and_recheck(run, tmp_path):
    result = run("bounds", "6", "--cases", "20", "--export", "steps", "--json")
    assert result.returncode == 0
    assert [entry["example"] for entry in result.report["examples"]] == [6]
    (tmp_path / "report.json").write_text(result.stdout)
    assert run("recheck", "report.json").returncode == 0
    assert run("recheck", "steps").returncode == 0


@pytest.mark.parametrize("examples", [0, 9, "lasso", [1, "x"], 2.5])
def test_an_unknown_example_is_bad_input(examples):
    with pytest.raises(InputError, match="from 1 to 8"):
        check_bounds(examples)
