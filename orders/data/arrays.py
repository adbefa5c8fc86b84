"""From cells to numbers: numerals, missing values, and tables that are already in memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from orders.data import dataset
from orders.data.dataset import (
    LARGEST_VALUE,
    Classes,
    Dataset,
    Faults,
    NeedsPreparing,
    Reading,
    choose_columns,
    encode_classes,
    listing,
)
from orders.support import errors
from orders.support.errors import InputError, named, require, shorten

# Numbers as spreadsheets write them: 1234.5, 1234,5, 1,234.5 or 1 234,5, and 25% or TRUE.

MARK_NAMES = {".": "point", ",": "comma"}
_MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-", "--", "."])
_TRUTHS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
_LOOKALIKES = str.maketrans("−–\xa0\u202f\u2009’", "--   '")
_OTHER = {".": ",", ",": "."}
_NUMERALS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?P<group>[{other} '])(?:[0-9]{{2,3}}(?P=group))*"
        rf"[0-9]{{3}})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?(?P<percent> ?%)?"
    )
    for mark, other in _OTHER.items()
}
_PLAIN = {mark: re.compile(rf"[-+0-9eE{mark}\n]*") for mark in MARK_NAMES}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def read_number(cell: str, mark: str) -> float | None:
    """The value under this decimal mark: NaN if it is missing, None if it is no number."""
    cell = cell.translate(_LOOKALIKES)
    match = _NUMERALS[mark].fullmatch(cell)
    if not match:
        return np.nan if is_missing(cell) else _TRUTHS.get(cell.lower())
    digits = cell.rstrip(" %")
    digits = digits.replace(match["group"], "") if match["group"] else digits
    return float(digits.replace(",", ".")) / (100 if match["percent"] else 1)


def are_words(cells: Sequence[str]) -> bool:
    """A few words among numbers are faults, and no categories."""
    present = [cell for cell in cells if not is_missing(cell)]
    count = sum(not (looks_numeric(cell) or cell.lower() in _TRUTHS) for cell in present)
    return 2 * count > len(present)


def as_words(cells: Sequence[str]) -> list[str | None]:
    """None for a missing one. Beside a plus sign, a minus is a class."""
    signs = ("-", "--") if any(cell and not cell.strip("+") for cell in cells) else ()
    return [None if is_missing(cell) and cell not in signs else cell for cell in cells]


def as_categories(cells: Sequence[str], mark: str) -> list[str | None]:
    """In a column of numbers, 1 and 1.0 are one category."""
    words, point = as_words(cells), str.maketrans(mark, ".")
    distinct = {word for word in words if word is not None}
    if not all(re.fullmatch(rf"[-+]?[0-9]+([{mark}][0-9]*)?", word) for word in distinct):
        return words
    plain = {w: str(float(w.translate(point)) if mark in w else int(w)) for w in distinct}
    return [word and plain[word].removesuffix(".0") for word in words]


def possible_marks(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number: both for 12, and for 1,234."""
    cell = cell.translate(_LOOKALIKES)
    return [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(cell)]


def is_fraction(cell: str) -> bool:
    """Whether it is a number with a point or a comma in it."""
    return ("." in cell or "," in cell) and looks_numeric(cell)


def looks_numeric(cell: str) -> bool:
    return bool(possible_marks(cell))


def read_plain(cells: Sequence[str], mark: str) -> np.ndarray | None:
    """All the cells at once, or None if any needs a closer look."""
    joined = "\n".join(cells)
    if not _PLAIN[mark].fullmatch(joined):
        return None
    try:
        values = np.array(joined.replace(",", ".").split("\n"), dtype=float)
    except ValueError:
        return None
    return values if len(values) == len(cells) else None


# What files and arrays share once they are numbers: missing cells, margins and encoding.

Place = Callable[[int], str]  # describes a row, by its index


