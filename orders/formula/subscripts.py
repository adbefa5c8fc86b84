"""How a formula takes its weights apart: by feature groups, and by subscripts."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from orders.formula import calls, libraries, tensors, torch_losses, values
from orders.formula.building import ShapeError
from orders.formula.functions import total
from orders.formula.libraries import Function, Setting
from orders.formula.syntax import LONGEST, NAME, NO_INDEXING, Source
from orders.formula.tree import SAMPLES, leaves_of
from orders.formula.values import TASKS, Value, elementwise

# Feature groups. X and w have one tree for each place in a group, as w has one for each task.
#
# To the user they stay a matrix and a flat vector, so nothing may treat those places as an axis.

_IN_ORDER = (
    "diff",
    "descending",
    "tv",
    "sum_largest",
    "sum_smallest",
    "sort",
    "sorted",
    "mixed_norm",
    "row_norms",
)
_NORMS = ("norm", "linalg.norm", "norm2", "pnorm")
_REDUCTIONS = ("sum", "mean", "max", "min", "sum_squares", "norm1", "norm2", "norm_inf")


def product(left: Value, right: Value) -> Value:
    if len(left.present_axes) == 1 and len(right.present_axes) == 2:
        left, right = Value(right.parts, is_transposed=not right.is_transposed), left
    right = Value(right.parts)
    if len(left.present_axes) == 1 and left.axes == right.axes:
        return total(elementwise("multiply", Value(left.parts), right))
    result = values.product(left, right)
    return result if left.is_transposed else total(result, TASKS)


def on_flat_vectors(
    name: str, function: Function, given: Sequence[Setting], named: Mapping[str, Setting]
) -> tuple[Function, dict[str, Setting]]:
    """The function to call, and its named arguments."""
    grouped = [v for v in (*given, *named.values()) if isinstance(v, Value) and v.has_tasks]
    if name == "group_norms" and not (grouped and len(grouped[0].present_axes) == 1):
        raise ShapeError("group_norms needs a vector with an entry for each feature, such as w.")
    if not grouped:
        return function, dict(named)
    if "dim" in named or function in (*tensors.TORCH.values(), *torch_losses.FUNCTIONAL.values()):
        raise ShapeError(f"With groups, torch's {name} is not read on X or w. Write it as numpy's.")
    is_reduction = name in (*_REDUCTIONS, "log_sum_exp", "logsumexp", "count_nonzero")
    has_axis = "axis" in named or len(given) > (1 if is_reduction else 2 if name in _NORMS else 99)
    if name in _IN_ORDER or has_axis or (name in _NORMS and len(grouped[0].present_axes) > 1):
        raise ShapeError(
            f"With groups, {name} cannot run across single features like this. Apply it to "
            "group_norms(w), or to all the entries at once."
        )
    if name not in _NORMS or (function is libraries.UNPREFIXED["norm"] and not named):
        return function, dict(named)
    return libraries.UNPREFIXED["pnorm"], {key.replace("ord", "p"): v for key, v in named.items()}


# The subscripts that a formula may use.

# The slices that have a meaning without indices: v[1:] - v[:-1], and sort(v)[::-1].


class WithoutSlices(ast.NodeTransformer):
    def __init__(self, source: Source) -> None:
        self.source = source

    def visit_BinOp(self, syntax: ast.BinOp) -> ast.AST:
        left, right = syntax.left, syntax.right
        if (
            isinstance(syntax.op, ast.Sub)
            and isinstance(left, ast.Subscript)
            and isinstance(right, ast.Subscript)
        ):
            ends = ast.unparse(left.slice), ast.unparse(right.slice)
            if self._spelled(left.value) == self._spelled(right.value) and set(ends) == {
                "1:",
                ":-1",
            }:
                rises = self._call("diff", left.value, syntax)
                return (
                    rises
                    if ends[0] == "1:"
                    else ast.copy_location(ast.UnaryOp(ast.USub(), rises), syntax)
                )
        return self.generic_visit(syntax)

    def visit_Subscript(self, syntax: ast.Subscript) -> ast.AST:
        inner = syntax.value
        if not isinstance(syntax.slice, ast.Slice):
            return self.generic_visit(syntax)
        if (
            ast.unparse(syntax.slice) == "::-1"
            and isinstance(inner, ast.Call)
            and not inner.keywords
        ):
            called = calls.dotted_name(inner.func, self.source)
            if called in (("", "sort"), ("", "sorted"), ("numpy", "sort")) and len(inner.args) == 1:
                return self._call("descending", inner.args[0], syntax)
        raise self.source.error(syntax, NO_INDEXING)

    def _spelled(self, syntax: ast.expr) -> str:
        """With the user's words, since each place in the text has a placeholder of its own."""
        return re.sub(r"\bt\d+\b", lambda found: self.source.word(found[0]), ast.unparse(syntax))

    def _call(self, name: str, argument: ast.expr, place: ast.expr) -> ast.expr:
        self.source.words[f"slice_{name}"] = name
        function = ast.copy_location(ast.Name(f"slice_{name}"), place)
        return ast.copy_location(ast.Call(function, [self.visit(argument)], []), place)


