"""A table of numbers with names, and the faults for which one is refused."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, NamedTuple, Self

import numpy as np

from orders.support.errors import InputError, named, shorten, suggestion

# All that is wrong with a table, for one message.

_LISTED = 8
_MOST_COLUMNS_NAMED = 40


class NeedsPreparing(InputError):
    """A missing value or a word, which a pipeline may be able to take."""


def listing(items: Sequence[object], most: int = _LISTED) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(str(item)[:40] for item in items[:most]) + more


class Faults:
    """Raises what it was given when its block ends, with any fault that ended the block."""

    def __init__(self) -> None:
        self.summary_rows: set[int] = set()  # those named so far, so that each is named once
        self._found: list[InputError] = []
        self._cells: dict[tuple[type[InputError], str], tuple[str, dict[str, list[int]]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, last: object, trace: TracebackType | None) -> None:
        if isinstance(last, InputError):
            self._found.append(last)
        elif last is not None:
            return
        if not (found := self._all()):
            return
        lines = [str(fault) for fault in found]
        heading = "The data has several faults.\n- " if len(lines) > 1 else ""
        is_preparable = any(isinstance(fault, NeedsPreparing) for fault in found)
        error = NeedsPreparing if is_preparable else InputError
        raise error(heading + "\n- ".join(lines)) from None

    def __bool__(self) -> bool:
        return bool(self._found or self._cells)

    def add(self, message: str) -> None:
        self._found.append(InputError(message))

    def add_cells(
        self,
        column: str,
        rows: Iterable[int],
        sentence: str,
        remedy: str,
        kind: type[InputError] = InputError,
    ) -> None:
        """Of the cells with one remedy, the first gets its sentence and the others are listed."""
        _, columns = self._cells.setdefault((kind, remedy), (sentence, {}))
        columns.setdefault(column, []).extend(rows)

    def add_word(self, column: str, rows: Iterable[int], where: str, is_target: bool) -> None:
        sentence = f"{where} is not a number."
        if is_target:
            self.add_cells(column, rows, sentence, "Correct it.")
            return
        remedy = (
            f"Correct it, or leave the column out with {named('ignore')}. If it holds categories, "
            f"use {named('encode')}, and if it names the rows, {named('id')}."
        )
        self.add_cells(column, rows, sentence, remedy, NeedsPreparing)

    def _all(self) -> list[InputError]:
        cells = [
            kind(f"{sentence}{_extent(columns)} {remedy}")
            for (kind, remedy), (sentence, columns) in self._cells.items()
        ]
        return cells + self._found


def _extent(columns: dict[str, list[int]]) -> str:
    if len(columns) == 1 and sum(map(len, columns.values())) <= 1:
        return ""
    parts = [
        f"{shorten(name)} (row{'s' if rows[1:] else ''} {listing(rows, 3)})"
        if rows
        else shorten(name)
        for name, rows in list(columns.items())[:_MOST_COLUMNS_NAMED]
    ]
    more = f", and {len(columns) - len(parts):,} more columns" if len(columns) > len(parts) else ""
    return f" Such cells are in {', '.join(parts)}{more}."


# What stands in a table's margins and is no data: an index, a row counter, a row of totals.

_INDEX = re.compile(
    r"unnamed: 0(\.\d)*|(row[ ._]?)?id|row[ ._]?(names?|labels?|index|number|num|no)"
    r"|level_0|__index_level_0__",
    re.IGNORECASE,
)
INDEX_NAME = re.compile(f"{_INDEX.pattern}|index|idx", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*([eE][-+]?[0-9]+)?")
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|avg|median|summe|gesamt|mittelwert|durchschnitt"
    r"|moyenne|promedio|итого|всего|среднее|合计|总计|平均值?):?",
    re.IGNORECASE,
)
_LEAST_COUNTED = 8  # rows, below which a measurement may well run 1, 2, 3
_MOST_COLUMNS_SUMMED = 100  # in which sums are sought
_COINCIDENCE = 5e-5  # the chance of a match from which a row is still taken for a sample
_FOOTER = 3  # rows, such as a total, a mean and a standard deviation


def is_index(name: str, cells: Sequence[str]) -> bool:
    """For a column without a name, or with that of an index. A refractive index is none."""
    if not any(cells) or any(map(_FRACTION.fullmatch, cells)):
        return False
    return bool(_INDEX.fullmatch(name)) or len(set(filter(None, cells))) == sum(map(bool, cells))


def counts_rows(column: np.ndarray) -> bool:
    """Consecutive whole numbers in any order, or in rising order with some rows deleted."""
    values = column[~np.isnan(column)]
    if len(values) < _LEAST_COUNTED or (values != np.round(values)).any():
        return False
    steps = np.diff(values)
    is_thinned = steps.min() >= 1 and np.mean(steps == 1) >= 0.5
    return bool(is_thinned or (np.diff(np.sort(values)) == 1).all())


def labelled_summaries(cells: Sequence[object], names_rows: bool) -> list[int]:
    """The rows labelled as a total or a mean. In other columns "Average" may be a category."""
    found = [
        row for row, cell in enumerate(cells) if isinstance(cell, str) and _SUMMARY.fullmatch(cell)
    ]
    is_footer = bool(found) and found[0] >= max(len(cells) - _FOOTER, _FOOTER + 1)
    return found if names_rows or is_footer or 2 * len(set(cells)) > len(cells) > 5 else []


def computed_summaries(X: np.ndarray, y: np.ndarray) -> Iterator[int]:
    """The first or last rows that hold the sums or the means of the others, up to rounding.

    That must be so in the numeric labels, which tells a mean from an experiment's centre point,
    and in most columns.
    """
    height, X = len(X), X[:, :_MOST_COLUMNS_SUMMED]
    candidates = [(height - 1, slice(-1))] if height > 3 else []
    if height > 5 + _FOOTER:
        candidates += [(row, slice(row)) for row in range(height - _FOOTER, height - 1)]
        candidates.append((0, slice(1, None)))
    for row, others in candidates:
        labels = list(zip(y[row], y[others].T, strict=True))
        if any(_chance(*pair) == 1 for pair in labels):
            continue
        columns = [*labels, *zip(X[row], X[others].T, strict=True)]
        chances = [chance for pair in columns if (chance := _chance(*pair)) is not None]
        matches = [chance for chance in chances if chance < 1]
        by_chance = math.comb(len(chances), len(matches)) * math.prod(matches)
        if len(matches) >= max(2, len(chances) / 2) and by_chance < _COINCIDENCE:
            yield row


def _chance(value: float, others: np.ndarray) -> float | None:
    """That a sample would be so near their sum or mean: 1 if it is not. None if nothing tells."""
    total = float(others.sum())
    if math.isnan(total):
        others = others[~np.isnan(others)]
        total = float(others.sum())
    if not (len(others) and math.isfinite(value) and math.isfinite(total)):
        return None
    mean, window = total / len(others), _rounding(value) + 1e-9 * abs(value)
    if abs(value - mean) > window:
        window *= len(others) ** 0.5  # A sum may be that of the numbers before rounding.
        if abs(value - total) > window:
            return 1
    if not (spread := float(others.std())):
        return None
    deviations = min(abs(value - mean) / spread, 4)  # Real tails are heavier than normal ones.
    density = math.exp(-(deviations**2) / 2) / (spread * math.sqrt(2 * math.pi))
    return min(max(2 * window * density, float(np.mean(others == value))), 1)


def _rounding(value: float) -> float:
    """Half a unit in the last decimal place that it shows."""
    return 0.5 / 10 ** len(np.format_float_positional(value, 15, trim="-").partition(".")[2])


# A table of numbers with names, and the rules that files and arrays share.

MOST_CELLS = 50_000_000
LARGEST_VALUE = 1e100  # products of two entries, summed over all rows, must stay finite
_COLUMN_LISTS = ("ignore", "encode", "keep")
_SHORT_WORDS = {"no", "on", "off", "ok", "ja", "si", "sí", "да"}


class Classes(NamedTuple):
    codes: np.ndarray
    names: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    """Where the labels are words, y holds each row's index into `classes`.

    Likewise X holds indices into `words`, for the features named there. `ids` are the rows' own
    names, `groups` says which belong together, and `frame` is the features as the user
    gave them, if in a data frame.
    """

    X: np.ndarray
    y: np.ndarray
    features: tuple[str, ...]
    targets: tuple[str, ...]
    rows: np.ndarray  # the number of each row in the source, from 1; dropped rows leave holes
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    ids: tuple[Any, ...] | None = None
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    frame: Any = None
    types: Mapping[str, np.dtype] = field(default_factory=dict)  # the features' own, where known
    has_float32_labels: bool = False
    groups: Classes | None = None


@dataclass(frozen=True)
class Reading:
    """The options for reading data. `as_is` keeps words and missing values, for a pipeline."""

    ignore: str | Iterable[str] = ()
    drop_missing: bool = False
    decimal: str | None = None
    encode: str | Iterable[str] = ()
    id: str | None = None
    keep_case: bool = False
    keep: str | Iterable[str] = ()
    encoding: str | None = None
    groups: Any = None  # a column's name, or one label a row
    as_is: bool = False
    keeps_types: bool = False  # a file's, as pandas would read them

    def __post_init__(self) -> None:
        for name in ("ignore", "encode", "keep"):  # An iterator could be read only once.
            object.__setattr__(self, name, each_of(getattr(self, name)))


class Names(list[str]):
    """Targets that are surely names of columns, and not labels."""


class Columns(NamedTuple):
    """Places in the table. The features include those to encode, and those that were kept."""

    features: list[int]
    targets: list[int]
    encoded: set[int]
    kept: set[int]
    id: int | None
    groups: int | None
    notes: tuple[str, ...]

    @property
    def may_count_rows(self) -> bool:
        """Whether the user has left open what the first feature is."""
        return not {*self.features[:1]} <= self.encoded | self.kept


def each_of(names: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([names] if isinstance(names, str) else map(str, names)))


def too_many_cells(source: object) -> InputError:
    return InputError(
        f"{source} is past the limit of {MOST_CELLS // 10**6} million cells. "
        "Use a sample of its rows, or fewer columns."
    )


def check_dense(shape: Sequence[int], source: str) -> None:
    if math.prod(shape) > MOST_CELLS:
        size = " by ".join(f"{length:,}" for length in shape)
        raise too_many_cells(f"Made dense, {source} of {size}")


def features_in_rows(target: str) -> InputError:
    return InputError(
        f"The features seem to be in rows, since {shorten(target)} names a row and no column. "
        "Transpose the table, so that each row is a sample."
    )


def row_listing(rows: Sequence[object]) -> str:
    """To follow "without": rows are left out one at a time."""
    return f"{'row' if len(rows) == 1 else 'any one of rows'} {listing(rows)}"


def folded(name: str) -> str:
    """A name without the differences that people do not see or mean."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def uncommented(name: str) -> str:
    """numpy writes its header as a comment. In "# of rooms" the sign is part of the name."""
    return re.sub(r"^#\s+(?!of\b)(?=\S)", "", name)


