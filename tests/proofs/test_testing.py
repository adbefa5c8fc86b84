import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.linear_model import Lasso

from orders import Estimator, catalog
from orders.support.errors import InputError
from proofs import testing
from proofs.testing import Refuted, Undecided, parametrize_with_axioms


def cases(algorithms, **options):
    """The tests that the decorator makes, by id."""
    return {case.id: case for case in parametrize_with_axioms(algorithms, **options).args[1]}


def call(case):
    algorithm, test = case.values
    return test(algorithm)


def zeros(X, y):
    return np.zeros(X.shape[1])


def broken(X, y):
    raise ValueError("no")


@pytest.mark.sweep
def test_the_documented_file_passes_under_xdist(pytestconfig, tmp_path):
    shutil.copy(pytestconfig.rootpath / "docs/examples/test_my_solvers.py", tmp_path)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-n", "1", "-p", "no:cacheprovider"]
    command += ["-k", "scaling or negated"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "1 xfailed" in result.stdout


def test_ids_are_readable_and_distinct():
    made = cases(["lasso", Lasso(), Lasso(alpha=2), zeros], conditions=["IRF", "optimal"])
    assert list(made) == [
        "lasso-irf",
        *("Lasso-irf", "Lasso-optimal", "Lasso-alpha:2-irf", "Lasso-alpha:2-optimal"),
        "zeros-optimal",
    ]


def test_an_expected_failure_is_strict_and_met_by_a_refutation_only():
    made = cases(["lasso-mean"], expected_failures={"lasso-mean": {"1(ii)": "averaged"}})
    (mark,) = made["lasso-mean-1ii"].marks
    assert mark.kwargs == {"reason": "averaged", "strict": True, "raises": Refuted}
    assert not made["lasso-mean-2ii"].marks


@pytest.mark.parametrize(
    ("expected", "message"),
    [
        ({"rigde": {"irf": "why"}}, "Did you mean 'ridge'"),
        ({"ridge": {"optimal": "why"}}, "not one of"),
        ({"ridge": {"irf": " "}}, "needs a reason"),
        ({"ridge": ["irf"]}, "needs a reason"),
    ],
)
def test_a_faulty_expectation_is_refused(expected, message):
    with pytest.raises(InputError, match=message):
        cases(["ridge"], expected_failures=expected)


@pytest.mark.parametrize("algorithms", [[], "lasso", Lasso()])
def test_a_list_of_algorithms_is_needed(algorithms):
    with pytest.raises(InputError, match="as a list"):
        cases(algorithms)


def test_what_does_not_apply_skips_unless_it_should_fail():
    with pytest.raises(pytest.skip.Exception, match="does not apply"):
        call(cases([zeros])["zeros-optimal"])
    with pytest.raises(Undecided, match="expected to fail"):
        call(cases([zeros], expected_failures={"zeros": {"optimal": "why"}})["zeros-optimal"])


def test_undecided_fails_unless_it_is_allowed():
    made = cases([broken], allow_undecided={"broken": {"duplicates": "known"}})
    with pytest.raises(Undecided, match="ValueError: no"):
        call(made["broken-zero-column"])
    with pytest.raises(pytest.skip.Exception, match="known"):
        call(made["broken-duplicates"])


def test_a_time_out_always_fails():
    allowed = {"lambda": {"duplicates": "slow"}}
    made = cases([lambda X, y: time.sleep(600)], timeout=0.2, allow_undecided=allowed)
    with pytest.raises(Undecided, match="out of time"):
        call(made["lambda-duplicates"])


@pytest.mark.parametrize(
    ("algorithm", "test_id"),
    [("ridge", "ridge-irf"), (Estimator(zeros, objective="ridge"), "zeros-optimal")],
)
def test_a_stored_counterexample_is_replayed_before_any_search(
    algorithm, test_id, tmp_path, monkeypatch
):
    case = cases([algorithm], store=tmp_path / "store")[test_id]
    with pytest.raises(Refuted, match="Counterexample"):
        call(case)
    (saved,) = (tmp_path / "store").iterdir()
    monkeypatch.delattr(testing, "check")
    monkeypatch.delattr(testing, "observe")
    with pytest.raises(Refuted, match=saved.name):
        call(case)


def test_a_stored_counterexample_that_was_fixed_passes(tmp_path):
    defect = {"optimal": {"counterexample": {"X": [[1, 1], [1, 0]], "y": [1, 0]}}}
    report = {"estimator": {"name": "Lasso"}, "observations": defect}
    (tmp_path / "old.json").write_text(json.dumps(report))
    case = cases([Lasso(alpha=0.1)], store=tmp_path, examples=5)["Lasso-alpha:0.1-optimal"]
    assert call(case).status == "unrefuted"
    (tmp_path / "other.json").write_text("[]")
    with pytest.raises(InputError, match=r"other\.json"):
        call(case)


@settings(max_examples=20)
@given(testing.data_sets(rows=(2, 6), columns=(3, 3), labels=[-1, 1]))
def test_data_sets_have_the_sizes_and_every_label(data):
    X, y = data
    assert X.shape == (len(y), 3)
    assert set(y) == {-1, 1}


@settings(max_examples=20)
@given(testing.comparisons("lasso"), testing.axiom_instances("lasso", "1(ii)"))
def test_exact_instances_are_ordered(comparison, pair):
    J = catalog.get("lasso").value
    assert len(pair[1].X) == len(pair[0].X) + 1
    for each in (comparison, *pair):
        assert J(each.X, each.y, each.w2) <= J(each.X, each.y, each.w1)


def test_the_command_keeps_its_json_clean(run, tmp_path):
    source = "import os\ndef fit(X, y, scale=0):\n    os.write(1, b'x')\n    return scale * X[0]\n"
    (tmp_path / "noisy.py").write_text(source)
    options = ["--param", "scale=2", "--examples", "10", "--expect", "zero-column=holds"]
    result = run("check", "noisy.py:fit", "--json", *options)
    assert result.returncode == 0
    assert result.report["observations"]["duplicates"]["status"] == "refuted"
    script = result.report["observations"]["duplicates"]["counterexample"]["script"]
    rerun = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert rerun.stderr.endswith("AssertionError: the two fits disagree\n")
