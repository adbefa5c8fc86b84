"""Tests of an order that is Python code: its oracle, its violations and the search for them."""

import ctypes
import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import chain, combinations, permutations, product
from operator import truediv
from random import Random
from types import CodeType
from typing import Any, NamedTuple, TypeVar

import numpy as np
from hypothesis.strategies import SearchStrategy

from orders.axioms import MOVES_IN_WORDS, TITLES
from orders.falsify import strategies
from orders.falsify.instances import Instance, cuts_of, is_move, score_json
from orders.falsify.strategies import find_example, twin_data
from orders.fitting.containment import run_contained, stream_contained, watched
from orders.fitting.model_source import model_source
from orders.formula.problem import ParameterValues, Problem, Score
from orders.formula.reals import Undecided
from orders.objective import problem_of
from orders.order import SCORE, Order
from orders.samples import (
    Comparison,
    Matrix,
    Point,
    Vector,
    identifies_redundant_features,
    read_comparison,
    read_point,
    to_json,
    twin_pairs,
)
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline, Stopped
from orders.verdicts import Replay, Status, Verdict, searched

# Whether a computation rounded at all, by the processor's own flag.

Result = TypeVar("Result")
_EVERY_FLAG = 0x3F  # on x86 and on Arm, though in another order


def without_rounding(compute: Callable[[], Result]) -> Result | None:
    """Its result if no floating-point operation rounded. None also where that cannot be seen."""
    library = _c_library()
    return None if library is None else _if_exact(library, compute)


def _if_exact(library: Any, compute: Callable[[], Result]) -> Result | None:
    library.feclearexcept(_EVERY_FLAG)
    result = compute()
    return None if library.fetestexcept(_EVERY_FLAG) else result


@cache
def _c_library() -> Any:
    """One whose flag is seen to tell 1/3 from 1/2, also past a later call of numpy."""

    def divided(by: int) -> Any:
        return _if_exact(library, lambda: abs(np.ones(2) / by).max())

    try:
        library = ctypes.CDLL(None)
        third, half = divided(3), divided(2)
    except (OSError, AttributeError, TypeError):
        return None
    return library if third is None and half is not None else None


# Calls a user's order, and tells its preferences from the accidents of rounding.

# A comparison, and whether w1 ⪯ w2 in it
Finding = tuple[Comparison, bool]
_CALLS_REPEATED = 100
_NUDGE = Fraction(1, 2**16)  # relative, and up to 32 times that
_MARGIN = 1e-6  # relative, so that a score may be computed in float32
_MODERATE = 4


