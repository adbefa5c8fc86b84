"""From the outcomes of an observation's trials to a verdict and its evidence."""

import contextlib
import math
import platform
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import hypothesis
import numpy as np

from orders.fitting.containment import Hung
from orders.fitting.estimator import fitted_names, qualified_name
from orders.fitting.fits import FitFailed
from orders.observations.diagnosis import cause, symptom
from orders.observations.input_forms import INSPECTIONS, THOROUGH
from orders.observations.outcomes import (
    CLEAR,
    RERUNS,
    ROUGH_NOISE,
    Judgement,
    Outcome,
    confirming,
    judge,
)
from orders.observations.relations import aimed_at_unused_column
from orders.observations.runs import Answer, Measurement, Run
from orders.observations.script import reproduction_script
from orders.observations.subject import Subject, is_constant
from orders.observations.trials import Trial, one_line_smaller, plain
from orders.support.isolation import Deadline, Stopped
from orders.support.rationals import is_number
from orders.verdicts import Status, Verdict, not_applicable

# A confirmed violation as a verdict, with all that is needed to believe and to reproduce it.

_SOLVER_LIBRARIES = ("numpy", "scipy", "sklearn", "statsmodels", "cvxpy", "skglm", "celer", "abess")


def refutation(subject: Subject, name: str, seen: Measurement, cases: int) -> Verdict:
    """`seen` is of the copy that confirmed it."""
    shown = confirming(subject, name)
    tightened = {} if shown is subject else subject.tighter_settings
    diagnosis = cause(shown, name, seen)
    reason = "; ".join(filter(None, [symptom(name, seen), diagnosis]))
    if tightened:
        reason += f"; confirmed with {describe_settings(tightened)}"
    counterexample = {
        **seen.trial.to_json(),
        "fits": [_run_json(run) for run in seen.runs],
        "expected": _answer_json(seen.expected),
        "found": _answer_json(seen.found),
        "compared": "predictions" if seen.found.score is None else "objective",
        **({"overwritten": seen.overwritten} if seen.overwritten else {}),
        **({"method": seen.promise.method} if seen.promise else {}),
        **_chosen(subject, seen),
        "against": "optimum" if seen.is_against_rival else "first fit",
        "global_optimum": subject.estimator.global_optimum,
        "gap": seen.gap,
        "diagnosis": diagnosis,
        "tightened": {key: plain(value) for key, value in tightened.items()},
        "versions": _versions(subject),
        "script": reproduction_script(shown, name, seen, reason),
    }
    return Verdict(Status.REFUTED, reason, cases=cases, counterexample=counterexample)


def _chosen(subject: Subject, seen: Measurement) -> dict[str, Any]:
    names, model = fitted_names(subject.estimator), seen.runs[-1].fit.result
    chosen = {name: plain(getattr(model, name)) for name in names if hasattr(model, name)}
    return {"chosen": chosen} if chosen else {}


def stopped(stop: Stopped) -> Verdict:
    """For a worker that died, with the fit that it had begun."""
    verdict = Verdict.stopped(stop)
    if (note := getattr(stop, "note", None)) is None:
        return verdict
    X, y, feed, changes = note
    failure = FitFailed(str(stop))
    if changes:
        what = f"gave no answer in {stop.seconds:.0f} s" if isinstance(stop, Hung) else "crashed"
        start = "out of time: " if isinstance(stop, Hung) else ""
        failure = FitFailed(
            f"{start}our refit with {describe_settings(changes)} {what}. These settings are not "
            "yours, so that is no fault of the solver's, but it leaves a case open"
        )
    failure.data = X, y, feed
    return replace(verdict, reason=describe_failure(failure), failed_on=failed_on(failure))


def failed_on(failure: FitFailed | None) -> dict[str, Any] | None:
    """The call that failed, as JSON values."""
    if failure is None or failure.data is None:
        return None
    X, y, feed = failure.data
    earlier_X, earlier_y = feed.earlier or (None, None)
    trial = Trial(X, y, layout=feed.layout, sample_weight=feed.sample_weight, form=feed.form)
    trial = replace(trial, earlier_X=earlier_X, earlier_y=earlier_y, offset=feed.offset)
    changes = {"settings": describe_settings(feed.settings)} if feed.settings else {}
    return {**trial.to_json(), **changes, "error": str(failure)}


