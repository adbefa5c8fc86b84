"""`load_data`, and the kinds of file that it opens."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np

from orders.data import arrays, dataset
from orders.data.arrays import from_arrays
from orders.data.dataset import Dataset, Reading, folded
from orders.data.text_tables import Mark, ambiguous_mark, given_mark, read_text
from orders.support.errors import InputError, named, require, shorten

# A data file as bytes: its kind, its size, and the text or the data frame that it holds.

FilePath = str | os.PathLike[str]
_BLOCK = 1 << 18
_LONGEST_CELL = 40  # bytes, on average: it bounds what a small compressed file may unpack to
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_WESTERN, _OTHER_SCRIPTS = ["cp1252", "latin-1"], ["cp1251", "gb18030"]
_KINDS = {
    b"PK\x03\x04": "zip",
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"ARROW1": "feather",
    b"\xfd7zXZ": "xz",
    b"PAR1\x15": "parquet",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook",
    b"\x93NUMPY": "a NumPy file",
}


def _only_member(file: IO[bytes]) -> IO[bytes]:
    """Finder adds hidden files to a zip, which pandas then refuses."""
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files, and not one table")
    return archive.open(names[0])


_OPENERS: dict[str, Any] = {
    "zip": _only_member,
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}


def read_bytes(path: FilePath) -> tuple[bytes, str]:
    """The content, unpacked, and its kind: text, xlsx, parquet or feather."""
    if Path(path).is_dir():
        if not any(Path(path).rglob("*.parquet")):
            raise InputError(f"{path} is a folder with no Parquet files. Name a data file.")
        return b"", "parquet"
    if not (Path(path).is_file() or Path(path).is_fifo()):
        raise InputError(f"There is no data file {path}. Check the path.")
    check_size(path)
    content = attempt(path, "a file", Path(path).read_bytes)
    kind = _kind(content)
    if kind == "zip" and b"xl/workbook." in content:
        return content, "xlsx"
    if kind in _OPENERS:
        return attempt(path, f"a spreadsheet or {kind} file", _unpack, content, kind, path), "text"
    if kind not in ("text", "parquet", "feather"):
        raise InputError(f"{path} is {kind}. Save the table as CSV, xlsx or Parquet.")
    if kind == "text" and Path(path).is_fifo():
        _count_cells(io.BytesIO(content), path)
    return content, kind


def as_text(
    content: bytes, path: FilePath, encoding: str | None
) -> tuple[IO[str], tuple[str, ...]]:
    """With a note, if the encoding is a guess."""
    name = _known(encoding) if encoding else _detected(content)
    try:
        text = content.decode(name).removeprefix("\ufeff")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{path} is damaged, or no text in {name}. Save it again as CSV in UTF-8, or name its "
            f"encoding with {named('encoding')}."
        )
    is_guess = not (encoding or name.lower().startswith("utf"))
    notes = (f"Read the text as {name}. {named('encoding')} names another.",) if is_guess else ()
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"), notes


def _detected(content: bytes) -> str:
    # Lines of plain ASCII say nothing of the encoding, and would drown out the header.
    lines = (line for line in content.splitlines(True) if not line.isascii() or b"\0" in line)
    sample = b"".join(lines)
    # A word in another script is a run of high bytes. Without one, "año" would pass for Cyrillic.
    others = _OTHER_SCRIPTS if re.search(rb"[\x80-\xff]{3}", sample) else []
    found = chardet.detect(sample, include_encodings=[*_UNICODE, *_WESTERN, *others])
    return found["encoding"] or "utf-8"


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding {shorten(encoding)}. Give one such as utf-8, cp1250 or gbk."
        ) from None
    return encoding


def as_sheets(content: bytes, path: FilePath) -> dict[str, Any]:
    """The visible ones, as they stand, so that titles and headers are found as in a text file."""
    require("openpyxl", "data")
    pandas = require("pandas", "data")
    file = attempt(path, "a spreadsheet", pandas.ExcelFile, io.BytesIO(content))
    visible = [sheet.title for sheet in file.book.worksheets if sheet.sheet_state == "visible"]
    options = {"header": None, "dtype": object, "keep_default_na": False}
    return attempt(
        path, "a spreadsheet", lambda: pandas.read_excel(file, visible or None, **options)
    )


def as_frame(content: bytes, kind: str, path: FilePath) -> Any:
    require("pyarrow", "data")
    read = getattr(require("pandas", "data"), f"read_{kind}")
    return attempt(
        path, kind.title(), read, io.BytesIO(content) if content else Path(path).resolve()
    )


def check_size(path: FilePath) -> None:
    """Refuse an oversized text file at once, before anything slow is loaded."""
    if os.path.isfile(path) and os.path.getsize(path) > dataset.MOST_CELLS:
        with attempt(path, "a file", open, path, "rb") as file:
            if _kind(file.peek(8)) == "text":
                _count_cells(file, path)


def _kind(head: bytes) -> str:
    return next((kind for mark, kind in _KINDS.items() if head.startswith(mark)), "text")


def attempt(path: FilePath, form: str, read: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return read(*arguments)
    except InputError:
        raise
    except Exception as error:  # Each library has its own for a damaged file.
        cause = getattr(error, "strerror", None) or str(error)[:200].rstrip(".")
        raise InputError(f"Cannot read {path} as {form}: {cause}. Check the file.") from error


def _unpack(content: bytes, kind: str, path: FilePath) -> bytes:
    with _OPENERS[kind](io.BytesIO(content)) as packed:
        _count_cells(packed, path)
        packed.seek(0)
        return packed.read()


def _count_cells(file: IO[bytes], path: FilePath) -> None:
    """Count the bytes that end a cell, which is far quicker than parsing."""
    block = file.read(_BLOCK)
    line_end = b"\n" if b"\n" in block or b"\r" not in block else b"\r"
    # Beside another separator, commas are decimal marks.
    separator = max(b"\t;|,", key=lambda byte: block.count(byte) / (3 if byte == ord(",") else 1))
    separator = separator if separator in block else ord(" ")
    cells = size = 0
    while block:
        values = np.frombuffer(block, dtype=np.uint8)
        ends = (values == separator) | (values == ord(line_end))
        if separator == ord(" "):  # Spaces also pad.
            ends[1:] &= ~ends[:-1]
        cells, size = cells + int(np.count_nonzero(ends)), size + len(block)
        if max(cells, size / _LONGEST_CELL) > dataset.MOST_CELLS:
            raise dataset.too_many_cells(path)
        block = file.read(_BLOCK)


# libsvm and ARFF text, as data frames from their libraries' readers.

_HEAD = 1 << 20  # characters, since comments may come first
_ARFF = re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.IGNORECASE)
# Comments, and rows whose features are all 0, and then a label with a pair.
_LIBSVM = re.compile(r"(\s*(#.*|[-+0-9.eE]+[ \t]*)\n)*+\s*[-+0-9.eE,]+[ \t]+(qid|\d+):[-+0-9.]")
# Weka reads a tab after a keyword, dates, and a range after a type. liac-arff does not.
_KEYWORD = re.compile(r"^(@\w+)\t", re.MULTILINE)
_TYPE = re.compile(
    r"""^(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(?:date\b.*|(real|integer|numeric)\s*[\[(].*)""",
    re.IGNORECASE | re.MULTILINE,
)


def format_of(text: IO[str]) -> str:
    """One of arff, libsvm and table."""
    head = text.read(_HEAD)
    text.seek(0)
    return "arff" if _ARFF.match(head) else "libsvm" if _LIBSVM.match(head) else "table"


def libsvm_frame(text: IO[str], path: FilePath) -> Any:
    """The labels are called y, and each feature by its number in the file."""
    read = require("sklearn.datasets", "data").load_svmlight_file
    X, y = attempt(path, "libsvm", lambda: read(io.BytesIO(text.read().encode()), zero_based=True))
    dataset.check_dense(X.shape, "this libsvm file")
    first = 0 if (X.indices == 0).any() else 1
    names = ["y", *map(str, range(first, X.shape[1]))]
    cells = np.column_stack([y, X[:, first:].toarray()])
    return require("pandas", "data").DataFrame(cells, columns=names)


def arff_frame(
    text: IO[str], path: FilePath, targets: Sequence[str], reading: Reading
) -> tuple[Any, list[str]]:
    """With the features that are declared to have over two categories, which may be numbers."""
    source = _TYPE.sub(lambda m: m[1] + (m[2] or "string"), _KEYWORD.sub(r"\1 ", text.read()))
    height = source.count("\n", source.lower().find("@data"))
    dataset.check_dense((height, source.lower().count("@attribute")), "this ARFF file")
    content = attempt(path, "ARFF", require("arff", "data").loads, source)
    kinds = dict(content["attributes"])
    frame = require("pandas", "data").DataFrame(content["data"], columns=list(kinds))
    as_numbers = set(map(folded, (*targets, *reading.keep)))
    nominal = [name for name, kind in kinds.items() if isinstance(kind, list) and len(kind) > 2]
    return frame, [name for name in nominal if folded(name) not in as_numbers]


# The user's data, from a file, a data frame or arrays.


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def load_data(
    data: Any,
    target: Any,
    ignore: str | Iterable[str] = (),
    drop_missing: bool = False,
    decimal: str | None = None,
    *,
    id: str | None = None,
    keep: str | Iterable[str] = (),
    keep_case: bool = False,
    encoding: str | None = None,
) -> Dataset:
    """`target` names a column, or one for each task. Beside arrays it holds the labels.

    The file may be xlsx, Parquet, Feather, or text, which may be compressed with gzip, bzip2, xz or
    zip. Text may be ARFF, libsvm, or separated by commas, semicolons, `|`, or tabs and spaces. In
    libsvm the target is called `y`, and the features have their numbers for names. The decimal mark
    and any titles above the header are detected. `25%` is read as 0.25, and a feature's `True` as
    1. Of a workbook, the first visible sheet that names the target is read.

    Unicode, Windows-1252, Latin-1, Windows-1251 and GBK are detected, and the report names any but
    the first. For another encoding, or if the names come out garbled, give `encoding`.
    """
    reading = Reading(ignore, drop_missing, decimal, (), id, keep_case, keep, encoding)
    return read_data(data, target, reading)


def read_data(data: Any, target: Any, reading: Reading) -> Dataset:
    if data is None or target is None:
        raise InputError(
            f"Give the data and its labels together: {named('data')} and {named('target')}."
        )
    if not is_path(data):
        return from_arrays(data, target, reading)
    targets = list(target) if isinstance(target, list | tuple) else [target]
    if not targets or not all(isinstance(name, str) for name in targets):
        raise InputError("With a data file, the target must be the name of a column.")
    content, kind = read_bytes(data)
    if kind == "text":
        return _from_text(content, data, targets, reading)
    if kind == "xlsx":
        return _from_workbook(as_sheets(content, data), targets, reading)
    frame = as_frame(content, kind, data)
    if frame.size > dataset.MOST_CELLS:
        raise dataset.too_many_cells(data)
    return _from_frame(frame, targets, reading)


def _from_text(content: bytes, path: FilePath, targets: list[str], reading: Reading) -> Dataset:
    text, notes = as_text(content, path, reading.encoding)
    match format_of(text):
        case "libsvm":
            table = _from_frame(libsvm_frame(text, path), targets, reading)
        case "arff":
            frame, nominal = arff_frame(text, path, targets, reading)
            table = _from_frame(frame, targets, reading, nominal)
        case _:
            table = read_text(text, targets, reading, given_mark(reading))
    return replace(table, notes=(*notes, *table.notes))


def _from_frame(
    frame: Any, targets: list[str], reading: Reading, nominal: Sequence[str] = ()
) -> Dataset:
    """The numbers that pandas gives the rows are not in the file, and so are no names."""
    has_ids = type(frame.index).__name__ != "RangeIndex"
    return from_arrays(frame, dataset.Names(targets), reading, nominal, has_ids)


def _from_workbook(sheets: dict[str, Any], targets: list[str], reading: Reading) -> Dataset:
    """The first of the sheets that names the target."""

    def names_target(name: str) -> bool:
        return folded(targets[0]) in map(folded, map(str, sheets[name].head(100).to_numpy().flat))

    name = next(filter(names_target, sheets), next(iter(sheets)))
    if sheets[name].size > dataset.MOST_CELLS:
        raise dataset.too_many_cells(f"The sheet {shorten(name)}")
    try:
        mark = given_mark(reading) or _mark_in(sheets[name])
        rows = [[_as_text(cell, mark[0]) for cell in row] for row in sheets[name].to_numpy()]
        csv.writer(text := io.StringIO(newline=None)).writerows(rows)
        table = read_text(text, targets, reading, mark)
    except InputError as fault:
        raise type(fault)(f"In the sheet {shorten(name)}: {fault}") from None
    note = f"Read the sheet {shorten(name)}, of {len(sheets)}. To read another, move it first."
    return replace(table, notes=(note, *table.notes)) if len(sheets) > 1 else table


def _mark_in(sheet: Any) -> Mark:
    """The decimal mark of the numbers that were typed as text."""
    texts = (cell.strip() for cell in sheet.to_numpy().flat if isinstance(cell, str))
    typed = list(filter(arrays.is_fraction, texts))
    for cell in typed:
        if len(marks := arrays.possible_marks(cell)) == 1:
            return marks[0], shorten(cell)
    if typed:
        raise InputError(ambiguous_mark(f"The text {shorten(typed[0])}"))
    return ".", ""


def _as_text(cell: object, mark: str) -> str:
    """A cell that holds a number is written with the mark, and so keeps its value."""
    if isinstance(cell, float):
        return str(cell).replace(".", mark) if cell == cell else ""
    return str(cell)
