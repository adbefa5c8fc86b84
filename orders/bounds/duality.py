"""Certificates of optimality by duality, and the small solvers that propose them."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from orders.bounds.enclosures import Enclosure, total
from orders.bounds.spaces import Input, Learner, Sample, dot
from orders.formula.reals import Undecided
from orders.support.errors import InputError

# Certificates of optimality, for a piecewise linear loss plus a strictly convex penalty.
#
# Such a loss is a sum of pieces, each the largest slope·(x·w − kink) over a range of slopes. Any
# choice of slopes gives a candidate: the w that minimises Σ slope·x·w + penalty(w). By weak
# duality, its objective exceeds the least possible by at most `duality_gap`. So the slopes may come
# from anywhere: nothing here trusts the solvers that propose them.


class Hinge(NamedTuple):
    """A function of the prediction that is 0 at `kink`, with a slope on each side of it."""

    kink: Fraction
    left: Fraction
    right: Fraction

    def at(self, prediction: Enclosure) -> Enclosure:
        excess = prediction - Enclosure.of(self.kink)
        return excess.positive_part() * self.right - (-excess).positive_part() * self.left


class Piece(NamedTuple):
    x: Input
    hinge: Hinge


class PiecewiseLinear(Learner):
    """A learner whose loss is a sum of hinges."""

    @abstractmethod
    def hinges(self, label: Fraction) -> Iterable[Hinge]: ...

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        return total(hinge.at(prediction) for hinge in self.hinges(label))

    def pieces(self, samples: Sequence[Sample]) -> list[Piece]:
        """The training loss. Copies of a sample share their pieces, with steeper slopes."""
        return [
            Piece(sample.x, Hinge(kink, copies * left, copies * right))
            for sample, copies in Counter(samples).items()
            for kink, left, right in self.hinges(sample.y)
        ]


def margin_hinge(label: Fraction, margin: Fraction) -> Hinge:
    """pos(margin − (2·label − 1)·prediction)."""
    if label not in (0, 1):
        raise InputError(f"This classifier needs the labels 0 and 1, not {label}.")
    if label == 1:
        return Hinge(margin, Fraction(-1), Fraction(0))
    return Hinge(-margin, Fraction(0), Fraction(1))


def duality_gap(
    pieces: Sequence[Piece], slopes: Sequence[Fraction], predictions: Sequence[Enclosure]
) -> Fraction:
    """How far from optimal the slopes' candidate can be, given its predictions on the pieces."""
    gap = Fraction(0)
    for (_, hinge), slope, prediction in zip(pieces, slopes, predictions, strict=True):
        if not hinge.left <= slope <= hinge.right:
            raise Undecided("the solver proposed a slope that the loss does not have")
        above = (hinge.right - slope) * (prediction.high - hinge.kink)
        below = (hinge.left - slope) * (prediction.low - hinge.kink)
        gap += max(above, below)
    return gap


# Small solvers that propose the slopes of a certificate. Their answers are always checked.
#
# Both maximise the dual. Its gradient along a slope is that piece's prediction minus its kink.

Rows = Sequence[Sequence[Fraction]]
Link = Callable[[list[float]], list[float]]

_MOST_SWEEPS = 400
_MOST_SECANT_STEPS = 60
_SETTLED = 1e-15
_LARGEST_DENOMINATOR = 10**12


def solve_definite(matrix: Rows, right_side: Sequence[Fraction]) -> list[Fraction]:
    """Solve a positive definite system, which needs no pivoting."""
    rows = [[*row, entry] for row, entry in zip(matrix, right_side, strict=True)]
    for index in range(len(rows)):
        pivot = [entry / rows[index][index] for entry in rows[index]]
        rows = [[a - row[index] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[index] = pivot
    return [row[-1] for row in rows]


def exact_slopes(response: Rows, hinges: Sequence[Hinge]) -> list[Fraction]:
    """The best slopes when the predictions are −response·slopes, by principal pivoting.

    Each round settles one piece, and holds the pieces in `on_kink` there. The dual rises in
    every round, and there are finitely many states, so the loop ends.
    """
    slopes = [Fraction(0)] * len(hinges)
    on_kink: list[int] = []
    while True:
        for index, hinge in enumerate(hinges):
            excess = -dot(response[index], slopes) - hinge.kink
            if excess and slopes[index] != (hinge.right if excess > 0 else hinge.left):
                _settle(index, excess, slopes, on_kink, response, hinges)
                break
        else:
            return slopes


def _settle(
    driven: int,
    excess: Fraction,
    slopes: list[Fraction],
    on_kink: list[int],
    response: Rows,
    hinges: Sequence[Hinge],
) -> None:
    """Move one slope until its piece reaches the kink, or the slope its limit."""
    sign = Fraction(1 if excess > 0 else -1)
    while True:
        block = [[response[i][j] for j in on_kink] for i in on_kink]
        followers = solve_definite(block, [-sign * response[i][driven] for i in on_kink])
        rates = {driven: sign, **dict(zip(on_kink, followers, strict=True))}
        room = {
            i: ((hinges[i].right if rate > 0 else hinges[i].left) - slopes[i]) / rate
            for i, rate in rates.items()
            if rate
        }
        blocker = min(room, key=room.__getitem__)
        fall = sum(response[driven][i] * rate for i, rate in rates.items())
        step = min(room[blocker], excess / fall) if fall else room[blocker]
        for i, rate in rates.items():
            slopes[i] += step * rate
        excess -= step * fall
        if excess == 0:
            on_kink.append(driven)
        if excess == 0 or blocker == driven:
            return
        on_kink.remove(blocker)


def approximate_slopes(pieces: Sequence[Piece], link: Link) -> list[Fraction]:
    """Nearly the best slopes when w = link(−Σ slope·x), by coordinate ascent in floats."""
    rows = [[float(entry) for entry in piece.x] for piece in pieces]
    hinges = [[float(number) for number in piece.hinge] for piece in pieces]
    slopes = [0.0] * len(pieces)
    for _ in range(_MOST_SWEEPS):
        before = list(slopes)
        for index, hinge in enumerate(hinges):
            slopes[index] = 0.0
            others = [-_float_dot(slopes, column) for column in zip(*rows, strict=True)]
            slopes[index] = _best_slope(rows[index], others, link, *hinge)
        if all(abs(a - b) <= _SETTLED * (1 + abs(a)) for a, b in zip(before, slopes, strict=True)):
            break
    nearby = (Fraction(slope).limit_denominator(_LARGEST_DENOMINATOR) for slope in slopes)
    return [
        min(max(slope, hinge.left), hinge.right)
        for slope, (_, hinge) in zip(nearby, pieces, strict=True)
    ]


def _best_slope(
    row: list[float], others: list[float], link: Link, kink: float, left: float, right: float
) -> float:
    def excess(slope: float) -> float:
        pull = [rest - slope * entry for rest, entry in zip(others, row, strict=True)]
        return _float_dot(row, link(pull)) - kink

    old, new, at_old, at_new = left, right, excess(left), excess(right)
    if at_old <= 0 or at_new >= 0:
        return left if at_old <= 0 else right
    for _ in range(_MOST_SECANT_STEPS):  # the Illinois method
        guess = new - at_new * (new - old) / (at_new - at_old)
        at_guess = excess(guess)
        if at_guess == 0 or guess == new:
            return guess
        old, at_old = (new, at_new) if (at_guess > 0) != (at_new > 0) else (old, at_old / 2)
        new, at_new = guess, at_guess
    return new


def _float_dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=True))
