"""`nofreelunch prove`: its report, its worker and its function."""

from __future__ import annotations

import contextlib
import importlib
import os
import shlex
import sys
import traceback
import types
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from orders.support.errors import InputError, shorten, suggestion
from orders.support.files import LEAN, check_destination, write_atomically
from orders.support.isolation import Deadline, Stopped
from orders.support.rationals import read_seed
from orders.verdicts import Status
from proofs.export.folder import check_export_folder, write_export
from proofs.export.lean.file import Part, Proved, export, lean_file
from proofs.export.lean.theory import NotExportable
from proofs.kernel import KernelError, StepFailed, Theorem
from proofs.paper import THEOREMS
from proofs.report.base import Exit, Report
from proofs.report.records import ProveRecord
from proofs.report.text import status_text, table, text
from proofs.scripts.lemmas import ProvesNothing
from proofs.scripts.theorems import DECLARED
from proofs.scripts.verdicts import Result, failed, judge, render_result
from proofs.smt.steps import STEP_SECONDS, Limits, limits
from proofs.smt.workers import stream_clean

# The report of `prove`.

_NOTATION = (
    "Statements hold for all values of their letters. Z = Y × X, where X has m features, and "
    "Ẑ = Y × X × X. β[n, Ẑ] is the uniform stability on n samples from Ẑ, L(b, A) is the set of "
    "optima, and 0·w is w with each weight set to 0."
)


@dataclass(frozen=True, repr=False)
class ProveReport(Report):
    """The report of `prove`. `prove("sharp1")["sharp1"]` is one result."""

    command = "prove"

    targets: tuple[str, ...]
    results: tuple[Result, ...]
    seed: int
    timeout: float | None
    export: str | None
    lean: str | None = None
    lean_reason: str = ""  # why a file that was asked for was not written
    export_reason: str = ""  # likewise
    shows_statements: bool = True
    shows_steps: bool = False

    def __getitem__(self, name: str) -> Result:
        for result in self.results:
            if result.name == name:
                return result
        raise KeyError(name)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    @property
    def exit_status(self) -> int:
        statuses = {result.status for result in self.results}
        if Status.FAILED in statuses:
            return Exit.FAILED
        return Exit.DONE if statuses == {Status.PROVED} and not self.lean_reason else Exit.UNDECIDED

    def _record(self) -> ProveRecord:
        return ProveRecord(
            targets=list(self.targets),
            seed=self.seed,
            timeout=self.timeout,
            export=self.export,
            export_reason=self.export_reason,
            lean=self.lean,
            lean_reason=self.lean_reason,
            results=[result.record(self.shows_steps) for result in self.results],
        )

    def __rich__(self) -> RenderableType:
        return render_report(self)


def render_report(report: ProveReport) -> RenderableType:
    parts: list[RenderableType] = [] if report.shows_statements else [_summary(report), text("")]
    shown = [each for each in report if report.shows_statements or each.status != Status.PROVED]
    for result in shown:
        parts += [render_result(result, report.shows_steps), text("")]
    if any("Ẑ[" in result.statement for result in shown):
        parts += [text(_NOTATION, "dim"), text("")]
    counts = Counter(result.status for result in report.results)
    parts.append(text(", ".join(f"{count} {status}" for status, count in counts.items()) + "."))
    if report.export_reason:
        parts.append(text(report.export_reason))
    if report.export is not None:
        parts.append(text(f"The obligations of what was proved are in {report.export}."))
    if report.lean is not None:
        parts.append(text(f"To have Lean check the proofs, run: lean {shlex.quote(report.lean)}"))
    if report.lean_reason:
        parts.append(text(f"No Lean file was written: {report.lean_reason}."))
    if not report.shows_statements:
        parts.append(text("For statements and hypotheses, name a result or add --full.", "dim"))
    return Group(*parts)


def _summary(report: ProveReport) -> RenderableType:
    rows = table("", "", "")
    for result in report:
        rows.add_row(
            text(result.name, "bold"), status_text(result.status), text(result.description)
        )
    return rows


# Running the built-in proofs and users' scripts. This happens in a worker that can be killed.

_MODULE = "nofreelunch_script"


def built_in(name: str) -> Callable[[], Theorem]:
    module, function = THEOREMS[name].split(":")
    return getattr(importlib.import_module(f"proofs.paper.{module}"), function)


def run_built_in(names: Sequence[str], to_lean: bool) -> Iterator[Result | Part]:
    return _run("Paper", [(name, built_in(name)) for name in names], to_lean)


def run_script(path: Path, parent: int, to_lean: bool) -> Iterator[list[str] | Result | Part]:
    """The names of the script's theorems, a result for each, and then their text in Lean."""
    with _as_users_code(path, parent):
        try:
            proofs = _load(path)
        except (StepFailed, KernelError) as error:
            yield failed(path.stem, error)
            return
        if not proofs:
            raise InputError(
                f"{path} proves nothing. Mark a function with @theorem, from proofs.scripts, "
                "and end it with: return prove(goal, by=[...])."
            )
        yield [proof.__name__ for proof in proofs]
        yield from _run(f"Script {path.stem}", [(each.__name__, each) for each in proofs], to_lean)


def _run(
    title: str, proofs: Sequence[tuple[str, Callable[[], Theorem]]], to_lean: bool
) -> Iterator[Result | Part]:
    proved = []
    for name, proof in proofs:
        result = judge(name, proof)
        yield result
        if result.status == Status.PROVED:
            proved.append(Proved(name, result.description, proof()))
    if to_lean and len(proved) == len(proofs):
        try:
            yield export(title, proved, is_paper=[name for name, _ in proofs] == list(THEOREMS))
        except NotExportable as error:
            raise InputError(f"No Lean file was written: {error}.") from None


