"""A concrete lower bound on β: a tiny data set whose optimum z3 has checked.

The sharp theorems turn any optimum w* on n ≥ 2 rows, and any test point, into a bound on βₙ
for the same data with each column doubled.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import z3

from orders.falsify.axiom_search import ChargedProblem
from orders.falsify.descent import descend, is_lower, origin, roundings, score_or_infinity
from orders.falsify.instances import first_fault, read_settings
from orders.formula import reals
from orders.formula.problem import ParameterValues, Problem
from orders.samples import Point, is_zero, per_task, predict, read_point, to_json, zero_like
from orders.support.budget import Budget
from orders.support.rationals import rational
from orders.verdicts import Replay
from proofs.smt.obligations import Obligation
from proofs.symbolic.all_sizes import prove_defined
from proofs.symbolic.existence import is_attained, prove_minimiser_exists
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.terms import Term, absolute, numeral, simplified

_EFFORT = 0.5
_LARGEST_SHOWN = Fraction(10**6)
_NUDGE = Fraction(1, 10**6)


class Probe(NamedTuple):
    """A test point with one feature, and the theorem whose bound is read there."""

    theorem: str
    x: Fraction
    label: Any


class Bound(NamedTuple):
    """Unless `is_optimum`, the point is only one that every optimum is at least as good as."""

    point: Point
    probe: Probe
    beta: Fraction
    is_optimum: bool


def forced_bound(
    problem: Problem, theorem: str, is_monotone: bool, budget: Budget
) -> tuple[dict[str, Any], list[Obligation]] | None:
    """The data, its optimum and the β that it forces, as a report holds them, and the proofs.

    `is_monotone` says that the PME is known not to fall with n, so repeats need no study.
    """
    problem, settings = ChargedProblem(problem, budget), problem.simplest_settings()
    for start in _data_sets(problem):
        if budget.is_spent:
            break
        data = FixedData(problem, start, settings, budget)
        if found := _bound_on(data, theorem):
            repeated, once = _repeated(data, found)
            for_ever = found.beta if is_monotone else _lasting_bound(repeated, once)
            proofs = [each.prover.obligations("the forced bound") for each in (data, repeated)]
            lasting = {"beta_for_large_n": for_ever and str(for_ever)}
            return _describe(data, found) | lasting, [*proofs[0], *proofs[1]]
    return None


def _data_sets(problem: Problem) -> Iterator[Point]:
    for entry, size in ((1, 1), (1, 2), (2, 4), (4, 20), (100, 1000)):
        low, high = problem.extreme_labels(Fraction(size))
        rows = [(Fraction(entry), high or low)] * 2
        if problem.has_intercept:  # which would fit equal rows by itself
            rows = [(Fraction(entry), high), (Fraction(-entry), low)]
        X, y = tuple((x,) for x, _ in rows), tuple(_first_task(problem, label) for _, label in rows)
        yield origin(problem, X, y)


def _first_task(problem: Problem, label: Fraction) -> Any:
    return (label, *[Fraction(0)] * (problem.tasks - 1)) if problem.tasks > 1 else label


def _bound_on(data: FixedData, theorem: str) -> Bound | None:
    best = _good_candidate(data)
    if best is None or not any(per_task(best.w[0])):
        return None
    probe, beta = _best_probe(data, theorem, best)
    if beta <= 0:
        return None
    for candidate in roundings(best):
        exact = _gap(data.problem, probe, candidate, data.settings)
        if exact > 0 and _looks_optimal(data, candidate) and data.is_optimal(candidate, _EFFORT):
            return Bound(candidate, probe, exact, is_optimum=True)
    # The optimum is irrational. Every optimum must still be far enough from 0.
    lower = _fraction_of(beta)
    if _all_optima_exceed(data, best, probe, lower):
        return Bound(best, probe, lower, is_optimum=False)
    return None


def _fraction_of(beta: Fraction) -> Fraction:
    return (beta / 3).limit_denominator(4) or beta / 3


def _looks_optimal(data: FixedData, point: Point) -> bool:
    """A quick test that spares z3 the candidates which a small step improves."""
    score = score_or_infinity(data.problem, point, data.settings)
    nearby = (point._replace(w=(_scaled(point.w[0], 1 + step),)) for step in (_NUDGE, -_NUDGE))
    scores = (score_or_infinity(data.problem, other, data.settings) for other in nearby)
    return is_lower(score, math.inf) and not any(is_lower(other, score) for other in scores)


def _scaled(weight: Any, factor: Fraction) -> Any:
    return tuple(factor * part for part in weight) if isinstance(weight, tuple) else factor * weight


def _is_feasible(data: FixedData, point: Point) -> bool:
    return is_lower(score_or_infinity(data.problem, point, data.settings), math.inf)


def _good_candidate(data: FixedData) -> Point | None:
    start: Point | bool = data.point
    if not _is_feasible(data, data.point):
        start = data.find([data.unknown.is_feasible()], lambda p: _is_feasible(data, p), _EFFORT)
    if not isinstance(start, Point):
        return None
    return descend(data.problem, start, data.settings, data.prover.budget)


def _best_probe(data: FixedData, theorem: str, best: Point) -> tuple[Probe, Fraction]:
    """The test point is no larger than the data: a bigger one would inflate the bound."""
    problem, size = data.problem, data.point.X[0][0]
    labels = [zero_like(best.y[0])]
    if theorem in ("sharp2", "intercept"):
        labels = list(filter(problem.is_label, problem.labels or (Fraction(0), *best.y)))
    probes = [Probe(theorem, x, label) for x, label in product((size, -size), labels)]
    gaps = [_gap(problem, probe, best, data.settings) for probe in probes]
    return probes[gaps.index(max(gaps))], max(gaps)


def _gap(problem: Problem, probe: Probe, point: Point, settings: ParameterValues) -> Fraction:
    """The theorem's bound if the point is optimal, rounded down where it is irrational."""
    try:
        used, unused = (
            problem.loss_of(probe.label, predict((x,), point.w, point.intercept), settings)
            for x in (probe.x, Fraction(0))
        )
        gap = used - unused
        if probe.theorem == "intercept":
            gap = gap * Fraction(reals.sign(gap), 2)
        return min(reals.bounds(gap, bits=10)[0], _LARGEST_SHOWN)
    except ArithmeticError:
        return Fraction(0)


