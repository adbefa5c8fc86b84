"""One given order in a finite scope: which hypotheses it meets, and its own β and PME."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cmp_to_key, partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from orders.axioms import MOVES_IN_WORDS
from orders.fitting.containment import run_contained
from orders.formula.problem import Problem
from orders.formula.reals import Undecided, Undefined
from orders.objective import Objective, problem_of
from orders.order import Order
from orders.preferences import Oracle, Violation, as_fault, rests_on_rounding
from orders.samples import Comparison, Point, to_json
from orders.support.errors import InputError, give_value
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Status, Verdict
from proofs.finite.grounding import Grounding
from proofs.finite.measuring import Fault, attaining, faults, measure
from proofs.finite.models import Model, Orders
from proofs.finite.question import Question, Shape, data_sets
from proofs.finite.report import OrderFinding
from proofs.finite.space import Array

Scored = tuple[Any, Any]  # (X, y, w), and its score
_MOST_CALLS = 2_000_000
# Shares of the largest score. Rounded scores within the first are equal but for rounding,
# and those within the second may be, as in float32.
_SURE_TIE, _POSSIBLE_TIE = 1e-14, 1e-6
_TIES_MATTER = (
    "The order's β or PME depends on whether scores that nearly agree are tied, which rounding "
    "hides. Score in float64, choose numbers that floats hold exactly, or give a formula."
)
_ONLY_ON_TIES = Verdict(Status.UNKNOWN, "it fails only on ties that rounding may have decided")
_REASONS = {
    "irf": "no optimum among these weights identifies the redundant features",
    "transitive": "w2 is at least as good as w1, and w3 as w2, but w3 is not as good as w1",
    "reflexive": "w is not at least as good as itself",
    "antisymmetric": "w1 and w2 differ, and each is at least as good as the other",
    "total": "neither of w1 and w2 is at least as good as the other",
}


def require_suitable(question: Question, order: Order | Objective) -> None:
    if question.loss == "any":
        raise InputError("An order's β needs one loss. Name it in place of 'any'.")
    problem = problem_of(order if isinstance(order, Objective) else order.setting)
    for name in problem.ranges:
        raise InputError(f"{name} is a range, and a scope needs one value: {give_value(name)}.")
    if problem.has_intercept or problem.parts > 1:
        raise InputError("A finite scope has no intercept, no groups and one task.")
    for label in (each for each in question.scope.labels if not problem.is_label(each)):
        raise InputError(f"{order.name} does not allow the scope's label {label}. Choose others.")
    power = 2 if isinstance(order, Order) and order.kind == "prefers" else 1
    weights = len(question.scope.weights)
    calls = sum(data_sets(question, s) * weights ** (power * s.width) for s in question.shapes)
    if calls > _MOST_CALLS:
        raise InputError(
            f"This scope would ask the order {calls:,} times, past the limit of {_MOST_CALLS:,}. "
            "Use fewer features, samples, entries, labels or weights."
        )


def examine(question: Question, order: Order | Objective, deadline: Deadline) -> OrderFinding:
    """Raises `Stopped` at the deadline, and `InputError` if the order fails or hangs."""
    try:
        return run_contained(lambda: _examined(question, order), deadline)
    except Undecided as doubt:
        raise Stopped(f"two of the formula's values cannot be compared: {doubt}") from None
    except Undefined as error:
        raise InputError(f"{order.name} is not defined on the whole scope: {error}.") from None
    except Stopped as stop:
        if deadline.expired or not isinstance(order, Order):
            raise
        raise as_fault(order, stop) from None


def _examined(question: Question, order: Order | Objective) -> OrderFinding:
    grounding = Grounding(question)
    problem = Oracle(order) if isinstance(order, Order) else problem_of(order)
    readings = {shape: _relations(problem, grounding, shape) for shape in question.shapes}
    found = _finding(question, grounding, problem, {s: both[0] for s, both in readings.items()})
    if all(np.array_equal(*both) for both in readings.values()):
        return found
    other = _finding(question, grounding, problem, {s: both[1] for s, both in readings.items()})
    if (found.beta, found.pme) != (other.beta, other.pme):
        raise InputError(_TIES_MATTER)
    conditions = {
        name: verdict if verdict.status == other.conditions[name].status else _ONLY_ON_TIES
        for name, verdict in found.conditions.items()
    }
    return found._replace(conditions=conditions)


def _finding(
    question: Question, grounding: Grounding, problem: Problem, relations: Mapping[Shape, Array]
) -> OrderFinding:
    assert grounding.loss is not None
    orders = {shape: Orders.of(each, len(each)) for shape, each in relations.items()}
    model = Model(orders, grounding.loss)
    conditions = {
        name: _verdict(problem, name, faults(question, grounding, model, name))
        for name in question.hypotheses
    }
    measures = measure(question, grounding, model)
    shown = attaining(question, grounding, model, measures)
    return OrderFinding(conditions, measures.beta, measures.pme, shown)


def _relations(problem: Problem, grounding: Grounding, shape: Shape) -> Array:
    """w1 ⪯ w2 on each data set, twice: with the sure ties, and with all that are possible."""
    space = grounding.space
    vectors = list(product(space.scope.weights, repeat=shape.width))
    data = [space.data_set(shape, index) for index in range(space.count_data_sets(shape))]
    if isinstance(problem, Oracle) and not problem.is_scored:
        asked = [[[problem.answer((*d, u, v)) for v in vectors] for u in vectors] for d in data]
        return np.array([asked] * 2)
    tables = [{(*d, w): problem.score(Point(*d, w), {}) for w in vectors} for d in data]
    if not isinstance(problem, Oracle):
        return np.array([[_relation(table, _is_equal) for table in tables]] * 2)
    sizes = (abs(float(score)) for table in tables for score in table.values())
    largest = max(filter(math.isfinite, sizes), default=0)
    ties = (partial(_is_tie, problem, share * largest) for share in (_SURE_TIE, _POSSIBLE_TIE))
    return np.array([[_relation(table, is_tie) for table in tables] for is_tie in ties])


def _is_tie(oracle: Oracle, margin: float, first: Scored, second: Scored) -> bool:
    """Where nothing was rounded, only equal scores tie."""
    if first[1] == second[1]:
        return True
    return abs(first[1] - second[1]) <= margin and not oracle.is_exact([first[0], second[0]])


def _is_equal(first: Scored, second: Scored) -> bool:
    return bool(first[1] <= second[1] <= first[1])


def _relation(scores: Mapping[Any, Any], is_tie: Callable[[Scored, Scored], bool]) -> Array:
    scored = list(scores.items())

    def compared(first: int, second: int) -> int:
        return -1 if scored[first][1] < scored[second][1] else 1

    rising = sorted(range(len(scored)), key=cmp_to_key(compared))
    ranks = np.zeros(len(scored), int)
    for lower, higher in pairwise(rising):
        ranks[higher] = ranks[lower] + (not is_tie(scored[lower], scored[higher]))
    return ranks[None, :] <= ranks[:, None]


def _verdict(problem: Problem, name: str, found: Iterator[Fault]) -> Verdict:
    doubtful = 0
    for fault in found:
        if isinstance(problem, Oracle) and _may_be_rounding(problem, name, fault):
            doubtful += 1
            continue
        how = MOVES_IN_WORDS.get(name, "the move is made")
        reason = _REASONS.get(name, f"w2 is at least as good as w1, but is not once {how}")
        return Verdict(Status.REFUTED, reason, counterexample=_described(name, fault))
    if doubtful:
        return _ONLY_ON_TIES
    return Verdict(Status.HOLDS_IN_SCOPE, "every instance in this scope was tried")


def _may_be_rounding(oracle: Oracle, name: str, fault: Fault) -> bool:
    """Scores that differ by rounding have one rank already."""
    if oracle.is_scored or name not in (*MOVES_IN_WORDS, "transitive"):
        return False
    return rests_on_rounding(oracle, Violation(name, fault.comparisons[:-1], fault.comparisons[-1]))


def _described(name: str, fault: Fault) -> dict[str, Any]:
    if name == "irf":
        optima = [list(map(str, w)) for w in fault.optima]
        return {**to_json(Point(fault.X, fault.y, None)), "optimal": optima}  # type: ignore[arg-type]
    first: Comparison = fault.comparisons[0]
    if name == "reflexive":
        return to_json(first.points[0])
    if name == "transitive":
        return to_json(first) | {"w3": to_json(fault.comparisons[-1])["w2"]}
    if name in _REASONS:
        return to_json(first)
    return {"before": to_json(first), "after": to_json(fault.comparisons[-1])}
