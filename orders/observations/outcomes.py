"""The outcome of one trial: how far it is from what is expected, and whether that counts."""

import contextlib
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from orders.fitting.fits import FitFailed, NotFinite, Refused
from orders.fitting.settings import longer_settings
from orders.objective import problem_of
from orders.observations import presentation
from orders.observations.input_forms import BY_ROW, FORMS, INSPECTIONS, SIZES, THOROUGH
from orders.observations.presentation import inspect
from orders.observations.relations import CHANGES, FED, Change, feed_of, is_unselected, plain_data
from orders.observations.runs import Answer, Measurement, Run
from orders.observations.scores import STRICT, Scorer
from orders.observations.subject import Subject, proposed_optimum
from orders.observations.trials import Trial

# Running one trial, and measuring how far the result is from what the observation expects.

_DIVERGED = 1e12  # Keeps a gap finite.
_NEGLIGIBLE = 1e-6
_GROSS_BREACH = 0.1
# Normal equations square a condition number, and float32 has seven digits.
_WORST_FLOAT32_CONDITION = 30
_FLOAT32_ROUNDING = 16 * float(np.finfo(np.float32).eps)


def measure(
    subject: Subject, name: str, trial: Trial, *, polish: bool = False
) -> Measurement | None:
    """None where the premise is not met, or the objective is undefined. Raises `FitFailed`."""
    if subject.domain.labels is None and not trial.y.any():
        return None  # Nothing is there to fit, and so nothing to measure noise against.
    if subject.domain.is_fixed and trial.X.shape[1] != subject.domain.columns:
        return None
    if name in BY_ROW:
        return _with_row_terms(subject, trial, polish)
    if name in THOROUGH and name not in SIZES:
        return _in_another_form(subject, name, trial)
    if name in FED:
        return _fed_against_plain(subject, trial, polish)
    first = Run(trial.X, trial.y, subject.fit(trial.X, trial.y))
    if subject.problem and first.fit.weights is None:
        return None
    if name in SIZES:
        seen = _against_rivals(subject, trial, (first,), [], polish=False)
        # Among many columns a brief search finds only the start of the way down.
        is_suspect = seen and 1e-3 < seen.gap < 0.015
        return (
            _against_rivals(subject, trial, (first,), [], False, rounds=36) if is_suspect else seen
        )
    if name in ("optimal", "scaling"):
        return _against_rivals(subject, trial, (first,), [], polish, rescale=name == "scaling")
    return _after_change(subject, name, trial, first, polish)


def _after_change(
    subject: Subject, name: str, trial: Trial, first: Run, polish: bool
) -> Measurement | None:
    change = CHANGES[name](trial, first.fit, subject.domain.group_size)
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


def scorer_of(subject: Subject, trial: Trial, run: Run, *, rescale: bool = False) -> Scorer:
    """For the problem that this run was to solve."""
    slack = subject.slack
    if run.X.size > 100 or "float32" in (trial.form or ""):  # Errors add up, or start larger.
        slack = min(10 * slack, 1e-2)
    scorer = Scorer(
        problem_of(subject.objective_for(run.fit)),
        run.X,
        run.y,
        rescale=rescale,
        slack=_GROSS_BREACH if rescale else slack,
        row_weights=run.row_weights,
        offset=trial.offset,
    )
    if trial.own_data and scorer.problem.has_intercept and not subject.domain.labels:
        # Real labels may lie far from 0, and J(0) would then dwarf any fault in the weights.
        constant = scorer.candidate(np.zeros(scorer.weight_count), run.y.mean(axis=0))
        if 1e-9 * scorer.scale < (cost := float(scorer.costs(constant[None])[0])) < scorer.scale:
            scorer.scale = cost
    return scorer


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
    scorer = scorer_of(subject, trial, second)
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
    if not _has_enough(subject, y):
        return None
    plain = Run(X, y, subject.fit(X, y))
    fed = Run(X, y, subject.fit(trial.X, trial.y, feed_of(trial)))
    if plain.fit.weights is None:
        return None
    starts = [(plain.fit.weights, plain.fit.intercept)]
    if subject.is_held_to_optimum:
        return _against_rivals(subject, trial, (plain, fed), starts, polish)
    return _worse_than_plain(subject, trial, plain, fed)


