"""`nofreelunch list`: the proof scripts and the catalog, or the lemmas."""

import contextlib
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any

from rich.console import Group, RenderableType

from orders import catalog
from orders.axioms import TITLES
from proofs import paper
from proofs.kernel import INT, REAL, KernelError, StepFailed, variables
from proofs.paper import THEOREMS, recorded_hypotheses
from proofs.paper.arrays import INDICES, MATRIX, TASK_ROW, VECTOR
from proofs.paper.definitions import ALGORITHM, Z, any_loss, regression
from proofs.paper.symmetry import SUBSET
from proofs.report.base import Report
from proofs.report.records import LemmaEntry, LemmasRecord, ListRecord, TheoremEntry
from proofs.report.text import indented, table, text
from proofs.scripts import show
from proofs.scripts.definitions import spelled_out
from proofs.scripts.lemmas import KIND, summary

# `list`: the proof scripts and the catalog.


class Listing(Report):
    """The report of `list`, which has `theorems` and `catalog`."""

    command = "list"

    def _record(self) -> ListRecord:
        hypotheses = recorded_hypotheses()
        return ListRecord(
            theorems=[TheoremEntry(name, hypotheses[name]) for name in THEOREMS],
            catalog=[
                {**catalog.get(name).to_json(), "source": catalog.source(name)}
                for name in catalog.names()
            ],
        )

    def __rich__(self) -> RenderableType:
        return render(self._record())


def render(contents: ListRecord) -> RenderableType:
    theorems = table("nofreelunch prove", "Hypotheses")
    for theorem in contents.theorems:
        hypotheses = ", ".join(TITLES.get(name, name) for name in theorem.hypotheses)
        theorems.add_row(text(theorem.name), text(hypotheses or "none"))
    algorithms = table("nofreelunch check", "Objective and source")
    for entry in contents.catalog:
        formula = " subject to ".join([entry["formula"], *entry["subject_to"]])
        formula += "".join(f", {name}={value}" for name, value in entry["params"].items())
        algorithms.add_row(text(entry["name"]), text(f"{formula}\n") + text(entry["source"], "dim"))
    return Group(theorems, text(""), algorithms)


# `list --lemmas`: what a proof script can build on, each with its statement.

# The modules use each letter for one kind of thing.
_SORTS = {"A": MATRIX, "S": SUBSET, "p": INDICES, "q": INDICES, "s": INDICES}
_SORTS |= dict.fromkeys(["a", "b", "u", "v", "w", "x", "z"], VECTOR)
_SORTS |= dict.fromkeys(["i", "j", "k", "m", "n", "size", "start"], INT)
_GENERAL = {"L": ALGORITHM, "general": ALGORITHM, "space": Z}


class LemmaListing(Report):
    """The report of `list --lemmas`, which has `lemmas`."""

    command = "list"

    def __init__(self) -> None:
        self.entries = list(_entries())

    def _record(self) -> LemmasRecord:
        return LemmasRecord(self.entries)

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = []
        for module, entries in groupby(self.entries, lambda each: each.module):
            parts.append(text(module, "bold underline"))
            for entry in entries:
                call = f"{entry.name}({', '.join(entry.parameters)})"
                parts.append(indented(text(call, "bold") + text(f"  {entry.kind}", "dim")))
                lines = filter(None, (entry.description, entry.statement))
                parts += [indented(text(line), 4) for line in lines]
            parts.append(text(""))
        return Group(
            *parts, text("An algorithm L is shown as ALGORITHM, and a sample space as Z.", "dim")
        )


def _entries() -> Iterator[LemmaEntry]:
    for found in pkgutil.iter_modules(paper.__path__, "proofs.paper."):
        names = vars(importlib.import_module(found.name))
        for name, function in names.items():
            kind = getattr(function, KIND, None)
            if kind and function.__module__ == found.name and not name.startswith("_"):
                yield LemmaEntry(
                    module=found.name,
                    name=name,
                    kind=kind,
                    parameters=list(inspect.signature(function).parameters),
                    description=summary(function),
                    statement=_statement(function, kind, names.get("_LISTED_FOR", {})),
                )


def _statement(function: Callable[..., Any], kind: str, own: Mapping[str, Any]) -> str:
    """For any loss if it holds for any. Empty for a lemma whose claim its caller chooses.

    `own` are the arguments of a module whose letters mean something else.
    """
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_POSITIONAL]
    if kind == "lemma" and not {*_GENERAL, "f"} >= set(needed):
        return ""
    for loss, label in ((any_loss, REAL), (regression, TASK_ROW)):
        given = {**_GENERAL, "f": loss, **own}
        values = [given.get(x, variables(x, _SORTS.get(x, label))[0]) for x in needed]
        with contextlib.suppress(StepFailed, KernelError):
            found = function(*values)
            return show(found.statement) if kind == "lemma" else spelled_out(found)
    return ""
