"""The values of a tree on a box of candidates, and its slopes in a direction, as intervals."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul

from orders.formula.atoms import ATOMS
from orders.formula.building import make
from orders.formula.tree import COMPARISONS, Node
from orders.support.budget import Budget
from proofs.stability.checker.derivatives import partial_derivatives, unknowns_of
from proofs.stability.checker.families.intervals import (
    Interval,
    Unsure,
    hull,
    largest,
    point,
    power,
    rising,
)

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
        return [taken] * (not test.is_zero) + [other] * (not test.excludes_zero)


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
