import subprocess
import sys
from pathlib import Path

import pytest

from orders.support.errors import InputError
from proofs.commands.prove import prove
from proofs.commands.recheck import recheck
from proofs.scripts import INT, REAL, And, Implies, Not, Or, show, variables

TUTORIAL = Path(__file__).parents[3] / "docs" / "examples" / "never_stable.py"
HEADER = """\
from proofs.scripts import *
x, y = variables("x y", REAL)
c, d = constants("c d", REAL)
"""


@pytest.fixture
def script(tmp_path):
    """Write a script with one theorem, `mine`, whose body is on line 7 if `before` is one line."""

    def write(body, before=""):
        path = tmp_path / "mine.py"
        path.write_text(f"{HEADER}{before}\n@theorem\ndef mine():\n    {body}\n", encoding="utf-8")
        return path

    return write


def python(*arguments, folder):
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200)


def test_the_tutorial_is_proved_and_rechecked(tmp_path):
    (result,) = prove(TUTORIAL, export=tmp_path)
    assert (result.name, result.status, result.assumptions) == ("never_stable", "proved", {})
    assert result.hypotheses == ("1i", "1ii", "1iii", "1iv", "irf", "transitive")
    assert recheck(tmp_path).status == "confirmed"


@pytest.mark.sweep
@pytest.mark.parametrize("runner", [[], ["-m", "pytest", "-p", "no:cacheprovider", "-s"]])
def test_python_and_pytest_run_a_script_and_fail_on_a_bad_one(runner, script, tmp_path):
    good = python(*runner, TUTORIAL, folder=tmp_path)
    assert (good.returncode, "never_stable: proved" in good.stdout) == (0, True)
    bad = python(*runner, script("return prove(c > 1, [assume('no', c < c)])"), folder=tmp_path)
    assert (bad.returncode, "mine: vacuous" in bad.stdout + bad.stderr) == (1, True)


def test_a_failed_step_names_its_lemma_line_goal_and_assignment(script):
    helper = "@lemma\ndef helper():\n    return prove(Implies(x > 1, x != 2))"
    path = script("return helper()", before=helper)
    report = prove(path)
    failure = report["mine"].failure
    assert (report["mine"].status, report.exit_status) == ("failed", 1)
    assert (failure.lemma, failure.file, failure.line) == ("helper", str(path), 6)
    assert (failure.goal, failure.assignment) == ("x > 1 ⟹ x ≠ 2", {"x": "2"})
    assert f"In helper, at {path}:6" in repr(report)


def test_one_failure_does_not_stop_the_rest_and_is_not_exported(script, tmp_path):
    first = "@theorem\ndef wrong():\n    return prove(x > 0)"
    report = prove(script("return prove(x * x >= 0)", first), export=tmp_path / "out")
    assert [each.status for each in report] == ["failed", "proved"]
    assert len(list((tmp_path / "out").glob("*.smt2"))) == 1


@pytest.mark.parametrize(
    ("body", "before", "line"),
    [
        ("return prove(x > 0, by=[x > 0])", "", 7),
        ("return assume('positive', x > 0)", "", 7),
        ("return object.__new__(Theorem)", "", None),
        ("return prove(x == x)", "prove(x > 0)", 4),
    ],
)
def test_misusing_the_kernel_fails(script, body, before, line):
    (result,) = prove(script(body, before))
    assert result.status == "failed"
    assert line in (None, result.failure.line)


def test_an_extra_assumption_is_listed(script):
    (result,) = prove(script("return prove(c > 0, [assume('[red]big', c > 1)])"))
    assert (result.status, result.reason, result.hypotheses) == ("proved", "", ("[red]big",))
    assert result.record(with_steps=False).assumes == ["[red]big: c > 1  —  with fixed c ∈ ℝ"]
    assert "Assumes [red]big: c > 1" in repr(result)


def test_an_assumption_cannot_pass_for_the_papers_or_for_another(script):
    facts = "[assume('1(i)', c > 1), assume('h', d > 1), assume('h', d > 2)]"
    (result,) = prove(script(f"return prove(c > 0, {facts})"))
    assert list(result.assumptions) == ["1(i) (the script's own)", "h", "h′"]


PAPER = (
    "from proofs.paper.arrays import A, VECTOR, length, rows\n"
    "from proofs.paper.definitions import ALGORITHM as L\n"
    "from proofs.paper.hypotheses import hypothesis, irf"
)


