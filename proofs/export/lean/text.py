"""Lean source text, and the frame that every Lean file shares."""

import re
import textwrap
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

# Lean source text: names that are safe, comments that stay comments, and lines that fit.

WIDTH = 100
# What the exported text itself refers to, and what Lean adds to a class.
_OURS = """And Claim Classical Eq False Fixed HDiv Inhabited Int Laws Mat Or Reals Setting Tagged
    True Unit Vec absurd casesOn ctorIdx default id mk noConfusion noConfusionType proof propext
    rec recOn recursion rfl toReal trivial"""
_BREAKS = (", ", " => ", " → ", " ∨ ", " ∧ ", " else ", " = ", " ")  # the loosest first


def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


@cache
def _reserved() -> frozenset[str]:
    return frozenset([*source("keywords.txt").split(), *_OURS.split()])


def identifier(name: str) -> str:
    """The name in ASCII letters, digits and underscores. No other user text gets into code."""
    spelled = "".join(_spelled(each) for each in unicodedata.normalize("NFKD", str(name)))
    joined = "_".join(re.findall("[A-Za-z0-9]+", spelled))[:60] or "unnamed"
    joined = joined if joined[0].isalpha() else f"the_{joined}"
    return f"{joined}_" if joined in _reserved() else joined


def _spelled(character: str) -> str:
    greek = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, ""))
    if not greek:
        return character
    return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()


def unused_name(name: str, taken: Container[str]) -> str:
    found, number = identifier(name), 1
    stem = found
    while found in taken:
        number += 1
        found = f"{stem}_{number}"
    return found


def docstring(description: str, indent: str = "") -> str:
    """A comment with its line break. Nothing in the description can open or close one."""
    plain = "".join(each if each.isprintable() or each == "\n" else " " for each in description)
    safe = re.sub(r"(?<=-)(?=/)|(?<=/)(?=-)", " ", plain.strip())
    if not safe:
        return ""
    paragraphs, width = f"/-- {safe}".splitlines(), WIDTH - len(" -/") - len(indent)
    lines = [line for each in paragraphs for line in textwrap.wrap(each, width)]
    return textwrap.indent("\n".join(lines) + " -/\n", indent)


def wrapped(text: str, indent: int = 0) -> str:
    """Break a formula at its loosest connectives. Every line but the first is indented more."""
    return "\n".join(_lines(text, indent, indent + 2))


def _lines(text: str, first: int, rest: int) -> Iterator[str]:
    pieces = _pieces(text) if first + len(text) > WIDTH else [text]
    if len(pieces) == 1:
        yield " " * first + text
        return
    line, indent = "", first
    for piece in pieces:
        if line and indent + len(line) + 1 + len(piece) > WIDTH:
            yield from _lines(line, indent, rest + 2 if indent == rest else rest)
            line, indent = "", rest
        line = f"{line} {piece}" if line else piece
    yield from _lines(line, indent, rest + 2 if indent == rest else rest)


def _pieces(text: str) -> list[str]:
    """The text, cut after each loosest connective among those in the fewest brackets."""
    depth, gaps = 0, []
    for index, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == " ":
            rank = next(n for n, sign in enumerate(_BREAKS) if text.endswith(sign, 0, index + 1))
            gaps.append(((depth, rank), index))
    best = min((key for key, _ in gaps), default=None)
    cuts = [-1, *(index for key, index in gaps if key == best), len(text)]
    return [text[start + 1 : end] for start, end in pairwise(cuts)]


# What every Lean file shares: the guard, then the statements, and only then the proofs.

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
