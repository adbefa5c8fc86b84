"""The search for data on which IRF fails.

A counterexample is a candidate w, with z3's proof that every vector which identifies the
redundant features is strictly worse. Then none of those is optimal. With classes z3 can seldom
bound the loss, so such a vector may instead be strictly worse than itself with twins evened out.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import z3

from orders.falsify.descent import descend, is_lower, origin, roundings, score_or_infinity
from orders.falsify.instances import first_fault, is_stated_rightly, read_settings, score_json
from orders.formula.problem import ParameterValues, Problem
from orders.samples import (
    Point,
    identifies_redundant_features,
    is_zero,
    predict,
    read_point,
    to_json,
    twin_pairs,
)
from orders.support.budget import Budget
from orders.support.errors import InputError
from orders.verdicts import EVENED, Status, Verdict, searched
from proofs.conditions.counterexamples import costly_merges
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.scenarios import sparser_situations, uses
from proofs.symbolic.terms import every, numeral, simplified, some
from proofs.symbolic.translation import Situation

_ROUNDS = 3
_MOST_UNDECIDED = 8
_WIDEST = 40
_EFFORT = 1.0
_REASON = "w uses two identical columns, and is strictly better than every vector that does not."
_IF_EVENED = (
    "every vector that identifies the redundant features is strictly worse than w, or than itself "
    "with the weights of two identical columns evened out"
)

Sizes = tuple[tuple[int, int], ...]  # of an entry, and of a label
_SIMPLEST, BLANK = ((1, 1), (1, 2), (2, 4)), ((0, 1),)

Case = tuple[Point, ParameterValues]


class Search:
    """Counts the data sets on which the question was settled, and keeps the last counterexample."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget = problem, budget
        self.counterexample: dict[str, Any] | None = None
        self._outcomes: dict[Any, Any] = {}

    @property
    def cases(self) -> int:
        return sum(outcome is not None for outcome in self._outcomes.values())

    def refutes(self, start: Point, settings: ParameterValues) -> bool:
        key = (start, *settings.values())
        if key not in self._outcomes:
            if len(self._outcomes) - self.cases >= max(_MOST_UNDECIDED, self.cases):
                return False  # this objective is beyond the solver, and each attempt is slow
            self._outcomes[key] = _settle(FixedData(self.problem, start, settings, self.budget))
        outcome = self._outcomes[key]
        if isinstance(outcome, dict):
            self.counterexample = outcome
        return isinstance(outcome, dict)

    def tries(self, cases: Iterable[Case]) -> bool:
        return any(not self.budget.is_spent and self.refutes(*case) for case in cases)

    def verdict(self) -> Verdict:
        if self.counterexample is None:
            return searched(self.cases, was_cut_short=self.budget.deadline.expired)
        reason = f"On this data, {_IF_EVENED}." if EVENED in self.counterexample else _REASON
        return Verdict(Status.REFUTED, reason, (), self.cases, self.counterexample)


def refute_simply(problem: Problem, budget: Budget) -> Verdict | None:
    found = try_simplest(problem, budget)
    return found if found.status == Status.REFUTED else None


def try_simplest(problem: Problem, budget: Budget) -> Verdict:
    """The simplest twins need no shrinking."""
    search = Search(problem, budget)
    search.tries(_simplest_cases(problem))
    return search.verdict()


def settle_one(problem: Problem, budget: Budget, sizes: Sizes = _SIMPLEST) -> Verdict | None:
    """The first of the simplest twins on which the question can be settled."""
    search = Search(problem, budget)
    for case in _simplest_cases(problem, sizes):
        if search.tries([case]) or search.cases:
            return search.verdict()
    return None


def refute(problem: Problem, *, seed: int, examples: int, budget: Budget) -> Verdict:
    """Try random data, and then data at the sizes where z3 finds merging to be harmful."""
    from orders.falsify.strategies import (
        find_example,  # Hypothesis is slow to import
        twin_data,
    )

    search = Search(problem, budget)
    cases = twin_data(problem).map(lambda drawn: (origin(problem, *drawn[:2]), drawn[2]))
    find_example(
        cases,
        lambda case: search.refutes(*case),
        seed=seed,
        examples=examples,
        deadline=budget.deadline,
        budget=budget,
    )
    if search.counterexample is None:
        hinted = Search(problem, budget.part(15))
        if hinted.tries(_hinted_cases(problem, hinted.budget)):
            return hinted.verdict()
    return search.verdict()


def _simplest_cases(problem: Problem, sizes: Sizes = _SIMPLEST) -> Iterator[Case]:
    settings = problem.simplest_settings()
    for entry, size in sizes:
        other, number = problem.extreme_labels(Fraction(size))
        rows = [(Fraction(entry), number), (Fraction(-entry), other)]
        # One row could be fitted by the intercept alone.
        rows = rows if problem.has_intercept else rows[:1]
        y = tuple(problem.whole_label(label) for _, label in rows)
        yield origin(problem, tuple((x, x) for x, _ in rows), y), settings


def _hinted_cases(problem: Problem, budget: Budget) -> Iterator[Case]:
    """z3's point, and then data of its size on which its weights fit well."""
    for point, settings in costly_merges(problem, budget):
        if len(point.w) > _WIDEST:
            return
        yield point, settings
        used = [pair for pair in twin_pairs(point.X) if not is_zero(point.w[pair[0]])]
        if used and problem.allowed_labels is None and problem.group_size == 1:
            row = tuple(Fraction(4 * (index in used[0])) for index in range(len(point.w)))
            label = predict(tuple(2 * entry for entry in row), point.w, point.intercept)
            yield point._replace(X=(row,) * len(point.y), y=(label,) * len(point.y)), settings


