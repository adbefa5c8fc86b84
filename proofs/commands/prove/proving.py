"""`prove`: run proof scripts, and report what the kernel recorded."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from orders.support.errors import InputError, shorten, suggestion
from orders.support.inputs import read_seed
from orders.support.isolation import Deadline, Stopped, stream_isolated
from orders.verdicts import Status
from proofs.commands.prove.report import ProveReport
from proofs.commands.prove.running import run_built_in, run_script
from proofs.export.folder import check_export_folder, write_export
from proofs.paper import THEOREMS
from proofs.scripts.results import Result
from proofs.smt.steps import STEP_SECONDS, limits

Target = str | os.PathLike[str]
DEFAULT_TIMEOUT = 600.0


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
    seed = read_seed(seed)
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
