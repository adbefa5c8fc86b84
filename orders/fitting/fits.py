"""One fit of a model, and the predictions that its weights give."""

import contextlib
import importlib
import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orders.fitting.containment import watched
from orders.fitting.settings import (
    assign,
    copy_of_unfitted,
    is_function,
    rebuilt_with,
    settings_of,
    with_settings,
)

# One fit of a model, read into one form whatever the model's kind.

_NOT_CONVERGED = re.compile(r"converge|inaccurate|max(imum)?[ _](number of )?iter", re.IGNORECASE)
# A clause with one of these gives advice, and does not say how this fit went.
_ADVICE = re.compile(
    r"\b((may|might)(?! (not )?have| be inacc)|can|could(?! not)|should|if|unless"
    r"|converges? well|slow\w*|fast\w*|speeds?|advi[sc]e\w*|recommend\w*|consider"
    r"|guarantee\w*|tip|hint)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\b(did ?n[o']t|has ?n[o']t|failed|reached|exceeded|stopp\w+|achieved|converged|without)\b",
    re.IGNORECASE,
)
_ABOUT_VERSIONS = ("FutureWarning", "DeprecationWarning", "PendingDeprecationWarning")
_WRAPPED = ("best_estimator_", "regressor_", "estimator_")


class FitFailed(Exception):
    """The model gave no usable fit. The message is fit to be an `unknown` verdict's reason."""

    warnings: tuple[str, ...] = ()
    data: "tuple[np.ndarray, np.ndarray, Feed] | None" = None


class Refused(FitFailed):
    """The model raised an exception."""


class Unusable(FitFailed):
    """The model returned NaN, or something of the wrong shape."""


class NotFinite(Unusable):
    """The model returned NaN or infinity."""


@dataclass(frozen=True, eq=False)
class Feed:
    """How the data reach the model.

    Attributes:
        layout: the class in scipy.sparse that X is given as.
        earlier: a data set that the same object is fitted on first.
        as_is: X is left as it is, such as a data frame, and no linear weights are read.
        by_coef: coef_ and intercept_ are read without a look at the predictions.
        convert: makes the X, y and sample_weight that are passed. `form` is its name.
        target: where that passes several targets or classes, the place of y among them, and
            their number.
        settings: those that a user would change to fit in this way, such as warm_start.
        earlier_settings: those that differ during the earlier fit.
    """

    layout: str | None = None
    sample_weight: np.ndarray | None = None
    earlier: tuple[np.ndarray, np.ndarray] | None = None
    as_is: bool = False
    by_coef: bool = False
    convert: Callable[[np.ndarray, np.ndarray], tuple[Any, Any, Any]] | None = None
    form: str | None = None
    target: tuple[int, int] | None = None
    earlier_settings: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None
    offset: np.ndarray | None = None


PLAINLY = Feed()


@dataclass(frozen=True, eq=False)
class Fit:
    """What one fit returned.

    Attributes:
        weights: shape (m,) or (m, tasks), such that predict(X) is X @ weights + intercept.
            None for a model without linear weights.
        intercept: shape () or (tasks,). None where the model reports none.
        result: the fitted copy, or what the function returned.
        method: the name of the method that predicts, or None if the weights do.
        has_link: whether that method passes X @ weights + intercept through a link function.
    """

    weights: np.ndarray | None
    intercept: np.ndarray | None
    result: Any
    method: str | None
    label_shape: tuple[int, ...]
    warnings: tuple[str, ...] = ()
    has_link: bool = False

    @property
    def converged(self) -> bool:
        """False if the model warned that it had not. Silence is no guarantee."""
        return not self.convergence_warning

    @property
    def convergence_warning(self) -> str:
        return next(filter(_reports_no_convergence, self.warnings_on_the_fit), "")

    @property
    def warnings_on_the_fit(self) -> list[str]:
        return [each for each in self.warnings if not each.startswith(_ABOUT_VERSIONS)]

    def predict(self, X: Any) -> np.ndarray:
        """Predictions; for a classifier, scores that are positive for the greater label."""
        X = np.array(X, dtype=float)
        if self.weights is not None:
            return X @ self.weights + (0 if self.intercept is None else self.intercept)
        return self.respond(X)

    def respond(self, X: np.ndarray) -> np.ndarray:
        """What the model's own method gives, which a link function sets apart from the weights'."""
        return guarded(lambda: self._call_method(X), X.size)[0]

    def _call_method(self, X: np.ndarray) -> np.ndarray:
        predictions = getattr(self.result, str(self.method))(X.copy())
        if self.method == "predict_proba":
            predictions = 2 * np.asarray(predictions)[:, -1] - 1
        return _array(predictions, (len(X), *self.label_shape), "predictions")


def _reports_no_convergence(warning: str) -> bool:
    return any(
        _NOT_CONVERGED.search(clause) and (_FAILURE.search(clause) or not _ADVICE.search(clause))
        for clause in re.split(r"[.!;,] ", warning)
    )


def fit_copy(model: Any, X: Any, y: Any, feed: Feed = PLAINLY) -> Fit:
    """Fit a copy of an unfitted model on copies of the data. Raises `FitFailed`."""
    X, y = X if feed.as_is else np.asarray(X, dtype=float), np.asarray(y)

    def work() -> Fit:
        changes = feed.earlier_settings
        chosen = with_settings(model, feed.settings) if feed.settings else model
        copy = rebuilt_with(chosen, changes) if changes else copy_of_unfitted(chosen)
        if feed.earlier:
            with warnings.catch_warnings(action="ignore"):
                _call(copy, *feed.earlier, Feed(convert=feed.convert))
        for key in changes or ():
            assign(copy, key, settings_of(model)[key])
        result = _call(copy, X, y, feed)
        shape = y.shape[1:] if feed.target is None else feed.target[1:]
        unread = Fit(None, None, result, _method(result), shape)
        if feed.as_is:
            return unread
        read = (feed.by_coef and as_stated(unread, X.shape[1])) or read_fit(result, X, shape)
        return read if feed.target is None else _of_one_target(read, feed.target[0])

    try:
        fit, warned = guarded(work, X.size)
    except FitFailed as failure:
        failure.data = X, y, replace(feed, convert=None)  # It must pickle.
        raise
    return replace(fit, warnings=warned)


