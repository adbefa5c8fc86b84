"""Every function takes the same forms, and is safe from its solver and its surroundings."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from hypothesis import settings

from orders import Objective
from orders.bounds import SampleSpace, attack_bound
from proofs import audit, check, find_witness
from proofs.finite import check_scope
from tests.conftest import COMMAND

X = np.random.default_rng(0).normal(size=(8, 2))
Y = X[:, 0] + 1
SPACE = SampleSpace(features=1, radius=1, labels=[-1, 1])
CALLS = {
    "check": lambda a, **o: (
        check(a, conditions="zero-column", examples=5, **o)["zero-column"].status
    ),
    "audit": lambda a, **o: audit(a, X, Y, refit=True, **o).status,
    "witness": lambda a, **o: find_witness(a, sizes=[5], **o).status,
    "attack": lambda a, **o: attack_bound(a, SPACE, 100, examples=5, sizes=[3], **o).status,
}


@pytest.mark.parametrize("name", CALLS)
def test_the_same_algorithm_loss_and_seed(name):
    options = {"params": {"alpha": 2}, "loss": "epsilon", "seed": np.int64(1)}
    assert CALLS[name]("sklearn.linear_model:Ridge", **options) in ("measured", "unrefuted")


def test_an_objective_can_be_attacked():
    assert attack_bound("ridge", SPACE, 0.01, examples=20).status == "refuted"


def test_a_loss_by_name_or_by_formula():
    assert Objective("sum(w)", loss="hinge").loss == "pos(1 - y*p)"
    assert check_scope("sharp2", loss="pos(1 - y*p)").loss == "hinge"
    assert check_scope("sharp2", loss="(y - p)**2").status == "holds-in-scope"


@pytest.mark.parametrize("name", CALLS)
def test_a_solver_that_prints_and_exits_harms_no_thread(name, capfd):
    def fit(X, y):
        os.write(1, b"noise")
        os._exit(1)

    before = sys.stdout
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(CALLS[name], [fit] * 3)) == {"unknown"}
    assert sys.stdout is before and capfd.readouterr().out == ""


def test_a_function_that_cannot_travel_is_fitted_here():
    def fit(X, y):
        return np.linalg.lstsq(X, y, rcond=None)[0]

    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        assert audit(fit, X, Y).status == "measured"


@pytest.mark.sweep
def test_a_hypothesis_profile_changes_no_search():
    def found():
        return check("sum_squares(X@w - y) + sum(j*abs(w))", conditions=["1iv"])["1iv"]

    expected = found()
    settings.register_profile("chaotic", backend="hypothesis-urandom", max_examples=1)
    settings.load_profile("chaotic")
    try:
        assert found() == found() == expected
    finally:
        settings.load_profile("seeded")


def test_a_closed_pipe_and_a_full_disk_are_not_refutations():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, open("/dev/full", "w") as full:
        for output, status in ((closed, -13), (full, 2)):
            result = subprocess.run([COMMAND, "list"], stdout=output, stderr=subprocess.PIPE)
            assert result.returncode == status and b"Traceback" not in result.stderr


def test_a_report_prints_on_an_ascii_terminal():
    source = "from proofs import check; r = check('lasso', conditions=['1i']); print(r, r['1i'])"
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    printed = subprocess.run([sys.executable, "-c", source], env=environment, capture_output=True)
    assert printed.returncode == 0 and b"w1 =< w2" in printed.stdout


@pytest.mark.parametrize("package", ["orders", "proofs"])
def test_a_package_of_the_same_name_is_named(package, tmp_path, run):
    (tmp_path / f"{package}.py").write_text("def fit(X, y): return X[0]")
    hidden = run("list", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert hidden.returncode == 2 and f"own package {package}" in hidden.stderr
    assert "clashes" in run("check", f"{package}:fit").stderr
