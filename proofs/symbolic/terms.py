"""Real-valued z3 terms, and the facts known about their variables.

A *block* is a run of samples or features of unknown length. One set of variables stands for any
one element of it, so a fact that mentions them holds for every element. An empty block still has
such a stand-in, with arbitrary data, so facts that tie it to the block are guarded by the size.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import z3

Term = Any  # z3's classes carry no type information


@lru_cache(maxsize=256)
def numeral(value: int | Fraction) -> Term:
    return z3.RealVal(str(value))


def simplified(term: Term) -> Term:
    # Sorted sums make a + b and b + a one term, so that equal bodies share a variable.
    return z3.simplify(term, sort_sums=True)


def _joined(make: Callable[..., Any], parts: list[Term], neutral: Term) -> Term:
    """Like z3.Sum or z3.And, without their slow coercions. z3 itself still checks the sorts."""
    if len(parts) < 2:  # other solvers reject `and` with fewer than two terms
        return parts[0] if parts else neutral
    nodes = (z3.Ast * len(parts))(*(part.as_ast() for part in parts))
    kind = z3.BoolRef if isinstance(neutral, z3.BoolRef) else z3.ArithRef
    return kind(make(neutral.ctx_ref(), len(parts), nodes), neutral.ctx)


def total(terms: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_add, list(terms), numeral(0))


def product(factors: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_mul, list(factors), numeral(1))


def every(claims: Iterable[Term]) -> Term:
    true = z3.BoolVal(True)
    return _joined(z3.Z3_mk_and, [claim for claim in claims if not true.eq(claim)], true)


def some(claims: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_or, list(claims), z3.BoolVal(False))


def larger(a: Term, b: Term) -> Term:
    return z3.If(a >= b, a, b)


def absolute(term: Term) -> Term:
    return z3.If(term >= 0, term, -term)


@dataclass(frozen=True, eq=False)
class Cell:
    """One sample or feature, or a block of `size` of them. `place` is a feature's j."""

    name: str
    size: Term = None
    place: Term = None

    @property
    def is_block(self) -> bool:
        return self.size is not None

    @property
    def is_occupied(self) -> Term:
        return z3.BoolVal(True) if self.size is None else self.size >= 1


class Theory:
    """The variables of one query, and facts that are true whatever the data."""

    def __init__(self) -> None:
        self._facts: dict[int, tuple[frozenset[int], Term]] = {}
        self._named: dict[Hashable, Term] = {}
        self._blocks: dict[int, frozenset[Cell]] = {}
        self._variables: dict[int, frozenset[int]] = {}
        # z3 gives a freed term's id to another. A term that is kept here keeps its parts too.
        self._kept: dict[int, Term] = {}

    def variable(self, name: str, blocks: Iterable[Cell] = ()) -> Term:
        """A new variable, which may differ from one element of these blocks to the next."""
        created = z3.Real(f"{name}_{len(self._blocks)}")
        key = created.get_id()
        self._blocks[key] = frozenset(cell for cell in blocks if cell.is_block)
        self._variables[key], self._kept[key] = frozenset({key}), created
        return created

    def named(self, key: Hashable, name: str, blocks: Iterable[Cell]) -> tuple[Term, bool]:
        """The variable for a key, and whether it is new."""
        is_new = key not in self._named
        if is_new:
            self._named[key] = self.variable(name, blocks)
        return self._named[key], is_new

    def identity(self, term: Term) -> int:
        """A key that two terms share only if they are the same term."""
        self.variables(term)
        return term.get_id()

    def variables(self, term: Term) -> frozenset[int]:
        key = term.get_id()
        if key not in self._variables:
            self._kept[key] = term
            self._walk(term.ctx_ref(), term.as_ast())
        return self._variables[key]

    def _walk(self, context: Any, node: Any) -> frozenset[int]:
        # Through the C API: wrapping each part in a Python object costs more than the solving.
        key = z3.Z3_get_ast_id(context, node)
        if key not in self._variables:
            count = z3.Z3_get_app_num_args(context, node)
            parts = [self._walk(context, z3.Z3_get_app_arg(context, node, k)) for k in range(count)]
            self._variables[key] = frozenset[int]().union(*parts)
        return self._variables[key]

    def blocks(self, *terms: Term) -> frozenset[Cell]:
        """The blocks along which the terms may vary."""
        keys = (key for term in terms for key in self.variables(term))
        return frozenset[Cell]().union(*(self._blocks[key] for key in keys))

    def know(self, fact: Term, *about: Term) -> None:
        """Record a fact, to be used in queries that mention everything that it is `about`."""
        self._facts[fact.get_id()] = (frozenset[int]().union(*map(self.variables, about)), fact)

    def all_facts(self) -> list[Term]:
        return [fact for _, fact in self._facts.values()]

    def relevant(self, claims: Iterable[Term]) -> list[Term]:
        """The facts that bear on the claims. Leaving the others out only makes a proof harder."""
        mentioned = set[int]().union(*map(self.variables, claims))
        chosen: dict[int, Term] = {}
        count = -1
        while count < len(chosen):
            count = len(chosen)
            for index, (about, fact) in enumerate(self._facts.values()):
                if index not in chosen and about <= mentioned:
                    chosen[index] = fact
                    mentioned |= self.variables(fact)
        return [chosen[index] for index in sorted(chosen)]
