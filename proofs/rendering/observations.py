"""A counterexample to an observation, for a person."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from orders.verdicts import Verdict
from proofs.rendering.text import indented, table, text, vector


def render_counterexample(name: str, verdict: Verdict) -> RenderableType:
    """The data, the change to it, and the two answers that disagree."""
    found = verdict.counterexample
    assert found is not None
    parts: list[RenderableType] = [_data(name, found), _answers(name, found)]
    warnings = dict.fromkeys(warning for fit in found["fits"] for warning in fit["warnings"])
    parts.append(text(f"Warnings: {'; '.join(warnings) or 'none'}"))
    versions = ", ".join(f"{key} {value}" for key, value in found["versions"].items())
    parts.append(text(f"Seen with {versions}"))
    parts.append(text('With --json, "script" holds Python that reproduces it.', "dim"))
    return indented(Group(*parts))


def _data(name: str, found: Mapping[str, Any]) -> Table:
    rows = table("", "")
    rows.add_row(text("X, by rows"), text(vector(found["X"])))
    rows.add_row(text("y"), text(vector(found["y"])))
    if change := _change(name, found):
        rows.add_row(text("change"), text(change))
    return rows


def _change(name: str, found: Mapping[str, Any]) -> str:
    match name:
        case "unused-column":
            return f"column {found['feature'] + 1} becomes {vector(found['column'])}"
        case "perfect-row":
            label = found["fits"][1]["y"][-1]
            return f"add the row {vector(found['row'])} with the label {vector(label)}"
        case "zero-column":
            return "add a column of zeros"
        case "column-order":
            return f"take the columns in the order {vector([j + 1 for j in found['order']])}"
        case "duplicates":
            return "fit (X, X)"
    return ""


def _answers(name: str, found: Mapping[str, Any]) -> Table:
    if name == "optimal":
        answers = {"returned": found["found"], "possible": found["expected"]}
    else:
        answers = {"first fit implies": found["expected"], "second fit": found["found"]}
    keys = [] if found["found"]["w"] is None else ["w"]
    keys += ["intercept"] * any(answer["intercept"] for answer in answers.values())
    keys.append(found["compared"])
    rows = table("", *keys)
    for title, answer in answers.items():
        rows.add_row(text(title), *(text(_shown(key, answer[key])) for key in keys))
    return rows


def _shown(key: str, value: Any) -> str:
    if value is None:
        return "infeasible" if key == "objective" else "-"
    return vector(value if key == "objective" else _without_dust(value))


def _without_dust(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_dust(entry) for entry in value]
    return 0 if abs(value) < 1e-12 else value
