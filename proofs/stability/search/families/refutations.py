"""The search for a refutation of polynomial inequalities, by linear programming."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from sympy import ZZ
from sympy.polys.fields import field

from orders.support.budget import Budget
from proofs.stability.checker.families.exact import WRONG_SIDE, Denial
from proofs.stability.checker.families.polynomials import UNIT, Monomial, Polynomial, Ratio, T
from proofs.stability.checker.families.positivity import (
    CHOICE,
    MAXIMUM,
    ROOT,
    Fact,
    Piece,
    Summand,
    signs,
)
from proofs.stability.checker.numbers import NotShown

# Exact linear algebra: the simplex method on whole numbers, and elimination in t.

Row = dict[int, Any]  # by column, without zeros
Function = Any  # a rational function of t, in lowest terms
FUNCTIONS, _ = field(T, ZZ)
RIGHT = -1  # the column of the right-hand side
_FEE_AN_ENTRY, _FEE_A_FUNCTION = 4e-7, 1e-4  # of the budget


def coefficients(polynomial: Polynomial) -> dict[Monomial, Function]:
    """As a polynomial in the other variables, whose coefficients are functions of t."""
    split: dict[Monomial, dict[tuple[int], int]] = {}
    for monomial, c in polynomial.terms.items():
        rest = tuple(name for name in monomial if name != T)
        split.setdefault(rest, {})[(len(monomial) - len(rest),)] = c
    return {rest: FUNCTIONS.raw_new(FUNCTIONS.ring(terms)) for rest, terms in split.items()}


def as_function(ratio: Ratio) -> Function:
    top, bottom = (coefficients(each).get((), FUNCTIONS.zero) for each in (ratio.top, ratio.bottom))
    return top / bottom


def _in_t(polynomial: Any) -> Polynomial:
    return Polynomial({(T,) * power: int(c) for (power,), c in polynomial.terms()})


def as_ratio(function: Function) -> Ratio:
    return Ratio(_in_t(function.numer), _in_t(function.denom))


def cleared(functions: Sequence[Function]) -> list[Polynomial]:
    """In the same proportions, with no denominator and no common factor."""
    multiple = reduce(lambda a, b: a.lcm(b), (each.denom for each in functions))
    tops = [each.numer * multiple.exquo(each.denom) for each in functions]
    common = reduce(lambda a, b: a.gcd(b), tops)
    return [_in_t(top.exquo(common)) for top in tops]


def primitive(polynomial: Polynomial) -> Polynomial:
    """Without the factor in t that its coefficients share."""
    parts = coefficients(polynomial)
    terms = zip(parts, cleared(list(parts.values())), strict=True) if parts else ()
    return sum((Polynomial({monomial: 1}) * c for monomial, c in terms), Polynomial({}))


def rows_of(columns: Mapping[int, Mapping[Any, Any]]) -> list[Row]:
    rows: dict[Hashable, Row] = {}
    for index, column in columns.items():
        for key, value in column.items():
            if value:
                rows.setdefault(key, {})[index] = value
    return list(rows.values())


def solve(rows: list[Row], defaults: Mapping[int, Function], budget: Budget) -> Row | None:
    """A solution over the functions of t. A free unknown takes its default, or else 0."""
    pivots: dict[int, Row] = {}
    for row in sorted(rows, key=len):
        for column, pivot in pivots.items():
            row = _minus(row, pivot, column, budget)
        unknowns = [column for column in row if column != RIGHT]
        if not unknowns:
            if row:
                return None
            continue
        column = max(unknowns)
        row = {index: value / row[column] for index, value in row.items()}
        pivots = {c: _minus(old, row, column, budget) for c, old in pivots.items()} | {column: row}
    free = {column: value for column, value in defaults.items() if column not in pivots}
    return free | {
        column: row.get(RIGHT, FUNCTIONS.zero) - sum(row[c] * free[c] for c in free if c in row)
        for column, row in pivots.items()
    }


def _minus(row: Row, pivot: Row, column: int, budget: Budget) -> Row:
    if column not in row:
        return row
    budget.spend(_FEE_A_FUNCTION * len(pivot))
    changed = row | {c: row.get(c, 0) - row[column] * value for c, value in pivot.items()}
    return {c: value for c, value in changed.items() if value}


def nonnegative_solution(rows: list[Row], budget: Budget) -> dict[int, Fraction] | None:
    """The nonzero entries of a vertex, by the first phase of the simplex method with Bland's rule.

    The rows hold whole numbers, and no right-hand side is negative.
    """
    rows = _without_forced_zeros(rows)
    basis = [-2 - index for index in range(len(rows))]  # artificial, and never to come back
    shortfall: Row = {}
    for row in rows:
        shortfall = _combined(shortfall, 1, row, 1, is_scaled=False)
    while shortfall.get(RIGHT):
        entering = min((c for c, v in shortfall.items() if c != RIGHT and v > 0), default=None)
        if entering is None or not budget.remaining:
            return None
        *_, leaving = min(
            (Fraction(row.get(RIGHT, 0), row[entering]), basis[index], index)
            for index, row in enumerate(rows)
            if row.get(entering, 0) > 0
        )
        pivot, basis[leaving] = rows[leaving], entering
        budget.spend(_FEE_AN_ENTRY * sum(len(r) + len(pivot) for r in rows if entering in r))
        *rows, shortfall = (
            row
            if row is pivot or entering not in row
            else _combined(row, pivot[entering], pivot, -row[entering])
            for row in (*rows, shortfall)
        )
    pairs = zip(basis, rows, strict=True)
    return {column: Fraction(row[RIGHT], row[column]) for column, row in pairs if RIGHT in row}


def _combined(first: Row, a: int, second: Row, b: int, is_scaled: bool = True) -> Row:
    row = {column: a * value for column, value in first.items()}
    for column, value in second.items():
        row[column] = row.get(column, 0) + b * value
    common = math.gcd(*row.values()) if is_scaled else 1
    return {column: value // common for column, value in row.items() if value}


def _without_forced_zeros(rows: list[Row]) -> list[Row]:
    """Terms of one sign that add up to 0 are all 0."""
    while zeros := {
        column
        for row in rows
        if RIGHT not in row and len({value > 0 for value in row.values()}) == 1
        for column in row
    }:
        rows = [{c: value for c, value in row.items() if c not in zeros} for row in rows]
    return [row for row in rows if row]


# The identity at a leaf: products of facts and squares, with weights in t, that add up to 0.
#
# A linear programme at one value of t picks the products. Their weights are then solved for all t.

Column = tuple[Summand, ...]  # these get one weight
_SAMPLES = (1009, 1)  # of t
_FEE_A_COLUMN = 3e-5  # of the budget
_STRICT = ("strict",)  # the row that gives the strict summands a total weight of 1


def degree(polynomial: Polynomial) -> int:
    """In the variables other than t."""
    return max((len(monomial) - monomial.count(T) for monomial in polynomial.terms), default=0)


def curved_variables(facts: Sequence[Fact]) -> list[str]:
    monomials = (m for fact in facts for m in fact.polynomial.terms if len(m) - m.count(T) > 1)
    return sorted({name for monomial in monomials for name in monomial} - {T})


def equations(facts: Sequence[Fact]) -> list[Polynomial]:
    """The polynomials that are both at least and at most 0, in both signs."""
    known = set(facts)
    return [p for p, is_strict in facts if not is_strict and Fact(-p) in known]


def find_identity(
    facts: Sequence[Fact], bases: Sequence[Polynomial], with_products: bool, budget: Budget
) -> list[Summand] | None:
    columns = list(dict.fromkeys(_columns(facts, bases, with_products)))
    budget.spend(_FEE_A_COLUMN * len(columns))
    for t in _SAMPLES:
        if (vertex := _vertex(columns, t, budget)) is None:
            return None
        if summands := _for_every_t({columns[i]: vertex[i] for i in sorted(vertex)}, budget):
            return summands
    return None


def is_satisfiable(facts: Sequence[Fact], budget: Budget) -> bool:
    """Linear facts with no identity have a solution, by Motzkin's theorem. For one large k."""
    columns = _columns(facts, (), with_products=False)
    is_open = not curved_variables(facts) and _vertex(list(columns), _SAMPLES[0], budget) is None
    return is_open and not budget.is_spent