def _of_one_target(fit: Fit, place: int) -> Fit:
    if fit.weights is None:
        raise Unusable("it has no linear weights for several targets")
    intercept = None if fit.intercept is None else np.array(fit.intercept[place])
    return Fit(fit.weights[:, place], intercept, fit.result, None, ())


def _call(model: Any, X: np.ndarray, y: np.ndarray, feed: Feed) -> Any:
    given, labels, weights = X.copy(), y.copy(), feed.sample_weight
    weights = None if weights is None else weights.copy()
    if feed.convert:
        given, labels, weights = feed.convert(given, labels)
    if feed.layout:
        given = getattr(importlib.import_module("scipy.sparse"), feed.layout)(given)
    extra = {} if weights is None else {"sample_weight": weights}
    if feed.offset is not None:
        extra["offset"] = feed.offset.copy()
    if is_function(model):
        return model(given, labels, **extra)
    returned = model.fit(given, labels, **extra)
    return returned if _is_fitted_model(returned) else model


def guarded(work: Callable[[], Any], cells: int) -> tuple[Any, tuple[str, ...]]:
    """Run the user's code, collecting what it warns of and dropping what it prints."""
    with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("always")
        try:
            with watched(cells):
                result = work()
        except FitFailed as failure:
            failure.warnings = tuple(_one_line(warning.message) for warning in caught)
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


def read_fit(result: Any, X: np.ndarray, label_shape: tuple[int, ...]) -> Fit:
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
    linear = as_stated(opaque, X.shape[1])
    if linear and (opaque.method is None or _predicts_alike(linear, X)):
        return linear
    return _through_predictions(opaque, X) if _ends_in_weights(result) else opaque


def as_stated(fit: Fit, width: int) -> Fit | None:
    """The fit by its coef_ and intercept_, whether or not they give its predictions."""
    classes = len(getattr(fit.result, "classes_", ()))
    if not hasattr(fit.result, "coef_") or (classes > 2 and fit.label_shape != (classes,)):
        return None
    weights = _array(np.transpose(fit.result.coef_), (width, *fit.label_shape), "weights")
    stated = getattr(fit.result, "intercept_", None)
    intercept = None if stated is None else _intercept(stated, fit.label_shape)
    return replace(fit, weights=weights, intercept=intercept)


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
    try:
        with warnings.catch_warnings(action="ignore"):  # These rows are ours, and not the fit's.
            predictions = linear._call_method(rows)
    except NotFinite:  # A link function overflows.
        return False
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
        raise NotFinite(f"it returned {what} with NaN or infinity")
    return array.reshape(shape)


# Generalised linear models: their weights give their predictions through a link function.

IDENTITY = "p"
# What a model predicts, as a formula in p = X@w + intercept.
_INVERSE_LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    IDENTITY: lambda p: p,
    "exp(p)": np.exp,
    "sigmoid(p)": lambda p: 1 / (1 + np.exp(-p)),
    "tanh(p/2)": lambda p: np.tanh(p / 2),  # a logistic probability, as a score from -1 to 1
    "(2*ndtr(p) - 1)": lambda p: np.vectorize(math.erf)(p / math.sqrt(2)),  # a probit one
    "where(p > 0, 1, -1)": lambda p: np.where(p > 0, 1.0, -1.0),
    "softplus(p)": lambda p: np.logaddexp(0, p),
    "(1/p)": np.reciprocal,
    "(p**2)": np.square,
}
_REACHES = (0.01, 0.3, 1.7, 10, 100, 600, 1e4, 1e6, 1e9)  # far enough out to meet a clip


def has_link(fit: Fit, X: np.ndarray) -> bool:
    """Whether coef_ and intercept_ give its predictions through a known link, and not without."""
    try:
        stated = as_stated(fit, X.shape[1]) if fit.method else None
        matches = _matching(stated, X) if stated else []
    except FitFailed:
        return False
    return bool(matches) and IDENTITY not in matches


def before_link(fit: Fit, width: int) -> Fit:
    return replace(as_stated(fit, width) or fit, has_link=True)


def inverse_link(fit: Fit, X: np.ndarray) -> str | None:
    """The one formula that gives its predictions, near the data and far from them, if any does."""
    if fit.weights is None or not fit.weights.any():
        return None
    unit = X / np.abs(X @ fit.weights).max()
    found = _matching(fit, X)
    for reach in _REACHES:
        rows = reach * np.vstack([unit, -unit])
        if "exp(p)" not in found or fit.predict(rows).max() < 700:  # or it overflows
            found = [link for link in _matching(fit, rows) if link in found]
    return found[0] if len(found) == 1 else None


def _matching(fit: Fit, X: np.ndarray) -> list[str]:
    linear, responses = fit.predict(X), fit.respond(X)
    rounding = 1e-6 * min(np.abs(linear).max(), np.abs(responses).max())  # of a float32 model
    with np.errstate(all="ignore"):
        return [
            link
            for link, inverse in _INVERSE_LINKS.items()
            if np.allclose(inverse(linear), responses, rtol=1e-4, atol=rounding + 1e-8)
        ]
