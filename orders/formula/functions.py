"""The functions and the losses that have names."""

from collections.abc import Callable
from fractions import Fraction

from orders.formula.atoms import PER_ENTRY
from orders.formula.building import ShapeError, logarithm, make
from orders.formula.tree import FEATURES, SAMPLES, SCALAR, node
from orders.formula.values import (
    TASKS,
    Value,
    along,
    elementwise,
    negate,
    number,
    raise_to,
    refuse_transposes,
    single,
)

# Functions defined in the core language. `libraries` adds cvxpy's and numpy's spellings.

ZERO, ONE, TWO = number(0), number(1), number(2)


def _of_one_argument(operation: str) -> Callable[[Value], Value]:
    return lambda x: elementwise(operation, x)


def _log(x: Value) -> Value:
    return Value(tuple(map(logarithm, x.parts)), is_transposed=x.is_transposed)


def _sqrt(x: Value) -> Value:
    return raise_to(x, Fraction(1, 2))


def square(x: Value) -> Value:
    return raise_to(x, Fraction(2))


def _sigmoid(x: Value) -> Value:
    return elementwise("inverse", elementwise("add", ONE, elementwise("exp", negate(x))))


def _xlogy(x: Value, y: Value) -> Value:
    """x·log(y), and 0 where x is 0."""
    if x.parts == y.parts:
        return negate(elementwise("entr", x))
    return elementwise(
        "where", elementwise("equal", x, ZERO), ZERO, elementwise("multiply", x, _log(y))
    )


def _relative_entropy(x: Value, y: Value) -> Value:
    return negate(elementwise("add", elementwise("entr", x), _xlogy(x, y)))


def _minimum(a: Value, b: Value, *more: Value) -> Value:
    return negate(elementwise("maximum", *map(negate, (a, b, *more))))


def _reduce(operation: str, across_tasks: str, v: Value, axis: int | None) -> Value:
    """Along one axis, or with None over all entries."""
    v = Value(v.parts)
    for present in v.present_axes:
        if axis in (None, present):
            v = along(operation, v, present)
    return single(make(across_tasks, *v.parts)) if axis in (None, TASKS) else v


def total(v: Value, axis: int | None = None) -> Value:
    return _reduce("sum", "add", v, axis)


def largest(v: Value, axis: int | None = None) -> Value:
    return _reduce("max", "maximum", v, axis)


def smallest(v: Value, axis: int | None = None) -> Value:
    return negate(largest(negate(v), axis))


def length(v: Value, axis: int) -> Value:
    if axis == TASKS:
        return number(len(v.parts))
    size, removed = single(node("nm"[axis])), v.axes[axis]
    return (
        elementwise("maximum", elementwise("add", size, number(-removed)), ZERO)
        if removed
        else size
    )


def mean(v: Value, axis: int | None = None) -> Value:
    every_axis = [TASKS, *v.present_axes] if v.has_tasks else v.present_axes
    axes = every_axis if axis is None else [axis]
    return elementwise(
        "multiply", total(v, axis), *(elementwise("inverse", length(v, one)) for one in axes)
    )


def sum_squares(v: Value, axis: int | None = None) -> Value:
    return total(square(v), axis)


def norm0(v: Value, axis: int | None = None) -> Value:
    return total(elementwise("where", v, ONE, ZERO), axis)


def norm1(v: Value, axis: int | None = None) -> Value:
    return total(elementwise("abs", v), axis)


def norm2(v: Value, axis: int | None = None) -> Value:
    if v.axes == SCALAR or axis == TASKS:
        return single(make("hypot" if v.has_tasks else "abs", *v.parts))
    return _sqrt(sum_squares(v, axis))


def norm_inf(v: Value, axis: int | None = None) -> Value:
    is_across_tasks = v.axes == SCALAR or axis == TASKS
    return _reduce("norm_inf", "maximum", elementwise("abs", v) if is_across_tasks else v, axis)


def norm(v: Value, order: Fraction, axis: int | None = None) -> Value:
    if order < 0:
        raise ShapeError("The p of a norm cannot be negative.")
    if order in (0, 1, 2):
        return (norm0, norm1, norm2)[int(order)](v, axis)
    return raise_to(total(raise_to(elementwise("abs", v), order), axis), 1 / order)


def _only_axis(v: Value, name: str) -> int:
    if len(v.present_axes) != 1:
        raise ShapeError(f"{name} needs a sample or feature vector, not {v.describe()}.")
    return v.present_axes[0]


def _descending(v: Value) -> Value:
    if v.has_tasks:
        raise ShapeError(f"descending needs a vector, not {v.describe()}. Try row_norms(w).")
    return along("descending", v, _only_axis(v, "descending"))


def _row_norms(v: Value) -> Value:
    refuse_transposes(v)
    if len(v.present_axes) == 2:
        return _sqrt(along("sum", square(v), FEATURES))
    _only_axis(v, "row_norms")
    return single(make("hypot" if v.has_tasks else "abs", *v.parts))


def column_norms(X: Value) -> Value:
    return _sqrt(along("sum", square(X), SAMPLES))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _of_one_argument(name) for name, atom in PER_ENTRY.items() if atom.is_public},
    "sqrt": _sqrt,
    "log": _log,
    "sigmoid": _sigmoid,
    "expit": _sigmoid,
    "ndtr": lambda x: elementwise("exp", elementwise("log_ndtr", x)),
    "xlogy": _xlogy,
    "rel_entr": _relative_entropy,
    "kl_div": lambda x, y: elementwise("add", _relative_entropy(x, y), negate(x), y),
    "pos": lambda x: elementwise("maximum", x, ZERO),
    "maximum": lambda a, b, *more: elementwise("maximum", a, b, *more),
    "minimum": _minimum,
    "where": lambda condition, a, b: elementwise("where", condition, a, b),
    "norm0": lambda v: norm0(v),
    "diff": lambda v: along("diff", v, _only_axis(v, "diff")),
    "descending": _descending,
    "row_norms": _row_norms,
    "group_norms": _row_norms,
}

# No parameter may have one of these names. It may have that of any other function, so that a
# new function never breaks a formula.
_RESERVED = """abs exp log sign sqrt pos maximum minimum where huber sum mean max min sum_squares
    norm0 norm1 norm2 norm_inf norm diff descending row_norms"""
RESERVED = frozenset(_RESERVED.split())


# The losses that have names. Wherever a loss is asked for, a name or a formula will do.

NAMED_LOSSES = {
    "absolute": "abs(y - p)",
    "epsilon": "pos(abs(y - p) - 1/2)",
    "hinge": "pos(1 - y*p)",
    "zero-one": "y != where(p >= 0, 1, -1)",
}
