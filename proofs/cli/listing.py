"""nofreelunch list"""

from proofs.cli import common


def command(as_json: common.Json = False) -> None:
    """List the theorems, and the catalog of named algorithms."""
    from proofs.commands.listing import Listing

    common.finish(Listing(), as_json)
