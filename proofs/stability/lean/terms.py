"""Lean's terms as trees and as text, and a formula's tree as such a term."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from orders.formula.atoms import ATOMS, details
from orders.formula.building import make
from orders.formula.tree import COMPARISONS, FEATURES, SAMPLES, Node, constant, node

# Lean's terms as trees, and their text.

_WHOLE, _APPLIED = 1024, 1000
# For each operator: how tightly it binds, and how tightly its two sides must.
_INFIX = {
    "→": (25, 26, 25),
    "∨": (30, 31, 30),
    "∧": (35, 36, 35),
    **dict.fromkeys(("<", "≤", "=", "≠"), (50, 51, 51)),
    **dict.fromkeys("+-", (65, 65, 66)),
    **dict.fromkeys("*/", (70, 70, 71)),
    "^": (75, _WHOLE, _WHOLE),
}
# The first argument of each is what it binds, such as `j < m`, and the second is its body.
BINDERS = {"∑": "∑ {}, {}", "∀": "∀ {}, {}", "fun": "fun {} => {}"}


class NotInLean(Exception):
    """The verdict cannot be stated or proved in Lean. The message names what is missing."""


class Term(NamedTuple):
    """A name or a numeral, or else an operator, `neg`, `if`, a binder or a function, applied."""

    head: str
    arguments: tuple["Term", ...] = ()

    def __str__(self) -> str:
        return _text(self)[0]

    @property
    def closed(self) -> str:
        """The text, fit to be a function's argument."""
        return _at_least(self, _WHOLE)

    def replaced(self, changes: Mapping["Term", "Term"]) -> "Term":
        if self in changes:
            return changes[self]
        return Term(self.head, tuple(each.replaced(changes) for each in self.arguments))


def call(head: str, *arguments: Term | str) -> Term:
    return Term(head, tuple(each if isinstance(each, Term) else Term(each) for each in arguments))


def folded(head: str, parts: list[Term]) -> Term:
    return reduce(lambda left, right: call(head, left, right), parts)


def number(value: Fraction | int) -> Term:
    if value < 0:
        return call("neg", number(-value))
    whole = Term(str(value.numerator))
    return whole if value.denominator == 1 else call("/", whole, str(value.denominator))


ZERO, ONE = number(0), number(1)


def _at_least(term: Term, level: int) -> str:
    text, own = _text(term)
    return text if own >= level else f"({text})"


def _text(term: Term) -> tuple[str, int]:
    head, arguments = term
    if not arguments:
        return head, _WHOLE
    if head in _INFIX:
        own, left, right = _INFIX[head]
        return f"{_at_least(arguments[0], left)} {head} {_at_least(arguments[1], right)}", own
    if head == "neg":
        return f"-{_at_least(arguments[0], _APPLIED)}", 65
    if head == ":":
        return f"({arguments[0]} : ℝ)", _WHOLE
    if head == "if":
        return "if {} then {} else {}".format(*(_at_least(each, 1) for each in arguments)), 0
    if head in BINDERS:
        body = _at_least(arguments[1], 70 if head == "∑" else 0)
        return BINDERS[head].format(arguments[0], body), 0
    return " ".join([head, *(each.closed for each in arguments)]), _APPLIED


# A formula's tree as a Lean term, operation by operation. Nothing is simplified but 1·x.

W, INTERCEPT, Y, P = map(Term, ("w", "intercept", "y", "p"))
LABEL, PRODUCT, WEIGHT = Term("r.y"), call("dot", "r.x", W), call("w", "j")
ROWS, FEATURE_COUNT, EACH_ROW = call("rows", "S"), call("real", "m"), Term("r ∈ S")

_LEAVES = {
    "X": call("r.x", "j"),
    "y": LABEL,
    "w": WEIGHT,
    "intercept": INTERCEPT,
    "n": ROWS,
    "m": FEATURE_COUNT,
    "j": call("position", "j"),
    "label": Y,
    "p": P,
}
_SAME_NAME = ("abs", "exp", "log", "sign", "huber", "softplus")
_RELATIONS = dict(zip(COMPARISONS, "<≤=", strict=True))
_X_TIMES_W = {node("X"), node("w", detail=0)}
_LARGEST_EXPONENT = 64


