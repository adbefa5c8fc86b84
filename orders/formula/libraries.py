"""What a call means in cvxpy and in numpy, with each library's own names for the arguments.

Where the two differ, or cvxpy hides a constraint in a function, the call is refused.
"""

from collections.abc import Callable
from fractions import Fraction

from orders.formula import functions
from orders.formula.atoms import ATOMS
from orders.formula.building import ShapeError
from orders.formula.functions import FUNCTIONS, ONE, TWO, ZERO
from orders.formula.tree import FEATURES, SAMPLES, Node, in_order, node
from orders.formula.values import (
    TASKS,
    Value,
    constant_of,
    elementwise,
    negate,
    number,
    raise_to,
    refuse_transposes,
    single,
)
from orders.support.errors import option

Function = Callable[..., Value]
Setting = Value | str  # text is what was quoted, or one of inf, None, True and False
SETTINGS = ("p", "q", "ord", "axis", "keepdims", "a_min", "a_max")
BARE_INFINITY = "INF"  # as in norm(v, inf), which is no library's spelling
_MINUS_ONE = number(-1)
_FROBENIUS = 'Write norm(w, "fro") for the root of the sum of squares'
_SINGULAR = "needs singular values, which formulas do not have"
NUCLEAR = f"The nuclear norm {_SINGULAR}. The nearest is sum(row_norms(w)), for sparse rows."
SPECTRAL = f"The spectral norm {_SINGULAR}. {_FROBENIUS}."


def needs_tasks() -> str:
    return f"For a matrix of weights, give {option('--tasks 2', 'tasks=2')}."


def _axis(v: Value, axis: Setting, keepdims: Setting = "False") -> int | None:
    """Which of samples, features and tasks the library's axis is."""
    if keepdims == "True" and v.dimensions == [SAMPLES, TASKS] and _axis(v, axis) == TASKS:
        return TASKS  # A column spreads over the tasks as a vector does here.
    if keepdims != "False":
        raise ShapeError("Leave keepdims out: a vector spreads over the tasks by itself.")
    if axis == "None":
        return None
    if isinstance(axis, str):
        raise ShapeError("An axis is 0 or 1.")
    index, axes = constant_of(axis, "An axis"), v.dimensions
    if index not in range(-len(axes), len(axes)) or len(axes) > 2:
        raise ShapeError(f"There is no axis {index} in {v.describe()}. {needs_tasks()}")
    return axes[int(index)]


def _cvxpy_reduction(reduce: Function) -> Function:
    return lambda x, axis="None", keepdims="False": reduce(x, _axis(x, axis, keepdims))


def _numpy_reduction(reduce: Function) -> Function:
    return lambda a, axis="None", *, keepdims="False": reduce(a, _axis(a, axis, keepdims))


def _order(p: Setting) -> Fraction | str:
    if not isinstance(p, str):
        return constant_of(p, "The p of a norm")
    if p == "nuc":
        raise ShapeError(NUCLEAR)
    if p.lower() not in ("inf", "fro"):
        raise ShapeError('The p of a norm is a number, "inf" or "fro".')
    return p.lower()


def _entrywise_norm(x: Value, order: Fraction | str, axis: int | None) -> Value:
    if order == "fro" and axis is not None:
        raise ShapeError('The "fro" norm is of a whole matrix. Along an axis, write 2.')
    if order == "inf":
        return functions.norm_inf(x, axis)
    return functions.norm(x, Fraction(2 if order == "fro" else order), axis)


def _operator_norm(x: Value, order: Fraction | str) -> Value:
    """What both libraries give for a matrix."""
    if order == "fro":
        return _entrywise_norm(x, order, None)
    if order == 2:
        raise ShapeError(
            f"Of a matrix, this is the spectral norm, which {_SINGULAR}, and not the Frobenius "
            f"norm. {_FROBENIUS}."
        )
    if order not in (1, "inf"):
        raise ShapeError(f"A matrix has no such norm. Over all entries, write pnorm(w, {order}).")
    return functions.largest(functions.total(elementwise("abs", x), x.dimensions[order == "inf"]))


