"""The functions that users write, each defined in the core language."""

from collections.abc import Callable
from fractions import Fraction

from orders.formula.atoms import PER_ENTRY
from orders.formula.building import ShapeError, logarithm, make
from orders.formula.tree import FEATURES, SAMPLES, SCALAR, node
from orders.formula.values import (
    Value,
    along,
    constant_of,
    each,
    negate,
    number,
    raise_to,
    refuse_transposes,
    single,
)

ZERO, ONE, TWO = number(0), number(1), number(2)


def _called(operation: str) -> Callable[[Value], Value]:
    return lambda x: each(operation, x)


def _log(x: Value) -> Value:
    return Value(tuple(map(logarithm, x.parts)), is_transposed=x.is_transposed)


def _sqrt(x: Value) -> Value:
    return raise_to(x, Fraction(1, 2))


def _square(x: Value) -> Value:
    return raise_to(x, Fraction(2))


def _minimum(a: Value, b: Value, *more: Value) -> Value:
    return negate(each("maximum", *map(negate, (a, b, *more))))


def _huber(x: Value, delta: Value = ONE) -> Value:
    return each("huber", x, delta)


def _reduce(operation: str, across_tasks: str, v: Value) -> Value:
    if v.is_transposed:
        v = Value(v.parts)
    for axis in v.present_axes:
        v = along(operation, v, axis)
    return single(make(across_tasks, *v.parts))


def _sum(v: Value) -> Value:
    return _reduce("sum", "add", v)


def _max(v: Value) -> Value:
    return _reduce("max", "maximum", v)


def _mean(v: Value) -> Value:
    sizes = [number(len(v.parts))] if v.has_tasks else []
    for axis in v.present_axes:
        size, removed = single(node("nm"[axis])), v.axes[axis]
        sizes.append(
            each("maximum", each("add", size, number(-removed)), ZERO) if removed else size
        )
    return each("multiply", _sum(v), *(each("inverse", size) for size in sizes))


def _norm2(v: Value) -> Value:
    if v.axes == SCALAR:
        return single(make("hypot" if v.has_tasks else "abs", *v.parts))
    return _sqrt(_sum(_square(v)))


def _norm_inf(v: Value) -> Value:
    return _reduce("norm_inf", "maximum", each("abs", v) if v.axes == SCALAR else v)


def _norm(v: Value, p: Value = TWO) -> Value:
    order = constant_of(p, "The p of a norm")
    if order < 0:
        raise ShapeError("The p of a norm cannot be negative.")
    if order in (0, 1, 2):
        return FUNCTIONS[f"norm{order}"](v)
    return raise_to(_sum(raise_to(each("abs", v), order)), 1 / order)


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
        return _sqrt(along("sum", _square(v), FEATURES))
    _only_axis(v, "row_norms")
    return single(make("hypot" if v.has_tasks else "abs", *v.parts))


def column_norms() -> Value:
    return _sqrt(along("sum", _square(single(node("X"))), SAMPLES))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _called(name) for name, atom in PER_ENTRY.items() if atom.is_public},
    "sqrt": _sqrt,
    "log": _log,
    "pos": lambda x: each("maximum", x, ZERO),
    "maximum": lambda a, b, *more: each("maximum", a, b, *more),
    "minimum": _minimum,
    "where": lambda condition, a, b: each("where", condition, a, b),
    "huber": _huber,
    "sum": _sum,
    "mean": _mean,
    "max": _max,
    "min": lambda v: negate(_max(negate(v))),
    "sum_squares": lambda v: _sum(_square(v)),
    "norm0": lambda v: _sum(each("where", v, ONE, ZERO)),
    "norm1": lambda v: _sum(each("abs", v)),
    "norm2": _norm2,
    "norm_inf": _norm_inf,
    "norm": _norm,
    "diff": lambda v: along("diff", v, _only_axis(v, "diff")),
    "descending": _descending,
    "row_norms": _row_norms,
}
