"""Columns that a sparse model can hardly tell apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

NEAR = 0.99  # the least size of a near twin's correlation
_BLOCK_CELLS = 1 << 21


class Pair(NamedTuple):
    first: int
    second: int
    correlation: float
    is_identical: bool
    differs_in: int | None = None  # the only row in which they do


def twin_pairs(X: np.ndarray, suspect_rows: Sequence[int]) -> list[Pair]:
    """Each column with an earlier twin or near twin. Constant columns have none.

    A row that alone tells two columns apart can hide their correlation, so the suspect rows are
    also set aside, one at a time.
    """
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    X = X[:, varying]
    units = X - X.mean(axis=0)
    units /= np.abs(units).max(axis=0, initial=0)  # so that tiny units do not square to 0
    units /= np.linalg.norm(units, axis=0)
    pairs = []
    for first, second in sorted({*_correlated(units), *_equal_without(X, suspect_rows)}):
        differing = np.flatnonzero(X[:, first] != X[:, second])
        correlation = float(np.clip(units[:, first] @ units[:, second], -1, 1))
        only = int(differing[0]) if len(differing) == 1 else None
        if abs(correlation) >= NEAR * (1 - 1e-9) or only is not None:
            places = int(varying[first]), int(varying[second])
            pairs.append(Pair(*places, correlation, not len(differing), only))
    return pairs


def _correlated(units: np.ndarray) -> Iterator[tuple[int, int]]:
    width = units.shape[1]
    size = max(_BLOCK_CELLS // max(width, 1), 1)
    for start in range(0, width, size):
        is_near = np.abs(units[:, start : start + size].T @ units[:, : start + size]) >= NEAR
        for second, first in enumerate(is_near.argmax(axis=1).tolist(), start):
            if first < second:
                yield first, second


def _equal_without(X: np.ndarray, rows: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Candidates, by a hash of each column from which one row's share can be subtracted."""
    bits = (X + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(31)
    bits *= np.random.default_rng(0).integers(2**63, size=(len(X), 1), dtype=np.uint64) | np.uint64(
        1
    )
    hashes = bits.sum(axis=0)
    for row in rows:
        earliest: dict[int, int] = {}
        for second, key in enumerate((hashes - bits[row]).tolist()):
            first = earliest.setdefault(key, second)
            if first < second and np.ptp(np.delete(X[:, first], row)) > 0:
                yield first, second


def twin_groups(pairs: Sequence[Pair]) -> list[list[int]]:
    """The columns that the pairs connect."""
    groups: dict[int, set[int]] = {}
    for first, second, *_ in pairs:
        small, large = sorted((groups.get(first, {first}), groups.get(second, {second})), key=len)
        large |= small
        groups.update(dict.fromkeys([first, second, *small], large))
    return sorted(map(sorted, {id(group): group for group in groups.values()}.values()))
