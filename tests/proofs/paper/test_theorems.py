import subprocess
import sys

import pytest

from proofs.commands.prove.proving import prove
from proofs.commands.prove.running import built_in
from proofs.commands.recheck.rechecking import recheck
from proofs.kernel import Term
from proofs.paper import THEOREMS, hypotheses, recorded_hypotheses
from proofs.paper.arrays import dot, z
from proofs.paper.definitions import ALGORITHM, bound
from proofs.scripts import And, Implies, Or, tactics
from proofs.scripts.failures import ProofFailed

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
    }
    assert {each.name: set(each.hypotheses) for each in report if each.hypotheses} == expected
    assert [each.name for each in report if each.assumptions] == ["antisymmetry"]


def test_statements_are_printed_in_notation(report):
    assert report["theorem1"].statement == (
        "β[n + 1, Ẑ[m]] ≤ bound ∧ (b, A) ∈ Z[m]^n ∧ w ∈ L(b, A) ∧ 0 ∈ Y ∧ z ∈ X[m] ∧ 0^m ∈ X[m] "
        "⟹ |z·w| ≤ bound  —  for all bound ∈ ℝ; n, m ∈ ℤ; b, w, z ∈ Vector; A ∈ Matrix"
    )
    assert report["sharp1"].statement.startswith("β[n, Ẑ[m]] ≤ bound ∧ n ≥ 2 ∧")
    assert max(map(len, repr(report).splitlines())) <= 80


@pytest.mark.parametrize(
    ("name", "missing"),
    [("needs-1iii", "1(iii)"), ("needs-1iv", "1(iv)"), ("needs-irf", "IRF"),
     ("needs-transitive", "transitive"), ("not-for-maximal", ""), ("not-for-one-output", ""),
     ("consistent", "")],
)  # fmt: skip
def test_each_order_meets_every_other_hypothesis(report, name, missing):
    every = {"1(i)", "1(ii)", "1(iii)", "1(iv)", "2(ii)", "IRF", "transitive", "reflexive"}
    assert every & set(report[name].statement.split(" ∧ ")) == every - {missing}


def test_another_seed_and_shuffled_premises_change_nothing(report):
    again = prove(seed=1)
    assert [(each.status, each.hypotheses) for each in again] == [
        (each.status, each.hypotheses) for each in report
    ]
    assert again["theorem1"].steps[-1].script != report["theorem1"].steps[-1].script


@pytest.mark.parametrize("name", ["theorem1", "theorem2", "sharp2", "intercept", "beta-monotone"])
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
