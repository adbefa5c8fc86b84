"""Examples 1, 2, 3 and 8. Their penalties are quadratic, so their optima are exact fractions."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from orders.bounds import duality
from orders.bounds.duality import Hinge, Piece, PiecewiseLinear, duality_gap, margin_hinge
from orders.bounds.enclosures import Enclosure
from orders.bounds.spaces import (
    Input,
    Learner,
    Predictor,
    Sample,
    absolute_error,
    dot,
    read_row,
    read_rows,
)
from orders.formula.reals import Undecided
from orders.support.errors import InputError
from orders.support.rationals import positive, whole

Kernel = Callable[[Input, Input], Fraction]
_ZERO, _ONE = Fraction(0), Fraction(1)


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
