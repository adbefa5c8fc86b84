"""`recheck`: check saved evidence again, apart from whatever produced it."""

from __future__ import annotations

import importlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline
from proofs.reports import FORMAT, Exit, Report
from proofs.smt.export import MANIFEST
from proofs.smt.exported import recheck_folder

if TYPE_CHECKING:
    from rich.console import RenderableType

DEFAULT_TIMEOUT = 600.0
_STATUSES = {True: "confirmed", False: "failed", None: "unknown"}
_REPLAYERS = {
    "finite": "proofs.finite.replay",
    "check": "proofs.check_replay",
    "bounds": "proofs.bounds.replay",
    "witness": "proofs.witness_replay",
}
_NOT_REPLAYED = {
    "prove": "Run prove with --export DIR, and recheck that folder.",
    "audit": "Run audit again on the data.",
}


class Item(NamedTuple):
    """One obligation, counterexample, countermodel or witness."""

    name: str
    status: str
    detail: str


@dataclass(frozen=True, repr=False)
class RecheckReport(Report):
    command = "recheck"

    path: str
    kind: str  # "export", or the command whose report was replayed
    results: tuple[Item, ...]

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
        return "the report holds nothing to replay; to recheck proofs, use --export DIR"

    @property
    def exit_status(self) -> int:
        return {"confirmed": Exit.DONE, "failed": Exit.FAILED}.get(self.status, Exit.UNDECIDED)

    def _fields(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "kind": self.kind,
            "status": self.status,
            "reason": self.reason,
            "results": [item._asdict() for item in self.results],
        }

    def __rich__(self) -> RenderableType:
        from proofs.rendering.rechecking import render_report

        return render_report(self)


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
        kind, outcomes = "export", recheck_folder(place, deadline, progress)
    else:
        kind, report = _read_report(place)
        replayer = importlib.import_module(_REPLAYERS[kind])
        outcomes = replayer.replay_report(report, _as_algorithm(algorithm), deadline)
    items = (Item(name, _STATUSES[confirmed], detail) for name, confirmed, detail in outcomes)
    return RecheckReport(os.fspath(path), kind, tuple(items))


def _read_report(path: Path) -> tuple[str, dict[str, Any]]:
    remedy = "Name a report saved from --json, or a folder from --export."
    try:
        report = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. {remedy}") from error
    if not isinstance(report, dict) or type(report.get("format")) is not int:
        raise InputError(f"{path} is not a report of nofreelunch. {remedy}")
    if report["format"] != FORMAT:
        found = shorten(report["format"])
        raise InputError(f"{path} has format {found}, not {FORMAT}. Upgrade nofreelunch.")
    kind = str(report.get("command", "witness" if "removed" in report else None))
    if kind not in _REPLAYERS:
        raise InputError(f"{path} holds nothing to replay. {_NOT_REPLAYED.get(kind, remedy)}")
    return kind, report


def _as_algorithm(algorithm: Any | None) -> Any | None:
    if algorithm is None:
        return None
    from orders.fitting.estimator import Estimator
    from orders.fitting.loading import load_algorithm
    from orders.fitting.options import Refinements
    from orders.objective import Objective

    if isinstance(algorithm, str):
        return load_algorithm(algorithm, Refinements())
    return algorithm if isinstance(algorithm, Objective | Estimator) else Estimator(algorithm)