def _with_row_terms(subject: Subject, trial: Trial, polish: bool) -> Measurement | None:
    if not _has_enough(subject, trial.y) or presentation.is_ambiguous(subject, trial):
        return None
    fit = subject.fit(trial.X, trial.y, presentation.feed_with_row_terms(subject, trial))
    run = Run(trial.X, trial.y, fit, presentation.row_weights(trial))
    return _against_rivals(subject, trial, (run,), [], polish)


def _has_enough(subject: Subject, y: np.ndarray) -> bool:
    labels = subject.domain.labels
    return len(y) >= subject.domain.rows and bool(set(labels) <= set(y.flat) if labels else y.any())


def _in_another_form(subject: Subject, name: str, trial: Trial) -> Measurement | None:
    """What also goes wrong on plain arrays is left to the other observations."""
    X, y = trial.X, trial.y
    if not _has_enough(subject, y) or (
        trial.form and not FORMS[name][trial.form].keeps_values(X, y)
    ):
        return None
    if name in INSPECTIONS:
        return inspect(subject, name, trial)
    if name == "float32-input" and not _suits_float32(subject, X):
        return None
    try:
        plain = Run(X, y, subject.fit(X, y))
    except FitFailed:
        return None
    fed = Run(X, y, subject.fit(X, y, presentation.feed_of(subject, name, trial)))
    seen = _worse_than_plain(subject, trial, plain, fed)
    if seen and seen.gap > _NEGLIGIBLE and name == "float32-input":
        return _beyond_float32_rounding(subject, seen)
    return seen


def _suits_float32(subject: Subject, X: np.ndarray) -> bool:
    design = X
    if subject.centres:
        design = X - X.mean(axis=0)
    elif subject.problem and subject.problem.has_intercept:
        design = np.column_stack([X / subject.domain.entry_unit, np.ones(len(X))])
    sizes = np.linalg.svd(design, compute_uv=False)
    return len(X) > X.shape[1] and bool(sizes[0] < _WORST_FLOAT32_CONDITION * sizes[-1])


def _beyond_float32_rounding(subject: Subject, seen: Measurement) -> Measurement | None:
    """Forgive what it costs to round each term of a prediction. None if float64 does no better."""
    plain, weights, intercept = seen.runs[0], seen.expected.weights, seen.expected.intercept
    own = _against_rivals(subject, seen.trial, (plain,), [], polish=False)
    if own is None or own.gap > 1e-3 or subject.problem is None or weights is None:
        return None
    if intercept is None or not subject.problem.has_intercept:
        return seen
    scorer = scorer_of(subject, seen.trial, seen.runs[-1])
    error = _FLOAT32_ROUNDING * (np.abs(plain.X) @ np.abs(weights) + np.abs(intercept)).max()
    rounded = max(scorer.score(scorer.candidate(weights, intercept + e)) for e in (error, -error))
    forgiven = max(0.0, rounded - (seen.expected.score or 0)) / seen.scale
    return replace(seen, gap=max(0.0, seen.gap - forgiven))


def _worse_than_plain(subject: Subject, trial: Trial, plain: Run, fed: Run) -> Measurement | None:
    if plain.fit.weights is None:
        return None
    starts = [(plain.fit.weights, plain.fit.intercept)]
    between = _between_fits(subject, trial, Change(plain.X, plain.y, plain.X), plain, fed)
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
    rounds: int = 12,
) -> Measurement | None:
    """The last fit against the best that a search finds, from that fit and from the starts."""
    run = runs[-1]
    if subject.problem is None or run.fit.weights is None:
        return None
    if trial.own_data:
        polish = False
        if solved := proposed_optimum(subject.objective_for(run.fit), run.X, run.y):
            assert solved.weights is not None
            starts, rounds = [*starts, (solved.weights, solved.intercept)], 0
        else:
            rescale = True
    scorer = scorer_of(subject, trial, run, rescale=rescale)
    own = scorer.candidate(run.fit.weights, run.fit.intercept)
    others = [scorer.candidate(*each) for each in starts]
    rival = scorer.best_rival([own, *others], polish=polish, rounds=rounds)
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


# Telling a violation from noise, a tie, randomness, a fit that has not converged and a refusal.

# Gaps, as shares of J(0). At a tight tolerance noise stays far below the first. At an unknown one
# it can approach the second, and only a gap above the third is surely none.
TIGHT_NOISE, ROUGH_NOISE, CLEAR = 1e-4, 1e-3, 1e-2
# On badly scaled data a fit is judged at the user's own settings, so only a gross miss counts.
GROSS = 0.1
RERUNS = 8
_PERTURBATIONS = 5


