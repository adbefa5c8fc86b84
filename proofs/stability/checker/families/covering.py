"""The check of one side of a family by a covering with boxes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import sympy

from orders.formula.building import ShapeError, expanded, make, rebuilt, same_operation, substituted
from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, Node, constant, has_unknowns, leaves_of, node
from orders.samples import Point
from orders.support.budget import Budget
from orders.support.rationals import rational
from proofs.stability.checker.algebra import ZERO, Algebra, Terms, merged, minus, plus, times
from proofs.stability.checker.families.family import NEARLY, Family, Place, Unrolling
from proofs.stability.checker.families.intervals import EVERYWHERE, Box, Interval, Slopes, point
from proofs.stability.checker.families.polynomials import entry, expect, malformed
from proofs.stability.checker.families.positivity import OutOfWork
from proofs.stability.checker.numbers import Expression, N, NotShown

# The objective on one side of a family, as a few functions of the candidate that are free of k.
#
# On n rows the cost is Σ nᵉ·Gₑ. Let n₀ be the first n, and let each *level* be the sum of n₀ᵉ·Gₑ
# over the powers from some e up. By Abel's summation, the cost at any n ≥ n₀ is a sum of the levels
# with weights of at least 0, and the last level's is above 0. So if no level rises from one
# candidate to another, and the last falls, the cost falls for every k.

MOST_FEATURES = 2


class Image(NamedTuple):
    """A linear map of the candidate, what it adds to each level, and constraints it may break."""

    candidate: list[Node]
    changes: list[Node]
    constraints: list[Node]


class Levels(Unrolling[Node]):
    """Raises `NotShown`. The unknowns are leaves that the questions to z3 know."""

    def __init__(self, problem: Problem, family: Family, side: int) -> None:
        if problem.parts > 1 or len(family.X[0]) > MOST_FEATURES:
            raise NotShown("intervals serve one task, and one or two features")
        unknowns = [node("p", detail=place) for place in range(len(family.X[0]))]
        if problem.has_intercept:
            unknowns.append(node("intercept", detail=0))
        a, b = map(sum, zip(*family.rows(side)[1], strict=True))  # n = a·k + b
        k = times(constant(Fraction(1, a)), minus(node("n"), constant(b)))
        super().__init__(problem, family, side, k, unknowns)
        self._first_n, self._algebra = sympy.Integer(a * family.from_repeats + b), Algebra(problem)
        self.loss = self._value(_in_primitives(problem.written.loss))
        self.constraints = [
            self._value(tree, place)
            for tree in map(_in_primitives, problem.written.constraints)
            for place in self._places(tree)
        ]
        self.levels = list(map(self._algebra.joined, self._levels()))
        self.image = cache(self._image)
        trees = [self.loss, *self.constraints, *self.levels]
        if not self.levels or any("n" in leaves_of(each) for each in trees):
            raise NotShown("n enters other than by a power that multiplies a term")

    def _levels(self) -> Iterator[Terms]:
        for least in sorted({power for _, _, power in self._monomials}, reverse=True):
            yield merged(
                (term, factor * self._first_n**power)
                for term, factor, power in self._monomials
                if power >= least
            )

    @cached_property
    def _monomials(self) -> list[tuple[Node, Expression, Expression]]:
        """The term, c and e of each c·nᵉ·term. Terms without the candidate move no optimum."""
        cost = self._value(_in_primitives(self.problem.written.cost))
        found: list[Any] = [
            (term, *part.as_coeff_exponent(N))
            for term, factor in self._algebra.terms(cost).items()
            if has_unknowns(term)
            for part in sympy.Add.make_args(sympy.expand(factor))
        ]
        if not all(power.is_Rational for _, _, power in found):
            raise NotShown("a power of n is not rational")
        return found

    def _image(self, matrix: tuple[Fraction, ...]) -> Image:
        """The matrix is listed row by row. In the normal form, what the move keeps cancels."""
        size, normal = len(self.candidate), self._algebra.normal
        rows = (matrix[start : start + size] for start in range(0, size * size, size))
        moved = [plus(*map(times, map(constant, row), self.candidate)) for row in rows]
        changes = dict(zip(self.candidate, moved, strict=True))
        kept = set(map(normal, self.constraints))
        constraints = (substituted(each, changes) for each in self.constraints)
        return Image(
            moved,
            [normal(minus(substituted(level, changes), level)) for level in self.levels],
            [each for each in constraints if normal(each) not in kept],
        )

    def _number(self, number: Fraction | int) -> Node:
        return constant(number)

    def _total(self, terms: Iterable[Node]) -> Node:
        return plus(*terms)

    def _times(self, a: Node, b: Node) -> Node:
        return times(a, b)

    def _difference(self, a: Node, b: Node) -> Node:
        return minus(a, b)

    def _size(self, a: Node) -> Node:
        return make("abs", a)

    def _larger(self, a: Node, b: Node) -> Node:
        return make("maximum", a, b)

    def _per_entry(self, tree: Node, place: Place) -> Node:
        if tree.operation == "where":  # The branch that a row does not take may be undefined.
            test = self._value(tree.arguments[0], place)
            if test.operation == "constant":
                return self._value(tree.arguments[1 if test.detail else 2], place)
        values = [self._value(each, place) for each in tree.arguments]
        if tree.operation == "multiply" and _is_blank(values):
            return constant(0)
        return make(tree.operation, *values, detail=tree.detail)


def _is_blank(factors: list[Node]) -> bool:
    """Whether it is 0 times leaves, such as an entry of X times a weight."""
    return constant(0) in factors and not any(each.arguments for each in factors)


def _in_primitives(tree: Node) -> Node:
    """But for three compounds, whose own slopes are far tighter than their definitions'."""
    return expanded(rebuilt(tree, _with_logaddexp), keeping=("softplus", "logaddexp", "entr"))


