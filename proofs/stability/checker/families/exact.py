"""The check of one side of a polynomial family by exact arithmetic."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, Node, in_order
from orders.samples import Point, per_task
from orders.support.budget import Budget
from proofs.stability.checker.families.family import SIDES, Family, Place, Unrolling
from proofs.stability.checker.families.polynomials import (
    ONE,
    ZERO,
    Ratio,
    T,
    entry,
    product,
    read_ratio,
    total,
)
from proofs.stability.checker.families.positivity import (
    ROOT,
    Fact,
    Piece,
    Pieces,
    is_contradiction,
    leaves,
)
from proofs.stability.checker.numbers import NotShown

# The objective on one side of a family, as a ratio of polynomials in t and the candidate.

Condition = tuple[Ratio, bool]  # it is at least 0, or with True above 0


def flat(point: Point) -> list[Ratio]:
    """A candidate's coordinates: each feature's weights, and then any intercepts."""
    entries = [*point.w, *([] if point.intercept is None else [point.intercept])]
    return [Ratio.of(number) for entry in entries for number in per_task(entry)]


def coordinate_names(problem: Problem, family: Family) -> list[str]:
    weights = [f"w{place + 1}" for place in range(len(family.X[0]) * problem.parts)]
    return weights + [f"b{task + 1}" for task in range(problem.tasks * problem.has_intercept)]


def first_without_polynomial(problem: Problem) -> str | None:
    """The name of an operation that keeps the objective or its loss from being unfolded."""
    for tree in in_order([problem.cost, problem.loss, *problem.constraints]):
        if tree.operation in ("exp", "log", "log_ndtr"):
            return tree.operation
        if tree.operation == "power" and tree.detail.denominator > 2:
            return f"the power {tree.detail}"
    return None


class Unfolding(Unrolling[Ratio]):
    """Whatever it returns has a value wherever the pieces' roots have one."""

    def __init__(
        self, problem: Problem, family: Family, side: int, k: Ratio, candidate: Sequence[Ratio]
    ) -> None:
        super().__init__(problem, family, side, k, candidate)
        self.pieces = Pieces()
        self.bases: list[Ratio] = []  # of the squares that were met

    def cost(self) -> Ratio:
        return self._value(self.problem.cost)

    def loss(self) -> Ratio:
        return self._value(self.problem.loss)

    def constraints(self) -> list[Condition]:
        """They all hold exactly where the candidate is feasible."""
        return [
            condition
            for tree in self.problem.constraints
            for place in self._places(tree)
            for condition in self._conditions(tree, place)
        ]

    def _conditions(self, tree: Node, place: Place) -> Iterator[Condition]:
        if tree.operation not in COMPARISONS:
            yield self._where(tree, place, ONE, ZERO), True
            return
        left, right = (self._value(each, place) for each in tree.arguments)
        yield right - left, tree.operation == "less"
        if tree.operation == "equal":
            yield left - right, False

    def _number(self, number: Fraction | int) -> Ratio:
        return Ratio.of(number)

    def _total(self, terms: Iterable[Ratio]) -> Ratio:
        return total(terms)

    def _times(self, a: Ratio, b: Ratio) -> Ratio:
        return a * b

    def _difference(self, a: Ratio, b: Ratio) -> Ratio:
        return a - b

    def _size(self, a: Ratio) -> Ratio:
        return self.pieces.size(a)

    def _larger(self, a: Ratio, b: Ratio) -> Ratio:
        return self.pieces.maximum(a, b)

    def _per_entry(self, tree: Node, place: Place) -> Ratio:
        if tree.operation in COMPARISONS:
            return self._where(tree, place, ONE, ZERO)
        if tree.operation == "where":
            condition, *branches = tree.arguments
            return self._where(condition, place, *(self._value(each, place) for each in branches))
        return self._applied(tree, [self._value(each, place) for each in tree.arguments])

    def _applied(self, tree: Node, values: list[Ratio]) -> Ratio:
        match tree.operation:
            case "add":
                return total(values)
            case "multiply":
                return product(values)
            case "inverse":
                return values[0].inverse()
            case "power" if tree.detail.denominator <= 2:
                base = values[0] if tree.detail.denominator == 1 else self.pieces.root(values[0])
                return self._power(base, tree.detail.numerator)
            case "abs":
                return self.pieces.size(values[0])
            case "maximum":
                return reduce(self.pieces.maximum, values)
            case "sign":
                not_above = self.pieces.choice(values[0], ZERO, -ONE)
                return self.pieces.choice(-values[0], not_above, ONE)
            case "hypot":
                return self.pieces.root(total(self._power(each, 2) for each in values))
        raise NotShown(f"{tree.operation} gives no polynomial")

    def _power(self, base: Ratio, exponent: int) -> Ratio:
        if exponent == 2:
            self.bases.append(base)
        return product([base if exponent >= 0 else base.inverse()] * abs(exponent))

    def _where(self, condition: Node, place: Place, a: Ratio, b: Ratio) -> Ratio:
        """A condition that is no comparison holds where it is not 0."""
        choice = self.pieces.choice
        if condition.operation not in COMPARISONS:
            test = self._value(condition, place)
            return choice(-test, choice(test, b, a), a)
        left, right = (self._value(each, place) for each in condition.arguments)
        if condition.operation == "less":
            return choice(left - right, b, a)
        is_equality = condition.operation == "equal"
        return choice(right - left, choice(left - right, a, b) if is_equality else a, b)


