"""Bounds for a convex loss with a uniformly convex penalty: optima d apart have μ·dᵖ ≤ P·d.

P is a Lipschitz constant of the difference between the two objectives. The penalty has the
modulus μ, of order p, and with p = 2 that is strong convexity.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    ZERO,
    has,
    is_constant,
    joined_terms,
    over,
    plus,
    root,
    sqrt,
    times,
    varying,
)
from proofs.stability.checker.bounds.claims import Claims, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import TRUE, U, at_most
from proofs.stability.checker.bounds.terms import Term, make, number
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import changes, curvature, lengths, tangents
from proofs.stability.search.bounds.argument import Side, explained, outgrown
from proofs.stability.search.bounds.constraints import at_known_point, confined, weight_confined
from proofs.stability.search.bounds.convexity import convex_set, parts_of
from proofs.stability.search.bounds.curvature import Curvature, Power, rate_of, recurved
from proofs.stability.search.bounds.form import Divided
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.lengths import minus, norm
from proofs.stability.search.bounds.logic import larger, smaller
from proofs.stability.search.bounds.optima import Leg, Optima, Sides
from proofs.stability.search.bounds.prover import Prover, attempt, kept, left_of, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap
from proofs.stability.search.bounds.sizes import size, weakened

FREE_INTERCEPT = (
    "the intercept has no strongly convex penalty, and the loss was not shown to be strongly convex"
)


class Fall(NamedTuple):
    """The parts show that from the start to u, some terms fall by at most drop + slope·distance."""

    drop: Term
    slope: Term
    parts: Parts


class StrongPenalty(Optima):
    name = "strongly convex penalty"

    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        super().__init__(prover, claims, parts)
        self.require_convex_loss()
        self.power: Power | None = None
        self.penalty = self._curvature()
        self.order = max(Fraction(2), self.power.order if self.power else Fraction(2))
        self.square = self.setting.squared_norm
        self.of_intercept: Term | None = None  # its modulus, if it is penalised
        if self.setting.offsets:
            self.take_intercept()

    def require_convex_loss(self) -> None:
        if self.parts.form.root != 1:
            raise NotShown("the loss is a root of a sum over the rows, and no such sum itself")
        _ = self.convex_loss

    def _curvature(self) -> Curvature:
        """Of the main penalty, without any power that it needs."""
        prover, main, weights = self.prover, self.parts.main, self.setting.weights
        found = explained("in the penalty, ", lambda: curvature.curvature(prover, main))
        if found.least(prover, weights) is not None:
            return found
        if len(weights) == 1 and (power := curvature.power_in(prover, main)):
            self.power = power
            return curvature.curvature(
                prover, {k: c for k, c in main.items() if k is not power.term}
            )
        if len(weights) == 1 and (squared := curvature.with_squared_norm(prover, main)):
            return squared
        raise NotShown("the penalty was not shown to be strongly convex in every weight")

    def take_intercept(self) -> None:
        """A penalised intercept is the weight of a constant feature."""
        self.of_intercept = self.penalty.least(self.prover, self.setting.offsets)
        if self.of_intercept is None:
            raise NotShown(FREE_INTERCEPT)

    # The radius

    def above_start(self, side: Side) -> Term:
        """The most by which an output is worse than the feasible point."""
        return self.excess(side)

    @kept
    def sublevel(self, side: Side) -> Step:
        """A feasible point that is no worse than the start, but for that, is within a radius."""
        prover, part = self.prover, side.of(self.parts.convex_part)
        is_low = at_most(part, plus(at(part, self.start.point), self.above_start(side)))
        premise = make("and", self.setting.feasible, is_low)

        def search() -> Step:
            if has(joined_terms(self.parts.main), "entr") and not self.setting.offsets:
                return self._confined()  # The entropy's slope is unbounded.
            found = [self._outgrown(side, prover.show(is_low), each) for each in self.falls(side)]
            least = smaller(prover, *map(right_of, found))
            return next((e for e in found if right_of(e) is least), None) or prover.by(
                "minimum_at_least", *found
            )

        with prover.fixing(["u"]), prover.knowing(self.start.is_feasible):
            return prover.by("supposing", search, A=premise)

    def _confined(self) -> Step:
        prover, total = self.prover, confined(self.prover)
        most, parts = right_of(total), []
        for w in self.setting.weights:
            entry = by_gap(prover, at_most(w**2, most * w), (w, weight_confined(prover, w)))
            parts.append((1, prover.by("sum_at_most", entry)))
        return lengths.by_squares(prover, sqrt(self.square), most, *parts, (most, total))

    def start_ball(self) -> Step:
        return at_known_point(
            self.prover, at_most(at(self.square, self.start.point), self.start.norm**2)
        )

    def start_predictions(self) -> list[Step]:
        return lengths.products_within(
            self.prover, self.start.point, self.start_ball(), bool(self.setting.offsets)
        )

    def falls(self, side: Side) -> Iterator[Fall]:
        """Of the loss term."""
        with self.prover.for_any_row():
            is_above = self.is_nonnegative(self.loss)
        if is_above and (found := attempt(self.fall_to, side, lambda: is_above)):
            yield found
            return
        yield self._fall_by_tangent(side)
        if found := attempt(self.fall_to, side, self._least_of_poisson):
            yield found

    def fall_to(self, side: Side, floor: Callable[[], Step]) -> Fall:
        """Where each row's loss is at least a constant."""
        prover = self.prover
        with prover.for_any_row():
            low, high = floor(), self.largest(self.loss, self.start.point, self.start_predictions())
            most = right_of(high) - left_of(low)
            return self.fall_of_rows(side, most, [(1, low), (1, high)])

    def fall_of_rows(self, side: Side, most: Term, parts: Parts) -> Fall:
        """Where the parts show that no row's loss falls by more than a constant."""
        prover, weight = self.prover, side.of(self.parts.weight)
        row = by_gap(
            prover, at_most(-most + ONE * at(self.loss, self.start.point), self.loss), *parts
        )
        step = prover.by("total_at_least", prover.rows_of(side.data), row)
        counted = (times(weight, most), prover.count_of(side.data))
        return Fall(times(side.rows, weight, most), ZERO, [(weight, step), counted])

    def _least_of_poisson(self) -> Step:
        """c·exp(p) − b·p, where b/c lies between 0 and a constant."""
        prover, parts = self.prover, varying(parts_of(self.prover, self.loss))
        p = self.setting.predictions[0]
        if parts.keys() != {p, make("exp", p)} or not is_constant(scale := parts[make("exp", p)]):
            raise NotShown("the loss has no least value")
        count = over(times(-1, parts[p]), scale)
        within = prover.by("first", prover.by("between_size", size(prover, count)))
        step = prover.by(
            "exp_conjugate", None, weakened(prover, within, tidy(prover, right_of(within))), a=p
        )
        return by_gap(prover, at_most(times(scale, left_of(step)), self.loss), (scale, step))

    def _fall_by_tangent(self, side: Side) -> Fall:
        prover, start, weight = self.prover, self.start, side.of(self.parts.weight)
        with prover.for_any_row():
            steep = explained(
                "the loss was not shown to be Lipschitz: ",
                lambda: self.steep_loss(
                    start.point, lambda: tangents.norm_of_start(prover, start), start.norm
                ),
            )
        row = prover.by("above_tangent", self.convex_loss, steep)
        step = prover.by("above_at", prover.by("above_total", prover.rows_of(side.data), row), V=U)
        slope, length = changes.slope_of(row), sqrt(at(self.square, minus(U, start.point)))
        counted = (times(weight, slope, length), prover.count_of(side.data))
        return Fall(ZERO, times(side.rows, weight, slope), [(weight, step), counted])

    def _fall_of_penalties(self, side: Side) -> Fall:
        """Without any power, and with the rise by the curvature left in the parts."""
        prover = self.prover
        rest = {
            k: c for k, c in self.parts.main.items() if not self.power or k is not self.power.term
        }
        above = tangents.above_start(prover, rest, self.start, self.square)
        steps, slopes = (
            [prover.by("tangent", self.penalty.step, above, V=U)],
            [changes.slope_of(above)],
        )
        for term, factor in self.parts.drifting.items():
            above = tangents.above_start(prover, {term: side.of(factor)}, self.start, self.square)
            steps, slopes = (
                [*steps, prover.by("above_at", above, V=U)],
                [*slopes, changes.slope_of(above)],
            )
        return Fall(ZERO, plus(*slopes), [(ONE, each) for each in steps])

    def _outgrown(self, side: Side, is_low: Step, fall: Fall) -> Step:
        """At a distance d from the start the penalty has risen by growth·dᵖ, and the rest has
        fallen by at most slope·d + drop."""
        prover, start, others = self.prover, self.start, self._fall_of_penalties(side)
        slope, drop = plus(fall.slope, others.slope), plus(fall.drop, self.above_start(side))
        parts, gap = [(ONE, is_low), *fall.parts, *others.parts], minus(U, start.point)
        is_near = lengths.by_squares(
            prover, sqrt(at(self.square, start.point)), start.norm, (1, self.start_ball())
        )
        if self.power:
            back = lengths.triangle(prover, self.square, gap, U, start.point)
            return self._outgrown_by_power(
                slope,
                plus(drop, times(slope, start.norm)),
                [*parts, (slope, back), (slope, is_near)],
            )
        growth = over(self.modulus(), 2)
        step = outgrown(
            prover, sqrt(at(self.square, gap)), growth, Fraction(2), slope, drop, lambda: parts
        )
        out = lengths.triangle(prover, self.square, U, start.point, gap)
        step = by_gap(
            prover,
            at_most(sqrt(self.square), start.norm + right_of(step)),
            (1, step),
            (1, out),
            (1, is_near),
        )
        return weakened(prover, step, tidy(prover, right_of(step)))

    def _outgrown_by_power(self, slope: Term, drop: Term, parts: Parts) -> Step:
        """A power is known to grow from 0, so the distance is taken from there."""
        prover, power, start, length = self.prover, self.power, self.start, sqrt(self.square)
        assert power is not None
        facts = [
            lengths.coordinate_at_most(
                prover, at(w, start.point), start.norm, (1, self.start_ball())
            )
            for w in self.setting.weights
        ]
        at_start = self.largest(power.term, start.point, facts)
        drop = plus(drop, times(power.factor, right_of(at_start)))
        parts = [*parts, (power.factor, at_start), (1, curvature.above_length(prover, power))]
        if self.of_intercept is None:
            return outgrown(prover, length, power.growth, power.order, slope, drop, lambda: parts)
        # From d = 2 on, ‖w‖ or |b| is at least d/√2 ≥ 1.
        order, of_intercept = min(power.order, Fraction(2)), over(self.of_intercept, 2)
        blanks = {
            "G": power.growth,
            "H": of_intercept,
            "g": smaller(prover, power.growth, of_intercept),
        }
        blanks |= {
            "d": length,
            "a": sqrt(self.setting.squared_weights),
            "b": self.setting.offsets[0],
        }

        def with_both() -> Parts:
            return [*parts, (1, prover.by("mixed_growth", k=order, e=power.order, **blanks))]

        return outgrown(
            prover, length, over(blanks["g"], 2), order, slope, drop, with_both, least=2
        )

    @kept
    def radius(self, sides: Sides) -> Term:
        first, second = (right_of(self.sublevel(side)).arguments[1] for side in sides)
        is_larger = attempt(self.prover.show, at_most(second, first))
        if is_larger:
            return first
        return larger(self.prover, first, second)

    @kept
    def in_ball(self, point: Term, sides: Sides) -> Step:
        """Both outputs and both optima are no worse than the start, but for ε."""
        prover, side = self.prover, self.side_of(point, sides)
        parts = [
            self.no_worse(point, self.start.point, self.start.is_feasible, sides),
            *self.faded_parts(side, point),
        ]
        return lengths.squared(
            prover,
            weakened(
                prover,
                self.within_radius(side, point, self.is_feasible(point, sides), parts),
                self.radius(sides),
            ),
        )

    def faded_parts(self, side: Side, point: Term) -> list[Step]:
        return []

    def within_radius(self, side: Side, point: Term, is_feasible: Step, parts: list[Step]) -> Step:
        prover = self.prover
        lemma = lengths.instance(prover, self.sublevel(side), point)
        is_low = by_gap(prover, left_of(lemma).arguments[1], *((1, each) for each in parts))
        return prover.by("modus_ponens", lemma, prover.by("both", is_feasible, is_low))

    # The region in which the optima lie

    def ball(self, sides: Sides) -> Term:
        return at_most(self.square, self.radius(sides) ** 2)

    def region(self, sides: Sides) -> Term:
        return self.ball(sides)

    def reach(self, sides: Sides) -> Term:
        return times(lengths.row_norm(self.setting), self.radius(sides))

    def predictions_in(self, point: Term, sides: Sides) -> list[Step]:
        """Given that the point is in the region."""
        ball = self.prover.show(at(self.ball(sides), point))
        return lengths.products_within(self.prover, point, ball, bool(self.setting.offsets))

    def in_region(self, point: Term, sides: Sides) -> Step:
        return self.in_ball(point, sides)

    def contains(self, domain: Term, point: Term, sides: Sides) -> Step:
        if domain in (TRUE, self.setting.feasible):
            return super().contains(domain, point, sides)
        is_ball = domain is self.ball(sides)
        with self.prover.knowing((self.in_ball if is_ball else self.in_region)(point, sides)):
            return super().contains(domain, point, sides)

    def predictions_at(self, point: Term, sides: Sides) -> list[Step] | None:
        with self.prover.knowing(self.in_region(point, sides)):
            return self.predictions_in(point, sides)

    # The curvature

    def modulus(self) -> Term:
        """Of order 2, in the coordinates that the radius is about."""
        leaves = [
            each
            for each in (*self.setting.weights, *self.setting.offsets)
            if has(self.square, each.head)
        ]
        return self.penalty.least(self.prover, leaves) or ZERO

    @kept
    def curved_penalty(self, sides: Sides) -> tuple[Step, Term]:
        """With the modulus, which above the order 2 is that of the weights alone."""
        prover, rest, whole = self.prover, self.penalty.step, joined_terms(self.parts.main)
        if self.power is None:
            return recurved(prover, rest, whole, self.modulus() * self.square), self.modulus()
        ball = self.ball(sides) if self.power.order < 2 else None
        own, modulus = curvature.of_power(prover, self.power, ball)
        domain = left_of(own) if left_of(rest) is TRUE else make("and", left_of(own), left_of(rest))
        rest = rest if ball else prover.by("curved_higher", rest, e=self.order)
        step = curvature.added_up(prover, whole, [(ONE, own), (ONE, rest)], domain, self.order)
        if ball is None:
            return step, modulus
        modulus = smaller(prover, modulus, *[self.of_intercept] if self.of_intercept else [])
        return recurved(prover, step, whole, modulus * self.square), modulus

    @kept
    def curved(self, side: Side, sides: Sides) -> Step:
        main, _ = self.curved_penalty(sides)
        rows = self.prover.by("curved_convex", self.convex_rows(side), D=TRUE, e=self.order)
        return self.with_others(side, rows, main, rate_of(main))

    def firm(self, step: Step, gap: Term, sides: Sides) -> tuple[Term, Parts]:
        """If the weights move by a and the intercept by b ≤ 2r, then b² ≥ bᵖ/(2r)ᵖ⁻² for p ≥ 2."""
        prover, (_, modulus), e = self.prover, self.curved_penalty(sides), self.order
        if e == 2 or self.of_intercept is None:
            return modulus, []
        (b,), width = self.setting.offsets, times(2, self.radius(sides))
        sizes = (
            lengths.coordinate_at_most(
                prover, at(b, each), self.radius(sides), (1, self.in_ball(each, sides))
            )
            for each in gap.arguments
        )
        within = weakened(prover, prover.by("size_sub", *sizes), width)
        least = smaller(prover, modulus, over(self.of_intercept, root(width, e - 2)))
        lengths_of_gap = {
            "d": sqrt(at(self.square, gap)),
            "a": sqrt(at(self.setting.squared_weights, gap)),
        }
        scale = make("power", width, number(e) - 2)
        is_least = prover.show(at_most(least, self.of_intercept / scale))
        limit = by_gap(prover, at_most(least * scale, self.of_intercept), (scale, is_least))
        step = prover.by(
            "mixed_modulus",
            None,
            within,
            *[None] * 6,
            limit,
            e=e,
            g=least,
            G=modulus,
            H=self.of_intercept,
            **lengths_of_gap,
        )
        return left_of(step).arguments[0], [(1, step)]

    @kept
    def strong(self, side: Side) -> tuple[Step, Step] | None:
        return None if self.power else self.in_norm(self.curved(side, (side, side)), self.modulus())

    # The perturbation

    def between_optima(self, sides: Sides) -> Leg:
        prover, change = self.prover, sides[1].change
        assert change is not None
        difference = attempt(self._difference, sides, TRUE) or self._difference(
            sides, self.region(sides)
        )
        first, second = map(self.optimum_of, sides)
        curved, region = self.curved(sides[0], sides), left_of(difference)
        inside = (
            self.contains(d, each, sides)
            for d in (left_of(curved), region)
            for each in (second, first)
        )
        optima = (self.is_optimum(side) for side in sides[::-1])
        step = prover.by(
            "perturbation",
            *optima,
            self.convex_set,
            curved,
            difference,
            convex_set(prover, region),
            *inside,
        )
        return self.leg(
            first, second, sides[0], sides, changes.slope_of(difference), ZERO, [(1, step)]
        )

    def _difference(self, sides: Sides, region: Term) -> Step:
        prover, change = self.prover, sides[1].change
        assert change is not None
        with prover.for_any_row(), prover.fixing(["u"]):
            row = (
                changes.of_loss(prover, self.loss, None)
                if region is TRUE
                else self.loss_changes(self.loss, lambda: self.reach(sides))
            )
            row = changes.in_length(
                prover, row, self.shorter(), region, lambda: self.predictions_in(U, sides)
            )
        return self.difference_of(
            change, row, lambda term: self.penalty_changes(term, region, sides), sign=-1
        )

    def penalty_changes(self, term: Term, region: Term, sides: Sides) -> Step:
        prover, reach = self.prover, None if region is TRUE else self.radius(sides)
        facts = lambda: tangents.coordinates_within(prover, prover.show(self.ball(sides)))  # noqa: E731
        return explained(
            "the penalty was not shown to be Lipschitz: ",
            lambda: tangents.of_penalty(prover, term, self.square, region, reach, facts),
        )

    # Existence

    def attained_otherwise(self, side: Side, objective: Term) -> Step:
        """The continuous objective need only be searched within the radius."""
        prover, start, feasible = self.prover, self.start, self.setting.feasible
        is_low = at_most(objective, at(objective, start.point))
        with prover.fixing(["u"], feasible, is_low):
            parts = [
                prover.show(is_low),
                *(
                    self.faded_parts(side, U)
                    if objective is not side.of(self.parts.convex_part)
                    else ()
                ),
            ]
            ball = lengths.squared(
                prover, self.within_radius(side, U, prover.show(feasible), parts)
            )
            point, no_worse, is_within = self.improved(side, objective, ball)
            step = prover.by("both", prover.show(feasible), prover.by("both", no_worse, is_within))
        return prover.by(
            "attained_bounded",
            self.convex_set,
            self.is_continuous(side, objective),
            start.is_feasible,
            step,
            U=start.point,
            V=point,
        )

    def improved(self, side: Side, objective: Term, ball: Step) -> tuple[Term, Step, Step]:
        """A point that is no worse than u, which is in the ball, and a limit on its norm."""
        prover, radius = self.prover, right_of(ball).arguments[0]
        is_within = lengths.by_squares(
            prover, norm(U), radius, (1, lengths.norm_squared(prover)), (1, ball)
        )
        return U, prover.show(at_most(objective, objective)), is_within
