"""The report of `check`."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rich.console import Group, RenderableType

from orders.axioms import MEANINGS, TITLES, canonical_name
from orders.fitting.estimator import Estimator, link_readings
from orders.objective import Objective, readings_of
from orders.order import Order
from orders.support.errors import InputError, give_objective
from orders.verdicts import Cause, Status, Verdict
from proofs.commands.check.counterexamples import render_counterexample, render_instance
from proofs.commands.check.expectations import EXPECTATIONS, STABILITY_EXPECTATIONS
from proofs.commands.check.latex import to_latex
from proofs.commands.check.notation import Notation
from proofs.commands.check.stability import render_stability
from proofs.commands.check.subject import describe, describe_order
from proofs.conditions.conclusion import CAVEAT, Conclusion
from proofs.report.base import Exit, Report
from proofs.report.handwriting import Handwriting
from proofs.report.text import Typeset, indented, status_text, table, text
from proofs.stability.answer import STABILITY, UNKNOWN, Stability

_OF_THE_OBJECTIVE = "What follows is about the objective's exact optima on all data."
_SEE_BELOW = "See the counterexample below."
_IN_EVERY_THEOREM = ("1i", "1iii", "1iv", "irf")


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    """`report["irf"]` or `report["column-order"]` is a `Verdict`.

    `stability` is None where it was not asked for, or the objective is not known.
    `warnings` say what was asked for and is missing, such as numbers or an export.
    """

    command = "check"

    objective: Objective | None
    estimator: Estimator | None
    conditions: Mapping[str, Verdict]
    observations: Mapping[str, Verdict]
    conclusion: Conclusion
    expectations: Mapping[str, str]
    options: Mapping[str, Any]
    stability: Stability | None = None
    warnings: list[str] = field(default_factory=list)
    lean: str | None = None
    lean_reason: str = ""  # why a file that was asked for was not written, or not verified
    order: Order | None = None
    verified: bool | None = None
    is_chosen: bool = False  # whether the caller named what to check

    @property
    def readings(self) -> list[str]:
        """What was inferred from the names in the formula."""
        named = readings_of(self.objective) if self.objective else []
        return [*named, *link_readings(self.estimator)]

    def __getitem__(self, name: str) -> Any:
        if name == STABILITY and self.stability is not None:
            return self.stability
        verdicts = {**self.conditions, **self.observations}
        try:
            return verdicts[canonical_name(name, list(verdicts))]
        except InputError as error:
            raise KeyError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter([*self.conditions, *self.observations])

    def outcome(self, name: str) -> str:
        """Whether what was expected of a condition was "met", "not met" or "undecided"."""
        meeting, contradicting = {**EXPECTATIONS, **STABILITY_EXPECTATIONS}[self.expectations[name]]
        status = self[name].status
        return "met" if status in meeting else "not met" if status in contradicting else "undecided"

    @property
    def exit_status(self) -> int:
        outcomes = set(map(self.outcome, self.expectations))
        if "not met" in outcomes:
            return Exit.FAILED
        causes = {self[name].cause for name in self}
        # Running out of time on stability counts only where nothing else was asked.
        if self.stability and (not causes or self.stability.cause == Cause.CONTRADICTION):
            causes.add(self.stability.cause)
        ran_out = Cause.OUT_OF_TIME in causes and not self.expectations
        is_open = "undecided" in outcomes or ran_out or Cause.CONTRADICTION in causes
        return Exit.UNDECIDED if is_open or self.lean_reason else Exit.DONE

    def _fields(self) -> dict[str, Any]:
        return {
            "objective": self.objective and self.objective.to_json(),
            "estimator": self.estimator and self.estimator.to_json(),
            "order": self.order and self.order.to_json(),
            **self.options,
            "readings": self.readings,
            "warnings": list(self.warnings),
            "stability": self.stability and self.stability.to_json(),
            "conditions": {name: each.to_json() for name, each in self.conditions.items()},
            "observations": {name: each.to_json() for name, each in self.observations.items()},
            "conclusion": self.conclusion.to_json(),
            "lean": self.lean,
            "verified": self.verified,
            "lean_reason": self.lean_reason,
            "expectations": {
                name: {"expected": expected, "outcome": self.outcome(name)}
                for name, expected in self.expectations.items()
            },
        }

    def to_latex(self) -> str:
        """A proposition to paste into a paper. It needs the package amsmath."""
        return to_latex(
            self.objective, self.stability, self.conditions, self.warnings, self.conclusion.theorems
        )

    def __rich__(self) -> RenderableType:
        return render(self)


def render(report: CheckReport) -> RenderableType:
    return Group(*_sections(report))


def _sections(report: CheckReport) -> Iterator[RenderableType]:
    yield _heading(report)
    yield from _of_stability(report)
    if report.conditions and report.stability and not report.stability.scope.is_plain:
        yield from (text(""), text(_OF_THE_OBJECTIVE))
    if conditions := _to_show(report, report.conditions):
        yield from (text(""), _verdicts(conditions, MEANINGS))
    if observed := _to_show(report, report.observations):
        from orders.observations import suite as observations

        yield from (text(""), _verdicts(observed, observations.MEANINGS))
    if _lacks_an_objective(report):
        yield from (text(""), text(f"More can be checked against an objective. {give_objective()}"))
    for names in _sharing_a_counterexample(report):
        titles = " and ".join(TITLES.get(name, name) for name in names)
        yield from (text(""), text(f"Counterexample to {titles}", "bold"))
        yield _counterexample(report, names)
    if _has_conclusion(report):
        yield from _conclusion(report)
    if report.expectations:
        yield text("")
    for name, expected in report.expectations.items():
        yield text(f"Expected {name}={expected}: {report.outcome(name)} ({report[name].status})")


def _to_show(report: CheckReport, verdicts: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """A test that does not apply is shown only to one who asked for it by name."""
    return {
        name: verdict
        for name, verdict in verdicts.items()
        if verdict.cause != Cause.NOT_APPLICABLE or report.is_chosen or name in report.expectations
    }


def _lacks_an_objective(report: CheckReport) -> bool:
    """Whether to say once that a solver has none, in place of each test that needs it."""
    return bool(report.estimator) and not (report.objective or report.is_chosen)


def _has_conclusion(report: CheckReport) -> bool:
    """That no theorem applies is news only if the theorems' conditions were asked about."""
    if report.conclusion.theorems:
        return True
    if not (report.objective or report.order):
        return False
    statuses = [report.conditions[name].status for name in _IN_EVERY_THEOREM if name in report]
    return len(statuses) == len(_IN_EVERY_THEOREM) or Status.REFUTED in statuses


