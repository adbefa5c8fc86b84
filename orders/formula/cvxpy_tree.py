"""A cvxpy problem at one size as formula text, with a numbered slot for each of its numbers."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from orders.formula.libraries import UNSUPPORTED
from orders.formula.library_limits import as_cvxpy_rounds
from orders.formula.syntax import NAME
from orders.support.errors import InputError, shorten

_SUM, _PRODUCT, _POWER, _CLOSED = range(4)
# By the name of cvxpy's class, as `_kinds` gives it.
_PER_ENTRY = ("abs", "exp", "logistic", "maximum", "minimum")
_REDUCTIONS = ("sum", "max", "min", "norm1", "norm_inf", "log_sum_exp")
_RESHAPING = ("promote", "broadcast_to", "reshape", "nonneg_wrap", "nonpos_wrap")
_RELATIONS = {"inequality": "<=", "equality": "==", "nonneg": ">=", "nonpos": "<=", "zero": "=="}
_HINTS = {name.lower(): hint for name, hint in UNSUPPORTED.items()}
_SLICES = "There are no slices. cp.diff(w) and cp.tv(w) are read."
_HINTS |= {"index": _SLICES, "special_index": _SLICES, "quadform": UNSUPPORTED["quad_form"]}


class Text(NamedTuple):
    text: str
    level: int = _CLOSED

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


class Reading:
    """`texts` are the cost and then the constraints; `numbers` fill their slots."""

    def __init__(self, problem: Any, X: Any, y: Any) -> None:
        self.problem, self.X, self.y = problem, X, y
        self.numbers: list[float] = []
        self.parameters: dict[str, Any] = {}
        # Taken now, because the function may set a shared parameter again at its next call.
        self.values: dict[str, float | None] = {}
        self.in_exponents: set[str] = set()
        self.weights, self.intercept = self._variables()
        self.intercept_sign = self._sign_of_intercept()
        self._known: dict[int, tuple[Any, Text]] = {}
        self._domain: list[str] = []
        cost = self._text(problem.objective.expr)
        self.sign = -1 if _is(problem.objective, "maximize") else 1
        self.sides = [self._text(each.expr).text for each in problem.constraints if _relation(each)]
        stated = list(map(self._constraint, problem.constraints))
        hidden = dict.fromkeys([*self._attributes(), *self._domain])
        self.texts = [(cost if self.sign > 0 else _negated(cost)).text, *stated, *hidden]

    @property
    def parts(self) -> list[tuple[Any, str]]:
        """Each subexpression, with the text that it was read as."""
        return [(expression, read.text) for expression, read in self._known.values()]

    @property
    def terms(self) -> list[tuple[Any, str]]:
        """The parts that are added up to give the cost."""
        summands = _summands(self.problem.objective.expr)
        return [
            (term, self._known[id(term)][1].text) for _, term in summands if id(term) in self._known
        ]

    def _variables(self) -> tuple[Any, Any]:
        tasks = self.y.shape[1:]
        shape, offsets = (self.X.shape[1], *tasks), ([tasks, (1, *tasks)] if tasks else [(), (1,)])
        found = self.problem.variables()
        fitting = [each for each in found if each.shape == shape]
        # With one feature, the intercept can have the weights' shape.
        terms = [term for term in self._expressions() if term.args and term.args[0] is self.X]
        multiplied = [each for each in fitting if any(term.args[-1] is each for term in terms)]
        weights = next(iter(multiplied or fitting), None)
        if weights is None:
            wanted = "(X.shape[1], y.shape[1])" if tasks else "X.shape[1]"
            raise InputError(
                f"The problem has no variable for the weights. Make it cp.Variable({wanted})"
                + ("." if tasks else ", or for a matrix give the number of tasks.")
            )
        others = [each for each in found if each is not weights]
        if len(others) > 1 or any(each.shape not in offsets for each in others):
            raise InputError(
                "The problem has variables besides the weights and one intercept. Put a slack "
                "variable's value in its place, as in cp.pos(1 - margin)."
            )
        return weights, others[0] if others else None

    def _sign_of_intercept(self) -> int:
        """The prediction is X@w + intercept, so in X@w - v the intercept is -v."""
        if self.intercept is None:
            return 1
        signs = set()
        for expression in self._expressions():
            terms = list(_summands(expression))
            offsets = [sign for sign, term in terms if _plain(term) is self.intercept]
            signs |= {s * sign for sign, term in terms if self._is_product(term) for s in offsets}
        if len(signs) != 1:
            raise InputError(
                "The problem has a further variable that is no intercept: an intercept is added to "
                "X @ w, always with one sign. Put the variable's value in its place."
            )
        return signs.pop()

    def _expressions(self) -> Iterator[Any]:
        for root in (self.problem.objective, *self.problem.constraints):
            yield from _inside(root)

    def _is_product(self, term: Any) -> bool:
        return list(map(id, term.args)) == [id(self.X), id(self.weights)]

    def _attributes(self) -> Iterator[str]:
        for variable in self.problem.variables():
            for key, value in variable.attributes.items():
                if value is None or value is False:
                    continue
                if key not in ("nonneg", "nonpos"):
                    raise InputError(f"A variable with {key}= cannot be read. Write a constraint.")
                yield f"{self._text(variable).text} {_RELATIONS[key]} 0"

    def _constraint(self, constraint: Any) -> str:
        if not (relation := _relation(constraint)):
            kind = type(constraint).__name__
            raise InputError(f"A {kind} constraint cannot be read. Write it with <=, >= or ==.")
        sides = [*(self._text(each).text for each in constraint.args), "0"]
        return f"{sides[0]} {relation} {sides[1]}"

    def _text(self, expression: Any) -> Text:
        if id(expression) not in self._known:  # kept alive, or its id could be used again
            self._known[id(expression)] = expression, self._read(expression)
        return self._known[id(expression)][1]

    def _read(self, expression: Any) -> Text:
        for kind in _kinds(expression):
            if kind in _RESHAPING:  # the values are compared afterwards
                return self._text(expression.args[0])
            if hasattr(self, f"_read_{kind}"):
                return getattr(self, f"_read_{kind}")(expression, *expression.args)
            if kind in _PER_ENTRY or kind in _REDUCTIONS:
                return self._call(kind, expression, *expression.args)
        name = type(expression).__name__
        raise InputError(f"cvxpy's {name} is not supported. {_HINTS.get(name.lower(), '')}".strip())

    def _call(self, name: str, expression: Any, *arguments: Any) -> Text:
        texts = [self._text(each).text for each in arguments]
        if getattr(expression, "axis", None) is not None:
            texts.append(f"axis={expression.axis}")
        return Text(f"{name}({', '.join(texts)})")

    def _number(self, value: float) -> Text:
        if not np.isfinite(value):
            raise InputError(f"The problem holds the number {value}. Leave that term out.")
        self.numbers.append(float(value))
        return Text(f"{{{len(self.numbers) - 1}}}")

    def _require(self, argument: Any, condition: str) -> None:
        """A constraint that cvxpy adds by itself, to keep a function in its domain."""
        if condition != ">= 0" or not argument.is_nonneg():
            self._domain.append(f"{self._text(argument).text} {condition}")

    # One method for each of cvxpy's classes that needs more than its name.

    def _read_variable(self, variable: Any) -> Text:
        if variable is self.weights:
            return Text("w")
        return Text("intercept") if self.intercept_sign > 0 else Text("-intercept", _SUM)

    def _read_parameter(self, parameter: Any) -> Text:
        if parameter is self.X or parameter is self.y:
            return Text("X" if parameter is self.X else "y")
        if not parameter.is_scalar():
            raise InputError("The problem has an array parameter of its own. Use only X and y.")
        _refuse_callback(parameter)
        for name, known in self.parameters.items():
            if known is parameter:
                return Text(name)
        name = parameter.name()
        if re.fullmatch(r"param\d+", name):  # cvxpy's own, which differs at each call
            name = f"param{len(self.parameters) + 1}"
        if not re.fullmatch(NAME, name) or name in self.parameters:
            raise InputError(f"Give the parameter {shorten(name)} a plain name of its own.")
        self.parameters[name] = parameter
        self.values[name] = None if parameter.value is None else float(_dense(parameter).flat[0])
        return Text(name)

    def _read_constant(self, constant: Any) -> Text:
        if not _is_uniform(constant):
            raise InputError(
                "The problem holds an array of different numbers, which has no meaning at other "
                "sizes. Take the data from the arguments X and y."
            )
        return self._number(_dense(constant).flat[0])

    def _read_addexpression(self, _: Any, *terms: Any) -> Text:
        pieces: list[str] = []
        for term in _with_differences(terms):
            if isinstance(term, tuple):
                text = f"{'-' if term[0] < 0 else ''}diff({self._text(term[1]).text})"
            else:
                text = self._text(term).text
            pieces.append(f"- {text[1:]}" if text.startswith("-") else f"+ {text}")
        joined = " ".join(pieces)
        return Text(joined[0].strip("+") + joined[2:], _SUM)

    def _read_negexpression(self, _: Any, inside: Any) -> Text:
        return _negated(self._text(inside))

    def _read_multiply(self, _: Any, left: Any, right: Any) -> Text:
        first, second = self._text(left), self._text(right)
        return Text(f"{first.within(_PRODUCT)}*{second.within(_POWER)}", _PRODUCT)

    def _read_mulexpression(self, expression: Any, left: Any, right: Any) -> Text:
        if _repeats_a_row(expression) and right is self.intercept:
            return self._text(right)
        for ones, other in ((left, right), (right, left)):
            if _is(ones, "constant") and ones.ndim == other.ndim == 1:
                return Text(f"{self._text(ones).text}*sum({self._text(other).text})", _PRODUCT)
        first, second = self._text(left), self._text(right)
        return Text(f"{first.within(_PRODUCT)}@{second.within(_POWER)}", _PRODUCT)

    def _read_divexpression(self, _: Any, left: Any, right: Any) -> Text:
        first, second = self._text(left), self._text(right)
        return Text(f"{first.within(_PRODUCT)}/{second.within(_POWER)}", _PRODUCT)

    def _read_transpose(self, _: Any, inside: Any) -> Text:
        return Text(f"{self._text(inside).within(_CLOSED)}.T")

    def _read_log(self, expression: Any, inside: Any) -> Text:
        self._require(inside, "> 0")
        return self._call("log", expression, inside)

    def _read_log1p(self, expression: Any, inside: Any) -> Text:
        self._require(inside, "> -1")
        return self._call("log1p", expression, inside)

    def _read_huber(self, expression: Any, inside: Any) -> Text:
        return self._call("huber", expression, inside, expression.M)

    def _read_power(self, expression: Any, base: Any) -> Text:
        for parameter in expression.p.parameters():
            _refuse_callback(parameter)
            self.in_exponents.add(parameter.name())
        exponent = _exponent(expression.p.value)
        if exponent not in (0, 1, 2, 4, 8, 16, 32, 64):
            self._require(base, ">= 0" if exponent > 0 else "> 0")
        written = str(exponent) if str(exponent).isdigit() else f"({exponent})"
        return Text(f"{self._text(base).within(_CLOSED)}**{written}", _POWER)

    def _read_pnorm(self, expression: Any, inside: Any) -> Text:
        order = _exponent(expression.p)
        if order < 1:
            self._require(inside, ">= 0")
        axis = "" if expression.axis is None else f", axis={expression.axis}"
        return Text(f"norm({self._text(inside).text}, {order}{axis})")

    def _read_quad_over_lin(self, expression: Any, inside: Any, below: Any) -> Text:
        squares = self._call("sum_squares", expression, inside)
        if _is(below, "constant") and below.value == 1:
            return squares
        if not below.is_constant():
            self._require(below, "> 0")
        return Text(f"{squares.text}/{self._text(below).within(_POWER)}", _PRODUCT)

    def _read_quadform(self, expression: Any, inside: Any, matrix: Any) -> Text:
        values = _dense(matrix) if _is(matrix, "constant") else None
        if values is None or not np.array_equal(values, values[0, 0] * np.eye(len(values))):
            raise InputError(f"quad_form is read only with a multiple of I. {_HINTS['quadform']}")
        squares = self._call("sum_squares", expression, inside)
        return Text(f"{self._number(values[0, 0]).text}*{squares.text}", _PRODUCT)

    def _read_sum_largest(self, expression: Any, inside: Any) -> Text:
        if getattr(expression, "axis", None) is not None:
            raise InputError("sum_largest is read only with no axis.")
        return Text(f"sum_largest({self._text(inside).text}, {self._number(expression.k).text})")


def _kinds(thing: Any) -> list[str]:
    """Releases of cvxpy differ in the case of a class's name, and in ending it with Atom."""
    return [each.__name__.lower().removesuffix("atom") for each in type(thing).__mro__]


