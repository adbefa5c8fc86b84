"""Text tables as people save them: their layout, and then their columns."""

import csv
import io
import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import IO, NamedTuple

import numpy as np

from orders.data import arrays, dataset
from orders.data.arrays import (
    check_cells,
    check_labels,
    finished,
    given_groups,
    is_fraction,
    looks_numeric,
)
from orders.data.dataset import (
    Classes,
    Dataset,
    Faults,
    Reading,
    choose_columns,
    encode_classes,
    features_in_rows,
    folded,
    listing,
    uncommented,
)
from orders.support.errors import InputError, named, require, shorten

# Where the table is in a text file: its separator, its header and its rows.

_SEPARATORS = "\t;,|"
_BY_PLACE = re.compile(r"column \d+", re.IGNORECASE)
_HEADER_RECORDS = 100  # records in which the header is sought
_INVISIBLE = " \t\n\x1a\xa0\u200b\u202f\ufeff"
_THOUSANDS = re.compile(r"[^\w.]*[1-9][0-9]{0,2},[0-9]{3}(\.[0-9]*)?\W*")


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def split_number(self) -> str:
        """The first two cells that may be one number, such as 1,200 without quotes."""
        return next(filter(_THOUSANDS.fullmatch, map(",".join, pairwise(self.cells))), "")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Record
    titles: tuple[Record, ...]
    shortest: int = 0  # the cells in a row, with any empty ones at its end

    @property
    def names(self) -> list[str]:
        """A column without a name is called by its place."""
        return [
            unicodedata.normalize("NFC", " ".join(cell.split())) or f"column {place}"
            for place, cell in enumerate(self.header.cells, 1)
        ]

    def rows(self, text: IO[str], misfits: list[Record] | None = None) -> Iterator[Record]:
        """The data rows, each as wide as the header. Those that cannot be go to `misfits`."""
        width = len(self.header.cells)
        for record in _records(text, self.separator):
            line, cells = record
            if line <= self.header.line:
                continue
            # A split number may push only an empty cell past the header.
            is_long = self.separator == "," and len(cells) > max(width, self.shortest)
            is_shifted = any(cells[width:]) or (is_long and record.split_number)
            # Between spaces, nothing shows which cell a short row lacks.
            if is_shifted or (self.separator == " " and len(cells) < width):
                if misfits is not None:
                    misfits.append(record)
            elif len(cells) == width:
                yield record
            else:
                yield Record(line, (cells + [""] * width)[:width])

    def describe_misfits(self, misfits: list[Record]) -> str:
        (line, cells), width = misfits[0], len(self.header.cells)
        others = [record.line for record in misfits[1:]]
        more = f" Nor do lines {listing(others)} fit." if others else ""
        model = f"the header on line {self.header.line}" if self.header.line else "the first row"
        remedy = (
            "Write NA for a missing cell."
            if len(cells) < width
            else f"Name every column, and put quotes around any cell with {self.separator!r} in "
            "it, such as a decimal comma or a thousands separator."
        )
        return f"Line {line} has {len(cells)} cells, and {model} has {width}.{more} {remedy}"


