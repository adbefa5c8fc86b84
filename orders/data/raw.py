"""A data file as bytes: its size, its kind and its encoding."""

import codecs
import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from orders.data import dataset
from orders.support.errors import InputError

FilePath = str | os.PathLike[str]
_BLOCK = 1 << 18
_MARKS = {  # longest first: UTF-32's mark starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a spreadsheet or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed",
    b"PAR1\x15": "a Parquet file",
    b"\x93NUMPY": "a NumPy file",
}


@contextlib.contextmanager
def _opened(path: FilePath) -> Iterator[BinaryIO]:
    try:
        if Path(path).is_fifo():
            yield io.BytesIO(Path(path).read_bytes())  # a pipe can be read only once
        elif Path(path).is_file():
            with open(path, "rb") as file:
                yield file
        else:
            raise InputError(f"There is no data file {path}. Check the path.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextlib.contextmanager
def open_text(path: FilePath) -> Iterator[io.TextIOWrapper]:
    """The file as text that can be read more than once, whatever its encoding and line ends."""
    with _opened(path) as file:
        _count_cells(file, path)
        encoding = _encoding(file, path)
        file.seek(0)
        with io.TextIOWrapper(file, encoding=encoding, newline=None) as text:
            try:
                yield text
            except UnicodeError:
                raise InputError(
                    f"{path} starts as {encoding} text and is damaged further on. "
                    "Save it again, as CSV in UTF-8."
                ) from None


def check_size(path: FilePath) -> None:
    """Refuse an oversized file at once, before anything slow is loaded."""
    if os.path.isfile(path):
        with _opened(path) as file:
            _count_cells(file, path)


def _count_cells(file: BinaryIO, path: FilePath) -> None:
    """Count the bytes that end a cell, which is far quicker than parsing."""
    if file.seek(0, os.SEEK_END) <= dataset.MOST_CELLS:
        return
    file.seek(0)
    block = file.read(_BLOCK)
    line_end = b"\n" if b"\n" in block or b"\r" not in block else b"\r"
    # Beside another separator, commas are decimal marks.
    separator = max(b"\t;|,", key=lambda byte: block.count(byte) / (3 if byte == ord(",") else 1))
    cells = 0
    while block:
        values = np.frombuffer(block, dtype=np.uint8)
        cells += int(np.count_nonzero((values == separator) | (values == ord(line_end))))
        if cells > dataset.MOST_CELLS:
            raise dataset.too_many_cells(path)
        block = file.read(_BLOCK)


def _encoding(file: BinaryIO, path: FilePath) -> str:
    file.seek(0)
    head = file.read(4096)
    for signature, kind in _OTHER_FORMATS.items():
        if head.startswith(signature):
            raise InputError(f"{path} is {kind}, not a text table. Save the table as CSV.")
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" in head:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if abs(even - odd) < len(head) / 4:
            raise InputError(f"{path} is not a text file. Save the table as CSV.")
        return "utf-16-be" if even > odd else "utf-16-le"
    return next((name for name in ("utf-8", "cp1252") if _decodes(file, name)), "latin-1")


def _decodes(file: BinaryIO, encoding: str) -> bool:
    file.seek(0)
    try:
        for _ in codecs.iterdecode(iter(lambda: file.read(_BLOCK), b""), encoding):
            pass
    except UnicodeError:
        return False
    return True
