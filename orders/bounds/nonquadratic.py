"""Examples 4, 5 and 7. Their optima are irrational, so they are enclosed in intervals."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from orders.bounds import duality
from orders.bounds.duality import Hinge, Piece, PiecewiseLinear, duality_gap, margin_hinge
from orders.bounds.enclosures import Enclosure, root_above, total
from orders.bounds.spaces import Input, Predictor, Sample, dot, read_row
from orders.formula import reals
from orders.support.errors import InputError
from orders.support.rationals import positive

_ZERO, _ONE, _TWO = Fraction(0), Fraction(1), Fraction(2)
_LARGEST_P = 64


class _Curved(PiecewiseLinear):
    """Minimises the loss plus lam·n·R(w). The candidate for a pull v maximises v·w − R(w)."""

    def __init__(self, lam: object) -> None:
        self._lam = positive(lam, "lam")

    @abstractmethod
    def _candidate(self, pull: Sequence[Fraction]) -> list[Enclosure]: ...

    @abstractmethod
    def _rough_candidate(self, pull: Sequence[float]) -> list[float]:
        """The same in floats, for the solver alone."""

    @abstractmethod
    def _radius(self, slack: Fraction, w: list[Enclosure], at_zero: Fraction) -> Fraction:
        """How far each weight can be from the optimum's.

        With the objective divided by lam·n, w scores within `slack` of the optimum, and the
        zero vector scores `at_zero`.
        """

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        pieces, strength = self.pieces(samples), self._lam * n
        slopes = self._propose(pieces, float(strength))
        columns = zip(*(piece.x for piece in pieces), strict=True)
        w = self._candidate([-dot(slopes, column) / strength for column in columns])
        gap = duality_gap(pieces, slopes, [_predict(w, piece.x) for piece in pieces])
        if gap:
            at_zero = total(piece.hinge.at(Enclosure.of(_ZERO)) for piece in pieces).high
            radius = self._radius(gap / strength, w, at_zero / strength)
            w = [weight.widened(radius) for weight in w]
        return lambda x: _predict(w, x)

    def _propose(self, pieces: Sequence[Piece], strength: float) -> list[Fraction]:
        try:
            return duality.approximate_slopes(
                pieces, lambda pull: self._rough_candidate([entry / strength for entry in pull])
            )
        except (OverflowError, ValueError) as error:
            raise reals.Undecided("the solver left the range of floats") from error


def _predict(w: Sequence[Enclosure], x: Input) -> Enclosure:
    return total(weight * entry for weight, entry in zip(w, x, strict=True))


class LpRegularisation(_Curved):
    """Example 7: Σ L·|x·α − y| + lam·n·Σ |α|^p, for p > 1."""

    def __init__(self, lam: object, p: object, *, L: object = 1) -> None:
        super().__init__(lam)
        self._p, self._L = positive(p, "p"), positive(L, "L")
        if not 1 < self._p <= _LARGEST_P:
            raise InputError(f"p must be above 1 and at most {_LARGEST_P}, not {self._p}.")
        self._rough_p = float(self._p)

    def hinges(self, label: Fraction) -> list[Hinge]:
        return [Hinge(label, -self._L, self._L)]

    def _candidate(self, pull: Sequence[Fraction]) -> list[Enclosure]:
        sizes = [Enclosure.of(reals.power(abs(v) / self._p, 1 / (self._p - 1))) for v in pull]
        return [size if v > 0 else -size for size, v in zip(sizes, pull, strict=True)]

    def _rough_candidate(self, pull: Sequence[float]) -> list[float]:
        p = self._rough_p
        return [math.copysign((abs(v) / p) ** (1 / (p - 1)), v) for v in pull]

    def _radius(self, slack: Fraction, w: list[Enclosure], at_zero: Fraction) -> Fraction:
        p = self._p
        if p > 2:  # Clarkson's inequality gives 2·|distance/2|^p ≤ slack
            return 2 * root_above(slack, p)
        # Both vectors lie within `reach` ≥ 1 of 0, where (|t|^p)″ is at least p(p − 1)/reach.
        reach = max(_ONE, at_zero, *(abs(weight).high for weight in w))
        return root_above(2 * slack * reach / (p * (p - 1)), _TWO)


class _Mixture(_Curved):
    """w is a distribution on finitely many hypotheses, and R its divergence from a prior."""

    def __init__(self, lam: object, prior: Any) -> None:
        super().__init__(lam)
        self._prior = [positive(mass, "Each prior mass") for mass in read_row(prior, "prior")]
        if sum(self._prior) != 1:
            raise InputError(f"The prior must sum to 1, not {sum(self._prior)}.")
        self._rough_prior = [float(mass) for mass in self._prior]

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        if len(samples[0].x) != len(self._prior):
            raise InputError(f"Give {len(self._prior)} entries a row, one for each hypothesis.")
        return super().train(samples, n)

    def _candidate(self, pull: Sequence[Fraction]) -> list[Enclosure]:
        top = max(pull)
        masses = [
            Enclosure.of(reals.exp(v - top)).positive_part() * mass
            for v, mass in zip(pull, self._prior, strict=True)
        ]
        whole = total(masses)
        return [Enclosure(mass.low / whole.high, mass.high / whole.low) for mass in masses]

    def _rough_candidate(self, pull: Sequence[float]) -> list[float]:
        top = max(pull)
        masses = [math.exp(v - top) * m for v, m in zip(pull, self._rough_prior, strict=True)]
        whole = sum(masses)
        return [mass / whole for mass in masses]

    def _radius(self, slack: Fraction, w: list[Enclosure], at_zero: Fraction) -> Fraction:
        return root_above(2 * slack, _TWO)  # Pinsker's inequality: distance²/2 ≤ slack


class RelativeEntropy(_Mixture):
    """Example 4: Σ x·w + lam·n·K(w, prior). Entry θ of x is r(h_θ, z); labels are not used."""

    def hinges(self, label: Fraction) -> list[Hinge]:
        return [Hinge(_ZERO, _ONE, _ONE)]


class MaximumEntropy(_Mixture):
    """Example 5: Σ pos(gamma − (2y − 1)·x·w) + lam·n·K(w, prior). Entry θ of x is h_θ(x)."""

    def __init__(self, lam: object, prior: Any, gamma: object = 0) -> None:
        super().__init__(lam, prior)
        self._gamma = positive(gamma, "gamma", or_zero=True)

    def hinges(self, label: Fraction) -> list[Hinge]:
        return [margin_hinge(label, self._gamma)]
