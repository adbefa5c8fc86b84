"""The paper's eight examples as learners whose optima are certified."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any

from orders.bounds import duality
from orders.bounds.duality import Hinge, Piece, PiecewiseLinear, duality_gap, margin_hinge
from orders.bounds.enclosures import Enclosure, root_above, total
from orders.bounds.spaces import (
    Input,
    Learner,
    Predictor,
    Sample,
    SampleSpace,
    absolute_error,
    dot,
    read_row,
    read_rows,
)
from orders.formula import reals
from orders.formula.reals import Undecided
from orders.support.errors import InputError, shorten
from orders.support.rationals import positive, whole

# Examples 1, 2, 3 and 8. Their penalties are quadratic, so their optima are exact fractions.

Kernel = Callable[[Input, Input], Fraction]
_ZERO, _ONE, _TWO = Fraction(0), Fraction(1), Fraction(2)


class SVMRegression(PiecewiseLinear):
    """Example 1: Σ pos(|f(x) − y| − eps) + lam·n·‖f‖².

    The kernel is linear. With a Gram matrix, each input is a row number of it, as [0] or [1].
    """

    def __init__(self, lam: object, eps: object = 0, *, gram: Any = None) -> None:
        self._lam, self._eps = positive(lam, "lam"), positive(eps, "eps", or_zero=True)
        self._kernel = _kernel(gram)

    def hinges(self, label: Fraction) -> list[Hinge]:
        return [Hinge(label + self._eps, _ZERO, _ONE), Hinge(label - self._eps, -_ONE, _ZERO)]

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        return _minimise(self.pieces(samples), self._kernel, self._lam * n)


class SoftMarginSVM(PiecewiseLinear):
    """Example 2: Σ pos(1 − (2y − 1)·f(x)) + lam·n·‖f‖², with labels 0 and 1."""

    def __init__(self, lam: object, *, gram: Any = None) -> None:
        self._lam, self._kernel = positive(lam, "lam"), _kernel(gram)

    def hinges(self, label: Fraction) -> list[Hinge]:
        return [margin_hinge(label, _ONE)]

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        return _minimise(self.pieces(samples), self._kernel, self._lam * n)


class LeastSquares(Learner):
    """Example 3: Σ (f(x) − y)² + lam·n·‖f‖²."""

    def __init__(self, lam: object, *, gram: Any = None) -> None:
        self._lam, self._kernel = positive(lam, "lam"), _kernel(gram)

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        return absolute_error(label, prediction).through(lambda error: error**2)

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        counts, strength = Counter(samples), self._lam * n
        inputs = [sample.x for sample in counts]
        matrix = [[self._kernel(a, b) for b in inputs] for a in inputs]
        for index, copies in enumerate(counts.values()):
            matrix[index][index] += strength / copies
        coefficients = duality.solve_definite(matrix, [sample.y for sample in counts])
        predict = _expansion(self._kernel, inputs, coefficients)
        for (sample, copies), coefficient in zip(counts.items(), coefficients, strict=True):
            if strength * coefficient != copies * (sample.y - predict(sample.x).low):
                raise Undecided("the gradient is not 0 at the solver's answer")
        return predict


class ElasticNet(PiecewiseLinear):
    """Example 8: Σ L·|x·α − y| + lam·n·Σ (weight·|α| + eps·α²), with one weight a feature."""

    def __init__(self, lam: object, eps: object, weights: Any, *, L: object = 1) -> None:
        self._lam, self._eps, self._L = positive(lam, "lam"), positive(eps, "eps"), positive(L, "L")
        self._weights = [
            positive(w, "A weight", or_zero=True) for w in read_row(weights, "weights")
        ]

    def hinges(self, label: Fraction) -> list[Hinge]:
        return [Hinge(label, -self._L, self._L)]

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        features, strength = len(samples[0].x), self._lam * n
        if features != len(self._weights):
            raise InputError(f"The data have {features} features. Give one weight for each.")
        # Each term of the l1 norm is an absolute loss at a unit vector.
        l1_norm = [
            Piece(
                tuple(Fraction(other == feature) for other in range(features)),
                Hinge(_ZERO, -strength * weight, strength * weight),
            )
            for feature, weight in enumerate(self._weights)
        ]
        return _minimise([*self.pieces(samples), *l1_norm], dot, strength * self._eps)


def _minimise(pieces: Sequence[Piece], kernel: Kernel, strength: Fraction) -> Predictor:
    """The minimiser of the pieces plus strength·‖f‖², certified by a duality gap of 0."""
    inputs = [piece.x for piece in pieces]
    distinct = list(dict.fromkeys(inputs))
    places = [distinct.index(x) for x in inputs]
    gram = [[kernel(a, b) / (2 * strength) for b in distinct] for a in distinct]
    response = [[gram[i][j] for j in places] for i in places]
    slopes = duality.exact_slopes(response, [piece.hinge for piece in pieces])
    predict = _expansion(kernel, inputs, [-slope / (2 * strength) for slope in slopes])
    predictions = [predict(x) for x in distinct]
    if duality_gap(pieces, slopes, [predictions[place] for place in places]) != 0:
        raise Undecided("the solver's answer is not optimal")
    return predict


def _expansion(
    kernel: Kernel, inputs: Sequence[Input], coefficients: Sequence[Fraction]
) -> Predictor:
    if kernel is dot:
        w = [dot(coefficients, column) for column in zip(*inputs, strict=True)]
        return lambda x: Enclosure.of(dot(w, x))
    return lambda x: Enclosure.of(dot(coefficients, (kernel(centre, x) for centre in inputs)))


def _kernel(gram: Any) -> Kernel:
    if gram is None:
        return dot
    rows = read_rows(gram, "gram")
    if rows != tuple(zip(*rows, strict=True)) or not _is_semidefinite(rows):
        raise InputError("gram must be symmetric and positive semidefinite, in exact arithmetic.")

    def row_number(x: Input) -> int:
        if len(x) != 1:
            raise InputError("With a Gram matrix, each input is one row number, such as [0].")
        return whole(x[0], "A row number of gram", 0, len(rows) - 1)

    return lambda a, b: rows[row_number(a)][row_number(b)]


def _is_semidefinite(rows: duality.Rows) -> bool:
    while rows:
        (corner, *edge), *rest = rows
        if corner < 0 or (corner == 0 and any(edge)):
            return False
        rows = [
            [a - first * b / (corner or 1) for a, b in zip(row, edge, strict=True)]
            for first, *row in rest
        ]
    return True


# Examples 4, 5 and 7. Their optima are irrational, so they are enclosed in intervals.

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


# Example 6: the mean prediction of a base learner over all subsets of one size.

_MOST_FITS = 100_000
_LARGEST_SUBSET = 64


class ShrunkMean(Learner):
    """Predicts Σy / (number of samples + shrink) everywhere. The loss is absolute."""

    def __init__(self, shrink: object) -> None:
        self._shrink = positive(shrink, "shrink", or_zero=True)

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        mean = Enclosure.of(sum(sample.y for sample in samples) / (len(samples) + self._shrink))
        return lambda x: mean

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        return absolute_error(label, prediction)


class Subbagging(Learner):
    """Example 6: averages `base` over every subset of k samples. The loss is absolute."""

    def __init__(self, base: Learner, k: object) -> None:
        if not isinstance(base, Learner):
            raise InputError(f"base must be a learner of orders.bounds, not {shorten(base)}.")
        self._base, self._k = base, whole(k, "k", 2, _LARGEST_SUBSET)

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        subsets = math.comb(len(samples), self._k)
        if not 1 <= subsets <= _MOST_FITS:
            raise InputError(
                f"{len(samples)} samples have {subsets} subsets of size {self._k}. "
                f"Choose sizes that give from 1 to {_MOST_FITS}."
            )
        distinct = list(dict.fromkeys(samples))
        counts = Counter(combinations(sorted(map(distinct.index, samples)), self._k))
        members = [
            (self._train_base([distinct[index] for index in subset]), Fraction(copies, subsets))
            for subset, copies in counts.items()
        ]
        return lambda x: total(predict(x) * share for predict, share in members)

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        return absolute_error(label, prediction)

    def base_stability(self, space: SampleSpace) -> Fraction:
        """βₖ of the base learner's predictions, over every data set of a finite space."""
        samples = space.every_sample()
        if len(samples) ** self._k > _MOST_FITS:
            raise InputError(f"That is more than {_MOST_FITS} data sets. Use a smaller k or space.")
        inputs = {sample.x for sample in samples}
        widest = Fraction(0)
        for kept in product(samples, repeat=self._k - 1):  # the order of samples has no effect
            reduced = self._train_base(kept)
            for removed in samples:
                full = self._train_base([*kept, removed])
                widest = max(widest, *(abs(full(x) - reduced(x)).high for x in inputs))
        return widest

    def _train_base(self, samples: Sequence[Sample]) -> Predictor:
        return self._base.train(samples, Fraction(len(samples)))
