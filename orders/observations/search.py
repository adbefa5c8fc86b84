"""One observation: a Hypothesis search over trials, and the replay of what it finds."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from orders.falsify.strategies import find_example
from orders.fitting.estimator import fitted_names, objective_of
from orders.observations import input_forms, presentation, relations
from orders.observations.evidence import EXAMPLES, Hopeless, Tally, cases_text, refutation
from orders.observations.input_forms import BY_ROW, INSPECTIONS, SIZES, THOROUGH, WARM_START
from orders.observations.outcomes import CLEAR, RERUNS, Outcome, confirming, judge, measure
from orders.observations.relations import CHANGES, NEEDS
from orders.observations.runs import Measurement
from orders.observations.subject import Subject, own_trials, what_it_lacks
from orders.observations.trials import Trial, trials
from orders.support.isolation import Deadline, OutOfTime
from orders.verdicts import Status, Verdict, not_applicable

_EXAMPLES_FOR = {
    **dict.fromkeys(THOROUGH, 40),
    **{"optimal": 300, "scaling": 200, "wide-data": 18, "tall-data": 8},
}
_WEIGHTED = ("sample-weights", "fractional-weights", "uneven-weights")
# Among hundreds of cases, a random solver repeats itself on a few by chance.
_FINAL_RERUNS = 3 * RERUNS


def why_not_of_its_kind(subject: Subject, name: str) -> Verdict | None:
    """The obstacles that take no further fit to see."""
    if lack := what_it_lacks(subject.estimator, name):
        return not_applicable(lack)
    if subject.domain.is_fixed and name in ("zero-column", "duplicates", "wide-data"):
        return not_applicable(f"it takes exactly {subject.domain.columns} columns")
    if name in INSPECTIONS:
        return None
    if subject.no_problem and (name not in CHANGES or subject.is_held_to_optimum):
        return subject.no_problem
    is_linear = subject.is_linear and (subject.is_held_to_optimum or not subject.has_link)
    if name in ("unused-column", "duplicates") and not is_linear:
        why = "has a link function" if subject.has_link else "has no linear weights"
        return not_applicable(f"the model {why}")
    if name == "perfect-row" and subject.domain.labels is not None:
        return not_applicable("a classifier's score is no label, so no row is predicted exactly")
    return None


def why_not_applicable(subject: Subject, name: str) -> Verdict | None:
    if obstacle := why_not_of_its_kind(subject, name):
        return obstacle
    if name == "sparse-input" and not relations.accepted_layouts(subject):
        return not_applicable(f"it takes no sparse matrix: {relations.why_not_sparse(subject)}")
    if name in _WEIGHTED and (why := relations.why_no_weights(subject)):
        return not_applicable(f"it takes no sample_weight: {why}")
    if name in THOROUGH and (why := presentation.why_not_taken(subject, name)):
        is_promised = name == WARM_START and "NotImplementedError" not in why  # by its setting
        return Verdict(Status.UNKNOWN, why) if is_promised else not_applicable(why)
    if name == "second-fit" and not relations.accepts_second_fit(subject):
        return not_applicable("it can be fitted only once")
    return None


def _usual_examples(subject: Subject, name: str) -> int:
    # Held to the optimum, the five changes look for much the same faults, and share the work.
    is_shared = subject.is_held_to_optimum and name in CHANGES
    count = EXAMPLES // 2 if is_shared else _EXAMPLES_FOR.get(name, EXAMPLES)
    # To choose a penalty takes many fits.
    is_costly = subject.is_held_to_optimum and fitted_names(subject.estimator)
    return max(count // 3, 8) if is_costly else count


def _assumed(subject: Subject) -> tuple[str, ...]:
    """An objective that is not one for all data does not head the report."""
    objective = subject.estimator.objective
    if objective is None or subject.problem is None or objective_of(subject.estimator):
        return ()
    return (f"each fit minimises {objective.formula}",)


class Search:
    """If it runs out of time it can be run again, and then repeats no fit."""

    def __init__(self, subject: Subject, name: str, seed: int, examples: int | None) -> None:
        self._subject, self._name, self._seed = subject, name, seed
        self._examples = examples or _usual_examples(subject, name)
        self._tally = Tally(subject, name)

    def run(self, deadline: Deadline) -> Verdict:
        try:
            return replace(self._run(deadline), assumes=_assumed(self._subject))
        except OutOfTime:
            cases = self._tally.cases
            reason = f"out of time after {cases_text(cases)}"
            if self._tally.violations:
                reason += ", with a suspect open"
            return Verdict.stopped(OutOfTime(reason), cases)

    def _run(self, deadline: Deadline) -> Verdict:
        subject, tally = self._subject, self._tally
        if obstacle := why_not_applicable(subject, self._name):
            return obstacle
        with contextlib.suppress(Hopeless):
            if self._name in THOROUGH:
                self._try_each(deadline)
            elif not tally.violations:
                self._find(tally.is_violation, self._examples, deadline)
            if tally.count(Outcome.TOO_CLOSE) and not (tally.violations or self._name in THOROUGH):
                # Something is there. A longer search that climbs may find it where it is clear.
                self._find(tally.climb, 5 * self._examples, deadline)
            for trial in () if tally.violations else self._own_trials():
                deadline.check()
                if tally.try_own(trial):
                    break
        if tally.violations:
            # On large data the fault needs the size, and a refit is slow.
            if not (self._name in SIZES or tally.violations[-1].trial.own_data):
                tally.drop_idle_lines(deadline)
            return _replayed(subject, self._name, tally.violations, tally.cases)
        if deadline.expired:
            raise OutOfTime
        return tally.verdict()

    def _own_trials(self) -> Iterator[Trial]:
        """They come last, since a fault is easier to see on drawn data."""
        subject, name = self._subject, self._name
        for own in own_trials(subject.estimator, subject.domain):
            if name in ("optimal", "scaling"):
                yield own
            elif name == "sparse-input":
                yield from (
                    replace(own, layout=each) for each in relations.accepted_layouts(subject)
                )
            elif name in THOROUGH:
                for variant in presentation.variants(subject, name):
                    yield replace(variant, X=own.X, y=own.y, own_data=own.own_data)

    def _try_each(self, deadline: Deadline) -> None:
        subject, name, examples = self._subject, self._name, self._examples
        if name in SIZES:
            drawn = input_forms.of_each_size(name, subject.domain, self._seed)
        elif name in BY_ROW:
            drawn = presentation.trials(subject, name, self._seed)
        else:
            variants = presentation.variants(subject, name)
            may_shift = name == "float32-input" and subject.centres
            drawn = input_forms.in_each_form(name, variants, subject.domain, may_shift, self._seed)
            examples = max(examples, len(variants))
        for trial in islice(drawn, examples):
            deadline.check()
            if self._tally.is_violation(trial):
                return

    def _find(self, is_wanted: Callable[[Trial], bool], examples: int, deadline: Deadline) -> None:
        domain = self._subject.domain
        if self._name == "sparse-input":
            domain = replace(domain, layouts=relations.accepted_layouts(self._subject))
        strategy = trials(domain, NEEDS.get(self._name, ()))
        find_example(strategy, is_wanted, seed=self._seed, examples=examples, deadline=deadline)


def _replayed(subject: Subject, name: str, violations: list[Measurement], cases: int) -> Verdict:
    """Judge the smallest violation afresh and in full; failing that a clear one, or the first."""
    fresh = subject.with_settings({})  # It remembers no fit.
    clear = [each for each in violations if each.gap > CLEAR]
    for suspect in dict.fromkeys([violations[-1], *clear[-1:], violations[0]]):
        outcome, seen, *_ = judge(fresh, name, suspect.trial, _FINAL_RERUNS)
        if seen and outcome is Outcome.VIOLATED:
            polished = measure(confirming(fresh, name), name, suspect.trial, polish=True)
            is_better = polished and polished.gap >= 0.99 * seen.gap
            return refutation(fresh, name, polished if polished and is_better else seen, cases)
    return Verdict(Status.UNKNOWN, "randomness: a violation did not recur on a refit")
