"""Lassos that are wrong only on scaled, sparse, weighted or second fits."""

import numpy as np
from scipy import sparse

from orders import Estimator
from tests.orders.observations.solvers import ALPHA, descent

OBJECTIVE = "sum_squares(X@w + intercept - y)/(2*n) + alpha*norm1(w)"


class Sound:
    """Each step is a method, for a subclass to get wrong."""

    def __init__(self, alpha=ALPHA):
        self.alpha = alpha

    def fit(self, X, y, sample_weight=None):
        self.was_sparse = sparse.issparse(X)
        X = self.dense(X) if self.was_sparse else X
        shares = np.ones(len(y)) if sample_weight is None else self.shares(sample_weight)
        centre, level = self.means(X, y, shares)
        root = np.sqrt(shares)
        self.coef_ = self.solve((X - centre) * root[:, None], (y - level) * root)
        self.intercept_ = level - centre @ self.coef_
        return self

    def dense(self, X):
        return X.toarray()

    def shares(self, weights):
        return weights / weights.mean()

    def means(self, X, y, shares):
        # Centring on the first row first keeps a constant column at exactly 0.
        first = X[np.argmax(shares > 0)]
        return first + np.average(X - first, 0, shares), np.average(y, 0, shares)

    def solve(self, X, y):
        sizes, size = np.abs(X).max(axis=0), np.abs(y).max() or 1
        sizes[sizes == 0] = 1
        alphas = self.alpha / sizes / size
        return descent(X / sizes, y / size, alphas, passes=1000, stop=1e-7) * size / sizes


class DropsSmallColumns(Sound):
    def solve(self, X, y):
        return super().solve(X * (np.linalg.norm(X, axis=0) > 1e-3), y)


class DropsRelativelySmallColumns(Sound):
    def solve(self, X, y):
        norms = np.linalg.norm(X, axis=0)
        return super().solve(X * (norms > 1e-6 * norms.max()), y)


class ZeroesSmallWeights(Sound):
    def solve(self, X, y):
        w = super().solve(X, y)
        return w * (np.abs(w) > 1e-7)


class ClipsWeights(Sound):
    def solve(self, X, y):
        return super().solve(X, y).clip(-1e6, 1e6)


class SparseIsNotCentred(Sound):
    def means(self, X, y, shares):
        centre, level = super().means(X, y, shares)
        return centre * (not self.was_sparse), level


class SparseMeanSkipsZeros(Sound):
    def means(self, X, y, shares):
        centre, level = super().means(X, y, shares)
        return X.sum(0) / np.maximum((X != 0).sum(0), 1) if self.was_sparse else centre, level


class SparseLosesItsLastEntry(Sound):
    def dense(self, X):
        X.data[-1:] = 0
        return X.toarray()


class RowFormatLosesSigns(Sound):
    def dense(self, X):
        return np.abs(X.toarray()) if X.format == "csr" else X.toarray()


class SparseEmptyColumnShifts(Sound):
    def dense(self, X):
        X = X.toarray()
        return X[:, np.argsort(~X.any(axis=0), kind="stable")]


class IgnoresWeights(Sound):
    def shares(self, weights):
        return np.ones(len(weights))


class SquaresWeights(Sound):
    def shares(self, weights):
        return super().shares(weights**2)


class DoesNotNormaliseWeights(Sound):
    def shares(self, weights):
        return weights


class TakesZeroWeightForOne(Sound):
    def shares(self, weights):
        return super().shares(np.maximum(weights, 1))


class CentresWithoutWeights(Sound):
    def means(self, X, y, shares):
        return super().means(X, y, np.ones(len(y)))


class KeepsItsMeans(Sound):
    def means(self, X, y, shares):
        return vars(self).setdefault("kept", super().means(X, y, shares))


class KeepsItsSupport(Sound):
    def solve(self, X, y):
        return super().solve(X * (getattr(self, "coef_", 1) != 0), y)


class DividesAlphaAgain(Sound):
    def solve(self, X, y):
        w = super().solve(X, y)
        self.alpha /= len(y)
        return w


class KeepsWeightsOfIdleColumns(Sound):
    def solve(self, X, y):
        return np.where(X.any(axis=0), super().solve(X, y), getattr(self, "coef_", 0))


WRONG = {
    "scaling": [DropsSmallColumns, DropsRelativelySmallColumns, ZeroesSmallWeights, ClipsWeights],
    "sparse-input": [
        SparseIsNotCentred,
        SparseMeanSkipsZeros,
        SparseLosesItsLastEntry,
        RowFormatLosesSigns,
        SparseEmptyColumnShifts,
    ],
    "sample-weights": [
        IgnoresWeights,
        SquaresWeights,
        DoesNotNormaliseWeights,
        TakesZeroWeightForOne,
        CentresWithoutWeights,
    ],
    "second-fit": [KeepsItsMeans, KeepsItsSupport, DividesAlphaAgain, KeepsWeightsOfIdleColumns],
}


def declared(kind):
    return Estimator(kind(), objective=OBJECTIVE)
