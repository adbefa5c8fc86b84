"""The diagnosis of a violation: what went wrong, and the experiments that show why."""

import contextlib
import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from orders.fitting import settings
from orders.fitting.fits import Fit, FitFailed
from orders.objective import problem_of
from orders.observations.input_forms import BY_ROW, INSPECTIONS, SIZES, THOROUGH
from orders.observations.outcomes import measure, prediction_gap
from orders.observations.relations import FED, plain_data
from orders.observations.runs import Measurement
from orders.observations.scores import Scorer, unit_of
from orders.observations.subject import Subject
from orders.observations.trials import LAYOUTS, Trial
from orders.support.rationals import is_number, rational

# Experiments that show why a solver missed its optimum. Each gives a cause, or nothing.

PENALTY_STRENGTH = re.compile(r"(.*__)?(alpha|lam|lambda_?|lmbda|lambd|reg|penalty|λ)_?")
PLAIN_FIT = {
    "sparse-input": "the fit on an array",
    "sample-weights": "the fit on repeated rows",
    "second-fit": "a fresh fit",
}


def _is_solved(subject: Subject, name: str, trial: Trial, seen: Measurement) -> bool:
    again = measure(subject, name, trial)
    return again is not None and again.gap < seen.gap / 100


def _is_as_found(fit: Fit, seen: Measurement) -> bool:
    predictions = fit.predict(seen.runs[-1].X)
    return bool(np.allclose(predictions, seen.found.predictions, rtol=1e-4, atol=1e-6))


def lost_column(subject: Subject, name: str, seen: Measurement) -> str:
    assert seen.found.weights is not None and seen.expected.weights is not None
    sizes = np.abs(seen.trial.X).max(axis=0)
    found, wanted = (
        np.abs(weights).reshape(len(sizes), -1).max(axis=1) * sizes
        for weights in (seen.found.weights, seen.expected.weights)
    )
    column = int(wanted.argmax())
    if found[column] < wanted[column] / 1000 and sizes[column] < sizes.max() / 100:
        ratio = sizes.max() / sizes[column]
        return f"it drops column {column + 1}, which is {ratio:.2g} times smaller than another"
    return ""


def units(subject: Subject, name: str, seen: Measurement) -> str:
    X, y = seen.trial.X, seen.trial.y
    if subject.tighter_settings and _is_solved(subject.tight, name, seen.trial, seen):
        return "holds at a tighter tol: its stopping rule depends on the units"
    ordinary = Trial(X / unit_of(X, 0), y if subject.domain.labels else y / unit_of(y))
    return "holds once the data are about 1" if _is_solved(subject, name, ordinary, seen) else ""


def wrong_anyway(subject: Subject, name: str, seen: Measurement) -> str:
    plain = seen.runs[0].fit
    assert plain.weights is not None and seen.found.weights is not None
    is_same = _is_as_found(plain, seen) and np.allclose(plain.weights, seen.found.weights, 1e-4)
    return f"{PLAIN_FIT[name]} is the same" if is_same else ""


def weights_misread(subject: Subject, name: str, seen: Measurement) -> str:
    trial, counts = seen.trial, seen.trial.sample_weight
    if counts is None:
        return ""
    readings = {
        "ignored the weights": np.ones(len(counts)),
        "squared the weights": counts**2,
        "took a weight of 0 for 1": np.maximum(counts, 1),
    }
    for reading, read in readings.items():
        if _is_as_found(subject.fit(*plain_data(replace(trial, sample_weight=read))), seen):
            return f"on this data it fits as if it {reading}"
    return ""


def stale(subject: Subject, name: str, seen: Measurement) -> str:
    trial = seen.trial
    if trial.earlier_X is None or trial.earlier_y is None:
        return ""
    if _is_as_found(subject.fit(trial.earlier_X, trial.earlier_y), seen):
        return "on this data it predicts as the earlier fit does"
    for key, value in settings.named(subject.estimator.settings, "warm_start").items():
        if value and _is_solved(subject.with_settings({key: False}), name, trial, seen):
            return f"holds with {key}=False"
    for part in ("X", "y"):
        same = replace(trial, **{f"earlier_{part}": getattr(trial, part)})
        if _is_solved(subject, name, same, seen):
            return f"holds if the earlier {part} is the same: it keeps something from that {part}"
    return ""


def layout(subject: Subject, name: str, seen: Measurement) -> str:
    for layout in LAYOUTS if seen.trial.layout else ():
        with contextlib.suppress(FitFailed):
            if _is_solved(subject, name, replace(seen.trial, layout=layout), seen):
                return f"holds for a {layout}, and not for a {seen.trial.layout}"
    return ""


def term_ignored(subject: Subject, name: str, seen: Measurement) -> str:
    is_ignored = _is_as_found(subject.fit(seen.trial.X, seen.trial.y), seen)
    return "on this data it fits as if none were given" if is_ignored else ""


