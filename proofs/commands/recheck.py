"""`nofreelunch recheck`: its report and its function."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from orders.support.errors import InputError, is_saved
from orders.support.isolation import Deadline
from proofs.commands.check.subject import describe_saved
from proofs.export.folder import MANIFEST, recheck_folder
from proofs.report.base import Exit, Report
from proofs.report.records import Rechecked, RecheckRecord
from proofs.report.saved import NAME_A_REPORT, open_report
from proofs.report.text import indented, table, text

# The report of `recheck`.

_STYLES = {"confirmed": "bold green", "failed": "bold red", "unknown": "yellow"}
_MOST_SHOWN = 20


class Item(NamedTuple):
    """One obligation, counterexample, countermodel or witness."""

    name: str
    status: str
    detail: str


@dataclass(frozen=True, repr=False)
class RecheckReport(Report):
    """The report of `recheck`."""

    command = "recheck"

    path: str
    kind: str  # "export", or the command whose report was replayed
    results: tuple[Item, ...]
    unchecked: tuple[str, ...] = ()  # what the report says without evidence
    subject: tuple[tuple[str, str], ...] = ()  # what the results are about, in labelled lines

    @property
    def status(self) -> str:
        """`confirmed` only if something was rechecked, and all of it stood."""
        statuses = {item.status for item in self.results}
        if "failed" in statuses:
            return "failed"
        return "confirmed" if statuses == {"confirmed"} else "unknown"

    @property
    def reason(self) -> str:
        if self.results:
            return ""
        if self.kind == "export":
            return "the manifest lists no obligation, so nothing was rechecked"
        return "the report holds nothing to replay"

    @property
    def exit_status(self) -> int:
        return {"confirmed": Exit.DONE, "failed": Exit.FAILED}.get(self.status, Exit.UNDECIDED)

    def _record(self) -> RecheckRecord:
        return RecheckRecord(
            path=self.path,
            kind=self.kind,
            subject=[f"{label}: {line}" for label, line in self.subject],
            status=self.status,
            reason=self.reason,
            results=[Rechecked(*item) for item in self.results],
            unchecked=list(self.unchecked),
        )

    def __rich__(self) -> RenderableType:
        return render_report(self)


def render_report(report: RecheckReport) -> RenderableType:
    is_export = report.kind == "export"
    items = [item for item in report.results if not (is_export and item.status == "confirmed")]
    shown = items[:_MOST_SHOWN] if is_export else items
    parts: list[RenderableType] = []
    if report.subject:
        heading = table("", "")
        for label, line in report.subject:
            heading.add_row(text(label, "bold"), text(line))
        parts += [heading, text("")]
    for item in shown:
        parts += [_verdict(item.name, item.status), indented(text(item.detail))]
    if len(items) > len(shown):
        parts.append(text(f"... and {len(items) - len(shown)} more, which --json lists."))
    if parts:
        parts.append(text(""))
    confirmed = sum(item.status == "confirmed" for item in report.results)
    count = f"{confirmed} of {len(report.results)}"
    summary = f"cvc5 proved {count} obligations" if is_export else f"{count} stood"
    if report.unchecked:
        parts += [text(f"Not checked: {'; '.join(report.unchecked)}."), text("")]
    return Group(
        *parts, _verdict(report.path, report.status), indented(text(report.reason or summary))
    )


def _verdict(name: str, status: str) -> Text:
    return Text.assemble(text(name), ": ", text(status, _STYLES[status]))


# `recheck`: check saved evidence again, apart from whatever produced it.

DEFAULT_TIMEOUT = 600.0
_STATUSES = {True: "confirmed", False: "failed", None: "unknown"}
_REPLAYERS = {
    "finite": "proofs.finite.replay",
    "check": "proofs.commands.check.replay",
    "bounds": "proofs.bounds.verdicts",
    "witness": "proofs.commands.witness",
}
_NOT_REPLAYED = {
    "prove": "Run prove with --export DIR, and recheck that folder.",
    "audit": "Run audit again on the data.",
}


def recheck(
    path: str | os.PathLike[str],
    algorithm: Any | None = None,
    *,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> RecheckReport:
    """Have cvc5 prove a folder from `export` again, or replay the evidence in a saved report.

    Nothing that a report names is imported or run. To refit a solver, give it as `algorithm`.
    """
    deadline = Deadline(DEFAULT_TIMEOUT if timeout is None else timeout)
    if not isinstance(path, str | os.PathLike) or not os.path.exists(path):
        raise InputError(f"There is no file or folder {path}. Name a saved report or an export.")
    place = Path(path)
    if place.name == MANIFEST and place.is_file():
        place = place.parent
    if place.is_dir():
        if algorithm is not None:
            raise InputError("An export is rechecked without an algorithm. Drop --algorithm.")
        report: dict[str, Any] = {}
        subject: list[tuple[str, str]] = []
        kind, outcomes = "export", recheck_folder(place, deadline, progress)
    else:
        kind, report = open_report(place)
        if kind not in _REPLAYERS:
            remedy = _NOT_REPLAYED.get(kind, NAME_A_REPORT)
            raise InputError(f"{place} holds nothing to replay. {remedy}")
        replayer = importlib.import_module(_REPLAYERS[kind])
        loaded, context = _as_algorithm(algorithm), copy_context()
        context.run(is_saved.set, True)
        outcomes = context.run(lambda: list(replayer.replay_report(report, loaded, deadline)))
        subject = context.run(describe_saved, report) if kind == "check" else []
    items = (Item(name, _STATUSES[stands], detail) for name, stands, detail in outcomes)
    unchecked = [*_without_evidence(report), "the wording of its reasons"] if report else []
    return RecheckReport(os.fspath(path), kind, tuple(items), tuple(unchecked), tuple(subject))


def _without_evidence(saved: Any, place: str = "") -> Iterator[str]:
    """The verdicts that a search gave, which leave nothing to replay."""
    if isinstance(saved, dict) and saved.get("status") in ("unrefuted", "holds-in-scope"):
        yield f"{place or 'the scope'} ({saved['status']})"
    elif place == "verified" and saved:
        yield "that Lean verified it"
    elif isinstance(saved, dict) and saved.get("measured"):
        yield f"{place} (measured)"
    elif place.startswith("conditions") and isinstance(saved, dict) and "script" in saved:
        yield f"{place} (the scores or weights printed with it)"
    elif isinstance(saved, dict | list):
        for key, value in saved.items() if isinstance(saved, dict) else enumerate(saved, 1):
            yield from _without_evidence(value, f"{place} {key}".strip())


def _as_algorithm(algorithm: Any | None) -> Any | None:
    if algorithm is None:
        return None
    from orders.fitting.loader import load_or_order

    return load_or_order(algorithm)