# A score that is picked by its label, as in Z[range(n), y], and a column, as in v[:, None].

AS_COLUMN = "as_column"
FLAT = ("squeeze", "flatten", "view", "reshape")  # Each is read only where it gives a vector.
_LABELS = r"(?P<labels>[yY]|y_train|y_true)"
_COUNT = rf"{NAME}|len\({NAME}\)|{NAME}\.shape\[0\]|{NAME}\.size\(0\)"
_ROWS = rf"(?:{NAME}\.)?a?range\(\s*(?:{_COUNT})\s*\)"
_OF_EACH_ROW = re.compile(rf"\[\s*{_ROWS}\s*,\s*{_LABELS}\s*\]")
_OF_ONE_ROW = re.compile(r"\[\s*(?P<labels>y)\s*\]")
_AS_A_COLUMN = re.compile(r"\[\s*:\s*,\s*(?:None|np\.newaxis)\s*\]")
_TURNED = rf"{_AS_A_COLUMN.pattern}|\.unsqueeze\(-?1\)|\.(?:view|reshape)\(-1,\s*1\)"
_GATHERED = re.compile(
    rf"\.gather\(\s*(?:dim\s*=\s*)?-?1\s*,\s*(?:index\s*=\s*)?{_LABELS}(?:{_TURNED})\s*\)"
)
_AS_INDEX = re.compile(rf"(?<![\w.]){_LABELS}\.long\(\)")


def without_picks(text: object, *, is_loss: bool = False) -> object:
    if not isinstance(text, str) or len(text) > LONGEST:
        return text  # The parser says what is wrong.
    pattern, axis = (_OF_ONE_ROW, "") if is_loss else (_OF_EACH_ROW, ", axis=1")
    text = _AS_INDEX.sub(r"\g<labels>", text)
    while pick := pattern.search(text) or _GATHERED.search(text):
        start = _start_of_operand(text, pick.start())
        picked = f"sum({pick['labels']}*({text[start : pick.start()]}){axis})"
        picked = f"{AS_COLUMN}({picked})" if pick.re is _GATHERED else picked
        text = text[:start] + picked + text[pick.end() :]
    while turn := _AS_A_COLUMN.search(text):
        start = _start_of_operand(text, turn.start())
        text = f"{text[:start]}{AS_COLUMN}({text[start : turn.start()]}){text[turn.end() :]}"
    return text


class Operand(NamedTuple):
    """A value, with what its shape would be in numpy."""

    value: Value
    is_column: bool  # n by 1. Here it is a sample vector
    is_of_labels: bool  # It has a part for each class only because y does.


def as_operand(
    value: Value, operands: Sequence[Operand], *, is_column: bool | None, has_classes: bool
) -> Operand:
    """Of a value that was made of `operands`. Raises `ShapeError` if numpy may mean another."""
    kinds = {each.is_column for each in operands if each.value.dimensions == [SAMPLES]}
    if len(kinds) > 1:
        raise ShapeError(
            "This combines an n-by-1 column with a vector, which numpy spreads to an n-by-n "
            "matrix. Leave out keepdims and [:, None]: a vector spreads over the classes by itself."
        )
    wide = [each.is_of_labels for each in operands if each.value.has_tasks]
    has_labels = has_classes and "y" in leaves_of(value.parts[0])
    is_of_labels = has_labels and all(wide) and bool(wide or not operands)
    if is_of_labels and (False in kinds or not value.has_tasks):
        raise ShapeError(
            "This seems to use y as the number of a class, and with classes it is a one-hot row. "
            "Combine it with the scores, as in sum(y*(X@w), axis=1)."
        )
    is_column = value.dimensions == [SAMPLES] and (
        True in kinds if is_column is None else is_column
    )
    return Operand(value, is_column, is_of_labels)


def refuse_columns(operands: Sequence[Operand]) -> None:
    """For an operation that would see a column's second axis."""
    if any(each.is_column for each in operands):
        raise ShapeError(
            "This uses the second axis of an n-by-1 column, and a column is read as a vector. "
            "Leave out keepdims and [:, None], or flatten it with .squeeze()."
        )


def _start_of_operand(text: str, end: int) -> int:
    """Of the name, call or bracket that ends there."""
    depth, place = 0, len(text[:end].rstrip())
    while place and (depth or re.match(r"[\w.)]", text[place - 1])):
        place -= 1
        depth += (text[place] == ")") - (text[place] == "(")
    return place
