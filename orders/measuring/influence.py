"""The influence of one row on a fit: on its loss, and on the features that it selects."""

import copy
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from orders.data.arrays import as_frame
from orders.data.dataset import Dataset, listing
from orders.fitting.estimator import Estimator, has_fallback_loss
from orders.fitting.fits import Feed, Fit, FitFailed, Refused, guarded
from orders.fitting.solver import Solver
from orders.support.errors import InputError, option, shorten

# The data's labels as an algorithm wants them.


class Labels(NamedTuple):
    values: np.ndarray
    notes: tuple[str, ...] = ()


def labels_for(solver: Solver, data: Dataset) -> Labels:
    """Classes that are not in the algorithm's label set are mapped onto it, in order."""
    if len(data.targets) != solver.tasks:
        raise InputError(
            f"{solver.name} has {solver.tasks} task(s), and the data has {len(data.targets)} "
            "target(s). Give --target once for each task, and set their number with --tasks."
        )
    allowed = solver.labels
    if not data.classes and (allowed is None or np.isin(data.y, allowed).all()):
        return Labels(data.y)
    allowed = np.array([-1.0, 1.0]) if allowed is None else allowed
    present, codes = np.unique(data.y, return_inverse=True)
    names = [data.classes[int(code)] if data.classes else f"{code:g}" for code in present]
    if len(present) != len(allowed):
        wanted = "numbers or 2" if solver.labels is None else len(allowed)
        raise InputError(
            f"{solver.name} needs {wanted} classes here, and {shorten(data.targets[0])} has "
            f"{len(present)}: {listing(names)}. Choose another target, or merge or drop classes."
        )
    pairs = [f"{name[:30]} as {label:g}" for name, label in zip(names, allowed, strict=True)]
    return Labels(allowed[codes].reshape(data.y.shape), (f"Read the labels {listing(pairs)}.",))


# Which features a fitted model uses, and with what weights.

# A weight's effect, as a share of the labels' spread. Rounding leaves 4e-17 on unselected twins,
# and a dense weight that passes near 0 should not count as leaving.
UNSELECTED, BETWEEN, SELECTED = 1e-12, 1e-10, 1e-8
_WRAPPED = ("best_estimator_", "regressor_")


