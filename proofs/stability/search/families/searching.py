"""The search for a family. Floating point suggests one, and only the checker accepts it."""

from collections.abc import Iterator
from itertools import chain, islice, product, takewhile, tee

from orders.formula.problem import Problem
from orders.support.budget import Budget
from proofs.stability.checker.families.certificate import INTERVALS
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.restriction import Restriction
from proofs.stability.checker.families.separation import is_ordered
from proofs.stability.search.families import templates
from proofs.stability.search.families.certifying import Proved, Provers
from proofs.stability.search.families.leads import Lead, family_of, leads_of
from proofs.stability.search.families.rare_class import with_a_rare_class

_ANY_ROWS = Restriction()
_MOST_PATIENT = 10  # leads
# In units of the budget
_FIRST_QUERY, _QUICK_QUERY, _PATIENT_QUERY = 0.6, 0.15, 1.2
_FOR_EVERY_SOLVER = 0.9  # once a family is proved, to look for one that moves every solver
# The shares of the budget that are left when z3 gets its turn, and when its patient queries do
_Z3_FROM, _PATIENCE_FROM = 0.55, 0.3


def find_family(
    problem: Problem, budget: Budget, *, briefly: bool = False, restriction: Restriction = _ANY_ROWS
) -> Proved | None:
    """One that moves every solver if such a one turns up soon, and else the first proved."""
    if is_ordered(problem):
        return None
    if (
        problem.classes
        and restriction._replace(unit_rows=False) == _ANY_ROWS
        and (rare := with_a_rare_class(problem, budget))
    ):
        return rare
    provers, whole = Provers(problem, budget, _QUICK_QUERY), budget.remaining
    if briefly:
        return _in_turn(provers, leads_of(provers, restriction, 1), reserve=0)
    first, without_z3, with_z3, last = tee(leads_of(provers, restriction, None), 4)
    best = next(first, None)
    if best and _needs_z3(problem, best) and (proved := _proved_first(provers, best)):
        return proved
    found, tried = _without_z3(provers, without_z3, whole * _Z3_FROM)
    if found and (found.family.every_solver or found.certificate["rests_on"] == INTERVALS):
        return found
    if problem.classes and not found:
        found = _blank_tie(provers, restriction)
    if not found:  # What z3 can prove and intervals cannot is mostly a tie.
        with_z3 = chain(sorted(tried, key=_is_untied), islice(with_z3, len(tried), None))
    return _in_turn(provers, with_z3, whole * _PATIENCE_FROM, found) or _patiently(provers, last)


def _without_z3(
    provers: Provers, leads: Iterator[Lead], reserve: float
) -> tuple[Proved | None, list[Lead]]:
    """A query that z3 fails takes far longer than all else. Returns the leads that were tried."""
    budget, tried = provers.budget, list[Lead]()

    def noted() -> Iterator[Lead]:
        for lead in leads:
            tried.append(lead)
            yield lead

    provers.asks_z3 = False
    found = _in_turn(provers, noted(), reserve) if provers.tries_intervals else None
    provers.asks_z3, provers.budget = True, budget
    return found, tried


def _blank_tie(provers: Provers, restriction: Restriction) -> Proved | None:
    """With classes z3 seldom bounds an optimum, and trying would leave no work for this tie."""
    leads = leads_of(provers, restriction, 1)
    blank = (lead for lead in leads if lead.template.is_tied and lead.template.is_blank)
    return next(filter(None, (_proved(provers, lead, False, (8,)) for lead in blank)), None)


def _needs_z3(problem: Problem, lead: Lead) -> bool:
    """Intervals serve one task, a cost in which n is a factor, and optima that do not drift."""
    is_drifting = lead.template.is_blank and lead.drifts
    return problem.parts > 1 or templates.has_column_norms(problem) or is_drifting


def _is_untied(lead: Lead) -> bool:
    return not lead.template.is_tied


def _in_turn(
    provers: Provers, leads: Iterator[Lead], reserve: float, found: Proved | None = None
) -> Proved | None:
    """Until only `reserve` is left of the budget, or after a tie for a little longer."""
    ties_from, stage = (provers.budget.remaining + reserve) / 2, None
    if found:
        provers.budget, reserve = provers.budget.part(_FOR_EVERY_SOLVER), 0
    for lead in leads:
        if found and stage and stage.width > 1 and lead.batch.stage is not stage:
            break
        is_tied, stage = lead.template.is_tied, lead.batch.stage
        if lead.drifts and not is_tied and not (provers.asks_z3 and stage.width == 1):
            continue  # Only the derivative in an intercept can prove such a gap.
        if provers.asks_z3 and not (found or is_tied) and provers.budget.remaining < ties_from:
            continue  # Ties are far easier to prove, and must get their turn.
        if not is_tied and (proved := _proved(provers, lead, True, (8, 64))):
            return proved
        if found is None and (found := _proved(provers, lead, False, (8,))):
            provers.has_tie = True
            if not provers.asks_z3 and found.certificate["rests_on"] != INTERVALS:
                break  # The turn with z3 goes over the same leads, for a gap that no tie avoids.
            provers.budget, reserve = provers.budget.part(_FOR_EVERY_SOLVER), 0
        if provers.budget.remaining <= reserve:
            break
    return found


def _proved_first(provers: Provers, lead: Lead) -> Proved | None:
    """The best lead settles most objectives, so it gets work to spare."""
    if lead.template.is_tied:
        return None
    provers.effort = _FIRST_QUERY
    proved = _proved(provers, lead, True, (8,))
    provers.effort = _QUICK_QUERY
    return proved


def _patiently(provers: Provers, leads: Iterator[Lead]) -> Proved | None:
    provers.effort = _PATIENT_QUERY
    affordable = takewhile(lambda _: not provers.budget.is_spent, islice(leads, _MOST_PATIENT))
    for lead, every_solver in product(sorted(affordable, key=_is_untied), (True, False)):
        if provers.budget.is_spent:
            break
        if every_solver and lead.template.is_tied:
            continue
        if proved := _proved(
            provers,
            lead,
            every_solver,
            (1024,) if every_solver else (8,) if lead.template.is_tied else (64,),
        ):
            return proved
    return None


def _proved(
    provers: Provers, lead: Lead, every_solver: bool, sizes: tuple[int, ...]
) -> Proved | None:
    def family_at(k: int) -> Family | None:
        if k not in lead.families:
            lead.families[k] = family_of(provers.problem, lead, k)
        family = lead.families[k]
        return family._replace(every_solver=every_solver) if family else None

    return provers.prove(family_at, sizes)
