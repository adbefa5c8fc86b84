"""What every argument for a bound starts from: the two data sets, the loss and the test loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, NamedTuple

from proofs.stability.building import (
    ZERO,
    by_cases,
    over,
    plus,
    root,
    size_of,
    times,
)
from proofs.stability.checker.bounds.claims import FIT, OTHER, REFIT, Change, Claims, Goal, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import DATA, ORIGIN, N, U, at_most, equal
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import changes, lengths, tangents
from proofs.stability.search.bounds.constraints import Start, at_known_point, start_of
from proofs.stability.search.bounds.convexity import convex, convex_set, parts_of
from proofs.stability.search.bounds.curvature import convex_sum
from proofs.stability.search.bounds.form import Divided, in_predictions
from proofs.stability.search.bounds.identities import Shields, chained, identity, tidy
from proofs.stability.search.bounds.logic import smaller
from proofs.stability.search.bounds.prover import Prover, Result, attempt, left_of, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap, signed
from proofs.stability.search.bounds.simplifying import simplified
from proofs.stability.search.bounds.sizes import size, tidy_size, weakened

Facts = Callable[[], Sequence[Step]]


class Side(NamedTuple):
    """The data, or with a change the other data."""

    change: Change | None = None

    @property
    def data(self) -> Term:
        return OTHER if self.change else DATA

    @property
    def rows(self) -> Term:
        return self.change.rows if self.change else N

    @property
    def fit(self) -> Term:
        return REFIT if self.change else FIT

    def of(self, term: Term) -> Term:
        return self.change.after(term) if self.change else term

    def carried(self, prover: Prover, step: Step) -> Step:
        """What was shown of any data."""
        if not self.change or step.claim.free.isdisjoint(("data", "n")):
            return step
        return prover.by("for_any_data", step, prover.count_of(OTHER), None, prover.rows_of(OTHER))


def explained(what: str, search: Callable[[], Result]) -> Result:
    try:
        return search()
    except NotShown as failure:
        raise NotShown(f"{what}{failure}") from None


class Argument(ABC):
    """It is built from what is given of any data. Each method then runs among its goal's givens."""

    name: ClassVar[str]

    def __init__(self, prover: Prover, claims: Claims, parts: Divided) -> None:
        self.prover, self.claims, self.parts, self.setting = prover, claims, parts, prover.setting
        if (is_convex := attempt(convex_set, prover, self.setting.feasible)) is None:
            raise NotShown("the constraints were not shown to be closed and convex")
        self.convex_set: Step = is_convex
        self.start: Start = start_of(prover)
        self.loss: Term = parts.form.loss
        for term, factor in parts.drifting.items():
            if not attempt(convex, prover, times(factor, term)):
                raise NotShown("a penalty that changes with n was not shown to be convex")

    def conditions(self, rows: int) -> list[Term]:
        """What the bounds assume, when so many rows change."""
        return []

    @abstractmethod
    def moves(self, measure: str, change: Change) -> Step:
        """The goal of `Claims.moves`, with a bound of its own choice."""

    @abstractmethod
    def largest_loss(self) -> Step:
        """The goal of `Claims.largest_loss`."""

    @abstractmethod
    def meet(self, goal: Goal, change: Change | None) -> Step:
        """A goal without which the bounds would mean nothing."""

    @cached_property
    def convex_loss(self) -> Step:
        with self.prover.for_any_row():
            return explained(
                "in the loss, ", lambda: convex_sum(self.prover, parts_of(self.prover, self.loss))
            )

    @cached_property
    def plain_test_loss(self) -> Step:
        """That the test loss equals a function of the predictions in the rules' shapes."""
        prover = self.prover
        with prover.given_only([*self.claims.any_data, self.setting.allowed]):
            step = simplified(prover, self.setting.loss)
            plain = by_cases(in_predictions(prover, right_of(step)), "u")
            return (
                step
                if plain is right_of(step)
                else chained(prover, step, prover.show(equal(right_of(step), plain)))
            )

    def loss_changes(self, loss: Term, reach: Callable[[], Term], what: str = "loss") -> Step:
        """For an allowed row. The reach is worked out only if no constant holds everywhere."""
        prover = self.prover
        if step := attempt(changes.of_loss, prover, loss, None):
            return step
        known = reach()
        return explained(
            f"the {what} was not shown to be Lipschitz: ",
            lambda: changes.of_loss(prover, loss, known),
        )

    def test_changes(self, reach: Callable[[], Term], shorter: Step) -> Step:
        """Of the test loss as typed, in the length with which `shorter` bounds the predictions."""
        prover = self.prover
        with prover.fixing(["u"]):
            step = self.loss_changes(right_of(self.plain_test_loss), reach, "test loss")
            step = changes.restated(prover, step, self.setting.loss, step.claim.arguments[1])
            return changes.in_length(prover, step, shorter, left_of(step), tuple)

    def is_nonnegative(self, loss: Term) -> Step | None:
        """At an allowed row."""
        prover = self.prover
        with prover.fixing(["u"]):
            return attempt(self._product_of_signs, loss) or attempt(prover.show, at_most(0, loss))

    def _product_of_signs(self, loss: Term) -> Step | None:
        if loss.head != "mul" or not self.setting.problem.classes:
            return None
        with self.prover.knowing(*(self.prover.show(at_most(0, each)) for each in loss.arguments)):
            return signed(self.prover, loss)

    def largest(self, loss: Term, point: Term, facts: Sequence[Step]) -> Step:
        """The loss at a point, where the facts bound its predictions."""
        with self.prover.knowing(*facts):
            return self.prover.by(
                "first", self.prover.by("between_size", tidy_size(self.prover, at(loss, point)))
            )

    def loss_within(self, point: Term, facts: Sequence[Step]) -> Step:
        """0 ≤ test loss ≤ M. From a prediction of 0, it rises by at most its slope."""
        prover, loss = self.prover, right_of(self.plain_test_loss)
        if (is_above := self.is_nonnegative(loss)) is None:
            raise NotShown("the test loss was not shown to be at least 0")
        found = [
            self.largest(loss, point, facts),
            *filter(None, [attempt(self._by_slope, loss, point, facts)]),
        ]
        most = smaller(prover, *map(right_of, found))
        step = (
            prover.by("minimum_at_least", *found)
            if most.arguments == tuple(map(right_of, found))
            else next(e for e in found if right_of(e) is most)
        )
        typed, same = (
            at(self.setting.loss, point),
            lengths.instance(prover, self.plain_test_loss, point),
        )
        low = by_gap(
            prover, at_most(0, typed), (1, lengths.instance(prover, is_above, point)), (-1, same)
        )
        return prover.by("both", low, by_gap(prover, at_most(typed, most), (1, step), (1, same)))

    def _by_slope(self, loss: Term, point: Term, facts: Sequence[Step]) -> Step:
        prover, reach = self.prover, right_of(facts[0])
        zeros = [
            at_known_point(prover, at_most(size_of(at(each, ORIGIN)), 0))
            for each in self.setting.predictions
        ]
        with prover.fixing(["u"]):
            step = self.loss_changes(loss, lambda: reach)
        with prover.knowing(*facts, *(weakened(prover, each, reach) for each in zeros)):
            apart = prover.by(
                "first",
                prover.by("between_size", prover.by("changes_between", step, U=point, V=ORIGIN)),
            )
        slope, length = right_of(apart).arguments
        plain = at(lengths.length_of(self.setting.predictions), point)
        count = root(times(len(facts)), Fraction(1, 2))
        far = lengths.by_squares(
            prover,
            plain,
            times(count, reach),
            *((1, prover.by("square_by_size", e)) for e in facts),
        )
        start = self.largest(loss, ORIGIN, zeros)
        claim = at_most(at(loss, point), right_of(start) + slope * right_of(far))
        found = by_gap(
            prover,
            claim,
            (1, apart),
            (1, start),
            (slope, far),
            (slope, identity(prover, length, plain)),
        )
        return weakened(prover, found, tidy(prover, right_of(found)))

    def difference_changes(self, change: Change, row: Step) -> Step:
        """Of the loss term on the data less that on the other data, from one row's change."""
        prover, a = self.prover, self.parts.weight
        b, reweighted = change.after(a), self._reweighting(change)
        slope, length = row.claim.arguments[1].arguments
        share = times(change.removed, a) + times(change.added, b) + right_of(reweighted)
        total = tidy(prover, share * slope)
        differ = prover.show(make("differ", DATA, OTHER, *change))
        rows = (prover.rows_of(each) for each in (DATA, OTHER))
        return prover.by(
            "changes_rows",
            differ,
            *rows,
            row,
            None,
            None,
            None,
            reweighted,
            a=a,
            b=b,
            H=total * length,
        )

    def _reweighting(self, change: Change) -> Step:
        """(n − K)·|a(n) − a(n − K)|, which for a = c/nᵉ is at most e·K·a(n)."""
        prover, a, count = self.prover, self.parts.weight, self.prover.count_of(DATA)
        gap, kept = a - change.after(a), N - change.removed
        left, e = (left_of(count) - change.removed) * size_of(gap), self.exponent
        if a is change.after(a):
            return by_gap(
                prover,
                at_most(left, 0),
                (kept, prover.show(at_most(size_of(gap), 0))),
                using=[count],
            )
        if e is None or e == 1:
            step = (
                self.step_of(a, change)
                if e is None
                else prover.show(at_most(size_of(gap), over(times(change.removed, a), kept)))
            )
            most = times(change.removed, a) if e else kept * right_of(step)
            return by_gap(prover, at_most(left, most), (kept, step), using=[count])
        rule = prover.by("bernoulli", k=kept, N=N, e=e)
        scale = tidy(prover, a * make("power", N, e))
        scaled = prover.by("abs_scaled", c=scale, b=gap, a=left_of(rule).arguments[1].arguments[0])
        most = times(e * change.removed, a)
        return by_gap(
            prover,
            at_most(left, most),
            (scale, rule),
            (1, identity(prover, scale * right_of(rule), most)),
            using=[count, scaled],
        )

    @cached_property
    def exponent(self) -> Fraction | None:
        """The e of a(n) = c/nᵉ, if it is from 0 to 1."""
        shields = Shields(self.prover)
        factor, power = shields.expression(self.parts.weight).as_coeff_exponent(
            shields.expression(N)
        )
        is_plain = "n" not in shields.term(factor).free and -1 <= power <= 0
        return -Fraction(power.p, power.q) if is_plain else None

    def step_of(self, factor: Term, change: Change) -> Step:
        """A bound on |f(n) − f(n − K)|. With a root or a log it stays whole, to show its order."""
        prover, gap = self.prover, factor - change.after(factor)
        shields = Shields(prover)
        whole = shields.expression(gap)
        is_rational = whole.is_rational_function() and all(
            e is N or "n" not in e.free for e in shields.terms.values()
        )
        if not is_rational:
            return prover.show(at_most(size_of(gap), size_of(gap)))
        plain = shields.term(whole.factor())
        return prover.by(
            "size_same", size(prover, plain), b=gap, B=tidy(prover, right_of(size(prover, plain)))
        )

    def difference_of(
        self, change: Change, row: Step, penalties: Callable[[Term], Step], sign: int = 1
    ) -> Step:
        """The change of the convex part on the data less on the other data, or of its negative."""
        prover, whole = self.prover, self.parts.convex_part
        rows = self.difference_changes(change, row)
        pieces = [(rows, size(prover, times(sign)))]
        for term, factor in self.parts.drifting.items() if not change.added else ():
            step = self.step_of(factor, change)
            signed_step = step if sign > 0 else prover.by("size_neg", step)
            pieces.append((penalties(term), signed_step))
        term = whole - change.after(whole) if sign > 0 else change.after(whole) - whole
        return changes.summed(
            prover, term, pieces, left_of(rows), rows.claim.arguments[1].arguments[1]
        )

    def steep_loss(self, point: Term, is_within: Callable[[], Step], radius: Term) -> Step:
        """The slope of an allowed row's loss, at a point of norm at most the radius."""
        return tangents.steep(self.prover, point, is_within, radius, self.row_in_ball)

    def row_in_ball(self, condition: Term, radius: Term | None, ball: tangents.Ball) -> Step:
        """The change of an allowed row's loss, in the length of the point."""
        prover = self.prover
        reach = None if radius is None else times(lengths.row_norm(self.setting), radius)
        with prover.fixing(["u"]):
            step, shorter = (
                changes.of_loss(prover, self.loss, reach),
                lengths.predictions_by_norm(prover),
            )
        has_intercept = bool(self.setting.offsets)
        return changes.in_length(
            prover,
            step,
            shorter,
            condition,
            lambda: lengths.products_within(prover, U, ball(), has_intercept),
        )


def outgrown(
    prover: Prover,
    length: Term,
    growth: Term,
    order: Fraction,
    slope: Term,
    drop: Term,
    parts: Callable[[], Parts],
    least: int = 0,
) -> Step:
    """A limit on d, where the parts show growth·d^order ≤ slope·d + drop from d = `least` on."""
    is_square = order == 2 and not least
    share = growth if is_square or ZERO in (slope, drop) else over(growth, 2)
    first, second = root(over(slope, share), 1 / (order - 1)), root(over(drop, share), 1 / order)
    blanks = {"d": length, "s": slope, "c": drop, "A": first, "B": second}
    blanks["R"] = tidy(prover, plus(least, first, second))
    if is_square:
        step = by_gap(prover, at_most(growth * length**2, slope * length + drop), *parts())
        return prover.by("outgrown_square", step, **blanks)
    g, h = (ZERO, growth) if slope is ZERO else (growth, ZERO) if drop is ZERO else (share, share)
    claim = at_most((g + h) * make("power", length, order), slope * length + drop)
    return prover.by(
        "outgrown", lambda: by_gap(prover, claim, *parts()), g=g, h=h, e=order, L=least, **blanks
    )
