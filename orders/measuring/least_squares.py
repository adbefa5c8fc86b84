"""Leave-one-out without refitting, for the Lasso, the elastic net and ridge.

While the selected features and their signs stay the same, leaving out a row is a rank-one update.
Each update is checked against the optimality conditions. Rows that fail are tried with the signs
that the failure suggests, then solved one by one. What is still open is left to the real solver.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orders.measuring.elastic_net import (
    Design,
    Optimum,
    Penalty,
    Pivoting,
    ResidualNewton,
    guess,
    minimise,
    solve_factored,
)

_BATCH_CELLS = 1 << 17
_GUESSES = 3
_FEW_FEATURES = 50  # up to which a system is factored afresh for each guess
_MOST_INFLATION = 1e3  # of a weight's variance, by the other columns
_LEAST_REMAINDER = 1e-5  # where a row holds all but this share of a direction, updates lose digits


class Quadratic(NamedTuple):
    """The penalties beside ½‖Xw − y‖²: with all rows, and with one fewer."""

    full: Penalty
    reduced: Penalty
    has_intercept: bool


class Solved(NamedTuple):
    """For each of some rows: the weights without it, and their prediction for it."""

    rows: np.ndarray
    weights: np.ndarray
    predictions: np.ndarray


class _Path:
    def __init__(
        self, model: Quadratic, X: np.ndarray, y: np.ndarray, start: np.ndarray | None
    ) -> None:
        self._start = np.zeros(X.shape[1]) if start is None else start
        self._model, self._X, self._y = model, X, y
        self._design = Design(X, y, model.has_intercept)
        self.weights = self._fit_all_rows()
        self.predictions = y - (self._design.y - self._design.X @ self.weights)
        self.centred_gram = self._design.gram if model.has_intercept else None

    def _fit_all_rows(self) -> np.ndarray:
        raise NotImplementedError

    def _batches(self) -> Iterator[np.ndarray]:
        height, width = self._X.shape
        size = max(_BATCH_CELLS // width, 64)
        return (np.arange(first, min(first + size, height)) for first in range(0, height, size))

    def _solved(self, rows: np.ndarray, weights: np.ndarray) -> Solved:
        design = self._design
        residuals = design.y[rows] - np.einsum("ij,ij->i", design.X[rows], weights)
        return Solved(rows, weights, self._y[rows] - design.leverage * residuals)


class RidgePath(_Path):
    """Each row's weights move along its `influence`, (XᵀX + l2·I)⁻¹ times that row."""

    kind = "ridge"

    def _fit_all_rows(self) -> np.ndarray:
        design, l2 = self._design, self._model.full.l2
        self._full_inverse = self._inverse(l2)
        if self._full_inverse is not None:
            return self._full_inverse @ design.moments
        left, sizes, right = self._svd
        return (sizes / (sizes**2 + l2) * (design.y @ left)) @ right

    @cached_property
    def _svd(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        right, sizes, left = np.linalg.svd(self._design.X.T, full_matrices=False)
        return left.T, sizes, right.T

    def _inverse(self, l2: float) -> np.ndarray | None:
        """Far quicker than the SVD, and as good on tall data that are well conditioned."""
        height, width = self._X.shape
        every = np.arange(width)
        gram = self._design.gram_block(every) if height >= 2 * width else None
        factor = None if gram is None else self._design.factor(gram, every, l2)
        if factor is None:
            return None
        inverse = solve_factored(factor, np.eye(width))
        inflation = inverse.diagonal() * (self._design.squares + l2)
        return inverse if inflation.max() <= _MOST_INFLATION else None

    def leave_out_each(self) -> Iterator[Solved]:
        is_same = self._model.reduced == self._model.full
        inverse = self._full_inverse if is_same else self._inverse(self._model.reduced.l2)
        for rows in self._batches():
            quick = None if inverse is None else self._by_inverse(rows, inverse)
            yield self._by_svd(rows) if quick is None else quick

    def _by_inverse(self, rows: np.ndarray, inverse: np.ndarray) -> Solved | None:
        design, x = self._design, self._design.X[rows[0] : rows[-1] + 1]
        w, moves = inverse @ design.moments, x @ inverse
        remainder = 1 - design.leverage * np.einsum("ij,ij->i", x, moves)
        if remainder.min() < 0.01:
            return None
        shift = design.leverage * (design.y[rows] - x @ w) / remainder
        moves *= -shift[:, None]
        moves += w
        return Solved(rows, moves, self._y[rows] - shift)

    def _by_svd(self, rows: np.ndarray) -> Solved:
        design, (left, sizes, right) = self._design, self._svd
        gains = sizes / (sizes**2 + self._model.reduced.l2)
        w = (gains * (design.y @ left)) @ right
        remainder = 1 - design.leverage * (left[rows] ** 2 @ (gains * sizes))
        residuals = design.leverage * (design.y[rows] - design.X[rows] @ w)
        # Rounding errors of about 1e-16 are divided by the remainder, once and twice.
        spread = np.sqrt(np.mean(design.y**2))
        is_sound = (remainder > 1e-7) & (1e-6 * np.abs(residuals) <= spread * remainder**2)
        rows, shift = rows[is_sound], residuals[is_sound] / remainder[is_sound]
        return self._solved(rows, w - (shift[:, None] * left[rows] * gains) @ right)


class SparsePath(_Path):
    """Raises ArithmeticError if the data is too ill-conditioned to solve exactly."""

    kind = "sparse"
    _pivoting: Pivoting | None = None

    def _fit_all_rows(self) -> np.ndarray:
        optimum = self._minimise(self._model.full, self._start)
        if optimum.tied.size and self._start.any():  # The start must not break the tie.
            optimum = self._minimise(self._model.full, np.zeros_like(self._start))
        return optimum.weights

    def _minimise(self, penalty: Penalty, start: np.ndarray) -> Optimum:
        height, width = self._X.shape
        is_wide = penalty.l2 > 0 and width > height
        found = ResidualNewton(self._design, penalty, start).minimise() if is_wide else None
        if found is not None:
            return Optimum(found, tied=np.arange(0))
        optimum = minimise(self._design, penalty, guess(self._design, penalty, start))
        if optimum is None:
            raise ArithmeticError("the columns are too nearly dependent")
        return optimum

    def leave_out_each(self) -> Iterator[Solved]:
        self._start = self._minimise(self._model.reduced, self.weights).weights
        design, penalty, (height, width) = self._design, self._model.reduced, self._X.shape
        active = np.flatnonzero(self._start)
        is_dense = penalty.l2 > 0 and width > height and 2 * len(active) > height
        # Near as many features as rows, a Lasso's guesses are singular.
        if not is_dense and _FEW_FEATURES < len(active) < (height if penalty.l2 else 0.8 * height):
            factor = design.factor(design.gram_block(active), active, penalty.l2)
            if factor is not None:
                self._pivoting = Pivoting(design, penalty, self._start, factor)
        for rows in self._batches():
            yield from self._dense(rows) if is_dense else self._sparse(rows)

    def _dense(self, rows: np.ndarray) -> Iterator[Solved]:
        newton = ResidualNewton(self._design, self._model.reduced, self._start)
        for row, dominates in zip(rows.tolist(), self._dominates(rows), strict=True):
            found = None if dominates else newton.minimise(row)
            found = self._solve_alone(row) if found is None else found
            if found is not None:
                yield self._solved(np.array([row]), found[None])

    def _sparse(self, rows: np.ndarray) -> Iterator[Solved]:
        dominates = self._dominates(rows)
        groups, singles = [(np.sign(self._start), rows[~dominates])], list(rows[dominates])
        for _ in range(1 if self._pivoting else _GUESSES):
            guesses: dict[bytes, list[int]] = {}
            found = []
            for signs, members in groups:
                weights, is_optimal, suggested = self._update(signs, members)
                found.append((members[is_optimal], weights[is_optimal]))
                for row, better in zip(members[~is_optimal].tolist(), suggested, strict=True):
                    guesses.setdefault(better.tobytes(), []).append(row)
            if found:
                yield self._solved(*map(np.concatenate, zip(*found, strict=True)))
            groups = [(np.frombuffer(key), np.array(members)) for key, members in guesses.items()]
        singles.extend(row for _, members in groups for row in members)
        for row in singles:
            alone = self._solve_alone(row)
            if alone is not None:
                yield self._solved(np.array([row]), alone[None])

    def _dominates(self, rows: np.ndarray) -> np.ndarray:
        """Which rows hold nearly all of a column, or of y: subtracting them would leave noise."""
        design = self._design
        most = (1 - _LEAST_REMAINDER) / design.leverage
        in_features = (design.X[rows] ** 2 > most * design.squares).any(axis=1)
        return in_features | (design.y[rows] ** 2 > most * (design.y @ design.y))

    def _update(
        self, signs: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weights with these signs, whether each is optimal, and better signs where it is not."""
        design, (l1, l2) = self._design, self._model.reduced
        active, x = np.flatnonzero(signs), design.X[rows]
        weights = np.zeros(x.shape)
        factor = design.factor(design.gram_block(active), active, l2)
        if factor is None:
            return weights, np.zeros(len(rows), dtype=bool), weights + signs
        chosen = x.take(active, axis=1)
        w = solve_factored(factor, design.moments[active] - l1 * signs[active])
        if len(rows) > 4 * len(active):  # One product is then quicker than a solve for each row.
            influence = chosen @ solve_factored(factor, np.eye(len(active)))
        else:
            influence = solve_factored(factor, chosen.T).T
        remainder = 1 - design.leverage * np.einsum("ij,ij->i", chosen, influence)
        is_sound = remainder > _LEAST_REMAINDER
        shift = design.leverage * (design.y[rows] - chosen @ w) / np.where(is_sound, remainder, 1)
        influence *= -shift[:, None]
        influence += w
        weights[:, active] = influence
        # These are the correlations with the residual, less what the signs require of them.
        errors = design.times_gram(influence, active)
        x *= shift[:, None]
        errors += x + l2 * weights if l2 else x
        np.subtract(design.moments - l1 * signs, errors, out=errors)
        is_idle, sizes = signs == 0, np.abs(errors)
        is_off, leaves = sizes > design.slack + l1 * is_idle, weights * signs < 0
        is_optimal = is_sound & ~(is_off | leaves).any(axis=1)
        ties = (sizes >= np.where(is_idle, l1 - design.slack, np.inf)) & is_optimal[:, None]
        if ties.any():
            tied = self._matter(active, np.flatnonzero(ties.any(axis=0)))
            is_optimal &= ~ties[:, tied].any(axis=1)
        failed = ~is_optimal
        suggested = np.where(is_off[failed] & is_idle, np.sign(errors[failed]), signs)
        return weights, is_optimal, np.where(leaves[failed], 0.0, suggested)

    def _matter(self, active: np.ndarray, tied: np.ndarray) -> np.ndarray:
        """The tied features that could change the prediction for the row left out.

        Twins on every row cannot. Twins on all rows but that one can: the paper's own case.
        """
        if self._model.reduced.l2 > 0 or not len(tied):
            return tied[:0]
        return tied[self._design.outside_span(active, tied)]

    def _solve_alone(self, row: int) -> np.ndarray | None:
        if self._dominates(np.array([row]))[0]:
            X, y = np.delete(self._X, row, axis=0), np.delete(self._y, row)
            design = Design(X, y, self._model.has_intercept)
            optimum = minimise(design, self._model.reduced, self._start * (design.squares > 0))
        else:
            optimum = self._pivoting.minimise(row) if self._pivoting else None
            optimum = optimum or minimise(self._design, self._model.reduced, self._start, row)
        if optimum is None or len(self._matter(np.flatnonzero(optimum.weights), optimum.tied)):
            return None
        return optimum.weights
