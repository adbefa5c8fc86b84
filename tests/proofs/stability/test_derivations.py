"""The trusted code behind a bound: terms, the checker, its two leaves, and what they are about."""

import math
import re
from fractions import Fraction
from random import Random

import pytest

from orders import Objective
from orders.formula import reals
from orders.objective import problem_of
from orders.samples import Point
from orders.support.budget import Budget
from proofs.stability.checker.bounds import arithmetic
from proofs.stability.checker.bounds.certificate import text
from proofs.stability.checker.bounds.claims import Claims, parts_of
from proofs.stability.checker.bounds.derivation import derive
from proofs.stability.checker.bounds.queries import Queries
from proofs.stability.checker.bounds.setting import J, P, Setting, U, at_most, equal, less
from proofs.stability.checker.bounds.table import rules
from proofs.stability.checker.bounds.terms import Rejected, leaf, make, number, substitute
from tests.proofs.stability.evaluating import value
from tests.proofs.stability.grammar import random_objective

A, B = leaf("symbol", "a"), leaf("symbol", "b")
W, TRUE, ZERO, ONE = make("weight", 0, U, J), make("true"), number(0), number(1)


def assumed(claim):
    return derive("assumption", {"claim": claim}, [], {})


def by(rule, *premises, **blanks):
    return derive(rule, blanks, premises, {})


def test_a_rule_needs_the_premises_that_it_states():
    size = assumed(at_most(make("abs", P), A))
    step = by("size_neg", size, a=P, A=A)
    assert text(step.claim) == "abs(-p) <= 'a'" and step.hypotheses == {size.claim}
    for premises, blanks in [
        ([], {"a": P, "A": A}),
        ([size], {"a": P, "A": B}),
        ([size], {"a": P}),
    ]:
        with pytest.raises(Rejected):
            by("size_neg", *premises, **blanks)


def test_a_hypothesis_is_discharged_and_only_that_one():
    both = by("both", assumed(less(0, A)), assumed(less(0, B)), A=less(0, A), B=less(0, B))
    assert by("supposing", both, A=less(0, A), P=both.claim).hypotheses == {less(0, B)}


def test_what_is_assumed_of_one_feature_is_not_shown_of_all():
    with pytest.raises(Rejected, match="for all values"):
        by("for_each", assumed(at_most(0, W)), P=at_most(0, W))


@pytest.mark.parametrize(
    ("rule", "blanks"),
    [
        ("affine_constant", {"c": W}),
        ("order_constant", {"c": make("n")}),
        ("set_fixed", {"C": less(0, W)}),
    ],
)
def test_a_constant_may_not_hold_the_unknown(rule, blanks):
    with pytest.raises(Rejected, match="may not"):
        by(rule, **blanks)
    assert by(rule, **{name: less(0, A) if name == "C" else A for name in blanks})


def test_a_sum_does_not_capture_the_feature_of_a_term_that_is_put_into_it():
    with pytest.raises(Rejected, match="capture"):
        substitute(make("sum", W * P), {"p": W})
    assert substitute(make("sum", W * P), {"p": A}) is make("sum", W * A)


@pytest.mark.parametrize("given", [("add", ONE), ("add", TRUE, ONE), ("nothing",), ("p", ONE)])
def test_a_term_of_the_wrong_sorts_cannot_be_made(given):
    with pytest.raises(Rejected):
        make(*given)


ROOT = make("sqrt", A)
# The facts, the claim and a gap. Each claim is false without its first fact.
LEAVES = [
    ([less(0, A)], equal(A / A, 1), None),
    ([at_most(0, A)], equal(ROOT**2, A), None),
    ([at_most(0, A)], equal(make("power", A, 3), A**3), None),
    ([equal(A, B + 1)], equal(A**2 - 1, B * (B + 2)), None),
    ([less(0, A)], less(0, ROOT), ROOT),
    ([at_most(A, B), at_most(0, ROOT)], at_most(A * ROOT, B * ROOT), (B - A) * ROOT),
    ([less(0, A), at_most(0, B)], less(0, A + B), A + B),
    ([at_most(0, A), less(0, B)], at_most(0, make("minimum", A, B)), make("minimum", A, B)),
]


