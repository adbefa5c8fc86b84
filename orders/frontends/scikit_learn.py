"""What scikit-learn's linear models minimise, by its user guide and API reference."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from orders.formula.syntax import with_names_replaced
from orders.frontends import accounts
from orders.frontends.accounts import (
    L1,
    L1_AND_L2,
    SIGNED,
    Account,
    Claim,
    NotModelled,
    Settings,
    accounted,
    at_most,
    class_weights,
    free,
    in_labels,
    look_up,
    one_of,
    prediction,
    squares,
)

# The default of a setting that is on its way out, and then has no effect.
_UNSET = "deprecated"


def _ridge(settings: Settings) -> str:
    return f"{squares(settings)} + alpha*sum_squares(w)"


def _over_rows(term: str, settings: Settings, *, is_squared: bool = False) -> str:
    """A classifier's loss, from one row's for the labels -1 and 1.

    A class's weight multiplies its rows' losses. The solvers that divide by the sum of the weights
    divide the penalty by it too, which leaves the optimum where it was.
    """
    term = in_labels(term, settings["labels"])
    weights = class_weights(settings.get("class_weight"), settings["labels"])
    if weights is None:
        return f"{'sum_squares' if is_squared else 'sum'}({term})"
    term = f"({term})**2" if is_squared else term
    return f"sum(where(y > 0, {weights[1]}, {weights[0]})*{term})"


def _ridge_classifier(settings: Settings) -> str:
    loss = _over_rows(f"{prediction(settings)} - y", settings, is_squared=True)
    return f"{loss} + alpha*sum_squares(w)"


def _multi_task_elastic_net(settings: Settings) -> str:
    penalty = "alpha*l1_ratio*sum(row_norms(w)) + alpha*(1 - l1_ratio)*sum_squares(w)/2"
    return f"{squares(settings)}/(2*n) + {penalty}"


def _glm_penalty(settings: Settings) -> str:
    penalties = {0: "alpha*sum_squares(w)/2", 1: L1}
    return penalties.get(settings.get("l1_ratio", 0), L1_AND_L2)  # l1_ratio came in 1.10


def _poisson(settings: Settings) -> str:
    return f"{accounts.poisson_loss(settings)} + {_glm_penalty(settings)}"


def _gamma(settings: Settings) -> str:
    return f"{accounts.gamma_loss(settings)} + {_glm_penalty(settings)}"


def _quantile(settings: Settings) -> str:
    p = prediction(settings)
    pinball = f"quantile*pos(y - ({p})) + (1 - quantile)*pos({p} - y)"
    return f"mean({pinball}) + alpha*norm1(w)"


def _penalty(kind: str, settings: Settings, *, by_liblinear: bool) -> str:
    # liblinear fits the intercept as the weight of a constant column, intercept_scaling.
    penalises_intercept = by_liblinear and bool(settings["fit_intercept"])
    is_scaled = settings.get("intercept_scaling", _UNSET) != _UNSET
    weight = "intercept/intercept_scaling" if is_scaled else "intercept"
    return {
        "l1": f"norm1(w) + abs({weight})" if penalises_intercept else "norm1(w)",
        "l2": f"sum_squares(w)/2 + ({weight})**2/2" if penalises_intercept else "sum_squares(w)/2",
        "elasticnet": "l1_ratio*norm1(w) + (1 - l1_ratio)*sum_squares(w)/2",
    }[kind]


def _log_loss(settings: Settings) -> str:
    p = prediction(settings)
    if not settings["classes"]:
        return _over_rows(f"log(1 + exp(-y*({p})))", settings)
    for name, value in (("solver", "liblinear"), ("multi_class", "ovr")):
        if settings.get(name) == value:
            raise NotModelled(f"{name}={value!r}, which fits no multinomial model")
    # As in `_over_rows`, the sum of the rows' weights divides both the loss and the penalty.
    if weights := class_weights(settings["class_weight"], [*map(str, range(settings["classes"]))]):
        listed = f"torch.tensor([{', '.join(weights)}])"
        return f"F.cross_entropy({p}, y, weight={listed}, reduction='sum')"
    return f"sum(log_sum_exp({p}, axis=1) - sum(y*({p}), axis=1))"


def _logistic(settings: Settings) -> str:
    """From 1.8 l1_ratio replaces `penalty`, and from 1.10 alpha replaces 1/C."""
    loss = _log_loss(settings)
    kind = settings.get("penalty", _UNSET)
    C, alpha = settings.get("C", _UNSET), settings.get("alpha")
    if C != _UNSET and alpha not in (None, 1):
        raise NotModelled("both C and alpha")
    if kind is None or math.inf == C or alpha == 0:
        return loss
    if kind in (_UNSET, "elasticnet"):
        kind = {None: "l2", 0: "l2", 1: "l1"}.get(settings["l1_ratio"], "elasticnet")
    penalty = _penalty(kind, settings, by_liblinear=settings["solver"] == "liblinear")
    return f"{loss} + alpha*({penalty})" if C == _UNSET else f"C*{loss} + {penalty}"


def _linear_svc(settings: Settings) -> str:
    hinge = f"pos(1 - y*({prediction(settings)}))"
    loss = _over_rows(hinge, settings, is_squared=settings["loss"] != "hinge")
    return f"C*{loss} + {_penalty(settings['penalty'], settings, by_liblinear=True)}"


def _linear_svr(settings: Settings) -> str:
    reduction = "sum" if settings["loss"] == "epsilon_insensitive" else "sum_squares"
    loss = f"{reduction}(pos(abs({prediction(settings)} - y) - epsilon))"
    return f"C*{loss} + {_penalty('l2', settings, by_liblinear=True)}"


def _kernel_ridge(settings: Settings) -> str:
    return "sum_squares(X@w - y) + alpha*sum_squares(w)"


def _svc(settings: Settings) -> str:
    return f"C*{_over_rows('pos(1 - y*(X@w + intercept))', settings)} + sum_squares(w)/2"


def _svr(settings: Settings) -> str:
    return "C*sum(pos(abs(X@w + intercept - y) - epsilon)) + sum_squares(w)/2"


def _as_chosen(write: Callable[[Settings], str]) -> Callable[[Settings], str]:
    """After cross-validation, it refits on all rows with the penalty that it reports."""
    chosen = {"alpha": "alpha_", "l1_ratio": "l1_ratio_"}
    return lambda settings: with_names_replaced(write({**settings, "l1_ratio": None}), chosen)


# Solvers are listed by name, since a new one may have a penalty of its own, as liblinear has.
_NEWTON = ("newton-cd", "newton-cd-gram", "newton-cg", "newton-cholesky")
_WEIGHTED = free("class_weight")  # `class_weights` refuses what it cannot write
_NO_OWN_GRAM_MATRIX = {"precompute": one_of(True, False, "auto")}

_MULTI_TASK_LASSO = {
    **free("alpha", "fit_intercept", "copy_X", "max_iter", "random_state", "tol", "warm_start"),
    "selection": one_of("cyclic", "random"),
}
_LASSO = {**_MULTI_TASK_LASSO, **free("positive"), **_NO_OWN_GRAM_MATRIX}
_LASSO_CV = {
    **free("fit_intercept", "positive", "copy_X", "max_iter", "random_state", "tol"),
    **free("alphas", "cv", "eps", "n_alphas", "n_jobs", "verbose"),
    **_NO_OWN_GRAM_MATRIX,
    "selection": one_of("cyclic", "random"),
}
_RIDGE_CV = {
    **free("alphas", "cv", "fit_intercept", "gcv_mode", "scoring"),
    **free("store_cv_results", "store_cv_values"),
    "alpha_per_target": one_of(False),
}
_LASSO_LARS = {
    **free("alpha", "fit_intercept", "copy_X", "fit_path", "max_iter", "random_state", "verbose"),
    **_NO_OWN_GRAM_MATRIX,
    "eps": at_most(1e-4),  # a floor on the Cholesky factor's diagonal, so a large one regularises
    "jitter": one_of(None),
    "positive": one_of(False),  # Its documentation says that it may then miss the optimum.
}
_LEAST_SQUARES = {
    **free("fit_intercept", "positive", "copy_X", "n_jobs"),
    "tol": at_most(1e-4),  # It discards small singular values, so a large one regularises.
}
_LOGISTIC = {
    **free("C", "alpha", "fit_intercept", "intercept_scaling", "l1_ratio"),
    **free("dual", "max_iter", "n_jobs", "random_state", "tol", "verbose", "warm_start"),
    **_WEIGHTED,
    "multi_class": one_of("ovr", "auto", _UNSET),
    "penalty": one_of("l1", "l2", "elasticnet", None, _UNSET),
    "solver": one_of("auto", "lbfgs", "liblinear", "sag", "saga", *_NEWTON),
}
_GLM = {
    **free("alpha", "fit_intercept", "l1_ratio", "max_iter", "tol", "verbose", "warm_start"),
    "solver": one_of("auto", "lbfgs", *_NEWTON),
}
_QUANTILE = {
    **free("alpha", "fit_intercept", "quantile", "solver_options"),
    "solver": one_of("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex"),
}
_RIDGE = {
    **free("alpha", "fit_intercept", "positive", "copy_X", "max_iter", "random_state", "tol"),
    "solver": one_of("auto", "cholesky", "lbfgs", "lsqr", "sag", "saga", "sparse_cg", "svd"),
}
_LIBLINEAR = {
    **free("C", "fit_intercept", "intercept_scaling"),
    **free("dual", "max_iter", "random_state", "tol", "verbose"),
}
_LINEAR_SVC = {
    **_LIBLINEAR,
    **_WEIGHTED,
    "loss": one_of("hinge", "squared_hinge"),
    "multi_class": one_of("ovr"),
    "penalty": one_of("l1", "l2"),
}
_LINEAR_SVR = {
    **_LIBLINEAR,
    **free("epsilon"),
    "loss": one_of("epsilon_insensitive", "squared_epsilon_insensitive"),
}
# These sum their loss, so all that can be proved of them is a family, which needs a linear kernel.
_LINEAR_KERNEL = {"kernel": one_of("linear"), **free("coef0", "degree", "gamma")}
_KERNEL_RIDGE = {**_LINEAR_KERNEL, **free("alpha"), "kernel_params": one_of(None)}
_LIBSVM = {**_LINEAR_KERNEL, **free("C", "cache_size", "max_iter", "shrinking", "tol", "verbose")}
_SVC = {
    **_LIBSVM,
    **_WEIGHTED,
    **free("break_ties", "decision_function_shape", "random_state"),
    "probability": one_of(False, _UNSET),
}


class Known(NamedTuple):
    write: Callable[[Settings], str]
    account: Account
    is_classifier: bool = False
    loss: str | None = None
    label_range: str | None = None
    link: str = "p"  # what it predicts from p = X@w + intercept


CLASSES = {
    "sklearn.linear_model.ElasticNet": Known(accounts.elastic_net, _LASSO | free("l1_ratio")),
    "sklearn.linear_model.Lasso": Known(accounts.lasso, _LASSO),
    "sklearn.linear_model.LassoLars": Known(accounts.lasso, _LASSO_LARS),
    "sklearn.linear_model.LinearRegression": Known(squares, _LEAST_SQUARES),
    "sklearn.linear_model.LogisticRegression": Known(
        _logistic, _LOGISTIC, True, "log(1 + exp(-y*p))"
    ),
    "sklearn.linear_model.MultiTaskLasso": Known(accounts.multi_task_lasso, _MULTI_TASK_LASSO),
    "sklearn.linear_model.QuantileRegressor": Known(_quantile, _QUANTILE),
    "sklearn.linear_model.Ridge": Known(_ridge, _RIDGE),
    "sklearn.svm.LinearSVC": Known(_linear_svc, _LINEAR_SVC, True, "pos(1 - y*p)"),
    "sklearn.linear_model.MultiTaskElasticNet": Known(
        _multi_task_elastic_net, _MULTI_TASK_LASSO | free("l1_ratio")
    ),
    "sklearn.linear_model.ElasticNetCV": Known(
        _as_chosen(accounts.elastic_net), _LASSO_CV | free("l1_ratio")
    ),
    "sklearn.linear_model.LassoCV": Known(_as_chosen(accounts.lasso), _LASSO_CV),
    "sklearn.linear_model.RidgeCV": Known(_as_chosen(_ridge), _RIDGE_CV),
    "sklearn.linear_model.GammaRegressor": Known(_gamma, _GLM, label_range="y>0", link="exp(p)"),
    "sklearn.linear_model.PoissonRegressor": Known(
        _poisson, _GLM, label_range="y>=0", link="exp(p)"
    ),
    "sklearn.linear_model.RidgeClassifier": Known(_ridge_classifier, _RIDGE | _WEIGHTED, True),
    "sklearn.svm.LinearSVR": Known(_linear_svr, _LINEAR_SVR),
    "sklearn.kernel_ridge.KernelRidge": Known(_kernel_ridge, _KERNEL_RIDGE),
    "sklearn.svm.SVC": Known(_svc, _SVC, True, "pos(1 - y*p)"),
    "sklearn.svm.SVR": Known(_svr, _LIBSVM | free("epsilon")),
}


def claim_of(
    model: Any, labels: tuple[str, ...] = SIGNED, classes: int | None = None
) -> Claim | None:
    """None for another class. `labels` or `classes` are a classifier's. Raises `NotModelled`."""
    known = look_up(CLASSES, model)
    if known is None:
        return None
    settings = accounted(model, known.account)
    if classes and known.write is not _logistic:
        raise NotModelled(f"{classes} classes")
    formula = known.write({**settings, "labels": labels, "classes": classes})
    if classes or not known.is_classifier:
        return Claim(formula, settings, label_range=known.label_range)
    loss = known.loss if labels == SIGNED else in_labels(known.loss or "abs(y - p)", labels)
    return Claim(formula, settings, True, loss)


def loss_of(model: Any) -> str | None:
    """The loss that scores this class on labels -1 and 1, whatever its settings."""
    known = look_up(CLASSES, model)
    return known and known.loss


def link_of(model: Any) -> str | None:
    known = look_up(CLASSES, model)
    return known and known.link


def is_pipeline(model: Any) -> bool:
    return bool(look_up({"sklearn.pipeline.Pipeline": True}, model))
