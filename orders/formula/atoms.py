"""The operations of the formula language, one record each. Trusted code.

A primitive has an `exact` value and a `term` for z3, or else z3 knows it by its monotonicity and
curvature. A compound has a `definition` in primitives, which is what it means; its other fields
are shortcuts, and `tests/orders/formula/test_atoms.py` holds them all to that meaning.

Most new functions need no record here, only a definition in `functions.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import add, mul
from typing import Any

from orders.formula import reals

# Signs are 1 for "at least 0", -1 for "at most 0", and 0 for "not known".
# Monotonicity is 1 for rising, -1 for falling, and 0 for "not known", in each argument.
AFFINE, CONVEX, CONCAVE, NEITHER = (frozenset(each) for each in ({1, -1}, {1}, {-1}, set[int]()))
ZERO, ONE, HALF = Fraction(0), Fraction(1), Fraction(1, 2)


@dataclass(frozen=True)
class Atom:
    """Each function takes the arguments, and then the node's exponent or axis if it has one.

    Attributes:
        numpy: source in {0}, {1}, {2} and {detail}. NaN stands for an undefined value.
        exact: the value on numbers, or along an axis on one line of them.
        term: the value as a z3 term, built with a `proofs.symbolic.translation.Algebra`.
        definition: the tree, built with make(operation, *arguments, detail=None).
        slopes: the partial derivatives as trees, right wherever it is differentiable.
        cvxpy: the expression, given cvxpy itself and arguments of one shape.
        sign, monotonicity, curvature: values, or functions of the arguments' signs.
        folds: whether it takes any number of arguments, two at a time in `numpy`.
        is_partial: whether it can be undefined where its arguments are defined.
        is_even: whether negating its first argument leaves it unchanged.
        is_public: whether `functions.py` offers it as it stands, by this name and on one argument.
    """

    numpy: str
    exact: Callable[..., Any] | None = None
    term: Callable[..., Any] | None = None
    definition: Callable[..., Any] | None = None
    slopes: Callable[..., Sequence[Any]] | None = None
    cvxpy: Callable[..., Any] | None = None
    sign: Any = 0
    monotonicity: Any = 0
    curvature: Any = NEITHER
    folds: bool = False
    is_partial: bool = False
    is_even: bool = False
    is_public: bool = False

    def behaviour(self, signs: Sequence[int], detail: Any) -> tuple[int, int, frozenset[int]]:
        """Its sign, monotonicity and curvature, on arguments of these signs."""
        given = (*signs, detail) if isinstance(detail, Fraction) else signs
        fields = (self.sign, self.monotonicity, self.curvature)
        sign, monotonicity, curvature = (f(*given) if callable(f) else f for f in fields)
        return sign, monotonicity, curvature


def _common_sign(*signs: int) -> int:
    return signs[0] if len(set(signs)) == 1 else 0


def _exact_size(x: reals.Real) -> reals.Real:
    return -x if reals.sign(x) < 0 else x


def _is_odd(exponent: Fraction) -> bool:
    return exponent % 2 == 1


def _power_monotonicity(base: int, exponent: Fraction) -> int:
    if exponent > 0:
        return base if exponent % 2 == 0 else 1
    return -1 if exponent < 0 and (base > 0 or exponent.denominator > 1) else 0


def _power_curvature(base: int, exponent: Fraction) -> frozenset[int]:
    """On its domain. A fractional power has no negative base."""
    if exponent in (0, 1):
        return AFFINE
    if 0 < exponent < 1:
        return CONCAVE
    is_even = exponent > 0 and exponent % 2 == 0
    return CONVEX if is_even or base > 0 or exponent.denominator > 1 else NEITHER


def _power_form(cp: Any, base: Any, exponent: Fraction) -> Any:
    """None where cvxpy would round the exponent, or silently constrain the base."""
    if exponent == 2:
        return cp.square(base)
    if exponent == 0:
        return cp.multiply(0, base) + 1 if base.is_affine() else None
    if max(exponent.denominator, abs(exponent.numerator)) > 1024:
        return None
    if exponent > 0 and exponent % 2 == 0:
        return cp.power(cp.abs(base), exponent)
    return cp.power(base, exponent) if exponent.denominator > 1 or base.is_nonneg() else None


def _maximum_slopes(make: Any, *values: Any) -> list[Any]:
    """1 for the first of the largest."""
    return [
        make(
            "multiply",
            1,
            *(make("less", other, value) for other in values[:index]),
            *(make("at_most", other, value) for other in values[index + 1 :]),
        )
        for index, value in enumerate(values)
    ]


def _softmax(make: Any, values: Sequence[Any], index: int) -> Any:
    others, own = [*values[:index], *values[index + 1 :]], make("multiply", -1, values[index])
    return make("inverse", make("add", 1, *(make("exp", make("add", v, own)) for v in others)))


def _huber(make: Any, x: Any, delta: Any) -> Any:
    size, squares = make("abs", x), [make("power", v, detail=Fraction(2)) for v in (x, delta)]
    linear = make("add", make("multiply", 2, delta, size), make("multiply", -1, squares[1]))
    return make("where", make("at_most", size, delta), squares[0], linear)


def _huber_form(cp: Any, x: Any, delta: Any) -> Any:
    is_number = delta.is_constant() and delta.value.min() == delta.value.max() >= 0
    return cp.huber(x, float(delta.value.min())) if is_number else None


def _half_sum(make: Any, x: Any, sign: int) -> Any:
    """cosh, or with the sign -1 sinh."""
    falling = make("exp", make("multiply", -1, x))
    second = falling if sign > 0 else make("multiply", -1, falling)
    return make("multiply", HALF, make("add", make("exp", x), second))


def _tanh(make: Any, x: Any) -> Any:
    share = make("inverse", make("add", 1, make("exp", make("multiply", 2, x))))
    return make("add", 1, make("multiply", -2, share))


def _stacked(cp: Any, reduction: Callable[[Any], Any], parts: Sequence[Any]) -> Any:
    rows = cp.vstack([cp.vec(part, order="C") for part in parts])
    return cp.reshape(reduction(rows), parts[0].shape, order="C")


def _comparison(symbol: str, holds: Callable[[Any, Any], Any], exact: Any = None) -> Atom:
    return Atom(
        f"np.where(np.isnan({{0}}) | np.isnan({{1}}), np.nan, {{0}} {symbol} {{1}})",
        exact=lambda a, b: ONE if (exact or holds)(a, b) else ZERO,
        term=lambda t, a, b: t.choose(holds(a, b), 1, 0),
        slopes=lambda make, a, b: [0, 0],
        sign=1,
    )


# numpy has no erfc. Below −30 that would underflow, and its asymptotic series is exact enough.
_TAIL = "np.vectorize(__import__('math').erfc, otypes=[float])(np.abs({0}) / 2**0.5) / 2"
_LOG_NORMAL_CDF = (
    f"np.where({{0}} > 0, np.log1p(-{_TAIL}), np.where({{0}} > -30, np.log({_TAIL}), "
    "np.log1p(3 / {0} ** 4 - 1 / {0} ** 2) - {0} ** 2 / 2 - np.log(-{0} * (2 * np.pi) ** 0.5)))"
)

PER_ENTRY: dict[str, Atom] = {
    "add": Atom(
        "{0} + {1}",
        exact=lambda *terms: reals.total(terms),
        term=lambda t, *terms: t.total(terms),
        slopes=lambda make, *terms: [1] * len(terms),
        cvxpy=lambda cp, *terms: reduce(add, terms),
        sign=_common_sign,
        monotonicity=1,
        curvature=AFFINE,
        folds=True,
    ),
    "multiply": Atom(
        "{0} * {1}",
        exact=lambda *factors: reals.checked_size(reduce(mul, factors)),
        term=lambda t, *factors: t.product(factors),
        slopes=lambda make, *factors: [
            make("multiply", *factors[:index], *factors[index + 1 :])
            for index in range(len(factors))
        ],
        sign=lambda *signs: reduce(mul, signs),
        folds=True,
    ),
    "inverse": Atom(
        "1 / np.where({0} == 0, np.nan, {0})",
        exact=lambda x: reals.power(x, -ONE),
        slopes=lambda make, x: [make("multiply", -1, make("power", x, detail=Fraction(-2)))],
        cvxpy=lambda cp, x: _power_form(cp, x, -ONE),
        sign=_common_sign,
        monotonicity=lambda sign: -abs(sign),
        curvature=lambda sign: frozenset({sign} - {0}),
        is_partial=True,
    ),
    "power": Atom(
        "np.where(np.isnan({0}) | ({0} == 0) & ({detail} < 0), np.nan, np.power({0}, {detail}))",
        exact=reals.power,
        slopes=lambda make, x, p: [make("multiply", p, make("power", x, detail=p - 1)) if p else 0],
        cvxpy=_power_form,
        sign=lambda base, exponent: base if _is_odd(exponent) else 1,
        monotonicity=_power_monotonicity,
        curvature=_power_curvature,
        is_partial=True,
    ),
    "abs": Atom(
        "np.abs({0})",
        exact=_exact_size,
        term=lambda t, x: t.choose(x >= 0, x, -x),
        slopes=lambda make, x: [make("sign", x)],
        cvxpy=lambda cp, x: cp.abs(x),
        sign=1,
        monotonicity=_common_sign,
        curvature=CONVEX,
        is_even=True,
        is_public=True,
    ),
    "exp": Atom(
        "np.exp({0})",
        exact=reals.exp,
        slopes=lambda make, x: [make("exp", x)],
        cvxpy=lambda cp, x: cp.exp(x),
        sign=1,
        monotonicity=1,
        curvature=CONVEX,
        is_public=True,
    ),
    "log": Atom(
        "np.log(np.where({0} > 0, {0}, np.nan))",
        exact=reals.log,
        slopes=lambda make, x: [make("inverse", x)],
        cvxpy=lambda cp, x: cp.log(x),
        monotonicity=1,
        curvature=CONCAVE,
        is_partial=True,
    ),
    "sign": Atom(
        "np.sign({0})",
        exact=lambda x: Fraction(reals.sign(x)),
        term=lambda t, x: t.choose(x > 0, 1, 0) - t.choose(x < 0, 1, 0),
        slopes=lambda make, x: [0],
        sign=_common_sign,
        monotonicity=1,
        is_public=True,
    ),
    "maximum": Atom(
        "np.maximum({0}, {1})",
        exact=max,
        term=lambda t, *values: reduce(lambda a, b: t.choose(a >= b, a, b), values),
        slopes=_maximum_slopes,
        cvxpy=lambda cp, *values: cp.maximum(*values),
        sign=lambda *signs: 1 if 1 in signs else _common_sign(*signs),
        monotonicity=1,
        curvature=CONVEX,
        folds=True,
    ),
    "hypot": Atom(
        "np.hypot({0}, {1})",
        exact=lambda *sides: reals.power(sum((x * x for x in sides), ZERO), HALF),
        term=lambda t, *sides: t.length(sides),
        cvxpy=lambda cp, *sides: _stacked(cp, lambda rows: cp.norm(rows, 2, axis=0), sides),
        sign=1,
        monotonicity=_common_sign,
        curvature=CONVEX,
        folds=True,
    ),
    "where": Atom(  # The branch that is not taken may be undefined, so `evaluate` does this one.
        "np.where(np.isnan({0}), np.nan, np.where({0}, {1}, {2}))",
        term=lambda t, condition, a, b: t.choose(condition != 0, a, b),
        sign=lambda condition, a, b: _common_sign(a, b),
    ),
    "less": _comparison("<", lambda a, b: a < b),
    "at_most": _comparison("<=", lambda a, b: a <= b),
    "equal": _comparison("==", lambda a, b: a == b, lambda a, b: reals.sign(a - b) == 0),
    "huber": Atom(
        "np.where(np.abs({0}) <= {1}, {0} ** 2, 2 * {1} * np.abs({0}) - {1} ** 2)",
        definition=_huber,
        cvxpy=_huber_form,
        sign=lambda x_sign, delta_sign: int(delta_sign > 0),
        is_even=True,
    ),
    "softplus": Atom(
        "np.logaddexp(0.0, {0})",
        definition=lambda make, x: make("log", make("add", 1, make("exp", x))),
        slopes=lambda make, x: [
            make("inverse", make("add", 1, make("exp", make("multiply", -1, x))))
        ],
        cvxpy=lambda cp, x: cp.logistic(x),
        sign=1,
        monotonicity=1,
        curvature=CONVEX,
        is_public=True,
    ),
    "logaddexp": Atom(
        "np.logaddexp({0}, {1})",
        definition=lambda make, *xs: make("log", make("add", *(make("exp", x) for x in xs))),
        slopes=lambda make, *xs: [_softmax(make, xs, index) for index in range(len(xs))],
        cvxpy=lambda cp, *xs: _stacked(cp, lambda rows: cp.log_sum_exp(rows, axis=0), xs),
        sign=lambda *signs: int(1 in signs),
        monotonicity=1,
        curvature=CONVEX,
        folds=True,
    ),
    "entr": Atom(
        "np.where({0} == 0, 0.0, -{0} * np.log(np.where({0} > 0, {0}, np.nan)))",
        definition=lambda make, x: make(
            "where", make("equal", x, 0), 0, make("multiply", -1, x, make("log", x))
        ),
        cvxpy=lambda cp, x: cp.entr(x),
        curvature=CONCAVE,
        is_partial=True,
        is_public=True,
    ),
    "log_ndtr": Atom(
        _LOG_NORMAL_CDF,
        exact=reals.log_normal_cdf,
        sign=-1,
        monotonicity=1,
        curvature=CONCAVE,
        is_public=True,
    ),
    "cosh": Atom(
        "np.cosh({0})",
        definition=lambda make, x: _half_sum(make, x, 1),
        slopes=lambda make, x: [_half_sum(make, x, -1)],
        cvxpy=lambda cp, x: (cp.exp(x) + cp.exp(-x)) / 2,
        sign=1,
        monotonicity=_common_sign,
        curvature=CONVEX,
        is_even=True,
        is_public=True,
    ),
    "tanh": Atom(
        "np.tanh({0})",
        definition=_tanh,
        slopes=lambda make, x: [make("power", make("cosh", x), detail=Fraction(-2))],
        sign=_common_sign,
        monotonicity=1,
        is_public=True,
    ),
}

# z3 knows these by the rules of `proofs.symbolic.reductions`.
ALONG_AXIS: dict[str, Atom] = {
    "sum": Atom(
        "{0}.sum({detail}, keepdims=True)",
        exact=lambda line: [reals.total(line)],
        cvxpy=lambda cp, v, axis: cp.sum(v, axis=axis),
        sign=_common_sign,
        monotonicity=1,
        curvature=AFFINE,
    ),
    "max": Atom(
        "{0}.max({detail}, keepdims=True, initial=-np.inf if {0}.size else np.nan)",
        exact=lambda line: [max(line, default=None)],
        cvxpy=lambda cp, v, axis: cp.max(v, axis=axis),
        sign=_common_sign,
        monotonicity=1,
        curvature=CONVEX,
        is_partial=True,
    ),
    "norm_inf": Atom(
        "np.abs({0}).max({detail}, keepdims=True, initial=0)",
        exact=lambda line: [max(map(_exact_size, line), default=ZERO)],
        cvxpy=lambda cp, v, axis: cp.max(cp.abs(v), axis=axis),
        sign=1,
        monotonicity=_common_sign,
        curvature=CONVEX,
        is_even=True,
    ),
    "diff": Atom(
        "np.diff({0}, axis={detail})",
        exact=lambda line: [None if a is None or b is None else b - a for a, b in pairwise(line)],
        cvxpy=lambda cp, v, axis: v[1:] - v[:-1],
        curvature=AFFINE,
    ),
    "descending": Atom(
        "np.where(np.isnan({0}).any({detail}, keepdims=True), np.nan, -np.sort(-{0}, {detail}))",
        exact=lambda line: sorted(line, reverse=True),
        sign=_common_sign,
        monotonicity=1,
    ),
    "log_sum_exp": Atom(
        "np.logaddexp.reduce({0}, {detail}, keepdims=True, "
        "initial=-np.inf if {0}.size else np.nan)",
        definition=lambda make, v, axis: make("log", make("sum", make("exp", v), detail=axis)),
        cvxpy=lambda cp, v, axis: cp.log_sum_exp(v, axis=axis),
        monotonicity=1,
        curvature=CONVEX,
    ),
}

ATOMS = {**PER_ENTRY, **ALONG_AXIS}


def details(detail: Any) -> tuple[Any, ...]:
    """What a record's functions take after the arguments."""
    return () if detail is None else (detail,)