class Printer:
    """The row is always `r` and the feature `j`. A sum hides the outer name, never needing it."""

    def term(self, tree: Node) -> Term:
        operation, arguments = tree.operation, tree.arguments
        if not arguments:
            return self._leaf(tree)
        if operation in _SAME_NAME:
            return call(operation, *map(self.term, arguments))
        if operation in COMPARISONS:
            return call("if", self.condition(tree), ONE, ZERO)
        if rule := getattr(self, f"_of_{operation}", None):
            return rule(*arguments, *details(tree.detail))  # type: ignore[no-any-return]
        if definition := ATOMS[operation].definition:
            return self.term(definition(make, *arguments, *details(tree.detail)))
        raise NotInLean(f"the function {operation} has no definition in Lean")

    def condition(self, tree: Node) -> Term:
        """That the tree is not 0."""
        if tree.operation in COMPARISONS:
            return _compared(_RELATIONS[tree.operation], *map(self.term, tree.arguments))
        return _compared("≠", self.term(tree), ZERO)

    def constraint(self, tree: Node) -> Term:
        """That the condition holds of every entry."""
        claim = self.condition(tree)
        if tree.axes[FEATURES] is not None:
            claim = call("∀", f"j : Fin {_length(tree)}", claim)
        return claim if tree.axes[SAMPLES] is None else call("∀", EACH_ROW, claim)

    def _leaf(self, leaf: Node) -> Term:
        if leaf.operation == "constant":
            return number(leaf.detail)
        return _LEAVES[leaf.operation]

    def _of_add(self, first: Node, *others: Node) -> Term:
        total = self.term(first)
        for term in map(self.term, others):
            is_negative = term.head == "neg"
            total = call("-", total, *term.arguments) if is_negative else call("+", total, term)
        return total

    def _of_multiply(self, *factors: Node) -> Term:
        first, *others = [each for each in factors if each is not constant(1)] or [constant(1)]
        if first is constant(-1) and others:
            return call("neg", self._of_multiply(*others))
        product = self.term(first)
        for factor in others:
            if factor.operation == "inverse":
                product = call("/", product, self.term(*factor.arguments))
            elif factor.operation == "constant" and factor.detail.numerator == 1:
                product = call("/", product, number(factor.detail.denominator))
            else:
                product = call("*", product, self.term(factor))
        return product

    def _of_inverse(self, divisor: Node) -> Term:
        return call("/", ONE, self.term(divisor))

    def _of_power(self, base: Node, exponent: Fraction) -> Term:
        return power(self.term(base), exponent)

    def _of_maximum(self, *values: Node) -> Term:
        return folded("maximum", [self.term(each) for each in values])

    def _of_hypot(self, *sides: Node) -> Term:
        return call("sqrt", folded("+", [call("^", self.term(side), "2") for side in sides]))

    def _of_where(self, condition: Node, taken: Node, other: Node) -> Term:
        return call("if", self.condition(condition), self.term(taken), self.term(other))

    def _of_sum(self, body: Node, axis: int) -> Term:
        if axis == SAMPLES:
            return call("∑", EACH_ROW, self.term(body))
        is_pair = body.operation == "multiply" and len(body.arguments) == 2
        if is_pair and set(body.arguments) == _X_TIMES_W:
            return PRODUCT
        return call("∑", f"j < {_length(body)}", self.term(body))

    def _of_max(self, body: Node, axis: int) -> Term:
        if axis == SAMPLES:
            return call("largest", call("S.map", call("fun", "r", self.term(body))))
        return call("largest", call("entries", *self._vector(body, axis, "max")))

    def _of_norm_inf(self, body: Node, axis: int) -> Term:
        return self._of_max(node("abs", body), axis)

    def _of_diff(self, body: Node, axis: int) -> Term:
        return call("diff", *self._vector(body, axis, "diff"), "j")

    def _of_descending(self, body: Node, axis: int) -> Term:
        return call("descending", *self._vector(body, axis, "descending"), "j")

    def _vector(self, body: Node, axis: int, function: str) -> tuple[Term, Term]:
        if axis == SAMPLES:
            raise NotInLean(f"the function {function} has no definition in Lean along the rows")
        return Term(_length(body)), call("fun", "j", self.term(body))


def power(base: Term, exponent: Fraction) -> Term:
    """Lean's exponents are whole numbers, so the others are spelled with roots and quotients."""
    if exponent < 0:
        return call("/", ONE, power(base, -exponent))
    if max(exponent.numerator, exponent.denominator) > _LARGEST_EXPONENT:
        raise NotInLean(f"the power {exponent} has no definition in Lean")
    if exponent.denominator == 2:
        base = call("sqrt", base)
    elif exponent.denominator > 2:
        base = call("root", str(exponent.denominator), base)
    return base if exponent.numerator == 1 else call("^", base, str(exponent.numerator))


def _length(vector: Node) -> str:
    removed = vector.axes[FEATURES]
    return f"(m{' - 1' * removed})" if removed else "m"


def _compared(relation: str, left: Term, right: Term) -> Term:
    """Lean would take a comparison of numerals alone to be about whole numbers."""
    is_bare = _is_bare(left) and _is_bare(right)
    return call(relation, call(":", left) if is_bare else left, right)


def _is_bare(term: Term) -> bool:
    if term.head in ("+", "-", "*", "/", "^", "neg", "if"):
        return all(map(_is_bare, term.arguments[term.head == "if" :]))
    return term.head.isdigit()