def _of_stability(report: CheckReport) -> Iterator[RenderableType]:
    for warning in report.warnings:
        yield from (text(""), text(f"Warning: {warning}", "yellow"))
    if report.stability:
        own = report.objective.params if report.objective else ()
        hand = Handwriting([*own, *report.stability.scope.new_names])
        yield text("")
        yield render_stability(report.stability, hand, partial(_typeset_bound, report))
    if sentence := lean_sentence(report):
        yield from (text(""), text(sentence))


def lean_sentence(report: CheckReport) -> str:
    if report.verified:
        return "Lean has verified this verdict."
    if report.verified is not None:
        return f"Lean has not verified this verdict: {report.lean_reason}."
    if report.lean is not None:
        return f"To have Lean check this verdict, run: lean {shlex.quote(report.lean)}"
    return report.lean_reason and f"No Lean file was written: {report.lean_reason}."


def _conclusion(report: CheckReport) -> Iterator[RenderableType]:
    yield from (text(""), text(f"Conclusion ({report.conclusion.status})", "bold"))
    is_answered = report.stability and report.stability.status != UNKNOWN
    yield indented(text(report.conclusion.text.removesuffix(CAVEAT if is_answered else "")))
    if report.estimator and (report.conclusion.theorems or is_answered):
        yield indented(
            text("This speaks of all the objective's optima, not of the solver's output.")
        )


def _heading(report: CheckReport) -> RenderableType:
    rows = [("Estimator", report.estimator.name)] if report.estimator else []
    if objective := report.objective:
        if objective.name != objective.formula and not report.estimator:
            rows.append(("Algorithm", objective.name))
        rows += describe(objective)
        rows += [("Read as", reading) for reading in link_readings(report.estimator)]
    if report.order:
        rows += describe_order(report.order.to_json())
    rows += report.stability.scope.describe() if report.stability else []
    for kind, terms in ((report.stability and report.stability.step_terms) or {}).items():
        rows += [(f"{kind.capitalize()} step", f"on {' plus '.join(terms) or 'nothing'}")]
    heading = table("", "")
    for label, value in rows:
        shown: RenderableType = text(value)
        if objective and label == "Minimise":
            shown = Typeset(shown, lambda: Notation(objective).cost())
        heading.add_row(text(label, "bold"), shown)
    return heading


def _typeset_bound(report: CheckReport) -> str:
    answer = report.stability
    assert report.objective and answer and answer.beta
    return (
        r"\beta_n \le "
        rf"{Notation(report.objective, answer.scope.new_names).expression(answer.beta, answer)}"
    )


def _verdicts(verdicts: Mapping[str, Verdict], meanings: Mapping[str, str]) -> RenderableType:
    listing = table("", "", "")
    for name, verdict in verdicts.items():
        lines = [text(f"Claim: {meanings[name]}.", "bold")]
        lines += [
            text(
                _SEE_BELOW if verdict.counterexample and name in MEANINGS else verdict.reason,
                "bold red" if verdict.cause == Cause.CONTRADICTION else "",
            ),
            *(text(f"Assumes: {a}.", "yellow") for a in verdict.assumes),
        ]
        title = text(TITLES.get(name, name), "bold")
        listing.add_row(title, status_text(verdict.status), text("\n").join(lines))
    return listing


def _sharing_a_counterexample(report: CheckReport) -> list[list[str]]:
    """The refuted names, with the conditions that one instance refutes together."""
    groups: dict[str, list[str]] = {}
    for name in report:
        if (found := report[name].counterexample) is not None:
            groups.setdefault(repr(found) if name in report.conditions else name, []).append(name)
    return list(groups.values())


def _counterexample(report: CheckReport, names: list[str]) -> RenderableType:
    first = names[0]
    if first not in report.conditions:
        return render_counterexample(first, report[first])
    return render_instance(report.objective, *(report[name] for name in names))
