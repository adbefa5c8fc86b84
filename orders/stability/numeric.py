"""Core trees in floating point: for losses, and for the parts of an objective without weights."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from orders.formula.tree import FEATURES, SAMPLES, Node, in_order

_PER_ENTRY: dict[str, Callable[..., Any]] = {
    "add": lambda *terms: reduce(np.add, terms),
    "multiply": lambda *factors: reduce(np.multiply, factors),
    "maximum": lambda *values: reduce(np.maximum, values),
    "hypot": lambda *sides: reduce(np.hypot, sides),
    "inverse": lambda x: np.where(x == 0, np.nan, np.divide(1.0, x)),
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "sign": np.sign,
    "where": lambda condition, a, b: np.where(
        np.isnan(condition), np.nan, np.where(condition, a, b)
    ),
    "less": lambda a, b: np.heaviside(b - a, 0.0),
    "at_most": lambda a, b: np.heaviside(b - a, 1.0),
    "equal": lambda a, b: 1.0 - np.abs(np.sign(a - b)),
}
_ALONG_AXIS: dict[str, Callable[[np.ndarray, int], Any]] = {
    "sum": lambda x, axis: x.sum(axis),
    "max": lambda x, axis: x.max(axis, initial=-np.inf),
    "norm_inf": lambda x, axis: np.abs(x).max(axis, initial=0.0),
    "diff": lambda x, axis: np.diff(x, axis=axis),
    "descending": lambda x, axis: -np.sort(-x, axis=axis),
}


def data_leaves(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    height, width = X.shape
    return {"X": X, "y": y.reshape(height, -1), "n": height, "m": width, "j": np.arange(width) + 1}


def evaluate(root: Node, leaves: Mapping[str, Any]) -> np.ndarray:
    """NaN or infinite where it is undefined. Leaves that have tasks hold them on the last axis."""
    values: dict[Node, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for current in in_order([root]):
            values[current] = np.asarray(_value(current, values, leaves), dtype=float)
    return values[root]


def array_axis(along: Node) -> int:
    """The axis of its argument's array that a reduction or a rearrangement runs along."""
    return int(along.detail == FEATURES and along.arguments[0].axes[SAMPLES] is not None)


def softplus_argument(tree: Node) -> Node | None:
    """The x of log(1 + exp(x))."""
    if tree.operation == "log" and tree.arguments[0].operation == "add":
        terms = sorted(tree.arguments[0].arguments, key=lambda term: term.operation)
        if [term.operation for term in terms] == ["constant", "exp"] and terms[0].detail == 1:
            return terms[1].arguments[0]
    return None


def _value(current: Node, values: Mapping[Node, np.ndarray], leaves: Mapping[str, Any]) -> Any:
    operation, arguments = current.operation, [values[part] for part in current.arguments]
    if operation == "constant":
        return float(current.detail) if abs(current.detail) < 1e308 else np.nan
    if not arguments:
        leaf = leaves[operation]
        return leaf if current.detail is None else leaf[..., current.detail]
    if operation in _ALONG_AXIS:
        return _ALONG_AXIS[operation](arguments[0], array_axis(current))
    if operation == "power":
        return np.power(arguments[0], float(current.detail))
    if exponent := softplus_argument(current):
        return np.logaddexp(0.0, values[exponent])  # exp alone would overflow
    if None not in current.axes:  # beside a matrix, a sample vector is a column
        arguments = [
            value[:, None] if part.axes[FEATURES] is None and value.ndim else value
            for part, value in zip(current.arguments, arguments, strict=True)
        ]
    return _PER_ENTRY[operation](*arguments)


def has_unknowns(tree: Node) -> bool:
    return any(current.operation in ("w", "intercept") for current in in_order([tree]))


def linear_terms(tree: Node, leaves: Mapping[str, Any]) -> dict[Node, float]:
    """The tree as a sum of other trees, each times a number that the sizes alone decide."""
    if tree.operation == "add":
        terms: dict[Node, float] = {}
        for argument in tree.arguments:
            for term, factor in linear_terms(argument, leaves).items():
                terms[term] = terms.get(term, 0.0) + factor
        return terms
    if tree.operation == "multiply":
        others = [part for part in tree.arguments if not _is_number(part)]
        if len(others) == 1:
            numbers = [evaluate(part, leaves) for part in tree.arguments if _is_number(part)]
            scale = float(np.prod(numbers))
            return {
                term: scale * factor for term, factor in linear_terms(others[0], leaves).items()
            }
    return {tree: 1.0}


def _is_number(tree: Node) -> bool:
    leaves = {current.operation for current in in_order([tree]) if not current.arguments}
    return leaves <= {"constant", "n", "m"}