class Oracle(Problem):
    """The order, in the form that the searches for formulas take. Use it in a contained worker.

    Raises `InputError` if the function fails, or gives two answers to one question.
    """

    def __init__(self, order: Order) -> None:
        vars(self).update(vars(problem_of(order.setting)))
        self.order, self.is_scored = order, order.kind == SCORE
        self._known: dict[Any, Any] = {}
        self._calls = 0

    def constants(self) -> list[Fraction]:
        """Near those in its code, and exact as floats."""
        code = getattr(getattr(self.order.function, "func", self.order.function), "__code__", None)
        sizes = (abs(each) for each in _numbers_in(code) if 1 / 8 <= abs(each) <= 32)
        return sorted({Fraction(round(8 * each), 8) for each in sizes})

    def uses(self, *operations: str) -> bool:
        return not {"n", "m"}.isdisjoint(operations)

    def score(self, point: Point, settings: ParameterValues) -> Score:
        return self._remembered(point[:3])

    def holds(self, comparison: Comparison, settings: ParameterValues) -> bool:
        """Raises `Undecided` if the function overflows."""
        if self.is_scored:
            return super().holds(comparison, settings)
        return self._remembered(comparison[:4])

    def is_firm(self, findings: Sequence[Finding], nudged: Iterable[Sequence[Finding]]) -> bool:
        """Whether the findings owe nothing to rounding.

        That is so if nothing was rounded, or if they all recur in each of the `nudged` cases,
        which breaks any tie that rounding could have decided.
        """
        try:
            if not all(self.holds(each, {}) == holds for each, holds in findings):
                return False
            if self.is_exact(list(self._questions(findings))):
                return True
            return self._recur(findings) and all(map(self._recur, nudged))
        except Undecided:
            return False

    def require_steady(self, findings: Sequence[Finding]) -> None:
        for question in self._questions(findings):
            for _ in range(20):
                self._require_same(question, self._remembered(question))

    def _recur(self, findings: Sequence[Finding]) -> bool:
        return bool(findings) and all(self._is_clear(*each) for each in findings)

    def _is_clear(self, comparison: Comparison, holds: bool) -> bool:
        if not self.is_scored:
            return _is_moderate(comparison) and self.holds(comparison, {}) == holds
        if holds:
            return self.holds(comparison, {})
        first, second = (float(self.score(point, {})) for point in comparison.points)
        return second > first and not math.isclose(first, second, rel_tol=_MARGIN, abs_tol=1e-12)

    def is_exact(self, questions: Sequence[tuple[Any, ...]]) -> bool:
        """Whether the function answers them all without rounding."""
        if not all(map(fits_in_floats, questions)):
            return False
        return all(self._ask(each, must_be_exact=True) is not None for each in questions)

    def _questions(self, findings: Sequence[Finding]) -> Iterator[tuple[Any, ...]]:
        for comparison, _ in findings:
            yield from [p[:3] for p in comparison.points] if self.is_scored else [comparison[:4]]

    def _remembered(self, question: tuple[Any, ...]) -> Any:
        question = in_floats(question)
        if (answer := self._known.get(question)) is None:
            answer = self._known[question] = self.answer(question)
        return answer

    def answer(self, question: tuple[Any, ...]) -> Any:
        """The function's own, to X, y and one or two weight vectors."""
        answer = self._ask(question)
        self._calls += 1
        if self._calls <= _CALLS_REPEATED or self._calls % 16 == 0:
            self._require_same(question, answer)
        return answer

    def _require_same(self, question: tuple[Any, ...], answer: Any) -> None:
        again = self._ask(question)
        if again != answer and not math.isclose(again, answer, rel_tol=1e-12):
            raise self._fault(
                f"answered {answer} and then {again}",
                question,
                "An order must depend on its arguments alone, so fix any seed inside it.",
            )

    def _ask(self, question: tuple[Any, ...], *, must_be_exact: bool = False) -> Any:
        arrays, overflows = [np.array(each, dtype=float) for each in question], list[str]()

        def call() -> list[Any]:
            return [self.order.function(*arrays)]

        try:
            with watched(1), np.errstate(over="call", call=lambda why, _: overflows.append(why)):
                returned = without_rounding(call) if must_be_exact else call()
        except OverflowError:
            raise Undecided("it overflowed") from None
        except (Exception, SystemExit) as error:
            raise self._fault(f"raised {type(error).__name__}: {error}", question) from None
        if overflows:
            raise Undecided("it overflowed")
        return returned and self._read(returned[0], question)

    def _read(self, returned: Any, question: tuple[Any, ...]) -> Any:
        value = (
            returned.item() if np.size(returned) == 1 and hasattr(returned, "item") else returned
        )
        if self.is_scored and isinstance(value, numbers.Real) and not isinstance(value, bool):
            if not math.isnan(value):
                return value
            raise self._fault("returned NaN", question, "For weights to avoid, return infinity.")
        if not self.is_scored and isinstance(value, numbers.Integral) and value in (0, 1):
            return bool(value)
        wanted = "A score must be one number." if self.is_scored else "Return True or False."
        raise self._fault(f"returned {shorten(returned)}", question, wanted)

    def _fault(self, what: str, question: tuple[Any, ...], remedy: str = "") -> InputError:
        names = ("X", "y", "w") if self.is_scored else ("X", "y", "w1", "w2")
        values = (np.array(each, dtype=float).tolist() for each in question)
        given = ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
        return InputError(f"On {given}, {self.order.call} {what.rstrip('.')}. {remedy}".strip())


def _is_moderate(comparison: Comparison) -> bool:
    """Far out, exp, tanh and the like give terms that a sum absorbs, and no nudge breaks that tie.

    A score shows such a tie, and a preference does not.
    """
    X, y, *weights = map(np.array, in_floats(comparison[:4]))
    return all(
        max(abs(X @ w - y).max(), abs(X @ w * y).max() / _MODERATE, abs(w).max() / 2) <= _MODERATE
        for w in weights
    )


