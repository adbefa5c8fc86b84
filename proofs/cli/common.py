"""Options and output that the commands share."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Annotated, NoReturn

import typer

from proofs.report.base import Report, json_text

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, typer.Option(help="Seed for the search.")]
Timeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Time limit for the whole command.")
]
Export = Annotated[
    str | None, typer.Option(metavar="DIR", help="Write the proof obligations, for recheck.")
]

ALGORITHM_HELP = (
    "A catalog name, a formula, or module:name or file.py:name, which runs your own code."
)
Params = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        metavar="NAME=VALUE",
        help='A value (lam=1/2), an estimator\'s argument or, for check, a range ("0<tau<1"). '
        "Repeatable.",
    ),
]
SubjectTo = Annotated[
    list[str] | None,
    typer.Option("--subject-to", metavar="CONSTRAINT", help='Such as "X@w == y". Repeatable.'),
]
Loss = Annotated[
    str | None,
    typer.Option(
        metavar="FORMULA",
        help="In label y and prediction p, or hinge, epsilon or zero-one. Default: abs(y - p).",
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(metavar="LIST", help='Such as --labels=-1,1 or "y>=0". Default: all reals.'),
]
Tasks = Annotated[int | None, typer.Option(help="Make w and y matrices with this many columns.")]
GroupSize = Annotated[
    int | None, typer.Option(metavar="K", help="The columns come in blocks of K.")
]
ClaimedObjective = Annotated[
    str | None,
    typer.Option("--objective", metavar="FORMULA", help="What an estimator claims to minimise."),
]


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Give a function that shows one line of progress, on standard error if that is a terminal.

    It starts no thread, so it is safe around a fork, and a worker may call it too.
    """
    is_terminal = sys.stderr.isatty()

    def show(message: str) -> None:
        if is_terminal:
            line = "".join(filter(str.isprintable, message))[:78]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")


def finish(report: Report, as_json: bool, exit_status: int | None = None) -> NoReturn:
    """Print the report and exit with its status."""
    if as_json:
        print(json_text(report.to_json()))
    else:
        from proofs.report.text import console, plain_text

        if sys.stdout.isatty():
            console().print(report, crop=False)
        else:
            print(plain_text(report))
    raise typer.Exit(int(report.exit_status if exit_status is None else exit_status))
