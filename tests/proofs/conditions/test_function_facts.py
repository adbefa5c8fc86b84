"""Each fact about a log, exponential or power is true of it, at edges and outside its domain."""

from fractions import Fraction
from itertools import combinations

import pytest
import z3

from orders.formula import reals
from proofs.smt.solving import solve
from proofs.symbolic.calculus import Calculus, Function
from proofs.symbolic.prover import tighten
from proofs.symbolic.terms import Theory, numeral
from tests.proofs.conditions.entailment import follows, known, same

EXP, LOG = Function("exp"), Function("log")
# Sixth powers, so that the roots are exact. No two pairs of them have one sum.
POINTS = [Fraction(text) for text in ("-1/64", "0", "1/729", "1", "4096/729", "64")]


def power(text):
    return Function("power", Fraction(text))


CURVED = [EXP, LOG, *map(power, ["1/2", "1/3", "2/3", "3/2", "-1/2", "-3/2"])]
WHOLE = [*map(power, ["-2", "-1", "0", "1", "4", "5", "6"])]


def value_at(function, point):
    try:
        return numeral(reals.bounds(function.at(point), 60)[0])
    except reals.Undefined:
        return None


def is_true_value(function, x, value, points=POINTS):
    """x is one of the points. Where the function is undefined, the value is arbitrary."""
    values = ((numeral(point), value_at(function, point)) for point in points)
    return z3.Or([z3.And(x == a, True if b is None else value == b) for a, b in values])


def applied(*functions):
    calculus = Calculus(Theory())
    arguments = [calculus.theory.variable("x") for _ in functions]
    return calculus, [
        (f, x, calculus.apply(f, x)) for f, x in zip(functions, arguments, strict=True)
    ]


@pytest.mark.parametrize("function", CURVED + WHOLE, ids=str)
def test_the_domain_is_where_exact_evaluation_has_a_value(function):
    for point in [*POINTS, Fraction(-1), Fraction(-2)]:
        is_inside = z3.is_true(z3.simplify(function.domain(numeral(point))))
        assert is_inside == (value_at(function, point) is not None)


@pytest.mark.parametrize("function", CURVED + WHOLE, ids=str)
def test_facts_on_one_or_two_points_are_true(function):
    calculus, found = applied(function, function)
    constants = [(point, calculus.apply(function, numeral(point))) for point in POINTS[:4]]
    truth = [is_true_value(*each) for each in found]
    truth += [is_true_value(function, numeral(a), value, [a]) for a, value in constants]
    assert not follows(z3.BoolVal(False), *truth)
    assert follows(known(calculus.theory), *truth)


@pytest.mark.parametrize("function", [*CURVED, power(-1), power(5)], ids=str)
def test_facts_place_a_value_on_the_right_side_of_the_value_at_one(function):
    calculus, [(_, x, value)] = applied(function)
    at_one = calculus.apply(function, numeral(1))
    rises = function.exponent is None or function.exponent > 0
    assert follows(value > at_one if rises else value < at_one, x > 1, known(calculus.theory))
    assert function is LOG or follows(value > 0, x > 0, known(calculus.theory))


@pytest.mark.parametrize("order", [(EXP, LOG), (LOG, EXP)])
def test_log_undoes_exp(order):
    calculus, found = applied(*order)
    facts = known(calculus.theory)
    assert follows(facts, *(is_true_value(*each) for each in found))
    (_, x, exp), (_, y, log) = found if order[0] is EXP else found[::-1]
    assert follows(log == x, y == exp, facts)


@pytest.mark.parametrize("function", [EXP, LOG, *map(power, ["1/2", "3/2", "-1/2"])], ids=str)
def test_facts_on_four_points_are_true(function):
    calculus, found = applied(*[function] * 4)
    count = len(calculus.theory.all_facts())
    calculus.add_curvature()
    facts = calculus.theory.all_facts()[count:]
    assert len(facts) == 12
    truth = [is_true_value(*each, POINTS[:5]) for each in found]
    assert follows(z3.And(facts[0], facts[-1]), *truth)


@pytest.mark.parametrize(
    ("function", "side", "bend"), [(LOG, 1, -1), (power("3/2"), -1, 1), (power("-1/2"), 1, 1)]
)
def test_the_fact_on_four_points_has_all_its_premises(function, side, bend):
    calculus, found = applied(*[function] * 4)
    count = len(calculus.theory.all_facts())
    calculus.add_curvature()
    (_, a, at_a), (_, d, at_d), (_, b, at_b), (_, c, at_c) = found
    premises = [function.domain(x) for x in (a, b, c, d)]
    premises += [side * gap >= 0 for gap in (b - a, c - a, b + c - a - d)]
    expected = z3.Implies(z3.And(premises), bend * (at_a + at_d - at_b - at_c) >= 0)
    assert same(calculus.theory.all_facts()[count], expected)


