"""The answer that comes first in a report of `check`, for a person."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from proofs.report.notebook import Typeset
from proofs.report.text import code, indented, status_text, table, text, vector
from proofs.stability.answer import STABLE, UNSTABLE, Stability

_HEADLINES = {STABLE: "It is uniformly stable.", UNSTABLE: "It is not uniformly stable."}


def render_stability(answer: Stability, typeset_bound: Callable[[], str]) -> RenderableType:
    heading = Text.assemble(text("Stability: ", "bold"), status_text(answer.status))
    return Group(heading, *_lines(answer, typeset_bound))


def _lines(answer: Stability, typeset_bound: Callable[[], str]) -> Iterator[RenderableType]:
    yield indented(text(f"{_HEADLINES.get(answer.status, '')} {answer.reason}".strip()))
    if answer.beta is not None:
        yield Typeset(Group(*_bound(answer.beta, answer.assumes)), typeset_bound)
        yield from (indented(text(step)) for step in answer.steps)
    if answer.family is not None:
        yield indented(Group(*_family(answer.family)))
    if remedy := answer.remedy:
        yield from (
            text(""),
            text("Remedy", "bold"),
            indented(text(f"{remedy['text']} This is stable:")),
        )
        yield code(f"    {remedy['formula']}")
        yield from _bound(remedy["bound"], remedy["assumes"])
        if remedy.get("estimator"):
            yield indented(text(f"In scikit-learn: {remedy['estimator']}."))
        yield indented(text(remedy["cost"]))


def _bound(bound: Any, assumes: Any) -> Iterator[RenderableType]:
    yield code(f"    βₙ ≤ {bound}")
    yield indented(text(f"for {', '.join(assumes)}"), 4)


def copies(row: Mapping[str, Any], letter: str) -> str:
    count = row["per_repeat"]
    parts = [letter if count == 1 else f"{count}{letter}"] * bool(count)
    return " + ".join([*parts, *[str(row["once"])] * bool(row["once"])])


def candidate(optimum: Mapping[str, Any]) -> str:
    offset = "" if optimum["intercept"] is None else f", intercept {vector(optimum['intercept'])}"
    return f"w = {vector(optimum['w'])}{offset}"


def _family(family: Mapping[str, Any]) -> Iterator[RenderableType]:
    params = "".join(f", with {name}={vector(value)}" for name, value in family["params"].items())
    letter = "k" + "'" * ("k" in family["params"])
    yield text(f"For every {letter} ≥ {family['from_repeats']}{params}, fit these rows:")
    rows = table("copies", "x", "y", "")
    for index, row in enumerate(family["rows"]):
        note = "leave one out" if index == family["removed"] else ""
        rows.add_row(*map(text, (copies(row, letter), vector(row["x"]), vector(row["y"]), note)))
    rows.add_row(
        *map(text, ("test at", vector(family["test"]["x"]), vector(family["test"]["y"]), ""))
    )
    yield indented(rows)
    first, second = map(candidate, (family["optima"]["with"], family["optima"]["without"]))
    yield text(
        f"At {letter} = {family['from_repeats']}, optima lie at or near {first} with the row, "
        f"and {second} without."
    )
    if not family["every_solver"]:
        yield text("A solver that breaks ties in another way may move less on this data.")
