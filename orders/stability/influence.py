"""What leaving out one row does: to its own loss, and to the selected features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from orders.data.dataset import Dataset
from orders.fitting.estimator import Estimator
from orders.fitting.fits import Fit, FitFailed, Refused, guarded
from orders.fitting.solver import Solver
from orders.stability.labels import Labels, labels_for
from orders.support.errors import InputError

# A weight's effect, as a share of the labels' spread. Rounding leaves 4e-17 on unselected twins,
# and a dense weight that passes near 0 should not count as leaving.
_UNSELECTED, _SELECTED = 1e-12, 1e-8


class Baseline(NamedTuple):
    """The fit on all rows."""

    losses: np.ndarray
    weights: np.ndarray | None


@dataclass
class Influence:
    """Results for some rows, which count from 0."""

    rows: Sequence[int] | np.ndarray = ()
    gaps: Sequence[float] | np.ndarray = ()
    flips: dict[int, tuple[list[int], list[int]]] = field(default_factory=dict)  # entered, left
    unconverged: list[int] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)


class Study:
    """One algorithm on one data set. It pickles, to travel to joblib's workers."""

    def __init__(self, solver: Solver, data: Dataset) -> None:
        self.solver, self.X = solver, data.X
        own = _own_classes(solver, data)
        self.is_multiclass = own is not None and len(np.unique(own)) > 2
        labels = Labels(data.y) if self.is_multiclass else labels_for(solver, data)
        self.y, self.notes = labels.values, labels.notes
        self._fitted_labels = self.y if own is None else own
        self.loss_text = solver.loss.formula
        if self.is_multiclass:
            self.loss_text = _multiclass_loss(solver)
        spread = np.ptp(self.y) or np.abs(self.y).max() or 1.0
        sizes = np.ptp(data.X, axis=0)
        self._units = np.where(sizes > 0, sizes, np.abs(data.X[0])) / spread

    def fit(self, without: int | None = None) -> Fit:
        kept = np.ones(len(self.y), dtype=bool)
        kept[[] if without is None else without] = False
        return self.solver.fit(self.X[kept], self._fitted_labels[kept])

    def losses(self, fit: Fit, rows: slice) -> np.ndarray:
        if self.is_multiclass:
            classes = self._fitted_labels[rows]
            return guarded(lambda: _misses(fit.result, self.X[rows], classes), self.X.size)[0]
        return self.solver.loss(self.y[rows], fit.predict(self.X[rows]))

    def weights(self, fit: Fit) -> np.ndarray | None:
        """One size a feature, or None for a model without linear weights."""
        weights = fit.weights
        if weights is None and np.shape(getattr(fit.result, "coef_", ()))[-1:] == self.X.shape[1:]:
            weights = np.transpose(fit.result.coef_)
        return None if weights is None else np.abs(weights).reshape(len(weights), -1).max(axis=1)

    def flips(
        self, rows: Sequence[int] | np.ndarray, before: np.ndarray, after: np.ndarray
    ) -> dict[int, tuple[list[int], list[int]]]:
        """`after` has the weights without each of the rows."""
        before, after = np.abs(before) * self._units, np.abs(after) * self._units
        entered = (before <= _UNSELECTED) & (after > _SELECTED)
        left = (before > _SELECTED) & (after <= _UNSELECTED)
        flips: dict[int, tuple[list[int], list[int]]] = {}
        for side, changes in enumerate((entered, left)):
            places, features = np.nonzero(changes)
            for row, feature in zip(np.take(rows, places).tolist(), features.tolist(), strict=True):
                flips.setdefault(row, ([], []))[side].append(feature)
        return flips

    def refit(self, row: int, baseline: Baseline) -> Influence:
        try:
            fit = self.fit(without=row)
            gap = abs(self.losses(fit, slice(row, row + 1))[0] - baseline.losses[row])
        except FitFailed as failure:
            return Influence(failures={row: str(failure)})
        found = Influence([row], [gap], unconverged=[] if fit.converged else [row])
        weights = self.weights(fit)
        if weights is not None and baseline.weights is not None:
            found.flips = self.flips([row], baseline.weights, weights[None])
        return found


def _own_classes(solver: Solver, data: Dataset) -> np.ndarray | None:
    """A classifier is fitted on the data's own labels, which its settings may name."""
    algorithm = solver.algorithm
    if not (isinstance(algorithm, Estimator) and hasattr(algorithm.model, "predict")):
        return None
    if algorithm.labels is None or data.y.ndim > 1 or Estimator(algorithm.model).labels is None:
        return None
    if data.classes:
        return np.array(data.classes)[data.y.astype(int)]
    is_whole = (data.y == np.round(data.y)).all() and np.abs(data.y).max() < 2**53
    return data.y.astype(int) if is_whole else None


def _multiclass_loss(solver: Solver) -> str:
    model = getattr(solver.algorithm, "model", None)
    if solver.algorithm.loss != Estimator(model).loss:
        raise InputError("--loss needs one score, and so at most two classes. Drop it.")
    if hasattr(model, "predict_proba"):
        return "1 - the probability of the row's class"
    return "1 for a wrong class, else 0"


def _misses(model: Any, X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    if not hasattr(model, "predict_proba"):
        return (model.predict(X) != classes).astype(float)
    is_own = np.asarray(model.classes_) == classes[:, None]
    misses = 1 - (model.predict_proba(X) * is_own).sum(axis=1)
    if not np.isfinite(misses).all():
        raise Refused("it predicted NaN")
    return misses
