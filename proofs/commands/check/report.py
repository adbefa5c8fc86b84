"""The report of `check`, with its counterexamples."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from orders.axioms import MEANINGS, TITLES, canonical_name
from orders.fitting.estimator import Estimator, link_readings
from orders.objective import Objective, readings_of
from orders.order import Order
from orders.support.errors import InputError, give_objective
from orders.verdicts import EVENED, Cause, Status, Verdict
from proofs.commands.check.expectations import EXPECTATIONS, STABILITY_EXPECTATIONS
from proofs.commands.check.latex import to_latex
from proofs.commands.check.notation import Notation
from proofs.commands.check.stability import render_stability
from proofs.commands.check.subject import describe, describe_order
from proofs.conditions.conclusion import CAVEAT, Conclusion
from proofs.report.base import Exit, Report
from proofs.report.handwriting import Handwriting
from proofs.report.records import CheckRecord, Expectation
from proofs.report.text import Typeset, code, indented, status_text, table, text, vector
from proofs.stability.answer import STABILITY, UNKNOWN, Stability

# Counterexamples to conditions and to observations, for a person.

_MOST_SHOWN = 8
_INSPECTED = {"input-unchanged": ("before", "after"), "coef-predicts": ("by coef_", "it gives")}


def render_instance(objective: Objective | None, *verdicts: Verdict) -> RenderableType:
    """The counterexample that the verdicts share, with Python that reproduces it."""
    found = verdicts[0].counterexample or {}
    is_move = "before" in found
    sides = [found["before"], found["after"]] if is_move else [found]
    shown = table("", "before", "after") if is_move else table("", "")
    for key in sides[0]:
        if key not in ("params", "script", EVENED):
            label = key.replace("objective", "J(w")
            if key.startswith("objective"):
                label += ")"
            shown.add_row(text(label), *(text(_cell(key, side[key])) for side in sides))
    settings = [text(f"With {name}={vector(value)}:") for name, value in found["params"].items()]
    script = found["script"] if objective is None else reproduction(objective, found)
    if len(script) > 2000:
        script = "# Too long to show: --json has every number, and recheck replays it."
    listing = code("\n".join(f"    {line}" for line in script.splitlines()))
    reasons = [text(verdict.reason) for verdict in verdicts]
    return Group(indented(Group(*settings, shown, *reasons)), text(""), listing)


def _cell(key: str, value: Any) -> str:
    if not isinstance(value, list):
        if isinstance(value, float):
            return f"{value:.10g}" if float(f"{value:.10g}") == value else f"≈{value:.10g}"
        return {"inf": "∞ (infeasible)"}.get(value, value)
    if key != "X":
        return _abridged(value)
    rows = [_abridged(row) for row in value]
    if len(rows) > _MOST_SHOWN:
        rows[2:-2] = [f"... {len(rows)} rows in all"]
    return "\n".join(rows)


def _abridged(entries: list[Any]) -> str:
    if len(entries) <= _MOST_SHOWN:
        return vector(entries)
    return vector([*entries[:2], f"... {len(entries)} in all ...", *entries[-2:]])


def reproduction(objective: Objective, found: Mapping[str, Any]) -> str:
    """Python source. A user's text enters it only as a string literal."""
    fixed = objective.replace(params=found["params"], name=None)
    lines = ["from orders import Objective", f"J = {fixed!r}.value"]
    if "before" not in found:
        lines.append(f"X, y = {_literal(found['X'])}, {_literal(found['y'])}")
        claim = "no v that drops a twin is optimal"
        claim = claim if EVENED in found else "every v that drops a twin has a larger J"
        lines.append(f"print({_call(found, '')})  # {claim}")
        return "\n".join(lines)
    for side, relation in (("before", "<="), ("after", ">")):
        data = found[side]
        lines.append(f"X, y = {_literal(data['X'])}, {_literal(data['y'])}")
        lines.append(f"assert {_call(data, '2')} {relation} {_call(data, '1')}")
    return "\n".join(lines)


def _call(data: Mapping[str, Any], suffix: str) -> str:
    keys = [key for key in (f"w{suffix}", f"intercept{suffix}") if key in data]
    return f"J(X, y, {', '.join(_literal(data[key]) for key in keys)})"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value) if "/" in value else str(int(value))


def render_counterexample(
    name: str, verdict: Verdict, mention_script: bool = True
) -> RenderableType:
    """The data, the change to it, and the two answers that disagree."""
    found = verdict.counterexample
    assert found is not None
    parts: list[RenderableType] = [_data(name, found), _answers(name, found)]
    warnings = dict.fromkeys(warning for fit in found["fits"] for warning in fit["warnings"])
    parts.append(text(f"Warnings: {'; '.join(warnings) or 'none'}"))
    versions = ", ".join(f"{key} {value}" for key, value in found["versions"].items())
    parts.append(text(f"Seen with {versions}"))
    if mention_script:
        parts.append(text('With --json, "script" holds Python that reproduces it.', "dim"))
    return indented(Group(*parts))


