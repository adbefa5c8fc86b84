"""The axioms and observations as pytest tests, and strategies for properties of your own."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hypothesis.strategies import SearchStrategy

from orders.axioms import CONDITIONS, ORDER_AXIOMS, canonical_name
from orders.falsify.strategies import instances
from orders.fitting.estimator import Estimator, objective_of
from orders.fitting.loading import load, objective_from_text
from orders.objective import Objective, problem_of
from orders.observations.observing import OBSERVATIONS
from orders.observations.replay import replay_observation
from orders.observations.trials import data_sets
from orders.samples import Comparison
from orders.support.errors import InputError, require, shorten, suggestion
from orders.support.isolation import Deadline
from orders.verdicts import Cause, Replay, Status, Verdict
from proofs.commands.check.checking import CheckReport, check
from proofs.commands.check.replay import without_values
from proofs.conditions.replay import replay_condition
from proofs.stability.answer import STABILITY, STABLE, UNSTABLE

__all__ = [
    "Refuted",
    "Undecided",
    "axiom_instances",
    "comparisons",
    "data_sets",
    "parametrize_with_axioms",
]

Reasons = Mapping[str, Mapping[str, str]]
_NAMES = (*CONDITIONS, *OBSERVATIONS)


class Refuted(AssertionError):
    """There is a counterexample. Only this meets an expected failure."""


class Undecided(AssertionError):
    """The check reached no verdict."""


def parametrize_with_axioms(
    algorithms: Iterable[Any],
    *,
    expected_failures: Reasons | None = None,
    allow_undecided: Reasons | None = None,
    conditions: Iterable[str] | None = None,
    examples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    store: str | os.PathLike[str] | None = None,
) -> Any:
    """Decorate `test(algorithm, condition)`, whose body is `condition(algorithm)`.

    Args:
        algorithms: anything that `proofs.check` takes.
        expected_failures: {algorithm's name: {condition: reason}}. Each must be refuted.
        allow_undecided: the same form. These are skipped, not failed, if they are `unknown`.
        conditions: the conditions and observations to test. The default is all but
            "stability", which passes where the objective is proved stable.
        examples, seed: as for `proofs.check`.
        timeout: seconds for each test. Running out fails it.
        store: a folder of saved reports. Their counterexamples are tried before any search, and
            new ones are saved there.
    """
    pytest = require("pytest", "dev")
    Deadline(timeout)  # Refuses a bad one now, and not once in every test.
    entries = _entries(algorithms)
    failures = _read_reasons(expected_failures, "expected_failures", entries)
    allowances = _read_reasons(allow_undecided, "allow_undecided", entries)
    chosen = [conditions] if isinstance(conditions, str) else conditions
    wanted = (
        _NAMES
        if chosen is None
        else [canonical_name(name, (*_NAMES, STABILITY)) for name in chosen]
    )
    template = Condition("", examples, seed, timeout, None if store is None else Path(store))
    tests = []
    for entry in entries:
        names = [name for name in entry.available if name in wanted]
        if not names:
            raise InputError(f"{entry.label} has none of the conditions asked for. Leave it out.")
        for name in names:
            reason = failures.get((entry.label, name))
            marks = (
                [pytest.mark.xfail(reason=reason, strict=True, raises=Refuted)] if reason else []
            )
            allowance = allowances.get((entry.label, name))
            condition = replace(template, name=name, must_fail=bool(reason), allowance=allowance)
            test_id = f"{entry.label}-{name}"
            tests.append(pytest.param(entry.given, condition, id=test_id, marks=marks))
    return pytest.mark.parametrize("algorithm, condition", tests)


@dataclass(frozen=True)
class Condition:
    """One condition or observation. Call it on an algorithm, in a test."""

    name: str
    examples: int | None = field(repr=False)
    seed: int = field(repr=False)
    timeout: float | None = field(repr=False)
    store: Path | None = field(repr=False)
    must_fail: bool = field(default=False, repr=False)
    allowance: str | None = field(default=None, repr=False)

    def __call__(self, algorithm: Any) -> Verdict:
        __tracebackhide__ = True
        deadline, subject = Deadline(self.timeout), load(algorithm)
        title = f"{self.name} for {subject.name}"
        doubt = None
        for path, saved in self._stored(subject.name):
            outcome = self._replay(subject, saved, deadline)
            if outcome.stands:
                raise Refuted(
                    f"{title} is refuted by the counterexample in {path}: {outcome.detail}"
                )
            if outcome.stands is None:
                reason = f"the counterexample in {path} could not be replayed: {outcome.detail}"
                doubt = Verdict(Status.UNKNOWN, reason, cause=outcome.cause)
        report = check(
            subject,
            conditions=[self.name],
            examples=self.examples,
            seed=self.seed,
            timeout=self.timeout and max(deadline.remaining, 1e-9),
        )
        if report.stability is not None:
            return self._require_stable(title, report)
        verdict = report[self.name]
        if verdict.counterexample is not None:
            self._save(report, subject.name, verdict.counterexample)
            script = verdict.counterexample.get("script")
            ending = f"\n\nTo reproduce it without nofreelunch:\n\n{script}" if script else ""
            raise Refuted(f"{title} is refuted.\n\n{report!r}{ending}")
        if doubt or verdict.status not in (Status.PROVED, Status.UNREFUTED):
            self._leave_undecided(title, doubt or verdict)
        return verdict

    def _require_stable(self, title: str, report: CheckReport) -> Verdict:
        __tracebackhide__ = True
        answer = report[STABILITY]
        if answer.status == UNSTABLE:
            raise Refuted(f"{title} is refuted.\n\n{report!r}")
        if answer.status != STABLE:
            self._leave_undecided(title, Verdict(Status.UNKNOWN, answer.reason, cause=answer.cause))
        return Verdict(Status.PROVED, str(answer), answer.assumes)

    def _leave_undecided(self, title: str, verdict: Verdict) -> None:
        __tracebackhide__ = True
        reason = verdict.reason
        if self.must_fail:
            raise Undecided(f"{title} was expected to fail, but is undecided: {reason}")
        if verdict.cause in (Cause.OUT_OF_TIME, Cause.CONTRADICTION):
            raise Undecided(f"{title} is undecided: {reason}")
        if verdict.cause == Cause.NOT_APPLICABLE or self.allowance:
            require("pytest", "dev").skip("; ".join(filter(None, [reason, self.allowance])))
        raise Undecided(f"{title} is undecided: {reason}\nTo accept that, use allow_undecided.")

    def _replay(self, subject: Objective | Estimator, saved: Any, deadline: Deadline) -> Replay:
        if isinstance(subject, Estimator) and self.name in OBSERVATIONS:
            return replay_observation(subject, self.name, saved, deadline)
        objective = objective_of(subject)
        if objective is None:
            return Replay(None, "the estimator has no objective")
        return replay_condition(objective, self.name, without_values(saved), deadline)

    def _stored(self, algorithm_name: str) -> Iterator[tuple[Path, Any]]:
        section = "conditions" if self.name in CONDITIONS else "observations"
        for path in sorted(self.store.glob("*.json")) if self.store else ():
            try:
                report = json.loads(path.read_bytes())
                name = (report.get("estimator") or report["objective"])["name"]
                saved = report[section].get(self.name, {}).get("counterexample")
            except (OSError, ValueError, AttributeError, KeyError, TypeError, RecursionError):
                raise InputError(f"{path} is no report of check. Move it elsewhere.") from None
            if name == algorithm_name and saved is not None:
                yield path, saved

    def _save(self, report: CheckReport, algorithm_name: str, found: Mapping[str, Any]) -> None:
        if self.store is not None:
            # A name of its own keeps older counterexamples, and keeps parallel workers apart.
            digest = hashlib.sha256(json.dumps([algorithm_name, found]).encode()).hexdigest()[:8]
            stem = re.sub(r"[^A-Za-z0-9]+", "-", algorithm_name)[:40].strip("-") or "algorithm"
            report.save(self.store / f"{stem}-{self.name}-{digest}.json")


@dataclass(frozen=True)
class _Entry:
    given: Any
    name: str
    label: str
    available: tuple[str, ...]


def _entries(algorithms: Iterable[Any]) -> list[_Entry]:
    is_single = isinstance(algorithms, str) or hasattr(algorithms, "fit")
    if is_single or not isinstance(algorithms, Iterable) or not (given := list(algorithms)):
        raise InputError("Give the algorithms as a list with at least one, such as [Lasso()].")
    entries, seen = [], Counter[str]()
    for algorithm in given:
        subject = load(algorithm)
        available: tuple[str, ...] = (*CONDITIONS, STABILITY)
        if isinstance(subject, Estimator):
            available = (*_NAMES, STABILITY) if subject.objective else OBSERVATIONS
        seen[subject.name] += 1
        label = subject.name + (f"#{seen[subject.name]}" if seen[subject.name] > 1 else "")
        entries.append(_Entry(algorithm, subject.name, label, available))
    return entries


def _read_reasons(
    given: Reasons | None, what: str, entries: list[_Entry]
) -> dict[tuple[str, str], str]:
    """A misspelt name is refused: it would otherwise excuse nothing, and say nothing."""
    form = f"Write {what}={{'ridge': {{'irf': 'why'}}}}."
    if not isinstance(given, Mapping | None):
        raise InputError(f"{what} must be a dictionary. {form}")
    reasons: dict[tuple[str, str], str] = {}
    for key, by_condition in (given or {}).items():
        meant = [entry for entry in entries if key in (entry.name, entry.label)]
        if not meant:
            labels = [entry.label for entry in entries]
            hint = suggestion(str(key), labels) or f" The names are: {', '.join(labels)}."
            raise InputError(f"{what} names {shorten(key)}, which is not tested here.{hint}")
        if not isinstance(by_condition, Mapping):
            raise InputError(f"Each of {what} needs a reason. {form}")
        for name, reason in by_condition.items():
            if not isinstance(reason, str) or not reason.strip():
                raise InputError(f"{name} of {key} in {what} needs a reason. {form}")
            reasons |= {(e.label, canonical_name(name, e.available)): reason for e in meant}
    return reasons


def axiom_instances(
    objective: Objective | str, axiom: str
) -> SearchStrategy[tuple[Comparison, Comparison]]:
    """Exact pairs (before, after): w1 ⪯ w2 holds before, and the axiom says that it holds after."""
    objective = objective_from_text(objective) if isinstance(objective, str) else objective
    problem = problem_of(objective)
    for name in problem.ranges:
        raise InputError(f"{name} is a range. Pick a value with replace(params=...).")
    drawn: SearchStrategy[Any] = instances(problem, canonical_name(axiom, ORDER_AXIOMS))
    return drawn.filter(lambda each: each is not None).map(lambda each: (each.before, each.after))


def comparisons(objective: Objective | str) -> SearchStrategy[Comparison]:
    """Exact data sets with two candidates, of which the objective likes w2 at least as well."""
    return axiom_instances(objective, "1iii").map(lambda pair: pair[0])
