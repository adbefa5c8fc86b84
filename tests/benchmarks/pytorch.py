"""Each of torch's functions that formulas read, against torch itself on random values.

torch is no dependency. Install it in an environment of its own, beside numpy and this package.
"""

import re

import numpy as np
import torch

from orders import Objective
from orders.formula import tensors, torch_losses
from tests.orders.formula.torch_cases import CASES, WEIGHTED, WITH_CLASSES, WITH_TASKS

DRAWS = 20


def largest_error(formula, generator, **options):
    objective, errors = Objective(formula, **options), []
    columns = (objective.tasks,) * (objective.tasks > 1)
    for _ in range(DRAWS):
        height, width = generator.integers(2, 7, 2)
        X = generator.normal(size=(height, width))
        y, w = (generator.normal(size=(size, *columns)) for size in (height, width))
        given = {"X": torch.tensor(X), "y": torch.tensor(y), "w": torch.tensor(w)}
        if objective.classes:
            given["y"], y = given["y"].argmax(dim=1), np.eye(objective.classes)[y.argmax(axis=1)]
        names = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, **given}
        theirs = float(eval(formula, names))  # The formulas are this repository's own.
        errors.append(abs(float(objective.value(X, y, w)) - theirs) / (1 + abs(theirs)))
    return float(np.max(errors))


def main():
    torch.set_default_dtype(torch.float64)
    generator = np.random.default_rng(0)
    with_classes = [*WITH_CLASSES, *WEIGHTED.items()]
    groups = [(CASES, {}), (WITH_TASKS, {"tasks": 3}), (with_classes, {"classes": 3})]
    errors = {
        formula: largest_error(formula, generator, **options)
        for cases, options in groups
        for formula, _ in cases
    }
    tables = (tensors.TORCH, tensors.METHODS, torch_losses.FUNCTIONAL, torch_losses.MODULES)
    names = {name for table in tables for name in table}
    untried = [name for name in names if not re.search(rf"\b{name}\(", " ".join(errors))]
    wrong = [formula for formula, error in errors.items() if not error < 1e-9]
    print(f"torch {torch.__version__}: {len(names)} names in {len(errors)} formulas, {DRAWS} draws")
    print(f"largest relative error {max(errors.values()):.1e}; wrong: {wrong}; untried: {untried}")
    return bool(wrong or untried)


if __name__ == "__main__":
    raise SystemExit(main())
