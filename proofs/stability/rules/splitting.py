"""An objective as weight(n)·Σ loss(y, p), plus penalties that do not read the data."""

from typing import NamedTuple

import sympy

from orders.formula.atoms import ALONG_AXIS
from orders.formula.building import make, substituted
from orders.formula.tree import SAMPLES, Node, constant, has_unknowns, in_order, leaves_of, node
from proofs.stability.rules.algebra import Expression, N, NotShown, Terms, product_with_weights
from proofs.stability.rules.facts import minus
from proofs.stability.rules.shapes import Shapes

_MORE_THAN_A_ROW = "a row's loss depends on more than its label and its prediction"
_DATA = {"X", "y"}


class Penalty(NamedTuple):
    """factor·growth(n)·term. Neither the factor nor the term depends on n."""

    factor: Expression
    growth: Expression
    term: Node


class Split(NamedTuple):
    weight: Expression
    loss: Terms
    penalties: list[Penalty]


def split(shapes: Shapes) -> Split:
    """For a cost that is defined everywhere. Terms without the candidate move no optimum."""
    loss, weights, penalties = {}, set(), []
    for term, coefficient in _essential_terms(shapes, shapes.facts.problem.written.cost).items():
        if leaves_of(term) & _DATA:
            factor, weight = sympy.factor(coefficient).as_independent(N, as_Add=False)
            loss[_loss_of_a_row(shapes, term)] = factor
            weights.add(weight)
        elif "n" in leaves_of(term):
            raise NotShown("a penalty depends on n other than through a factor")
        else:
            for part in sympy.Add.make_args(sympy.expand(coefficient)):
                factor, growth = sympy.factor(part).as_independent(N, as_Add=False)
                penalties.append(Penalty(factor, growth, term))
    weight = weights.pop() if weights else sympy.S.Zero
    if weights or (loss and not shapes.facts.is_positive(weight)):
        raise NotShown("the terms of the loss do not share one positive factor in n")
    return Split(weight, _without_intercept(shapes, loss), penalties)


def _essential_terms(shapes: Shapes, cost: Node) -> Terms:
    """A strictly rising function of the whole has the same minimisers as its argument."""
    terms = {t: c for t, c in shapes.facts.algebra.terms(cost).items() if has_unknowns(t)}
    if len(terms) == 1:
        ((term, factor),) = terms.items()
        is_root = term.operation == "power" and term.detail > 0 and term.detail.denominator > 1
        if (is_root or term.operation in ("exp", "log")) and shapes.facts.is_positive(factor):
            return _essential_terms(shapes, *term.arguments)
    return terms


def _loss_of_a_row(shapes: Shapes, term: Node) -> Node:
    """With p for the whole prediction, so that X@w is p less the intercept."""
    if (term.operation, term.detail) != ("sum", SAMPLES) or term.arguments[0].axes != (0, None):
        raise NotShown("a term reads the data, and is no sum of one loss for each row")
    problem, changes = shapes.facts.problem, {}
    for task in range(problem.tasks):
        p, intercept, y = (node(leaf, detail=task) for leaf in ("p", "intercept", "y"))
        changes[product_with_weights(problem, task)] = (
            minus(p, intercept) if problem.has_intercept else p
        )
        changes[y] = node("label", detail=task)
    products = in_order(changes)
    if any(e.operation in ALONG_AXIS and e not in products for e in in_order(term.arguments)):
        raise NotShown(_MORE_THAN_A_ROW)
    loss = substituted(term.arguments[0], changes)
    is_of_a_row = leaves_of(loss) <= {"constant", "parameter", "m", "label", "p", "intercept"}
    if not is_of_a_row or any(each.operation in ALONG_AXIS for each in in_order([loss])):
        raise NotShown(_MORE_THAN_A_ROW)
    return loss


def _without_intercept(shapes: Shapes, loss: Terms) -> Terms:
    facts = shapes.facts
    if not facts.problem.has_intercept or not loss:
        return loss
    zeros = {node("intercept", detail=task): constant(0) for task in range(facts.problem.tasks)}
    whole = facts.algebra.joined(loss)
    plain = substituted(whole, zeros)
    if not facts.holds("the loss sees the prediction only", make("equal", whole, plain)):
        raise NotShown("a row's loss depends on the intercept other than through the prediction")
    return {term: c for term, c in facts.algebra.terms(plain).items() if has_unknowns(term)}
