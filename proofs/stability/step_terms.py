"""Which terms of a formula take the gradient step, and which the proximal step."""

import math
from collections.abc import Iterator
from functools import cache

from orders.formula.building import make, substituted
from orders.formula.problem import Problem
from orders.formula.tree import Node, constant, has_unknowns, leaves_of, node
from proofs.stability.checker.algebra import factors_of, times
from proofs.stability.checker.numbers import NotShown

# A tree as one line of text.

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


# Which terms of a formula take the gradient step, and which the proximal step.


def step_terms(problem: Problem) -> dict[str, list[str]]:
    """As they were typed, each with its factor. No bound is given for any other split."""
    as_typed = {term: node("parameter", detail=text) for term, text in problem.terms.items()}
    found: dict[str, list[str]] = {"gradient": [], "proximal": []}
    for term in _terms(problem, problem.cost):
        kind = "gradient" if leaves_of(term) & {"X", "y"} else "proximal"
        found[kind].append(_quotient(substituted(term, as_typed)))
    if problem.constraints:
        found["proximal"].append("the constraints")
    return found


def _terms(problem: Problem, tree: Node) -> Iterator[Node]:
    varying = list(filter(has_unknowns, tree.arguments))
    is_linear = tree.operation == "add" or (tree.operation == "multiply" and len(varying) == 1)
    if is_linear and tree not in problem.terms:
        factors = [each for each in tree.arguments if tree.operation == "multiply"]
        for part in varying:
            for term in _terms(problem, part):
                others = (each for each in factors if each is not part)
                yield make("multiply", *others, *_factors(problem, term))
    elif has_unknowns(tree):
        yield tree


def _factors(problem: Problem, term: Node) -> tuple[Node, ...]:
    return (term,) if term in problem.terms else factors_of(term)


def _quotient(term: Node) -> str:
    factors = factors_of(term)
    below = [each.arguments[0] for each in factors if each.operation == "inverse"]
    number = math.prod(each.detail for each in factors if each.operation == "constant")
    others = (each for each in factors if each.operation not in ("inverse", "constant"))
    above = times(constant(number.numerator), *others)
    if number.denominator > 1:
        below.append(constant(number.denominator))
    divisors = (f"/({spelled(each)})" if each.arguments else f"/{spelled(each)}" for each in below)
    return spelled(above) + "".join(divisors)