class Nudge:
    """Moves each number a little. Equal numbers with one role move alike, and 0 stays."""

    def __init__(self, seed: int, sign: int) -> None:
        self._seed, self._sign = seed, sign

    def __call__(self, role: str, numbers: Vector) -> Vector:
        return tuple(x * (1 + self._sign * _NUDGE * self._size(role, x)) for x in numbers)

    def _size(self, role: str, number: Fraction) -> int:
        return Random(f"{self._seed} {role} {number}").choice([*range(-32, -7), *range(8, 33)])

    def data(self, side: Comparison, rows: int, *, with_labels: bool) -> Comparison:
        """The first rows, and not one that a move has added."""
        X = (*(self("X", row) for row in side.X[:rows]), *side.X[rows:])
        y = (*self("y", side.y[:rows]), *side.y[rows:]) if with_labels else side.y
        return side._replace(X=X, y=y)


NUDGES = [Nudge(seed, sign) for seed in range(3) for sign in (1, -1)]


def in_floats(question: Sequence[Any]) -> tuple[Any, ...]:
    """X and then any vectors, as the function sees them. Floats are also far quicker to hash."""
    X, *vectors = question
    return tuple([_floats(row) for row in X]), *[_floats(each) for each in vectors]


def _floats(numbers: Vector) -> tuple[float, ...]:
    return tuple([truediv(*each.as_integer_ratio()) for each in numbers])


def fits_in_floats(value: Any) -> bool:
    return all(map(fits_in_floats, value)) if isinstance(value, tuple) else float(value) == value


def _numbers_in(code: CodeType | None) -> Iterator[float]:
    for each in code.co_consts if code else ():
        if isinstance(each, CodeType):
            yield from _numbers_in(each)
        elif type(each) in (int, float):
            yield each


# What counts as a violation by an order that is Python code, and how one is saved and replayed.

_REASONS = {
    "transitive": "w2 is at least as good as w1, and w3 as w2, but w3 is not as good as w1.",
    "reflexive": "w is not at least as good as itself.",
}


class Violation(NamedTuple):
    """w1 ⪯ w2 holds in each of the premises, and fails in the conclusion."""

    condition: str
    premises: tuple[Comparison, ...]
    conclusion: Comparison

    @property
    def findings(self) -> list[Finding]:
        return [*((each, True) for each in self.premises), (self.conclusion, False)]


def of_move(axiom: str, before: Comparison, after: Comparison) -> Violation:
    return Violation(axiom, (before,), after)


def of_chain(first: Comparison, third: Any) -> Violation:
    second = first._replace(w1=first.w2, w2=third)
    return Violation("transitive", (first, second), first._replace(w2=third))


def of_itself(side: Comparison) -> Violation:
    return Violation("reflexive", (), side._replace(w2=side.w1))


def stands(oracle: Oracle, violation: Violation) -> bool:
    """Whether it is an instance of its condition, and the order fails it beyond any rounding."""
    return _is_instance(oracle, violation) and not rests_on_rounding(oracle, violation)


def rests_on_rounding(oracle: Oracle, violation: Violation) -> bool:
    last = violation.conclusion
    if violation.condition in ("1ii", "2ii") and not fits_in_floats((last.X[-1], last.w1, last.w2)):
        return True  # The function would not see the predictions that the premise is about.
    nudged = (_nudged(oracle, violation, each) for each in NUDGES)
    findings = (each.findings if _is_instance(oracle, each) else [] for each in nudged)
    return not oracle.is_firm(violation.findings, findings)


def _is_instance(oracle: Oracle, violation: Violation) -> bool:
    condition, premises, conclusion = violation
    if not all(map(oracle.is_label, conclusion.y)):
        return False
    try:
        return condition in _REASONS or is_move(
            oracle, condition, Instance(premises[0], conclusion, {})
        )
    except ArithmeticError:  # The loss has no value there.
        return False


def _nudged(oracle: Oracle, violation: Violation, nudge: Nudge) -> Violation:
    condition, premises, conclusion = violation
    first = premises[0] if premises else conclusion

    def moved(side: Comparison) -> Comparison:
        side = nudge.data(side, len(first.y), with_labels=oracle.allowed_labels is None)
        w2 = side.w2 if condition == "1ii" else nudge("w2", side.w2)  # It must predict the label.
        return side._replace(w1=nudge("w1", side.w1), w2=w2)

    if condition == "transitive":
        return of_chain(moved(first), nudge("w3", conclusion.w2))
    if condition == "reflexive":
        return of_itself(moved(first))
    return of_move(condition, moved(first), moved(conclusion))


