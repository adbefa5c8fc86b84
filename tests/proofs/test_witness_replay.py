import json
from pathlib import Path

import pytest
from sklearn.linear_model import Lasso, Ridge

from orders.support.errors import InputError
from orders.support.isolation import Deadline
from proofs.commands.witness import find_witness, replay_report


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("witnesses")
    return find_witness(["lasso", Lasso(alpha=0.3)], sizes=[12], save=folder).to_json()


@pytest.fixture
def files(report):
    return [json.loads(Path(row["file"]).read_text()) for row in report["rows"]]


def confirmed(fields, algorithm=None):
    return [verdict for _, verdict, _ in replay_report(fields, algorithm, Deadline(120))]


def test_an_objective_replays_alone_and_a_solver_once_it_is_named(report):
    assert confirmed(report) == [True, None]
    assert confirmed(report, Lasso()) == [True, True]


def test_the_documented_keys_are_enough(files):
    keys = ("format", "algorithm", "params", "X", "y", "removed", "test", "gap")
    assert confirmed({key: files[0][key] for key in keys}) == [True]


@pytest.mark.parametrize("change", [{"gap": 1000.0}, {"removed": 0}, {"params": {"lam": "50"}}])
def test_a_changed_file_fails(files, change):
    assert confirmed(files[0] | change) == [False]


def test_another_solver_fails(files):
    assert confirmed(files[1], Ridge()) == [False]


def test_a_report_must_agree_with_its_files(report):
    row = report["rows"][0]
    rows = [row | {"gap": 2 * row["gap"]}, row | {"file": None}, row | {"file": "gone.json"}]
    assert confirmed({"rows": rows}) == [False, None, None]


def test_nothing_that_a_file_names_is_run(files, tmp_path):
    (tmp_path / "trap.py").write_text("open(__file__ + '.ran', 'w')")
    name = f"{tmp_path}/trap.py:fit"
    del files[0]["objective"]
    assert confirmed(files[0] | {"algorithm": name}) == [None]
    assert confirmed(files[1] | {"algorithm": name, "model": name}) == [None]
    assert not (tmp_path / "trap.py.ran").exists()


@pytest.mark.parametrize(
    "key", ["X", "y", "removed", "test", "gap", "params", "objective", "loss", "loss_params"]
)
@pytest.mark.parametrize("value", [None, "text", [[1], [2, 3]], {"formula": []}, float("nan")])
def test_a_malformed_file_is_bad_input(files, key, value):
    with pytest.raises(InputError):
        confirmed(files[0] | {key: value})


def test_a_row_gives_the_sizes_at_which_to_compare_a_bound(tmp_path):
    (row,) = find_witness("lasso", sizes=[12], save=tmp_path).rows
    saved = json.loads(Path(row["file"]).read_text("utf-8"))
    assert row["kappa"] == pytest.approx(
        max(sum(x * x for x in each) for each in saved["X"]) ** 0.5
    )
    assert row["B"] == max(map(abs, saved["y"]))
