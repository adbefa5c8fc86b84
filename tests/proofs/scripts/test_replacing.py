import pytest

from proofs.kernel import KernelError
from proofs.paper.arrays import A, doubled, rows
from proofs.paper.definitions import ALGORITHM, data_set, some_optimum_identifies
from proofs.paper.hypotheses import hypothesis, perfect_row, zero_feature
from proofs.paper.pme_monotone import pme_monotone
from proofs.paper.theorem1 import theorem1
from proofs.paper.theorem2 import theorem2
from proofs.scripts import REAL, Implies, assume, constants, prove, replace_hypothesis
from proofs.scripts.verdicts import judge

L, b = ALGORITHM, ALGORITHM.b


def assumed(name, statement):
    return assume(name, statement, for_all=[each() for each in statement.variables])


def replaced(theorem, name, by=()):
    return judge("again", lambda: replace_hypothesis(theorem(), name, by))


WEAK_IRF = assumed("weak", Implies(data_set(b, A), some_optimum_identifies(L, b, doubled(A))))


def test_the_result_lists_the_new_hypothesis_and_not_the_old():
    result = replaced(theorem1, "IRF", WEAK_IRF)
    assert (result.status, result.reason) == ("proved", "")
    assert result.hypotheses == ("1i", "1ii", "1iii", "1iv", "transitive", "weak")
    assert result.statement == judge("before", theorem1).statement


@pytest.mark.parametrize(
    ("theorem", "name", "by", "lemma"),
    [
        (theorem2, "irf", WEAK_IRF, "some_optimum_does_as_well"),
        (theorem1, "1(ii)", (), "perfect_row_keeps_optima"),
        (theorem1, "1iii", assumed("tall", Implies(rows(A) > 5, zero_feature(L))), "padding_keeps"),
    ],
    ids=["weakened", "dropped", "restricted"],
)
def test_the_step_that_no_longer_follows_is_named(theorem, name, by, lemma):
    result = replaced(theorem, name, by)
    assert result.status == "failed" and result.failure.lemma.startswith(lemma)


def test_a_hypothesis_inside_an_induction_can_be_replaced():
    result = replaced(theorem1, "1iii", assumed("mine", Implies(rows(A) > 0, zero_feature(L))))
    assert result.status == "proved" and {"mine", "1iii"} & set(result.hypotheses) == {"mine"}


def test_a_replacement_that_cannot_be_met_is_vacuous():
    (c,) = constants("c", REAL)
    absurd = [assumed("same", perfect_row(L)), assume("absurd", c < c)]
    assert replaced(pme_monotone, "1ii", absurd).status == "vacuous"


def test_a_scripts_own_hypothesis_can_be_replaced():
    (c,) = constants("c", REAL)
    small = prove(c < 5, by=[assume("tiny", c < 1)])
    again = replace_hypothesis(small, "tiny", assume("modest", c < 4))
    assert repr(again) == "⊢ c < 5\n  with fixed c ∈ ℝ\n  Assumes modest: c < 4"
    assert repr(again.statement) == "c < 5" and "c &lt; 5" in again._repr_html_()


def test_misuse_is_named():
    with pytest.raises(KernelError, match=r"0 hypotheses called 2ii\. It has: 1ii"):
        replace_hypothesis(pme_monotone(), "2ii")
    with pytest.raises(KernelError, match="must not itself rest on 1ii"):
        replace_hypothesis(pme_monotone(), "1ii", hypothesis("1ii", L))