def check_cells(
    table: Dataset, reading: Reading, place: Place, may_count_rows: bool, faults: Faults
) -> None:
    """For a table in which NaN marks a missing cell, and y has a column a target."""
    if not table.features and not faults:
        raise InputError("The data has no feature beside the target. Keep at least one column.")
    if not all(_is_in_range(part) for part in (table.X, table.y)):
        _check_values(table, reading, place, faults)
    if table.groups is not None and not reading.drop_missing:
        for row in np.flatnonzero(np.isnan(table.groups.codes))[:1]:
            faults.add(
                f"The group is missing in {place(row)}. Fill it in, or leave out such rows with "
                f"{named('drop_missing', True)}."
            )
    first = table.features[0] if may_count_rows and table.features else None
    if first is not None and first not in table.words and dataset.counts_rows(table.X[:, 0]):
        faults.add(
            f"Column {shorten(first)} only counts the rows, which is ambiguous. If it names them, "
            f"give {named('id', first)}, and if it is a feature, {named('keep', first)}."
        )
    check_labels(table.ids or (), True, place, faults)
    with np.errstate(all="ignore"):
        labels = table.y[:, :0] if table.classes else table.y
        summaries = set(dataset.computed_summaries(table.X, labels))
    for row in sorted(summaries - faults.summary_rows):
        faults.add(
            f"The numbers in {place(row)} are the sums or the means of the other rows. Delete it, "
            "or move it among the others if it is a sample."
        )


def check_labels(cells: Sequence[object], names_rows: bool, place: Place, faults: Faults) -> None:
    """For a column that holds no feature's numbers."""
    if rows := sorted(set(dataset.labelled_summaries(cells, names_rows)) - faults.summary_rows):
        faults.summary_rows.update(rows)
        more = f" So do rows {listing([row + 1 for row in rows[1:]])}." if rows[1:] else ""
        faults.add(
            f"{shorten(cells[rows[0]])} in {place(rows[0])} marks a summary of other rows.{more} "
            "Delete that line, or rename it if it is a sample."
        )


def check_percents(
    values: np.ndarray, percents: Sequence[int], name: str, place: Place, faults: Faults
) -> None:
    """Beside 25%, a bare 30 may lack its sign, and so may 0.3. Only 0 is the same either way."""
    is_signed, counts = np.isin(np.arange(len(values)), percents), np.abs(values) > 0
    signed, bare = np.flatnonzero(counts & is_signed), np.flatnonzero(counts & ~is_signed)
    if len(signed) and len(bare):
        sentence = (
            f"Column {shorten(name)} has {100 * values[signed[0]]:.12g}% in {place(signed[0])} and "
            f"a bare {values[bare[0]]:.12g} in {place(bare[0])}, which is ambiguous."
        )
        faults.add_cells(name, (), sentence, "Write % after all of a column's numbers, or none.")


def finished(table: Dataset, reading: Reading) -> Dataset:
    """A checked table, with its rows dropped and its columns encoded."""
    table = _without_missing(table) if reading.drop_missing else table
    if len(table.y) < 2:
        raise InputError(f"At least 2 complete rows are needed, and the data has {len(table.y)}.")
    if table.groups is not None and np.ptp(table.groups.codes) == 0:
        raise InputError(f"All rows are in one group. {named('groups')} needs at least 2.")
    for wanted in reading.encode:
        table = _one_hot(table, wanted)
    return replace(table, y=table.y[:, 0]) if len(table.targets) == 1 else table


def _is_in_range(values: np.ndarray) -> bool:
    """A quick test, which may fail where the values are close to the limit."""
    flat = values.ravel("K")
    with np.errstate(all="ignore"):
        return bool(flat @ flat <= LARGEST_VALUE**2)


def _check_values(table: Dataset, reading: Reading, place: Place, faults: Faults) -> None:
    cells, names = np.hstack([table.X, table.y]), table.features + table.targets
    is_huge, is_missing = np.abs(cells) > LARGEST_VALUE, np.isnan(cells)
    if reading.drop_missing or reading.as_is:
        is_missing[:, : None if reading.drop_missing else len(table.features)] = False
    for column in np.flatnonzero((is_huge | is_missing).any(axis=0)):
        name = names[column]
        if len(rows := np.flatnonzero(is_huge[:, column])):
            where = f"{place(rows[0])}, column {shorten(name)}"
            sentence = f"The value in {where}, is infinite or above {LARGEST_VALUE:g}."
            faults.add_cells(name, table.rows[rows], sentence, "Correct it, or rescale the column.")
        if len(rows := np.flatnonzero(is_missing[:, column])):
            sentence = f"A value is missing in {place(rows[0])}, column {shorten(name)}."
            remedy = (
                f"Fill it in, leave out such rows with {named('drop_missing', True)}, or the "
                f"column with {named('ignore')}."
            )
            faults.add_cells(name, table.rows[rows], sentence, remedy, NeedsPreparing)


