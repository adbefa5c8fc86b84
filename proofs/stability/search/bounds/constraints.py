"""A point that meets the constraints, and a limit that they put on the weights."""

from itertools import product
from typing import NamedTuple

from proofs.stability.building import (
    BINDERS,
    ONE,
    ZERO,
    folded,
    over,
    replaced,
    size_of,
    slots,
    sqrt,
    times,
    unknowns,
)
from proofs.stability.checker.bounds.claims import at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import (
    ORIGIN,
    POSITION,
    TRUE,
    J,
    M,
    added,
    at_most,
    equal,
)
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import guesses
from proofs.stability.search.bounds.identities import rewritten, tidy
from proofs.stability.search.bounds.prover import (
    Prover,
    attempt,
    first_of,
    lemma,
    remembered,
    right_of,
)
from proofs.stability.search.bounds.signs import by_gap, is_positive
from proofs.stability.search.bounds.sizes import size

_IS_FIRST = equal(POSITION, 1)


class Start(NamedTuple):
    """A point that is feasible at every m, and a limit on its norm."""

    point: Term
    norm: Term
    is_feasible: Step


@remembered
def start_of(prover: Prover) -> Start:
    feasible = prover.setting.feasible
    if step := attempt(at_known_point, prover, at(feasible, ORIGIN)):
        return Start(ORIGIN, ZERO, step)
    values = (
        each
        for number in guesses.numbers_in(feasible)
        for each in (over(number, M), number, times(-1, number))
    )
    for value, is_alone in product(values, (False, True)):
        point = make("uniform", make("where", _IS_FIRST, value, 0) if is_alone else value)
        if step := attempt(at_known_point, prover, at(feasible, point)):
            places = times(ONE if is_alone else M, len(prover.setting.weights))
            return Start(
                point, tidy(prover, times(right_of(size(prover, value)), sqrt(places))), step
            )
    raise NotShown("no point was found that meets the constraints at every m")


@lemma
def at_known_point(prover: Prover, claim: Term) -> Step:
    """A claim about sums whose entries are known."""
    if claim.head in ("and", "each", "implies"):
        rule = {"and": "both", "each": "for_each", "implies": "supposing"}[claim.head]
        parts = claim.arguments[claim.head == "implies" :]
        return prover.by(
            rule, *(lambda each=each: at_known_point(prover, each) for each in parts), goal=claim
        )
    sums = sorted(
        (each for each in unknowns(claim) if each.head in BINDERS), key=lambda each: each.digest
    )
    steps = (
        rewritten(prover, each, lambda term: attempt(_evaluated, prover, term)) for each in sums
    )
    with prover.knowing(*filter(None, steps)):
        return prover.show(claim)


def _evaluated(prover: Prover, term: Term) -> Step | None:
    if term.head not in BINDERS or term.head == "total":
        return None
    (entry,) = slots(term)
    place = {"i": term.arguments[1]} if len(term.arguments) > 1 else {}
    value = folded(entry) if "j" not in folded(entry).free else ZERO
    if term.head == "following" and value is ZERO:
        return prover.by("following_scaled", f=entry, c=0, g=ZERO, **place)
    if step := attempt(prover.by, f"{term.head}_constant", f=entry, c=value, **place):
        return step
    if term.head != "sum":
        return None
    first = folded(
        replaced(entry, {each: each.arguments[1] for each in _choices(entry)} | {POSITION: ONE})
    )
    return prover.by("sum_first", f=entry, c=first)


def _choices(term: Term) -> list[Term]:
    if term.head == "where" and term.arguments[0] is _IS_FIRST:
        return [term]
    return [choice for each in term.arguments for choice in _choices(each)]


@lemma
def confined(prover: Prover) -> Step:
    """A limit on the sum of the weights, given constraints that keep each at 0 or more."""
    setting = prover.setting
    total = added(make("sum", w) for w in setting.weights)
    facts = [prover.by("sum_same", f=size_of(w), g=w) for w in setting.weights]
    numbers = [] if setting.feasible is TRUE else guesses.numbers_in(setting.feasible)

    def by_entries(most: Term) -> Step:
        steps = [prover.by("sum_at_most", f=w, c=most, g=ONE) for w in setting.weights]
        count = prover.by("sum_constant", f=ONE, c=ONE)
        claim = at_most(total, times(len(steps), M, most))
        return by_gap(prover, claim, *((1, each) for each in steps), using=[count])

    with prover.knowing(*facts):
        ways = [
            lambda c=c: prover.show(at_most(total, c)) for c in numbers if is_positive(prover, c)
        ]
        ways += [lambda c=c: by_entries(c) for c in numbers if is_positive(prover, c)]
        return first_of(ways, "the constraints were not shown to confine the weights")


def weight_confined(prover: Prover, weight: Term) -> Step:
    total = confined(prover)
    entry = prover.by("entry_below_sum", f=weight, i=J)
    return by_gap(prover, at_most(weight, right_of(total)), (1, entry), (1, total))