def other_seed(subject: Subject, name: str, seen: Measurement) -> str:
    seeds = range(1, 9) if subject.seed_settings else ()
    if any(_is_solved(subject.reseeded(seed), name, seen.trial, seen) for seed in seeds):
        return "under another seed it reaches the optimum"
    return ""


def penalty_off(subject: Subject, name: str, seen: Measurement) -> str:
    """Whether the fit is the optimum for another strength, such as twice the stated one."""
    run, found = seen.runs[-1], seen.found
    if subject.problem is None or found.weights is None or not found.weights.any():
        return ""
    objective = subject.objective_for(run.fit)
    n, rows = len(run.X), len(seen.trial.X)
    factors = {2: "doubled", 1 / 2: "halved", n: "times n", 1 / n: "divided by n"}
    if n == 2:  # These data cannot tell the two faults apart.
        factors = {2: "doubled, or times n", 1 / 2: "halved, or divided by n"}
    if name == "sample-weights":
        factors = {rows / n: "divided by the mean weight", n / rows: "times the mean weight"}
    numbers = (key for key, value in objective.params.items() if not value.startswith("["))
    for key in filter(PENALTY_STRENGTH.fullmatch, numbers):
        for factor in factors.keys() - {1}:
            value = float(rational(objective.params[key])) * factor
            scorer = Scorer(problem_of(objective.replace(params={key: value})), run.X, run.y)
            own = scorer.candidate(found.weights, found.intercept)
            excess = scorer.score(own) - scorer.score(scorer.best_rival([own], polish=True))
            if excess < 1e-9 * scorer.scale:
                return f"on this data the fit is optimal with {key} {factors[factor]}"
    return ""


# Saying what went wrong in a confirmed violation and, where an experiment shows it, why.

_AFTER = {
    "unused-column": "after a column that neither fit uses is replaced",
    "perfect-row": "after a row that the fit predicts exactly is added",
    "zero-column": "after a zero column is added",
    "column-order": "after the columns are reordered",
    "duplicates": "after every column is duplicated",
    "sparse-input": "given a sparse matrix",
    "sample-weights": "given sample weights",
    "second-fit": "after a fit on other data",
    "scaling": "on data in other units, with no warning",
    "class-weights": "given class weights",
    "uneven-weights": "given sample weights of very different sizes",
    "offset": "given an offset",
}


def symptom(name: str, seen: Measurement) -> str:
    told = _symptom(name, seen)
    if number := seen.trial.own_data:
        return f"on your data set {number}, {told.removeprefix('on data in other units, ')}"
    return told


def _symptom(name: str, seen: Measurement) -> str:
    if name in THOROUGH and name not in BY_ROW:
        return _thorough_symptom(name, seen)
    expected, found = seen.expected.score, seen.found.score
    if expected is None or found is None:
        moved = np.abs(seen.expected.predictions - seen.found.predictions).max()
        return f"{_AFTER[name]}, a prediction moves by {moved:.4g}"
    better, worse = (_figure(score, expected, found) for score in sorted((expected, found)))
    if name == "optimal":
        return f"returns {worse} where {better} is possible"
    if seen.is_against_rival and name == "unused-column":  # Here the second fit may use it.
        return f"after an unused column is replaced, it returns {worse} where {better} is possible"
    if seen.is_against_rival:
        return f"{_AFTER[name]}, it returns {worse} where {better} is possible"
    if name in FED:
        return f"{_AFTER[name]}, it returns {worse} where {PLAIN_FIT[name]} scores {better}"
    if found > expected:
        return f"{_AFTER[name]}, it returns {worse} where the first fit scores {better}"
    return f"{_AFTER[name]}, the first fit scores {worse} where {better} is possible"


def _thorough_symptom(name: str, seen: Measurement) -> str:
    trial = seen.trial
    if name == "input-unchanged":
        return f"given {trial.form}, fit overwrites the caller's {seen.overwritten}"
    if seen.promise:
        return f"given {trial.form}, {seen.promise.method} does not follow from the weights"
    if name == "coef-predicts":
        apart = np.abs(seen.expected.predictions - seen.found.predictions).max()
        return f"given {trial.form}, a prediction is {apart:.4g} away from what coef_ implies"
    scores = seen.expected.score or 0, seen.found.score or 0
    better, worse = (_figure(score, *scores) for score in scores)
    if name in SIZES:
        n, m = trial.X.shape
        return f"on {n} rows and {m} columns, it returns {worse} where {better} is possible"
    if trial.setting:
        start = "a warm start from " if trial.form else ""
        earlier = f"after {start}a fit with another {trial.setting}"
        return f"{earlier}, it returns {worse} where a fresh fit scores {better}"
    return f"given {trial.form}, it returns {worse} where the fit on plain arrays scores {better}"


