"""Counterexamples to conditions and to observations, for a person."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from orders.objective import Objective
from orders.verdicts import EVENED, Verdict
from proofs.report.text import code, indented, table, text, vector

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
            label = key.replace("objective", "J(w") + ")" * key.startswith("objective")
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
