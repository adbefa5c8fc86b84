"""`nofreelunch bounds`."""

from typing import Annotated

import typer

from proofs.cli.common import Export, Json, Seed, Timeout, finish, progress


def command(
    examples: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXAMPLE", help="Numbers from 1 to 8. All by default."),
    ] = None,
    cases: Annotated[
        int, typer.Option(help="Instances to try on a proved bound. Others get at least 4000.")
    ] = 150,
    export: Export = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Attack the bounds of Examples 1 to 8, and prove corrected ones."""
    from proofs.bounds import check_bounds

    with progress() as show:
        report = check_bounds(
            examples, cases=cases, seed=seed, timeout=timeout, export=export, progress=show
        )
    finish(report, as_json)
