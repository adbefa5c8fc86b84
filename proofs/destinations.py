"""Refuse an output path before the work whose result would be lost."""

import os
from pathlib import Path

from orders.support.errors import InputError, shorten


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
