"""Bounds where a penalty's factor changes with n, by regrouping terms for `StrongPenalty`."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from orders.formula.building import make, substituted
from orders.formula.tree import FEATURES, Node
from proofs.stability.checker.algebra import ZERO, plus, times
from proofs.stability.checker.bounds.facts import Facts
from proofs.stability.checker.bounds.optimum import StrongPenalty
from proofs.stability.checker.bounds.rates import vanishes
from proofs.stability.checker.bounds.rules import at_most
from proofs.stability.checker.bounds.shapes import Shapes
from proofs.stability.checker.bounds.sizes import within
from proofs.stability.checker.bounds.splitting import Penalty, Split
from proofs.stability.checker.derivatives import unknowns_of
from proofs.stability.checker.numbers import Expression, N, NotShown
from proofs.stability.scope import Scope


class GrowingPenalty(StrongPenalty):
    """A factor that is least at n = 1 is that least value plus a rest, which is never below 0."""

    name = "growing penalty"

    def __init__(self, facts: Facts, scope: Scope, parts: Split, divisor: Expression) -> None:
        penalties = [new for old in parts.penalties for new in _lifted(facts, old, divisor)]
        if penalties == parts.penalties:
            raise NotShown("no penalty grows with n")
        super().__init__(facts, scope, parts._replace(penalties=penalties), divisor)


def _lifted(facts: Facts, penalty: Penalty, divisor: Expression) -> Iterator[Penalty]:
    share = penalty.growth / divisor
    least = share.subs(N, 1)
    if share.has(N) and least.is_positive and facts.is_positive(share - least, or_zero=True):
        yield penalty._replace(growth=least * divisor)
        yield penalty._replace(growth=(share - least) * divisor)
    else:
        yield penalty


class FadingPenalty(StrongPenalty):
    """The objective is a convex C plus a continuous D ≥ 0, which need not be convex.

    So it has a minimiser u. For any feasible v, C(u) ≤ C(v) + D(v). That makes u an inexact
    minimiser of C, whose excess is the most that D is at C's own.
    """

    name = "fading penalty"

    def __init__(self, facts: Facts, scope: Scope, parts: Split, divisor: Expression) -> None:
        faded = {each: _as_faded(facts, each, divisor) for each in parts.penalties}
        convex = [each for each, term in faded.items() if term is None]
        if convex == parts.penalties:
            raise NotShown("no penalty that fades with n is continuous and at least 0")
        super().__init__(facts, scope, parts._replace(penalties=convex), divisor)
        self.faded = plus(*(term for each in parts.penalties if (term := faded[each])))
        entries = (each.term.arguments[0] for each in parts.penalties if faded[each])
        self._starts_at_zero = all(facts.holds(_is_zero_at_zero(entry)) for entry in entries)

    def _most(self, norm: Expression, rows: Expression) -> Expression:
        """Of D on that many rows, at a candidate up to that norm."""
        assert self.faded is not None
        if self._starts_at_zero and norm == 0:
            return sympy.S.Zero
        if self._starts_at_zero and not norm.has(N):  # A slope is plainer than a size.
            with suppress(NotShown):
                return within(self.sizes.lipschitz(self.faded).subs(N, rows), norm) * norm
        return within(self.sizes.size(self.faded).subs(N, rows), norm)

    def excess(self, rows: Expression) -> Expression:
        return super().excess(rows) + self._most(self.radius, rows)

    def _above_start(self, rows: Expression) -> Expression:
        return super().excess(rows) + self._most(self.start, rows)

    def constants(self) -> dict[str, Expression]:
        return {"radius": self.radius, "excess": self._most(self.radius, N), **super().constants()}


def _is_zero_at_zero(entry: Node) -> Node:
    return make("equal", substituted(entry, dict.fromkeys(unknowns_of(entry), ZERO)), 0)


def _as_faded(facts: Facts, penalty: Penalty, divisor: Expression) -> Node | None:
    """With its factor, if it belongs to D."""
    share, term = sympy.S(penalty.growth / divisor), penalty.term
    if (term.operation, term.detail) != ("sum", FEATURES) or not vanishes(share):
        return None
    factor, (entry,) = facts.algebra.to_tree(penalty.factor * share), term.arguments
    if Shapes(facts).is_convex(times(factor, term)):
        return None
    is_fit = facts.is_continuous(entry) and facts.holds(at_most(0, times(factor, entry)))
    return times(factor, term) if is_fit else None
