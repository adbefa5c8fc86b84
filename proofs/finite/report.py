"""The result of checking a theorem in a finite scope."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from orders.verdicts import Status
from proofs.reports import Exit, Report

if TYPE_CHECKING:
    from rich.console import RenderableType

    from proofs.finite.question import Question


@dataclass
class Finding:
    """What the worker hands back."""

    status: Status
    reason: str
    countermodel: dict[str, Any] | None = None
    example: dict[str, Any] | None = None
    encoding: dict[str, Any] | None = None
    minimal: list[list[str]] | None = None
    notes: list[str] = field(default_factory=list)
    scripts: list[tuple[str, str]] = field(default_factory=list)  # (name, SMT-LIB), to export


class ScopeReport(Report):
    """Each attribute has the meaning of the JSON key of the same name."""

    command = "finite"

    def __init__(self, question: Question, finding: Finding, seed: int, minimal: bool) -> None:
        self.theorem = question.theorem
        self.scope = question.scope
        self.loss = question.loss
        self.optimal = question.optimal
        self.hypotheses = list(question.hypotheses)
        self.own_axioms = list(question.moves)
        self.seed = seed
        self.status = finding.status
        self.reason = finding.reason
        self.notes = finding.notes
        self.encoding = finding.encoding
        self.minimal = finding.minimal
        self.countermodel = finding.countermodel
        self.example = finding.example
        self._asked_for_minimal = minimal

    @property
    def exit_status(self) -> int:
        decided = {Status.HOLDS_IN_SCOPE: Exit.DONE, Status.REFUTED: Exit.FAILED}
        return decided.get(self.status, Exit.UNDECIDED)

    def _fields(self) -> dict[str, Any]:
        fields = {**vars(self), "scope": self.scope.to_json(), "status": self.status.value}
        if not fields.pop("_asked_for_minimal"):
            del fields["minimal"]
        return copy.deepcopy(fields)

    def __rich__(self) -> RenderableType:
        from proofs.rendering.finite import render

        return render(self)
