"""Checks of a verdict that share no step with its proof: real rows, and other people's solvers."""

from fractions import Fraction

import numpy as np
import sympy
from scipy.optimize import minimize

from orders import Estimator, InputError
from orders.bounds import SampleSpace, attack_bound
from orders.fitting.fits import FitFailed
from orders.fitting.solver import Solver
from orders.objective import problem_of
from orders.observations.scores import Scorer


def floats(numbers):
    return np.vectorize(lambda text: float(Fraction(text)))(np.array(numbers))


def polished(scorer, start):
    def score(candidate):
        return np.nan_to_num(scorer._scores(candidate[None], 1e-9)[0], nan=1e30, posinf=1e30)

    options = {"xatol": 1e-7, "fatol": 1e-13, "maxiter": 600}
    found = minimize(score, start, method="Nelder-Mead", options=options)
    return found.fun, found.x


def optimum_near(scorer, start, enough):
    """Nelder and Mead's simplex cannot follow an equality constraint, so it gets a second start."""
    value, moved = polished(scorer, start)
    if value > enough:
        value, moved = polished(scorer, scorer.best_rival([start], polish=True))
    return moved if value <= enough else None


def best_on_each_axis(scorer):
    """Starts for a limit on the number of features, which no local search can cross."""
    lines = np.eye(scorer.size)[: scorer.weight_count, None] * np.linspace(-4, 4, 801)[:, None]
    return [scorer._best_of(line)[0] for line in lines]


def fit(objective, X, y, near=None):
    """By cvxpy, or if that cannot by scipy from many starts. `near` wins a tie."""
    scorer = Scorer(problem_of(objective), X, y)
    try:
        solved = Solver(objective).fit(X, y)
        best = scorer.candidate(solved.weights, solved.intercept)
        lowest = scorer.score(best, 1e-5)
    except (InputError, FitFailed):
        starts = [np.zeros(scorer.size), *np.eye(scorer.size), *-np.eye(scorer.size)]
        starts = [scorer.best_rival([3 * start], polish=True) for start in starts]
        starts += best_on_each_axis(scorer) + ([] if near is None else [near])
        lowest, best = min((polished(scorer, start) for start in starts), key=lambda pair: pair[0])
    # Where the objective is flat to first order, a solver leaves the root of its tolerance for 0.
    snapped = np.where(abs(best) < 1e-3, 0, best)
    best = snapped if scorer.score(snapped, 1e-9) <= lowest else best
    if near is not None:
        is_tie = scorer.score(near, 1e-9) <= lowest + 1e-7 * (1 + abs(lowest))
        moved = near if is_tie else optimum_near(scorer, near, lowest + 1e-6 * (1 + abs(lowest)))
        best = best if moved is None else moved
    return scorer.parts(best)


def refitted_gap(objective, family, k):
    objective = objective.replace(params=family["params"])
    rows, losses = family["rows"], []
    for side in ("with", "without"):
        counts = [row["per_repeat"] * k + row["once"] for row in rows]
        counts[family["removed"]] -= side == "without"
        X, y = (np.repeat(floats([row[key] for row in rows]), counts, axis=0) for key in "xy")
        stated = family["optima"][side]
        near = np.append(
            floats(stated["w"]), floats(stated["intercept"] or ["0"] * objective.tasks)
        )
        w, intercept = fit(objective, X, y, None if family["every_solver"] else near)
        # An interior-point method leaves 1e-9 where 0 is meant, which a loss that jumps would see.
        prediction = np.round(
            floats(family["test"]["x"]) @ w + (0 if intercept is None else intercept), 5
        )
        losses.append(
            Solver(objective).loss(floats([family["test"]["y"]]), np.array([prediction]))[0]
        )
    return abs(losses[0] - losses[1])


def keeps_its_gap(objective, family):
    sizes = (family["from_repeats"], 2 * family["from_repeats"])
    return all(refitted_gap(objective, family, k) >= 0.99 * Fraction(family["gap"]) for k in sizes)


def attacked(objective, bound, seed, examples):
    def solver(X, y):
        w, intercept = fit(objective, X, y)
        return w if intercept is None else (w, intercept)

    width = 1 + seed % 2
    values = {name: sympy.Rational(text) for name, text in objective.params.items()}
    labels = {"labels": objective.labels} if objective.labels else {"label_range": (-2, 2)}
    return attack_bound(
        Estimator(solver, loss=objective.loss),
        SampleSpace(features=width, radius=1, **labels),
        bound.subs({**values, "kappa": 1, "B": 2, "m": width}),
        sizes=(2, 3, 8, 40),
        examples=examples,
        seed=seed,
    )
