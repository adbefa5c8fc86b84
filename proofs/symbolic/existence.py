"""Whether a minimiser exists on every data set. Trusted code.

Both arguments need a lower semicontinuous objective, bounded below on a closed feasible set.
Then a minimum is attained if the objective grows with the candidate (Weierstrass), or if it is
quadratic on each of finitely many polyhedra (Frank and Wolfe, 1956). Where nothing is feasible,
all candidates tie and each is optimal.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import z3

from orders.formula.building import expanded, make
from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, FEATURES, SAMPLES, Node, constant, has_unknowns, node
from orders.samples import Point
from orders.support.budget import Budget
from proofs.symbolic.all_sizes import Proof, any_data
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.reductions import length
from proofs.symbolic.terms import Term, some
from proofs.symbolic.translation import Situation, function_of, may_be_undefined

LOWER, UPPER = "lower", "upper"
CONTINUOUS = frozenset({LOWER, UPPER})
NEITHER: frozenset[str] = frozenset()
_FAR = 10**5
_MONOTONE = ("add", "sum", "max", "maximum", "descending")
Direction = tuple[str, int]  # ("w" or "intercept", task)


def prove_minimiser_exists(problem: Problem, budget: Budget) -> Proof | None:
    """For an objective that `prove_defined` has accepted."""
    situation = any_data(problem, budget, patient=False).situation()
    facts, cost, constraints = Analysis(situation), problem.cost, problem.constraints
    if not facts.has_closed_sublevels():
        return None
    kinds = ["w", "intercept"] if problem.has_intercept else ["w"]
    wanted = {
        (kind, task)
        for kind in kinds
        for task in range(problem.parts if kind == "w" else problem.tasks)
    }
    situation.prover.guards.append(situation.is_feasible())
    if facts.is_piecewise_quadratic(cost) and all(facts.degree(c) == 0 for c in constraints):
        is_bounded = situation.prover.prove(
            "it is at least 0", situation.cost() >= 0, [situation.is_feasible()]
        )
        why = "it is at least 0 and piecewise quadratic on polyhedra" if is_bounded else None
        if why is None and facts.is_bounded_by_rows(cost):
            why = "it is bounded below and piecewise quadratic on polyhedra"
    else:
        why = None
    if why is None and facts.growth(cost) >= wanted:
        why = "it grows with the candidate"
    if why is None and any(facts.confines(constraint) >= wanted for constraint in constraints):
        why = "the feasible set is closed and bounded"
    obligations = situation.prover.obligations("a minimiser exists")
    return Proof(f"A minimiser exists: {why}.", obligations) if why else None


def is_attained(data: FixedData, reference: Point, effort: float, *equations: Term) -> bool:
    """Whether this data has a minimiser, as the sublevel set {F ≤ F(reference)} is compact.

    With linear `equations`, only the part of that set which meets them must be bounded.
    """
    anywhere = any_data(data.problem, data.prover.budget, patient=False).situation()
    is_closed = Analysis(anywhere).has_closed_sublevels()
    return is_closed and is_sublevel_bounded(data, reference, effort, *equations)


def is_sublevel_bounded(data: FixedData, reference: Point, effort: float, *equations: Term) -> bool:
    """And that the reference is feasible, and the objective defined wherever it is feasible."""
    unknown = data.unknown
    reach = _FAR * length(unknown.samples)
    is_far = some(z3.Or(term > reach, term < -reach) for term in unknown.coordinates())
    obstacles = (
        z3.And(data.could_match(reference), is_far, *equations),
        z3.Not(unknown.is_defined()),
        data.excludes(reference),
    )
    return data.is_impossible(some(obstacles), effort=effort)


class Analysis:
    """How each subtree behaves as a function of the candidate, on fixed data."""

    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.inputs: Callable[[Node], frozenset[str]] = cache(self._inputs)
        self.continuity: Callable[[Node], frozenset[str]] = cache(self._continuity)
        self.degree: Callable[[Node], float] = cache(self._degree)
        self.growth: Callable[[Node], frozenset[Direction]] = cache(self._growth)

    def has_closed_sublevels(self) -> bool:
        problem = self.situation.prover.problem
        is_closed = all(UPPER in self.continuity(each) for each in problem.constraints)
        return is_closed and LOWER in self.continuity(problem.cost)

    def is_bounded_by_rows(self, cost: Node) -> bool:
        """Each row adds at least a multiple of −(1 + y²), and the other terms at least 0."""
        row, rest = _by_rows(cost)
        tasks = range(self.situation.prover.problem.tasks)
        squares = (make("power", node("y", detail=task), detail=Fraction(2)) for task in tasks)
        raised = make("add", row, make("multiply", 1000, make("add", 1, *squares)))
        return self._sign(raised) > 0 and self._sign(rest) > 0

    def _inputs(self, tree: Node) -> frozenset[str]:
        own = frozenset({tree.operation} & {"w", "intercept", "p"})
        return own.union(*map(self.inputs, tree.arguments))

    def _always(self, tree: Node, claim: Callable[[Callable[[Node], Term]], Term]) -> bool:
        """Prove a claim at every entry of the tree, for every candidate, feasible or not."""
        situation = self.situation
        # With one block an axis, its stand-in is every entry.
        place = (situation.cells(tree, SAMPLES)[0], situation.cells(tree, FEATURES)[0])
        goal = z3.And(
            situation.has_value(tree, place), claim(lambda part: situation.value(part, place))
        )
        return situation.prover.prove("a side condition", goal)

    def _sign(self, tree: Node, *, strictly: bool = False) -> int:
        """1 or -1 if every entry is on that side of 0, else 0."""
        for sign in (1, -1):

            def is_on_side(value: Callable[[Node], Term], sign: int = sign) -> Term:
                return sign * value(tree) > 0 if strictly else sign * value(tree) >= 0

            if self._always(tree, is_on_side):
                return sign
        return 0

    def _continuity(self, tree: Node) -> frozenset[str]:
        """From which sides the tree is semicontinuous, at every candidate."""
        if not tree.arguments or not self.inputs(tree):
            return CONTINUOUS
        if x := _argument_of_entropy(tree):  # It is continuous on its domain, which is closed.
            return CONTINUOUS if self.continuity(x) == CONTINUOUS else NEITHER
        if tree.operation == "where":
            return self._continuity_of_choice(tree)
        sides = [self.continuity(argument) for argument in tree.arguments]
        if tree.operation in _MONOTONE:
            return CONTINUOUS.intersection(*sides)
        if tree.operation in ("less", "at_most") and sides != [CONTINUOUS] * 2:
            left, right = (UPPER, LOWER) if tree.operation == "less" else (LOWER, UPPER)
            return frozenset({right}) if left in sides[0] and right in sides[1] else NEITHER
        if any(side != CONTINUOUS for side in sides):
            return self._continuity_of_multiple(tree) if tree.operation == "multiply" else NEITHER
        if tree.operation in COMPARISONS:
            return frozenset({LOWER if tree.operation == "less" else UPPER})
        if tree.operation == "sign" or (function_of(tree) and not self._is_always_defined(tree)):
            return NEITHER
        return CONTINUOUS

    def _is_always_defined(self, tree: Node) -> bool:
        is_total = not may_be_undefined(tree)
        return is_total or self._always(tree, lambda _: z3.BoolVal(True))

    def _continuity_of_multiple(self, tree: Node) -> frozenset[str]:
        varying = [factor for factor in tree.arguments if self.inputs(factor)]
        sign = math.prod(self._sign(factor) for factor in tree.arguments if not self.inputs(factor))
        if len(varying) > 1 or sign == 0:
            return NEITHER
        sides = self.continuity(varying[0])
        return sides if sign > 0 else frozenset({LOWER: UPPER, UPPER: LOWER}[s] for s in sides)

    def _continuity_of_choice(self, tree: Node) -> frozenset[str]:
        condition, taken, other = tree.arguments
        if not self.inputs(condition):
            return self.continuity(taken) & self.continuity(other)
        if _is_indicator(condition) and _is_indicator(taken) and other is constant(0):  # "and"
            return self.continuity(condition) & self.continuity(taken)
        if _is_indicator(condition) and (taken, other) == (constant(0), constant(1)):  # "not"
            return frozenset({LOWER: UPPER, UPPER: LOWER}[s] for s in self.continuity(condition))
        left, right = (
            condition.arguments if condition.operation in COMPARISONS else (condition, constant(0))
        )
        if any(self.continuity(part) != CONTINUOUS for part in (left, right, taken, other)):
            return NEITHER
        if not all(self._is_always_defined(branch) for branch in (taken, other)):
            return NEITHER
        # The value can jump only where left equals right. There it is `on_border`.
        is_closed = condition.operation in ("at_most", "equal")
        on_border, beyond = (taken, other) if is_closed else (other, taken)

        def steps(sign: int) -> bool:
            return self._always(
                tree,
                lambda value: z3.Implies(
                    value(left) == value(right), sign * (value(beyond) - value(on_border)) >= 0
                ),
            )

        return frozenset(side for side, sign in ((LOWER, 1), (UPPER, -1)) if steps(sign))

    def _degree(self, tree: Node) -> float:
        """The degree on each piece of a finite partition into polyhedra, or infinity."""
        if not tree.arguments:
            return len(self.inputs(tree))
        degrees = [self.degree(argument) for argument in tree.arguments]
        highest = max(degrees)
        if highest == 0 or tree.operation in ("add", "sum", "diff"):
            return highest
        if tree.operation == "multiply":
            return sum(degrees)
        if tree.operation == "power" and tree.detail.denominator == 1 and tree.detail > 0:
            return highest * int(tree.detail)
        if tree.operation == "where":
            return max(degrees[1:]) if degrees[0] <= 1 else math.inf
        if tree.operation in (*COMPARISONS, "sign") and highest <= 1:
            return 0
        is_kinked = tree.operation in ("abs", "maximum", "max", "norm_inf", "descending")
        return highest if is_kinked and highest <= 1 else math.inf

    def is_piecewise_quadratic(self, cost: Node) -> bool:
        """Or a root of such a term plus steps, which has the same minimisers on each piece."""
        terms = cost.arguments if cost.operation == "add" else (cost,)
        varying = [term for term in terms if self.degree(term) > 0]
        if len(varying) == 1 and varying[0].operation == "power" and 0 < varying[0].detail < 1:
            return self.degree(varying[0].arguments[0]) <= 2
        return self.degree(cost) <= 2

    def _growth(self, tree: Node) -> frozenset[Direction]:
        """The directions in which the tree tends to +∞.

        For a weight that is whatever else changes; for an intercept, while w stays bounded.
        An entry of a feature vector answers for its own feature.
        """
        operation, arguments = tree.operation, tree.arguments
        grown = frozenset[Direction]().union(*map(self.growth, arguments))
        is_even = operation == "power" and tree.detail > 0 and tree.detail % 2 == 0
        if operation in ("abs", "hypot", "norm_inf") or is_even:
            grown = grown.union(*map(self._diverges, arguments))
        if not grown or (operation in ("sum", "max", "norm_inf") and any(arguments[0].axes)):
            return frozenset()  # an axis that diff has shortened may be empty
        if operation in ("abs", "hypot", "norm_inf", "max", "maximum", "exp", "log"):
            return grown
        if operation == "power":
            return grown if tree.detail > 0 else frozenset()
        if operation in ("add", "sum"):
            is_safe = all(not self.inputs(part) or self._sign(part) > 0 for part in arguments)
            return grown if is_safe else frozenset()
        if operation == "multiply":
            fixed = [factor for factor in arguments if not self.inputs(factor)]
            is_positive = all(self._sign(factor, strictly=True) > 0 for factor in fixed)
            return grown if is_positive and len(fixed) == len(arguments) - 1 else frozenset()
        return frozenset()

    def _diverges(self, tree: Node) -> frozenset[Direction]:
        """The directions in which the tree's size tends to ∞."""
        if tree.operation in ("w", "intercept"):
            return frozenset({(tree.operation, tree.detail)})
        moving = [part for part in tree.arguments if "intercept" in self.inputs(part)]
        if tree.operation != "add" or len(moving) != 1 or self.continuity(tree) != CONTINUOUS:
            return frozenset()
        is_plain = moving[0].operation == "intercept" and tree.axes[FEATURES] is None
        return self._diverges(moving[0]) if is_plain else frozenset()

    def confines(self, constraint: Node) -> frozenset[Direction]:
        """The directions in which a constraint of the form `growing <= fixed` is bounded."""
        if constraint.operation != "at_most" or any(constraint.axes):
            return frozenset()
        left, right = constraint.arguments
        return frozenset() if self.inputs(right) else self.growth(left)