def _records(text: IO[str], separator: str) -> Iterator[Record]:
    """The records that are not empty, without the spaces around their cells."""
    text.seek(0)
    lines = (line.replace("\t", " ").strip() + "\n" for line in text) if separator == " " else text
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and any(_holds_rows(c, separator, len(cells)) for c in cells):
                raise csv.Error
            stripped = [cell.strip(_INVISIBLE) for cell in cells]
            if any(stripped):
                yield Record(line, stripped)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line} opens a quotation mark that it does not close, or has a cell too long "
            "to read. Correct that line."
        ) from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a stray quotation mark has swallowed the lines after it."""
    return "\n" in cell and cell.count(separator) >= max(width - 1, 1)


def _head(text: IO[str], separator: str) -> tuple[list[Record], InputError | None]:
    """A fault is reported only if this turns out to be the separator."""
    records: list[Record] = []
    try:
        for record in islice(_records(text, separator), _HEADER_RECORDS):
            records.append(_uncommented(record, separator))
    except InputError as fault:
        return records, fault
    return records, None


def _uncommented(record: Record, separator: str) -> Record:
    first, *rest = record.cells
    is_mark = separator == " " and first == "#" and rest
    return Record(record.line, rest if is_mark else [uncommented(first), *rest])


def _choose_separator(heads: dict[str, list[Record]], target: str) -> str:
    """Spaces also stand inside names and around cells, so they come last."""
    best = max(_SEPARATORS, key=lambda key: _plausibility(heads[key], target))
    (_, is_named, agreeing), spaced = (_plausibility(heads[key], target) for key in (best, " "))
    may_be_mixed = best == "\t" and spaced[2] and (spaced[0] or not is_named)
    if may_be_mixed and _are_mixed(heads[best], heads[" "], target):
        return " "
    return " " if not is_named and (spaced[0] or 2 * agreeing <= spaced[2]) else best


def _are_mixed(tabbed: list[Record], spaced: list[Record], target: str) -> bool:
    """Whether spaces separate too: the rows fit the header then, and do not by tabs alone."""
    header = spaced[_header_place(spaced, target)]
    if any(len(row.cells) != len(header.cells) for row in spaced if row.line > header.line):
        return False
    table = [record for record in tabbed if record.line >= header.line]
    return len({len(record.filled) for record in table}) > 1 or any(
        sum(map(looks_numeric, cell.split())) > 1 and not looks_numeric(cell)
        for record in table
        for cell in record.cells
    )


def _has_row_names(header: Record, rows: list[Record], separator: str) -> bool:
    """As R writes them. Between commas, a number too many may be a decimal comma instead."""
    width, firsts = len(header.cells), [row.cells[0] for row in rows]
    is_longer = all(len(row.cells) == width + 1 for row in rows)
    if not (is_longer and any(row.cells[-1] for row in rows) and len(set(firsts)) == len(rows)):
        return False
    is_counted = firsts == [str(number + 1) for number in range(len(rows))]
    return separator != "," or is_counted or not any(map(looks_numeric, firsts))


def _check_unsplit(text: IO[str], header: Record, rows: list[Record]) -> None:
    """A 1,200 in each row looks like row names. Quotes, as R puts them, would be around it too."""
    text.seek(0)
    lines = list(islice(text, rows[-1].line))
    is_quoted = all(lines[record.line - 1].startswith('"') for record in (header, *rows))
    if not is_quoted and all(row.split_number for row in rows):
        raise InputError(
            f"The rows have one cell more than the header, which is ambiguous: "
            f"{shorten(rows[0].split_number)} on line {rows[0].line} may be one number with a "
            "thousands separator. If so, put quotes around such numbers. If the first cells name "
            "the rows, start the header with a comma."
        )


def find_layout(text: IO[str], target: str) -> Layout:
    """The header is the line that names the target, or else the first full line of words."""
    heads = {separator: _head(text, separator) for separator in _SEPARATORS + " "}
    separator = _choose_separator({key: head[0] for key, head in heads.items()}, target)
    records, fault = heads[separator]
    if fault:
        raise fault
    if not records:
        raise InputError("The data file is empty. It needs a header line and rows of numbers.")
    if all(len(record.cells) == 1 for record in records):
        raise InputError(
            "The data file has only one column. It needs a target and features, separated by "
            "commas, semicolons, tabs or spaces."
        )
    if _names_a_row(text, separator, records, target):
        raise features_in_rows(target)
    if _BY_PLACE.fullmatch(target) and not any(_names(record, target) for record in records):
        return _headless(records, separator)
    place = _header_place(records, target)
    for record in records[: place + 1]:
        if _is_data(record, _usual_width(records)) and not _is_header(record, target):
            raise InputError(
                f"Line {record.line} holds numbers, and no header above it names the column "
                f"{shorten(target)}. Start the table with a line of column names, or call each "
                f"column by its place, as in {named('target', 'column 1')}."
            )
    header, titles, rows = records[place], tuple(records[:place]), records[place + 1 :]
    if _has_row_names(header, rows, separator):
        if separator == ",":
            _check_unsplit(text, header, rows)
        return Layout(separator, Record(header.line, ["", *header.cells]), titles)
    return Layout(separator, header, titles, min((len(row.cells) for row in rows), default=0))


def _headless(records: list[Record], separator: str) -> Layout:
    """For a target that is called by its place. A first line without numbers is still a header."""
    first = records[0]
    if not any(map(looks_numeric, first.cells)):
        return Layout(separator, first, (), len(records[-1].cells))
    has_trailing_separator = not any(record.cells[-1] for record in records)
    width = len(first.cells) - 1 if has_trailing_separator else len(first.cells)
    names = [f"column {place + 1}" for place in range(width)]
    return Layout(separator, Record(0, names), (), len(first.cells))


def _is_header(record: Record, target: str) -> bool:
    """For a line of numbers. A row may happen to hold a target that is called 1."""
    if not (_names(record, target) and looks_numeric(target)):
        return _names(record, target)
    return len(set(record.filled)) == len(record.filled) and not any(map(is_fraction, record.cells))


def _names_a_row(text: IO[str], separator: str, records: list[Record], target: str) -> bool:
    """Whether the first column lists the features' names, with the target's before its labels."""
    width, wanted = _usual_width(records), folded(target)
    table = [record for record in records if len(record.filled) >= max(width - 1, 2)]
    if not table or any(_heads_a_column(record, wanted) for record in table):
        return False
    rows = (record for record in _records(text, separator) if record.line >= table[0].line)
    firsts = [folded(record.cells[0]) for record in rows]
    names = [name for name in set(firsts) if not looks_numeric(name)]
    return wanted in firsts and len(names) > 0.8 * len(firsts)


def _heads_a_column(record: Record, name: str) -> bool:
    first, *rest = map(folded, record.cells)
    if first != name:
        return name in rest
    names = list(filter(None, rest))
    return len(set(names)) == len(names) and not all(map(looks_numeric, names))


def _names(record: Record, target: str) -> bool:
    return len(record.cells) > 1 and folded(uncommented(target)) in map(folded, record.cells)


def _usual_width(records: list[Record]) -> int:
    widths = Counter(len(record.filled) for record in records)
    return max(widths, key=lambda width: (width > 1, widths[width], width))


def _is_data(record: Record, width: int) -> bool:
    return len(record.filled) >= width and 2 * sum(map(looks_numeric, record.filled)) > width


def _plausibility(records: list[Record], target: str) -> tuple[bool, bool, int]:
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    agreeing = max(widths.values(), default=0)
    is_named = any(_names(record, target) for record in records)
    return is_named and 2 * agreeing >= len(records), is_named, agreeing


def _header_place(records: list[Record], target: str) -> int:
    """A title may name the target too, but it is short; and so may a row, but it has few words."""
    width = _usual_width(records)

    def likeness(place: int) -> tuple[bool, int]:
        filled = records[place].filled
        return len(filled) >= width - 1, sum(
            not looks_numeric(cell) for cell in filled[:_HEADER_RECORDS]
        )

    naming = [place for place, record in enumerate(records) if _names(record, target)]
    return max(naming or range(len(records)), key=likeness)


# Text tables as people save them. What is ambiguous is refused.

Mark = tuple[str, str]  # a decimal mark, and what sets it
_JUDGED_ROWS = 1000  # rows, by which a column is judged to hold words


def read_text(
    text: IO[str], targets: Sequence[str], reading: Reading, mark: Mark | None
) -> Dataset:
    with Faults() as faults:
        reader = _Reader(text, find_layout(text, targets[0]), targets, reading, faults)
        table = reader.read(mark)
    return finished(table, reading)


def given_mark(reading: Reading) -> Mark | None:
    if reading.decimal is None:
        return None
    marks = {name: mark for mark, name in arrays.MARK_NAMES.items()}
    mark = marks.get(reading.decimal, reading.decimal)
    if mark not in arrays.MARK_NAMES:
        raise InputError(
            f"{named('decimal')} must be point or comma, not {shorten(reading.decimal)}."
        )
    return mark, named("decimal")


def ambiguous_mark(where: str) -> str:
    return (
        f"{where} is ambiguous: its mark may set off decimals or thousands. Say which the decimal "
        f"mark is, with {named('decimal', 'comma')} or {named('decimal', 'point')}."
    )


class _Reader:
    def __init__(
        self,
        text: IO[str],
        layout: Layout,
        targets: Sequence[str],
        reading: Reading,
        faults: Faults,
    ) -> None:
        self.text, self.layout, self.names = text, layout, layout.names
        self.reading, self.faults = reading, faults
        self.columns = columns = choose_columns(
            self.names, targets, reading, self._cells, faults, not layout.header.cells[0]
        )
        self.targets, self.worded = columns.targets, set(columns.encoded)
        self.unnamed = [
            column
            for column in columns.features
            if not layout.header.cells[column] and column not in columns.kept | columns.encoded
        ]
        self.features = [column for column in columns.features if column not in self.unnamed]
        self.aside = sorted({*range(len(self.names))} - {*columns.features, *self.targets})
        self.lines: list[int] = []
        self.misfits: list[Record] = []
        self.percents: dict[int, list[int]] = {}  # each column's rows with a % sign
        self.mark, self.reason = ".", ""
        self.notes = {note: note for note in columns.notes}  # one of each kind
        if titles := [record.line for record in layout.titles]:
            self.notes["titles"] = f"Skipped the text above the header, on line {listing(titles)}."
        if ignored := [self.names[c] for c in self.aside if c not in (columns.id, columns.groups)]:
            self.notes["ignored"] = f"Ignored: {listing(ignored)}."

    def _cells(self, column: int) -> list[str]:
        return [record.cells[column] for record in self.layout.rows(self.text)]

    def row(self, index: int) -> int:
        return index + 1 + bisect(self.misfits, self.lines[index], key=lambda each: each.line)

    def place(self, index: int) -> str:
        return f"row {self.row(index)} (line {self.lines[index]})"

    def read(self, mark: Mark | None) -> Dataset:
        head = [record.cells for record in islice(self.layout.rows(self.text), _JUDGED_ROWS)]
        self.worded |= {c for c in self.features if arrays.are_words([row[c] for row in head])}
        numeric = [column for column in self.features if column not in self.worded]
        self.mark, self.reason = mark or self._find_mark(numeric + self.targets)
        rows = []
        as_text = (*self.targets, *self.worded, *self.aside, *self.unnamed)
        texts: dict[int, list[str]] = {column: [] for column in as_text}
        for index, record in enumerate(self.layout.rows(self.text, self.misfits)):
            self.lines.append(record.line)
            cells = [record.cells[column] for column in numeric]
            values = arrays.read_plain(cells, self.mark)
            rows.append(self._numbers(cells, index, numeric) if values is None else values)
            for column, seen in texts.items():
                seen.append(record.cells[column])
            if len(rows) * len(self.names) > dataset.MOST_CELLS:
                raise dataset.too_many_cells("The table")
        table = self._table(np.array(rows).reshape(len(rows), len(numeric)), texts)
        self._check_texts(texts)
        for column, found in zip(
            self.features + self.targets, (*table.X.T, *table.y.T), strict=True
        ):
            if percents := self.percents.get(column):
                arrays.check_percents(found, percents, self.names[column], self.place, self.faults)
        check_cells(table, self.reading, self.place, self.columns.may_count_rows, self.faults)
        return table

    def _table(self, X: np.ndarray, texts: dict[int, list[str]]) -> Dataset:
        words, columns = {}, self.columns
        for position, column in enumerate(self.features):
            if column in self.worded:
                codes, words[self.names[column]], _ = self._categories(texts[column], column)
                X = np.insert(X, position, codes, axis=1)
        y, classes = self._labels(texts)
        groups = given_groups(self.reading, len(X) + len(self.misfits), self.faults)
        if columns.groups is not None:
            groups = self._classes(texts[columns.groups], columns.groups)
        return Dataset(
            X,
            y.reshape(len(X), len(self.targets)),
            features=tuple(self.names[column] for column in self.features),
            targets=tuple(self.names[column] for column in self.targets),
            rows=np.fromiter(map(self.row, range(len(X))), int),
            classes=classes,
            notes=tuple(self.notes.values()),
            ids=None if columns.id is None else tuple(texts[columns.id]),
            words=words,
            types=self._types() if self.reading.keeps_types and len(X) and self.features else {},
            groups=groups,
        )

    def _types(self) -> dict[str, np.dtype]:
        """The integer and boolean columns, by which a pipeline may select."""
        plain = io.StringIO()
        rows = self.layout.rows(self.text)
        csv.writer(plain).writerows([row.cells[c] for c in self.features] for row in rows)
        plain.seek(0)
        read = require("pandas", "data").read_csv
        kinds = read(plain, header=None, low_memory=False, skip_blank_lines=False).dtypes
        pairs = zip(self.features, kinds, strict=True)
        return {self.names[column]: kind for column, kind in pairs if kind.kind in "biu"}

    def _find_mark(self, columns: list[int]) -> Mark:
        """The first number that can be read in one way only settles the decimal mark.

        Without one, 2.820 is a decimal, unless it stands by semicolons or above a bare 950.
        """
        doubtful, dotted = "", dict[int, tuple[str, str]]()
        for line, cells in self.layout.rows(self.text):
            for column in [c for c in columns if "," in cells[c] or "." in cells[c]]:
                cell, marks = cells[column], arrays.possible_marks(cells[column])
                where = f"{shorten(cell)} on line {line}, column {shorten(self.names[column])},"
                if len(marks) == 1:
                    return marks[0], where
                if marks and ("," in cell or self.layout.separator == ";"):
                    doubtful = doubtful or where
                elif marks and self.layout.separator != ",":
                    dotted.setdefault(column, (where, cell))
        if doubtful := doubtful or self._beside_bare_numbers(dotted):
            self.faults.add(ambiguous_mark(doubtful))
        elif dotted:
            where, cell = next(iter(dotted.values()))
            self.notes["mark"] = (
                f"Read {where} as {arrays.read_number(cell, '.'):g}. If points set off "
                f"thousands, give {named('decimal', 'comma')}."
            )
        return ".", ""

    def _beside_bare_numbers(self, dotted: dict[int, tuple[str, str]]) -> str:
        rows = self.layout.rows(self.text) if dotted else ()
        bare = (c for row in rows for c in dotted if re.fullmatch(r"[-+]?\d{1,3}", row.cells[c]))
        return next((dotted[column][0] for column in bare), "")

    def _check_texts(self, texts: dict[int, list[str]]) -> None:
        if self.misfits:
            self.faults.add(self.layout.describe_misfits(self.misfits))
        if filled := [column for column in self.unnamed if any(texts[column])]:
            column = filled[0]
            index = next(index for index, cell in enumerate(texts[column]) if cell)
            more = (
                f" So too for {listing([self.names[c] for c in filled[1:]])}." if filled[1:] else ""
            )
            self.faults.add(
                f"Column {column + 1} has no name, and holds {shorten(texts[column][index])} in "
                f"{self.place(index)}. Name it, or leave it out with "
                f"{named('ignore', self.names[column])}.{more}"
            )
        for column in sorted({*self.aside, *self.worded} - {self.columns.id}):
            names_rows = column == 0 and column in self.aside
            check_labels(texts[column], names_rows, self.place, self.faults)

    def _numbers(self, cells: Sequence[str], index: int, columns: Sequence[int]) -> np.ndarray:
        values = np.zeros(len(cells))
        for position, (cell, column) in enumerate(zip(cells, columns, strict=True)):
            value = arrays.read_number(cell, self.mark)
            if value is None:
                self._refuse_cell(cell, index, column)
                continue
            if "%" in cell:
                self.percents.setdefault(column, []).append(index)
            for sign in {"%", "," if self.mark == "." else "."} - self.notes.keys():
                if sign in cell.strip("."):
                    self.notes[sign] = (
                        f"Read {shorten(cell)} in {self.place(index)} as {value:.15g}."
                    )
            values[position] = value
        return values

    def _refuse_cell(self, cell: str, index: int, column: int) -> None:
        name, rows = self.names[column], [self.row(index)]
        where = f"{shorten(cell)} in {self.place(index)}, column {shorten(name)},"
        if not arrays.looks_numeric(cell):
            self.faults.add_word(name, rows, where, column in self.targets)
            return
        mark = arrays.MARK_NAMES[self.mark]
        sentence = f"{where} does not fit the decimal {mark} that {self.reason} sets."
        self.faults.add_cells(name, rows, sentence, "Use one decimal mark throughout.")

    def _categories(self, cells: list[str], column: int) -> Classes:
        """A feature of words is encoded, or left to a pipeline, or a fault."""
        if column in self.columns.encoded:
            return self._classes(cells, column)
        if self.reading.as_is:
            words = arrays.as_categories(cells, self.mark)
            return encode_classes(words, self.names[column], True, self.faults)
        for index, cell in enumerate(cells):
            if arrays.read_number(cell, self.mark) is None:
                self._refuse_cell(cell, index, column)
        return Classes(np.zeros(len(cells)), (), ())

    def _labels(self, texts: dict[int, list[str]]) -> tuple[np.ndarray, tuple[str, ...]]:
        first = texts[self.targets[0]]
        if len(self.targets) == 1 and _are_classes([w for w in arrays.as_words(first) if w]):
            return self._classes(first, self.targets[0])[:2]
        rows = enumerate(zip(*(texts[column] for column in self.targets), strict=True))
        return np.array([self._numbers(row, index, self.targets) for index, row in rows]), ()

    def _classes(self, cells: list[str], column: int) -> Classes:
        words = arrays.as_categories(cells, self.mark)
        found = encode_classes(words, self.names[column], self.reading.keep_case, self.faults)
        self.notes |= {note: note for note in found.notes}
        return found


def _are_classes(labels: list[str]) -> bool:
    """A few words among numbers are faults, and so are amounts with a unit, such as 12 kg."""
    distinct = set(labels)
    words = {label for label in distinct if not arrays.looks_numeric(label)}
    are_amounts = all(re.match(r"\W*[0-9]", word) for word in words)
    if are_amounts and 2 * len(distinct) > len(labels):
        return False
    return 2 * sum(label in words for label in labels) > len(labels)
