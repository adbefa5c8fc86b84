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
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Prove the theorems for all sizes, or run your own proof script."""
    from proofs.commands.prove.proving import prove

    finish(prove(targets or [], export=export, seed=seed, timeout=timeout), as_json)
