"""The search for a certificate of a given family: a covering with boxes, or queries to z3."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from orders.formula.building import ShapeError
from orders.formula.floating import evaluate
from orders.formula.problem import Problem
from orders.formula.tree import in_order
from orders.samples import is_zero
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.smt.obligations import Obligation
from proofs.stability.checker.algebra import ZERO
from proofs.stability.checker.families import queries as rules
from proofs.stability.checker.families.certificate import (
    INTERVALS,
    VERSION,
    Z3,
    check_certificate,
    queries_of_a_covering,
)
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
from proofs.stability.checker.families.exact import first_without_polynomial, flat
from proofs.stability.checker.families.family import SIDES, Family, Side, is_well_formed
from proofs.stability.checker.families.intervals import Interval
from proofs.stability.checker.families.queries import Query
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.families.exact import exact_certificate, exact_obligations
from proofs.stability.search.families.refutations import Tied

# The search for a covering with boxes.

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
    rivals = list(filter(covering.is_feasible, _rival_points(family.sides[side])))
    if not rivals:
        raise NotShown("no feasible candidate is known")
    ties = [] if family.every_solver else _ties(levels)
    options = [Step(RIGHT), Step(INFEASIBLE), *(Step(TIED, m) for m in ties)]
    options += [Step(BEATEN, each) for each in rivals]
    options += [Step(FALLS, each) for each in _directions(covering)]
    options += [Step(IMPROVED, each) for each in (*_symmetries(levels), *_merging_maps(levels))]
    steps = [each.to_json() for each in _steps(covering, options)]
    return {"feasible": list(map(str, rivals[0])), "steps": steps}


def _rival_points(hints: Side) -> list[Numbers]:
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


def _merging_maps(levels: Levels) -> Iterator[Numbers]:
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


# The search for a certificate of a given family.

# The search for queries that z3 can answer, where no exact certificate is found.


def z3_certificate(separator: Separator, family: Family) -> dict[str, Any]:
    """Raises `NotShown` if none is found."""

    def first(options: Iterable[Query]) -> Query:
        for query in options:
            if not separator.budget.is_spent and separator.ask(family, query) is not None:
                return query
        raise NotShown("z3 proved none of the queries")

    is_blank = all(is_zero(x) for row in (*family.X, family.test[0]) for x in row)
    is_level = is_blank and separator.ask(family, Query(rules.LEVEL)) is not None
    found = [Query(rules.LEVEL)] if is_level else []
    for side in (0, 1):
        options = [Query(rules.FEASIBLE, side)] if is_level else _arguments(separator, family, side)
        found.append(first(options))
        if found[-1].rule != rules.STATED:
            found.append(first(_existence(found[-1])))
    found += [Query(rules.NEAR, side) for side in (0, 1)]
    queries = [query.to_json() for query in dict.fromkeys(found)]
    return {"version": VERSION, "rests_on": list(Z3), "queries": queries}


def _existence(argument: Query) -> Iterator[Query]:
    """That the side which the argument is about has an optimum."""
    yield Query(rules.ALWAYS_ATTAINED)
    if argument.rule in rules.MERGED:
        yield Query(rules.COMPACT_ONCE_MERGED[rules.MERGED.index(argument.rule)], argument.side)
    yield from (Query(rule, argument.side) for rule in (rules.COMPACT, rules.LIMIT_OPTIMAL))
    if argument.rule == rules.FEASIBLE:  # The rows are blank, so only the intercept matters.
        yield Query(rules.COMPACT_IN_INTERCEPT, argument.side)


def _arguments(separator: Separator, family: Family, side: int) -> Iterator[Query]:
    """That the optima, or one of them, are on the right side."""
    dropping = Query(rules.OTHER_PARTS, side, drops_other_parts=True)
    drops = separator.problem.parts > 1 and separator.ask(family, dropping) is not None
    is_moving = any(each.top for each in flat(family.sides[side].approach))
    near = ("limit", "near limit") if is_moving else ("limit",)
    if not family.every_solver:
        stated = [Query(rules.STATED, side, (), drops)]
        merged = [Query(rule, side, ("limit",), drops) for rule in _merges(family, side)]
        is_rounded = any(each.operation in ("exp", "log") for each in separator.problem.nodes)
        yield from merged + stated if is_rounded and len(merged) == 1 else stated + merged
        yield Query(rules.MOVED, side, near, drops)
    for rivals in dict.fromkeys([*_rivals(separator.problem, family), near]):
        yield Query(rules.BEATEN, side, rivals, drops)


def _merges(family: Family, side: int) -> Sequence[str]:
    """Where the limit uses one of two features, only the merge into that one can reach it."""
    w = family.sides[side].limit.w
    is_used = [
        not is_zero(weight) for weight, x in zip(w, family.X[0], strict=True) if not is_zero(x)
    ]
    is_plain = sorted(is_used) == [False, True]
    return [rules.MERGED[is_used.index(True)]] if is_plain else rules.MERGED


def _rivals(problem: Problem, family: Family) -> Iterator[tuple[str, ...]]:
    first, second = (flat(side.limit) for side in family.sides)
    if first == [-each for each in second]:
        yield "limit", "symmetries"
    yield from (("limit",), ("limit", "step"))
    if problem.has_intercept:
        yield "limit", "same intercept"
    yield "limit", "symmetries"


# From a family that floating point suggests to one that the checker has accepted.

_FOR_A_FAMILY = 0.8  # units of the budget
_FOR_EXACT = 0.25  # beyond the budget, as a share of it, so that z3 loses none of its turn
_EXACT_SIZES = (8, 64)
_FOR_INTERVALS = 3.0  # units, likewise beyond the budget, but never more than it
_LATEST = 1024  # first k
_BOXES_AN_EFFORT = 8  # units for one family's boxes, over those for one query


class Proved(NamedTuple):
    family: Family
    certificate: dict[str, Any]
    obligations: list[Obligation]


def proved_exactly(separator: Separator, family: Family, budget: Budget) -> Proved | None:
    """Raises `Tied` if the family claims its gap for every solver, and that is false."""
    problem = separator.problem
    if budget.is_spent or not is_well_formed(problem, family):
        return None
    with suppress(NotShown, InputError, OverflowError):  # the last two for numbers out of bounds
        family, certificate = exact_certificate(problem, family, budget.part(_FOR_A_FAMILY))
        check_certificate(separator, family, certificate)
        return Proved(family, certificate, list(exact_obligations(problem, family, certificate)))
    return None


def proved_either_way(separator: Separator, family: Family) -> Proved | None:
    """Queries that fail use all their effort, so each is first asked with little."""
    try:
        proved = proved_exactly(separator, family, separator.budget)
    except Tied:
        return None
    for effort in (separator.effort / 20, separator.effort / 4, separator.effort):
        separator.effort = effort
        proved = proved or proved_by_z3(separator, family)
    return proved


def proved_by_z3(separator: Separator, family: Family) -> Proved | None:
    if not is_well_formed(separator.problem, family):
        return None
    with suppress(NotShown):
        certificate = z3_certificate(separator, family)
        return Proved(family, certificate, check_certificate(separator, family, certificate))
    return None


def proved_by_intervals(separator: Separator, family: Family, budget: Budget) -> Proved | None:
    if budget.is_spent or not is_well_formed(separator.problem, family):
        return None
    with suppress(NotShown, ShapeError):
        certificate = interval_certificate(separator, family, budget)
        return Proved(family, certificate, check_certificate(separator, family, certificate))
    return None


class Provers(Separator):
    """Exact arithmetic comes first, since it spares z3 and Lean can check it."""

    def __init__(self, problem: Problem, budget: Budget, effort: float) -> None:
        super().__init__(problem, budget, effort)
        whole = budget.remaining / budget.scale
        units = 0 if first_without_polynomial(problem) else whole
        self._for_exact = Budget(budget.deadline, budget.scale).part(_FOR_EXACT * units)
        self._for_intervals = Budget(budget.deadline, budget.scale).part(min(_FOR_INTERVALS, whole))
        self._inexact: set[Family] = set()
        self._uncovered: dict[Family, float] = {}  # with the work that did not suffice
        self._tied: set[Family] = set()
        self.asks_z3, self.tries_intervals = True, problem.parts == 1
        self.has_tie = False  # Once a gap is proved for some optima, the search needs no other tie.

    def prove(
        self, family_at: Callable[[int], Family | None], sizes: Sequence[int]
    ) -> Proved | None:
        """`family_at` gives the family that starts at some k, and z3 gets those of `sizes`."""
        exact_sizes = () if self._for_exact.is_spent else dict.fromkeys((*_EXACT_SIZES, *sizes))
        for family in filter(None, map(family_at, exact_sizes)):
            if proved := self._exactly(family):
                return proved
            if family in self._tied:
                return None
        if proved := self._by_intervals(family_at):
            return proved
        if not self.asks_z3:
            return None
        attempts = (proved_by_z3(self, family) for family in filter(None, map(family_at, sizes)))
        return next(filter(None, attempts), None)

    def _by_intervals(self, family_at: Callable[[int], Family | None]) -> Proved | None:
        """A later first k is easier, so that is tried first. An earlier one is easier to read."""
        if self._for_intervals.is_spent or not self.tries_intervals:
            return None
        early, late = _EXACT_SIZES
        family = family_at(late) or family_at(_LATEST)
        units = _BOXES_AN_EFFORT * self.effort
        if family is None or self._uncovered.get(family, 0) >= units:
            return None
        allowed = self._for_intervals.part(units)
        if not (proved := proved_by_intervals(self, family, allowed)):
            self._uncovered[family] = math.inf if allowed.remaining else units
            return None
        earlier = family_at(early)
        return (
            earlier and proved_by_intervals(self, earlier, self._for_intervals.part(0.2))
        ) or proved

    def _exactly(self, family: Family) -> Proved | None:
        try:
            is_new = family not in self._inexact
            proved = proved_exactly(self, family, self._for_exact) if is_new else None
        except Tied:
            proved = None
            self._tied.add(family)
        if proved is None:
            self._inexact.add(family)
        return proved
