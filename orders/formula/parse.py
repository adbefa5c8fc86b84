"""A syntax tree to core trees: names are resolved and shapes are checked."""

import ast
import inspect
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from orders.formula import values
from orders.formula.building import ShapeError
from orders.formula.functions import FUNCTIONS, ONE, ZERO, column_norms
from orders.formula.parameters import Parameter
from orders.formula.syntax import DEEPEST, NAME, TOO_DEEP, Source
from orders.formula.tree import Node, node
from orders.formula.values import Value, each, negate, number, single
from orders.support.errors import InputError, shorten, suggestion
from orders.support.rationals import rational

DATA_NAMES = ("X", "y", "w", "n", "m", "j", "intercept", "column_norms", "A", "b")
_LOSS_NAMES = ("y", "p", "b")
_PAPER_NAMES = {"A": "X", "b": "y"}
_CHAINS = ((ast.Add, ast.Sub), (ast.Mult, ast.Div))


class Parser:
    """Reads the formula, constraints and loss of one objective."""

    def __init__(self, parameters: Mapping[str, Parameter], tasks: int) -> None:
        self.parameters, self.tasks = parameters, tasks
        self.used: set[str] = set()
        self.terms: dict[Node, str] = {}  # the outermost reductions as typed, for explanations

    def scalar(self, text: str, what: str = "formula") -> Node:
        value = self._read(text, what)
        if not value.is_scalar:
            raise self.source.error(
                self.source.tree,
                f"The result is {value.describe()}, not a scalar. Reduce it, say with sum.",
            )
        return value.parts[0]

    def constraint(self, text: str) -> tuple[Node, ...]:
        value = self._read(text, "constraint")
        if not value.is_condition:
            message = "A constraint must be a comparison, such as norm1(w) <= 1."
            raise self.source.error(self.source.tree, message)
        return value.parts

    def _read(self, text: str, what: str) -> Value:
        self.source = Source(text, what)
        return self._value(self.source.tree, 0)

    def _value(self, syntax: ast.expr, depth: int) -> Value:
        if depth > DEEPEST:
            raise self.source.error(syntax, TOO_DEEP)
        earlier_terms = self.terms
        try:
            value = self._build(syntax, depth + 1)
        except ShapeError as error:
            raise self.source.error(syntax, str(error)) from None
        if isinstance(syntax, ast.Call) and value.is_scalar and self.source.what != "loss":
            self.terms = {**earlier_terms, value.parts[0]: self.source.excerpt(syntax)}
        return value

    def _build(self, syntax: ast.expr, depth: int) -> Value:
        match syntax:
            case ast.Name():
                return self._word(self.source.word(syntax.id))
            case ast.Call(func=ast.Name() as function, keywords=[]):
                return self._call(self.source.word(function.id), syntax.args, depth)
            case ast.Attribute() if self.source.word(syntax.attr) == "T":
                value = self._value(syntax.value, depth)
                is_matrix = len(value.present_axes) + value.has_tasks > 1
                return replace(value, is_transposed=is_matrix and not value.is_transposed)
            case ast.UnaryOp():
                return _unary(syntax.op, self._value(syntax.operand, depth))
            case ast.BinOp():
                return self._binary(syntax, depth)
            case ast.BoolOp():
                operands = [self._value(operand, depth) for operand in syntax.values]
                return _logical(isinstance(syntax.op, ast.And), operands)
            case ast.Compare():
                sides = [self._value(side, depth) for side in (syntax.left, *syntax.comparators)]
                return _logical(True, list(map(_compare, syntax.ops, sides, sides[1:])))
        raise ShapeError(
            "This is not part of the formula language. Write functions plainly, as in sum(abs(w))."
        )

    def _binary(self, syntax: ast.BinOp, depth: int) -> Value:
        if isinstance(syntax.op, ast.MatMult):
            return reduce(values.product, self._factors(syntax, depth))
        for operators in _CHAINS:
            if isinstance(syntax.op, operators):
                return self._chain(syntax, operators, depth)
        left, right = self._value(syntax.left, depth), self._value(syntax.right, depth)
        if isinstance(syntax.op, ast.Pow):
            return values.raise_to(left, values.constant_of(right, "An exponent"))
        return _logical(isinstance(syntax.op, ast.BitAnd), [left, right])

    def _chain(self, syntax: ast.expr, operators: tuple[type, type], depth: int) -> Value:
        """a + b - c + ... is one level, however long."""
        operands = []
        while isinstance(syntax, ast.BinOp) and isinstance(syntax.op, operators):
            operand = self._value(syntax.right, depth)
            if isinstance(syntax.op, ast.Sub | ast.Div):
                is_minus = isinstance(syntax.op, ast.Sub)
                operand = negate(operand) if is_minus else each("inverse", operand)
            operands.append(operand)
            syntax = syntax.left
        operands.append(self._value(syntax, depth))
        return each("add" if ast.Add in operators else "multiply", *reversed(operands))

    def _factors(self, syntax: ast.expr, depth: int) -> list[Value]:
        """One value, or matrices that wait for a vector: X.T@X@w needs no m-by-m matrix."""
        if not (isinstance(syntax, ast.BinOp) and isinstance(syntax.op, ast.MatMult)):
            return [self._value(syntax, depth - 1)]
        if depth > DEEPEST + 1:
            raise ShapeError(TOO_DEEP)
        left, right = self._factors(syntax.left, depth + 1), self._factors(syntax.right, depth + 1)
        if len(right[0].present_axes) < 2:
            return [reduce(lambda v, factor: values.product(factor, v), reversed(left), right[0])]
        if len(left[0].present_axes) < 2:
            return [reduce(values.product, right, left[0])]
        return left + right

    def _call(self, name: str, arguments: list[ast.expr], depth: int) -> Value:
        if name not in FUNCTIONS:
            hint = suggestion(name, FUNCTIONS) or " To multiply, write *."
            raise ShapeError(f"{shorten(name)} is not a known function.{hint}")
        if name == "norm" and len(arguments) == 2 and self._is_infinity(arguments[1]):
            name, arguments = "norm_inf", arguments[:1]
        operands = [self._value(argument, depth) for argument in arguments]
        signature = inspect.signature(FUNCTIONS[name])
        try:
            signature.bind(*operands)
        except TypeError:
            usage = f"{name}({', '.join(key for key in signature.parameters if key != 'more')})"
            hint = f" For entry by entry, use {name}imum." if name in ("max", "min") else ""
            raise ShapeError(f"Wrong number of arguments: write {usage}.{hint}") from None
        return FUNCTIONS[name](*operands)

    def _is_infinity(self, syntax: ast.expr) -> bool:
        is_word = isinstance(syntax, ast.Name) and self.source.word(syntax.id) == "inf"
        return is_word and "inf" not in self.parameters

    def _word(self, word: str) -> Value:
        if not re.fullmatch(NAME, word):
            try:
                return number(rational(word))
            except InputError as error:
                raise ShapeError(str(error)) from None
        known = _LOSS_NAMES if self.source.what == "loss" else DATA_NAMES
        if word in known:
            return self._data(word)
        if word not in self.parameters:
            raise ShapeError(_unknown_name(word, [*known, *self.parameters]))
        self.used.add(word)
        value = self.parameters[word].value
        return single(node("parameter", detail=word)) if value is None else number(value)

    def _data(self, word: str) -> Value:
        if self.source.what != "loss":
            self.used.add(word)
        beside_y = word == "b" and "y" in self.source.words.values()
        if beside_y or {"y", "b"} <= self.used:
            raise ShapeError(
                "b is the paper's name for y, and both appear. For an offset, write intercept."
            )
        name = _PAPER_NAMES.get(word, word)
        if name == "column_norms":
            return column_norms()
        if name in ("X", "n", "m", "j"):
            return single(node(name))
        if name == "y" and self.source.what == "loss":
            name = "label"
        return Value(tuple(node(name, detail=task) for task in range(self.tasks)))


