"""Terms as the statement spells them, for a person to read."""

from collections.abc import Mapping, Sequence

from proofs.stability.checker.bounds.terms import VARIABLES, Term
from proofs.stability.lean.bounds.notation import applied, coordinate
from proofs.stability.lean.terms import Term as Lean
from proofs.stability.lean.terms import call

SPELLINGS = {"data": "S", "other": "S'"}


def readable(term: Term, named: Mapping[Term, Lean]) -> Lean:
    """`named` has the constants, and the terms that have a definition."""
    if term in named:
        return named[term]
    if term.head in ("number", "index"):
        return Lean(str(term.value))
    if term.head in VARIABLES or term.head == "batch":
        return Lean(SPELLINGS.get(term.head, term.head))
    parts = [readable(each, named) for each in term.arguments]
    if term.head in ("less", "at_most", "equal") and all(map(_is_bare, term.arguments)):
        parts[0] = call(":", parts[0])  # Lean would take them for whole numbers.
    return _applied(term.head, parts)


def _is_bare(term: Term) -> bool:
    if term.head in ("add", "sub", "mul", "div", "neg", "pow"):
        return all(map(_is_bare, term.arguments))
    return term.head in ("number", "index")


def abstracted(variables: str, body: Lean) -> Lean:
    """`fun u => f u` is `f`."""
    is_named = body.head in ("objective", "Feasible") and body.arguments[-1] == Lean(variables)
    return Lean(body.head, body.arguments[:-1]) if is_named else call("fun", variables, body)


def _is_product(entry: Lean) -> bool:
    """Of a row's features and a point's weights."""
    factors = [(each.head, each.arguments[1:]) for each in entry.arguments]
    return entry.head == "*" and factors == [(each, (Lean("j"),)) for each in ("r.x", "u.w")]


def _applied(head: str, parts: Sequence[Lean]) -> Lean:
    if head == "sum" and _is_product(*parts):
        return call("dot", *(Lean(f.head, f.arguments[:1]) for f in parts[0].arguments))
    if head == "sum":
        return call("∑", "j < m", *parts)
    if head == "total":
        return call("∑", f"r ∈ {parts[0].closed}", parts[1])
    if head == "m":
        return call("real", "m")
    if head == "always":
        return call("∀", "u : Weights m", *parts)
    if head in ("convex_set", "affine"):  # Nothing else need say what their points are.
        return call(f"{head} (α := Weights m)", *(abstracted("u", each) for each in parts))
    if head == "not":
        is_equation = parts[0].head == "="
        return call("≠", *parts[0].arguments) if is_equation else call("Not", *parts)
    return coordinate(head, parts) or applied(head, parts, lambda v, b: abstracted(" ".join(v), b))
