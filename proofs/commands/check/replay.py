"""Checks a saved `check` report again: its counterexamples, its proofs and its conclusion."""

from collections.abc import Iterator, Mapping
from typing import Any

from orders.axioms import CONDITIONS, TITLES, canonical_name
from orders.fitting.estimator import Estimator, as_it_was_checked
from orders.objective import Objective, read_objective
from orders.order import Order
from orders.support.budget import Budget, read_scale
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline
from orders.verdicts import (
    NamedReplay,
    Replay,
    Status,
    Verdict,
    VerdictRecord,
    claims_counterexample,
)
from proofs.commands.check.estimators import OF_ORDERS, at_predictions, replay_own
from proofs.conditions.replay import (
    as_replay_of_proof,
    derive_again,
    replay_conclusion,
    replay_condition,
)
from proofs.report.records import CheckRecord, ConclusionRecord
from proofs.report.saved import read
from proofs.stability.answer import UNKNOWN
from proofs.stability.replay import replay_stability


def replay_report(
    report: Mapping[str, Any], algorithm: Any | None, deadline: Deadline
) -> list[NamedReplay]:
    """With `algorithm`, the counterexamples are tried on it and not on the saved objective."""
    # A fault in what it says of stability fails that verdict alone, where it is replayed.
    checked = read({**report, "stability": None}, CheckRecord, "check")
    budget = Budget(deadline, read_scale(checked.budget))
    if isinstance(algorithm, Estimator):
        algorithm = as_it_was_checked(algorithm, checked.estimator)
    results = []
    for name, saved in _counterexamples(checked.conditions):
        if name not in OF_ORDERS:
            raise InputError(f"The report names an unknown condition, {shorten(name)}.")
        if isinstance(algorithm, Order) or checked.objective is None:
            outcome = replay_own(algorithm, name, saved, checked.seed, deadline)
            results.append((TITLES.get(name, name), outcome))
            continue
        if name not in CONDITIONS:
            raise InputError(f"A formula has no counterexample to {name}.")
        if isinstance(algorithm, Estimator):
            algorithm = at_predictions(algorithm, [name], True, deadline)[0]
        objective = _objective(checked, algorithm)
        if algorithm is not None:
            saved = without_values(saved)
        results.append((TITLES[name], replay_condition(objective, name, saved, budget)))
    for name, saved in _counterexamples(checked.observations):
        results.append((name, _replay_observation(algorithm, name, saved, deadline)))
    results += _replay_proofs(checked, budget)
    if isinstance(report.get("stability"), dict) and not _is_only_measured(report):
        results += replay_stability(read_objective(report.get("objective")), report, budget)
    return [(name, outcome.stands, outcome.detail) for name, outcome in results]


def _is_only_measured(report: Mapping[str, Any]) -> bool:
    """Of a solver with no objective. Anything else that it says of stability needs one."""
    said = {key for key, value in report["stability"].items() if value}
    is_unknown = report["stability"].get("status") == UNKNOWN
    return is_unknown and said <= {"status", "reason", "measured", "cause"}


def _replay_proofs(report: CheckRecord, budget: Budget) -> Iterator[tuple[str, Replay]]:
    """These speak of the saved objective, whatever the counterexamples are tried on."""
    for name, verdict in report.observations.items():
        if verdict.get("status") == "proved":
            yield name, Replay(False, "an observation is never proved")
    saved = {name: verdict.get("status") for name, verdict in report.conditions.items()}
    claimed = [canonical_name(name, OF_ORDERS) for name in saved if saved[name] == "proved"]
    conclusion = report.conclusion if report.conclusion and _is_drawn(report.conclusion) else None
    is_formula = report.order is None
    if not set(claimed) <= set(CONDITIONS if is_formula else ()):
        yield "conditions", Replay(False, "a condition on Python code is never proved")
        return
    if not claimed and not conclusion:
        return
    objective = read_objective(report.objective if report.order is None else _setting(report.order))
    fresh = derive_again(objective, claimed, budget) if claimed else {}
    yield from ((f"{TITLES[name]}, proved", as_replay_of_proof(fresh[name])) for name in claimed)
    if conclusion:
        assumed = Verdict(Status.UNREFUTED, cases=1)
        verdicts = {name: assumed for name in saved if saved[name] == "unrefuted"} | fresh
        yield "conclusion", replay_conclusion(objective, conclusion, verdicts, budget, is_formula)


def _is_drawn(conclusion: ConclusionRecord) -> bool:
    return conclusion.status != "none" or bool(conclusion.theorems or conclusion.bound)


def _setting(order: Mapping[str, Any]) -> dict[str, Any]:
    return {"formula": "0", "loss": order.get("loss"), "labels": order.get("labels")}


def without_values(saved: Any) -> Any:
    """The instance alone, since another objective may be refuted by it with other values."""
    if not isinstance(saved, Mapping):
        return saved
    kept = {key: value for key, value in saved.items() if not key.startswith("objective")}
    return {
        **kept,
        **{side: without_values(kept[side]) for side in {"before", "after"} & set(kept)},
    }


def _counterexamples(verdicts: Mapping[str, VerdictRecord]) -> Iterator[tuple[str, Any]]:
    for name, verdict in verdicts.items():
        if claims_counterexample(verdict):
            yield name, verdict.get("counterexample")


def _objective(report: CheckRecord, algorithm: Any | None) -> Objective:
    given = getattr(algorithm, "objective", algorithm)
    return given if isinstance(given, Objective) else read_objective(report.objective)


def _replay_observation(algorithm: Any, name: str, saved: Any, deadline: Deadline) -> Replay:
    from orders.observations.replay import replay_observation

    if not isinstance(algorithm, Estimator):
        return Replay(
            None, "a report never runs code: name the estimator with --algorithm to refit it"
        )
    return replay_observation(algorithm, name, saved, deadline)