def _with_logaddexp(old: Node, arguments: list[Node]) -> Node:
    """log(c + eˣ), as in a negative binomial likelihood."""
    match old.operation, arguments:
        case "log", [Node("add", (first, second))]:
            for c, term in ((first, second), (second, first)):
                if c.operation == "constant" and c.detail > 0 and term.operation == "exp":
                    return make("logaddexp", make("log", c), *term.arguments)
    return same_operation(old, arguments)


# That the optima on one side of a family are on the right side, by covering all candidates.
#
# The certificate cuts the space of candidates into boxes. In each, the test loss is on the right
# side, or no candidate is optimal: it is infeasible, costs more than a fixed rival or than its own
# image under a linear map, or has a direction in which the cost falls.
#
# The same boxes can show that an optimum exists. Say that the objective has closed sublevel sets,
# and that each unbounded box is infeasible, is beaten by a rival, or falls but not further out.
# Then the best candidate in any large cube is in a bounded box, so it is the best of all.

# Each step is one of these, and then its arguments.
CUT, FALLS, BEATEN = "cut", "falls", "beaten"  # a coordinate and a number; a direction; a rival
RIGHT, INFEASIBLE = "right", "infeasible"
IMPROVED, TIED = "beaten by its image", "right in its image"  # a matrix

_NEIGHBOURHOODS = (Fraction(1, 2), Fraction(1, 32))

Cell = tuple[Interval, ...]
Numbers = tuple[Fraction, ...]


class Step(NamedTuple):
    kind: str
    numbers: Numbers = ()

    def to_json(self) -> list[str]:
        return [self.kind, *map(str, self.numbers)]


class Covering:
    """With `has_optimum`, that is known already."""

    def __init__(
        self,
        levels: Levels,
        side: int,
        has_optimum: bool,
        is_continuous: Callable[[Node], bool],
        budget: Budget,
    ) -> None:
        self.levels, self.family, self.side, self.budget = levels, levels.family, side, budget
        self.has_optimum, self._is_continuous = has_optimum, is_continuous
        self.whole: Cell = (EVERYWHERE,) * len(levels.candidate)
        self._at = cache(lambda candidate: self.box(tuple(map(point, candidate))))

    def is_feasible(self, candidate: Numbers) -> bool:
        with suppress(ArithmeticError):
            return all(self._at(candidate).value(c).excludes_zero for c in self.levels.constraints)
        return False

    def box(self, cell: Cell) -> Box:
        if len(cell) != len(self.whole):
            raise malformed()
        return Box(dict(zip(self.levels.candidate, cell, strict=True)), self.budget)

    def is_near_optimal(self, stated: Numbers) -> bool:
        """That it is feasible, and no neighbour clearly beats it. The gap does not rest on this."""
        cost = self.levels.levels[-1]  # at the first k
        neighbours = (
            each
            for step in _NEIGHBOURHOODS
            for each in product(*((x - step, x, x + step) for x in stated))
        )
        with suppress(ArithmeticError):
            value = Fraction(self._at(stated).value(cost).low)
            least = value - NEARLY * (1 + abs(value))
            values = (self._at(each).value(cost) for each in neighbours if self.is_feasible(each))
            return self.is_feasible(stated) and all(each.high >= least for each in values)
        return False

    def settles(self, box: Box, step: Step) -> bool:
        with suppress(ArithmeticError, NotShown, ShapeError):  # The last two are of an image.
            if step.kind == INFEASIBLE:
                return any(box.value(each).is_zero for each in self.levels.constraints)
            if step.kind == BEATEN:
                return self._is_beaten(box, step.numbers)
            if step.kind == FALLS:
                return len(step.numbers) == len(self.whole) and self._falls(box, step.numbers)
            if step.kind in (IMPROVED, TIED):
                return self._is_moved(box, step)
            return step == Step(RIGHT) and self._may_hold_an_optimum(box) and self._is_right(box)
        return False

    def _is_right(self, box: Box) -> bool:
        own, other = (self.family.sides[i].threshold for i in (self.side, 1 - self.side))
        loss = box.value(self.levels.loss)
        return loss.low >= own if own > other else loss.high <= own

    # A feasible image that costs less ⊢ no optimum is here. One that costs the same and is on the
    # right side ⊢ if an optimum is here, some optimum is there.
    def _is_moved(self, box: Box, step: Step) -> bool:
        if len(step.numbers) != len(self.whole) ** 2 or not self._may_hold_an_optimum(box):
            return False
        image = self.levels.image(step.numbers)
        if not all(box.value(each).excludes_zero for each in image.constraints):
            return False
        if step.kind == IMPROVED:
            return _is_lower(box.value, image.changes)
        is_tie = not self.family.every_solver and all(each is ZERO for each in image.changes)
        return is_tie and self._is_right(self.box(tuple(map(box.value, image.candidate))))

    def _may_hold_an_optimum(self, box: Box) -> bool:
        """Or send one elsewhere, without harm to the proof that one exists."""
        return self.has_optimum or all(each.is_bounded for each in box.sides.values())

    def _is_beaten(self, box: Box, rival: Numbers) -> bool:
        there, levels = self._at(rival), self.levels.levels
        is_cheaper = _is_lower(lambda level: there.value(level) - box.value(level), levels)
        return is_cheaper and self.is_feasible(rival)

    def _falls(self, box: Box, direction: Numbers) -> bool:
        steps = dict(zip(box.sides, direction, strict=True))
        outward = (
            (side * point(steps[leaf])).high > 0
            for leaf, side in box.sides.items()
            if not side.is_bounded
        )
        if not self.has_optimum and any(outward):
            return False
        slopes = Slopes(box, steps, self._is_continuous)
        return _is_lower(slopes.of, self.levels.levels) and all(
            _is_kept(slopes, each) for each in self.levels.constraints
        )


