"""Whether an objective is uniformly stable, as a report holds it."""

import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from orders.support.errors import encodable
from orders.verdicts import Cause, Status
from proofs.report.handwriting import Handwriting
from proofs.report.records import (
    Alternative,
    BoundsAt,
    FamilyRecord,
    LowerBound,
    MeasuredGaps,
    Remedy,
    Sensitivity,
    StabilityRecord,
)
from proofs.smt.obligations import Obligation
from proofs.stability.scope import Scope

STABILITY = "stability"
STABLE, UNSTABLE, UNKNOWN = "stable", "unstable", "unknown"
EXACT_OPTIMUM = "the exact optimum, which a real fit only comes near"
# The changes that a remedy may make
GROW, RIDGE, GROWING_RIDGE, INTERCEPT = "grow", "ridge", "growing-ridge", "intercept"


@dataclass(frozen=True)
class Symbolic:
    """A sympy expression from a worker. Printing it spares the caller sympy's slow import."""

    text: str
    _pickled: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, expression: Any) -> "Symbolic":
        return cls(str(expression), pickle.dumps(expression))

    @property
    def expression(self) -> Any:
        return pickle.loads(self._pickled)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Stability:
    """Whether an objective is uniformly stable, with the evidence.

    Its attributes are the keys of a `StabilityRecord`. `bound` is a sympy expression, and the other
    parts hold plain JSON values. Three attributes are internal. `sentences` tell the proof's main
    steps, with each constant `marked`. `limits` are the bound's symbols for the sizes of x and y,
    and `origins` says what its respelled symbols stand for.
    """

    status: str
    reason: str
    assumes: tuple[str, ...] = ()
    beta: Symbolic | None = None
    family: FamilyRecord | None = None
    remedy: Remedy | None = None
    sentences: tuple[str, ...] = field(default=(), repr=False)
    assumed_rules: tuple[str, ...] = ()
    limits: tuple[Symbolic, ...] = field(default=(), repr=False)
    origins: Mapping[str, str] = field(default_factory=dict, repr=False)
    cause: Cause | None = None
    certificate: Mapping[str, Any] | None = field(default=None, repr=False)
    sensitivity: Sensitivity | None = field(default=None, repr=False)
    no_sensitivity: str | None = field(default=None, repr=False)
    lower: LowerBound | None = field(default=None, repr=False)
    at: BoundsAt | None = field(default=None, repr=False)
    alternatives: Sequence[Alternative] = field(default_factory=list, repr=False)
    growth: str | None = field(default=None, repr=False)
    step_terms: dict[str, list[str]] | None = field(default=None, repr=False)
    measured: MeasuredGaps | None = None
    scope: Scope = field(default_factory=Scope, repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)
    obligations: tuple[Obligation, ...] = field(default=(), repr=False, compare=False)

    @property
    def bound(self) -> Any:
        return self.beta and self.beta.expression

    @property
    def steps(self) -> list[str]:
        return with_constants(self.sentences, str)

    def __str__(self) -> str:
        bound = "" if self.beta is None else f" βₙ ≤ {Handwriting().expression(self.beta)}"
        return encodable(f"{self.status}: {self.reason}{bound}")

    def to_json(self) -> StabilityRecord:
        return {
            "status": self.status,
            "reason": self.reason,
            "assumes": list(self.assumes),
            "bound": self.beta.text if self.beta else None,
            "family": self.family,
            "remedy": self.remedy,
            "steps": self.steps,
            "assumed_rules": list(self.assumed_rules),
            "sensitivity": self.sensitivity,
            "no_sensitivity": self.no_sensitivity,
            "lower": self.lower,
            "at": self.at,
            "alternatives": list(self.alternatives),
            "growth": self.growth,
            "step_terms": self.step_terms,
            "measured": self.measured,
            "certificate": self.certificate,
            "cause": self.cause and self.cause.value,
        }


def marked(constant: str) -> str:
    return f"⟦{constant}⟧"


def with_constants(sentences: Sequence[str], write: Callable[[str], str]) -> list[str]:
    """`write` gets each marked constant in sympy's syntax."""
    return [re.sub("⟦(.*?)⟧", lambda found: write(found[1]), each) for each in sentences]


def contradiction(other: str) -> Stability:
    reason = (
        f"BUG IN NOFREELUNCH: a bound on β was proved, and so was {other}, so neither verdict is "
        "given. Please report it with this objective."
    )
    return Stability(UNKNOWN, reason, cause=Cause.CONTRADICTION)


def cost_of(changes: Sequence[str], irf: Status | None) -> str:
    """What a remedy gives up. `irf` is the verdict on the objective as it was, if there is one."""
    shrinkage = "the intercept is" if list(changes) == [INTERCEPT] else "the weights are"
    if irf == Status.REFUTED:
        return f"The cost is more bias, as {shrinkage} shrunk more. It had no IRF to lose."
    theorem = (
        "by the paper's theorem, no stable algorithm that meets the axioms, and uses a feature at "
        "all, can be relied on to drop one of two identical columns."
    )
    if irf == Status.PROVED:
        return f"The cost is IRF: {theorem}"
    return f"The cost is more bias, and any power to identify redundant features: {theorem}"


def in_own_parameters(model: Any, changes: list[str]) -> str | None:
    """How to apply a remedy to one of scikit-learn's estimators."""
    if not type(model).__module__.startswith("sklearn."):
        return None
    return {
        ("Ridge", GROW): "Ridge(alpha=alpha*n), where n is the number of rows that you fit",
        ("Lasso", RIDGE): "ElasticNet(alpha=alpha + 2*ridge, l1_ratio=alpha/(alpha + 2*ridge))",
    }.get((type(model).__name__, " ".join(changes)))