def _load(path: Path) -> list[Callable[[], Theorem]]:
    # Compiled from source each time: a stale .pyc must never be what gets a verdict.
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return vars(module).get(DECLARED, [])


@contextlib.contextmanager
def _as_users_code(path: Path, parent: int) -> Iterator[None]:
    """Let the script import its neighbours and print, and turn its crashes into one message."""
    if os.getpid() != parent:
        os.dup2(2, 1)  # what its own subprocesses print must not spoil --json either
    folder, bytecode = str(path.resolve().parent), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (InputError, Stopped):
        raise
    except ProvesNothing as error:
        raise InputError(f"{path}: {error}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}. Correct the script.") from None
    finally:
        sys.path.remove(folder)
        sys.dont_write_bytecode = bytecode


# `prove`: run proof scripts, and report what the kernel recorded.

Target = str | os.PathLike[str]
DEFAULT_TIMEOUT = 600.0


def prove(
    *targets: Target | Iterable[Target],
    export: Target | None = None,
    seed: int = 0,
    timeout: float | None = None,
    lean: Target | None = None,
    full: bool = False,
    steps: bool = False,
) -> ProveReport:
    """Run built-in proofs by name, and scripts by path. With no target, all the built-in ones.

    A script is the user's own code, and is run. `export` names a folder for the obligations of
    what was proved. A `seed` other than 0 also shuffles the premises of each step. `lean` names a
    Lean 4 file, which is written only if everything was proved. The report prints statements if
    there are targets or with `full`, and each step's goal with `steps`.
    """
    deadline = Deadline(DEFAULT_TIMEOUT if timeout is None else timeout)
    seed = read_seed(seed)
    named = list(dict.fromkeys(map(_resolve, _flattened(targets))))
    chosen = named or list(THEOREMS)
    check_destination(lean, is_folder=False, kind=LEAN)
    if export is not None:
        check_export_folder(export)
    # Steps stop a little early, so that there is time to say which of them ran out.
    for_steps = deadline.part(at_most=max(0.9 * deadline.remaining, deadline.remaining - 1))
    allowed = Limits(for_steps, seed, STEP_SECONDS if timeout is None else timeout)
    jobs = [_collect(*job, allowed, deadline) for job in _jobs(chosen, to_lean=lean is not None)]
    results = [result for job in jobs for result in job.results]
    no_export = "" if export is None else _export(export, results)
    no_lean = "" if lean is None else _write_lean(lean, jobs)
    return ProveReport(
        tuple(map(str, chosen)),
        tuple(results),
        seed,
        timeout,
        export=None if export is None or no_export else os.fspath(export),
        export_reason=no_export,
        lean=None if lean is None or no_lean else os.fspath(lean),
        lean_reason=no_lean,
        shows_statements=bool(named) or full or steps,
        shows_steps=steps,
    )


@dataclass
class _Job:
    """What one worker sent back."""

    results: list[Result] = field(default_factory=list)
    lean: Part | None = None
    stopped: str = ""


def _export(folder: Target, results: Sequence[Result]) -> str:
    proved = [result for result in results if result.status == Status.PROVED]
    distinct = {step.script: step for result in proved for step in result.steps}
    is_whole = len(proved) == len(results)
    return write_export(folder, list(distinct.values()), ProveReport.command, is_whole)


def _write_lean(path: Target, jobs: Sequence[_Job]) -> str:
    """Write the file, or say why not."""
    for job in jobs:
        if job.lean is None:
            unproved = [each.name for each in job.results if each.status != Status.PROVED]
            return f"{unproved[0]} was not proved" if unproved else job.stopped
    write_atomically(path, lean_file([job.lean for job in jobs if job.lean]))
    return ""


def _flattened(targets: Iterable[Any]) -> Iterator[Any]:
    for target in targets:
        yield from target if isinstance(target, list | tuple) else [target]


def _resolve(target: Any) -> str | Path:
    text = os.fspath(target) if isinstance(target, os.PathLike) else target
    if not isinstance(text, str):
        raise InputError(f"{shorten(target)} is neither a theorem's name nor a script's path.")
    if text in THEOREMS:
        return text
    if not text.endswith(".py"):
        raise InputError(
            f"There is no theorem called {shorten(text)}.{suggestion(text, THEOREMS)} "
            f"Name a script that ends in .py, or one of: {', '.join(THEOREMS)}."
        )
    if not os.path.isfile(text):
        raise InputError(f"There is no file {text}. Check the path.")
    return Path(text)


def _jobs(
    chosen: Sequence[str | Path], to_lean: bool
) -> Iterator[tuple[list[str], Callable[[], Iterable]]]:
    """Built-in proofs share a worker and so their lemmas. No script can touch another's worker."""
    for script, group in groupby(chosen, lambda each: each if isinstance(each, Path) else None):
        if isinstance(script, Path):
            yield [script.stem], partial(run_script, script, os.getpid(), to_lean)
        else:
            names = list(map(str, group))
            yield names, partial(run_built_in, names, to_lean)


def _collect(
    names: list[str], work: Callable[[], Iterable], allowed: Limits, deadline: Deadline
) -> _Job:
    def limited() -> Iterator:
        with limits(*allowed):
            yield from work()

    job = _Job()
    try:
        for item in stream_clean(limited, deadline):
            if isinstance(item, Result):
                job.results.append(item)
            elif isinstance(item, Part):
                job.lean = item
            else:
                names = item
    except Stopped as stop:
        job.stopped, unfinished = str(stop), names[len(job.results) :]
        job.results += [Result(name, Status.UNKNOWN, job.stopped) for name in unfinished]
    return job
