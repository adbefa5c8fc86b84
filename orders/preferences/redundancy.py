"""What a search shows about IRF. It cannot see every weight vector, so it never refutes it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

from orders.falsify.strategies import find_example, twin_data
from orders.preferences.oracle import NUDGES, Oracle
from orders.samples import (
    Comparison,
    Matrix,
    Vector,
    identifies_redundant_features,
    to_json,
    twin_pairs,
)
from orders.support.isolation import Deadline
from orders.verdicts import Status, Verdict, searched

_STEPS = [2.0**-k for k in range(-2, 6)]  # Floats hold them and their sums exactly.
_MOST_MOVES = 4  # with one step. An order may have no best vector, or go round in circles.
_BEST_IS_OPTIMAL = "the best weights that the search finds are optimal"


def examine_irf(oracle: Oracle, seed: int, examples: int, deadline: Deadline) -> Verdict:
    """`unrefuted` if the best weights that it finds never need two identical columns."""
    doubts: dict[tuple[Matrix, Vector], Comparison | None] = {}

    def is_in_doubt(drawn: Sequence) -> bool:
        X, y = drawn[:2]
        if (X, y) not in doubts:
            with suppress(ArithmeticError):
                doubts[X, y] = _best_against_twin_free(oracle, X, y)
        return doubts.get((X, y)) is not None

    label = oracle.extreme_labels(Fraction(8))[1]
    simplest = (((((Fraction(x),) * 2),), (label,)) for x in (1, 4))
    found = next(filter(is_in_doubt, simplest), None) or find_example(
        twin_data(oracle), is_in_doubt, seed=seed, examples=examples, deadline=deadline
    )
    if found and (doubt := doubts[found[:2]]):
        return Verdict(Status.UNKNOWN, _in_words(doubt), cases=len(doubts))
    verdict = searched(len(doubts), was_cut_short=deadline.expired)
    if verdict.status != Status.UNREFUTED:
        return verdict
    reason = (
        f"On each of {len(doubts)} data sets with identical columns, weights that use only one of "
        "them were as good as the best that a search found. It cannot see all the weights."
    )
    return Verdict(Status.UNREFUTED, reason, (_BEST_IS_OPTIMAL,), len(doubts))


def _in_words(doubt: Comparison) -> str:
    X, y, best, rival = (str(each).replace("'", "") for each in to_json(doubt).values())
    return (
        f"It seems not to be IRF. On X = {X}, y = {y}, the best weights found are {best}. They "
        f"use two identical columns, and beat {rival}, the best found that do not. That is no "
        "refutation, since a search cannot see all the weights."
    )


def _best_against_twin_free(oracle: Oracle, X: Matrix, y: Vector) -> Comparison | None:
    """The best found and the best that is twin-free, if the first is firmly better."""
    data = tuple(tuple(map(float, row)) for row in X), tuple(map(float, y))  # quicker to convert
    zero = (0.0,) * len(X[0])
    best = _improved(oracle, *data, zero, range(len(zero)))
    if identifies_redundant_features(X, best):
        return None
    rivals = [_improved(oracle, *data, start, free) for start, free in _without_twins(X, best)]
    rival = rivals[0]
    for other in rivals[1:]:
        rival = other if oracle.holds(Comparison(*data, rival, other), {}) else rival
    doubt = Comparison(X, y, *(tuple(map(Fraction, w)) for w in (best, rival)))
    # Both move alike, so that this asks about the split between the twins and nothing else.
    nudged = (
        nudge.data(doubt, len(y), with_labels=oracle.allowed_labels is None) for nudge in NUDGES
    )
    return doubt if oracle.is_firm([(doubt, False)], ([(each, False)] for each in nudged)) else None


def _without_twins(X: Matrix, w: Vector) -> Iterator[tuple[Vector, list[int]]]:
    """For each choice of one column among identical ones: w merged onto them, and those columns."""
    firsts = [min([j, *(i for i, k in twin_pairs(X) if k == j)]) for j in range(len(w))]
    groups = [[j for j in range(len(w)) if firsts[j] == first] for first in sorted(set(firsts))]
    for kept in product(*groups):
        totals = {j: sum(w[i] for i in group) for j, group in zip(kept, groups, strict=True)}
        yield tuple(totals.get(j, 0.0) for j in range(len(w))), list(kept)


def _improved(oracle: Oracle, X: Matrix, y: Vector, w: Vector, free: Sequence[int]) -> Vector:
    """A pattern search, along one or two of the free weights at a time."""
    directions = [{j: sign} for j in free for sign in (1, -1)]
    directions += [
        {i: first, j: second}
        for i, j in combinations(free, 2)
        for first, second in product((1, -1), repeat=2)
    ]
    for step in _STEPS:
        for _ in range(_MOST_MOVES):
            start = w
            for direction in directions:
                moved = tuple(x + step * direction.get(j, 0) for j, x in enumerate(w))
                if not oracle.holds(Comparison(X, y, moved, w), {}):
                    w = moved
            if w == start:
                break
    return w
