"""Limits on what an expression can expand to, found without expanding it."""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NamedTuple
from weakref import WeakKeyDictionary

from orders.formula.building import ShapeError
from orders.formula.tree import COMPARISONS, Node, in_order

HIGHEST_DEGREE, MOST_TERMS = 256, 20_000
_OPAQUE = ("exp", "log", "softplus", "logaddexp", "sign", *COMPARISONS)


class Expansion(NamedTuple):
    """Upper bounds, as a polynomial in `atoms`. exp would turn `log_factor` into an exponent."""

    degree: Fraction = Fraction(0)
    terms: int = 1
    atoms: frozenset[Hashable] = frozenset()
    log_factor: Fraction = Fraction(0)
    constant: Fraction | None = None


def expansion(
    operation: str, parts: Sequence[Expansion], name: Hashable, exponent: Fraction = Fraction(1)
) -> Expansion:
    """Of one operation, which `name` tells from others. Raises `ShapeError` past the limits."""
    found = _combined(operation, parts, name, abs(exponent))
    # No more than there are monomials of that degree
    if found.terms > MOST_TERMS and found.degree <= HIGHEST_DEGREE:
        count = math.comb(len(found.atoms) + math.ceil(found.degree), len(found.atoms))
        found = found._replace(terms=min(found.terms, count))
    if found.degree > HIGHEST_DEGREE:
        raise ShapeError(f"Multiplied out, this passes the limit of degree {HIGHEST_DEGREE}.")
    if found.terms > MOST_TERMS:
        raise ShapeError(f"Multiplied out, this may pass the limit of {MOST_TERMS:,} terms.")
    return found


def _combined(
    operation: str, parts: Sequence[Expansion], name: Hashable, exponent: Fraction
) -> Expansion:
    degree = max((each.degree for each in parts), default=Fraction(1))
    logs = max((each.log_factor for each in parts), default=Fraction(0))
    atoms = frozenset().union(*(each.atoms for each in parts))
    if operation == "multiply":
        scale = math.prod(abs(each.constant) for each in parts if each.constant is not None)
        degree = sum((each.degree for each in parts), Fraction(0))
        return Expansion(degree, math.prod(each.terms for each in parts), atoms, logs * scale)
    if operation == "power":
        count = min(math.ceil(exponent), HIGHEST_DEGREE + 1)
        return Expansion(degree * exponent, math.comb(parts[0].terms + count - 1, count), atoms)
    if parts and operation not in _OPAQUE:
        atoms |= {name} if operation != "add" else set()
        return Expansion(degree, sum(each.terms for each in parts), atoms, logs)
    degree = max(degree, Fraction(1))
    if operation == "exp" and logs > 1:
        degree *= logs
    return Expansion(degree, 1, frozenset([name]), Fraction(operation == "log"))


_known: WeakKeyDictionary[Node, Expansion] = WeakKeyDictionary()


def require_small(tree: Node) -> None:
    """Raises `ShapeError`."""
    is_new = not all(each in _known for each in tree.arguments)
    for each in in_order([tree]) if is_new else [tree]:
        if each.operation == "constant":
            _known[each] = Expansion(constant=each.detail)
        elif each not in _known:
            exponent = each.detail if each.operation == "power" else Fraction(1)
            parts = [_known[argument] for argument in each.arguments]
            _known[each] = expansion(each.operation, parts, id(each), exponent)
