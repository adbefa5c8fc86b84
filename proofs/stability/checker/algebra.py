"""The algebra of trees: their normal form, and their derivatives."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache

import sympy

from orders.formula.atoms import ALONG_AXIS, ATOMS, details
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
    node,
)
from proofs.stability.checker.numbers import (
    Expression,
    M,
    N,
    NotShown,
    Numbers,
    is_number,
    to_rational,
)
from proofs.symbolic.translation import may_be_undefined

# The normal form: a tree as a sum of terms, each with a coefficient in n, m and the parameters.
#
# Sums and scalar factors are distributed, like terms are merged, and arguments are sorted. A factor
# comes out of each function that is homogeneous. So -X@w + y, y - (2*X)@w/2 and X@w - y have one
# absolute value. Every rewriting keeps the value wherever the tree is defined.

Terms = dict[Node, Expression]

ZERO, ONE = constant(0), constant(1)
_EVEN = ("abs", "norm_inf", "hypot")  # f(c·x) = |c|·f(x)
_SCALING = ("maximum", "max", "descending", "diff")  # f(c·x) = c·f(x) for c > 0
_SYMMETRIC = ("maximum", "hypot", "logaddexp", "equal")
_LONGEST_KEY = 300


def times(*factors: Node) -> Node:
    kept = [factor for factor in factors if factor is not ONE]
    return ZERO if ZERO in kept else make("multiply", *kept or [ONE])


def plus(*terms: Node) -> Node:
    return make("add", *[term for term in terms if term is not ZERO] or [ZERO])


def minus(left: Node, right: Node) -> Node:
    return make("add", left, make("multiply", -1, right))


def for_z3(tree: Node) -> Node:
    """z3 does better with the logistic loss as one function than as two."""
    return expanded(tree, keeping=("softplus",))


def factors_of(term: Node) -> tuple[Node, ...]:
    return term.arguments if term.operation == "multiply" else (term,)


def products_with_weights(problem: Problem, task: int) -> list[Node]:
    """The terms of X@w: one, or with groups one for each place in a group."""
    places = (
        [(None, task)] if problem.group_size == 1 else [(k, k) for k in range(problem.group_size)]
    )
    products = (node("multiply", node("X", detail=a), node("w", detail=b)) for a, b in places)
    return [node("sum", each, detail=FEATURES) for each in products]


@cache
def _sort_key(tree: Node) -> str:
    """The same in every process, which a node's hash is not."""
    return f"{tree.operation}:{tree.detail}({','.join(map(_sort_key, tree.arguments))})"[
        :_LONGEST_KEY
    ]


def _monomial(factors: Iterable[Node]) -> Node:
    """The factors that do not vary with the candidate come first."""
    flat = (each for factor in factors for each in factors_of(factor))
    return times(*sorted(flat, key=lambda each: (has_unknowns(each), _sort_key(each))))


def merged(pairs: Iterable[tuple[Node, Expression]]) -> Terms:
    """Like terms are added up. The terms that vary with the candidate come first."""
    found: dict[Node, list[Expression]] = {}
    for term, factor in pairs:
        found.setdefault(term, []).append(factor)
    order = sorted(found, key=lambda term: (not has_unknowns(term), _sort_key(term)))
    totals = ((term, sympy.Add(*found[term])) for term in order)
    return {term: factor for term, factor in totals if factor != 0}


def scaled(terms: Terms, factor: Expression) -> Terms:
    return {term: factor * each for term, each in terms.items()}


