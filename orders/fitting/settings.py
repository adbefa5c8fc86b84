"""A model's settings, and which of them only stop its solver."""

import contextlib
import copy
import functools
import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from orders.support.rationals import is_number

# Reading and changing a model's settings, on a copy.


def is_function(model: Any) -> bool:
    return not hasattr(model, "fit")


def settings_of(model: Any) -> dict[str, Any]:
    """Constructor arguments, nested ones as step__name, or a function's keyword defaults."""
    settings = _declared_settings(model)
    for key, part in list(settings.items()):
        if _is_plain_object(part):
            settings |= {f"{key}__{name}": value for name, value in _arguments(part).items()}
    return settings


def changed_settings(owner: Any) -> dict[str, Any]:
    """Those of a model, or of one of its parts, that are not at their defaults."""
    is_part = _is_plain_object(owner) and not hasattr(owner, "fit")
    own = _arguments(owner) if is_part else _declared_settings(owner)
    while isinstance(owner, functools.partial):
        owner = owner.func
    signature = parameters_of(owner if hasattr(owner, "__qualname__") else type(owner))
    listed = (each for each in signature if each.name in own)
    return {e.name: own[e.name] for e in listed if repr(own[e.name]) != repr(e.default)}


def _is_plain_object(value: Any) -> bool:
    """Such as a solver that is passed to an estimator, and whose settings it does not list."""
    return hasattr(value, "__dict__") and not (callable(value) or hasattr(value, "get_params"))


def _arguments(instance: Any) -> dict[str, Any]:
    names = [each.name for each in parameters_of(type(instance))]
    return {name: getattr(instance, name) for name in names if hasattr(instance, name)}


def _declared_settings(model: Any) -> dict[str, Any]:
    if hasattr(model, "get_params"):
        with contextlib.suppress(Exception):
            return dict(model.get_params())
    if is_function(model):
        extra = parameters_of(model)[2:]
        return {each.name: each.default for each in extra if each.default is not each.empty}
    return _arguments(model)


def parameters_of(function: Any) -> list[inspect.Parameter]:
    return list(_of_class(function)) if isinstance(function, type) else _parameters(function)


@functools.lru_cache(256)
def _of_class(kind: type) -> list[inspect.Parameter]:
    return _parameters(kind)


