"""Witnesses of instability: data sets on which one row changes the loss the most."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from orders.falsify.jumps import steepest_step
from orders.fitting.estimator import objective_of
from orders.fitting.fits import Fit, FitFailed
from orders.fitting.solver import Loss, Solver
from orders.objective import Objective

# The data sets that witnesses are built from, at any size.

SYNTHETIC_WEIGHTS = np.array([4.0, -3.0, 2.0, 0.0, 0.0])


def synthetic(solver: Solver, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Uniform features of variance 1. Under one seed, a larger sample extends a smaller one."""
    width = len(SYNTHETIC_WEIGHTS)
    draws = np.random.default_rng(seed).uniform(-(3**0.5), 3**0.5, (size, width + solver.tasks))
    draws[1] = -draws[0]  # so that even two rows have both classes
    X, noise = draws[:, :width], draws[:, width:]
    # A constraint such as X@w == y can be met only without noise.
    is_constrained = isinstance(solver.algorithm, Objective) and solver.algorithm.subject_to
    y = np.outer(X @ SYNTHETIC_WEIGHTS, 1 / np.arange(1, solver.tasks + 1))
    y = y if is_constrained else y + noise / 2
    if (labels := solver.labels) is not None:
        cuts = np.linspace(-8, 8, len(labels) + 1)[1:-1]
        y = labels[np.searchsorted(cuts, y)]
    return X, y[:, 0] if solver.tasks == 1 else y


