"""Data that is already in memory: arrays, nested lists and data frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from orders.data.dataset import (
    Dataset,
    choose_columns,
    complete_rows,
    encode_classes,
)
from orders.support.errors import InputError, shorten


def from_arrays(data: Any, target: Any, ignore: Sequence[str], drop_missing: bool) -> Dataset:
    """Columns without names are called x1, x2, and so on. Rows are matched by position."""
    cells = _array(data, "The data")
    if cells.ndim != 2:
        raise InputError("The data must be a table, with one row a sample, or a file's path.")
    default_names = (f"x{place + 1}" for place in range(cells.shape[1]))
    names = [str(name) for name in getattr(data, "columns", default_names)]
    named = _column_names(target, names, len(cells))
    features, labelled = choose_columns(names, named, ignore)
    labels = cells[:, labelled] if named else _labels(target, len(cells))
    targets = [names[index] for index in labelled] or _label_names(target, labels.shape[1])
    kept = [names[index] for index in features]
    X = _numbers(cells if len(kept) == len(names) else cells[:, features], kept)
    classes: tuple[str, ...] = ()
    if len(targets) == 1 and _are_words(labels[:, 0]):
        y, classes = encode_classes([None if _is_missing(v) else str(v) for v in labels[:, 0]])
    else:
        y = _numbers(labels, targets)
    table = Dataset(X, y, tuple(kept), tuple(targets), np.arange(1, len(X) + 1), classes)
    return complete_rows(table, drop_missing, lambda index: f"row {index + 1}")


def _array(values: Any, what: str) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(object), np.nan)
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except ValueError:
        raise InputError(f"{what} must have rows of equal length.") from None
    if array.dtype.kind not in "biufOU":
        raise InputError(f"{what} must hold real numbers, not {array.dtype}. Convert it first.")
    return array


def _column_names(target: Any, names: Sequence[str], height: int) -> list[str]:
    """The columns that `target` names; none if it holds the labels themselves."""
    if isinstance(target, str | int):
        return [str(target)]
    is_short_list = isinstance(target, list | tuple) and len(target) != height
    return list(target) if is_short_list and all(name in names for name in target) else []


def _labels(target: Any, height: int) -> np.ndarray:
    labels = _array(target, "The labels")
    if labels.ndim not in (1, 2) or len(labels) != height or 0 in labels.shape[1:]:
        raise InputError(
            f"The data has {height} rows, and the labels have shape {labels.shape}. "
            "Give one label a row."
        )
    return labels[:, None] if labels.ndim == 1 else labels


def _label_names(target: Any, tasks: int) -> list[str]:
    if tasks == 1:
        return [str(getattr(target, "name", None) or "y")]
    return [f"y{task + 1}" for task in range(tasks)]


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except (TypeError, ValueError):  # pandas' NA has no truth value
        return True


def _number(value: Any) -> float | None:
    try:
        return np.nan if _is_missing(value) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _are_words(labels: np.ndarray) -> bool:
    """A few words among numbers are faults, not classes."""
    if labels.dtype.kind in "biuf":
        return False
    present = [label for label in labels if not _is_missing(label)]
    return 2 * sum(_number(label) is None for label in present) > len(present)


def _numbers(cells: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if cells.dtype.kind in "biuf":
        return np.asarray(cells, dtype=float)
    values = np.empty(cells.shape)
    for (row, column), cell in np.ndenumerate(cells):
        value = _number(cell)
        if value is None:
            raise InputError(
                f"{shorten(str(cell))} in row {row + 1}, column {shorten(names[column])}, is not "
                "a number. Correct it, encode the column as numbers, or ignore the column."
            )
        values[row, column] = value
    return values
