"""That the optima on one side of a family are on the right side, by covering all candidates.

The certificate cuts the space of candidates into boxes. In each, the test loss is on the right
side, or no candidate is optimal: it is infeasible, costs more than a fixed rival or than its own
image under a linear map, or has a direction in which the cost falls.

The same boxes can show that an optimum exists. Say that the objective has closed sublevel sets,
and that each unbounded box is infeasible, is beaten by a rival, or falls but not further out. Then
the best candidate in any large cube is in a bounded box, so it is the best of all.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from orders.formula.building import ShapeError
from orders.formula.tree import COMPARISONS, Node, has_unknowns
from orders.samples import Point
from orders.support.budget import Budget
from orders.support.rationals import rational
from proofs.stability.checker.algebra import ZERO
from proofs.stability.checker.families.boxes import Box, Slopes
from proofs.stability.checker.families.family import NEARLY
from proofs.stability.checker.families.intervals import EVERYWHERE, Interval, point
from proofs.stability.checker.families.levels import Levels
from proofs.stability.checker.families.positivity import OutOfWork
from proofs.stability.checker.families.reading import entry, expect, malformed
from proofs.stability.checker.numbers import NotShown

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