class Outcome(Enum):
    HOLDS = auto()
    HOLDS_WHEN_TIGHT = auto()
    VIOLATED = auto()
    NO_PREMISE = auto()
    TIE = auto()
    REFUSED = auto()
    UNUSABLE = auto()
    RANDOM = auto()
    NOT_CONVERGED = auto()
    TOO_CLOSE = auto()
    WARNED = auto()


class Judgement(NamedTuple):
    outcome: Outcome
    measurement: Measurement | None = None
    detail: str = ""
    failure: FitFailed | None = None


def noise_level(subject: Subject, name: str, trial: Trial) -> float:
    has_tol = bool(subject.tighter_settings)
    if name == "scaling":
        return GROSS
    if name == "uneven-weights":  # They spoil the conditioning, as other units do.
        return CLEAR if has_tol else GROSS
    if name == "float32-input":  # It cannot meet a tight tol.
        return CLEAR
    if name in SIZES or trial.own_data:  # On larger data few solvers run to the very end.
        return ROUGH_NOISE if has_tol else CLEAR
    return TIGHT_NOISE if has_tol else ROUGH_NOISE


def confirming(subject: Subject, name: str) -> Subject:
    """The copy that a violation is shown on. A tighter tol would hide a fault of scale."""
    return subject if name in ("scaling", *INSPECTIONS) else subject.tight


def judge(subject: Subject, name: str, trial: Trial, reruns: int = RERUNS) -> Judgement:
    try:
        seen = _first_look(subject, name, trial)
    except FitFailed as failure:
        outcome = Outcome.REFUSED if _is_refusal(name, failure) else Outcome.UNUSABLE
        return Judgement(outcome, None, str(failure), failure)
    if seen is None:
        return Judgement(Outcome.NO_PREMISE)
    if seen.gap <= noise_level(subject, name, trial):
        return Judgement(Outcome.HOLDS, seen)
    if name in INSPECTIONS:
        return Judgement(Outcome.VIOLATED, seen)
    if name in SIZES or trial.own_data:  # Large fits seldom agree by chance.
        reruns = min(reruns, 2)
    try:
        return (_examine_scaled if name == "scaling" else _examine)(subject, name, seen, reruns)
    except FitFailed as failure:
        return Judgement(Outcome.NOT_CONVERGED, seen, f"on a refit to confirm a suspect, {failure}")


def _first_look(subject: Subject, name: str, trial: Trial) -> Measurement | None:
    """On scaled data, a fit that is near the optimum after few iterations need not run on."""
    if name == "scaling" and subject.brief is not subject:
        with contextlib.suppress(FitFailed):  # Those settings are ours.
            seen = measure(subject.brief, name, trial)
            if seen is None or seen.gap <= GROSS:
                return seen
    return measure(subject, name, trial)


def _is_refusal(name: str, failure: FitFailed) -> bool:
    """A solver may give up on badly scaled data, in any way that its user would notice."""
    is_silent = isinstance(failure, NotFinite) and not failure.warnings
    return isinstance(failure, Refused) or (
        (name == "scaling" or name in THOROUGH) and not is_silent
    )


def _examine_scaled(subject: Subject, name: str, seen: Measurement, reruns: int) -> Judgement:
    warned = seen.runs[-1].fit.warnings_on_the_fit
    new = [each for each in warned if each not in subject.usual_warnings]
    if new or not seen.converged:
        return Judgement(Outcome.WARNED, seen, seen.convergence_warning or new[0])
    is_random = _is_random(subject, name, seen, reruns)
    return Judgement(Outcome.RANDOM if is_random else Outcome.VIOLATED, seen)


