import subprocess
import sys

SEARCH = """
from hypothesis import strategies
from orders.falsify.strategies import find_example
from orders.support.isolation import Deadline

drawn = []
find_example(strategies.integers(), drawn.append, seed=0, examples=300, deadline=Deadline(None))
print(drawn)
"""


def searched(before, folder):
    command = [sys.executable, "-c", before + SEARCH]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)


def test_a_seed_draws_the_same_whatever_the_user_has_imported(tmp_path):
    (tmp_path / "theirs.py").write_text(f"NUMBERS = {list(range(7001, 7400))}")
    alone, beside = searched("", tmp_path), searched("import theirs", tmp_path)
    assert (alone.stdout, alone.stderr) == (beside.stdout, "")


def test_a_change_in_hypothesis_is_reported(tmp_path):
    change = """
import hypothesis
from hypothesis.internal.conjecture import providers
hypothesis.__version_info__ = (99, 0, 0)
vars(providers).pop("_get_local_constants", None)
from orders.falsify.strategies import _keep_hypothesis_private
raise SystemExit(_keep_hypothesis_private())
"""
    assert "does not know this version of Hypothesis" in searched(change, tmp_path).stderr