def _cvxpy_pnorm(
    x: Value, p: Setting = TWO, axis: Setting = "None", keepdims: Setting = "False"
) -> Value:
    order = _order(p)
    if isinstance(order, Fraction) and order == 0:
        raise ShapeError("cvxpy has no norm with p = 0. To count non-zero entries, write norm0(w).")
    if isinstance(order, Fraction) and 0 < order < 1 and not _is_nonnegative(x):
        raise ShapeError(
            "With p < 1, cvxpy's norm also constrains its argument to be ≥ 0, while numpy's takes "
            "absolute values. Write np.linalg.norm, and add the constraint if you mean it."
        )
    return _entrywise_norm(x, order, _axis(x, axis, keepdims))


def _cvxpy_norm(
    x: Value, p: Setting = TWO, axis: Setting = "None", keepdims: Setting = "False"
) -> Value:
    if _axis(x, axis, keepdims) is None and len(x.dimensions) > 1:
        return _operator_norm(x, _order(p))
    return _cvxpy_pnorm(x, p, axis)


def _numpy_norm(
    x: Value, ord: Setting = "None", axis: Setting = "None", keepdims: Setting = "False"
) -> Value:
    along = _axis(x, axis, keepdims)
    if ord != "None" and along is None and len(x.dimensions) > 1:
        return _operator_norm(x, _order(ord))
    return _entrywise_norm(x, Fraction(2) if ord == "None" else _order(ord), along)


def _plain_norm(
    x: Value,
    order: Setting | None = None,
    /,
    *,
    p: Setting | None = None,
    ord: Setting | None = None,
    axis: Setting = "None",
) -> Value:
    """`norm(v, p)` runs over all entries. Spelled as a library's, on a matrix it is ambiguous."""
    given = [each for each in (order, p, ord) if each is not None]
    if len(given) > 1:
        raise ShapeError("Give the p of a norm once.")
    found, along = _order(given[0] if given else TWO), _axis(x, axis)
    is_borrowed = bool(given) and (order is None or order in ("inf", "Inf"))
    if is_borrowed and found != "fro" and along is None and len(x.dimensions) > 1:
        raise ShapeError(
            "Of a matrix, this could be the norm of all the entries, or the operator norm that "
            "cvxpy and numpy give. Write pnorm for the first, or cp.norm for the second."
        )
    return _entrywise_norm(x, found, along)


def _mixed_norm(X: Value, p: Setting = TWO, q: Setting = ONE) -> Value:
    if len(X.dimensions) != 2:
        raise ShapeError(f"mixed_norm needs a matrix, not {X.describe()}. {needs_tasks()}")
    return _cvxpy_pnorm(_cvxpy_pnorm(X, p, ONE), q)


def _numpy_power(x1: Value, x2: Setting, /) -> Value:
    if isinstance(x2, str):
        raise ShapeError("An exponent must be a number.")
    return raise_to(x1, constant_of(x2, "An exponent"))


def _cvxpy_power(x: Value, p: Setting) -> Value:
    result = _numpy_power(x, p)
    assert isinstance(p, Value)
    exponent = constant_of(p, "An exponent")
    is_constrained = exponent.denominator == 1 and exponent not in (0, 1, 2, 4, 8, 16, 32, 64)
    if is_constrained and not _is_nonnegative(x):
        raise ShapeError(
            f"With p = {exponent}, cvxpy's power also constrains its argument to be ≥ 0, while "
            f"numpy's does not. Write x**{exponent}, and add the constraint if you mean it."
        )
    return result


def _is_nonnegative(x: Value) -> bool:
    signs: dict[Node, int] = {}
    for tree in in_order(x.parts):
        if tree.arguments:
            below = [signs[argument] for argument in tree.arguments]
            signs[tree] = ATOMS[tree.operation].behaviour(below, tree.detail)[0]
        elif tree.operation == "constant":
            signs[tree] = 1 if tree.detail >= 0 else -1
        else:
            signs[tree] = int(tree.operation in ("n", "m", "j"))
    return all(signs[part] == 1 for part in x.parts)


