"""A free intercept under a convex loss that is strongly convex only on each bounded range."""

from functools import cached_property

import sympy

from orders.formula.building import make, substituted
from orders.formula.tree import Node, in_order, node
from proofs.stability.checker.algebra import plus, times
from proofs.stability.checker.bounds.optimum import FREE_INTERCEPT, FreeIntercept, StrongPenalty
from proofs.stability.checker.bounds.rules import FIRST, at_most, implies
from proofs.stability.checker.bounds.symbols import KAPPA
from proofs.stability.checker.derivatives import is_smooth
from proofs.stability.checker.numbers import Expression, NotShown, Numbers

LABEL = node("label", detail=0)
_RESIDUAL = sympy.Dummy("residual", positive=True)


class CurvedLoss(FreeIntercept):
    """The loss is an even function g ≥ 0 of the residual r, and g″ is above 0 and falls with |r|.

    So it rises as a prediction leaves the range of the labels. That bounds the predictions without
    a modulus, and ρ need only hold within that bound.
    """

    name = "free intercept and curved loss"

    def _take_intercept(self) -> None:
        self._require_plain_intercept()
        is_plain = self.problem.tasks == 1 and self.scope.suboptimality is None
        if not is_plain or not self.is_nonnegative(self.loss):
            raise NotShown(FREE_INTERCEPT)
        numbers = Numbers(self.problem, {_RESIDUAL: FIRST})
        g = numbers.to_sympy(self._of_residual())
        # As products, whose signs z3 can see.
        self._second, third = (sympy.factor(g.diff(_RESIDUAL, order)) for order in (2, 3))
        is_curved = make("less", 0, numbers.to_tree(self._second))
        claim = times(is_curved, at_most(numbers.to_tree(third), 0))
        if not self.facts.holds(implies(make("less", 0, FIRST), claim)):
            raise NotShown(FREE_INTERCEPT)

    def _of_residual(self) -> Node:
        """g, for residuals above 0."""
        g = self.facts.algebra.normal(substituted(self.loss, {FIRST: plus(FIRST, LABEL)}))
        above_zero = substituted(g, {make("abs", FIRST): FIRST})
        if LABEL in in_order([g]) or not self.shapes.is_even(g) or not is_smooth(above_zero, FIRST):
            raise NotShown(FREE_INTERCEPT)
        return above_zero

    @cached_property
    def rho(self) -> Expression:
        """g″ at the largest residual. At 0, a convex function's slope can only jump up."""
        residual = self.sizes.label + self.reach()
        if not residual.is_positive:  # g″ may have no value at 0.
            residual += 1
        return self._second.subs(_RESIDUAL, residual)

    def reach(self) -> Expression:
        """As in `FreeIntercept`, some row's derivative does not push the intercept towards 0.

        Here that row predicts no further out than its label.
        """
        return self.sizes.label + 2 * KAPPA * self.radius

    def fall_of_loss(self, reach: Expression) -> tuple[Expression, Expression]:
        drop, slope = StrongPenalty.fall_of_loss(self, reach)
        if slope != 0:  # A tangent falls without end as the intercept moves.
            raise NotShown(FREE_INTERCEPT)
        return drop, slope

    def constants(self) -> dict[str, Expression]:
        found = {"radius": self.radius, **StrongPenalty.constants(self)}
        return found | {"loss modulus where optima predict": self.rho}
