"""The user's data, from a file, a data frame or arrays."""

import os
from collections.abc import Iterable
from typing import Any

from orders.data.arrays import from_arrays
from orders.data.dataset import Dataset
from orders.data.files import read_file
from orders.support.errors import InputError


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def load_data(
    data: Any,
    target: Any,
    ignore: str | Iterable[str] = (),
    drop_missing: bool = False,
    decimal: str | None = None,
) -> Dataset:
    """`target` names a column, or one for each task. Beside arrays it holds the labels."""
    if data is None or target is None:
        raise InputError("Give the data and its labels together: --data FILE --target COLUMN.")
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    if not is_path(data):
        return from_arrays(data, target, ignored, drop_missing)
    targets = list(target) if isinstance(target, list | tuple) else [target]
    if not targets or not all(isinstance(name, str) for name in targets):
        raise InputError("With a data file, the target must be the name of a column.")
    return read_file(data, targets, ignored, drop_missing, decimal)
