"""What a bound is about, in terms: the objective, the allowed rows and the parameters' ranges."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache, reduce

from orders.formula.atoms import ATOMS, details
from orders.formula.building import make as make_node
from orders.formula.parameters import Parameter, extremes
from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, FEATURES, SAMPLES, Node, constant
from proofs.stability.checker.bounds.terms import Operand, Term, Undecided, leaf, make, number

N, M, J, R, U, P = map(make, ("n", "m", "j", "r", "u", "p"))
DATA, STEPS, TRUE, ORIGIN = map(make, ("data", "steps", "true", "origin"))
POSITION = make("position", J)
# No parameter can have a name with brackets.
KAPPA, B = leaf("symbol", "[kappa]"), leaf("symbol", "[B]")
_AS_THEY_ARE = ("abs", "exp", "log", "sign", "huber", "softplus", "entr", "log_ndtr")


def at_most(left: Operand, right: Operand) -> Term:
    return make("at_most", left, right)


def less(left: Operand, right: Operand) -> Term:
    return make("less", left, right)


def equal(left: Operand, right: Operand) -> Term:
    return make("equal", left, right)


def added(parts: Iterable[Term]) -> Term:
    return reduce(Term.__add__, parts)


def joined(head: str, claims: Iterable[Term]) -> Term:
    """By "and" or by "or", as a balanced tree, which stays shallow."""
    parts = list(claims)
    if len(parts) < 2:
        return parts[0] if parts else TRUE
    return make(
        head, joined(head, parts[: len(parts) // 2]), joined(head, parts[len(parts) // 2 :])
    )


def power(base: Term, exponent: Fraction) -> Term:
    if exponent < 0:
        return number(1) / power(base, -exponent)
    if exponent.denominator == 1:
        return base if exponent == 1 else base ** int(exponent)
    return make("sqrt", base) if exponent == Fraction(1, 2) else make("power", base, exponent)


def within(value: Term, allowed: Parameter) -> Iterator[Term]:
    if allowed.low is not None:
        yield (less if allowed.excludes_low else at_most)(allowed.low, value)
    if allowed.high is not None:
        yield (less if allowed.excludes_high else at_most)(value, allowed.high)


class Setting:
    """The objective is a term in the point u, `data` and n. The test loss is one in u and a row r.

    `formulas` has the scope's floor, steps and tolerances, by the names of its fields. `positive`
    has the names that they bring, each of which stands for any constant above 0.
    """

    def __init__(
        self, problem: Problem, formulas: Mapping[str, Term], positive: Iterable[str] = ()
    ) -> None:
        self.problem, self.formulas = problem, formulas
        self.positive = [KAPPA, B, *(leaf("symbol", name) for name in positive)]
        self.term = cache(self._term)
        tasks = range(problem.tasks)
        self.weights = [make("weight", k, U, J) for k in range(problem.parts)]
        self.offsets = [make("offset", k, U) for k in tasks if problem.has_intercept]
        self.features = [make("x", k, R, J) for k in range(problem.group_size)]
        self.labels = [make("y", k, R) for k in tasks]
        self.predictions = [self._prediction(task) for task in tasks]
        self.objective, self.loss = map(self.term, (problem.written.cost, problem.written.loss))
        self.feasible = joined("and", map(self._constraint, problem.written.constraints))
        if not self.feasible.free <= {"u"}:
            raise Undecided("a constraint depends on the data or on n")
        self.allowed = joined("and", self._row_limits())

    def products(self, task: int) -> list[Term]:
        """The terms of X@w: one, or with groups one for each place in a group."""
        weights = self.weights if len(self.features) > 1 else [self.weights[task]]
        return [make("sum", x * w) for x, w in zip(self.features, weights, strict=True)]

    def _prediction(self, task: int) -> Term:
        return added([*self.products(task), *self.offsets[task : task + 1]])

    @property
    def squared_weights(self) -> Term:
        return added(make("sum", w**2) for w in self.weights)

    @property
    def squared_norm(self) -> Term:
        return added([self.squared_weights, *(b**2 for b in self.offsets)])

    def _row_limits(self) -> Iterator[Term]:
        problem = self.problem
        yield at_most(added(make("sum", x**2) for x in self.features), KAPPA**2)
        for y in self.labels:
            if problem.labels:
                yield joined("or", (equal(y, each) for each in problem.labels))
                yield from (at_most(min(problem.labels), y), at_most(y, max(problem.labels)))
            elif problem.label_range:
                yield from within(y, problem.label_range)
            if problem.largest_label is None:
                yield at_most(make("abs", y), B)
        if problem.classes:
            yield equal(added(self.labels), 1)

    @property
    def ranges(self) -> list[Term]:
        found = [at_most(1, M), *(less(0, each) for each in self.positive)]
        if (steps := self.formulas.get("steps")) in self.positive[
            2:
        ]:  # A number of steps is whole.
            found.append(at_most(1, steps))
        for name, allowed in self.problem.ranges.items():
            if not allowed.is_per_feature:
                found += within(leaf("symbol", name), allowed)
                continue
            least, greatest = (leaf("symbol", each) for each in extremes(name))
            entry = make("entry", leaf("vector", name), J)
            found += [*within(least, allowed), *within(greatest, allowed)]
            found.append(make("each", make("and", at_most(least, entry), at_most(entry, greatest))))
        return found

    @property
    def geometry(self) -> list[Term]:
        """What is true of the coordinates of any point."""
        return [
            *(make("each", make("affine", w, w)) for w in self.weights),
            *(make("affine", b, b) for b in self.offsets),
            make("always", equal(make("norm", U) ** 2, self.squared_norm)),
        ]

    def _term(self, tree: Node) -> Term:
        operation, arguments = tree.operation, tree.arguments
        if not arguments:
            return self._leaf(tree)
        if operation in _AS_THEY_ARE:
            return make(operation, *map(self.term, arguments))
        if operation in COMPARISONS:
            return make("where", self._condition(tree), 1, 0)
        if operation in ("sum", "max", "norm_inf", "diff", "descending"):
            return self._along_axis(operation, arguments[0], tree.detail)
        if operation in ("add", "multiply"):
            return (self._sum if operation == "add" else self._product)(*arguments)
        if definition := ATOMS[operation].definition:
            return self.term(definition(make_node, *arguments, *details(tree.detail)))
        return self._of_entries(tree)

    def _of_entries(self, tree: Node) -> Term:
        parts = list(map(self.term, tree.arguments))
        match tree.operation:
            case "inverse" | "power":
                return power(parts[0], Fraction(-1) if tree.detail is None else tree.detail)
            case "maximum":
                return reduce(lambda a, b: make("maximum", a, b), parts)
            case "hypot":
                return make("sqrt", added(each**2 for each in parts))
            case "where":
                return make("where", self._condition(tree.arguments[0]), *parts[1:])
        raise Undecided(f"no rule knows the function {tree.operation}")

    def _leaf(self, tree: Node) -> Term:
        place = tree.detail or 0
        match tree.operation:
            case "constant":
                return number(tree.detail)
            case "parameter":
                return leaf("symbol", tree.detail)
            case "feature_parameter":
                return make("entry", leaf("vector", tree.detail), J)
        by_place = {"X": self.features, "w": self.weights, "intercept": self.offsets}
        by_place |= {"y": self.labels, "label": self.labels, "p": self.predictions}
        return (by_place | {"n": [N], "m": [M], "j": [POSITION]})[tree.operation][place]

    def _sum(self, first: Node, *others: Node) -> Term:
        total = self.term(first)
        for term in map(self.term, others):
            total = total - term.arguments[0] if term.head == "neg" else total + term
        return total

    def _product(self, *factors: Node) -> Term:
        first, *others = [each for each in factors if each is not constant(1)] or [constant(1)]
        if first is constant(-1) and others:
            return -self._product(*others)
        product = self.term(first)
        for term in map(self.term, others):
            is_inverse = term.head == "div" and term.arguments[0] is number(1)
            product = product / term.arguments[1] if is_inverse else product * term
        return product

    def _along_axis(self, operation: str, body: Node, axis: int) -> Term:
        """A vector that `diff` has shortened keeps its m places, and the last ones do not count."""
        entry, is_short = self.term(body), bool(body.axes[axis])
        if axis == SAMPLES and operation == "sum" and not is_short:
            return make("total", DATA, entry)
        if axis == SAMPLES:
            raise Undecided("a term reads the data, and is no sum of one loss for each row")
        if operation == "diff":
            return make("following", entry, J) - entry
        if is_short and operation in ("max", "descending"):
            raise Undecided(f"no rule knows {operation} of the differences between neighbours")
        entry = make("abs", entry) if operation == "norm_inf" else entry
        entry = make("where", _is_inside(body), entry, 0) if is_short else entry
        if operation == "descending":
            return make("descending", entry, J)
        return make("sum" if operation == "sum" else "largest", entry)

    def _condition(self, tree: Node) -> Term:
        """That the tree is not 0."""
        if tree.operation in COMPARISONS:
            return make(tree.operation, *map(self.term, tree.arguments))
        if tree.operation == "where" and tree.arguments[2] is constant(0):
            return make("and", *map(self._condition, tree.arguments[:2]))
        return make("not", equal(self.term(tree), 0))

    def _constraint(self, tree: Node) -> Term:
        claim = self._condition(tree)
        if tree.axes[FEATURES]:
            claim = make("implies", _is_inside(tree), claim)
        return claim if tree.axes[FEATURES] is None else make("each", claim)


def _is_inside(vector: Node) -> Term:
    return at_most(POSITION + (vector.axes[FEATURES] or 0), M)
