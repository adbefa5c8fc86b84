"""From how far two optima are apart to how far two outputs are, exact or not.

The outputs are joined by a chain of legs: from one output to its optimum, from there to the other
optimum, and from there to the other output. An exact output is its own optimum.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    ZERO,
    joined_terms,
    over,
    plus,
    size_of,
    sqrt,
    times,
)
from proofs.stability.checker.bounds.claims import FIT, REFIT, Change, Claims, Goal, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import TRUE, U, at_most
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import lengths
from proofs.stability.search.bounds.argument import Argument, Side, outgrown
from proofs.stability.search.bounds.convexity import affine, continuous_on, convex, same
from proofs.stability.search.bounds.curvature import added_up, rate_of, recurved
from proofs.stability.search.bounds.form import Divided, same_order, scaling
from proofs.stability.search.bounds.identities import chained, identity, tidy
from proofs.stability.search.bounds.lengths import minus, norm
from proofs.stability.search.bounds.prover import Prover, kept, left_of, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap
from proofs.stability.search.bounds.sizes import weakened

Sides = tuple[Side, Side]
NOT_STRONG = "a small gradient bounds a fit only if the objective is strongly convex"


class Leg(NamedTuple):
    """Limits on the length of first − second, and on its gauge, which bounds the predictions."""

    first: Term
    second: Term
    distance: Step
    shift: Step


class Optima(Argument):
    """For a convex part that has one optimum on each data set."""

    order = Fraction(2)

    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        super().__init__(prover, claims, parts)
        self.tolerance = claims.formulas.get("suboptimality")
        self.gradient = claims.formulas.get("gradient_norm")
        self.is_exact = not (self.tolerance or self.gradient or parts.faded)
        self.scaling = scaling(prover, parts, parts.whole)
        self.same_order = same_order(prover, parts, parts.whole)

    # What an argument supplies

    @abstractmethod
    def curved(self, side: Side, sides: Sides) -> Step:
        """Of the convex part, on a region that has the outputs and the optima of both sides."""

    @abstractmethod
    def between_optima(self, sides: Sides) -> Leg:
        pass

    @abstractmethod
    def predictions_at(self, point: Term, sides: Sides) -> list[Step] | None:
        """A limit on each prediction at an allowed row, if one is known without the legs."""

    @abstractmethod
    def strong(self, side: Side) -> tuple[Step, Step] | None:
        """The convex part's curvature on the feasible set, and c·‖u‖² ≤ Q, if there is such a c."""

    def contains(self, domain: Term, point: Term, sides: Sides) -> Step:
        """The region is everywhere, or the feasible set."""
        with self.prover.knowing(self.is_feasible(point, sides)):
            return self.prover.show(at(domain, point))

    def shorter(self) -> Step:
        """The length of the predictions is at most a multiple of the gauge."""
        return lengths.predictions_by_norm(self.prover)

    def firm(self, step: Step, gap: Term, sides: Sides) -> tuple[Term, Parts]:
        """The modulus, and what shows that it times the gap's length to the order is at most Q."""
        return rate_of(step).arguments[0], []

    def leg(
        self,
        first: Term,
        second: Term,
        side: Side,
        sides: Sides,
        slope: Term,
        change: Term,
        parts: Parts,
    ) -> Leg:
        """Where the parts show Q(first − second) ≤ slope·gauge + change."""
        gap = minus(first, second)
        modulus, more = self.firm(self.curved(side, sides), gap, sides)
        length = sqrt(at(self.setting.squared_norm, gap))
        step = outgrown(
            self.prover, length, modulus, self.order, slope, change, lambda: [*parts, *more]
        )
        return Leg(first, second, step, step)

    def faded_at(self, side: Side, sides: Sides) -> tuple[Term, list[Step]]:
        """How much more the terms that are not convex can be at the optimum than at the output."""
        return ZERO, []

    def attained_otherwise(self, side: Side, objective: Term) -> Step:
        raise NotShown("no optimum was shown to exist")

    # The outputs and the optima

    def optimum_of(self, side: Side) -> Term:
        return side.fit if self.is_exact else make("rebest" if side.change else "best")

    def side_of(self, point: Term, sides: Sides) -> Side:
        return sides[point.head in ("refit", "rebest")]

    def is_optimum(self, side: Side) -> Step:
        prover = self.prover
        if self.is_exact:
            return self.is_output(side)
        return prover.show(
            make(
                "minimises",
                self.setting.feasible,
                side.of(self.parts.convex_part),
                self.optimum_of(side),
            )
        )

    @kept
    def is_output(self, side: Side) -> Step:
        """That the fit minimises the whole, or nearly does."""
        prover, whole = self.prover, side.of(self.parts.whole)
        given = prover.show(self.claims.output(side.of(self.setting.objective), side.fit))
        if given.claim.head == "minimises":
            return prover.by("minimises_same", given, side.carried(prover, self.same_order))
        scaled = side.carried(prover, self.scaling)
        limit = tidy(prover, over(given.claim.arguments[2], side.of(self.parts.divisor)))
        if self.tolerance:
            return prover.by("nearly_same", given, scaled, b=limit)
        if whole is not side.of(self.parts.convex_part) or (found := self.strong(side)) is None:
            raise NotShown(NOT_STRONG)
        stationary = prover.by("stationary_same", given, scaled, b=limit)
        return prover.by("polyak", stationary, self.convex_set, *found, a=self.excess(side))

    def excess(self, side: Side) -> Term:
        """ε, in the units of the divided objective."""
        given = self.tolerance or self.gradient or ZERO
        limit = tidy(self.prover, over(given, side.of(self.parts.divisor)))
        if not self.gradient:
            return limit
        if (found := self.strong(side)) is None:
            raise NotShown(NOT_STRONG)
        return tidy(self.prover, limit**2 / times(2, left_of(found[1]).arguments[0]))

    def is_feasible(self, point: Term, sides: Sides) -> Step:
        if self.setting.feasible is TRUE:
            return self.prover.show(TRUE)
        step = self._defining(point, sides)
        return self.prover.by(
            "optimum_feasible" if step.claim.head == "minimises" else "nearly_feasible", step
        )

    def _defining(self, point: Term, sides: Sides) -> Step:
        side = self.side_of(point, sides)
        return self.is_output(side) if point is side.fit else self.is_optimum(side)

    def no_worse(self, point: Term, rival: Term, is_feasible: Step, sides: Sides) -> Step:
        step = self._defining(point, sides)
        rule = "optimum_least" if step.claim.head == "minimises" else "nearly_least"
        return self.prover.by(rule, step, is_feasible, V=rival)

    def rises(self, side: Side, point: Term, sides: Sides) -> Step:
        """From the side's optimum to a feasible point, the convex part rises by Q/order."""
        curved, best = self.curved(side, sides), self.optimum_of(side)
        inside = (self.contains(left_of(curved), each, sides) for each in (best, point))
        return self.prover.by(
            "growth",
            self.is_optimum(side),
            self.convex_set,
            curved,
            self.is_feasible(point, sides),
            *inside,
            V=point,
        )

    @kept
    def legs(self, sides: Sides) -> list[Leg]:
        middle = self.between_optima(sides)
        return (
            [middle]
            if self.is_exact
            else [self._to_optimum(sides[0], sides), middle, self._to_optimum(sides[1], sides)]
        )

    def _to_optimum(self, side: Side, sides: Sides) -> Leg:
        best, e = self.optimum_of(side), self.order
        steps = [
            self.rises(side, side.fit, sides),
            self.no_worse(side.fit, best, self.is_feasible(best, sides), sides),
        ]
        faded, more = self.faded_at(side, sides)
        excess, steps = plus(self.excess(side), faded), [*steps, *more]
        return self.leg(
            side.fit, best, side, sides, ZERO, times(e, excess), [(e, each) for each in steps]
        )

    def _with_optima(self, sides: Sequence[Side], search: Callable[[], Step]) -> Step:
        if self.is_exact or not sides:
            return search()
        exists = self.attained(sides[0], sides[0].of(self.parts.convex_part))
        rule = "take_other_optimum" if sides[0].change else "take_optimum"
        return self.prover.by(rule, exists, lambda: self._with_optima(sides[1:], search))

    # The goals

    def moves(self, measure: str, change: Change) -> Step:
        sides = Side(), Side(change)
        return self._with_optima(
            sides, lambda: (self._loss_moves if measure == "loss" else self._weights_move)(sides)
        )

    def _weights_move(self, sides: Sides) -> Step:
        prover, legs, parts = self.prover, self.legs(sides), list[Step]()
        for leg in legs:
            parts += [leg.distance, lengths.norm_is_length(prover, minus(leg.first, leg.second))]
        chain = [FIT, REFIT] if self.is_exact else [FIT, *map(self.optimum_of, sides), REFIT]
        for place, leg in enumerate(legs):
            if leg.first is not chain[place]:
                parts.append(prover.by("norm_swapped", U=leg.second, V=leg.first))
            if place < len(legs) - 1:
                parts.append(
                    prover.by("norm_triangle", U=chain[place], V=chain[place + 1], W=REFIT)
                )
        claim = at_most(norm(minus(FIT, REFIT)), plus(*(right_of(leg.distance) for leg in legs)))
        step = by_gap(prover, claim, *((1, each) for each in parts))
        return weakened(prover, step, tidy(prover, right_of(step)))

    def _loss_moves(self, sides: Sides) -> Step:
        prover, legs = self.prover, self.legs(sides)
        within = cache(lambda: self._all_predictions(legs, sides))
        with prover.fixing(["u"]):
            shorter = self.shorter()
        step = self.test_changes(lambda: right_of(within()[0]), shorter)
        slope = step.claim.arguments[1].arguments[0]
        total = slope * plus(*(right_of(leg.shift) for leg in legs))
        with prover.knowing(*(within() if left_of(step) is not TRUE else ())):
            apart = [prover.by("changes_between", step, U=leg.first, V=leg.second) for leg in legs]
        sizes = [
            by_gap(
                prover,
                at_most(left_of(each), slope * right_of(leg.shift)),
                (slope, leg.shift),
                (1, each),
            )
            for each, leg in zip(apart, legs, strict=True)
        ]
        found = self._added_sizes(sizes, legs, sides)
        return prover.by(
            "size_same",
            found,
            b=at(self.setting.loss, FIT) - at(self.setting.loss, REFIT),
            B=tidy(prover, total),
        )

    def _added_sizes(self, sizes: list[Step], legs: list[Leg], sides: Sides) -> Step:
        """Along the chain, whichever way each leg points."""
        starts = [FIT] if self.is_exact else [FIT, *map(self.optimum_of, sides)]
        step, *others = (
            each if leg.first is start else self.prover.by("size_neg", each)
            for each, leg, start in zip(sizes, legs, starts, strict=True)
        )
        for each in others:
            step = self.prover.by("size_add", step, each)
        return step

    def _all_predictions(self, legs: list[Leg], sides: Sides) -> list[Step]:
        """One limit on every prediction at every point of the chain."""
        prover = self.prover
        points = dict.fromkeys(each for leg in legs for each in leg[:2])
        known = {each: found for each in points if (found := self.predictions_at(each, sides))}
        reach = right_of(next(iter(known.values()))[0])
        for leg in [*legs[len(legs) // 2 :], *legs]:
            for near, far in (leg[:2], leg[1::-1]):
                if near in known and far not in known:
                    known[far], shift = self._shifted(known[near], far, leg)
                    reach = plus(reach, shift)
        reach = tidy(prover, reach)
        return [weakened(prover, each, reach) for steps in known.values() for each in steps]

    def _shifted(self, limits: list[Step], point: Term, leg: Leg) -> tuple[list[Step], Term]:
        prover, found, gap = self.prover, [], minus(leg.first, leg.second)
        with prover.fixing(["u"]):
            shorter = self.shorter()
            own = [
                lengths.coordinate_at_most(prover, each, left_of(shorter))
                for each in self.setting.predictions
            ]
        scale = right_of(shorter).arguments[0]
        shift = times(scale, right_of(leg.shift))
        for prediction, limit, within in zip(self.setting.predictions, limits, own, strict=True):
            parts = ((1, lengths.instance(prover, each, gap)) for each in (within, shorter))
            moved = by_gap(
                prover, at_most(size_of(at(prediction, gap)), shift), *parts, (scale, leg.shift)
            )
            line = prover.by("affine_same", affine(prover, prediction), g=prediction, b=prediction)
            linear = prover.by("affine_between", line, U=leg.first, V=leg.second)
            moved = prover.by("size_same", moved, linear, B=shift)
            total = prover.by("size_add" if point is leg.first else "size_sub", limit, moved)
            found.append(prover.by("size_same", total, b=at(prediction, point), B=right_of(total)))
        return found, shift

    def largest_loss(self) -> Step:
        sides = Side(), Side()

        def search() -> Step:
            facts = self.predictions_at(FIT, sides) or self._all_predictions(
                [self._to_optimum(sides[0], sides)], sides
            )
            own = [at(size_of(each), FIT) for each in self.setting.predictions]
            return self.loss_within(FIT, [each for each in facts if left_of(each) in own])

        return self._with_optima(sides[:1], search)

    def meet(self, goal: Goal, change: Change | None) -> Step:
        prover, side = self.prover, Side(change)
        if goal.claim.head == "attained":
            exists = self.attained(side, side.of(self.parts.whole))
            return prover.by("attained_same", exists, side.carried(prover, self.same_order))
        if (found := self.strong(side)) is None:
            raise NotShown(NOT_STRONG)
        level = prover.by(
            "curved_convex", convex(prover, self.parts.form.constant), D=self.setting.feasible, e=2
        )
        step = prover.by("curved_step", level, found[0], c=self.parts.divisor)
        equation = chained(
            prover, self.scaling, identity(prover, right_of(self.scaling), right_of(step))
        )
        typed = prover.by("curved_same", step, equation, P=0, C=self.setting.feasible)
        return prover.by("both", self.convex_set, typed)

    def attained(self, side: Side, objective: Term) -> Step:
        prover = self.prover
        if objective is not side.of(self.parts.convex_part) or (found := self.strong(side)) is None:
            return self.attained_otherwise(side, objective)
        return prover.by(
            "attained_curved",
            self.convex_set,
            self.is_continuous(side, objective),
            self.start.is_feasible,
            *found,
            U=self.start.point,
        )

    def is_continuous(self, side: Side, objective: Term) -> Step:
        prover, rows = self.prover, self.convex_rows(side)
        step = prover.by("continuous_convex", rows, C=self.setting.feasible)
        whole = (
            self.parts.convex_part
            if objective is side.of(self.parts.convex_part)
            else self.parts.whole
        )
        groups = [
            self.parts.main,
            self.parts.drifting,
            self.parts.faded if whole is self.parts.whole else {},
        ]
        penalties = side.of(plus(*map(joined_terms, groups)))
        step = prover.by(
            "continuous_on_step",
            continuous_on(prover, penalties),
            step,
            c=side.of(self.parts.weight),
        )
        return same(prover, "continuous_on_same", step, objective)

    def convex_rows(self, side: Side) -> Step:
        """The loss term without its factor."""
        return self.prover.by("convex_total", self.prover.rows_of(side.data), self.convex_loss)

    def with_others(self, side: Side, rows: Step, main: Step, rate: Term | None = None) -> Step:
        """The convex part's curvature, from that of the rows and of the main penalty."""
        prover, order = self.prover, main.claim.arguments[1]
        domains = [left_of(each) for each in (main, rows) if left_of(each) is not TRUE]
        domain = make("and", *domains) if len({*domains}) > 1 else domains[0] if domains else TRUE
        drifting = prover.by(
            "curved_convex",
            convex(prover, side.of(joined_terms(self.parts.drifting))),
            D=domain,
            e=order,
        )
        pieces = [(side.of(self.parts.weight), rows), (ONE, main), (ONE, drifting)]
        step = added_up(prover, side.of(self.parts.convex_part), pieces, domain, order)
        return step if rate is None else recurved(prover, step, right_of(step), rate)

    def in_norm(
        self, step: Step, modulus: Term, parts: Callable[[], Parts] = list
    ) -> tuple[Step, Step]:
        """What `strong` gives, where the parts show modulus·(the sum of squares) ≤ Q."""
        prover = self.prover
        step = recurved(prover, step, right_of(step), rate_of(step), domain=self.setting.feasible)
        with prover.fixing(["u"]):
            claim = at_most(modulus * norm(U) ** 2, rate_of(step))
            return step, by_gap(prover, claim, (modulus, lengths.norm_squared(prover)), *parts())