def _data(name: str, found: Mapping[str, Any]) -> Table:
    rows = table("", "")
    n, m = len(found["X"]), len(found["X"][0])
    if _is_large(found):
        whose = f"your data set {found['own_data']}" if "own_data" in found else "in the script"
        rows.add_row(text("X and y"), text(f"{n} rows and {m} columns, {whose}"))
    else:
        rows.add_row(text("X, by rows"), text(vector(found["X"])))
        rows.add_row(text("y"), text(vector(found["y"])))
    if change := _change(name, found):
        rows.add_row(text("change"), text(change))
    for key, value in found.get("chosen", {}).items():
        rows.add_row(text(key), text(vector(value)))
    return rows


def _is_large(found: Mapping[str, Any]) -> bool:
    return len(found["X"]) * len(found["X"][0]) > 100


def _change(name: str, found: Mapping[str, Any]) -> str:
    match name:
        case "unused-column":
            return f"column {found['feature'] + 1} becomes {vector(found['column'])}"
        case "perfect-row":
            label = found["fits"][1]["y"][-1]
            return f"add the row {vector(found['row'])} with the label {vector(label)}"
        case "zero-column":
            count = len(found["fits"][1]["X"][0]) - len(found["X"][0])
            return f"add {'a column' if count == 1 else f'{count} columns'} of zeros"
        case "column-order":
            return f"take the columns in the order {vector([j + 1 for j in found['order']])}"
        case "duplicates":
            return "fit (X, X)"
        case "sparse-input":
            return f"give X as a {found['layout']}"
        case "sample-weights":
            return f"give sample_weight={vector(found['sample_weight'])}, or repeat the rows"
        case "second-fit":
            return f"first fit X = {vector(found['earlier_X'])}, y = {vector(found['earlier_y'])}"
    if "setting" in found:
        warm = "warm_start=True and " if "form" in found else ""
        return f"first fit with {warm}{found['setting']}={found['earlier_value']}"
    keys = (key for key in ("class_weight", "sample_weight", "offset") if key in found)
    given = found.get("form") or ", ".join(f"{key}={vector(found[key])}" for key in keys)
    return given and f"give {given}"


def _answers(name: str, found: Mapping[str, Any]) -> Table:
    if titles := _INSPECTED.get(name):
        rows = table("", found.get("overwritten") or found.get("method", "predictions"))
        for title, side in zip(titles, ("expected", "found"), strict=True):
            rows.add_row(text(title), text(_shown("", found[side]["predictions"], name)))
        return rows
    if name == "optimal" or found.get("against") == "optimum":
        answers = {"returned": found["found"], "possible": found["expected"]}
    elif found.keys() & {"form", "setting"}:
        answers = {"this fit": found["found"], "plain fit": found["expected"]}
    else:
        answers = {"first fit implies": found["expected"], "second fit": found["found"]}
    keys = [] if found["found"]["w"] is None else ["w"]
    if any(answer["intercept"] for answer in answers.values()):
        keys.append("intercept")
    keys.append(found["compared"])
    rows = table("", *keys)
    for title, answer in answers.items():
        rows.add_row(text(title), *(text(_shown(key, answer[key], name)) for key in keys))
    return rows


def _shown(key: str, value: Any, name: str) -> str:
    if value is None:
        return "infeasible" if key == "objective" else "-"
    value = value if key == "objective" or name == "scaling" else _without_dust(value)
    return _abridged(value) if isinstance(value, list) and len(value) > 20 else vector(value)


def _without_dust(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_dust(entry) for entry in value]
    if isinstance(value, str):
        return value
    return "nan" if value is None else 0 if abs(value) < 1e-12 else value


# The report of `check`.

_OF_THE_OBJECTIVE = "What follows is about the objective's exact optima on all data."
_SEE_BELOW = "See the counterexample below."
_IN_EVERY_THEOREM = ("1i", "1iii", "1iv", "irf")


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    """The report of `check`. `report["irf"]` or `report["column-order"]` is a `Verdict`."""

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

    def _record(self) -> CheckRecord:
        return CheckRecord(
            objective=self.objective.to_json() if self.objective else None,
            estimator=self.estimator.to_json() if self.estimator else None,
            order=self.order.to_json() if self.order else None,
            **self.options,
            readings=self.readings,
            warnings=self.warnings,
            stability=self.stability.to_json() if self.stability else None,
            conditions={name: each.to_json() for name, each in self.conditions.items()},
            observations={name: each.to_json() for name, each in self.observations.items()},
            conclusion=self.conclusion.record(),
            lean=self.lean,
            verified=self.verified,
            lean_reason=self.lean_reason,
            expectations={
                name: Expectation(expected, self.outcome(name))
                for name, expected in self.expectations.items()
            },
        )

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