def _settle(data: FixedData) -> dict[str, Any] | bool | None:
    """A counterexample, or True where this data set gives none, or None if undecided."""
    problem, settings, start, budget = data.problem, data.settings, data.point, data.prover.budget

    def score(point: Point) -> Any:
        return score_or_infinity(problem, point, settings)

    descended = cache(lambda point: descend(problem, point, settings, budget))
    if score(start) == math.inf or not _is_promising(data, descended(start)):
        harmful = data.find(_merging_harms(data), lambda point: score(point) < math.inf, _EFFORT)
        if harmful is False:
            return True
        start = harmful if isinstance(harmful, Point) else start
    for _ in range(_ROUNDS):
        best = descended(start)
        if not _is_promising(data, best):
            claims = [data.could_match(best, strictly=True)]
            rival = data.find(claims, lambda p, best=best: score(p) < score(best), _EFFORT)
            if rival is False and identifies_redundant_features(best.X, best.w):
                return True
        else:
            if problem.classes and (found := _by_evening_out(data, best)):
                return found
            rival = _sparse_rival(data, best)
            if rival is False:
                return _simplest_counterexample(data, best)
        if not isinstance(rival, Point):
            return None
        start = rival
    return None


def _is_promising(data: FixedData, point: Point) -> bool:
    is_feasible = is_lower(score_or_infinity(data.problem, point, data.settings), math.inf)
    return is_feasible and not identifies_redundant_features(point.X, point.w)


def _merging_harms(data: FixedData) -> list[Any]:
    situation = data.unknown
    harms = []
    for i, j in twin_pairs(data.point.X):
        a, b = situation.features[i], situation.features[j]
        worse = [
            z3.Not(other.is_no_worse_than(situation))
            for other in sparser_situations(situation, a, b)
        ]
        harms.append(every([uses(situation, a), uses(situation, b), *worse]))
    return [z3.Or(some(harms), z3.Not(situation.is_defined()))]


def _sparse_rival(data: FixedData, point: Point, effort: float = _EFFORT) -> Point | bool:
    def is_rival(other: Point) -> bool:
        scores = [data.problem.score(each, data.settings) for each in (other, point)]
        return identifies_redundant_features(other.X, other.w) and scores[0] <= scores[1]

    claims = [data.identifies_redundant_features(), data.could_match(point)]
    return data.find(claims, is_rival, effort)


def _is_each_beaten(data: FixedData, point: Point, effort: float) -> bool:
    """Each sparse vector, by the point or by its own copy in which the first twins weigh alike."""
    own = data.unknown
    a, b = (own.features[index] for index in next(iter(twin_pairs(point.X))))
    zeros = [numeral(0)] * len(own.w[a])

    def is_unbeaten(one: Mapping[Any, Any], other: Situation) -> Any:
        sparse = replace(own, w={**own.w, **one})
        undefined = (z3.Not(each.is_defined()) for each in (sparse, other))
        return some([sparse.is_no_worse_than(other), *undefined])

    def evened(used: Any) -> Situation:
        halves = [simplified(weight / 2) for weight in own.w[used]]
        return replace(own, w={**own.w, a: halves, b: halves})

    # A sparse vector uses one of the twins or neither. Apart, each case is easy for z3.
    cases = [
        [uses(own, a), is_unbeaten({b: zeros}, evened(a))],
        [uses(own, b), is_unbeaten({a: zeros}, evened(b))],
        [is_unbeaten({a: zeros, b: zeros}, data.situation_of(point))],
    ]
    return all(data.is_impossible(*claims, effort=effort) for claims in cases)


def _by_evening_out(data: FixedData, best: Point) -> dict[str, Any] | None:
    if not _is_each_beaten(data, best, _EFFORT):
        return None
    return _confirmed(data, best, {EVENED: True})


def _simplest_counterexample(data: FixedData, best: Point) -> dict[str, Any] | None:
    """`best` is known to have no sparse rival."""
    for point in roundings(best):
        stands = point == best or (
            _is_promising(data, point) and _sparse_rival(data, point) is False
        )
        if stands and (saved := _confirmed(data, point, {})):
            return saved
    return None


def _confirmed(data: FixedData, point: Point, more: Mapping[str, Any]) -> dict[str, Any] | None:
    saved = {
        **to_json(point),
        "objective": score_json(data.problem.score(point, data.settings)),
        "params": data.problem.settings_json(data.settings, len(point.w)),
        **more,
    }
    with suppress(InputError):  # its numbers are too long to read back
        if replay(data.problem, saved, data.prover.budget)[0]:
            return saved
    return None


def replay(problem: Problem, saved: Mapping[str, Any], budget: Budget) -> tuple[bool | None, str]:
    """Check a counterexample from its saved form alone, with a new query."""
    settings, point = (
        read_settings(problem, saved),
        read_point(saved, problem.tasks, "", problem.group_size),
    )
    if fault := first_fault(problem, [point], settings):
        return False, fault
    data = FixedData(problem, point, settings, budget)
    if not _is_promising(data, point):
        return False, "w is not a feasible vector that uses two identical columns"
    if not is_stated_rightly(problem.score(point, settings), saved.get("objective")):
        return False, "the stated objective value is wrong"
    if EVENED in saved and _is_each_beaten(data, point, 10 * _EFFORT):
        return True, _IF_EVENED
    rival = _sparse_rival(data, point, 10 * _EFFORT)
    if isinstance(rival, Point):
        return False, "a vector that identifies the redundant features is at least as good"
    if rival:
        return None, "z3 could not decide it within the budget"
    return True, "every vector that identifies the redundant features is strictly worse than w"
