"""How a constant grows with n: at most, or at least, as n to a power times log n to a power."""

from fractions import Fraction

from proofs.stability.building import as_power, folded, replaced, size_of, times
from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import N, P, at_most
from proofs.stability.checker.bounds.terms import Term, substitute
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import calculus
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.prover import Prover, attempt, lemma, right_of
from proofs.stability.search.bounds.signs import is_nonnegative

_FROM = 2  # the n from which each side condition is shown
_UNKNOWN = "the bound was not shown to vanish with n"
Order = tuple[Fraction, Fraction]


def order_of(step: Step) -> Order:
    power, of_log = (rational(each) or Fraction(0) for each in step.claim.arguments[:2])
    return power, of_log


def vanishes(prover: Prover, bound: Term) -> Step:
    with prover.fixing(["n"], at_most(_FROM, N)):
        constant = tidy(prover, times(bound, N))
    if "n" not in constant.free and (
        step := attempt(prover.by, "vanishes_as_inverse", f=bound, c=constant)
    ):
        return step
    return prover.by("vanishes_by_order", at_most_order(prover, bound))


def is_bounded(prover: Prover, term: Term) -> bool:
    step = attempt(at_most_order, prover, term)
    return step is not None and order_of(step) <= (Fraction(0), Fraction(0))


def _weaker(prover: Prover, rule: str, step: Step, order: Order) -> Step:
    """The orders come as plain numbers."""
    is_plain = order_of(step) == order and all(folded(e) is e for e in step.claim.arguments[:2])
    return step if is_plain else prover.by(rule, step, D=order[0], L=order[1])


@lemma
def at_most_order(prover: Prover, term: Term) -> Step:
    if "n" not in term.free:
        return prover.by("order_constant", c=term)
    if term is N:
        return prover.by("first", prover.by("order_of_n"))
    step = _at_most(prover, term)
    if right_of(step) is not term:
        step = prover.by("order_same", step, g=term, N=_FROM)
    return _weaker(prover, "order_weaker", step, order_of(step))


def _at_most(prover: Prover, term: Term) -> Step:
    """Of the term, of an equal one, or of its negative."""
    first, *others = term.arguments
    match term.head:
        case "add" | "sub":
            return attempt(_of_difference, prover, term) or _of_sum(
                prover, first, others[0] if term.head == "add" else -others[0]
            )
        case "neg":
            return at_most_order(prover, first)
        case "mul":
            return prover.by("order_mul", *(at_most_order(prover, each) for each in term.arguments))
        case "div":
            return prover.by(
                "order_div", at_most_order(prover, first), at_least_order(prover, *others)
            )
        case "pow" if not _is_nonnegative(prover, first):
            return at_most_order(prover, times(*[first] * others[0].value))
        case "pow" | "power" | "sqrt":
            return prover.by("order_power", at_most_order(prover, first), e=as_power(term)[1])
        case "abs":
            return prover.by("order_abs", at_most_order(prover, first))
    return _of_function(prover, term)


def _is_nonnegative(prover: Prover, term: Term) -> bool:
    with prover.fixing(["n"], at_most(_FROM, N)):
        return is_nonnegative(prover, term)


def _of_sum(prover: Prover, *parts: Term) -> Step:
    steps = [at_most_order(prover, each) for each in parts]
    highest = max(map(order_of, steps))
    return prover.by(
        "order_add", *(_weaker(prover, "order_weaker", each, highest) for each in steps)
    )


def _of_difference(prover: Prover, term: Term) -> Step | None:
    """f(n) − f(n − 1) is of the order of f′(n)."""
    now, before = term.arguments
    if term.head != "sub" or now is N or substitute(now, {"n": N - 1}) is not before:
        return None
    slope = calculus.derivative(prover, substitute(now, {"n": P}), at_most(_FROM, P))
    return prover.by(
        "order_difference", slope, at_most_order(prover, replaced(right_of(slope), {P: N})), a=-1
    )


def _of_function(prover: Prover, term: Term) -> Step:
    first, *others = term.arguments
    match term.head:
        case "exp":
            return prover.by("first", _of_exponential(prover, first))
        case "log":
            steps = at_most_order(prover, first), at_least_order(prover, first)
            is_level = all(order_of(each) == (0, 0) for each in steps)
            return prover.by("order_bounded_log" if is_level else "order_log", *steps)
        case "minimum":
            larger = min(
                filter(None, (attempt(at_most_order, prover, e) for e in term.arguments)),
                key=order_of,
                default=None,
            )
        case "maximum":
            larger = at_most_order(prover, size_of(first) + size_of(*others))
        case "ceil":
            larger = at_most_order(prover, first + 1)
        case _:
            larger = None
    if larger is None:
        raise NotShown(_UNKNOWN)
    return prover.by("order_below", larger, g=term, N=_FROM)


def _of_exponential(prover: Prover, inner: Term) -> Step:
    return prover.by(
        "order_exp",
        _weaker(prover, "order_weaker", at_most_order(prover, inner), (Fraction(0), Fraction(0))),
    )


@lemma
def at_least_order(prover: Prover, term: Term) -> Step:
    if "n" not in term.free:
        return prover.by("least_order_constant", c=term)
    if term is N:
        return prover.by("second", prover.by("order_of_n"))
    step = _at_least(prover, term)
    if right_of(step) is not term:
        step = prover.by("least_order_above", step, g=term, N=_FROM)
    return _weaker(prover, "least_order_weaker", step, order_of(step))


def _at_least(prover: Prover, term: Term) -> Step:
    """Of the term, or of one that is no larger."""
    first, *others = term.arguments
    match term.head:
        case "add" | "sub" | "maximum":
            return _of_leading(
                prover, term, [first, others[0] if term.head != "sub" else -others[0]]
            )
        case "mul":
            return prover.by(
                "least_order_mul", *(at_least_order(prover, each) for each in term.arguments)
            )
        case "div":
            return prover.by(
                "least_order_div",
                at_least_order(prover, first),
                at_most_order(prover, *others),
                N=_FROM,
            )
        case "pow" | "power" | "sqrt":
            return prover.by(
                "least_order_power", at_least_order(prover, first), e=as_power(term)[1]
            )
        case "abs" | "ceil":
            return at_least_order(prover, first)
        case "exp":
            return prover.by("second", _of_exponential(prover, first))
        case "log":
            return prover.by("least_order_log", at_least_order(prover, first))
        case "minimum":
            steps = [at_least_order(prover, each) for each in term.arguments]
            lowest = min(map(order_of, steps))
            return prover.by(
                "least_order_minimum",
                *(_weaker(prover, "least_order_weaker", e, lowest) for e in steps),
            )
    raise NotShown("a divisor was not shown to stay away from 0 as n grows")


def _of_leading(prover: Prover, term: Term, parts: list[Term]) -> Step:
    found = [
        (step, parts[1 - k])
        for k, each in enumerate(parts)
        if (step := attempt(at_least_order, prover, each))
    ]
    if not found:
        raise NotShown("a divisor was not shown to stay away from 0 as n grows")
    step, rest = max(found, key=lambda each: order_of(each[0]))
    if term.head == "maximum" or _is_nonnegative(prover, rest):
        return step
    return prover.by("least_order_add", step, at_most_order(prover, rest))
