"""Three variations on the strongly convex penalty."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from proofs.stability.building import (
    ONE,
    ZERO,
    joined_terms,
    plus,
    root,
    sqrt,
    times,
)
from proofs.stability.checker.bounds.claims import Claims, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import DATA, ORIGIN, at_most, equal
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import lengths, rates, tangents
from proofs.stability.search.bounds.argument import Side
from proofs.stability.search.bounds.constraints import at_known_point
from proofs.stability.search.bounds.convexity import continuous_on, convex
from proofs.stability.search.bounds.curvature import rate_of
from proofs.stability.search.bounds.form import NO_SUM, Divided
from proofs.stability.search.bounds.identities import identity, tidy
from proofs.stability.search.bounds.lengths import minus
from proofs.stability.search.bounds.optima import Leg, Sides
from proofs.stability.search.bounds.prover import Prover, attempt, left_of, right_of
from proofs.stability.search.bounds.signs import (
    Parts,
    by_gap,
    is_nonnegative,
    is_positive,
    sign_of,
    signed,
)
from proofs.stability.search.bounds.simplifying import at_one
from proofs.stability.search.bounds.strong_penalty import Fall, StrongPenalty


class GrowingPenalty(StrongPenalty):
    """A factor that is least at n = 1 is that least value plus a rest, which is never below 0."""

    name = "growing penalty"

    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        main, drifting = dict(parts.main), dict(parts.drifting)
        for term, factor in parts.drifting.items():
            least = tidy(prover, at_one(factor))
            sign = sign_of(prover, least)
            if is_positive(prover, times(sign, least)) and is_nonnegative(
                prover, times(sign, factor - least)
            ):
                main[term], drifting[term] = (
                    tidy(prover, plus(main.get(term, ZERO), least)),
                    factor - least,
                )
        if main == parts.main:
            raise NotShown("no penalty grows with n")
        super().__init__(prover, claims, replace(parts, main=main, drifting=drifting))


class FadingPenalty(StrongPenalty):
    """The objective is a convex C plus a continuous D ≥ 0, which need not be convex.

    For its minimiser u and any feasible v, C(u) ≤ C(v) + D(v). That makes u an inexact minimiser
    of C, whose excess is the most that D is at C's own.
    """

    name = "fading penalty"

    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        faded = {term: c for term, c in parts.drifting.items() if _fades(prover, term, c)}
        if not faded:
            raise NotShown("no penalty that fades with n is continuous and at least 0")
        drifting = {term: factor for term, factor in parts.drifting.items() if term not in faded}
        super().__init__(prover, claims, replace(parts, drifting=drifting, faded=faded))

    def _most(self, side: Side, point: Term, ball: Step) -> Step:
        """Of D, at a point in the ball."""
        prover, faded, radius = (
            self.prover,
            side.of(joined_terms(self.parts.faded)),
            right_of(ball).arguments[0],
        )
        is_zero = attempt(at_known_point, prover, equal(at(faded, ORIGIN), 0))
        if is_zero and point is ORIGIN:
            return by_gap(prover, at_most(at(faded, point), 0), (1, is_zero))
        if (
            is_zero
            and "n" not in radius.free
            and (step := attempt(self._by_slope_from_zero, faded, point, ball, is_zero))
        ):
            return step  # A slope is plainer than a size.
        return self.largest(
            faded,
            point,
            [
                lengths.coordinate_at_most(prover, at(w, point), radius, (1, ball))
                for w in self.setting.weights
            ],
        )

    def _by_slope_from_zero(self, faded: Term, point: Term, ball: Step, is_zero: Step) -> Step:
        prover, radius = self.prover, right_of(ball).arguments[0]
        region = at_most(self.square, radius**2)
        step = tangents.of_penalty(
            prover,
            faded,
            self.square,
            region,
            radius,
            lambda: tangents.coordinates_within(prover, prover.show(region)),
        )
        apart = prover.by(
            "changes_between",
            step,
            ball,
            at_known_point(prover, at(region, ORIGIN)),
            U=point,
            V=ORIGIN,
        )
        slope, length = right_of(apart).arguments
        plain = sqrt(at(self.square, point))
        parts = (
            (slope, identity(prover, length, plain)),
            (slope, lengths.by_squares(prover, plain, radius, (1, ball))),
        )
        first = prover.by("first", prover.by("between_size", apart))
        return by_gap(
            prover, at_most(at(faded, point), slope * radius), (1, first), (1, is_zero), *parts
        )

    def above_start(self, side: Side) -> Term:
        return plus(
            self.excess(side), right_of(self._most(side, self.start.point, self.start_ball()))
        )

    def faded_parts(self, side: Side, point: Term) -> list[Step]:
        if point.head in ("best", "rebest"):
            return [
                signed(self.prover, right_of(self._most(side, self.start.point, self.start_ball())))
            ]
        return [*self._signs(side, point), self._most(side, self.start.point, self.start_ball())]

    def _signs(self, side: Side, point: Term) -> list[Step]:
        terms = self.parts.faded.items()
        return [_is_above(self.prover, at(term, point), side.of(factor)) for term, factor in terms]

    def faded_at(self, side: Side, sides: Sides) -> tuple[Term, list[Step]]:
        best = self.optimum_of(side)
        most = self._most(side, best, self.in_ball(best, sides))
        return right_of(most), [most, *self._signs(side, side.fit)]


def _fades(prover: Prover, term: Term, factor: Term) -> bool:
    if term.head != "sum" or attempt(convex, prover, times(factor, term)) is not None:
        return False
    is_fit = attempt(continuous_on, prover, term) and attempt(_is_above, prover, term, factor)
    return bool(is_fit and attempt(rates.vanishes, prover, factor))


def _is_above(prover: Prover, term: Term, factor: Term) -> Step:
    """0 ≤ factor·term, for a sum whose entries have the factor's sign."""
    sign, (entry,) = sign_of(prover, factor), term.arguments
    each = prover.by("sum_nonnegative", f=times(sign, entry))
    scaled = prover.by("sum_scaled", f=times(sign, entry), c=sign, g=entry)
    using = [scaled] if sign < 0 else []
    return by_gap(prover, at_most(0, factor * term), (times(sign, factor), each), using=using)


