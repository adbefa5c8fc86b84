"""The polynomials of a family against the exact value of the formula on the same rows."""

import math
from fractions import Fraction
from random import Random

import pytest

from orders import Objective
from orders.objective import problem_of
from orders.samples import Point, predict
from proofs.stability.checker.families.exact import ExactSide, flat
from proofs.stability.checker.families.family import Family, Side
from proofs.stability.checker.families.polynomials import Polynomial, Ratio
from proofs.stability.checker.families.positivity import MAXIMUM, ROOT, Pieces
from proofs.stability.search.families.exact import as_number, substituted

FORMULAS = [
    Objective("mean(huber(X@w + intercept - y, 1)) + norm_inf(diff(w)) + sum(sign(w)*j)/m"),
    Objective("max(abs(X@w - y)) + sum(descending(w)/j) + norm0(w)/n**2", loss="abs(y - p) > 1"),
    Objective("sum(where(w == 1, 2, minimum(w, 0)**3))", subject_to=["X@w < y + 4", "w != 0"]),
    Objective("sum_squares(X.T@(X@w - y))", subject_to=["(sum(w) >= 0) | (min(w) == -2)"]),
    Objective("sum_squares(X@w + intercept - y)/(n + 1) + sum(abs(w))", tasks=2, loss="norm1(y-p)"),
    Objective("sum(sqrt((X@w - y)**2)) + norm2(sum(w))"),
    Objective("sum_squares(X@w - y) + norm1(w)", group_size=2),
    Objective("sum_squares(X@w - y)*n**-2 + norm1(w)", subject_to=["abs(sign(max(abs(w)))) == 1"]),
]


def drawn(problem, random):
    def entry(size):
        numbers = tuple(Fraction(random.randint(-2, 2)) for _ in range(size))
        return numbers if size > 1 else numbers[0]

    X = tuple(tuple(entry(problem.group_size) for _ in range(3)) for _ in range(4))
    y = tuple(entry(problem.tasks) for _ in X)
    w = tuple(entry(problem.parts) for _ in range(3))
    point = Point(X, y, w, entry(problem.tasks) if problem.has_intercept else None)
    sides = tuple(Side(point, point, point, Fraction(i)) for i in (0, 1))
    counts = ((2, 1), (0, 1), (1, 0))
    return Family(X[:3], y[:3], counts, random.randrange(3), (X[3], y[3]), 2, sides), point


@pytest.mark.parametrize("objective", FORMULAS, ids=lambda each: each.formula)
def test_cost_constraints_loss_and_facts(objective):
    problem, random = problem_of(objective), Random(0)
    for index in (0, 1) * 4:
        family, point = drawn(problem, random)
        side = ExactSide(problem, family, index, 2)
        cost, constraints, loss = (
            side.unknown.cost(),
            side.unknown.constraints(),
            side.unknown.loss(),
        )
        values, rules = dict(zip(side.names, flat(point), strict=True)), Pieces()
        values["t"] = Ratio.of(1)

        def value(ratio, values=values):
            return as_number(substituted(ratio, values).at(1))

        def holds(polynomial, is_strict):
            return value(Ratio(polynomial)) > 0 or (value(Ratio(polynomial)) == 0 and not is_strict)

        for piece in side.unknown.pieces.made:
            rule = {MAXIMUM: rules.maximum, ROOT: rules.root}.get(piece.kind, rules.choice)
            values[piece.name] = rule(*(Ratio.of(value(each)) for each in piece.arguments))
            assert all(holds(*fact) for fact in piece.facts())
            assert any(all(holds(*fact) for fact in case) for case in piece.cases())
        data, counts = family.rows(index)
        copies = [row for row, (a, b) in enumerate(counts) for _ in range(3 * a + b)]
        X, y = (tuple(column[row] for row in copies) for column in data[:2])
        is_feasible = all(holds(each.top, is_strict) for each, is_strict in constraints)
        assert problem.score(point._replace(X=X, y=y), {}) == (
            value(cost) if is_feasible else math.inf
        )
        x, label = family.test
        assert problem.loss_of(label, predict(x, point.w, point.intercept), {}) == value(loss)


def test_a_root_must_be_shown_to_have_a_value():
    problem = problem_of(Objective("sum_squares(X@w - y) + sqrt(sum(w))"))
    side = ExactSide(problem, drawn(problem, Random(0))[0], 0, 2)
    denials = list(side.denials(Ratio.of(1)))
    (root,) = (each.name for each in side.unknown.pieces.made if each.kind == ROOT)
    assert root in [each[0] for each in denials]


def test_square_roots_of_polynomials():
    form = Polynomial({("t", "w1"): 2, ("w2",): -3, (): 1})
    assert (form * form).square_root() in (form, -form)
    assert (form * form + form).square_root() is (-(form * form)).square_root() is None


@pytest.mark.parametrize("number", [Fraction(2, 3), Fraction(-2, 3)])
def test_an_inverse_keeps_the_sign(number):
    assert Ratio.of(number).inverse() == Ratio.of(1 / number)
