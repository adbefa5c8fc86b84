"""Families that are proved by covering the candidates with boxes."""

import copy
import json
import math
from fractions import Fraction
from functools import cache
from itertools import pairwise
from random import Random

import pytest

from orders import Objective
from orders.formula.building import expanded
from orders.formula.evaluate import Program
from orders.formula.reals import bounds
from orders.formula.tree import constant, node
from orders.objective import problem_of
from orders.samples import Point
from orders.support.budget import Budget
from proofs.stability.checker.families.certificate import INTERVALS
from proofs.stability.checker.families.covering import (
    BEATEN,
    FALLS,
    IMPROVED,
    RIGHT,
    TIED,
    Covering,
    Levels,
    Step,
    _is_lower,
)
from proofs.stability.checker.families.family import Family, Side
from proofs.stability.checker.families.intervals import Box, Interval, Slopes, Unsure, point
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.families.unstable import unstable_answer
from tests.proofs.stability.mutating_families import mutated, stands
from tests.proofs.stability.refitting import keeps_its_gap

U, V = (node("p", detail=index) for index in (0, 1))
ENDS = [-math.inf, *map(Fraction, ("-3", "-1", "-1/2", "0", "0", "1/2", "1", "2")), math.inf]
OF_ONE = ["abs", "exp", "log", "inverse", "sign", "softplus", "log_ndtr", "entr"]
OF_TWO = ["add", "add", "multiply", "multiply", "maximum", "logaddexp", "less", "at_most", "equal"]
TINY = Fraction(1, 2**40)


def random_tree(random, depth):
    if depth == 0:
        return random.choice([U, U, V, V, constant(random.choice((-1, 0, 1, 2)))])
    a, b, c = (random_tree(random, random.randrange(depth)) for _ in range(3))
    match random.randrange(6):
        case 0 | 1:
            return node(random.choice(OF_ONE), a)
        case 2:
            return node("power", a, detail=Fraction(random.choice(("2", "3", "-2", "1/2", "3/2"))))
        case 3:
            return node("where", node(random.choice(("less", "equal")), a, constant(0)), b, c)
    return node(random.choice(OF_TWO), a, b)


def random_side(random):
    low, high = sorted(random.sample(ENDS, 2))
    if low == high or (random.random() < 0.3 and high < math.inf):
        return point(high), high
    start = low if low > -math.inf else min(high, 0) - 4
    end = high if high < math.inf else start + 4
    return Interval(low, high, True), start + (end - start) * Fraction(random.randrange(1, 8), 8)


def exact(tree, *candidate):
    ((value,),) = Program(expanded(tree)).run(Point((), (0,), ()), {}, candidate)
    return value


def is_inside(number, interval):
    if interval.is_open:
        return interval.low < number < interval.high
    return interval.low <= number <= interval.high


@pytest.mark.parametrize("seed", range(4))
def test_values_and_slopes_are_inside_their_intervals(seed):
    random, values, slopes = Random(seed), 0, 0
    for _ in range(500):
        tree, ((first, u), (second, v)) = random_tree(random, 3), map(random_side, [random] * 2)
        box, (a, b) = Box({U: first, V: second}, Budget()), random.choices((-1, 0, 1), k=2)
        try:
            enclosure = box.value(tree)
        except Unsure:
            continue
        try:
            here, there = exact(tree, u, v), exact(tree, u + a * TINY, v + b * TINY)
            assert here is not None and is_inside(here, enclosure)
            values += 1
            slope = Slopes(box, {U: Fraction(a), V: Fraction(b)}, lambda _: False).of(tree)
        except ArithmeticError:  # It has no slope, or two irrational numbers tie.
            continue
        if there is not None:
            quotient = float(bounds((there - here) * (1 / TINY))[0])
            margin = 1e-4 * (1 + abs(quotient))
            assert slope.low - margin <= quotient <= slope.high + margin
            slopes += 1
    assert values > 300 and slopes > 200


def covering(formula, rows, *, side=0, has_optimum=False, every_solver=True, **options):
    """The test loss |w₁| must be at least 1 on side 0, which has the last row, and 0 on side 1."""
    problem = problem_of(Objective(formula, **options))
    X, y = (tuple(row[i] for row in rows) for i in (0, 1))
    X = tuple(tuple(map(Fraction, x)) for x in X)
    origin = Point(X, y, (Fraction(0),) * len(X[0]))
    sides = tuple(Side(origin, origin, origin, Fraction(threshold)) for threshold in (1, 0))
    test, counts = ((1, 0)[: len(X[0])], 0), tuple(row[2:] for row in rows)
    family = Family(X, y, counts, len(X) - 1, test, 8, sides, every_solver)
    return Covering(Levels(problem, family, side), side, has_optimum, lambda _: False, Budget())


