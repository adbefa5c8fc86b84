"""A cvxpy program restated so that its numbers are about 1, whatever the units of the data.

A solver's tolerances are partly absolute. On labels of 1e8 it calls a sound problem infeasible, and
on labels of 1e-6 it takes 0 for the optimum.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from orders.formula.convex import ConvexProgram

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
