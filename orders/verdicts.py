"""What a check can conclude."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self, TypedDict

from orders.support.errors import encodable
from orders.support.isolation import OutOfTime, Stopped

EVENED = "or_evened_out"  # marks a counterexample to IRF whose w need not beat every sparse vector


class Status(StrEnum):
    """Each member equals its text, so `verdict.status == "proved"` works."""

    PROVED = "proved"
    HOLDS_IN_SCOPE = "holds-in-scope"
    REFUTED = "refuted"
    UNREFUTED = "unrefuted"
    FAILED = "failed"
    VACUOUS = "vacuous"
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return repr(self.value)


class Cause(StrEnum):
    """Why a verdict is `unknown`, where a program may need to act on it."""

    OUT_OF_TIME = "out-of-time"
    NOT_APPLICABLE = "not-applicable"
    CONTRADICTION = "contradiction"  # a proof and a counterexample were both found


class VerdictRecord(TypedDict, total=False):
    """A verdict in JSON.

    `cases` counts those tried. An `unknown` may have a `cause`: `out-of-time`, `not-applicable` or
    `contradiction`.

    A counterexample to an axiom has `params`, and the sides `before` and `after`, each with `X`,
    `y`, `w1`, `w2`, `objective1` and `objective2`. One to IRF has `params`, `X`, `y`, `w` and
    `objective`. Intercepts are named like the weights. Those for Python code also have a `script`,
    and one to transitivity has `X`, `y`, `w1`, `w2` and `w3`.

    In a counterexample to a solver test, `X` and `y` are the data, and `feature`, `column`, `row`
    or `order` is the change to them. `layout`, `form`, `sample_weight`, `class_weight` and `offset`
    say how they were given, and `earlier_X`, `earlier_y`, `setting` and `earlier_value` say what
    was fitted before. `own_data` is the number of your data set, and `chosen` holds what was read
    from the fitted model.

    `fits` has each fit. `found` is the faulty one, `expected` is the one that it should have
    matched, `gap` is their difference, and `against`, `compared` and `global_optimum` say what was
    compared. `overwritten` names an argument that `fit` changed, and `method` a classifier's method
    that departs from its weights. `diagnosis` gives the cause, `tightened` the settings that
    confirmed it, and `script` a reproduction.

    `failed_on` is the smallest data set on which a solver raised an exception or gave no usable
    fit.
    """

    status: str
    reason: str
    assumes: list[str]
    cases: int
    counterexample: Mapping[str, Any] | None
    cause: str | None
    failed_on: Mapping[str, Any]


def claims_counterexample(saved: VerdictRecord) -> bool:
    return saved.get("status") == Status.REFUTED or saved.get("counterexample") is not None


@dataclass(frozen=True)
class Verdict:
    """The answer for one condition, with its evidence.

    Its attributes are the keys of a `VerdictRecord`. `counterexample` and `failed_on` hold plain
    JSON values, exactly as a saved report has them.
    """

    status: Status
    reason: str = ""
    assumes: tuple[str, ...] = ()
    cases: int = 0
    counterexample: Mapping[str, Any] | None = None
    cause: Cause | None = field(default=None, kw_only=True)
    failed_on: Mapping[str, Any] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.status == Status.UNREFUTED and self.cases < 1:
            raise ValueError("'unrefuted' needs at least one case")
        if (self.status == Status.REFUTED) != (self.counterexample is not None):
            raise ValueError("'refuted', and only 'refuted', comes with a counterexample")
        if self.status == Status.UNKNOWN and not self.reason:
            raise ValueError("'unknown' needs a reason")

    def __str__(self) -> str:
        assumed = f" Assumes: {'; '.join(self.assumes)}." if self.assumes else ""
        return encodable(f"{self.status}: {self.reason}{assumed}")

    def to_json(self) -> VerdictRecord:
        record = VerdictRecord(
            status=self.status.value,
            reason=self.reason,
            assumes=list(self.assumes),
            cases=self.cases,
            counterexample=self.counterexample,
            cause=self.cause and self.cause.value,
        )
        if self.failed_on:
            record["failed_on"] = self.failed_on
        return record

    @classmethod
    def stopped(cls, stop: Stopped, cases: int = 0) -> Self:
        """The verdict of work that gave no answer."""
        cause = Cause.OUT_OF_TIME if isinstance(stop, OutOfTime) else None
        return cls(Status.UNKNOWN, str(stop), cases=cases, cause=cause)


def not_applicable(why: str) -> Verdict:
    return Verdict(Status.UNKNOWN, f"does not apply: {why}", cause=Cause.NOT_APPLICABLE)


def searched(cases: int, *, was_cut_short: bool) -> Verdict:
    """The verdict of a search that found nothing. One that ran out of time is no evidence."""
    if was_cut_short:
        return Verdict.stopped(OutOfTime(f"out of time after {cases} cases"), cases)
    if cases == 0:
        reason = "no applicable case: no instance met the premise with a value that was decided"
        return Verdict(Status.UNKNOWN, reason)
    noun = "cases" if cases > 1 else "case"
    return Verdict(Status.UNREFUTED, f"No counterexample in {cases} {noun}.", cases=cases)


class Replay(NamedTuple):
    """What came of checking saved evidence again. `stands` is None if that is undecided."""

    stands: bool | None
    detail: str
    cause: Cause | None = None

    @classmethod
    def undecided(cls, verdict: Verdict) -> Self:
        return cls(None, verdict.reason, verdict.cause)


# One line of the report of `recheck`: what was replayed, and that replay's `stands` and `detail`.
NamedReplay = tuple[str, bool | None, str]
