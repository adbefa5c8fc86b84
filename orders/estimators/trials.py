"""The small data sets that solvers are tried on, and Hypothesis strategies that draw them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from orders.errors import InputError
from orders.rationals import rationals

# Shrinking goes towards the first. The others move the labels across a penalty's threshold.
_LABEL_SCALES = (1, 1, 1, 10, 0.5, 0.1)


@dataclass(frozen=True, eq=False)
class Trial:
    """A data set, and what an observation needs to change it."""

    X: np.ndarray
    y: np.ndarray
    feature: int | None = None
    column: np.ndarray | None = None
    row: np.ndarray | None = None
    order: tuple[int, ...] | None = None

    def to_json(self) -> dict[str, Any]:
        return {key: plain(value) for key, value in vars(self).items() if value is not None}

    @property
    def key(self) -> str:
        return repr(self.to_json())


@dataclass(frozen=True)
class Domain:
    """The data that an estimator accepts: least sizes, signs and units."""

    rows: int = 1
    columns: int = 1
    tasks: int = 1
    labels: tuple[float, ...] | None = None
    positive: bool = False
    entry_unit: float = 1
    label_unit: float = 1


def plain(value: Any) -> Any:
    """Numbers and arrays as JSON values: whole numbers without a point, infinity as None."""
    if value is None or np.ndim(value):
        return None if value is None else [plain(entry) for entry in value]
    number = float(value)
    if not np.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def data_sets(
    *,
    rows: tuple[int, int] = (1, 5),
    columns: tuple[int, int] = (1, 4),
    tasks: int = 1,
    labels: Iterable[object] | None = None,
    positive: bool = False,
) -> st.SearchStrategy[tuple[np.ndarray, np.ndarray]]:
    """Pairs (X, y) of float arrays that hold integers from -3 to 3, and so shrink well.

    Args:
        rows, columns: the least and the greatest size.
        tasks: above 1, y has that many columns.
        labels: draw y from this set. The first rows take its members in turn.
        positive: draw from 1 to 4.
    """
    if not (1 <= rows[0] <= rows[1] and 1 <= columns[0] <= columns[1] and tasks >= 1):
        raise InputError("Give rows and columns as (least, greatest), and every size as 1 or more.")
    label_set = None if labels is None else [float(each) for each in rationals(labels, "labels")]

    entries = _entries(positive)
    label = entries if label_set is None else st.sampled_from(label_set)

    @st.composite
    def drawn(draw: st.DrawFn) -> tuple[np.ndarray, np.ndarray]:
        n, m = draw(st.integers(*rows)), draw(st.integers(*columns))
        line = st.tuples(*[entries] * m, *[label] * tasks)
        X, y = np.hsplit(np.array([draw(line) for _ in range(n)], dtype=float), [m])
        if label_set is not None:
            in_turn = min(n, max(rows[0], len(label_set)))
            y[:in_turn] = np.resize(label_set, in_turn)[:, None]
        return X.copy(), (y[:, 0] if tasks == 1 else y).copy()

    return drawn()


def trials(domain: Domain, needs: tuple[str, ...]) -> st.SearchStrategy[Trial]:
    """Trials within the domain, with those of feature, column, row and order that are needed."""
    data = data_sets(
        rows=(domain.rows, max(5, domain.rows + 3)),
        columns=(max(domain.columns, 2 if "order" in needs else 1), max(4, domain.columns + 1)),
        tasks=domain.tasks,
        labels=domain.labels,
        positive=domain.positive,
    )
    entries, scales = _entries(domain.positive), st.sampled_from(_LABEL_SCALES)

    @st.composite
    def drawn(draw: st.DrawFn) -> Trial:
        def vector(length: int) -> np.ndarray:
            return np.array([draw(entries) for _ in range(length)], dtype=float) * domain.entry_unit

        scale = domain.label_unit * draw(scales) if domain.labels is None else 1
        X, y = draw(data)
        n, m = X.shape
        trial = Trial(X * domain.entry_unit, (y * scale).round(6) if scale != 1 else y)
        if "column" in needs:
            return replace(trial, feature=draw(st.integers(0, m - 1)), column=vector(n))
        if "row" in needs:
            return replace(trial, row=vector(m))
        if "order" in needs:
            order = draw(st.permutations(range(m)))
            return replace(trial, order=tuple(order[::-1] if order == sorted(order) else order))
        return trial

    return drawn()


def one_line_smaller(trial: Trial) -> Iterator[Trial]:
    """The trial without each column or row. Hypothesis shrinks lines to zeros, but leaves them."""
    n, m = trial.X.shape
    for j in range(m if m > 1 else 0):
        if j != trial.feature:
            yield replace(
                trial,
                X=np.delete(trial.X, j, axis=1),
                feature=None if trial.feature is None else trial.feature - (trial.feature > j),
                row=None if trial.row is None else np.delete(trial.row, j),
                order=trial.order and tuple(k - (k > j) for k in trial.order if k != j),
            )
    for i in range(n if n > 1 else 0):
        column = None if trial.column is None else np.delete(trial.column, i)
        X, y = np.delete(trial.X, i, axis=0), np.delete(trial.y, i, axis=0)
        yield replace(trial, X=X, y=y, column=column)


def sample(domain: Domain) -> Trial:
    """One data set of the domain's least size, in general position and with a clear signal."""
    X = np.random.default_rng(0).uniform(-3, 3, (domain.rows, domain.columns))
    X[:, 0] = np.resize([-1, 1], domain.rows) * (2 + np.abs(X[:, 0]) / 3)
    y = X[:, 0] + np.cos(np.arange(domain.rows)) / 2
    if domain.positive:
        X, y = X / 2 + 2.5, y / 2 + 2.5
    y = y * domain.label_unit if domain.labels is None else np.resize(domain.labels, domain.rows)
    return Trial(X * domain.entry_unit, y if domain.tasks == 1 else np.tile(y, (domain.tasks, 1)).T)


def _entries(positive: bool) -> st.SearchStrategy[int]:
    return st.integers(1, 4) if positive else st.integers(-3, 3)
