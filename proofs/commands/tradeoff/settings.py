"""The settings that `tradeoff` compares: those of a sweep, or a Lasso with a growing l2 term."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from orders.fitting import settings
from orders.fitting.estimator import Estimator, objective_of
from orders.fitting.loading import load_all
from orders.fitting.options import Options
from orders.fitting.solver import Solver, as_solver
from orders.objective import Objective
from orders.support.errors import InputError, require, shorten
from orders.support.isolation import Deadline

Sweep = Mapping[str, Any] | Iterable[str]

_MOST_SETTINGS = 1000
# Beside half the mean squared error, as shares of a column's variance.
_L2_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1, 3)


class Setting(NamedTuple):
    """`series` numbers the algorithm that it comes from, and `varied` is what sets it apart."""

    solver: Solver
    series: int
    varied: dict[str, str]


def read_sweep(sweep: Sweep | None) -> dict[str, list[str]]:
    pairs = list(sweep.items()) if isinstance(sweep, Mapping) else list(map(_split, _listed(sweep)))
    values = {str(name): [str(each).strip() for each in _listed(given)] for name, given in pairs}
    if len(values) < len(pairs):
        raise InputError("A parameter is in --sweep twice. List all its values once.")
    for name in [name for name in values if not (values[name] and all(values[name]))]:
        raise InputError(f"The sweep of {shorten(name)} lacks a value. Write alpha=0.1,0.3,1.")
    if prod(map(len, values.values())) > _MOST_SETTINGS:
        raise InputError(f"The sweep has over {_MOST_SETTINGS:,} settings. Give fewer values.")
    return values


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _split(statement: Any) -> tuple[str, list[str]]:
    name, equals, values = str(statement).partition("=")
    if not (equals and name.strip().isidentifier()):
        raise InputError(f"Cannot read the sweep {shorten(statement)}. Write alpha=0.1,0.3,1.")
    return name.strip(), values.split(",")


def swept(
    algorithms: Sequence[Any], options: Options, sweep: dict[str, list[str]], deadline: Deadline
) -> list[Setting]:
    """Every combination, for each algorithm of the parameters that it has."""
    given = options.without(sweep).params
    fixed = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else list(given)
    found: dict[tuple[int, str], Setting] = {}
    for values in product(*sweep.values()):
        chosen = dict(zip(sweep, values, strict=True))
        params = [*fixed, *(f"{name}={value}" for name, value in chosen.items())]
        loaded = load_all(algorithms, replace(options, params=params or ()), deadline)
        for series, algorithm in enumerate(loaded):
            varied = {name: value for name, value in chosen.items() if _has(algorithm, name)}
            found.setdefault((series, repr(varied)), Setting(as_solver(algorithm), series, varied))
    return sorted(found.values(), key=lambda setting: setting.series)


def _has(algorithm: Objective | Estimator, name: str) -> bool:
    claim = objective_of(algorithm)
    return name in getattr(algorithm, "settings", ()) or bool(claim and name in claim.params)


def with_growing_l2(setting: Setting, X: np.ndarray) -> list[Setting]:
    """The setting and, if it is a Lasso, elastic nets with the same l1 term."""
    algorithm = setting.solver.algorithm
    # What a pipeline's last step sees is not known, and is most often standardised.
    is_piped = hasattr(getattr(algorithm, "model", None), "steps")
    variance = 1.0 if is_piped else float(np.median(X.var(axis=0))) or 1.0
    strengths = [strength * _rounded(variance) for strength in _L2_STRENGTHS]
    if isinstance(algorithm, Estimator) and _last_lasso(algorithm) is not None:
        nets = [(l2, _elastic_net(algorithm, l2)) for l2 in strengths]
    else:
        nets = _formulas(algorithm, strengths, X.shape)
    added = [Setting(Solver(net), setting.series, {"l2": f"{l2:g}"}) for l2, net in nets]
    return [setting._replace(varied={"l2": "0"}), *added] if added else [setting]


def _rounded(value: float) -> float:
    return float(10 ** np.round(np.log10(value)))


def _last_lasso(estimator: Estimator) -> Any:
    last = estimator.model.steps[-1][1] if hasattr(estimator.model, "steps") else estimator.model
    is_lasso = type(last).__name__ == "Lasso" and type(last).__module__.startswith("sklearn.")
    return last if is_lasso else None


def _elastic_net(estimator: Estimator, l2: float) -> Estimator:
    own = _last_lasso(estimator).get_params()
    alpha = float(f"{own['alpha'] + l2:.15g}")
    changes = {"alpha": alpha, "l1_ratio": own["alpha"] / alpha}
    net = require("sklearn.linear_model", "data").ElasticNet(**own | changes)
    if hasattr(estimator.model, "steps"):
        piped = settings.with_settings(estimator.model, {estimator.model.steps[-1][0]: net})
        return Estimator(piped, name=estimator.name, loss=estimator.loss)
    return Estimator(net, loss=estimator.loss)


def _formulas(
    algorithm: Objective | Estimator, strengths: list[float], shape: tuple[int, ...]
) -> list[tuple[float, Any]]:
    from orders.measuring.exact_paths import quadratic_form

    lasso = objective_of(algorithm)
    if lasso is None or "l2" in lasso.params:
        return []
    form = quadratic_form(Solver(lasso), *shape)
    if form is None or form.full.l2 > 0:
        return []
    formula, name = f"({lasso.formula}) + l2*sum_squares(w)", f"{lasso.name} + l2"
    unit = lasso.replace(formula=formula, name=name, params={"l2": 1})
    with_unit = quadratic_form(Solver(unit), *shape)
    assert with_unit is not None
    # The formula's loss may be summed or averaged.
    factor = _rounded(shape[0] / with_unit.full.l2)
    values = [float(f"{strength * factor:.1g}") for strength in strengths]
    return [(l2, unit.replace(params={"l2": l2})) for l2 in values]
