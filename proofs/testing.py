"""The axioms and observations as pytest tests, and strategies for properties of your own."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar

from hypothesis.strategies import SearchStrategy

from orders.axioms import CONDITIONS, OF_ANY_ORDER, ORDER_AXIOMS, canonical_name
from orders.falsify.strategies import instances
from orders.fitting import settings
from orders.fitting.estimator import (
    Estimator,
    default_name,
    judged,
    objective_of,
    why_no_objective,
    with_own_data,
)
from orders.fitting.loader import load_or_order, objective_from_text
from orders.objective import Objective, problem_of
from orders.observations.replay import replay_observation
from orders.observations.subject import DataSet, read_data, what_it_lacks, why_unsuited
from orders.observations.suite import EVERY_OBSERVATION, OBSERVATIONS, OF_INPUTS, observe
from orders.observations.trials import data_sets
from orders.observations.warm_workers import run_warm
from orders.order import Order
from orders.samples import Comparison
from orders.support.budget import Budget
from orders.support.errors import InputError, require, shorten, suggestion
from orders.support.isolation import Deadline
from orders.support.rationals import read_cases, read_seed
from orders.verdicts import Cause, Replay, Status, Verdict
from proofs.commands.check.command import check
from proofs.commands.check.estimators import OF_ORDERS, at_predictions, replay_own
from proofs.commands.check.replay import without_values
from proofs.commands.check.report import CheckReport, render_counterexample, render_instance
from proofs.conditions.replay import replay_condition
from proofs.report.text import plain_text
from proofs.stability.answer import STABILITY, STABLE, UNSTABLE

# One test: a condition or an observation, and what its verdict means to pytest.

Result = TypeVar("Result")
Algorithm = Objective | Estimator | Order
NO_OBJECTIVE = "objective"  # the one test of a solver whose objective is not known
_LONGEST_SCRIPT = 30_000


class Refuted(AssertionError):
    """There is a counterexample. Only this meets an expected failure."""

    __module__ = "proofs.testing"


class Undecided(AssertionError):
    """The check reached no verdict."""

    __module__ = "proofs.testing"


@dataclass(frozen=True, eq=False, repr=False)
class Condition:
    """Call it on an algorithm, in a test. The tests of one solver share a `suite`."""

    name: str
    examples: int | None
    seed: int
    timeout: float | None
    store: Path | None
    owner: str = ""
    suite: object = None
    must_fail: bool = False
    allowance: str | None = None
    is_solver_check: bool = False
    data: tuple[DataSet, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.owner}-{self.name}"

    def __repr__(self) -> str:
        return f"Condition(name={self.name!r})"

    def __call__(self, algorithm: Any) -> Verdict:
        __tracebackhide__ = True
        deadline, subject = Deadline(self.timeout), load_or_order(algorithm)
        if isinstance(subject, Estimator):
            if self.name == NO_OBJECTIVE:
                raise Undecided(_how_to_declare(subject))
            subject = judged(
                subject, by_optimum=self.is_solver_check, globally=subject.global_optimum
            )
            subject = with_own_data(subject, self.data)
        title = f"{self.name} for {self.owner}"
        doubt = self._try_stored(title, subject, deadline)
        if isinstance(subject, Estimator) and self.name in EVERY_OBSERVATION:
            options: dict[str, Any] = {
                "examples": self.examples,
                "seed": self.seed,
                "deadline": deadline,
            }
            task = partial(observe, names=[self.name], **options)
            report, verdict = None, self._run_warm(subject, task, deadline)[self.name]
        else:
            report = self._check(subject, [self.name], self.timeout and deadline.remaining + 1e-9)
            if report.stability is not None:
                return self._require_stable(title, report)
            verdict = report[self.name]
        if verdict.counterexample is not None:
            self._save(report, subject, verdict)
            objective = report.objective if report else getattr(subject, "objective", None)
            raise Refuted(f"{title} is refuted{self._evidence(objective, verdict)}")
        if doubt or verdict.status not in (Status.PROVED, Status.UNREFUTED):
            self._leave_undecided(title, doubt or verdict)
        return verdict

    def _check(self, subject: Algorithm, names: list[str], timeout: float | None) -> CheckReport:
        return check(
            subject, conditions=names, examples=self.examples, seed=self.seed, timeout=timeout
        )

    def _run_warm(
        self, subject: Estimator, task: Callable[[Estimator], Result], deadline: Deadline
    ) -> Result:
        """A worker is shared only where nothing that a test may have changed is seen to differ."""
        environment = dict(os.environ)
        # Under another test function or parameter, other fixtures may have patched the solver.
        test = environment.pop("PYTEST_CURRENT_TEST", "").replace(self.id, "")
        described = json.dumps([subject.to_json(), test, environment], sort_keys=True)
        return run_warm((self.suite, described), subject, task, deadline)

    def _evidence(self, objective: Objective | None, verdict: Verdict) -> str:
        """The symptom first, since pytest's summary shows one line."""
        found = verdict.counterexample or {}
        heading = f"Objective: {objective.formula}\n" if objective else ""
        if self.name in OF_ORDERS:
            return (
                f".\n\n{heading}Counterexample:\n{plain_text(render_instance(objective, verdict))}"
            )
        shown = plain_text(render_counterexample(self.name, verdict, mention_script=False))
        script = f"To reproduce it without nofreelunch:\n\n{found['script']}"
        if len(script) > _LONGEST_SCRIPT:
            script = (
                'Its script is too long to show. store= saves a report with it, under "script".'
            )
        return f": {verdict.reason}\n\n{heading}Counterexample:\n{shown}\n\n{script}"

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
            why = (
                f"undecided, as allowed ({self.allowance}): {reason}" if self.allowance else reason
            )
            require("pytest", "dev").skip(f"{self.id}: {why}")
        raise Undecided(f"{title} is undecided: {reason}\nTo accept that, use allow_undecided.")

    def _try_stored(self, title: str, subject: Algorithm, deadline: Deadline) -> Verdict | None:
        """Raises if a stored counterexample stands. Returns the doubt if one is undecided."""
        __tracebackhide__ = True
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
        return doubt

    def _replay(self, subject: Algorithm, saved: Any, deadline: Deadline) -> Replay:
        if isinstance(subject, Estimator) and self.name in EVERY_OBSERVATION:
            task = partial(
                replay_observation,
                name=self.name,
                counterexample=saved,
                deadline=deadline,
                as_saved=False,
            )
            return self._run_warm(subject, task, deadline)
        if isinstance(subject, Estimator):
            subject = at_predictions(subject, [self.name], True, deadline)[0] or subject
        objective = None if isinstance(subject, Order) else objective_of(subject)
        if objective is None:
            return replay_own(subject, self.name, saved, self.seed, deadline)
        return replay_condition(objective, self.name, without_values(saved), Budget(deadline))

    def _stored(self, algorithm_name: str) -> Iterator[tuple[Path, Any]]:
        section = "conditions" if self.name in OF_ORDERS else "observations"
        for path in sorted(self.store.glob("*.json")) if self.store else ():
            try:
                report = json.loads(path.read_bytes())
                name = (report.get("estimator") or report.get("order") or report["objective"])[
                    "name"
                ]
                saved = report[section].get(self.name, {}).get("counterexample")
            except (OSError, ValueError, AttributeError, KeyError, TypeError, RecursionError):
                raise InputError(f"{path} is no report of check. Move it elsewhere.") from None
            if name == algorithm_name and saved is not None:
                yield path, saved

    def _save(self, report: CheckReport | None, subject: Algorithm, verdict: Verdict) -> None:
        if self.store is None:
            return
        report = report or replace(
            self._check(subject, [], None), observations={self.name: verdict}
        )
        # A name of its own keeps older counterexamples, and keeps parallel workers apart.
        content = json.dumps([subject.name, verdict.counterexample]).encode()
        stem = re.sub(r"[^A-Za-z0-9]+", "-", subject.name)[:40].strip("-") or "algorithm"
        digest = hashlib.sha256(content).hexdigest()[:8]
        report.save(self.store / f"{stem}-{self.name}-{digest}.json")