def resampled(
    X: np.ndarray, y: np.ndarray, size: int, seed: int, has_classes: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Rows in a random order, repeated once they run out."""
    order = np.random.default_rng(seed).permutation(len(y))
    if has_classes:
        firsts = np.unique(y[order], axis=0, return_index=True)[1]
        order = np.concatenate([order[firsts], np.delete(order, firsts)])
    rows = np.resize(order, size)
    return X[rows], y[rows]


# The proof's data sets: every column twice, and one added row that tells the copies apart.
#
# Rows and labels are measured from the column means and the prediction there. The proof holds
# about any centre, and this one suits an intercept and keeps the row among the data.

# The multiples of z in each copy, and of z·w* in the label. The paper's own row comes first.
# It misses a solver that already prefers the first copy, which its mirror image catches. The last
# two also move a solver that splits its weight evenly.
_ROWS = {"(0, z)": (0, 1, 0), "(z, 0)": (1, 0, 0), "(z, -z)": (1, -1, -1), "(-z, z)": (-1, 1, -1)}
MIRRORED_ROWS = ("(z, -z)", "(-z, z)")
_SHRINKAGES = (1e-2, 1e-4)
_MARGIN = 0.98  # leaves room for shrinking a copy
_REACH = 2.0  # |z·w*| is at most this many standard deviations of the predictions


class Construction(NamedTuple):
    name: str
    row: np.ndarray
    label: np.ndarray
    is_clipped: bool  # the label that the proof asks for lies outside the data's range


class Family(NamedTuple):
    """Constructions that share their other rows, and so the fit without the added one."""

    X: np.ndarray
    constructions: list[Construction]


class BaseFit:
    """Chooses z from the fit w* on (X, y). Only predictions are used, so any model will do."""

    def __init__(self, X: np.ndarray, y: np.ndarray, fit: Fit, labels: np.ndarray | None) -> None:
        self._X, self._y, self._fit, self._labels = X, y, fit, labels
        self._centre = np.clip(X.mean(axis=0), X.min(axis=0), X.max(axis=0))
        self._level = fit.predict(self._centre[None])[0]
        self._z = self._within_label_range(self._direction())
        self._shift = self._change(self._z[None])[0]
        self.scale = float(np.linalg.norm(self._shift))
        self.is_trivial = self.scale <= 1e-9 * np.ptp(y) or self.scale == 0

    def _change(self, steps: np.ndarray) -> np.ndarray:
        return self._fit.predict(self._centre + steps) - self._level

    def _direction(self) -> np.ndarray:
        """Spend z on the few features that matter most: a solver notices that soonest."""
        X, centre = self._X, self._centre
        radii = _MARGIN * np.minimum(X.max(axis=0) - centre, centre - X.min(axis=0))
        if self._fit.weights is None:
            effects = np.array([self._effect(index, radius) for index, radius in enumerate(radii)])
        else:
            effects = self._fit.weights.reshape(len(radii), -1) * radii[:, None]
        leading_task = np.linalg.svd(effects, full_matrices=False)[2][0]
        effects = effects @ leading_task
        budget = _REACH * np.std(self._fit.predict(X).reshape(len(X), -1) @ leading_task)
        z = np.zeros(len(radii))
        for index in np.argsort(-np.abs(effects), kind="stable"):
            spent = min(abs(effects[index]), budget)
            if spent > 0:
                z[index] = radii[index] * spent / effects[index]
            budget -= spent
        return z

    def _effect(self, index: int, radius: float) -> np.ndarray:
        step = np.zeros(self._X.shape[1])
        step[index] = radius
        up, down = self._change(np.array([step, -step]))
        return np.atleast_1d(up - down) / 2

    def _within_label_range(self, z: np.ndarray) -> np.ndarray:
        """Turn and shorten z, so that the label -z·w* is one that the data could have."""
        if self._labels is not None:
            return z
        shift = self._change(z[None])[0]
        low, high = self._y.min(axis=0) - self._level, self._y.max(axis=0) - self._level
        with np.errstate(all="ignore"):
            shares = [
                np.where(move == 0, np.inf, np.where(move > 0, high, low) / move).min()
                for move in (-shift, shift)
            ]
        if max(shares) <= 0:
            return z
        return z * min(1.0, _MARGIN * max(shares)) * (1 if shares[0] >= shares[1] else -1)

    def twins(self, *rows: str) -> Family:
        """Exact twins, with the rows named or else with all."""
        X = np.hstack([self._X, self._X])
        return Family(X, [self._added("twins", X, row) for row in rows or _ROWS])

    def families(self) -> Iterator[Family]:
        yield self.twins()
        # Shrinking one copy drives an exact solver to the other. The added row calls it back.
        through_origin = self._fit.weights is not None and not np.any(self._fit.intercept)
        X, anchor = self._X, 0.0 if through_origin else self._centre
        for shrinkage in _SHRINKAGES:
            shrunk = X - shrinkage * (X - anchor)
            for row, copies in zip(MIRRORED_ROWS, ([X, shrunk], [shrunk, X]), strict=True):
                near = np.hstack(copies)
                yield Family(near, [self._added(f"near twins {shrinkage:g}", near, row)])

    def _added(self, columns: str, X: np.ndarray, form: str) -> Construction:
        first, second, labelled = _ROWS[form]
        name, wanted = f"{columns}, {form}", self._level + labelled * self._shift
        row = np.concatenate([self._centre + first * self._z, self._centre + second * self._z])
        row = np.clip(row, X.min(axis=0), X.max(axis=0))
        if self._labels is None:
            label = np.clip(wanted, self._y.min(axis=0), self._y.max(axis=0))
            return Construction(name, row, label, bool(np.abs(label - wanted).max() > 0))
        # A class is never predicted exactly: take the one that the favoured copy leans towards.
        present = np.unique(self._y)
        if len(present) == 2:
            return Construction(name, row, present[(self._shift < 0).astype(int)], False)
        nearest = np.abs(np.subtract.outer(wanted, present)).argmin(axis=-1)
        return Construction(name, row, present[nearest], False)


# The search for a data set on which one row changes the loss the most.

_DRAWS = 4  # samples to try, where the fit on the first selects nothing
_ENOUGH = 0.9  # of |z·w*|; below it, early stopping may be hiding the gap
_CLEARLY_LARGER = 1.5
_LEAST_BLOCK = 16
Sampler = Callable[[int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Witness:
    """`removed` and `tested` are rows of (X, y). In the paper's construction, both are the last."""

    described: dict[str, Any]
    X: np.ndarray
    y: np.ndarray
    gap: float
    scale: float
    construction: str
    converged: bool
    tightened: dict[str, Any]
    notes: tuple[str, ...] = ()
    removed: int = -1
    tested: int = -1

    @property
    def kappa(self) -> float:
        """The largest ‖x‖₂ of a row. With the largest |y|, it says which bound holds here."""
        return max(math.hypot(*row) for row in self.X)

    @property
    def largest_label(self) -> float:
        return float(np.abs(self.y).max())


def measure_gap(
    solver: Solver,
    loss: Loss,
    X: np.ndarray,
    y: np.ndarray,
    removed: int,
    test: tuple[np.ndarray, np.ndarray],
) -> float:
    """The definition itself, from two fresh fits. Raises `FitFailed`."""
    without = solver.fit(np.delete(X, removed, axis=0), np.delete(y, removed, axis=0))
    return _gap(loss, solver.fit(X, y), without, *test)


def same_gap(first: float, second: float, labels: np.ndarray) -> bool:
    return math.isclose(first, second, rel_tol=1e-3, abs_tol=1e-9 * float(np.ptp(labels)))


def _gap(loss: Loss, one: Fit, other: Fit, row: np.ndarray, label: np.ndarray) -> float:
    first, second = (loss(label[None], fit.predict(row[None]))[0] for fit in (one, other))
    return float(abs(first - second))


def best_witness(solver: Solver, sample: Sampler) -> Witness:
    """`sample` gives the rows to build on, for each draw. Raises `FitFailed`."""
    for draw in range(_DRAWS):
        X, y = sample(draw)
        base = BaseFit(X, y, solver.fit(X, y), solver.labels)
        if not base.is_trivial:
            break
    best = _best(solver, base.families(), y, base.scale)
    tighter = solver.tighter(best.X.size)
    if base.is_trivial:
        best = _noted(best, "the fit ignores every feature, so z·w* is 0. Try a smaller penalty")
    elif not _is_convincing(best) and tighter.tightened and not solver.stops_early:
        # Tight fits are slow, and on exact twins one of these rows moves any exact solver.
        with contextlib.suppress(FitFailed):
            rival = _best(tighter, [base.twins(*MIRRORED_ROWS)], y, base.scale)
            if _merit(rival) > _merit(best):
                note = "at its own settings a fit had not converged"
                solver, best = tighter, rival if best.converged else _noted(rival, note)
    if objective_of(solver.algorithm) is None and not base.is_trivial:
        with contextlib.suppress(FitFailed):
            jump = _jump(solver, X, y, base.scale)
            best = jump if jump.converged and jump.gap > _CLEARLY_LARGER * best.gap else best
    return _replayed(solver, best)


def _jump(solver: Solver, X: np.ndarray, y: np.ndarray, scale: float) -> Witness:
    """Mirror the labels one by one, which carries every weight across any threshold.

    The data are copies of one block of rows, so that from block to block the fit drifts evenly.
    """
    block = min(len(y), max(_LEAST_BLOCK, 2 * X.shape[1]))
    rows = np.resize(np.arange(block), len(y) + 1)
    X, y, mirrored = X[rows], y[rows], _mirrored(y, solver.labels)[rows]

    def labels(count: int) -> np.ndarray:
        return np.concatenate([mirrored[:count], y[count:]])

    def predictions(count: int) -> np.ndarray:
        return solver.fit(X, labels(count)).predict(X[:block])

    start = block * steepest_step(len(y) // block, lambda k: predictions(block * k))
    row = start + steepest_step(block, lambda k: predictions(start + k))
    # Without that row the two are one data set, which cannot be near both of them.
    without = solver.fit(np.delete(X, row, axis=0), np.delete(labels(row), row, axis=0))
    described = {**solver.to_json(), "seed": solver.seed}

    def witness(y: np.ndarray) -> Witness:
        fit = solver.fit(X, y)
        first, second = (solver.loss(y[:block], f.predict(X[:block])) for f in (fit, without))
        tested, converged = (
            int(np.abs(first - second).argmax()),
            fit.converged and without.converged,
        )
        gap = float(abs(first - second)[tested])
        return Witness(
            described, X, y, gap, scale, "jump", converged, solver.tightened, (), row, tested
        )

    return max(witness(labels(row)), witness(labels(row + 1)), key=lambda each: each.gap)


def _mirrored(y: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    if classes is None:
        return y.max(axis=0) + y.min(axis=0) - y
    return classes[::-1][np.searchsorted(classes, y)]


def _is_convincing(witness: Witness) -> bool:
    return witness.converged and witness.gap >= _ENOUGH * witness.scale


def _merit(witness: Witness) -> tuple[bool, float]:
    """Between gaps of about one size, prefer converged fits at the user's own settings."""
    preference = (1.2 if witness.converged else 1) * (1 if witness.tightened else 1.1)
    return _is_convincing(witness), witness.gap * preference


def _noted(witness: Witness, note: str) -> Witness:
    return replace(witness, notes=(*witness.notes, note))


def _best(solver: Solver, families: Iterable[Family], y: np.ndarray, scale: float) -> Witness:
    failures: list[FitFailed] = []
    best = None
    for found in _candidates(solver, families, y, scale, failures):
        # Mirrored rows tie, and rounding, which differs by machine, must not choose between them.
        if best is None or _merit(found) > _merit(replace(best, gap=best.gap * (1 + 1e-9))):
            best = found
    if best is None:
        raise failures[0]
    return _noted(best, f"some constructions gave no fit: {failures[0]}") if failures else best


def _candidates(
    solver: Solver,
    families: Iterable[Family],
    y: np.ndarray,
    scale: float,
    failures: list[FitFailed],
) -> Iterator[Witness]:
    for X, constructions in families:
        without = None
        for construction in constructions:
            try:
                without = without or solver.fit(X, y)
                yield _witness(solver, X, y, without, construction, scale)
            except FitFailed as failure:
                failures.append(failure)


def _witness(
    solver: Solver, X: np.ndarray, y: np.ndarray, without: Fit, added: Construction, scale: float
) -> Witness:
    X, y = np.vstack([X, added.row]), np.concatenate([y, added.label[None]])
    fit = solver.fit(X, y)
    gap = _gap(solver.loss, fit, without, added.row, added.label)
    converged = fit.converged and without.converged
    described = {**solver.to_json(), "seed": solver.seed}
    found = Witness(described, X, y, gap, scale, added.name, converged, solver.tightened)
    if added.is_clipped:
        return _noted(found, "the proof's label is outside the data's range, so it was clipped")
    return found


def _replayed(solver: Solver, witness: Witness) -> Witness:
    """A gap that does not come out the same twice is chance, and no witness."""
    X, y = witness.X, witness.y
    again = measure_gap(
        solver, solver.loss, X, y, witness.removed, (X[witness.tested], y[witness.tested])
    )
    if not same_gap(again, witness.gap, y):
        raise FitFailed(
            f"the same data gave gaps of {witness.gap:.3g} and {again:.3g}, so the solver is "
            "randomised. Fix its seed"
        )
    return witness
