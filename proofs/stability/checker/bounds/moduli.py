"""How strongly convex a sum of terms is."""

from fractions import Fraction
from typing import NamedTuple

import sympy

from orders.formula.tree import FEATURES, Node, node
from proofs.stability.checker.algebra import Terms, plus, times
from proofs.stability.checker.bounds.shapes import Shapes
from proofs.stability.checker.derivatives import derivative, is_smooth, only_unknown
from proofs.stability.checker.numbers import Expression, M, NotShown, is_number, to_rational

_NOT_CONVEX = "its terms were not shown to be convex together"


class Convexity(NamedTuple):
    """Of a convex sum R, in w: R is a convex function plus factor·Σ|wⱼ|^order, or ‖w‖^order.

    With order 2, the modulus is twice the factor.
    """

    order: Expression
    factor: Expression
    by_entry: bool = True

    @property
    def growth(self) -> Expression:
        """A c for which that part is at least c·‖w‖^order."""
        # For p > 2, Hölder's inequality gives Σ|wⱼ|ᵖ ≥ m^(1 − p/2)·‖w‖ᵖ.
        depends_on_m = self.by_entry and self.order > 2
        return self.factor * (M ** (1 - self.order / 2) if depends_on_m else 1)


class Moduli:
    """A sum of terms, sorted by the one unknown that each depends on."""

    def __init__(self, shapes: Shapes, terms: Terms) -> None:
        self.shapes, self.facts = shapes, shapes.facts
        self._by_leaf: dict[Node, list[Node]] = {}
        self._powers: dict[Node, Convexity] = {}
        self.of_entropy: dict[Node, Expression] = {}
        self.joint: list[Node] = []
        for term, factor in terms.items():
            is_over_features = (term.operation, term.detail) == ("sum", FEATURES)
            entry = term.arguments[0] if is_over_features else term
            leaf, scale = only_unknown(entry), self.facts.algebra.to_tree(factor)
            if self._take_power(term, factor) or self._take_entropy(term, factor):
                continue
            if leaf is None or is_over_features != (leaf.operation == "w"):
                self.joint.append(times(scale, term))
            else:
                self._by_leaf.setdefault(leaf, []).append(times(scale, entry))
        if not all(map(shapes.is_convex, self.joint)):
            raise NotShown("a term was not shown to be convex")
        self._moduli = {leaf: self._modulus(parts) for leaf, parts in self._by_leaf.items()}

    @property
    def by_unknown(self) -> dict[Node, tuple[Node, Expression]]:
        """For each unknown, the terms in it alone and their modulus."""
        return {leaf: (plus(*parts), self._moduli[leaf]) for leaf, parts in self._by_leaf.items()}

    def _take_power(self, term: Node, factor: Expression) -> bool:
        """Set aside Σ|w|^p, ‖w‖₂^p or ‖w‖ₚ², which are convex, and more so than the rules see."""
        outer = term.detail if term.operation == "power" else Fraction(1)
        total = term.arguments[0] if term.operation == "power" else term
        if (total.operation, total.detail) != ("sum", FEATURES):
            return False
        (entry,) = total.arguments
        if entry.operation != "power":
            return False
        (base,), inner = entry.arguments, entry.detail
        w = base.arguments[0] if base.operation == "abs" else base
        if w.operation != "w" or (w is base and inner % 2) or not self.facts.is_positive(factor):
            return False
        order = to_rational(inner * outer)
        if order > 1 and order != 2 and (outer == 1 or inner == 2):
            self._powers.setdefault(w, Convexity(order, factor, by_entry=outer == 1))
        elif order == 2 and 1 < inner < 2:
            self._powers.setdefault(w, Convexity(order, factor * (to_rational(inner) - 1)))
        else:
            return False
        return True

    def _take_entropy(self, term: Node, factor: Expression) -> bool:
        """(t·log t)″ = 1/t ≥ 1/c, where the constraints give 0 ≤ t ≤ c."""
        entry = term.arguments[0] if (term.operation, term.detail) == ("sum", FEATURES) else term
        is_entropy = entry is not term and entry.operation == "entr"
        if (
            not is_entropy
            or entry.arguments[0].operation != "w"
            or not self.facts.is_positive(-factor)
        ):
            return False
        if (most := self.facts.confinement()) is not None and self.facts.is_positive(most):
            self.of_entropy[entry.arguments[0]] = -factor / most
        return True

    def _modulus(self, parts: list[Node]) -> Expression:
        """Moduli add. Of functions of one unknown: term by term, or failing that together."""
        found = [self._quick_modulus(part) for part in parts]
        if None in found and not self.facts.may_be_convex(plus(*parts)):
            raise NotShown(_NOT_CONVEX)
        found = [
            self.facts.modulus(p) if f is None else f for p, f in zip(parts, found, strict=True)
        ]
        total = None if None in found else sympy.Add(*found)
        if total is None or not self.facts.is_positive(total, or_zero=True):
            total = self.facts.modulus(plus(*parts))
        if total is None or not self.facts.is_positive(total, or_zero=True):
            raise NotShown(_NOT_CONVEX)
        return total

    def _quick_modulus(self, part: Node) -> Expression | None:
        leaf = only_unknown(part)
        assert leaf is not None
        if is_smooth(part, leaf) and is_number(second := derivative(derivative(part, leaf), leaf)):
            return self.facts.algebra.to_sympy(second)
        return sympy.S.Zero if self.shapes.is_convex(part) else None

    def positive(self, kind: str) -> Expression | None:
        """A modulus above 0 in this kind of leaf, for all tasks."""
        found = []
        for leaf in self._leaves(kind):
            modulus = self._moduli.get(leaf, sympy.S.Zero) + self.of_entropy.get(leaf, 0)
            if not self.facts.is_positive(modulus) and leaf in self._by_leaf:
                modulus = self._positive_modulus(self._by_leaf[leaf])
            if modulus is None or not self.facts.is_positive(modulus):
                return None
            if leaf not in self.of_entropy:
                self._moduli[leaf] = modulus
            found.append(modulus)
        return sympy.Min(*found)

    def _positive_modulus(self, parts: list[Node]) -> Expression | None:
        """Of the sum, or failing that of one term, if the others are convex."""
        whole = self.facts.modulus(plus(*parts))
        if (whole is not None and self.facts.is_positive(whole)) or not all(
            map(self.shapes.is_convex, parts)
        ):
            return whole
        found = (self.facts.modulus(part) for part in parts)
        return next((m for m in found if m is not None and self.facts.is_positive(m)), None)

    def of_weights(self) -> Convexity:
        if (modulus := self.positive("w")) is not None:
            return Convexity(sympy.Integer(2), modulus / 2)
        if self.facts.problem.parts == 1 and (power := self._powers.get(node("w", detail=0))):
            return power
        raise NotShown("the penalty was not shown to be strongly convex in every weight")

    def _leaves(self, kind: str) -> list[Node]:
        problem = self.facts.problem
        return [
            node(kind, detail=task)
            for task in range(problem.parts if kind == "w" else problem.tasks)
        ]
