"""The parser: from a syntax tree to core trees."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from orders.formula import calls, kernels, libraries, library_limits, subscripts, values
from orders.formula.building import ShapeError
from orders.formula.expansion import require_small
from orders.formula.functions import ONE, RESERVED, ZERO, column_norms, length
from orders.formula.libraries import Function, Setting
from orders.formula.library_limits import refuse_boolean_arithmetic
from orders.formula.names import Reading, likely_reading
from orders.formula.parameters import Parameter
from orders.formula.subscripts import (
    AS_COLUMN,
    FLAT,
    Operand,
    WithoutSlices,
    as_operand,
    refuse_columns,
)
from orders.formula.syntax import DEEPEST, NAME, TOO_DEEP, names_in, with_names_replaced
from orders.formula.tensors import ONLY_A_WEIGHT, PerClass
from orders.formula.tree import FEATURES, REDUCTIONS, SAMPLES, Node, in_order, node
from orders.formula.values import Value, elementwise, negate, number, single
from orders.support.errors import InputError, give_value, is_saved, option, shorten, suggestion
from orders.support.rationals import rational

# A syntax tree to core trees: names are resolved and shapes are checked.

DATA_NAMES = ("X", "y", "w", "n", "m", "j", "intercept", "column_norms", "A", "b")
_LOSS_NAMES = ("y", "p", "b")
_OTHER_NAMES = {"A": "X", "b": "y", "Y": "y"}
_QUOTES = ("'", '"')
_GOALS = [(library, name) for library in ("", "cvxpy") for name in ("Minimize", "Maximize")]
_CHAINS = ((ast.Add, ast.Sub), (ast.Mult, ast.Div))
_NO_SECOND_VARIABLE = " It cannot be fitted: formulas fit only the weights and an intercept."


class Parsed(NamedTuple):
    """The trees of one objective, with the texts and the parser that they came from."""

    reading: Reading
    parser: "Parser"
    cost: Node
    constraints: tuple[Node, ...]
    loss: Node


class Parser:
    """Reads the formula, constraints and loss of one objective."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        tasks: int,
        group_size: int = 1,
        has_classes: bool = False,
    ) -> None:
        self.has_classes = has_classes
        self.parameters, self.tasks, self.group_size = parameters, tasks, group_size
        self._product = values.product if group_size == 1 else subscripts.product
        self.used: set[str] = set()
        self._spellings: set[str] = set()  # of the data, in the formula and its constraints
        self.terms: dict[Node, str] = {}  # the outermost reductions as typed, for explanations
        self._operands: list[Operand] = []  # of the value that is being built
        self.weights = "w"
        self.has_row_per_task = False  # as in X@w.T, where the user's w is the transpose of ours
        self.coefficients: str | None = None  # the a of a kernel machine

    def objective(self, reading: Reading) -> Parsed:
        self._find_weights(reading.formula, reading.constraints)
        cost = self.scalar(reading.formula)
        constraints = tuple(part for text in reading.constraints for part in self.constraint(text))
        return Parsed(reading, self, cost, constraints, self.scalar(reading.loss, "loss"))

    def _find_weights(self, formula: str, constraints: Iterable[str]) -> None:
        """The weights are w, or else the name that X multiplies and that is no parameter."""
        sources = [calls.read_source(formula, "formula")]
        sources += [calls.read_source(text, "constraint") for text in constraints]
        self.coefficients = kernels.coefficients_in(sources, self.parameters)
        if self.coefficients and (self.tasks, self.group_size) != (1, 1):
            raise InputError("A kernel machine has one task, and no groups. Drop that option.")
        taken = {*DATA_NAMES, *RESERVED, *self.parameters} - {"w", "b"}
        found = (name for source in sources for name in calls.multiplied_by_data(source))
        names = [x for x in dict.fromkeys(found) if re.fullmatch(NAME, x) and x not in taken]
        self.weights = "w" if "w" in names or not names else names[0]
        turned = (name for source in sources for name in calls.transposed_for_data(source))
        self.has_row_per_task = self.tasks > 1 and self.weights in turned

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
        self.source = calls.read_source(text, what)
        if ":" in text:
            self.source.rewrite(WithoutSlices(self.source))
        if self.coefficients and what != "loss":
            self.source.rewrite(kernels.InFeatureSpace(self.source, self.coefficients))
        value = self._whole()
        if not is_saved.get():
            refuse_boolean_arithmetic(self.source)
        return value

    def _whole(self) -> Value:
        match tree := self.source.tree:
            case ast.Call(args=[inside], keywords=[]) if self.source.what == "formula":
                if (goal := calls.dotted_name(tree.func, self.source)) in _GOALS and goal:
                    value = self._value(inside, 0)
                    return negate(value) if goal[1] == "Maximize" else value
        return self._value(tree, 0)

    def _value(self, syntax: ast.expr, depth: int) -> Value:
        if depth > DEEPEST:
            raise self.source.error(syntax, TOO_DEEP)
        earlier_terms, beside = self.terms, self._operands
        self._operands = []
        try:
            value = self._build(syntax, depth + 1)
            self._check_operands(syntax)
            is_column = self._asks_for_column(syntax)
            beside.append(
                as_operand(value, self._operands, is_column=is_column, has_classes=self.has_classes)
            )
            for part in value.parts:
                require_small(part)
        except ShapeError as error:
            raise self.source.error(syntax, str(error)) from None
        self._operands = beside
        is_term = value.is_scalar and self.source.what != "loss"
        if isinstance(syntax, ast.Call) and is_term and not self._is_word(syntax.func, "len"):
            self.terms = {**earlier_terms, value.parts[0]: self.source.excerpt(syntax)}
        return value

    def _check_operands(self, syntax: ast.expr) -> None:
        is_call = isinstance(syntax, ast.Call) and not calls.factors_of(syntax, self.source)
        if not is_call and any(isinstance(each.value, PerClass) for each in self._operands):
            raise ShapeError(ONLY_A_WEIGHT)
        if calls.transposed_by(syntax, self.source):
            refuse_columns(self._operands)

    def _asks_for_column(self, syntax: ast.expr) -> bool | None:
        """False if it flattens one, and None if the result has the shape of its operands."""
        if not isinstance(syntax, ast.Call):
            return None
        if isinstance(syntax.func, ast.Attribute) and self.source.word(syntax.func.attr) in FLAT:
            return False
        given = (*syntax.args, *(each.value for each in syntax.keywords))
        # In a call that reduces the tasks away, only keepdims can be True.
        had_tasks = any(each.value.has_tasks for each in self._operands)
        keeps_axis = had_tasks and any(self._is_word(each, "True") for each in given)
        return keeps_axis or self._is_word(syntax.func, AS_COLUMN) or None

    def _build(self, syntax: ast.expr, depth: int) -> Value:
        if calls.factors_of(syntax, self.source):
            factors = self._factors(syntax, depth)
            if len(factors) > 1 and factors[0].is_transposed != factors[1].is_transposed:
                size = "m by m" if factors[0].is_transposed else "n by n"
                raise ShapeError(
                    f"@ cannot multiply two matrices alone, as formulas have no {size} matrix. "
                    "Multiply by a vector too, as in X.T@X@w."
                )
            return reduce(self._product, factors)
        match syntax:
            case ast.Name():
                return self._word(syntax)
            case ast.Call():
                return self._call(syntax, depth)
            case ast.Attribute():
                return self._attribute(syntax, depth)
            case ast.Subscript(value=ast.Attribute(value=shaped)):  # `Source` admits only .shape[k]
                return self._size(self._value(shaped, depth), ast.literal_eval(syntax.slice))
            case ast.UnaryOp():
                return _unary(syntax.op, self._value(syntax.operand, depth))
            case ast.BinOp():
                return self._binary(syntax, depth)
            case _:
                return self._choice(syntax, depth)

    def _choice(self, syntax: ast.expr, depth: int) -> Value:
        match syntax:
            case ast.IfExp(test=test, body=taken, orelse=other):
                return elementwise(
                    "where", *(self._value(part, depth) for part in (test, taken, other))
                )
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
                operand = negate(operand) if is_minus else elementwise("inverse", operand)
            operands.append(operand)
            syntax = syntax.left
        operands.append(self._value(syntax, depth))
        return elementwise("add" if ast.Add in operators else "multiply", *reversed(operands))

    def _factors(self, syntax: ast.expr, depth: int) -> list[Value]:
        """One value, or matrices that wait for a vector: X.T@X@w needs no m-by-m matrix."""
        if not (sides := calls.factors_of(syntax, self.source)):
            return [self._value(syntax, depth - 1)]
        if depth > DEEPEST + 1:
            raise ShapeError(TOO_DEEP)
        left, right = (self._factors(side, depth + 1) for side in sides)
        if len(right[0].present_axes) < 2:
            return [reduce(lambda v, factor: self._product(factor, v), reversed(left), right[0])]
        if len(left[0].present_axes) < 2:
            return [reduce(self._product, right, left[0])]
        return left + right

    def _call(self, syntax: ast.Call, depth: int) -> Value:
        receiver: list[Setting] = []
        if called := calls.dotted_name(syntax.func, self.source):
            library, name = called
            if called == ("", "len") and len(syntax.args) == 1 and not syntax.keywords:
                return self._size(self._value(syntax.args[0], depth), 0)
            library_limits.check_classes(name, self.has_classes)
            function = calls.function_called(library, name, {*DATA_NAMES, *self.parameters})
        elif operand := calls.cast_to_float(syntax, self.source):
            return self._value(operand, depth)
        elif size := calls.size_asked(syntax, self.source):
            return self._size(self._value(size[0], depth), size[1])
        elif isinstance(syntax.func, ast.Attribute):
            library, name = "", self.source.word(syntax.func.attr)
            function = calls.method_called(name)
            receiver = [self._value(syntax.func.value, depth)]
        else:
            raise ShapeError("Only a function can be called. To multiply, write *.")
        given = [self._argument(each, depth) for each in syntax.args]
        if name == "norm" and syntax.args[1:] and self._is_word(syntax.args[1], "inf"):
            given[1] = libraries.BARE_INFINITY if "inf" not in self.parameters else given[1]
        named = {
            self.source.word(each.arg): self._argument(each.value, depth)
            for each in syntax.keywords
            if each.arg
        }
        if len(named) < len(syntax.keywords):
            raise ShapeError(f"Give each argument of {name} once, and without **.")
        if library in ("numpy", "cvxpy"):
            library_limits.check_spelling(library, name, named.keys(), self._quoted(syntax))
        value = self._applied(name, function, [*receiver, *given], named)
        arguments = calls.by_name(name, function, [*receiver, *given], named)
        library_limits.check_arguments(library, name, arguments, self.parameters)
        if any(arguments.get(key) not in (None, "None", ZERO) for key in ("axis", "dim")):
            refuse_columns(self._operands if name not in FLAT else ())
        return value

    def _applied(
        self, name: str, function: Function, given: list[Setting], named: dict[str, Setting]
    ) -> Value:
        library_limits.check_lists(calls.by_name(name, function, given, named), self.tasks)
        if self.group_size > 1:
            function, named = subscripts.on_flat_vectors(name, function, given, named)
        elif name == "group_norms":
            raise ShapeError(
                f"group_norms needs groups: give {option('--group-size 2', 'group_size=2')}."
            )
        return calls.apply(name, function, given, named)

    def _quoted(self, call: ast.Call) -> set[str]:
        arguments = [*call.args, *(each.value for each in call.keywords)]
        words = (self.source.word(each.id) for each in arguments if isinstance(each, ast.Name))
        return {word[1:-1] for word in words if word.startswith(_QUOTES)}

    def _argument(self, syntax: ast.expr, depth: int) -> Setting:
        if calls.is_infinity(syntax, self.source):
            return "inf"
        word = self.source.word(syntax.id) if isinstance(syntax, ast.Name) else ""
        if word.startswith(_QUOTES):
            return word[1:-1]
        if word in ("inf", "None", "True", "False") and word not in self.parameters:
            return word
        return self._value(syntax, depth)

    def _is_word(self, syntax: ast.expr, word: str) -> bool:
        return isinstance(syntax, ast.Name) and self.source.word(syntax.id) == word

    def _attribute(self, syntax: ast.Attribute, depth: int) -> Value:
        name, library = self.source.word(syntax.attr), calls.dotted_name(syntax, self.source)
        if name == "T":
            value = self._value(syntax.value, depth)
            is_matrix = len(value.dimensions) > 1
            return replace(value, is_transposed=is_matrix and not value.is_transposed)
        if library == ("numpy", "e") or (name == "e" and self._is_word(syntax.value, "math")):
            return elementwise("exp", ONE)
        if library == ("numpy", "inf"):
            raise ShapeError("np.inf may only be the p of a norm. Give a constraint separately.")
        raise ShapeError(
            f"{shorten(name)} is not part of the formula language here. A value has .T and "
            ".shape[0], and a function or a method needs brackets, as in w.sum()."
        )

    def _word(self, syntax: ast.Name) -> Value:
        word = self.source.word(syntax.id)
        if word.startswith(_QUOTES):
            raise ShapeError('Quotes have no meaning here, only as in norm(w, "inf"). Remove them.')
        if not re.fullmatch(NAME, word):
            try:
                return number(rational(word))
            except InputError as error:
                raise ShapeError(str(error)) from None
        known = _LOSS_NAMES if self.source.what == "loss" else DATA_NAMES
        if self.weights != "w" and self.source.what != "loss" and word in ("w", self.weights):
            return self._renamed_weights(word)
        if word in known:
            return self._data(word)
        if word == "Y" and word not in self.parameters:
            return self._data("Y")
        if word not in self.parameters:
            reading = likely_reading(syntax, self.source, self.weights)
            raise ShapeError(_unknown_name(word, reading, known, self.parameters))
        self.used.add(word)
        return self._parameter(self.parameters[word])

    def _size(self, value: Value, index: int) -> Value:
        refuse_columns(self._operands if index else ())
        axes = [axis for axis in value.dimensions if self.group_size == 1 or axis != values.TASKS]
        if index not in range(-len(axes), len(axes)):
            raise ShapeError(f"There is no axis {index} in {value.describe()}. Write n or m.")
        if self.group_size > 1 and value.has_tasks and axes[index] == FEATURES:
            return elementwise("multiply", number(self.group_size), length(value, FEATURES))
        return length(value, axes[index])

    def _parameter(self, parameter: Parameter) -> Value:
        if not parameter.is_per_feature:
            value = parameter.value
            return (
                single(node("parameter", detail=parameter.name)) if value is None else number(value)
            )
        if self.source.what == "loss":
            raise ShapeError(
                f"{parameter.name} has one number for each feature, and a loss has no features."
            )
        if parameter.is_range:
            return single(node("feature_parameter", detail=parameter.name))
        place, entries = single(node("j")), parameter.entries
        steps = (
            elementwise(
                "multiply", elementwise("less", number(index), place), number(after - before)
            )
            for index, (before, after) in enumerate(pairwise((Fraction(0), *entries)))
            if after != before or not index
        )
        return elementwise("add", *steps)

    def _renamed_weights(self, word: str) -> Value:
        if word == "w":
            raise ShapeError(
                f"X multiplies {self.weights[:40]}, so those are the weights, but w appears too. "
                "Use one name for the weights, and another than w for a parameter."
            )
        return self._data("w")

    def _require_one_spelling(self, word: str) -> None:
        """An A beside X is another matrix, such as that of a constraint."""
        self._spellings.add(word)
        for other, ours in (("A", "X"), ("Y", "y")):
            if {other, ours} <= self._spellings and not is_saved.get():
                raise ShapeError(
                    f"{other} is another name for {ours}, and both appear. Use one of them: "
                    "formulas have no data but X and y."
                )

    def _data(self, word: str) -> Value:
        if self.source.what != "loss":
            self.used.add("y" if word == "Y" else word)
            self._require_one_spelling(word)
        beside_y = word == "b" and "y" in self.source.words.values()
        if beside_y or {"y", "b"} <= self.used:
            raise ShapeError(
                "b is the paper's name for y, and both appear. It is read "
                "as an intercept only if it "
                "goes with every X@w, with one sign. For an offset, write intercept, and for a "
                "fixed number, use a parameter of another name."
            )
        name = _OTHER_NAMES.get(word, word)
        if name in ("X", "w", "column_norms") and self.group_size > 1:
            leaves = Value(
                tuple(node("w" if name == "w" else "X", detail=k) for k in range(self.group_size))
            )
            return column_norms(leaves) if name == "column_norms" else leaves
        if name == "column_norms":
            return column_norms(single(node("X")))
        if name in ("X", "n", "m", "j"):
            return single(node(name))
        if name == "y" and self.source.what == "loss":
            name = "label"
        parts = tuple(node(name, detail=task) for task in range(self.tasks))
        return Value(parts, is_transposed=name == "w" and self.has_row_per_task)


