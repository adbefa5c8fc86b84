"""That a family keeps its gap for every k at once, which z3 treats as a real variable.

An optimum is beaten by no rival. So if each candidate on the wrong side of a threshold is beaten
by one of a few rivals, every optimum is on the right side. A poor rival can only lose the proof.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import permutations

import z3

from orders.formula.problem import Problem
from orders.formula.tree import REARRANGEMENTS, SAMPLES, leaves_of, node
from orders.samples import per_task
from orders.support.isolation import Deadline
from proofs.smt.obligations import Obligation
from proofs.stability.rules.algebra import NotShown
from proofs.stability.rules.derivatives import derivative, is_smooth
from proofs.stability.rules.facts import for_z3
from proofs.stability.rules.families import Family, is_well_formed
from proofs.stability.rules.repeats import coefficients, expansion
from proofs.symbolic.all_sizes import Proof, prove_defined
from proofs.symbolic.existence import is_attained, prove_minimiser_exists
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.scenarios import Builder, fixed_size
from proofs.symbolic.terms import Cell, Term, absolute, every, numeral, simplified, some
from proofs.symbolic.translation import Situation

_STEP = Fraction(1, 16)


def is_ordered(problem: Problem) -> bool:
    """Whether rows are sorted or differenced, so that copies cannot be counted as a block."""
    return any(t.operation in REARRANGEMENTS and t.detail == SAMPLES for t in problem.nodes)


class Separator:
    """For an objective whose parameters all have one value. Each query gets `seconds`."""

    def __init__(self, problem: Problem, deadline: Deadline, seconds: float) -> None:
        self.problem, self.deadline, self.seconds = problem, deadline, seconds
        self.smooth = copy.copy(problem)
        self.smooth.cost, self.smooth.loss = map(
            for_z3, (problem.written.cost, problem.written.loss)
        )

    @cached_property
    def always_attained(self) -> Proof | None:
        defined = prove_defined(self.problem, self.deadline)
        exists = defined and prove_minimiser_exists(self.problem, self.deadline)
        return exists and defined and Proof("", defined.obligations + exists.obligations)

    def prove(self, family: Family) -> list[Obligation] | None:
        """With `every_solver` between all optima, and else between some pair of them."""
        if (
            is_ordered(self.problem)
            or self.problem.ranges
            or not is_well_formed(self.problem, family)
        ):
            return None
        if not any(map(any, (*family.X, family.test[0]))) and (found := self._by_intercept(family)):
            return found
        obligations: list[Obligation] = []
        for index in (0, 1):
            side = _Side(self, family, index)
            if not side.has_every_optimum_right() and (
                family.every_solver or not side.has_some_right()
            ):
                return None
            if not self._has_optimum(side.data):
                return None
            obligations += side.data.prover.obligations("stability")
        return obligations + (self.always_attained or Proof("", [])).obligations

    def data(self, family: Family, side: int, problem: Problem) -> FixedData:
        point, counts = family.rows(side)
        return FixedData(problem, point, {}, self.deadline, family.from_repeats, counts)

    def _has_optimum(self, data: FixedData) -> bool:
        return bool(
            self.always_attained
            or is_attained(data, data.point, self.seconds)
            or data.is_optimal(data.point, self.seconds)
        )

    def _by_intercept(self, family: Family) -> list[Obligation] | None:
        """At an optimum, the derivative in a free intercept is 0, however it drifts with k."""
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
            slope = for_z3(derivative(problem.written.cost, leaf))
        except NotShown:
            return None
        data = self.data(family, 0, problem)
        first = data.unknown
        counts = [(a, b - (i == family.removed)) for i, (a, b) in enumerate(family.counts)]
        if (0, 0) in counts or (0, 0) in family.counts:
            return None
        second = Builder(data.prover, fixed_size(0, 1)).with_candidate(_resized(data, counts))
        is_level = [
            z3.Implies(each.has_value(slope), each.value(slope) == 0) for each in (first, second)
        ]
        (is_defined, one), (is_also, other) = (_test_loss(each, family) for each in (first, second))
        is_apart = z3.And(is_defined, is_also, absolute(one - other) >= numeral(family.gap))
        data.prover.calculus.add_tangents()
        if not data.is_impossible(*is_level, z3.Not(is_apart), seconds=2 * self.seconds):
            return None
        sides = [self.data(family, side, self.smooth) for side in (0, 1)]
        if not all(map(self._has_optimum, sides)):
            return None
        return [step for each in (data, *sides) for step in each.prover.obligations("stability")]


def _resized(data: FixedData, counts: Sequence[tuple[int, int]]) -> Situation:
    """The same rows and the same k, with other counts."""
    old = data.unknown
    sizes = (simplified(numeral(a) * data.copies + numeral(b)) for a, b in counts)
    cells = {cell: replace(cell, size=size) for cell, size in zip(old.samples, sizes, strict=True)}
    X = {(cells[row], column): entry for (row, column), entry in old.X.items()}
    y = {cells[row]: label for row, label in old.y.items()}
    return replace(old, samples=tuple(cells.values()), X=X, y=y)


def _test_loss(situation: Situation, family: Family) -> tuple[Term, Term]:
    """That it is defined, and its value."""
    x, label = family.test
    row = dict(zip(situation.features, map(numeral, x), strict=True))
    there = situation.for_loss(list(map(numeral, per_task(label))), situation.predictions(row))
    loss = situation.prover.problem.loss
    return there.has_value(loss), there.value(loss)


def _coordinates(situation: Situation) -> list[Term]:
    return [term for terms in (*situation.w.values(), situation.intercept) for term in terms]


class _Side:
    def __init__(self, separator: Separator, family: Family, index: int) -> None:
        self.family, self.own, self.other = family, family.sides[index], family.sides[1 - index]
        self.data = separator.data(family, index, separator.smooth)
        self._shares = frozenset[int]()
        self.powers = expansion(separator.problem, family.rows(index)[1], family.from_repeats)
        self.unknown, self.seconds = self.data.unknown, separator.seconds
        self.w, self.limit, self.approach, self.far = (
            _coordinates(each)
            for each in (
                self.unknown,
                *map(self.data.situation_of, (*self.own[1:3], self.other.limit)),
            )
        )

    def _at(self, build: Callable[..., Term], *vectors: Sequence[Term]) -> Situation:
        """The candidate that is built coordinate by coordinate."""
        terms = [simplified(build(*entries)) for entries in zip(*vectors, strict=True)]
        tasks, features = self.data.problem.tasks, self.unknown.features
        *w, intercept = (terms[start : start + tasks] for start in range(0, len(terms), tasks))
        return replace(self.unknown, w=dict(zip(features, w, strict=True)), intercept=intercept)

    def _is_right(self, situation: Situation) -> Term:
        is_defined, loss = _test_loss(situation, self.family)
        sign = 1 if self.own.threshold > self.other.threshold else -1
        return z3.And(is_defined, sign * (loss - numeral(self.own.threshold)) >= 0)

    def _is_cheaper(self, rival: Situation) -> Term:
        """Enough for that. A polynomial that starts above 0 stays so if no coefficient is below."""
        theory = self.data.prover.theory
        moves_with_k = any(theory.variables(term) & self._shares for term in _coordinates(rival))
        if self.powers is None or moves_with_k:
            return rival.cost() < self.unknown.cost()
        pairs = zip(
            *(coefficients(self.powers, each) for each in (rival, self.unknown)), strict=True
        )
        return every(a <= b if power else a < b for power, (a, b) in enumerate(pairs))

    def _is_unbeaten(self, rivals: Sequence[Situation]) -> Term:
        w = self.unknown
        beats = (z3.And(r.is_feasible(), r.is_defined(), self._is_cheaper(r)) for r in rivals)
        return z3.Or(z3.Not(w.is_defined()), z3.And(w.is_feasible(), z3.Not(some(beats))))

    def _is_never(self, rivals: Sequence[Situation], *claims: Term) -> bool:
        is_wrong = z3.Not(self._is_right(self.unknown))
        return self.data.is_impossible(
            self._is_unbeaten(rivals), is_wrong, *claims, seconds=self.seconds
        )

    def has_every_optimum_right(self) -> bool:
        """Some candidate must be feasible, or all would tie as optima."""
        return any(
            self._is_never(rivals) and self._has_feasible(rivals) for rivals in self._rivals()
        )

    def _has_feasible(self, rivals: Sequence[Situation]) -> bool:
        is_any = some(z3.And(rival.is_feasible(), rival.is_defined()) for rival in rivals)
        return self.data.is_impossible(z3.Not(is_any), seconds=self.seconds)

    def has_some_right(self) -> bool:
        """The stated optimum is one for all k, or a move takes any optimum to the right side."""
        stated = self.data.situation_of(self.own.optimum)
        if self.data.is_impossible(
            z3.Not(self._is_right(stated)), seconds=self.seconds
        ) and self.data.is_optimal(self.own.optimum, self.seconds):
            return True
        rivals, w = self._near_limit(), self.unknown
        for dropped, merged in self._merges():
            # An optimum stays one when it is merged, so only merged candidates matter.
            is_kept = z3.And(w.is_defined(), merged.is_defined(), merged.is_no_worse_than(w))
            is_merged = [weight == 0 for weight in w.w[dropped]]
            if self._is_never(rivals[:1], *is_merged) and self.data.is_impossible(
                z3.Not(is_kept), seconds=self.seconds
            ):
                return self._has_feasible(rivals[:1])
        moved = (
            z3.And(
                w.is_defined(), move.is_defined(), move.is_no_worse_than(w), self._is_right(move)
            )
            for move in self._symmetries()
        )
        return self._is_never(rivals, z3.Not(some(moved))) and self._has_feasible(rivals)

    def _rivals(self) -> Iterator[list[Situation]]:
        limit = self._at(lambda c: c, self.limit)
        yield [limit]
        step = numeral(_STEP)
        yield [
            limit,
            self._at(lambda w, c, far: w + step * (c - far), self.w, self.limit, self.far),
        ]
        if self.data.problem.has_intercept:
            yield [limit, replace(limit, intercept=self.unknown.intercept)]
        yield [limit, *self._symmetries()]
        if len(near := self._near_limit()) > 1:
            yield near

    def _near_limit(self) -> list[Situation]:
        """A constraint that moves with k may shut out the limit itself, so some have a margin."""
        limit = self._at(lambda c: c, self.limit)
        if all(z3.is_true(simplified(term == 0)) for term in self.approach):
            return [limit]
        theory, k = self.data.prover.theory, self.data.copies
        share, is_new = theory.named("one over k", "share", ())
        if is_new:
            theory.know(share * k == 1, share)
            self._shares = theory.variables(share)
        margins: tuple[Fraction | int, ...] = (
            (0, _STEP, -_STEP) if self.data.problem.constraints else (0,)
        )

        def near(margin: Fraction | int) -> Situation:
            a = numeral(margin)
            return self._at(lambda c, e: c + (e + a * c) * share, self.limit, self.approach)

        return [limit, *map(near, margins)]

    def _merges(self) -> Iterator[tuple[Cell, Situation]]:
        """Of two features that the repeated row uses, one's part handed to the other."""
        w = self.unknown
        used = {cell: x for cell, x in zip(w.features, self.family.X[0], strict=True) if x}
        for (a, x), (b, other) in permutations(used.items(), 2) if len(used) == 2 else ():
            pairs = zip(w.w[a], w.w[b], strict=True)
            both = [simplified(u + numeral(other / x) * v) for u, v in pairs]
            yield b, replace(w, w={**w.w, a: both, b: [numeral(0)] * len(both)})

    def _symmetries(self) -> list[Situation]:
        """The mirror image, the merges, and two features swapped."""
        w, merges = self.unknown, dict(self._merges())
        swapped = {a: w.w[b] for a, b in permutations(merges, 2)}
        swaps = [replace(w, w={**w.w, **swapped})] if swapped else []
        return [self._at(lambda each: -each, self.w), *merges.values(), *swaps]
