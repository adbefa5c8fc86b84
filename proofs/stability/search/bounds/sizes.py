"""Constants that a term's absolute value never exceeds, given the facts at hand."""

from proofs.stability.building import (
    BINDERS,
    ONE,
    atoms_of,
    combination,
    factors_of,
    is_constant,
    plus,
    size_of,
    slots,
    times,
    unknowns,
)
from proofs.stability.checker.bounds.arithmetic import POSITIVE, rational
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import B, at_most
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import guesses, logic
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.logic import exactly, larger
from proofs.stability.search.bounds.prover import Prover, attempt, first_of, remembered, right_of
from proofs.stability.search.bounds.signs import by_gap, limits, sign_of, signed

_BY_PARTS = ("add", "sub", "neg", "abs", "mul", "sqrt", "exp", "softplus")
_BY_LARGER = ("where", "maximum", "minimum")


def weakened(prover: Prover, step: Step, bound: Term) -> Step:
    """An inequality with a larger or a tidier right side."""
    claim = at_most(step.claim.arguments[0], bound)
    if claim is step.claim:
        return step
    return by_gap(prover, claim, (1, step), (1, prover.show(at_most(right_of(step), bound))))


def tidy_size(prover: Prover, term: Term) -> Step:
    step = size(prover, term)
    return weakened(prover, step, tidy(prover, right_of(step)))


@remembered
def tight_size(prover: Prover, term: Term) -> Step:
    """By interval arithmetic, or by a smaller constant that its values suggest."""
    plain = attempt(_by_structure, prover, term)
    known = (
        None
        if plain is None or B in unknowns(right_of(plain))
        else prover.sampler.number(right_of(plain))
    )
    for guess in guesses.ceilings(prover, term):
        is_better = known is None or prover.sampler.number(guess) < known * (1 - 1e-6)
        if is_better and (step := attempt(prover.show, at_most(size_of(term), guess))):
            return step
    return plain or _by_structure(prover, term)


def size(prover: Prover, term: Term) -> Step:
    """A ratio such as eᵖ/(1 + eᵖ) is far smaller than its two sides suggest, and so is 1 − y."""
    divisors = (each for each in factors_of(term) if each.head == "div")
    is_ratio = any("p" in each.free for each in divisors)
    is_of_labels = {each.head for each in unknowns(term) if not is_constant(each)} == {"y"}
    if is_of_labels and logic.has_classes(prover, term):
        cases = (right_of(size(prover, each)) for each in logic.cases_of(prover, term))
        return prover.show(at_most(size_of(term), larger(prover, *cases)))
    is_tight = is_ratio or (is_of_labels and term.head in ("add", "sub"))
    return (tight_size if is_tight else _by_structure)(prover, term)


@remembered
def _by_structure(prover: Prover, term: Term) -> Step:
    if is_constant(term):
        sign = sign_of(prover, term)
        return prover.show(at_most(size_of(term), times(sign, term) if sign else size_of(term)))
    for fact in prover.context.facts:
        if (
            fact.claim.head == "at_most"
            and fact.claim.arguments[0] is size_of(term)
            and is_constant(right_of(fact))
        ):
            return fact
    if term in prover.setting.predictions or not slots(term):
        return _by_limits(prover, term)
    if term.head in _BY_PARTS:
        return prover.by(f"size_{term.head}", *(size(prover, each) for each in term.arguments))
    if term.head in _BY_LARGER:
        parts = [size(prover, each) for each in term.arguments[-2:]]
        most = larger(prover, *(tidy(prover, right_of(each)) for each in parts))
        return prover.by(f"size_{term.head}", *parts, goal=at_most(size_of(term), most))
    return _of_binder(prover, term) if term.head in BINDERS else _of_function(prover, term)


def _by_limits(prover: Prover, atom: Term) -> Step:
    ends = {each.direction: each.value for each in limits(prover, atom) if is_constant(each.value)}
    if len(ends) < 2:
        raise NotShown("a term was not shown to be bounded")
    sizes = (right_of(size(prover, ends[side])) for side in (-1, 1))
    most = ends[-1] if sign_of(prover, ends[1]) > 0 else larger(prover, *sizes)
    return prover.show(at_most(size_of(atom), most))


def _of_binder(prover: Prover, term: Term) -> Step:
    if term.head == "total":
        raise NotShown("no bound on a sum over the rows is known")
    place = {"i": term.arguments[1]} if len(term.arguments) > 1 else {}
    return prover.by(f"size_{term.head}", lambda: size(prover, term.arguments[0]), **place)


