"""Exact real numbers: fractions, plus logs, exponentials and roots enclosed in intervals.

An irrational number is a rational combination of atoms such as log(3). Equal atoms cancel
exactly, so ties are often recognised. Any other comparison is settled by the enclosures, or
raises `Undecided`. It is never guessed.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache, reduce
from operator import add
from typing import Any

_PRECISION = 256
_MOST_BITS = 12_000  # keeps arithmetic quick, and numbers printable
_LARGEST_EXPONENTIAL = 10**6
_REMEMBERED = 4096  # searches meet the same few numbers again and again


class Undecided(ArithmeticError):
    """Two numbers are too close to tell apart, or one is too large to compute."""


class Undefined(ArithmeticError):
    """The formula has no value here: it divides by 0, or leaves the domain of a log or root."""


@dataclass(frozen=True, eq=False)
class _Atom:
    key: Hashable
    enclosure: Any = field(repr=False)
    square: Real | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "_hash", hash(self.key))

    def __hash__(self) -> int:
        return self._hash  # type: ignore[attr-defined]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Atom) and self.key == other.key


@dataclass(frozen=True, repr=False)
class Irrational:
    """`offset` plus the sum of coefficient × atom. `==` compares forms; use `sign` for values."""

    offset: Fraction
    terms: frozenset[tuple[_Atom, Fraction]]

    def __add__(self, other: Real) -> Real:
        if not isinstance(other, Irrational):
            return Irrational(self.offset + other, self.terms)
        return total((self, other))

    def __mul__(self, other: Real) -> Real:
        if isinstance(other, Irrational):
            if self == other:
                return power(self, Fraction(2))
            return _atom(("product", frozenset((self, other))), _enclose(self) * _enclose(other))
        if other == 0:
            return Fraction(0)
        terms = frozenset((atom, coefficient * other) for atom, coefficient in self.terms)
        return Irrational(self.offset * other, terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Real:
        return self * Fraction(-1)

    def __sub__(self, other: Real) -> Real:
        return self + -other

    def __rsub__(self, other: Real) -> Real:
        return -self + other

    def __lt__(self, other: Real | float) -> bool:
        return self._compare(other) < 0

    def __le__(self, other: Real | float) -> bool:
        return self._compare(other) <= 0

    def __gt__(self, other: Real | float) -> bool:
        return self._compare(other) > 0

    def __ge__(self, other: Real | float) -> bool:
        return self._compare(other) >= 0

    def _compare(self, other: Real | float) -> int:
        if isinstance(other, float):
            return (
                int(-math.copysign(1, other)) if math.isinf(other) else sign(self - Fraction(other))
            )
        return sign(self - other)

    def __float__(self) -> float:
        return float(_enclose(self).mid)

    def __repr__(self) -> str:
        from mpmath.libmp import to_str

        return f"≈{to_str(_enclose(self).mid._mpi_[0], 12)}"


Real = Fraction | Irrational


def total(numbers: Iterable[Real]) -> Real:
    """In one pass: adding irrational numbers two at a time would take quadratic time."""
    offsets, merged = [], dict[_Atom, Fraction]()
    for number in numbers:
        if not isinstance(number, Irrational):
            offsets.append(number)
            continue
        offsets.append(number.offset)
        for atom, coefficient in number.terms:
            merged[atom] = merged[atom] + coefficient if atom in merged else coefficient
    offset = reduce(add, offsets) if offsets else Fraction(0)
    terms = frozenset(term for term in merged.items() if term[1])
    return Irrational(offset, terms) if terms else offset


@cache
def _intervals() -> Any:
    from mpmath.ctx_iv import MPIntervalContext

    context = MPIntervalContext()  # our own, so that a user's precision setting cannot reach it
    context.prec = _PRECISION
    return context


@cache
def _nearly_one() -> Any:
    """Widens by many last places, so that nothing rests on how mpmath rounds a log or exp."""
    return 1 + _intervals().mpf([-1, 1]) / 2 ** (_PRECISION - 16)


@lru_cache(_REMEMBERED)
def _enclose(number: Real) -> Any:
    if isinstance(number, Irrational):
        terms = (atom.enclosure * _enclose(coefficient) for atom, coefficient in number.terms)
        return sum(terms, _enclose(number.offset))
    return _intervals().mpf(number.numerator) / number.denominator


def _atom(key: Hashable, enclosure: Any, square: Real | None = None) -> Irrational:
    atom = _Atom(key, enclosure * _nearly_one(), square)
    return Irrational(Fraction(0), frozenset({(atom, Fraction(1))}))


def sign(number: Real) -> int:
    if not isinstance(number, Irrational):
        return (number.numerator > 0) - (number.numerator < 0)
    enclosure = _enclose(number)
    if enclosure.a > 0:
        return 1
    if enclosure.b < 0:
        return -1
    raise Undecided("two values are too close to compare")


def bounds(number: Real, bits: int = 40) -> tuple[Fraction, Fraction]:
    """Fractions below and above the number, about 2**-bits apart."""
    if not isinstance(number, Irrational):
        return number, number
    scaled = _enclose(number) * 2**bits
    if not abs(scaled).b < 2**_MOST_BITS:
        raise Undecided("a value is too large")
    return Fraction(int(scaled.a) - 1, 2**bits), Fraction(int(scaled.b) + 1, 2**bits)


def checked_size(number: Real) -> Real:
    if not isinstance(number, Irrational) and _bits(number) > _MOST_BITS:
        raise Undecided("a value is too large")
    return number


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


@lru_cache(_REMEMBERED)
def exp(number: Real) -> Real:
    if number == 0:
        return Fraction(1)
    if not abs(_enclose(number)).b < _LARGEST_EXPONENTIAL:
        raise Undecided("a value is too large")
    return _atom(("exp", number), _intervals().exp(_enclose(number)))


@lru_cache(_REMEMBERED)
def log(number: Real) -> Real:
    if sign(number) <= 0:
        raise Undefined("the log of a number that is not positive")
    if number == 1:
        return Fraction(0)
    return _atom(("log", number), _intervals().log(_enclose(number)))


@lru_cache(_REMEMBERED)
def log_normal_cdf(number: Real) -> Real:
    """It rises, so its values at the ends of an enclosure enclose it."""
    from mpmath.ctx_mp import MPContext

    enclosure, context = _enclose(number), MPContext()
    if not abs(enclosure).b < _LARGEST_EXPONENTIAL:
        raise Undecided("a value is too large")
    context.prec = _PRECISION + 64
    ends = [
        context.log(context.ncdf(x)) if x < 0 else context.log1p(-context.ncdf(-x))
        for x in map(context.make_mpf, enclosure._mpi_)
    ]
    return _atom(("log_normal_cdf", number), _intervals().mpf(ends))


def power(base: Real, exponent: Fraction) -> Real:
    """Fractional powers need a base ≥ 0, and negative ones a base ≠ 0. 0**0 is 1."""
    if exponent in (0, 1):
        return base if exponent else Fraction(1)
    if exponent < 0 and sign(base) == 0:
        raise Undefined("a division by zero")
    if exponent.denominator == 1:
        return _whole_power(base, exponent.numerator)
    return _fractional_power(base, exponent)


@lru_cache(_REMEMBERED)
def _fractional_power(base: Real, exponent: Fraction) -> Real:
    if sign(base) < 0:
        raise Undefined("a root of a negative number")
    root = None if isinstance(base, Irrational) else _rational_root(base, exponent.denominator)
    if root is not None:
        return _whole_power(root, exponent.numerator)
    enclosure = _intervals().exp(_intervals().log(_enclose(base)) * _enclose(exponent))
    return _atom(("power", base, exponent), enclosure, base if exponent * 2 == 1 else None)


def _whole_power(base: Real, exponent: int) -> Real:
    if not isinstance(base, Irrational):
        if (_bits(base) - 1) * abs(exponent) > _MOST_BITS:
            raise Undecided("a value is too large")
        return base**exponent
    if exponent == 2 and base.offset == 0 and len(base.terms) == 1:
        ((atom, coefficient),) = base.terms
        if atom.square is not None:
            return atom.square * coefficient**2
    return _atom(("power", base, exponent), _enclose(base) ** exponent)


def _rational_root(number: Fraction, degree: int) -> Fraction | None:
    if number in (0, 1):
        return number
    if degree > _bits(number):
        return None
    root = Fraction(*(_floor_root(part, degree) for part in number.as_integer_ratio()))
    return root if root**degree == number else None


def _floor_root(number: int, degree: int) -> int:
    if degree == 2:
        return math.isqrt(number)
    root = 0
    for bit in range(number.bit_length() // degree, -1, -1):
        if (root | 1 << bit) ** degree <= number:
            root |= 1 << bit
    return root
