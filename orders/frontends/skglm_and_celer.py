"""The objectives of skglm and celer."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any, NamedTuple

from orders.frontends import accounts
from orders.frontends.accounts import (
    L1,
    L1_AND_L2,
    Account,
    Claim,
    NotModelled,
    Settings,
    accounted,
    free,
    look_up,
    one_of,
    prediction,
)
from orders.support.errors import shorten
from orders.support.rationals import rational

# The penalty of a group Lasso, from the groups as skglm and celer take them.

_MOST_COLUMNS = 64  # Each is named in the formula.


class GroupPenalty(NamedTuple):
    formula: str
    group_size: int = 1
    width: int | None = None


def group_penalty(groups: Any, weights: Any) -> GroupPenalty:
    """`groups` is a size, a list of sizes, or a list of each group's columns."""
    if isinstance(groups, Integral) and weights is None:
        size = int(groups)
        return GroupPenalty(L1 if size == 1 else "alpha*sum(group_norms(w))", size)
    members: Any = [groups] * len(weights) if isinstance(groups, Integral) else groups
    if all(isinstance(each, Integral) for each in members):
        members = [range(*ends) for ends in pairwise(accumulate(members, initial=0))]
    columns = sorted(column for group in members for column in group)
    if columns != list(range(len(columns))) or not all(map(len, members)):
        raise NotModelled(f"groups={shorten(groups)}")
    if len(columns) > _MOST_COLUMNS:
        raise NotModelled(f"listed groups of more than {_MOST_COLUMNS} columns in all")
    factors = [1] * len(members) if weights is None else weights
    terms = [_term(*pair) for pair in zip(members, factors, strict=True)]
    return GroupPenalty(f"alpha*({' + '.join(terms)})", width=len(columns))


def _term(columns: Any, weight: Any) -> str:
    is_member = " or ".join(f"j == {int(column) + 1}" for column in columns)
    norm = f"norm2(where({is_member}, w, 0))"
    return norm if weight == 1 else f"{rational(weight)}*{norm}"


# What the estimators of skglm and celer minimise, by their API references.

Writer = Callable[[Settings], str]

_MCP = "sum(where(abs(w) <= gamma*alpha, alpha*abs(w) - w**2/(2*gamma), gamma*alpha**2/2))"
_SCAD = (
    "sum(where(abs(w) <= alpha, alpha*abs(w), where(abs(w) <= gamma*alpha, "
    "(2*gamma*alpha*abs(w) - w**2 - alpha**2)/(2*(gamma - 1)), alpha**2*(gamma + 1)/2)))"
)


def _quadratic(settings: Settings) -> str:
    return f"{accounts.squares(settings)}/(2*n)"


def _logistic(settings: Settings) -> str:
    return f"mean(log(1 + exp(-y*({prediction(settings)}))))"


def _huber(settings: Settings) -> str:
    return f"mean(huber({prediction(settings)} - y, delta))/2"


def _sparse_logistic(settings: Settings) -> str:
    return f"{_logistic(settings)} + {L1 if settings.get('l1_ratio', 1) == 1 else L1_AND_L2}"


def _mcp(settings: Settings) -> str:
    return f"{_quadratic(settings)} + {_MCP}"


_SOLVING = free("fit_intercept", "max_iter", "tol", "verbose", "warm_start")
_WORKING_SETS = {**_SOLVING, **free("p0"), "ws_strategy": one_of("subdiff", "fixpoint")}
_ANDERSON = _WORKING_SETS | free("max_epochs")
_LASSO = _ANDERSON | free("alpha", "positive")
_UNWEIGHTED = {"weights": one_of(None)}
_CELER = _SOLVING | _UNWEIGHTED | free("alpha", "positive", "max_epochs", "p0", "prune")

