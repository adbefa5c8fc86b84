"""`prove`: run proof scripts, and report what the kernel recorded."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orders.support.errors import InputError, shorten, suggestion
from orders.support.isolation import Deadline, Stopped, stream_isolated
from orders.verdicts import Status
from proofs.paper import THEOREMS
from proofs.reports import Exit, Report
from proofs.running import run_built_in, run_script
from proofs.scripts.results import Result
from proofs.smt.export import check_export_folder, write_export
from proofs.smt.steps import STEP_SECONDS, limits

if TYPE_CHECKING:
    from rich.console import RenderableType

Target = str | os.PathLike[str]
DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True, repr=False)
class ProveReport(Report):
    command = "prove"

    targets: tuple[str, ...]
    results: tuple[Result, ...]
    seed: int
    timeout: float | None
    export: str | None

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
        return Exit.DONE if statuses == {Status.PROVED} else Exit.UNDECIDED

    def _fields(self) -> dict[str, Any]:
        return {
            "targets": list(self.targets),
            "seed": self.seed,
            "timeout": None if self.timeout == float("inf") else self.timeout,
            "export": self.export,
            "results": [result.to_json() for result in self.results],
        }

    def __rich__(self) -> RenderableType:
        from proofs.rendering.proving import render_report

        return render_report(self)


def prove(
    *targets: Target | Iterable[Target],
    export: Target | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> ProveReport:
    """Run built-in proofs by name, and scripts by path. With no target, all the built-in ones.

    A script is the user's own code, and is run. `export` names a folder for the obligations of
    what was proved. A `seed` other than 0 also shuffles the premises of each step.
    """
    deadline = Deadline(DEFAULT_TIMEOUT if timeout is None else timeout)
    if type(seed) is not int:
        raise InputError(f"The seed must be a whole number, not {shorten(seed)}.")
    chosen = list(dict.fromkeys(map(_resolve, _flattened(targets)))) or list(THEOREMS)
    if export is not None:
        check_export_folder(export)
    results: list[Result] = []
    # Steps stop a little early, so that there is time to say which of them ran out.
    for_steps = deadline.part(at_most=max(0.9 * deadline.remaining, deadline.remaining - 1))
    with limits(for_steps, seed, STEP_SECONDS if timeout is None else timeout):
        for names, work in _jobs(chosen):
            results += _collect(names, work, deadline)
    if export is not None:
        proved = [result for result in results if result.status == Status.PROVED]
        steps = {step.script: step for result in proved for step in result.steps}
        write_export(export, list(steps.values()), ProveReport.command)
    folder = None if export is None else os.fspath(export)
    return ProveReport(tuple(map(str, chosen)), tuple(results), seed, timeout, folder)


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


def _jobs(chosen: Sequence[str | Path]) -> Iterator[tuple[list[str], Callable[[], Iterable]]]:
    """Built-in proofs share a worker and so their lemmas. No script can touch another's worker."""
    for script, group in groupby(chosen, lambda each: each if isinstance(each, Path) else None):
        if isinstance(script, Path):
            yield [script.stem], partial(run_script, script, os.getpid())
        else:
            names = list(map(str, group))
            yield names, partial(run_built_in, names)


def _collect(names: list[str], work: Callable[[], Iterable], deadline: Deadline) -> list[Result]:
    results: list[Result] = []
    try:
        for item in stream_isolated(work, deadline):
            if isinstance(item, Result):
                results.append(item)
            else:
                names = item
    except Stopped as stop:
        results += [Result(name, Status.UNKNOWN, str(stop)) for name in names[len(results) :]]
    return results
