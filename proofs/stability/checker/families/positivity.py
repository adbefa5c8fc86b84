"""Piecewise polynomial inequalities, and the certificate that they cannot all hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from orders.support.budget import Budget
from proofs.stability.checker.families.polynomials import (
    UNIT,
    ZERO,
    Monomial,
    Polynomial,
    Ratio,
    entry,
    expect,
    malformed,
    read_polynomial,
)
from proofs.stability.checker.numbers import NotShown

# Each maximum, choice and root gets a variable of its own, which leaves only polynomials.

MAXIMUM, CHOICE, ROOT = "maximum", "choice", "root"
_MOST_PIECES = 60


class Fact(NamedTuple):
    """That the polynomial is at least 0, or if strict above 0."""

    polynomial: Polynomial
    is_strict: bool = False


class Piece(NamedTuple):
    """`name` stands for max(a, b), for (a if test ≥ 0 else b), or for √a."""

    name: str
    kind: str
    arguments: tuple[Ratio, ...]

    def _excess(self, value: Ratio, power: int = 1) -> Polynomial:
        """It has the sign of uᵖ − value."""
        return Polynomial.of(1, *[self.name] * power) * value.bottom - value.top

    # u = max(a, b) ⊢ u ≥ a and u ≥ b.    u = √a, with a ≥ 0 ⊢ u ≥ 0 and u² = a.
    def facts(self) -> list[Fact]:
        if self.kind == ROOT:
            excess = self._excess(self.arguments[0], 2)
            return [Fact(self._excess(ZERO)), Fact(excess), Fact(-excess)]
        return [Fact(self._excess(each)) for each in self.arguments if self.kind == MAXIMUM]

    # u = max(a, b) ⊢ u ≤ a or u ≤ b.    A choice ⊢ test ≥ 0 and u = a, or test < 0 and u = b.
    def cases(self) -> list[list[Fact]]:
        if self.kind == MAXIMUM:
            return [[Fact(-self._excess(each))] for each in self.arguments]
        if self.kind == ROOT:
            raise NotShown("a root has no cases")
        test, *values = self.arguments
        return [
            [sign, Fact(self._excess(value)), Fact(-self._excess(value))]
            for sign, value in zip(signs(test.top), values, strict=True)
        ]


# ⊢ p ≥ 0 or −p > 0.
def signs(polynomial: Polynomial) -> tuple[Fact, Fact]:
    return Fact(polynomial), Fact(-polynomial, is_strict=True)


class Pieces:
    """No variable is made where a sign is plain for every k, or where one exists already."""

    def __init__(self) -> None:
        self.made: list[Piece] = []
        self.exact_roots: list[Ratio] = []

    def maximum(self, a: Ratio, b: Ratio) -> Ratio:
        lead = (a - b).top
        if lead.is_never_negative or (-lead).is_never_negative:
            return a if lead.is_never_negative else b
        return self._known(MAXIMUM, b, a) or self._variable(MAXIMUM, a, b)

    def size(self, a: Ratio) -> Ratio:
        return self.maximum(a, -a)

    def choice(self, test: Ratio, a: Ratio, b: Ratio) -> Ratio:
        """a where test ≥ 0, and else b."""
        if test.top.is_never_negative or (-test.top).is_positive:
            return a if test.top.is_never_negative else b
        return self._variable(CHOICE, test, a, b)

    # pq = s² and q > 0 ⊢ √(p/q) = |s/q|.
    def root(self, a: Ratio) -> Ratio:
        exact = (a.top * a.bottom).square_root()
        if exact is None:
            return self._variable(ROOT, a)
        self.exact_roots.append(Ratio(exact, a.bottom))
        return self.size(self.exact_roots[-1])

    def _known(self, kind: str, *arguments: Ratio) -> Ratio | None:
        same = (each for each in self.made if (each.kind, each.arguments) == (kind, arguments))
        return next((Ratio.of(1, each.name) for each in same), None)

    def _variable(self, kind: str, *arguments: Ratio) -> Ratio:
        if known := self._known(kind, *arguments):
            return known
        if len(self.made) == _MOST_PIECES:
            raise NotShown("the objective has too many pieces")
        self.made.append(Piece(f"u{len(self.made) + 1}", kind, arguments))
        return Ratio.of(1, self.made[-1].name)


# That some inequalities cannot all hold: a tree of cases, with an identity at each leaf.

_FEE_A_PRODUCT = 1e-5  # of the budget


class Summand(NamedTuple):
    """weight · base² · the product of the facts."""

    weight: Polynomial
    base: Polynomial
    facts: tuple[Fact, ...]

    @property
    def is_strict(self) -> bool:
        is_above = self.weight.is_positive and self.base.is_positive
        return is_above and all(fact.is_strict for fact in self.facts)

    def expanded(self, budget: Budget) -> Polynomial:
        value = self.weight
        for factor in (self.base, self.base, *(fact.polynomial for fact in self.facts)):
            budget.spend(_FEE_A_PRODUCT * (1 + len(value.terms) * len(factor.terms)))
            if not budget.remaining:
                raise OutOfWork("the budget was spent")
            value *= factor
        return value


class OutOfWork(NotShown):
    """It says nothing against the certificate."""


class Leaf(NamedTuple):
    """`case` is what was assumed on the way to it."""

    case: tuple[Fact, ...]
    summands: list[Summand]


def branches(tree: Any, pieces: Sequence[Piece]) -> list[list[Fact]]:
    """The cases of an inner node. One of them always holds."""
    if "split" in tree:
        return [[fact] for fact in signs(read_polynomial(tree["split"]))]
    for piece in pieces:
        if piece.name == entry(tree, "cases", str):
            return piece.cases()
    raise NotShown("it takes cases on a variable that the objective does not have")


def leaves(
    tree: Any, facts: Sequence[Fact], pieces: Sequence[Piece], case: tuple[Fact, ...] = ()
) -> Iterator[Leaf]:
    if "sum" in expect(tree, dict):
        yield Leaf(case, [read_summand(each, [*facts, *case]) for each in entry(tree, "sum", list)])
        return
    cases, subtrees = branches(tree, pieces), entry(tree, "then", list)
    if len(subtrees) != len(cases):
        raise NotShown("a case is left out")
    for assumed, subtree in zip(cases, subtrees, strict=True):
        yield from leaves(subtree, facts, pieces, (*case, *assumed))


def read_summand(saved: Any, facts: Sequence[Fact]) -> Summand:
    numbers = [expect(number, int) for number in entry(saved, "facts", list)]
    if any(number < 0 for number in numbers):
        raise malformed()
    if any(number >= len(facts) for number in numbers):
        raise NotShown("it uses an inequality that is not at hand")
    base = read_polynomial(saved["square"]) if "square" in saved else UNIT
    weight = read_polynomial(entry(saved, "weight", dict))
    return Summand(weight, base, tuple(facts[number] for number in numbers))


# Every summand ≥ 0, one of them > 0, and their sum expands to 0 ⊢ the case is impossible.
def is_contradiction(summands: Sequence[Summand], budget: Budget) -> bool:
    total = Counter[Monomial]()
    for each in summands:
        total.update(each.expanded(budget).terms)
    return (
        all(each.weight.is_never_negative for each in summands)
        and any(each.is_strict for each in summands)
        and not any(total.values())
    )
