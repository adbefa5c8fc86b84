"""How a trial is presented to a solver: its form, its settings, and its rows' weights."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np

from orders.fitting import fits, settings
from orders.fitting.fits import Feed, Fit, FitFailed, NotFinite, as_stated
from orders.observations import input_forms, relations, runs
from orders.observations.input_forms import (
    BY_ROW,
    CHANGED_SETTING,
    FORMS,
    FOUR_CLASSES,
    SAME_DATA,
    SIZES,
    WARM_START,
    Form,
    suited,
)
from orders.observations.relations import accepts_weights
from orders.observations.runs import (
    Answer,
    Measurement,
    Run,
    evaluated,
    promises,
    states_its_scores,
)
from orders.observations.scores import product_in, sums_over_rows
from orders.observations.subject import Subject, named
from orders.observations.trials import Trial
from orders.support.rationals import is_number

# Trials in which each row has a weight or an offset, which the objective must then have too.

BALANCED = "balanced"
# The least and the greatest power of ten in one set of sample weights.
_SPANS = ((0, 6), (-3, 3), (-6, 0), (3, 6), (-6, -3), (0, 2))


def why_not_scored(subject: Subject, name: str) -> str:
    assert subject.problem is not None
    if name == "offset":
        return "" if product_in(subject.problem) else "its objective has no X@w to add an offset to"
    return "" if sums_over_rows(subject.problem) else "its objective is no sum over the rows"


def feed_with_row_terms(subject: Subject, trial: Trial) -> Feed:
    changes = None
    if trial.class_weight is not None:
        labels = (int(each) if each.is_integer() else each for each in subject.domain.labels or ())
        is_named = trial.class_weight == BALANCED
        value = BALANCED if is_named else dict(zip(labels, trial.class_weight, strict=True))
        changes = dict.fromkeys(named(subject.estimator, "class_weight"), value)
    return Feed(
        sample_weight=trial.sample_weight,
        offset=trial.offset,
        settings=changes,
        by_coef=subject.coef_predicts,
    )


def row_weights(trial: Trial) -> np.ndarray | None:
    """How many times each row counts."""
    if trial.class_weight is None:
        return trial.sample_weight
    classes = (trial.y == trial.y.max()).astype(int)
    is_named = trial.class_weight == BALANCED
    by_class = len(classes) / (2 * np.bincount(classes)) if is_named else trial.class_weight
    return np.array(by_class)[classes] * (1 if trial.sample_weight is None else trial.sample_weight)


def is_ambiguous(subject: Subject, trial: Trial) -> bool:
    """Under class weights, solvers average over the rows or over their weights. Either is right."""
    if trial.class_weight is None or not (subject.problem and subject.problem.uses("n")):
        return False
    weights, given = row_weights(trial), trial.sample_weight
    assert weights is not None
    return not np.isclose(weights.sum(), len(trial.y) if given is None else given.sum())


def trials(subject: Subject, name: str, seed: int) -> Iterator[Trial]:
    """Small data sets without end."""
    generator, domain = np.random.default_rng(seed % 2**64), subject.domain
    may_weigh = accepts_weights(subject) and not why_not_scored(subject, "")
    for turn in count():
        n = max(domain.rows, 3) + int(generator.integers(5))
        m = domain.width(domain.columns + domain.group_size * int(generator.integers(3)))
        trial = Trial(*input_forms.small(domain, n, m, generator))
        if may_weigh and turn % 3 == 2:
            trial = replace(trial, sample_weight=1.0 * generator.integers(1, 5, n))
        if name == "class-weights":
            yield _with_class_weight(subject, trial, turn, generator)
        elif name == "offset":
            unit = 1 if domain.labels or domain.positive else domain.label_unit
            shifts = generator.integers(-6, 7, n) / 4 + generator.choice([0, 1, -1])
            yield replace(trial, offset=shifts * unit)
        else:
            yield _with_uneven_weights(subject, trial, turn, generator)


def _with_class_weight(
    subject: Subject, trial: Trial, turn: int, generator: np.random.Generator
) -> Trial:
    trial = replace(trial, y=input_forms.with_a_rare_class(trial.y))
    if turn % 3 == 1:  # Never with sample weights, which libraries count in different ways.
        return replace(trial, class_weight=BALANCED)
    pair = generator.choice([0.25, 1, 3, 8], 2, replace=False)
    trial = replace(trial, class_weight=tuple(pair.tolist()))
    if is_ambiguous(subject, trial):
        pair /= np.average(
            pair[(trial.y == trial.y.max()).astype(int)], weights=trial.sample_weight
        )
    return replace(trial, class_weight=tuple(pair.tolist()))


def _with_uneven_weights(
    subject: Subject, trial: Trial, turn: int, generator: np.random.Generator
) -> Trial:
    least, greatest = _SPANS[turn % len(_SPANS)]
    n, domain = len(trial.X), subject.domain
    powers = generator.integers(least, greatest + 1, n)
    X, y = trial.X.copy(), trial.y.copy()
    if turn // len(_SPANS) % 2 and not (domain.labels or domain.positive):
        # A heavy row that costs nothing leaves the light ones to decide the fit.
        powers = np.minimum(powers, least + 1)
        X[0], y[0], powers[0] = 0, 0, greatest
    return Trial(X, y, sample_weight=generator.choice([1, 2, 5], n) * 10.0**powers)


# Which forms and changes of setting a solver takes, and how a trial presents them to it.

_SWITCHES = ("fit_intercept", "positive")
_STRENGTHS = ("alpha", "C", "l1_ratio", "lam", "epsilon", "quantile")
# With one of these, the user has allowed the solver to write on its input.
_MAY_OVERWRITE = {
    **dict.fromkeys(("copy", "copy_X", "copy_x"), False),
    **dict.fromkeys(("inplace", "in_place", "overwrite", "overwrite_X", "overwrite_input"), True),
}
_NOT_TAKEN = {
    "integer-input": "it takes no integers",
    "float32-input": "it takes no float32",
    "data-frame": "it takes no data frame",
    "sparse-forms": "it takes no sparse matrix",
    "fractional-weights": "it takes no fractional sample_weight",
    "several-targets": "it does not fit several targets one by one",
    "label-coding": "it takes no other labels",
    "several-classes": "it takes no more than two classes",
    WARM_START: "it takes no second fit with warm_start=True",
    CHANGED_SETTING: "it is no object with a setting that changes its objective",
}


def feed_of(subject: Subject, name: str, trial: Trial) -> Feed:
    if name in BY_ROW:
        return feed_with_row_terms(subject, trial)
    changes = None if trial.setting is None else earlier_settings(subject, trial)
    if name == CHANGED_SETTING:
        return Feed(earlier=(trial.X, trial.y), earlier_settings=changes)
    form = FORMS[name][str(trial.form)]
    warm = named(subject.estimator, "warm_start") if name == WARM_START else {}
    return Feed(
        earlier=form.earlier and form.earlier(trial.X, trial.y, None)[:2],
        by_coef=subject.coef_predicts,
        convert=form,
        form=trial.form,
        target=form.target,
        earlier_settings=changes,
        settings=dict.fromkeys(warm, True),
    )


def earlier_settings(subject: Subject, trial: Trial) -> dict[str, Any]:
    value = subject.estimator.settings.get(str(trial.setting))
    other = not value if isinstance(value, bool) else float(trial.earlier_value or 0)
    return {str(trial.setting): other}


def variants(subject: Subject, name: str) -> list[Trial]:
    """The probe in each form, or after each change of setting, that the solver takes."""
    tried = _tried(subject, name)
    taken = [trial for trial in tried if not _refusal(subject, name, trial)]
    # Three targets on the probe's three columns can pass by accident, and two cannot.
    if name == "several-targets" and tried and tried[0] not in taken:
        return [trial for trial in taken if trial.form == "y as a column"]
    # Three classes make three pairs, so only four tell a row a class from a row a pair.
    if name == "coef-predicts" and FOUR_CLASSES not in [trial.form for trial in taken]:
        return [trial for trial in taken if not FORMS[name][str(trial.form)].target]
    return taken


def _tried(subject: Subject, name: str) -> list[Trial]:
    probe = subject.probe
    forms = [
        Trial(*suited(form.values, probe.X, probe.y, subject.domain), form=key)
        for key, form in FORMS.get(name, {}).items()
        if _may_take(subject, name, form)
    ]
    others = _other_settings(subject) if name in (CHANGED_SETTING, WARM_START) else []
    changed = [replace(probe, setting=key, earlier_value=value) for key, value in others]
    if name == WARM_START:  # along a path of penalties
        path = (trial for trial in changed if not isinstance(trial.earlier_value, bool))
        changed = [replace(trial, form=SAME_DATA) for trial in path]
    return forms + changed


def _other_settings(subject: Subject) -> list[tuple[str, float]]:
    estimator = subject.estimator
    if settings.is_function(estimator.model) or estimator.objective is None:
        return []
    names = (*estimator.objective.params, *_STRENGTHS, *_SWITCHES)
    found: list[tuple[str, float]] = []
    for key, value in settings.named(estimator.settings, *names).items():
        if isinstance(value, bool):
            found.append((key, not value))
        elif is_number(value):
            found += [(key, float(value) * 10 or 1.0), (key, float(value) / 10 or 0.5)]
    return found


def _may_take(subject: Subject, name: str, form: Form) -> bool:
    def uses(conversion: Any) -> bool:
        return form.arguments_of(conversion) is not None

    if uses(input_forms.with_labels) or uses(input_forms.among_classes):
        is_inspected = name == "coef-predicts"
        if not runs.has_classes(subject) or (is_inspected and not runs.states_its_scores(subject)):
            return False
        if form.target and name == WARM_START and not runs.is_one_against_rest(subject):
            return False
    is_one_real_target = subject.domain.tasks == 1 and not subject.domain.labels
    return not (
        (uses(input_forms.as_frame) and find_spec("pandas") is None)
        or (uses(input_forms.as_sparse) and find_spec("scipy") is None)
        or (uses(input_forms.with_split_rows) and not relations.accepts_weights(subject))
        or (uses(input_forms.among_targets) and (subject.has_link or not is_one_real_target))
    )


def _refusal(subject: Subject, name: str, trial: Trial) -> str:
    """A NaN without a warning is an answer, and a wrong one. An exception is a refusal."""
    try:
        fit = subject.fit(trial.X, trial.y, feed_of(subject, name, trial))
    except FitFailed as failure:
        return "" if isinstance(failure, NotFinite) and not failure.warnings else str(failure)
    return "it gave no linear weights" if fit.weights is None and subject.is_linear else ""


def why_not_taken(subject: Subject, name: str) -> str:
    """Why a thorough observation does not apply, or nothing."""
    if name in BY_ROW:
        return why_not_scored(subject, name)
    if name in SIZES:
        return ""
    if name == "several-targets" and (subject.domain.labels or subject.domain.tasks > 1):
        return "only a regressor of one target is given further targets"
    if obstacle := _OBSTACLES.get(name, lambda _: "")(subject):
        return obstacle
    if not variants(subject, name):
        why = _NOT_TAKEN.get(name, "it takes none of these forms")
        first = _tried(subject, name)[:1]
        return ": ".join(filter(None, [why, *(_refusal(subject, name, each) for each in first)]))
    if name == "several-classes" and not runs.is_one_against_rest(subject):
        return "it does not fit each class against the rest, and its objective is for two classes"
    return ""


def _may_overwrite(subject: Subject) -> str:
    for key, value in settings.named(subject.estimator.settings, *_MAY_OVERWRITE).items():
        if value is _MAY_OVERWRITE[key.rpartition("__")[2]]:
            return f"{key}={value} allows it to overwrite its input"
    return ""


def _why_coef_need_not_predict(subject: Subject) -> str:
    fit = subject.fit(subject.probe.X, subject.probe.y)
    try:
        has_both = fit.method and as_stated(fit, subject.probe.X.shape[1])
    except FitFailed:  # such as a coef_ that includes the intercept
        return "its coef_ does not have one weight for each column"
    if not has_both:
        return "it does not have both coef_ and predict"
    has_link = fits.has_link(fit, subject.probe.X)
    is_linear = subject.is_linear and not has_link
    if is_linear or (has_link and runs.states_its_scores(subject)):
        return ""
    return "its predictions are not linear in the data"


def _why_no_classes(subject: Subject) -> str:
    return "" if runs.has_classes(subject) else "it has no classes_, so its labels are fixed"


_OBSTACLES = {
    "input-unchanged": _may_overwrite,
    "coef-predicts": _why_coef_need_not_predict,
    "label-coding": _why_no_classes,
    "several-classes": _why_no_classes,
}


# Two promises of `fit` besides its optimum: the input stays as it was, and coef_ predicts.

# Shares of the largest entry. A solver may centre float32 data and restore them, up to rounding.
ROUNDING = 1e-5
DISAGREEMENT = 1e-3


def inspect(subject: Subject, name: str, trial: Trial) -> Measurement | None:
    """The gap is 1 where the promise is broken, and otherwise 0."""
    return (_overwriting if name == "input-unchanged" else _disagreement)(subject, name, trial)


def _overwriting(subject: Subject, name: str, trial: Trial) -> Measurement:
    given = FORMS[name][str(trial.form)](trial.X, trial.y)
    before = list(map(_dense, given))
    feed = replace(feed_of(subject, name, trial), convert=lambda X, y: given)
    runs = (Run(trial.X, trial.y, subject.fit(trial.X, trial.y, feed)),)
    for part, old, new in zip(("X", "y", "sample_weight"), before, map(_dense, given), strict=True):
        if old.shape != new.shape or not np.abs(new - old).max() <= ROUNDING * np.abs(old).max():
            expected, found = Answer(None, None, old), Answer(None, None, new)
            return Measurement(trial, runs, expected, found, 1, 1, overwritten=part)
    same = Answer(None, None, before[0])
    return Measurement(trial, runs, same, same, 0, 1)


def _dense(part: Any) -> np.ndarray:
    """Only values count, so a sparse matrix may be put in canonical form."""
    part = 0 if part is None else part
    return np.array(part.toarray() if hasattr(part, "toarray") else part, dtype=float)


def _disagreement(subject: Subject, name: str, trial: Trial) -> Measurement | None:
    fit = subject.fit(trial.X, trial.y, feed_of(subject, name, trial))
    if states_its_scores(subject):
        return _broken_promise(subject, name, trial, fit)
    stated = as_stated(fit, trial.X.shape[1])
    if stated is None:
        return None
    implied, predicted = stated.predict(trial.X), stated.respond(trial.X)
    if stated.intercept is None:  # It may keep its intercept under another name.
        implied = implied + (predicted - implied).mean(axis=0)
    scale = float(max(np.abs(predicted).max(), np.abs(trial.y).max()))
    gap = float(np.abs(implied - predicted).max() > DISAGREEMENT * scale)
    expected, found = (
        Answer(stated.weights, stated.intercept, implied),
        Answer(None, None, predicted),
    )
    return Measurement(trial, (Run(trial.X, trial.y, fit),), expected, found, gap, scale)


def _broken_promise(subject: Subject, name: str, trial: Trial, fit: Fit) -> Measurement:
    X, labels = trial.X, np.unique(FORMS[name][str(trial.form)](trial.X, trial.y)[1])
    runs = (Run(X, trial.y, fit),)
    for promise in promises(subject, fit, X, labels):
        sources = (promise.call, *promise.implied)
        found, *options = (evaluated(each, fit.result, X, labels) for each in sources)
        scale = 1.0 if promise.method == "predict" else max(1.0, np.abs(options[0]).max())
        gaps = [_distance(found, each, promise.method) for each in options]
        if not min(gaps) <= DISAGREEMENT * scale:
            expected = Answer(None, None, options[int(np.argmin(gaps))])
            return Measurement(
                trial, runs, expected, Answer(None, None, found), 1, scale, promise=promise
            )
    same = Answer(None, None, labels)
    return Measurement(trial, runs, same, same, 0, 1)


def _distance(found: np.ndarray, implied: np.ndarray, method: str) -> float:
    if method == "predict" or found.shape != implied.shape:
        return float(found.tolist() != implied.tolist())
    return float(np.abs(found - implied).max())