def _is_lower(change_of: Callable[[Node], Interval], levels: list[Node]) -> bool:
    *earlier, last = levels
    return all(change_of(each).high <= 0 for each in earlier) and change_of(last).is_negative


def _is_kept(slopes: Slopes, constraint: Node) -> bool:
    """By a small enough step from any candidate in the box that meets it."""
    if slopes.is_still(constraint):
        return True
    if constraint.operation not in COMPARISONS:
        return False
    rate = slopes.of_excess(constraint)
    is_inside = all(slopes.box.sides[leaf].is_open for leaf in slopes.moving)
    keeps_its_rate = is_inside or all(map(_is_affine, constraint.arguments))
    if constraint.operation == "equal":
        return keeps_its_rate and rate.is_zero
    is_slack = slopes.box.excess(constraint).is_negative
    return is_slack or rate.is_negative or (keeps_its_rate and rate.high <= 0)


def _is_affine(tree: Node) -> bool:
    varying = list(filter(has_unknowns, tree.arguments))
    is_linear = tree.operation == "add" or (tree.operation == "multiply" and len(varying) == 1)
    return not varying or (is_linear and all(map(_is_affine, varying)))


def coordinates(candidate: Point) -> Numbers:
    return (*candidate.w, *([] if candidate.intercept is None else [candidate.intercept]))


def parts_of(cell: Cell, coordinate: int, at: Fraction) -> Iterator[Cell]:
    """Below the cut, on it, and above it."""
    side = cell[coordinate]
    if not side.low < at < side.high:
        raise NotShown("a cut is outside its box")
    for part in (Interval(side.low, at, True), point(at), Interval(at, side.high, True)):
        yield (*cell[:coordinate], part, *cell[coordinate + 1 :])


def check_covering(covering: Covering, saved: Any) -> None:
    """Each step is about the last box that is not yet settled. Raises `NotShown`."""
    if not covering.is_feasible(_read_numbers(entry(saved, "feasible", list))):
        raise NotShown("its feasible candidate is not one")  # or all would tie as optima
    pending = [covering.whole]
    for step in map(_read_step, entry(saved, "steps", list)):
        if covering.budget.is_spent:
            raise OutOfWork("its boxes were not all checked within the budget")
        if not pending:
            raise malformed()
        cell = pending.pop()
        if step.kind == CUT and len(step.numbers) == 2 and step.numbers[0] in range(len(cell)):
            pending += parts_of(cell, int(step.numbers[0]), step.numbers[1])
        elif not covering.settles(covering.box(cell), step):
            raise NotShown("one of its boxes is not settled as it says")
    if pending:
        raise NotShown("its boxes do not cover every candidate")


def _read_step(saved: Any) -> Step:
    kind, *numbers = expect(saved, list) or [None]
    return Step(expect(kind, str), _read_numbers(numbers))


def _read_numbers(saved: list[Any]) -> Numbers:
    return tuple(rational(expect(each, str)) for each in saved)
