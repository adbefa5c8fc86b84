"""One observation: a Hypothesis search over trials, and the verdict that their outcomes support."""

import contextlib
from collections import defaultdict

import hypothesis

from orders.falsify.search import find_example
from orders.fitting.fits import FitFailed
from orders.observations.changes import NEEDS, aimed_at_unused_column
from orders.observations.evidence import describe_settings, refutation
from orders.observations.judging import CLEAR, RERUNS, ROUGH_NOISE, Judgement, Outcome, judge
from orders.observations.measuring import measure
from orders.observations.subject import Subject, is_constant
from orders.observations.trials import Trial, one_line_smaller, trials
from orders.support.isolation import Deadline, OutOfTime
from orders.verdicts import Status, Verdict, not_applicable

EXAMPLES = 100
EXAMPLES_FOR_OPTIMAL = 300
# An observation is undecided if more than this share of its cases are.
_MOST_DOUBT = 0.2
_ENOUGH_DOUBT = 15
# Among hundreds of cases, a random solver repeats itself on a few by chance.
_FINAL_RERUNS = 3 * RERUNS


class _Hopeless(Exception):
    """So many cases are undecided that more would only cost time."""


def why_not_applicable(subject: Subject, name: str) -> Verdict | None:
    if name == "optimal":
        return subject.no_problem
    if name in ("unused-column", "duplicates") and not subject.is_linear:
        return not_applicable("the model has no linear weights")
    if name == "perfect-row" and subject.domain.labels is not None:
        return not_applicable("a classifier's score is no label, so no row is predicted exactly")
    return None


def search(
    subject: Subject, name: str, *, seed: int, examples: int | None, deadline: Deadline
) -> Verdict:
    if obstacle := why_not_applicable(subject, name):
        return obstacle
    examples = examples or (EXAMPLES_FOR_OPTIMAL if name == "optimal" else EXAMPLES)
    tally = _Tally(subject, name)
    strategy = trials(subject.domain, NEEDS.get(name, ()))
    with contextlib.suppress(_Hopeless):
        find_example(strategy, tally.is_violation, seed=seed, examples=examples, deadline=deadline)
        if tally.count(Outcome.TOO_CLOSE) and not tally.violations:
            # Something is there. A longer search that climbs may find it where it is clear.
            find_example(strategy, tally.climb, seed=seed, examples=5 * examples, deadline=deadline)
    if tally.violations:
        tally.drop_idle_lines(deadline)
        return _replayed(subject, name, tally.violations, tally.cases)
    if deadline.expired:
        return Verdict.stopped(OutOfTime(f"out of time after {_cases(tally.cases)}"), tally.cases)
    return tally.verdict()


def _replayed(subject: Subject, name: str, violations: list[Trial], cases: int) -> Verdict:
    """Judge the smallest violation afresh and in full, or failing that the first."""
    fresh = subject.with_settings({})  # It remembers no fit.
    for trial in (violations[-1], violations[0]):
        outcome, seen, _ = judge(fresh, name, trial, _FINAL_RERUNS)
        if seen and outcome is Outcome.VIOLATED:
            polished = measure(fresh.tight, name, trial, polish=True)
            return refutation(fresh, name, polished or seen, cases)
    return Verdict(Status.UNKNOWN, "randomness: a violation did not recur on a refit")


def _cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count} cases"


class _Tally:
    """Judges each distinct trial once, and keeps the judgements."""

    def __init__(self, subject: Subject, name: str) -> None:
        self.subject, self.name = subject, name
        self.violations: list[Trial] = []
        self._judged: dict[str, Judgement] = {}
        self._by_outcome: dict[Outcome, list[Judgement]] = defaultdict(list)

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
        outcome, seen, _ = self._judged[key]
        if seen and outcome is Outcome.VIOLATED:
            self.violations.append(seen.trial)
            return True
        if not self.violations and self._doubts >= _ENOUGH_DOUBT and self._is_doubtful:
            raise _Hopeless
        return False

    def climb(self, trial: Trial) -> bool:
        """As `is_violation`, and steers Hypothesis towards larger gaps."""
        found = self.is_violation(trial)
        outcome, seen, _ = self._judged[trial.key]
        if seen and outcome in (Outcome.HOLDS, Outcome.TOO_CLOSE):
            hypothesis.target(seen.gap)
        return found

    def drop_idle_lines(self, deadline: Deadline) -> None:
        least = self.subject.domain
        while not deadline.expired and any(
            self.is_violation(trial)
            for trial in one_line_smaller(self.violations[-1])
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
        return self._doubts > _MOST_DOUBT * (self._doubts + self.cases)

    def verdict(self) -> Verdict:
        """For a search that finished and found no violation."""
        if self._never_applied:
            return not_applicable("no two fits left a column unused")
        if reason := self._why_undecided():
            return Verdict(Status.UNKNOWN, reason, cases=self.cases)
        compared = "objective values" if self.subject.problem else "predictions"
        notes = [f"no violation in {_cases(self.cases)}, by {compared}", *self._notes()]
        return Verdict(Status.UNREFUTED, "; ".join(notes), cases=self.cases)

    @property
    def _never_applied(self) -> bool:
        is_ample = self.count(Outcome.NO_PREMISE) == len(self._judged) >= EXAMPLES // 2
        return self.name == "unused-column" and is_ample

    def _why_undecided(self) -> str:
        if self.count(Outcome.UNUSABLE):
            data_sets = f"{self.count(Outcome.UNUSABLE)} of {len(self._judged)} data sets"
            return f"no usable fit on {data_sets}: {self._detail(Outcome.UNUSABLE)}"
        if self._is_doubtful:
            share = f"{self._doubts} of {self._doubts + self.cases} cases"
            if self.count(Outcome.RANDOM) > self.count(Outcome.NOT_CONVERGED):
                return f"randomness: in {share} the fits disagree, but so do refits on other seeds"
            return f"not converged in {share}: {self._detail(Outcome.NOT_CONVERGED)}"
        if close := self._by_outcome[Outcome.TOO_CLOSE]:
            gap = max(each.measurement.gap for each in close if each.measurement)
            return (
                f"a gap of {gap:.2g} of J(0) is above noise ({ROUGH_NOISE:g}) but no clear "
                f"violation ({CLEAR:g}), and there is no tol to tighten"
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
        tighter = describe_settings(self.subject.tighter_settings)
        meanings = {
            Outcome.HOLDS_WHEN_TIGHT: f"with a gap that vanishes at a tighter tol ({tighter})",
            Outcome.TIE: "set aside as ties",
            Outcome.RANDOM: "set aside as randomness",
            Outcome.NOT_CONVERGED: f"not converged ({self._detail(Outcome.NOT_CONVERGED)})",
            Outcome.REFUSED: f"refused ({self._detail(Outcome.REFUSED)})",
        }
        notes = [f"{self.count(key)} {text}" for key, text in meanings.items() if self.count(key)]
        runs = (e.measurement.runs[0] for e in self._by_outcome[Outcome.HOLDS] if e.measurement)
        if all(is_constant(run.fit, run.X) for run in runs):
            notes.append("every fit was constant, so this says little")
        return notes

    def _detail(self, outcome: Outcome) -> str:
        return next((judgement.detail for judgement in self._by_outcome[outcome]), "")
