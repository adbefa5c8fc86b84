"""Lean accepts what `prove --lean` writes, and rejects a changed file. `make lean` runs this."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from proofs import prove
from proofs.export.lean import program
from proofs.export.lean.text import END_OF_STATEMENTS
from proofs.paper import THEOREMS

ROOT = Path(__file__).parents[2]
SCRIPTS = [ROOT / "docs/examples" / name for name in ("never_stable.py", "weaker_irf.py")]
ACCEPTED = f"{program.ACCEPTED}\n"
LAST = "theorem proof : Claim := Paper.proof"


def exported(folder, *targets):
    report = prove(*targets, lean=folder / "Exported.lean")
    assert report.exit_status == 0, repr(report)
    return Path(report.lean).read_text("utf-8")


def lean(folder, text):
    (folder / "Checked.lean").write_text(text, "utf-8")
    command = [os.environ.get("LEAN", "lean"), str(folder / "Checked.lean")]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=1200)


def assert_accepted(folder, text):
    result = lean(folder, text)
    assert (result.returncode, result.stdout) == (0, ACCEPTED), result.stdout[:5000] + result.stderr


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("small"), "pme-monotone")


def test_every_built_in_result_is_accepted(tmp_path):
    text = exported(tmp_path)
    assert text.startswith((ROOT / "tests/golden/statements.lean").read_text("utf-8"))
    everything = re.search(r"def everything : Prop :=(.*?)\n\n", text, re.S)[1]
    assert re.findall(r"\w+", everything) == [name.replace("-", "_") for name in THEOREMS]
    assert_accepted(tmp_path, text)


def test_the_scripts_of_the_manual_are_accepted_in_one_file(tmp_path):
    assert_accepted(tmp_path, exported(tmp_path, *SCRIPTS))


def test_an_awkward_script_is_accepted(tmp_path):
    assert_accepted(tmp_path, exported(tmp_path, Path(__file__).with_name("awkward.py")))


def test_the_file_that_the_other_tests_change_is_accepted(small, tmp_path):
    assert_accepted(tmp_path, small)


CHANGES = {
    "statement": (r"pme_at_most bound \(n \+ 1\) m ∧", "pme_at_most bound (n + 2) m ∧", "mismatch"),
    "hypothesis": (r"  assumes_1ii →\n", "", "mismatch"),
    "definition": (r"Mat.of \(A.rows \+ 1\)", "Mat.of (A.rows + 2)", "mismatch"),
    "step": (r"    total \(zeroed v\) = 0 :=", "    total (zeroed v) = 1 :=", "mismatch"),
    "sorry": (r":= by omega\n\ntheorem", ":= sorry\n\ntheorem", "rests on sorryAx"),
    "axiom": (LAST, "axiom cheat : Claim\ntheorem proof : Claim := cheat", "NoFreeLunch.cheat"),
    "other claim": (LAST, "theorem proof : True := trivial", "other than the claim"),
    "cut short": (f"(?s){END_OF_STATEMENTS}.*", "", "The proof is missing"),
    "exit": (END_OF_STATEMENTS, "#exit", "The proof is missing"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_rejected(change, small, tmp_path):
    pattern, replacement, complaint = CHANGES[change]
    changed = re.sub(pattern, replacement, small, count=1)
    assert changed != small
    result = lean(tmp_path, changed)
    assert result.returncode == 1 and complaint in result.stdout, result.stdout[:5000]
    assert ACCEPTED not in result.stdout
