"""What torch's functions and the methods of its tensors mean, with its names for the arguments.

A vector here has one axis, as a tensor of shape (n,) has. Only a reduction over the classes may
keep a second, and `picking` then refuses whatever torch would broadcast into an n by n matrix.
"""

from collections.abc import Callable
from dataclasses import replace

from orders.formula import functions, libraries
from orders.formula.building import ShapeError
from orders.formula.functions import FUNCTIONS, ONE, TWO, ZERO
from orders.formula.libraries import NUMPY, SCIPY, Function, Setting, axis_of
from orders.formula.tree import SAMPLES, node
from orders.formula.values import TASKS, Value, constant_of, elementwise, negate, number, single

_LAST = number(-1)


class _Tensor(Value):
    """A number in torch.tensor(...), which torch.max compares with and takes for no axis."""


class PerClass(Value):
    """A list in torch.tensor(...). Anywhere but in a weight, it might be one for each row."""


ONLY_A_WEIGHT = "A list in torch.tensor is read only as the weight or pos_weight of a loss."


def times(*factors: Value) -> Value:
    return elementwise("multiply", *factors)


def plus(*terms: Value) -> Value:
    return elementwise("add", *terms)


def minus(a: Value, b: Value) -> Value:
    return plus(a, negate(b))


def over(a: Value, b: Value) -> Value:
    return times(a, elementwise("inverse", b))


def _same(input: Value) -> Value:
    return Value(input.parts, is_transposed=input.is_transposed)


def _of_one(function: Function) -> Function:
    return lambda input: function(input)


def _of_two(function: Function) -> Function:
    return lambda input, other: function(input, other)


def _dim(input: Value, dim: Setting, keepdim: Setting) -> int | None:
    is_of_each_row = input.dimensions == [SAMPLES, TASKS] and axis_of(input, dim) == TASKS
    if keepdim != "False" and not is_of_each_row:
        raise ShapeError(
            "Leave keepdim out: it is read only across each row's classes or tasks, as torch "
            "would broadcast any other column against a vector."
        )
    return axis_of(input, dim, keepdim)


def _reduction(reduce: Function) -> Function:
    return lambda input, dim="None", keepdim="False": reduce(input, _dim(input, dim, keepdim))


def _extreme(name: str) -> Function:
    def extreme(input: Value, other: Value | None = None, *, dim: Setting | None = None) -> Value:
        if other is None and dim is None:
            return NUMPY[name](input)
        is_number = other is not None and other.parts[0].operation == "constant"
        if other is None or dim is not None or (is_number and not isinstance(other, _Tensor)):
            raise ShapeError(
                f"Along a dimension, torch's {name} gives the values and their places. Write "
                f"a{name}(dim=1) for the values, or clamp to compare with a number."
            )
        return FUNCTIONS[f"{name}imum"](input, other)

    return extreme


def _vector_norm(
    x: Value, ord: Setting = TWO, dim: Setting = "None", keepdim: Setting = "False"
) -> Value:
    if ord == "fro":
        raise ShapeError('vector_norm does not take "fro". Write 2.')
    return libraries.entrywise_norm(x, libraries.order_of(ord), _dim(x, dim, keepdim))


def _norm(
    input: Value, p: Setting = "fro", dim: Setting = "None", keepdim: Setting = "False"
) -> Value:
    """Unlike numpy's, it runs over all the entries of a matrix."""
    return _vector_norm(input, TWO if p in ("fro", "None") else p, dim, keepdim)


def _linalg_norm(
    A: Value, ord: Setting = "None", dim: Setting = "None", keepdim: Setting = "False"
) -> Value:
    _dim(A, dim, keepdim)
    return NUMPY["linalg.norm"](A, ord, dim)


def _clamp(input: Value, min: Setting = "None", max: Setting = "None") -> Value:
    if min == max == "None":
        raise ShapeError("clamp needs min, max or both.")
    return NUMPY["clip"](input, min, max)


def _tensor(data: Value, *more: Value) -> Value:
    """`more` is the rest of a list, whose brackets are gone."""
    for each in (data, *more):
        if not each.is_scalar or each.parts[0].operation not in ("constant", "parameter"):
            raise ShapeError(
                "torch.tensor may hold one number or parameter, or a list of them. Write the rest "
                "alone."
            )
    parts = tuple(each.parts[0] for each in (data, *more))
    return PerClass(parts) if more else _Tensor(parts)


def _filled_like(entry: Value) -> Function:
    def filled(input: Value) -> Value:
        if input.is_scalar:
            return _Tensor(entry.parts)
        leaf = {(0, None): node("y", detail=0), (None, 0): node("j")}.get(input.axes)
        if leaf is None or input.is_transposed:
            raise ShapeError("Write the number alone: it spreads.")
        return Value(plus(entry, times(ZERO, single(leaf))).parts * len(input.parts))

    return filled


def _squeeze(input: Value, dim: Setting = "None") -> Value:
    """It undoes the column that nn.Linear(m, 1) gives, and we never have."""
    if dim != "None" and (isinstance(dim, str) or constant_of(dim, "A dim") not in (1, -1)):
        raise ShapeError("Write squeeze() or squeeze(-1).")
    return _same(input)


def _flattened(input: Value, shape: Value = _LAST, /, *more: Value) -> Value:
    if more or shape != _LAST or len(input.dimensions) > 1:
        raise ShapeError(f"Only a vector can be flattened, which changes nothing. {_ONE_AXIS}")
    return _same(input)


