"""Attacks on a bound that share nothing with its proof: real rows, and solvers of their own.

Gradients are finite differences, and optima and proximal steps come from a shrinking grid.
"""

from fractions import Fraction
from itertools import product

import numpy as np

from orders.fitting.solver import Solver
from orders.formula.sympy_expressions import exact_value
from orders.objective import problem_of
from orders.observations.scores import Scorer
from orders.support.budget import Budget
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import checked_bound
from tests.proofs.stability.refitting import fit

KAPPA, LABEL = 1.0, 2.0
# The grids and cvxpy stop this far short of an optimum.
TOLERANCE = 2e-3


class Claim:
    """A checked bound in numbers. With steps, the size is the largest that it allows."""

    def __init__(self, objective, **options):
        self.objective, self.scope = objective, Scope(**options)
        self.proved = checked_bound(objective, self.scope, Budget().part(5)).proved

    def number(self, expression, **values):
        own = self.objective.params
        given = {**own, "kappa": KAPPA, "B": LABEL, **values}
        exact = {name: Fraction(value) for name, value in given.items()}
        return float(exact_value(self.proved.symbols.stated(expression), exact))

    def ratios(self, first, second, change, values):
        """Of what was measured to its bound. Each output is a list of equally likely candidates."""
        bounds = {kind: found[change] for kind, found in self.proved.sensitivity.items()}
        distance = np.linalg.norm(np.mean(first, axis=0) - np.mean(second, axis=0))
        measured = {"weights": distance, "loss": self._largest_gap(first, second)}
        for kind, bound in bounds.items():
            if bound is not None:
                yield max(0, measured[kind] - TOLERANCE) / max(self.number(bound, **values), 1e-12)

    def _largest_gap(self, first, second):
        move = (np.mean(first, axis=0) - np.mean(second, axis=0))[:-1]
        x = KAPPA * move / (np.linalg.norm(move) or 1)
        loss, gaps = Solver(self.objective).loss, []
        for sign, label in product((1, -1), labels_of(self.objective)):
            predictions = (np.array(each) @ [*sign * x, 1] for each in (first, second))
            a, b = (loss(np.full(len(p), label), p).mean() for p in predictions)
            gaps.append(abs(a - b))
        return max(gaps)


def labels_of(objective):
    return [float(each) for each in problem_of(objective).extreme_labels(Fraction(LABEL))]


def data_sets(objective, random, n, rows, is_spread=False):
    """Rows at the edge of the data, and the same with the last ones removed and replaced."""
    width = 1 if is_spread and n < 4 else random.integers(1, 3)
    X = random.normal(size=(n + rows, width))
    X *= KAPPA / np.linalg.norm(X, axis=1, keepdims=True)
    y = random.choice(labels_of(objective), n + rows)
    if not is_spread and random.random() < 0.6:  # a lone row among zeros or against copies
        X[: n - rows], y[: n - rows] = X[0] * random.choice([0, 0.5, 1]), y[0]
    X[n:], y[n:] = -X[n - rows : n], y[n - rows : n]
    kept = np.r_[: n - rows, n : n + rows]
    others = {"remove": (X[: n - rows], y[: n - rows]), "replace": (X[kept], y[kept])}
    return (X[:n], y[:n]), others


def attack_optima(claim, seed, sizes=(2, 3, 12)):
    """The largest share of a bound that optima reach, or points near them, on any floor."""
    random, scope, ratios = np.random.default_rng(seed), claim.scope, [0]
    for n in (size + scope.rows - 1 for size in sizes):
        full, others = data_sets(claim.objective, random, n, scope.rows, bool(scope.min_eigenvalue))
        floor = np.linalg.eigvalsh(full[0].T @ full[0] / n)[0] * 0.999
        if scope.min_eigenvalue and n * floor <= scope.rows * KAPPA**2:
            continue
        values = {"n": n, "m": full[0].shape[1], scope.min_eigenvalue or "floor": floor}
        first = _optimum(claim.objective, *full)
        for change, data in others.items():
            second = _optimum(claim.objective, *data)
            pair = first, second
            if scope.suboptimality:
                away = first - second + 1e-6 * random.normal(size=len(first)) * (first != 0)
                excess = float(Fraction(scope.suboptimality))
                pair = [
                    _farthest(claim.objective, *each, excess)
                    for each in ((full, first, away), (data, second, -away))
                ]
            ratios += claim.ratios([pair[0]], [pair[1]], change, values)
    return max(ratios)


