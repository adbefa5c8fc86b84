"""sympy's expressions as formula text, and their exact values."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from orders.formula import reals
from orders.formula.syntax import NAME
from orders.support.errors import InputError, shorten
from orders.support.rationals import rational

# sympy expressions to formula text. The text then goes through the ordinary parser.

_FUNCTIONS = {
    sympy.Abs: "abs",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.sign: "sign",
    sympy.Max: "maximum",
    sympy.Min: "minimum",
}
_OPERATORS = {sympy.Add: " + ", sympy.Mul: "*", sympy.And: " and ", sympy.Or: " or "}


def separable_formula(loss: Any, penalty: Any) -> tuple[str, str]:
    """The objective, and the loss, as text."""
    loss, penalty = _expression(loss, "loss"), _expression(penalty, "penalty")
    loss_names, penalty_names = ({str(s) for s in e.free_symbols} for e in (loss, penalty))
    if "p" not in loss_names or loss_names & {"w", "j", "X", "A"}:
        raise InputError("Write the loss in the symbols y (one label) and p (its prediction).")
    if penalty != 0 and ("w" not in penalty_names or penalty_names & {"y", "b", "p", "X", "A"}):
        raise InputError("Write the penalty in the symbol w (one weight).")
    formula = f"sum({_text(loss, {'p': '(X@w)'})})"
    if penalty != 0:
        formula += f" + sum({_text(penalty, {})})"
    return formula, _text(loss, {})


def _expression(given: Any, what: str) -> Any:
    # Text is refused because sympify would run it.
    if isinstance(given, int):
        return sympy.Integer(given)
    if not isinstance(given, sympy.Expr):
        raise InputError(f"The {what} must be a sympy expression. For text, use Objective(...).")
    return given


def _text(expression: Any, renamed: Mapping[str, str]) -> str:
    if not expression.args:
        return _leaf(expression, renamed)
    if isinstance(expression, sympy.Piecewise):
        return _piecewise(expression.args, renamed)
    parts = [_operand(argument, renamed) for argument in expression.args]
    if expression.func in _FUNCTIONS:
        return f"{_FUNCTIONS[expression.func]}({', '.join(parts)})"
    if expression.func in _OPERATORS:
        return _OPERATORS[expression.func].join(parts)
    if expression.is_Pow or expression.is_Relational:
        return ("**" if expression.is_Pow else f" {expression.rel_op} ").join(parts)
    if isinstance(expression, sympy.Not):
        return f"not {parts[0]}"
    raise InputError(f"The formula language has no {expression.func.__name__}. Rewrite it.")


def _operand(expression: Any, renamed: Mapping[str, str]) -> str:
    text = _text(expression, renamed)
    is_plain = expression.is_Symbol or expression.func in _FUNCTIONS or text.isdigit()
    return text if is_plain else f"({text})"


def _leaf(expression: Any, renamed: Mapping[str, str]) -> str:
    if expression.is_Symbol and re.fullmatch(NAME, expression.name):
        return renamed.get(expression.name, expression.name)
    if expression.is_Rational or expression.is_Float:
        return str(rational(float(expression) if expression.is_Float else str(expression)))
    if expression is sympy.E:
        return "exp(1)"
    raise InputError(f"The formula language has no {shorten(expression)}. Rewrite it.")


def _piecewise(pieces: Any, renamed: Mapping[str, str]) -> str:
    if not pieces:
        raise InputError("End each Piecewise with a piece (value, True), so that it is defined.")
    value, condition = pieces[0].args
    if condition is sympy.true:
        return _text(value, renamed)
    rest = _piecewise(pieces[1:], renamed)
    return f"where({_text(condition, renamed)}, {_text(value, renamed)}, {rest})"


# The exact value of a sympy expression, without asking sympy to round anything.

_CHOICES: dict[Any, Any] = {sympy.Max: max, sympy.Min: min, sympy.Abs: lambda x: max(x[0], -x[0])}


def exact_value(expression: Any, values: Mapping[str, Fraction]) -> reals.Real:
    """Evaluate sums, products, rational powers, exp and log. Symbols go by name."""
    if expression.is_Symbol:
        if expression.name not in values:
            raise InputError(f"The bound has the symbol {expression}. Substitute a value for it.")
        return values[expression.name]
    if expression.is_Rational:
        return Fraction(int(expression.p), int(expression.q))
    if expression is sympy.E:
        return reals.exp(Fraction(1))
    if expression.is_Float:
        return rational(float(expression))
    return _combined(expression, [exact_value(part, values) for part in expression.args])


def _ceiling(number: reals.Real) -> Fraction:
    whole = Fraction(math.ceil(reals.bounds(number, 80)[0]))
    if number > whole:
        raise reals.Undecided("a number is too near a whole one to round")
    return whole


def _combined(expression: Any, parts: list[Any]) -> reals.Real:
    if expression.is_Add:
        return reduce(add, parts)
    if expression.is_Mul:
        return reduce(mul, parts)
    if expression.func is sympy.ceiling:
        return _ceiling(*parts)
    if expression.func in _CHOICES:
        return _CHOICES[expression.func](parts)
    if expression.is_Pow and isinstance(parts[1], Fraction):
        return reals.power(*parts)
    if expression.func in (sympy.exp, sympy.log) and len(parts) == 1:
        return (reals.exp if expression.func is sympy.exp else reals.log)(*parts)
    raise InputError(f"Cannot evaluate {shorten(expression)} exactly. Give a function of n.")
