"""A formula in floating point, for many candidates at once, and as numpy source.

Every array ends in the axes (samples, features), of length 1 where a node lacks one.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from orders.formula.tree import COMPARISONS, SAMPLES, Node, in_order

# Each operation as a function and as source. Those of two arguments fold over any number.
_UNARY: dict[str, tuple[Callable[..., Any], str]] = {
    "inverse": (lambda a: 1 / a, "1 / {}"),
    "abs": (np.abs, "np.abs({})"),
    "exp": (np.exp, "np.exp({})"),
    "log": (np.log, "np.log({})"),
    "sign": (np.sign, "np.sign({})"),
}
_BINARY: dict[str, tuple[Callable[..., Any], str]] = {
    "add": (np.add, "{} + {}"),
    "multiply": (np.multiply, "{} * {}"),
    "maximum": (np.maximum, "np.maximum({}, {})"),
    "hypot": (np.hypot, "np.hypot({}, {})"),
    "less": (lambda a, b: 1.0 * (a < b), "1.0 * ({} < {})"),
    "at_most": (lambda a, b: 1.0 * (a <= b), "1.0 * ({} <= {})"),
    "equal": (lambda a, b: 1.0 * (a == b), "1.0 * ({} == {})"),
}
_ALONG_AXIS: dict[str, tuple[Callable[..., Any], str]] = {
    "sum": (lambda a, axis: a.sum(axis, keepdims=True), "{}.sum({}, keepdims=True)"),
    "max": (
        lambda a, axis: a.max(axis, keepdims=True, initial=-np.inf),
        "{}.max({}, keepdims=True, initial=-np.inf)",
    ),
    "norm_inf": (
        lambda a, axis: np.abs(a).max(axis, keepdims=True, initial=0),
        "np.abs({}).max({}, keepdims=True, initial=0)",
    ),
    "diff": (lambda a, axis: np.diff(a, axis=axis), "np.diff({}, axis={})"),
    "descending": (lambda a, axis: -np.sort(-a, axis), "-np.sort(-{}, {})"),
}
_LEAF_SOURCE = {
    "X": "X",
    "y": "y.reshape(n, -1)[:, [{}]]",
    "w": "w.reshape(m, -1).T[[{}]]",
    "intercept": "np.ravel(intercept)[{}]",
    "j": "np.arange(1.0, m + 1)[None]",
    "n": "n",
    "m": "m",
}


def evaluate(
    roots: Sequence[Node],
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    intercepts: np.ndarray,
    slack: float = 0.0,
) -> list[np.ndarray]:
    """For each root, one row of entries a candidate. An undefined entry is NaN or infinite.

    y is (n, tasks), weights (candidates, m, tasks) and intercepts (candidates, tasks).
    A comparison may be off by `slack`, relative to its sides.
    """
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for current in in_order(roots):
            arguments = [values[argument] for argument in current.arguments]
            if arguments:
                values[current] = _apply(current, arguments, slack)
            else:
                values[current] = _leaf(current, X, y, weights, intercepts)
    spread = np.zeros((len(weights), 1, 1))
    return [(values[root] + spread).reshape(len(weights), -1) for root in roots]


def _leaf(
    leaf: Node, X: np.ndarray, y: np.ndarray, weights: np.ndarray, intercepts: np.ndarray
) -> Any:
    match leaf.operation:
        case "X":
            return X
        case "y":
            return y[:, leaf.detail, None]
        case "w":
            return weights[:, None, :, leaf.detail]
        case "intercept":
            return intercepts[:, leaf.detail, None, None]
        case "j":
            return np.arange(1.0, X.shape[1] + 1)[None]
        case "n" | "m":
            return np.float64(X.shape["nm".index(leaf.operation)])
    return np.float64(leaf.detail)


def _apply(current: Node, arguments: list[Any], slack: float) -> Any:
    operation = current.operation
    if operation in _ALONG_AXIS:
        return _ALONG_AXIS[operation][0](arguments[0], _axis(current))
    if operation == "power":
        return arguments[0] ** float(current.detail)
    if operation == "where":
        return np.where(np.isnan(arguments[0]), np.nan, np.where(*arguments))
    if operation in COMPARISONS and slack:
        a, b = arguments
        excess = abs(a - b) if operation == "equal" else a - b
        return 1.0 * (excess <= slack * (1 + abs(a) + abs(b)))
    if operation in _UNARY:
        return _UNARY[operation][0](*arguments)
    return reduce(_BINARY[operation][0], arguments)


def _axis(current: Node) -> int:
    return -2 if current.detail == SAMPLES else -1


def source_lines(roots: Sequence[Node], slack: float = 0.0) -> tuple[list[str], list[str]]:
    """Assignments in X, y, w, intercept, n and m, and the name that each root gets.

    They are written from the trees, so nothing that a user typed becomes code.
    """
    names: dict[Node, str] = {}
    lines: list[str] = []
    for current in in_order(roots):
        if current.operation == "constant":
            names[current] = f"({float(current.detail)!r})"
        elif current.operation in ("X", "n", "m"):
            names[current] = current.operation
        else:
            arguments = [names[argument] for argument in current.arguments]
            names[current] = f"t{len(lines) + 1}"
            lines.append(f"{names[current]} = {_source(current, arguments, slack)}")
    return lines, [names[root] for root in roots]


def _source(current: Node, arguments: list[str], slack: float) -> str:
    operation = current.operation
    if operation in _LEAF_SOURCE:
        return _LEAF_SOURCE[operation].format(current.detail)
    if operation in _ALONG_AXIS:
        return _ALONG_AXIS[operation][1].format(arguments[0], _axis(current))
    if operation == "power":
        return f"{arguments[0]} ** {float(current.detail)!r}"
    if operation == "where":
        return f"np.where({', '.join(arguments)})"
    if operation in COMPARISONS and slack:
        a, b = arguments
        excess = f"abs({a} - {b})" if operation == "equal" else f"{a} - {b}"
        return f"1.0 * ({excess} <= {slack!r} * (1 + abs({a}) + abs({b})))"
    if operation in _UNARY:
        return _UNARY[operation][1].format(*arguments)
    return reduce(_BINARY[operation][1].format, arguments)