def _without_missing(table: Dataset) -> Dataset:
    is_missing = np.isnan(table.X).any(axis=1) | np.isnan(table.y).any(axis=1)
    if table.groups is not None:
        is_missing |= np.isnan(table.groups.codes)
    if not is_missing.any():
        return table
    kept = np.flatnonzero(~is_missing)
    dropped = np.delete(table.rows, kept).tolist()
    count = f"{len(dropped)} row{'s' if len(dropped) > 1 else ''}"
    return replace(
        table,
        X=table.X[kept],
        y=table.y[kept],
        rows=table.rows[kept],
        ids=table.ids and tuple(table.ids[index] for index in kept),
        groups=table.groups and table.groups._replace(codes=table.groups.codes[kept]),
        frame=None if table.frame is None else table.frame.iloc[kept],
        notes=(*table.notes, f"Dropped {count} with missing values: {listing(dropped)}."),
    )


def _one_hot(table: Dataset, wanted: str) -> Dataset:
    """Named and placed as by pandas' get_dummies."""
    column = dataset.find_column(wanted, table.features, named("encode"))
    name, codes = table.features[column], table.X[:, column]
    present = np.unique(codes[~np.isnan(codes)]).astype(int)
    if len(codes) * (len(present) + len(table.features)) > dataset.MOST_CELLS:
        raise dataset.too_many_cells(f"With {len(present):,} values of {shorten(name)}, the data")
    added = [f"{name}_{table.words[name][code]}" for code in present]
    for taken in sorted(set(added) & set(table.features)):
        raise InputError(f"Encoding makes a column {shorten(taken)}, which exists. Rename that.")
    dummies = np.where(np.isnan(codes)[:, None], np.nan, codes[:, None] == present)
    return replace(
        table,
        X=np.hstack([np.delete(table.X, column, axis=1), dummies]),
        features=(*table.features[:column], *table.features[column + 1 :], *added),
        words={key: values for key, values in table.words.items() if key != name},
        frame=None,
        types={**table.types, **dict.fromkeys(added, np.dtype(bool))},
        notes=(*table.notes, f"Encoded {name} as {listing(added)}."),
    )


def as_frame(table: Dataset) -> Any:
    """The features with their names, words and missing values: the user's own frame, if any."""
    if table.frame is not None:
        return table.frame
    frame = require("pandas", "data").DataFrame(table.X, columns=list(table.features))
    for name, words in table.words.items():
        frame[name] = frame[name].map(dict(enumerate(words)))
    kept = [name for name in table.features if name in table.types and name not in table.words]
    return frame.astype({name: table.types[name] for name in kept})


# Data that is already in memory: arrays, nested lists and data frames.

_NUMERIC = "?" + np.typecodes["AllInteger"] + np.typecodes["Float"]


def from_arrays(
    data: Any, target: Any, reading: Reading, nominal: Sequence[str] = (), has_ids: bool = True
) -> Dataset:
    """Columns without names are called x1, x2, and so on. Rows are matched by position.

    `nominal` are the columns that a file declares to hold categories, and `has_ids` says whether
    a frame's index names the rows.
    """
    if hasattr(data, "toarray") or hasattr(data, "sparse"):
        dataset.check_dense(data.shape, "this sparse matrix")
    with Faults() as faults:
        table = _Reader(data, reading, faults).read(target, nominal, has_ids)
    return finished(table, reading)


def _place(index: int) -> str:
    return f"row {index + 1}"


