"""What `check --lean` writes for `stable`. tests/lean has Lean check it."""

import pytest

from orders import Objective
from orders.support.isolation import Deadline
from proofs import check
from proofs.export.lean.program import CachedLibrary, why_not_verified
from proofs.export.lean.text import END_OF_STATEMENTS, LeanFile
from proofs.stability.checker.bounds.certificate import Z3
from proofs.stability.checker.bounds.derivation import derive
from proofs.stability.checker.bounds.setting import at_most, equal, less
from proofs.stability.checker.bounds.table import rules
from proofs.stability.checker.bounds.terms import make, number
from proofs.stability.lean.bounds.elaboration import Elaborator, assume
from proofs.stability.lean.bounds.library import pruned
from proofs.stability.lean.terms import NotInLean

ABSOLUTE = "mean(abs(X@w - y)) + lam*sum_squares(w)"


def report_of(folder, objective, **options):
    return check(objective, conditions=["stability"], lean=folder / "Verdict.lean", **options)


def written(folder, formula, **options):
    report = report_of(folder, formula, params=["lam>0"], **options)
    assert report.lean, report.lean_reason
    return (folder / "Verdict.lean").read_text("utf-8")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return written(tmp_path_factory.mktemp("plain"), ABSOLUTE)


def test_the_statement_comes_first(plain):
    statement, proof = plain.split(END_OF_STATEMENTS)
    assert "(∑ r ∈ S, abs (dot (r.x 0) (u.w 0) - r.y 0)) / rows S + lam *" in statement
    assert "kappa ^ 2 / (lam * n)" in statement and "vanishes (bound lam kappa m)" in statement
    assert "∀ [Reals] [SquareRoots] [LeastUpperBounds] [ExpAndLog], Verdict" in statement
    assert "\ntheorem" not in statement and "theorem verdict : Verdict" in proof
    assert f"/-- {ABSOLUTE} -/" in statement and "huber" not in plain
    assert "sorry" not in proof


def test_the_statement_assumes_no_geometry_and_no_count(plain):
    verdict = plain.split("def Verdict")[1].split("\n\n")[0]
    assert "affine" not in verdict and "rows S =" not in verdict and "rows S'" not in verdict


def test_the_steps_ask_lean_for_no_search(plain):
    steps = plain.rpartition("namespace Derivation")[2].split("theorem proof")[0]
    assert "Rule." in steps and " by " not in steps


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rows": 3}, "differ S S' 3 3"),
        ({"suboptimality": "1/n**2"}, "nearly_minimises"),
        ({"gradient_norm": "1/n"}, "stationary"),
    ],
)
def test_the_statement_has_the_scope(options, words, tmp_path):
    verdict = written(tmp_path, ABSOLUTE, **options).split("def Verdict")[1].split("\n\n")[0]
    assert words in verdict


def test_a_name_of_the_users_hides_nothing(tmp_path):
    formula = "mean(abs(X@w - y)) + (fit + loss + fun)*sum_squares(w)"
    report_of(tmp_path, formula, params=["fit>0", "loss>0", "fun>0"])
    text = (tmp_path / "Verdict.lean").read_text("utf-8")
    assert "(fit_2 loss_2 fun_ : ℝ)" in text


def test_a_definition_is_written_out(plain, tmp_path):
    text = written(tmp_path, "mean(abs(r)) + lam*sum_squares(w)", let=["r = X@w - y"])
    assert text.split("def objective")[1] == plain.split("def objective")[1]


def test_a_kernel_machine_is_stated_in_its_features(plain, tmp_path):
    about, rest = written(tmp_path, "mean(abs(K@a - y)) + lam*a@K@a").split("def objective")
    assert "for a kernel with any finite number" in about
    assert "abs (dot (r.x 0) (u.w 0) - r.y 0)" in rest.split("\n\n")[0]