class Algebra(Numbers):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        super().__init__(problem)
        self.terms: Callable[[Node], Terms] = cache(self._terms)

    def normal(self, tree: Node) -> Node:
        return self.joined(self.terms(tree))

    def joined(self, terms: Terms) -> Node:
        return plus(*(times(self.to_tree(factor), *factors_of(t)) for t, factor in terms.items()))

    def _terms(self, tree: Node) -> Terms:
        if is_number(tree):
            return merged([(ONE, self.to_sympy(tree))])
        if not tree.arguments:
            return {tree: sympy.S.One}
        rule = {
            "add": self._of_addition,
            "multiply": self._of_product,
            "sum": self._of_sum,
            "power": self._of_power,
            "where": self._of_choice,
        }.get(tree.operation, self._of_function)
        return merged(rule(tree).items())

    def _of_addition(self, tree: Node) -> Terms:
        return merged(pair for part in tree.arguments for pair in self.terms(part).items())

    def _of_product(self, tree: Node) -> Terms:
        """One sum that varies is multiplied out. Equal factors that vary become a power."""
        scale, factors = sympy.S.One, list[Node]()
        for factor in tree.arguments:
            if not (terms := self.terms(factor)):
                return {}
            common = _common_factor([terms], is_signed=True)
            scale *= common
            factors += factors_of(self.joined(scaled(terms, 1 / common)))
        scale *= sympy.Mul(*(self.to_sympy(each) for each in factors if is_number(each)))
        fixed = [each for each in factors if not has_unknowns(each) and not is_number(each)]
        varying = Counter(filter(has_unknowns, factors))
        powers = [make("power", base, detail=Fraction(k)) for base, k in varying.items()]
        if len(powers) != 1:
            return {_monomial([*fixed, *powers]): scale}
        inner = self.terms(powers[0]).items()
        return merged((_monomial([*fixed, term]), scale * factor) for term, factor in inner)

    def _of_choice(self, tree: Node) -> Terms:
        condition, taken, other = tree.arguments
        is_mask = condition.operation in COMPARISONS and not has_unknowns(condition)
        if is_mask and other is ZERO and not may_be_undefined(expanded(taken)):
            return self.terms(make("multiply", condition, taken))
        # Where x is 0, so is x·f, as long as f has a value there.
        is_guard = condition.operation == "equal" and condition.arguments[1] is taken is ZERO
        if is_guard and condition.arguments[0] in factors_of(other) and self._is_total(other):
            return self.terms(other)
        return self._of_function(tree)

    def _is_total(self, product: Node) -> bool:
        def has_value(factor: Node) -> bool:
            if is_number(factor):
                return bool(self.to_sympy(factor).is_real)
            return not may_be_undefined(expanded(factor, keeping=("softplus",))) or (
                factor.operation == "multiply" and self._is_total(factor)
            )

        return all(map(has_value, factors_of(product)))

    def _of_sum(self, tree: Node) -> Terms:
        (body,), axis = tree.arguments, tree.detail
        length = sympy.Max((N, M)[axis] - body.axes[axis], 0) if body.axes[axis] else (N, M)[axis]
        pairs = []
        for term, factor in self.terms(body).items():
            if term.axes[axis] is None:
                pairs.append((term, factor * length))
                continue
            # What does not change along the features comes out, so that X@w stands alone.
            is_matrix = axis == FEATURES and term.axes[SAMPLES] is not None
            outside = [f for f in factors_of(term) if is_matrix and f.axes[axis] is None]
            inside = _monomial(each for each in factors_of(term) if each not in outside)
            pairs.append((_monomial([*outside, node("sum", inside, detail=axis)]), factor))
        return merged(pairs)

    def _of_power(self, tree: Node) -> Terms:
        (base,), exponent = tree.arguments, tree.detail
        terms, power = self.terms(base), to_rational(exponent)
        common = _common_factor([terms], is_signed=exponent.denominator == 1)
        if len(terms) > 1 and not (common.as_coeff_Mul()[0] ** power).is_Rational:
            common = common.as_coeff_Mul()[1]  # z3 does badly with an irrational factor
        base = self.joined(scaled(terms, 1 / common))
        return scaled(self._power_of(base, exponent), common**power)

    def _power_of(self, base: Node, exponent: Fraction) -> Terms:
        """Of a base in normal form."""
        if base.operation == "power":
            (inner,), both = base.arguments, base.detail * exponent
            if base.detail.denominator > 1 or exponent.denominator == 1:
                return self.terms(make("power", inner, detail=both))
            if base.detail % 2 == 0:
                return self.terms(make("power", make("abs", inner), detail=both))
        if base.operation == "exp":
            return self.terms(make("exp", times(constant(exponent), *base.arguments)))
        if base.operation == "abs" and exponent % 2 == 0:
            return self.terms(make("power", *base.arguments, detail=exponent))
        if base.operation == "hypot" and exponent == 2:
            return self.terms(plus(*(make("power", s, detail=exponent) for s in base.arguments)))
        return self._single(make("power", base, detail=exponent))

    def _of_function(self, tree: Node) -> Terms:
        operation, inner = tree.operation, [self.terms(each) for each in tree.arguments]
        common = size = sympy.S.One
        if operation in (*_EVEN, *_SCALING):
            common = _common_factor(inner, is_signed=operation in (*_EVEN, "diff"))
            size = common if operation == "diff" else abs(common)
        elif ATOMS[operation].is_even and inner[0]:
            inner[0] = scaled(inner[0], sympy.sign(_common_factor(inner[:1], is_signed=True)))
        elif operation == "log" and tree.arguments[0].operation == "exp":
            return self.terms(*tree.arguments[0].arguments)
        arguments = [self.joined(scaled(terms, 1 / common)) for terms in inner]
        if operation in ALONG_AXIS and arguments[0].axes != tree.arguments[0].axes:
            return {tree: sympy.S.One}  # its entries cancel, but their number still matters
        if operation in _SYMMETRIC:
            arguments.sort(key=lambda each: (not has_unknowns(each), _sort_key(each)))
        return scaled(self._single(make(operation, *arguments, detail=tree.detail)), size)

    def _single(self, term: Node) -> Terms:
        return {ONE: self.to_sympy(term)} if is_number(term) else {term: sympy.S.One}


