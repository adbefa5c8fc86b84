"""Floating point rules out most ways to settle a box, far more cheaply than intervals do."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from orders.formula.floating import evaluate
from orders.formula.tree import in_order
from proofs.stability.checker.families import covering as rules
from proofs.stability.checker.families.covering import Cell, Covering, Step
from proofs.stability.checker.families.intervals import Interval

_STEP, _NOISE = 1e-6, 1e-12
_FEE_A_NODE = 6e-6  # of the budget


class Screen:
    """Each option moves a candidate v to matrix·v + shift, and claims that no level rises."""

    def __init__(self, covering: Covering, options: list[Step]) -> None:
        self.covering, self.options = covering, options
        size = len(covering.whole)
        moves = [_move(each, size) for each in (Step(rules.RIGHT), *options)]
        self._matrices, self._shifts = map(np.array, zip(*moves, strict=True))
        self._fee = _FEE_A_NODE * len(in_order(covering.levels.levels))

    def promising(self, cell: Cell) -> Iterator[Step]:
        """The options that raise no level near the box's corners."""
        self.covering.budget.spend(self._fee)
        corners = np.array(list(product(*map(_near_ends, cell))))
        moved = corners @ self._matrices.transpose(0, 2, 1) + self._shifts[:, None]
        leaves = {"p": moved, "intercept": moved[..., -1:]}
        rises = np.zeros(len(self.options), dtype=bool)
        for level in self.covering.levels.levels:
            values = evaluate(level, leaves) + np.zeros(moved.shape[:2])
            with np.errstate(all="ignore"):
                rises |= (values[1:] - values[0] > _NOISE * (1 + abs(values[0]))).any(axis=1)
        return (option for option, fails in zip(self.options, rises, strict=True) if not fails)


def _move(step: Step, size: int) -> tuple[np.ndarray, np.ndarray]:
    numbers, identity, still = np.array(step.numbers, dtype=float), np.eye(size), np.zeros(size)
    if step.kind == rules.FALLS:
        return identity, _STEP * numbers
    if step.kind == rules.BEATEN:
        return 0 * identity, numbers
    return (numbers.reshape(size, size) if step.kind == rules.IMPROVED else identity), still


def _near_ends(side: Interval) -> list[float]:
    low, high = float(side.low), float(side.high)
    if low == high:
        return [low]
    low = min(high, 0) * 2 - 4 if low == -np.inf else low
    high = max(low, 0) * 2 + 4 if high == np.inf else high
    return [low + (high - low) / 20, high - (high - low) / 20]
