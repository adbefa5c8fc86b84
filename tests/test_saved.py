"""Files that a release saved must open in every later one. Never regenerate them."""

import pytest
from sklearn.linear_model import LassoLars

from proofs import recheck
from tests.benchmarks.fuzz_reports import SAVED, SOLVERS, fuzz_reports


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_file_is_still_confirmed(path):
    assert recheck(path, SOLVERS.get(path.stem)).status == "confirmed"


@pytest.mark.sweep
def test_a_solver_at_its_defaults_takes_the_saved_settings():
    path = next(path for path in SAVED if path.stem == "check-estimator")
    assert recheck(path, "sklearn.linear_model:LassoLars").status == "confirmed"
    assert recheck(path, LassoLars(alpha=100, fit_intercept=False)).status == "failed"


@pytest.mark.sweep
def test_damaged_files_give_a_result_or_a_refusal():
    assert set(fuzz_reports(range(24))) >= {"confirmed", "refused"}
