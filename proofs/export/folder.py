"""An exported folder of SMT-LIB obligations, and its recheck by cvc5."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orders.support.errors import InputError, require
from orders.support.files import write_together
from orders.support.isolation import Deadline, Stopped, stream_isolated
from orders.support.signals import uninterrupted
from orders.verdicts import NamedReplay
from proofs.report.base import json_text, versions
from proofs.report.records import Manifest, ManifestEntry
from proofs.report.saved import FORMAT, read, written

if TYPE_CHECKING:
    from proofs.smt.obligations import Obligation


# A folder of proof obligations: one SMT-LIB 2 file each, and a manifest of their checksums.

MANIFEST = "manifest.json"
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,200}\.smt2")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def check_export_folder(directory: str | os.PathLike[str]) -> None:
    """Refuse a folder where exporting would fail, or would overwrite anything but an export."""
    _earlier_files(directory)


def write_export(
    directory: str | os.PathLike[str],
    obligations: Sequence[Obligation],
    command: str,
    is_whole: bool = True,
) -> str:
    """Write the obligations, each of which must be unsatisfiable, or else say why not.

    They replace an earlier export, unless they are from a run that failed or was cut short.
    """
    folder, earlier = Path(directory), _earlier_files(directory)
    if earlier and not (is_whole and obligations):
        why = "proved nothing" if is_whole else "did not prove all that it set out to"
        return f"The earlier export in {folder} was left as it was, since this run {why}."
    entries = [
        ManifestEntry(each.name, _file_name(number, each.name), checksum(each.script.encode()))
        for number, each in enumerate(obligations, 1)
    ]
    manifest = Manifest(
        format=FORMAT, command=command, versions=versions(), count=len(entries), obligations=entries
    )
    scripts = {
        folder / entry.file: each.script for entry, each in zip(entries, obligations, strict=True)
    }
    with uninterrupted():
        write_together({folder / MANIFEST: json_text(written(manifest)) + "\n", **scripts})
        for outdated in set(earlier) - scripts.keys():
            outdated.unlink(missing_ok=True)
    return ""


def read_manifest(folder: Path) -> list[ManifestEntry]:
    """The manifest's entries. Raises ValueError or OSError if it is not one of ours."""
    try:
        manifest = read(json.loads((folder / MANIFEST).read_bytes()), Manifest, "--export")
    except (InputError, RecursionError) as error:
        raise ValueError("it does not list obligations as --export does") from error
    if manifest.format != FORMAT:
        raise ValueError(f"its format is not {FORMAT}")
    entries = manifest.obligations
    if not all(_FILE_NAME.fullmatch(entry.file) for entry in entries):
        raise ValueError("it names something other than an .smt2 file in its own folder")
    if not manifest.count == len(entries) == len({entry.file for entry in entries}):
        raise ValueError("an entry was added, removed or repeated")
    return entries


def _file_name(number: int, name: str) -> str:
    words = re.findall(r"[A-Za-z0-9]+", name)
    return "-".join([f"{number:04}", *words])[:80] + ".smt2"


def _earlier_files(directory: str | os.PathLike[str]) -> list[Path]:
    if not os.fspath(directory):
        raise InputError("The export folder has an empty name. Name a folder.")
    folder = Path(directory)
    try:
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise ValueError(f"{nearest} is not a folder that you can write to")
        present = sorted(folder.glob("*.smt2"))
        listed = _listed_files(folder)
        for path in present:
            if path.name not in listed:
                raise ValueError(f"it holds {path.name}, which is not from an export")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot export to {folder}: {error}. Choose another folder.") from error
    return present


def _listed_files(folder: Path) -> set[str]:
    if not os.path.lexists(folder / MANIFEST):
        return set()
    try:
        return {entry.file for entry in read_manifest(folder)}
    except ValueError:
        raise ValueError(f"its {MANIFEST} is not from an export") from None


# cvc5's answer on one exported obligation. Callers run inside `orders.support.isolation`.

# An obligation only declares and asserts. Other commands could set options or write files.
_ALLOWED = {
    "set-logic",
    "set-info",
    "declare-sort",
    "declare-fun",
    "declare-const",
    "define-sort",
    "define-fun",
    "assert",
}
# Each is complete or quick on different nonlinear problems, so each gets a short turn first.
_STRATEGIES: tuple[dict[str, str], ...] = (
    {},
    {"nl-cov": "true", "nl-ext": "none"},
    {"nl-ext": "full", "nl-ext-tplanes": "true"},
)
_TURNS = (2.0, 20.0, 200.0)


class _Malformed(Exception):
    pass


def load_cvc5() -> Any:
    return require("cvc5", "recheck")


