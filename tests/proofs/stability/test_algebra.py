"""The normal form that the checker of families uses, against exact evaluation."""

from fractions import Fraction
from random import Random

import pytest

from orders import Objective
from orders.formula import reals
from orders.formula.building import expanded
from orders.formula.evaluate import Program
from orders.objective import problem_of
from orders.samples import Point
from proofs.stability.checker.algebra import Algebra
from proofs.stability.checker.families.queries import expansion
from tests.proofs.stability.grammar import random_objective

WIDTH = 3


def value(tree, w, X=None, y=(Fraction(1),)):
    point = Point(X or ((Fraction(1),) * WIDTH,), y, tuple(w), Fraction(1, 2))
    ((found,),) = Program(expanded(tree)).run(point, {})
    return float(reals.bounds(found)[0])


def vector(random):
    return [Fraction(random.randint(-8, 8), 8) for _ in range(WIDTH)]


@pytest.mark.parametrize("seed", range(20))
def test_terms_add_up_to_the_tree(seed):
    random, problem = Random(seed), problem_of(objective := random_objective(seed))
    algebra, cost = Algebra(problem), problem.written.cost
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
