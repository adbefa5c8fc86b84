"""The search for a violation of each condition, by an order that is Python code."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, permutations
from typing import Any, TypeVar

from hypothesis.strategies import SearchStrategy

from orders.axioms import TITLES
from orders.falsify import strategies
from orders.falsify.instances import Instance
from orders.falsify.strategies import find_example
from orders.fitting.containment import run_contained, stream_contained
from orders.order import Order
from orders.preferences import violations
from orders.preferences.oracle import Oracle, in_floats
from orders.preferences.redundancy import examine_irf
from orders.preferences.violations import Violation, of_chain, of_itself, of_move, stands
from orders.samples import Comparison
from orders.support.errors import InputError
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Replay, Status, Verdict, searched

Result = TypeVar("Result")
_EXAMPLES = {"transitive": 40, "reflexive": 15, "irf": 12}
_FOR_AN_AXIOM = 70
# Simple cases that rest on no tie between rounded scores, as those for a formula may.
_UNTIED = [("9/4", "1", "-1", "2"), ("0", "1", "0", "1/2"), ("0", "1", "0", "3/2")]
_ZERO_ROWS = (0, 3, 8, 18)  # Trimming 20%, 10% or 5% starts at 5, 10 or 20 rows.
# Each drawn pair is also tried at these multiples, which costs far less than another draw.
_SCALES = [(1, 1), (1, Fraction(1, 2)), (Fraction(1, 4), Fraction(1, 4)), (2, 1), (4, 4)]


def hunt(
    order: Order,
    names: Sequence[str],
    *,
    seed: int,
    examples: int | None,
    deadline: Deadline,
    progress: Callable[[str], None],
) -> dict[str, Verdict]:
    """`refuted`, `unrefuted` or `unknown`. Raises `InputError` if the function fails or hangs."""

    def work() -> Iterator[Verdict]:
        oracle = Oracle(order)
        for name in names:
            count = examples or _EXAMPLES.get(name, _FOR_AN_AXIOM)
            search = examine_irf if name == "irf" else partial(_search, name)
            yield search(oracle, seed, count, deadline)

    verdicts: dict[str, Verdict] = {}
    try:
        for name, found in zip(names, stream_contained(work, deadline), strict=True):
            progress(f"Searched {TITLES.get(name, name)}")
            verdicts[name] = _replayed(order, name, found, deadline)
    except Stopped as stop:
        if not deadline.expired:
            raise as_fault(order, stop) from None
        verdicts |= {name: Verdict.stopped(stop) for name in names if name not in verdicts}
    return verdicts


def as_fault(order: Order, stop: Stopped) -> InputError:
    cause = str(stop).removeprefix("out of time: ").removeprefix("the estimator ")
    return InputError(f"{order.call} {cause}.")


def replay_violation(
    order: Order, name: str, saved: Mapping[str, Any], deadline: Deadline
) -> Replay:
    try:
        return run_contained(lambda: violations.replay(Oracle(order), name, saved), deadline)
    except Stopped as stop:
        return Replay.undecided(Verdict.stopped(stop))


def _replayed(order: Order, name: str, found: Verdict, deadline: Deadline) -> Verdict:
    """In a worker of its own, where the function has not been called before."""
    if found.counterexample is None:
        return found
    outcome = replay_violation(order, name, found.counterexample, deadline)
    reason = f"a suspected violation did not survive its replay: {outcome.detail}"
    return found if outcome.stands else Verdict(Status.UNKNOWN, reason, cause=outcome.cause)


def _search(name: str, oracle: Oracle, seed: int, examples: int, deadline: Deadline) -> Verdict:
    decided: dict[Any, bool] = {}

    def is_violation(candidate: Violation) -> bool:
        key = tuple(in_floats(each[:4]) for each, _ in candidate.findings)
        if key not in decided:
            with suppress(ArithmeticError):
                if all(oracle.holds(each, {}) for each in candidate.premises):
                    is_lost = not oracle.holds(candidate.conclusion, {})
                    decided[key] = is_lost and stands(oracle, candidate)
        return decided.get(key, False)

    def first_in(candidates: Iterable[Violation]) -> Violation | None:
        return next(filter(is_violation, candidates), None)

    paddings = _ZERO_ROWS if name in ("1ii", "2ii") else ()
    simplest = chain.from_iterable(
        strategies.simplest_instances(oracle, name, rows, _UNTIED) for rows in paddings
    )
    found = first_in(of_move(name, *each[:2]) for each in simplest)
    if found is None:
        limits: dict[str, Any] = {"seed": seed, "examples": examples, "deadline": deadline}
        drawn = find_example(_candidates(oracle, name), lambda c: bool(first_in(c)), **limits)
        found = first_in(drawn or ())
    if found is None:
        return searched(len(decided), was_cut_short=deadline.expired)
    while smaller := first_in(violations.smaller_ones(found)):
        found = smaller
    return violations.refutation(oracle, found, len(decided))


def _candidates(oracle: Oracle, name: str) -> SearchStrategy[list[Violation]]:
    if name == "transitive":
        return strategies.plain_comparisons(oracle).map(_chains)
    if name == "reflexive":
        return strategies.plain_comparisons(oracle).map(lambda drawn: [of_itself(drawn)])
    return strategies.families(oracle, name, _SCALES).map(partial(_moves, name))


def _moves(axiom: str, family: list[Instance]) -> list[Violation]:
    return [of_move(axiom, before, after) for before, after, _ in family]


def _chains(drawn: Comparison) -> list[Violation]:
    """The two vectors and points in line with them. A tolerance shows in small, equal steps."""

    def between(share: Fraction) -> Any:
        return tuple(a + share * (b - a) for a, b in zip(drawn.w1, drawn.w2, strict=True))

    zero = tuple(0 * each for each in drawn.w1)
    triples = [(drawn.w1, drawn.w2, third) for third in (zero, drawn.w1[::-1], drawn.w2[::-1])]
    triples += [
        (drawn.w1, between(Fraction(2) ** -k), between(Fraction(2) ** (1 - k))) for k in range(14)
    ]
    return [
        of_chain(drawn._replace(w1=first, w2=second), third)
        for triple in triples
        if len(set(triple)) == 3
        for first, second, third in permutations(triple)
    ]
