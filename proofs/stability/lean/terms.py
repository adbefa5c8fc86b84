"""Lean's terms as trees, and their text."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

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
