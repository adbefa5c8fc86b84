"""The report of `check`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from orders.axioms import MEANINGS, TITLES
from orders.objective import Objective, problem_of
from orders.verdicts import Verdict
from proofs.rendering.text import code, indented, status_text, table, text, vector

if TYPE_CHECKING:
    from proofs.checking import CheckReport

_MOST_SHOWN = 8
_SEE_BELOW = "See the counterexample below."


def render(report: CheckReport) -> RenderableType:
    return Group(*_sections(report))


def _sections(report: CheckReport) -> Iterator[RenderableType]:
    yield _heading(report)
    if report.conditions:
        yield from (text(""), _verdicts(report.conditions, MEANINGS))
    if report.observations:
        from orders.observations import observing as observations

        yield from (text(""), _verdicts(report.observations, observations.MEANINGS))
    for name in report:
        if report[name].counterexample is not None:
            yield from (text(""), text(f"Counterexample to {TITLES.get(name, name)}", "bold"))
            yield _counterexample(report, name)
    yield from (text(""), text(f"Conclusion ({report.conclusion.status})", "bold"))
    yield indented(text(report.conclusion.text))
    if report.estimator and report.conclusion.theorems:
        yield indented(
            text("This speaks of all the objective's optima, not of the solver's output.")
        )
    if report.expectations:
        yield text("")
    for name, expected in report.expectations.items():
        yield text(f"Expected {name}={expected}: {report.outcome(name)} ({report[name].status})")


def _heading(report: CheckReport) -> RenderableType:
    rows = [("Estimator", report.estimator.name)] if report.estimator else []
    if objective := report.objective:
        is_named = objective.name != objective.formula and not report.estimator
        rows += [("Algorithm", objective.name)] if is_named else []
        rows += [("Minimise", objective.formula)]
        rows += [("Subject to", constraint) for constraint in objective.subject_to]
        ranges = problem_of(objective).ranges
        settings = [v if name in ranges else f"{name}={v}" for name, v in objective.params.items()]
        settings += [f"loss {objective.loss}"]
        settings += [f"labels {vector(objective.labels)}"] if objective.labels else []
        settings += [f"{objective.tasks} tasks"] if objective.tasks > 1 else []
        rows += [("With", ", ".join(settings))]
    heading = table("", "")
    for label, value in rows:
        heading.add_row(text(label, "bold"), text(value))
    return heading


def _verdicts(verdicts: Mapping[str, Verdict], meanings: Mapping[str, str]) -> RenderableType:
    listing = table("", "", "")
    for name, verdict in verdicts.items():
        lines = [text(f"Claim: {meanings[name]}.", "bold")]
        lines += [
            text(_SEE_BELOW if verdict.counterexample and name in MEANINGS else verdict.reason),
            *(text(f"Assumes: {a}.", "yellow") for a in verdict.assumes),
        ]
        title = text(TITLES.get(name, name), "bold")
        listing.add_row(title, status_text(verdict.status), text("\n").join(lines))
    return listing


def _counterexample(report: CheckReport, name: str) -> RenderableType:
    if report.objective is None or name not in report.conditions:
        from proofs.rendering.observations import render_counterexample

        return render_counterexample(name, report[name])
    return render_instance(report.objective, report[name])


def render_instance(objective: Objective, verdict: Verdict) -> RenderableType:
    """A formula's counterexample, with Python that reproduces it."""
    found = verdict.counterexample or {}
    is_move = "before" in found
    sides = [found["before"], found["after"]] if is_move else [found]
    shown = table("", "before", "after") if is_move else table("", "")
    for key in sides[0]:
        if key != "params":
            label = key.replace("objective", "J(w") + ")" * key.startswith("objective")
            shown.add_row(text(label), *(text(_cell(key, side[key])) for side in sides))
    settings = [text(f"With {name}={value}:") for name, value in found["params"].items()]
    script = reproduction(objective, found)
    if len(script) > 2000:
        script = "# Too long to show: --json has every number, and recheck replays it."
    listing = code("\n".join(f"    {line}" for line in script.splitlines()))
    return Group(indented(Group(*settings, shown, text(verdict.reason))), text(""), listing)


def _cell(key: str, value: Any) -> str:
    if not isinstance(value, list):
        return {"inf": "∞ (infeasible)"}.get(
            value, f"≈{value:.10g}" if isinstance(value, float) else value
        )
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
        lines.append(f"print({_call(found, '')})  # every v that drops a twin has a larger J")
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
