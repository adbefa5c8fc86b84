"""Writing a file whole or not at all."""

import contextlib
import os
import secrets
from pathlib import Path

from orders.support.errors import InputError, shorten


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file in one step, creating its folder if needed."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Choose another path.")
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _create(partial, content.encode() if isinstance(content, str) else content)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _create(path: Path, content: bytes) -> None:
    """On Linux the file gets its name only once it is whole, so even a kill leaves no fragment."""
    with contextlib.suppress(AttributeError, OSError):
        with open(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as file:
            file.write(content)
            file.flush()
            # Naming a descriptor makes Python call linkat, which can follow the link in /proc.
            os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
        return
    with path.open("xb") as file:
        file.write(content)


def check_destination(path: str | os.PathLike[str] | None, *, is_folder: bool) -> None:
    if path is None:
        return
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"Cannot write {shorten(path)}: it is no path. Give one.")
    full = Path(os.path.abspath(path))
    if not is_folder and os.path.exists(full) and not os.path.isfile(full):
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Choose another path.")
    folder = full if is_folder else full.parent
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(
            f"Cannot write {path}: {nearest} is not a writable folder. Choose another path."
        )
