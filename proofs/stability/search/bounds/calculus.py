"""Functions of the one number p: derivatives, continuity, Lipschitz constants and moduli."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from proofs.stability.building import (
    ONE,
    ZERO,
    T,
    as_power,
    by_cases,
    combination,
    folded,
    from_polynomial,
    has,
    is_constant,
    of_p,
    replaced,
    root,
    size_of,
    times,
    varying,
)
from proofs.stability.checker.bounds.arithmetic import by_power, degrees, polynomial
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import TRUE, P, at_most, equal, less
from proofs.stability.checker.bounds.terms import Term, make, substitute, subterms
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import guesses
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.prover import Prover, attempt, first_of, lemma, right_of
from proofs.stability.search.bounds.sizes import tight_size, weakened

FROM_ZERO, BEYOND_ZERO = at_most(0, P), less(0, P)
_CHAINED = (
    "neg",
    "exp",
    "log",
    "softplus",
    "sqrt",
    "abs",
    "log_ndtr",
    "maximum",
    "minimum",
    "add",
    "sub",
)


@lemma
def derivative(prover: Prover, function: Term, domain: Term = TRUE) -> Step:
    step = _derivative(prover, by_cases(function, "p"), domain)
    return prover.by("derivative_same", step, F=function, G=folded(right_of(step)))


def in_powers_of_p(function: Term) -> dict[int, Term] | None:
    """The coefficients, if it is a polynomial in p of a low degree."""
    if any(e.head == "pow" and e.arguments[1].value > 4 for e in subterms(function)):
        return None
    whole = polynomial(function)
    if any(atom is not P and "p" in atom.free for atom in degrees(whole)):
        return None
    return {k: from_polynomial(each) for k, each in by_power(whole, P).items()}


@lemma
def _derivative(prover: Prover, function: Term, domain: Term) -> Step:
    def inner(term: Term) -> Step:
        return _derivative(prover, term, domain)

    def as_equal(other: Term) -> Step:
        step = inner(other)
        return prover.by("derivative_same", step, F=function, G=right_of(step))

    parts = combination(function, "p")
    constant = parts.get(ONE, ZERO)
    if varying(parts).keys() <= {P}:
        return prover.by("derivative_line", D=domain, f=function, c=parts.get(P, ZERO), d=constant)
    if len(varying(parts)) == 1 and function not in parts:
        ((part, factor),) = varying(parts).items()
        return prover.by("derivative_scaled", inner(part), g=function, c=factor, d=constant)
    match function.head, function.arguments:
        case head, arguments if head in (*_CHAINED, "mul"):
            return prover.by(f"derivative_{head}", *map(inner, arguments))
        case "div", (above, below):
            return (
                prover.by("derivative_inverse", inner(below))
                if above is ONE
                else as_equal(above * (ONE / below))
            )
        case "huber", (part, width) if "p" not in width.free:
            return prover.by("derivative_huber", inner(part), d=width)
        case "pow" | "power", _:
            return _of_power(prover, function, inner)
        case "where", _:
            return _of_choice(prover, function, domain, as_equal)
    raise NotShown(
        "it may jump" if function.head == "sign" else f"{function.head} has no derivative here"
    )


def _of_power(prover: Prover, function: Term, inner: Callable[[Term], Step]) -> Step:
    base, e = as_power(function)
    if function.head == "power":
        rule, d = ("derivative_power", e - 1) if e > 1 else ("derivative_root", 1 - e)
        return prover.by(rule, inner(base), e=e, d=d)
    if e == 2:
        return prover.by("derivative_square", inner(base))
    lower = root(base, e // 2 * Fraction(1)) if e > 1 else ONE
    step = inner(lower**2 if e % 2 == 0 else lower**2 * base) if e else inner(ONE)
    slope = times(e, root(base, e - 1) if e > 1 else ONE, right_of(inner(base)))
    return prover.by("derivative_same", step, F=function, G=slope)


def _of_choice(
    prover: Prover, function: Term, domain: Term, as_equal: Callable[[Term], Step]
) -> Step:
    condition, taken, other = function.arguments
    if "p" not in condition.free:
        branches = (lambda each=each: _derivative(prover, each, domain) for each in (taken, other))
        return prover.by("derivative_where", *branches, C=condition)
    if condition.head == "and":
        first, second = condition.arguments
        return as_equal(make("where", first, make("where", second, taken, other), other))
    if condition.head not in ("less", "at_most"):
        return as_equal(other if condition.head == "equal" else taken)
    a, b = condition.arguments
    inside, outside = (make("and", domain, each) for each in (at_most(a, b), at_most(b, a)))
    pieces = _derivative(prover, taken, inside), _derivative(prover, other, outside)
    try:
        return prover.by(
            "derivative_pasted", *pieces, continuous(prover, b - a, domain), C=condition
        )
    except NotShown:
        raise NotShown("it may jump") from None


@lemma
def continuous(prover: Prover, function: Term, domain: Term = TRUE) -> Step:
    if step := attempt(_derivative, prover, function, domain) or attempt(
        derivative, prover, function, domain
    ):
        return prover.by("continuous_by_derivative", step)

    def inner(term: Term) -> Step:
        return continuous(prover, term, domain)

    first, *others = function.arguments
    match function.head:
        case "add" | "mul" | "maximum":
            return prover.by(f"continuous_{function.head}", inner(first), inner(*others))
        case "sub" | "neg":
            step = inner(first + times(-1) * others[0] if others else times(-1) * first)
        case "div" if first is not ONE:
            step = inner(first * (ONE / others[0]))
        case "sqrt":
            step = inner(make("power", first, Fraction(1, 2)))
        case _:
            return _continuous_outer(prover, function, domain)
    return prover.by("continuous_same", step, g=function)


def _continuous_outer(prover: Prover, function: Term, domain: Term) -> Step:
    inner = next((each for each in function.arguments if "p" in each.free), P)
    if inner.sort != "real" or (inner is P and function.head not in ("power", "entr")):
        raise NotShown("it may jump")
    if function.head == "power":
        outer = prover.by("continuous_power", e=function.arguments[1])
    elif function.head == "entr":
        outer = prover.by("continuous_entr")
    else:
        wanted = BEYOND_ZERO if function.head in ("log", "div") else TRUE
        outer = continuous(prover, replaced(function, {inner: P}), wanted)
    return prover.by("continuous_compose", outer, continuous(prover, inner, domain))


def within(reach: Term | None) -> Term:
    return TRUE if reach is None else at_most(size_of(P), reach)


@lemma
def lipschitz(prover: Prover, function: Term, reach: Term | None) -> Step:
    """Where p is at most `reach` in size. A constant that holds everywhere comes first."""
    if reach is not None and (everywhere := attempt(lipschitz, prover, function, None)):
        return everywhere
    slope = derivative(prover, function, within(reach))
    with prover.fixing(["p"], within(reach)):
        most = tight_size(prover, right_of(slope))
        most = weakened(prover, most, tidy(prover, right_of(most)))
    return prover.by("lipschitz_by_derivative", slope, most)


def constant_of(step: Step) -> Term:
    """The Lipschitz constant or the modulus."""
    return step.claim.arguments[1]


def limit_at(prover: Prover, slope: Term, reach: Term) -> tuple[Step, Term]:
    """That a constant which depends on the reach t is continuous in it, and its value there."""
    step = continuous(prover, substitute(slope, {"t": P}), FROM_ZERO)
    return step, tidy(prover, substitute(slope, {"t": reach}))


@lemma
def slope_within(prover: Prover, function: Term, reach: Term) -> Step:
    with prover.fixing(["t"], less(reach, T)):
        slope = derivative(prover, function, within(T))
        with prover.fixing(["p"], within(T)):
            most = tight_size(prover, right_of(slope))
        near = prover.by("lipschitz_by_derivative", slope, most)
    is_continuous, value = limit_at(prover, right_of(most), reach)
    return prover.by("slope_in_the_limit", near, is_continuous, R=reach, H=value)


def quadratic_modulus(function: Term) -> Term | None:
    powers = in_powers_of_p(function)
    is_quadratic = powers is not None and max(powers, default=0) <= 2
    return times(2, powers.get(2, ZERO)) if powers is not None and is_quadratic else None


@lemma
def modulus(prover: Prover, function: Term, at_least_zero: bool = False) -> Step:
    """A μ, of any sign unless asked, for which the function less μp²/2 is convex everywhere."""
    if (exact := quadratic_modulus(function)) is not None and is_constant(exact):
        values = [tidy(prover, exact)]
    else:
        slope = right_of(derivative(prover, function))
        is_hopeless = at_least_zero and not guesses.may_rise(prover, slope)
        values = [] if is_hopeless else [ZERO] if at_least_zero else guesses.moduli(prover, slope)
    ways = (way for value in values for way in _ways_to_modulus(prover, function, value))
    return first_of(ways, "its terms were not shown to be convex together")


def _ways_to_modulus(prover: Prover, function: Term, value: Term) -> Iterator[Callable[[], Step]]:
    slope = derivative(prover, function)

    def by_second_derivative() -> Step:
        return prover.by("modulus_by_derivative", slope, rising(prover, right_of(slope), value))

    def by_size() -> Step:
        return modulus_by_size(prover, function, value)

    def directly() -> Step:
        rises = prover.by("rising_directly", D=TRUE, c=value, f=right_of(slope))
        return prover.by("modulus_by_derivative", slope, rises)

    yield by_second_derivative
    if size_of(P) in subterms(function):
        yield by_size
    if has(function, "abs", "where", "maximum", "minimum", "huber"):
        yield directly


def rising(prover: Prover, function: Term, rate: Term = ZERO, domain: Term = TRUE) -> Step:
    return prover.by("rising_by_derivative", derivative(prover, function, domain), c=rate)


def above_zero(function: Term) -> Term:
    return replaced(function, {size_of(P): P})


def modulus_by_size(prover: Prover, function: Term, value: Term) -> Step:
    """Of a function of |p|."""
    outer = above_zero(function)
    slope = derivative(prover, outer, BEYOND_ZERO)
    rises = rising(prover, right_of(slope), value, make("and", BEYOND_ZERO, TRUE))
    step = prover.by("modulus_by_size", continuous(prover, outer, FROM_ZERO), slope, rises)
    return prover.by("modulus_same", step, g=function, d=value)


def is_even(prover: Prover, function: Term) -> Step:
    return prover.show(equal(of_p(function, -P), function))


def convex_atom(prover: Prover, outer: Term) -> Step:
    """The modulus of a function of the language, or of its negative, on its domain."""
    sign, atom = (-1, outer.arguments[0]) if outer.head == "neg" else (1, outer)
    base, e = as_power(atom)
    match atom.head, sign:
        case "abs" | "exp" | "softplus", 1:
            return prover.by(f"modulus_{atom.head}")
        case "huber", 1:
            return prover.by("modulus_huber", d=atom.arguments[1])
        case "pow", 1 if e == 2:
            return prover.by("modulus_square")
        case "pow" | "power", 1 if e >= 1 and (base is not P or e % 2 == 0):
            return prover.by("modulus_same", prover.by("modulus_power", e=e), g=outer, d=0)
        case "power" | "sqrt", -1 if e < 1:
            return prover.by("modulus_same", prover.by("modulus_root", e=e), g=outer, d=0)
        case "log_ndtr", -1:
            return prover.by("first", prover.by("modulus_log_ndtr"))
        case ("log", -1) | ("div", 1):
            slope = derivative(prover, outer, BEYOND_ZERO)
            return prover.by(
                "modulus_by_derivative", slope, rising(prover, right_of(slope), ZERO, BEYOND_ZERO)
            )
    raise NotShown("a function is not convex")


def may_be_convex(prover: Prover, function: Term) -> bool:
    """A no spares z3 a hopeless question, and only ever loses a bound."""
    # Untidied, since to tidy a sum of quotients would multiply all their divisors together.
    slope = attempt(_derivative, prover, by_cases(function, "p"), TRUE)
    return slope is not None and guesses.may_rise(prover, right_of(slope))
