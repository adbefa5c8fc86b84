"""The one way to `unstable`: a family, and a certificate that its gap holds for every k."""

from typing import Any

from orders.support.budget import Budget
from proofs.smt.obligations import Obligation
from proofs.stability.checker.families.covering import Covering, Levels, check_covering, coordinates
from proofs.stability.checker.families.exact import check_side, exact_sides
from proofs.stability.checker.families.family import SIDES, Family, is_well_formed
from proofs.stability.checker.families.polynomials import entry, malformed, refuse_large
from proofs.stability.checker.families.positivity import OutOfWork
from proofs.stability.checker.families.queries import (
    ALWAYS_ATTAINED,
    CLOSED,
    NEAR,
    Query,
    are_enough,
    read_queries,
)
from proofs.stability.checker.families.rare_class import check_rare_class
from proofs.stability.checker.families.separation import Separator, is_ordered
from proofs.stability.checker.numbers import NotShown

VERSION = 1
EXACT, Z3, INTERVALS = ["exact arithmetic"], ["z3"], ["interval arithmetic", "sympy", "z3"]
RARE_CLASS = ["the rule for a rare class", "the table of rules", "exact arithmetic"]
_FOR_ARITHMETIC = 10.0  # units of work
_NOT_ENOUGH = "its queries do not add up to the claim"


def check_certificate(separator: Separator, family: Family, certificate: Any) -> list[Obligation]:
    """Raises `NotShown` unless the gap is proved. Returns the queries that z3 answered."""
    refuse_large(certificate)
    problem, rests_on = separator.problem, entry(certificate, "rests_on", list)
    if entry(certificate, "version", int) != VERSION or rests_on not in (
        EXACT,
        Z3,
        INTERVALS,
        RARE_CLASS,
    ):
        raise malformed()
    if is_ordered(problem) or problem.ranges or not is_well_formed(problem, family):
        raise NotShown("its rows, parameters and optima do not give the stated gap")
    if rests_on == RARE_CLASS:
        return check_rare_class(problem, family, certificate.get("derivation"), separator.budget)
    if rests_on == Z3:
        return _check_queries(separator, family, certificate)
    budget = Budget(separator.budget.deadline, separator.budget.scale).part(_FOR_ARITHMETIC)
    if rests_on == INTERVALS:
        return _check_coverings(separator, family, certificate, budget)
    for side, saved in exact_sides(problem, family, certificate):
        check_side(side, saved, budget)
    return []


def _check_queries(separator: Separator, family: Family, certificate: Any) -> list[Obligation]:
    queries = read_queries(certificate)
    if not all(are_enough(queries, side, family.every_solver) for side in (0, 1)):
        raise NotShown(_NOT_ENOUGH)
    return _asked(separator, family, queries)


def _check_coverings(
    separator: Separator, family: Family, certificate: Any, budget: Budget
) -> list[Obligation]:
    queries = read_queries(certificate)
    has_optimum = Query(ALWAYS_ATTAINED) in queries
    if not set(queries_of_a_covering(has_optimum)) <= set(queries):
        raise NotShown(_NOT_ENOUGH)
    for side, name in enumerate(SIDES):
        levels = Levels(separator.problem, family, side)
        covering = Covering(levels, side, has_optimum, separator.is_continuous, budget)
        check_covering(covering, entry(certificate, name, dict))
        # z3 can stall on this, so it only gets a doubtful one, as where rounding is infeasible.
        if not covering.is_near_optimal(coordinates(family.sides[side].optimum)):
            queries.append(Query(NEAR, side))
    return _asked(separator, family, queries) + separator.on_continuity.obligations


def queries_of_a_covering(has_optimum: bool) -> list[Query]:
    return [Query(ALWAYS_ATTAINED)] if has_optimum else [Query(CLOSED, 0), Query(CLOSED, 1)]


def _asked(separator: Separator, family: Family, queries: list[Query]) -> list[Obligation]:
    obligations = []
    for query in sorted(queries, key=lambda query: query.rule != NEAR):
        steps = separator.ask(family, query)
        if steps is None and query.rule == NEAR:
            raise NotShown("a stated optimum is infeasible, or is clearly beaten")
        if steps is None:
            raise OutOfWork(f"z3 did not prove the query called {query.rule}")
        obligations += steps
    return obligations
