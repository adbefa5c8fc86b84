"""Which algorithms have an exact leave-one-out path, and which path each takes."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

import numpy as np

from orders.fitting.estimator import own_objective
from orders.fitting.solver import Solver
from orders.formula.floating import Leaves, evaluate, size_leaves
from orders.formula.tree import Node, leaves_of
from orders.measuring.elastic_net import Penalty
from orders.measuring.least_squares import Quadratic, RidgePath, Solved, SparsePath
from orders.measuring.logistic import Logistic, LogisticPath
from orders.objective import Objective, problem_of
from orders.support.rationals import rational

# Recognise the algorithms that have an exact leave-one-out path.

_QUADRATIC_SOLVERS = ("Lasso", "ElasticNet", "Ridge")


def quadratic_form(solver: Solver, height: int, width: int) -> Quadratic | None:
    """Read off the objective's trees, so that any spelling and scaling of the formula counts."""
    objective = _trusted_objective(solver, _QUADRATIC_SOLVERS)
    if objective is None:
        return None
    problem = problem_of(objective)
    full = _penalty(problem.cost, size_leaves(height, width))
    reduced = _penalty(problem.cost, size_leaves(height - 1, width)) if problem.uses("n") else full
    if full is None or reduced is None or (full.l1 == 0) != (reduced.l1 == 0):
        return None
    return Quadratic(full, reduced, problem.has_intercept)


def logistic_form(solver: Solver, height: int, width: int) -> Logistic | None:
    objective = _trusted_objective(solver, ("LogisticRegression",))
    if objective is None:
        return None
    problem, model = problem_of(objective), getattr(solver.algorithm, "model", None)
    # liblinear's further terms penalise the intercept as the weight of a constant column.
    has_constant = problem.has_intercept and getattr(model, "solver", None) == "liblinear"
    full, reduced = (
        _logistic_penalty(problem.cost, size_leaves(n, width), has_constant)
        for n in (height, height - 1)
    )
    if full is None or reduced is None:
        return None
    # The objective names intercept_scaling unless that is unset, which means 1.
    scaling = objective.params.get("intercept_scaling", 1)
    constant = float(rational(scaling)) if has_constant else None
    return Logistic(full, reduced, problem.has_intercept and not has_constant, constant)


def _trusted_objective(solver: Solver, classes: tuple[str, ...]) -> Objective | None:
    """Never a claimed objective, nor that of a solver told to stop early: refits show those."""
    algorithm, library = solver.algorithm, sys.modules.get("sklearn.linear_model")
    if isinstance(algorithm, Objective):
        objective: Objective | None = algorithm
    elif any(type(algorithm.model) is getattr(library, name, None) for name in classes):
        objective = None if solver.stops_early else own_objective(algorithm)
    else:
        return None
    is_plain = objective and not objective.subject_to and problem_of(objective).parts == 1
    return objective if is_plain else None


def _tree(formula: str) -> Node:
    return problem_of(Objective(formula)).cost


_L1, _L2, _INTERCEPT = map(_tree, ("norm1(w)", "sum_squares(w)", "intercept"))
_PRODUCT, _LABELS = (_tree(f"sum({vector})").arguments[0] for vector in ("X@w", "y"))
_LOGISTIC_LOSSES = [_tree(f"sum(log(1 + exp(-y*({p}))))") for p in ("X@w", "X@w + intercept")]


def _logistic_penalty(cost: Node, sizes: Leaves, has_constant: bool) -> Penalty | None:
    terms = _linear_terms(cost, sizes)
    l1, l2 = terms.pop(_L1, 0.0), terms.pop(_L2, 0.0)
    factors = [terms.pop(loss) for loss in _LOGISTIC_LOSSES if loss in terms]
    if len(factors) != 1 or (terms and not has_constant):
        return None
    is_convex = factors[0] > 0 and l1 >= 0 and l2 >= 0 and 0 < l1 + l2 < 1e300
    return Penalty(l1 / factors[0], 2 * l2 / factors[0]) if is_convex else None


def _penalty(cost: Node, sizes: Leaves) -> Penalty | None:
    terms = _linear_terms(cost, sizes)
    l1, l2 = terms.pop(_L1, 0.0), terms.pop(_L2, 0.0)
    if len(terms) != 1:
        return None
    ((squares, factor),) = terms.items()
    scale = 2 * factor * _residual_factor(squares, sizes) ** 2
    is_convex = scale > 0 and l1 >= 0 and l2 >= 0
    return Penalty(l1 / scale, 2 * l2 / scale) if is_convex and 0 < l1 + l2 < 1e300 else None


def _residual_factor(tree: Node, sizes: Leaves) -> float:
    """The a of sum_squares(a*(X@w + intercept - y)), and 0 for any other tree."""
    if tree.operation != "sum":
        return 0.0
    (square,) = tree.arguments
    if square.operation != "power" or square.detail != 2:
        return 0.0
    terms = _linear_terms(square.arguments[0], sizes)
    has_free_intercept = terms.pop(_INTERCEPT, 1.0) != 0
    factor = terms.get(_PRODUCT, 0.0)
    return factor if has_free_intercept and terms == {_PRODUCT: factor, _LABELS: -factor} else 0.0


def _linear_terms(tree: Node, leaves: Leaves) -> dict[Node, float]:
    """The tree as a sum of other trees, each times a number that the sizes alone decide."""
    if tree.operation == "add":
        terms: dict[Node, float] = {}
        for argument in tree.arguments:
            for term, factor in _linear_terms(argument, leaves).items():
                terms[term] = terms.get(term, 0.0) + factor
        return terms
    if tree.operation == "multiply":
        others = [part for part in tree.arguments if not _is_number(part)]
        if len(others) == 1:
            numbers = [evaluate(part, leaves) for part in tree.arguments if _is_number(part)]
            scale = float(np.prod(numbers))
            return {
                term: scale * factor for term, factor in _linear_terms(others[0], leaves).items()
            }
    return {tree: 1.0}


def _is_number(tree: Node) -> bool:
    return leaves_of(tree) <= {"constant", "n", "m"}


# The choice of an exact leave-one-out path.

# With fewer rows a feature, one row moves a logistic fit so far that refits are as quick.
_LEAST_ROWS_A_FEATURE = 5


class Path(Protocol):
    kind: str
    weights: np.ndarray
    predictions: np.ndarray
    centred_gram: np.ndarray | None  # if it has that anyway

    def leave_out_each(self) -> Iterator[Solved]:
        """Omits a row whose prediction depends on a tie-break, or is lost to rounding."""


def path_maker(
    solver: Solver, height: int, width: int, is_for_one_fit: bool = False
) -> Callable[[np.ndarray, np.ndarray, np.ndarray | None], Path | None] | None:
    """It takes X, y and any weights to start from, and gives None for ill-conditioned data."""
    if height < 2:
        return None
    if quadratic := quadratic_form(solver, height, width):
        return partial(_attempt, RidgePath if quadratic.full.l1 == 0 else SparsePath, quadratic)
    is_tall = is_for_one_fit or height >= _LEAST_ROWS_A_FEATURE * width
    logistic = logistic_form(solver, height, width) if is_tall else None
    return logistic and partial(_attempt, LogisticPath, logistic, solver.loss)


def _attempt(kind: Callable[..., Path], *arguments: Any) -> Path | None:
    try:
        return kind(*arguments)
    except (ArithmeticError, np.linalg.LinAlgError):
        return None
