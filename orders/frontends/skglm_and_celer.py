"""What the estimators of skglm and celer minimise, by their API references."""

from collections.abc import Callable
from typing import Any

from orders.frontends import formulas
from orders.frontends.formulas import L1, L1_AND_L2, Claim, Settings, look_up, prediction

Writer = Callable[[Settings], str]

# Either read below, or without effect on what is minimised.
_UNDERSTOOD = {
    *("alpha", "fit_intercept", "gamma", "l1_ratio", "positive"),
    *("copy_X", "max_epochs", "max_iter", "p0", "prune", "tol", "verbose", "warm_start"),
    "ws_strategy",
}
_MCP = "sum(where(abs(w) <= gamma*alpha, alpha*abs(w) - w**2/(2*gamma), gamma*alpha**2/2))"
_SCAD = (
    "sum(where(abs(w) <= alpha, alpha*abs(w), where(abs(w) <= gamma*alpha, "
    "(2*gamma*alpha*abs(w) - w**2 - alpha**2)/(2*(gamma - 1)), alpha**2*(gamma + 1)/2)))"
)


def _quadratic(settings: Settings) -> str:
    return f"{formulas.squares(settings)}/(2*n)"


def _logistic(settings: Settings) -> str:
    return f"mean(log(1 + exp(-y*({prediction(settings)}))))"


def _huber(settings: Settings) -> str:
    return f"mean(huber({prediction(settings)} - y, delta))/2"


def _gamma(settings: Settings) -> str:
    p = prediction(settings)
    return f"mean({p} + y*exp(-({p})))"


def _sparse_logistic(settings: Settings) -> str:
    return f"{_logistic(settings)} + {L1 if settings.get('l1_ratio', 1) == 1 else L1_AND_L2}"


_ESTIMATORS: dict[str, Writer] = {
    "celer.ElasticNet": formulas.elastic_net,
    "celer.Lasso": formulas.lasso,
    "celer.MultiTaskLasso": formulas.multi_task_lasso,
    "skglm.ElasticNet": formulas.elastic_net,
    "skglm.Lasso": formulas.lasso,
    "skglm.MCPRegression": lambda settings: f"{_quadratic(settings)} + {_MCP}",
    "skglm.MultiTaskLasso": formulas.multi_task_lasso,
    "skglm.SparseLogisticRegression": _sparse_logistic,
    "skglm.WeightedLasso": formulas.lasso,
}
_DATAFITS: dict[str, Writer] = {
    "skglm.datafits.Gamma": _gamma,
    "skglm.datafits.Huber": _huber,
    "skglm.datafits.Logistic": _logistic,
    "skglm.datafits.Poisson": formulas.poisson_loss,
    "skglm.datafits.Quadratic": _quadratic,
}
_PENALTIES = {
    "skglm.penalties.L0_5": "alpha*sum(sqrt(abs(w)))",
    "skglm.penalties.L1": L1,
    "skglm.penalties.L1_plus_L2": L1_AND_L2,
    "skglm.penalties.L2": "alpha*sum_squares(w)/2",
    "skglm.penalties.L2_3": "alpha*sum(abs(w)**(2/3))",
    "skglm.penalties.LogSumPenalty": "alpha*sum(log(1 + abs(w)/eps))",
    "skglm.penalties.MCPenalty": _MCP,
    "skglm.penalties.SCAD": _SCAD,
}


def claim_of(model: Any) -> Claim | None:
    if look_up({"skglm.GeneralizedLinearEstimator": True}, model):
        return _assembled(model)
    write = look_up(_ESTIMATORS, model)
    if write is None:
        return None
    settings = model.get_params()
    if any(value is not None for key, value in settings.items() if key not in _UNDERSTOOD):
        return None  # such as a weight for each feature
    return Claim(write(settings), settings, write is _sparse_logistic)


def _assembled(model: Any) -> Claim | None:
    """A part left out is Quadratic(), L1(1.0) or AndersonCD(), which fits an intercept."""
    write = _quadratic if model.datafit is None else look_up(_DATAFITS, model.datafit)
    penalty = L1 if model.penalty is None else look_up(_PENALTIES, model.penalty)
    has_intercept = model.solver is None or getattr(model.solver, "fit_intercept", None)
    if write is None or penalty is None or has_intercept is None:
        return None
    settings = {"alpha": 1, "fit_intercept": has_intercept}
    for part in (model.datafit, model.penalty):
        settings |= getattr(part, "__dict__", {})
    return Claim(f"{write(settings)} + {penalty}", settings, write is _logistic)
