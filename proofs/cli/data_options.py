"""What `witness` and `audit` share on the command line."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from orders.support.isolation import Deadline

DATA_HELP = "A CSV or TSV file with a header line."
TARGET_HELP = "The column of labels. Repeat it for several tasks."
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out. Repeatable.")
]
DropMissing = Annotated[
    bool, typer.Option("--drop-missing", help="Leave out the rows that have a missing value.")
]
Decimal = Annotated[
    str | None,
    typer.Option(metavar="point|comma", help="The decimal mark, if the file does not show it."),
]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")]


@contextlib.contextmanager
def measuring(data: str | None, timeout: float | None) -> Iterator[Deadline]:
    """Prepare to run the user's solver. Gives the whole command's deadline."""
    deadline = Deadline(timeout)
    if data is not None:
        from orders.data.raw import check_size

        check_size(data)
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # joblib's workers import the user's file too
    with _output_to_standard_error():
        yield deadline


def time_left(deadline: Deadline) -> float:
    """A timeout must be above 0, even once it has passed."""
    return max(deadline.remaining, 1e-9)


@contextlib.contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """What compiled solvers and workers print must not spoil the report."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