def _parameters(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []


def fresh_copy(model: Any) -> Any:
    """A copy that shares no state with the model, and is unfitted where that can be arranged."""
    if hasattr(model, "get_params") and "sklearn.base" in sys.modules:
        # One that breaks scikit-learn's conventions may still fit.
        with contextlib.suppress(Exception):
            return _compilable(sys.modules["sklearn.base"].clone(model))
    try:
        return _compilable(copy.deepcopy(model))
    except Exception:
        if is_function(model):
            return model
        raise


def copy_of_unfitted(model: Any) -> Any:
    """As `fresh_copy`, for a model that is one already. On tiny data a clone costs half a fit."""
    try:
        return _compilable(copy.deepcopy(model))
    except Exception:
        return fresh_copy(model)


def _compilable(value: Any, depth: int = 6) -> Any:
    """Copying caches __slotnames__ on a class, and numba then refuses to compile skglm's parts."""
    if "numba" not in sys.modules or not depth or isinstance(value, type | ModuleType):
        return value
    if "__slotnames__" in vars(type(value)):
        with contextlib.suppress(TypeError, AttributeError):
            del type(value).__slotnames__
    attributes = getattr(value, "__dict__", {})
    for part in value if isinstance(value, list | tuple) else attributes.values():
        _compilable(part, depth - 1)
    return value


def with_settings(model: Any, changes: Mapping[str, Any]) -> Any:
    owners = settings_of(model) if any("__" in key for key in changes) else {}
    direct: dict[str, Any] = {}
    inner: dict[str, Any] = {}
    for key, value in changes.items():
        path, _, name = key.rpartition("__")
        if _is_plain_object(owners.get(path)):
            inner[path] = _with_attributes(inner.get(path, owners[path]), {name: value})
        else:
            direct[key] = value
    return _with_arguments(model, direct | inner)


def rebuilt_with(model: Any, changes: Mapping[str, Any]) -> Any:
    """Where `set_params` promises the same, the changed settings pass through the constructor."""
    changed = copy_of_unfitted(with_settings(model, changes))
    if hasattr(changed, "set_params") and not any("__" in key for key in changes):
        with contextlib.suppress(Exception):
            return type(changed)(**changed.get_params(deep=False))
    return changed


def assign(model: Any, key: str, value: Any) -> None:
    """Change a setting in place, as a user would between two fits. The model must be a copy."""
    if hasattr(model, "set_params") and key in _declared_settings(model):
        model.set_params(**{key: value})
    else:
        *path, name = key.split("__")
        setattr(functools.reduce(getattr, path, model), name, value)


def _with_arguments(model: Any, changes: Mapping[str, Any]) -> Any:
    if is_function(model):
        return functools.partial(model, **changes) if changes else model
    changed = copy_of_unfitted(model)
    if not hasattr(changed, "set_params"):
        return _with_attributes(changed, changes)
    changed.set_params(**changes)
    return changed


def _with_attributes(instance: Any, changes: Mapping[str, Any]) -> Any:
    changed = _compilable(copy.copy(instance))
    for name, value in changes.items():
        object.__setattr__(changed, name, value)  # It may be frozen.
    return changed


def named(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The settings with one of these names, at any depth."""
    return {key: value for key, value in settings.items() if key.rpartition("__")[2] in names}


# Which of a model's settings say only when its solver stops, and so may be tightened.

TIGHT_TOLERANCE = 1e-10
TOLERANCES = ("tol", "tolerance", "gradient_tol", "grad_tol", "gtol", "ftol", "xtol")
# Those of an outer loop come first.
_LIMITS = (
    "max_iter",
    "maxiter",
    "max_iters",
    "max_iterations",
    "n_iter",
    "max_epochs",
    "max_pn_iter",
)
_MANY_ITERATIONS = 100_000
_USUAL_ITERATIONS = 1000
# Elsewhere in scikit-learn these names count trees, cut singular values or end a selection.
_SOLVER_MODULES = ("sklearn.linear_model", "sklearn.svm", "sklearn.cross_decomposition")
_TOL_SHAPES_THE_MODEL = {"LinearRegression", "OrthogonalMatchingPursuit"}
# A model with one of these grows as it iterates, or stops on purpose.
_SIGNS_OF_GROWTH = {"n_estimators", "max_depth", "max_leaf_nodes", "hidden_layer_sizes"}


class _Part(NamedTuple):
    """The model or an object inside it, with its own positive stopping settings."""

    prefix: str
    owner: Any
    tolerances: dict[str, Any]
    limits: dict[str, Any]


def tighter_settings(model: Any) -> dict[str, Any]:
    """The tolerances, and the iteration limits beside them, at values that leave little noise."""
    changes: dict[str, Any] = {}
    for prefix, _, tolerances, limits in _parts(model):
        if tolerances:
            changes |= {prefix + k: min(v, TIGHT_TOLERANCE) for k, v in tolerances.items()}
            changes |= {prefix + k: v for k, v in _raised(limits).items()}
    return changes


def _raised(limits: dict[str, Any]) -> dict[str, Any]:
    """Nested limits multiply, so only the outer one rises, and only as far as the inner allows."""
    if len(limits) < 2:
        return {name: max(limit, _MANY_ITERATIONS) for name, limit in limits.items()}
    (name, outer), *inner = limits.items()
    affordable = int(10 * _MANY_ITERATIONS // math.prod(limit for _, limit in inner))
    return {name: max(outer, min(affordable, _MANY_ITERATIONS), 100)}


def tolerances_of(model: Any) -> dict[str, Any]:
    return {part.prefix + k: v for part in _parts(model) for k, v in part.tolerances.items()}


def longer_settings(model: Any) -> dict[str, Any]:
    """Iteration limits a hundred times higher. A handful of iterations is a choice, and stays."""
    limits = {part.prefix + k: v for part in _parts(model) for k, v in part.limits.items()}
    return {key: 100 * limit for key, limit in limits.items() if limit >= 50}


def briefer_settings(model: Any) -> dict[str, Any]:
    """Fewer inner iterations. Two nested limits allow minutes where a tol is out of reach."""
    nested = [part for part in _parts(model) if {"max_iter", "max_epochs"} <= part.limits.keys()]
    return {f"{part.prefix}max_epochs": min(part.limits["max_epochs"], 50) for part in nested}


def stops_early(model: Any) -> bool:
    """Whether any solver in it was told to stop sooner than its class or function would."""
    for _, owner, tolerances, limits in _parts(model):
        origin = getattr(owner, "func", owner) if is_function(owner) else None
        signature = parameters_of(origin if callable(origin) else type(owner))
        defaults = {each.name: each.default for each in signature}
        if any(_is_positive(defaults.get(k)) and v > defaults[k] for k, v in tolerances.items()):
            return True
        if any(v < _usual_limit(defaults[k]) for k, v in limits.items() if k in defaults):
            return True
    return False


def _usual_limit(default: Any) -> float:
    """A default of None or -1 leaves the limit to the solver."""
    return default if _is_positive(default) else _USUAL_ITERATIONS


def _parts(model: Any) -> Iterator[_Part]:
    settings = settings_of(model)
    by_path: dict[str, dict[str, Any]] = {}
    for key, value in settings.items():
        path, _, name = key.rpartition("__")
        by_path.setdefault(path, {})[name] = value
    for path, own in by_path.items():
        owner = settings.get(path, model)
        if _only_stops(owner, own):
            tolerances, limits = (
                {name: own[name] for name in names if _is_positive(own.get(name))}
                for names in (TOLERANCES, _LIMITS)
            )
            yield _Part(path and f"{path}__", owner, tolerances, limits)


def _only_stops(owner: Any, own: dict[str, Any]) -> bool:
    if own.keys() & _SIGNS_OF_GROWTH or own.get("early_stopping"):
        return False
    return all(
        kind.__module__.startswith(_SOLVER_MODULES) and kind.__name__ not in _TOL_SHAPES_THE_MODEL
        for kind in type(owner).__mro__
        if kind.__module__.startswith("sklearn.") and "fit" in vars(kind)
    )


def _is_positive(value: Any) -> bool:
    return is_number(value) and value > 0