ESTIMATORS: dict[str, tuple[Writer, Account]] = {
    "celer.ElasticNet": (accounts.elastic_net, _CELER | free("l1_ratio")),
    "celer.Lasso": (accounts.lasso, _CELER),
    "skglm.ElasticNet": (accounts.elastic_net, _LASSO | free("l1_ratio")),
    "skglm.Lasso": (accounts.lasso, _LASSO),
    "skglm.MCPRegression": (_mcp, _LASSO | _UNWEIGHTED | free("gamma")),
    "skglm.MultiTaskLasso": (accounts.multi_task_lasso, _ANDERSON | free("alpha", "copy_X")),
    "skglm.SparseLogisticRegression": (
        _sparse_logistic,
        _SOLVING | free("alpha", "l1_ratio", "max_epochs"),
    ),
    "skglm.WeightedLasso": (accounts.lasso, _LASSO | _UNWEIGHTED),
}
_GROUPED = free("alpha", "groups", "weights")
GROUP_LASSOS: dict[str, Account] = {
    "celer.GroupLasso": _SOLVING | _GROUPED | free("max_epochs", "p0", "prune"),
    "skglm.GroupLasso": _LASSO | _GROUPED,
}
ASSEMBLED = {"skglm.GeneralizedLinearEstimator": free("datafit", "penalty", "solver")}
_GROUPS = free("grp_ptr", "grp_indices")
DATAFITS: dict[str, tuple[Writer, Account]] = {
    "skglm.datafits.Gamma": (accounts.gamma_loss, {}),
    "skglm.datafits.Huber": (_huber, free("delta")),
    "skglm.datafits.Logistic": (_logistic, {}),
    "skglm.datafits.LogisticGroup": (_logistic, _GROUPS),
    "skglm.datafits.Poisson": (accounts.poisson_loss, {}),
    "skglm.datafits.Quadratic": (_quadratic, {}),
    "skglm.datafits.QuadraticGroup": (_quadratic, _GROUPS),
}
_LABEL_RANGES: dict[Writer, str] = {accounts.gamma_loss: "y>0", accounts.poisson_loss: "y>=0"}
PENALTIES: dict[str, tuple[str, Account]] = {
    "skglm.penalties.L0_5": ("alpha*sum(sqrt(abs(w)))", free("alpha")),
    "skglm.penalties.L1": (L1, free("alpha", "positive")),
    "skglm.penalties.L1_plus_L2": (L1_AND_L2, free("alpha", "l1_ratio", "positive")),
    "skglm.penalties.L2": ("alpha*sum_squares(w)/2", free("alpha")),
    "skglm.penalties.L2_3": ("alpha*sum(abs(w)**(2/3))", free("alpha")),
    "skglm.penalties.LogSumPenalty": ("alpha*sum(log(1 + abs(w)/eps))", free("alpha", "eps")),
    "skglm.penalties.MCPenalty": (_MCP, free("alpha", "gamma", "positive")),
    "skglm.penalties.SCAD": (_SCAD, free("alpha", "gamma")),
    "skglm.penalties.WeightedGroupL2": ("", _GROUPS | free("alpha", "weights", "positive")),
}
SOLVERS: dict[str, Account] = {
    "skglm.solvers.AndersonCD": _ANDERSON,
    "skglm.solvers.FISTA": {
        **free("max_iter", "tol", "verbose"),
        "opt_strategy": one_of("subdiff"),
    },
    "skglm.solvers.GroupBCD": _ANDERSON,
    "skglm.solvers.ProxNewton": _WORKING_SETS | free("max_pn_iter"),
}


def claim_of(model: Any) -> Claim | None:
    """None for another class. Raises `NotModelled`."""
    if account := look_up(ASSEMBLED, model):
        return _assembled(**accounted(model, account))
    if account := look_up(GROUP_LASSOS, model):
        settings = accounted(model, account)
        term, size, width = group_penalty(settings["groups"], settings["weights"])
        return Claim(f"{_quadratic(settings)} + {term}", settings, group_size=size, width=width)
    if (known := look_up(ESTIMATORS, model)) is None:
        return None
    write, settings = known[0], accounted(model, known[1])
    return Claim(write(settings), settings, write is _sparse_logistic)


def is_estimator(model: Any) -> bool:
    return look_up(ESTIMATORS | GROUP_LASSOS, model) is not None


def is_assembled(model: Any) -> bool:
    """From a datafit of skglm's own."""
    if look_up(ASSEMBLED, model) is None:
        return False
    return model.datafit is None or look_up(DATAFITS, model.datafit) is not None


def _assembled(datafit: Any, penalty: Any, solver: Any) -> Claim:
    """A part left out is Quadratic(), L1(1.0) or AndersonCD(), which fits an intercept."""
    write, of_datafit = (_quadratic, {}) if datafit is None else _part("datafit", datafit, DATAFITS)
    term, of_penalty = (L1, {}) if penalty is None else _part("penalty", penalty, PENALTIES)
    has_intercept = solver is None or _fits_intercept(solver)
    settings = {"alpha": 1, "fit_intercept": has_intercept, **of_datafit, **of_penalty}
    groups, width = _groups(of_penalty), None
    if groups != _groups(of_datafit):
        raise NotModelled("a datafit and a penalty whose groups differ")
    if groups:
        term, _, width = group_penalty(groups, of_penalty["weights"])
    formula, labels = f"{write(settings)} + {term}", _LABEL_RANGES.get(write)
    return Claim(formula, settings, write is _logistic, label_range=labels, width=width)


def _groups(settings: Settings) -> list[list[int]]:
    ends = pairwise(settings.get("grp_ptr", ()))
    return [list(settings["grp_indices"][start:stop]) for start, stop in ends]


def _part(role: str, part: Any, table: dict[str, Any]) -> tuple[Any, Settings]:
    if (known := look_up(table, part)) is None:
        raise NotModelled(f"the {role} {type(part).__name__}")
    return known[0], accounted(part, known[1])


def _fits_intercept(solver: Any) -> bool:
    """A solver of the user's own is held to the datafit and penalty that it is handed."""
    accounted(solver, look_up(SOLVERS, solver) or _ANDERSON)
    if getattr(solver, "fit_intercept", None) is None:
        raise NotModelled(f"the solver {type(solver).__name__}")
    return bool(solver.fit_intercept)