@pytest.mark.parametrize(
    "proof",
    [
        "prove(c == 7, [assume('a', c > 1), assume('b', c < 0)])",
        "prove(x == x, [prove(c > 0, [assume('a', c > 1)]), prove(c < 1, [assume('b', c < 0)])])",
        "prove(c > 0, [assume('all', x > 0, [x]).at(x=c)])",
        "prove(Implies(And(x > 1, x < 0), y == 7))",
        "prove(Implies(x > 1, Implies(x < 0, y == 7)))",
        "prove(Implies(c < 0, y == 7), [assume('a', c > 0)])",
        "prove(Implies(And(L.optimal(L.b, A, L.w), rows(A) == 0), y == 7))",
        "prove(c == 7, [hypothesis('irf', L), assume('no', Not(irf(L)), [L.b, A])])",
        "prove(c == c, [assume('odd', length(constants('w', VECTOR)[0]) < 0)])",
    ],
)
def test_contradictions_are_vacuous(script, proof):
    report = prove(script(f"return {proof}", PAPER))
    assert (report["mine"].status, report.exit_status) == ("vacuous", 3)


def test_consistency_that_was_not_shown_is_not_claimed(script):
    (result,) = prove(script("return prove(c == c, [assume('w', dot(z, z) < 0, [z])])",
                             "from proofs.paper.arrays import dot, z"))  # fmt: skip
    assert "there may be one" in result.reason
    assert result.assumptions == {"w": "z·z < 0  —  for all z ∈ Vector"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("prove(x == x)", "proves nothing"),
        ("return True", "proves nothing"),
        ("return assume('it', c > 0)", "proves nothing"),
        ("return prove(unheard_of)", "mine.py:7: NameError"),
        ("return (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_script_that_is_no_proof_is_bad_input(script, body, message):
    with pytest.raises(InputError, match=message):
        prove(script(body))


def test_importing_a_theorem_proves_nothing(tmp_path):
    path = tmp_path / "empty.py"
    path.write_text("from proofs.paper.theorem1 import theorem1")
    with pytest.raises(InputError, match="proves nothing"):
        prove(path)


@pytest.mark.parametrize(
    "body",
    [
        "import time; time.sleep(600)",
        "a, b, e = variables('a b e', INT); return prove(a**3 + b**3 + e**3 != 33)",
    ],
)
def test_time_runs_out(script, body):
    report = prove(script(body), timeout=1)
    assert (report["mine"].status, report.exit_status) == ("unknown", 3)
    assert report["mine"].reason


def test_a_script_that_dies_is_not_proved(script):
    assert prove(script("import os; os._exit(0)"))["mine"].status == "unknown"


@pytest.mark.parametrize(
    ("target", "message"), [("theorem", "Did you mean"), ("absent.py", "no file"), (3, "neither")]
)
def test_a_bad_target_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        prove(target)


def test_the_command_keeps_json_clean_and_writes_nothing(run, script, tmp_path):
    (tmp_path / "neighbour.py").write_text("import os; print('noise'); os.system('echo noise')")
    script("return prove(x * x >= 0)", before="import neighbour")
    result = run("prove", "mine.py", "pme-monotone", "--json")
    assert result.returncode == 0
    assert [(each["name"], each["hypotheses"]) for each in result.report["results"]] == [
        ("mine", []),
        ("pme-monotone", ["1ii"]),
    ]
    assert sorted(each.name for each in tmp_path.iterdir()) == ["mine.py", "neighbour.py"]


def test_notation_keeps_the_structure():
    (x, y), (twin,) = variables("x y", REAL), variables("x", INT)
    assert show(x - (y - 1) * -x / (x * y) <= abs(twin)) == "x − (y − 1)·−x/(x·y) ≤ |x′|"
    assert show(Implies(Implies(x > 0, y > 0), And(Or(x > 1, y > 1), Not(x == y)))) == (
        "(x > 0 ⟹ y > 0) ⟹ (x > 1 ∨ y > 1) ∧ ¬(x = y)"
    )


OWN_DEFINITIONS = """
from proofs.paper.arrays import times
from proofs.scripts import *
a, b = variables("a b", REAL)
@definition()
def double(a):
    return 2*a
@definition()
def quadruple(a):
    return double(double(a))
@theorem
def defined():
    return prove(quadruple(a) == 4*a)
@theorem
def folded():
    return prove(times(a, b) == times(b, a), by=[unfold(times(a, b))])
"""


def test_own_definitions_and_opaque_terms_are_shown(tmp_path):
    (tmp_path / "own.py").write_text(OWN_DEFINITIONS)
    report = prove(tmp_path / "own.py")
    assert report["defined"].definitions == ("quadruple(a) = double(double(a))", "double(a) = 2·a")
    assert report["folded"].failure.opaque == ["times(b, a)"]
    assert "Where double(a)" in repr(report) and "Add unfold(...)" in " ".join(repr(report).split())