def refutation(oracle: Oracle, violation: Violation, cases: int) -> Verdict:
    oracle.require_steady(violation.findings)
    reason = _REASONS.get(violation.condition) or (
        f"w2 is at least as good as w1, but is not once {MOVES_IN_WORDS[violation.condition]}."
    )
    saved = {**_described(oracle, violation), "params": {}, "script": _script(oracle, violation)}
    return Verdict(Status.REFUTED, reason, cases=cases, counterexample=saved)


def _described(oracle: Oracle, violation: Violation) -> dict[str, Any]:
    def side(comparison: Comparison) -> dict[str, Any]:
        points = enumerate(comparison.points if oracle.is_scored else (), 1)
        scores = {f"objective{k}": score_json(oracle.score(point, {})) for k, point in points}
        return to_json(comparison) | scores

    condition, premises, conclusion = violation
    if condition == "reflexive":
        return to_json(conclusion.points[0])
    if condition == "transitive":
        return to_json(premises[0]) | {"w3": to_json(conclusion)["w2"]}
    return {"before": side(premises[0]), "after": side(conclusion)}


def _script(oracle: Oracle, violation: Violation) -> str:
    setup, function = model_source(oracle.order.function, ("score", "prefers", "X", "y"))
    lines = ["import numpy as np", *setup, "", f"{oracle.order.kind} = {function}"]
    for comparison, holds in violation.findings:
        X, y, w1, w2 = map(_array, comparison[:4])
        if (data := f"X, y = {X}, {y}") not in lines:
            lines.append(data)
        if oracle.is_scored:
            lines.append(f"assert score(X, y, {w2}) {'<=' if holds else '>'} score(X, y, {w1})")
        else:
            lines.append(f"assert {'' if holds else 'not '}prefers(X, y, {w1}, {w2})")
    return "\n".join(lines)


def _array(numbers: Any) -> str:
    def floats(value: Any) -> Any:
        return list(map(floats, value)) if isinstance(value, tuple) else float(value)

    return f"np.array({floats(numbers)})"


def replay(oracle: Oracle, condition: str, saved: Mapping[str, Any]) -> Replay:
    """From its saved form alone."""
    violation = _read(condition, saved)
    if not _is_instance(oracle, violation):
        return Replay(False, f"it is no instance of {TITLES.get(condition, condition)}")
    if not stands(oracle, violation):
        return Replay(False, f"{oracle.order.name} does not fail on it, or only by rounding")
    oracle.require_steady(violation.findings)
    return Replay(True, f"{oracle.order.name} fails on it, and rounding is not the cause")


def _read(condition: str, saved: Mapping[str, Any]) -> Violation:
    if not isinstance(saved, Mapping):
        raise InputError("A counterexample must be an object.")
    if condition == "reflexive":
        X, y, w, _ = read_point(saved)
        return of_itself(Comparison(X, y, w, w))
    if condition == "transitive":
        return of_chain(read_comparison(saved), read_point(saved, suffix="3").w)
    return of_move(condition, *(read_comparison(saved.get(k, {})) for k in ("before", "after")))


def smaller_ones(violation: Violation) -> Iterator[Violation]:
    """Without one row or one column. They need not be instances."""
    condition, premises, conclusion = violation
    for cut in cuts_of(premises[0] if premises else conclusion):
        yield Violation(condition, tuple(map(cut, premises)), cut(conclusion))


# What a search shows about IRF. It cannot see every weight vector, so it never refutes it.

_STEPS = [2.0**-k for k in range(-2, 6)]  # Floats hold them and their sums exactly.
_MOST_MOVES = 4  # with one step. An order may have no best vector, or go round in circles.
_BEST_IS_OPTIMAL = "the best weights that the search finds are optimal"


