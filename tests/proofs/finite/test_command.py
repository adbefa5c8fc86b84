import os
import sys

import pytest

from orders.support.errors import InputError
from proofs.finite import check_scope, question
from proofs.finite.question import ask, read_scope
from tests.proofs.finite.reference import ask_cvc5


def test_json_has_the_inputs_and_the_verdict(run):
    result = run("finite", "sharp2", "--loss", "hinge", "--with", "total", "--json")
    report = result.report
    assert (result.returncode, result.stderr) == (0, "")
    assert (report["format"], report["command"], report["status"]) == (
        1,
        "finite",
        "holds-in-scope",
    )
    assert report["scope"] == {
        "features": 1,
        "samples": 2,
        "entries": ["0", "1"],
        "labels": ["-1", "1"],
        "weights": ["-1", "0", "1"],
    }
    assert report["hypotheses"] == ["1i", "1iii", "1iv", "irf", "transitive", "reflexive", "total"]
    assert report["countermodel"] is None
    assert "minimal" not in report


def test_a_countermodel_is_readable(run):
    result = run("finite", "theorem1", "--without", "1(iii)", "--weights", "0,1")
    assert result.returncode == 1
    assert "β = 0 < PME = 1" in result.stdout
    assert "optimal vectors" in result.stdout
    assert "in this scope only" in " ".join(result.stdout.split())
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert len(result.stdout.splitlines()) < 30


def test_without_irf_the_countermodel_still_has_optima():
    shown = check_scope("theorem1", without=["irf"]).countermodel["data_sets"]
    assert [bool(each["optimal"]) for each in shown] == [True] * 4


def test_the_time_limit_ends_a_long_run(run):
    scope = "--features", "2", "--entries", "0,1,2", "--labels", "0,1,2", "--loss", "any"
    result = run("finite", "theorem2", *scope, "--timeout", "0.5", "--json")
    assert result.returncode == 3
    assert (result.report["status"], result.report["reason"]) == ("unknown", "out of time")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal(tmp_path, monkeypatch):
    from proofs.cli.common import progress

    reader, writer = os.openpty()
    with open(writer, "w") as terminal, open(reader, "rb", buffering=0) as screen:
        monkeypatch.setattr(sys, "stderr", terminal)
        with progress() as show:
            check_scope("theorem1", weights="0,1", progress=show)
        assert b"theorem1: z3 is solving" in screen.read(4096)


@pytest.mark.parametrize(
    ("theorem", "options", "message"),
    [
        ("theorm1", {}, "Did you mean 'theorem1'"),
        ("group", {}, "Use one of: theorem1"),
        ("theorem1", {"entries": "1,2"}, "0 among the entries"),
        ("theorem2", {"entries": "1,2"}, "0 among the entries"),
        ("theorem1", {"labels": "1,2"}, "0 among the labels"),
        ("sharp1", {"labels": "-1,1"}, "0 among the labels"),
        ("sharp2", {"samples": 1}, "at least 2 samples"),
        ("theorem1", {"features": 0}, "features"),
        ("theorem1", {"samples": 1.5}, "samples"),
        ("theorem1", {"weights": ""}, "weights is empty"),
        ("theorem1", {"weights": "0,nan"}, "not a number"),
        ("theorem1", {"loss": "hinge"}, "use theorem2"),
        ("theorem2", {"loss": "square"}, "Unknown loss"),
        ("theorem1", {"without": ["2ii"]}, "no such hypothesis"),
        ("theorem1", {"with_": ["dense"]}, "antisymmetric, total"),
        ("theorem1", {"optimal": "best"}, "greatest, maximal"),
        ("theorem1", {"timeout": 0}, "timeout"),
        ("theorem1", {"seed": "x"}, "seed"),
    ],
)
def test_bad_input_names_its_cause(theorem, options, message):
    with pytest.raises(InputError, match=message):
        check_scope(theorem, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"features": 4},
        {"features": 10**100},
        {"samples": 10**100},
        {"samples": 9},
        {"features": 16, "entries": range(1000), "weights": range(1000)},
        {"weights": range(300)},
        {"entries": range(300)},
        {"features": 3, "weights": "0,1", "axioms": [lambda before: None]},
    ],
)
def test_an_oversized_scope_is_refused_before_any_work(options):
    with pytest.raises(InputError, match="4 GB"):
        check_scope("theorem1", **options, progress=pytest.fail)


@pytest.mark.parametrize("size", [(2, 1, 2, 3), (2, 2, 2, 2), (1, 2, 3, 3), (3, 1, 2, 2)])
def test_the_benchmark_scopes_are_within_the_limit(size):
    features, samples, entries, weights = size
    values = {"entries": range(entries), "labels": range(entries), "weights": range(weights)}
    scope = read_scope("theorem2", "any", {"features": features, "samples": samples, **values})
    assert question.fits(ask("theorem2", scope, "any", "greatest"), question.Level.WEAKENED)


def test_a_question_that_needs_too_large_an_encoding_is_unknown():
    report = check_scope("theorem1", features=3, weights="0,1", labels="0", without=["1i"])
    assert report.status == "unknown"
    assert "4 GB" in report.reason


@pytest.mark.parametrize("options", [{"loss": "epsilon", "weights": "-1,0"}, {"loss": "any"}])
def test_cvc5_agrees_with_the_export(tmp_path, options):
    check_scope("theorem2", **options, export=tmp_path)
    [script] = tmp_path.glob("*.smt2")
    assert ask_cvc5(script.read_text()) == "unsat"


def test_minimal_exports_a_proof_from_each_set(tmp_path):
    report = check_scope("sharp1", weights="0,1", minimal=True, export=tmp_path)
    assert len(list(tmp_path.glob("*.smt2"))) == 1 + len(report.minimal)


@pytest.mark.parametrize("options", [{"without": ["irf"]}, {"weights": "0"}])
def test_only_a_bound_that_holds_is_exported(tmp_path, options):
    report = check_scope("theorem1", **options, export=tmp_path / "proof")
    assert list(tmp_path.iterdir()) == []
    assert "Nothing was exported" in repr(report)
