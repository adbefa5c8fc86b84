"""The search for a covering with boxes."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

from orders.formula.floating import evaluate
from orders.formula.tree import in_order
from orders.support.budget import Budget
from proofs.stability.checker.algebra import ZERO
from proofs.stability.checker.families.certificate import INTERVALS, VERSION, queries_of_a_covering
from proofs.stability.checker.families.covering import (
    BEATEN,
    CUT,
    FALLS,
    IMPROVED,
    INFEASIBLE,
    RIGHT,
    TIED,
    Cell,
    Covering,
    Levels,
    Numbers,
    Step,
    coordinates,
    parts_of,
)
from proofs.stability.checker.families.family import SIDES, Family, Side
from proofs.stability.checker.families.intervals import Interval
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.numbers import NotShown

# Floating point rules out most ways to settle a box, far more cheaply than intervals do.

_STEP, _NOISE = 1e-6, 1e-12
_FEE_A_NODE = 6e-6  # of the budget


class Screen:
    """Each option moves a candidate v to matrix·v + shift, and claims that no level rises."""

    def __init__(self, covering: Covering, options: list[Step]) -> None:
        self.covering, self.options = covering, options
        size = len(covering.whole)
        moves = [_move(each, size) for each in (Step(RIGHT), *options)]
        self._matrices, self._shifts = map(np.array, zip(*moves, strict=True))
        self._fee = _FEE_A_NODE * len(in_order(covering.levels.levels))

    def promising(self, cell: Cell) -> Iterator[Step]:
        """The options that raise no level near the box's corners."""
        self.covering.budget.spend(self._fee)
        corners = np.array(list(product(*map(_near_ends, cell))))
        moved = corners @ self._matrices.transpose(0, 2, 1) + self._shifts[:, None]
        leaves = {"p": moved, "intercept": moved[..., -1:]}
        rises = np.zeros(len(self.options), dtype=bool)
        for level in self.covering.levels.levels:
            values = evaluate(level, leaves) + np.zeros(moved.shape[:2])
            with np.errstate(all="ignore"):
                rises |= (values[1:] - values[0] > _NOISE * (1 + abs(values[0]))).any(axis=1)
        return (option for option, fails in zip(self.options, rises, strict=True) if not fails)


def _move(step: Step, size: int) -> tuple[np.ndarray, np.ndarray]:
    numbers, identity, still = np.array(step.numbers, dtype=float), np.eye(size), np.zeros(size)
    if step.kind == FALLS:
        return identity, _STEP * numbers
    if step.kind == BEATEN:
        return 0 * identity, numbers
    return (numbers.reshape(size, size) if step.kind == IMPROVED else identity), still


def _near_ends(side: Interval) -> list[float]:
    low, high = float(side.low), float(side.high)
    if low == high:
        return [low]
    low = min(high, 0) * 2 - 4 if low == -np.inf else low
    high = max(low, 0) * 2 + 4 if high == np.inf else high
    return [low + (high - low) / 20, high - (high - low) / 20]


# The search for boxes that cover all candidates, by cutting each one that is not settled.

_MOST_CUTS, _MOST_STEPS = 12, 5_000  # of one coordinate of a box; on one side


def interval_certificate(separator: Separator, family: Family, budget: Budget) -> dict[str, Any]:
    """Raises `NotShown` if none is found."""
    both = [Levels(separator.problem, family, side) for side in (0, 1)]
    if not family.every_solver and not any(map(_ties, both)):
        raise NotShown("without a symmetry, the boxes prove the gap for every solver or for none")
    sides = {name: _side(separator, both[side], side, budget) for side, name in enumerate(SIDES)}
    queries = [each.to_json() for each in queries_of_a_covering(bool(separator.always_attained))]
    return {"version": VERSION, "rests_on": list(INTERVALS), "queries": queries, **sides}


def _side(separator: Separator, levels: Levels, side: int, budget: Budget) -> dict[str, Any]:
    family, has_optimum = levels.family, bool(separator.always_attained)
    covering = Covering(levels, side, has_optimum, separator.is_continuous, budget)
    rivals = list(filter(covering.is_feasible, _rivals(family.sides[side])))
    if not rivals:
        raise NotShown("no feasible candidate is known")
    ties = [] if family.every_solver else _ties(levels)
    options = [Step(RIGHT), Step(INFEASIBLE), *(Step(TIED, m) for m in ties)]
    options += [Step(BEATEN, each) for each in rivals]
    options += [Step(FALLS, each) for each in _directions(covering)]
    options += [Step(IMPROVED, each) for each in (*_symmetries(levels), *_merges(levels))]
    steps = [each.to_json() for each in _steps(covering, options)]
    return {"feasible": list(map(str, rivals[0])), "steps": steps}


