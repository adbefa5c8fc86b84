"""Every report is written from a typed record, and a saved one of any release reads into it."""

import json
import re
from pathlib import Path

import msgspec
import numpy as np
import pytest
from sklearn.linear_model import Lasso

from orders import InputError, Objective
from proofs import audit, check, check_scope, find_witness, recheck, tradeoff
from proofs.report import records
from proofs.report.saved import written
from tests.records import HEADER, assert_fits_its_record, read_whole

SAVED = Path(__file__).parent.parent / "saved"
REPORTS = sorted(path for path in SAVED.glob("*/*.json") if not path.name.startswith("witness"))
X = np.random.default_rng(0).normal(size=(20, 3))[:, [0, 0, 1, 2]]
y = X[:, 0] + np.sin(np.arange(20))

MAKERS = {
    "unstable": lambda: check("lasso", only=["stability"]),
    "finite": lambda: check_scope("theorem1", order=Objective("sum_squares(X@w - y)")),
    "witness": lambda: find_witness(Lasso(0.1), X, y, sizes=[6]),
    "audit": lambda: audit(Lasso(0.1), X, y, subsamples=4, groups=np.arange(20) // 2, jobs=1),
    "tradeoff": lambda: tradeoff(Lasso(), X, y, sweep={"alpha": [0.1, 1]}, subsamples=4),
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_report_made_in_python_fits_its_record(name):
    assert_fits_its_record(MAKERS[name]().to_json())


def is_within(saved, again):
    if isinstance(saved, dict):
        return all(key in again and is_within(value, again[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return len(saved) == len(again) and all(map(is_within, saved, again))
    return saved == again


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_report_is_read_whole(path):
    saved = json.loads(path.read_text("utf-8"))
    assert is_within(saved, written(read_whole(saved)) | {key: saved[key] for key in HEADER})


def saved_numbers():
    return json.loads((SAVED / "format-1-derivations/check-numbers.json").read_text("utf-8"))


def test_a_key_that_the_record_lacks_is_noticed():
    report = saved_numbers()
    assert_fits_its_record(report)
    report["stability"]["at"]["new"] = 1
    with pytest.raises(AssertionError):
        assert_fits_its_record(report)


def test_a_bound_of_the_wrong_type_fails_and_is_named(tmp_path):
    report = saved_numbers()
    report["stability"]["sensitivity"]["loss"]["remove"] = ["1/n"]
    (tmp_path / "report.json").write_bytes(msgspec.json.encode(report))
    (result,) = (
        each for each in recheck(tmp_path / "report.json").results if each.name == "stable"
    )
    assert result.status == "failed" and "$.sensitivity.loss.remove" in result.detail


def test_a_certificate_with_half_a_character_fails(tmp_path):
    report = saved_numbers()
    report["stability"]["certificate"]["\ud800"] = 1
    (tmp_path / "report.json").write_text(json.dumps(report))
    results = {each.name: each for each in recheck(tmp_path / "report.json").results}
    assert results["stable"].status == "failed" and "malformed" in results["stable"].detail


def test_an_option_of_the_wrong_type_is_bad_input_and_is_named(tmp_path):
    (tmp_path / "report.json").write_bytes(msgspec.json.encode(saved_numbers() | {"rows": "2"}))
    with pytest.raises(InputError, match=r"\$\.rows"):
        recheck(tmp_path / "report.json")


def test_the_reference_shows_every_record():
    page = (SAVED.parent.parent / "docs/json.md").read_text("utf-8")
    classes = (each for each in vars(records).values() if isinstance(each, type))
    own = {each.__name__ for each in classes if each.__module__ == records.__name__}
    read_only = {"ListedWitness", "ListedWitnesses"}
    assert own - read_only == set(re.findall(r"::: proofs.report.records.(\w+)", page))
