"""The kernel proves the corrected bounds, and nothing tighter from the same facts."""

import pytest
import sympy

from orders.bounds.examples import find
from orders.support.isolation import Deadline
from proofs.bounds import derivations
from proofs.kernel import assume, deduce


def prove(number, bound, frozen=False):
    options = {"frozen": frozen, "deadline": Deadline(None)}
    return derivations.prove_bound(number, None, bound, **options).verdict


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("number", "key"), [*((number, "corrected") for number in range(2, 9)), (1, "corrected_frozen")]
)
def test_a_slightly_tighter_bound_is_not_proved(number, key):
    bound, frozen = find(number).bounds[key]
    verdict = prove(number, bound * sympy.Rational(99, 100), frozen)
    assert verdict.status == "failed"
    assert verdict.reason.startswith("the bound as stated")


@pytest.mark.parametrize(
    ("number", "fact"), [(1, "Cauchy–Schwarz"), (4, "Pinsker"), (7, "exp is positive")]
)
def test_a_proof_lists_the_analysis_that_it_imports(number, fact):
    verdict = prove(number, find(number).corrected)
    assert verdict.status == "proved"
    assert any(fact in assumed for assumed in verdict.assumes)


def test_the_curvature_of_a_power_is_derived_and_not_assumed():
    assert not any("second derivative" in each for each in prove(7, find(7).corrected).assumes)


def test_assumptions_that_allow_no_gap_are_vacuous(monkeypatch):
    no_gap = assume("no gap", derivations.GAP <= 0)
    monkeypatch.setattr(derivations, "derive", lambda *_: deduce("so", no_gap.statement, [no_gap]))
    assert prove(1, find(1).printed).status == "vacuous"
