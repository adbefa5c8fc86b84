"""Each rule for stability against exact evaluation, on random subformulas."""

from fractions import Fraction
from random import Random

import pytest

from orders import InputError, Objective
from orders.formula import reals
from orders.formula.building import expanded
from orders.formula.evaluate import Program
from orders.objective import problem_of
from orders.samples import Point
from orders.support.budget import Budget
from proofs.stability.checker.bounds.moduli import Moduli
from proofs.stability.checker.bounds.rates import degree, vanishes
from proofs.stability.checker.bounds.shapes import Shapes
from proofs.stability.checker.bounds.sizes import REACH, Sizes
from proofs.stability.checker.bounds.symbols import Symbols
from proofs.stability.checker.families.queries import expansion
from proofs.stability.checker.numbers import M, N, NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.proposing import GuessedFacts
from tests.proofs.conditions.grammar import reduction
from tests.proofs.stability.grammar import CONCAVE, STRONG, WEAK, random_objective

WIDTH = 3


def value(tree, w, X=None, y=(Fraction(1),)):
    point = Point(X or ((Fraction(1),) * WIDTH,), y, tuple(w), Fraction(1, 2))
    ((found,),) = Program(expanded(tree)).run(point, {})
    return float(reals.bounds(found)[0])


def facts_of(objective):
    return GuessedFacts(Symbols(objective, Scope()), Budget())


def vector(random):
    return [Fraction(random.randint(-8, 8), 8) for _ in range(WIDTH)]


def penalties():
    drawn = [reduction(Random(seed), "features", 2) for seed in range(60)]
    drawn += ["sqrt(sum(w*w*w*w))", "sqrt(1 + sum(w*w))", "norm(w, 3)", "sqrt(sum(j*w**2))"]
    for formula in [*STRONG, *WEAK, *CONCAVE, f"{CONCAVE[0]} + sum_squares(w)", *drawn]:
        try:
            problem = problem_of(objective := Objective(formula, params={"lam": 2}))
        except InputError:
            continue
        facts = facts_of(objective)
        if not problem.uses("X", "y") and facts.is_defined(problem.cost):
            yield formula, problem.written.cost, Shapes(facts)


def claims(tree, shapes):
    """The Lipschitz constant within norm 2, and the modulus: each None if no rule gives one."""
    found = []
    for rule in (
        lambda: Sizes(shapes, 1).lipschitz(tree),
        lambda: Moduli(shapes, shapes.facts.algebra.terms(tree)).positive("w") or 0 * M,
    ):
        try:
            found.append(float(rule().subs({REACH: 2, M: WIDTH, N: 1})))
        except NotShown:
            found.append(None)
    return found


@pytest.mark.parametrize(
    ("formula", "slope"), [("max(w)", 1), ("norm_inf(w)", 1), ("max(diff(w))", 2)]
)
def test_the_lipschitz_constant_of_one_entry(formula, slope):
    objective = Objective(formula)
    assert claims(problem_of(objective).written.cost, Shapes(facts_of(objective)))[0] == slope


@pytest.mark.sweep
def test_sign_parity_convexity_and_lipschitz_constants():
    random, tested = Random(0), set()
    for formula, tree, shapes in penalties():
        slope, modulus = claims(tree, shapes)
        is_even = shapes.is_even(tree)
        tested |= {("even", is_even), ("slope", slope is not None), ("modulus", bool(modulus))}
        for _ in range(12):
            u, v = vector(random), vector(random)
            pairs = list(zip(u, v, strict=True))
            at_u, at_v = value(tree, u), value(tree, v)
            bend = at_u + at_v - 2 * value(tree, [(a + b) / 2 for a, b in pairs])
            distance = float(sum((a - b) ** 2 for a, b in pairs)) ** 0.5
            assert shapes.sign(tree) * at_u >= -1e-9, formula
            assert not is_even or value(tree, [-a for a in u]) == pytest.approx(at_u), formula
            assert all(side * bend >= -1e-9 for side in shapes.curvature(tree)), formula
            assert slope is None or abs(at_u - at_v) <= slope * distance + 1e-9, formula
            assert modulus is None or bend >= modulus * distance**2 / 4 - 1e-9, formula
    assert len(tested) == 6


@pytest.mark.parametrize("seed", range(20))
def test_terms_add_up_to_the_tree(seed):
    random, problem = Random(seed), problem_of(objective := random_objective(seed))
    algebra, cost = facts_of(objective).algebra, problem.written.cost
    data = (
        vector(random),
        tuple(tuple(vector(random)) for _ in range(2)),
        (Fraction(1), Fraction(-1)),
    )
    if "entr" in objective.formula:  # It has no value below 0.
        data = ([abs(entry) for entry in data[0]], *data[1:])
    assert value(algebra.joined(algebra.terms(cost)), *data) == pytest.approx(value(cost, *data))


def test_the_polynomial_in_k_is_a_multiple_of_the_cost():
    problem = problem_of(Objective("sum_squares(X@w - y)/n + norm1(w)"))
    random, ratios = Random(0), set()
    rows, labels = [tuple(vector(random)) for _ in range(2)], [Fraction(2), Fraction(-1)]
    powers = expansion(problem, ((1, 0), (0, 2)), 8)
    for w in (vector(random) for _ in range(3)):
        total = sum(
            3**power * value(factor, w) * value(tree, w, (rows[row or 0],), (labels[row or 0],))
            for power, entries in enumerate(powers)
            for tree, row, factor in entries
        )
        data = (rows[0],) * 11 + (rows[1],) * 2, (labels[0],) * 11 + (labels[1],) * 2
        ratios.add(round(total / value(problem.cost, w, *data), 6))
    assert len(ratios) == 1 and ratios.pop() > 0


def test_what_vanishes():
    assert vanishes(M / N) and vanishes((M + N ** Fraction(1, 2)) / N) and vanishes(M / (N + 1))
    assert not vanishes(M + 1 / N) and not vanishes((M + N) / N) and not vanishes(M * N / (N + 1))


def test_a_divisor_counts_by_its_leading_term():
    assert vanishes(1 / (M * N - M**2)) and not vanishes(N / (M * N - 1))
    assert not vanishes(1 / (M * N - N)) and degree(N * (M + N) ** Fraction(1, 2)) == Fraction(3, 2)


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
    objective = Objective("mean(abs(X@w - y)) + sum_squares(w)", subject_to=constraint)
    shapes = Shapes(facts_of(objective))
    assert all(map(shapes.is_convex_set, problem_of(objective).written.constraints)) is is_convex


@pytest.mark.parametrize(
    ("formula", "order", "growth"),
    [
        ("sum(abs(w)**3)", "3", "1/sqrt(m)"),  # attained where all weights are equal
        ("sum(abs(w)**1.5)", "3/2", "1"),  # attained where only one is not 0
        ("norm2(w)**3", "3", "1"),
        ("norm(w, 1.5)**2", "2", "1/2"),
    ],
)
def test_the_order_and_growth_of_a_power_of_a_norm(formula, order, growth):
    facts = facts_of(Objective(formula))
    found = Moduli(Shapes(facts), facts.algebra.terms(facts.problem.written.cost)).of_weights()
    assert (str(found.order), str(found.growth)) == (order, growth)


def test_a_root_is_largest_where_its_argument_is():
    facts = facts_of(Objective("sqrt(1 + sum(w*w))"))
    tree = facts.problem.written.cost
    size = Sizes(Shapes(facts), 1).size(tree).subs({REACH: 2, M: WIDTH})
    assert float(size) >= value(tree, [Fraction(2), Fraction(0), Fraction(0)]) - 1e-9
