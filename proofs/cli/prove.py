"""`nofreelunch prove`."""

from typing import Annotated

import typer

from proofs.cli.common import Export, Json, Seed, Timeout, finish

Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="NAME|SCRIPT.py",
        help="A theorem from `nofreelunch list`, or a script, which is run as your own code.",
    ),
]


def command(
    targets: Targets = None,
    export: Export = None,
    lean: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the whole proofs for Lean 4 to check.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Print every statement.")] = False,
    steps: Annotated[bool, typer.Option("--steps", help="Print each step's goal.")] = False,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Prove the theorems for all sizes, or run your own proof script."""
    from proofs.commands.prove.proving import prove

    report = prove(
        targets or [], export=export, seed=seed, timeout=timeout, lean=lean, full=full, steps=steps
    )
    finish(report, as_json)
