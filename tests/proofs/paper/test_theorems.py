import subprocess
import sys
from dataclasses import replace

import pytest

from proofs.commands.listings import LemmaListing
from proofs.commands.prove import built_in, prove
from proofs.commands.recheck import recheck
from proofs.kernel import Term
from proofs.paper import THEOREMS, hypotheses, recorded_hypotheses
from proofs.paper.any_solver import strictly_better_row
from proofs.paper.arrays import dot, z
from proofs.paper.definitions import ALGORITHM, bound
from proofs.scripts import And, Implies, Or, tactics
from proofs.scripts.tactics import ProofFailed
from tests.proofs.paper.record import STATEMENTS, lean_statements

SHARP = {"1i", "1iii", "1iv", "irf", "transitive"}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return prove(export=tmp_path_factory.mktemp("export"))


def test_everything_is_proved_and_cvc5_agrees(report):
    assert {each.name: each.status for each in report} == dict.fromkeys(THEOREMS, "proved")
    rechecked = recheck(report.export)
    assert rechecked.status == "confirmed"
    assert len(rechecked.results) == len({step.script for each in report for step in each.steps})


def test_the_recorded_file_is_current(report):
    """Regenerate it with: python -m tests.proofs.paper.record"""
    assert recorded_hypotheses() == {each.name: list(each.hypotheses) for each in report}


def test_each_theorem_rests_on_what_it_should(report):
    expected = {
        "theorem1": SHARP | {"1ii"},
        "theorem2": SHARP | {"2ii", "loss-b"},
        "sharp1": SHARP,
        "sharp2": SHARP | {"loss-b"},
        "group": SHARP | {"1ii"},
        "group-sharp": SHARP,
        "intercept": SHARP | {"loss-b"},
        "pme-monotone": {"1ii"},
        "pme-monotone-2ii": {"2ii"},
        "beta-monotone": {"1ii"},
        "antisymmetry": SHARP | {"antisymmetric"},
        "not-stable": SHARP | {"1ii"},
        "not-stable-2ii": SHARP | {"2ii", "loss-b"},
        "any-solver": SHARP | {"strict 1(ii)"},
    }
    assert {each.name: set(each.hypotheses) for each in report if each.hypotheses} == expected
    assert [each.name for each in report if each.assumptions] == ["antisymmetry", "any-solver"]


def test_statements_are_printed_in_notation(report):
    assert report["theorem1"].statement == (
        "β[n + 1, Ẑ[m]] ≤ bound ∧ (b, A) ∈ Z[m]^n ∧ w ∈ L(b, A) ∧ 0 ∈ Y ∧ z ∈ X[m] ∧ 0^m ∈ X[m] "
        "⟹ |z·w| ≤ bound  —  for all bound ∈ ℝ; n, m ∈ ℤ; b, w, z ∈ Vector; A ∈ Matrix"
    )
    assert report["sharp1"].statement.startswith("β[n, Ẑ[m]] ≤ bound ∧ n ≥ 2 ∧")
    assert max(map(len, repr(replace(report, shows_statements=True)).splitlines())) <= 80


def test_with_no_name_the_report_is_a_short_summary(report):
    lines = repr(report).splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 80 and "⟹" not in repr(report)
    assert all(any(line.split()[:2] == [name, "proved"] for line in lines) for name in THEOREMS)


@pytest.mark.sweep
def test_the_statements_in_lean_are_those_on_record():
    """After a deliberate change of meaning: python -m tests.proofs.paper.record"""
    statements = lean_statements()
    assert statements == STATEMENTS.read_text("utf-8")
    assert max(map(len, statements.splitlines())) <= 100


def test_the_order_that_meets_strictness_states_the_very_hypothesis(report):
    assert "strict 1(ii)" in report["consistent-strict"].statement.split(" ∧ ")
    assumed = built_in("any-solver")().hypotheses[-1]
    assert assumed.statement is strictly_better_row(ALGORITHM)


def test_every_lemma_and_definition_is_listed_with_its_statement():
    listed = {each["name"]: each for each in LemmaListing().to_json()["lemmas"]}
    assert listed["zeros_sum_to_zero"]["statement"] == "Σ(0·v) = 0"
    assert listed["row"]["statement"] == "row(A, i)[j] = A[i, j], with size columns(A)"
    assert listed["stable"]["statement"].startswith("β[n, Z[m]] ≤ bound means: for all b, A, i,")
    assert [name for name, each in listed.items() if not each["statement"]] == ["optimum"]


@pytest.mark.parametrize(
    ("name", "missing"),
    [("needs-1iii", "1(iii)"), ("needs-1iv", "1(iv)"), ("needs-irf", "IRF"),
     ("needs-transitive", "transitive"), ("not-for-maximal", ""), ("not-for-one-output", ""),
     ("consistent", ""), ("consistent-strict", "")],
)  # fmt: skip
def test_each_order_meets_every_other_hypothesis(report, name, missing):
    every = {"1(i)", "1(ii)", "1(iii)", "1(iv)", "2(ii)", "IRF", "transitive", "reflexive"}
    assert every & set(report[name].statement.split(" ∧ ")) == every - {missing}


@pytest.mark.sweep
def test_another_seed_and_shuffled_premises_change_nothing(report):
    again = prove(seed=1)
    assert [(each.status, each.hypotheses) for each in again] == [
        (each.status, each.hypotheses) for each in report
    ]
    assert again["theorem1"].steps[-1].script != report["theorem1"].steps[-1].script


@pytest.mark.parametrize(
    "name",
    ["theorem1", "theorem2", "sharp2", "intercept", "beta-monotone", "not-stable", "any-solver"],
)
def test_no_premise_of_a_theorem_can_be_dropped(name):
    theorem = built_in(name)()
    premise, conclusion = theorem.statement.arguments
    facts = theorem.steps[-1].premises
    parts = list(conjuncts(premise))
    # β at one sample compares with an empty data set, so n ≥ 2 is there for its meaning alone.
    spare = [part for part in parts if name == "beta-monotone" and part.head == ">="]
    for dropped in (part for part in parts if not any(part is each for each in spare)):
        rest = And(*(part for part in parts if part is not dropped))
        with pytest.raises(ProofFailed, match="does not follow"):
            tactics.prove(Implies(rest, conclusion), by=facts)


def conjuncts(statement: Term):
    if statement.head == "and":
        for part in statement.arguments:
            yield from conjuncts(part)
    else:
        yield statement


def test_the_proof_gives_no_more_than_the_bound():
    theorem = built_in("theorem1")()
    stronger = Or(abs(dot(z, ALGORITHM.w)) < bound, bound == 0)
    with pytest.raises(ProofFailed, match="does not follow"):
        tactics.prove(Implies(theorem.statement.arguments[0], stronger), theorem.steps[-1].premises)


def test_the_papers_hypotheses_are_known_by_identity():
    genuine = hypotheses.hypothesis("1i", ALGORITHM).hypotheses[0]
    assert hypotheses.is_the_papers(genuine)
    assert not hypotheses.is_the_papers(genuine._replace())


def test_the_record_is_read_without_a_solver():
    check = "import sys, proofs.paper as p; p.recorded_hypotheses(); sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
