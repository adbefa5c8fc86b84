"""What leaving out one row does: to its own loss, and to the selected features."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from orders.data.arrays import as_frame
from orders.data.dataset import Dataset
from orders.fitting.estimator import Estimator, has_fallback_loss
from orders.fitting.fits import Feed, Fit, FitFailed, Refused, guarded
from orders.fitting.solver import Solver
from orders.measuring.labels import Labels, labels_for
from orders.measuring.selection import (
    SELECTED,
    UNSELECTED,
    Selection,
    as_dense,
    is_bare_selector,
    is_composite,
    largest_of_each,
    read_selection,
)
from orders.support.errors import InputError, option


class Baseline(NamedTuple):
    """The fit on all rows. A loss is NaN for a selector, which predicts nothing."""

    losses: np.ndarray
    selection: Selection | None


@dataclass
class Influence:
    """Results for some rows, which count from 0. `losses` are their own, when left out."""

    rows: Sequence[int] | np.ndarray = ()
    losses: Sequence[float] | np.ndarray = ()
    flips: dict[int, tuple[list[int], list[int]]] = field(default_factory=dict)  # entered, left
    unconverged: list[int] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)


def prepares_its_data(solver: Solver) -> bool:
    """Whether it may take words or missing values: a pipeline, or a model that says so."""
    if not isinstance(solver.algorithm, Estimator) or not hasattr(solver.algorithm.model, "fit"):
        return False
    if any(hasattr(part, "transform") for part in solver.algorithm.settings.values()):
        return True
    try:
        return bool(solver.algorithm.model.__sklearn_tags__().input_tags.allow_nan)
    except Exception:
        return False


class Study:
    """One algorithm on one data set. It pickles, to travel to joblib's workers."""

    def __init__(self, solver: Solver, data: Dataset) -> None:
        self.solver, self.data, self.X = solver, data, data.X
        self.is_selector = is_bare_selector(getattr(solver.algorithm, "model", None))
        own = _own_classes(solver, data, self.is_selector)
        self.is_multiclass = own is not None and len(np.unique(own)) > 2
        keeps_labels = self.is_multiclass or (self.is_selector and own is not None)
        labels = Labels(data.y) if keeps_labels else labels_for(solver, data)
        self.y, self.notes = labels.values, labels.notes
        self.has_classes = self.y.ndim == 1 and (bool(data.classes) or solver.labels is not None)
        self._fitted_labels = self.y if own is None else own
        self.loss_text = solver.loss.formula
        if self.is_multiclass and not self.is_selector:
            self.loss_text = _multiclass_loss(solver)
        elif not self.is_selector:
            self.notes = (*self.notes, *_loss_notes(solver))
        spread = np.ptp(self.y) or np.abs(self.y).max() or 1.0
        self.ranges = _ranges(data.X)
        self.units = np.where(self.ranges > 0, self.ranges, np.abs(data.X[0])) / spread
        self.frame = None
        kinds = (
            {*data.types.values()} if data.types.keys() >= {*data.features} else {np.dtype(float)}
        )
        self.is_float32 = np.result_type(*kinds) == np.float32
        if data.has_float32_labels and own is None and self.y is data.y:
            self._fitted_labels = self.y.astype(np.float32)
        if self.needs_frame:
            self.use_frame()

    @cached_property
    def groups(self) -> np.ndarray:
        """Each row's, counted from 0. Unless the data say otherwise, each row is its own."""
        if self.data.groups is None:
            return np.arange(len(self.y))
        return np.unique(self.data.groups.codes, return_inverse=True)[1]

    def first_of_groups(self, rows: Sequence[int]) -> list[int]:
        """One fit leaves out a whole group, and goes by its first row."""
        if self.data.groups is None:
            return list(rows)
        return sorted({*rows} & {*np.unique(self.groups, return_index=True)[1].tolist()})

    def tighter(self) -> "Study":
        """With a solver that stands in for the exact optimum."""
        tight = copy.copy(self)
        tight.solver = self.solver.tighter(self.X.size)
        return tight

    @property
    def needs_frame(self) -> bool:
        if self.data.words or np.isnan(self.ranges).any():
            return True
        if self.data.frame is None or not prepares_its_data(self.solver):
            return False
        return any(kind.name == "category" for kind in self.data.frame.dtypes)

    def use_frame(self) -> None:
        self.frame = as_frame(self.data)

    def _inputs(self, rows: np.ndarray | slice) -> Any:
        if self.frame is not None:
            return self.frame.iloc[rows]
        return self.X[rows].astype(np.float32) if self.is_float32 else self.X[rows]

    def fit(self, rows: np.ndarray | slice = slice(None)) -> Fit:
        model = getattr(self.solver.algorithm, "model", None)
        is_pipeline = hasattr(model, "steps") and hasattr(model, "predict")
        feed = Feed(
            as_is=self.is_selector or is_pipeline or self.frame is not None,
            by_coef=type(model).__module__.startswith("sklearn.linear_model"),
        )
        if self.is_float32 and self.frame is None:
            feed = replace(feed, convert=lambda X, y: (X.astype(np.float32), y, None))
        return self.solver.fit(self._inputs(rows), self._fitted_labels[rows], feed)

    def losses(self, fit: Fit, rows: np.ndarray | slice) -> np.ndarray:
        inputs = self._inputs(rows)
        if self.is_selector:
            return np.full(len(inputs), np.nan)
        if self.is_multiclass:
            classes = self._fitted_labels[rows]
            return guarded(lambda: _misses(fit.result, inputs, classes), self.X.size)[0]
        # Weights may miss a link, or a step that is linear only on the rows that were probed.
        predict = fit.respond if fit.method else fit.predict
        return self.solver.loss(self.y[rows], predict(inputs))

    def selection(self, fit: Fit, rows: np.ndarray | slice = slice(None)) -> Selection | None:
        """For a fit on these rows. None for a model with neither weights nor `get_support`."""
        if self.frame is not None or is_composite(fit.result):
            read = partial(
                read_selection, fit.result, self.data.features, self._inputs(rows).copy()
            )
            return guarded(read, self.X.size)[0]
        weights, stated = fit.weights, getattr(fit.result, "coef_", ())
        if weights is None and np.shape(stated)[-1:] == self.X.shape[1:]:
            weights = as_dense(stated).T
        return None if weights is None else self.linear_selection(largest_of_each(weights))

    def linear_selection(self, weights: np.ndarray) -> Selection:
        return Selection(self.data.features, weights, np.abs(weights) * self.units)

    def refit(self, row: int, baseline: Baseline) -> Influence:
        """Without the row and the rest of its group."""
        is_out = self.groups == self.groups[row]
        rows, rest = np.flatnonzero(is_out), np.flatnonzero(~is_out)
        try:
            fit = self.fit(rest)
            losses, after = self.losses(fit, rows), self.selection(fit, rest)
        except FitFailed as failure:
            return Influence(failures={row: str(failure)})
        found = Influence(rows, losses, unconverged=[] if fit.converged else [row])
        if after is not None and (before := baseline.selection) is not None:
            changes = flips([row], before.effects, after.aligned(after.effects, before.names)[None])
            found.flips = dict.fromkeys(rows.tolist(), changes[row]) if changes else {}
        return found