def _argument_of_entropy(tree: Node) -> Node | None:
    if tree.operation != "where" or tree.arguments[0].operation != "equal":
        return None
    x = tree.arguments[0].arguments[0]
    return x if tree is expanded(make("entr", x)) else None


def _is_indicator(tree: Node) -> bool:
    if tree.operation == "where":
        return all(map(_is_indicator, tree.arguments[1:]))
    return tree.operation in COMPARISONS or tree in (constant(0), constant(1))


def _by_rows(tree: Node) -> tuple[Node, Node]:
    """The a and b of sum(a) + b + a constant, where a has an entry for each row."""
    if (tree.operation, tree.detail) == ("sum", SAMPLES) and tree.arguments[0].axes == (0, None):
        return tree.arguments[0], constant(0)
    varying = [part for part in tree.arguments if has_unknowns(part)]
    fixed = [part for part in tree.arguments if not has_unknowns(part)]
    if tree.operation == "add" and varying:  # A fixed term moves the bound, and no more.
        rows, rests = zip(*map(_by_rows, varying), strict=True)
        return make("add", *rows), make("add", *rests)
    if tree.operation == "multiply" and len(varying) == 1:
        row, rest = _by_rows(varying[0])
        return make("multiply", *fixed, row), make("multiply", *fixed, rest)
    return constant(0), tree