def _vertex(columns: list[Column], t: int, budget: Budget) -> dict[int, Fraction] | None:
    numbers = {index: _at(column, t) for index, column in enumerate(columns)}
    rows = rows_of(numbers | {RIGHT: {_STRICT: 1}})
    return nonnegative_solution(rows, budget)


def _columns(
    facts: Sequence[Fact], bases: Sequence[Polynomial], with_products: bool
) -> Iterator[Column]:
    yield (Summand(UNIT, UNIT, ()),)
    yield from ((Summand(UNIT, UNIT, (fact,)),) for fact in facts)
    if not (curved := curved_variables(facts)):
        return
    yield from ((Summand(UNIT, base, ()),) for base in bases)
    flat = [fact for fact in facts if degree(fact.polynomial) == 1]
    for a, b in combinations_with_replacement(flat, 2):
        if with_products or (a is b and a.is_strict):
            yield (Summand(UNIT, UNIT, (a, b)),)
    for zero in equations(flat) if with_products else ():
        for name in sorted({*curved, *zero.unknowns}):  # 4ev = e(v + 1)² − e(v − 1)²
            v = Polynomial.of(1, name)
            yield Summand(UNIT, v + UNIT, (Fact(zero),)), Summand(UNIT, v - UNIT, (Fact(-zero),))