class _Reader:
    def __init__(self, data: Any, reading: Reading, faults: Faults) -> None:
        self.reading, self.faults = reading, faults
        self.is_frame = hasattr(data, "iloc") and data.ndim == 2
        self.cells: Any = data if self.is_frame else _array(data, "The data")
        if self.cells.ndim != 2:
            raise InputError("The data must be a table, with one row a sample, or a file's path.")
        default_names = (f"x{place + 1}" for place in range(self.cells.shape[1]))
        self.names = [str(name) for name in getattr(data, "columns", default_names)]

    def read(self, target: Any, nominal: Sequence[str], has_ids: bool) -> Dataset:
        names, cells, reading = self.names, self.cells, self.reading
        named = _column_names(target, names, len(cells))
        self._check_orientation(named)
        columns = choose_columns(names, named, reading, self._texts, self.faults)
        targets = [names[index] for index in columns.targets]
        labels = _array(self._part(columns.targets), "The labels") if named else None
        labels = _labels(target, len(cells)) if labels is None else labels
        targets = targets or _label_names(target, labels.shape[1])
        kept, frame = tuple(names[at] for at in columns.features), self._part(columns.features)
        X, worded = self._features(columns.features, columns.encoded, nominal)
        classes = self._labels(labels, targets)
        ids = cells.index if self.is_frame and has_ids else None
        ids = ids if columns.id is None else self._column(columns.id)
        kinds = zip(kept, frame.dtypes if self.is_frame else [frame.dtype] * len(kept), strict=True)
        notes = [note for each in (classes, *worded.values()) for note in each.notes]
        table = Dataset(
            *(X, classes.codes, kept, tuple(targets), np.arange(1, len(X) + 1), classes.names),
            notes=(*columns.notes, *notes),
            ids=None if ids is None else tuple(map(_plain_id, ids.tolist())),
            words={name: each.names for name, each in worded.items()},
            frame=frame if self.is_frame else None,
            types={name: kind for name, kind in kinds if getattr(kind, "char", "O") in _NUMERIC},
            has_float32_labels=labels.dtype == np.float32,
            groups=self._groups(columns.groups),
        )
        for at in sorted({*range(len(names))} - {*columns.features, *columns.targets, columns.id}):
            check_labels(self._texts(at), at == 0, _place, self.faults)
        check_cells(table, reading, _place, self.is_frame and columns.may_count_rows, self.faults)
        return table

    def _part(self, places: list[int]) -> Any:
        if len(places) == len(self.names):
            return self.cells
        return (self.cells.iloc if self.is_frame else self.cells)[:, places]

    def _column(self, place: int) -> np.ndarray:
        column = np.asarray(self.cells.iloc[:, place] if self.is_frame else self.cells[:, place])
        if column.dtype.kind in "biuf":
            return column
        return column.astype(str if column.dtype.kind in "mM" else object)

    def _texts(self, place: int) -> list[str]:
        return ["" if _is_missing(cell) else _word(cell) for cell in self._column(place).tolist()]

    def _check_orientation(self, targets: list[str]) -> None:
        is_lacking = targets and dataset.folded(targets[0]) not in map(dataset.folded, self.names)
        if is_lacking and self.is_frame and self.names:
            firsts = [*map(str, self.cells.index), *self._texts(0)]
            if not targets[0].isdigit() and firsts.count(targets[0]) == 1:
                raise dataset.features_in_rows(targets[0])

    def _features(
        self, places: list[int], encoded: set[int], nominal: Sequence[str]
    ) -> tuple[np.ndarray, dict[str, Classes]]:
        """The numbers, and the classes of each column that is read as words."""
        cells = self._part(places)
        types = cells.dtypes if self.is_frame else [cells.dtype]
        if not encoded and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types):
            return np.asarray(cells, dtype=float), {}
        X, worded, reading = np.zeros(cells.shape), {}, self.reading
        for position, place in enumerate(places):
            name, column = self.names[place], self._column(place)
            if column.dtype == object and any(np.ndim(cell) for cell in column[:100]):
                self.faults.add(
                    f"Column {shorten(name)} holds lists. Give each entry a column of its own, or "
                    f"leave it out with {errors.named('ignore', name)}."
                )
                continue
            has_words = reading.as_is and (_has_words if self.is_frame else _are_words)(column)
            if place in encoded or has_words or (reading.as_is and name in nominal):
                keep_case = reading.keep_case or place not in encoded
                worded[name] = self._classes(column, name, keep_case)
                X[:, position] = worded[name].codes
            elif name in nominal and not _has_words(column):
                self._refuse_nominal(name)
            else:
                X[:, position] = self._numbers(column, name, is_target=False)
        return X, worded

    def _refuse_nominal(self, name: str) -> None:
        self.faults.add_cells(
            name,
            (),
            f"Column {shorten(name)} is declared to hold categories.",
            f"Give {errors.named('encode')}, or {errors.named('keep')} to read them as numbers.",
            NeedsPreparing,
        )

    def _labels(self, labels: np.ndarray, targets: list[str]) -> Classes:
        """The codes have a column a target, and are the labels themselves if they are numbers."""
        if len(targets) == 1 and _are_words(labels[:, 0]):
            classes = self._classes(labels[:, 0], targets[0], self.reading.keep_case)
            return classes._replace(codes=classes.codes[:, None])
        pairs = zip(labels.T, targets, strict=True)
        return Classes(np.column_stack([self._numbers(*pair, True) for pair in pairs]), (), ())

    def _groups(self, place: int | None) -> Classes | None:
        if place is None:
            return given_groups(self.reading, len(self.cells), self.faults)
        return self._classes(self._column(place), self.names[place], self.reading.keep_case)

    def _classes(self, column: np.ndarray, name: str, keep_case: bool) -> Classes:
        return encode_classes(_words(column), name, keep_case, self.faults)

    def _numbers(self, column: np.ndarray, name: str, is_target: bool) -> np.ndarray:
        if column.dtype.kind in "biuf":
            return np.asarray(column, dtype=float)
        values = list(map(_number, column))
        if rows := [row + 1 for row, value in enumerate(values) if value is None]:
            cell = shorten(str(column[rows[0] - 1]))
            where = f"{cell} in row {rows[0]}, column {shorten(name)},"
            self.faults.add_word(name, rows, where, is_target)
        numbers = np.array([value or 0.0 for value in values])
        percents = [row for row, cell in enumerate(column) if isinstance(cell, str) and "%" in cell]
        check_percents(numbers, percents, name, _place, self.faults)
        return numbers


