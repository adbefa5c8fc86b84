"""What `bounds` found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from orders.bounds.attack import BoundVerdict
from orders.bounds.examples import Example, n
from orders.verdicts import Status, Verdict


@dataclass(frozen=True)
class BoundResult(BoundVerdict):
    """The verdict on one bound, a sympy expression. `search` is the attack's own status."""

    bound: Any = None
    search: Status = Status.UNKNOWN

    @property
    def falls_as_one_over_n(self) -> bool:
        return bool(sympy.diff(n * self.bound, n) == 0)

    def to_json(self) -> dict[str, Any]:
        return {
            "bound": str(self.bound),
            "latex": sympy.latex(self.bound, symbol_names=_LATEX_NAMES),
            **super().to_json(),
            "search": self.search.value,
            "falls_as_one_over_n": self.falls_as_one_over_n,
        }


_LATEX_NAMES = {
    sympy.Symbol("lam", positive=True): r"\lambda",
    sympy.Symbol("eps", positive=True): r"\epsilon",
}


@dataclass(frozen=True)
class ExampleResult:
    """One example. A bound that it does not have is None, and so is `irf` without a formula."""

    example: Example
    printed: BoundResult
    frozen: BoundResult
    corrected: BoundResult | None
    corrected_frozen: BoundResult | None
    irf: Verdict | None
    variants: Mapping[str, ExampleResult]

    @property
    def bounds(self) -> dict[str, BoundResult]:
        return {key: getattr(self, key) for key in self.example.bounds}

    @property
    def summary(self) -> str:
        """Whether the printed bound stands, under each convention for λn."""
        printed, frozen = (_STANDING[each.status] for each in (self.printed, self.frozen))
        if not self.example.has_lambda:
            return f"The printed bound {printed}."
        if printed == frozen:
            return f"The printed bound {printed} under either convention for λn."
        return f"The printed bound {printed} as printed, but {frozen} if λn is frozen."

    def to_json(self) -> dict[str, Any]:
        example = self.example
        irf = None
        if self.irf is not None and example.objective is not None:
            irf = {"algorithm": example.objective.to_json(), **self.irf.to_json()}
        return {
            "example": example.number,
            "title": example.title,
            "reading": example.reading,
            "summary": self.summary,
            **{key: result.to_json() for key, result in self.bounds.items()},
            "irf": irf,
            "variants": {name: result.to_json() for name, result in self.variants.items()},
        }


_STANDING = {
    Status.PROVED: "holds",
    Status.REFUTED: "fails",
    Status.UNREFUTED: "is unrefuted",
    Status.UNKNOWN: "is undecided",
}
