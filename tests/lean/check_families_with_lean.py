"""Lean accepts what `check --lean` writes for `unstable`, and rejects a false claim."""

import pytest

from orders import Objective
from proofs import check
from tests.lean.check_with_lean import assert_accepted, lean

SAMPLES = {
    "two features": "lasso-mean",
    "constraint and root": "basis-pursuit-denoising",
    "some optima, and an intercept": Objective("mean(abs(X@w + intercept - y)) + sum_squares(w)"),
}


def written(folder, algorithm):
    check(algorithm, conditions=["stability"], lean=folder / "Verdict.lean")
    return (folder / "Verdict.lean").read_text("utf-8")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_family_is_accepted(name, tmp_path):
    assert_accepted(tmp_path, written(tmp_path, SAMPLES[name]))


def test_the_certificate_proves_nothing_of_another_objective(tmp_path):
    text = written(tmp_path, "lasso")
    changed = text.replace("abs (w j)", "abs (2 * w j)", 1)
    assert changed != text and lean(tmp_path, changed).returncode == 1


def test_verify_runs_lean_on_the_cached_library(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    report = check("lasso", only="stability", verify=True)
    assert (report.verified, report.lean_reason) == (True, "")
    assert len(list(tmp_path.rglob("*.olean"))) == 1