def _how_to_declare(solver: Estimator) -> str:
    return (
        f"The objective of {solver.name} is not known{why_no_objective(solver)}, so there is "
        "nothing to hold it to. List it as "
        'Estimator(solver, objective="sum_squares(X@w - y) + alpha*norm1(w)"), with your formula '
        "or a catalog name. Estimator is in the package orders."
    )


# The algorithms that a user lists, their ids, and the reasons that are given for them.

Reasons = Mapping[str, Mapping[str, str]] | Callable[[Any], Mapping[str, str] | None]
NAMES = (*CONDITIONS, *OF_ANY_ORDER, *EVERY_OBSERVATION, STABILITY)
_LONGEST_VALUE = 24


@dataclass(frozen=True)
class Entry:
    """`keys` are what may name it in `expected_failures`."""

    given: Any
    subject: Algorithm
    id: str
    keys: tuple[str, ...]
    marks: tuple[Any, ...]
    available: tuple[str, ...]


def read_entries(
    algorithms: Iterable[Any], names_of: Callable[[Algorithm], tuple[str, ...]]
) -> list[Entry]:
    param = require("pytest", "dev").param
    Param = type(param())
    is_single = isinstance(algorithms, str | Param) or hasattr(algorithms, "fit")
    if is_single or not isinstance(algorithms, Iterable) or not (given := list(algorithms)):
        raise InputError("Give the algorithms as a list with at least one, such as [Lasso()].")
    entries: list[Entry] = []
    seen = Counter[str]()
    for values, marks, own_id in (
        each if isinstance(each, Param) else param(each) for each in given
    ):
        if len(values) != 1:
            raise InputError(
                "Give pytest.param one algorithm, as in pytest.param(Lasso(), marks=...)."
            )
        subject = load_or_order(values[0])
        seen[subject.name] += 1
        wanted = own_id if isinstance(own_id, str) else _id_of(subject)
        test_id = _unused(wanted, {entry.id for entry in entries})
        keys = test_id, subject.name, f"{subject.name}#{seen[subject.name]}"
        entries.append(Entry(values[0], subject, test_id, keys, tuple(marks), names_of(subject)))
    return entries


