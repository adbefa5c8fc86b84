"""A bound after T steps from 0: a gradient step on the loss, then a proximal step on the rest.

With a convex, L-smooth loss and ηL ≤ 2, neither step moves two points apart. The two gradients
differ by at most P, so each step adds at most η·P to the distance between the two runs. With SGD
they draw the same rows but with probability K/n, and the same recurrence holds in expectation.
"""

from functools import cache

from proofs.stability.building import (
    ONE,
    ZERO,
    size_of,
    times,
)
from proofs.stability.checker.bounds.claims import FIT, REFIT, Change, Goal, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import DATA, TRUE, N, U, at_most
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.search.bounds import changes, lengths, tangents
from proofs.stability.search.bounds.argument import Side
from proofs.stability.search.bounds.convexity import affine
from proofs.stability.search.bounds.curvature import recurved
from proofs.stability.search.bounds.identities import chained, identity, tidy
from proofs.stability.search.bounds.lengths import norm
from proofs.stability.search.bounds.prover import kept, left_of, right_of
from proofs.stability.search.bounds.runs import Runs
from proofs.stability.search.bounds.signs import by_gap

BEST = make("best")


class EarlyStopping(Runs):
    name = "early stopping"

    def _steep(self, change: Change) -> tuple[Step, Step]:
        """Where the first run goes, and there the slope of a row's loss, or of the difference."""
        prover = self.prover

        def difference(condition: Term, reach: Term | None, ball: tangents.Ball) -> Step:
            with prover.for_any_row():
                step = self.in_norm(self.row_in_ball(condition, reach, ball))
                if self.is_sgd:
                    return changes.summed(
                        prover,
                        self.drawn(Side())[0],
                        [
                            (
                                step,
                                prover.show(at_most(size_of(self.total_weight), self.total_weight)),
                            )
                        ],
                        condition,
                        norm(U),
                    )
            rows = self.difference_changes(change, step)
            (_, own), (other, after) = map(self.drawn, (Side(), Side(change)))
            plain = right_of(own) - right_of(after)
            step = changes.summed(
                prover, plain, [(rows, prover.show(at_most(size_of(ONE), 1)))], condition, norm(U)
            )
            same = chained(
                prover,
                prover.by("congruence", own, f=make("hole") - other),
                prover.by("congruence", after, f=right_of(own) - make("hole")),
            )
            return prover.by("changes_same", step, same, H=step.claim.arguments[1], C=condition)

        visits = (
            prover.by("visits_anything", W=self.claims.run())
            if self.is_lipschitz
            else self.visits(Side())
        )
        inside = at(right_of(visits), BEST)
        with prover.fixing(["best"], inside):
            return visits, tangents.steep(
                prover,
                BEST,
                lambda: prover.show(inside),
                ZERO if self.is_lipschitz else inside.arguments[1],
                difference,
            )

    @kept
    def apart(self, change: Change) -> Step:
        prover, other, (visits, steep) = self.prover, Side(change), self._steep(change)
        penalties = [side.carried(prover, self.rest.form.equation) for side in (Side(), other)]
        shift = other.of(self.rest.form.constant) - self.rest.form.constant
        claim = [
            at_most(left_of(penalties[1]), left_of(penalties[0]) + shift),
            at_most(left_of(penalties[0]) + shift, left_of(penalties[1])),
        ]
        same = prover.by(
            "antisymmetry",
            *(
                by_gap(prover, each, (s, penalties[1]), (-s, penalties[0]))
                for each, s in zip(claim, (1, -1), strict=True)
            ),
        )
        curved = self.curved_penalty(Side(), self.modulus)
        curved = (
            curved
            if self.modulus is not ZERO
            else recurved(prover, curved, right_of(curved), ZERO * norm(U) ** 2)
        )
        start = self.convex_set, curved, same
        rest = (
            self.convex_draw(other),
            self.smooth_draw(other),
            self.small_steps(self.smoothness, 2),
            visits,
            steep,
            self.accumulates(self.modulus),
        )
        if not self.is_sgd:
            return prover.by("descent_apart", *start, *rest)
        data = (
            prover.show(make("differ", DATA, other.data, *change)),
            prover.rows_of(DATA),
            prover.rows_of(other.data),
        )
        return prover.by(
            "sgd_apart",
            *start,
            *data,
            *rest,
            P=tidy(prover, times(2 * change.removed, changes.slope_of(steep)) / N),
        )

    def _predictions(self, point: Term, radius: Term) -> list[Step]:
        """Given that the point's norm is at most the radius."""
        prover, within = self.prover, self.prover.show(at_most(norm(point), radius))
        claim = at_most(at(self.square, point), radius**2)
        ball = by_gap(
            prover, claim, (radius + norm(point), within), (-1, lengths.norm_squared(prover, point))
        )
        return lengths.products_within(prover, point, ball, bool(self.setting.offsets))

    def moves(self, measure: str, change: Change) -> Step:
        prover, apart, sides = self.prover, self.apart(change), (Side(), Side(change))
        anywhere = [prover.by("visits_anything", W=self.claims.run(side.change)) for side in sides]
        if measure == "weights":
            gap = apart.claim.arguments[2]
            return prover.by(
                "apart_scaled", apart, *anywhere, N=gap, c=1, b=tidy(prover, right_of(apart))
            )
        radius = cache(lambda: right_of(self.visits(Side())).arguments[1])
        with prover.fixing(["u"]):
            shorter = lengths.predictions_by_norm(prover)
        step = self.in_norm(self.test_changes(lambda: times(self.kappa, radius()), shorter))
        is_local, slope = left_of(step) is not TRUE, changes.slope_of(step)

        def is_near() -> Step:
            with prover.knowing(
                *(
                    e
                    for point in (FIT, REFIT)
                    if is_local
                    for e in self._predictions(point, radius())
                )
            ):
                return prover.by("changes_between", step, U=FIT, V=REFIT)

        visits = map(self.visits, sides) if is_local else anywhere
        return prover.by(
            "apart_scaled",
            apart,
            *visits,
            is_near,
            c=slope,
            b=tidy(prover, slope * right_of(apart)),
        )

    def largest_loss(self) -> Step:
        visits = self.visits(Side())
        return self.prover.by(
            "visits_weaker",
            visits,
            lambda: self.loss_within(U, self._predictions(U, right_of(visits).arguments[1])),
        )

    def meet(self, goal: Goal, change: Change | None) -> Step:
        """That SGD's loss of a row has the objective's loss for its mean."""
        prover, form, gap = self.prover, self.parts.form, goal.claim.arguments[1]
        assert self.claims.row_loss is not None
        scaled = prover.by(
            "total_scaled",
            prover.rows_of(DATA),
            f=self.claims.row_loss,
            c=self.total_weight,
            g=self.loss,
        )
        plain = prover.by("congruence", form.equation, f=make("hole") - gap.arguments[1])
        same = chained(
            prover,
            plain,
            identity(
                prover,
                right_of(plain),
                form.constant,
                *[scaled] if self.claims.row_loss is not self.loss else [],
            ),
        )
        return prover.by("affine_same", affine(prover, form.constant), same, b=0)
