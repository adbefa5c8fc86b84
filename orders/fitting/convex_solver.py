"""The minimiser of an objective by cvxpy, on a rescaled program."""

import contextlib
import warnings
from typing import Any

import cvxpy as cp
import numpy as np

from orders.fitting.fits import Fit, Refused
from orders.formula.convex import ConvexProgram, NotConvex
from orders.objective import Objective, problem_of
from orders.support.errors import InputError, shorten

# A cvxpy program restated so that its numbers are about 1, whatever the units of the data.
#
# A solver's tolerances are partly absolute. On labels of 1e8 it calls a sound problem infeasible,
# and on labels of 1e-6 it takes 0 for the optimum.

# f(s·x) = s·f(x), for one s or, in the second set, for an s an entry.
_HOMOGENEOUS = {"Pnorm", "PnormApprox", "norm_inf", "max", "min", "sum_largest", "dotsort"}
_HOMOGENEOUS_BY_ENTRY = {"abs", "maximum", "minimum"}
# Under these a prediction is a logarithm, and has not the labels' units.
_LINKS = {"exp", "logistic", "log_sum_exp"}
_SAMPLES = 4


class ScaledProgram:
    """`w` and `intercept` are expressions in the variable `unit_weights` and one more."""

    def __init__(self, program: ConvexProgram, X: np.ndarray, y: np.ndarray, centre: bool) -> None:
        y = y.reshape(len(y), -1)
        if _LINKS & {atom.__name__ for atom in program.cost.atoms()}:
            y = np.zeros_like(y)
        means, level = X.mean(axis=0) * centre, y.mean(axis=0) * centre
        spread = _size(np.abs(y - level).max(), np.abs(y).max())
        units = spread / _size(np.abs(X - means).max(axis=0), np.abs(X).max(axis=0))
        shape = X.shape[1], y.shape[1]
        self.unit_weights, self._shift = cp.Variable(shape), cp.Variable(y.shape[1])
        self.w = cp.multiply(units[:, None] + np.zeros(shape), self.unit_weights)
        in_groups = cp.reshape(self.w, program.w.shape, order="C")
        self.intercept = level + spread * self._shift - means @ self.w
        self._restated = {id(program.w): in_groups, id(program.intercept): self.intercept}
        cost = self._restate(program.cost)
        self.constraints = list(map(self._restate_constraint, program.constraints))
        self.cost = cost / self._cost_unit(cost)

    def _cost_unit(self, cost: Any) -> float:
        """Its value with no weights, which a strong penalty does not inflate."""
        typical = float(self._typical(cost).max())
        self.unit_weights.value = np.zeros(self.unit_weights.shape)
        self._shift.value = np.zeros(self._shift.shape)
        with np.errstate(all="ignore"):
            at_zero = float(np.abs(cost.value).max())
        return at_zero if 1e-12 * typical < at_zero < np.inf else typical

    def _typical(self, *expressions: Any) -> np.ndarray:
        """The size of each entry, at weights that each explain about all of the labels."""
        generator, largest = np.random.default_rng(0), np.zeros(())
        for _ in range(_SAMPLES):
            for variable in (self.unit_weights, self._shift):
                # All of one size, or twin columns would no longer share their weight evenly.
                variable.save_value(generator.choice([-1.0, 1.0], variable.shape))
            with np.errstate(all="ignore"):
                for each in expressions:
                    largest = np.fmax(largest, np.nan_to_num(np.abs(each.value), posinf=0))
        return _size(largest, largest.max())

    def _restate_constraint(self, constraint: Any) -> Any:
        sides = list(map(self._restate, constraint.args))
        sizes = self._typical(*sides)
        return constraint.copy([cp.multiply(1 / sizes, side) for side in sides])

    def _restate(self, expression: Any) -> Any:
        if id(expression) not in self._restated:
            if not expression.variables():
                return expression
            arguments = list(map(self._restate, expression.args))
            self._restated[id(expression)] = self._rescaled(expression, arguments)
        return self._restated[id(expression)]

    def _rescaled(self, atom: Any, arguments: list[Any]) -> Any:
        kind, first = type(atom).__name__, arguments[0]
        if kind == "norm1" and atom.axis is None:
            return cp.sum(self._rescaled(cp.abs(first), arguments))
        if kind == "quad_over_lin" and not arguments[1].variables() and atom.shape == ():
            sizes = self._typical(first)
            return cp.sum(cp.multiply(sizes**2, cp.square(first / sizes))) / arguments[1]
        if kind in _HOMOGENEOUS_BY_ENTRY:
            sizes = self._typical(*arguments)
            return cp.multiply(sizes, atom.copy([cp.multiply(1 / sizes, a) for a in arguments]))
        if kind in ("power", "Power", "PowerApprox"):
            sizes, exponent = self._typical(first), float(getattr(atom.p, "value", atom.p))
            return cp.multiply(sizes**exponent, atom.copy([first / sizes, *arguments[1:]]))
        if kind in ("huber", "HuberAtom"):
            bend = float(atom.M.value)
            size = float(self._typical(first).max())
            size = (size * min(size, bend or size)) ** 0.5  # the root of a typical value
            return size**2 * cp.huber(first / size, bend / size)
        if kind in _HOMOGENEOUS:
            size = float(self._typical(first).max())
            return size * atom.copy([first / size, *arguments[1:]])
        return atom.copy(arguments)


def _size(sizes: Any, otherwise: Any) -> np.ndarray:
    """Never 0, nor the rounding error that centring leaves of a constant."""
    return np.where(sizes > 1e-13 * otherwise, sizes, np.where(otherwise > 0, otherwise, 1.0))


# Minimise an objective with cvxpy.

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
