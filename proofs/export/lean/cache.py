"""Compiled libraries, kept in the user's cache directory."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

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
