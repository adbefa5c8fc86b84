"""A pattern search in floating point, on many tiny data sets at once. It is never trusted."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

import numpy as np

from orders.formula.floating import candidate_leaves, evaluate, size_leaves
from orders.formula.problem import Problem
from orders.samples import per_task
from orders.support.budget import Budget
from proofs.stability.search.families.templates import Stage, Template, as_label, as_weight

_SLACK = 1e-13
_NUDGE = 1e-7
_FARTHEST = 64  # in the template's units
_FEE_A_NODE, _FEE_AN_ENTRY = 1.2e-5, 2e-9  # of the budget, for one evaluation


class Batch:
    """Each template's data with its last row, and then each one's without it.

    A candidate holds the weights at the stage's places, and then any intercept.
    """

    def __init__(
        self, problem: Problem, stage: Stage, templates: Sequence[Template], budget: Budget
    ) -> None:
        self.problem, self.stage, self.budget = problem, stage, budget
        self.size = len(stage.places) + problem.has_intercept
        height = max(len(template.rows) for template in templates)
        tables = [_padded(template, side, height) for side in (0, 1) for template in templates]
        self._X = np.zeros((len(tables), 1, height, stage.width))
        self._X[:, 0][..., stage.places] = [[row[0] for row in rows] for rows in tables]
        if problem.group_size > 1:
            self._X = self._X[..., None] * np.eye(problem.group_size)[0]
        labels = [[per_task(as_label(problem, row[1])) for row in rows] for rows in tables]
        self._y = np.array(labels, dtype=float)[:, None, :, None, :]
        self._counts = np.array([[row[2:] for row in rows] for rows in tables], dtype=float)
        self._pattern = np.array(per_task(as_weight(problem, Fraction(1))), dtype=float)
        self.units = np.array([float(template.unit) for template in templates] * 2)[:, None, None]
        is_tied = np.array([template.is_tied for template in templates])
        self._nudges = _NUDGE * np.concatenate([is_tied, -1.0 * is_tied])[:, None]
        self._moves = self._directions(np.array([rows[0][0] for rows in tables], dtype=float))
        # A single fit can afford random steps too, which follow a kink that whole ones miss.
        self._random_steps = 48 * (len(templates) == 1 and not is_tied[0] and self.size > 1)

    def _directions(self, repeated: np.ndarray) -> np.ndarray:
        """Small whole steps, and the one along which the repeated row sees no change."""
        steps = [step for step in product((-1, 0, 1), repeat=self.size) if any(step)]
        moves = np.tile(np.array(steps, dtype=float), (len(repeated), 1, 1))
        if len(self.stage.places) == 1:
            return moves
        along = np.zeros((len(repeated), 1, self.size))
        # A blank row sees no step at all, so take the one that keeps sum(j*w).
        rows = np.where(repeated.any(axis=1, keepdims=True), repeated, [1, 2])
        along[:, 0, :2] = rows[:, ::-1] * [1, -1]
        along /= 2 ** np.ceil(np.log2(np.abs(along).max(axis=2, keepdims=True)))
        return np.concatenate([moves, along, -along], axis=1)

    def _scores(self, candidates: np.ndarray, k: float) -> np.ndarray:
        weights = np.zeros((*candidates.shape[:2], self.stage.width, self.problem.parts))
        weights[:, :, self.stage.places] = (
            candidates[..., : len(self.stage.places), None] * self._pattern
        )
        intercepts = candidates[..., -1:] * self._pattern * self.problem.has_intercept
        copies = (self._counts @ [k, 1])[:, None, :, None]
        leaves = {"X": self._X, "y": self._y, "copies": copies} | candidate_leaves(
            weights, intercepts
        )
        leaves |= size_leaves(copies.sum(axis=2, keepdims=True), self.stage.width)
        entries = weights.size * self._X.shape[2]
        self.budget.spend(len(self.problem.nodes) * (_FEE_A_NODE + _FEE_AN_ENTRY * entries))
        spread = np.zeros((*candidates.shape[:2], 1, 1))
        scores = (evaluate(self.problem.written.cost, leaves) + spread)[..., 0, 0]
        for constraint in self.problem.written.constraints:
            met = (evaluate(constraint, leaves, _SLACK) > 0) | (evaluate(constraint, leaves) > 0)
            scores = np.where((met + spread).all(axis=(2, 3)), scores, np.inf)
        scaled = candidates / self.units
        nudged = scores + self._nudges * (scaled[..., 0] + scaled[..., -1] / 4)
        return np.where(
            np.isfinite(scores) & (abs(scaled).max(axis=2) <= _FARTHEST), nudged, np.inf
        )

    def is_endless(self, fits: np.ndarray, k: float) -> bool:
        """Whether some fit loses nothing when a large coordinate, or all of it, is doubled."""
        factors = np.array([np.ones(self.size), np.full(self.size, 2), *(1 + np.eye(self.size))])
        candidates = fits[:, None] * factors
        with np.errstate(all="ignore"):
            scores = self._scores(candidates, k)
        is_far = (abs(candidates - fits[:, None]) / self.units).max(axis=2) > 2
        return bool((is_far & (scores <= scores[:, :1] + _SLACK)).any())

    def _best(self, candidates: np.ndarray, k: float) -> tuple[np.ndarray, np.ndarray]:
        """Of those that tie but for rounding, the first."""
        with np.errstate(all="ignore"):
            scores = self._scores(candidates, k)
            least = scores.min(axis=1, keepdims=True)
            first = (scores <= least + 4e-15 * abs(least)).argmax(axis=1)
        return candidates[np.arange(len(candidates)), first][:, None], np.where(
            least < np.inf, first[:, None], -1
        )

    def fit(self, k: float, start: np.ndarray | None = None, rounds: int = 24) -> np.ndarray:
        """One candidate for each data set, or NaN where none is feasible."""
        ticks = [0, 1, -1, 2, -2, 4, -4] + [0.5, -0.5, 1.5, -1.5, 3, -3, 8, -8, 0.75, -0.75] * (
            self.size < 3
        )
        grid = np.array(sorted(product(ticks, repeat=self.size), key=lambda p: np.abs(p).sum()))
        best = (
            self._best(grid * self.units, k)[0] if start is None else np.nan_to_num(start[:, None])
        )
        step, earlier = self.units / 2, [best] * 3
        generator = np.random.default_rng(0)
        for _ in range(rounds):
            random = generator.normal(size=(self._random_steps, self.size)) / 2
            momentum = best + (best - earlier[-3]) * np.array([1.0, 4.0])[:, None]
            tried = [best, best * (1 - np.eye(self.size)), momentum, best + step * self._moves]
            shorter = [best + step / 4 * self._moves, best + step * random]
            best, chosen = self._best(np.concatenate([*tried, *shorter], axis=1), k)
            earlier.append(best)
            is_long = chosen < 3 + self.size + self._moves.shape[1]
            step = step * np.where(chosen <= 0, 1 / 16, np.where(is_long, 2, 1 / 2))[..., None]
        return np.where(chosen < 0, np.nan, best[:, 0])


def _padded(template: Template, side: int, height: int) -> list[tuple]:
    """Rows that are absent repeat the first one no times, which leaves a maximum alone."""
    *rows, (x, label, per_repeat, once) = template.rows
    rows += [(x, label, per_repeat, once - side)] * ((per_repeat, once - side) != (0, 0))
    return rows + [(*rows[0][:2], 0, 0)] * (height - len(rows))
