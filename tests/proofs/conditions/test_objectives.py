"""Whole reports, against verdicts that were worked out apart from the code.

`make test` takes a sample. For all of them: EVERY_OBJECTIVE=1 pytest on this file.
"""

import json
import os
from pathlib import Path

import pytest

from orders import Objective, catalog
from orders.axioms import CONDITIONS
from orders.support.isolation import Deadline
from proofs import check
from proofs.commands.check.replay import replay_report
from proofs.commands.check.report import reproduction
from tests.proofs.verdict_table import PAGE, row

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected_failures.json").read_text())
LITERATURE = json.loads((HERE / "literature.json").read_text())
STRIDE = 1 if os.environ.get("EVERY_OBJECTIVE") else 5


def assert_decided(report, failures, unproved=()):
    expected = {name: "refuted" if name in failures else "proved" for name in report}
    expected |= dict.fromkeys(unproved, "unrefuted")
    assert {name: report[name].status for name in report} == expected


def assert_replayable(report, failures):
    saved = json.loads(json.dumps(report.to_json()))
    refuted = {name: saved["conditions"][name] for name in failures}
    replayed = replay_report(
        {**saved, "conditions": refuted, "conclusion": None, "stability": None},
        None,
        Deadline(None),
    )
    assert [confirmed for _, confirmed, _ in replayed] == [True] * len(failures)
    for name in failures:
        exec(reproduction(report.objective, report[name].counterexample), {})


@pytest.mark.sweep
@pytest.mark.parametrize("name", catalog.names()[::STRIDE])
def test_catalog(name):
    report = check(name)
    assert_decided(report, EXPECTED[name])
    assert_replayable(report, EXPECTED[name])
    assert not any(report[condition].assumes for condition in report)
    assert row(name, report) in PAGE.read_text(encoding="utf-8").splitlines()


@pytest.mark.sweep
@pytest.mark.parametrize("entry", LITERATURE[::STRIDE], ids=lambda entry: entry["name"])
def test_outside_the_catalog(entry):
    arguments = {key: value for key, value in entry.items() if key not in ("fails", "only", "open")}
    report = check(Objective(**arguments), conditions=entry.get("only", CONDITIONS), examples=40)
    assert_decided(report, entry["fails"], entry.get("open", ()))
