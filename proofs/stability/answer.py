"""Whether an objective is uniformly stable, as a report holds it."""

import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from orders.support.errors import encodable
from orders.verdicts import Cause, Status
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

    Its JSON has `status`, `reason`, `assumes`, `cause` and these keys, which are null where they do
    not apply.

    - `bound`, `steps`: the bound on βₙ for one row, in sympy's syntax, and the main steps of its
      proof.
    - `assumed_rules`: the rules in the proof that Lean has not proved.
    - `sensitivity`: `loss` and `weights`, each with a bound for `remove` and for `replace`, and
      `assumes`. If it is null, `no_sensitivity` says why.
    - `lower`: a lower `bound` on βₙ, with `assumes`, `rows`, and the upper bound's `ratio` to it if
      it holds for large n.
    - `at`: the bounds as numbers: `values`, `loss`, `weights`, whether they hold only
      `in_expectation`, `lower`, `largest_loss`, `confidence`, and `generalisation` or the reason
      `no_generalisation`.
    - `growth`, `step_terms`: with `--steps`, how the bound grows with their number, and the terms
      that take the `gradient` and the `proximal` step.
    - `family`: `rows`, `removed`, `test`, `gap`, `every_solver`, `params`, `optima` and `hints`.
      For each k ≥ `from_repeats`, a row `x`, `y` stands `per_repeat`·k + `once` times.
    - `remedy`: `formula`, `params`, `bound`, `assumes`, `changes`, `text`, `cost`, `certificate`
      and `estimator`.
    - `alternatives`: a list. Each has `options` for `check`, `bound`, `assumes`, `text`, `growth`
      and `certificate`.
    - `measured`: for a solver with no objective: the `sizes` tried, the `gaps` found, and whether
      the gap `persists`.
    - `certificate`: what `recheck` checks. `rests_on` names its checkers.

    The text report writes `kappa` as κ, `lam` as λ, and so on. If a parameter of yours is called
    `kappa` or `B`, the bound uses `R` or `Y` for ours. A name that sympy would misread, such as
    `E`, gains an underscore. `v_min` and `v_max` are the extremes of a per-feature parameter `v`.

    In Python, `bound` is a sympy expression, and `family` and `remedy` hold plain JSON values.
    Three attributes are internal. `sentences` tell the proof's main steps, with each constant
    `marked`. `limits` are the bound's symbols for the sizes of x and y, and `origins` says what its
    respelled symbols stand for.

    A measured gap `persists` if it has not halved over the last 16-fold growth in the rows, or has
    fallen by less than 15% over the last 4-fold one.
    """

    status: str
    reason: str
    assumes: tuple[str, ...] = ()
    beta: Symbolic | None = None
    family: Mapping[str, Any] | None = None
    remedy: Mapping[str, Any] | None = None
    sentences: tuple[str, ...] = field(default=(), repr=False)
    assumed_rules: tuple[str, ...] = ()
    limits: tuple[Symbolic, ...] = field(default=(), repr=False)
    origins: Mapping[str, str] = field(default_factory=dict, repr=False)
    cause: Cause | None = None
    certificate: Mapping[str, Any] | None = field(default=None, repr=False)
    sensitivity: Mapping[str, Any] | None = field(default=None, repr=False)
    no_sensitivity: str | None = field(default=None, repr=False)
    lower: Mapping[str, Any] | None = field(default=None, repr=False)
    at: Mapping[str, Any] | None = field(default=None, repr=False)
    alternatives: Sequence[Mapping[str, Any]] = field(default_factory=list, repr=False)
    growth: str | None = field(default=None, repr=False)
    step_terms: Mapping[str, list[str]] | None = field(default=None, repr=False)
    measured: Mapping[str, Any] | None = None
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
        bound = "" if self.beta is None else f" βₙ ≤ {self.beta}"
        return encodable(f"{self.status}: {self.reason}{bound}")

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "reason": self.reason,
            "assumes": list(self.assumes),
            "bound": self.beta and self.beta.text,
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
