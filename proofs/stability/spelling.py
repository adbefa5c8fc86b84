"""A tree as one line of text, by which a certificate names it."""

from functools import cache

from orders.formula.tree import Node
from proofs.stability.checker.numbers import NotShown

_LONGEST = 20_000
_INFIX = {"add": " + ", "multiply": "*", "less": " < ", "at_most": " <= ", "equal": " == "}
_LEAVES = {"label": "y", "intercept": "b"}


@cache
def spelled(tree: Node) -> str:
    text = _leaf(tree) if not tree.arguments else _operation(tree)
    if len(text) > _LONGEST:
        raise NotShown("a step of the proof is too long to write down")
    return text


def _leaf(leaf: Node) -> str:
    if leaf.operation in ("constant", "parameter", "feature_parameter"):
        return str(leaf.detail)
    return _LEAVES.get(leaf.operation, leaf.operation) + "'" * (leaf.detail or 0)


def _operation(tree: Node) -> str:
    if tree.operation in _INFIX:
        inner = (_bracketed(each, tree.operation) for each in tree.arguments)
        return _INFIX[tree.operation].join(inner)
    if tree.operation == "power":
        return f"{_bracketed(tree.arguments[0], 'power')}**({tree.detail})"
    return f"{tree.operation}({', '.join(map(spelled, tree.arguments))})"


def _bracketed(tree: Node, within: str) -> str:
    ranks = {"add": 1, "multiply": 2, "power": 3}
    is_compound = tree.operation in (*_INFIX, "power") or spelled(tree)[0] == "-"
    binds_tighter = ranks.get(tree.operation, 0) > ranks.get(within, 0)
    is_fraction = within == "power" and tree.operation == "constant"
    return (
        f"({spelled(tree)})"
        if is_fraction or (is_compound and not binds_tighter)
        else spelled(tree)
    )
