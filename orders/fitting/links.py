"""Generalised linear models: their weights give their predictions through a link function."""

import math
from dataclasses import replace

import numpy as np

from orders.fitting.fits import Fit, FitFailed, as_stated

_INVERSE_LINKS = (
    np.exp,
    lambda p: 1 / (1 + np.exp(-p)),
    lambda p: np.tanh(p / 2),  # a logistic probability, as a score from -1 to 1
    lambda p: np.vectorize(math.erf)(p / math.sqrt(2)),  # a probit one, likewise
    lambda p: np.where(p > 0, 1.0, -1.0),
    lambda p: np.logaddexp(0, p),
    np.reciprocal,
    np.square,
)


def has_link(fit: Fit, X: np.ndarray) -> bool:
    """Whether coef_ and intercept_ give its predictions through a known link, and not without."""
    try:
        stated = as_stated(fit, X.shape[1]) if fit.method else None
        if stated is None:
            return False
        linear, responses = stated.predict(X), stated.respond(X)
    except FitFailed:
        return False
    with np.errstate(all="ignore"):
        matches = [np.allclose(inverse(linear), responses) for inverse in _INVERSE_LINKS]
    return any(matches) and not np.allclose(linear, responses)


def before_link(fit: Fit, width: int) -> Fit:
    return replace(as_stated(fit, width) or fit, has_link=True)
