"""The link between what an estimator predicts and the X@w + intercept of its objective.

In an estimator's loss p is the prediction, and in an objective's loss it is X@w + intercept. So a
verdict about an estimator needs the link written into the loss.
"""

import copy
from typing import Any

import numpy as np

from orders.fitting import fits
from orders.fitting.containment import run_contained
from orders.fitting.estimator import Estimator, linked, objective_of, written_link
from orders.fitting.fits import FitFailed, read_fit
from orders.frontends import scikit_learn, skglm_and_celer
from orders.support.errors import InputError
from orders.support.isolation import Deadline, Stopped

_ROWS = np.array([[-2.0], [0.5], [3.0]])


class UnknownLink(InputError):
    """Nothing can be said of the loss at the estimator's predictions."""


def with_link(estimator: Estimator, deadline: Deadline) -> Estimator:
    """A copy whose objective has the loss at its predictions. Raises `UnknownLink`."""
    if objective_of(estimator) is None or written_link(estimator):
        return estimator
    why = "its predictions are no known function of X@w + intercept"
    try:
        link = _of_class(estimator.model) or run_contained(lambda: _seen(estimator), deadline)
    except (FitFailed, Stopped) as failure:
        link, why = None, f"its predictions could not be tried, since {failure}"
    if link is None:
        raise UnknownLink(
            f"Stability and 2(ii) are not decided for {estimator.name}: {why}. Check its "
            "objective alone, with a loss in p = X@w + intercept."
        )
    return linked(estimator, link)


def _of_class(model: Any) -> str | None:
    """For a known class, which need not be fitted."""
    if skglm_and_celer.is_assembled(model):
        # Its link depends on its parts and on the release, so predict is asked, on given weights.
        given = copy.copy(model)
        given.coef_, given.intercept_, given.classes_ = np.ones(1), 0.0, np.array([-1, 1])
        return _read(given, _ROWS) if given.datafit else fits.IDENTITY
    if scikit_learn.is_pipeline(model):
        return _of_class(model.steps[-1][1])
    return scikit_learn.link_of(model) or (
        fits.IDENTITY if skglm_and_celer.is_estimator(model) else None
    )


def _read(fitted: Any, X: np.ndarray) -> str | None:
    return fits.inverse_link(fits.before_link(read_fit(fitted, X, ()), X.shape[1]), X)


def _seen(estimator: Estimator) -> str | None:
    from orders.observations.subject import prepare

    subject = prepare(estimator)
    fit = subject.fit(subject.probe.X, subject.probe.y)
    return fits.inverse_link(fit, subject.probe.X) if fit.method else fits.IDENTITY