def _huber(x: Value, M: Value = ONE, *, delta: Value | None = None) -> Value:
    if delta is not None:
        raise ShapeError(
            "With delta=, this could be SciPy's Huber loss, which starts as x²/2, or cvxpy's, "
            "which starts as x². Write huber(x, M=1)/2 for the first, or huber(x, M=1)."
        )
    return elementwise("huber", x, M)


def _differences(v: Value, times: Value, axis: Setting) -> Value:
    count = constant_of(times, "The order of diff")
    if count not in range(1, 9):
        raise ShapeError("The order of diff is a whole number from 1 to 8.")
    refuse_transposes(v)
    if v.present_axes and _axis(v, axis) == TASKS:
        raise ShapeError("This takes differences across tasks. For those of rows, give axis=0.")
    for _ in range(int(count)):
        v = FUNCTIONS["diff"](v)
    return v


def _numpy_diff(a: Value, n: Value = ONE, axis: Setting = _MINUS_ONE) -> Value:
    return _differences(a, n, axis)


def _total_variation(value: Value) -> Value:
    if len(value.dimensions) != 1 or value.has_tasks:
        raise ShapeError(
            f"tv needs a sample or feature vector, not {value.describe()}: cvxpy takes a matrix "
            "for an image. For each task's own variation, write norm1(diff(w))."
        )
    return functions.norm1(FUNCTIONS["diff"](value))


def _sum_largest(x: Value, k: Value) -> Value:
    if x.dimensions != [FEATURES] or x.axes[FEATURES] or not k.is_scalar:
        raise ShapeError(
            f"sum_largest needs one entry a feature and a number k, not {x.describe()}. "
            "For the largest entry alone, write max."
        )
    place, ranked, count = single(node("j")), FUNCTIONS["descending"](x), k.parts[0]
    if count.operation == "constant" and count.detail <= 0:
        raise ShapeError("The k of sum_largest must be above 0.")
    if count.operation == "constant" and count.detail.denominator == 1:
        share = elementwise("at_most", place, k)
    else:
        share = FUNCTIONS["minimum"](
            ONE, FUNCTIONS["pos"](elementwise("add", k, ONE, negate(place)))
        )
    return functions.total(elementwise("multiply", share, ranked))


def _log_of_sum(*terms: Value) -> Value:
    return FUNCTIONS["log"](elementwise("add", *terms))


def _log_sum_exp(x: Value, axis: int | None) -> Value:
    return FUNCTIONS["log"](functions.total(elementwise("exp", x), axis))


def _log_softmax(x: Value, axis: Setting = "None") -> Value:
    return elementwise("add", x, negate(_log_sum_exp(x, _axis(x, axis))))


def _as_column(v: Value) -> Value:
    if v.dimensions != [SAMPLES]:
        raise ShapeError(f"Only a sample vector can be made a column, not {v.describe()}.")
    return v


def _scipy_softmax(x: Value, axis: Setting = "None") -> Value:
    return elementwise("exp", _log_softmax(x, axis))


def _across_classes(x: Value, axis: Setting = _MINUS_ONE) -> Value:
    """With no prefix and no axis it runs across the classes. SciPy's runs over all entries."""
    if not x.has_tasks:
        raise ShapeError(
            f"This needs a score for each class: give {option('--classes 3', 'classes=3')}."
        )
    return _log_softmax(x, axis)


def _softmax(x: Value, axis: Setting = _MINUS_ONE) -> Value:
    return elementwise("exp", _across_classes(x, axis))


def _python_extreme(of_several: Function, of_entries: Function) -> Function:
    """max(a, b) is Python's own, and max(v) is the largest entry."""

    def extreme(x: Value, *more: Value, axis: Setting = "None") -> Value:
        if not more:
            return of_entries(x, _axis(x, axis))
        could_be_axis = len(x.dimensions) > 1 and more[0].parts[0].operation == "constant"
        if axis != "None" or could_be_axis:
            raise ShapeError(
                "This could be an axis or a second value. Write axis=, or use maximum."
            )
        return of_several(x, *more)

    return extreme


def _clip(a: Value, a_min: Setting, a_max: Setting) -> Value:
    for limit, function in ((a_min, "maximum"), (a_max, "minimum")):
        if isinstance(limit, Value):
            a = FUNCTIONS[function](a, limit)
        elif limit != "None":
            raise ShapeError("A limit of clip is a number, or None.")
    return a


