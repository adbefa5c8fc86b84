"""The data's labels as an algorithm wants them."""

from typing import NamedTuple

import numpy as np

from orders.data.dataset import Dataset, listing
from orders.fitting.solver import Solver
from orders.support.errors import InputError, shorten


class Labels(NamedTuple):
    values: np.ndarray
    notes: tuple[str, ...] = ()


def labels_for(solver: Solver, data: Dataset) -> Labels:
    """Classes that are not in the algorithm's label set are mapped onto it, in order."""
    if len(data.targets) != solver.tasks:
        raise InputError(
            f"{solver.name} has {solver.tasks} task(s), and the data has {len(data.targets)} "
            "target(s). Give --target once for each task, and set their number with --tasks."
        )
    allowed = solver.labels
    if not data.classes and (allowed is None or np.isin(data.y, allowed).all()):
        return Labels(data.y)
    allowed = np.array([-1.0, 1.0]) if allowed is None else allowed
    present, codes = np.unique(data.y, return_inverse=True)
    names = [data.classes[int(code)] if data.classes else f"{code:g}" for code in present]
    if len(present) != len(allowed):
        wanted = "numbers or 2" if solver.labels is None else len(allowed)
        raise InputError(
            f"{solver.name} needs {wanted} classes here, and {shorten(data.targets[0])} has "
            f"{len(present)}: {listing(names)}. Choose another target, or merge or drop classes."
        )
    pairs = [f"{name[:30]} as {label:g}" for name, label in zip(names, allowed, strict=True)]
    return Labels(allowed[codes].reshape(data.y.shape), (f"Read the labels {listing(pairs)}.",))