def _optimum(objective, X, y):
    w, intercept = fit(objective, X, y)
    return np.append(w, 0 if intercept is None else intercept)


def _farthest(objective, data, optimum, direction, excess):
    steps = np.geomspace(1e-6, 1e3, 600)[:, None] * direction / (np.linalg.norm(direction) or 1)
    points = np.vstack([optimum, optimum + steps])
    scores = Scorer(problem_of(objective), *data)._scores(points, 1e-6)
    return (
        points[np.flatnonzero(scores <= scores[0] + excess)[-1]]
        if np.isfinite(scores[0])
        else optimum
    )


def attack_steps(claim, seed, sizes=(2, 6)):
    """The same for runs of `claim.scope.steps` steps. SGD's draws are enumerated."""
    random, ratios = np.random.default_rng(seed), [0]
    is_sgd = claim.scope.method == "sgd"
    for n in (2, 3) if is_sgd else sizes:
        full, others = data_sets(claim.objective, random, n, 1)
        values = {"n": n, "m": full[0].shape[1]}
        conditions = claim.proved.conditions("sensitivity")
        limits = [claim.number(c.right / c.left, **values, eta=1) for c in conditions]
        values["eta"] = min(limits, default=1) * random.choice([1, 1, 0.25])
        size = claim.proved.symbols.read(claim.scope.step_size, "step size")
        steps = range(1, int(claim.scope.steps) + 1)
        run = _Run(claim.objective, [claim.number(size, **values, t=t) for t in steps], is_sgd)
        first = run.outputs(*full)
        for change, data in others.items():
            ratios += claim.ratios(first, run.outputs(*data), change, values)
    return max(ratios)


class _Run:
    def __init__(self, objective, sizes, is_sgd):
        loss, penalty = (
            _first_term(objective.formula),
            objective.formula.removeprefix(_first_term(objective.formula)),
        )
        self.has_intercept = problem_of(objective).has_intercept
        unused = " + 0*sum(w)" + " + 0*intercept" * self.has_intercept
        self.loss = problem_of(_with(objective, loss, ()))
        self.penalty = problem_of(_with(objective, f"0{penalty}{unused}", objective.subject_to))
        self.sizes, self.is_sgd = sizes, is_sgd

    def outputs(self, X, y):
        points = [np.zeros(X.shape[1] + 1)]
        batches = [(X[[i]], y[[i]]) for i in range(len(y))] if self.is_sgd else [(X, y)]
        losses, penalty = [Scorer(self.loss, *each) for each in batches], Scorer(self.penalty, X, y)
        for size in self.sizes:
            points = [self._step(size, w, loss, penalty) for w in points for loss in losses]
        return points

    def _step(self, size, w, loss, penalty):
        axes = np.eye(len(w))[: len(w) - (not self.has_intercept)]
        slopes = (loss._scores(w + 1e-6 * axes, 0) - loss._scores(w - 1e-6 * axes, 0)) / 2e-6
        target = w - size * slopes @ axes
        grid = np.array(list(product(np.linspace(-1, 1, 9), repeat=len(axes)))) @ axes
        # The grid can follow an equality only from a point that meets it.
        starts = np.array([0 * w, np.append(np.full(len(w) - 1, 1 / (len(w) - 1)), 0), axes[0]])
        at_starts = penalty._scores(starts, 1e-9)
        assert np.isfinite(at_starts).any(), "the simulation has no feasible start"
        best, reach = starts[np.nanargmin(at_starts)], 2 * abs(target).max() + 4
        while reach > 1e-5:
            points = best + reach * grid
            scores = size * penalty._scores(points, 1e-9) + ((points - target) ** 2).sum(axis=1) / 2
            best, reach = points[np.nanargmin(scores)], reach / 2
        return best


def _first_term(formula):
    """The loss, with which each formula that is attacked starts."""
    depths = np.cumsum([{"(": 1, ")": -1}.get(sign, 0) for sign in formula])
    ends = [i for i, sign in enumerate(formula) if sign == "+" and depths[i] == 0]
    return formula[: ends[0]] if ends else formula


def _with(objective, formula, constraints):
    return type(objective)(**objective.to_json() | {"formula": formula, "subject_to": constraints})
