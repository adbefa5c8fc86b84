"""Certificates of optimality, for a piecewise linear loss plus a strictly convex penalty.

Such a loss is a sum of pieces, each the largest slope·(x·w − kink) over a range of slopes. Any
choice of slopes gives a candidate: the w that minimises Σ slope·x·w + penalty(w). By weak duality,
its objective exceeds the least possible by at most `duality_gap`. So the slopes may come from
anywhere: nothing here trusts the solvers that propose them.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from orders.bounds.enclosures import Enclosure, total
from orders.bounds.learners import Learner
from orders.bounds.spaces import Input, Sample
from orders.formula.reals import Undecided
from orders.support.errors import InputError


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
