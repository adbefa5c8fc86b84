"""Running Lean on a framed file, with its library compiled once and cached."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from orders.support.errors import shorten
from orders.support.isolation import Deadline, Stopped, run_isolated
from proofs.export.lean.text import LIBRARY, LeanFile

# Compiled libraries, kept in the user's cache directory.

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CachedLibrary:
    """One .olean, followed by a checksum. That covers the key too, so no other library passes."""

    def __init__(self, text: str, version: str) -> None:
        self._key = hashlib.sha256(f"{version}\0{text}".encode()).hexdigest()
        given = os.environ.get("XDG_CACHE_HOME", "")
        home = given if os.path.isabs(given) else os.path.expanduser("~/.cache")
        self.path = Path(home, "nofreelunch", "lean", f"{self._key[:32]}.olean")

    def _checksum(self, compiled: bytes) -> bytes:
        return hashlib.sha256(self._key.encode() + compiled).digest()

    def read(self) -> bytes | None:
        """None if it is missing, damaged or stale."""
        try:
            saved = self.path.read_bytes()
        except OSError:
            return None
        compiled, checksum = saved[:-_CHECKSUM_BYTES], saved[-_CHECKSUM_BYTES:]
        return compiled if checksum == self._checksum(compiled) else None

    def is_writable(self) -> bool:
        if not self.path.is_absolute() or self.path.is_dir():  # There may be no home directory.
            return False
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.path.parent):
                return True
        except OSError:
            return False

    def write(self, compiled: bytes) -> None:
        """In one step, so that another run reads all of it or none. A full disk is no error."""
        folder = self.path.parent
        with suppress(OSError), tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
            partial = Path(staging, "partial")
            partial.write_bytes(compiled + self._checksum(compiled))
            partial.replace(self.path)


# Running Lean itself, on a file that `text.py` has framed.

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