def test_a_refusal_names_the_assumed_rule_and_keeps_the_verdict(tmp_path):
    probit = Objective("-mean(log_ndtr(y*(X@w))) + sum_squares(w)", labels=[-1, 1])
    report = report_of(tmp_path, probit)
    assert (report.stability.status, report.lean, report.exit_status) == ("stable", None, 3)
    assert any(name in report.lean_reason for name, rule in rules().items() if rule.assumed)
    assert not list(tmp_path.iterdir())


P, Q = make("p"), make("q")
SIZE = make("abs", P)


def elaborated(claim, *facts):
    leaf = derive(Z3, {"claim": claim}, list(map(assume, facts)), {Z3: lambda *_: None})
    return Elaborator().derivation(leaf)


@pytest.mark.parametrize(
    ("claim", "facts"),
    [
        (equal(P**2, SIZE * 2 - 1), [equal(SIZE, 1)]),
        (at_most(make("sign", P), make("sign", Q)), [less(P, Q)]),
        (at_most(2, make("exp", P) + make("exp", -P)), []),
        (less(number(1) / Q, number(1) / P), [less(P, Q), less(Q, 0)]),
        (at_most(make("sqrt", P - 1), make("sqrt", P)), [at_most(2, P)]),
    ],
)
def test_a_leaf_for_z3_becomes_steps(claim, facts):
    step = elaborated(claim, *facts)
    assert step.claim is claim and step.hypotheses <= {*facts} and step.rule != Z3


def test_a_leaf_that_is_not_proved_again_is_refused():
    with pytest.raises(NotInLean, match=r"only z3 shows .abs\(p\) <= p"):
        elaborated(at_most(SIZE, P))


def test_only_the_theorems_that_a_proof_may_use_are_kept():
    blocks = [
        "def f := 1\n",
        "theorem base : P :=\n  trivial\n",
        "/-- Unused, and\nlong. -/\ntheorem other : P := base\n",
        "theorem A.add : P := base\n",
        "theorem B.add : P := other\n",
    ]
    assert pruned("".join(blocks), "A.add h") == "".join(blocks[k] for k in (0, 1, 3))
    assert pruned("".join(blocks), "h.add") == "".join(blocks)


@pytest.mark.parametrize(
    "before", ["/-! A part. -/\n", "/- A\nremark -/\n\n", "def f := 1 /- why -/\n"]
)
@pytest.mark.parametrize("modifier", ["/-- About it. -/\n", "/-- A -/ ", "open Nat in\n"])
def test_what_belongs_to_a_theorem_goes_with_it(before, modifier):
    unused = f"{modifier}theorem unused : P := by\n  skip\n\n  trivial\ntermination_by 0\n"
    assert pruned(f"{before}{unused}def g := 2\n", "") == f"{before}def g := 2\n"


def test_the_cache_returns_only_what_was_written_for_that_library(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    entry = CachedLibrary("library", "4.33")
    assert entry.read() is None and entry.is_writable()
    entry.write(b"compiled")
    assert entry.read() == b"compiled" and list(entry.path.parent.iterdir()) == [entry.path]
    for other in (CachedLibrary("changed", "4.33"), CachedLibrary("library", "4.34")):
        other.path.write_bytes(entry.path.read_bytes())
        assert other.path != entry.path and other.read() is None
    entry.path.write_bytes(entry.path.read_bytes().replace(b"compiled", b"damaged!"))
    assert entry.read() is None


def test_without_a_cache_lean_gets_the_whole_file(tmp_path, monkeypatch):
    (tmp_path / "cache").touch()
    (program := tmp_path / "lean").write_text("#!/bin/sh\ncat; exit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("LEAN", str(program))
    assert "whole" in why_not_verified(LeanFile("whole", "library", "rest"), Deadline(None))


@pytest.mark.parametrize(
    ("script", "reason"),
    [(None, "there is no program"), ("exit 0", "said nothing"), ("echo error; exit 1", "error")],
)
def test_only_leans_own_word_verifies(script, reason, tmp_path, monkeypatch):
    program = tmp_path / "lean"
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    monkeypatch.setenv("LEAN", str(program))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    report = check("svm", only="stability", verify=True)
    assert (report.verified, report.exit_status) == (False, 3) and reason in report.lean_reason