@lru_cache(4096)
def _expanded(column: Column) -> Polynomial:
    return sum((summand.expanded(Budget()) for summand in column), Polynomial({}))


@lru_cache(4096)
def _at(column: Column, t: int) -> dict[Monomial, int]:
    values: dict[Monomial, int] = {_STRICT: int(column[0].is_strict)}
    for monomial, c in _expanded(column).terms.items():
        rest = tuple(name for name in monomial if name != T)
        values[rest] = values.get(rest, 0) + c * t ** (len(monomial) - len(rest))
    return values


def _for_every_t(vertex: dict[Column, Fraction], budget: Budget) -> list[Summand] | None:
    if any(T in monomial for column in vertex for monomial in _expanded(column).terms):
        weights = _weights_in_t(list(vertex), budget)
    else:
        multiple = math.lcm(*(weight.denominator for weight in vertex.values()))
        weights = [Polynomial.of(int(weight * multiple)) for weight in vertex.values()]
    pairs = zip(vertex, weights, strict=False)
    summands = [each._replace(weight=weight) for column, weight in pairs for each in column]
    is_signed = all(weight.is_never_negative for weight in weights)
    return summands if is_signed and any(each.is_strict for each in summands) else None


def _weights_in_t(columns: list[Column], budget: Budget) -> list[Polynomial]:
    """Empty if the columns cancel at the sample alone."""
    one = FUNCTIONS.one
    rows = rows_of({i: coefficients(_expanded(c)) for i, c in enumerate(columns)})
    strict = next(index for index, column in enumerate(columns) if column[0].is_strict)
    found = solve([{strict: one, RIGHT: one}, *rows], {}, budget)
    return cleared([found.get(i, 0 * one) for i in range(len(columns))]) if found else []


# The search for a tree of cases that refutes some inequalities.

_DEEPEST = 36


class Tied(Exception):
    """Some optimum is on the wrong side, so no prover can show the gap for every solver."""


class Step(NamedTuple):
    """An inner node: how the certificate writes it, and what each branch may assume."""

    saved: dict[str, Any]
    cases: list[list[Fact]]


class Tree(NamedTuple):
    """A leaf has no step. `used` holds the facts that its identities need."""

    step: Step | None
    parts: list[Any]
    used: frozenset[Fact]

    def to_json(self, facts: list[Fact]) -> dict[str, Any]:
        if self.step is None:
            return {"sum": [_summand_json(each, facts) for each in self.parts]}
        pairs = zip(self.parts, self.step.cases, strict=True)
        return self.step.saved | {"then": [tree.to_json(facts + case) for tree, case in pairs]}


def _summand_json(summand: Summand, facts: list[Fact]) -> dict[str, Any]:
    square = {} if summand.base == UNIT else {"square": summand.base.to_json()}
    numbers = [facts.index(fact) for fact in summand.facts]
    return {"weight": summand.weight.to_json(), **square, "facts": numbers}


