"""Interval arithmetic with exact ends, which may be infinite."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from orders.formula import reals
from proofs.symbolic.calculus import Function, shape

End = Fraction | float  # the only floats are ±∞
_BITS = 64
_FARTHEST = Fraction(64)  # Beyond it, exp and log Φ are bounded by their limits.


class Unsure(ArithmeticError):
    """A value or a slope may not exist somewhere in the interval."""


@dataclass(frozen=True, slots=True)
class Interval:
    """With `is_open`, neither end is attained."""

    low: End
    high: End
    is_open: bool = False

    @property
    def is_positive(self) -> bool:
        return self.low > 0 or (self.is_open and self.low == 0)

    @property
    def is_negative(self) -> bool:
        return self.high < 0 or (self.is_open and self.high == 0)

    @property
    def excludes_zero(self) -> bool:
        return self.is_positive or self.is_negative

    @property
    def is_zero(self) -> bool:
        return self.low == 0 and self.high == 0

    @property
    def is_bounded(self) -> bool:
        return isinstance(self.low, Fraction) and isinstance(self.high, Fraction)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low, self.is_open)

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high, self.is_open or other.is_open)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        """x·y has no extreme where x is free to move and y is not 0, or where both are free."""
        ends = [_product(a, b) for a in self._ends for b in other._ends]
        is_open = (self.is_open and (other.is_open or other.excludes_zero)) or (
            other.is_open and self.excludes_zero
        )
        return Interval(min(ends), max(ends), is_open)

    def __abs__(self) -> "Interval":
        if self.low >= 0 or self.high <= 0:
            return self if self.low >= 0 else -self
        return Interval(_ZERO, max(-self.low, self.high))

    @property
    def _ends(self) -> tuple[End, ...]:
        return (self.low,) if self.low is self.high else (self.low, self.high)


_ZERO = Fraction(0)
_RANGES: dict[str, tuple[End, End]] = {
    "exp": (_ZERO, math.inf),
    "power": (_ZERO, math.inf),
    "log": (-math.inf, math.inf),
    "log_ndtr": (-math.inf, _ZERO),
}
EVERYWHERE = Interval(-math.inf, math.inf, is_open=True)


def _product(a: End, b: End) -> End:
    """No number in an interval is infinite, so 0·∞ is 0."""
    if not (isinstance(a, float) or isinstance(b, float)):
        return a * b
    return _ZERO if a == 0 or b == 0 else math.inf if (a > 0) == (b > 0) else -math.inf


def point(number: Fraction | int) -> Interval:
    end = Fraction(number)
    return Interval(end, end)


def hull(intervals: Iterable[Interval]) -> Interval:
    parts = list(intervals)
    low, high = min(each.low for each in parts), max(each.high for each in parts)
    return Interval(low, high, all(each.is_open for each in parts))


def largest(intervals: list[Interval]) -> Interval:
    low, high = max(each.low for each in intervals), max(each.high for each in intervals)
    return Interval(low, high, all(each.is_open for each in intervals))


def power(base: Interval, exponent: Fraction) -> Interval:
    if exponent == 0:
        return point(1)
    if exponent.denominator > 1:
        if base.low < 0 or (exponent < 0 and not base.is_positive):
            raise Unsure
        return _monotone(Function("power", exponent), base)
    if exponent < 0:
        return _inverse(power(base, -exponent))
    base = base if exponent % 2 else abs(base)
    return Interval(_raised(base.low, exponent), _raised(base.high, exponent), base.is_open)


def _raised(end: End, exponent: Fraction) -> End:
    return end if isinstance(end, float) else reals.bounds(reals.power(end, exponent))[0]


def _inverse(x: Interval) -> Interval:
    if x.is_negative:
        return -_inverse(-x)
    if not x.is_positive:
        raise Unsure
    low = _ZERO if x.high == math.inf else 1 / x.high
    return Interval(low, 1 / x.low if x.low else math.inf, x.is_open)


def rising(operation: str, x: Interval) -> Interval:
    """exp, log or log Φ."""
    if operation == "log":
        if not x.is_positive:
            raise Unsure
        return _monotone(Function(operation), x)
    low = -math.inf if x.low < -_FARTHEST else min(x.low, _FARTHEST)
    high = math.inf if x.high > _FARTHEST else max(x.high, -_FARTHEST)
    return _monotone(Function(operation), Interval(low, high, x.is_open))


def _monotone(function: Function, x: Interval) -> Interval:
    """For a function that is strictly so, on an interval in its domain."""
    first, last = (x.low, x.high)[:: shape(function)[0]]
    return Interval(_at(function, first).low, _at(function, last).high, x.is_open)


@lru_cache(4096)
def _at(function: Function, x: End) -> Interval:
    """Its value, or at an edge of its domain its limit."""
    least, most = _RANGES[function.operation]
    starts_at_zero = function.operation in ("log", "power")
    if isinstance(x, float) or (starts_at_zero and x == 0):
        limit = most if (x > 0) == (shape(function)[0] > 0) else least
        return Interval(limit, limit)
    low, high = reals.bounds(function.at(x), _BITS)
    return Interval(max(low, least), min(high, most))
