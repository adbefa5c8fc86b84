"""Checking again what a saved report says of the conditions, and of what follows from them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from orders.falsify import instances
from orders.objective import Objective, problem_of
from orders.support.budget import Budget
from orders.verdicts import Replay, Status, Verdict
from proofs.conditions import redundancy
from proofs.conditions.conclusion import conclude, keeps_error, replay_bound
from proofs.conditions.decider import Decider
from proofs.report.records import ConclusionRecord
from proofs.smt.attempts import replayed
from proofs.smt.workers import Show, in_clean_process


def replay_condition(
    objective: Objective, condition: str, counterexample: Mapping[str, Any], budget: Budget
) -> Replay:
    """Whether the counterexample refutes the condition for this objective."""
    problem = problem_of(objective)

    def replay(allowed: Budget) -> Replay:
        if condition == "irf":
            return Replay(*redundancy.replay(problem, counterexample, allowed))
        return Replay(*instances.replay(problem, condition, counterexample))

    return replayed(replay, budget)


def derive_again(objective: Objective, names: list[str], budget: Budget) -> dict[str, Verdict]:
    """Each step gets at least the work that it had when the report was made."""

    def decide(show: Show) -> dict[str, Verdict]:
        problem = problem_of(objective)
        return Decider(problem, seed=0, examples=None, budget=budget, is_patient=True).decide(names)

    return in_clean_process(decide)


def as_replay_of_proof(fresh: Verdict) -> Replay:
    if fresh.status == Status.PROVED:
        return Replay(True, "proved again from the formula")
    if fresh.status == Status.REFUTED:
        return Replay(False, f"the report says proved, but it is refuted: {fresh.reason}")
    return Replay(None, f"the report says proved, but it is {fresh}", fresh.cause)


def replay_conclusion(
    objective: Objective,
    saved: ConclusionRecord,
    verdicts: Mapping[str, Verdict],
    budget: Budget,
    is_formula: bool = True,
) -> Replay:
    """`verdicts` holds no `proved` that was not derived again."""
    problem, theorems, bound = problem_of(objective), saved.theorems, saved.bound
    fresh = conclude(problem, verdicts, budget, is_formula=is_formula)
    if bound is not None and not is_formula:
        return Replay(False, "no bound follows from an order that is Python code")
    if not is_formula and not all(each in saved.assumes for each in fresh.assumes):
        return Replay(False, "it leaves out what it assumes")
    is_weaker = saved.status == "proved" and fresh.status != "proved"
    needed = [*theorems, *([str(bound.get("theorem")).removesuffix("-sharp")] if bound else [])]
    if is_weaker or not needed or any(name not in fresh.theorems for name in needed):
        is_open = budget.deadline.expired or any(
            v.status == Status.UNKNOWN for v in verdicts.values()
        )
        return Replay(None if is_open else False, f"it does not follow. {fresh.text}")
    if bound is None:
        return Replay(
            True, "its theorems apply" if is_formula else "its theorems apply, as it assumes"
        )
    step = partial(replay_bound, problem, bound, keeps_error(bound["theorem"], verdicts))
    return replayed(step, budget)
