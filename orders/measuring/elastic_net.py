"""The elastic net's exact minimiser, by an active set, by pivoting, or for wide data."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

# The exact minimiser of ½‖Xw − y‖² + l1‖w‖₁ + ½·l2‖w‖², with or without one row.
#
# This is an active-set method. Coordinate descent crawls on near twins and stops short; here the
# answer solves a linear system and is accepted only if it meets the optimality conditions.

_SLACK = 1e-11  # in the optimality conditions, relative to ‖column‖·‖y‖
_SINGULAR = 1e-10  # the share of a column's squared norm that lies outside the others' span
_WIDEST_GRAM = 300
_BOLD_STEPS = 6


class Penalty(NamedTuple):
    l1: float
    l2: float


class Design:
    """The data, centred if there is an intercept.

    Leaving out the row (x, label) takes `leverage`·xxᵀ off the Gram matrix: the factor is above 1
    with an intercept, because the means move too.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, has_intercept: bool) -> None:
        height, width = X.shape
        self.X, self.y = (centred(X), centred(y)) if has_intercept else (X, y)
        self.leverage = height / (height - 1) if has_intercept and height > 1 else 1.0
        if width > max(height, _WIDEST_GRAM):
            self.X = np.asfortranarray(self.X)  # Its columns are picked again and again.
        self.moments = self.y @ self.X
        self.gram = gram = self.X.T @ self.X if width <= max(height, _WIDEST_GRAM) else None
        self.squares = np.einsum("ij,ij->j", self.X, self.X) if gram is None else gram.diagonal()
        self.slack_of_residual = _SLACK * np.linalg.norm(self.y)
        self.slack = self.slack_of_residual * np.sqrt(self.squares)

    def gram_block(self, features: np.ndarray) -> np.ndarray:
        if self.gram is None:
            return self.X[:, features].T @ self.X[:, features]
        return self.gram.take(features, 0).take(features, 1)

    def times_gram(self, weights: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Weights on these features alone, times the Gram matrix, which wide data never forms."""
        if self.gram is None:
            return weights @ self.X[:, features].T @ self.X
        return weights @ self.gram[features]

    def times_all(self, weights: np.ndarray) -> np.ndarray:
        return self.X @ weights @ self.X if self.gram is None else self.gram @ weights

    def factor(self, block: np.ndarray, features: np.ndarray, l2: float) -> np.ndarray | None:
        """The Cholesky factor of block + l2·I, or None if that is singular."""
        factor, failure = dpotrf(block + l2 * np.eye(len(block)) if l2 else block)
        is_regular = (
            not failure and (factor.diagonal() ** 2 > _SINGULAR * self.squares[features]).all()
        )
        return factor if is_regular else None

    def outside_span(self, active: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Which of the other columns are not combinations of the active ones."""
        columns, basis = self.X[:, others], self.X[:, active] / np.sqrt(self.squares[active])
        rest = columns - basis @ np.linalg.lstsq(basis, columns, rcond=None)[0]
        return np.einsum("ij,ij->j", rest, rest) > 1e-20 * self.squares[others]


def centred(values: np.ndarray) -> np.ndarray:
    shifted = values - values[0]  # so that a constant column becomes exactly 0
    shifted -= np.ones(len(shifted)) @ shifted / len(shifted)
    return shifted


def solve_factored(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    return dpotrs(factor, right)[0] if right.size else right


class Optimum(NamedTuple):
    weights: np.ndarray
    tied: np.ndarray  # unselected features that could enter at no cost


def guess(design: Design, penalty: Penalty, start: np.ndarray) -> np.ndarray:
    """A better start for `minimise`, by a few steps that change all the wrong signs at once."""
    best, signs = start, np.sign(start)
    for _ in range(_BOLD_STEPS if design.X.shape[1] < len(design.y) else 0):
        active = np.flatnonzero(signs)
        factor = design.factor(design.gram_block(active), active, penalty.l2)
        if factor is None:
            break
        w = np.zeros(len(start))
        w[active] = solve_factored(factor, design.moments[active] - penalty.l1 * signs[active])
        correlations = design.moments - design.times_all(w)
        enters = (signs == 0) & (np.abs(correlations) - penalty.l1 > design.slack)
        leaves = w * signs < 0
        best = np.where(leaves, 0, w)
        if not (enters | leaves).any():
            break
        signs = np.where(enters, np.sign(correlations), np.sign(best))
    return best


def minimise(
    design: Design, penalty: Penalty, start: np.ndarray, without: int | None = None
) -> Optimum | None:
    """None if rounding keeps the optimality conditions from being met."""
    w, signs = start.copy(), np.sign(start)
    row = np.zeros(len(w)) if without is None else design.X[without]
    moments = design.moments - design.leverage * row * design.y[without or 0]
    for _ in range(100 + 20 * min(design.X.shape) + 2 * len(w)):
        active = np.flatnonzero(signs)
        removed = design.leverage * row[active]
        block = design.gram_block(active) - np.outer(removed, row[active])
        pull = moments[active] - penalty.l1 * signs[active]
        step, reach = _direction(design, block, active, pull, w[active], penalty.l2)
        shrinking = np.flatnonzero(step * signs[active] < 0)
        distances = -w[active[shrinking]] / step[shrinking]
        if len(shrinking) and distances.min() <= reach:
            w[active] += distances.min() * step
            leaving = active[shrinking[distances.argmin()]]
            w[leaving] = signs[leaving] = 0
            continue
        if reach > 1:
            return None
        w[active] += step
        fitted = design.times_gram(w[active], active) - (removed @ w[active]) * row
        correlations = moments - fitted - penalty.l2 * w
        excess = np.abs(correlations) - penalty.l1
        violation = np.where(signs == 0, excess - design.slack, 0)
        if violation.max() <= 0:
            is_stationary = np.abs(correlations - penalty.l1 * signs) <= design.slack
            tied = np.flatnonzero((signs == 0) & (excess >= -design.slack))
            return Optimum(w, tied) if is_stationary[active].all() else None
        entering = np.argmax(violation >= violation.max() * (1 - 1e-9))  # the first of twins
        signs[entering] = np.sign(correlations[entering])
    return None


def _direction(
    design: Design,
    block: np.ndarray,
    active: np.ndarray,
    pull: np.ndarray,
    w: np.ndarray,
    l2: float,
) -> tuple[np.ndarray, float]:
    """A direction of descent while the signs stay fixed, and how many steps it lasts."""
    factor = design.factor(block, active, l2)
    if factor is not None:
        return solve_factored(factor, pull) - w, 1.0
    # Dependent columns: weight moves between them, at a constant slope, until one has none.
    norms = np.sqrt(design.squares[active])
    flat = np.linalg.eigh(block / np.outer(norms, norms))[1][:, 0] / norms
    slope = flat @ (pull - block @ w - l2 * w)
    return (flat if slope >= 0 else -flat), np.inf


# The optimum without one row, where many features are selected and a few of them change.
#
# The full fit's system is inverted once. A feature that enters or leaves, and the row itself, then
# add one equation each, so a step solves a system as large as the changes are many.

_BOLD_PIVOTS, _MOST_PIVOTS = 10, 60
_REMEMBERED_CELLS = 1 << 24


class Pivoting:
    """A state holds the weight of each feature in the base, and the correlation of each other."""

    def __init__(
        self, design: Design, penalty: Penalty, start: np.ndarray, factor: np.ndarray
    ) -> None:
        self._design, self._penalty, self._signs = design, penalty, np.sign(start)
        self._base, self._in_base = np.flatnonzero(start), start != 0
        self._inverse = solve_factored(factor, np.eye(len(factor)))
        self._start, self._state = start, self._response(design.moments, start[self._base])
        self._columns: dict[int, np.ndarray] = {}

    def _response(self, pull: np.ndarray, weights: np.ndarray) -> np.ndarray:
        state = pull - self._design.times_gram(weights, self._base)
        state[self._base] = weights
        return state

    def _column(self, feature: int) -> np.ndarray:
        """The change of state for a unit of its weight or, in the base, of its correlation lost."""
        if feature not in self._columns:
            if len(self._columns) * len(self._start) > _REMEMBERED_CELLS:
                self._columns.clear()
            if self._in_base[feature]:
                pull, weights = 0 * self._start, self._inverse[self._base.searchsorted(feature)]
            else:
                pull = -self._design.times_gram(np.ones(1), np.array([feature]))
                pull[feature] -= self._penalty.l2
                weights = self._inverse @ pull[self._base]
            self._columns[feature] = self._response(pull, weights)
        return self._columns[feature]

    def minimise(self, row: int) -> Optimum | None:
        """None unless the result meets the optimality conditions."""
        design, l1, base = self._design, self._penalty.l1, self._base
        x = design.X[row]
        along = self._response(-x, -self._inverse @ x[base])
        remainder = 1 / design.leverage + x[base] @ along[base]
        signs = self._signs.copy()
        for count in range(_MOST_PIVOTS if remainder > 1e-5 else 0):
            try:
                weights, correlations = self._solve(row, signs, along / remainder)
            except np.linalg.LinAlgError:
                return None
            leaves = weights * signs < 0
            enters = (signs == 0) & (np.abs(correlations) - l1 > design.slack)
            wrong = np.flatnonzero(leaves | enters)
            if not len(wrong):
                return self._checked(row, weights, signs)
            if len(wrong) > len(base) / 2:
                return None  # The full fit is no guide.
            wrong = wrong if count < _BOLD_PIVOTS else wrong[-1:]  # One at a time cannot cycle.
            signs[wrong] = np.where(leaves[wrong], 0, np.sign(correlations[wrong]))
        return None

    def _solve(
        self, row: int, signs: np.ndarray, along: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights and correlations, if the signs are these."""
        design, l1, in_base = self._design, self._penalty.l1, self._in_base
        x, changed = design.X[row], np.flatnonzero(signs != self._signs)
        columns = np.array([self._column(j) for j in changed.tolist()]).reshape(-1, len(x))
        predictions = columns @ (x * in_base) + (x * ~in_base)[changed]
        columns -= np.outer(predictions, along)
        state = self._state + along * (design.y[row] - x @ self._start)
        system, goals = columns[:, changed].T, l1 * signs[changed] - state[changed]
        is_turned = (signs * self._signs)[changed] < 0  # Its correlation is known, not its weight.
        system[is_turned] = np.eye(len(changed))[is_turned]
        goals[is_turned] = 2 * l1 * self._signs[changed[is_turned]]
        amounts = np.zeros(len(x))
        amounts[changed] = np.linalg.solve(system, goals)
        state += amounts[changed] @ columns
        weights = np.where(in_base, state, amounts) * (signs != 0)
        return weights, np.where(in_base, l1 * self._signs - amounts, state)

    def _checked(self, row: int, weights: np.ndarray, signs: np.ndarray) -> Optimum | None:
        """From the data, and not from the updates that found it."""
        design, (l1, l2), x = self._design, self._penalty, self._design.X[row]
        own = design.leverage * (design.y[row] - x @ weights) * x
        correlations = design.moments - design.times_all(weights) - own - l2 * weights
        errors = np.where(signs == 0, np.abs(correlations) - l1, np.abs(correlations - l1 * signs))
        tied = np.flatnonzero((signs == 0) & (errors >= -design.slack))
        return Optimum(weights, tied) if (errors <= design.slack).all() else None


# The elastic net's minimiser where it selects many features for its rows.
#
# With an l2 term the residual r determines the weights, as soft(Xᵀr, l1)/l2. Newton's method on r
# then solves systems as large as the rows are many, and changes many signs in one step.

_MOST_STEPS = 60


class _Point(NamedTuple):
    residual: np.ndarray
    correlations: np.ndarray
    weights: np.ndarray
    cost: float


class ResidualNewton:
    def __init__(self, design: Design, penalty: Penalty, start: np.ndarray) -> None:
        self._design, self._penalty, self._is_active = design, penalty, start != 0
        chosen = design.X[:, self._is_active]
        self._hessian = chosen @ chosen.T / penalty.l2 + np.eye(len(chosen))
        self._residual = design.y - design.X @ start if start.any() else 0 * design.y

    def minimise(self, without: int | None = None) -> np.ndarray | None:
        """None unless the result meets the optimality conditions."""
        design, barred = self._design, self._barred(without)
        residual = self._residual - barred * (barred @ self._residual)
        point = self._point(residual, residual @ design.X)
        for _ in range(_MOST_STEPS):
            gradient = point.residual - design.y + design.X @ point.weights
            gradient -= barred * (barred @ gradient)
            # The conditions on the weights are off by Xᵀ·gradient.
            if np.linalg.norm(gradient) <= design.slack_of_residual:
                return point.weights
            step = self._step(point.weights != 0, gradient, barred)
            if step is None:
                return None
            point = self._descend(point, step, gradient @ step)
        return None

    def _barred(self, row: int | None) -> np.ndarray:
        """Leaving out a row keeps the residual off one direction, so that it is 0 there."""
        height = len(self._design.y)
        if row is None:
            return np.zeros(height)
        direction = (np.arange(height) == row) - (self._design.leverage > 1) / height
        return direction / np.linalg.norm(direction)

    def _point(self, residual: np.ndarray, correlations: np.ndarray) -> _Point:
        l1, l2 = self._penalty
        weights = (correlations - correlations.clip(-l1, l1)) / l2
        cost = residual @ (residual / 2 - self._design.y) + l2 * (weights @ weights) / 2
        return _Point(residual, correlations, weights, cost)

    def _step(
        self, is_active: np.ndarray, gradient: np.ndarray, barred: np.ndarray
    ) -> np.ndarray | None:
        changed = np.flatnonzero(is_active != self._is_active)
        columns = self._design.X[:, changed]
        signed = columns * np.where(is_active[changed], 1, -1) / self._penalty.l2
        factor, failure = dpotrf((self._hessian + signed @ columns.T).T, overwrite_a=True, clean=0)
        if failure:
            return None
        step, along = dpotrs(factor, np.column_stack([-gradient, barred]))[0].T
        return step - along * (barred @ step) / (barred @ along) if barred.any() else step

    def _descend(self, point: _Point, step: np.ndarray, slope: float) -> _Point:
        change, rounding = step @ self._design.X, 1e-14 * abs(point.cost)
        for length in 0.5 ** np.arange(40):
            found = self._point(
                point.residual + length * step, point.correlations + length * change
            )
            if found.cost <= point.cost + length * slope / 1e4 + rounding:
                break
        return found