def _of_function(prover: Prover, term: Term) -> Step:
    inner, *others = term.arguments
    match term.head:
        case "sign":
            return prover.by("size_sign", a=inner)
        case "pow" | "power":
            return prover.by(
                f"size_{term.head}",
                size(prover, inner),
                **{"k" if term.head == "pow" else "e": others[0]},
            )
        case "div":
            return prover.by("size_div", size(prover, inner), _floor(prover, *others))
        case "log_ndtr" | "inverse_mills":
            return prover.by(f"{term.head}_size", size(prover, inner))
        case "huber":
            cases = prover.by("huber_cases", a=inner, d=others[0])
            plain = size(prover, right_of(cases))
            return prover.by("size_same", plain, cases, B=right_of(plain))
        case "log":
            return attempt(_of_soft_maximum, prover, term) or prover.by(
                "size_log", size(prover, inner), _floor(prover, inner)
            )
    raise NotShown(f"no bound on {term.head} is known")


def exponentials(term: Term) -> list[Term]:
    """Those of log(exp(a) + exp(b) + …), and otherwise none."""
    parts = (
        atoms_of(term.arguments[0], lambda each: each.head != "add") if term.head == "log" else []
    )
    return parts if len(parts) > 1 and all(each.head == "exp" for each in parts) else []


def soft_maximum_at_most(prover: Prover, term: Term, limit: Term, steps: list[Step]) -> Step:
    """It is at most log K above a limit on each of its K arguments."""
    count = len(steps)
    parts = ((1, prover.by("larger_exp", each)) for each in steps)
    claim = at_most(term.arguments[0], times(count) * make("exp", limit))
    return prover.by("log_below_exp", by_gap(prover, claim, *parts))


def _of_soft_maximum(prover: Prover, term: Term) -> Step | None:
    if not (parts := [size(prover, *each.arguments) for each in exponentials(term)]):
        return None
    most = larger(prover, *(tidy(prover, right_of(each)) for each in parts))
    both = [prover.by("between_size", weakened(prover, each, most)) for each in parts]
    upper = soft_maximum_at_most(prover, term, most, [prover.by("first", each) for each in both])
    first = prover.by("second", both[0])
    above = exactly(prover, at_most(right_of(first), term))
    return prover.by(
        "size_between",
        upper,
        by_gap(prover, at_most(-right_of(upper), term), (1, first), (1, above)),
    )


@remembered
def _floor(prover: Prover, term: Term) -> Step:
    """A constant above 0 that the absolute value reaches."""
    if is_constant(term):
        least = right_of(size(prover, term))
        signed(prover, least, POSITIVE)
        return prover.show(at_most(least, size_of(term)))
    match term.head, term.arguments:
        case "exp", (inner,):
            return prover.by("floor_exp", size(prover, inner))
        case "mul", parts:
            return prover.by("floor_mul", *(_floor(prover, each) for each in parts))
        case "pow", (base, exponent):
            return prover.by("floor_pow", _floor(prover, base), k=exponent)
        case "power", (base, exponent):
            return prover.by("floor_power", _floor(prover, base), e=exponent)
    return first_of(
        [
            *(lambda g=g: _floor_at(prover, term, g) for g in _floors(term)),
            lambda: _floor_of_part(prover, term),
        ],
        "a divisor was not shown to stay away from 0",
    )


def _floors(term: Term) -> list[Term]:
    base, variable = (
        (term.arguments[0] if term.head == "sqrt" else term),
        min(term.free - {"n", "t"}, default="p"),
    )
    offset = combination(base, "p" if "p" in term.free else variable).get(ONE, ONE)
    offset = make("sqrt", offset) if term.head == "sqrt" and rational(offset) != 1 else offset
    return list(dict.fromkeys(each for each in (offset, ONE) if is_constant(each)))


def _floor_at(prover: Prover, term: Term, least: Term) -> Step:
    signed(prover, least, POSITIVE)
    plain = attempt(exactly, prover, at_most(least, term))
    return (
        prover.by("floor_of_positive", plain)
        if plain
        else prover.show(at_most(least, size_of(term)))
    )


def _floor_of_part(prover: Prover, term: Term) -> Step:
    if term.head == "softplus":
        return prover.by("floor_softplus", size(prover, *term.arguments))
    part = next((each for each in atoms_of(term) if each.head == "exp"), None)
    if part is None:
        raise NotShown("a divisor has no part that stays away from 0")
    least, plain = _floor(prover, part), prover.by("abs_of_nonnegative", a=part)
    claim = at_most(plus(least.claim.arguments[0]), term)
    return prover.by("floor_of_positive", by_gap(prover, claim, (1, least), using=[plain]))