class RootOfMean(StrongPenalty):
    """The loss term is c·(mean of ℓ)^q, with 0 ≤ ℓ ≤ M where the outputs predict, and q < 1.

    K rows change that mean by at most K·M/n, and so the term by at most c·(K·M/n)^q.
    """

    name = "root of a mean"

    def require_convex_loss(self) -> None:
        prover = self.prover
        if "n" in self.parts.weight.free or self.parts.drifting:
            raise NotShown(NO_SUM)
        with prover.for_any_row():
            is_above = self.is_nonnegative(self.loss)
        is_convex = attempt(convex, prover, self.parts.form.of_rows)
        if is_above is None or is_convex is None:
            raise NotShown("the root of the mean loss was not shown to be convex")
        self.is_above, self.is_convex = is_above, is_convex

    def convex_rows(self, side: Side) -> Step:
        return side.carried(self.prover, self.is_convex)

    def _as_power(self, mean: Term) -> Step:
        exponent = self.parts.form.root
        return identity(self.prover, make("power", mean, exponent), root(mean, exponent))

    def falls(self, side: Side) -> Iterator[Fall]:
        prover, weight, start = self.prover, self.parts.weight, self.start.point
        with prover.for_any_row():
            most = self.largest(self.loss, start, self.start_predictions())
        total = prover.by("total_at_most", prover.rows_of(side.data), most)
        mean = left_of(total) / side.rows
        within = by_gap(
            prover,
            at_most(mean, right_of(most)),
            (ONE / side.rows, total),
            using=[prover.count_of(side.data)],
        )
        rooted = prover.by("larger_power", within, e=self.parts.form.root)
        steps: Parts = [
            (weight, rooted),
            (-weight, self._as_power(mean)),
            (weight, signed(prover, side.of(self.parts.form.of_rows))),
        ]
        yield Fall(times(weight, right_of(rooted)), ZERO, steps)

    def between_optima(self, sides: Sides) -> Leg:
        """Each optimum rises by Q/p to the other, and the two objectives are close at both."""
        prover, weight, e = self.prover, self.parts.weight, self.order
        first, second = map(self.optimum_of, sides)
        rises = [self.rises(sides[1], first, sides), self.rises(sides[0], second, sides)]
        rate = rate_of(self.curved(sides[0], sides))
        even = identity(prover, at(rate, minus(first, second)), at(rate, minus(second, first)))
        close = [prover.by("between_size", self._close(each, sides)) for each in (first, second)]
        ends = [prover.by("second", close[0]), prover.by("first", close[1])]
        parts: Parts = [
            *((e / 2, each) for each in rises),
            (Fraction(1, 2), even),
            *((times(e / 2, weight), each) for each in ends),
        ]
        return self.leg(
            first, second, sides[0], sides, ZERO, times(e, weight, right_of(ends[1])), parts
        )

    def _close(self, point: Term, sides: Sides) -> Step:
        prover, change = self.prover, sides[1].change
        assert change is not None
        with prover.for_any_row():
            most = self.largest(self.loss, point, self.predictions_at(point, sides) or [])
            is_above = lengths.instance(prover, self.is_above, point)
        rows = [prover.rows_of(side.data) for side in sides]
        step = prover.by(
            "means_differ",
            prover.show(make("differ", DATA, sides[1].data, *change)),
            *rows,
            is_above,
            most,
        )
        means = [make("total", side.data, at(self.loss, point)) / side.rows for side in sides]
        counts = [prover.count_of(side.data) for side in sides]
        own = left_of(step).arguments[0]
        limit = times(change.removed, right_of(most)) / sides[0].rows
        step = prover.by(
            "size_same", step, identity(prover, means[0] - means[1], own, *counts), B=limit
        )
        rooted = prover.by("close_powers", step, e=self.parts.form.root)
        gap = root(means[0], self.parts.form.root) - root(means[1], self.parts.form.root)
        return prover.by("size_same", rooted, b=gap, B=right_of(rooted))
