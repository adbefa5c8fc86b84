"""Interval arithmetic, on numbers and on a tree over a box of candidates."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul

from orders.formula import reals
from orders.formula.atoms import ATOMS
from orders.formula.building import make
from orders.formula.tree import COMPARISONS, Node
from orders.support.budget import Budget
from proofs.stability.checker.algebra import partial_derivatives, unknowns_of
from proofs.symbolic.calculus import Function, shape

# Interval arithmetic with exact ends, which may be infinite.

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


# The values of a tree on a box of candidates, and its slopes in a direction, as intervals.

ZERO, ONE = point(0), point(1)
_EITHER = hull([ZERO, ONE])
_FEE_A_NODE = 2e-5  # of the budget
_CHORD = Fraction(1, 2**16)


class Box:
    """`sides` has an open interval or a point for each unknown. The trees have no axes."""

    def __init__(self, sides: Mapping[Node, Interval], budget: Budget) -> None:
        self.sides, self.budget = sides, budget
        self._values = dict(sides)

    def value(self, tree: Node) -> Interval:
        """Raises `Unsure` unless the tree is defined on all of the box."""
        if tree not in self._values:
            self.budget.spend(_FEE_A_NODE)
            self._values[tree] = self._value(tree)
        return self._values[tree]

    def _value(self, tree: Node) -> Interval:
        operation = tree.operation
        if operation == "constant":
            return point(tree.detail)
        if operation == "where":
            return hull(map(self.value, self.branches(tree)))
        if operation in COMPARISONS:
            return _compared(operation, self.excess(tree))
        if definition := ATOMS[operation].definition:
            return self.value(definition(make, *tree.arguments))
        return _applied(tree, [self.value(each) for each in tree.arguments])

    def excess(self, comparison: Node) -> Interval:
        left, right = map(self.value, comparison.arguments)
        return left - right

    def branches(self, choice: Node) -> list[Node]:
        """Those that may be taken."""
        condition, taken, other = choice.arguments
        test = self.value(condition)
        if test.is_zero:
            return [other]
        return [taken] if test.excludes_zero else [taken, other]


def _compared(operation: str, excess: Interval) -> Interval:
    is_true, is_false = {
        "less": (excess.is_negative, excess.low >= 0),
        "at_most": (excess.high <= 0, excess.is_positive),
        "equal": (excess.is_zero, excess.excludes_zero),
    }[operation]
    return ONE if is_true else ZERO if is_false else _EITHER


def _applied(tree: Node, values: list[Interval]) -> Interval:
    match tree.operation:
        case "add" | "multiply":
            return reduce(add if tree.operation == "add" else mul, values)
        case "inverse" | "power":
            return power(values[0], Fraction(-1) if tree.detail is None else tree.detail)
        case "abs":
            return abs(values[0])
        case "maximum":
            return largest(values)
        case "sign":
            return _compared("less", -values[0]) - _compared("less", values[0])
        case "exp" | "log" | "log_ndtr":
            return rising(tree.operation, values[0])
    raise Unsure


class Slopes:
    """Encloses each limit of (f(v + t·direction) − f(v))/t as t falls to 0, for v in the box.

    A tree that has a slope is continuous along the direction. `is_continuous` says whether the
    branches of a `where` are known to agree at their border.
    """

    def __init__(
        self, box: Box, direction: Mapping[Node, Fraction], is_continuous: Callable[[Node], bool]
    ) -> None:
        self.box, self._is_continuous = box, is_continuous
        self._slopes = {leaf: point(step) for leaf, step in direction.items() if step}
        self.moving = frozenset(self._slopes)

    def is_still(self, tree: Node) -> bool:
        return self.moving.isdisjoint(_unknowns(tree))

    def of(self, tree: Node) -> Interval:
        """Raises `Unsure` if the tree may jump."""
        if self.is_still(tree):
            return ZERO
        if tree not in self._slopes:
            self.box.budget.spend(2 * _FEE_A_NODE)
            self._slopes[tree] = self._slope(tree)
        return self._slopes[tree]

    def of_excess(self, comparison: Node) -> Interval:
        left, right = map(self.of, comparison.arguments)
        return left - right

    def _slope(self, tree: Node) -> Interval:
        operation, value = tree.operation, self.box.value
        if operation == "where":
            return self._of_choice(tree)
        inner = [self.of(each) for each in tree.arguments]
        if operation in (*COMPARISONS, "sign"):
            test = value(*tree.arguments) if operation == "sign" else self.box.excess(tree)
            if not test.excludes_zero:
                raise Unsure
            return ZERO
        if operation == "abs":
            x = value(*tree.arguments)
            return _of_largest([x, -x], [inner[0], -inner[0]])
        if operation == "maximum":
            return _of_largest(list(map(value, tree.arguments)), inner)
        if operation == "log_ndtr":
            return _slope_of_log_ndtr(value(*tree.arguments)) * inner[0]
        if operation == "entr":  # The log has no value on a box that holds 0.
            return -(ONE + rising("log", value(*tree.arguments))) * inner[0]
        if operation == "log":
            value(tree)  # 1/x has a value where the log has none
        triples = zip(tree.arguments, _partials(tree), inner, strict=True)
        terms = (value(outer) * rate for each, outer, rate in triples if not self.is_still(each))
        return reduce(add, terms)

    def _of_choice(self, choice: Node) -> Interval:
        """Either the condition does not change, or the branches agree where it does."""
        condition = choice.arguments[0]
        if self.is_still(condition) or (
            condition.operation in COMPARISONS and self.box.excess(condition).excludes_zero
        ):
            self.of(condition)
            return hull(map(self.of, self.box.branches(choice)))
        if not self._is_continuous(choice):
            raise Unsure
        return hull(map(self.of, choice.arguments[1:]))


def _of_largest(values: list[Interval], slopes: list[Interval]) -> Interval:
    """A maximum follows an entry that may be largest, and in an exact tie the steepest."""
    leaders = [i for i, x in enumerate(values) if not any((y - x).is_positive for y in values)]
    is_tie = all((values[i] - values[leaders[0]]).is_zero for i in leaders)
    return (largest if is_tie else hull)([slopes[i] for i in leaders])


def _slope_of_log_ndtr(x: Interval) -> Interval:
    """It rises and is concave, so its slope is above 0 and between those of the chords beside x."""

    def chord(start: Fraction) -> Interval:
        first, last = (rising("log_ndtr", point(end)) for end in (start, start + _CHORD))
        return (last - first) * point(1 / _CHORD)

    low = chord(x.high).low if isinstance(x.high, Fraction) else Fraction(0)
    high = chord(x.low - _CHORD).high if isinstance(x.low, Fraction) else -x.low
    return Interval(max(low, Fraction(0)), high, is_open=True)


@lru_cache(4096)
def _unknowns(tree: Node) -> frozenset[Node]:
    return frozenset(unknowns_of(tree))


@lru_cache(4096)
def _partials(tree: Node) -> list[Node]:
    return partial_derivatives(tree)
