"""The attack on a claimed βₙ, whether it is the paper's or a user's."""

import json
import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from numbers import Rational, Real
from typing import Any, NamedTuple

import hypothesis
import numpy as np
import sympy
from hypothesis import strategies as st

from orders.bounds.enclosures import Enclosure
from orders.bounds.spaces import (
    Input,
    Learner,
    Predictor,
    Sample,
    SampleSpace,
    read_row,
    read_samples,
)
from orders.falsify.jumps import steepest_step
from orders.falsify.strategies import find_example
from orders.fitting.containment import run_contained
from orders.fitting.fits import Fit, FitFailed
from orders.fitting.options import NO_OPTIONS, Options
from orders.fitting.solver import Solver, as_solver
from orders.formula.reals import Undecided
from orders.formula.sympy_expressions import exact_value
from orders.objective import Parameters
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline, Stopped
from orders.support.rationals import positive, rational, read_cases, read_seed, whole
from orders.verdicts import Status, Verdict, VerdictRecord

# The search for a data set on which a claimed βₙ is too small, and its replay.

Params = Mapping[str, Fraction]
LOSS, WEIGHTS, REMOVE, REPLACE = "loss", "weights", "remove", "replace"
_CASES_A_JUMP = 50  # Finding one takes some 40 fits.
_LEAST_DECIDED = 0.2  # a tight bound leaves many ties undecided, and must still pass
_ROUND = 200  # Hypothesis climbs only in the second half of a run, so runs are kept short


class Setting(NamedTuple):
    """What fixed parameters determine. `sizes` are the n to try; `bound` gives βₙ."""

    learner: Learner
    space: SampleSpace
    sizes: Sequence[int]
    bound: Callable[[int], Enclosure]


@dataclass(frozen=True)
class Claim:
    """βₙ is at most the bound, for all parameters. The search tries those in `choices`.

    `setting` refuses parameters that the claim does not cover. If `frozen`, λn keeps its value
    when a sample is removed. `measure` and `change` say what moves, and by what.
    """

    setting: Callable[[Params], Setting]
    choices: Mapping[str, Sequence[Fraction]] = field(default_factory=dict)
    frozen: bool = False
    measure: str = LOSS
    change: str = REMOVE
    seeks_jumps: bool = False  # The paper's examples are continuous in the data.


class Instance(NamedTuple):
    params: Params
    samples: tuple[Sample, ...]
    removed: int
    test: Sample
    replacement: Sample | None = None

    @property
    def changed(self) -> tuple[Sample, ...]:
        added = () if self.replacement is None else (self.replacement,)
        return (*self.samples[: self.removed], *added, *self.samples[self.removed + 1 :])


class Gap(NamedTuple):
    """`losses` are those with the sample and without it. A gap in the weights has none."""

    gap: Enclosure
    bound: Enclosure
    losses: tuple[Enclosure, ...] = ()

    @property
    def violates(self) -> bool:
        return self.gap.low > self.bound.high

    @property
    def complies(self) -> bool:
        return self.gap.high <= self.bound.low

    @property
    def ratio(self) -> float:
        """The certain part of the gap, over the bound. Against a bound of 0 there is no scale."""
        return float(self.gap.low / self.bound.high) if self.bound.high > 0 else 0.0


class BoundVerdictRecord(VerdictRecord, total=False):
    closest: float | None


@dataclass(frozen=True)
class BoundVerdict(Verdict):
    """`closest` is the largest gap over bound that the search met."""

    closest: float | None = None

    def to_json(self) -> BoundVerdictRecord:
        return {**super().to_json(), "closest": self.closest}


def measure(claim: Claim, setting: Setting, instance: Instance) -> Gap:
    """Train before and after the change, and compare the weights or the losses at the test."""
    learner, n, test = setting.learner, len(instance.samples), instance.test
    if claim.measure == WEIGHTS:
        return Gap(learner.distance(instance.samples, instance.changed), setting.bound(n))
    before = learner.train(instance.samples, Fraction(n))
    after = learner.train(instance.changed, Fraction(n if claim.frozen else len(instance.changed)))
    losses = tuple(learner.loss(test.y, predict(test.x)) for predict in (before, after))
    return Gap(abs(losses[0] - losses[1]), setting.bound(n), losses)


