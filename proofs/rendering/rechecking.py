"""The report of `recheck`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from proofs.rendering.text import indented, text

if TYPE_CHECKING:
    from proofs.rechecking import RecheckReport

_STYLES = {"confirmed": "bold green", "failed": "bold red", "unknown": "yellow"}
_MOST_SHOWN = 20


def render_report(report: RecheckReport) -> RenderableType:
    is_export = report.kind == "export"
    items = [item for item in report.results if not (is_export and item.status == "confirmed")]
    shown = items[:_MOST_SHOWN] if is_export else items
    parts: list[RenderableType] = []
    for item in shown:
        parts += [_verdict(item.name, item.status), indented(text(item.detail))]
    if len(items) > len(shown):
        parts.append(text(f"... and {len(items) - len(shown)} more, which --json lists."))
    if parts:
        parts.append(text(""))
    confirmed = sum(item.status == "confirmed" for item in report.results)
    count = f"{confirmed} of {len(report.results)}"
    summary = f"cvc5 proved {count} obligations" if is_export else f"{count} replayed as saved"
    return Group(
        *parts, _verdict(report.path, report.status), indented(text(report.reason or summary))
    )


def _verdict(name: str, status: str) -> Text:
    return Text.assemble(text(name), ": ", text(status, _STYLES[status]))