# One side of a polynomial family, checked by exact arithmetic alone.
#
# The certificate gives an optimum w*(k) and its value V(k). It refutes that a feasible candidate
# costs less than V, so w* is an optimum and one exists. For every solver, it also refutes that a
# feasible candidate costs at most V and has its test loss on the wrong side of the threshold.

CHEAPER, WRONG_SIDE = "cheaper", "wrong_side"


class Denial(NamedTuple):
    """Conditions that the tree called `name` must refute, given what the pieces stand for."""

    name: str
    conditions: list[Condition]
    pieces: list[Piece]

    @property
    def facts(self) -> list[Fact]:
        own = [Fact(value.top, is_strict) for value, is_strict in self.conditions]
        return own + [fact for piece in self.pieces for fact in piece.facts()]


class ExactSide:
    """For k = `first` + t, with any real t ≥ 0."""

    def __init__(self, problem: Problem, family: Family, side: int, first: int) -> None:
        self.problem, self.family, self.side, self.first = problem, family, side, first
        self.k = Ratio.of(first) + Ratio.of(1, T)
        self.names = coordinate_names(problem, family)
        self.unknown = self.at([Ratio.of(1, name) for name in self.names])

    def at(self, candidate: Sequence[Ratio], k: Ratio | None = None) -> Unfolding:
        return Unfolding(self.problem, self.family, self.side, k or self.k, candidate)

    def margin(self, loss: Ratio) -> Ratio:
        """By how much the test loss is on the right side of the threshold."""
        own, other = (self.family.sides[i].threshold for i in (self.side, 1 - self.side))
        return loss - Ratio.of(own) if own > other else Ratio.of(own) - loss

    def value_of(self, there: Unfolding) -> Ratio:
        """The cost of a candidate that is feasible and on the right side, for every k."""
        cost, conditions = there.cost(), [*there.constraints(), (self.margin(there.loss()), False)]
        if there.pieces.made or cost.top.unknowns:
            raise NotShown("the optimum does not stay on one piece of the objective")
        for value, is_strict in conditions:
            if not (value.top.is_positive if is_strict else value.top.is_never_negative):
                raise NotShown("an optimum is infeasible, or its loss does not keep the gap")
        return cost

    def denials(self, value: Ratio) -> Iterator[Denial]:
        unknown, pieces = self.unknown, self.unknown.pieces.made
        saving, feasible = value - unknown.cost(), unknown.constraints()
        yield Denial(CHEAPER, [(saving, True), *feasible], list(pieces))
        if self.family.every_solver:
            is_wrong = (-self.margin(unknown.loss()), True)
            yield Denial(WRONG_SIDE, [(saving, False), *feasible, is_wrong], list(pieces))
        # Each root must have a value, and only the earlier pieces may be used to show it.
        for index, piece in enumerate(pieces):
            if piece.kind == ROOT:
                yield Denial(piece.name, [(-piece.arguments[0], True)], pieces[:index])


def read_optimum(side: ExactSide, saved: Any) -> tuple[list[Ratio], Ratio]:
    optimum = [read_ratio(each) for each in entry(saved, "optimum", list)]
    if len(optimum) != len(side.names) or any(each.top.unknowns for each in optimum):
        raise NotShown("the optimum is no function of k with an entry for each weight")
    return optimum, read_ratio(entry(saved, "value", dict))


def exact_sides(problem: Problem, family: Family, certificate: Any) -> list[tuple[ExactSide, Any]]:
    """Each with its part of the certificate."""
    first, saved = entry(certificate, "from_repeats", int), entry(certificate, "sides", dict)
    if not 2 <= first <= family.from_repeats:
        raise NotShown("the certificate does not cover the first k")
    return [
        (ExactSide(problem, family, index, first), entry(saved, name, dict))
        for index, name in enumerate(SIDES)
    ]


def check_side(side: ExactSide, saved: Any, budget: Budget) -> None:
    optimum, value = read_optimum(side, saved)
    if side.value_of(side.at(optimum)) != value:
        raise NotShown("the optimum does not have the stated value")
    trees = entry(saved, "refutations", dict)
    for denial in side.denials(value):
        if denial.name not in trees:
            raise NotShown(f"it has no refutation called {denial.name}")
        for leaf in leaves(trees[denial.name], denial.facts, denial.pieces):
            if not is_contradiction(leaf.summands, budget):
                raise NotShown(f"an identity in the refutation called {denial.name} does not hold")
    _check_printed_optimum(side, optimum)


def _check_printed_optimum(side: ExactSide, optimum: list[Ratio]) -> None:
    """At the family's first k, it must cost what w* does."""
    k = Ratio.of(side.family.from_repeats)
    t = side.family.from_repeats - side.first
    printed, proved = flat(side.family.sides[side.side].optimum), [w.at(t) for w in optimum]
    if side.value_of(side.at(printed, k)) != side.at(proved, k).cost():
        raise NotShown("a stated optimum is beaten")
