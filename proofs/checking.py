"""`check`: the six conditions for an objective, and the observations for a real solver."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from orders.axioms import CONDITIONS, TITLES, canonical_name
from orders.fitting.loading import objective_from_text
from orders.objective import Objective, problem_of
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline
from orders.verdicts import Status, Verdict
from proofs.decide.conclusion import Conclusion, conclude, no_conclusion
from proofs.decide.conditions import Decider
from proofs.reports import Exit, Report
from proofs.smt.export import check_export_folder, write_export

if TYPE_CHECKING:
    from rich.console import RenderableType

    from orders.fitting.estimator import Estimator

# For each expectation: the statuses that meet it, and those that contradict it.
_EXPECTATIONS = {
    "holds": ({Status.PROVED, Status.UNREFUTED}, {Status.REFUTED}),
    "proved": ({Status.PROVED}, {Status.REFUTED}),
    "fails": ({Status.REFUTED}, {Status.PROVED}),
}


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    """`report["irf"]` or `report["column-order"]` is a `Verdict`."""

    command = "check"

    objective: Objective | None
    estimator: Estimator | None
    conditions: Mapping[str, Verdict]
    observations: Mapping[str, Verdict]
    conclusion: Conclusion
    expectations: Mapping[str, str]
    options: Mapping[str, Any]

    def __getitem__(self, name: str) -> Verdict:
        verdicts = {**self.conditions, **self.observations}
        try:
            return verdicts[canonical_name(name, list(verdicts))]
        except InputError as error:
            raise KeyError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter([*self.conditions, *self.observations])

    def outcome(self, name: str) -> str:
        """Whether what was expected of a condition was "met", "not met" or "undecided"."""
        meeting, contradicting = _EXPECTATIONS[self.expectations[name]]
        status = self[name].status
        return "met" if status in meeting else "not met" if status in contradicting else "undecided"

    @property
    def exit_status(self) -> int:
        outcomes = set(map(self.outcome, self.expectations))
        if "not met" in outcomes:
            return Exit.FAILED
        ran_out = any(_is_out_of_time(self[name]) for name in self) and not self.expectations
        return Exit.UNDECIDED if "undecided" in outcomes or ran_out else Exit.DONE

    def _fields(self) -> dict[str, Any]:
        return {
            "objective": self.objective and self.objective.to_json(),
            "estimator": self.estimator and self.estimator.to_json(),
            **self.options,
            "conditions": {name: each.to_json() for name, each in self.conditions.items()},
            "observations": {name: each.to_json() for name, each in self.observations.items()},
            "conclusion": self.conclusion.to_json(),
            "expectations": {
                name: {"expected": expected, "outcome": self.outcome(name)}
                for name, expected in self.expectations.items()
            },
        }

    def __rich__(self) -> RenderableType:
        from proofs.rendering.check import render

        return render(self)


def _is_out_of_time(verdict: Verdict) -> bool:
    return verdict.status == Status.UNKNOWN and verdict.reason.startswith("out of time")


def check(
    algorithm: Any,
    *,
    conditions: Iterable[str] | None = None,
    expect: Mapping[str, str] | None = None,
    examples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    export: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> CheckReport:
    """Prove or refute each condition, and say which theorems follow.

    Args:
        algorithm: an `Objective`, a formula, a catalog name, an estimator or `fit(X, y) -> w`.
        conditions: the conditions and observations to check. The default is all.
        expect: such as {"irf": "holds"}, with "holds", "proved" or "fails". Sets `exit_status`.
        examples: how many examples each random search draws.
        seed: for the random searches.
        timeout: seconds for the whole call. What is unfinished by then is `unknown`.
        export: a folder for the proofs' obligations, which `recheck` can prove again.
        progress: called with a line of text as each step starts.
    """
    deadline, show = Deadline(timeout), progress or (lambda _: None)
    if examples is not None and (type(examples) is not int or examples < 1):
        raise InputError(f"The number of examples must be at least 1, not {shorten(examples)}.")
    if type(seed) is not int:
        raise InputError(f"The seed must be a whole number, not {shorten(seed)}.")
    objective, estimator = _resolve(algorithm)
    asked = _asked(conditions, objective, estimator)
    expectations = _read_expectations(expect or {}, asked, objective)
    if export is not None:
        check_export_folder(export)
    verdicts: dict[str, Verdict] = {}
    conclusion = no_conclusion("the estimator's objective is not known, and --objective gives one")
    if objective is not None:
        soon = deadline.part(share=0.5 if estimator else 1)
        decider = Decider(problem_of(objective), seed=seed, examples=examples, deadline=soon)
        verdicts = _decide(decider, [name for name in asked if name in CONDITIONS], show)
        show("Drawing the conclusion")
        conclusion = conclude(problem_of(objective), verdicts, soon)
        if export is not None:
            write_export(export, list(decider.obligations), "check")
    elif export is not None:
        raise InputError("There are no proofs to export without an objective. Add --objective.")
    observed: dict[str, Verdict] = {}
    if estimator is not None and (names := [name for name in asked if name not in CONDITIONS]):
        from orders.observations.observing import observe

        observed = observe(
            estimator, names, seed=seed, examples=examples, deadline=deadline, progress=show
        )
    options = {"seed": seed, "examples": examples, "timeout": timeout}
    return CheckReport(objective, estimator, verdicts, observed, conclusion, expectations, options)


def _resolve(algorithm: Any) -> tuple[Objective | None, Estimator | None]:
    if isinstance(algorithm, str):
        return objective_from_text(algorithm), None
    if isinstance(algorithm, Objective):
        return algorithm, None
    from orders.fitting.estimator import Estimator

    estimator = algorithm if isinstance(algorithm, Estimator) else Estimator(algorithm)
    return estimator.objective, estimator


def _asked(
    conditions: Iterable[str] | None, objective: Objective | None, estimator: Estimator | None
) -> list[str]:
    available: list[str] = list(CONDITIONS) if objective else []
    if estimator is not None:
        from orders.observations.observing import OBSERVATIONS

        available += OBSERVATIONS
    if conditions is None:
        return available
    listed = [conditions] if isinstance(conditions, str) else conditions
    chosen = {canonical_name(name, available) for name in listed}
    return [name for name in available if name in chosen]


def _read_expectations(
    expect: Mapping[str, str], asked: list[str], objective: Objective | None
) -> dict[str, str]:
    expectations: dict[str, str] = {}
    for name, expected in expect.items():
        if objective is None and (name in CONDITIONS or name in TITLES.values()):
            raise InputError(f"{name} is a condition on an objective. Give one with --objective.")
        if expected not in _EXPECTATIONS:
            raise InputError(f"Expect {name}=holds, =proved or =fails, not {shorten(expected)}.")
        if expectations.setdefault(canonical_name(name, asked), expected) != expected:
            raise InputError(f"Two different things are expected of {name}. Keep one.")
    return expectations


def _decide(decider: Decider, names: list[str], show: Callable[[str], None]) -> dict[str, Verdict]:
    show("Proving")
    quick = decider.quickly(names)
    verdicts = {}
    for name in names:
        show(f"Searching {TITLES[name]}")
        verdicts[name] = quick[name] or decider.thoroughly(name)
    return verdicts
