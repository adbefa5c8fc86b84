"""How fast a convex sum of terms can fall from the starting point, and its slope at a point."""

from collections.abc import Callable, Sequence

from proofs.stability.building import (
    ONE,
    ZERO,
    Combination,
    T,
    has,
    joined_terms,
    plus,
    sqrt,
    times,
)
from proofs.stability.checker.bounds.claims import at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import ORIGIN, TRUE, U, at_most, equal, less
from proofs.stability.checker.bounds.terms import Term
from proofs.stability.search.bounds import calculus, changes, lengths
from proofs.stability.search.bounds.constraints import Start, at_known_point
from proofs.stability.search.bounds.convexity import plainly_convex
from proofs.stability.search.bounds.curvature import convex_sum
from proofs.stability.search.bounds.identities import identity, tidy
from proofs.stability.search.bounds.prover import Prover, attempt, right_of
from proofs.stability.search.bounds.signs import by_gap, signed

Ball = Callable[[], Step]  # gives, within a region, that a sum of squares is at most some R²


def is_even(prover: Prover, term: Term) -> bool:
    with prover.fixing(["u"]):
        return attempt(identity, prover, at(term, lengths.minus(ORIGIN, U)), term) is not None


def of_penalty(
    prover: Prover,
    term: Term,
    square: Term,
    condition: Term,
    reach: Term | None,
    facts: Callable[[], Sequence[Step]],
) -> Step:
    """Its change in the length √square, where the facts keep its coordinates within the reach."""
    setting, length = prover.setting, sqrt(square)
    leaves = tuple(each for each in (*setting.weights, *setting.offsets) if has(term, each.head))
    step = changes.changes(prover, term, changes.Region(length, leaves, reach))
    return changes.restated(prover, step, term, step.claim.arguments[1], condition, facts=facts)


def coordinates_within(prover: Prover, ball: Step) -> list[Step]:
    setting, radius = prover.setting, right_of(ball).arguments[0]
    leaves = [
        each
        for each in (*setting.weights, *setting.offsets)
        if has(ball.claim.arguments[0], each.head)
    ]
    return [lengths.coordinate_at_most(prover, each, radius, (1, ball)) for each in leaves]


def steep(
    prover: Prover,
    point: Term,
    is_within: Callable[[], Step],
    radius: Term,
    change: Callable[[Term, Term | None, Ball], Step],
) -> Step:
    """At a point within the radius. `change` gets a ball as a condition, and its radius."""
    if step := attempt(change, TRUE, None, is_within):
        return prover.by("steep_anywhere", step, U=point)
    condition = at_most(lengths.norm(U), T)

    def ball() -> Step:
        claim = at_most(prover.setting.squared_norm, T**2)
        return by_gap(
            prover,
            claim,
            (T + lengths.norm(U), prover.show(condition)),
            (-1, lengths.norm_squared(prover)),
        )

    with (
        prover.fixing(["t"], less(radius, T)),
        prover.knowing(by_gap(prover, less(0, T), (1, prover.show(less(radius, T))))),
    ):
        near = change(condition, T, ball)
    is_continuous, value = calculus.limit_at(prover, changes.slope_of(near), radius)
    return prover.by("steep_in_the_limit", near, is_continuous, is_within(), H=value)


def norm_of_start(prover: Prover, start: Start) -> Step:
    equation = lengths.norm_squared(prover, start.point)
    squares = at_known_point(prover, at_most(right_of(equation), start.norm**2))
    return lengths.by_squares(
        prover, lengths.norm(start.point), start.norm, (1, equation), (1, squares)
    )


def _steep_at_start(prover: Prover, terms: Combination, start: Start, square: Term) -> Step:
    def change(condition: Term, reach: Term | None, ball: Ball) -> Step:
        return of_penalty(
            prover,
            joined_terms(terms),
            square,
            condition,
            reach,
            lambda: coordinates_within(prover, ball()),
        )

    return steep(prover, start.point, lambda: norm_of_start(prover, start), start.norm, change)


def least_at_zero(prover: Prover, terms: Combination) -> Step:
    """That their sum at 0 is at most that at any u.

    An even convex function is least at 0, and so is one that is 0 there and never below.
    """
    whole = joined_terms(terms)
    with prover.fixing(["u"]):
        if is_even(prover, whole):
            steps = [_even_is_least(prover, convex_sum(prover, terms))]
        else:
            steps = [_term_is_least(prover, times(factor, term)) for term, factor in terms.items()]
        return by_gap(prover, at_most(at(whole, ORIGIN), whole), *((1, each) for each in steps))


def _even_is_least(prover: Prover, is_convex: Step) -> Step:
    level = prover.by("steep_anywhere", prover.by("changes_constant", D=TRUE, c=0), U=ORIGIN)
    return prover.by("above_at", prover.by("above_even", is_convex, level), V=U)


def _term_is_least(prover: Prover, term: Term) -> Step:
    if is_even(prover, term) and (is_convex := plainly_convex(prover, term)):
        return _even_is_least(prover, is_convex)
    is_above, is_zero = signed(prover, term), at_known_point(prover, equal(at(term, ORIGIN), 0))
    return by_gap(prover, at_most(at(term, ORIGIN), term), (1, is_above), (1, is_zero))


def above_start(prover: Prover, terms: Combination, start: Start, square: Term) -> Step:
    """From the start, a convex sum falls by at most a constant times √square of the move."""
    whole, length = joined_terms(terms), sqrt(square)
    if not has(square, "offset") and start.point is not ORIGIN and has(whole, "offset"):
        parts = [
            {k: c for k, c in terms.items() if has(k, "offset") == side} for side in (False, True)
        ]
        least = prover.by(
            "above_least", least_at_zero(prover, parts[1]), f=joined_terms(parts[1]), U=start.point
        )
        first = above_start(prover, parts[0], start, square)
        return prover.by(
            "above_same",
            prover.by("above_step", first, least, c=1),
            g=whole,
            H=first.claim.arguments[1],
        )
    is_least = attempt(least_at_zero, prover, terms) if terms and start.point is ORIGIN else None
    if is_least or not terms:
        step = prover.by("above_least", is_least, f=whole, U=start.point)
        return prover.by("above_same", step, g=whole, H=ZERO * length)
    is_convex = convex_sum(prover, terms)
    if start.point is not ORIGIN:
        return prover.by("above_tangent", is_convex, _steep_at_start(prover, terms, start, square))
    # The even part of a convex sum is least at 0, so only the other terms count.
    uneven = {term: factor for term, factor in terms.items() if not is_even(prover, term)}
    return prover.by("above_even", is_convex, _steep_at_start(prover, uneven, start, square))


def above_all(prover: Prover, parts: Sequence[tuple[Term, Step]], whole: Term) -> Step:
    """Of a sum of multiples, each of which falls by a constant times the same length."""
    (first, step), *others = parts
    assert first is ONE
    slope, length = step.claim.arguments[1].arguments
    for factor, own in others:
        step, slope = (
            prover.by("above_step", step, own, c=factor),
            plus(slope, times(factor, changes.slope_of(own))),
        )
    return prover.by("above_same", step, g=whole, H=tidy(prover, slope) * length)
