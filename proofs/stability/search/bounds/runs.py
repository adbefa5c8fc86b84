"""Runs of proximal gradient steps from 0: what they step on, and how far their iterates go."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import sympy

from proofs.stability.building import (
    ONE,
    ZERO,
    T,
    joined_terms,
    of_p,
    over,
    size_of,
    sqrt,
    times,
)
from proofs.stability.checker.bounds.claims import Claims, at, parts_of
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import ORIGIN, STEPS, TRUE, N, P, U, at_most, less
from proofs.stability.checker.bounds.terms import Term, make, substitute
from proofs.stability.checker.numbers import NotShown, factored
from proofs.stability.search.bounds import calculus, changes, curvature, lengths, rates, tangents
from proofs.stability.search.bounds.argument import Argument, Side, explained, outgrown
from proofs.stability.search.bounds.constraints import at_known_point
from proofs.stability.search.bounds.convexity import affine, as_function, convex
from proofs.stability.search.bounds.curvature import rate_of
from proofs.stability.search.bounds.form import Divided, Form, divided, form_of
from proofs.stability.search.bounds.identities import Shields, chained, identity, tidy
from proofs.stability.search.bounds.lengths import minus, norm
from proofs.stability.search.bounds.prover import Prover, attempt, kept, left_of, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap, is_nonnegative, is_positive
from proofs.stability.search.bounds.sizes import weakened

# The sum of step sizes that fall with the step t, by their integral.

_FROM_ONE = at_most(1, P)


def sum_of_schedule(prover: Prover, size: Term, modulus: Term) -> Step:
    """A power of a line in t has a closed integral. Any other schedule counts as its first step."""
    first = tidy(prover, substitute(size, {"t": ONE}))
    with prover.fixing(["t"], at_most(1, T)):
        if not attempt(prover.show, at_most(size, first)):
            raise NotShown("the first step was not shown to be the largest")
        integral = _integral(prover, size)
    step = integral and attempt(
        _by_integral, prover, size, modulus, substitute(size, {"t": P}), integral
    )
    return step or _by_integral(prover, size, modulus, first, first * P)


def _integral(prover: Prover, size: Term) -> Term | None:
    shields = Shields(prover)
    whole, t = shields.expression(size), shields.expression(T)
    factor, power = factored(whole).as_independent(t, as_Add=False)
    line, exponent = power.as_base_exp()
    if (slope := line.diff(t)).has(t) or slope == 0 or not exponent.is_Rational:
        return None
    integral = sympy.log(line) if exponent == -1 else line ** (exponent + 1) / (exponent + 1)
    return substitute(shields.term(factor * integral / slope), {"t": P})


def _by_integral(prover: Prover, size: Term, modulus: Term, slope: Term, integral: Term) -> Step:
    found = calculus.derivative(prover, integral, _FROM_ONE)
    derivative = prover.by("derivative_same", found, F=integral, G=slope)
    falls = calculus.rising(prover, -slope, domain=_FROM_ONE)
    total = tidy(prover, of_p(slope, 1) + of_p(integral, STEPS) - of_p(integral, 1))
    return prover.by("accumulates_falling", derivative, falls, a=size, c=modulus, T=STEPS, H=total)


# Runs of proximal gradient steps from 0: what they step on, and how far their iterates go.

_NO_RADIUS = "the iterates were not bounded, which needs a penalty that is least at a feasible 0"


def loss_of_rows(prover: Prover) -> Form:
    """The form of what takes the gradient step."""
    form = form_of(prover, parts_of(prover.setting.objective)[0], as_typed=True)
    if form.root != 1 or form.loss is ZERO:
        raise NotShown("gradient steps need a sum of one loss for each row")
    if form.penalties:
        raise NotShown(
            "a penalty stands inside the sum over the rows, where it takes the gradient step. "
            "Write it outside the sum for it to take the proximal step"
        )
    return form


class Runs(Argument):
    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        super().__init__(prover, claims, parts)
        self.rest = divided(
            prover, form_of(prover, parts_of(self.setting.objective)[1], as_typed=True), ONE
        )
        self.is_sgd, self.eta = claims.row_loss is not None, claims.formulas["step_size"]
        self._require_form()
        self._sum_of_steps(ZERO)  # A schedule that rises fails here, with its reason.
        self.kappa, self.square = lengths.row_norm(self.setting), self.setting.squared_norm
        self.total_weight = tidy(prover, N * parts.weight)  # It does not rise as rows are removed.
        _ = self.convex_loss
        self.penalty = explained(
            "in the penalty, ", lambda: curvature.curvature(prover, self.rest.main)
        )
        self.modulus = (
            self.penalty.least(prover, [*self.setting.weights, *self.setting.offsets]) or ZERO
        )
        with prover.for_any_row():
            self.smooth_row = self._smooth_row()
            self.is_above = self.is_nonnegative(self.loss)
            self.is_lipschitz = attempt(changes.of_loss, prover, self.loss, None) is not None
        self.smoothness = tidy(prover, times(self.total_weight, left_of(self.smooth_row)))

    def _require_form(self) -> None:
        if self.rest.drifting or self.exponent is None:
            raise NotShown("for steps, n may only scale the loss, by a power from −1 to 0")
        if self.is_sgd and self.exponent != 1:
            raise NotShown("for SGD the loss must be a mean over the rows")
        if len(self.setting.labels) > 1:
            raise NotShown("the rules for steps cover one task only")

    def _smooth_row(self) -> Step:
        """ℓ is convex, and so is s·p²/2 − ℓ ⟹ ℓ is differentiable, and ℓ′ is s-Lipschitz."""
        prover, found = self.prover, as_function(self.prover, self.loss)
        curved = found and attempt(calculus.modulus, prover, -found[0])
        if (
            not found
            or not curved
            or not is_nonnegative(prover, most := times(-1, calculus.constant_of(curved)))
        ):
            raise NotShown("the loss has a kink, or its curvature was not shown to be bounded")
        line = prover.by("affine_same", affine(prover, found[1]), g=found[1], b=found[1])
        with prover.fixing(["u"]):
            step = lengths.squares_of_products(prover, bool(self.setting.offsets))
            scale = right_of(step).arguments[0]
            within = by_gap(
                prover,
                at_most(left_of(step), scale * norm(U) ** 2),
                (1, step),
                (-scale, lengths.norm_squared(prover)),
            )
        return prover.by("smooth_of_affine", curved, line, within, s=tidy(prover, most * scale))

    def conditions(self, rows: int) -> list[Term]:
        """ηL ≤ 2, or ηL ≤ 1 where the radius needs that. The first step is the largest."""
        if self.smoothness is ZERO:
            return []
        condition = at_most(
            tidy(self.prover, substitute(self.eta, {"t": ONE})),
            tidy(self.prover, over(self._most, self.smoothness)),
        )
        with self.prover.given_only(self.claims.any_data):
            return [] if attempt(self.prover.show, condition) else [condition]

    @cached_property
    def _most(self) -> int:
        is_by_loss = not self.is_lipschitz and not self._descends and self.is_above and self._least
        return 1 if is_by_loss else 2

    def small_steps(self, smoothness: Term, most: int) -> Callable[[], Step]:
        def search() -> Step:
            prover, first = self.prover, tidy(self.prover, substitute(self.eta, {"t": ONE}))
            parts = [
                (smoothness, prover.show(at_most(self.eta, first))),
                (first, prover.show(at_most(smoothness, self.smoothness))),
            ]
            parts += [(self.smoothness, prover.show(each)) for each in self.conditions(1)]
            claim = at_most(self.eta * smoothness, most)
            return prover.by(
                "both",
                prover.show(less(0, self.eta)),
                attempt(by_gap, prover, claim, *parts) or prover.show(claim),
            )

        return search

    # What each draw steps on

    def drawn(self, side: Side) -> tuple[Term, Step]:
        """It, with its equation as c·(the loss or its total) + a constant."""
        prover, term = self.prover, self.claims.run(side.change).arguments[1]
        if self.is_sgd:
            return term, identity(prover, term, self.total_weight * self.loss + ZERO)
        form = self.parts.form
        with prover.given_only(self.claims.any_data):
            step = chained(
                prover,
                form.equation,
                identity(prover, right_of(form.equation), self.parts.loss_term + form.constant),
            )
        return term, side.carried(prover, step)

    def convex_draw(self, side: Side) -> Step:
        prover, (_, equation) = self.prover, self.drawn(side)
        (factor, _), constant = (
            right_of(equation).arguments[0].arguments,
            right_of(equation).arguments[1],
        )
        own = (
            self.convex_loss
            if self.is_sgd
            else prover.by("convex_total", prover.rows_of(side.data), self.convex_loss)
        )
        step = prover.by("convex_step", convex(prover, constant), own, c=factor)
        return prover.by("convex_same", step, self._as(equation, right_of(step)))

    def _as(self, equation: Step, term: Term) -> Step:
        return chained(self.prover, equation, identity(self.prover, right_of(equation), term))

    def smooth_draw(self, side: Side) -> Step:
        prover, (_, equation) = self.prover, self.drawn(side)
        own = (
            self.smooth_row
            if self.is_sgd
            else prover.by("smooth_total", prover.rows_of(side.data), self.smooth_row)
        )
        factor = right_of(equation).arguments[0].arguments[0]
        if self.is_sgd:
            return prover.by("smooth_scaled", own, equation, S=self.smoothness)
        is_less = prover.show(at_most(side.rows * factor, self.total_weight))
        row = left_of(self.smooth_row)
        parts = (
            (row, is_less),
            (1, identity(prover, times(self.total_weight, row), self.smoothness)),
        )
        because = by_gap(
            prover,
            at_most(factor * left_of(own), self.smoothness),
            *parts,
            using=[prover.count_of(side.data)],
        )
        return prover.by("smooth_scaled", own, equation, None, because)

    def curved_penalty(self, side: Side, modulus: Term) -> Step:
        """Of the penalty as it was typed."""
        prover, equation = self.prover, side.carried(self.prover, self.rest.form.equation)
        level = prover.by(
            "curved_convex",
            convex(prover, side.of(self.rest.form.constant)),
            D=left_of(self.penalty.step),
            e=2,
        )
        step = prover.by("curved_step", level, self.penalty.step, c=1)
        rate = modulus if modulus is ZERO else modulus * norm(U) ** 2

        def is_less() -> Step:
            return by_gap(
                prover, at_most(rate, rate_of(step)), (modulus, lengths.norm_squared(prover))
            )

        return prover.by(
            "curved_same",
            step,
            self._as(equation, right_of(step)),
            is_less,
            C=self.setting.feasible,
        )

    def accumulates(self, modulus: Term) -> Step:
        prover = self.prover
        step = self._sum_of_steps(modulus)
        if modulus is ZERO:
            return step
        return prover.by(
            "accumulates_least",
            step,
            prover.by("accumulates_for_ever", a=self.eta, T=STEPS, c=modulus),
        )

    def _sum_of_steps(self, modulus: Term) -> Step:
        if "t" in self.eta.free:
            return explained(
                "in the schedule, ", lambda: sum_of_schedule(self.prover, self.eta, modulus)
            )
        return self.prover.by("accumulates_constant", a=self.eta, T=STEPS, c=modulus)

    # The radius

    @cached_property
    def _least(self) -> Step | None:
        """A penalty that is least at 0 has a proximal step that fixes 0."""
        with self.prover.given_only(self.claims.any_data):
            return (
                attempt(tangents.least_at_zero, self.prover, self.rest.main)
                if self.start.point is ORIGIN
                else None
            )

    def _penalty_is_least(self, side: Side) -> Step:
        if self._least is None:
            raise NotShown(_NO_RADIUS)
        prover, equation = self.prover, side.carried(self.prover, self.rest.form.equation)
        claim = at_most(at(left_of(equation), ORIGIN), left_of(equation))
        return by_gap(
            prover,
            claim,
            (1, self._least),
            (-1, equation),
            (1, lengths.instance(prover, equation, ORIGIN)),
        )

    @cached_property
    def _at_zero(self) -> Step:
        prover = self.prover
        with prover.given_only([*self.claims.any_data, self.setting.allowed]):
            return self.largest(
                self.loss,
                ORIGIN,
                [
                    at_known_point(prover, at_most(size_of(at(p, ORIGIN)), 0))
                    for p in self.setting.predictions
                ],
            )

    def _fall(self, side: Side) -> tuple[Term, Step]:
        """The most that a draw's loss can fall from 0."""
        prover, (term, equation) = self.prover, self.drawn(side)
        assert self.is_above is not None
        most, factor = (
            tidy(prover, times(self.total_weight, right_of(self._at_zero))),
            right_of(equation).arguments[0].arguments[0],
        )
        parts: Parts = [
            (-1, equation),
            (1, lengths.instance(prover, equation, ORIGIN)),
            (1, identity(prover, times(self.total_weight, right_of(self._at_zero)), most)),
        ]
        if self.is_sgd:
            return most, by_gap(
                prover,
                at_most(at(term, ORIGIN) - most, term),
                *parts,
                (factor, self._at_zero),
                (factor, self.is_above),
            )
        rows = prover.rows_of(side.data)
        parts += [
            (factor, prover.by("total_at_most", rows, self._at_zero)),
            (factor, prover.by("total_nonnegative", rows, self.is_above)),
        ]
        parts += [
            (right_of(self._at_zero), prover.show(at_most(side.rows * factor, self.total_weight)))
        ]
        return most, by_gap(
            prover,
            at_most(at(term, ORIGIN) - most, term),
            *parts,
            using=[prover.count_of(side.data)],
        )

    @cached_property
    def _descends(self) -> bool:
        """Whether the penalty bounds the iterates, however large n is."""
        if self.is_sgd or not self.is_above or not self._least:
            return False
        with self.prover.given_only(self.claims.any_data):
            radius = attempt(
                self._by_penalty,
                self._fall(Side())[0],
                lambda claim: self.prover.leaf("assumption", (), claim=claim),
            )
            return radius is not None and rates.is_bounded(self.prover, right_of(radius))

    def _by_penalty(self, most: Term, rises: Callable[[Term], Step]) -> Step:
        """The length of a point at which the penalty is at most so far above its value at 0."""
        prover, main, length = self.prover, joined_terms(self.rest.main), sqrt(self.square)
        is_low = rises(at_most(main - at(main, ORIGIN), most))
        if self.modulus is not ZERO:
            above = tangents.above_start(prover, self.rest.main, self.start, self.square)
            parts = [(1, is_low), (1, prover.by("tangent", self.penalty.step, above, V=U))]
            rate = identity(
                prover, at(rate_of(self.penalty.step), minus(U, ORIGIN)), rate_of(self.penalty.step)
            )
            return outgrown(
                prover,
                length,
                over(self.modulus, 2),
                Fraction(2),
                ZERO,
                most,
                lambda: [*parts, (-times(Fraction(1, 2)), rate)],
            )
        (w, *others), l1 = self.setting.weights, make("sum", size_of(self.setting.weights[0]))
        if (
            others
            or self.setting.offsets
            or not is_positive(prover, factor := self.rest.main.get(l1, ZERO))
        ):
            raise NotShown(_NO_RADIUS)
        rest = tangents.least_at_zero(
            prover, {k: c for k, c in self.rest.main.items() if k is not l1}
        )
        norms = prover.by("low_powers", f=w, e=1)
        steps = [
            norms,
            identity(prover, right_of(norms), l1),
            at_known_point(prover, at_most(at(l1, ORIGIN), 0)),
        ]
        step = by_gap(
            prover,
            at_most(length, most / factor),
            (ONE / factor, is_low),
            (ONE / factor, rest),
            *((1, each) for each in steps),
        )
        return weakened(prover, step, tidy(prover, right_of(step)))

    @kept
    def visits(self, side: Side) -> Step:
        """Every iterate's norm is at most a radius."""
        prover, run = self.prover, self.claims.run(side.change)
        least, draws = self._penalty_is_least(side), prover.rows_of(run.arguments[0])
        start = self.convex_set, self.start.is_feasible, self.curved_penalty(side, ZERO)
        if self._descends:
            return self._visits_by_descent(side, start)
        total = self._sum_of_steps(ZERO)
        if self.is_lipschitz:  # No step is longer than η times the largest gradient.
            slope = self._lipschitz(side)
            radius = tidy(prover, right_of(total) * changes.slope_of(slope))
            return prover.by("visits_by_slope", *start, least, draws, slope, None, total, M=radius)
        if not self.is_above:
            raise NotShown("the iterates were not bounded, which needs a loss that is at least 0")
        with prover.for_any_row() if self.is_sgd else prover.supposing():
            most, falls = self._fall(side)
        steps = (
            self.convex_draw(side),
            self.smooth_draw(side),
            falls,
            self.small_steps(self.smoothness, 1),
            total,
        )
        return prover.by(
            "visits_by_loss",
            *start,
            least,
            draws,
            *steps,
            L=most,
            M=tidy(prover, sqrt(times(2, right_of(total), most))),
        )

    def _visits_by_descent(self, side: Side, start: tuple[Step, ...]) -> Step:
        """No step raises the objective, so the penalty rises by at most the loss at 0."""
        prover = self.prover
        step = prover.by(
            "visits_by_descent",
            *start,
            self.smooth_draw(side),
            self.small_steps(self.smoothness, 2),
            a=self.eta,
            T=STEPS,
        )
        most, falls = self._fall(side)
        equation = side.carried(prover, self.rest.form.equation)

        def is_within() -> Step:
            parts = (
                (1, prover.show(right_of(step).arguments[1])),
                (1, falls),
                (-1, equation),
                (1, lengths.instance(prover, equation, ORIGIN)),
            )
            found = self._by_penalty(most, lambda claim: by_gap(prover, claim, *parts))
            return by_gap(
                prover,
                at_most(norm(U), right_of(found)),
                (1, found),
                (1, lengths.norm_is_length(prover)),
            )

        return prover.by("visits_weaker", step, is_within)

    def _lipschitz(self, side: Side) -> Step:
        prover, (_, equation) = self.prover, self.drawn(side)
        with prover.for_any_row():
            step = self.in_norm(self.row_in_ball(TRUE, None, lambda: prover.show(TRUE)))
            slope = tidy(prover, times(self.total_weight, changes.slope_of(step)))
        if not self.is_sgd:
            step = prover.by("changes_total", prover.rows_of(side.data), step)
        (factor, _), constant = (
            right_of(equation).arguments[0].arguments,
            right_of(equation).arguments[1],
        )
        step = prover.by(
            "changes_step",
            prover.by("changes_constant", D=TRUE, c=constant),
            step,
            prover.show(at_most(size_of(factor), factor)),
        )
        is_less = (
            [] if self.is_sgd else [prover.show(at_most(side.rows * factor, self.total_weight))]
        )
        with prover.knowing(*is_less):
            return prover.by(
                "changes_same", step, self._as(equation, right_of(step)), H=slope * norm(U), C=TRUE
            )

    def in_norm(self, step: Step) -> Step:
        prover, slope = self.prover, changes.slope_of(step)
        bound = slope * norm(U)
        return changes.restated(
            prover,
            step,
            right_of(step),
            bound,
            because=lambda: by_gap(
                prover,
                at_most(step.claim.arguments[1], bound),
                (-slope, lengths.norm_is_length(prover)),
            ),
        )
