"""How far a fitted model is from the optimum of its known objective, by its least subgradient."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from orders.fitting.estimator import Estimator, objective_of, why_no_objective
from orders.formula.atoms import ATOMS, details
from orders.formula.building import make
from orders.formula.floating import Leaves, candidate_leaves, data_leaves, evaluate
from orders.formula.tree import SAMPLES, Node, constant, has_unknowns, in_order
from orders.frontends import known, scikit_learn
from orders.frontends.accounts import NotModelled
from orders.objective import Objective, problem_of
from orders.support.errors import InputError

_UNKNOWNS = ("w", "intercept")


class _Slope(NamedTuple):
    """The subgradients in one entry are those within `slack` of `middle`."""

    middle: np.ndarray
    slack: np.ndarray


def gradient_norm(model: Any, X: Any, y: Any) -> float:
    """The Euclidean norm of the least subgradient of a fitted model's objective, at its weights.

    The objective is the one that `check` prints for the model, with its scaling, and the intercept
    counts as a weight. `check(model, gradient_norm=g)` covers any fit where this is at most g.

    Args:
        model: a fitted scikit-learn estimator with a known objective, or a fitted pipeline of one
            after steps that act on each row alone.
        X, y: the data that it was fitted on, as they were given to `fit`.

    It is computed in floating point, for scikit-learn's known classes with a smooth loss, an l1 or
    l2 penalty, and `positive`. A plain hinge, a quantile loss, a multi-task penalty and a penalty
    chosen by cross-validation are refused. It takes no sample weights.
    """
    steps = _steps(model)
    objective, labels = _objective_and_labels(steps.last, np.asarray(y))
    rows = _rows(steps, X)
    if len(rows) != len(labels) or not len(rows):
        raise InputError(f"X has {len(rows)} rows and y has {len(labels)}. Give the fitted data.")
    weights, intercepts = _candidate(steps.last, objective, rows.shape[1])
    leaves = data_leaves(rows, labels) | candidate_leaves(weights, intercepts)
    with np.errstate(all="ignore"):
        found = float(np.linalg.norm(np.concatenate([*_least_entries(objective, leaves)])))
    if not np.isfinite(found):
        raise InputError("The gradient is not finite. Look for NaN or huge numbers in the data.")
    return found


def _steps(model: Any) -> known.Split:
    try:
        steps = known.split(model) or known.Split((), model)
    except NotModelled as cause:
        raise InputError(f"The objective of the pipeline is not known with {cause}.") from None
    name = type(steps.last).__name__
    if scikit_learn.link_of(steps.last) is None:
        raise InputError(
            f"The objective of {name} is not known. Give one of scikit-learn's own linear models."
        )
    if not hasattr(steps.last, "coef_"):
        raise InputError(f"This {name} has no coef_. Give a linear model that has been fitted.")
    return steps


def _objective_and_labels(model: Any, y: np.ndarray) -> tuple[Objective, np.ndarray]:
    options: dict[str, Any] = {}
    if hasattr(model, "classes_"):
        options, y = _coded(model, y)
    elif y.ndim not in (1, 2):
        raise InputError("y must have a number for each row, or one for each row and target.")
    else:
        options, y = {"tasks": y.shape[1] if y.ndim == 2 else 1}, _numbers(y, "y")
    estimator = Estimator(model, **options)
    objective = objective_of(estimator)
    if objective is None:
        why = why_no_objective(estimator)
        raise InputError(f"The objective of {estimator.name} is not known{why}.")
    if objective.label_range and not problem_of(objective).is_label(y.min(initial=1)):
        raise InputError(f"{estimator.name} needs labels with {objective.label_range}.")
    return objective, y


def _coded(model: Any, y: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    """The labels as the objective has them, and the options that give that objective."""
    classes = np.asarray(model.classes_).tolist()
    if y.shape[1:] not in ((), (1,)) or not y.ndim or not set(y.ravel().tolist()) <= set(classes):
        raise InputError("y must have one of the model's classes for each row.")
    is_of_class = 1.0 * np.equal.outer(y.ravel().astype(object), np.array(classes, dtype=object))
    if len(classes) != 2:
        if classes != [*range(len(classes))] and isinstance(model.class_weight, dict):
            raise InputError(f"With class_weight, the classes must be 0 to {len(classes) - 1}.")
        return {"classes": len(classes)}, is_of_class
    if classes == [0, 1]:
        return {"labels": classes}, is_of_class[:, 1]
    if classes != [-1, 1] and isinstance(model.class_weight, dict):
        raise InputError("With class_weight, the classes must be 0 and 1, or -1 and 1.")
    return {"labels": [-1, 1]}, 2 * is_of_class[:, 1] - 1


def _rows(steps: known.Split, X: Any) -> np.ndarray:
    """Those that the last step was given, so float32 rows are normalised as float32."""
    first = (*steps.normalizers, steps.last)[0]
    names, columns = getattr(first, "feature_names_in_", None), getattr(X, "columns", None)
    if names is not None and columns is not None and list(names) != list(columns):
        raise InputError("X has other columns than the model was fitted on, or another order.")
    try:
        for step in steps.normalizers:
            X = type(step)(norm=step.norm).fit_transform(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"Normalizer refuses X: {error}") from None
    rows = _numbers(X.toarray() if hasattr(X, "toarray") else X, "X")
    if rows.ndim != 2:
        raise InputError("X must be a matrix, with a row for each sample.")
    return rows


def _numbers(given: Any, name: str) -> np.ndarray:
    try:
        found = None if np.iscomplexobj(given) else np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        found = None
    if found is None or not np.isfinite(found).all():
        raise InputError(f"{name} must hold only finite real numbers.")
    return found


def _candidate(model: Any, objective: Objective, width: int) -> tuple[np.ndarray, np.ndarray]:
    stated = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    weights = np.atleast_2d(_numbers(stated, "coef_")).T
    if weights.shape != (width, objective.tasks):
        raise InputError(
            f"The model has weights for {len(weights)} columns and {weights.shape[1]} target(s), "
            f"and the data have {width} and {objective.tasks}."
        )
    intercepts = np.broadcast_to(_numbers(model.intercept_, "intercept_"), objective.tasks)
    is_outside = bool(objective.subject_to) and (weights < 0).any()
    if is_outside or (intercepts.any() and not problem_of(objective).has_intercept):
        raise InputError("The model's weights break its settings. Fit it again.")
    return weights, intercepts


def _least_entries(objective: Objective, leaves: Leaves) -> Iterator[np.ndarray]:
    """Each kink is in one weight, so the subgradients form a box."""
    assert objective.subject_to in ((), ("w >= 0",))
    for leaf, (middle, slack) in _slopes(problem_of(objective).written.cost, leaves).items():
        least = np.sign(middle) * np.maximum(np.abs(middle) - slack, 0)
        if objective.subject_to and leaf.operation == "w":  # At 0 it absorbs any rising slope.
            least = np.where(evaluate(leaf, leaves) == 0, np.minimum(least, 0), least)
        yield least.ravel()


def _slopes(cost: Node, leaves: Leaves) -> dict[Node, _Slope]:
    """By the chain rule, from the root down, with the slopes that the proofs use."""
    _require_no_other_kink(cost)
    found = {cost: _Slope(np.ones((1, 1)), np.zeros((1, 1)))}
    for tree in reversed(in_order([cost])):
        if not tree.arguments or tree not in found:
            continue
        outer = found.pop(tree)
        for argument, inner in zip(tree.arguments, _partials(tree), strict=True):
            if has_unknowns(argument):
                slope = _chained(outer, evaluate(inner, leaves), tree)
                parts = (_gathered(each, tree, argument, leaves) for each in slope)
                earlier = found.get(argument, (0, 0))
                found[argument] = _Slope(*(a + b for a, b in zip(parts, earlier, strict=True)))
    return found


def _partials(tree: Node) -> list[Node]:
    if tree.operation == "sum":
        return [constant(1)]
    slopes = ATOMS[tree.operation].slopes
    assert slopes
    return [make("add", each) for each in slopes(make, *tree.arguments, *details(tree.detail))]


def _chained(outer: _Slope, inner: np.ndarray, tree: Node) -> _Slope:
    slack = outer.slack * np.abs(inner)
    if _is_size_of_a_weight(tree):
        slack = slack + np.abs(outer.middle) * (inner == 0)
    return _Slope(outer.middle * inner, slack)


def _gathered(slope: np.ndarray, tree: Node, argument: Node, leaves: Leaves) -> np.ndarray:
    """In the argument's shape: summed along the axes that it was spread over."""
    shape = [
        size if (tree.axes[axis], argument.axes[axis]) != (None, None) else 1
        for axis, size in enumerate(leaves["X"].shape)
    ]
    spread = tuple(axis for axis, own in enumerate(argument.axes) if own is None)
    return np.broadcast_to(slope, shape).sum(spread, keepdims=True)


def _is_size_of_a_weight(tree: Node) -> bool:
    if tree.operation != "abs" or tree.axes[SAMPLES] is not None:
        return False
    (inner,) = tree.arguments
    factors = inner.arguments if inner.operation == "multiply" else (inner,)
    varying = [each.operation for each in factors if each.operation != "constant"]
    return len(varying) == 1 and varying[0] in _UNKNOWNS


def _require_no_other_kink(tree: Node) -> None:
    """The square of a hinge has none, and its slopes are right even where the hinge bends."""
    if not has_unknowns(tree) or not tree.arguments or _is_size_of_a_weight(tree):
        return
    if (tree.operation, tree.detail) == ("power", 2) and tree.arguments[0].operation == "maximum":
        return
    if tree.operation not in ("add", "multiply", "sum", "power", "exp", "softplus", "logaddexp"):
        raise InputError(
            "The least subgradient is computed only for a smooth loss, with an l1 or l2 penalty. "
            "This objective has another kink, as a hinge or a norm of several weights has."
        )
    for argument in tree.arguments:
        _require_no_other_kink(argument)
