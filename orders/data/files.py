"""CSV and TSV files as people save them. What is ambiguous is refused, never guessed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from orders.data import numerals
from orders.data.dataset import (
    Dataset,
    choose_columns,
    complete_rows,
    encode_classes,
    listing,
)
from orders.data.layout import Layout, Record, find_layout
from orders.data.raw import FilePath, open_text
from orders.support.errors import InputError, shorten

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|mean|average):?", re.IGNORECASE)


def read_file(
    path: FilePath,
    targets: Sequence[str],
    ignore: Sequence[str] = (),
    drop_missing: bool = False,
    decimal: str | None = None,
) -> Dataset:
    marks = {name: mark for mark, name in numerals.MARK_NAMES.items()}
    mark = marks.get(decimal or "", decimal)
    if mark is not None and mark not in numerals.MARK_NAMES:
        raise InputError(f"--decimal must be point or comma, not {shorten(decimal)}.")
    with open_text(path) as text:
        reader = _Reader(text, find_layout(text, targets[0]), targets, ignore)
        table = reader.read(mark)
    return complete_rows(table, drop_missing, reader.place)


class _Reader:
    def __init__(
        self, text: IO[str], layout: Layout, targets: Sequence[str], ignore: Sequence[str]
    ) -> None:
        self.text, self.layout, self.names = text, layout, layout.names
        columns, self.targets = choose_columns(self.names, targets, ignore)
        self.features = [index for index in columns if layout.header.cells[index]]
        self.unnamed = [index for index in columns if not layout.header.cells[index]]
        self.ignored = sorted(set(range(len(self.names))) - {*columns, *self.targets})
        self.lines: list[int] = []
        self.mark, self.reason, self.grouped = ".", "", ""

    def place(self, index: int) -> str:
        return f"row {index + 1} (line {self.lines[index]})"

    def read(self, mark: str | None) -> Dataset:
        if mark is None:
            self._find_mark()
        else:
            self.mark, self.reason = mark, "--decimal"
        rows, labels = [], []
        for index, record in enumerate(self.layout.rows(self.text)):
            self.lines.append(record.line)
            self._check_unused_cells(record, index)
            cells = [record.cells[column] for column in self.features]
            values = numerals.read_plain(cells, self.mark)
            rows.append(self._numbers(cells, index, self.features) if values is None else values)
            labels.append([record.cells[column] for column in self.targets])
        y, classes = self._labels(labels)
        table = Dataset(
            X=np.array(rows).reshape(len(rows), len(self.features)),
            y=y,
            features=tuple(self.names[column] for column in self.features),
            targets=tuple(self.names[column] for column in self.targets),
            rows=np.arange(1, len(rows) + 1),
            classes=classes,
        )
        return replace(table, notes=self._notes())

    def _find_mark(self) -> None:
        """The first number that can be read in one way only settles the decimal mark."""
        doubtful = ""
        columns = self.features + self.targets
        for line, cells in self.layout.rows(self.text):
            for column in [c for c in columns if "," in cells[c] or "." in cells[c]]:
                cell, marks = cells[column], numerals.possible_marks(cells[column])
                where = f"{shorten(cell)} on line {line}, column {shorten(self.names[column])},"
                if len(marks) == 1:
                    self.mark, self.reason = marks[0], where
                    return
                if marks and not doubtful and ("," in cell or self.layout.separator == ";"):
                    doubtful = where
        if doubtful:
            raise InputError(
                f"{doubtful} is ambiguous: its mark may set off decimals or thousands. "
                "Say which the decimal mark is, with --decimal comma or --decimal point."
            )

    def _check_unused_cells(self, record: Record, index: int) -> None:
        for column in self.unnamed:
            if record.cells[column]:
                raise InputError(
                    f"Column {column + 1} has no name, and holds {shorten(record.cells[column])} "
                    f"in {self.place(index)}. Name it, or, if it only numbers the rows, "
                    f'leave it out with --ignore "{self.names[column]}".'
                )
        if self.ignored[:1] == [0] and _TOTAL.fullmatch(record.cells[0]):
            raise InputError(
                f"{shorten(record.cells[0])} in {self.place(index)} marks a summary of other "
                "rows. Delete that line, or rename it if it is a sample."
            )

    def _numbers(self, cells: Sequence[str], index: int, columns: Sequence[int]) -> np.ndarray:
        values = np.empty(len(cells))
        for position, (cell, column) in enumerate(zip(cells, columns, strict=True)):
            value = numerals.read_number(cell, self.mark)
            if value is None:
                raise self._not_a_number(cell, index, column)
            if not self.grouped and ("," if self.mark == "." else ".") in cell.strip("."):
                self.grouped = f"Read {shorten(cell)} in {self.place(index)} as {value:.15g}."
            values[position] = value
        return values

    def _not_a_number(self, cell: str, index: int, column: int) -> InputError:
        where = f"{shorten(cell)} in {self.place(index)}, column {shorten(self.names[column])},"
        if numerals.looks_numeric(cell):
            return InputError(
                f"{where} does not fit the decimal {numerals.MARK_NAMES[self.mark]} that "
                f"{self.reason} sets. Use one decimal mark throughout."
            )
        remedy = "" if column in self.targets else ", or leave the column out with --ignore"
        return InputError(f"{where} is not a number. Correct it{remedy}.")

    def _labels(self, rows: list[list[str]]) -> tuple[np.ndarray, tuple[str, ...]]:
        words = [None if numerals.is_missing(row[0]) else row[0] for row in rows]
        if len(self.targets) == 1 and _are_classes([word for word in words if word]):
            return encode_classes(words)
        values = [self._numbers(row, index, self.targets) for index, row in enumerate(rows)]
        return np.array(values), ()

    def _notes(self) -> tuple[str, ...]:
        titles = [record.line for record in self.layout.titles]
        ignored = [self.names[column] for column in self.ignored]
        notes = [
            titles and f"Skipped the text above the header, on line {listing(titles)}.",
            ignored and f"Ignored: {listing(ignored)}.",
            self.grouped,
        ]
        return tuple(str(note) for note in notes if note)


def _are_classes(labels: list[str]) -> bool:
    """A few words among numbers are faults, and so are amounts with a unit, such as 12%."""
    distinct = set(labels)
    words = {label for label in distinct if not numerals.looks_numeric(label)}
    are_amounts = all(re.match(r"\W*[0-9]", word) for word in words)
    if are_amounts and 2 * len(distinct) > len(labels):
        return False
    return 2 * sum(label in words for label in labels) > len(labels)