class Selection(NamedTuple):
    """A weight is the last step's own, or NaN where the model shows only that it uses the feature.

    The other fields are for a model of several steps.

    Attributes:
        strengths: the standardised weights, or a selector's scores, or NaN if it has none.
        columns: the features' values on the rows that were fitted.
        obstacle: why its selections cannot be trusted, however often they recur.
        is_linear: whether the strengths come from weights, if only those inside a selector.
    """

    names: tuple[str, ...]
    weights: np.ndarray
    effects: np.ndarray
    strengths: np.ndarray | None = None
    columns: Any = None
    obstacle: str = ""
    is_linear: bool = True

    @property
    def is_selected(self) -> np.ndarray:
        return self.effects > BETWEEN

    def aligned(self, values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        """Its values for these features. An encoder makes fewer where a category is left out."""
        if names == self.names:
            return values
        by_name = dict(zip(self.names, values.tolist(), strict=True))
        return np.array([by_name.get(name, 0.0) for name in names])


def largest_of_each(weights: np.ndarray) -> np.ndarray:
    """One weight a feature, from features by classes or by tasks."""
    table = weights.reshape(len(weights), -1)
    return table[np.arange(len(table)), np.abs(table).argmax(axis=1)]


def is_bare_selector(model: Any) -> bool:
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    return hasattr(last, "get_support") and not hasattr(model, "predict")


def is_composite(model: Any) -> bool:
    """For a fitted model: whether `read_selection` has steps to follow."""
    has_parts = hasattr(model, "get_support") or hasattr(model, "label_binarizer_")
    return has_parts or _steps(model)[0] is not model


def read_selection(model: Any, features: Sequence[str], X: Any) -> Selection | None:
    """Follow the fitted rows through a pipeline. The features are those of its last encoder."""
    names, kept, columns, obstacle = tuple(features), np.arange(len(features)), X, ""
    *transformers, last = _steps(model)
    scores, is_linear = None, False
    if hasattr(last, "get_support"):
        # One that predicts, as RFE does, has a model of the features that it keeps.
        transformers.append(last)
        last = getattr(last, "estimator_", None) if hasattr(last, "predict") else None
    for step in transformers:
        before = X
        if hasattr(step, "get_support"):
            is_kept = np.asarray(step.get_support())
            X = step.transform(X) if hasattr(step, "transform") else np.asarray(X)[:, is_kept]
            kept, scores = kept[is_kept], _scores(step, before)
            is_linear = hasattr(getattr(step, "estimator_", None), "coef_")
            continue
        if not hasattr(step, "transform"):  # It resamples the rows.
            continue
        X = step.transform(X)
        given = [names[at] for at in kept]
        made = _names_out(step, given, before, X)
        if made is None or _learns_components(step):
            obstacle = (
                f"{type(step).__name__} makes features that need not be the same from one half to "
                "the next. Audit the model without it, or name fixed ones by get_feature_names_out"
            )
        if made != given:
            made = made or [f"{type(step).__name__}[{place}]" for place in range(X.shape[1])]
            names, kept, scores = tuple(made), np.arange(len(made)), None
        columns = X if len(kept) == len(names) else columns
    found = _weights(last, len(kept))
    if found is None and scores is None:
        return None
    weights, effects, strengths = np.zeros((3, len(names)))
    if found is None:
        weights[kept], effects[kept], strengths[kept] = np.nan, 1, scores
        selectors = [step for step in transformers if hasattr(step, "get_support")]
        if all(hasattr(step, "variances_") for step in selectors):
            obstacle = "the selector goes by variance alone, and never looks at the labels"
    else:
        means, spreads = moments(X)
        sizes = np.abs(found) * np.hypot(spreads, 1e-6 * means)  # A constant may have a weight.
        weights[kept], strengths[kept] = found, found * spreads
        effects[kept] = sizes / (sizes.max(initial=0) or 1)
    return Selection(
        names, weights, effects, strengths, columns, obstacle, is_linear or found is not None
    )


def moments(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The columns' means and standard deviations, in an array, a frame or a sparse matrix."""
    if not hasattr(X, "toarray"):
        X = np.asarray(X, dtype=float)
        return X.mean(axis=0), X.std(axis=0)
    means, squares = (np.ravel(each.mean(axis=0)) for each in (X, X.multiply(X)))
    return means, np.sqrt(np.maximum(squares - means**2, 0))


def as_dense(X: Any) -> np.ndarray:
    return np.asarray(X.toarray() if hasattr(X, "toarray") else X, dtype=float)


def _steps(model: Any) -> list[Any]:
    for name in (*_WRAPPED, "estimator_") if hasattr(model, "inlier_mask_") else _WRAPPED:
        if hasattr(model, name):
            return _steps(getattr(model, name))
    if not hasattr(model, "steps"):
        return [model]
    parts = [step for _, step in model.steps if step is not None and not isinstance(step, str)]
    return [inner for step in parts for inner in _steps(step)]


def _weights(model: Any, width: int) -> np.ndarray | None:
    parts = getattr(model, "estimators_", None) if hasattr(model, "label_binarizer_") else [model]
    # There may be one part a class, against the rest.
    found: list[Any] = [getattr(part, "coef_", None) for part in parts or ()]
    if not found or any(np.shape(each)[-1:] != (width,) for each in found):
        return None
    return largest_of_each(np.vstack(list(map(as_dense, found))).T)


def _scores(selector: Any, X: Any) -> np.ndarray:
    """How a selector ranks the features that it keeps, above 0. NaN if it does not."""
    is_kept, model = np.asarray(selector.get_support()), getattr(selector, "estimator_", None)
    for among in (np.arange(len(is_kept)), np.flatnonzero(is_kept)):  # RFE refits on those kept.
        scores = getattr(selector, "scores_", getattr(model, "feature_importances_", None))
        if (weights := _weights(model, len(among))) is not None:
            scores = np.abs(weights) * moments(X)[1][among]
        if scores is not None and np.shape(scores) == among.shape:
            ranks = np.unique(np.nan_to_num(scores, nan=-np.inf), return_inverse=True)[1]
            return 1.0 + ranks[is_kept[among]]
    return np.full(is_kept.sum(), np.nan)


def _names_out(step: Any, names: list[str], before: Any, after: Any) -> list[str] | None:
    """None if it does not say what it makes, and does more than rescale each column."""
    try:
        given = None if hasattr(step, "feature_names_in_") else np.array(names, dtype=object)
        return list(map(str, step.get_feature_names_out(given)))
    except Exception:  # It is the user's code.
        return names if _keeps_order(before, after) else None


def _keeps_order(before: Any, after: Any) -> bool:
    """Whether each column that comes out rises or falls with the one that went in."""
    if np.shape(before) != np.shape(after):
        return False
    try:
        old, new = as_dense(before), as_dense(after)
    except (TypeError, ValueError):
        return False
    order = np.argsort(old, axis=0)
    steps = np.diff(np.take_along_axis(new, order, 0), axis=0)
    steps[np.isnan(np.take_along_axis(old, order, 0)[1:])] = 0  # An imputer fills these in.
    return bool(((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).all())


def _learns_components(step: Any) -> bool:
    """As PCA does. scikit-learn numbers such outputs by a mixin."""
    parts = [step, *(step.get_params().values() if hasattr(step, "get_params") else ())]
    kinds = {kind.__name__ for part in parts for kind in type(part).__mro__}
    return "ClassNamePrefixFeaturesOutMixin" in kinds


# What leaving out one row does: to its own loss, and to the selected features.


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


# How steady a selection is: without each row, and across halves of the rows.

Flips = Mapping[int, tuple[list[int], list[int]]]


def kept_shares(selection: Selection, flips: Flips, fits: int) -> np.ndarray:
    """For each feature, the share of the leave-one-out fits that select it."""
    entered, left = (
        np.bincount(
            [at for sides in flips.values() for at in sides[side]], None, len(selection.names)
        )
        for side in (0, 1)
    )
    return (fits * selection.is_selected + entered - left) / fits


def substitutes(flips: Flips) -> dict[int, list[int]]:
    """For each feature that leaves, those that enter in the same fits, the most frequent first."""
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for _, (entered, left) in sorted(flips.items()):
        for feature in left:
            counts[feature].update(entered)
    return {feature: [other for other, _ in seen.most_common()] for feature, seen in counts.items()}


def nogueira_index(selections: np.ndarray) -> float | None:
    """Definition 4 of Nogueira, Sechidis and Brown (JMLR 18, 2018), for one selection a row.

    It is 1 if all agree, and 0 on average for random ones. It is undefined where every fit selects
    every feature, or none.
    """
    density = selections.mean() if len(selections) > 1 else 0
    if density in (0, 1):
        return None
    return float(1 - selections.var(axis=0, ddof=1).mean() / (density * (1 - density)))
