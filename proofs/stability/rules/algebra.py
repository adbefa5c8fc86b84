"""A tree as a sum of terms, each with a coefficient in n, m and the parameters."""

from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from orders.formula.building import expanded, make
from orders.formula.problem import Problem
from orders.formula.tree import (
    COMPARISONS,
    FEATURES,
    SAMPLES,
    Node,
    constant,
    has_unknowns,
    in_order,
    leaves_of,
    node,
)
from proofs.symbolic.prover import extremes
from proofs.symbolic.translation import may_be_undefined

Expression = Any  # sympy's classes carry no type information
Terms = dict[Node, Expression]

N, M = sympy.symbols("n m", positive=True)
ONE = constant(1)
_IN_SYMPY = {
    "add": sympy.Add,
    "multiply": sympy.Mul,
    "inverse": lambda x: 1 / x,
    "abs": sympy.Abs,
    "exp": sympy.exp,
    "log": sympy.log,
    "maximum": sympy.Max,
}


class NotShown(Exception):
    """A step of the argument failed. The message names it."""


def is_number(tree: Node) -> bool:
    """Whether it is a closed form in n, m and the parameters."""
    return leaves_of(tree) <= {"constant", "parameter", "n", "m"} and all(
        not each.arguments or each.operation in (*_IN_SYMPY, "power")
        for each in in_order([expanded(tree)])
    )


def to_rational(number: Fraction) -> Expression:
    return sympy.Rational(*number.as_integer_ratio())


def product_with_weights(problem: Problem, task: int) -> Node:
    """X@w, as the parser builds it."""
    places = (
        [(None, task)] if problem.group_size == 1 else [(k, k) for k in range(problem.group_size)]
    )
    products = (node("multiply", node("X", detail=a), node("w", detail=b)) for a, b in places)
    return make("add", *(node("sum", each, detail=FEATURES) for each in products))


def times(*factors: Node) -> Node:
    kept = [factor for factor in factors if factor is not ONE]
    return constant(0) if constant(0) in kept else make("multiply", *kept or [ONE])


def plus(*terms: Node) -> Node:
    return make("add", *[term for term in terms if term is not constant(0)] or [constant(0)])