@pytest.mark.parametrize(("facts", "claim", "gap"), LEAVES)
def test_each_leaf_proves_what_is_true_and_no_more(facts, claim, gap):
    blanks = {"claim": claim} | ({} if gap is None else {"gap": gap})
    z3 = Queries(Budget(), 4)
    for check, given in ((arithmetic.check, blanks), (z3, {"claim": claim})):
        check(given, facts)
        with pytest.raises(Rejected):
            check(given, facts[1:])
    assert len(z3.obligations) == 1


@pytest.mark.parametrize("gap", [A**2, make("abs", A), ROOT, ZERO, make("where", TRUE, 1, 0)])
def test_a_gap_that_can_be_zero_is_not_above_it(gap):
    arithmetic.check({"claim": at_most(0, gap), "gap": gap}, [])
    with pytest.raises(Rejected):
        arithmetic.check({"claim": less(0, gap), "gap": gap}, [])


@pytest.mark.parametrize("seed", range(60))
def test_the_terms_mean_what_the_formula_does(seed):
    random, problem = Random(seed), problem_of(objective := random_objective(seed))
    if objective.formula.startswith("max("):
        with pytest.raises(Rejected, match="no sum"):
            Setting(problem, {})
        return
    setting, width = Setting(problem, {}), random.randint(1, 4)
    w, *X = ([Fraction(random.randint(-8, 8), 8) for _ in range(width)] for _ in range(3))
    w, y = [abs(each) for each in w] if seed % 2 or "entr" in objective.formula else w, (1, 1)
    point = Point(tuple(map(tuple, X)), tuple(map(Fraction, y)), tuple(w), Fraction(1, 2))
    data = ([list(map(float, row)) for row in X], y, list(map(float, w)), 0.5)
    score = problem.score(point, {})
    assert bool(value(setting.feasible, *data)) == (score is not math.inf)
    if score is not math.inf:
        assert value(setting.objective, *data) == pytest.approx(float(reals.bounds(score)[0]))


@pytest.mark.parametrize(
    ("term", "needs"),
    [
        ("sum(log(w))", "each(0 < weight(0, u, j))"),
        (
            "where(sum(w) > 1, 1/sum(w), 0)",
            "implies(1 < sum(weight(0, u, j)), not sum(weight(0, u, j)) == 0)",
        ),
        ("sum(entr(w))", "each(implies(true, 0 <= weight(0, u, j)))"),
        ("sum(sqrt(y))", "every(data, 0 <= y(0, r))"),
    ],
)
def test_a_partial_function_must_be_shown_to_have_its_argument_in_its_domain(term, needs):
    claims = Claims(Setting(problem_of(Objective(f"sum(X@w) + {term}")), {}))
    assert text(claims.well_posed()["defined"].claim) == needs


def test_steps_need_the_loss_apart_from_the_penalty():
    def parts(formula):
        return parts_of(Setting(problem_of(Objective(formula)), {}).objective)

    assert text(parts("2*(mean(X@w) + sum(w))")[1]) == "2*(0/n + sum(weight(0, u, j)))"
    with pytest.raises(Rejected, match="one loss for each row"):
        parts("sqrt(sum_squares(X@w) + sum_squares(w))")


def test_each_rule_has_a_sentence_about_its_own_blanks():
    for rule in rules().values():
        known = {*rule.blanks, "then", "Then", "u", *map(str, range(1, len(rule.premises) + 1))}
        assert rule.says.endswith(".") and {*re.findall(r"{(\w+)}", rule.says)} <= known
        assert rule.record.keys() <= {"of", "if", "then", "says", "told", "assumed"}
        assert rule.told in (None, "in the report", "in the proof")


def test_a_bound_feature_is_not_substituted_beside_a_free_variable():
    whole = make("sum", W * P)
    assert substitute(whole, {"j": leaf("index", 0), "p": A}) is make("sum", W * A)


@pytest.mark.parametrize("exponent", [0, Fraction(-1, 2), -1])
def test_a_power_has_a_law_only_for_a_positive_exponent(exponent):
    atom = make("power", A, number(exponent))
    assert arithmetic.law_of(atom, 2, lambda *_: True) is None
    assert arithmetic.law_of(make("power", A, number(Fraction(1, 2))), 2, lambda *_: True)
