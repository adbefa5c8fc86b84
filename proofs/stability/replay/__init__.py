"""Checks what a saved report says of stability, by the certificates that it holds."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from orders.objective import Objective, problem_of, written_out
from orders.support.budget import Budget
from orders.support.errors import InputError, shorten
from orders.verdicts import Replay
from proofs.report.records import StabilityRecord
from proofs.report.saved import read
from proofs.smt.attempts import replayed_together
from proofs.stability.answer import STABLE, UNKNOWN, UNSTABLE
from proofs.stability.scope import Scope, Values, read_scope, read_values

_OF_A_SENSITIVITY = ("sensitivity", "lower", "at", "growth")
_WAYS_OUT = ("remedy", "alternatives")


def replay_stability(
    objective: Objective, report: Mapping[str, Any], budget: Budget
) -> Iterator[tuple[str, Replay]]:
    saved = report["stability"]
    if fault := _fault_of_status(saved):
        yield "stability", Replay(False, fault)
        return
    scope, values = read_scope(report), read_values(report.get("at"), report.get("confidence"))
    if saved.get("step_terms") is not None:
        from proofs.stability.step_terms import step_terms

        if saved["step_terms"] != step_terms(problem_of(objective)):
            yield "stability", Replay(False, "its steps are on other terms than the objective's")
    steps = dict(_of_verdict(objective, scope, values, saved)) | dict(
        _of_ways_out(objective, saved)
    )
    yield from replayed_together(steps, budget).items()


def _fault_of_status(saved: Mapping[str, Any]) -> str | None:
    status = saved.get("status")
    if status not in (STABLE, UNSTABLE, UNKNOWN):
        return f"its status is {shorten(status)}, which is no verdict"
    for key, owner in (("bound", STABLE), ("family", UNSTABLE)):
        if (saved.get(key) is not None) != (status == owner):
            return f"it has {'no' if status == owner else 'a'} {key}, and its status is {status}"
    if status != STABLE and (saved.get("assumes") or saved.get("steps")):
        return f"it has the assumptions or steps of a bound, and its status is {status}"
    return None


def _bound(*arguments: Any) -> Replay:
    from proofs.stability.replay.bound import replay_bound  # sympy is slow to import

    return replay_bound(*arguments)


def _of_verdict(
    objective: Objective, scope: Scope, values: Values | None, saved: Mapping[str, Any]
) -> Iterator[tuple[str, Any]]:
    certificate = saved.get("certificate")
    if saved["status"] == STABLE:
        yield "stable", partial(_bound, objective, scope, values, saved)
        return
    if saved["status"] == UNSTABLE:
        from proofs.stability.replay.family import replay_family

        family = dict(saved)
        if isinstance(certificate, dict):
            family["certificate"] = {k: v for k, v in certificate.items() if k != "sensitivity"}
            certificate = certificate.get("sensitivity")
        yield "unstable", partial(replay_family, objective, scope, family)
    claims = {key: saved.get(key) for key in _OF_A_SENSITIVITY}
    if any(each is not None for each in claims.values()):
        yield (
            "sensitivity",
            partial(_bound, objective, scope, values, claims | {"certificate": certificate}),
        )


def _of_ways_out(objective: Objective, saved: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    ways_out = read(
        {key: saved.get(key) for key in _WAYS_OUT if saved.get(key) is not None},
        StabilityRecord,
        "check",
    )
    if remedy := ways_out.get("remedy"):
        changes: dict[str, Any] = {"formula": remedy["formula"], "params": remedy["params"]}
        yield (
            "remedy",
            partial(
                _bound,
                Objective(**written_out(objective).to_json() | changes),
                Scope(),
                None,
                remedy,
            ),
        )
    for number, each in enumerate(ways_out.get("alternatives", []), 1):
        if not each["options"].keys() <= Scope().to_json().keys():
            raise InputError("An alternative in the report has an option that check does not have.")
        yield (
            f"alternative {number}",
            partial(_bound, objective, read_scope(each["options"]), None, each),
        )
