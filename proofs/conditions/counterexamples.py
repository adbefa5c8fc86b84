"""Counterexamples that z3 finds: to an order axiom, and to the existence of a minimiser."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import z3

from orders.falsify.axiom_search import refutation
from orders.falsify.descent import origin, score_or_infinity
from orders.falsify.instances import Instance
from orders.formula.problem import ParameterValues, Problem
from orders.samples import Comparison, Point, entry_of, per_task, to_json
from orders.support.budget import Budget
from orders.verdicts import Verdict
from proofs.smt.solving import rational_value, readers
from proofs.symbolic.fixed_data import FixedData
from proofs.symbolic.prover import Prover
from proofs.symbolic.reductions import length
from proofs.symbolic.scenarios import (
    SINGLED_OUT,
    Builder,
    Layout,
    any_size,
    fixed_size,
    sparser_situations,
    uses,
)
from proofs.symbolic.terms import Cell, Term, numeral, simplified
from proofs.symbolic.translation import Situation

# Counterexamples that random search would never meet, built from z3's models.
#
# Nothing here is trusted: whatever it finds is replayed exactly.

_TINY_SIZES = ((1, 1), (1, 2))
_SMALL_SIZES = ((2, 1), (1, 3), (2, 2), (3, 1))
_LARGEST_SIDES = (12, 1_200, 50_000)
_MOST_CELLS = 100_000
_MODEL_EFFORT = 0.6

Reader = Callable[[Term], Fraction]


def counterexample_from_model(
    problem: Problem, axiom: str, budget: Budget, cases: int
) -> Verdict | None:
    """A replayed violation of an order axiom, on data of z3's choosing."""
    for builder, limits in _attempts(problem, SINGLED_OUT[axiom], budget):
        if budget.is_spent:
            break
        if found := _violation(builder, axiom, limits, cases):
            return found
    return None


def _violation(builder: Builder, axiom: str, limits: list[Term], cases: int) -> Verdict | None:
    prover, layout, scenario = builder.prover, builder.layout, builder.scenario(axiom)
    found: list[Verdict] = []

    def is_real(model: Any) -> bool:
        for read in readers(model):
            sides = (_comparison(*side, read) for side in (scenario.before, scenario.after))
            instance = Instance(next(sides), next(sides), prover.settings_in(read))
            if verdict := refutation(prover.problem, axiom, instance, cases + 1):
                found.append(verdict)
                return True
        return False

    defined = [situation.is_defined() for situation in (*scenario.before, *scenario.after)]
    claims = [*scenario.premises(), z3.Not(scenario.goal()), *defined, *limits]
    if sized := _with_whole_sizes(prover, layout, claims):
        prover.search(sized, is_real, _MODEL_EFFORT)
    return found[0] if found else None


def _with_whole_sizes(prover: Prover, layout: Layout, claims: list[Term]) -> list[Term] | None:
    """The claims, with each size and place fixed at a whole number near z3's real one."""
    prover.calculus.define_lengths()
    claims = [*claims, *prover.theory.all_facts()]  # all, so that the model has every label
    cells = [*layout.samples, *layout.features] if layout.repeats else []
    sizes = [cell.size for cell in cells if cell.is_block]
    places = [cell.place for cell in cells if not cell.is_block]
    answer = prover.ask(claims, _MODEL_EFFORT) if cells else None
    for term in sizes + places:
        if answer is None or answer.outcome != "sat":
            return None
        value = rational_value(answer.model, term)
        for whole in dict.fromkeys([math.ceil(value), math.floor(value)]):
            answer = prover.ask([*claims, term == whole], _MODEL_EFFORT)
            if answer.outcome == "sat":
                claims.append(term == whole)
                break
    return claims


def costly_merges(problem: Problem, budget: Budget) -> Iterator[tuple[Point, ParameterValues]]:
    """Points at which merging two twin weights does harm: where to look for a failure of IRF."""
    for builder, limits in _attempts(problem, SINGLED_OUT["irf"], budget):
        prover, situation = builder.prover, builder.with_twins()
        sparser = sparser_situations(situation, *builder.layout.chosen)
        claims = [z3.Not(other.is_no_worse_than(situation)) for other in sparser]
        claims += [uses(situation, twin) for twin in builder.layout.chosen]
        sized = _with_whole_sizes(prover, builder.layout, [*claims, *limits])
        if sized and (answer := prover.ask(sized, _MODEL_EFFORT)).outcome == "sat":
            read = readers(answer.model)[4]
            yield point_in(situation, read), prover.settings_in(read)


