"""Running one trial, and measuring how far the result is from what the observation expects."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from orders.fitting.fits import Fit
from orders.observations.changes import CHANGES, Change, is_unselected
from orders.observations.feeding import FED, feed_of, plain_data
from orders.observations.scoring import STRICT, Scorer
from orders.observations.subject import Subject
from orders.observations.trials import Trial

_DIVERGED = 1e12  # Keeps a gap finite.
_NEGLIGIBLE = 1e-6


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

    `is_against_rival` says that `expected` is a candidate that a search found. `is_local` says that
    a better one was passed over, since the way to it is not downhill.
    """

    trial: Trial
    runs: tuple[Run, ...]
    expected: Answer
    found: Answer
    gap: float
    scale: float
    is_against_rival: bool = False
    is_local: bool = False

    @property
    def converged(self) -> bool:
        return not self.convergence_warning

    @property
    def convergence_warning(self) -> str:
        """Against a rival only the last fit is accused, so no other can excuse it."""
        runs = self.runs[-1:] if self.is_against_rival else self.runs
        return max(run.fit.convergence_warning for run in runs)


def measure(
    subject: Subject, name: str, trial: Trial, *, polish: bool = False
) -> Measurement | None:
    """None where the premise is not met, or the objective is undefined. Raises `FitFailed`."""
    if subject.domain.labels is None and not trial.y.any():
        return None  # Nothing is there to fit, and so nothing to measure noise against.
    if name in FED:
        return _fed_against_plain(subject, trial, polish)
    first = Run(trial.X, trial.y, subject.fit(trial.X, trial.y))
    if subject.problem and first.fit.weights is None:
        return None
    if name in ("optimal", "scaling"):
        return _against_rivals(subject, trial, (first,), [], polish, rescale=name == "scaling")
    change = CHANGES[name](trial, first.fit)
    if change is None:
        return None
    second = Run(change.X, change.y, subject.fit(change.X, change.y))
    if subject.is_held_to_optimum and first.fit.weights is not None:
        carried = change.carry(first.fit.weights), first.fit.intercept
        return _against_rivals(subject, trial, (first, second), [carried], polish)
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


def _fed_against_plain(subject: Subject, trial: Trial, polish: bool) -> Measurement | None:
    """The fed fit is blamed where it is no optimum, and the plain fit is better."""
    X, y = plain_data(trial)
    labels = subject.domain.labels
    if len(X) < subject.domain.rows or not (set(labels) <= set(y.flat) if labels else y.any()):
        return None
    plain = Run(X, y, subject.fit(X, y))
    fed = Run(X, y, subject.fit(trial.X, trial.y, feed_of(trial)))
    if plain.fit.weights is None:
        return None
    starts = [(plain.fit.weights, plain.fit.intercept)]
    if subject.is_held_to_optimum:
        return _against_rivals(subject, trial, (plain, fed), starts, polish)
    between = _between_fits(subject, trial, Change(X, y, X), plain, fed)
    if between is None or between.gap <= _NEGLIGIBLE:
        return between
    if (between.found.score or 0) < (between.expected.score or 0):
        return replace(between, gap=0.0)  # The plain fit is at fault, which `optimal` is about.
    held = _against_rivals(subject, trial, (plain, fed), starts, polish=False)
    return held and replace(between, gap=min(between.gap, held.gap), is_local=held.is_local)


def _against_rivals(
    subject: Subject,
    trial: Trial,
    runs: tuple[Run, ...],
    starts: list[tuple[np.ndarray, np.ndarray | None]],
    polish: bool,
    rescale: bool = False,
) -> Measurement | None:
    """The last fit against the best that a search finds, from that fit and from the starts."""
    run = runs[-1]
    if subject.problem is None or run.fit.weights is None:
        return None
    scorer = Scorer(subject.problem, run.X, run.y, rescale=rescale)
    own = scorer.candidate(run.fit.weights, run.fit.intercept)
    rival = scorer.best_rival([own, *(scorer.candidate(*each) for each in starts)], polish=polish)
    returned, is_local = scorer.score(own), False
    is_own = np.array_equal(own, rival) and not subject.problem.constraints
    possible = returned if is_own else scorer.score(rival, STRICT)
    if np.isfinite(returned) and returned - possible > _NEGLIGIBLE * scorer.scale:
        if scorer.falls_without_end(own, rival):
            return None
        if not (subject.estimator.global_optimum or scorer.slopes_down(own, rival[None])[0]):
            rival, is_local = scorer.downhill_rival(own), True
            possible = scorer.score(rival, STRICT)
    if np.isnan(returned - possible):
        return None
    # An objective that can be negative may span far more than its value at 0.
    scale = max(scorer.scale, -possible)
    gap = float(np.clip((returned - possible) / scale, 0, 1))
    weights, intercept = scorer.parts(rival)
    predictions = run.X @ weights + (0 if intercept is None else intercept)
    expected = Answer(weights, intercept, predictions, possible)
    found = Answer(run.fit.weights, run.fit.intercept, run.predictions, returned)
    return Measurement(trial, runs, expected, found, gap, scale, True, is_local)


def _excess(scorer: Scorer, accused: np.ndarray, rival: np.ndarray) -> float:
    """How much worse the accused scores, from 0 to 1. NaN if the two cannot be compared."""
    excess = scorer.score(accused) - scorer.score(rival, STRICT)
    return float(np.clip(excess / scorer.scale, 0, 1))