def _unknown_gap(data: FixedData, probe: Probe) -> Term:
    situation, label = data.unknown, [numeral(number) for number in per_task(probe.label)]
    used, unused = (
        situation.for_loss(label, situation.predictions({situation.features[0]: numeral(x)})).value(
            data.problem.loss
        )
        for x in (probe.x, Fraction(0))
    )
    return simplified(
        absolute(used - unused) / 2 if probe.theorem == "intercept" else used - unused
    )


def _all_optima_exceed(data: FixedData, point: Point, probe: Probe, beta: Fraction) -> bool:
    """And that there is an optimum, or this would be empty talk."""
    is_close_rival = z3.And(data.could_match(point), _unknown_gap(data, probe) < numeral(beta))
    if not data.is_impossible(z3.Or(is_close_rival, data.excludes(point)), effort=_EFFORT):
        return False
    problem, budget = data.problem, data.prover.budget
    if prove_defined(problem, budget) and prove_minimiser_exists(problem, budget):
        return True
    return is_attained(data, point, _EFFORT)


def _describe(data: FixedData, bound: Bound) -> dict[str, Any]:
    point, probe, beta, is_optimum = bound
    test = to_json(Point(((probe.x,),), (probe.label,), ()))
    return {
        **to_json(point),
        "params": data.problem.settings_json(data.settings, 1),
        "is_optimum": is_optimum,
        "test": {"x": test["X"][0], "y": test["y"][0]},
        "theorem": probe.theorem,
        "beta": str(beta),
    }


def _repeated(data: FixedData, bound: Bound) -> tuple[FixedData, Bound]:
    """The same with each distinct row repeated any number of times."""
    point = bound.point
    rows = dict.fromkeys(zip(point.X, point.y, strict=True))
    once = point._replace(X=tuple(row for row, _ in rows), y=tuple(label for _, label in rows))
    repeated = FixedData(data.problem, once, data.settings, data.prover.budget, 2 // len(rows))
    return repeated, bound._replace(point=once)


def _lasting_bound(repeated: FixedData, bound: Bound) -> Fraction | None:
    weaker = bound._replace(beta=_fraction_of(bound.beta))
    return next((each.beta for each in (bound, weaker) if _is_forced(repeated, each)), None)


def _is_forced(data: FixedData, bound: Bound) -> bool:
    point, probe, beta, _ = bound
    if _gap(data.problem, probe, point, data.settings) >= beta and data.is_optimal(point, _EFFORT):
        return True
    return _all_optima_exceed(data, point, probe, beta)


def replay_bound(problem: Problem, saved: Any, is_monotone: bool, budget: Budget) -> Replay:
    """Derive a saved bound again from its data, with new queries."""
    settings, point = (
        read_settings(problem, saved),
        read_point(saved, problem.tasks, "", problem.group_size),
    )
    test = saved.get("test") if isinstance(saved.get("test"), dict) else {}
    at = read_point(
        {"X": [test.get("x")], "y": [test.get("y")], "w": [test.get("y")]}, problem.tasks
    )
    probe, beta = Probe(saved["theorem"], at.X[0][0], at.y[0]), rational(saved.get("beta"))
    needs_zero = probe.theorem not in ("sharp2", "intercept")
    is_allowed = is_zero(probe.label) if needs_zero else problem.is_label(probe.label)
    if len(point.X) != 2 or len(point.w) != 1 or not is_allowed:
        return Replay(False, "the theorem does not speak of this data and test point")
    if fault := first_fault(problem, [point], settings):
        return Replay(False, fault)
    lasting = rational(saved.get("beta_for_large_n") or 0)
    if max(beta, lasting) > (most := _gap(problem, probe, point, settings)):
        return Replay(False, f"this data forces no more than β ≥ {most}")
    data, bound = FixedData(problem, point, settings, budget), Bound(point, probe, beta, False)
    if saved.get("is_optimum") and not _looks_optimal(data, point):
        return Replay(False, "w is not optimal")
    stands = _is_forced(data, bound)
    if stands and lasting and not (is_monotone and lasting <= beta):
        stands = _is_forced(*_repeated(data, bound._replace(beta=lasting)))
    return (
        Replay(True, f"z3 derived β ≥ {beta} again")
        if stands
        else Replay(None, "z3 did not derive it")
    )