def _is(thing: Any, kind: str) -> bool:
    return kind in _kinds(thing)


def _relation(constraint: Any) -> str | None:
    return _RELATIONS.get(_kinds(constraint)[0])


def _refuse_callback(parameter: Any) -> None:
    if _is(parameter, "callbackparam"):
        raise InputError("A CallbackParam may depend on anything. Write its expression out.")


def _negated(inside: Text) -> Text:
    if inside.text == "-intercept":
        return Text("intercept")
    return Text(f"-{inside.within(_PRODUCT)}", _SUM)


def _exponent(value: Any) -> Fraction:
    if value is None:
        raise InputError("An exponent must be a number, or a parameter with a value.")
    used = as_cvxpy_rounds(Fraction(float(value)))
    if not math.isclose(used, float(value), rel_tol=1e-14):
        raise InputError(f"cvxpy rounds the exponent {value} to {used}. Write that instead.")
    return used


def _dense(constant: Any) -> np.ndarray:
    value = constant.value
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def _is_uniform(constant: Any) -> bool:
    values = _dense(constant)
    return not np.iscomplexobj(values) and len(np.unique(values)) == 1


def _inside(expression: Any) -> Iterator[Any]:
    for argument in expression.args:
        yield argument
        yield from _inside(argument)


def _plain(expression: Any) -> Any:
    if _kinds(expression)[0] in _RESHAPING:
        return _plain(expression.args[0])
    return expression.args[1] if _repeats_a_row(expression) else expression


