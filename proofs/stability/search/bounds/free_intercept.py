"""No strongly convex penalty bounds the intercept, so the loss needs a modulus ρ above 0.

Moves are measured by the gauge √(2‖b‖² + 2κ²‖w‖²), which no prediction's move exceeds.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from proofs.stability.building import (
    ONE,
    ZERO,
    combination,
    folded,
    has,
    joined_terms,
    of_p,
    over,
    plus,
    replaced,
    size_of,
    sqrt,
    times,
    varying,
)
from proofs.stability.checker.bounds.claims import at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import (
    KAPPA,
    TRUE,
    P,
    U,
    added,
    at_most,
    equal,
    joined,
    less,
)
from proofs.stability.checker.bounds.terms import Term, make, subterms
from proofs.stability.checker.numbers import NotShown, factored
from proofs.stability.search.bounds import calculus, changes, curvature, lengths, tangents
from proofs.stability.search.bounds.argument import Side, outgrown
from proofs.stability.search.bounds.convexity import affine, as_function, parts_of
from proofs.stability.search.bounds.curvature import rate_of, recurved
from proofs.stability.search.bounds.identities import Shields, tidy
from proofs.stability.search.bounds.lengths import minus, norm
from proofs.stability.search.bounds.logic import smaller
from proofs.stability.search.bounds.optima import Leg, Sides
from proofs.stability.search.bounds.prover import attempt, kept, left_of, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap, is_positive, signed
from proofs.stability.search.bounds.sizes import size, weakened
from proofs.stability.search.bounds.strong_penalty import FREE_INTERCEPT, Fall, StrongPenalty


class FreeIntercept(StrongPenalty):
    name = "free intercept"

    def take_intercept(self) -> None:
        prover, setting = self.prover, self.setting
        self.square = setting.squared_weights
        self.gauge = sqrt(
            times(2, lengths.of_numbers(setting.offsets)) + times(2, KAPPA**2, self.square)
        )
        self.functions = dict.fromkeys(setting.predictions, ZERO)
        for part, factor in varying(parts_of(prover, self.loss)).items():
            if (found := as_function(prover, part)) is None or self.order > 2:
                raise NotShown(FREE_INTERCEPT)
            self.functions[found[1]] = plus(self.functions[found[1]], times(factor, found[0]))
        with prover.for_any_row():
            self.require_curved_loss()
        terms = (each for each in (*self.parts.main, *self.parts.drifting) if has(each, "offset"))
        if has(setting.feasible, "offset") or not all(
            as_function(prover, e) and tangents.is_even(prover, e) for e in terms
        ):
            raise NotShown("the intercept is constrained, or penalised in a way beyond the rules")

    def require_curved_loss(self) -> None:
        prover = self.prover
        found = [attempt(calculus.modulus, prover, each) for each in self.functions.values()]
        self.moduli = [
            each for each in found if each and is_positive(prover, calculus.constant_of(each))
        ]
        if len(self.moduli) < len(found):
            raise NotShown(FREE_INTERCEPT)
        self.rho = smaller(prover, *map(calculus.constant_of, self.moduli))

    # The gauge

    @kept
    def shorter(self) -> Step:
        prover, setting = self.prover, self.setting
        gaps = (added(setting.products(task)) - b for task, b in enumerate(setting.offsets))
        parts = [(1, signed(prover, each**2)) for each in gaps]
        length = lengths.length_of(setting.predictions)
        return lengths.by_squares(
            prover,
            length,
            ONE * self.gauge,
            (2, lengths.squares_of_products(prover, False)),
            *parts,
        )

    def curved_loss(self, sides: Sides) -> tuple[Step, Term]:
        """Of an allowed row, with its modulus."""
        prover = self.prover
        steps = [
            prover.by("curved_of_affine", step, affine(prover, p), D=TRUE)
            for p, step in zip(self.functions, self.moduli, strict=True)
        ]
        return curvature.added_up(
            prover, self.loss, [(ONE, each) for each in steps], TRUE
        ), self.rho

    @kept
    def curved(self, side: Side, sides: Sides) -> Step:
        prover, squares = self.prover, lengths.of_numbers(self.setting.predictions)
        with prover.for_any_row():
            row, rho = self.curved_loss(sides)
            row = recurved(prover, row, self.loss, rho * squares)
        rows = prover.by("curved_total", prover.rows_of(side.data), row)
        scaled = prover.by(
            "total_scaled", prover.rows_of(side.data), f=rho * squares, c=rho, g=squares
        )
        rows = recurved(prover, rows, right_of(rows), right_of(scaled), scaled)
        main, modulus = self.curved_penalty(sides)
        rate = (
            times(side.of(self.parts.weight), rho) * right_of(scaled).arguments[1]
            + modulus * self.square
        )
        return self.with_others(side, rows, main, rate)

    @kept
    def gauge_factor(self, side: Side, sides: Sides) -> tuple[Term, Term, Step]:
        """The c of gauge² ≤ c·Q, the penalty's modulus, and that inequality for any u.

        For any s above 0, a prediction p = x·w + b has b² ≤ (1 + s)·p² + (1 + 1/s)·(x·w)².
        """
        prover, setting, rate = self.prover, self.setting, rate_of(self.curved(side, sides))
        (each_row, total), (modulus, _) = (each.arguments for each in rate.arguments)
        of_rows = tidy(prover, times(side.rows, each_row))
        c, s = (
            tidy(prover, over(2, of_rows) + over(times(4, KAPPA**2), modulus)),
            tidy(prover, over(times(2, KAPPA**2, of_rows), modulus)),
        )
        least = (lengths.of_numbers(setting.offsets) - (ONE + ONE / s) * KAPPA**2 * self.square) / (
            ONE + s
        )
        with prover.fixing(["u"]):
            with prover.for_any_row():
                gaps = (
                    s * p + added(setting.products(task))
                    for task, p in enumerate(setting.predictions)
                )
                parts = [(ONE / (s * (ONE + s)), signed(prover, each**2)) for each in gaps]
                row = by_gap(
                    prover,
                    at_most(least + ZERO * ZERO, total.arguments[1]),
                    (ONE / s, lengths.squares_of_products(prover, False)),
                    *parts,
                )
            summed = prover.by("total_at_least", prover.rows_of(side.data), row)
            claim = at_most(self.gauge.arguments[0], c * rate)
            return (
                c,
                modulus,
                by_gap(
                    prover, claim, (times(c, each_row), summed), using=[prover.count_of(side.data)]
                ),
            )

    def _by_norm(self, side: Side, sides: Sides, point: Term) -> tuple[Term, Parts]:
        """The sum of squares is at most (c + 1/μ)·Q: that factor, and what shows it."""
        prover, (c, modulus, step) = self.prover, self.gauge_factor(side, sides)
        rows = at(rate_of(self.curved(side, sides)).arguments[0], point)
        return c + ONE / modulus, [
            (ONE, lengths.instance(prover, step, point)),
            (ONE / modulus, signed(prover, rows)),
        ]

    @kept
    def strong(self, side: Side) -> tuple[Step, Step] | None:
        if self.power:
            return None
        with self.prover.fixing(["u"]):
            factor, parts = self._by_norm(side, (side, side), U)
        return self.in_norm(
            self.curved(side, (side, side)),
            ONE / factor,
            lambda: [(times(k, ONE / factor), each) for k, each in parts],
        )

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
        """If Q ≤ slope·gauge then gauge ≤ c·slope, and so Q ≤ c·slope²."""
        prover, gap, (c, _, step) = (
            self.prover,
            minus(first, second),
            self.gauge_factor(side, sides),
        )
        with_c: Parts = [
            (ONE, lengths.instance(prover, step, gap)),
            *((times(c, k), each) for k, each in parts),
        ]
        shift = outgrown(
            prover,
            at(self.gauge, gap),
            ONE,
            Fraction(2),
            times(c, slope),
            times(c, change),
            lambda: with_c,
        )
        factor, more = self._by_norm(side, sides, gap)
        more += [*((times(factor, k), each) for k, each in parts), (times(factor, slope), shift)]
        most = times(factor, plus(times(slope, right_of(shift)), change))
        length = sqrt(at(self.setting.squared_norm, gap))
        return Leg(
            first,
            second,
            outgrown(prover, length, ONE, Fraction(2), ZERO, most, lambda: more),
            shift,
        )

    def penalty_changes(self, term: Term, region: Term, sides: Sides) -> Step:
        prover, is_of_intercept = self.prover, has(term, "offset")
        if is_of_intercept:
            reach = None if region is TRUE else self.limit(sides)
            step = tangents.of_penalty(
                prover, term, lengths.of_numbers(self.setting.offsets), region, reach, tuple
            )
        else:
            step = super().penalty_changes(term, region, sides)
        with prover.fixing(["u"]):
            length = step.claim.arguments[1].arguments[1]
            shorter = lengths.by_squares(
                prover, length, (ONE if is_of_intercept else ONE / KAPPA) * self.gauge
            )
            return changes.in_length(prover, step, shorter, region, tuple)

    # How far the optima predict

    def start_predictions(self) -> list[Step]:
        prover, point = self.prover, self.start.point
        products = lengths.products_within(prover, point, self.start_ball(), False)
        return [
            prover.by("size_same", step, b=at(p, point), B=right_of(step))
            for p, step in zip(self.functions, products, strict=True)
        ]

    def falls(self, side: Side) -> Iterator[Fall]:
        """A ρ-strongly convex function with slope G falls by at most G²/2ρ."""
        prover, steps, slopes = self.prover, [], []
        with prover.for_any_row():
            for (p, function), curved, within in zip(
                self.functions.items(), self.moduli, self.start_predictions(), strict=True
            ):
                slope = calculus.slope_within(prover, function, right_of(within))
                steps.append(prover.by("falls_at_most", curved, slope, within, b=p))
                slopes.append(left_of(steps[-1]).arguments[1])
            found = self.fall_of_rows(side, plus(*slopes), [(1, each) for each in steps])
        yield found

    @cached_property
    def outward(self) -> list[Step]:
        """By strong convexity, a row's loss rises from |ℓ′(y, 0)|/ρ outward."""
        prover = self.prover
        with prover.given_only([*self.claims.any_data, self.setting.allowed]):
            slopes = [calculus.slope_within(prover, each, ZERO) for each in self.functions.values()]
            reach = tidy(prover, over(plus(*map(calculus.constant_of, slopes)), self.rho))
            return [
                prover.by("outward_by_modulus", *pair, R=reach)
                for pair in zip(self.moduli, slopes, strict=True)
            ]

    def limit(self, sides: Sides) -> Term:
        """On the intercept of an optimum."""
        return left_of(self.outward[0]) + times(KAPPA, self.radius(sides))

    def region(self, sides: Sides) -> Term:
        limits = (at_most(size_of(b), self.limit(sides)) for b in self.setting.offsets)
        return make("and", self.ball(sides), joined("and", limits))

    def reach(self, sides: Sides) -> Term:
        return tidy(self.prover, left_of(self.outward[0]) + times(2, KAPPA, self.radius(sides)))

    def predictions_in(self, point: Term, sides: Sides) -> list[Step]:
        prover = self.prover
        products = lengths.products_within(
            prover, point, prover.show(at(self.ball(sides), point)), False
        )
        limits = (
            prover.show(at_most(size_of(at(b, point)), self.limit(sides)))
            for b in self.setting.offsets
        )
        return [
            weakened(prover, prover.by("size_add", *pair), self.reach(sides))
            for pair in zip(products, limits, strict=True)
        ]

    def predictions_at(self, point: Term, sides: Sides) -> list[Step] | None:
        is_optimum = point is self.optimum_of(self.side_of(point, sides))
        return super().predictions_at(point, sides) if is_optimum else None

    def _outward_in(self, task: int, side: Side, point: Term, ball: Step) -> Step:
        """As a function of one intercept, the convex part rises from `limit` outward."""
        prover, b, prediction = (
            self.prover,
            self.setting.offsets[task],
            self.setting.predictions[task],
        )
        moved = make("with_offset", task, point, P)
        penalties = combination(
            side.of(plus(joined_terms(self.parts.main), joined_terms(self.parts.drifting)))
        )
        own = {term: factor for term, factor in penalties.items() if b in subterms(term)}
        function = replaced(joined_terms(own), {b: P})
        rest = at(joined_terms({k: c for k, c in penalties.items() if k not in own}), point)
        others = at(
            plus(*(of_p(f, p) for p, f in self.functions.items() if p is not prediction)), point
        )
        with prover.for_any_row():
            within = lengths.products_within(prover, point, ball, False)[task]
        curved = prover.by(
            "modulus_same", calculus.modulus(prover, function, True), g=function, d=0
        )
        blanks = {
            "a": side.of(self.parts.weight),
            "c": others,
            "b": rest,
            "F": at(side.of(self.parts.convex_part), moved),
        }
        return prover.by(
            "outward_total",
            prover.rows_of(side.data),
            self.outward[task],
            within,
            None,
            None,
            None,
            curved,
            **blanks,
        )

    @kept
    def in_region(self, point: Term, sides: Sides) -> Step:
        prover, side, ball, limits = (
            self.prover,
            self.side_of(point, sides),
            self.in_ball(point, sides),
            [],
        )
        for task, b in enumerate(self.setting.offsets):
            least = self.no_worse(
                point, make("with_offset", task, point, P), self.is_feasible(point, sides), sides
            )
            limits.append(
                prover.by(
                    "least_within", self._outward_in(task, side, point, ball), least, b=at(b, point)
                )
            )
        with prover.knowing(ball, *limits):
            return prover.show(at(self.region(sides), point))

    def improved(self, side: Side, objective: Term, ball: Step) -> tuple[Term, Step, Step]:
        """Each intercept in turn is clipped."""
        prover, point, helps, limits = self.prover, U, [], []
        for task, b in enumerate(self.setting.offsets):
            outward = self._outward_in(task, side, point, ball)
            helps.append(prover.by("clipping_helps", outward, b=b))
            clipped = make("maximum", -left_of(outward), make("minimum", b, left_of(outward)))
            limits.append(
                prover.by(
                    "square_by_size", prover.show(at_most(size_of(clipped), left_of(outward)))
                )
            )
            point = make("with_offset", task, point, clipped)
        parts = [(1, each) for each in (lengths.norm_squared(prover, point), ball, *limits)]
        is_within = lengths.by_squares(
            prover, norm(point), sqrt(plus(*map(right_of, [ball, *limits]))), *parts
        )
        return (
            point,
            by_gap(
                prover, at_most(at(objective, point), objective), *((1, each) for each in helps)
            ),
            is_within,
        )


