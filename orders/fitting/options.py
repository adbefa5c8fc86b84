"""The command-line options that refine an ALGORITHM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Refinements:
    params: Sequence[str] = ()
    subject_to: Sequence[str] = ()
    loss: str | None = None
    labels: str | None = None
    tasks: int | None = None
    objective: str | None = None

    def changes(self, constraints: Sequence[str] = ()) -> dict[str, Any]:
        """The arguments of `Objective` that were given, apart from parameters."""
        given = {"loss": self.loss, "labels": self.labels, "tasks": self.tasks}
        kept = {key: value for key, value in given.items() if value is not None}
        return {**kept, "subject_to": [*constraints, *self.subject_to]}