def describe_failure(failure: FitFailed) -> str:
    given = failed_on(failure)
    return f"{failure}, on {describe_data(given)}" if given else str(failure)


def describe_data(given: dict[str, Any]) -> str:
    """In full if it is small, and otherwise by its size and first row."""
    shown = {key: value for key, value in given.items() if key != "error"}
    if len(str(shown)) > 1000:
        X, y = given["X"], given["y"]
        shown = {key: value for key, value in shown.items() if not isinstance(value, list)}
        shown = {"X": f"{len(X)} rows, from {X[0][:8]} ...", "y": f"{y[:8]} ...", **shown}
    return ", ".join(f"{key} = {value}" for key, value in shown.items())


def describe_settings(changes: Mapping[str, Any]) -> str:
    return ", ".join(f"{k}={v:g}" if is_number(v) else f"{k}={v!r}" for k, v in changes.items())


def _run_json(run: Run) -> dict[str, Any]:
    return {
        "X": plain(run.X),
        "y": plain(run.y),
        "w": plain(run.fit.weights),
        "intercept": plain(run.fit.intercept),
        "predictions": plain(run.predictions),
        "warnings": list(run.fit.warnings),
    }


def _answer_json(answer: Answer) -> dict[str, Any]:
    keys = ("w", "intercept", "predictions", "objective")
    return dict(zip(keys, map(plain, answer), strict=True))


def _versions(subject: Subject) -> dict[str, str]:
    own = qualified_name(subject.estimator.model).partition(":")[0].partition(".")[0]
    found = {"python": platform.python_version()}
    for library in (*_SOLVER_LIBRARIES, own):
        if version := getattr(sys.modules.get(library), "__version__", None):
            found["scikit-learn" if library == "sklearn" else library] = str(version)
    return found


# The outcomes of one observation's trials, and the verdict that they support.

EXAMPLES = 100
# An observation is undecided if more than this share of its cases are.
_MOST_DOUBT = 0.2
_ENOUGH_DOUBT = 15
_MEANINGS = {
    Outcome.NO_PREMISE: "its shape does not suit the solver, or the objective has no optimum there",
    Outcome.RANDOM: "refits on other seeds disagree",
}


class Hopeless(Exception):
    """So many cases are undecided that more would only cost time."""


def _is_crash(failure: FitFailed) -> bool:
    """An exception that no solver raises on purpose, on data with something to fit."""
    is_slip = isinstance(failure.__cause__, ZeroDivisionError | LookupError | NameError)
    return is_slip and failure.data is not None and bool(np.ptp(failure.data[0], axis=0).any())


def _smallest(failures: list[FitFailed]) -> FitFailed | None:
    def size(failure: FitFailed) -> tuple[float, ...]:
        if failure.data is None:
            return (math.inf,)
        X = failure.data[0]
        return not X.any(), X.size, np.abs(X).sum()

    return min(failures, key=size, default=None)


def _described(judgement: Judgement) -> str:
    if judgement.failure:
        return describe_failure(judgement.failure)
    why, seen = judgement.detail or _MEANINGS.get(judgement.outcome, ""), judgement.measurement
    if seen is None:
        return why
    return f"{why}, with a gap of {seen.gap:.2g} on {describe_data(seen.trial.to_json())}"


def cases_text(count: int) -> str:
    return "1 case" if count == 1 else f"{count} cases"


