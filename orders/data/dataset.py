"""A table of numbers with names, and the rules that files and arrays share."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from orders.support.errors import InputError, shorten, suggestion

MOST_CELLS = 50_000_000
LARGEST_VALUE = 1e100  # products of two entries, summed over all rows, must stay finite
_LISTED = 8


@dataclass(frozen=True)
class Dataset:
    """Where the labels are words, y holds each row's index into `classes`."""

    X: np.ndarray
    y: np.ndarray
    features: tuple[str, ...]
    targets: tuple[str, ...]
    rows: np.ndarray  # the number of each row in the source, from 1; dropped rows leave holes
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def too_many_cells(source: object) -> InputError:
    return InputError(
        f"{source} is past the limit of {MOST_CELLS // 10**6} million cells. "
        "Use a sample of its rows, or fewer columns."
    )


def listing(items: Sequence[object]) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
    return ", ".join(str(item)[:40] for item in items[:_LISTED]) + more


def row_listing(rows: Sequence[int]) -> str:
    """To follow "without": rows are left out one at a time."""
    return f"{'row' if len(rows) == 1 else 'any one of rows'} {listing(rows)}"


def folded(name: str) -> str:
    """A name without the differences that people do not see or mean."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(wanted: str, names: Sequence[str], option: str) -> int:
    matches = [index for index, name in enumerate(names) if name == wanted] or [
        index for index, name in enumerate(names) if folded(name) == folded(wanted)
    ]
    if not matches:
        raise InputError(
            f"There is no column {shorten(wanted)} for {option}.{suggestion(wanted, names)} "
            f"The columns are: {listing(names)}."
        )
    if len(matches) > 1:
        found = listing([repr(names[index]) for index in matches])
        raise InputError(f"{option} {shorten(wanted)} could mean any of {found}. Rename one.")
    return matches[0]


def choose_columns(
    names: Sequence[str], targets: Sequence[str], ignore: Sequence[str]
) -> tuple[list[int], list[int]]:
    """The places of the features, and of the targets."""
    first_place: dict[str, int] = {}
    for place, name in enumerate(names, 1):
        if first_place.setdefault(name, place) != place:
            raise InputError(
                f"Columns {first_place[name]} and {place} are both called {shorten(name)}. "
                "Rename one."
            )
    labelled = [find_column(str(name), names, "--target") for name in targets]
    ignored = {find_column(str(name), names, "--ignore") for name in ignore}
    if len(set(labelled) - ignored) < len(labelled):
        raise InputError("A target is named twice, in --target or --ignore. Name it once.")
    taken = {*labelled, *ignored}
    return [index for index in range(len(names)) if index not in taken], labelled


def encode_classes(words: Sequence[str | None]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Number the classes in sorted order. Letter case sets none apart, and None is missing."""
    keys = {word: folded(word) for word in dict.fromkeys(words) if word is not None}
    spellings = {key: word for word, key in reversed(keys.items())}
    codes = {key: code for code, key in enumerate(sorted(spellings, key=spellings.__getitem__))}
    encoded = [np.nan if word is None else codes[keys[word]] for word in words]
    return np.array(encoded, dtype=float), tuple(spellings[key] for key in codes)


def complete_rows(table: Dataset, drop_missing: bool, place: Callable[[int], str]) -> Dataset:
    """Check a table in which NaN marks a missing cell. `place` describes a row, by its index."""
    if not table.features:
        raise InputError("The data has no feature beside the target. Keep at least one column.")
    X, y, notes = table.X, table.y.reshape(len(table.y), len(table.targets)), table.notes
    kept: slice | np.ndarray = slice(None)
    if not all(np.abs(part).max(initial=0) <= LARGEST_VALUE for part in (X, y)):
        cells, names = np.hstack([X, y]), table.features + table.targets
        for row, column in np.argwhere(np.abs(cells) > LARGEST_VALUE)[:1]:
            raise InputError(
                f"The value in {place(row)}, column {shorten(names[column])}, is infinite or "
                f"above {LARGEST_VALUE:g}. Correct it, or rescale the column."
            )
        missing = np.isnan(cells)
        if not drop_missing:
            row, column = np.argwhere(missing)[0]
            raise InputError(
                f"A value is missing in {place(row)}, column {shorten(names[column])}. "
                "Fill it in, leave out such rows with --drop-missing, or the column with --ignore."
            )
        kept = ~missing.any(axis=1)
        dropped = table.rows[~kept].tolist()
        count = f"{len(dropped)} row{'s' * (len(dropped) > 1)}"
        notes += (f"Dropped {count} with missing values: {listing(dropped)}.",)
    X, y = X[kept], y[kept]
    if len(y) < 2:
        raise InputError(f"At least 2 complete rows are needed, and the data has {len(y)}.")
    labels = y[:, 0] if len(table.targets) == 1 else y
    return Dataset(X, labels, table.features, table.targets, table.rows[kept], table.classes, notes)
