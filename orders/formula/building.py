"""Making trees: constants are computed at once, and compounds expand to their definitions."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from orders.formula.atoms import ATOMS, PER_ENTRY, details
from orders.formula.evaluate import apply
from orders.formula.reals import Undecided
from orders.formula.tree import Node, constant, in_order, node

_LARGEST_COMPUTED = 10**1000


class ShapeError(Exception):
    """A fault in a formula. The parser adds the place."""


def make(operation: str, *given: Node | int | Fraction, detail: Any = None) -> Node:
    """A node, computed at once where it is a rational constant."""
    arguments = [each if isinstance(each, Node) else constant(each) for each in given]
    is_no_op = operation in ("add", "multiply", "maximum") or (operation, detail) == ("power", 1)
    if is_no_op and len(arguments) == 1:
        return arguments[0]
    if operation in PER_ENTRY and all(each.operation == "constant" for each in arguments):
        if definition := ATOMS[operation].definition:
            return definition(make, *arguments)
        too_large = ShapeError("This number is far past the limit of 100 digits. Scale it down.")
        try:
            result = apply(operation, detail, [argument.detail for argument in arguments])
        except Undecided:
            raise too_large from None
        if isinstance(result, Fraction):
            if max(abs(result.numerator), result.denominator) >= _LARGEST_COMPUTED:
                raise too_large
            return constant(result)
    return node(operation, *arguments, detail=detail)


def logarithm(inner: Node) -> Node:
    """The log of a sum of exponentials is a compound: it is convex, and need not overflow."""
    terms = inner.arguments
    if found := _log_of_probability(inner):
        return found
    if inner.operation == "cosh":
        both_ways = make("logaddexp", terms[0], make("multiply", -1, terms[0]))
        return make("add", both_ways, make("multiply", -1, make("log", 2)))
    if inner.operation == "sum" and terms[0].operation == "exp":
        return make("log_sum_exp", *terms[0].arguments, detail=inner.detail)
    exponents = [term.arguments[0] for term in terms if term.operation == "exp"]
    ones = [term for term in terms if term is constant(1)]
    if inner.operation != "add" or len(exponents) + len(ones) < len(terms) or not exponents:
        return make("log", inner)
    if len(exponents) == len(ones) == 1:
        return make("softplus", *exponents)
    return make("logaddexp", *[0] * len(ones), *exponents)


def _log_of_probability(inner: Node) -> Node | None:
    """Of a sigmoid or a normal distribution function at t, or of 1 less that, which is it at −t."""
    match inner.operation, inner.arguments:
        case "add", (one, Node("multiply", (minus, other))) if (one, minus) == (
            constant(1),
            constant(-1),
        ):
            probability, sign = other, -1
        case _:
            probability, sign = inner, 1
    if probability.operation == "multiply" and probability.arguments[:-1] == (constant(1),):
        probability = probability.arguments[-1]
    match probability:
        case Node("exp", (Node("log_ndtr", (t,)),)):
            return make("log_ndtr", t if sign > 0 else make("multiply", -1, t))
        case Node("inverse", (Node("add", (one, Node("exp", (t,)))),)) if one is constant(1):
            return make(
                "multiply", -1, make("softplus", t if sign > 0 else make("multiply", -1, t))
            )
    return None


def rebuilt(tree: Node, build: Callable[[Node, list[Node]], Node]) -> Node:
    """From the leaves up. `build` gets each old node, and its new arguments."""
    new: dict[Node, Node] = {}
    for old in in_order([tree]):
        new[old] = build(old, [new[argument] for argument in old.arguments])
    return new[tree]


def same_operation(old: Node, arguments: list[Node]) -> Node:
    is_same = tuple(arguments) == old.arguments
    return old if is_same else make(old.operation, *arguments, detail=old.detail)


def substituted(tree: Node, changes: Mapping[Node, Node]) -> Node:
    return rebuilt(tree, lambda old, arguments: changes.get(old) or same_operation(old, arguments))


def expanded(tree: Node, keeping: tuple[str, ...] = ()) -> Node:
    """The tree in primitives."""

    def build(old: Node, arguments: list[Node]) -> Node:
        definition = ATOMS[old.operation].definition if arguments else None
        if definition is None or old.operation in keeping:
            return same_operation(old, arguments)
        return expanded(definition(make, *arguments, *details(old.detail)), keeping)

    return rebuilt(tree, build)