def _unknown_name(word: str, known: list[str]) -> str:
    if word in FUNCTIONS:
        return f"{word} is a function. Call it, as in {word}(w)."
    if word in DATA_NAMES:
        return f"A loss may use the label y, the prediction p and parameters, but not {word}."
    name = word[:40]
    hint = suggestion(word, [*known, *FUNCTIONS])
    return f"Unknown name {name!r}.{hint} If it is a parameter, give it with --param {name}=1."


def _unary(operator: ast.unaryop, operand: Value) -> Value:
    if isinstance(operator, ast.Not):
        return _negation(_logical(True, [operand]))
    return negate(operand) if isinstance(operator, ast.USub) else operand


def _negation(condition: Value) -> Value:
    return replace(each("where", condition, ZERO, ONE), is_condition=True)


def _compare(operator: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(operator, ast.Gt | ast.GtE):
        left, right = right, left
    if isinstance(operator, ast.NotEq):
        return _negation(each("equal", left, right))
    is_strict = isinstance(operator, ast.Lt | ast.Gt)
    operation = "equal" if isinstance(operator, ast.Eq) else "less" if is_strict else "at_most"
    return replace(each(operation, left, right), is_condition=True)


def _logical(is_conjunction: bool, operands: list[Value]) -> Value:
    if not all(operand.is_condition for operand in operands):
        raise ShapeError("and, or, not, & and | join comparisons: write (a < b) & (c < d).")
    if len(operands) > DEEPEST:
        raise ShapeError(TOO_DEEP)
    result = operands[-1]
    for operand in reversed(operands[:-1]):  # as in Python, the left side may guard the right
        result = each("where", operand, *((result, ZERO) if is_conjunction else (ONE, result)))
    return replace(result, is_condition=True)
