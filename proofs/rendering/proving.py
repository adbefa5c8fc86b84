"""The report of `prove`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from orders.axioms import TITLES
from proofs.rendering.text import code, indented, status_text, text

if TYPE_CHECKING:
    from proofs.proving import ProveReport
    from proofs.scripts.results import Result

_TITLES = {**TITLES, "loss-a": "loss condition (a)", "loss-b": "loss condition (b)"}
_NOTATION = (
    "Statements hold for all values of their letters. Z = Y × X, where X has m features, and "
    "Ẑ = Y × X × X. β[n, Ẑ] is the uniform stability on n samples from Ẑ, L(b, A) is the set of "
    "optima, and 0·w is w with each weight set to 0."
)


def render_report(report: ProveReport) -> RenderableType:
    parts: list[RenderableType] = []
    for result in report.results:
        parts += [render_result(result), text("")]
    if any("β[" in result.statement for result in report.results):
        parts += [text(_NOTATION, "dim"), text("")]
    counts = Counter(result.status for result in report.results)
    parts.append(text(", ".join(f"{count} {status}" for status, count in counts.items()) + "."))
    if report.export is not None:
        parts.append(text(f"The obligations of what was proved are in {report.export}."))
    return Group(*parts)


def render_result(result: Result) -> RenderableType:
    heading = Text.assemble(text(result.name, "bold"), ": ", status_text(result.status))
    lines = [result.description]
    if result.statement:
        papers = [name for name in result.hypotheses if name not in result.assumptions]
        used = [_TITLES.get(name, name) for name in papers] + list(result.assumptions)
        heading.append(f", {result.obligations} obligation{'s' * (result.obligations != 1)}")
        lines += [*_statement(result.statement), f"Hypotheses: {', '.join(used) or 'none'}"]
        lines += [f"Assumes {name}: {claim}" for name, claim in result.assumptions.items()]
    if result.reason and not result.failure:
        lines.append(f"{result.reason[0].upper()}{result.reason[1:]}.")
    parts: list[RenderableType] = [indented(text(line)) for line in lines if line]
    if result.failure:
        place, *details = str(result.failure).splitlines()
        parts += [code(f"  {place}"), *(indented(text(line)) for line in details)]
    return Group(heading, *parts)


def _statement(statement: str) -> list[str]:
    """Too long for one line, it breaks before its conclusion."""
    premise, arrow, conclusion = statement.rpartition(" ⟹ ")
    return [premise, f"⟹ {conclusion}"] if arrow and len(statement) > 78 else [statement]
