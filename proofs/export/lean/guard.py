"""What every Lean file shares: the guard, then the statements, and only then the proofs."""

from collections.abc import Sequence
from typing import NamedTuple

from proofs.export.lean.text import source

END_OF_STATEMENTS = "/-! The statements end here. -/"
LIBRARY = "NoFreeLunchLibrary"  # the name of the module
_NAMESPACE = "noncomputable section\nnamespace NoFreeLunch\n"
_HEADING = """/-
Written by `nofreelunch {command} --lean`, for Lean 4.33. It needs no Mathlib.

Read as far as the line "The statements end here". The rest is proof, and Lean checks it.
{conventions}
-/
"""


class LeanFile(NamedTuple):
    """`text` stands alone. `on_library` makes the same claim, and imports the module `library`."""

    text: str
    library: str
    on_library: str


def guarded(
    command: str, conventions: str, statements: Sequence[str], proofs: Sequence[str]
) -> str:
    """The statements must define `Claim`, and the proofs end in `theorem proof : Claim`."""
    heading = _HEADING.format(command=command, conventions=conventions) + source("guard.lean")
    pieces = [heading, *statements, END_OF_STATEMENTS, *proofs]
    return "\n\n".join(piece.strip() for piece in pieces) + "\n"


def in_two_parts(library: Sequence[str], rest: Sequence[str]) -> tuple[str, str]:
    """A module and a file that imports it. The guard stays in the file, so no cache holds it."""
    guard, opening, reals = source("guard.lean").partition(_NAMESPACE)
    options = guard.partition("\n\n")[0]
    return (
        "\n\n".join([options, opening + reals, *library]) + "\n",
        "\n\n".join([f"import {LIBRARY}\n{guard}{opening}", *rest]) + "\n",
    )
