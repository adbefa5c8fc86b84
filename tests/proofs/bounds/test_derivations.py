"""The kernel proves the corrected bounds, and nothing tighter from the same facts."""

import pytest
import sympy

from orders.bounds.examples import EXAMPLES, find
from orders.isolation import Deadline
from proofs.bounds import derivations, proving
from proofs.kernel import assume, deduce

READINGS = [(each.number, None, each) for each in EXAMPLES]
READINGS.append((4, "signed", find(4).variants["signed"]))


def prove(number, variant, bound, frozen=False):
    options = {"frozen": frozen, "deadline": Deadline(None)}
    return proving.prove_bound(number, variant, bound, **options).verdict


@pytest.mark.parametrize("key", ["corrected", "corrected_frozen"])
@pytest.mark.parametrize(("number", "variant", "example"), READINGS, ids=range(len(READINGS)))
def test_a_slightly_tighter_bound_is_not_proved(number, variant, example, key):
    bound, frozen = example.bounds[key]
    verdict = prove(number, variant, bound * sympy.Rational(99, 100), frozen)
    assert verdict.status == "failed"
    assert verdict.reason.startswith("the bound as stated")


@pytest.mark.parametrize(
    ("number", "fact"), [(1, "Cauchy–Schwarz"), (4, "Pinsker"), (7, "mean value theorem")]
)
def test_a_proof_lists_the_analysis_that_it_imports(number, fact):
    verdict = prove(number, None, find(number).corrected)
    assert verdict.status == "proved"
    assert any(fact in assumed for assumed in verdict.assumes)


def test_assumptions_that_allow_no_gap_are_vacuous(monkeypatch):
    no_gap = assume("no gap", derivations.GAP <= 0)
    monkeypatch.setattr(proving, "derive", lambda *_: deduce("so", no_gap.statement, [no_gap]))
    assert prove(1, None, find(1).printed).status == "vacuous"