def _examine(subject: Subject, name: str, suspect: Measurement, reruns: int) -> Judgement:
    if reruns and suspect.gap > CLEAR and _is_random(subject, name, suspect, reruns=1):
        return Judgement(Outcome.RANDOM, suspect)  # Spares a random solver the slow, tight fits.
    noise = noise_level(subject, name, suspect.trial)
    seen = _tightened(subject, name, suspect, noise)
    if seen is None:
        return Judgement(Outcome.NO_PREMISE)
    if seen.gap <= noise:
        is_hard = name in THOROUGH or suspect.trial.own_data
        if suspect.gap <= CLEAR or is_hard or suspect.found.score == np.inf:
            return Judgement(Outcome.HOLDS_WHEN_TIGHT, seen)
        return Judgement(Outcome.NOT_CONVERGED, suspect, "the gap vanishes at a tighter tol")
    if not seen.converged:
        return Judgement(Outcome.NOT_CONVERGED, seen, seen.convergence_warning)
    if seen.gap < min(suspect.gap / 2, CLEAR):
        return Judgement(Outcome.NOT_CONVERGED, seen, "the gap shrinks at a tighter tol")
    if _vanishes_with_more_iterations(subject, name, seen):
        return Judgement(Outcome.NOT_CONVERGED, seen, "the gap vanishes with more iterations")
    if subject.problem is None and _may_be_a_tie(subject.tight, name, seen):
        return Judgement(Outcome.TIE, seen)
    if _is_random(subject.tight, name, seen, reruns):
        return Judgement(Outcome.RANDOM, seen)
    is_clear = subject.tighter_settings or seen.gap > CLEAR
    return Judgement(Outcome.VIOLATED if is_clear else Outcome.TOO_CLOSE, seen)


def _tightened(
    subject: Subject, name: str, suspect: Measurement, noise: float
) -> Measurement | None:
    """The tightest settings can take far longer, and most suspects are cleared without them."""
    if not subject.tighter_settings:
        return suspect
    seen = measure(subject.somewhat_tight, name, suspect.trial)
    return seen if seen and seen.gap <= noise else measure(subject.tight, name, suspect.trial)


def _vanishes_with_more_iterations(subject: Subject, name: str, seen: Measurement) -> bool:
    """For a linear solver with a limit and no tol. In other models the limit may count trees."""
    longer = longer_settings(subject.estimator.model)
    if subject.tighter_settings or not (subject.is_linear and longer):
        return False
    again = measure(subject.with_settings(longer), name, seen.trial)
    return again is None or again.gap < seen.gap / 2


def _is_random(subject: Subject, name: str, seen: Measurement, reruns: int) -> bool:
    """Whether other seeds close the gap, or move a fit by anything like it.

    That is no excuse for clearly missing the optimum, under a seed that a user can choose.
    """
    if reruns and seen.is_against_rival and seen.gap > CLEAR and subject.seed_settings:
        again = measure(subject.with_settings({}), name, seen.trial)
        if again and np.array_equal(again.found.predictions, seen.found.predictions):
            return False
    for seed in range(1001, 1001 + reruns):
        again = measure(subject.reseeded(seed), name, seen.trial)
        if again is None or again.gap < seen.gap / 2:
            return True
        for old, new in zip(seen.runs, again.runs, strict=True):
            if prediction_gap(subject, old.predictions, new.predictions, old.y) > seen.gap / 20:
                return True
    return False


def _may_be_a_tie(subject: Subject, name: str, seen: Measurement) -> bool:
    """Without an objective: a tie needs a coincidence in the data, and a violation does not."""
    generator = np.random.default_rng(0)
    for attempt in range(_PERTURBATIONS + 1):
        nearby = seen
        if attempt:
            measured = measure(subject, name, _perturbed(subject, seen.trial, generator))
            if measured is None or not measured.converged:
                return True
            nearby = measured
        if _gap_beyond_lasting_ties(subject, nearby) <= noise_level(subject, name, seen.trial):
            return True
    return False


def _perturbed(subject: Subject, trial: Trial, generator: np.random.Generator) -> Trial:
    def shaken(array: np.ndarray, unit: float) -> np.ndarray:
        return array + generator.uniform(-0.1, 0.1, array.shape) * unit

    unit = subject.domain.entry_unit
    return replace(
        trial,
        X=shaken(trial.X, unit),
        y=trial.y if subject.domain.labels else shaken(trial.y, np.abs(trial.y).max() / 4),
        column=None if trial.column is None else shaken(trial.column, unit),
        row=None if trial.row is None else shaken(trial.row, unit),
    )


def _gap_beyond_lasting_ties(subject: Subject, seen: Measurement) -> float:
    """Two ties outlast perturbation: a median's intercept, and splits that count alike."""
    expected, found, y = seen.expected.predictions, seen.found.predictions, seen.runs[-1].y
    errors = np.sum((expected - y) ** 2), np.sum((found - y) ** 2)
    if not subject.is_linear and np.isclose(*errors, rtol=1e-9):
        return 0.0
    intercepts = [run.fit.intercept for run in seen.runs if run.fit.intercept is not None]
    if not subject.is_linear or np.any(intercepts):
        found = found + np.mean(expected - found, axis=0)
    return prediction_gap(subject, expected, found, y)
