"""Reading and changing a model's settings, always on a copy."""

import contextlib
import copy
import functools
import inspect
import sys
from collections.abc import Mapping
from typing import Any

from orders.support.rationals import is_number

TIGHT_TOLERANCE = 1e-10
_MANY_ITERATIONS = 100_000
_ITERATION_LIMITS = ("max_iter", "maxiter", "max_iters", "max_iterations", "max_epochs", "n_iter")
# In these classes `tol` is part of the model, and no stopping rule.
_TOL_SHAPES_THE_MODEL = {
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "OrthogonalMatchingPursuit",
    "QuadraticDiscriminantAnalysis",
}


def is_function(model: Any) -> bool:
    return not hasattr(model, "fit")


def settings_of(model: Any) -> dict[str, Any]:
    """Constructor arguments, nested ones as step__name, or a function's keyword defaults."""
    if hasattr(model, "get_params"):
        with contextlib.suppress(Exception):
            return dict(model.get_params())
    if is_function(model):
        extra = parameters_of(model)[2:]
        return {each.name: each.default for each in extra if each.default is not each.empty}
    names = [each.name for each in parameters_of(type(model))]
    return {name: getattr(model, name) for name in names if hasattr(model, name)}


def parameters_of(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []


def fresh_copy(model: Any) -> Any:
    """A copy that shares no state with the model, and is unfitted where that can be arranged."""
    if hasattr(model, "get_params") and "sklearn.base" in sys.modules:
        # One that breaks scikit-learn's conventions may still fit.
        with contextlib.suppress(Exception):
            return sys.modules["sklearn.base"].clone(model)
    try:
        return copy.deepcopy(model)
    except Exception:
        if is_function(model):
            return model
        raise


def with_settings(model: Any, changes: Mapping[str, Any]) -> Any:
    if is_function(model):
        return functools.partial(model, **changes) if changes else model
    changed = fresh_copy(model)
    if hasattr(changed, "set_params"):
        changed.set_params(**changes)
    else:
        for name, value in changes.items():
            object.__setattr__(changed, name, value)  # It may be frozen.
    return changed


def named(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The settings with one of these names, at any depth."""
    return {key: value for key, value in settings.items() if key.rpartition("__")[2] in names}


def longer_settings(model: Any) -> dict[str, Any]:
    """Iteration limits a hundred times higher. A handful of iterations is a choice, and stays."""
    limits = named(settings_of(model), *_ITERATION_LIMITS)
    return {key: 100 * limit for key, limit in limits.items() if is_number(limit) and limit >= 50}


def tighter_settings(model: Any) -> dict[str, Any]:
    """The tolerances, and the iteration limits beside them, at values that leave little noise."""
    settings = settings_of(model)
    changes: dict[str, Any] = {}
    for key, tolerance in named(settings, "tol", "tolerance").items():
        path, separator, _ = key.rpartition("__")
        lineage = {kind.__name__ for kind in type(settings.get(path, model)).__mro__}
        if not is_number(tolerance) or tolerance <= 0 or lineage & _TOL_SHAPES_THE_MODEL:
            continue
        changes[key] = min(tolerance, TIGHT_TOLERANCE)
        for limit in (path + separator + name for name in _ITERATION_LIMITS):
            if is_number(settings.get(limit)) and settings[limit] > 0:
                changes[limit] = max(settings[limit], _MANY_ITERATIONS)
    return changes
