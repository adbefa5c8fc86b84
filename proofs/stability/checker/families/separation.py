"""The queries that a certificate names, put to z3, and the continuity that they need."""

import copy
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

import z3

from orders.formula.atoms import ALONG_AXIS
from orders.formula.building import ShapeError, expanded, make, rebuilt, same_operation
from orders.formula.evaluate import Program
from orders.formula.problem import Problem
from orders.formula.reals import bounds
from orders.formula.tree import (
    COMPARISONS,
    REARRANGEMENTS,
    SAMPLES,
    Node,
    has_unknowns,
    leaves_of,
    node,
)
from orders.samples import Point
from orders.support.budget import Budget
from proofs.smt.obligations import Obligation
from proofs.stability.checker.algebra import ONE, derivative, for_z3, is_smooth
from proofs.stability.checker.families.covering import Levels
from proofs.stability.checker.families.family import NEARLY, Family
from proofs.stability.checker.families.queries import (
    ALWAYS_ATTAINED,
    BEATEN,
    CLOSED,
    COMPACT,
    COMPACT_IN_INTERCEPT,
    COMPACT_ONCE_MERGED,
    FEASIBLE,
    LEVEL,
    LIMIT_OPTIMAL,
    MERGED,
    MOVED,
    NEAR,
    OTHER_PARTS,
    STATED,
    Query,
    Rivalry,
    loss_at_test,
)
from proofs.stability.checker.numbers import NotShown
from proofs.symbolic.all_sizes import Proof, any_data, prove_defined
from proofs.symbolic.existence import Analysis, is_sublevel_bounded, prove_minimiser_exists
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.scenarios import Builder, fixed_size
from proofs.symbolic.terms import Term, absolute, every, numeral, simplified
from proofs.symbolic.translation import Situation

# That a function of a family's unknowns is continuous, by z3 at the borders of its branches.

_EFFORT = 0.5


