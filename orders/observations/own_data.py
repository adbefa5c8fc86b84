"""The user's own data sets, as trials."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from orders.fitting.estimator import Estimator, own_data_of
from orders.fitting.fits import Fit, FitFailed
from orders.frontends.known import known_width
from orders.objective import Objective
from orders.observations.subject import is_classifier
from orders.observations.trials import Domain, Trial
from orders.support.errors import InputError
from orders.support.rationals import rational

DataSet = tuple[np.ndarray, np.ndarray]
MOST_CELLS = 200_000
_MOST_CLASSES = 20
_FORM = "Give data as a list of pairs, such as data=[(X, y)]."


def read_data(given: Any) -> tuple[DataSet, ...]:
    """Copies, as dense arrays. y keeps its type, since it may name classes."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(_FORM)
    return tuple(_read(pair, number) for number, pair in enumerate(given, 1))


def _read(pair: Any, number: int) -> DataSet:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(_FORM)
    (X, y), title = pair, f"Data set {number}"
    try:
        is_large = np.prod(np.shape(X), dtype=float) > MOST_CELLS
        if not is_large:
            X, y = np.array(X.toarray() if hasattr(X, "toarray") else X, dtype=float), np.array(y)
    except (TypeError, ValueError) as error:
        raise InputError(f"{title} must have a table of numbers as X: {error}") from None
    if is_large:
        raise InputError(f"{title} has more than {MOST_CELLS:,} cells in X. Give a part of it.")
    if X.ndim != 2 or not X.size or y.ndim not in (1, 2) or len(y) != len(X):
        shapes = f"{X.shape} and {y.shape}"
        raise InputError(f"{title} needs one label a row, but X and y have the shapes {shapes}.")
    if y.dtype.kind == "O":
        y = y.astype(str if any(isinstance(each, str) for each in y.flat) else float)
    if not np.isfinite(X).all() or (y.dtype.kind == "f" and not np.isfinite(y).all()):
        raise InputError(f"{title} has a missing or infinite value. Drop those rows.")
    return X, y[:, 0] if y.shape[1:] == (1,) else y


def why_unsuited(estimator: Estimator, data: DataSet) -> str:
    """Why the data set is not for this solver, or nothing."""
    (X, y), objective = data, estimator.objective
    if y.shape[1:] != (() if estimator.tasks == 1 else (estimator.tasks,)):
        return f"y needs {estimator.tasks} column{'' if estimator.tasks == 1 else 's'}"
    if objective and X.shape[1] % objective.group_size:
        return f"its columns do not come in groups of {objective.group_size}"
    if (width := known_width(estimator.model)) and X.shape[1] != width:
        return f"X needs {width} columns"
    if is_classifier(estimator):
        is_fractional = y.dtype.kind == "f" and (y != y.round()).any()
        is_classes = 2 <= len(np.unique(y)) <= (2 if is_fractional else _MOST_CLASSES)
        return "" if is_classes else f"y needs from 2 to {_MOST_CLASSES} classes"
    if y.dtype.kind not in "biuf":
        return "y needs numbers"
    labels = [float(rational(label)) for label in estimator.labels or ()]
    return (
        "y has other labels than the objective" if labels and not np.isin(y, labels).all() else ""
    )


def own_trials(estimator: Estimator, domain: Domain) -> Iterator[Trial]:
    """For a classifier, each class against the rest."""
    for number, (X, y) in enumerate(own_data_of(estimator), 1):
        if why_unsuited(estimator, (X, y)):
            continue
        if domain.labels and is_classifier(estimator):
            classes, (low, high) = np.unique(y), domain.labels
            for chosen in classes[1:] if len(classes) == 2 else classes:
                yield Trial(X, np.where(y == chosen, high, low), own_data=number)
        else:
            yield Trial(X, y.astype(float), own_data=number)


def proposed_optimum(objective: Objective, X: np.ndarray, y: np.ndarray) -> Fit | None:
    """From cvxpy, where it can: among many columns our own search stops far short."""
    return _solved(objective, X.tobytes(), X.shape, y.tobytes(), y.shape)


@lru_cache(4)
def _solved(objective: Objective, X: bytes, size: Any, y: bytes, shape: Any) -> Fit | None:
    with contextlib.suppress(ImportError, InputError, FitFailed):
        from orders.fitting.convex_solver import solve

        return solve(objective, np.frombuffer(X).reshape(size), np.frombuffer(y).reshape(shape))
    return None
