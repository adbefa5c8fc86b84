"""The objective on one side of a family, as a few functions of the candidate that are free of k.

On n rows the cost is Σ nᵉ·Gₑ. Let n₀ be the first n, and let each *level* be the sum of n₀ᵉ·Gₑ
over the powers from some e up. By Abel's summation, the cost at any n ≥ n₀ is a sum of the levels
with weights of at least 0, and the last level's is above 0. So if no level rises from one
candidate to another, and the last falls, the cost falls for every k.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, NamedTuple

import sympy

from orders.formula.building import expanded, make, rebuilt, same_operation, substituted
from orders.formula.problem import Problem
from orders.formula.tree import Node, constant, has_unknowns, leaves_of, node
from proofs.stability.checker.algebra import Algebra, Terms, merged, minus, plus, times
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.unrolling import Place, Unrolling
from proofs.stability.checker.numbers import Expression, N, NotShown

MOST_FEATURES = 2


class Image(NamedTuple):
    """A linear map of the candidate, what it adds to each level, and constraints it may break."""

    candidate: list[Node]
    changes: list[Node]
    constraints: list[Node]


class Levels(Unrolling[Node]):
    """Raises `NotShown`. The unknowns are leaves that the questions to z3 know."""

    def __init__(self, problem: Problem, family: Family, side: int) -> None:
        if problem.parts > 1 or len(family.X[0]) > MOST_FEATURES:
            raise NotShown("intervals serve one task, and one or two features")
        unknowns = [node("p", detail=place) for place in range(len(family.X[0]))]
        unknowns += [node("intercept", detail=0)] * problem.has_intercept
        a, b = map(sum, zip(*family.rows(side)[1], strict=True))  # n = a·k + b
        k = times(constant(Fraction(1, a)), minus(node("n"), constant(b)))
        super().__init__(problem, family, side, k, unknowns)
        self._first_n, self._algebra = sympy.Integer(a * family.from_repeats + b), Algebra(problem)
        self.loss = self._value(_in_primitives(problem.written.loss))
        self.constraints = [
            self._value(tree, place)
            for tree in map(_in_primitives, problem.written.constraints)
            for place in self._places(tree)
        ]
        self.levels = list(map(self._algebra.joined, self._levels()))
        self.image = cache(self._image)
        trees = [self.loss, *self.constraints, *self.levels]
        if not self.levels or any("n" in leaves_of(each) for each in trees):
            raise NotShown("n enters other than by a power that multiplies a term")

    def _levels(self) -> Iterator[Terms]:
        for least in sorted({power for _, _, power in self._monomials}, reverse=True):
            yield merged(
                (term, factor * self._first_n**power)
                for term, factor, power in self._monomials
                if power >= least
            )

    @cached_property
    def _monomials(self) -> list[tuple[Node, Expression, Expression]]:
        """The term, c and e of each c·nᵉ·term. Terms without the candidate move no optimum."""
        cost = self._value(_in_primitives(self.problem.written.cost))
        found: list[Any] = [
            (term, *part.as_coeff_exponent(N))
            for term, factor in self._algebra.terms(cost).items()
            if has_unknowns(term)
            for part in sympy.Add.make_args(sympy.expand(factor))
        ]
        if not all(power.is_Rational for _, _, power in found):
            raise NotShown("a power of n is not rational")
        return found

    def _image(self, matrix: tuple[Fraction, ...]) -> Image:
        """The matrix is listed row by row. In the normal form, what the move keeps cancels."""
        size, normal = len(self.candidate), self._algebra.normal
        rows = (matrix[start : start + size] for start in range(0, size * size, size))
        moved = [plus(*map(times, map(constant, row), self.candidate)) for row in rows]
        changes = dict(zip(self.candidate, moved, strict=True))
        kept = set(map(normal, self.constraints))
        constraints = (substituted(each, changes) for each in self.constraints)
        return Image(
            moved,
            [normal(minus(substituted(level, changes), level)) for level in self.levels],
            [each for each in constraints if normal(each) not in kept],
        )

    def _number(self, number: Fraction | int) -> Node:
        return constant(number)

    def _total(self, terms: Iterable[Node]) -> Node:
        return plus(*terms)

    def _times(self, a: Node, b: Node) -> Node:
        return times(a, b)

    def _difference(self, a: Node, b: Node) -> Node:
        return minus(a, b)

    def _size(self, a: Node) -> Node:
        return make("abs", a)

    def _larger(self, a: Node, b: Node) -> Node:
        return make("maximum", a, b)

    def _per_entry(self, tree: Node, place: Place) -> Node:
        if tree.operation == "where":  # The branch that a row does not take may be undefined.
            test = self._value(tree.arguments[0], place)
            if test.operation == "constant":
                return self._value(tree.arguments[1 if test.detail else 2], place)
        values = [self._value(each, place) for each in tree.arguments]
        if tree.operation == "multiply" and _is_blank(values):
            return constant(0)
        return make(tree.operation, *values, detail=tree.detail)


def _is_blank(factors: list[Node]) -> bool:
    """Whether it is 0 times leaves, such as an entry of X times a weight."""
    return constant(0) in factors and not any(each.arguments for each in factors)


def _in_primitives(tree: Node) -> Node:
    """But for three compounds, whose own slopes are far tighter than their definitions'."""
    return expanded(rebuilt(tree, _with_logaddexp), keeping=("softplus", "logaddexp", "entr"))


def _with_logaddexp(old: Node, arguments: list[Node]) -> Node:
    """log(c + eˣ), as in a negative binomial likelihood."""
    match old.operation, arguments:
        case "log", [Node("add", (first, second))]:
            for c, term in ((first, second), (second, first)):
                if c.operation == "constant" and c.detail > 0 and term.operation == "exp":
                    return make("logaddexp", make("log", c), *term.arguments)
    return same_operation(old, arguments)
