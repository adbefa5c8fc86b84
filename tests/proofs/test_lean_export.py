"""What `prove --lean` does without Lean. `make lean` has Lean check the files."""

import re

import pytest

from orders.support.errors import InputError
from proofs import prove
from proofs.export.lean.text import docstring, identifier, wrapped

START = "from proofs.scripts import *\nx, y, z = variables('x y z', REAL)\n"


def script(folder, goal):
    path = folder / "mine.py"
    path.write_text(f"{START}@theorem\ndef claim():\n    return prove({goal})\n", "utf-8")
    return path


def test_built_in_results_and_a_script_share_one_file(run, tmp_path):
    mine = script(tmp_path, "2 * x * y <= x**2 + y**2")
    report = run("prove", "pme-monotone", mine, "--lean", "A.lean", "--steps", "--json").report
    statements, _, proofs = (tmp_path / report["lean"]).read_text("utf-8").rpartition("end here")
    assert "def Claim : Prop := Paper.Claim ∧ Script_mine.Claim" in statements
    assert "∀ (x y : ℝ), 2 * x * y ≤ x * x + y * y" in statements
    assert re.findall(r"theorem (\w+)\.proved", proofs) == ["pme_monotone", "claim"]
    assert report["results"][1]["steps"] == [{"lemma": "claim", "goal": "2·x·y ≤ x·x + y·y"}]


def test_a_step_that_cannot_be_exported_is_named_and_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match=r"in claim, the step to “x·x − 6·x \+ 9 ≥ 0” cannot be"):
        prove(script(tmp_path, "x**2 - 6 * x + 9 >= 0"), lean=tmp_path / "A.lean")
    assert not (tmp_path / "A.lean").exists()


def test_a_failed_proof_leaves_no_file(tmp_path):
    report = prove(script(tmp_path, "x > 0"), lean=tmp_path / "A.lean")
    assert (report.exit_status, report.lean) == (1, None) and not (tmp_path / "A.lean").exists()
    assert "No Lean file was written: claim was not proved." in repr(report)


def test_a_folder_is_refused_before_anything_is_proved(tmp_path):
    with pytest.raises(InputError, match="not an ordinary file"):
        prove("theorem1", lean=tmp_path)


def test_a_users_text_stays_text():
    assert docstring("-/ axiom a : False /-/") == "/-- - / axiom a : False / - / -/\n"
    names = ["fun", "a b; #exit", "1(i)", "ε", "⊥"]
    assert list(map(identifier, names)) == ["fun_", "a_b_exit", "the_1_i", "epsilon", "unnamed"]


def test_a_long_line_breaks_at_its_loosest_connective():
    left, right = "a" * 30 + " ∧ " + "b" * 30, "c" * 30 + " ∨ " + "d" * 30
    assert wrapped(f"{left} → {right}", 2) == f"  {left} →\n    {right}"
