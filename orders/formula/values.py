"""Shaped values: one core tree a task, with the rules for combining them."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from orders.formula.building import ShapeError, make
from orders.formula.tree import FEATURES, SAMPLES, SCALAR, Axes, Node, constant, node

LARGEST_EXPONENT = 64
TASKS = 2  # as an axis of a value. A tree has only samples and features


@dataclass(frozen=True)
class Value:
    parts: tuple[Node, ...]
    is_condition: bool = False
    is_transposed: bool = False

    @property
    def axes(self) -> Axes:
        return self.parts[0].axes

    @property
    def has_tasks(self) -> bool:
        return len(self.parts) > 1

    @property
    def is_scalar(self) -> bool:
        return self.axes == SCALAR and not self.has_tasks

    @property
    def present_axes(self) -> list[int]:
        return [axis for axis in (SAMPLES, FEATURES) if self.axes[axis] is not None]

    @property
    def dimensions(self) -> list[int]:
        """Its axes in the order that numpy and cvxpy number them."""
        axes = [*self.present_axes, TASKS] if self.has_tasks else self.present_axes
        return axes[::-1] if self.is_transposed else axes

    def describe(self) -> str:
        sizes = [
            f"{letter} - {removed}" if removed else letter
            for letter, removed in zip("nm", self.axes, strict=True)
            if removed is not None
        ]
        if self.has_tasks:
            sizes.append("tasks")
        if len(sizes) != 1:
            return f"a matrix ({' by '.join(sizes)})" if sizes else "a scalar"
        kind = {"n": "sample", "m": "feature", "t": "task"}[sizes[0][0]]
        return f"a {kind} vector (length {sizes[0]})"


def single(tree: Node) -> Value:
    return Value((tree,))


def number(value: int | Fraction) -> Value:
    return single(constant(value))


def elementwise(operation: str, *operands: Value, detail: Any = None) -> Value:
    """Apply an operation entry by entry. Scalars spread over vectors; axes must agree."""
    shaped = [operand for operand in operands if operand.axes != SCALAR]
    for operand in shaped:
        if operand.axes != shaped[0].axes:
            raise ShapeError(
                f"Cannot combine {shaped[0].describe()} with {operand.describe()}. "
                "Reduce one first, say with sum, or use X@w to go from features to samples."
            )
    is_transposed = any(operand.is_transposed for operand in operands)
    if is_transposed and all(operand.is_transposed or operand.is_scalar for operand in operands):
        operands = tuple(Value(operand.parts) for operand in operands)
    result = spread(lambda *parts: make(operation, *parts, detail=detail), *operands)
    return Value(result.parts, is_transposed=is_transposed)


def spread(build: Callable[..., Node], *operands: Value) -> Value:
    """Build one tree a task. An operand without tasks serves them all."""
    refuse_transposes(*operands)
    tasks = max(len(operand.parts) for operand in operands)
    columns = (operand.parts * (tasks // len(operand.parts)) for operand in operands)
    return Value(tuple(build(*parts) for parts in zip(*columns, strict=True)))


def refuse_transposes(*operands: Value) -> None:
    if any(operand.is_transposed for operand in operands):
        raise ShapeError("A transpose has no meaning here. Use it as in X.T@v.")


def negate(value: Value) -> Value:
    return elementwise("multiply", number(-1), value)


def raise_to(base: Value, exponent: Fraction) -> Value:
    if abs(exponent) > LARGEST_EXPONENT:
        raise ShapeError(f"An exponent may be at most {LARGEST_EXPONENT}. Use a smaller one.")
    return base if exponent == 1 else elementwise("power", base, detail=exponent)


def constant_of(value: Value, role: str) -> Fraction:
    if not value.is_scalar or value.parts[0].operation != "constant":
        raise ShapeError(
            f"{role} must be a rational constant, or a parameter with one value and not a range."
        )
    return value.parts[0].detail


def along(operation: str, value: Value, axis: int) -> Value:
    return spread(lambda part: node(operation, part, detail=axis), value)


def product(left: Value, right: Value) -> Value:
    """left @ right: a matrix with a vector, or two vectors of one kind."""
    if right.is_transposed and right.has_tasks:
        raise ShapeError(
            "This transpose has a row for each task or class, so @ cannot take it. Write X@w "
            "everywhere, or X@w.T everywhere."
        )
    plain = Value(left.parts)
    if len(left.present_axes) == 2:
        axis = SAMPLES if left.is_transposed else FEATURES
    elif len(left.present_axes) == len(right.present_axes) == 1 and not left.has_tasks:
        axis = left.present_axes[0]
    elif len(right.present_axes) == 2 and len(left.present_axes) == 1 and not left.has_tasks:
        return product(Value(right.parts, is_transposed=not right.is_transposed), plain)
    else:
        axis = None
    if axis is None or right.present_axes != [axis] or left.axes[axis] != right.axes[axis]:
        raise ShapeError(
            f"@ cannot multiply {left.describe()} by {right.describe()}. Use X@w for a feature "
            "vector, X.T@v for a sample vector, and * for a scalar."
        )
    if len(left.present_axes) == 1 and not right.has_tasks:
        for one, other in ((plain, right), (right, plain)):
            if found := _from_samples(one.parts[0]):
                return product(single(found), product(single(node("X")), other))
    terms = spread(lambda a, b: node("multiply", a, b), plain, right)
    return along("sum", terms, axis)


def _from_samples(tree: Node) -> Node | None:
    """The v of X.T@v, with any scalar factors. (X.T@v)@u is read as v@(X@u), a sum over rows."""
    if tree.operation == "multiply":
        vectors = [factor for factor in tree.arguments if factor.axes != SCALAR]
        inner = _from_samples(vectors[0]) if len(vectors) == 1 else None
        return inner and make("multiply", *(f for f in tree.arguments if f.axes == SCALAR), inner)
    if (tree.operation, tree.detail) != ("sum", SAMPLES):
        return None
    factors = tree.arguments[0].arguments
    is_product = tree.arguments[0].operation == "multiply" and len(factors) == 2
    return (
        factors[1]
        if is_product and factors[0] is node("X") and factors[1].axes == (0, None)
        else None
    )
