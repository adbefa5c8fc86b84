"""Running Lean itself, on a file that `guard` has framed."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from orders.support.errors import shorten
from orders.support.isolation import Deadline, Stopped, run_isolated
from proofs.export.lean.cache import CachedLibrary
from proofs.export.lean.guard import LIBRARY, LeanFile

# What the guard prints. A program that merely exits with 0 has verified nothing.
ACCEPTED = "Every statement is proved, from propext, Classical.choice and Quot.sound alone."
Show = Callable[[str], object]


class _NoAnswer(Exception):
    """Lean is missing, or was stopped."""


def why_not_verified(file: LeanFile, deadline: Deadline, show: Show = lambda _: None) -> str:
    """The empty string if Lean accepts the file's claim. Its library is compiled once, and kept."""
    try:
        # Lean reads a copy of the bytes that were checked, whatever happens to the cache meanwhile.
        with tempfile.TemporaryDirectory() as folder:
            has_library = _put_library(file.library, Path(folder), deadline, show)
            show("Lean is checking the verdict")
            text = file.on_library if has_library else file.text
            return _complaint(*_run(["--stdin"], deadline, text, folder))
    except _NoAnswer as obstacle:
        return str(obstacle)
    except OSError as obstacle:
        return f"Lean gave no answer: {obstacle}"


def _put_library(text: str, folder: Path, deadline: Deadline, show: Show) -> bool:
    """False if it would be compiled for one use only, or does not compile."""
    cached = CachedLibrary(text, _run(["--version"], deadline)[1])
    source, target = folder / f"{LIBRARY}.lean", folder / f"{LIBRARY}.olean"
    if (compiled := cached.read()) is not None:
        target.write_bytes(compiled)
        return True
    if not cached.is_writable():
        return False
    show("Lean is compiling its library, which later runs reuse")
    source.write_text(text, "utf-8")
    status, _ = _run([f"--root={folder}", "-o", str(target), str(source)], deadline)
    if status != 0 or not target.exists():
        return False
    cached.write(target.read_bytes())
    return True


def _run(
    arguments: list[str], deadline: Deadline, text: str = "", modules: str = ""
) -> tuple[int, str]:
    """The exit status, and all that Lean printed."""
    name = os.environ.get("LEAN") or "lean"
    if (program := shutil.which(name)) is None:
        raise _NoAnswer(
            f"there is no program {shorten(name)}. Put Lean 4.33 on the PATH, or its path in $LEAN"
        )
    environment = {key: value for key, value in os.environ.items() if key != "LEAN_PATH"}
    environment |= {"LEAN_PATH": modules} if modules else {}

    def run() -> subprocess.CompletedProcess[bytes]:
        command = [program, *arguments]
        return subprocess.run(command, input=text.encode(), capture_output=True, env=environment)

    try:
        result = run_isolated(run, deadline)  # Lean then ends with its worker.
    except Stopped as obstacle:
        raise _NoAnswer(f"Lean gave no answer: {obstacle}") from None
    return result.returncode, (result.stdout + result.stderr).decode(errors="replace").strip()


def _complaint(status: int, printed: str) -> str:
    if status == 0 and ACCEPTED in printed.splitlines():
        return ""
    first_line = printed.partition("\n")[0] or f"it exited with {status} and said nothing"
    return f"Lean did not accept the proof: {shorten(first_line, 200)}"