def settles(found, sides, kind, *numbers):
    cell = tuple(Interval(*s, True) if isinstance(s, tuple) else point(s) for s in sides)
    return found.settles(found.box(cell), Step(kind, tuple(map(Fraction, numbers))))


ONE_AMONG_BLANKS = [((0,), 0, 1, 0), ((1,), 40, 0, 1)]
TWINS = [((1, 1), 4, 1, 0)]
F = Fraction


@pytest.mark.parametrize(("factor", "falls"), [("1", True), ("sqrt(n)", False), ("n", False)])
def test_the_cost_must_fall_for_every_k_and_not_the_first_alone(factor, falls):
    found = covering(f"sum_squares(X@w - y) + {factor}*sum_squares(w)", ONE_AMONG_BLANKS)
    assert settles(found, [(F(1), F(2))], FALLS, 1) is falls
    assert settles(found, [(F(0), F(1, 2))], BEATEN, 2) is falls


@pytest.mark.parametrize(
    ("weight", "right_sides"), [(0, [1]), ((F(0), F(2)), []), (F(1, 2), []), ((F(1), F(2)), [0])]
)
def test_the_whole_box_must_be_past_its_own_threshold(weight, right_sides):
    sides = [covering("sum_squares(w)", ONE_AMONG_BLANKS, side=side) for side in (0, 1)]
    assert [each.side for each in sides if settles(each, [weight], RIGHT)] == right_sides


def test_a_box_pays_for_its_work():
    box = Box({U: point(1)}, Budget().part(1e-6))
    assert not box.budget.is_spent
    box.value(node("exp", U))
    assert box.budget.is_spent


def test_a_factor_that_is_no_power_of_n_is_refused():
    for factor in ("log(n)", "1/(n + 1)"):
        with pytest.raises(NotShown):
            covering(f"sum_squares(X@w - y) + {factor}*sum_squares(w)", ONE_AMONG_BLANKS)


@pytest.mark.parametrize("has_optimum", [False, True])
def test_an_unbounded_box_may_not_lose_the_optimum(has_optimum):
    found = covering("sum(exp(-y*(X@w)))", ONE_AMONG_BLANKS, has_optimum=has_optimum)
    for step in ([RIGHT], [FALLS, 1]):
        assert settles(found, [(F(1), math.inf)], *step) is has_optimum
    assert settles(found, [(-math.inf, F(0))], FALLS, 1)


@pytest.mark.parametrize(
    ("constraint", "side", "falls"),
    [
        ("w <= 2", (F(1), F(2)), True),
        ("w <= 2", 2, False),
        ("w**2 <= 0", 0, False),  # Its slope is 0 there, and yet any step breaks it.
        ("w**2 == 0", 0, False),
        ("norm0(w) <= 0", 0, False),
        ("w >= 2", 2, True),
    ],
)
def test_a_step_must_stay_feasible(constraint, side, falls):
    found = covering("sum_squares(X@w - y)", ONE_AMONG_BLANKS, subject_to=constraint)
    assert settles(found, [side], FALLS, 1) is falls
    assert settles(found, [side], BEATEN, 3) is (constraint == "w >= 2")


@pytest.mark.parametrize(
    ("penalty", "every_solver", "is_settled"),
    [("norm1(w)", False, True), ("norm1(w)", True, False), ("sum(j*abs(w))", False, False)],
)
def test_a_tie_needs_a_symmetry_and_speaks_of_some_optimum(penalty, every_solver, is_settled):
    found = covering(f"sum_squares(X@w - y) + {penalty}", TWINS, every_solver=every_solver)
    assert settles(found, [0, (F(2), F(4))], TIED, 0, 1, 1, 0) is is_settled


@pytest.mark.parametrize(("constraint", "is_settled"), [("w >= 0", True), ("w <= 3", False)])
def test_an_image_must_be_feasible(constraint, is_settled):
    found = covering("sum_squares(X@w - y) + norm0(w)", TWINS, subject_to=constraint)
    assert settles(found, [(F(1), F(2))] * 2, IMPROVED, 1, 1, 0, 0) is is_settled


