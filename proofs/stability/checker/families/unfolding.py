"""The objective on one side of a family, as a ratio of polynomials in t and the candidate."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce

from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, Node, in_order
from orders.samples import Point, per_task
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.pieces import Pieces
from proofs.stability.checker.families.polynomials import ONE, ZERO, Ratio, product, total
from proofs.stability.checker.families.unrolling import Place, Unrolling
from proofs.stability.checker.numbers import NotShown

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
        self.bases += [base] * (exponent == 2)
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
