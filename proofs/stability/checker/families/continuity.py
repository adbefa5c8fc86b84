"""That a function of a family's unknowns is continuous, by z3 at the borders of its branches."""

import z3

from orders.formula.atoms import ALONG_AXIS
from orders.formula.building import expanded, make
from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, Node, has_unknowns
from orders.support.budget import Budget
from proofs.smt.obligations import Obligation
from proofs.stability.checker.algebra import ONE
from proofs.symbolic.all_sizes import any_data

_EFFORT = 0.5


class Continuity:
    """Defined everywhere, and at each border the two branches agree ⟹ continuous.

    Every other operation, but for sign and a comparison, is continuous where it is defined.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget, self.obligations = problem, budget, list[Obligation]()

    def __call__(self, tree: Node) -> bool:
        borders = _borders(expanded(tree), ONE)
        return borders is not None and all(map(self._is_true, [_at_most(tree, tree), *borders]))

    def _is_true(self, condition: Node) -> bool:
        """And defined, for every value of the unknowns. A yes counts if its facts can be met."""
        if condition.operation == "constant" or self.budget.is_spent:
            return condition.operation == "constant" and bool(condition.detail)
        builder, condition = any_data(self.problem, self.budget), expanded(condition)
        predictions = [*builder.per_task("p"), builder.unknown("p")]
        situation = builder.situation().for_loss(builder.label(), predictions)
        prover, place = situation.prover, (situation.samples[0], situation.features[0])
        goal = z3.And(situation.has_value(condition, place), situation.value(condition, place) != 0)
        prover.calculus.add_reciprocals()
        prover.calculus.add_ceilings()
        is_proved = prover.establish("it is continuous", goal, _EFFORT)
        if not is_proved or prover.ask(prover.theory.relevant([goal])).outcome != "sat":
            return False
        self.obligations += prover.obligations("stability")
        return True


def _at_most(left: Node, right: Node) -> Node:
    return make("at_most", left, right)


def _both(first: Node, second: Node) -> Node:
    return second if first is ONE else make("where", first, second, 0)


def _borders(tree: Node, region: Node) -> list[Node] | None:
    if not has_unknowns(tree):
        return []
    if tree.operation in ("sign", *COMPARISONS, *ALONG_AXIS):
        return None
    found, parts = [], [(each, region) for each in tree.arguments]
    if tree.operation == "where":
        condition, taken, other = tree.arguments
        inside, outside, parts = condition, make("equal", condition, 0), []
        if has_unknowns(condition):
            if condition.operation not in COMPARISONS:
                return None
            left, right = condition.arguments  # Each region is taken with its border.
            is_equality = condition.operation == "equal"
            inside = condition if is_equality else _at_most(left, right)
            outside = ONE if is_equality else _at_most(right, left)
            parts = [(left, region), (right, region)]
            agree = make("equal", taken, other)
            found = [make("where", _both(region, make("equal", left, right)), agree, 1)]
        parts += [(taken, _both(region, inside)), (other, _both(region, outside))]
    for part, within in parts:
        if (more := _borders(part, within)) is None:
            return None
        found += more
    return found