def given_groups(reading: Reading, height: int, faults: Faults) -> Classes | None:
    """The groups, where they are given as one label a row and not by a column's name."""
    if reading.groups is None or isinstance(reading.groups, str | int):
        return None
    labels = np.asarray(reading.groups, dtype=object)
    if labels.shape != (height,):
        raise InputError(
            f"The data has {height} rows, and the groups have shape {labels.shape}. Give one "
            "label a row, or the name of a column."
        )
    return encode_classes(_words(labels), "groups", True, faults)


def _plain_id(name: Any) -> int | str:
    return name if type(name) is int else str(name)


def _words(column: np.ndarray) -> list[str | None]:
    return [None if _is_missing(cell) else _word(cell) for cell in column]


def _word(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _has_words(column: np.ndarray) -> bool:
    return column.dtype.kind not in "biuf" and any(_number(cell) is None for cell in column)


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
    if isinstance(target, dataset.Names):
        return target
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
    if isinstance(value, list | tuple | dict | set | np.ndarray):
        return False
    try:
        return value is None or bool(value != value)
    except (TypeError, ValueError):  # pandas' NA has no truth value
        return True


def _number(value: Any) -> float | None:
    if isinstance(value, str) and "_" in value:  # Python reads 1_2 as 12.
        return None
    try:
        return np.nan if _is_missing(value) else float(value)
    except (TypeError, ValueError, OverflowError):
        text = value.strip().lower() if isinstance(value, str) else ""
        is_spelled = text.endswith("%") or text in ("true", "false")
        return read_number(text, ".") if is_spelled else None


def _are_words(labels: np.ndarray) -> bool:
    """A few words among numbers are faults, not classes."""
    if labels.dtype.kind in "biuf":
        return False
    present = [label for label in labels if not _is_missing(label)]
    is_word = (_number(each) is None or str(each).strip().isalpha() for each in present)
    return 2 * sum(is_word) > len(present)
