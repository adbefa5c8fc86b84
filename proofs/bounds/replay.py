"""Replaying the counterexamples in a saved `bounds` report.

The report names an example and a convention. The algorithm and the bound are the toolkit's own.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from orders.bounds.attack import replay
from orders.bounds.examples import Example, find
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline, Stopped, run_isolated
from orders.verdicts import Status
from proofs.check_replay import replay_condition

Replayed = tuple[str, bool | None, str]


def replay_report(report: dict, algorithm: Any | None, deadline: Deadline) -> list[Replayed]:
    """What each counterexample is to, whether it is confirmed (None is undecided), and why."""
    if algorithm is not None:
        raise InputError("A bounds report is about the paper's own examples. Drop --algorithm.")
    entries = report.get("examples")
    if not isinstance(entries, list):
        raise InputError(_malformed("examples", "a list"))
    found: list[Replayed] = []
    for entry in entries:
        example = find(_object(entry, "each example").get("example"))
        found += _replay_example(f"Example {example.number}", example, entry, deadline)
    return found


def _replay_example(
    name: str, example: Example, entry: Mapping[str, Any], deadline: Deadline
) -> Iterator[Replayed]:
    for key, (bound, frozen) in example.bounds.items():
        saved = _counterexample(entry, key)
        if saved is not None:
            work = partial(replay, example.claim(bound, frozen=frozen), saved)
            try:
                confirmed, detail = run_isolated(work, deadline)
            except Stopped as stop:
                confirmed, detail = None, str(stop)
            yield f"{name}, {key}: βₙ ≤ {bound}", confirmed, detail
    if (saved := _counterexample(entry, "irf")) is not None:
        yield _replay_irf(name, example, saved, deadline)
    for variant, saved in _object(entry.get("variants", {}), "variants").items():
        if variant not in example.variants:
            raise InputError(f"{name} has no variant {shorten(variant)}. Run bounds again.")
        other = example.variants[variant]
        yield from _replay_example(f"{name} ({variant})", other, _object(saved, variant), deadline)


def _replay_irf(name: str, example: Example, saved: Any, deadline: Deadline) -> Replayed:
    if example.objective is None:
        raise InputError(f"{name} has no formula, and so no IRF verdict. Run bounds again.")
    return f"{name}, IRF", *replay_condition(example.objective, "irf", saved, deadline)


def _counterexample(entry: Mapping[str, Any], key: str) -> Any:
    if entry.get(key) is None:
        return None
    verdict = _object(entry[key], key)
    if verdict.get("status") == Status.REFUTED:
        return _object(verdict.get("counterexample"), "the counterexample of a refuted bound")
    return verdict.get("counterexample")


def _object(value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(_malformed(what, "an object"))
    return value


def _malformed(what: str, kind: str) -> str:
    return f"In a bounds report, {what} must be {kind}. Save one with: nofreelunch bounds --json"