def _unknown_name(word: str, reading: str, data: Iterable[str], parameters: Iterable[str]) -> str:
    if word in RESERVED:
        return f"{word} is a function. Call it, as in {word}(w)."
    if word in DATA_NAMES:
        return f"A loss may use the label y, the prediction p and parameters, but not {word}."
    name = word[:40]
    if reading:  # a near spelling would mislead: M is nearest to m, and usually counts rows
        hint = f" {reading}{suggestion(word, parameters)}"
    elif word in libraries.UNPREFIXED:
        hint = f" If you mean the function, call it, as in {word}(...)."
    else:
        hint = suggestion(word, [*data, *parameters, *sorted(RESERVED)])
    hint += f" If it is a parameter, give it with {give_value(name)}."
    return f"Unknown name {name!r}.{hint}{'' if reading else _NO_SECOND_VARIABLE}"


def _unary(operator: ast.unaryop, operand: Value) -> Value:
    if isinstance(operator, ast.Not):
        return _negation(_logical(True, [operand]))
    return negate(operand) if isinstance(operator, ast.USub) else operand


def _negation(condition: Value) -> Value:
    return replace(elementwise("where", condition, ZERO, ONE), is_condition=True)


def _compare(operator: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(operator, ast.Gt | ast.GtE):
        left, right = right, left
    if isinstance(operator, ast.NotEq):
        return _negation(elementwise("equal", left, right))
    is_strict = isinstance(operator, ast.Lt | ast.Gt)
    operation = "equal" if isinstance(operator, ast.Eq) else "less" if is_strict else "at_most"
    return replace(elementwise(operation, left, right), is_condition=True)


def _logical(is_conjunction: bool, operands: list[Value]) -> Value:
    if not all(operand.is_condition for operand in operands):
        raise ShapeError("and, or, not, & and | join comparisons: write (a < b) & (c < d).")
    if len(operands) > DEEPEST:
        raise ShapeError(TOO_DEEP)
    result = operands[-1]
    for operand in reversed(operands[:-1]):  # as in Python, the left side may guard the right
        result = elementwise(
            "where", operand, *((result, ZERO) if is_conjunction else (ONE, result))
        )
    return replace(result, is_condition=True)


# Reading a formula that writes m for the number of rows, as cvxpy's examples do.

# It reads the same objective with further definitions and parameters.
Parse = Callable[[Mapping[str, str], Mapping[str, Parameter]], Parsed]
M_FOR_ROWS, M_FOR_FEATURES = {"m": "n"}, {"m": "m"}
_STAND_IN = "m_as_typed"


class AmbiguousSize(InputError):
    """m may count the rows or the features."""


def with_m_for_rows(parsed: Parsed, parse: Parse) -> Parsed | None:
    """That reading, where m divides a sum over the rows and n does not. Raises `AmbiguousSize`."""
    names = {name for text in parsed.reading.texts for name in names_in(text)}
    if "m" not in names or not _divides_rows(parsed, parse):
        return None
    if not names & {"n", "j"}:  # Either is a sign that the sizes have our meanings.
        try:
            return parse(M_FOR_ROWS, {})
        except InputError:  # m is a number of features too, as in ones(m)@w
            pass
    raise _both_readings(parsed, has_n="n" in names)


def _divides_rows(parsed: Parsed, parse: Parse) -> bool:
    try:  # A stand-in tells a typed m from the one in mean(w) or X.shape[1].
        marked = parse({"m": _STAND_IN}, {_STAND_IN: Parameter(_STAND_IN, Fraction(1))})
        size = node("parameter", detail=_STAND_IN)
    except InputError:  # as in ones(m), which needs m itself
        marked, size = parsed, node("m")
    return bool(_rows_divided_by(marked, size) - _rows_divided_by(marked, node("n")))


def _rows_divided_by(parsed: Parsed, size: Node) -> set[Node]:
    degrees = row_sum_degrees([parsed.cost, *parsed.constraints], size)
    return {tree for tree, degree in degrees.items() if degree < 0}


def _both_readings(parsed: Parsed, *, has_n: bool) -> AmbiguousSize:
    def giving(*definitions: str) -> str:
        flags = " ".join(f"--let {each}" for each in definitions)
        return option(flags, f"let={dict(each.split('=') for each in definitions)}")

    typed = ", subject to ".join(parsed.reading.texts)
    swapped = f" If n then counts the features, give {giving('m=n', 'n=m')}." if has_n else ""
    return AmbiguousSize(
        "A sum over the rows is divided by m, which could count the rows or the features. For the "
        f"rows, as in {shorten(with_names_replaced(typed, M_FOR_ROWS), 200)}, give "
        f"{giving('m=n')}.{swapped} For the features, as in "
        f"{shorten(with_names_replaced(typed, {'m': 'X.shape[1]'}), 200)}, give {giving('m=m')}."
    )


def row_sum_degrees(roots: Iterable[Node], size: Node) -> dict[Node, Fraction]:
    """For each sum over the rows, the least power of the size that it is multiplied by."""
    roots = list(roots)
    order = in_order(roots)
    own: dict[Node, Fraction] = {}
    for tree in order:
        own[tree] = Fraction(1) if tree is size else _degree(tree, own)
    outer = dict.fromkeys(roots, Fraction(0))
    for tree in reversed(order):
        if tree in outer:
            for argument, beside in _scaled_arguments(tree, own):
                found = outer[tree] + beside
                outer[argument] = min(found, outer.get(argument, found))
    return {tree: outer[tree] + own[tree] for tree in outer if _is_row_sum(tree)}


def _is_row_sum(tree: Node) -> bool:
    return (tree.operation, tree.detail) == ("sum", SAMPLES)


def _degree(tree: Node, known: Mapping[Node, Fraction]) -> Fraction:
    below = [known[argument] for argument in tree.arguments]
    match tree.operation:
        case "multiply":
            return sum(below, Fraction(0))
        case "inverse":
            return -below[0]
        case "power":
            return below[0] * tree.detail
        case "add" | "maximum" | "abs" | "sum":
            return max(below)
    return Fraction(0)


def _scaled_arguments(tree: Node, own: Mapping[Node, Fraction]) -> Iterator[tuple[Node, Fraction]]:
    """Each argument, with the degree of the factors beside it.

    A factor of a reduction scales that reduction, and no sum inside it: norm1(X.T@y)/m is a mean
    over the features.
    """
    if tree.operation not in (*REDUCTIONS, "inverse"):
        for argument in tree.arguments:
            yield argument, (own[tree] - own[argument]) * (tree.operation == "multiply")
