"""What scikit-learn's linear models minimise, by its user guide and API reference.

Only these exact classes, with settings that are modelled here, get an objective. A classifier's is
for two classes, labelled -1 and 1.
"""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

from orders.objective import Objective
from orders.support.errors import InputError
from orders.support.rationals import is_number

ParameterValues = Mapping[str, Any]

# Either read below, or without effect on what is minimised.
_UNDERSTOOD = {
    *("C", "alpha", "fit_intercept", "intercept_scaling", "l1_ratio", "loss", "penalty"),
    *("positive", "quantile", "solver"),
    *("copy_X", "dual", "eps", "fit_path", "max_iter", "n_jobs", "precompute", "random_state"),
    *("selection", "solver_options", "tol", "verbose", "warm_start"),
}
# Understood at these values only.
_NEUTRAL: dict[str, list[Any]] = {
    "class_weight": [None],
    "jitter": [None],
    "multi_class": ["ovr", "auto", "deprecated"],
}


def _prediction(settings: ParameterValues) -> str:
    return "X@w + intercept" if settings["fit_intercept"] else "X@w"


def _squares(settings: ParameterValues) -> str:
    return f"sum_squares({_prediction(settings)} - y)"


def _least_squares(settings: ParameterValues) -> str | None:
    # Its tol discards small singular values, so a large one is a regulariser.
    return _squares(settings) if settings.get("tol", 0) <= 1e-4 else None


def _ridge(settings: ParameterValues) -> str:
    return f"{_squares(settings)} + alpha*sum_squares(w)"


def _lasso(settings: ParameterValues) -> str:
    return f"{_squares(settings)}/(2*n) + alpha*norm1(w)"


def _lasso_lars(settings: ParameterValues) -> str | None:
    # Its documentation says that with positive=True it may miss the optimum.
    return None if settings["positive"] else _lasso(settings)


def _elastic_net(settings: ParameterValues) -> str:
    if settings["l1_ratio"] == 1:
        return _lasso(settings)
    penalty = "alpha*l1_ratio*norm1(w) + alpha*(1 - l1_ratio)*sum_squares(w)/2"
    return f"{_squares(settings)}/(2*n) + {penalty}"


def _multi_task_lasso(settings: ParameterValues) -> str:
    return f"{_squares(settings)}/(2*n) + alpha*sum(row_norms(w))"


def _quantile(settings: ParameterValues) -> str:
    p = _prediction(settings)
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


def _logistic(settings: ParameterValues) -> str | None:
    loss = f"sum(log(1 + exp(-y*({_prediction(settings)}))))"
    kind = settings.get("penalty", "deprecated")
    if kind is None or settings["C"] == math.inf:
        return loss
    if kind in ("deprecated", "elasticnet"):
        kind = {None: "l2", 0: "l2", 1: "l1"}.get(settings["l1_ratio"], "elasticnet")
    penalty = _penalty(kind, bool(settings["fit_intercept"]) and settings["solver"] == "liblinear")
    return penalty and f"C*{loss} + {penalty}"


def _linear_svc(settings: ParameterValues) -> str | None:
    reduction = {"hinge": "sum", "squared_hinge": "sum_squares"}.get(settings["loss"])
    penalty = _penalty(settings["penalty"], bool(settings["fit_intercept"]))
    loss = f"{reduction}(pos(1 - y*({_prediction(settings)})))"
    return reduction and penalty and f"C*{loss} + {penalty}"


_FORMULAS: dict[str, Callable[[ParameterValues], str | None]] = {
    "linear_model.ElasticNet": _elastic_net,
    "linear_model.Lasso": _lasso,
    "linear_model.LassoLars": _lasso_lars,
    "linear_model.LinearRegression": _least_squares,
    "linear_model.LogisticRegression": _logistic,
    "linear_model.MultiTaskLasso": _multi_task_lasso,
    "linear_model.QuantileRegressor": _quantile,
    "linear_model.Ridge": _ridge,
    "svm.LinearSVC": _linear_svc,
}
_CLASSIFIER_LOSSES = {"LogisticRegression": "log(1 + exp(-y*p))", "LinearSVC": "pos(1 - y*p)"}


def known_objective(
    model: Any, name: str, tasks: int, labels: tuple[str, ...] | None = None
) -> Objective | None:
    write_formula = _formula_writer(type(model))
    if write_formula is None:
        return None
    settings = model.get_params()
    loss = _CLASSIFIER_LOSSES.get(type(model).__name__)
    if loss and labels not in (None, ("-1", "1")):
        return None
    try:
        formula = write_formula(settings) if _is_modelled(settings) else None
        if formula is None:
            return None
        return Objective(
            formula,
            name=name,
            params={key: value for key, value in settings.items() if is_number(value)},
            subject_to=["w >= 0"] if settings.get("positive") else None,
            loss=loss,
            labels=(-1, 1) if loss else None,
            tasks=tasks,
        )
    except (InputError, TypeError):  # A setting that is no plain number, such as an alpha a task.
        return None


def _formula_writer(kind: type) -> Callable[[ParameterValues], str | None] | None:
    for path, write_formula in _FORMULAS.items():
        module, _, name = path.partition(".")
        if getattr(sys.modules.get(f"sklearn.{module}"), name, None) is kind:
            return write_formula
    return None


def _is_modelled(settings: ParameterValues) -> bool:
    has_own_gram_matrix = hasattr(settings.get("precompute"), "shape")
    return not has_own_gram_matrix and all(
        key in _UNDERSTOOD or value in _NEUTRAL.get(key, ()) for key, value in settings.items()
    )
