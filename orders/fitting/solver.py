"""One face for whatever can be fitted: an estimator, or an objective that cvxpy solves."""

import json
import random
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from orders.fitting import estimator as estimators
from orders.fitting import settings
from orders.fitting.estimator import Estimator, objective_of
from orders.fitting.fits import PLAINLY, Feed, Fit, Unusable, fit_copy
from orders.fitting.loader import load
from orders.fitting.options import NO_OPTIONS, Options
from orders.formula.floating import evaluate
from orders.objective import Objective, problem_of, written_out
from orders.support.errors import InputError, give_value, require
from orders.support.rationals import rational

_MOST_CELL_VISITS = 10**9  # iterations times cells, in a tightened fit: a few seconds


@dataclass(frozen=True)
class Solver:
    """Fit it inside `orders.fitting.containment`: a fit seeds the global generators."""

    algorithm: Objective | Estimator
    seed: int = 0
    tightened: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.algorithm.classes:
            raise InputError(
                "With classes, only an objective's verdicts are given, and nothing is fitted. "
                "Leave classes out: an audit reads them from the data."
            )

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def tasks(self) -> int:
        return self.algorithm.tasks

    @property
    def labels(self) -> np.ndarray | None:
        """The label set, in rising order, or None for all reals."""
        labels = self.algorithm.labels
        return None if labels is None else np.array([float(rational(label)) for label in labels])

    @cached_property
    def loss(self) -> "Loss":
        claim = objective_of(self.algorithm)
        owner = written_out(claim) if claim and claim is self.algorithm else self.algorithm
        return Loss(owner.loss, claim.params if claim else {}, self.tasks)

    def fit(self, X: np.ndarray, y: np.ndarray, feed: Feed = PLAINLY) -> Fit:
        """Raises `FitFailed`."""
        if isinstance(self.algorithm, Estimator):
            random.seed(self.seed)
            np.random.seed(self.seed % 2**32)
            return fit_copy(self.algorithm.model, X, y, feed)
        require("cvxpy", "data")
        from orders.fitting.convex_solver import solve

        return solve(self.algorithm, X, y)

    @property
    def stops_early(self) -> bool:
        """Whether it was told to stop sooner than its class would, which is then part of it."""
        return isinstance(self.algorithm, Estimator) and settings.stops_early(self.algorithm.model)

    def tighter(self, cells: int = 1) -> "Solver":
        """A copy with tight tolerances, and as many iterations as data of this size affords.

        It shows what a solver is meant to return. To measure one that `stops_early`, keep that.
        """
        if isinstance(self.algorithm, Objective):
            return self
        old = self.algorithm.settings
        changes = settings.tighter_settings(self.algorithm.model)
        for key in changes.keys() - settings.named(changes, *settings.TOLERANCES).keys():
            changes[key] = max(old[key], min(changes[key], _MOST_CELL_VISITS // cells))
        changes = {key: value for key, value in changes.items() if value != old[key]}
        return Solver(estimators.adjusted(self.algorithm, changes), self.seed, changes)

    def seeded(self, seed: int) -> "Solver":
        """Fix the seeds left open, so that chance is not mistaken for a row's influence."""
        if isinstance(self.algorithm, Objective):
            return self
        seeds = settings.named(self.algorithm.settings, "random_state")
        changes = {key: seed % 2**32 for key, value in seeds.items() if value is None}
        return replace(self, algorithm=estimators.adjusted(self.algorithm, changes), seed=seed)

    def to_json(self) -> dict[str, Any]:
        """An objective in full; an estimator by name and settings."""
        described = self.algorithm.to_json()
        is_objective = isinstance(self.algorithm, Objective)
        return {
            "algorithm": self.name,
            "params": described["params"],
            **({"objective": described} if is_objective else {"model": described["model"]}),
            "loss": self.loss.formula,
            "loss_params": self.loss.params,
        }


def as_solver(given: Any, options: Options = NO_OPTIONS) -> Solver:
    """From anything that `load` takes."""
    algorithm = load(given, options)
    if isinstance(algorithm, Objective):
        for name in problem_of(algorithm).ranges:
            raise InputError(f"{name} is a range, and a fit needs one value: {give_value(name)}.")
    return Solver(algorithm)


@lru_cache(64)
def _loss_holder(arguments: str) -> Objective:
    formula, params, tasks = json.loads(arguments)
    return Objective("0", loss=formula, params=params, tasks=tasks)


class Loss:
    """A loss formula in floating point, for many labels and predictions at once."""

    def __init__(self, formula: str, params: dict[str, str], tasks: int) -> None:
        self._holder = _loss_holder(json.dumps([formula, params, tasks]))
        self.formula, self.params = self._holder.loss, self._holder.params
        self.problem = problem_of(self._holder)
        for name in self.problem.ranges:
            raise InputError(
                f"{name} is a range, and the loss needs one value: {give_value(name)}."
            )

    def __call__(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        shape = (len(labels), self._holder.tasks)
        leaves = {"label": labels.reshape(shape), "p": predictions.reshape(shape)}
        losses = evaluate(self.problem.written.loss, leaves) + np.zeros(len(labels))
        if not np.isfinite(losses).all():
            raise Unusable("the loss is undefined or infinite at one of its predictions")
        return losses