SIGNS = {"labels": [-1, 1]}
OBJECTIVES = {
    "zero-one": Objective("mean(softplus(-y*(X@w))) + w@w", loss="zero-one", **SIGNS),
    "threshold": Objective("mean(exp(-y*(X@w))) + 3*norm1(w)", loss="zero-one", **SIGNS),
    "no penalty": Objective("mean(log(1 + exp(-y*(X@w))))", **SIGNS),
    "probit": Objective("-sum(norm.logcdf(y*(X@w))) + w@w", **SIGNS),
    "pieces": Objective("sum(where(y*(X@w) <= 1, exp(1 - y*(X@w)), 1/(y*(X@w)))) + w@w", **SIGNS),
    "concave": Objective("mean(log(cosh(X@w - y))) + sum(log(1 + abs(w)))/2"),
    "largest": Objective("max(cosh(X@w + intercept - y)) + w@w"),
    "counts": Objective("mean((y + 2)*log(2 + exp(X@w)) - y*(X@w))", labels=[0, 1, 2]),
    "entropy": Objective("sum(abs(X@w - y)) - sum(entr(w))", subject_to=["w >= 0", "sum(w) == 1"]),
    "conflict": Objective("mean(minimum((X@w - y)**2, 1)) + 2*w@w + sum(w)"),
    "boundary": Objective(
        "max(softplus(-y*(X@w + intercept))) + norm_inf(w)",
        subject_to="sum(w) == 1",
        loss="zero-one",
        **SIGNS,
    ),
}


@cache
def answer(name):
    return unstable_answer(OBJECTIVES[name], Budget().part(10))


def saved(name):
    return json.loads(json.dumps((answer(name).family, answer(name).certificate)))


@pytest.mark.sweep
@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_gap_is_confirmed_and_another_solver_sees_it(name):
    family, certificate = saved(name)
    assert certificate["rests_on"] == INTERVALS
    assert stands(OBJECTIVES[name], family, certificate) is True
    assert keeps_its_gap(OBJECTIVES[name], family)


def test_no_box_and_no_query_can_be_left_out():
    objective, (family, certificate) = OBJECTIVES["no penalty"], saved("no penalty")
    steps = certificate["with"]["steps"]
    for index in range(len(steps)):
        fewer = certificate["with"] | {"steps": steps[:index] + steps[index + 1 :]}
        assert stands(objective, family, certificate | {"with": fewer}) in (False, "refused")
    assert stands(objective, family, certificate | {"queries": certificate["queries"][1:]}) is False


def test_a_stated_optimum_that_is_clearly_beaten_is_rejected():
    family, certificate = saved("no penalty")
    far = max(family["optima"].values(), key=lambda each: abs(Fraction(each["w"][0])))
    far["w"] = [str(2 * Fraction(far["w"][0]))]
    assert stands(OBJECTIVES["no penalty"], family, certificate) is False


def test_the_boxes_prove_nothing_of_a_stable_objective():
    family, certificate = saved("probit")
    stable = Objective("-mean(norm.logcdf(y*(X@w))) + w@w", **SIGNS)
    assert stands(stable, family, certificate) is False


@pytest.mark.sweep
def test_whatever_damage_leaves_standing_is_still_true():
    objective, random = OBJECTIVES["no penalty"], Random(0)
    outcomes = []
    for _ in range(150):
        damaged = mutated(saved("no penalty"), random)
        outcomes.append(len(damaged) == 2 and stands(objective, *copy.deepcopy(damaged)))
        assert outcomes[-1] is not True or keeps_its_gap(objective, damaged[0])
    assert {True, False, "refused"} <= set(outcomes)


@pytest.mark.parametrize("k", [8, 9, 100])
def test_at_each_k_the_cost_is_a_sum_of_the_levels(k):
    formula, w = "mean(abs(X@w - y)) + sum(w**2/j)/sqrt(n) + norm_inf(w)", (F(3, 2), F(-1))
    levels = covering(formula, [((1, 1), 2, 1, 0), ((2, 0), 0, 0, 1)]).levels.levels
    shares = [((k + 1) / 9) ** power for power in (0, -1 / 2, -1)] + [0]
    terms = zip(levels, pairwise(shares), strict=True)
    total = sum(float(exact(level, *w)) * (a - b) for level, (a, b) in terms)
    cost = Objective(formula).value([[1, 1]] * k + [[2, 0]], [2] * k + [0], w)
    assert total == pytest.approx(float(cost))


@pytest.mark.parametrize(("leading", "is_lower"), [(0, True), (Fraction(1, 2), False)])
def test_a_later_level_cannot_make_up_for_a_rise_of_the_leading_one(leading, is_lower):
    changes = {U: point(Fraction(leading)), V: point(Fraction(-9))}
    assert _is_lower(changes.get, [U, V]) == is_lower