def _figure(score: float, a: float, b: float) -> str:
    """The score, with enough digits to tell a from b."""
    if math.isinf(score):
        return "infinity (a constraint is broken)"
    digits = next((count for count in range(4, 12) if f"{a:.{count}g}" != f"{b:.{count}g}"), 12)
    return f"{score:.{digits}g}"


def cause(subject: Subject, name: str, seen: Measurement) -> str:
    """The first explanation that the evidence supports, or nothing."""
    for explain in _explanations(name, seen):
        with contextlib.suppress(FitFailed):
            if explanation := explain(subject, name, seen):
                return explanation
    return ""


def _explanations(name: str, seen: Measurement) -> list[Callable[[Subject, str, Measurement], str]]:
    if seen.trial.own_data:  # The experiments would be slow.
        return [] if name in INSPECTIONS else [_intercept_alone]
    if name in BY_ROW:
        return [term_ignored, _intercept_alone]
    if name in THOROUGH:
        return [] if name in (*INSPECTIONS, *SIZES) else [_intercept_alone, penalty_off]
    if name == "scaling":
        return [lost_column, units]
    if name in FED:
        return [
            wrong_anyway,
            weights_misread,
            stale,
            _intercept_alone,
            penalty_off,
            layout,
        ]
    if seen.is_against_rival:
        return [other_seed, _intercept_alone, penalty_off]
    return [_tuned_penalty, _averaged_loss, _kernel_width, _spread, _intercept_alone]


def _tuned_penalty(subject: Subject, name: str, seen: Measurement) -> str:
    first, last = (getattr(seen.runs[at].fit.result, "alpha_", None) for at in (0, -1))
    if is_number(first) and is_number(last) and first != last:
        return f"it tunes alpha on the data, and chose {first:.4g}, then {last:.4g}"
    return ""


def _averaged_loss(subject: Subject, name: str, seen: Measurement) -> str:
    if name != "perfect-row":
        return ""
    n = len(seen.trial.X)
    for key, value in subject.estimator.settings.items():
        is_strength = PENALTY_STRENGTH.fullmatch(key) and is_number(value)
        if is_strength and _holds_with(subject, seen, key, value * n / (n + 1)):
            return f"holds once {key} is scaled by n/(n + 1): the loss is averaged"
    # Where the penalty is out of reach, scaled data weigh a squared or absolute loss up as much.
    second, wanted = seen.runs[-1], seen.expected.predictions
    for factor in (math.sqrt((n + 1) / n), (n + 1) / n):
        refit = subject.fit(factor * second.X, factor * second.y)
        predictions = refit.predict(factor * second.X) / factor
        if prediction_gap(subject, predictions, wanted, second.y) < seen.gap / 1000:
            return "holds once the penalty is scaled by n/(n + 1): the loss is averaged"
    return ""


def _holds_with(subject: Subject, seen: Measurement, key: str, value: float) -> bool:
    second, expected = seen.runs[-1], seen.expected
    refit = subject.with_settings({key: value}).fit(second.X, second.y)
    gap = prediction_gap(subject, refit.predict(second.X), expected.predictions, second.y)
    objective = subject.objective_for(refit) if subject.problem else None
    is_scored = objective and key in objective.params
    if objective and is_scored and refit.weights is not None and expected.weights is not None:
        scorer = Scorer(problem_of(objective.replace(params={key: value})), second.X, second.y)
        old = scorer.score(scorer.candidate(expected.weights, expected.intercept))
        new = scorer.score(scorer.candidate(refit.weights, refit.intercept))
        gap = min(gap, abs(old - new) / scorer.scale)
    return gap < seen.gap / 1000


def _kernel_width(subject: Subject, name: str, seen: Measurement) -> str:
    for key, value in settings.named(subject.estimator.settings, "gamma").items():
        if value is None or isinstance(value, str):
            fixed = measure(subject.with_settings({key: 0.5}), name, seen.trial)
            if fixed and fixed.gap < seen.gap / 1000:
                return f"holds once {key} is a number: {key}={value!r} depends on the data"
    return ""


def _spread(subject: Subject, name: str, seen: Measurement) -> str:
    if name != "duplicates" or seen.found.weights is None:
        return ""
    first, second = np.split(seen.found.weights, 2)
    is_worse = (seen.found.score or 0) > (seen.expected.score or 0)
    if np.any(first) and np.allclose(first, second, rtol=1e-3, atol=1e-9) and not is_worse:
        return "it spreads weight evenly over identical columns, and their sum is not the first fit"
    return ""


def _intercept_alone(subject: Subject, name: str, seen: Measurement) -> str:
    expected, found = seen.expected.weights, seen.found.weights
    is_alike = expected is not None and found is not None and np.allclose(expected, found)
    return "only the intercept differs" if is_alike else ""