@pytest.mark.parametrize("function", [EXP, LOG], ids=str)
def test_tangents_and_ceilings_are_true(function):
    calculus, found = applied(function, function)
    count = len(calculus.theory.all_facts())
    calculus.add_tangents()
    calculus.add_ceilings()
    facts = calculus.theory.all_facts()[count:]
    assert len(facts) == (4 if function is EXP else 2)
    assert follows(z3.And(facts), *(is_true_value(*each) for each in found))


def test_softplus_is_below_exp_and_grows_no_faster():
    softplus = Function("softplus")
    calculus, found = applied(softplus, softplus)
    (_, x, at_x), (_, y, at_y) = found
    calculus.add_tangents()
    truth = [is_true_value(*each, [*POINTS[:5], Fraction(-3)]) for each in found]
    assert follows(known(calculus.theory), *truth)
    assert follows(x - y >= numeral(Fraction(1, 2)), at_x >= 2 * at_y, known(calculus.theory))
    of_softplus, of_other = (calculus.apply(LOG, each) for each in (at_x, 2 * at_x))
    assert follows(of_softplus < x, known(calculus.theory))
    assert not follows(of_other < x, known(calculus.theory))


def test_a_concave_power_is_subadditive():
    calculus = Calculus(Theory())
    a, b = (calculus.theory.variable(name) for name in "ab")
    _, of_a, of_b, of_sum = (calculus.apply(power("2/3"), x) for x in (numeral(0), a, b, a + b))
    calculus.add_curvature()
    assert follows(of_sum <= of_a + of_b, a >= 0, b >= 0, known(calculus.theory))


def test_lengths_obey_the_triangle_inequality_and_no_more():
    calculus = Calculus(Theory())
    a, b, c, d = (calculus.theory.variable(name) for name in "abcd")
    vectors = [(a, b), (a + c, b + d), (c, d), (a + c, b + 2 * d)]
    lengths = [calculus.length(vector) for vector in vectors]
    facts = [lengths[1] <= lengths[0] + lengths[2]]
    for (x, y), length in zip(vectors, lengths, strict=True):
        facts += [length >= side for side in (x, -x, y, -y)]
        facts += [(length == 0) == z3.And(x == 0, y == 0)]
    assert same(known(calculus.theory), z3.And(facts))
    assert not any(u.eq(v) for u, v in combinations(lengths, 2))
    assert same(calculus.length([numeral(0)] * 2), 0)


@pytest.mark.parametrize(
    ("sides", "expected"), [((3, -4), 5), ((0, -2), 2), ((-1, 0), 1), ((1, 2, -2), 3)]
)
def test_a_defined_length_is_euclidean(sides, expected):
    calculus = Calculus(Theory())
    length = calculus.length([*map(numeral, sides)])
    calculus.define_lengths()
    assert same(known(calculus.theory), length == expected)


def test_a_length_is_one_side_only_if_the_others_are_zero():
    calculus = Calculus(Theory())
    a, b = (calculus.theory.variable(name) for name in "ab")
    length = calculus.length([a, b])
    calculus.add_strict_sides()
    facts = known(calculus.theory)
    assert follows(facts, length >= 0, length * length == a * a + b * b)
    assert follows(length > a, b != 0, facts)


@pytest.mark.parametrize("function", [EXP, LOG, power("2/3"), power("-3/2")], ids=str)
@pytest.mark.parametrize("point", [Fraction(1, 5), Fraction(3)])
def test_tightening_rules_out_a_wrong_value_and_keeps_the_true_ones(function, point):
    calculus, [(_, x, value)] = applied(function)
    right = value_at(function, point)

    def is_tightened(claimed):
        return tighten(calculus, solve([x == numeral(point), value == claimed], 60).model, 4)

    assert not is_tightened(right)
    assert is_tightened(right * 1.1) and is_tightened(right * 0.9)
    facts = known(calculus.theory)
    assert follows(facts, is_true_value(function, x, value, [*POINTS, point]))
    assert follows(z3.And(value != right * 1.1, value != right * 0.9), x == numeral(point), facts)
