"""Holds what a saved report says of a bound to what its certificate proves."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Final

from orders.objective import Objective
from orders.support.budget import Budget
from orders.support.errors import InputError
from orders.verdicts import Replay
from proofs.report.records import BoundsAt, LowerBound, Sensitivity, StabilityRecord
from proofs.report.saved import read
from proofs.stability.answer import with_constants
from proofs.stability.checker.bounds.certificate import SENSITIVITY
from proofs.stability.checker.bounds.claims import BOUND, LOWER
from proofs.stability.checker.bounds.terms import Rejected, Undecided
from proofs.stability.checker.numbers import NotShown
from proofs.stability.proved import Condition, Proved, check_bound
from proofs.stability.replay.comparing import (
    conditions_of,
    require_assumed,
    require_implied,
    require_no_other_assumption,
)
from proofs.stability.replay.earlier import (
    check_earlier_steps,
    derived_afresh,
    is_from_an_earlier_release,
    printed_conditions,
    with_implied,
)
from proofs.stability.reporting import UNKNOWN_GROWTH, growth, sentences_of
from proofs.stability.scope import SGD, Scope, Values

_SAME_IN_EVERY_REPORT: Final = ("values", "confidence")


def replay_bound(
    objective: Objective,
    scope: Scope,
    values: Values | None,
    claims: Mapping[str, Any],
    budget: Budget,
) -> Replay:
    """Of a `stable`, a remedy or an alternative. Without a bound, of the sensitivity alone."""

    def check() -> str:
        saved = read(claims, StabilityRecord, "check")
        is_earlier = is_from_an_earlier_release(saved, scope)
        if is_earlier:
            proved = derived_afresh(objective, scope, saved, budget)
            check_earlier_steps(proved, saved.get("steps", ()))
        else:
            proved = check_bound(objective, scope, saved.get("certificate"), budget)
            _check_words(proved, saved)
        if "bound" in saved:
            _check_stable(proved, saved, is_earlier)
        if saved.get("growth") not in (growth(proved), UNKNOWN_GROWTH):
            raise Rejected("its growth with the number of steps is not that of its certificate")
        _check_sensitivity(proved, saved.get("sensitivity"), is_earlier)
        _check_lower(proved, saved.get("lower"), saved.get("bound"), is_earlier)
        _check_numbers(objective, proved, values, saved.get("at"))
        claim = f"βₙ ≤ {saved['bound']}" if "bound" in saved else "the sensitivity"
        if scope.method == SGD:
            claim += " in expectation"
        return (
            f"a new derivation proves {claim}" if is_earlier else f"its certificate proves {claim}"
        )

    return _as_replay(check)


def _as_replay(check: Callable[[], str]) -> Replay:
    try:
        return Replay(True, check())
    except Undecided as doubt:
        return Replay(None, str(doubt))
    except (Rejected, NotShown) as rejection:
        return Replay(False, str(rejection))
    except InputError as fault:
        return Replay(False, str(fault))


def _check_words(proved: Proved, saved: StabilityRecord) -> None:
    steps = (
        with_constants(sentences_of(proved), str) if "steps" in saved and proved.is_stable else None
    )
    if saved.get("steps") != steps:
        raise Rejected("its steps are not those of its certificate")
    if saved.get("assumed_rules", proved.assumed_rules) != proved.assumed_rules:
        raise Rejected("its assumed rules are not those of its certificate")


def _check_stable(proved: Proved, saved: StabilityRecord, is_earlier: bool) -> None:
    if not proved.is_stable or saved["bound"] is None:
        raise Rejected("it says stable, but no bound was shown to vanish")
    if "assumes" not in saved:
        raise Rejected("it does not say what it assumes")
    assumes, more = _assumed(proved, saved["assumes"], BOUND, is_earlier)
    given = [*conditions_of(proved, BOUND), *more]
    require_implied(proved, "bound", saved["bound"], proved.beta, given)
    require_assumed(assumes, proved.assumptions(BOUND))


def _assumed(
    proved: Proved, printed: list[str], name: str, is_earlier: bool
) -> tuple[list[str], list[Condition]]:
    """What a report assumes, and which conditions of its own. An earlier proof had other ones."""
    if not is_earlier:
        return printed, []
    assumes = with_implied(proved, printed, proved.conditions(name))
    return assumes, list(printed_conditions(proved, printed).values())


def _each_change(bounds: Sensitivity | BoundsAt) -> Iterator[tuple[str, str, Any]]:
    for kind in ("loss", "weights"):
        for change in ("remove", "replace"):
            yield kind, change, bounds[kind][change]


def _check_sensitivity(proved: Proved, saved: Sensitivity | None, is_earlier: bool) -> None:
    if saved is None:
        return
    assumes, more = _assumed(proved, saved["assumes"], SENSITIVITY, is_earlier)
    given = [*conditions_of(proved, SENSITIVITY), *more]
    for kind, change, printed in _each_change(saved):
        bound = proved.sensitivity[kind][change]
        require_implied(proved, f"sensitivity of the {kind}", printed, bound, given)
    claimed = {kind for kind, _, printed in _each_change(saved) if printed is not None}
    require_assumed(assumes, proved.assumptions(SENSITIVITY, claimed))


def _check_lower(
    proved: Proved, saved: LowerBound | None, saved_bound: str | None, is_earlier: bool
) -> None:
    if saved is None:
        return
    stated = proved.lower_json()
    if stated is None and is_earlier:
        raise Undecided("no lower bound was derived for its rows")
    if proved.lower is None or stated is None or saved["rows"] != stated["rows"]:
        raise Rejected("the rows of its lower bound are not those of its certificate")
    assumes, more = _assumed(proved, saved["assumes"], LOWER, is_earlier)
    given = [*conditions_of(proved, BOUND), *proved.lower.conditions, *more]
    require_implied(
        proved, "lower bound", saved["bound"], proved.lower.bound, given, is_upper=False
    )
    require_assumed(assumes, stated["assumes"])
    harmless = printed_conditions(proved, saved["assumes"]) if is_earlier else {}
    require_no_other_assumption(saved["assumes"], [*stated["assumes"], *harmless])
    upper = proved.symbols.read(saved_bound) if saved_bound else proved.beta
    printed = proved.ratio(upper, proved.symbols.read(saved["bound"]))
    if saved["ratio"] not in (None, stated["ratio"], printed):
        raise Rejected("the ratio of its bounds is not that of its certificate")


def _check_numbers(
    objective: Objective, proved: Proved, values: Values | None, saved: BoundsAt | None
) -> None:
    if saved is None:
        return
    if values is None:
        raise Rejected("it has numbers, and no values that they are for")
    from proofs.stability.evaluation import Evaluation

    fresh = Evaluation(objective, proved, values).numbers()
    pairs = {
        f"{kind}.{change}": (printed, derived)
        for (kind, change, printed), (*_, derived) in zip(
            _each_change(saved), _each_change(fresh), strict=True
        )
    }
    pairs |= {key: (saved[key], fresh[key]) for key in ("largest_loss", "generalisation")}
    if saved["lower"]:
        pairs["lower"] = (-saved["lower"], fresh["lower"] and -fresh["lower"])
    wrong = [key for key, (a, b) in pairs.items() if not (a is None or (b is not None and a >= b))]
    wrong += [key for key in _SAME_IN_EVERY_REPORT if saved[key] != fresh[key]]
    if saved.get("in_expectation", fresh["in_expectation"]) != fresh["in_expectation"]:
        wrong.append("in_expectation")
    if wrong:
        raise Rejected(f"its numbers do not follow from its bounds: {', '.join(wrong)}")