def _unused(wanted: str, taken: set[str]) -> str:
    options = (wanted, *(f"{wanted}.{count}" for count in range(2, len(taken) + 2)))
    return next(each for each in options if each not in taken)


def _id_of(subject: Algorithm) -> str:
    """In the characters that pytest's -k accepts. A name that the user chose stands alone."""
    parts = [subject.name]
    if isinstance(subject, Estimator) and subject.name == default_name(subject.model):
        parts += _settings_shown(subject.model)
    return "-".join(re.sub(r"[^A-Za-z0-9:+./-]+", "_", part).strip("_") for part in parts)


def _settings_shown(owner: Any, depth: int = 2) -> Iterator[str]:
    for name, value in settings.changed_settings(owner).items():
        if getattr(value, "size", 1) != 1:  # an array
            continue
        if isinstance(value, Number | str | list | tuple | dict | None):
            yield f"{name}:{_short(value)}"
        else:  # a part with settings of its own
            yield f"{name}:{default_name(value)}"
            yield from _settings_shown(value, depth - 1) if depth else ()


def _short(value: Any) -> str:
    """Without an address in memory, since pytest-xdist needs the same ids in each process."""
    words = re.findall(r"[\w.+-]+", re.sub(r" at 0x\w+", "", str(value)))
    return "_".join(words)[:_LONGEST_VALUE]


def read_reasons(
    given: Reasons | None, what: str, entries: list[Entry]
) -> dict[tuple[str, str], str]:
    """A misspelt name is refused: it would otherwise excuse nothing, and say nothing."""
    form = f"Write {what}={{'ridge': {{'irf': 'why'}}}}."
    if callable(given):
        form = f"Have {what} return a dictionary such as {{'optimal': 'why'}}."
        listed = [(entry, given(entry.given) or {}) for entry in entries]
    elif isinstance(given, Mapping | None):
        by_name = (given or {}).items()
        listed = [(entry, each) for key, each in by_name for entry in _meant(key, what, entries)]
    else:
        raise InputError(f"{what} must be a dictionary or a function. {form}")
    reasons: dict[tuple[str, str], str] = {}
    for entry, by_condition in listed:
        if not isinstance(by_condition, Mapping):
            raise InputError(f"Each of {what} needs a reason. {form}")
        for name, reason in by_condition.items():
            if not isinstance(reason, str) or not reason.strip():
                raise InputError(f"{name} of {entry.id} in {what} needs a reason. {form}")
            # One function may serve algorithms that have different tests.
            known = NAMES if callable(given) else entry.available
            reasons[entry.id, canonical_name(name, known)] = reason
    return reasons


def _meant(key: str, what: str, entries: list[Entry]) -> list[Entry]:
    meant = [entry for entry in entries if key in entry.keys]
    if not meant:
        ids = [entry.id for entry in entries]
        hint = suggestion(str(key), ids) or f" The names are: {', '.join(ids)}."
        raise InputError(f"{what} names {shorten(key)}, which is not tested here.{hint}")
    return meant


# The axioms and observations as pytest tests, and strategies for properties of your own.