def confirm(script: str, deadline: Deadline) -> tuple[bool | None, str]:
    """Whether cvc5 finds the script unsatisfiable (None is undecided), and what it said."""
    is_nonlinear = "(* " in script or "(/ " in script
    turns = [(options, seconds) for seconds in _TURNS for options in _STRATEGIES]
    reason = "out of time"
    for options, seconds in turns if is_nonlinear else [({}, 2_000_000.0)]:
        if deadline.expired:
            return None, "out of time"
        try:
            result = _check(script, options, min(seconds, deadline.remaining))
        except _Malformed as error:
            return False, f"cannot be parsed: {str(error).splitlines()[0][:200]}"
        except RuntimeError as error:  # this build of cvc5 may lack the strategy
            reason = f"cvc5 gave up: {str(error)[:200]}"
            continue
        if result.isUnsat():
            return True, "unsat"
        if result.isSat():
            return False, "cvc5 finds it satisfiable, so the step is false"
        reason = f"cvc5 gave up: {result}"
    return None, reason


def _check(script: str, options: dict[str, str], seconds: float) -> Any:
    cvc5 = load_cvc5()
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    limit = str(max(1, int(seconds * 1000)))
    fixed = {"incremental": "false", "filesystem-access": "false", "verbosity": "-1"}
    for name, value in {**fixed, "tlimit-per": limit, **options}.items():
        solver.setOption(name, value)
    try:
        _read(cvc5, solver, script)
    except (RuntimeError, ValueError) as error:
        raise _Malformed(str(error) or "cvc5 refuses it") from error
    return solver.checkSat()


def _read(cvc5: Any, solver: Any, script: str) -> None:
    if "\0" in script:
        raise ValueError("it is not text")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    while not (command := parser.nextCommand()).isNull():
        name = command.getCommandName()
        if name == "check-sat":
            if not parser.nextCommand().isNull():
                raise ValueError("something follows (check-sat)")
            return
        if name not in _ALLOWED:
            raise ValueError(f"an obligation may not use {name}")
        said = command.invoke(solver, parser.getSymbolManager())
        if "(error" in said:
            raise ValueError(said)
    raise ValueError("it does not end in (check-sat)")


# Checking an exported folder against its manifest, and proving each obligation with cvc5.


def recheck_folder(
    folder: Path, deadline: Deadline, show: Callable[[str], None]
) -> list[NamedReplay]:
    """One (file, confirmed?, detail) for each obligation, and for each file out of place."""
    load_cvc5()
    present = {path.name for path in folder.glob("*.smt2")}
    if not (folder / MANIFEST).is_file():
        if not present:
            raise InputError(f"{folder} has no {MANIFEST}. Name a folder written by --export.")
        return [(MANIFEST, False, "is missing")]
    try:
        entries = read_manifest(folder)
    except (OSError, ValueError) as error:
        return [(MANIFEST, False, f"cannot be read: {error}")]
    strays = sorted(present - {entry.file for entry in entries})
    outcomes: list[NamedReplay] = [(name, False, "is not in the manifest") for name in strays]
    # Every checksum comes before any solving, so that a time-out cannot hide a changed file.
    intact = []
    for entry in entries:
        try:
            _text(folder, entry)
            intact.append(entry)
        except ValueError as error:
            outcomes.append((entry.file, False, str(error)))
    return outcomes + _solve_all(folder, intact, deadline, show)


def _text(folder: Path, entry: ManifestEntry) -> str:
    path = folder / entry.file
    if not path.is_file():
        raise ValueError("is missing")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from error
    if checksum(content) != entry.sha256:
        raise ValueError("has changed since it was exported")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise ValueError("cannot be parsed: it is not text") from error


def _solve_all(
    folder: Path, entries: Sequence[ManifestEntry], deadline: Deadline, show: Callable[[str], None]
) -> list[NamedReplay]:
    """If cvc5 crashes on one file, a new worker takes the rest."""
    outcomes: list[NamedReplay] = []
    while rest := entries[len(outcomes) :]:
        try:
            for outcome in stream_isolated(partial(_solve, folder, rest, deadline), deadline):
                outcomes.append(outcome)
                show(f"cvc5: {len(outcomes)} of {len(entries)}")
        except Stopped as stop:
            lost = entries[len(outcomes) :][: None if deadline.expired else 1]
            outcomes += [(entry.file, None, str(stop)) for entry in lost]
    return outcomes


def _solve(
    folder: Path, entries: Sequence[ManifestEntry], deadline: Deadline
) -> Iterator[NamedReplay]:
    for entry in entries:
        try:
            script = _text(folder, entry)
        except ValueError as error:
            yield entry.file, False, str(error)
        else:
            yield entry.file, *confirm(script, deadline)
