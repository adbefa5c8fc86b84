"""The rules that abstract a reduction over a block of unknown length. Trusted code.

    split       a sum or maximum over an axis combines its block with its single entries
    same body   equal bodies over one block give one variable; a constant body needs none
    empty       a sum over an empty block is 0
    member      a maximum is at least each entry, and so is a sum of entries that are all ≥ 0
    monotone    f ≤ g at every entry gives sum f ≤ sum g and max f ≤ max g
    bounded     f ≤ c at every entry gives max f ≤ c
    linear      sums distribute over + and over factors that do not vary
    rearranged  sorting depends only on the entries, in any order; diff on them in order
    unsorted    a sum or maximum of f(descending(v)) is that of f(v)
    appended    diff(v, e) is diff(v), then e minus v's last entry, which keeps a shared sign
    sorted      sorted entries keep a sign that all share, and a last entry that is the
                smallest stays last

A rule with a premise "at every entry" is used only once z3 has proved that premise.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from itertools import permutations
from typing import NamedTuple

import z3

from orders.formula.tree import REARRANGEMENTS, REDUCTIONS, Node, node
from proofs.symbolic.terms import Cell, Term, Theory, every, larger, product, simplified, total

Entries = Sequence[tuple[Cell, Term]]


class Reduction(NamedTuple):
    kind: str
    block: Cell
    body: Term
    value: Term


class Lemma(NamedTuple):
    """If `premise` holds at every entry, then `fact` holds."""

    rule: str
    premise: Term
    fact: Term
    about: tuple[Term, ...]


class Reductions:
    def __init__(self, theory: Theory, establish: Callable[[str, Term], bool]) -> None:
        self.theory = theory
        self._establish = establish
        self._found: list[Reduction] = []
        self._sorted: list[tuple[Entries, Cell, Term]] = []
        self._shortened: dict[tuple[tuple[Cell, ...], int], Cell] = {}

    def total(self, entries: Entries) -> Term:
        return total(self._over("sum", cell, body) for cell, body in entries)

    def largest(self, entries: Entries, if_empty: Term) -> Term:
        singles = [body for cell, body in entries if not cell.is_block]
        result = reduce(larger, singles) if singles else if_empty
        is_started = z3.BoolVal(bool(singles))
        for cell, body in entries:
            if cell.is_block:
                top = self._over("max", cell, body)
                joined = z3.If(is_started, larger(result, top), top)
                result = z3.If(cell.is_occupied, joined, result)
                is_started = z3.Or(is_started, cell.is_occupied)
        return result

    def everywhere(self, claims: Entries) -> Term:
        """That a claim holds at every entry: the largest failure, counted as 1, is 0."""
        parts = []
        for cell, claim in claims:
            if cell in self.theory.blocks(claim):
                failure = simplified(z3.If(claim, z3.RealVal(0), z3.RealVal(1)))
                claim = self._over("max", cell, failure) <= 0
            parts.append(z3.Implies(cell.is_occupied, claim))
        return simplified(every(parts))

    def _over(self, kind: str, cell: Cell, body: Term) -> Term:
        blocks = self.theory.blocks(body)
        if cell not in blocks:
            return cell.size * body if cell.is_block and kind == "sum" else body
        key = (kind, cell, self.theory.identity(body))
        value, is_new = self.theory.named(key, kind, blocks - {cell})
        if is_new:
            self._found.append(Reduction(kind, cell, body, value))
            if kind == "sum":
                self.theory.know(z3.Or(cell.is_occupied, value == 0), value)
            elif kind == "max":
                self.theory.know(z3.Implies(cell.is_occupied, value >= body), value)
        return value

    def shortened(self, cells: tuple[Cell, ...], removed: int) -> tuple[Cell, ...]:
        """The axis that is left after `diff` has been taken so many times."""
        if not removed or not any(cell.is_block for cell in cells):
            return cells[removed:]
        if (cells, removed) not in self._shortened:
            size = larger(length(cells) - removed, z3.RealVal(0))
            self._shortened[cells, removed] = Cell("gaps", simplified(size))
        return (self._shortened[cells, removed],)

    def difference(self, entries: Entries, cell: Cell) -> Term:
        """One entry of diff(entries), named by the cell on its right."""
        if not cell.is_block:
            index = [other for other, _ in entries].index(cell)
            return entries[index][1] - entries[index - 1][1]
        bodies = tuple((other, self.theory.identity(body)) for other, body in entries)
        return self.theory.named(("diff", bodies, cell), "diff", [cell])[0]

    def appended_difference(self, entries: Entries, cell: Cell) -> Term:
        """The same, where the entries are a non-empty block and then one more."""
        (block, body), (end, value) = entries
        if cell is end:
            return value - self._over("last", block, body)
        return self.difference([(block, body)], cell)

    def descending(self, entries: Entries, ends_axis: bool) -> list[Term]:
        """The sorted entries, cell by cell. `ends_axis` says that the last cell comes last."""
        cells = [cell for cell, _ in entries]
        if not any(cell.is_block for cell in cells):
            return _sorting_network([body for _, body in entries])
        *rest, (last_cell, last) = entries
        if ends_axis and not last_cell.is_block:
            is_smallest = every(z3.Implies(cell.is_occupied, last <= body) for cell, body in rest)
            if self._establish("sorted", is_smallest):
                return [*self.descending(rest, False), last]
        blocks = tuple((c, self.theory.identity(body)) for c, body in entries if c.is_block)
        singles = sorted(self.theory.identity(body) for c, body in entries if not c.is_block)
        values = []
        for cell in cells:
            value, is_new = self.theory.named(("sorted", blocks, *singles, cell), "sorted", [cell])
            if is_new:
                self._sorted.append((entries, cell, value))
            values.append(value)
        return values

    def sign_lemmas(self) -> Iterator[Lemma]:
        for entries, cell, value in self._sorted:
            for sign in (1, -1):
                premise = every(z3.Implies(c.is_occupied, sign * body >= 0) for c, body in entries)
                yield Lemma(
                    "sorted", premise, z3.Implies(cell.is_occupied, sign * value >= 0), (value,)
                )
        for kind, block, body, value in self._found:
            if kind == "max":
                yield _at_every_entry("bounded", block, body <= 0, value <= 0, value)
                continue
            for sign in (1, -1):
                fact = sign * value >= 0
                if kind == "sum":
                    fact = z3.And(fact, sign * value >= sign * body)
                yield _at_every_entry("member", block, sign * body >= 0, fact, value)

    def comparison_lemmas(self) -> Iterator[Lemma]:
        for f, g in permutations(self._found, 2):
            if f.block is not g.block:
                continue
            fact, about = f.value <= g.value, (f.value, g.value)
            if f.kind == g.kind:
                yield _at_every_entry("monotone", f.block, f.body <= g.body, fact, *about)
            elif f.kind == "max":
                yield _at_every_entry("bounded", f.block, f.body <= g.value, fact, *about)

    def add_linearity(self) -> None:
        for kind, block, body, value in self._found:  # the list grows as parts are split off
            if kind != "sum":
                continue
            parts = body.children()
            if z3.is_add(body):
                self.theory.know(value == self.total([(block, part) for part in parts]), value)
            elif z3.is_mul(body):
                fixed = [part for part in parts if block not in self.theory.blocks(part)]
                varying = [part for part in parts if block in self.theory.blocks(part)]
                if fixed:
                    inner = self.total([(block, simplified(product(varying)))])
                    self.theory.know(value == product(fixed) * inner, value)


def without_sorting(reduction: Node) -> Node:
    """sum(f(descending(v))) as sum(f(v)), if nothing else in f varies along that axis."""
    axis, sources = reduction.detail, set()

    @cache
    def unsorted(tree: Node) -> Node:
        if tree.axes[axis] is None:
            return tree
        if not tree.arguments or tree.operation in (*REDUCTIONS, *REARRANGEMENTS):
            sources.add(tree)
            return tree.arguments[0] if tree.operation == "descending" else tree
        return node(tree.operation, *map(unsorted, tree.arguments), detail=tree.detail)

    body = unsorted(reduction.arguments[0])
    return node(reduction.operation, body, detail=axis) if len(sources) == 1 else reduction


def length(cells: Sequence[Cell]) -> Term:
    return simplified(total(cell.size if cell.is_block else z3.RealVal(1) for cell in cells))


def _at_every_entry(rule: str, block: Cell, premise: Term, fact: Term, *about: Term) -> Lemma:
    occupied = block.is_occupied
    return Lemma(rule, z3.Implies(occupied, premise), z3.Implies(occupied, fact), about)


def _sorting_network(values: list[Term]) -> list[Term]:
    for end in range(len(values) - 1, 0, -1):
        for index in range(end):
            a, b = values[index], values[index + 1]
            values[index], values[index + 1] = larger(a, b), z3.If(a >= b, b, a)
    return values
