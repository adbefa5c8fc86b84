"""`list`: the proof scripts and the catalog."""

from typing import TYPE_CHECKING, Any

from orders import catalog
from proofs.paper import THEOREMS, recorded_hypotheses
from proofs.reports import Report

if TYPE_CHECKING:
    from rich.console import RenderableType


class Listing(Report):
    command = "list"

    def _fields(self) -> dict[str, Any]:
        hypotheses = recorded_hypotheses()
        return {
            "theorems": [{"name": name, "hypotheses": hypotheses[name]} for name in THEOREMS],
            "catalog": [
                {**catalog.get(name).to_json(), "source": catalog.source(name)}
                for name in catalog.names()
            ],
        }

    def __rich__(self) -> "RenderableType":
        from proofs.rendering.listing import render

        return render(self._fields())
