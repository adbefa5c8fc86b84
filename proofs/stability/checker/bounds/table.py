"""The table of rules, read from the files in rules/.

A rule has premises, under `if`, and a conclusion, under `then`, in Python's syntax. A name that
the language does not have is a blank, for which a step gives a term. The blank `f(p)` may depend
on p, and the blank `c` may not. The premise `p q: A, B => C` says that C holds for all p and q
that meet A and B.
"""

import ast
import tomllib
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

from proofs.stability.checker.bounds.terms import HEADS, VARIABLES

_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"},
    **{ast.USub: "neg", ast.Not: "not", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "less", ast.LtE: "at_most", ast.Eq: "equal"},
}


class Pattern(NamedTuple):
    """The head is one of the language's, a variable, a whole number, or a blank."""

    head: str | int
    arguments: tuple["Pattern", ...] = ()


class Premise(NamedTuple):
    variables: tuple[str, ...]
    hypotheses: tuple[Pattern, ...]
    claim: Pattern


class Blank(NamedTuple):
    parameters: tuple[str, ...]
    sort: str


class Rule:
    """`told` says where its sentence is printed, and `assumed` cites one that Lean lacks."""

    def __init__(self, name: str, subject: str, record: dict[str, Any]) -> None:
        self.name, self.subject, self.record = name, subject, record
        self.says: str = record["says"]
        self.told: str | None = record.get("told")
        self.assumed: str | None = record.get("assumed")

    @cached_property
    def premises(self) -> list[Premise]:
        return [_premise(text) for text in self.record.get("if", ())]

    @cached_property
    def conclusion(self) -> Pattern:
        return _patterns(self.record["then"])[0]

    @cached_property
    def blanks(self) -> dict[str, Blank]:
        """A blank takes its parameters from `of`, or from its first use on plain variables."""
        sorts: dict[str, str] = {}
        declared = _patterns(self.record.get("of", ""))
        parameters = {str(p.head): tuple(str(a.head) for a in p.arguments) for p in declared}
        claims = [each for premise in self.premises for each in (premise.claim, *premise[1])]
        uses = [use for claim in (*claims, self.conclusion) for use in _uses(claim)]
        for use in uses:
            if all(each.head in VARIABLES for each in use.arguments):
                parameters.setdefault(str(use.head), tuple(str(a.head) for a in use.arguments))

        def visit(pattern: Pattern, sort: str) -> None:
            head = str(pattern.head)
            if is_blank(pattern) and sorts.setdefault(head, sort) != sort:
                raise ValueError(f"In the rule {self.name}, {head} has two sorts.")
            inner = [place[-1] for place in HEADS.get(head, ())][:-1]
            inner += [VARIABLES[name] for name in parameters.get(head, ())]
            for each, wanted in zip(pattern.arguments, inner, strict=True):
                visit(each, wanted)

        for claim in (*claims, self.conclusion):
            visit(claim, "truth")
        return {name: Blank(parameters[name], sort) for name, sort in sorts.items()}


def is_blank(pattern: Pattern) -> bool:
    head = pattern.head
    return isinstance(head, str) and head not in HEADS and head not in VARIABLES


def _uses(pattern: Pattern) -> list[Pattern]:
    inner = [use for each in pattern.arguments for use in _uses(each)]
    return [pattern, *inner] if is_blank(pattern) else inner


def _premise(text: str) -> Premise:
    variables, _, sequent = text.rpartition(":")
    hypotheses, _, claim = sequent.rpartition("=>")
    return Premise(tuple(variables.split()), _patterns(hypotheses), *_patterns(claim))


def _patterns(text: str) -> tuple[Pattern, ...]:
    listed = ast.parse(f"[{text}]", mode="eval").body
    assert isinstance(listed, ast.List)
    return tuple(map(_pattern, listed.elts))


def _pattern(syntax: ast.expr) -> Pattern:
    match syntax:
        case ast.Constant(value=int(value)):
            return Pattern("true" if value is True else value)
        case ast.Name(id=name):
            return Pattern(name)
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return Pattern(name, tuple(map(_pattern, arguments)))
        case ast.UnaryOp(op=sign, operand=inner):
            return Pattern(_OPERATORS[type(sign)], (_pattern(inner),))
        case ast.Compare(left=left, ops=[ast.NotEq()], comparators=[right]):
            return Pattern("not", (Pattern("equal", (_pattern(left), _pattern(right))),))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):  # type: ignore[misc]
            return Pattern(_OPERATORS[type(sign)], (_pattern(left), _pattern(right)))
        case ast.BoolOp(op=connective, values=values):
            head, parts = _OPERATORS[type(connective)], map(_pattern, reversed(values))
            return reduce(lambda right, left: Pattern(head, (left, right)), parts)
    raise ValueError(f"A rule has {ast.unparse(syntax)}, which is not in the language.")


@cache
def rules() -> dict[str, Rule]:
    found: dict[str, Rule] = {}
    for path in sorted(Path(__file__).with_name("rules").glob("*.toml")):
        for name, record in tomllib.loads(path.read_text("utf-8")).items():
            if name in found:
                raise ValueError(f"Two rules are called {name}.")
            found[name] = Rule(name, path.stem, record)
    return found
