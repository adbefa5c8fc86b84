"""From a family that floating point suggests to one that the checker has accepted."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from orders.formula.building import ShapeError
from orders.formula.problem import Problem
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.smt.obligations import Obligation
from proofs.stability.checker.families.certificate import check_certificate
from proofs.stability.checker.families.family import Family, is_well_formed
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.families.unfolding import first_without_polynomial
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.families.asking import z3_certificate
from proofs.stability.search.families.cutting import interval_certificate
from proofs.stability.search.families.exactly import exact_certificate
from proofs.stability.search.families.exporting import exact_obligations
from proofs.stability.search.families.refuting import Tied

_FOR_A_FAMILY = 0.8  # units of the budget
_FOR_EXACT = 0.25  # beyond the budget, as a share of it, so that z3 loses none of its turn
_EXACT_SIZES = (8, 64)
_FOR_INTERVALS = 3.0  # units, likewise beyond the budget, but never more than it
_LATEST = 1024  # first k
_BOXES_AN_EFFORT = 8  # units for one family's boxes, over those for one query


class Proved(NamedTuple):
    family: Family
    certificate: dict[str, Any]
    obligations: list[Obligation]


def proved_exactly(separator: Separator, family: Family, budget: Budget) -> Proved | None:
    """Raises `Tied` if the family claims its gap for every solver, and that is false."""
    problem = separator.problem
    if budget.is_spent or not is_well_formed(problem, family):
        return None
    with suppress(NotShown, InputError, OverflowError):  # the last two for numbers out of bounds
        family, certificate = exact_certificate(problem, family, budget.part(_FOR_A_FAMILY))
        check_certificate(separator, family, certificate)
        return Proved(family, certificate, list(exact_obligations(problem, family, certificate)))
    return None


def proved_either_way(separator: Separator, family: Family) -> Proved | None:
    """Queries that fail use all their effort, so each is first asked with little."""
    try:
        proved = proved_exactly(separator, family, separator.budget)
    except Tied:
        return None
    for effort in (separator.effort / 20, separator.effort / 4, separator.effort):
        separator.effort = effort
        proved = proved or proved_by_z3(separator, family)
    return proved


def proved_by_z3(separator: Separator, family: Family) -> Proved | None:
    if not is_well_formed(separator.problem, family):
        return None
    with suppress(NotShown):
        certificate = z3_certificate(separator, family)
        return Proved(family, certificate, check_certificate(separator, family, certificate))
    return None


def proved_by_intervals(separator: Separator, family: Family, budget: Budget) -> Proved | None:
    if budget.is_spent or not is_well_formed(separator.problem, family):
        return None
    with suppress(NotShown, ShapeError):
        certificate = interval_certificate(separator, family, budget)
        return Proved(family, certificate, check_certificate(separator, family, certificate))
    return None


class Provers(Separator):
    """Exact arithmetic comes first, since it spares z3 and Lean can check it."""

    def __init__(self, problem: Problem, budget: Budget, effort: float) -> None:
        super().__init__(problem, budget, effort)
        whole = budget.remaining / budget.scale
        units = 0 if first_without_polynomial(problem) else whole
        self._for_exact = Budget(budget.deadline, budget.scale).part(_FOR_EXACT * units)
        self._for_intervals = Budget(budget.deadline, budget.scale).part(min(_FOR_INTERVALS, whole))
        self._inexact: set[Family] = set()
        self._uncovered: dict[Family, float] = {}  # with the work that did not suffice
        self._tied: set[Family] = set()
        self.asks_z3, self.tries_intervals = True, problem.parts == 1
        self.has_tie = False  # Once a gap is proved for some optima, the search needs no other tie.

    def prove(
        self, family_at: Callable[[int], Family | None], sizes: Sequence[int]
    ) -> Proved | None:
        """`family_at` gives the family that starts at some k, and z3 gets those of `sizes`."""
        exact_sizes = () if self._for_exact.is_spent else dict.fromkeys((*_EXACT_SIZES, *sizes))
        for family in filter(None, map(family_at, exact_sizes)):
            if proved := self._exactly(family):
                return proved
            if family in self._tied:
                return None
        if proved := self._by_intervals(family_at):
            return proved
        if not self.asks_z3:
            return None
        attempts = (proved_by_z3(self, family) for family in filter(None, map(family_at, sizes)))
        return next(filter(None, attempts), None)

    def _by_intervals(self, family_at: Callable[[int], Family | None]) -> Proved | None:
        """A later first k is easier, so that is tried first. An earlier one is easier to read."""
        if self._for_intervals.is_spent or not self.tries_intervals:
            return None
        early, late = _EXACT_SIZES
        family = family_at(late) or family_at(_LATEST)
        units = _BOXES_AN_EFFORT * self.effort
        if family is None or self._uncovered.get(family, 0) >= units:
            return None
        allowed = self._for_intervals.part(units)
        if not (proved := proved_by_intervals(self, family, allowed)):
            self._uncovered[family] = math.inf if allowed.remaining else units
            return None
        earlier = family_at(early)
        return (
            earlier and proved_by_intervals(self, earlier, self._for_intervals.part(0.2))
        ) or proved

    def _exactly(self, family: Family) -> Proved | None:
        try:
            is_new = family not in self._inexact
            proved = proved_exactly(self, family, self._for_exact) if is_new else None
        except Tied:
            proved = None
            self._tied.add(family)
        if proved is None:
            self._inexact.add(family)
        return proved