def find_column(wanted: str, names: Sequence[str], option: str) -> int:
    spellings = wanted, uncommented(wanted)
    matches = [index for index, name in enumerate(names) if name == wanted] or [
        index for index, name in enumerate(names) if folded(name) in map(folded, spellings)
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
    names: Sequence[str],
    targets: Sequence[str],
    reading: Reading,
    cells_of: Callable[[int], list[str]],
    faults: Faults,
    is_first_unnamed: bool = False,
) -> Columns:
    """A column that is named as an index names the rows, and so may a first one with no name."""
    _check_distinct(names, faults)

    def places(option: str, wanted: Iterable[object]) -> list[int]:
        found = []
        for name in wanted:
            try:
                found.append(find_column(str(name), names, named(option)))
            except InputError as fault:
                if option == "target":
                    raise
                faults.add(str(fault))
        return found

    ignored, encoded, kept = (places(key, getattr(reading, key)) for key in _COLUMN_LISTS)
    ids = places("id", [] if reading.id is None else [reading.id])
    groups = places("groups", [reading.groups] if isinstance(reading.groups, str | int) else [])
    labelled, aside = places("target", targets), {*ignored, *ids, *groups}
    if len(set(labelled) - aside) < len(labelled):
        options = f"{named('ignore')}, {named('id')} or {named('groups')}"
        raise InputError(f"A target is named twice, or also in {options}.")
    for option, chosen in (("encode", encoded), ("keep", kept)):
        if len(set(chosen) - aside - set(labelled)) < len(chosen):
            raise InputError(f"A column in {named(option)} is named twice, or is no feature.")
    taken, asked = {*labelled, *aside}, {*encoded, *kept}
    indices = [
        at
        for at, name in enumerate(names)
        if INDEX_NAME.fullmatch(name) or (at == 0 and is_first_unnamed)
        if at not in taken and at not in asked and is_index(name, cells_of(at))
    ]
    notes = tuple(
        f"Read {shorten(names[at])} as an index. {named('keep', names[at])} makes it a feature."
        for at in indices
    )
    features = [at for at in range(len(names)) if at not in taken and at not in indices]
    id_place, group_place = (next(iter(each), None) for each in (ids + indices, groups))
    return Columns(features, labelled, set(encoded), set(kept), id_place, group_place, notes)


