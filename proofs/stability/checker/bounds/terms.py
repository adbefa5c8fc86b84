"""Terms: sorted trees in which some heads bind a variable. Equal terms are one object."""

import tomllib
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary
from zlib import crc32

_LANGUAGE = tomllib.loads(Path(__file__).with_name("language.toml").read_text("utf-8"))
VARIABLES = {name: sort for sort, names in _LANGUAGE["variables"].items() for name in names}
# For each head, each argument as the variables that it binds and its sort, and then its own sort.
HEADS = {head: [p.split(".") for p in text.split()] for head, text in _LANGUAGE["heads"].items()}
LEAVES = {"number": "real", "index": "index", "symbol": "real", "vector": "vector"}
_DEEPEST = 200


class Rejected(Exception):
    """The certificate is wrong. The message names the place."""


class Undecided(Rejected):
    """The certificate was not accepted, and was not shown to be wrong."""


class Term:
    """`value` is a leaf's whole number or name. `free` has the variables that it depends on.

    `digest` is the same in every process, which a hash is not, and serves to sort terms.
    """

    __slots__ = ("__weakref__", "arguments", "depth", "digest", "free", "head", "sort", "value")

    def __init__(self, head: str, arguments: tuple["Term", ...], value: Any, sort: str) -> None:
        self.head, self.arguments, self.value, self.sort = head, arguments, value, sort
        self.depth: int = 1 + max((each.depth for each in arguments), default=0)
        self.digest: int = crc32(f"{head}{value}{[each.digest for each in arguments]}".encode())
        inner = (each.free.difference(bound) for each, bound in self.scoped)
        self.free: frozenset[str] = frozenset({head} & VARIABLES.keys()).union(*inner)

    @property
    def scoped(self) -> Iterator[tuple["Term", list[str]]]:
        """Each argument, with the variables that this head binds in it."""
        places = HEADS.get(self.head, ())
        return ((each, place[:-1]) for each, place in zip(self.arguments, places, strict=False))

    def __add__(self, other: "Operand") -> "Term":
        return make("add", self, other)

    def __sub__(self, other: "Operand") -> "Term":
        return make("sub", self, other)

    def __mul__(self, other: "Operand") -> "Term":
        return make("mul", self, other)

    def __truediv__(self, other: "Operand") -> "Term":
        return make("div", self, other)

    def __pow__(self, exponent: int) -> "Term":
        return make("pow", self, exponent)

    def __neg__(self) -> "Term":
        return make("neg", self)


Operand = Term | int | Fraction
_known: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()


def _shared(head: str, arguments: tuple[Term, ...], value: Any, sort: str) -> Term:
    if (found := _known.get((head, arguments, value))) is None:
        if (found := Term(head, arguments, value, sort)).depth > _DEEPEST:
            raise Undecided(f"a term nests more than {_DEEPEST} levels")
        _known[head, arguments, value] = found
    return found


def leaf(kind: str, value: int | str) -> Term:
    is_whole = type(value) is int and value >= 0
    if not (is_whole if kind in ("number", "index") else isinstance(value, str)):
        raise Rejected(f"a {kind} has a value of the wrong kind")
    return _shared(kind, (), value, LEAVES[kind])


def number(value: int | Fraction) -> Term:
    whole = leaf("number", abs(value.numerator))
    whole = -whole if value < 0 else whole
    return whole if value.denominator == 1 else whole / value.denominator


def make(head: str, *given: Operand) -> Term:
    """A variable, or a head with arguments of the right sorts."""
    if (found := _known.get((head, given, None))) is not None:
        return found
    if head in VARIABLES and not given:
        return _shared(head, (), None, VARIABLES[head])
    if head not in HEADS or len(given) + 1 != len(HEADS[head]):
        raise Rejected(f"no head {head[:40]!r} takes {len(given)} arguments")
    *sorts, own = (place[-1] for place in HEADS[head])
    arguments = tuple(map(of_sort, given, sorts))
    is_coordinate = head in ("weight", "offset") and arguments[1].head not in VARIABLES
    return _coordinate(head, *arguments) if is_coordinate else _shared(head, arguments, None, own)


def of_sort(given: Operand, sort: str) -> Term:
    if not isinstance(given, Term):
        given = leaf("index", int(given)) if sort == "index" else number(given)
    if given.sort != sort:
        raise Rejected(f"a term of the sort {given.sort} stands where a {sort} must")
    return given


def _coordinate(head: str, index: Term, point: Term, *feature: Term) -> Term:
    """A coordinate of a point that is built from others is worked out, as Lean would."""
    if point.head == "minus":
        first, second = (make(head, index, each, *feature) for each in point.arguments)
        return first - second
    if point.head == "with_offset":
        changed, rest, value = point.arguments
        return value if not feature and changed is index else make(head, index, rest, *feature)
    if point.head == "uniform" and feature:
        return substitute(point.arguments[0], {"j": feature[0]})
    return number(0)


def substitute(term: Term, values: Mapping[str, Term], done: dict | None = None) -> Term:
    """For free variables, all at once. Raises `Rejected` if a binder would capture a value."""
    if term.free.isdisjoint(values) or not term.arguments:
        return values.get(term.head, term)
    done = {} if done is None else done
    if term not in done:
        arguments = []
        for each, bound in term.scoped:
            inner = {k: v for k, v in values.items() if k in each.free and k not in bound}
            if any(not value.free.isdisjoint(bound) for value in inner.values()):
                raise Rejected("a substitution would capture a variable")
            arguments.append(substitute(each, inner, None if bound else done))
        done[term] = make(term.head, *arguments)
    return done[term]  # type: ignore[no-any-return]


def subterms(*roots: Term) -> list[Term]:
    """Each once, after its arguments."""
    found: dict[Term, None] = {}

    def visit(term: Term) -> None:
        if term not in found:
            for each in term.arguments:
                visit(each)
            found[term] = None

    for root in roots:
        visit(root)
    return list(found)
