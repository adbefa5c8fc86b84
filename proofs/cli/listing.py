"""nofreelunch list"""

from typing import Annotated

import typer

from proofs.cli import common

Lemmas = Annotated[
    bool, typer.Option("--lemmas", help="List every lemma and definition instead, as stated.")
]


def command(lemmas: Lemmas = False, as_json: common.Json = False) -> None:
    """List the theorems, and the catalog of named algorithms."""
    if lemmas:
        from proofs.commands.lemmas import LemmaListing

        common.finish(LemmaListing(), as_json)
    from proofs.commands.listing import Listing

    common.finish(Listing(), as_json)
