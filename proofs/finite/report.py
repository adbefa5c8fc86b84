"""The result of checking a theorem in a finite scope."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from msgspec import UNSET
from rich.console import Group, RenderableType

from orders.axioms import TITLES
from orders.objective import Objective
from orders.order import Order
from orders.verdicts import Status, Verdict, VerdictRecord
from proofs.finite.question import THEOREMS, Question
from proofs.report.base import Exit, Report
from proofs.report.records import Attained, FiniteRecord, ModelRecord
from proofs.report.saved import written
from proofs.report.text import indented, status_text, table, text, vector

_MOST_SHOWN = 12
_LOSSES = {
    "absolute": "absolute, |y - p|",
    "epsilon": "ε-insensitive, max(|y - p| - 1/2, 0)",
    "hinge": "hinge, max(1 - y·p, 0)",
    "zero-one": "0-1, where the sign of 0 is +1",
    "any": "any that meets conditions (a) and (b)",
}
_ROLES = {
    "pme": "attains the PME",
    "doubled": "its columns twice",
    "beta": "attains β",
    "row-removed": "less one row",
}


@dataclass
class Finding:
    """What the worker hands back."""

    status: Status
    reason: str
    countermodel: ModelRecord | None = None
    example: ModelRecord | None = None
    encoding: dict[str, Any] | None = None
    minimal: list[list[str]] | None = None
    notes: list[str] = field(default_factory=list)
    scripts: list[tuple[str, str]] = field(default_factory=list)  # (name, SMT-LIB), to export


class OrderFinding(NamedTuple):
    """Of one given order."""

    conditions: dict[str, Verdict]
    beta: Fraction
    pme: Fraction
    attained: Attained

    @property
    def verdicts(self) -> dict[str, VerdictRecord]:
        return {name: each.to_json() for name, each in self.conditions.items()}


class ScopeReport(Report):
    """The report of `finite`. Its attributes are the keys of a `FiniteRecord`.

    `countermodel`, `example` and `attained` hold plain JSON values.
    """

    command = "finite"

    def __init__(
        self,
        question: Question,
        finding: Finding,
        seed: int,
        minimal: bool,
        order: Order | Objective | None = None,
        of_order: OrderFinding | None = None,
    ) -> None:
        self.theorem = question.theorem
        self.scope = question.scope
        self.loss = question.loss
        self.optimal = question.optimal
        self.hypotheses = list(question.hypotheses)
        self.own_axioms = list(question.moves)
        self.own_irf = (
            getattr(question.identifies, "__name__", "yours") if question.identifies else None
        )
        self.order = order
        self.conditions = of_order.conditions if of_order else {}
        self.beta = of_order.beta if of_order else None
        self.pme = of_order.pme if of_order else None
        self.attained = written(of_order.attained) if of_order else None
        self._finding, self._of_order = finding, of_order
        self.seed = seed
        self.status = finding.status
        self.reason = finding.reason
        self.notes = finding.notes
        self.encoding = finding.encoding
        self.minimal = finding.minimal
        self.countermodel = written(finding.countermodel) if finding.countermodel else None
        self.example = written(finding.example) if finding.example else None
        self._asked_for_minimal = minimal

    @property
    def exit_status(self) -> int:
        decided = {Status.HOLDS_IN_SCOPE: Exit.DONE, Status.REFUTED: Exit.FAILED}
        return decided.get(self.status, Exit.UNDECIDED)

    def _record(self) -> FiniteRecord:
        return FiniteRecord(
            theorem=self.theorem,
            scope=self.scope.to_json(),
            loss=self.loss,
            optimal=self.optimal,
            hypotheses=self.hypotheses,
            own_axioms=self.own_axioms,
            own_irf=self.own_irf,
            order=self.order.to_json() if self.order else None,
            conditions=self._of_order.verdicts if self._of_order else {},
            beta=self.beta,
            pme=self.pme,
            attained=self._of_order.attained if self._of_order else None,
            seed=self.seed,
            status=self.status.value,
            reason=self.reason,
            notes=self.notes,
            encoding=self.encoding,
            minimal=self.minimal if self._asked_for_minimal else UNSET,
            countermodel=self._finding.countermodel,
            example=self._finding.example,
        )

    def __rich__(self) -> RenderableType:
        return render(self)


def render(report: ScopeReport) -> RenderableType:
    parts: list[RenderableType] = [
        text(f"{report.theorem}: ", "bold") + status_text(report.status),
        indented(_question(report)),
        text(""),
        text(f"{report.reason[0].upper()}{report.reason[1:]}."),
    ]
    if report.countermodel:
        parts += _countermodel(report, report.countermodel)
    if report.example:
        parts += _example(report.example)
    if report.status == "vacuous":
        parts.append(text("So the bound says nothing here. Change the scope or the hypotheses."))
    if report.minimal is not None:
        parts += _minimal(report, report.minimal)
    parts += map(text, report.notes)
    if report.order and report.attained:
        parts += _own_order(report, report.order.name, report.attained)
    return Group(*parts)


def _own_order(
    report: ScopeReport, name: str, attained: Mapping[str, Any]
) -> Iterator[RenderableType]:
    yield from (text(""), text(f"{name}: β = {report.beta} and PME = {report.pme}", "bold"))
    verdicts = table("", "", "")
    for key, each in report.conditions.items():
        detail = "" if each.status == Status.HOLDS_IN_SCOPE else each.reason
        lines = "\n".join(filter(None, [detail, *_instance(each.counterexample or {})]))
        verdicts.add_row(text(TITLES.get(key, key)), status_text(each.status), text(lines))
    yield from (indented(verdicts), text(""), indented(_data_sets(attained)))
    if any(each.status != Status.HOLDS_IN_SCOPE for each in report.conditions.values()):
        yield from (
            text(""),
            text("It was not shown to meet every hypothesis, so the bound need not hold for it."),
        )
    elif report.beta is not None and report.pme is not None and report.beta >= report.pme:
        yield from (text(""), text("It meets every hypothesis in this scope, and has β ≥ PME."))


def _instance(found: Mapping[str, Any]) -> Iterator[str]:
    def values(side: Mapping[str, Any]) -> str:
        return ", ".join(f"{key} = {vector(value)}" for key, value in side.items())

    if "before" in found:
        yield from (f"{key}: {values(side)}" for key, side in found.items())
    elif found:
        yield values(found)


def _data_sets(model: Mapping[str, Any]) -> RenderableType:
    grid = table("data set", "X, by rows", "y", "optimal vectors")
    for shown in model["data_sets"]:
        rows, labels = "\n".join(map(vector, shown["X"])), "\n".join(shown["y"])
        cells = (_ROLES[shown["role"]], rows, labels, _few([*map(vector, shown["optimal"])], ", "))
        grid.add_row(*map(text, cells))
    return grid


def _question(report: ScopeReport) -> RenderableType:
    scope, theorem = report.scope, THEOREMS[report.theorem]
    rows = scope.samples + theorem.adds_row
    values = (
        f"{name} {{{', '.join(map(str, getattr(scope, name)))}}}"
        for name in ("entries", "labels", "weights")
    )
    lines = {
        "claim": f"β at {_size(rows, 2 * scope.features)} ≥ "
        f"PME at {_size(scope.samples, scope.features)}",
        "scope": ", ".join(values),
        "loss": _LOSSES.get(report.loss, report.loss),
        "hypotheses": _titles(report.hypotheses),
        "without": _titles([name for name in theorem.hypotheses if name not in report.hypotheses]),
        "IRF": f"as {report.own_irf} defines it" if report.own_irf else "",
        "optimal": f"{report.optimal} elements",
    }
    grid = table("", "")
    for name, line in lines.items():
        if line:
            grid.add_row(text(name), text(line))
    return grid


def _size(samples: int, features: int) -> str:
    rows = "samples" if samples > 1 else "sample"
    columns = "features" if features > 1 else "feature"
    return f"{samples} {rows}, {features} {columns}"


def _titles(names: Sequence[str]) -> str:
    return ", ".join(TITLES.get(name, name) for name in names)


def _example(example: Mapping[str, Any]) -> Iterator[RenderableType]:
    beta, pme = example["beta"], example["pme"]
    figures = f"β = PME = {pme}, so the bound is attained" if beta == pme else None
    yield text(f"Not vacuous: one order has {figures or f'PME = {pme} and β = {beta}'}.")


def _countermodel(report: ScopeReport, model: Mapping[str, Any]) -> Iterator[RenderableType]:
    yield text("")
    yield text(f"Countermodel: β = {model['beta']} < PME = {model['pme']}", "bold")
    yield indented(_data_sets(model))
    yield text("")
    test = model["test"]
    yield text(
        f"At x = {vector(test['x'])}, y = {test['y']}, the optimum w = {vector(model['w'])} "
        f"has a loss {model['pme']} above that of w = 0. Yet removing a row never changes the "
        f"loss of an optimum by more than {model['beta']}."
    )
    if all(len(orders["relations"]) == 1 for orders in model["order"]):
        yield text("The order is the same on all data sets of one size.")
    if model["loss_table"]:
        yield text("The loss that z3 chose, as f(label; non-zero products x·w):")
        yield indented(text(_few([*map(_loss_entry, model["loss_table"])], ", ")))
    yield text(
        "The order was checked against every axiom instance, without a solver. It is a "
        "countermodel in this scope only: instances that leave the scope are dropped. "
        "--json gives the whole order."
    )


def _loss_entry(entry: Mapping[str, Any]) -> str:
    return f"f({entry['y']}; {', '.join(entry['products']) or 'none'}) = {entry['loss']}"


def _few(items: Sequence[str], separator: str) -> str:
    more = f" and {len(items) - _MOST_SHOWN} more" if len(items) > _MOST_SHOWN else ""
    return separator.join(items[:_MOST_SHOWN]) + more if items else "none"


def _minimal(report: ScopeReport, sets: Sequence[Sequence[str]]) -> Iterator[RenderableType]:
    yield text("")
    if not sets:
        yield text("No subset of these hypotheses gives the bound.")
        return
    yield text("Minimal sets of hypotheses that give the bound in this scope:", "bold")
    for names in sets:
        yield indented(text(_titles(names) or "none at all"))
    unneeded = [name for name in report.hypotheses if not any(name in names for names in sets)]
    if unneeded:
        yield text(f"Not needed: {_titles(unneeded)}.")
