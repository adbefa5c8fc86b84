"""Signs, convexity and symmetry of a tree that is defined everywhere, from its atoms' records."""

from collections.abc import Callable
from functools import cache

from orders.formula.atoms import AFFINE, ALONG_AXIS, ATOMS, CONCAVE, CONVEX, NEITHER
from orders.formula.building import expanded, make, substituted
from orders.formula.tree import Node, constant, has_unknowns, in_order, leaves_of, node
from proofs.stability.checker.algebra import Terms, factors_of, times
from proofs.stability.checker.bounds.facts import Facts
from proofs.stability.checker.bounds.rules import FIRST, SECOND, at_most, implies
from proofs.stability.checker.derivatives import unknowns_of
from proofs.stability.checker.numbers import Expression, is_number

Curvature = frozenset[int]


def _turned(curvature: Curvature, sign: int) -> Curvature:
    return curvature if curvature == AFFINE else frozenset(sign * side for side in curvature) - {0}


class Shapes:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.sign: Callable[[Node], int] = cache(self._sign)
        self.curvature: Callable[[Node], Curvature] = cache(self._curvature)

    def is_convex(self, tree: Node) -> bool:
        return 1 in self.curvature(tree)

    def _sign(self, tree: Node) -> int:
        """1 for "at least 0", −1 for "at most 0", and 0 for "not known"."""
        if tree.operation == "constant":
            return 1 if tree.detail >= 0 else -1
        if tree.arguments:
            signs = [self.sign(argument) for argument in tree.arguments]
            if sign := ATOMS[tree.operation].behaviour(signs, tree.detail)[0]:
                return sign
        if has_unknowns(tree) or any(each.operation in ALONG_AXIS for each in in_order([tree])):
            return 0
        if is_number(tree) and self.facts.algebra.to_sympy(tree).is_nonnegative:
            return 1
        claims = {1: at_most(0, tree), -1: at_most(tree, 0)}
        return next((sign for sign in claims if self.facts.holds(claims[sign])), 0)

    def _curvature(self, tree: Node) -> Curvature:
        if not has_unknowns(tree) or not tree.arguments:
            return AFFINE
        if found := self._by_composition(tree):
            return found
        is_norm = all(map(self._is_convex_in_size, bases)) if (bases := self.norm(tree)) else False
        if is_norm or self._is_sorted_sum(tree, 1):
            return CONVEX
        return CONCAVE if self._is_sorted_sum(tree, -1) else NEITHER

    def _by_composition(self, tree: Node) -> Curvature:
        """f convex, and each argument affine, or convex where f rises, or concave where f falls
        ⟹ f(arguments) is convex. Likewise for concave. A factor that is fixed keeps or turns it.
        """
        operation, arguments = tree.operation, tree.arguments
        varying = [argument for argument in arguments if has_unknowns(argument)]
        if operation == "multiply":
            inner = self.curvature(varying[0]) if len(varying) == 1 else NEITHER
            fixed = times(*(factor for factor in arguments if not has_unknowns(factor)))
            return inner if inner in (AFFINE, NEITHER) else _turned(inner, self.sign(fixed))
        if operation == "where" and not has_unknowns(arguments[0]):
            branches = arguments[1:]  # Each must be defined where the other is taken, too.
            is_total = all(map(self.facts.is_defined, branches))
            return AFFINE.intersection(*map(self.curvature, branches)) if is_total else NEITHER
        if operation == "huber" and varying == [arguments[0]] and self.sign(arguments[1]) > 0:
            return (
                self.curvature(make("abs", arguments[0]))
                if arguments[0] != arguments[1]
                else NEITHER
            )
        if all(self.curvature(each) == AFFINE for each in varying) and operation in ("add", "sum"):
            return AFFINE
        signs = [self.sign(argument) for argument in arguments]
        _, monotonicity, outer = ATOMS[operation].behaviour(signs, tree.detail)
        found = outer.intersection(*(_turned(self.curvature(v), monotonicity) for v in varying))
        if not found and ATOMS[operation].definition:
            return self.curvature(expanded(tree))
        return found

    def _is_convex_in_size(self, base: Node) -> bool:
        return self.is_convex(make("abs", base))

    def norm(self, tree: Node) -> list[Node] | None:
        """The bases b of (Σ c·|b|^p)^q, with every c ≥ 0, one p ≥ 1, and pq ≥ 1."""
        if tree.operation != "power" or not 0 < tree.detail < 1:
            return None
        bases, orders = [], set()
        for term, factor in self.facts.algebra.terms(tree.arguments[0]).items():
            while term.operation == "sum":
                (term,) = term.arguments
            factors = factors_of(term)
            varying = [each for each in factors if has_unknowns(each)]
            fixed = times(*(each for each in factors if not has_unknowns(each)))
            if self.sign(fixed) != 1 or not self.facts.is_positive(factor, or_zero=True):
                return None
            for power in varying:
                if (
                    len(varying) > 1
                    or power.operation != "power"
                    or (power.detail % 2 == 1 and self.sign(power.arguments[0]) != 1)
                ):
                    return None
                bases.append(power.arguments[0])
                orders.add(power.detail)
        return bases if len(orders) == 1 and orders.pop() * tree.detail >= 1 else None

    def _is_sorted_sum(self, tree: Node, sign: int) -> bool:
        """Whether sign·tree has sorted entries with weights that do not rise.

        It is then the largest of many weighted sums.
        """
        if tree.operation != "sum" or len(terms := self.facts.algebra.terms(*tree.arguments)) != 1:
            return False
        ((term, scale),) = terms.items()
        factors = factors_of(term)
        varying = [factor for factor in factors if has_unknowns(factor)]
        if [factor.operation for factor in varying] != ["descending"]:
            return False
        fixed = (factor for factor in factors if not has_unknowns(factor))
        weight = times(self.facts.algebra.to_tree(sign * scale), *fixed)
        is_by_place = leaves_of(weight) <= {"constant", "parameter", "n", "m", "j"}
        if not is_by_place or any(each.operation in ALONG_AXIS for each in in_order([weight])):
            return False
        earlier, later = (substituted(weight, {node("j"): place}) for place in (FIRST, SECOND))
        in_turn = times(at_most(1, FIRST), at_most(FIRST, SECOND), at_most(SECOND, node("m")))
        entries = self.curvature(varying[0].arguments[0])
        is_convex = entries == AFFINE or self.sign(weight) in entries
        return is_convex and self.facts.holds(implies(in_turn, at_most(later, earlier)))

    def is_even(self, tree: Node) -> bool:
        """Negating the candidate gives the same normal form ⟹ even."""
        mirrored = substituted(tree, {u: times(constant(-1), u) for u in unknowns_of(tree)})
        return self.facts.algebra.terms(mirrored) == self.facts.algebra.terms(tree)

    def is_least_at_zero(self, terms: Terms, scale: Expression = 1) -> bool:
        """Of a convex sum.

        An even convex function is least at 0, and so is one that is 0 there and never below.
        """
        algebra = self.facts.algebra
        if self.is_even(algebra.joined(terms)):
            return True
        multiples = (algebra.joined({term: scale * factor}) for term, factor in terms.items())
        return all(
            (self.is_even(each) and self.is_convex(each)) or self._rises_from_zero(each)
            for each in multiples
        )

    def _rises_from_zero(self, tree: Node) -> bool:
        at_zero = substituted(tree, {u: make("multiply", 0, u) for u in unknowns_of(tree)})
        return self.sign(tree) == 1 and not self.facts.algebra.terms(at_zero)

    def is_convex_set(self, condition: Node) -> bool:
        """And closed, since a convex function that is defined everywhere is continuous."""
        if not has_unknowns(condition):
            return True
        if condition.operation == "where" and condition.arguments[2] is constant(0):
            return all(map(self.is_convex_set, condition.arguments[:2]))
        if condition.operation not in ("at_most", "equal"):
            return False
        left, right = map(self.curvature, condition.arguments)
        is_total = self.facts.is_defined(condition)
        return is_total and (
            left == right == AFFINE if condition.operation == "equal" else 1 in left and -1 in right
        )