def attack(claim: Claim, *, seed: int, examples: int, deadline: Deadline) -> BoundVerdict:
    """Try to break the claim: `refuted`, `unrefuted` or `unknown`."""
    try:
        # The search stops first, so that what it has found can still be replayed.
        search = _Search(claim, deadline.part(share=0.9))
        verdict = run_contained(lambda: search.run(seed, examples), deadline)
        saved = verdict.counterexample
        if saved is not None:
            confirmed, detail = run_contained(lambda: replay(claim, saved), deadline)
            if not confirmed:
                return BoundVerdict(Status.UNKNOWN, f"a violation did not replay: {detail}")
    except Stopped as stop:
        return BoundVerdict.stopped(stop)
    return verdict


def replay(claim: Claim, saved: Any) -> tuple[bool | None, str]:
    """Whether a saved counterexample meets the claim's premises and breaks its bound, and why."""
    instance = _read_instance(saved, claim)
    setting = claim.setting(instance.params)
    if not all(
        sample in setting.space for sample in (*instance.samples, *instance.changed, instance.test)
    ):
        return False, "a sample lies outside the sample space"
    try:
        return _confirm(measure(claim, setting, instance), saved)
    except ArithmeticError as error:
        return None, str(error)


def _confirm(found: Gap, saved: Mapping[str, Any]) -> tuple[bool | None, str]:
    if not found.violates:
        outcome = False if found.complies else None
        return outcome, f"the gap {found.gap} is not above the bound {found.bound}"
    for key, value in _values(found).items():
        if not value.overlaps(_read_value(saved.get(key))):
            return False, f"{key} is {value}, not the recorded {saved[key]}"
    ends = read_row(saved.get("gap_between"), "gap_between")
    if not found.gap.overlaps(Enclosure(ends[0], ends[-1])):
        return False, f"the gap {found.gap} is not in the recorded gap_between"
    return True, _comparison(found)


