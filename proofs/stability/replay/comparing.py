"""Whether a printed bound, or a printed range, follows from the one that was proved."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from random import Random
from typing import Any

import numpy as np
import sympy

from orders.formula.expressions import exact_value
from orders.formula.parameters import read_parameters
from orders.support.errors import InputError, shorten
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.queries import Query
from proofs.stability.checker.bounds.setting import at_most, less
from proofs.stability.checker.bounds.terms import Rejected, Undecided
from proofs.stability.checker.numbers import Expression, N, NotShown
from proofs.stability.proved import Condition, Proved, is_within
from proofs.stability.replay.ordering import Order

EFFORT, _EFFORT_FOR_A_PART = 4.0, 0.2
_SAMPLES = 60
_SIZES = [Fraction(each) for each in ("1/1000", "1/30", "2/7", "1", "5/2", "13", "700")]
_FEATURES = [Fraction(each) for each in (1, 2, 17, 10_000)]


def require_implied(
    proved: Proved,
    what: str,
    printed: str | None,
    number: Expression | None,
    given: Sequence[Condition],
    *,
    is_upper: bool = True,
) -> None:
    """That the printed text is no less than an upper bound, or no more than a lower one.

    This must hold for every n ≥ 2 that meets `given`, the conditions that are printed with it.
    """
    if printed is None or (number is not None and printed == proved.symbols.text(number)):
        return
    if number is None:
        raise Rejected(f"its certificate gives no {what}")
    try:
        claimed = proved.symbols.read(printed, what)
    except InputError as error:
        cause = str(error).splitlines()[0]
        raise Rejected(f"its {what} {shorten(printed)} cannot be read. {cause}") from None
    small, large = (number, claimed) if is_upper else (claimed, number)
    derived = f"the certificate gives {proved.symbols.text(number)}"
    if is_stronger(proved, small, large, given):
        raise Rejected(f"its {what} is stronger than what was proved: {derived}")
    if not _is_at_most(proved, small, large, given):
        raise Undecided(f"its {what} was not shown to follow: {derived}")


def is_stronger(
    proved: Proved, small: Expression, large: Expression, given: Sequence[Condition]
) -> bool:
    """Whether small ≤ large is plainly false."""
    return any(_exceeds(proved, small - large, given, values) for values in _probes(proved))


def _probes(proved: Proved) -> Iterator[dict[str, Fraction]]:
    """A few values in range, at which a stronger claim usually shows."""
    ranges = proved.symbols.problem.ranges
    for rows, turn, spread in product((2, proved.scope.rows + 1, 10, 10**10), range(9), (0, 1)):
        values = {"n": Fraction(rows), "m": Fraction(1 + turn**3)}
        for index, (name, symbol) in enumerate(proved.symbols.by_name.items()):
            if allowed := ranges.get(symbol.name) or ranges.get(symbol.name.partition("[")[0]):
                examples = allowed.examples()
                shift = 0 if allowed.is_per_feature else spread * index
                values[name] = examples[(turn + shift) % len(examples)]
        yield values


def _exceeds(proved: Proved, excess: Expression, given: Sequence[Condition], values: Any) -> bool:
    with suppress(ArithmeticError):
        if all(proved.is_met(each, values) for each in given):
            named = {s.name: values[k] for k, s in proved.symbols.by_name.items() if k in values}
            return bool(exact_value(excess, named) > 0)
    return False


def _is_at_most(
    proved: Proved, small: Expression, large: Expression, given: Sequence[Condition]
) -> bool:
    """Every proved bound is at least 0, so a multiple of one is easy."""
    ratio, excess = sympy.factor_terms(large) / sympy.factor_terms(small), large - small
    if (ratio.is_Rational and ratio >= 1) or sympy.expand(excess).is_nonnegative:
        return True
    order = Order(_samples(proved, given), partial(follows, proved, given, _EFFORT_FOR_A_PART))
    return order.shows(small, large) or follows(proved, given, EFFORT, small, large, False)


def follows(proved: Proved, given: Sequence[Condition], effort: float, *claim: Any) -> bool:
    return outcome_of(proved, given, effort, Condition(*claim)) == "unsat"


def outcome_of(proved: Proved, given: Sequence[Condition], effort: float, claim: Condition) -> str:
    """Of z3's search for values that meet `given` and not the claim."""
    term = proved.symbols.term
    with suppress(NotShown):
        goal, *facts = (
            (less if is_strict else at_most)(term(a), term(b))
            for a, b, is_strict in (claim, *given)
        )
        query = Query(goal, [*proved.symbols.setting.ranges, *facts])
        return query.outcome(proved.checked.queries.budget, effort)
    return "unknown"


def _samples(proved: Proved, given: Sequence[Condition]) -> dict[Expression, Any]:
    """Values of each symbol, of many sizes, at points that meet `given`."""
    symbols, random, points = proved.symbols, Random(0), []
    for _ in range(_SAMPLES):
        values = {"n": Fraction(random.choice((2, 3, 10, 1000))), "m": random.choice(_FEATURES)}
        drawn: dict[str, Fraction] = {}  # The least and the greatest entry must not cross.
        for name, symbol in symbols.by_name.items():
            if allowed := symbols.problem.ranges.get(key := symbol.name.partition("[")[0]):
                choices = [*allowed.examples(), *(each for each in _SIZES if each in allowed)]
                values[name] = drawn.setdefault(key, random.choice(choices))
            values.setdefault(name, random.choice(_SIZES))
        with suppress(ArithmeticError):
            if all(proved.is_met(each, values) for each in given):
                points.append(values)
    return {s: np.array([float(p[name]) for p in points]) for name, s in symbols.by_name.items()}


def conditions_of(proved: Proved, name: str) -> list[Condition]:
    """Those that are printed with the bound, or with the sensitivity."""
    enough_rows = Condition(sympy.Integer(2 if name == BOUND else proved.scope.rows + 1), N)
    return [enough_rows, *proved.conditions(name), *proved.floor_is_possible]


def left_out(assumption: str) -> Rejected:
    return Rejected(f"it leaves out an assumption of the proof, or widens it: {assumption}")


def require_assumed(printed: Sequence[str], needed: Sequence[str]) -> None:
    """Each assumption of the proof is printed, or for a parameter a narrower range is."""
    for assumption in needed:
        if assumption not in printed and not any(_implies(each, assumption) for each in printed):
            raise left_out(assumption)


def require_no_other_assumption(printed: Sequence[str], needed: Sequence[str]) -> None:
    """A lower bound is about the worst data, so a further limit on the data can make it false."""
    for each in printed:
        if each not in needed and not any(_implies(each, assumption) for assumption in needed):
            raise Rejected(f"its lower bound was not proved for {shorten(each)}")


def _implies(printed: str, needed: str) -> bool:
    with suppress(InputError):
        (narrow,), (wide,) = (read_parameters([each]).values() for each in (printed, needed))
        return narrow.name == wide.name and is_within(narrow, wide)
    return False
