"""A free intercept under a convex loss that is strongly convex only on each bounded range."""

from functools import cached_property

import sympy

from orders.formula.building import expanded, make
from orders.formula.tree import Node, node
from proofs.stability.checker.algebra import times
from proofs.stability.checker.bounds.optimum import FREE_INTERCEPT, FreeIntercept, StrongPenalty
from proofs.stability.checker.bounds.rules import FIRST, implies
from proofs.stability.checker.bounds.sizes import within
from proofs.stability.checker.bounds.symbols import KAPPA
from proofs.stability.checker.derivatives import derivative, is_smooth
from proofs.stability.checker.numbers import Expression, NotShown, Numbers, is_number, to_rational

LABEL = node("label", detail=0)


class CurvedLoss(FreeIntercept):
    """The loss is at least 0, and rises as a prediction leaves the range of the labels.

    That bounds the predictions without a modulus, and ρ need only hold within that bound.
    """

    name = "free intercept and curved loss"

    def _take_intercept(self) -> None:
        self._require_plain_intercept()
        if self.problem.tasks > 1 or self.scope.suboptimality is not None:
            raise NotShown(FREE_INTERCEPT)
        if len(self.parts.loss) != 1 or not self.is_nonnegative(self.loss):
            raise NotShown(FREE_INTERCEPT)
        self._curvature = self._least_curvature()
        slope = derivative(self.loss, FIRST)
        is_outside = make("less", make("abs", LABEL), make("abs", FIRST))
        if not self.facts.holds(implies(is_outside, make("less", 0, times(FIRST, slope)))):
            raise NotShown(FREE_INTERCEPT)

    def _least_curvature(self) -> Expression:
        """Of ℓ″, almost everywhere up to `REACH`. A convex function's slope rises by no less."""
        ((term, factor),) = self.parts.loss.items()
        if not self.facts.is_positive(factor):
            raise NotShown(FREE_INTERCEPT)
        if is_smooth(term, FIRST):
            second = derivative(derivative(term, FIRST), FIRST)
            return factor * self.sizes.least_size(self._as_product(second))
        match term:
            case Node("power", (Node("abs", (inner,)),)) if 1 < term.detail < 2:
                rate, q = derivative(inner, FIRST), to_rational(term.detail)
                if is_smooth(inner, FIRST) and is_number(rate):
                    steepness = self.sizes.least_size(rate) ** 2
                    return factor * steepness * q * (q - 1) * self.sizes.size(inner) ** (q - 2)
        raise NotShown(FREE_INTERCEPT)

    def _as_product(self, tree: Node) -> Node:
        """In a sum of terms with both signs, no term bounds the whole."""
        numbers = Numbers(self.problem, reals=(FIRST, LABEL))
        return numbers.to_tree(sympy.factor(numbers.to_sympy(expanded(tree))))

    @cached_property
    def rho(self) -> Expression:
        return within(1 / self._curvature, self.reach()) ** -1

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
