"""What the search derives of single terms, against their values and against what is known."""

from contextlib import contextmanager
from random import Random

import numpy as np
import pytest

from orders import InputError, Objective
from orders.support.budget import Budget
from proofs.stability.building import combination, replaced, varying
from proofs.stability.checker.bounds.certificate import text
from proofs.stability.checker.bounds.claims import Claims
from proofs.stability.checker.bounds.setting import TRUE, P
from proofs.stability.checker.bounds.terms import Rejected, number
from proofs.stability.scope import Scope
from proofs.stability.search.bounds import calculus, changes, curvature, rates, tangents
from proofs.stability.search.bounds.convexity import convex, convex_set
from proofs.stability.search.bounds.logic import new_prover
from proofs.stability.search.bounds.prover import attempt, right_of
from proofs.stability.search.bounds.simplifying import simplified
from proofs.stability.symbols import Symbols
from tests.proofs.conditions.grammar import reduction
from tests.proofs.stability.evaluating import value
from tests.proofs.stability.grammar import CONCAVE, STRONG, WEAK


@contextmanager
def about(formula="0", **options):
    prover = new_prover(Symbols(Objective(formula, **options), Scope()).setting, Budget())
    with prover.given_only(Claims(prover.setting).any_data):
        yield prover


def at(term, w):
    return value(term, [[1] * len(w)], [1], w)


def slope(prover, term):
    """Its Lipschitz constant where no weight exceeds 2."""
    square = prover.setting.squared_norm
    region = changes.Region(square, tuple(prover.setting.weights), number(2))
    step = attempt(tangents.of_penalty, prover, term, square, region.condition, number(2), tuple)
    return step and changes.slope_of(step)


def claims_about(formula):
    with about(formula, params={"lam": 2}) as prover:
        defined = Claims(prover.setting).well_posed().get("defined")
        if not prover.setting.objective.free <= {"u"} or (
            defined and not attempt(prover.show, defined.claim)
        ):
            return None
        term = right_of(simplified(prover, prover.setting.objective))
        curved = attempt(curvature.curvature, prover, varying(combination(term)))
        modulus = curved and curved.least(prover, prover.setting.weights)
        return (
            prover.setting.objective,
            bool(attempt(convex, prover, term)),
            slope(prover, term),
            modulus,
        )


@pytest.mark.sweep
def test_convexity_moduli_and_lipschitz_constants_hold_at_random_points():
    random, tested = np.random.default_rng(0), set()
    drawn = [reduction(Random(seed), "features", 2) for seed in range(60)]
    drawn += ["sqrt(sum(w*w*w*w))", "sqrt(1 + sum(w*w))", "norm(w, 3)", "sqrt(sum(j*w**2))"]
    for formula in [*STRONG, *WEAK, *CONCAVE, f"{CONCAVE[0]} + sum_squares(w)", *drawn]:
        try:
            term, is_convex, most, modulus = claims_about(formula) or (None,) * 4
        except (InputError, Rejected):
            continue
        tested |= {("convex", bool(is_convex)), ("slope", bool(most)), ("modulus", bool(modulus))}
        for u, v in random.uniform(-2, 2, (12, 2, 3)) if term else ():
            bend, distance = (
                at(term, u) + at(term, v) - 2 * at(term, (u + v) / 2),
                np.linalg.norm(u - v),
            )
            assert not is_convex or bend >= -1e-9, formula
            assert not most or abs(at(term, u) - at(term, v)) <= at(most, u) * distance + 1e-9, (
                formula
            )
            assert not modulus or bend >= at(modulus, u) * distance**2 / 4 - 1e-9, formula
    assert len(tested) == 6


@pytest.mark.parametrize(
    ("formula", "most"),
    [("max(w)", "1"), ("norm_inf(w)", "1"), ("norm1(w)", "sqrt(m)"), ("norm2(w - 1)", "1")],
)
def test_the_lipschitz_constant_of_a_norm(formula, most):
    with about(formula) as prover:
        assert text(slope(prover, prover.setting.objective)) == most


@pytest.mark.parametrize(
    ("loss", "modulus", "most"),
    [
        ("p**2", "2", None),
        ("-abs(p)", None, "1"),
        ("where(p < 0, 1, 0)", None, None),
        ("where(p < 0, 2*p, p)", None, "2"),
        ("where(p < 0, 1 + p, exp(p))", "0", None),
        ("log(1 + abs(p))", "-1", "1"),
        ("log(p**2)", None, None),
        ("where(p <= 1, 2 - p, 1/p)", "0", "1"),
        ("where(p <= 0, 0, 1/p)", None, None),
        ("where(p == 0, 1, 0)", None, None),
        ("sqrt(1 + p**2)", "0", "1"),
        ("p*(1/4 - (p < 0))", "0", "3/4"),
    ],
)
def test_the_modulus_and_the_slope_of_a_function_of_one_number(loss, modulus, most):
    with about(loss=loss) as prover:
        function = replaced(prover.setting.loss, {prover.setting.predictions[0]: P})
        found = (
            attempt(calculus.modulus, prover, function),
            attempt(calculus.lipschitz, prover, function, None),
        )
    assert [each and text(calculus.constant_of(each)) for each in found] == [modulus, most]
    assert all(each.claim.arguments[0] is TRUE for each in found if each)


@pytest.mark.parametrize(
    ("bound", "vanishes"),
    [
        ("m/n", True),
        ("(m + sqrt(n))/n", True),
        ("m/(n + 1)", True),
        ("1/log(n + 1)", True),
        ("log(n)**3/sqrt(n)", True),
        ("1/(m*n - m**2)", True),
        ("exp(m + 1/n)/n", True),
        ("1/(n*Min(m, 1/sqrt(n)))", True),
        ("m + 1/n", False),
        ("m*n/(n + 1)", False),
        ("n/(m*n - 1)", False),
        ("1/(m*n - n)", False),
        ("exp(n)/n**9", False),
        ("1/(n*Min(m, 1/n))", False),
    ],
)
def test_what_vanishes(bound, vanishes):
    symbols = Symbols(Objective("0"), Scope())
    with about() as prover:
        assert bool(attempt(rates.vanishes, prover, symbols.term(symbols.read(bound)))) is vanishes


@pytest.mark.parametrize(
    ("constraint", "is_convex"),
    [
        ("-1 <= sum(w) <= 1", True),
        ("1 <= sum_squares(w) <= 2", False),
        ("-1 <= sum(w) < 1", False),
        ("(sum(w) <= -1) | (1 <= sum(w))", False),
    ],
)
def test_a_joined_constraint_is_closed_and_convex_only_if_both_halves_are(constraint, is_convex):
    with about("mean(abs(X@w - y)) + sum_squares(w)", subject_to=constraint) as prover:
        assert bool(attempt(convex_set, prover, prover.setting.feasible)) is is_convex


@pytest.mark.parametrize(
    ("formula", "order", "growth"),
    [
        ("sum(abs(w)**3)", "3", "1/sqrt(m)"),  # attained where all weights are equal
        ("sum(abs(w)**1.5)", "3/2", "1"),  # attained where only one is not 0
        ("norm2(w)**3", "3", "1"),
    ],
)
def test_the_order_and_growth_of_a_power_of_a_norm(formula, order, growth):
    with about(formula) as prover:
        terms = combination(right_of(simplified(prover, prover.setting.objective)))
        found = curvature.power_in(prover, terms)
    assert (str(found.order), text(found.growth)) == (order, growth)
