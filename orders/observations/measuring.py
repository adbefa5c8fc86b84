"""Running one trial, and measuring how far the result is from what the observation expects."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orders.fitting.fits import Fit
from orders.observations.changes import CHANGES, Change, is_unselected
from orders.observations.scoring import STRICT, Scorer
from orders.observations.subject import Subject
from orders.observations.trials import Trial

_DIVERGED = 1e12  # Keeps a gap finite.


class Run(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    fit: Fit

    @property
    def predictions(self) -> np.ndarray:
        return self.fit.predict(self.X)


class Answer(NamedTuple):
    """A candidate on the last data set. `score` is None where there is no objective."""

    weights: np.ndarray | None
    intercept: np.ndarray | None
    predictions: np.ndarray
    score: float | None = None


@dataclass(frozen=True, eq=False)
class Measurement:
    """`found` is the last fit. `expected` is the first fit carried over, or a better candidate.

    `gap` is their difference in objective, or else the mean square of their difference in
    predictions, as a share of `scale`: the same figure for predicting 0.
    """

    trial: Trial
    runs: tuple[Run, ...]
    expected: Answer
    found: Answer
    gap: float
    scale: float

    @property
    def converged(self) -> bool:
        return all(run.fit.converged for run in self.runs)


def measure(
    subject: Subject, name: str, trial: Trial, *, polish: bool = False
) -> Measurement | None:
    """None where the premise is not met, or the objective is undefined. Raises `FitFailed`."""
    if subject.domain.labels is None and not trial.y.any():
        return None  # Nothing is there to fit, and so nothing to measure noise against.
    first = Run(trial.X, trial.y, subject.fit(trial.X, trial.y))
    if subject.problem and first.fit.weights is None:
        return None
    if name == "optimal":
        return _against_rivals(subject, trial, first, polish)
    change = CHANGES[name](trial, first.fit)
    if change is None:
        return None
    second = Run(change.X, change.y, subject.fit(change.X, change.y))
    is_excluded = change.unused is not None and subject.is_linear
    if is_excluded and not is_unselected(second.fit, change.unused or 0, change.X, change.y):
        return None
    return _between_fits(subject, trial, change, first, second)


def prediction_gap(subject: Subject, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> float:
    if subject.domain.labels is not None:
        # Far from the boundary a classifier's score says little, and may grow without end.
        a, b = np.tanh(a), np.tanh(b)
    return float(np.fmin(np.mean((a - b) ** 2) / _label_scale(y), _DIVERGED))


def _label_scale(y: np.ndarray) -> float:
    return float(np.fmin(np.mean(y**2), 1e300)) or 1.0


def _between_fits(
    subject: Subject, trial: Trial, change: Change, first: Run, second: Run
) -> Measurement | None:
    carried = None if first.fit.weights is None else change.carry(first.fit.weights)
    expected = Answer(carried, first.fit.intercept, first.fit.predict(change.rows))
    found = Answer(second.fit.weights, second.fit.intercept, second.predictions)
    if subject.problem is None:
        gap = prediction_gap(subject, expected.predictions, found.predictions, change.y)
        return Measurement(trial, (first, second), expected, found, gap, _label_scale(change.y))
    if carried is None or found.weights is None:
        return None
    scorer = Scorer(subject.problem, change.X, change.y)
    a = scorer.candidate(carried, expected.intercept)
    b = scorer.candidate(found.weights, found.intercept)
    expected = expected._replace(score=scorer.score(a))
    found = found._replace(score=scorer.score(b))
    gap = np.fmax(_excess(scorer, a, b), _excess(scorer, b, a))
    if np.isnan(gap):
        return None
    return Measurement(trial, (first, second), expected, found, float(gap), scorer.scale)


def _against_rivals(subject: Subject, trial: Trial, run: Run, polish: bool) -> Measurement | None:
    assert subject.problem is not None and run.fit.weights is not None
    scorer = Scorer(subject.problem, run.X, run.y)
    own = scorer.candidate(run.fit.weights, run.fit.intercept)
    rival = scorer.best_rival([own], polish=polish)
    gap = _excess(scorer, own, rival)
    if np.isnan(gap):
        return None
    weights, intercept = scorer.parts(rival)
    predictions = run.X @ weights + (0 if intercept is None else intercept)
    expected = Answer(weights, intercept, predictions, scorer.score(rival, STRICT))
    found = Answer(run.fit.weights, run.fit.intercept, run.predictions, scorer.score(own))
    return Measurement(trial, (run,), expected, found, gap, scorer.scale)


def _excess(scorer: Scorer, accused: np.ndarray, rival: np.ndarray) -> float:
    """How much worse the accused scores, from 0 to 1. NaN if the two cannot be compared."""
    excess = scorer.score(accused) - scorer.score(rival, STRICT)
    return float(np.clip(excess / scorer.scale, 0, 1))
