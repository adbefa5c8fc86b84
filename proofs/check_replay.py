"""Replays the counterexamples in a saved `check` report."""

from collections.abc import Iterator, Mapping
from typing import Any

from orders.axioms import CONDITIONS, TITLES
from orders.falsify import instances
from orders.fitting.estimator import Estimator
from orders.fitting.saved import as_it_was_checked
from orders.objective import Objective, problem_of, read_objective
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline
from proofs.decide import redundancy
from proofs.decide.conditions import attempt

Outcome = tuple[bool | None, str]


def replay_condition(
    objective: Objective, condition: str, counterexample: Mapping[str, Any], deadline: Deadline
) -> Outcome:
    """Whether the counterexample refutes the condition for this objective; None if undecided."""
    problem = problem_of(objective)

    def replay(soon: Deadline) -> Outcome:
        if condition == "irf":
            return redundancy.replay(problem, counterexample, soon)
        return instances.replay(problem, condition, counterexample)

    return attempt(replay, deadline.part(at_most=120)) or (None, "out of time or memory")


def replay_report(
    report: Mapping[str, Any], algorithm: Any | None, deadline: Deadline
) -> list[tuple[str, bool | None, str]]:
    """With `algorithm`, the counterexamples are tried on it and not on the saved objective."""
    if isinstance(algorithm, Estimator):
        algorithm = as_it_was_checked(algorithm, report.get("estimator"))
    results = []
    for name, saved in _counterexamples(report, "conditions"):
        if name not in CONDITIONS:
            raise InputError(f"The report names an unknown condition, {shorten(name)}.")
        objective = _objective(report, algorithm)
        if algorithm is not None:
            saved = without_values(saved)
        results.append((TITLES[name], *replay_condition(objective, name, saved, deadline)))
    for name, saved in _counterexamples(report, "observations"):
        results.append((name, *_replay_observation(algorithm, name, saved, deadline)))
    return results


def without_values(saved: Any) -> Any:
    """The instance alone, since another objective may be refuted by it with other values."""
    if not isinstance(saved, Mapping):
        return saved
    kept = {key: value for key, value in saved.items() if not key.startswith("objective")}
    return {
        **kept,
        **{side: without_values(kept[side]) for side in {"before", "after"} & set(kept)},
    }


def _counterexamples(report: Mapping[str, Any], section: str) -> Iterator[tuple[str, Any]]:
    verdicts = report.get(section, {} if section == "observations" else None)
    if not isinstance(verdicts, dict) or not all(isinstance(v, dict) for v in verdicts.values()):
        raise InputError(f"The report's {section} are malformed. Save it again with check --json.")
    for name, verdict in verdicts.items():
        if verdict.get("status") == "refuted" or verdict.get("counterexample") is not None:
            yield name, verdict.get("counterexample")


def _objective(report: Mapping[str, Any], algorithm: Any | None) -> Objective:
    given = getattr(algorithm, "objective", algorithm)
    return given if isinstance(given, Objective) else read_objective(report.get("objective"))


def _replay_observation(algorithm: Any, name: str, saved: Any, deadline: Deadline) -> Outcome:
    from orders.observations.replay import replay_observation

    if not isinstance(algorithm, Estimator):
        return None, "a report never runs code: name the estimator with --algorithm to refit it"
    return replay_observation(algorithm, name, saved, deadline)
