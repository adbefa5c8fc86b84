"""What scikit-learn's linear models minimise, by its user guide and API reference."""

import math
from collections.abc import Callable
from typing import Any

from orders.frontends import formulas
from orders.frontends.formulas import Claim, Settings, look_up, prediction, squares

# Either read below, or without effect on what is minimised.
_UNDERSTOOD = {
    *("C", "alpha", "fit_intercept", "intercept_scaling", "l1_ratio", "loss", "penalty"),
    *("epsilon", "positive", "quantile", "solver"),
    *("copy_X", "dual", "eps", "fit_path", "max_iter", "n_jobs", "precompute", "random_state"),
    *("selection", "solver_options", "tol", "verbose", "warm_start"),
}
# Understood at these values only.
_NEUTRAL: dict[str, list[Any]] = {
    "class_weight": [None],
    "jitter": [None],
    "multi_class": ["ovr", "auto", "deprecated"],
}


def _least_squares(settings: Settings) -> str | None:
    # Its tol discards small singular values, so a large one is a regulariser.
    return squares(settings) if settings.get("tol", 0) <= 1e-4 else None


def _ridge(settings: Settings) -> str:
    return f"{squares(settings)} + alpha*sum_squares(w)"


def _lasso_lars(settings: Settings) -> str | None:
    # Its documentation says that with positive=True it may miss the optimum.
    return None if settings["positive"] else formulas.lasso(settings)


def _multi_task_elastic_net(settings: Settings) -> str:
    penalty = "alpha*l1_ratio*sum(row_norms(w)) + alpha*(1 - l1_ratio)*sum_squares(w)/2"
    return f"{squares(settings)}/(2*n) + {penalty}"


def _poisson(settings: Settings) -> str:
    return f"{formulas.poisson_loss(settings)} + alpha*sum_squares(w)/2"


def _quantile(settings: Settings) -> str:
    p = prediction(settings)
    pinball = f"quantile*pos(y - ({p})) + (1 - quantile)*pos({p} - y)"
    return f"mean({pinball}) + alpha*norm1(w)"


def _penalty(kind: str, penalises_intercept: bool) -> str | None:
    # liblinear fits the intercept as the weight of a constant column, intercept_scaling.
    weight = "intercept/intercept_scaling"
    return {
        "l1": "norm1(w)" + f" + abs({weight})" * penalises_intercept,
        "l2": "sum_squares(w)/2" + f" + ({weight})**2/2" * penalises_intercept,
        "elasticnet": "l1_ratio*norm1(w) + (1 - l1_ratio)*sum_squares(w)/2",
    }.get(kind)


def _logistic(settings: Settings) -> str | None:
    loss = f"sum(log(1 + exp(-y*({prediction(settings)}))))"
    kind = settings.get("penalty", "deprecated")
    if kind is None or settings["C"] == math.inf:
        return loss
    if kind in ("deprecated", "elasticnet"):
        kind = {None: "l2", 0: "l2", 1: "l1"}.get(settings["l1_ratio"], "elasticnet")
    penalty = _penalty(kind, bool(settings["fit_intercept"]) and settings["solver"] == "liblinear")
    return penalty and f"C*{loss} + {penalty}"


def _linear_svc(settings: Settings) -> str | None:
    reduction = {"hinge": "sum", "squared_hinge": "sum_squares"}.get(settings["loss"])
    penalty = _penalty(settings["penalty"], bool(settings["fit_intercept"]))
    loss = f"{reduction}(pos(1 - y*({prediction(settings)})))"
    return reduction and penalty and f"C*{loss} + {penalty}"


def _linear_svr(settings: Settings) -> str | None:
    reductions = {"epsilon_insensitive": "sum", "squared_epsilon_insensitive": "sum_squares"}
    reduction = reductions.get(settings["loss"])
    loss = f"{reduction}(pos(abs({prediction(settings)} - y) - epsilon))"
    return reduction and f"C*{loss} + {_penalty('l2', bool(settings['fit_intercept']))}"


Writer = Callable[[Settings], str | None]
_FIRST_KNOWN: dict[str, Writer] = {
    "sklearn.linear_model.ElasticNet": formulas.elastic_net,
    "sklearn.linear_model.Lasso": formulas.lasso,
    "sklearn.linear_model.LassoLars": _lasso_lars,
    "sklearn.linear_model.LinearRegression": _least_squares,
    "sklearn.linear_model.LogisticRegression": _logistic,
    "sklearn.linear_model.MultiTaskLasso": formulas.multi_task_lasso,
    "sklearn.linear_model.QuantileRegressor": _quantile,
    "sklearn.linear_model.Ridge": _ridge,
    "sklearn.svm.LinearSVC": _linear_svc,
}
_FORMULAS: dict[str, Writer] = {
    **_FIRST_KNOWN,
    "sklearn.linear_model.MultiTaskElasticNet": _multi_task_elastic_net,
    "sklearn.linear_model.PoissonRegressor": _poisson,
    "sklearn.linear_model.RidgeClassifier": _ridge,
    "sklearn.svm.LinearSVR": _linear_svr,
}
_CLASSIFIER_LOSSES = {
    "LinearSVC": "pos(1 - y*p)",
    "LogisticRegression": "log(1 + exp(-y*p))",
    "RidgeClassifier": None,
}


def claim_of(model: Any) -> Claim | None:
    write = look_up(_FORMULAS, model)
    if write is None or not _is_modelled(settings := model.get_params()):
        return None
    formula, name = write(settings), type(model).__name__
    if formula is None:
        return None
    return Claim(formula, settings, name in _CLASSIFIER_LOSSES, _CLASSIFIER_LOSSES.get(name))


def was_always_known(model: Any) -> bool:
    """A suite of axioms written when another class had no objective must not gain tests."""
    return look_up(_FIRST_KNOWN, model) is not None


def _is_modelled(settings: Settings) -> bool:
    has_own_gram_matrix = hasattr(settings.get("precompute"), "shape")
    return not has_own_gram_matrix and all(
        key in _UNDERSTOOD or value in _NEUTRAL.get(key, ()) for key, value in settings.items()
    )