def flips(
    rows: Sequence[int] | np.ndarray, before: np.ndarray, after: np.ndarray
) -> dict[int, tuple[list[int], list[int]]]:
    """`after` has the features' effects without each of the rows."""
    if min(before.min(), after.min()) > UNSELECTED:  # as for ridge
        return {}
    entered = after > np.where(before <= UNSELECTED, SELECTED, np.inf)
    left = after <= np.where(before > SELECTED, UNSELECTED, -np.inf)
    found: dict[int, tuple[list[int], list[int]]] = {}
    for side, changes in enumerate((entered, left)):
        places, features = np.divmod(np.flatnonzero(changes), len(before))
        for row, feature in zip(np.take(rows, places).tolist(), features.tolist(), strict=True):
            found.setdefault(row, ([], []))[side].append(feature)
    return found


def _ranges(X: np.ndarray) -> np.ndarray:
    """numpy reduces short rows slowly, so they are first laid end to end, 16 at a time."""
    height, width = X.shape
    if height < 256 or not X.flags.c_contiguous:
        return np.ptp(X, axis=0)
    long = X[: height - height % 16].reshape(-1, 16 * width)
    ends = [long.min(axis=0).reshape(16, width), long.max(axis=0).reshape(16, width), X[-16:]]
    return np.ptp(np.vstack(ends), axis=0)


def _own_classes(solver: Solver, data: Dataset, is_selector: bool) -> np.ndarray | None:
    """A classifier is fitted on the data's own labels, which its settings may name."""
    algorithm = solver.algorithm
    if is_selector and data.classes:
        return np.array(data.classes)[data.y.astype(int)]
    if not (isinstance(algorithm, Estimator) and hasattr(algorithm.model, "predict")):
        return None
    if algorithm.labels is None or data.y.ndim > 1 or Estimator(algorithm.model).labels is None:
        return None
    if data.classes:
        return np.array(data.classes)[data.y.astype(int)]
    is_whole = (data.y == np.round(data.y)).all() and np.abs(data.y).max() < 2**53
    return data.y.astype(int) if is_whole else None


def _loss_notes(solver: Solver) -> list[str]:
    if not (isinstance(solver.algorithm, Estimator) and has_fallback_loss(solver.algorithm)):
        return []
    return [
        f"{solver.name} is a classifier, and its rows are scored by {solver.loss.formula}, which "
        f"may not be the loss that it minimises. {option('--loss', 'loss=')} gives another."
    ]


def _multiclass_loss(solver: Solver) -> str:
    model = getattr(solver.algorithm, "model", None)
    if solver.algorithm.loss != Estimator(model).loss:
        raise InputError(
            f"{option('--loss', 'loss=')} needs one score, and so at most two classes. Drop it."
        )
    if hasattr(model, "predict_proba"):
        return "1 - the probability of the row's class"
    return "1 for a wrong class, else 0"


def _misses(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    if not hasattr(model, "predict_proba"):
        return (model.predict(X) != classes).astype(float)
    is_own = np.asarray(model.classes_) == classes[:, None]
    misses = 1 - (model.predict_proba(X) * is_own).sum(axis=1)
    if not np.isfinite(misses).all():
        raise Refused("it predicted NaN")
    return misses