__all__ = [
    "Refuted",
    "Undecided",
    "axiom_instances",
    "comparisons",
    "data_sets",
    "parametrize_with_axioms",
    "parametrize_with_solver_checks",
]

_AXIOMS_BY_DEFAULT = (*OF_ORDERS, *(name for name in OBSERVATIONS if name not in OF_INPUTS))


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
    strict: bool = True,
) -> Any:
    """Decorate `test(algorithm, condition)`, whose body is `condition(algorithm)`.

    Args:
        algorithms: anything that `proofs.check` takes, or a `pytest.param` of one, to give it marks
            or another id.
        expected_failures: {algorithm's name or id: {condition: reason}}, or a function that gives
            {condition: reason} for an algorithm. Each must be refuted.
        allow_undecided: the same form. These are skipped, not failed, if they are `unknown`.
        conditions: the conditions and observations to test. The default is the six conditions
            and the first six observations, and for an `Order` also "transitive" and "reflexive".
            "stability" passes where the objective is proved stable.
        examples, seed: as for `proofs.check`.
        timeout: seconds for each test. Running out fails it.
        store: a folder of saved reports. Their counterexamples are tried before any search, and
            new ones are saved there.
        strict: if false, an expected failure may pass.
    """
    template = _template(examples, seed, timeout, store)
    wanted = _wanted(conditions, NAMES) or _AXIOMS_BY_DEFAULT
    entries = read_entries(algorithms, _axioms_of)
    chosen = [(entry, [name for name in entry.available if name in wanted]) for entry in entries]
    tests = _tests(chosen, template, expected_failures, allow_undecided, strict)
    return require("pytest", "dev").mark.parametrize("algorithm, condition", list(tests))


def parametrize_with_solver_checks(
    solvers: Iterable[Any],
    *,
    thorough: bool = False,
    expected_failures: Reasons | None = None,
    allow_undecided: Reasons | None = None,
    conditions: Iterable[str] | None = None,
    examples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    store: str | os.PathLike[str] | None = None,
    data: Iterable[tuple[Any, Any]] | None = None,
    strict: bool = True,
) -> Any:
    """Decorate `test(solver, check)`, whose body is `check(solver)`.

    A test fails only where a solver departs from its objective, which must be known or declared.
    `thorough` adds tests of other forms of input, of larger data, of classes, of further arguments
    and of what `fit` leaves behind. `data` lists pairs (X, y) of your own to be tried as well.
    The other options are those of `parametrize_with_axioms`.

    Each pair in `data` is tried by `optimal`, `scaling` and `sparse-input`, and with
    `thorough=True` in each form that can hold it. `optimal` fails if it cannot decide one. A
    classifier fits each class against the rest. A solver passes over a data set that does not suit
    it, such as real labels for a classifier. X may have up to 200,000 cells. Install cvxpy, which
    finds far better rival weights on many columns.

    If a classifier's loss is a logistic or probit likelihood, `predict_proba` must give that
    probability. A multinomial model is held to its own scores, but not to an optimum on three
    classes.

    In `expected_failures`, `Lasso` means every Lasso in the list, and `Lasso#2` the second.

    On Linux, a solver's first fit, which may compile, is paid for once. Each test then starts from
    a copy of that process, so no test affects another. A solver that starts threads pays in each
    test.

    A fit's gap is the amount by which it scores worse than the best weights found, as a share of
    the objective at w = 0. On `data`, a regressor with an intercept is measured against predicting
    the mean instead. Without an objective, the gap is the mean squared change in the predictions,
    as a share of the mean of y². If the solver has a tolerance such as `tol`, a suspect fit is
    repeated at a hundredth of it, and then at 1e-10 with more iterations. These gaps refute it:

    | Test | With a tolerance | Without one |
    |---|---|---|
    | most tests | above 1e-4 | above 1e-2; from 1e-3 the verdict is `unknown` |
    | `wide-data`, `tall-data`, and `data` | above 1e-3 | above 1e-2 |
    | `float32-input` | above 1e-2 | above 1e-2 |
    | `uneven-weights` | above 1e-2 | above 0.1 |
    | `scaling`, at the solver's own tolerance | above 0.1, with no warning | the same |

    A case is set aside if the fit warns that it has not converged, if other seeds move it as much,
    or if it may be a tie. The verdict is `unknown` if too many are set aside, or if a fit returns
    NaN, crashes or hangs. Its reason shows the data, and says if the settings were ours.

    A fit breaks the constraint `a <= b` if a − b exceeds t·(u + |a| + |b|). Here t is 1e-4 when a
    suspect fit is repeated at a tighter tolerance, or 1e-3 for a solver without one. It is ten
    times that on larger data and float32, and 0.1 in `scaling`. u is the size that the data give a
    weight, or a label if the constraint names X, and at least 0.1.
    """
    own = () if data is None else read_data(data)
    template = replace(_template(examples, seed, timeout, store), is_solver_check=True, data=own)
    named = _wanted(conditions, EVERY_OBSERVATION)
    entries = read_entries(solvers, _solver_checks_of)
    _require_a_solver_for(own, entries)
    chosen = [(entry, _solver_checks(entry.subject, named, thorough)) for entry in entries]
    tests = _tests(chosen, template, expected_failures, allow_undecided, strict)
    return require("pytest", "dev").mark.parametrize("solver, check", list(tests))