class _Search:
    """Runs of Hypothesis, climbing on gap over bound. It belongs in an isolated process."""

    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self._claim, self._deadline = claim, deadline
        self._cases = self._undecided = 0
        self._obstacle = "no instance was tried"
        self._closest = 0.0
        self._assumes: tuple[str, ...] = ()
        self._violation: dict[str, Any] | None = None
        self._comparison = ""

    def run(self, seed: int, examples: int) -> BoundVerdict:
        strategy = _instances(self._claim)
        seeds = random.Random(seed)
        for spent in range(0, examples, _ROUND):
            seed, count = seeds.getrandbits(64), min(_ROUND, examples - spent)
            find_example(strategy, self._breaks, seed=seed, examples=count, deadline=self._deadline)
            if self._violation is not None:
                return self._verdict(Status.REFUTED, self._comparison)
            self._deadline.check()
        limits: dict[str, Any] = {"seed": seed, "examples": examples // _CASES_A_JUMP}
        if self._claim.seeks_jumps and limits["examples"]:
            find_example(strategy, self._breaks_at_jump, deadline=self._deadline, **limits)
            if self._violation is not None:
                return self._verdict(Status.REFUTED, self._comparison)
            self._deadline.check()
        if self._cases <= _LEAST_DECIDED * (self._cases + self._undecided):
            reason = f"{self._undecided} of {self._cases + self._undecided} cases were undecided"
            return BoundVerdict(Status.UNKNOWN, f"{reason}: {self._obstacle}")
        reason = f"in {self._cases} cases the gap reached {self._closest:.1%} of the bound"
        if self._undecided:
            reason += f"; {self._undecided} more were undecided ({self._obstacle})"
        return self._verdict(Status.UNREFUTED, reason)

    def _verdict(self, status: Status, reason: str) -> BoundVerdict:
        return BoundVerdict(
            status, reason, self._assumes, self._cases, self._violation, self._closest
        )

    def _breaks_at_jump(self, drawn: tuple[Setting, Instance]) -> bool:
        """On the way from the drawn samples to copies of the one that is removed."""
        setting, instance = drawn
        samples, new = instance.samples, instance.samples[instance.removed]

        def data(count: int) -> tuple[Sample, ...]:
            return (*[new] * count, *samples[count:])

        def outcome(count: int) -> float:
            predict = setting.learner.train(data(count), Fraction(len(samples)))
            return float(predict(instance.test.x))

        try:
            row = steepest_step(len(samples), outcome)
        except ArithmeticError:
            return False
        # With replacement the two neighbours are the case. Without, one of them is.
        others = (new, samples[row]) if instance.replacement else (None, None)
        return any(
            self._breaks(
                (setting, Instance(instance.params, data(k), row, instance.test, other)),
                is_target=False,
            )
            for k, other in zip((row, row + 1), others, strict=True)
        )

    def _breaks(self, drawn: tuple[Setting, Instance], is_target: bool = True) -> bool:
        setting, instance = drawn
        self._assumes = setting.learner.assumes
        try:
            found = measure(self._claim, setting, instance)
            self._closest = max(self._closest, found.ratio)
            if is_target:
                hypothesis.target(found.ratio)
            if not (found.violates or found.complies):
                raise Undecided("the gap and the bound are within the tolerance of each other")
        except ArithmeticError as error:
            self._undecided, self._obstacle = self._undecided + 1, str(error)
            return False
        self._cases += 1
        if found.violates:  # Hypothesis ends on the simplest one
            self._violation, self._comparison = _to_json(instance, found), _comparison(found)
        return found.violates


def _instances(claim: Claim) -> st.SearchStrategy[tuple[Setting, Instance]]:
    """A few distinct samples, each repeated, and the one that is removed.

    Worst cases have this shape, and it keeps the number of choices small at any n.
    """
    choices = [st.sampled_from(values) for values in claim.choices.values()]
    samples_of = cache(SampleSpace.strategy)

    @st.composite
    def instances(draw: st.DrawFn) -> tuple[Setting, Instance]:
        params = dict(zip(claim.choices, map(draw, choices), strict=True))
        setting = claim.setting(params)
        n = setting.sizes[draw(st.integers(0, len(setting.sizes) - 1))]
        any_sample = samples_of(setting.space)
        removed, filler = draw(any_sample), draw(any_sample)
        others: list[Sample] = []
        for _ in range(setting.space.features + 1):
            if len(others) == n - 2 or not draw(st.booleans()):
                break
            others += [draw(any_sample)] * draw(st.integers(1, n - 2 - len(others)))
        samples = [filler] * (n - 1 - len(others)) + others
        place = n - 1 - draw(st.integers(0, n - 1))
        samples.insert(place, removed)
        test = draw(any_sample) if draw(st.booleans()) else removed
        replacement = draw(any_sample) if claim.change == REPLACE else None
        return setting, Instance(params, tuple(samples), place, test, replacement)

    return instances()


def _comparison(found: Gap) -> str:
    return f"the gap {found.gap} exceeds the bound {found.bound}"


def _values(found: Gap) -> dict[str, Enclosure]:
    losses = dict(zip(("loss_with", "loss_without"), found.losses, strict=False))
    return {**losses, "bound": found.bound, "gap": found.gap}


def _to_json(instance: Instance, found: Gap) -> dict[str, Any]:
    params, samples, removed, test, replacement = instance
    gap = found.gap.rounded()
    named = {"test": test if found.losses else None, "replacement": replacement}
    return {
        "params": {name: str(value) for name, value in params.items()},
        "X": [list(map(str, sample.x)) for sample in samples],
        "y": [str(sample.y) for sample in samples],
        "removed": removed,
        **{k: {"x": list(map(str, v.x)), "y": str(v.y)} for k, v in named.items() if v},
        **{key: value.to_json() for key, value in _values(found).items()},
        "gap_between": [str(gap.low), str(gap.high)],
    }


def _read_instance(saved: Any, claim: Claim) -> Instance:
    needed = [
        key
        for key, kind in (("test", LOSS), ("replacement", REPLACE))
        if kind in (claim.measure, claim.change)
    ]
    if not isinstance(saved, Mapping) or not all(isinstance(saved.get(k), Mapping) for k in needed):
        keys = ", ".join(["params", "X", "y", "removed", *needed])
        raise InputError(f"A counterexample to a bound needs {keys}.")
    params = saved.get("params")
    if not isinstance(params, Mapping) or params.keys() != claim.choices.keys():
        raise InputError(f"The counterexample's params must be: {', '.join(claim.choices)}.")
    samples = read_samples(saved.get("X"), saved.get("y"))
    if len(samples) < 2:
        raise InputError("A counterexample to a bound needs at least two samples.")
    named = {k: read_samples([saved[k].get("x")], [saved[k].get("y")])[0] for k in needed}
    removed = whole(saved.get("removed"), "removed", 0, len(samples) - 1)
    values = {key: rational(value) for key, value in params.items()}
    return Instance(
        values, samples, removed, named.get("test", samples[0]), named.get("replacement")
    )


def _read_value(saved: Any) -> Enclosure:
    if not isinstance(saved, float):
        return Enclosure.of(rational(saved))
    if not math.isfinite(saved):
        raise InputError(f"A counterexample's values must be finite, not {saved}.")
    return Enclosure.of(Fraction(saved)).widened(Fraction(math.ulp(saved)))


# The attack, for a user's own algorithm and bound.

_MOST_SAMPLES = 10_000
_ROUNDING = Fraction(1, 10**12)  # relative; what a few operations on floats can lose


def attack_bound(
    algorithm: Any,
    space: SampleSpace,
    bound: Any,
    *,
    params: Parameters | None = None,
    loss: str | None = None,
    measure: str = LOSS,
    change: str = REMOVE,
    sizes: Iterable[int] = (2, 3, 4, 6, 8, 12, 16, 24),
    tolerance: object = 1e-3,
    examples: int = 1000,
    seed: int = 0,
    timeout: float | None = None,
) -> BoundVerdict:
    """Search for data on which one sample changes a loss, or the weights, by more than the bound.

    Args:
        algorithm: anything that `check` takes, or one of this package's certified learners.
            cvxpy solves an objective.
        space: the samples that the bound covers.
        bound: βₙ, as a function of n, a sympy expression in n, or a number.
        params: as for `check`.
        loss: a formula in the label y and the prediction p. The default is the algorithm's own,
            or else "abs(y - p)".
        measure: "loss" at any test sample, or "weights" for the Euclidean distance between the
            two fits, with any intercept.
        change: "remove" one sample, or "replace" it by any other.
        sizes: the n to try, counted before the removal.
        tolerance: the error allowed in a floating-point prediction, as a share of the largest
            of its own size and the labels'. For weights, it is a share of their norm.
        examples: the most cases to try.

    A case is undecided if the fit fails or has not converged, or if its gap is within `tolerance`
    of the bound. The verdict is `unknown` unless over a fifth of the cases are decided, or if a
    violation does not recur, so fix a randomised algorithm's seed. The data sets repeat a few
    distinct samples, and a violation that needs many can be missed. A few cases look for a jump, as
    `find_witness` does.

    With `change="replace"`, a counterexample has the `replacement` of the row `removed`.
    """
    deadline = Deadline(timeout)
    seed, examples = read_seed(seed), read_cases(examples)
    if not isinstance(space, SampleSpace):
        raise InputError(f"space must be a SampleSpace, not {shorten(space)}.")
    if measure not in (LOSS, WEIGHTS) or change not in (REMOVE, REPLACE):
        raise InputError(
            f'measure is "loss" or "weights", and change is "remove" or "replace", not '
            f"{shorten(measure)} and {shorten(change)}."
        )
    if measure == WEIGHTS and loss is not None:
        raise InputError("A distance between weights has no loss. Leave `loss` out.")
    tried = sorted(
        {whole(size, "Each size", 2, _MOST_SAMPLES) for size in read_row(sizes, "sizes")}
    )
    bounds = {size: _bound_at(bound, size) for size in tried}
    setting = Setting(
        _learner(algorithm, Options(params or (), loss=loss), tolerance),
        space,
        tried,
        bounds.__getitem__,
    )
    claim = Claim(lambda _: setting, measure=measure, change=change, seeks_jumps=True)
    return attack(claim, seed=seed, examples=examples, deadline=deadline)


def assert_bound(algorithm: Any, space: SampleSpace, bound: Any, **options: Any) -> BoundVerdict:
    """`attack_bound` as a test. Anything but `unrefuted`, a time-out included, fails it."""
    __tracebackhide__ = True  # pytest then points at the caller
    verdict = attack_bound(algorithm, space, bound, **options)
    if verdict.status != Status.UNREFUTED:
        fields = (verdict.counterexample or {}).items()
        lines = [f"  {key}: {json.dumps(value)}" for key, value in fields if value != {}]
        raise AssertionError("\n".join([f"The stability bound is {verdict}", *lines]))
    return verdict


def _bound_at(bound: Any, n: int) -> Enclosure:
    try:
        value = bound(n) if callable(bound) and not isinstance(bound, sympy.Expr) else bound
        if isinstance(value, sympy.Expr):
            enclosure = Enclosure.of(exact_value(value, {"n": Fraction(n)}))
            is_rounded = value.has(sympy.Float)
        elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            is_rounded = not isinstance(value, Rational)
            enclosure = Enclosure.of(Fraction(float(value)) if is_rounded else rational(value))
        else:
            raise InputError(
                f"The bound at n = {n} is {shorten(value)}, which is no finite number. "
                "Give a function of n, such as lambda n: 2/n."
            )
    except ArithmeticError as error:
        raise InputError(f"The bound has no value at n = {n}: {error}. Set `sizes`.") from error
    if enclosure.high < 0:
        raise InputError(f"The bound at n = {n} is {enclosure}. It must be at least 0.")
    return enclosure.widened(enclosure.high * _ROUNDING) if is_rounded else enclosure


def _learner(algorithm: Any, options: Options, tolerance: object) -> Learner:
    if isinstance(algorithm, Learner):
        if options != NO_OPTIONS:
            raise InputError(
                f"{type(algorithm).__name__} has its own loss. Leave `loss` and `params` out."
            )
        return algorithm
    solver = as_solver(algorithm, options)
    if solver.tasks != 1:
        raise InputError(f"{solver.name} has several tasks. Give an algorithm with one.")
    problem = solver.loss.problem
    return _Rounded(
        solver,
        lambda label, prediction: Enclosure.of(problem.loss_of(label, prediction, {})),
        positive(tolerance, "tolerance", or_zero=True),
    )


class _Rounded(Learner):
    """A floating-point algorithm. Its enclosures rest on the tolerance, not on a certificate."""

    def __init__(
        self,
        solver: Solver,
        loss: Callable[[Fraction, Fraction], Enclosure],
        tolerance: Fraction,
    ) -> None:
        self._solver, self._loss, self._tolerance = solver, loss, tolerance
        self.assumes = (f"the fits are accurate to a relative {float(tolerance):g}",)

    def _fit(self, samples: Sequence[Sample]) -> Fit:
        X, y = [sample.x for sample in samples], [float(sample.y) for sample in samples]
        fitted = _unless_failed(lambda: self._solver.fit(np.array(X, dtype=float), np.array(y)))
        if not fitted.converged:
            raise Undecided("the solver warned that it had not converged")
        return fitted

    def distance(self, first: Sequence[Sample], second: Sequence[Sample]) -> Enclosure:
        one, other = self._weights(first), self._weights(second)
        error = self._tolerance * Fraction(math.hypot(*one) + math.hypot(*other))
        found = Fraction(math.dist(one, other))
        return abs(Enclosure.of(found).widened(error + _ROUNDING * (found + self._largest(first))))

    def _weights(self, samples: Sequence[Sample]) -> list[float]:
        fitted = self._fit(samples)
        if fitted.weights is None:
            raise InputError(f"{self._solver.name} has no linear weights to measure.")
        return [
            *fitted.weights.tolist(),
            0.0 if fitted.intercept is None else float(fitted.intercept),
        ]

    @staticmethod
    def _largest(samples: Sequence[Sample]) -> Fraction:
        return max(abs(sample.y) for sample in samples)

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        fitted, scale = self._fit(samples), self._largest(samples)

        def predict(x: Input) -> Enclosure:
            value = Fraction(float(_unless_failed(lambda: fitted.predict([x])[0])))
            return Enclosure.of(value).widened(self._tolerance * max(scale, abs(value)))

        return predict

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        """The range of the loss at the ends, and at the point nearest the label."""
        nearest = min(max(label, prediction.low), prediction.high)
        values = [self._loss(label, p) for p in {prediction.low, nearest, prediction.high}]
        return Enclosure(min(each.low for each in values), max(each.high for each in values))


def _unless_failed(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except FitFailed as failure:
        raise Undecided(str(failure)) from failure
