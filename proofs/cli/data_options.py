"""What `witness`, `audit` and `tradeoff` share on the command line."""

from typing import Annotated

import typer

from orders.support.isolation import Deadline

DATA_HELP = "A table: CSV, TSV, libsvm or ARFF, compressed or not, xlsx, Parquet or Feather."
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
Encode = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="One-hot encode a column of categories. Repeatable."),
]
Id = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="The column that names the rows.")
]
KeepCase = Annotated[
    bool, typer.Option("--keep-case", help="Keep classes apart that differ only in letter case.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="A feature that looks like a row counter. Repeatable."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text's encoding, such as cp1250 or gbk.")
]
Groups = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Rows that belong together, such as a patient's visits."),
]
FalseSelections = Annotated[
    float,
    typer.Option(metavar="N", help="The most noise features to expect among the trusted ones."),
]
Subsamples = Annotated[
    int,
    typer.Option(metavar="N", help="Halves of the rows to fit. With 0, none is trusted."),
]
Refit = Annotated[
    bool, typer.Option("--refit", help="Run the solver even where there is an exact path.")
]
Jobs = Annotated[int | None, typer.Option(help="Workers for refits. The default is all cores.")]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")]


def start_measuring(data: str | None, timeout: float | None) -> Deadline:
    """Refuse a file that is too large before anything is imported. Gives the command's deadline."""
    deadline = Deadline(timeout)
    if data is not None:
        from orders.data.loader import check_size

        check_size(data)
    return deadline


def time_left(deadline: Deadline) -> float:
    """A timeout must be above 0, even once it has passed."""
    return max(deadline.remaining, 1e-9)
