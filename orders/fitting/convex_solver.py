"""Minimise an objective with cvxpy."""

import contextlib
import warnings

import cvxpy as cp
import numpy as np

from orders.fitting.convex_scaling import ScaledProgram
from orders.fitting.fits import Fit, Refused
from orders.formula.convex import ConvexProgram, NotConvex
from orders.objective import Objective, problem_of
from orders.support.errors import InputError, shorten

# An interior-point method leaves unselected weights tiny, and not 0. It is asked for this accuracy
# to keep them far below the selected ones, and the usual accuracy is accepted.
_ACCURACY = {
    **dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-13),
    **dict.fromkeys(["reduced_tol_gap_abs", "reduced_tol_gap_rel", "reduced_tol_feas"], 1e-8),
}
# A weight's effect as a share of the labels' spread: surely noise, and perhaps noise.
_NOISE, _DOUBTFUL = 1e-10, (1e-6, 1e-7, 1e-8, 1e-9)
_FAILED = "cvxpy's solver failed on this data; try rescaling the columns"


def solve(objective: Objective, X: np.ndarray, y: np.ndarray) -> Fit:
    """Raises InputError if cvxpy cannot take the objective, and `FitFailed` if this data."""
    has_intercept, shape = problem_of(objective).has_intercept, y.shape[1:]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the status says all that they do
        program = ScaledProgram(_program(objective, X, y), X, y, has_intercept)
        status = _run(program)
        _drop_noise(program)
    weights = program.w.value.reshape(X.shape[1], *shape)
    intercept = program.intercept.value.reshape(shape) if has_intercept else None
    warned = () if status == cp.OPTIMAL else (f"cvxpy did not converge: {status}",)
    return Fit(weights, intercept, None, None, shape, warned)


def check_convex(objective: Objective, X: np.ndarray, y: np.ndarray) -> None:
    """Raise InputError now if `solve` would later."""
    with contextlib.suppress(Refused), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _program(objective, X, y)


def _program(objective: Objective, X: np.ndarray, y: np.ndarray) -> ConvexProgram:
    try:
        return ConvexProgram(problem_of(objective), X, y)
    except NotConvex as reason:
        raise InputError(
            f"cvxpy cannot solve {shorten(objective.name)}: {reason}. Give a solver instead, as "
            "module:name or file.py:name of an estimator or of a function fit(X, y)."
        ) from None
    except ArithmeticError as error:
        raise Refused(str(error)) from None


def _run(program: ScaledProgram) -> str:
    problem = cp.Problem(cp.Minimize(program.cost), program.constraints)
    with contextlib.suppress(cp.SolverError, ValueError):
        problem.solve(solver=cp.CLARABEL, **_ACCURACY)
        if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            return str(cp.OPTIMAL)
    problem = cp.Problem(problem.objective, problem.constraints)  # It forgets those settings.
    try:
        problem.solve(solver=cp.CLARABEL)
    except (cp.SolverError, ValueError):
        raise Refused(_FAILED) from None
    if "infeasible" in problem.status:
        unmet = "cvxpy found no weights that meet the constraints on this data"
        raise Refused(unmet if program.constraints else _FAILED)
    if "unbounded" in problem.status:
        raise Refused("cvxpy found the objective unbounded on this data")
    return str(problem.status)


def _drop_noise(program: ScaledProgram) -> None:
    """Round tiny weights to 0, unless that costs more: a smooth penalty does not select."""
    variable = program.unit_weights
    weights, cost = variable.value, program.cost.value
    for threshold in (*_DOUBTFUL, _NOISE):
        variable.value = np.where(np.abs(weights) <= threshold, 0, weights)
        if program.constraints or program.cost.value <= cost:
            return
