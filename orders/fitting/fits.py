"""One fit of a model, read into one form whatever the model's kind."""

import contextlib
import io
import re
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orders.fitting.containment import watched
from orders.fitting.settings import fresh_copy, is_function

_NOT_CONVERGED = re.compile(r"converge|inaccurate|max(imum)?[ _](number of )?iter", re.IGNORECASE)
_ABOUT_VERSIONS = ("FutureWarning", "DeprecationWarning", "PendingDeprecationWarning")
_WRAPPED = ("best_estimator_", "regressor_", "estimator_")


class FitFailed(Exception):
    """The model gave no usable fit. The message is fit to be an `unknown` verdict's reason."""


class Refused(FitFailed):
    """The model raised an exception."""


class Unusable(FitFailed):
    """The model returned NaN, or something of the wrong shape."""


@dataclass(frozen=True, eq=False)
class Fit:
    """What one fit returned.

    Attributes:
        weights: shape (m,) or (m, tasks), such that predict(X) is X @ weights + intercept.
            None for a model without linear weights.
        intercept: shape () or (tasks,). None where the model reports none.
        result: the fitted copy, or what the function returned.
        method: the name of the method that predicts, or None if the weights do.
    """

    weights: np.ndarray | None
    intercept: np.ndarray | None
    result: Any
    method: str | None
    label_shape: tuple[int, ...]
    warnings: tuple[str, ...] = ()

    @property
    def converged(self) -> bool:
        """False if the model warned that it had not. Silence is no guarantee."""
        return not self.convergence_warning

    @property
    def convergence_warning(self) -> str:
        of_this_fit = (each for each in self.warnings if not each.startswith(_ABOUT_VERSIONS))
        return next(filter(_NOT_CONVERGED.search, of_this_fit), "")

    def predict(self, X: Any) -> np.ndarray:
        """Predictions; for a classifier, scores that are positive for the greater label."""
        X = np.array(X, dtype=float)
        if self.weights is not None:
            return X @ self.weights + (0 if self.intercept is None else self.intercept)
        return guarded(lambda: self._call_method(X), X.size)[0]

    def _call_method(self, X: np.ndarray) -> np.ndarray:
        predictions = getattr(self.result, str(self.method))(X.copy())
        if self.method == "predict_proba":
            predictions = 2 * np.asarray(predictions)[:, -1] - 1
        return _array(predictions, (len(X), *self.label_shape), "predictions")


def fit_copy(model: Any, X: Any, y: Any) -> Fit:
    """Fit a fresh copy of the model on copies of the data. Raises `FitFailed`."""
    X, y = np.asarray(X, dtype=float), np.asarray(y)

    def work() -> Fit:
        copy = fresh_copy(model)
        if is_function(copy):
            return _read(copy(X.copy(), y.copy()), X, y.shape[1:])
        returned = copy.fit(X.copy(), y.copy())
        return _read(returned if _is_fitted_model(returned) else copy, X, y.shape[1:])

    fit, warned = guarded(work, X.size)
    return replace(fit, warnings=warned)


def guarded(work: Callable[[], Any], cells: int) -> tuple[Any, tuple[str, ...]]:
    """Run the user's code, collecting what it warns of and dropping what it prints."""
    with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("always")
        try:
            with watched(cells):
                result = work()
        except FitFailed:
            raise
        except (Exception, SystemExit) as error:
            raise Refused(f"it raised {_one_line(error)}") from error
    return result, tuple(dict.fromkeys(_one_line(warning.message) for warning in caught))


def _one_line(problem: object) -> str:
    return textwrap.shorten(f"{type(problem).__name__}: {problem}", 200, placeholder=" ...")


def _is_fitted_model(result: Any) -> bool:
    return hasattr(result, "coef_") or _method(result) is not None


def _method(result: Any) -> str | None:
    scores = ("decision_function", "predict_proba") if hasattr(result, "classes_") else ()
    return next((name for name in (*scores, "predict") if hasattr(result, name)), None)


def _read(result: Any, X: np.ndarray, label_shape: tuple[int, ...]) -> Fit:
    shape = (X.shape[1], *label_shape)
    if not _is_fitted_model(result):
        if hasattr(result, "fit"):
            raise Unusable("it has neither coef_ nor predict after fitting")
        is_pair = (
            isinstance(result, tuple) and len(result) == 2 and np.ndim(result[0]) == len(shape)
        )
        weights = _array(result[0] if is_pair else result, shape, "weights")
        intercept = _intercept(result[1], label_shape) if is_pair else None
        return Fit(weights, intercept, result, None, label_shape)
    opaque = Fit(None, None, result, _method(result), label_shape)
    if hasattr(result, "coef_") and len(getattr(result, "classes_", ())) <= 2:
        weights = _array(np.transpose(result.coef_), shape, "weights")
        stated = getattr(result, "intercept_", None)
        intercept = None if stated is None else _intercept(stated, label_shape)
        linear = replace(opaque, weights=weights, intercept=intercept)
        if opaque.method is None or _predicts_alike(linear, X):
            return linear
    return _through_predictions(opaque, X) if _ends_in_weights(result) else opaque


def _ends_in_weights(result: Any) -> bool:
    if hasattr(result, "steps"):
        return _ends_in_weights(result.steps[-1][1])
    inner = (getattr(result, name) for name in _WRAPPED if hasattr(result, name))
    return hasattr(result, "coef_") or any(map(_ends_in_weights, inner))


def _through_predictions(opaque: Fit, X: np.ndarray) -> Fit:
    """A pipeline's own coef_ is in transformed units: its predictions give the user's."""
    width = X.shape[1]
    try:
        probed = opaque._call_method(np.vstack([np.zeros(width), np.eye(width)]))
        linear = replace(opaque, weights=probed[1:] - probed[0], intercept=np.array(probed[0]))
        return linear if _predicts_alike(linear, X) else opaque
    except Exception:  # The probes may lie outside the domain of a transformer.
        return opaque


def _predicts_alike(linear: Fit, X: np.ndarray) -> bool:
    rows = np.vstack([X[:8], X[0] + np.sqrt(np.arange(2, X.shape[1] + 2))])
    predictions = linear._call_method(rows)
    error = np.abs(linear.predict(rows) - predictions).max()
    return bool(error <= 1e-5 * np.abs(predictions).max() + 1e-12)


def _intercept(value: Any, label_shape: tuple[int, ...]) -> np.ndarray:
    if np.size(value) == 1:
        return np.full(label_shape, _array(value, (), "an intercept"))
    return _array(value, label_shape, "an intercept")


def _array(value: Any, shape: tuple[int, ...], what: str) -> np.ndarray:
    value = value.toarray() if hasattr(value, "toarray") else value
    try:
        if value is None or np.iscomplexobj(value):
            raise TypeError
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise Unusable(f"it returned {type(value).__name__}, not real numbers, as {what}") from None
    if array.squeeze().shape != tuple(size for size in shape if size != 1):
        raise Unusable(f"it returned {what} of the wrong shape: {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise Unusable(f"it returned {what} with NaN or infinity")
    return array.reshape(shape)