def _check_distinct(names: Sequence[str], faults: Faults) -> None:
    first_place: dict[str, int] = {}
    repeats = [
        (first_place[name], place, name)
        for place, name in enumerate(names, 1)
        if first_place.setdefault(name, place) != place
    ]
    if repeats:
        (first, second, name), others = repeats[0], [repr(each[2]) for each in repeats[1:]]
        more = f" So too for {listing(others)}." if others else ""
        faults.add(
            f"Columns {first} and {second} are both called {shorten(name)}. Rename one.{more}"
        )


def encode_classes(
    words: Sequence[str | None], column: str, keep_case: bool, faults: Faults
) -> Classes:
    """Number the classes in sorted order. None is missing."""
    keys = {w: w if keep_case else folded(w) for w in dict.fromkeys(words) if w is not None}
    spellings = {key: word for word, key in reversed(keys.items())}
    ordered = sorted(spellings, key=spellings.__getitem__)
    ordered = ordered[::-1] if ordered == ["+", "-"] else ordered  # so that + is the greater
    codes = {key: code for code, key in enumerate(ordered)}
    encoded = [np.nan if word is None else codes[keys[word]] for word in words]
    merged = {word: spellings[key] for word, key in keys.items() if word != spellings[key]}
    remedy = f"{named('keep_case', True)} keeps them apart."
    if doubtful := [pair for pair in merged.items() if not _are_one_word(*pair)]:
        faults.add(
            f"In {shorten(column)}, {listing([f'{b!r} and {a!r}' for a, b in doubtful])} differ "
            f"only in letter case, which is ambiguous. If they are one class, spell them alike. "
            f"{remedy}"
        )
    pairs = listing([f"{word!r} as {spelling!r}" for word, spelling in merged.items()])
    notes = (f"In {shorten(column)}, read {pairs}. {remedy}",) if merged else ()
    return Classes(np.array(encoded, dtype=float), tuple(spellings[key] for key in codes), notes)


def _are_one_word(first: str, second: str) -> bool:
    """As Yes and YES are. In a code, such as the genotypes AA and Aa, case may have a meaning."""
    plain = [" ".join(unicodedata.normalize("NFKC", each).split()) for each in (first, second)]
    if plain[0] == plain[1]:
        return True
    word = folded(first)
    is_word = len(set(filter(str.isalpha, word))) > 2 or word in _SHORT_WORDS
    return is_word and all(w in (w.lower(), w.upper(), w.title(), w.capitalize()) for w in plain)
