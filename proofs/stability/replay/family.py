"""Checks a saved report's `unstable`: its certificate against the family that it prints."""

from collections.abc import Mapping
from typing import Any

from orders.falsify.instances import read_settings
from orders.objective import Objective, is_kernel_machine, problem_of
from orders.support.budget import Budget
from orders.support.rationals import rational
from orders.verdicts import Replay
from proofs.stability.checker.families.certificate import check_certificate
from proofs.stability.checker.families.family import (
    Family,
    Restriction,
    is_well_formed,
    params_as_saved,
    read_family,
)
from proofs.stability.checker.families.polynomials import refuse_large
from proofs.stability.checker.families.positivity import OutOfWork
from proofs.stability.checker.families.separation import Separator, is_ordered
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope

_QUERY_EFFORT = 3.0


def replay_family(
    objective: Objective, scope: Scope, answer: Mapping[str, Any], budget: Budget
) -> Replay:
    if not scope.is_plain:
        from proofs.stability.symbols import Symbols  # sympy is slow to import

        Symbols(objective, scope)  # It refuses a floor such as m, which is no free constant.
    try:
        fixed, family = printed_family(objective, answer.get("family"))
        _require_scope(family, scope, is_kernel_machine(objective))
        separator = Separator(problem_of(fixed), budget, _QUERY_EFFORT)
        certificate = answer.get("certificate")
        if certificate is None:
            from proofs.stability.replay.earlier import certificate_from_hints  # It needs sympy.

            certificate = certificate_from_hints(separator, family)
        else:
            check_certificate(separator, family, certificate)
    except NotShown as failure:
        return Replay(None if isinstance(failure, OutOfWork) else False, str(failure))
    claim = f"the gap {family.gap} holds for every k ≥ {family.from_repeats}"
    return Replay(True, f"{claim}, by {certificate['rests_on'][0]}")


def _require_scope(family: Family, scope: Scope, must_span: bool) -> None:
    if scope.steps is not None or (scope.is_inexact and family.every_solver):
        raise NotShown("its family is about exact optima, and its algorithm stops short of them")
    if not all(map(Restriction(unit_rows=scope.unit_rows).admits_row, (*family.X, family.test[0]))):
        raise NotShown("the pipeline's steps would change its rows")
    floor = scope.floor_of_a_family
    if floor is None or not Restriction(floor, must_span).admits(
        family.X, family.counts, family.removed, family.from_repeats
    ):
        raise NotShown(
            "its rows miss the floor on the eigenvalues, or do not span a kernel's features"
        )


def printed_family(objective: Objective, saved: Any) -> tuple[Objective, Family]:
    """With the objective at the family's parameters. Raises `NotShown` if it is at odds with it."""
    if not isinstance(saved, dict) or not isinstance(saved.get("params"), dict):
        raise NotShown("it gives no family of data sets")
    refuse_large(saved)
    ranges = problem_of(objective).ranges
    settings = read_settings(problem_of(objective), saved)
    if not all(value in ranges[name] for name, value in settings.items()):
        raise NotShown("a parameter is outside its range")
    fixed = objective.replace(params=settings)
    problem = problem_of(fixed)
    family = read_family(problem, saved)
    if (
        not is_well_formed(problem, family)
        or is_ordered(problem)
        or saved["params"] != params_as_saved(fixed.params, len(family.test[0]))
        or not 0 < rational(saved.get("gap")) <= family.gap
    ):
        raise NotShown("its rows, parameters and optima do not give the stated gap")
    return fixed, family
