"""Losses of one of K classes, in a number of steps that grows only as K does.

Let P and Q be the most that a prediction is above and below 0. A convex loss that is at most
c + G·(P + Q) is Lipschitz by √2·G, since P² + Q² is at most the predictions' squared length.
"""

from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    ZERO,
    plus,
    sqrt,
    times,
    varying,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import at_most
from proofs.stability.checker.bounds.terms import Term, number
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds.convexity import convex, leaves_of, parts_of, squares
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.lengths import of_numbers
from proofs.stability.search.bounds.logic import larger
from proofs.stability.search.bounds.prover import Prover, left_of, remembered, right_of
from proofs.stability.search.bounds.signs import by_gap, sign_of, signed
from proofs.stability.search.bounds.sizes import exponentials, size, soft_maximum_at_most


class Extremes(NamedTuple):
    """`limits` has p ≤ P and −p ≤ Q for each prediction, and `together` bounds P + Q."""

    above: Term
    below: Term
    limits: dict[tuple[Term, int], Step]
    together: Step


class Growth(NamedTuple):
    """The step shows that a term is at most offset + above·P + below·Q."""

    offset: Term
    above: Term
    below: Term
    step: Step


def is_joint(prover: Prover, term: Term) -> bool:
    """Whether it is a loss with classes that is no sum of functions of one prediction each."""
    setting = prover.setting
    if not setting.problem.classes or not {*(leaves_of(prover, term) or [ONE])} <= {
        *setting.predictions
    }:
        return False
    parts = varying(parts_of(prover, term))
    return parts.keys() <= {*setting.predictions} or any(
        len(leaves_of(prover, e) or ()) > 1 for e in parts
    )


@remembered
def _extremes(prover: Prover) -> Extremes:
    predictions = prover.setting.predictions
    step = prover.show(at_most(ZERO**2 + ZERO**2, ZERO))
    for each in predictions:
        step = prover.by("extremes", step, a=each)
    above, below = (each.arguments[0] for each in left_of(step).arguments)
    limits = {}
    for sign, most in ((1, above), (-1, below)):
        rest = prover.show(at_most(most, most))
        for each in reversed(predictions):
            both = prover.by("below_maximum", rest)
            rest, limits[each, sign] = prover.by("first", both), prover.by("second", both)
    claim = at_most((above + below) ** 2, (sqrt(number(2)) * sqrt(of_numbers(predictions))) ** 2)
    together = by_gap(prover, claim, (2, step), (1, signed(prover, (above - below) ** 2)))
    return Extremes(above, below, limits, prover.by("at_most_by_square", together))


def by_growth(prover: Prover, loss: Term, condition: Term) -> Step:
    is_convex, square = convex(prover, loss), of_numbers(prover.setting.predictions)
    with prover.fixing(["u"]):
        ends, found = _extremes(prover), _in_constants(prover, [_growth(prover, loss)])[0]
        most = larger(prover, found.above, found.below)
        slope = tidy(prover, most * sqrt(number(2)))
        claim = at_most(loss, found.offset + slope * sqrt(square))
        grows = by_gap(prover, claim, (1, found.step), (most, ends.together))
    return prover.by("changes_by_growth", is_convex, squares_of(prover, square), grows, D=condition)


def squares_of(prover: Prover, square: Term) -> Step:
    return prover.by("squares_same", squares(prover, square), g=square, P=square)


def _limit(prover: Prover, offset: Term, above: Term, below: Term) -> Term:
    ends = _extremes(prover)
    return plus(offset, times(above, ends.above), times(below, ends.below))


@remembered
def _growth(prover: Prover, term: Term) -> Growth:
    parts = parts_of(prover, term)
    pieces = []
    for part, factor in varying(parts).items():
        for sign, share in _signed_shares(prover, factor):
            pieces.append((share, _of_part(prover, part, sign)))
    offset, above, below = (
        plus(*(times(share, own[:3][k]) for share, own in pieces)) for k in range(3)
    )
    offset = plus(offset, parts.get(ONE, ZERO))
    claim = at_most(term, _limit(prover, offset, above, below))
    return Growth(
        offset, above, below, by_gap(prover, claim, *((share, own.step) for share, own in pieces))
    )


def _signed_shares(prover: Prover, factor: Term) -> list[tuple[int, Term]]:
    """A factor such as 1 − 2y is the difference of two that are at least 0."""
    if sign := sign_of(prover, factor):
        return [(sign, times(sign, factor))]
    most = right_of(size(prover, factor))
    return [(1, (most + factor) / 2), (-1, (most - factor) / 2)]


def _of_part(prover: Prover, part: Term, sign: int) -> Growth:
    if (step := _extremes(prover).limits.get((part, sign))) is not None:
        return Growth(ZERO, *((ONE, ZERO) if sign > 0 else (ZERO, ONE)), step)
    inner = [each.arguments[0] for each in exponentials(part)] or list(part.arguments)
    if sign < 0 or not (part.head == "maximum" or exponentials(part)):
        raise NotShown("a loss with classes was not shown to grow slowly")
    found = _in_constants(prover, [_growth(prover, each) for each in inner])
    steps, (offset, above, below, first) = [each.step for each in found], found[0]
    if part.head == "maximum":
        return Growth(offset, above, below, prover.by("maximum_at_most", *steps))
    step = soft_maximum_at_most(prover, part, right_of(first), steps)
    return Growth(plus(offset, right_of(step).arguments[1]), above, below, step)


def _in_constants(prover: Prover, found: list[Growth]) -> list[Growth]:
    """With one limit for all, which is free of the label."""
    sizes = [
        [prover.by("first", prover.by("between_size", size(prover, e))) for e in each[:3]]
        for each in found
    ]
    most = [larger(prover, *(tidy(prover, right_of(each[k])) for each in sizes)) for k in range(3)]
    limit, ends = _limit(prover, *most), _extremes(prover)
    steps = (
        by_gap(
            prover,
            at_most(left_of(each.step), limit),
            (1, each.step),
            *zip((ONE, *ends[:2]), own, strict=True),
        )
        for each, own in zip(found, sizes, strict=True)
    )
    return [Growth(most[0], most[1], most[2], step) for step in steps]
