"""The search for a certificate of a given family."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from orders.formula.building import ShapeError
from orders.formula.problem import Problem
from orders.samples import is_zero
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.smt.obligations import Obligation
from proofs.stability.checker.families import queries as rules
from proofs.stability.checker.families.certificate import VERSION, Z3, check_certificate
from proofs.stability.checker.families.exact import first_without_polynomial, flat
from proofs.stability.checker.families.family import Family, is_well_formed
from proofs.stability.checker.families.queries import Query
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.families.coverings import interval_certificate
from proofs.stability.search.families.exact import exact_certificate, exact_obligations
from proofs.stability.search.families.refutations import Tied

# The search for queries that z3 can answer, where no exact certificate is found.


def z3_certificate(separator: Separator, family: Family) -> dict[str, Any]:
    """Raises `NotShown` if none is found."""

    def first(options: Iterable[Query]) -> Query:
        for query in options:
            if not separator.budget.is_spent and separator.ask(family, query) is not None:
                return query
        raise NotShown("z3 proved none of the queries")

    is_blank = all(is_zero(x) for row in (*family.X, family.test[0]) for x in row)
    is_level = is_blank and separator.ask(family, Query(rules.LEVEL)) is not None
    found = [Query(rules.LEVEL)] if is_level else []
    for side in (0, 1):
        options = [Query(rules.FEASIBLE, side)] if is_level else _arguments(separator, family, side)
        found.append(first(options))
        if found[-1].rule != rules.STATED:
            found.append(first(_existence(found[-1])))
    found += [Query(rules.NEAR, side) for side in (0, 1)]
    queries = [query.to_json() for query in dict.fromkeys(found)]
    return {"version": VERSION, "rests_on": list(Z3), "queries": queries}


def _existence(argument: Query) -> Iterator[Query]:
    """That the side which the argument is about has an optimum."""
    yield Query(rules.ALWAYS_ATTAINED)
    if argument.rule in rules.MERGED:
        yield Query(rules.COMPACT_ONCE_MERGED[rules.MERGED.index(argument.rule)], argument.side)
    yield from (Query(rule, argument.side) for rule in (rules.COMPACT, rules.LIMIT_OPTIMAL))
    if argument.rule == rules.FEASIBLE:  # The rows are blank, so only the intercept matters.
        yield Query(rules.COMPACT_IN_INTERCEPT, argument.side)


def _arguments(separator: Separator, family: Family, side: int) -> Iterator[Query]:
    """That the optima, or one of them, are on the right side."""
    dropping = Query(rules.OTHER_PARTS, side, drops_other_parts=True)
    drops = separator.problem.parts > 1 and separator.ask(family, dropping) is not None
    is_moving = any(each.top for each in flat(family.sides[side].approach))
    near = ("limit", "near limit") if is_moving else ("limit",)
    if not family.every_solver:
        stated = [Query(rules.STATED, side, (), drops)]
        merged = [Query(rule, side, ("limit",), drops) for rule in _merges(family, side)]
        is_rounded = any(each.operation in ("exp", "log") for each in separator.problem.nodes)
        yield from merged + stated if is_rounded and len(merged) == 1 else stated + merged
        yield Query(rules.MOVED, side, near, drops)
    for rivals in dict.fromkeys([*_rivals(separator.problem, family), near]):
        yield Query(rules.BEATEN, side, rivals, drops)


def _merges(family: Family, side: int) -> Sequence[str]:
    """Where the limit uses one of two features, only the merge into that one can reach it."""
    w = family.sides[side].limit.w
    is_used = [
        not is_zero(weight) for weight, x in zip(w, family.X[0], strict=True) if not is_zero(x)
    ]
    is_plain = sorted(is_used) == [False, True]
    return [rules.MERGED[is_used.index(True)]] if is_plain else rules.MERGED


def _rivals(problem: Problem, family: Family) -> Iterator[tuple[str, ...]]:
    first, second = (flat(side.limit) for side in family.sides)
    if first == [-each for each in second]:
        yield "limit", "symmetries"
    yield from (("limit",), ("limit", "step"))
    if problem.has_intercept:
        yield "limit", "same intercept"
    yield "limit", "symmetries"


# From a family that floating point suggests to one that the checker has accepted.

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
