"""A set of clauses, built from arrays and written as DIMACS or as standard SMT-LIB 2."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from proofs.finite.space import Array


def real_text(value: Fraction) -> str:
    size = f"{abs(value.numerator)}.0"
    if value.denominator != 1:
        size = f"(/ {size} {value.denominator}.0)"
    return f"(- {size})" if value < 0 else size


class Clauses:
    """A literal is a variable's key, negated for "not". Keys are sparse until `close`."""

    def __init__(self) -> None:
        self.reals: list[str] = []
        self._meanings: dict[str, int] = {}
        self._blocks: list[Array] = []
        self._next_key = 1
        self._keys = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def reserve(self, count: int) -> int:
        """The first of `count` new keys."""
        self._next_key += count
        return self._next_key - count

    def fresh(self, *sizes: int) -> Array:
        count = int(np.prod(sizes))
        return (self.reserve(count) + np.arange(count)).reshape(sizes)

    def meaning(self, statement: str) -> int:
        """The variable that is true exactly when an SMT-LIB statement about the reals is."""
        if statement not in self._meanings:
            self._meanings[statement] = self.reserve(1)
        return self._meanings[statement]

    def add(self, *literals: Any) -> None:
        """One short clause for each position of the arrays, broadcast together."""
        block = np.stack(np.broadcast_arrays(*literals), axis=-1).reshape(-1, len(literals))
        is_trivial = (block[:, :-1] == -block[:, -1:]).any(axis=1)
        self.add_rows(block[~is_trivial])

    def add_rows(self, *parts: Array) -> None:
        """One clause for each row of the matrices, placed side by side. A row may be empty."""
        block = np.hstack(parts).astype(np.int64)
        if len(block):
            self._blocks.append(block)

    def close(self) -> None:
        """Number the variables that occur from 1 up. Nothing may be added afterwards."""
        keys = [np.abs(block).ravel() for block in self._blocks]
        meant = np.array(list(self._meanings.values()), np.int64)
        everything = np.sort(np.concatenate([[0], meant, *keys]))
        self._keys = everything[np.diff(everything, prepend=-1) > 0]
        self._blocks = [
            np.sign(block) * np.searchsorted(self._keys, np.abs(block)) for block in self._blocks
        ]

    def keys_of(self, variables: set[int]) -> Array:
        return self._keys[sorted(variables)]

    def dimacs(self) -> str:
        """The clauses alone, without what their variables mean."""
        lines = (
            ("%d " * block.shape[1] + "0\n") * len(block) % tuple(block.ravel().tolist())
            for block in self._blocks
        )
        return "".join([f"p cnf {len(self._keys) - 1} {len(self)}\n", *lines])

    def smtlib(self) -> str:
        return "\n".join(self._smtlib_lines())

    def _smtlib_lines(self) -> Iterator[str]:
        variables = range(1, len(self._keys))
        yield "(set-logic QF_LRA)"
        yield from (f"(declare-const {name} Real)" for name in self.reals)
        yield from (f"(declare-const p{variable} Bool)" for variable in variables)
        for statement, key in self._meanings.items():
            yield f"(assert (= p{np.searchsorted(self._keys, key)} {statement}))"
        # Negative literals index this list from its end.
        names = ["", *(f"p{v}" for v in variables), *(f"(not p{v})" for v in reversed(variables))]
        for block in self._blocks:
            template = {0: "(assert false{})", 1: "(assert {})"}.get(
                block.shape[1], "(assert (or {}))"
            )
            for clause in block.tolist():
                yield template.format(" ".join([names[literal] for literal in clause]))
        yield "(check-sat)\n"