class Algebra:
    """Every rewriting keeps the value wherever the tree is defined."""

    def __init__(self, problem: Problem) -> None:
        self.leaves = {N: node("n"), M: node("m")}
        for name, allowed in problem.ranges.items():
            is_signed = allowed.low is None or allowed.low < 0
            kind = "real" if is_signed else "nonnegative" if Fraction(0) in allowed else "positive"
            for detail in extremes(name) if allowed.is_per_feature else [name]:
                self.leaves[sympy.Symbol(detail, **{kind: True})] = node("parameter", detail=detail)
        self._product = product_with_weights(problem, 0)
        self._symbols = {leaf: symbol for symbol, leaf in self.leaves.items()}

    def to_sympy(self, number: Node) -> Expression:
        number = expanded(number)
        if not number.arguments:
            return self._symbols.get(number) or to_rational(number.detail)
        arguments = [self.to_sympy(argument) for argument in number.arguments]
        if number.operation == "power":
            return arguments[0] ** to_rational(number.detail)
        return _IN_SYMPY[number.operation](*arguments)

    def to_tree(self, number: Expression) -> Node:
        if number in self.leaves:
            return self.leaves[number]
        if number.is_Rational:
            return constant(Fraction(number.p, number.q))
        if number is sympy.E:
            return make("exp", 1)
        if number.is_Pow and number.exp.is_Rational:
            exponent = Fraction(number.exp.p, number.exp.q)
            return make("power", self.to_tree(number.base), detail=exponent)
        if number.func is sympy.Min:
            return make("multiply", -1, self.to_tree(sympy.Max(*(-a for a in number.args))))
        for operation, function in _IN_SYMPY.items():
            if number.func is function:
                return make(operation, *map(self.to_tree, number.args))
        raise NotShown(f"the number {number} is beyond the rules")

    def joined(self, terms: Terms) -> Node:
        return plus(*(times(self.to_tree(factor), term) for term, factor in terms.items()))

    def terms(self, tree: Node) -> Terms:
        if is_number(tree):
            return {ONE: self.to_sympy(tree)}
        if tree is self._product:
            return {tree: sympy.S.One}
        rule = {
            "add": self._of_addition,
            "multiply": self._of_product,
            "sum": self._of_sum,
            "power": self._of_power,
            "abs": self._of_homogeneous,
            "where": self._of_choice,
        }.get(tree.operation)
        found = rule(tree) if rule else {tree: sympy.S.One}
        return {term: factor for term, factor in found.items() if factor != 0}

    def _of_addition(self, tree: Node) -> Terms:
        return _merged(pair for part in tree.arguments for pair in self.terms(part).items())

    def _of_product(self, tree: Node) -> Terms:
        scale, factors = sympy.S.One, list[Node]()
        for factor in tree.arguments:
            if len(found := self.terms(factor)) == 1:
                ((factor, coefficient),) = found.items()
                scale *= coefficient
            factors += factor.arguments if factor.operation == "multiply" else [factor]
        fixed = [factor for factor in factors if not has_unknowns(factor)]
        varying = [factor for factor in factors if has_unknowns(factor)]
        if len(set(varying)) != 1:
            return {times(*factors): scale}
        inner = self.terms(make("power", varying[0], detail=Fraction(len(varying))))
        return _merged((times(*fixed, term), scale * factor) for term, factor in inner.items())

    def _of_choice(self, tree: Node) -> Terms:
        condition, taken, other = tree.arguments
        is_mask = condition.operation in COMPARISONS and not has_unknowns(condition)
        if is_mask and other is constant(0) and not may_be_undefined(expanded(taken)):
            return self.terms(make("multiply", condition, taken))
        return {tree: sympy.S.One}

    def _of_sum(self, tree: Node) -> Terms:
        (body,), axis = tree.arguments, tree.detail
        if body.axes[SAMPLES] is not None and body.axes[FEATURES] is not None:
            return {tree: sympy.S.One}  # a matrix product stays whole
        length = sympy.Max((N, M)[axis] - body.axes[axis], 0) if body.axes[axis] else (N, M)[axis]
        pairs = []
        for term, factor in self.terms(body).items():
            if term.axes[axis] is None:
                pairs.append((term, factor * length))
            else:
                pairs.append((node("sum", term, detail=axis), factor))
        return _merged(pairs)

    def _of_power(self, tree: Node) -> Terms:
        (base,), exponent = tree.arguments, tree.detail
        if base.operation == "power" and base.detail.denominator > 1:  # so its base is at least 0
            return self.terms(make("power", base.arguments[0], detail=base.detail * exponent))
        if base.operation in ("hypot", "abs") and exponent == 2:
            return self.terms(plus(*(make("power", s, detail=exponent) for s in base.arguments)))
        return self._of_homogeneous(tree)

    def _of_homogeneous(self, tree: Node) -> Terms:
        """Take out a power of n that all the terms of the argument share."""
        inner = self.terms(tree.arguments[0])
        shared = {factor.as_independent(N, as_Add=False)[1] for factor in inner.values()}
        if len(shared) != 1 or (part := shared.pop()) == 1 or not part.is_positive:
            return {tree: sympy.S.One}
        rest = self.joined({term: factor / part for term, factor in inner.items()})
        degree = 1 if tree.detail is None else to_rational(tree.detail)
        return {make(tree.operation, rest, detail=tree.detail): part**degree}


def _merged(pairs: Any) -> Terms:
    return reduce(lambda terms, pair: terms | {pair[0]: terms.get(pair[0], 0) + pair[1]}, pairs, {})