class CurvedLoss(FreeIntercept):
    """The loss is an even function g ≥ 0 of the residual r, and g″ is above 0 and falls with |r|.

    So it rises as a prediction leaves the range of the labels. That bounds the predictions without
    a modulus, and ρ need only hold within that bound.
    """

    name = "free intercept and curved loss"

    def require_curved_loss(self) -> None:
        prover, (y, *others) = self.prover, self.setting.labels
        if others or not self.is_exact or (is_above := self.is_nonnegative(self.loss)) is None:
            raise NotShown(FREE_INTERCEPT)
        self.is_above: Step = is_above
        (function,) = self.functions.values()
        of_residual = folded(replaced(function, {y: ZERO}))
        self.outer = replaced(of_residual, {size_of(P): P, size_of(-P): P})
        try:
            self.is_of_residual = prover.show(equal(function, of_p(self.outer, size_of(P - y))))
            self.slope = calculus.derivative(prover, self.outer, calculus.BEYOND_ZERO)
            self.second = self._derivative(right_of(self.slope))
            with prover.fixing(["p"], calculus.BEYOND_ZERO):
                self.is_curved = prover.show(less(0, right_of(self.second)))
            self.flattens = prover.by(
                "rising_by_derivative", self._derivative(-right_of(self.second)), c=0
            )
        except NotShown:
            raise NotShown(FREE_INTERCEPT) from None

    def _derivative(self, function: Term) -> Step:
        """As a product, whose sign z3 can see."""
        prover = self.prover
        step = calculus.derivative(prover, function, calculus.BEYOND_ZERO)
        with prover.fixing(["p"], calculus.BEYOND_ZERO):
            shields = Shields(prover)
            plain = shields.term(factored(shields.expression(right_of(step))))
        return attempt(prover.by, "derivative_same", step, F=function, G=plain) or step

    def falls(self, side: Side) -> Iterator[Fall]:
        yield self.fall_to(side, lambda: self.is_above)

    @kept
    def strong(self, side: Side) -> None:
        return None

    @cached_property
    def outward(self) -> list[Step]:
        prover, (function,) = self.prover, self.functions.values()
        with prover.given_only([*self.claims.any_data, self.setting.allowed]):
            reach = right_of(size(prover, self.setting.labels[0]))
            return [
                prover.by("outward_by_derivative", calculus.derivative(prover, function), R=reach)
            ]

    def curved_loss(self, sides: Sides) -> tuple[Step, Term]:
        """g″ at the largest residual. At 0, a convex function's slope can only jump up."""
        prover, (y,), (p,) = self.prover, self.setting.labels, self.setting.predictions
        label = size(prover, y)
        most = tidy(prover, right_of(label) + self.reach(sides))
        most = most if is_positive(prover, most) else plus(most, 1)  # g″ may have no value at 0.
        rho = of_p(right_of(self.second), most)
        prover.by("for_any_number", self.is_curved, D=calculus.BEYOND_ZERO, a=most)
        domain = make("and", calculus.BEYOND_ZERO, at_most(P, most))

        def is_least() -> Step:
            falls = prover.by("rising_between", self.flattens, a=P, b=most)
            return by_gap(prover, at_most(rho, right_of(self.second)), (1, falls))

        second = prover.by("derivative_within", self.second, C=domain)
        rises = prover.by("rising_by_derivative", second, None, is_least)
        scalar = prover.by(
            "modulus_by_size",
            calculus.continuous(prover, self.outer, calculus.FROM_ZERO),
            self.slope,
            rises,
        )

        def is_inside() -> Step:
            return weakened(
                prover, prover.by("size_sub", self.predictions_in(U, sides)[0], label), most
            )

        step = prover.by(
            "curved_of_affine", scalar, affine(prover, p - y), is_inside, D=self.region(sides)
        )
        same = prover.by("for_any_number", self.is_of_residual, D=TRUE, a=p)
        return prover.by("curved_same", step, same, P=rate_of(step), C=left_of(step)), rho
