"""Minimise an objective with cvxpy."""

import contextlib
import warnings

import cvxpy as cp
import numpy as np

from orders.fitting.fits import Fit, Refused
from orders.formula.convex import ConvexProgram, NotConvex
from orders.objective import Objective, problem_of
from orders.support.errors import InputError, shorten

_NOISE = 1e-6  # an interior-point method leaves unselected weights this small, and not 0


def solve(objective: Objective, X: np.ndarray, y: np.ndarray) -> Fit:
    """Raises InputError if cvxpy cannot take the objective, and `FitFailed` if this data."""
    trees = problem_of(objective)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the status says all that they do
        program = _program(objective, X, y)
        status = _run(program)
        shape = y.shape[1:]
        weights = _without_noise(program, X, y).reshape(X.shape[1], *shape)
    intercept = program.intercept.value if trees.has_intercept else None
    warned = () if status == cp.OPTIMAL else (f"cvxpy did not converge: {status}",)
    return Fit(
        weights, None if intercept is None else intercept.reshape(shape), None, None, shape, warned
    )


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


def _run(program: ConvexProgram) -> str:
    problem = cp.Problem(cp.Minimize(program.cost), program.constraints)
    try:
        problem.solve(solver=cp.CLARABEL)
    except (cp.SolverError, ValueError):
        raise Refused("cvxpy's solver failed on this data; try rescaling the columns") from None
    if "infeasible" in problem.status:
        raise Refused("cvxpy found no weights that meet the constraints on this data")
    if "unbounded" in problem.status:
        raise Refused("cvxpy found the objective unbounded on this data")
    return str(problem.status)


def _without_noise(program: ConvexProgram, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Round tiny weights to 0, unless that costs more: a smooth penalty does not select."""
    if program.w.value is None:  # the objective never mentions w
        return np.zeros(program.w.shape)
    weights, cost = program.w.value, program.cost.value
    effects = np.abs(weights) * np.linalg.norm(X, axis=0).reshape(len(weights), -1)
    is_noise = effects <= _NOISE * np.linalg.norm(y - y.mean(axis=0))
    program.w.value = np.where(is_noise, 0, weights)
    return program.w.value if program.constraints or program.cost.value <= cost else weights