def examine_irf(oracle: Oracle, seed: int, examples: int, deadline: Deadline) -> Verdict:
    """`unrefuted` if the best weights that it finds never need two identical columns."""
    doubts: dict[tuple[Matrix, Vector], Comparison | None] = {}

    def is_in_doubt(drawn: Sequence) -> bool:
        X, y = drawn[:2]
        if (X, y) not in doubts:
            with suppress(ArithmeticError):
                doubts[X, y] = _best_against_twin_free(oracle, X, y)
        return doubts.get((X, y)) is not None

    label = oracle.extreme_labels(Fraction(8))[1]
    simplest = (((((Fraction(x),) * 2),), (label,)) for x in (1, 4))
    found = next(filter(is_in_doubt, simplest), None) or find_example(
        twin_data(oracle), is_in_doubt, seed=seed, examples=examples, deadline=deadline
    )
    if found and (doubt := doubts[found[:2]]):
        return Verdict(Status.UNKNOWN, _in_words(doubt), cases=len(doubts))
    verdict = searched(len(doubts), was_cut_short=deadline.expired)
    if verdict.status != Status.UNREFUTED:
        return verdict
    reason = (
        f"On each of {len(doubts)} data sets with identical columns, weights that use only one of "
        "them were as good as the best that a search found. It cannot see all the weights."
    )
    return Verdict(Status.UNREFUTED, reason, (_BEST_IS_OPTIMAL,), len(doubts))


def _in_words(doubt: Comparison) -> str:
    X, y, best, rival = (str(each).replace("'", "") for each in to_json(doubt).values())
    return (
        f"It seems not to be IRF. On X = {X}, y = {y}, the best weights found are {best}. They "
        f"use two identical columns, and beat {rival}, the best found that do not. That is no "
        "refutation, since a search cannot see all the weights."
    )


def _best_against_twin_free(oracle: Oracle, X: Matrix, y: Vector) -> Comparison | None:
    """The best found and the best that is twin-free, if the first is firmly better."""
    data = tuple(tuple(map(float, row)) for row in X), tuple(map(float, y))  # quicker to convert
    zero = (0.0,) * len(X[0])
    best = _improved(oracle, *data, zero, range(len(zero)))
    if identifies_redundant_features(X, best):
        return None
    rivals = [_improved(oracle, *data, start, free) for start, free in _without_twins(X, best)]
    rival = rivals[0]
    for other in rivals[1:]:
        rival = other if oracle.holds(Comparison(*data, rival, other), {}) else rival
    doubt = Comparison(X, y, *(tuple(map(Fraction, w)) for w in (best, rival)))
    # Both move alike, so that this asks about the split between the twins and nothing else.
    nudged = (
        nudge.data(doubt, len(y), with_labels=oracle.allowed_labels is None) for nudge in NUDGES
    )
    return doubt if oracle.is_firm([(doubt, False)], ([(each, False)] for each in nudged)) else None


def _without_twins(X: Matrix, w: Vector) -> Iterator[tuple[Vector, list[int]]]:
    """For each choice of one column among identical ones: w merged onto them, and those columns."""
    firsts = [min([j, *(i for i, k in twin_pairs(X) if k == j)]) for j in range(len(w))]
    groups = [[j for j in range(len(w)) if firsts[j] == first] for first in sorted(set(firsts))]
    for kept in product(*groups):
        totals = {j: sum(w[i] for i in group) for j, group in zip(kept, groups, strict=True)}
        yield tuple(totals.get(j, 0.0) for j in range(len(w))), list(kept)


def _improved(oracle: Oracle, X: Matrix, y: Vector, w: Vector, free: Sequence[int]) -> Vector:
    """A pattern search, along one or two of the free weights at a time."""
    directions = [{j: sign} for j in free for sign in (1, -1)]
    directions += [
        {i: first, j: second}
        for i, j in combinations(free, 2)
        for first, second in product((1, -1), repeat=2)
    ]
    for step in _STEPS:
        for _ in range(_MOST_MOVES):
            start = w
            for direction in directions:
                moved = tuple(x + step * direction.get(j, 0) for j, x in enumerate(w))
                if not oracle.holds(Comparison(X, y, moved, w), {}):
                    w = moved
            if w == start:
                break
    return w


# The search for a violation of each condition, by an order that is Python code.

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
        return run_contained(lambda: replay(Oracle(order), name, saved), deadline)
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
    while smaller := first_in(smaller_ones(found)):
        found = smaller
    return refutation(oracle, found, len(decided))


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