class Continuity:
    """Defined everywhere, and at each border the two branches agree ⟹ continuous.

    Every other operation, but for sign and a comparison, is continuous where it is defined.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget, self.obligations = problem, budget, list[Obligation]()

    def __call__(self, tree: Node) -> bool:
        borders = _borders(expanded(tree), ONE)
        return borders is not None and all(map(self._is_true, [_at_most(tree, tree), *borders]))

    def _is_true(self, condition: Node) -> bool:
        """And defined, for every value of the unknowns. A yes counts if its facts can be met."""
        if condition.operation == "constant" or self.budget.is_spent:
            return condition.operation == "constant" and bool(condition.detail)
        builder, condition = any_data(self.problem, self.budget), expanded(condition)
        predictions = [*builder.per_task("p"), builder.unknown("p")]
        situation = builder.situation().for_loss(builder.label(), predictions)
        prover, place = situation.prover, (situation.samples[0], situation.features[0])
        goal = z3.And(situation.has_value(condition, place), situation.value(condition, place) != 0)
        prover.calculus.add_reciprocals()
        prover.calculus.add_ceilings()
        is_proved = prover.establish("it is continuous", goal, _EFFORT)
        if not is_proved or prover.ask(prover.theory.relevant([goal])).outcome != "sat":
            return False
        self.obligations += prover.obligations("stability")
        return True


def _at_most(left: Node, right: Node) -> Node:
    return make("at_most", left, right)


def _both(first: Node, second: Node) -> Node:
    return second if first is ONE else make("where", first, second, 0)


def _borders(tree: Node, region: Node) -> list[Node] | None:
    if not has_unknowns(tree):
        return []
    if tree.operation in ("sign", *COMPARISONS, *ALONG_AXIS):
        return None
    found, parts = [], [(each, region) for each in tree.arguments]
    if tree.operation == "where":
        condition, taken, other = tree.arguments
        inside, outside, parts = condition, make("equal", condition, 0), []
        if has_unknowns(condition):
            if condition.operation not in COMPARISONS:
                return None
            left, right = condition.arguments  # Each region is taken with its border.
            is_equality = condition.operation == "equal"
            inside = condition if is_equality else _at_most(left, right)
            outside = ONE if is_equality else _at_most(right, left)
            parts = [(left, region), (right, region)]
            agree = make("equal", taken, other)
            found = [make("where", _both(region, make("equal", left, right)), agree, 1)]
        parts += [(taken, _both(region, inside)), (other, _both(region, outside))]
    for part, within in parts:
        if (more := _borders(part, within)) is None:
            return None
        found += more
    return found


# The queries that a certificate names, put to z3 with k as a real variable.

_FOR_A_BETTER = 0.3  # one effort for check and recheck, so that they agree


def is_ordered(problem: Problem) -> bool:
    """Whether rows are sorted or differenced, so that copies cannot be counted as a block."""
    return any(t.operation in REARRANGEMENTS and t.detail == SAMPLES for t in problem.nodes)


class Separator:
    """For an objective whose parameters all have one value. Each query gets `effort`."""

    def __init__(self, problem: Problem, budget: Budget, effort: float) -> None:
        self.problem, self.budget, self.effort = problem, budget, effort
        self._proved: dict[tuple[Family, Query], list[Obligation]] = {}
        self.on_continuity = Continuity(problem, budget)
        self.is_continuous = cache(self.on_continuity)

    @cached_property
    def smooth(self) -> Problem:
        smooth, written = copy.copy(self.problem), self.problem.written
        smooth.cost, smooth.loss = (
            for_z3(_with_plain_exponentials(written.cost)),
            for_z3(written.loss),
        )
        return smooth

    @cached_property
    def defined(self) -> Proof | None:
        return prove_defined(self.problem, self.budget)

    @cached_property
    def always_attained(self) -> list[Obligation] | None:
        exists = self.defined and prove_minimiser_exists(self.problem, self.budget)
        return self.defined.obligations + exists.obligations if self.defined and exists else None

    def _closed(self, family: Family, side: int) -> list[Obligation] | None:
        if self.defined is None:
            return None
        anywhere = any_data(self.problem, self.budget, patient=False).situation()
        if Analysis(anywhere).has_closed_sublevels():
            return self.defined.obligations + anywhere.prover.obligations("stability")
        return self.defined.obligations if self._is_continuous_on(family, side) else None

    def _is_continuous_on(self, family: Family, side: int) -> bool:
        """And unconstrained. This also covers a `where` whose branches have no value beyond it."""
        with suppress(NotShown, ShapeError):
            levels = Levels(self.problem, family, side)
            return not levels.constraints and all(map(self.is_continuous, levels.levels))
        return False

    def _compact(self, family: Family, side: int, data: FixedData) -> list[Obligation] | None:
        anywhere = any_data(self.smooth, self.budget, patient=False).situation()
        is_closed = Analysis(anywhere).has_closed_sublevels() or self._is_continuous_on(
            family, side
        )
        if not (is_closed and is_sublevel_bounded(data, data.point, self.effort)):
            return None
        return data.prover.obligations("stability")

    def ask(self, family: Family, query: Query) -> list[Obligation] | None:
        """The steps that prove it, or None. What is proved is not asked twice."""
        if (family, query) not in self._proved:
            if (steps := self._ask(family, query)) is None:
                return None
            self._proved[family, query] = steps
        return self._proved[family, query]

    def _ask(self, family: Family, query: Query) -> list[Obligation] | None:
        if query.rule == ALWAYS_ATTAINED:
            return self.always_attained
        if query.rule == CLOSED:
            return self._closed(family, query.side)
        if query.rule == LEVEL:
            return self._by_intercept(family)
        if query.rule == NEAR:
            return None if self.is_far_off(family, query.side) else []
        data = self.data(family, query.side, self.smooth)
        if query.rule == COMPACT:
            return self._compact(family, query.side, data)
        if query.rule == LIMIT_OPTIMAL:
            holds = data.is_optimal(data.point, self.effort)
        elif query.rule == FEASIBLE:
            holds = data.is_impossible(data.excludes(data.point), effort=self.effort)
        else:
            holds = _is_right(Rivalry(self.problem, data, family, query.side, self.effort), query)
        return data.prover.obligations("stability") if holds else None

    def is_far_off(self, family: Family, side: int) -> bool:
        """Whether z3 clearly beats the optimum that is stated for the first k."""
        rows, counts = family.rows(side)
        copies = [
            index for index, (a, b) in enumerate(counts) for _ in range(a * family.from_repeats + b)
        ]
        X, y = (tuple(column[index] for index in copies) for column in rows[:2])
        stated = family.sides[side].optimum._replace(X=X, y=y)
        data = FixedData(self.smooth, stated, {}, self.budget)
        ((cost,),) = Program(self.problem.cost).run(stated, {})
        if cost is None or _is_far_outside(data, stated, self.effort):
            return True
        clearly_less = bounds(cost)[0] - NEARLY * (1 + abs(bounds(cost)[0]))
        target = clearly_less // NEARLY * NEARLY  # with few digits, for z3
        claims = [data.unknown.is_feasible(), data.unknown.cost() < numeral(target)]

        def is_better(point: Point) -> bool:
            return self.problem.score(point, {}) < target

        found = (
            data.find([*claims, on], is_better, _FOR_A_BETTER) for on in _regions(data, stated)
        )
        return any(isinstance(each, Point) for each in found)

    def data(self, family: Family, side: int, problem: Problem) -> FixedData:
        point, counts = family.rows(side)
        return FixedData(problem, point, {}, self.budget, family.from_repeats, counts)

    # At an optimum the derivative in a free intercept is 0, and any two such candidates, one for
    # each side, keep the gap ⊢ every pair of optima does, however they drift with k.
    def _by_intercept(self, family: Family) -> list[Obligation] | None:
        problem, leaf = self.problem, node("intercept", detail=0)
        is_free = not any("intercept" in leaves_of(each) for each in problem.constraints)
        if not (
            problem.has_intercept
            and problem.tasks == 1
            and is_free
            and is_smooth(problem.cost, leaf)
        ):
            return None
        try:
            slope = for_z3(derivative(_with_plain_exponentials(problem.written.cost), leaf))
        except NotShown:
            return None
        data = self.data(family, 0, problem)
        first = data.unknown
        counts = [(a, b - (i == family.removed)) for i, (a, b) in enumerate(family.counts)]
        if (0, 0) in counts or (0, 0) in family.counts:
            return None
        second = Builder(data.prover, fixed_size(0, 1)).with_candidate(_resized(data, counts))
        is_stationary = [
            z3.Implies(each.has_value(slope), each.value(slope) == 0) for each in (first, second)
        ]
        (is_defined, one), (is_also, other) = (
            loss_at_test(each, family) for each in (first, second)
        )
        is_apart = z3.And(is_defined, is_also, absolute(one - other) >= numeral(family.gap))
        data.prover.calculus.add_tangents()
        data.prover.has_linear_cases = True
        if not data.is_impossible(*is_stationary, z3.Not(is_apart), effort=2 * self.effort):
            return None
        return data.prover.obligations("stability")


def _with_plain_exponentials(cost: Node) -> Node:
    """exp(x)ᵖ is exp(p·x), and z3 can stall on the root."""

    def build(old: Node, arguments: list[Node]) -> Node:
        if old.operation == "power" and arguments[0].operation == "exp":
            return make("exp", make("multiply", old.detail, *arguments[0].arguments))
        return same_operation(old, arguments)

    return rebuilt(cost, build)


def _is_right(rivalry: Rivalry, query: Query) -> bool:
    if query.drops_other_parts and not rivalry.drop_other_parts():
        return False
    if query.rule == OTHER_PARTS:
        return query.drops_other_parts
    if query.rule in MERGED:
        return rivalry.is_merged_right(query.rivals, MERGED.index(query.rule))
    if query.rule in COMPACT_ONCE_MERGED:
        return rivalry.is_attained_once_merged(COMPACT_ONCE_MERGED.index(query.rule))
    if query.rule == COMPACT_IN_INTERCEPT:
        return rivalry.is_attained_without_weights()
    if query.rule == STATED:
        return rivalry.is_stated_right()
    if query.rule == MOVED:
        return rivalry.is_moved_right(query.rivals)
    return query.rule == BEATEN and rivalry.is_beaten(query.rivals)


def _regions(data: FixedData, stated: Point) -> list[Term]:
    """Everywhere, or with roots along each axis in turn, since z3 can stall on several at once."""
    if not data.prover.calculus.has_roots:
        return [every([])]
    pairs = zip(data.unknown.coordinates(), data.situation_of(stated).coordinates(), strict=True)
    fixed = [a == b for a, b in pairs]
    return [every(fixed[:free] + fixed[free + 1 :]) for free in range(len(fixed))]


def _is_far_outside(data: FixedData, stated: Point, effort: float) -> bool:
    """Whether no feasible candidate is shown to be near the stated one, which may be rounded."""
    with suppress(ArithmeticError):
        if data.problem.score(stated, {}) < math.inf:
            return False
    known = data.situation_of(stated)
    pairs = zip(data.unknown.coordinates(), known.coordinates(), strict=True)
    near = [absolute(a - b) <= numeral(100 * NEARLY) * (1 + absolute(b)) for a, b in pairs]
    data.prover.calculus.define_lengths()
    return data.prover.ask([data.unknown.is_feasible(), *near], effort).outcome != "sat"


def _resized(data: FixedData, counts: Sequence[tuple[int, int]]) -> Situation:
    """The same rows and the same k, with other counts."""
    old = data.unknown
    sizes = (simplified(numeral(a) * data.copies + numeral(b)) for a, b in counts)
    cells = {cell: replace(cell, size=size) for cell, size in zip(old.samples, sizes, strict=True)}
    X = {(cells[row], column): entry for (row, column), entry in old.X.items()}
    y = {cells[row]: label for row, label in old.y.items()}
    return replace(old, samples=tuple(cells.values()), X=X, y=y)
