"""Which terms of a formula take the gradient step, and which the proximal step."""

import math
from collections.abc import Iterator

from orders.formula.building import make, substituted
from orders.formula.problem import Problem
from orders.formula.tree import Node, constant, has_unknowns, leaves_of, node
from proofs.stability.checker.algebra import factors_of, times
from proofs.stability.spelling import spelled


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