def _log_softmax(input: Value, dim: Setting) -> Value:
    """Without dim, torch guesses one and warns, so it must be given."""
    if dim == "None":
        raise ShapeError("Give dim, as in dim=1.")
    return SCIPY["log_softmax"](input, dim)


def _transposed(input: Value) -> Value:
    return replace(input, is_transposed=len(input.dimensions) > 1 and not input.is_transposed)


_UNARY = "abs absolute sqrt square exp expm1 log log1p log2 log10 sign cosh sinh tanh"
# Each is a function of torch, and a method with its first argument before the dot.
_BOTH: dict[str, Function] = {
    **{name: _of_one(NUMPY[name]) for name in _UNARY.split()},
    "neg": _of_one(negate),
    "relu": _of_one(FUNCTIONS["pos"]),
    "sigmoid": _of_one(FUNCTIONS["sigmoid"]),
    "reciprocal": lambda input: elementwise("inverse", input),
    "pow": lambda input, exponent: NUMPY["power"](input, exponent),
    **{name: _of_two(NUMPY[name]) for name in ("maximum", "minimum", "logaddexp", "multiply")},
    "add": _of_two(plus),
    "sub": _of_two(minus),
    "mul": _of_two(times),
    "div": _of_two(over),
    "xlogy": _of_two(FUNCTIONS["xlogy"]),
    "clamp": _clamp,
    "clip": _clamp,
    "clamp_min": lambda input, min: _clamp(input, min=min),
    "clamp_max": lambda input, max: _clamp(input, max=max),
    "sum": _reduction(functions.total),
    "mean": _reduction(functions.mean),
    "amax": _reduction(functions.largest),
    "amin": _reduction(functions.smallest),
    "max": _extreme("max"),
    "min": _extreme("min"),
    "count_nonzero": lambda input, dim="None": functions.norm0(input, axis_of(input, dim)),
    "logsumexp": lambda input, dim, keepdim="False": SCIPY["logsumexp"](
        input, dim, keepdims=keepdim
    ),
    "log_softmax": _log_softmax,
    "softmax": lambda input, dim: elementwise("exp", _log_softmax(input, dim)),
    "norm": _norm,
    "diff": lambda input, n=ONE, dim=_LAST: NUMPY["diff"](input, n, dim),
    "squeeze": _squeeze,
    "flatten": lambda input: _flattened(input),
    "t": _transposed,
}

TORCH: dict[str, Function] = {
    **_BOTH,
    "where": lambda condition, input, other, /: FUNCTIONS["where"](condition, input, other),
    "tensor": _tensor,
    "zeros_like": _filled_like(ZERO),
    "ones_like": _filled_like(ONE),
    "linalg.norm": _linalg_norm,
    "linalg.vector_norm": _vector_norm,
    **{f"special.{name}": _of_one(SCIPY[name]) for name in ("expit", "ndtr", "log_ndtr")},
}


def _either(name: str) -> Callable[..., Value]:
    """A method that numpy has too. Its axis is torch's dim."""

    def method(
        a: Value,
        axis: Setting = "None",
        *,
        keepdims: Setting = "False",
        dim: Setting | None = None,
        keepdim: Setting = "False",
    ) -> Value:
        if dim is not None and axis != "None":
            raise ShapeError("Give dim or axis, and not both.")
        is_extreme = name in ("max", "min")
        if is_extreme and isinstance(axis, Value) and _is_compared_with(axis):
            return _BOTH[name](a, axis)
        if dim is None and keepdim == "False":
            return NUMPY[name](a, axis, keepdims=keepdims)
        along = axis if dim is None else dim
        _dim(a, along, keepdims if keepdim == "False" else keepdim)
        return _BOTH[name](a, dim=along)

    return method


def _is_compared_with(other: Value) -> bool:
    return isinstance(other, _Tensor) or not other.is_scalar


METHODS: dict[str, Function] = {
    **_BOTH,
    **{name: _either(name) for name in libraries.METHODS},
    **dict.fromkeys(("float", "double"), _same),
    **dict.fromkeys(
        ("view", "reshape"), lambda input, shape, *more: _flattened(input, shape, *more)
    ),
}

_ONE_AXIS = "Keep vectors flat: torch broadcasts a column against a vector into an n by n matrix."
# What is refused by name, with the nearest thing that works.
UNSUPPORTED = {
    **dict.fromkeys(("unsqueeze", "expand", "expand_as", "view_as", "reshape"), _ONE_AXIS),
    "nn.Linear": "Name its parameters, as in F.linear(X, weight, bias).",
    **dict.fromkeys(
        ("detach", "item", "no_grad"),
        "It hides a term from the gradient, so training does not minimise this formula.",
    ),
    **dict.fromkeys(("long", "int"), "It rounds. Write y alone, or 1*(a < b) for a comparison."),
    **dict.fromkeys(("F.kl_div", "nn.KLDivLoss"), "Write the sum of xlogy(y, y) - y*log(q)."),
    **dict.fromkeys(("cat", "stack"), libraries.UNSUPPORTED["hstack"]),
    **dict.fromkeys(("var", "std"), "Write it out, as in sum_squares(v - mean(v))/(n - 1)."),
    **dict.fromkeys(("zeros", "ones"), "Write the number alone, as in clamp(min=0)."),
    "gather": "With classes, each row's own score is (X@w).gather(1, y.unsqueeze(1)).",
    "linalg.matrix_norm": "Write torch.linalg.norm.",
}