def _attempts(
    problem: Problem, singled_out: int, budget: Budget
) -> Iterator[tuple[Builder, list[Term]]]:
    """The tiniest data, then ever larger data made mostly of repeats, then small free data."""
    yield from _with_free_entries(problem, singled_out, budget, _TINY_SIZES)
    for side, is_sparse in product(_LARGEST_SIDES, (True, False)):
        prover = Prover(problem, budget)
        # One feature is always singled out, so that the rest may all be 0.
        layout = any_size(prover, max(singled_out, 1))
        layout = layout._replace(
            chosen=layout.chosen[:singled_out], repeats=True, is_sparse=is_sparse
        )
        n, m = length(layout.samples), length(layout.features)
        yield Builder(prover, layout), [n <= side, m <= side, n * m <= _MOST_CELLS]
    yield from _with_free_entries(problem, singled_out, budget, _SMALL_SIZES)


def _with_free_entries(
    problem: Problem, singled_out: int, budget: Budget, sizes: Sequence[tuple[int, int]]
) -> Iterator[tuple[Builder, list[Term]]]:
    for height, width in sizes:
        for start in range(width - singled_out + 1) if singled_out else [0]:
            layout = fixed_size(height, width, range(start, start + singled_out))
            yield Builder(Prover(problem, budget), layout), []


def _comparison(first: Situation, second: Situation, read: Reader) -> Comparison:
    X, y, w1, intercept1 = point_in(first, read)
    _, _, w2, intercept2 = point_in(second, read)
    return Comparison(X, y, w1, w2, intercept1, intercept2)


def point_in(situation: Situation, read: Reader) -> Point:
    def entry(terms: Sequence[Term]) -> Any:
        return entry_of(map(read, terms))

    samples, features = (
        _spelled_out(cells, read) for cells in (situation.samples, situation.features)
    )
    entries = {key: entry(per_task(terms)) for key, terms in situation.X.items()}
    rows = {row: tuple(entries[row, column] for column in features) for row in situation.samples}
    y, w = (
        {cell: entry(terms) for cell, terms in part.items()} for part in (situation.y, situation.w)
    )
    return Point(
        _listed(rows, samples),
        _listed(y, samples),
        _listed(w, features),
        entry(situation.intercept) if situation.prover.problem.has_intercept else None,
    )


def _listed(values: Mapping[Cell, Any], cells: list[Cell]) -> tuple[Any, ...]:
    return tuple(values[cell] for cell in cells)


def _spelled_out(cells: Sequence[Cell], read: Reader) -> list[Cell]:
    """A cell for each position: blocks repeated, and features with a place put there."""
    placed = [cell for cell in cells if not cell.is_block and cell.place is not None]
    result = []
    for cell in cells:
        if cell not in placed:
            result += [cell] * (int(read(cell.size)) if cell.is_block else 1)
    for cell in sorted(placed, key=lambda cell: read(cell.place)):
        result.insert(max(0, int(read(cell.place)) - 1), cell)
    return result


# Data on which no minimiser exists: every feasible candidate has a strictly better one.

_NO_MINIMISER_EFFORT = 0.5
_STEPS = ((1, 1), (1, -1), (2, 0), (Fraction(1, 2), 0))  # scale, then shift


def data_without_minimiser(problem: Problem, budget: Budget) -> str | None:
    """Such a data set in words, if a tiny one can be shown."""
    for point, settings in _cases(problem):
        if budget.is_spent:
            break
        if _has_none(FixedData(problem, point, settings, budget)):
            shown = {**{key: to_json(point)[key] for key in ("X", "y")}, **settings}
            return ", ".join(f"{key} = {value}" for key, value in shown.items()).replace("'", "")
    return None


def _cases(problem: Problem) -> Iterator[tuple[Point, ParameterValues]]:
    simplest = problem.simplest_settings()
    # A penalty often vanishes at the closed end of a range.
    ends = [
        {**simplest, name: end}
        for name, allowed in problem.ranges.items()
        for end in (allowed.low, allowed.high)
        if end is not None and end in allowed
    ]
    labels = (
        problem.labels[::-1][:2]
        if problem.labels
        else filter(problem.is_label, map(Fraction, (1, 0, -1, 10)))
    )
    for settings, number, entry in product([simplest, *ends], labels, map(Fraction, (1, 0, 10))):
        yield origin(problem, ((entry,),), (problem.whole_label(number),)), settings


def _has_none(data: FixedData) -> bool:
    situation = data.unknown
    is_unbeaten = [situation.is_no_worse_than(other) for other in _neighbours(situation)]
    if not data.is_impossible(situation.is_feasible(), *is_unbeaten, effort=_NO_MINIMISER_EFFORT):
        return False

    def is_feasible(point: Point) -> bool:
        return score_or_infinity(data.problem, point, data.settings) < math.inf

    return isinstance(data.find([situation.is_feasible()], is_feasible), Point)


def _neighbours(situation: Situation) -> Iterator[Situation]:
    for scale, shift in _STEPS:
        *w, intercept = (
            [simplified(numeral(scale) * term + shift) for term in terms]
            for terms in (*situation.w.values(), situation.intercept)
        )
        yield replace(situation, w=dict(zip(situation.w, w, strict=True)))
        if situation.prover.problem.has_intercept:
            yield replace(situation, intercept=intercept)