def _filled(entry: Value) -> Function:
    def vector(size: Value, /) -> Value:
        along = {node("n"): node("y", detail=0), node("m"): node("j")}.get(size.parts[0])
        if along is None:
            raise ShapeError("A vector has n or m entries. Write the number alone: it spreads.")
        return elementwise("add", entry, elementwise("multiply", ZERO, single(along)))

    return vector


def _over_positive(x: Value, y: Value) -> Value:
    if not _is_nonnegative(y):
        raise ShapeError(
            "cvxpy also constrains this divisor to be above 0. Write /, and add the constraint."
        )
    return elementwise("multiply", x, elementwise("inverse", y))


def _sinh(x: Value) -> Value:
    difference = elementwise("add", elementwise("exp", x), negate(elementwise("exp", negate(x))))
    return elementwise("multiply", difference, number(Fraction(1, 2)))


def _log_in_base(base: int) -> Function:
    return lambda x: elementwise(
        "multiply", FUNCTIONS["log"](x), elementwise("inverse", elementwise("log", number(base)))
    )


def _named(*names: str) -> dict[str, Function]:
    return {name: FUNCTIONS[name] for name in names}


_REDUCTIONS = {
    "sum": functions.total,
    "mean": functions.mean,
    "max": functions.largest,
    "min": functions.smallest,
}
_SHARED: dict[str, Function] = {
    **_named("abs", "exp", "log", "sqrt"),
    "square": functions.square,
    "multiply": lambda a, b, /: elementwise("multiply", a, b),
    "log1p": lambda x: _log_of_sum(ONE, x),
}

CVXPY: dict[str, Function] = {
    **_SHARED,
    **_named("pos", "maximum", "minimum"),
    **{name: _cvxpy_reduction(reduce) for name, reduce in _REDUCTIONS.items()},
    "sum_squares": _cvxpy_reduction(functions.sum_squares),
    "norm1": _cvxpy_reduction(functions.norm1),
    "norm_inf": _cvxpy_reduction(functions.norm_inf),
    "log_sum_exp": _cvxpy_reduction(_log_sum_exp),
    "norm": _cvxpy_norm,
    "norm2": lambda x, axis="None": _cvxpy_norm(x, TWO, axis),
    "pnorm": _cvxpy_pnorm,
    "mixed_norm": _mixed_norm,
    "power": _cvxpy_power,
    "neg": lambda x: elementwise("maximum", negate(x), ZERO),
    "sign": lambda x: elementwise("where", elementwise("less", ZERO, x), ONE, _MINUS_ONE),
    "logistic": lambda x: _log_of_sum(ONE, elementwise("exp", x)),
    "huber": _huber,
    "diff": lambda x, k=ONE, axis=ZERO: _differences(x, k, axis),
    "tv": _total_variation,
    "sum_largest": _sum_largest,
    "sum_smallest": lambda x, k: negate(_sum_largest(negate(x), k)),
    **_named("entr", "rel_entr", "kl_div"),
    "inv_pos": lambda x: _over_positive(ONE, x),
    "quad_over_lin": lambda x, y: _over_positive(functions.sum_squares(x), y),
    "scalene": lambda x, alpha, beta: elementwise(
        "add",
        elementwise("multiply", alpha, FUNCTIONS["pos"](x)),
        elementwise("multiply", beta, FUNCTIONS["pos"](negate(x))),
    ),
}

NUMPY: dict[str, Function] = {
    **_SHARED,
    **_named("sign", "where", "cosh", "tanh"),
    **{name: _numpy_reduction(reduce) for name, reduce in _REDUCTIONS.items()},
    "absolute": FUNCTIONS["abs"],
    "fabs": FUNCTIONS["abs"],
    "maximum": lambda a, b, /: FUNCTIONS["maximum"](a, b),
    "minimum": lambda a, b, /: FUNCTIONS["minimum"](a, b),
    "count_nonzero": _numpy_reduction(functions.norm0),
    "linalg.norm": _numpy_norm,
    "power": _numpy_power,
    "logaddexp": lambda a, b, /: _log_of_sum(elementwise("exp", a), elementwise("exp", b)),
    "diff": _numpy_diff,
    "sort": lambda a, /: negate(FUNCTIONS["descending"](negate(a))),
    "clip": _clip,
    "sinh": _sinh,
    "expm1": lambda x: elementwise("add", elementwise("exp", x), _MINUS_ONE),
    "log2": _log_in_base(2),
    "log10": _log_in_base(10),
    "ones": _filled(ONE),
    "zeros": _filled(ZERO),
}

