"""Questions about every candidate at once, on one concrete data set."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import z3

from orders.formula.problem import Problem, Settings
from orders.formula.tree import REARRANGEMENTS, SAMPLES
from orders.samples import Point, per_task, twin_pairs
from orders.support.isolation import Deadline
from proofs.decide.prover import Prover
from proofs.decide.realise import readers
from proofs.decide.scenarios import Builder, fixed_size, uses
from proofs.decide.terms import Cell, Term, every, numeral
from proofs.decide.worlds import World


class FixedData:
    """`unknown` is the world of an unknown candidate on the data of `point`.

    With `least_copies`, each row stands for any number of copies of it, from that many up.
    """

    def __init__(
        self,
        problem: Problem,
        point: Point,
        settings: Settings,
        deadline: Deadline,
        least_copies: int | None = None,
    ) -> None:
        self.problem, self.point, self.settings = problem, point, settings
        self.prover = Prover(problem, deadline, settings)
        layout = fixed_size(0, len(point.X[0]))
        rows = self._rows(least_copies)
        X = {
            (cell, feature): numeral(entry)
            for cell, (row, _) in rows.items()
            for feature, entry in zip(layout.features, row, strict=True)
        }
        y = {cell: _numerals(label) for cell, (_, label) in rows.items()}
        data = World(self.prover, tuple(rows), layout.features, X, y, {}, ())
        self.unknown = Builder(self.prover, layout).with_candidate(data)

    def _rows(self, least_copies: int | None) -> dict[Cell, Any]:
        rows = list(zip(self.point.X, self.point.y, strict=True))
        if least_copies is not None:
            copies = self.prover.theory.variable("copies")
            self.prover.theory.know(copies >= least_copies, copies)
            return {Cell("samples", copies): row for row in rows}
        nodes = self.problem.nodes
        if any(tree.operation in REARRANGEMENTS and tree.detail == SAMPLES for tree in nodes):
            return {Cell("sample"): row for row in rows}
        return {Cell("samples", numeral(len(list(run)))): row for row, run in groupby(rows)}

    def world_of(self, candidate: Point) -> World:
        world = self.unknown
        w = dict(zip(world.features, map(_numerals, candidate.w), strict=True))
        if candidate.intercept is None:
            return replace(world, w=w)
        return replace(world, w=w, intercept=_numerals(candidate.intercept))

    def identifies_redundant_features(self) -> Term:
        world = self.unknown
        pairs = ((world.features[i], world.features[j]) for i, j in twin_pairs(self.point.X))
        return every(z3.Not(z3.And(uses(world, a), uses(world, b))) for a, b in pairs)

    def could_match(self, candidate: Point, *, strictly: bool = False) -> Term:
        """That the unknown is at least as good as the candidate, or that we cannot tell."""
        world, known = self.unknown, self.world_of(candidate)
        is_good = (
            z3.Not(known.is_no_worse_than(world)) if strictly else world.is_no_worse_than(known)
        )
        return z3.Or(is_good, z3.Not(world.is_defined()))

    def find(self, claims: Sequence[Term], is_wanted: Any, seconds: float = 2.0) -> Point | bool:
        """A wanted candidate that meets the claims. False if there is none; True if in doubt."""
        found = []

        def is_real(model: Any) -> bool:
            for read in readers(model):
                candidate = self._candidate(read)
                try:
                    if is_wanted(candidate):
                        found.append(candidate)
                        return True
                except ArithmeticError:
                    continue
            return False

        self.prover.calculus.define_lengths()
        answer = self.prover.search(claims, is_real, seconds)
        if answer.outcome == "unsat":
            # Contradictory facts would make every query unsatisfiable.
            return self.prover.ask(self.prover.theory.relevant(claims)).outcome != "sat"
        return found[0] if found else True

    def _candidate(self, read: Any) -> Point:
        def entry(terms: Sequence[Term]) -> Any:
            return tuple(map(read, terms)) if len(terms) > 1 else read(terms[0])

        world = self.unknown
        intercept = entry(world.intercept) if self.problem.has_intercept else None
        return self.point._replace(w=tuple(map(entry, world.w.values())), intercept=intercept)

    def is_impossible(self, *claims: Term, seconds: float = 4.0) -> bool:
        return self.find(claims, lambda _: False, seconds) is False


def _numerals(entry: Any) -> list[Term]:
    return [numeral(number) for number in per_task(entry)]