def _template(
    examples: int | None, seed: int, timeout: float | None, store: str | os.PathLike[str] | None
) -> Condition:
    Deadline(timeout)  # Refuses a bad one now, and not once in every test.
    examples = None if examples is None else read_cases(examples)
    return Condition("", examples, read_seed(seed), timeout, None if store is None else Path(store))


def _wanted(conditions: Iterable[str] | None, known: Sequence[str]) -> list[str] | None:
    if conditions is None:
        return None
    chosen = [conditions] if isinstance(conditions, str) else list(conditions)
    if not chosen:
        raise InputError("conditions is empty. Name at least one, or leave it out to test all.")
    return [canonical_name(name, known) for name in chosen]


def _axioms_of(subject: Algorithm) -> tuple[str, ...]:
    if isinstance(subject, Order):
        return OF_ORDERS
    if isinstance(subject, Objective):
        return (*CONDITIONS, STABILITY)
    if subject.classes:  # No such data are drawn, so the solver is not tested.
        return (*CONDITIONS, STABILITY) if objective_of(subject) else (STABILITY,)
    return (
        (*CONDITIONS, *EVERY_OBSERVATION, STABILITY) if objective_of(subject) else EVERY_OBSERVATION
    )


def _solver_checks_of(subject: Algorithm) -> tuple[str, ...]:
    if not isinstance(subject, Estimator):
        kind = "an order" if isinstance(subject, Order) else "an objective"
        raise InputError(
            f"{shorten(subject.name)} is {kind}, and no solver. Give Estimator(solver, "
            "objective=...), or test its axioms with parametrize_with_axioms."
        )
    return EVERY_OBSERVATION


def _solver_checks(solver: Any, named: list[str] | None, thorough: bool) -> list[str]:
    if solver.objective is None:
        return [NO_OBJECTIVE]
    if named:
        return [name for name in EVERY_OBSERVATION if name in named]
    # A regressor gets no test of classes, and so no skip that says nothing.
    further = (name for name in EVERY_OBSERVATION[len(OBSERVATIONS) :] if thorough)
    return [*OBSERVATIONS, *(name for name in further if not what_it_lacks(solver, name))]


def _require_a_solver_for(data: Sequence[DataSet], entries: list[Entry]) -> None:
    solvers = [entry.subject for entry in entries if isinstance(entry.subject, Estimator)]
    for number, pair in enumerate(data, 1):
        if all(whys := [why_unsuited(solver, pair) for solver in solvers]):
            raise InputError(
                f"Data set {number} suits none of the solvers. For {entries[0].id}, {whys[0]}."
            )


def _tests(
    chosen: list[tuple[Entry, list[str]]],
    template: Condition,
    expected_failures: Reasons | None,
    allow_undecided: Reasons | None,
    strict: bool,
) -> Iterator[Any]:
    pytest, entries = require("pytest", "dev"), [entry for entry, _ in chosen]
    failures = read_reasons(expected_failures, "expected_failures", entries)
    allowances = read_reasons(allow_undecided, "allow_undecided", entries)
    for entry, names in chosen:
        if not names:
            raise InputError(f"{entry.id} has none of the conditions asked for. Leave it out.")
        shared = replace(template, owner=entry.id, suite=object())
        for name in names:
            marks, reason = list(entry.marks), failures.get((entry.id, name))
            if reason:
                marks.append(pytest.mark.xfail(reason=reason, strict=bool(strict), raises=Refuted))
            allowance, must_fail = allowances.get((entry.id, name)), bool(reason and strict)
            condition = replace(shared, name=name, must_fail=must_fail, allowance=allowance)
            yield pytest.param(entry.given, condition, id=condition.id, marks=marks)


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
