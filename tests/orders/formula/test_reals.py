"""Exact real arithmetic, against floating point where that is far from a tie."""

import math
import operator
from fractions import Fraction
from itertools import product

import pytest
from scipy.special import log_ndtr

from orders import Objective
from orders.formula import reals
from orders.objective import problem_of

HALF = Fraction(1, 2)
ROOT = reals.power(Fraction(2), HALF)
NUMBERS = [
    *((Fraction(value), value) for value in (-3, 0, 0.5, 1, 2)),
    (ROOT, math.sqrt(2)),
    (ROOT * Fraction(-3), -3 * math.sqrt(2)),
    (ROOT - Fraction(1), math.sqrt(2) - 1),
    (ROOT + reals.log(Fraction(3)), math.sqrt(2) + math.log(3)),
    (reals.log(HALF), math.log(0.5)),
    (reals.exp(-HALF), math.exp(-0.5)),
]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "lt", "le", "gt", "ge"])
def test_each_operator_on_each_pair(name):
    apply = getattr(operator, name)
    for (a, a_float), (b, b_float) in product(NUMBERS, repeat=2):
        assert float(apply(a, b)) == pytest.approx(float(apply(a_float, b_float))), (a, b)


@pytest.mark.parametrize("other", [-math.inf, -1.0, 1.4, 1.5, math.inf])
def test_comparing_with_a_float(other):
    for compare in (operator.lt, operator.le, operator.gt, operator.ge):
        assert compare(ROOT, other) == compare(math.sqrt(2), other)


@pytest.mark.parametrize("text", ["-2", "-1", "-1/2", "0", "1/3", "1/2", "1", "3/2", "2", "3", "4"])
def test_powers(text):
    exponent = Fraction(text)
    for base, base_float in NUMBERS:
        if (base_float < 0 and exponent.denominator > 1) or (base_float == 0 and exponent < 0):
            with pytest.raises(reals.Undefined):
                reals.power(base, exponent)
        else:
            expected = base_float ** float(exponent)
            assert float(reals.power(base, exponent)) == pytest.approx(expected)
            if base_float > 0:
                twice = reals.power(reals.power(base, exponent), Fraction(2))
                assert float(twice) == pytest.approx(expected**2)


def test_logs_exponentials_and_signs():
    for number, value in NUMBERS:
        assert reals.sign(number) == (value > 0) - (value < 0)
        assert float(reals.exp(number)) == pytest.approx(math.exp(value))
        if value > 0:
            assert float(reals.log(number)) == pytest.approx(math.log(value))
        else:
            with pytest.raises(reals.Undefined):
                reals.log(number)


@pytest.mark.parametrize("degree", [2, 3, 5])
def test_a_root_is_rational_exactly_when_it_should_be(degree):
    exponent = Fraction(1, degree)
    for root in map(Fraction, ["2", "3", "7", "1/2", "11/5", "1023"]):
        assert reals.power(root**degree, exponent) == root
        assert isinstance(reals.power(root**degree + 1, exponent), reals.Irrational)


@pytest.mark.parametrize("bits", [1, 24, 40])
@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_enclose_the_number_tightly(bits, sign):
    low, high = reals.bounds(ROOT * Fraction(1000 * sign), bits)
    near, far = sorted([sign * low, sign * high])
    assert near > 0 and near**2 < 2 * 1000**2 < far**2
    assert 0 < high - low <= Fraction(3, 2**bits)
    assert reals.bounds(HALF, bits) == (HALF, HALF)


def test_a_hidden_tie_is_never_decided():
    for a, b in product(map(Fraction, [2, 3, 7, "1/5"]), repeat=2):
        for zero in (reals.log(a * b) - reals.log(a) - reals.log(b), reals.exp(reals.log(a)) - a):
            with pytest.raises(reals.Undecided):
                reals.sign(zero)


@pytest.mark.parametrize("ends", [[0, 1], [-1, 0]])
def test_an_enclosure_that_touches_zero_gives_no_sign(monkeypatch, ends):
    monkeypatch.setattr(reals, "_enclose", lambda _: reals._intervals().mpf(ends))
    with pytest.raises(reals.Undecided):
        reals.sign(ROOT)


def test_a_loss_tells_the_label_from_the_prediction():
    problem = problem_of(Objective("sum(w)", loss="y + 10*p"))
    assert problem.loss_of(Fraction(1), Fraction(2), {}) == 21


@pytest.mark.parametrize("point", [-40, -1, 0, 2, 30])
def test_the_log_of_the_normal_distribution_is_accurate_in_both_tails(point):
    low, high = reals.bounds(reals.log_normal_cdf(Fraction(point)), 1000)
    assert [float(low), float(high)] == pytest.approx([log_ndtr(point)] * 2, rel=1e-12, abs=0)
