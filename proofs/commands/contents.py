"""`list`: the proof scripts and the catalog."""

from rich.console import Group, RenderableType

from orders import catalog
from orders.axioms import TITLES
from proofs.paper import THEOREMS, recorded_hypotheses
from proofs.report.base import Report
from proofs.report.records import ListRecord, TheoremEntry
from proofs.report.text import table, text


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
