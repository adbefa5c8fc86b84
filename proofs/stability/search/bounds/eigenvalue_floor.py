"""A bound on data whose XᵀX/n has no eigenvalue below σ, where the loss is strongly convex.

Without K of its rows, XᵀX has none below nσ − Kκ². So the other objective is strongly convex,
whatever convex penalty it has. If its modulus is μ, its optimum is within P/μ of the first. For
that, P need bound the slope of the two objectives' difference at the first optimum alone.
"""

from fractions import Fraction

from proofs.stability.building import ONE, ZERO, over, sqrt, times
from proofs.stability.checker.bounds.claims import Claims, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import DATA, KAPPA, N, U, at_most, less
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import changes, curvature, lengths, rates, tangents
from proofs.stability.search.bounds.argument import Side, explained, outgrown
from proofs.stability.search.bounds.constraints import at_known_point
from proofs.stability.search.bounds.convexity import parts_of
from proofs.stability.search.bounds.curvature import rate_of, recurved
from proofs.stability.search.bounds.form import Divided
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.lengths import minus, norm
from proofs.stability.search.bounds.optima import Leg, Optima, Sides
from proofs.stability.search.bounds.prover import Prover, attempt, kept, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap
from proofs.stability.search.bounds.sizes import weakened


class EigenvalueFloor(Optima):
    name = "eigenvalue floor"

    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        super().__init__(prover, claims, parts)
        if self.setting.offsets:
            raise NotShown(
                "a floor on XᵀX/n does not stop a column from copying the intercept. Put a "
                "constant column in X instead"
            )
        self.floor, self.square = claims.formulas["min_eigenvalue"], self.setting.squared_norm
        if not rates.is_bounded(prover, self.floor):
            raise NotShown("the floor grows with n, so no data of bounded norm meets it")
        self.squares = lengths.of_numbers(self.setting.predictions)
        _ = self.convex_loss
        with prover.for_any_row():
            found = curvature.curvature(prover, parts_of(prover, self.loss))
            if (
                parts.form.root != 1
                or (rho := found.least(prover, self.setting.predictions)) is None
            ):
                raise NotShown(
                    "the loss was not shown to be strongly convex, so a floor does not help"
                )
            self.rho, self.row = rho, recurved(prover, found.step, self.loss, rho * self.squares)
        penalty = explained(
            "in the penalty, ", lambda: curvature.curvature(prover, parts.main, False).step
        )
        self.penalty = recurved(prover, penalty, right_of(penalty), ZERO)

    def conditions(self, rows: int) -> list[Term]:
        return [less(times(rows, KAPPA**2), N * self.floor)]

    def _spread(self, side: Side) -> tuple[Term, list[Step]]:
        """The least eigenvalue of the side's XᵀX, and what shows it."""
        prover = self.prover
        given = self.claims.on_data(1, [])[-1]
        steps = [prover.by("at_point", prover.show(given), U=U)]
        if side.change is None:
            return N * self.floor, steps
        differ = prover.show(make("differ", DATA, side.data, *side.change))
        with prover.for_any_row():
            row = lengths.squares_of_products(prover, False)
        steps.append(prover.by("total_without", differ, prover.rows_of(DATA), row))
        return N * self.floor - times(side.change.removed, KAPPA**2), steps

    @kept
    def curved(self, side: Side, sides: Sides) -> Step:
        prover, weight = self.prover, side.of(self.parts.weight)
        rows = prover.by("curved_total", prover.rows_of(side.data), self.row)
        step = self.with_others(side, rows, self.penalty)
        with prover.fixing(["u"]):
            least, steps = self._spread(side)
            rate = times(weight, self.rho, least) * self.square
            scaled = prover.by(
                "total_scaled",
                prover.rows_of(side.data),
                f=rate_of(self.row),
                c=self.rho,
                g=self.squares,
            )
            parts = ((times(weight, self.rho), each) for each in steps)
            is_less = by_gap(prover, at_most(rate, rate_of(step)), *parts, using=[scaled])
        return recurved(
            prover,
            step,
            right_of(step),
            rate,
            domain=self.setting.feasible,
            because=lambda: is_less,
        )

    def strong(self, side: Side) -> tuple[Step, Step]:
        step = self.curved(side, (side, side))
        return self.in_norm(step, rate_of(step).arguments[0])

    @kept
    def ball(self, best: Term) -> Step:
        """The norm of the optimum on all the rows."""
        prover, start, sides = self.prover, self.start, (Side(), Side())
        curved, gap = self.curved(Side(), sides), minus(start.point, best)
        rises = prover.by(
            "growth",
            self.is_optimum(Side()),
            self.convex_set,
            curved,
            start.is_feasible,
            self.is_feasible(best, sides),
            start.is_feasible,
            V=start.point,
        )
        terms = [self.parts.main, *({term: factor} for term, factor in self.parts.drifting.items())]
        above = [tangents.above_start(prover, each, start, self.square) for each in terms]
        length, modulus = sqrt(at(self.square, gap)), rate_of(curved).arguments[0]
        drop, slope, parts = attempt(self._by_value, above, best) or self._by_slope_at_start(
            above, curved, best
        )
        step = outgrown(
            prover,
            length,
            over(modulus, 2) if slope is ZERO else modulus,
            Fraction(2),
            slope,
            drop,
            lambda: [(1, rises), *parts],
        )
        out = lengths.triangle(prover, self.square, best, start.point, gap)
        claim = at_most(sqrt(at(self.square, best)), start.norm + right_of(step))
        is_near = lengths.by_squares(
            prover, sqrt(at(self.square, start.point)), start.norm, (1, self._start_ball())
        )
        return weakened(
            prover,
            by_gap(prover, claim, (1, step), (1, out), (1, is_near)),
            tidy(prover, claim.arguments[1]),
        )

    def _start_ball(self) -> Step:
        return at_known_point(
            self.prover, at_most(at(self.square, self.start.point), self.start.norm**2)
        )

    def _by_value(self, above: list[Step], best: Term) -> tuple[Term, Term, Parts]:
        """The penalties are least at the start, and the loss is at least 0."""
        prover, weight, rows = self.prover, self.parts.weight, self.prover.rows_of(DATA)
        with prover.for_any_row():
            is_above = self.is_nonnegative(self.loss)
            if is_above is None or any(changes.slope_of(each) is not ZERO for each in above):
                raise NotShown("the objective may fall far")
            most = self.largest(
                self.loss,
                self.start.point,
                lengths.products_within(prover, self.start.point, self._start_ball(), False),
            )
        totals = (
            prover.by("total_at_most", rows, most),
            prover.by("total_nonnegative", rows, lengths.instance(prover, is_above, best)),
        )
        parts: Parts = [
            *((weight, each) for each in totals),
            *((1, prover.by("above_at", each, V=best)) for each in above),
        ]
        return (
            times(N, weight, right_of(most)),
            ZERO,
            [*parts, (times(weight, right_of(most)), prover.count_of(DATA))],
        )

    def _by_slope_at_start(
        self, above: list[Step], curved: Step, best: Term
    ) -> tuple[Term, Term, Parts]:
        prover, start, rows = self.prover, self.start, self.prover.rows_of(DATA)
        with prover.for_any_row():
            steep = self.steep_loss(
                start.point, lambda: tangents.norm_of_start(prover, start), start.norm
            )
        row = prover.by("above_tangent", self.convex_loss, steep)
        total = prover.by("above_total", rows, row)
        total = prover.by(
            "above_same",
            total,
            g=right_of(total),
            H=times(N, changes.slope_of(row)) * sqrt(self.square),
        )
        whole = tangents.above_all(
            prover, [*((ONE, each) for each in above), (self.parts.weight, total)], right_of(curved)
        )
        step = prover.by(
            "tangent",
            curved,
            whole,
            start.is_feasible,
            self.is_feasible(best, (Side(), Side())),
            V=best,
        )
        there, back = (minus(*pair) for pair in ((best, start.point), (start.point, best)))
        slope, same = (
            changes.slope_of(whole),
            (
                prover.show(make("equal", at(e, there), at(e, back)))
                for e in (sqrt(self.square), rate_of(curved))
            ),
        )
        return ZERO, slope, [(1, step), *zip((slope, -times(Fraction(1, 2))), same, strict=True)]

    def predictions_at(self, point: Term, sides: Sides) -> list[Step] | None:
        if point is not self.optimum_of(Side()):
            return None
        return lengths.products_within(
            self.prover, point, lengths.squared(self.prover, self.ball(point)), False
        )

    def between_optima(self, sides: Sides) -> Leg:
        prover, (first, second), change = self.prover, map(self.optimum_of, sides), sides[1].change
        assert change is not None

        def is_within() -> Step:
            claim = at_most(norm(first), right_of(self.ball(first)))
            return by_gap(
                prover, claim, (1, self.ball(first)), (1, lengths.norm_is_length(prover, first))
            )

        def difference(condition: Term, reach: Term | None, ball: tangents.Ball) -> Step:
            def of_penalty(term: Term) -> Step:
                return tangents.of_penalty(
                    prover,
                    term,
                    self.square,
                    condition,
                    reach,
                    lambda: tangents.coordinates_within(prover, ball()),
                )

            with prover.for_any_row():
                row = self.row_in_ball(condition, reach, ball)
            return self.difference_of(change, row, of_penalty)

        steep = tangents.steep(prover, first, is_within, right_of(self.ball(first)), difference)
        optima = map(self.is_optimum, sides)
        step = prover.by(
            "perturbation_at_optimum", *optima, self.convex_set, self.curved(sides[1], sides), steep
        )
        return self.leg(second, first, sides[1], sides, changes.slope_of(steep), ZERO, [(1, step)])
