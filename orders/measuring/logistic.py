"""Exact leave-one-out for penalised logistic regression."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import dpotrf
from scipy.special import expit

from orders.measuring.elastic_net import Design, Optimum, Penalty, centred, minimise, solve_factored
from orders.measuring.least_squares import Solved

# The gradient of a summed logistic loss near one point, at a cost that no longer grows with n.
#
# Norms are those of the Hessian H at that point: ‖d‖² = dᵀHd for weights, and its dual for rows and
# gradients. A move d shifts the score of the row z by u = z·d, with |u| ≤ ‖z‖‖d‖. The bounds rest
# on two facts of the loss: its third and fourth derivatives are no larger than its curvature c, and
# so a shift changes c by a factor of at most exp|u| (Bach 2010).

_WIDEST = 300  # features, whose third derivative takes 216 MB
_NEAR = 0.2  # a shift of the scores, within which an optimum is sought


class Expansion:
    """A Taylor polynomial. It is quadratic unless that costs more than a pass over the rows."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, scores: np.ndarray, l2: np.ndarray) -> None:
        height, width = Z.shape
        self.curvatures = c = expit(scores) * expit(-scores)
        self._gradient, self._of_loss = -(y * expit(-y * scores)) @ Z, (Z.T * c) @ Z
        self.hessian = self._of_loss + np.diag(l2)
        # Twins make it singular, but no row has a part in that direction.
        root = cholesky(self.hessian + np.diag(1e-12 * self.hessian.diagonal() + 1e-300), True)
        self.lengths = np.linalg.norm(solve_triangular(root, Z.T, lower=True), axis=0)
        self._longest = self.lengths.max()
        self._degree = 2 if width**2 <= 2 * height and width <= _WIDEST else 1
        self._moments = {k: (Z.T * (c * self.lengths ** (2 * k))) @ Z for k in {1, self._degree}}
        skews = c * (1 - 2 * expit(scores))
        self._slices = _quadratic_term(Z, skews) if self._degree == 2 else []

    def gradients(self, moves: np.ndarray) -> np.ndarray:
        gradients = self._gradient + moves @ self._of_loss
        for j, coefficients in enumerate(self._slices if moves.any() else []):
            gradients += (moves[:, j : j + 1] * moves[:, j:]) @ coefficients
        return gradients

    def norms(self, moves: np.ndarray) -> np.ndarray:
        return _norms(moves, self.hessian)

    def remainders(self, moves: np.ndarray) -> np.ndarray:
        """The most by which `gradients` is off: by Cauchy-Schwarz, the root of Σ error²/c."""
        degree, sizes = self._degree, self.norms(moves)
        powers = sizes**degree * _norms(moves, self._moments[degree])
        return self._growth(sizes) * powers / math.factorial(degree + 1)

    def after_newton(
        self, rows: np.ndarray, moves: np.ndarray, steps: np.ndarray, remainders: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For steps with this Hessian less a row's share, from gradients that are so far off.

        Gives bounds on the distance from the optimum without the row, which is infinite if none
        is shown, and on how far the gradient there is from the one that the step foresees.
        """
        sizes = np.maximum(self.norms(moves), self.norms(moves + steps))
        growth = self._growth(sizes)
        residuals = remainders + growth * sizes * _norms(steps, self._moments[1])
        # Nearby, the objective without the row is strongly convex with this modulus.
        rest = 1 - self.curvatures[rows] * self.lengths[rows] ** 2
        distances = residuals * growth * math.exp(_NEAR) / np.maximum(rest, 1e-9)
        distances = np.where(self._longest * distances < _NEAR, distances, np.inf)
        return distances, residuals + growth * math.exp(_NEAR) * distances

    def _growth(self, sizes: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(self._longest * sizes, 100))


def _quadratic_term(Z: np.ndarray, skews: np.ndarray) -> list[np.ndarray]:
    """For each j, the coefficients of dⱼdₖ for k ≥ j. The third derivative is symmetric."""
    width, columns = Z.shape[1], np.ascontiguousarray(Z.T)
    tensor = np.empty((width, width, width))
    for j in range(width):
        block = (columns[j:] * (skews * columns[j])) @ columns[j:].T
        tensor[j, j:, j:] = tensor[j:, j, j:] = tensor[j:, j:, j] = block
    tensor[range(width), range(width)] /= 2
    return [tensor[j, j:] for j in range(width)]


def _norms(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(np.einsum("ij,ij->i", vectors @ matrix, vectors)))


# Leave-one-out for logistic regression with an l1 or l2 penalty, or both, without refitting.
#
# All rows take Newton steps together, with the full fit's Hessian less their own share. The first
# steps use an expansion of the gradient, and later ones pass over the rows. A row is done once the
# bound on its error can change neither its gap nor its selection, or its optimality conditions
# hold. The few that do not settle are solved alone, and what is still open is left to the real
# solver.

_SETTLED = 2e-8  # the size of a last step, in the scores
_NEWTON_SETTLED = 1e-5  # the same with the true Hessian, where a step squares the error
_SLACK = 1e-7  # of l1, in a gradient that decides whether a feature enters
_TOLERANCE = 9e-7  # in a row's loss
_MOST_STEPS, _EXPANDED_STEPS = 30, 4
_BATCH_ROWS, _BLOCK_CELLS = 1024, 1 << 17


class Logistic(NamedTuple):
    """The penalties beside the summed loss: with all rows, and with one fewer.

    `constant` is a column that is penalised like the others, which is liblinear's intercept.
    """

    full: Penalty
    reduced: Penalty
    has_free_intercept: bool
    constant: float | None = None


class _Step(NamedTuple):
    """For each row: a Newton step on the active features, NaN if there is none.

    `reach` is how far each weight can move within a distance of 1, and is 0 for the inactive ones.
    """

    steps: np.ndarray
    signs: np.ndarray
    reach: np.ndarray


class LogisticPath:
    """Raises ArithmeticError if there is no optimum, or it cannot be found exactly."""

    kind = "logistic"
    centred_gram: np.ndarray | None = None

    def __init__(
        self,
        model: Logistic,
        loss: Callable[[np.ndarray, np.ndarray], np.ndarray],
        X: np.ndarray,
        y: np.ndarray,
        start: np.ndarray | None,
    ) -> None:
        self._model, self._loss, self._y, self._width = model, loss, y, X.shape[1]
        constant = 1.0 if model.has_free_intercept else model.constant
        X = centred(X) if model.has_free_intercept else X
        self._Z = Z = X if constant is None else np.column_stack([X, np.full(len(X), constant)])
        self._sizes = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
        self._is_penalised = np.arange(Z.shape[1]) < Z.shape[1] - model.has_free_intercept
        first = np.zeros(Z.shape[1])
        first[: self._width] = 0 if start is None else start
        full = self._solve(model.full, first, None) if _has_both(y) else None
        if full and full.tied.size and first.any():  # The start must not break the tie.
            full = self._solve(model.full, np.zeros_like(first), None)
        if full is None:
            raise ArithmeticError("Newton's method did not settle")
        self._start, self.weights = full.weights, full.weights[: self._width]
        self.predictions = Z @ full.weights
        self._l1, self._l2 = (each * self._is_penalised for each in model.reduced)

    @cached_property
    def _signed(self) -> np.ndarray:
        return self._Z * self._y[:, None]

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(self._Z, self._y, self.predictions, self._l2)

    def leave_out_each(self) -> Iterator[Solved]:
        y, unsettled = self._y, []
        # Without the only row of a class there is nothing to classify.
        possible = np.flatnonzero(np.where(y > 0, np.sum(y > 0), np.sum(y < 0)) > 1)
        for first in range(0, len(possible), _BATCH_ROWS):
            rows = possible[first : first + _BATCH_ROWS]
            weights, is_settled = self._together(rows)
            yield self._solved(rows[is_settled], weights[is_settled])
            unsettled += rows[~is_settled].tolist()
        for row in unsettled:
            found = self._solve(self._model.reduced, self._start, row)
            if found is not None and not self._ties_matter(found.weights, found.tied):
                yield self._solved(np.array([row]), found.weights[None])

    def _solved(self, rows: np.ndarray, weights: np.ndarray) -> Solved:
        return Solved(
            rows, weights[:, : self._width], np.einsum("ij,ij->i", self._Z[rows], weights)
        )

    def _together(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights, is_settled = np.tile(self._start, (len(rows), 1)), np.zeros(len(rows), dtype=bool)
        live, previous = np.arange(len(rows)), np.full(len(rows), np.inf)
        for count in range(_MOST_STEPS):
            own, before = rows[live], weights[live]
            gradients, errors = self._gradients(own, before, count)
            step = self._step(own, before, gradients)
            after, moved = before + step.steps, np.abs(step.steps) @ self._sizes
            weights[live] = np.where(after * step.signs < 0, 0, after)
            is_close = self._is_close(own, before, gradients, errors, step)
            is_exact = ~is_close & (moved <= _SETTLED) & (errors == 0)
            is_settled[live[is_close]] = True
            is_settled[live[is_exact]] = self._is_unique(before[is_exact], gradients[is_exact])
            # A row that makes slow progress is quicker solved alone.
            goes_on = ~(is_close | is_exact) & (moved < (previous if count > 7 else 1e3))
            live, previous = live[goes_on], moved[goes_on]
            if not len(live):
                break
        return weights, is_settled

    def _is_close(
        self,
        rows: np.ndarray,
        before: np.ndarray,
        gradients: np.ndarray,
        errors: np.ndarray,
        step: _Step,
    ) -> np.ndarray:
        """Whether the optimum surely has the signs of the step's end, and nearly its loss."""
        model, own, after = self._expansion, self._Z[rows], before + step.steps
        distances, slips = model.after_newton(rows, before - self._start, step.steps, errors)
        is_close = self._has_known_loss(rows, after, distances)
        distances, slips = (np.where(is_close, each, 0)[:, None] for each in (distances, slips))
        sizes = np.where(self._l1 > 0, after * step.signs, np.abs(after))
        stays_in = (sizes > distances * step.reach) | ~self._is_penalised | (self._sizes == 0)
        shifts = model.curvatures[rows] * np.einsum("ij,ij->i", own, step.steps)
        foreseen = gradients + step.steps @ model.hessian - shifts[:, None] * own
        most = np.abs(foreseen) + slips * np.sqrt(model.hessian.diagonal())
        stays_out = most < self._l1 * (1 - _SLACK)
        return is_close & np.where(step.reach > 0, stays_in, stays_out).all(axis=1)

    def _has_known_loss(
        self, rows: np.ndarray, weights: np.ndarray, distances: np.ndarray
    ) -> np.ndarray:
        """Whether each row's loss is within the tolerance, so far from these weights."""
        errors = distances * self._expansion.lengths[rows]
        is_known = errors < 1e-3
        if is_known.any():
            y, errors = self._y[rows[is_known]], errors[is_known]
            scores = np.einsum("ij,ij->i", self._Z[rows[is_known]], weights[is_known])
            low, middle, high = (self._loss(y, scores + side * errors) for side in (-1, 0, 1))
            is_known[is_known] = np.maximum(abs(low - middle), abs(high - middle)) <= _TOLERANCE
        return is_known

    def _gradients(
        self, rows: np.ndarray, weights: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the loss without each row, at that row's weights, with bounds on their errors."""
        model, moves = self._expansion, weights - self._start
        errors = model.remainders(moves)
        # At first the expansion need only lead closer. Later it must be good enough to stop at.
        if count < 2:
            is_expanded = errors <= model.norms(moves) / 10
        else:
            is_expanded = (count < _EXPANDED_STEPS) & self._has_known_loss(
                rows, weights, 2 * errors
            )
        gradients, own = np.empty_like(weights), self._signed[rows]
        gradients[is_expanded] = model.gradients(moves[is_expanded])
        gradients[~is_expanded] = self._summed_gradients(weights[~is_expanded])
        gradients += expit(-np.einsum("ij,ij->i", own, weights))[:, None] * own
        return gradients, np.where(is_expanded, errors, 0)

    def _summed_gradients(self, weights: np.ndarray) -> np.ndarray:
        gradients, size = np.empty_like(weights), max(_BLOCK_CELLS // len(self._y), 16)
        for first in range(0, len(weights), size):
            block = slice(first, first + size)
            pulls = weights[block] @ self._signed.T
            with np.errstate(over="ignore"):
                np.exp(pulls, out=pulls)
            pulls += 1
            np.reciprocal(pulls, out=pulls)
            gradients[block] = -(pulls @ self._signed)
        return gradients

    def _step(self, rows: np.ndarray, weights: np.ndarray, gradients: np.ndarray) -> _Step:
        is_free = self._l1 == 0
        enters = (weights == 0) & (np.abs(gradients) > self._l1 * (1 + _SLACK))
        signs = np.where(enters, -np.sign(gradients), np.sign(weights)) * ~is_free
        pulls = -(gradients + self._l2 * weights + self._l1 * signs)
        is_active, groups = is_free | (signs != 0), dict[bytes, list[int]]()
        for place, pattern in enumerate(is_active):
            groups.setdefault(pattern.tobytes(), []).append(place)
        steps, reach = np.zeros((2, *weights.shape))
        for members in groups.values():
            active = np.flatnonzero(is_active[members[0]])
            cells = np.array(members)[:, None], active
            steps[cells], reach[cells] = self._newton(rows[members], active, pulls[cells])
        return _Step(steps, signs, reach)

    def _newton(
        self, rows: np.ndarray, active: np.ndarray, pulls: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | float]:
        if not len(active):
            return pulls, 0
        block = self._expansion.hessian[active[:, None], active]
        factor, failure = dpotrf(block)
        if failure or (factor.diagonal() ** 2 < 1e-10 * block.diagonal()).any():
            return np.nan * pulls, 0
        own, curvatures = self._Z[rows[:, None], active], self._expansion.curvatures[rows]
        inverse = solve_factored(factor, np.eye(len(active)))
        steps, influence = pulls @ inverse, own @ inverse
        remainder = 1 - curvatures * np.einsum("ij,ij->i", own, influence)
        gain = curvatures / np.where(remainder > 1e-3, remainder, np.nan)
        steps += influence * (gain * np.einsum("ij,ij->i", own, steps))[:, None]
        return steps, np.sqrt(inverse.diagonal())

    def _is_unique(self, weights: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        is_tied = (weights == 0) & (self._l1 > 0) & (np.abs(gradients) >= self._l1 * (1 - _SLACK))
        is_unique, known = np.ones(len(weights), dtype=bool), dict[bytes, bool]()
        for place in np.flatnonzero(is_tied.any(axis=1)):
            key = (weights[place] != 0).tobytes() + is_tied[place].tobytes()
            if key not in known:
                known[key] = self._ties_matter(weights[place], np.flatnonzero(is_tied[place]))
            is_unique[place] = not known[key]
        return is_unique

    def _ties_matter(self, weights: np.ndarray, tied: np.ndarray) -> bool:
        """Twins on every row cannot change the prediction for the row left out."""
        if self._model.reduced.l2 > 0 or not len(tied):
            return False
        active = np.flatnonzero((weights != 0) | ~self._is_penalised)
        return bool(Design(self._Z, self._y, False).outside_span(active, tied).any())

    def _solve(self, penalty: Penalty, start: np.ndarray, without: int | None) -> Optimum | None:
        """Newton's method, with each step an exact weighted elastic net."""
        kept = slice(None) if without is None else np.arange(len(self._y)) != without
        Z, y, weights = self._Z[kept], self._y[kept], start

        def cost(candidate: np.ndarray) -> float:
            w = candidate[self._is_penalised]
            loss = np.logaddexp(0, -y * (Z @ candidate)).sum()
            return float(loss + penalty.l1 * np.abs(w).sum() + penalty.l2 * (w @ w) / 2)

        for _ in range(4 * _MOST_STEPS):
            found = self._weighted_fit(Z, y, penalty, weights)
            if (
                found is None
                or np.abs(step := found.weights - weights) @ self._sizes <= _NEWTON_SETTLED
            ):
                return found
            if np.abs(Z @ step).max() <= 1:  # The curvature then changes too little to overshoot.
                weights = found.weights
                continue
            bound = cost(weights) * (1 + 1e-13)
            lengths = (
                each for each in 0.5 ** np.arange(30) if cost(weights + each * step) <= bound
            )
            weights = weights + next(lengths, 0) * step
        return None

    def _weighted_fit(
        self, Z: np.ndarray, y: np.ndarray, penalty: Penalty, weights: np.ndarray
    ) -> Optimum | None:
        scores = Z @ weights
        misses = expit(-y * scores)
        curvatures = np.maximum(misses * (1 - misses), np.maximum(1e-4 * misses, 1e-300))
        goals, X, root = (
            scores + y * misses / curvatures,
            Z[:, : self._is_penalised.sum()],
            curvatures**0.5,
        )
        shares = self._model.has_free_intercept * curvatures / curvatures.sum()
        centre, level = shares @ X, shares @ goals
        weighted = X - centre
        weighted *= root[:, None]
        design = Design(weighted, (goals - level) * root, False)
        found = _minimise(design, penalty, weights[self._is_penalised])
        if found is None or not self._model.has_free_intercept:
            return found
        return Optimum(np.append(found.weights, level - centre @ found.weights), found.tied)


def _minimise(design: Design, penalty: Penalty, start: np.ndarray) -> Optimum | None:
    if penalty.l1 > 0:
        return minimise(design, penalty, start)
    every = np.arange(len(start))
    factor = design.factor(design.gram_block(every), every, penalty.l2)
    return None if factor is None else Optimum(solve_factored(factor, design.moments), every[:0])


def _has_both(y: np.ndarray) -> bool:
    return set(np.unique(y)) == {-1, 1}
