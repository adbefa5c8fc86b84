"""Reads the verdicts of earlier releases: with a certificate of version 1, or with none.

A certificate is sought afresh and checked, and what the report printed is held to it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sympy

from orders.formula.parameters import read_parameters
from orders.objective import Objective
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.report.records import StabilityRecord
from proofs.stability.building import combination, has, is_constant
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.terms import Rejected, Term, Undecided
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.positivity import OutOfWork
from proofs.stability.checker.families.queries import NEAR, Query
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.numbers import N, NotShown
from proofs.stability.proved import Condition, Proved, widened
from proofs.stability.replay.comparing import (
    EFFORT,
    conditions_of,
    follows,
    is_stronger,
    left_out,
    outcome_of,
)
from proofs.stability.scope import Scope

_CONSTANT = r" (.*?)(?:,? (?:leaving|near|where|between)\b.*)?\.$"
_SENTENCES = {
    "radius": "[Nn]o optimum has a norm above",
    "loss slope": "[Ee]ach row's loss is convex, and Lipschitz by",
    "test slope": "[Tt]he test loss is Lipschitz by",
    "modulus": "[Tt]he penalty is strongly convex by",
}


def is_from_an_earlier_release(saved: StabilityRecord, scope: Scope) -> bool:
    """A certificate of version 1 holds hints only, and before that there was none."""
    if "certificate" not in saved:
        return scope.is_plain
    return isinstance(saved["certificate"], dict) and saved["certificate"].get("version") == 1


def derived_afresh(
    objective: Objective, scope: Scope, saved: StabilityRecord, budget: Budget
) -> Proved:
    """For the range of the parameters that the report prints."""
    from proofs.stability.search.bounds.deriving import checked_bound

    sensitivity, lower = saved.get("sensitivity"), saved.get("lower")
    assumes = saved.get("assumes") or (sensitivity["assumes"] if sensitivity else [])
    general = widened(objective, objective.params | _printed_ranges(objective, assumes))
    is_brief = all(saved.get(key) is None for key in ("sensitivity", "lower", "at"))
    options = {"is_brief": is_brief, "with_largest_loss": saved.get("at") is not None}
    repeats = lower["rows"][0]["x"] != ["0"] if lower else None
    try:
        found = checked_bound(general, scope, budget, widens=False, repeats=repeats, **options)
    except NotShown as failure:
        why = str(failure)
    else:
        if "bound" not in saved or found.proved.is_stable:
            return found.proved
        why = str(found.why_not_stable)
    if scope.is_plain and "bound" in saved:
        _refute(objective, general, budget)
    raise Undecided(f"no bound was derived: {why}")


def _printed_ranges(objective: Objective, assumes: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for assumption in assumes:
        with suppress(InputError):
            found |= {
                k: str(v) for k, v in read_parameters([assumption]).items() if k in objective.params
            }
    return found


def _refute(objective: Objective, general: Objective, budget: Budget) -> None:
    from proofs.stability.search.families.unstable import unstable_answer

    if unstable_answer(general, budget.part(10)):
        where = "" if general == objective else " within the range that it prints"
        raise Rejected(f"the report says stable, but it is proved unstable{where}")


def printed_conditions(proved: Proved, printed: Sequence[str]) -> dict[str, Condition]:
    """The assumptions that compare two formulas in the constants, and so say nothing of data."""
    found = {}
    for text in printed:
        sides = re.split(" [<≤] ", text)
        with suppress(InputError):
            if len(sides) == 2:
                left, right = map(proved.symbols.read, sides)
                found[text] = Condition(left, right, " < " in text)
    return found


def with_implied(proved: Proved, printed: Sequence[str], needed: Sequence[Condition]) -> list[str]:
    """The printed assumptions, and the needed conditions, each of which must follow from them."""
    conditions = printed_conditions(proved, printed)
    given = [Condition(sympy.Integer(2), N), *conditions.values()]
    missing = [each for each in needed if proved.in_words(each) not in printed]
    is_as_proved = conditions.keys() <= {*map(proved.in_words, needed)}
    if not is_as_proved and follows(proved, given, EFFORT, N, N, True):
        raise Rejected("no values meet its conditions")
    sides = sympy.Tuple(*(side for each in (*given, *missing) for side in each[:2]))
    is_exact = not sides.has(sympy.exp, sympy.log)  # z3 knows only some of their laws.
    for each in missing:
        outcome = outcome_of(proved, given, EFFORT, each)
        if outcome == "sat" and is_exact:
            raise left_out(proved.in_words(each))
        if outcome != "unsat":
            raise Undecided(f"its conditions were not shown to give {proved.in_words(each)}")
    return [*printed, *map(proved.in_words, missing)]


def check_earlier_steps(proved: Proved, sentences: Sequence[str]) -> None:
    """Each was a sentence on one constant. None may be stronger than every one of its kind here."""
    for name, start in _SENTENCES.items():
        printed = (found[1] for each in sentences if (found := re.search(start + _CONSTANT, each)))
        terms = dict.fromkeys(
            c for step in proved.checked.steps for c in _constants(proved, name, step)
        )
        values = [proved.symbols.expression(each) for each in terms if each.free <= {"n"}]
        for text in printed if values else ():
            claimed, given = proved.symbols.read(text, name), conditions_of(proved, BOUND)
            pairs = ((claimed, each) if name == "modulus" else (each, claimed) for each in values)
            if all(is_stronger(proved, *pair, given) for pair in pairs):
                raise Rejected(f"its {name} is stronger than what was proved")


def _constants(proved: Proved, name: str, step: Step) -> Iterator[Term]:
    head, parts = step.claim.head, step.claim.arguments
    if name == "radius" and step.rule == "supposing" and parts[1].head == "at_most":
        yield from filter(is_constant, parts[1].arguments[1:])
    if name == "modulus" and head == "curved" and has(parts[3], "total"):
        yield from filter(is_constant, combination(parts[2]).values())
    is_of_a_row = head == "changes" and "r" in parts[1].free and parts[1].head == "mul"
    is_tested = is_of_a_row and parts[2] is proved.symbols.setting.loss
    if is_of_a_row and name.endswith("slope") and (is_tested or name == "loss slope"):
        yield from filter(is_constant, parts[1].arguments[:1])


def certificate_from_hints(separator: Separator, family: Family) -> dict[str, Any]:
    """For a family that was saved without a certificate, one is searched for, and checked."""
    from proofs.stability.search.families.certificates import proved_either_way

    if any(separator.ask(family, Query(NEAR, side)) is None for side in (0, 1)):
        raise NotShown("a stated optimum is infeasible, or is clearly beaten")
    proved = proved_either_way(separator, family)
    if proved is None:
        raise OutOfWork("it has no certificate, and none was found")
    return proved.certificate
