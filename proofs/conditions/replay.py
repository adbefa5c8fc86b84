"""Checking again what a saved report says of the conditions, and of what follows from them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from orders.falsify import instances
from orders.objective import Objective, problem_of
from orders.support.errors import InputError
from orders.support.isolation import Deadline
from orders.verdicts import Cause, Replay, Status, Verdict
from proofs.conditions import redundancy
from proofs.conditions.conclusion import conclude, keeps_error
from proofs.conditions.deciding import Decider, attempt
from proofs.conditions.forced_bound import replay_bound

LATE = Replay(None, "out of time or memory", Cause.OUT_OF_TIME)
_SECONDS = 120


def replay_condition(
    objective: Objective, condition: str, counterexample: Mapping[str, Any], deadline: Deadline
) -> Replay:
    """Whether the counterexample refutes the condition for this objective."""
    problem = problem_of(objective)

    def replay(soon: Deadline) -> Replay:
        if condition == "irf":
            return Replay(*redundancy.replay(problem, counterexample, soon))
        return Replay(*instances.replay(problem, condition, counterexample))

    return attempt(replay, deadline.part(at_most=_SECONDS)) or LATE


def derive_again(objective: Objective, names: list[str], deadline: Deadline) -> dict[str, Verdict]:
    return Decider(problem_of(objective), seed=0, examples=None, deadline=deadline).decide(names)


def as_replay_of_proof(fresh: Verdict) -> Replay:
    if fresh.status == Status.PROVED:
        return Replay(True, "proved again from the formula")
    if fresh.status == Status.REFUTED:
        return Replay(False, f"the report says proved, but it is refuted: {fresh.reason}")
    return Replay(None, f"the report says proved, but it is {fresh}", fresh.cause)


def replay_conclusion(
    objective: Objective,
    saved: Mapping[str, Any],
    verdicts: Mapping[str, Verdict],
    deadline: Deadline,
) -> Replay:
    """`verdicts` holds no `proved` that was not derived again."""
    problem, theorems, bound = problem_of(objective), saved.get("theorems"), saved.get("bound")
    if not isinstance(theorems, list) or not isinstance(bound, dict | None):
        raise InputError("The report's conclusion is malformed. Save it again with check --json.")
    fresh = conclude(problem, verdicts, deadline)
    is_weaker = saved.get("status") == "proved" and fresh.status != "proved"
    needed = [*theorems, *([str(bound.get("theorem")).removesuffix("-sharp")] if bound else [])]
    if is_weaker or not needed or any(name not in fresh.theorems for name in needed):
        is_open = deadline.expired or any(v.status == Status.UNKNOWN for v in verdicts.values())
        return Replay(None if is_open else False, f"it does not follow. {fresh.text}")
    if bound is None:
        return Replay(True, "its theorems apply")
    step = partial(replay_bound, problem, bound, keeps_error(bound["theorem"], verdicts))
    return attempt(step, deadline.part(at_most=_SECONDS)) or LATE
