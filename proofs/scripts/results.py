"""The verdict on one theorem."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from orders.verdicts import Status
from proofs.scripts.failures import Failure
from proofs.smt.obligations import Obligation


@dataclass(frozen=True, repr=False)
class Result:
    """`assumptions` gives the statement of each hypothesis that is not the paper's."""

    name: str
    status: Status
    reason: str = ""
    description: str = ""
    statement: str = ""
    hypotheses: tuple[str, ...] = ()
    assumptions: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Obligation, ...] = ()
    failure: Failure | None = None

    @property
    def obligations(self) -> int:
        return len(self.steps)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": self.status.value,
            "hypotheses": list(self.hypotheses),
            "obligations": self.obligations,
            "reason": self.reason,
            "description": self.description,
            "statement": self.statement,
            "assumes": [f"{name}: {statement}" for name, statement in self.assumptions.items()],
            "failure": asdict(self.failure) if self.failure else None,
        }

    def __repr__(self) -> str:
        from proofs.rendering.proving import render_result
        from proofs.rendering.text import plain_text

        return plain_text(render_result(self))
