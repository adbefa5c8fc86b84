"""A rough minimiser in exact arithmetic. It only suggests candidates for z3 to judge."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import Any

from orders.formula.problem import ParameterValues, Problem, Score
from orders.samples import Point, entry_of, per_task
from orders.support.budget import Budget

_SMALLEST_STEP = Fraction(1, 128)
_MOST_SWEEPS = 60
_MOST_PAIRED = 6


def score_or_infinity(problem: Problem, point: Point, settings: ParameterValues) -> Score:
    try:
        return problem.score(point, settings)
    except ArithmeticError:
        return math.inf


def origin(problem: Problem, X: tuple, y: tuple) -> Point:
    """The zero candidate on a data set."""
    weight, intercept = (
        entry_of([Fraction(0)] * count) for count in (problem.parts, problem.tasks)
    )
    X = tuple(tuple(as_entry(problem, x) for x in row) for row in X)
    return Point(X, y, (weight,) * len(X[0]), intercept if problem.has_intercept else None)


def as_entry(problem: Problem, x: Any) -> Any:
    """An entry of X. With groups, a lone number stands in the group's first column."""
    return x if isinstance(x, tuple) else entry_of([x, *[Fraction(0)] * (problem.group_size - 1)])


def coordinates(point: Point) -> list[Fraction]:
    entries = point.w if point.intercept is None else (*point.w, point.intercept)
    return [number for entry in entries for number in per_task(entry)]


def with_coordinates(point: Point, numbers: list[Fraction]) -> Point:
    tasks, width = len(per_task(point.w[0])), len(point.w)
    w = tuple(entry_of(numbers[k * tasks : (k + 1) * tasks]) for k in range(width))
    intercept = None if point.intercept is None else entry_of(numbers[width * tasks :])
    return point._replace(w=w, intercept=intercept)


def descend(problem: Problem, start: Point, settings: ParameterValues, budget: Budget) -> Point:
    """Pattern search: step along axes, and trade between pairs, while that helps."""
    best, lowest = coordinates(start), score_or_infinity(problem, start, settings)
    step = Fraction(1)
    for _ in range(_MOST_SWEEPS):
        has_moved = False
        for direction in _directions(len(best)):
            trial = list(best)
            for index, sign in direction:
                trial[index] += sign * step
            score = score_or_infinity(problem, with_coordinates(start, trial), settings)
            if is_lower(score, lowest):
                best, lowest, has_moved = trial, score, True
        step = step * 2 if has_moved else step / 4
        if step < _SMALLEST_STEP or budget.is_spent:
            break
    return with_coordinates(start, best)


def is_lower(score: Score, other: Score) -> bool:
    try:
        return score < other
    except ArithmeticError:
        return False


def _directions(count: int) -> Iterator[list[tuple[int, int]]]:
    for sign in (1, -1):
        yield from ([(index, sign)] for index in range(count))
        for first, second in combinations(range(count), 2) if count <= _MOST_PAIRED else ():
            yield [(first, sign), (second, -sign)]


def roundings(point: Point) -> list[Point]:
    """The candidate with ever less rounded numbers, ending with itself."""
    numbers = coordinates(point)
    rounded = (
        with_coordinates(point, [number.limit_denominator(limit) for number in numbers])
        for limit in (1, 2, 4, 6, 10, 16)
    )
    return list(dict.fromkeys([*rounded, point]))
