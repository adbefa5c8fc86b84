"""The output of `list`."""

from typing import Any

from rich.console import Group, RenderableType

from orders.axioms import TITLES
from proofs.rendering.text import table, text


def render(fields: dict[str, Any]) -> RenderableType:
    theorems = table("nofreelunch prove", "Hypotheses")
    for theorem in fields["theorems"]:
        hypotheses = ", ".join(TITLES.get(name, name) for name in theorem["hypotheses"])
        theorems.add_row(text(theorem["name"]), text(hypotheses or "none"))
    algorithms = table("nofreelunch check", "Objective and source")
    for entry in fields["catalog"]:
        formula = " subject to ".join([entry["formula"], *entry["subject_to"]])
        formula += "".join(f", {name}={value}" for name, value in entry["params"].items())
        algorithms.add_row(text(entry["name"]), text(f"{formula}\n") + text(entry["source"], "dim"))
    return Group(theorems, text(""), algorithms)