class Refuter:
    """`bases` are what the objective squares, and `centred` are forms that are 0 at the optimum."""

    def __init__(
        self, denial: Denial, bases: Sequence[Ratio], centred: Sequence[Polynomial], budget: Budget
    ) -> None:
        self.denial, self.budget = denial, budget
        curved = set(curved_variables(denial.facts))
        self.bases = [b for b in bases if degree(b.top) == 1 and curved >= set(b.top.unknowns)]
        self.centred = [p for p in centred if degree(p) == 1 and curved >= set(p.unknowns)]
        self.is_plain = all(piece.kind == MAXIMUM for piece in denial.pieces) and all(
            degree(fact.polynomial) < 2 for fact in denial.facts[1:]
        )

    def refutation(self) -> dict[str, Any]:
        """Raises `NotShown` if none is found."""
        facts = self.denial.facts
        return self._tree(facts, list(self._steps())[:_DEEPEST]).to_json(facts)

    def _steps(self) -> Iterator[Step]:
        """A choice says nothing until its cases are taken, and a maximum often says enough."""
        pieces = self.denial.pieces
        early = _behind_choices(pieces)
        yield from map(_cases, early)
        for piece in pieces:
            if piece.kind == ROOT:
                yield from map(_split, self._bounds_on_root(piece))
        yield from (_split(side) for form in self.centred for side in (-form, form))
        yield from (_cases(p) for p in pieces[::-1] if p.kind == MAXIMUM and p not in early)

    def _bounds_on_root(self, root: Piece) -> Iterator[Polynomial]:
        """A length is at least each of its sides."""
        inside, u = set(root.arguments[0].top.unknowns), Ratio.of(1, root.name)
        sides = [base for base in self.bases if inside >= set(base.top.unknowns)]
        for side in sides:
            rest = (root.arguments[0] - side * side).top
            if len(rest.unknowns) < len(inside):
                yield from ((u - side).top, (u + side).top)

    def _tree(self, facts: list[Fact], steps: list[Step]) -> Tree:
        if self.budget.is_spent:
            raise NotShown("the budget was spent")
        if summands := self._identity(facts, is_last=not steps):
            return Tree(None, summands, frozenset(f for each in summands for f in each.facts))
        steps = [s for s in steps if not any(set(case) <= set(facts) for case in s.cases)]
        if not steps and self._is_tied(facts):
            raise Tied
        if not steps:
            raise NotShown("no identity was found")
        trees: list[Tree] = []
        for case in steps[0].cases[::-1]:
            tree = self._tree(facts + case, steps[1:])
            if tree.used <= set(facts):  # The step was of no use.
                return tree
            trees.insert(0, tree._replace(used=tree.used & set(facts)))
        return Tree(steps[0], trees, trees[0].used | trees[1].used)

    def _is_tied(self, facts: list[Fact]) -> bool:
        is_settled = self.denial.name == WRONG_SIDE and all(
            piece.kind != ROOT and any(set(case) <= set(facts) for case in piece.cases())
            for piece in self.denial.pieces
        )
        return is_settled and is_satisfiable(facts, self.budget)

    def _identity(self, facts: list[Fact], is_last: bool) -> list[Summand] | None:
        facts = list(dict.fromkeys(facts))
        if found := find_identity(facts, self.centred, False, self.budget):
            return found
        if (self.is_plain and not is_last) or not curved_variables(facts):
            return None
        bases = [*self.centred, *(base.top for base in self.bases), *_completed_squares(facts)]
        return find_identity(facts, bases, True, self.budget)


def _cases(piece: Piece) -> Step:
    return Step({"cases": piece.name}, piece.cases())


def _split(polynomial: Polynomial) -> Step:
    return Step({"split": polynomial.to_json()}, [[fact] for fact in signs(polynomial)])


def _behind_choices(pieces: Sequence[Piece]) -> list[Piece]:
    """The choices from the outermost in, and then the maxima that they read."""
    choices = [piece for piece in pieces[::-1] if piece.kind == CHOICE]
    read = {name for piece in choices for each in piece.arguments for name in each.top.unknowns}
    return choices + [piece for piece in pieces if piece.kind == MAXIMUM and piece.name in read]


def slope(polynomial: Polynomial, name: str) -> Polynomial:
    """The partial derivative."""
    terms = ((m, m.index(name), c) for m, c in polynomial.terms.items() if name in m)
    return Polynomial({m[:at] + m[at + 1 :]: c * m.count(name) for m, at, c in terms})


def _eliminated(polynomial: Polynomial, zero: Polynomial) -> Polynomial:
    """A multiple of the polynomial where `zero` is 0, without one of the latter's variables."""
    lone = [name for name in zero.unknowns if not slope(zero, name).unknowns]
    if not lone:
        return polynomial
    name = next((each for each in lone[::-1] if each.startswith("u")), lone[0])
    factor = slope(zero, name)
    while power := max((monomial.count(name) for monomial in polynomial.terms), default=0):
        highest = Polynomial({m: c for m, c in polynomial.terms.items() if m.count(name) == power})
        polynomial = factor * polynomial - slope(highest, name).over(power) * zero
    return polynomial


def _completed_squares(facts: Sequence[Fact]) -> Iterator[Polynomial]:
    """Of the first fact, on the piece where the case's equations hold."""
    rest, zeros = facts[0].polynomial, equations(facts)
    while zeros:
        zero, *zeros = zeros
        rest, zeros = _eliminated(rest, zero), [_eliminated(z, zero) for z in zeros if z != -zero]
    for name in rest.unknowns:
        form = slope(rest, name)
        if degree(form) == 1 and name in form.unknowns:
            yield (form := primitive(form))
            rest = Polynomial.of(2) * slope(form, name) * rest - form * slope(rest, name)