def _repeats_a_row(expression: Any) -> bool:
    """cvxpy broadcasts a row by putting a column of ones before it."""
    if _kinds(expression)[0] != "mulexpression":
        return False
    ones = expression.args[0]
    return _is(ones, "constant") and ones.shape[1:] == (1,) and bool(np.all(_dense(ones) == 1))


def _summands(expression: Any, sign: int = 1) -> Iterator[tuple[int, Any]]:
    kind = _kinds(_plain(expression))[0]
    if kind not in ("addexpression", "negexpression"):
        yield sign, expression
        return
    for argument in _plain(expression).args:
        yield from _summands(argument, -sign if kind == "negexpression" else sign)


def _with_differences(terms: tuple[Any, ...]) -> list[Any]:
    """The terms, with (1, v) for v[1:] - v[:-1], and (-1, v) for its negation."""
    if len(terms) < 2 or not (_is(terms[0], "index") and _is(terms[1], "negexpression")):
        return list(terms)
    first, second = terms[0], terms[1].args[0]
    if not _is(second, "index") or first.args[0] is not second.args[0]:
        return list(terms)
    whole = first.args[0]
    count, *rest = (range(size) for size in whole.shape)
    taken = [
        [range(n)[key] for n, key in zip(whole.shape, each.key, strict=True)]
        for each in (first, second)
    ]
    later, earlier = [count[1:], *rest], [count[:-1], *rest]
    sign = (taken == [later, earlier]) - (taken == [earlier, later])
    return [(sign, whole), *terms[2:]] if sign else list(terms)