class Tally:
    """Judges each distinct trial once, and keeps the judgements."""

    def __init__(self, subject: Subject, name: str) -> None:
        self.subject, self.name = subject, name
        self.violations: list[Measurement] = []
        self._judged: dict[str, Judgement] = {}
        self._by_outcome: dict[Outcome, list[Judgement]] = defaultdict(list)
        self._open = ""

    def count(self, *outcomes: Outcome) -> int:
        return sum(len(self._by_outcome[outcome]) for outcome in outcomes)

    @property
    def cases(self) -> int:
        return self.count(Outcome.HOLDS, Outcome.HOLDS_WHEN_TIGHT, Outcome.VIOLATED)

    def is_violation(self, trial: Trial) -> bool:
        key = trial.key
        if key not in self._judged:
            self._judged[key] = self._judge(trial)
            self._by_outcome[self._judged[key].outcome].append(self._judged[key])
        outcome, seen, *_ = self._judged[key]
        if seen and outcome is Outcome.VIOLATED:
            self.violations.append(seen)
            return True
        if not self.violations and self._doubts >= _ENOUGH_DOUBT and self._is_doubtful:
            raise Hopeless
        return False

    def try_own(self, trial: Trial) -> bool:
        """As `is_violation`. Drawn data may be set aside, but the user asked about this."""
        is_violation = self.is_violation(trial)
        judgement = self._judged[trial.key]
        is_decided = judgement.outcome in (Outcome.HOLDS, Outcome.HOLDS_WHEN_TIGHT)
        if self.name == "optimal" and not (is_decided or self._open):
            self._open = f"your data set {trial.own_data} is undecided: {_described(judgement)}"
        return is_violation

    def climb(self, trial: Trial) -> bool:
        """As `is_violation`, and steers Hypothesis towards larger gaps."""
        found = self.is_violation(trial)
        outcome, seen, *_ = self._judged[trial.key]
        if seen and outcome in (Outcome.HOLDS, Outcome.TOO_CLOSE):
            hypothesis.target(seen.gap)
        return found

    def drop_idle_lines(self, deadline: Deadline) -> None:
        least = self.subject.domain
        while not deadline.expired and any(
            self.is_violation(trial)
            for trial in one_line_smaller(self.violations[-1].trial, least.group_size)
            if len(trial.X) >= least.rows and trial.X.shape[1] >= least.columns
        ):
            pass

    def _judge(self, trial: Trial) -> Judgement:
        versions = [trial]
        if self.name == "unused-column":
            with contextlib.suppress(FitFailed):
                versions = aimed_at_unused_column(trial, self.subject.fit)
        reruns = 0 if self.violations else RERUNS  # Shrinking skips them: its result is replayed.
        judgements = (judge(self.subject, self.name, version, reruns) for version in versions)
        met = (each for each in judgements if each.outcome is not Outcome.NO_PREMISE)
        return next(met, Judgement(Outcome.NO_PREMISE))

    @property
    def _doubts(self) -> int:
        return self.count(Outcome.RANDOM, Outcome.NOT_CONVERGED)

    @property
    def _is_doubtful(self) -> bool:
        if self.name in THOROUGH and self.cases:  # On harder input, an honest warning is no fault.
            return self.count(Outcome.RANDOM) > _MOST_DOUBT * (self._doubts + self.cases)
        return self._doubts > _MOST_DOUBT * (self._doubts + self.cases)

    def verdict(self) -> Verdict:
        """For a search that finished and found no violation."""
        if self._never_applied:
            return not_applicable("no two fits left a column unused")
        is_refused = self.count(Outcome.REFUSED) > 9 * self.cases
        if self.name in THOROUGH and is_refused and not self.count(Outcome.UNUSABLE):
            return not_applicable(f"it refuses such input: {self._detail(Outcome.REFUSED)}")
        failures = self._failures(Outcome.UNUSABLE) or self._crashes
        shown = failed_on(_smallest(failures or self._failures(Outcome.REFUSED)))
        if reason := self._why_undecided():
            return Verdict(Status.UNKNOWN, reason, cases=self.cases, failed_on=shown)
        compared = "objective values" if self.subject.problem else "predictions"
        means = "" if self.name in INSPECTIONS else f", by {compared}"
        notes = [f"no violation in {cases_text(self.cases)}{means}", *self._notes()]
        return Verdict(Status.UNREFUTED, "; ".join(notes), cases=self.cases, failed_on=shown)

    def _failures(self, outcome: Outcome) -> list[FitFailed]:
        return [each.failure for each in self._by_outcome[outcome] if each.failure]

    @property
    def _crashes(self) -> list[FitFailed]:
        """Under constraints there may be no fit, and unusual input may be refused in any way."""
        problem = self.subject.problem
        is_due = self.subject.is_held_to_optimum and problem and not problem.constraints
        may_refuse = self.name == "scaling" or self.name in THOROUGH
        if self.name == "sample-weights" and fitted_names(self.subject.estimator):
            may_refuse = True  # Weights of 0 can empty a fold.
        refusals = self._failures(Outcome.REFUSED) if is_due and not may_refuse else []
        return list(filter(_is_crash, refusals))

    @property
    def _never_applied(self) -> bool:
        is_ample = self.count(Outcome.NO_PREMISE) == len(self._judged) >= EXAMPLES // 2
        return self.name == "unused-column" and is_ample

    def _why_undecided(self) -> str:
        if self._open:
            return self._open
        if self.count(Outcome.UNUSABLE):
            data_sets = f"{self.count(Outcome.UNUSABLE)} of {len(self._judged)} data sets"
            return f"no usable fit on {data_sets}: {self._detail(Outcome.UNUSABLE)}"
        if crash := _smallest(self._crashes):
            data_sets = f"{len(self._crashes)} of {len(self._judged)} data sets"
            return f"no fit on {data_sets}: {describe_failure(crash)}"
        if self._is_doubtful:
            share = f"{self._doubts} of {self._doubts + self.cases} cases"
            if self.count(Outcome.RANDOM) > self.count(Outcome.NOT_CONVERGED):
                return f"randomness: in {share} the fits disagree, but so do refits on other seeds"
            return f"not converged in {share}: {self._detail(Outcome.NOT_CONVERGED)}"
        if close := self._by_outcome[Outcome.TOO_CLOSE]:
            seen = max(
                (each.measurement for each in close if each.measurement), key=lambda m: m.gap
            )
            return (
                f"a gap of {seen.gap:.2g} of J(0) is above noise ({ROUGH_NOISE:g}) but no clear "
                f"violation ({CLEAR:g}), and there is no tol to tighten, on "
                f"{describe_data(seen.trial.to_json())}"
            )
        return self._why_too_few_cases()

    def _why_too_few_cases(self) -> str:
        if self.count(Outcome.REFUSED) > 9 * self.cases:
            return f"input refused: {self._detail(Outcome.REFUSED)}"
        if self.count(Outcome.TIE) > self.cases:
            return "the fits differ, perhaps by ties. Declare an objective to tell"
        if self.cases:
            return ""
        return f"no applicable case among {len(self._judged)} data sets"

    def _notes(self) -> list[str]:
        meanings = {
            Outcome.HOLDS_WHEN_TIGHT: "with a gap that vanishes at a tighter tol",
            Outcome.TIE: "set aside as ties",
            Outcome.RANDOM: "set aside as randomness",
            Outcome.NOT_CONVERGED: f"not converged ({self._detail(Outcome.NOT_CONVERGED)})",
            Outcome.WARNED: f"missed with a warning ({self._detail(Outcome.WARNED)})",
            Outcome.REFUSED: f"refused ({self._detail(Outcome.REFUSED)})",
        }
        notes = [f"{self.count(key)} {text}" for key, text in meanings.items() if self.count(key)]
        held = [each.measurement for each in self._by_outcome[Outcome.HOLDS] if each.measurement]
        if self.subject.domain.is_fixed:
            notes.append(f"all on {self.subject.domain.columns} columns, as it takes no others")
        if local := sum(seen.is_local for seen in held):
            notes.append(f"{local} at a local optimum that is not the global one")
        if all(is_constant(seen.runs[0].fit, seen.runs[0].X) for seen in held):
            notes.append("every fit was constant, so this says little")
        return notes

    def _detail(self, outcome: Outcome) -> str:
        if failure := _smallest(self._failures(outcome)):
            return describe_failure(failure)
        return next(map(_described, self._by_outcome[outcome]), "")