def _rivals(hints: Side) -> list[Numbers]:
    """Where the optima approach their limit slowly, a round number may be the true one."""
    limit, first = coordinates(hints.limit), coordinates(hints.optimum)
    return list(dict.fromkeys([limit, tuple(x.limit_denominator(4) for x in limit), first]))


def _steps(covering: Covering, options: list[Step]) -> Iterator[Step]:
    screen = Screen(covering, options)
    pending = [(covering.whole, (0,) * len(covering.whole))]
    for _ in range(_MOST_STEPS):
        if not pending:
            return
        if covering.budget.is_spent:
            break
        cell, cuts = pending.pop()
        box = covering.box(cell)
        if step := next((s for s in screen.promising(cell) if covering.settles(box, s)), None):
            yield step
            continue
        coordinate = _least_cut(cell, cuts)
        at = _middle(cell[coordinate])
        yield Step(CUT, (Fraction(coordinate), at))
        cuts = tuple(count + (index == coordinate) for index, count in enumerate(cuts))
        pending += [(part, cuts) for part in parts_of(cell, coordinate, at)]
    raise NotShown("there are too many boxes")


def _least_cut(cell: Cell, cuts: tuple[int, ...]) -> int:
    free = [index for index, side in enumerate(cell) if side.is_open and cuts[index] < _MOST_CUTS]
    if not free:
        raise NotShown("a box may hold an optimum on the wrong side")
    return min(free, key=cuts.__getitem__)


def _middle(side: Interval) -> Fraction:
    """Kinks tend to lie at 0 and at powers of 2."""
    if side.low < 0 < side.high:
        return Fraction(0)
    if side.high <= 0:
        return -_middle(-side)
    return Fraction((side.low + side.high) / 2 if side.is_bounded else 2 * side.low or 1)


def _directions(covering: Covering) -> Iterator[Numbers]:
    """Along each axis, and along each line in two coordinates that some row does not see."""
    size, levels = len(covering.whole), covering.levels
    rows = [(*x, Fraction(1)) if levels.problem.has_intercept else x for x in levels.data.X]
    if levels.width == 2:  # Constraints and sorted penalties have their edges along these.
        edges = [(1, -1), (1, 1), (1, 2)] if levels.constraints else [(1, -1)]
        rows += [(Fraction(a), Fraction(b), Fraction(0)) for a, b in edges]
    lines = [{axis: Fraction(1)} for axis in range(size)]
    for row in rows:
        pairs = ((i, j) for i, j in combinations(range(size), 2) if row[i] and row[j])
        lines += [{i: Fraction(1), j: -row[i] / row[j]} for i, j in pairs]
    for line in dict.fromkeys(
        tuple(each.get(i, Fraction(0)) for i in range(size)) for each in lines
    ):
        yield from (line, tuple(-step for step in line))


def _ties(levels: Levels) -> list[Numbers]:
    return [m for m in _symmetries(levels) if set(levels.image(m).changes) == {ZERO}]


def _symmetries(levels: Levels) -> Iterator[Numbers]:
    """The mirror image, and two features swapped."""
    yield tuple(-each for each in _matrix(levels, {}))
    if levels.width == 2:
        yield _matrix(levels, {(0, 0): 0, (0, 1): 1, (1, 0): 1, (1, 1): 0})


def _merges(levels: Levels) -> Iterator[Numbers]:
    """Of two features that the repeated row uses, one's part handed to the other."""
    row = levels.data.X[0]
    if levels.width == 2 and all(row):
        for kept, dropped in [(0, 1), (1, 0)]:
            ratio = row[dropped] / row[kept]
            yield _matrix(levels, {(kept, dropped): ratio, (dropped, dropped): 0})


def _matrix(levels: Levels, entries: dict[tuple[int, int], Any]) -> Numbers:
    """The identity, but for these entries."""
    places = product(range(len(levels.candidate)), repeat=2)
    return tuple(Fraction(entries.get((i, j), i == j)) for i, j in places)