MATH: dict[str, Function] = {
    **{
        name: NUMPY[name]
        for name in ["sqrt", "exp", "log", "log1p", "log2", "log10", "cosh", "sinh", "tanh"]
    },
    "fabs": FUNCTIONS["abs"],
    "pow": _numpy_power,
}

SCIPY: dict[str, Function] = {
    **_named("expit", "softplus", "entr", "rel_entr", "kl_div", "xlogy", "ndtr", "log_ndtr"),
    "log_expit": lambda x: FUNCTIONS["log"](FUNCTIONS["expit"](x)),
    "logsumexp": _numpy_reduction(_log_sum_exp),
    "log_softmax": _log_softmax,
    "softmax": _scipy_softmax,
    "norm.cdf": FUNCTIONS["ndtr"],
    "norm.logcdf": FUNCTIONS["log_ndtr"],
}

METHODS = {name: NUMPY[name] for name in _REDUCTIONS}

UNPREFIXED: dict[str, Function] = {
    **{name: function for name, function in NUMPY.items() if name.isidentifier()},
    **{name: function for name, function in SCIPY.items() if name.isidentifier()},
    **FUNCTIONS,
    **CVXPY,
    "relu": FUNCTIONS["pos"],
    "as_column": _as_column,
    "log_softmax": _across_classes,
    "softmax": _softmax,
    "sorted": NUMPY["sort"],
    "pow": _numpy_power,
    "sign": FUNCTIONS["sign"],
    "norm": _plain_norm,
    "norm2": lambda x, *, axis="None": functions.norm2(x, _axis(x, axis)),
    "max": _python_extreme(FUNCTIONS["maximum"], functions.largest),
    "min": _python_extreme(FUNCTIONS["minimum"], functions.smallest),
    "sum": lambda x, *, axis="None": functions.total(x, _axis(x, axis)),
}

# torch's table is built from these too.
axis_of, order_of, entrywise_norm = _axis, _order, _entrywise_norm

_STACKING = "Arrays cannot be joined or reshaped. Write one term for each part."
_NO_MATRIX = (
    "Formulas have no matrix but X, and a kernel's K. The nearest are sum_squares(X@w), "
    "sum_squares(diff(w)), and sum(v*w**2) with one number v for each feature."
)
# What is refused by name, with the nearest thing that works.
UNSUPPORTED = {
    **dict.fromkeys(("normNuc", "nuclear_norm"), NUCLEAR),
    **dict.fromkeys(("sigma_max", "lambda_max", "linalg.svd"), SPECTRAL),
    **dict.fromkeys(("hstack", "vstack", "concatenate", "reshape", "vec", "flatten"), _STACKING),
    **dict.fromkeys(("quad_form", "trace", "diag", "eye", "log_det", "linalg.inv"), _NO_MATRIX),
    **dict.fromkeys(("Variable", "Parameter"), "Write its name alone, as in X@beta."),
    "Problem": "Write the objective alone, and give each constraint separately.",
    "Minimize": "It may only stand around the whole formula.",
    "Maximize": "It may only stand around the whole formula.",
    "Phi": "For the normal distribution function, write ndtr. For a feature map, use the kernel K.",
    "astype": "The one cast is .astype(float).",
    "log_loss": (
        "scikit-learn's clips the probabilities. Without that, it is "
        "mean(softplus(X@w) - y*(X@w)) on the labels 0 and 1, or F.cross_entropy(X@w, y)."
    ),
    "hinge_loss": "On the labels -1 and 1, write mean(pos(1 - y*(X@w))).",
    "median": "The nearest is mean.",
    "cumsum": "The nearest is diff, with the sums as the weights.",
}
