"""Metamorphic relations: changes to the data or to its form, and what each must preserve."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np

from orders.fitting.fits import Feed, Fit, FitFailed, NotFinite
from orders.observations.subject import Subject, fit_arguments
from orders.observations.trials import LAYOUTS, Trial

# The five observations that change the data, each stated once.
#
# Each says what the second data set is, which weights the first fit implies there, and which pairs
# of fits its premise excludes.


@dataclass(frozen=True, eq=False)
class Change:
    """The second data set.

    Attributes:
        rows: its rows in the first fit's columns, at which that fit should predict the same.
        carry: the first fit's weights, as weights for this data set.
        unused: a column that the second fit must leave unselected for the two to be compared.
    """

    X: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    carry: Callable[[np.ndarray], np.ndarray] = lambda weights: weights
    unused: int | None = None


def is_unselected(fit: Fit, feature: int, X: np.ndarray, y: np.ndarray) -> bool:
    """Solvers leave dust such as 4e-17 on the columns that they do not use."""
    if fit.weights is None:
        return False
    effect = np.abs(fit.weights[feature]).max() * max(1, np.abs(X[:, feature]).max())
    return bool(effect <= 1e-6 * np.abs(y).max())


def _replace_unused_column(trial: Trial, first: Fit, group_size: int) -> Change | None:
    feature = trial.feature
    assert feature is not None
    X = trial.X.copy()
    X[:, feature] = trial.column
    if np.array_equal(X, trial.X) or not is_unselected(first, feature, trial.X, trial.y):
        return None
    return Change(X, trial.y, trial.X, unused=feature)


def _add_perfect_row(trial: Trial, first: Fit, group_size: int) -> Change:
    X = np.vstack([trial.X, np.asarray(trial.row)])
    label = first.respond(X[-1:]) if first.has_link else first.predict(X[-1:])
    return Change(X, np.concatenate([trial.y, label]), X)


def _add_zero_column(trial: Trial, first: Fit, group_size: int) -> Change:
    X = np.column_stack([trial.X, np.zeros((len(trial.X), group_size))])
    unused = None if first.weights is None else trial.X.shape[1]
    return Change(X, trial.y, trial.X, lambda w: np.concatenate([w, 0 * w[:group_size]]), unused)


def _reorder_columns(trial: Trial, first: Fit, group_size: int) -> Change:
    order = np.asarray(trial.order)
    return Change(np.ascontiguousarray(trial.X[:, order]), trial.y, trial.X, lambda w: w[order])


def _duplicate_columns(trial: Trial, first: Fit, group_size: int) -> Change:
    # Twins' weights are added by predicting: how a solver splits them is only a tie-break.
    X = np.hstack([trial.X, trial.X])
    return Change(X, trial.y, trial.X, lambda w: np.concatenate([w, 0 * w]))


CHANGES: dict[str, Callable[[Trial, Fit, int], Change | None]] = {
    "unused-column": _replace_unused_column,
    "perfect-row": _add_perfect_row,
    "zero-column": _add_zero_column,
    "column-order": _reorder_columns,
    "duplicates": _duplicate_columns,
}

# What a trial holds for an observation, besides plain X and y.
NEEDS: dict[str, tuple[str, ...]] = {
    "unused-column": ("feature", "column"),
    "perfect-row": ("row",),
    "column-order": ("order",),
    "scaling": ("units",),
    "sparse-input": ("layout",),
    "sample-weights": ("sample_weight",),
    "second-fit": ("earlier_X", "earlier_y"),
}


def aimed_at_unused_column(
    trial: Trial, fit: Callable[[np.ndarray, np.ndarray], Fit]
) -> list[Trial]:
    """Versions of a drawn trial that are likelier to meet the premise, in the order to try them.

    A drawn column is often selected once it is put in. A negated one seldom is, and not even ridge
    selects one that is orthogonal to the residual.
    """
    X, y, feature = trial.X.copy(), trial.y, trial.feature or 0
    first = fit(X, y)
    if unused := [j for j in range(X.shape[1]) if is_unselected(first, j, X, y)]:
        feature = unused[feature % len(unused)]
    else:
        X[:, feature] = 0
        first = fit(X, y)
    drawn = np.asarray(trial.column)
    residual = np.nan_to_num(y - first.predict(X)).clip(-1e9, 1e9).round(9).reshape(len(X), -1)
    orthogonal = (drawn - residual @ np.linalg.pinv(residual) @ drawn).round(8) + 0.0
    columns = (drawn, 0 - X[:, feature], orthogonal, np.zeros(len(X)), np.ones(len(X)))
    return [replace(trial, X=X, feature=feature, column=column) for column in columns]


# The three observations that keep the problem, and change how the solver is given it.

FED = ("sparse-input", "sample-weights", "second-fit")


def feed_of(trial: Trial) -> Feed:
    if trial.earlier_X is None or trial.earlier_y is None:
        return Feed(trial.layout, trial.sample_weight)
    return Feed(earlier=(trial.earlier_X, trial.earlier_y))


def plain_data(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    """The same problem with no feed: a whole-number weight is that many copies of its row."""
    if trial.sample_weight is None:
        return trial.X, trial.y
    counts = trial.sample_weight.astype(int)
    return trial.X.repeat(counts, axis=0), trial.y.repeat(counts, axis=0)


def accepted_layouts(subject: Subject) -> tuple[str, ...]:
    return tuple(layout for layout in LAYOUTS if not why_not_sparse(subject, layout))


def why_not_sparse(subject: Subject, layout: str = LAYOUTS[-1]) -> str:
    return _refusal(subject, Feed(layout)) if find_spec("scipy") else "scipy is not installed"


def accepts_weights(subject: Subject) -> bool:
    return not why_no_weights(subject)


def why_no_weights(subject: Subject) -> str:
    if "sample_weight" not in fit_arguments(subject.estimator):
        return "its fit has no such argument"
    return _refusal(subject, Feed(sample_weight=np.ones(len(subject.probe.X))))


def accepts_second_fit(subject: Subject) -> bool:
    """Only a stated refusal counts: any other exception here is the fault that is looked for."""
    probe = subject.probe
    try:
        subject.fit(probe.X, probe.y, Feed(earlier=(probe.X, probe.y)))
    except FitFailed as failure:
        return not isinstance(failure.__cause__, NotImplementedError)
    return True


def _refusal(subject: Subject, feed: Feed) -> str:
    """The probe is not square, so code that takes a sparse matrix for an array fails on it."""
    try:
        subject.fit(subject.probe.X, subject.probe.y, feed)
    except FitFailed as failure:
        return "" if isinstance(failure, NotFinite) else str(failure)
    return ""