def _common_factor(sums: Sequence[Terms], *, is_signed: bool) -> Expression:
    """A number that is never 0, and is above 0 unless `is_signed`.

    It is the rational part of the first coefficient, times the positive factors that all share.
    """
    coefficients = [each for terms in sums for each in terms.values()]
    if not coefficients:
        return sympy.S.One
    first = coefficients[0].as_coeff_Mul()[0]
    shared = set.intersection(*(set(sympy.Mul.make_args(each)) for each in coefficients))
    positive = (each for each in shared if each.is_positive and not each.is_Rational)
    return sympy.Mul(first if is_signed else abs(first), *positive)


# Derivatives of trees. With kinks, they are right at all but countably many points of a line.

_SMOOTH = ("add", "multiply", "inverse", "power", "exp", "log", "softplus", "logaddexp", "sum")


def unknowns_of(tree: Node) -> list[Node]:
    return [each for each in in_order([tree]) if not each.arguments and has_unknowns(each)]


def is_entrywise(tree: Node) -> bool:
    """Whether each entry depends only on the unknowns at its own place."""
    return not any(each.operation in ALONG_AXIS and has_unknowns(each) for each in in_order([tree]))


def only_unknown(tree: Node) -> Node | None:
    """The leaf of which the tree is a function of one variable."""
    leaves = unknowns_of(tree)
    return leaves[0] if len(leaves) == 1 and is_entrywise(tree) else None


def is_smooth(tree: Node, leaf: Node) -> bool:
    """Whether `derivative` is the derivative at every point where it is defined."""
    for each in in_order([tree]):
        if each.arguments and each.operation not in _SMOOTH and leaf in in_order([each]):
            definition = ATOMS[each.operation].definition
            unfolded = definition and definition(make, *each.arguments, *details(each.detail))
            if not unfolded or not is_smooth(unfolded, leaf):
                return False
    return True


def partial_derivatives(tree: Node) -> list[Node]:
    slopes = ATOMS[tree.operation].slopes
    if slopes is None:
        raise NotShown(f"{tree.operation} has no derivative here")
    return [make("add", each) for each in slopes(make, *tree.arguments, *details(tree.detail))]


def derivative(tree: Node, leaf: Node) -> Node:
    found = {leaf: ONE}
    for each in in_order([tree]):
        inner = [found.get(argument, ZERO) for argument in each.arguments]
        if any(slope is not ZERO for slope in inner):
            found[each] = _chained(each, inner, leaf)
    return found.get(tree, ZERO)


def _chained(tree: Node, inner: list[Node], leaf: Node) -> Node:
    atom = ATOMS[tree.operation]
    if tree.operation == "where":
        return make("where", tree.arguments[0], *inner[1:])
    if tree.operation == "sum" and tree.arguments[0].axes == (0, None):
        every_sample = make("multiply", 0, node("y", detail=0))
        return node("sum", make("add", inner[0], every_sample), detail=SAMPLES)
    if atom.slopes is None and atom.definition and tree.operation not in ALONG_AXIS:
        return derivative(atom.definition(make, *tree.arguments), leaf)
    return plus(*map(times, partial_derivatives(tree), inner))
