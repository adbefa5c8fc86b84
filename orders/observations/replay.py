"""Trying a saved counterexample to an observation on an estimator, as it is today."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from orders.axioms import canonical_name
from orders.fitting.containment import run_contained
from orders.fitting.estimator import Estimator, judged
from orders.fitting.fits import FitFailed
from orders.observations.diagnosis import symptom
from orders.observations.evidence import stopped
from orders.observations.input_forms import BY_ROW, CHANGED_SETTING, FORMS, WARM_START
from orders.observations.outcomes import Outcome, confirming, judge, measure
from orders.observations.presentation import BALANCED
from orders.observations.relations import NEEDS
from orders.observations.search import why_not_applicable
from orders.observations.subject import prepare
from orders.observations.suite import EVERY_OBSERVATION
from orders.observations.trials import LAYOUTS, Trial
from orders.support.errors import InputError
from orders.support.isolation import Deadline, Stopped
from orders.support.rationals import rational
from orders.verdicts import Replay

_MEANINGS: dict[Outcome, tuple[bool | None, str]] = {
    Outcome.HOLDS: (False, "the observation holds on this data set"),
    Outcome.HOLDS_WHEN_TIGHT: (False, "the gap vanishes at a tighter tol"),
    Outcome.NO_PREMISE: (False, "the premise is not met on this data set"),
    Outcome.TIE: (False, "the fits differ by no more than a tie"),
    Outcome.REFUSED: (None, "input refused"),
    Outcome.UNUSABLE: (None, "no usable fit"),
    Outcome.RANDOM: (None, "randomness: refits on other seeds disagree too"),
    Outcome.NOT_CONVERGED: (None, "not converged"),
    Outcome.TOO_CLOSE: (None, "the gap is above noise, but no clear violation"),
    Outcome.WARNED: (False, "it misses the optimum, but warns"),
}


def replay_observation(
    estimator: Estimator,
    name: str,
    counterexample: Any,
    deadline: Deadline,
    *,
    as_saved: bool = True,
) -> Replay:
    """Whether the violation recurs (None if undecided), and a sentence on what was seen.

    Only the data are read: the saved fits are not trusted, and the saved script is never run.
    With `as_saved`, the solver is held to the standard that the counterexample names.
    """
    name = canonical_name(name, EVERY_OBSERVATION)
    trial = read_trial(counterexample, NEEDS.get(name, ()), estimator.tasks)
    trial = _with_form(trial, counterexample, name, estimator)
    if name in BY_ROW:
        trial = _with_row_terms(trial, counterexample, name)
    if type(number := counterexample.get("own_data")) is int:
        trial = replace(trial, own_data=number)
    if as_saved:
        # Reports that do not say were held to the global optimum.
        globally = estimator.global_optimum or bool(counterexample.get("global_optimum", True))
        by_optimum = counterexample.get("against") == "optimum"
        estimator = judged(estimator, by_optimum=by_optimum, globally=globally)
    try:
        return run_contained(lambda: _replay(estimator, name, trial), deadline)
    except Stopped as stop:
        return Replay.undecided(stopped(stop))


def _replay(estimator: Estimator, name: str, trial: Trial) -> Replay:
    try:
        subject = prepare(estimator)
        if obstacle := why_not_applicable(subject, name):
            return Replay(None, obstacle.reason)
        outcome, seen, detail, _ = judge(subject, name, trial)
        if seen and outcome is Outcome.VIOLATED:
            polished = measure(confirming(subject, name), name, trial, polish=True)
            return Replay(True, symptom(name, polished or seen))
    except FitFailed as failure:
        return Replay(None, f"no usable fit: {failure}")
    recurs, meaning = _MEANINGS[outcome]
    return Replay(recurs, f"{meaning}: {detail}" if detail else meaning)


def read_trial(fields: Any, needs: tuple[str, ...], tasks: int) -> Trial:
    if not isinstance(fields, Mapping):
        raise InputError("A counterexample must be an object with X and y.")
    rows = fields.get("X")
    if not (isinstance(rows, list | tuple) and rows and isinstance(rows[0], list | tuple)):
        raise InputError("The counterexample's X must be a non-empty list of rows.")
    n, m = len(rows), max(len(rows[0]), 1)
    label_shape = (n,) if tasks == 1 else (n, tasks)
    trial = Trial(_array(rows, "X", (n, m)), _array(fields.get("y"), "y", label_shape))
    if "column" in needs:
        feature = fields.get("feature")
        if type(feature) is not int or not 0 <= feature < m:
            raise InputError(f"The counterexample's feature must be from 0 to {m - 1}.")
        return replace(trial, feature=feature, column=_array(fields.get("column"), "column", (n,)))
    if "row" in needs:
        return replace(trial, row=_array(fields.get("row"), "row", (m,)))
    if "order" in needs:
        order = _array(fields.get("order"), "order", (m,))
        if sorted(order) != list(range(m)):
            raise InputError(f"The counterexample's order must hold each of 0 to {m - 1} once.")
        return replace(trial, order=tuple(map(int, order)))
    return _with_feed(trial, fields, needs)


def _with_form(trial: Trial, fields: Mapping[str, Any], name: str, estimator: Estimator) -> Trial:
    if name in FORMS:
        if fields.get("form") not in list(FORMS[name]):
            raise InputError(f"The counterexample's form must be one of: {'; '.join(FORMS[name])}.")
        trial = replace(trial, form=fields["form"])
    if name == CHANGED_SETTING or (name == WARM_START and "setting" in fields):
        if fields.get("setting") not in list(estimator.settings):
            raise InputError(f"The counterexample's setting is not one of {estimator.name}'s.")
        value = float(_array(fields.get("earlier_value"), "earlier_value", ()))
        return replace(trial, setting=fields["setting"], earlier_value=value)
    return trial


def _with_row_terms(trial: Trial, fields: Mapping[str, Any], name: str) -> Trial:
    def positive(key: str, size: int) -> np.ndarray:
        if not ((values := _array(fields.get(key), key, (size,))) > 0).all():
            raise InputError(f"The counterexample's {key} must be above 0.")
        return values

    if name == "uneven-weights" or "sample_weight" in fields:
        trial = replace(trial, sample_weight=positive("sample_weight", len(trial.X)))
    if name == "offset":
        return replace(trial, offset=_array(fields.get("offset"), "offset", (len(trial.X),)))
    if name == "class-weights":
        is_named = fields.get("class_weight") == BALANCED
        value = BALANCED if is_named else tuple(positive("class_weight", 2).tolist())
        return replace(trial, class_weight=value)
    return trial


def _with_feed(trial: Trial, fields: Mapping[str, Any], needs: tuple[str, ...]) -> Trial:
    if "layout" in needs:
        if fields.get("layout") not in LAYOUTS:
            raise InputError(f"The counterexample's layout must be one of: {', '.join(LAYOUTS)}.")
        return replace(trial, layout=fields["layout"])
    if "sample_weight" in needs:
        counts = _array(fields.get("sample_weight"), "sample_weight", (len(trial.X),))
        if not np.isin(counts, range(1001)).all():
            raise InputError("The counterexample's sample_weight must be whole, from 0 to 1,000.")
        return replace(trial, sample_weight=counts)
    if "earlier_X" in needs:
        X = _array(fields.get("earlier_X"), "earlier_X", trial.X.shape)
        y = _array(fields.get("earlier_y"), "earlier_y", trial.y.shape)
        return replace(trial, earlier_X=X, earlier_y=y)
    return trial


def _array(value: Any, what: str, shape: tuple[int, ...]) -> np.ndarray:
    def read(entry: Any, depth: int) -> Any:
        if depth == len(shape):
            return float(rational(entry))
        if not isinstance(entry, list | tuple) or len(entry) != shape[depth]:
            sizes = " by ".join(map(str, shape))
            raise InputError(f"The counterexample's {what} must be a list of {sizes} numbers.")
        return [read(item, depth + 1) for item in entry]

    return np.array(read(value, 0))
