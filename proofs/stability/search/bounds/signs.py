"""Signs and inequalities that exact arithmetic can check, from the facts at hand."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    ZERO,
    atoms_of,
    from_polynomial,
    has,
    is_constant,
    plus,
    replaced,
    times,
)
from proofs.stability.checker.bounds import arithmetic
from proofs.stability.checker.bounds.arithmetic import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    SHAPES,
    Division,
    Monomial,
    Polynomial,
    has_sign,
    is_atom,
    is_square,
    polynomial,
    rational,
    remainder,
)
from proofs.stability.checker.bounds.certificate import ARITHMETIC
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import J, at_most, equal, less
from proofs.stability.checker.bounds.terms import (
    Operand,
    Term,
    Undecided,
    leaf,
    make,
    of_sort,
    subterms,
)
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds.prover import Prover, attempt, remembered

Grounds = tuple[Step, ...]
Parts = list[tuple[Operand, Step]]  # inequalities, each with its multiplier
_MOST_SUBSTITUTIONS, _MOST_TERMS = 40, 400
# To clear k divisors can multiply the terms by 2^k. Small polynomials are paid for by their steps.
_FEE_A_TERM, _FREE_TERMS, _MOST_FOR_DIVIDING = 2e-5, 200, 0.5
_OF_A_POINT = {"p", "q", "u", "fit", "refit", "best", "rebest"}


def claim_of(term: Term, sign: str) -> Term:
    if sign == NONZERO:
        return make("not", equal(term, 0))
    return less(0, term) if sign == POSITIVE else at_most(0, term)


@remembered
def grounds(prover: Prover, term: Term, sign: str) -> Grounds:
    """Steps from which the checker sees the sign. z3 is asked only about constants and labels."""
    if (value := rational(term)) is not None:
        if has_sign(value, sign):
            return ()
        raise NotShown("a number has the wrong sign")
    if fact := prover.context.signs.get((term, sign)) or prover.recall(claim_of(term, sign)):
        return (fact,)
    if (found := _by_shape(prover, term, sign)) is not None:
        return found
    if step := attempt(_of_atom, prover, term, sign):
        return (step,)
    if term.free.isdisjoint(_OF_A_POINT):
        return (prover.show(claim_of(term, sign)),)
    if sign == NONZERO:
        raise NotShown("a divisor was not shown to stay away from 0")
    return (by_gap(prover, claim_of(term, sign)),)


def _by_shape(prover: Prover, term: Term, sign: str) -> Grounds | None:
    if sign == NONNEGATIVE and is_square(term):
        return ()
    ways: list[Sequence[tuple[Term, str | None]]] = [
        list(zip(term.arguments, each, strict=False)) for each in SHAPES.get((term.head, sign), ())
    ]
    for way in [[(term, POSITIVE)], *ways] if sign == NONZERO else ways:
        try:
            return tuple(
                step for part, wanted in way if wanted for step in grounds(prover, part, wanted)
            )
        except NotShown:
            continue
    return None


def _of_atom(prover: Prover, term: Term, sign: str) -> Step | None:
    goal, is_strict = claim_of(term, sign), sign == POSITIVE

    def inner() -> Step:
        return signed(prover, term.arguments[-1 if term.head == "total" else 0], sign)

    match term.head if sign != NONZERO else None:
        case "sum":
            return prover.by("sum_positive" if is_strict else "sum_nonnegative", inner, goal=goal)
        case "log":
            step = by_gap(prover, (less if is_strict else at_most)(1, *term.arguments))
            return prover.by("log_positive" if is_strict else "log_nonnegative", step)
        case _ if is_strict:
            return None
        case "total":
            return prover.by(
                "total_nonnegative", prover.rows_of(term.arguments[0]), inner, goal=goal
            )
        case "descending":
            return prover.by("descending_at_least", inner, goal=goal)
        case "huber" | "norm":
            return prover.by(f"{term.head}_nonnegative", goal=goal)
    return None


def signed(prover: Prover, term: Term, sign: str = NONNEGATIVE) -> Step:
    """That the term is at least 0, or above it."""
    claim = claim_of(term, sign)
    found = grounds(prover, term, sign)
    return prover.recall(claim) or prover.leaf(ARITHMETIC, found, claim=claim, gap=term)


def is_nonnegative(prover: Prover, term: Term) -> bool:
    return attempt(grounds, prover, term, NONNEGATIVE) is not None


def is_positive(prover: Prover, term: Term) -> bool:
    return attempt(grounds, prover, term, POSITIVE) is not None


def sign_of(prover: Prover, term: Term) -> int:
    """1 for "at least 0", −1 for "at most 0", and 0 for "not known"."""
    sample = prover.sampler.number(term)
    signs = (-1, 1) if sample < 0 else (1, -1)
    return next((s for s in signs if is_nonnegative(prover, times(s, term))), 0)


def reduced(
    prover: Prover, term: Term, equations: Sequence[Step]
) -> tuple[Polynomial, list[Division], Grounds]:
    """What the laws leave of the term, and the steps that they rest on."""

    def signs(inner: Term, sign: str) -> list[Grounds] | None:
        found = attempt(grounds, prover, inner, sign)
        return None if found is None else [found]

    allowed = prover.budget.part(_MOST_FOR_DIVIDING)

    def charge(dividend: Polynomial) -> None:
        allowed.spend(_FEE_A_TERM * max(0, len(dividend) - _FREE_TERMS))
        if allowed.is_spent:
            raise NotShown("an identity is too large to multiply out")

    try:
        rest, divisions = remainder(term, [each.claim for each in equations], signs, charge)
    except Undecided as limit:
        raise NotShown(str(limit)) from None
    prover.budget.spend(2e-6 * sum(len(each.cofactor) for each in divisions))
    used: list[Step] = []
    by_claim: dict[object, Step] = {each.claim: each for each in equations}
    for ground in filter(None, (each.law.ground for each in divisions)):
        used += ground[0] if isinstance(ground, list) else [by_claim[ground]]
    return rest, divisions, tuple(used)


def slack(fact: Term) -> Term:
    low, high = fact.arguments
    return high if low is ZERO else high - low


def by_gap(
    prover: Prover, claim: Term, *parts: tuple[Operand, Step], using: Sequence[Step] = ()
) -> Step:
    """An inequality, as multiples of others and a rest that is plainly not negative.

    An equation among the parts counts from left to right, or with a negated factor the other way.
    `using` has equations that replace atoms.
    """
    gaps, cited = list[Term](), [step for _, step in parts]
    for given, step in parts:
        factor, gap = of_sort(given, "real"), slack(step.claim)
        if step.claim.head == "equal" and factor.head == "neg":
            factor, gap = factor.arguments[0], step.claim.arguments[0] - step.claim.arguments[1]
        cited += grounds(prover, factor, NONNEGATIVE)
        gaps.append(gap if factor is ONE else factor * gap)
    is_met = any(step.claim.head == "less" and factor == 1 for factor, step in parts)
    sign = POSITIVE if claim.head == "less" and not is_met else NONNEGATIVE
    rest, more = _plain_form(
        prover, slack(claim) - _total(gaps) if gaps else slack(claim), sign, using
    )
    gap = _total([*gaps, rest] if rest is not ZERO else gaps)
    return prover.leaf(ARITHMETIC, [*cited, *more], claim=claim, gap=gap)


def _total(parts: list[Term]) -> Term:
    half = len(parts) // 2
    return _total(parts[:half]) + _total(parts[half:]) if half else parts[0] if parts else ZERO


class Limit(NamedTuple):
    """An atom is the value plus or minus the slack of a fact."""

    value: Term
    direction: int
    fact: Step


def _plain_form(
    prover: Prover, term: Term, sign: str, using: Sequence[Step], rounds: int = 2
) -> tuple[Term, Grounds]:
    """An equal term whose sign shows in its shape."""
    has_choice = any(each.head in ("minimum", "maximum") for each in atoms_of(term))
    if found := has_choice and _by_groups(prover, *_in_squares(polynomial(term), term), sign):
        return found
    rest, divisions, used = reduced(prover, term, using)
    if not rest and sign == NONNEGATIVE:
        return ZERO, used
    scales = [each.law.scale for each in divisions if each.law.scale is not ONE]
    used += tuple(step for each in scales for step in grounds(prover, each, POSITIVE))
    even, bases = _in_squares(rest, term)
    if found := _by_limits(prover, even, bases, sign) or _by_groups(prover, even, bases, sign):
        return found[0] / times(*scales) if scales else found[0], (*used, *found[1])
    roots = [each for each in arithmetic.degrees(rest) if each.head in ("sqrt", "power")]
    may_relate = len(roots) > 1 or any(rational(each.arguments[0]) == 1 for each in roots)
    if rounds and may_relate and (more := prover.relate(prover, rest, using)):
        return _plain_form(prover, term, sign, [*using, *more], rounds - 1)
    raise NotShown("an inequality was not shown")


def _by_limits(
    prover: Prover, whole: Polynomial, bases: dict[Term, Term], sign: str
) -> tuple[Term, Grounds] | None:
    for form, slacks in islice(_substituted(prover, whole, {}, frozenset()), _MOST_SUBSTITUTIONS):
        if (found := _signs_of_terms(prover, form, slacks, sign)) is not None:
            return _sum_of_products(
                form, bases | {k: slack(v.claim) for k, v in slacks.items()}
            ), found
    return None


def _by_groups(
    prover: Prover, whole: Polynomial, bases: dict[Term, Term], sign: str
) -> tuple[Term, Grounds] | None:
    """The least of two moduli is compared with one in the weights, the other in the intercept."""
    groups: dict[Monomial, dict[Monomial, Fraction | int]] = {}
    for monomial, c in whole.items():
        varies = frozenset(
            each for each in monomial if each[0] in bases or not is_constant(each[0])
        )
        groups.setdefault(varies, {})[monomial] = c
    has_choice = any(each.head in ("minimum", "maximum") for each in arithmetic.degrees(whole))
    if sign != NONNEGATIVE or len(groups) < 2 or not has_choice:
        return None
    found = [each for group in groups.values() if (each := _by_limits(prover, group, bases, sign))]
    if len(found) < len(groups):
        return None
    return _total([term for term, _ in found]), tuple(step for _, steps in found for step in steps)


def _in_squares(form: Polynomial, term: Term) -> tuple[Polynomial, dict[Term, Term]]:
    """With a symbol for each squared b − b′ or x·w + b, in which the form is then even."""
    bases: dict[Term, Term] = {}
    for base in (each.arguments[0] for each in subterms(term) if each.head == "pow" and form):
        if base.head in ("add", "sub") and (atom := base.arguments[0]).head in ("sum", "offset"):
            symbol = leaf("symbol", f"[base {len(bases)}]")
            powers = arithmetic.by_power(form, atom).items()
            new = arithmetic.total(
                {},
                *(
                    arithmetic.product(c, polynomial((symbol - base + atom) ** k))
                    for k, c in powers
                ),
            )
            if not any(k % 2 for k in arithmetic.by_power(new, symbol)):
                form, bases[symbol] = new, base
    return form, bases


def _sum_of_products(form: Polynomial, slacks: dict[Term, Term]) -> Term:
    products = (replaced(from_polynomial({monomial: c}), slacks) for monomial, c in form.items())
    return _total(sorted(products, key=lambda each: each.digest))


def _signs_of_terms(
    prover: Prover, form: Polynomial, slacks: dict[Term, Step], sign: str
) -> Grounds | None:
    def of_factor(atom: Term, wanted: str) -> Grounds | None:
        if atom not in slacks:
            return attempt(_of_factor, prover, atom, wanted)
        return (
            (slacks[atom],) if wanted == NONNEGATIVE or slacks[atom].claim.head == "less" else None
        )

    if any(c < 0 for c in form.values()):
        return None
    odd = {atom for monomial in form for atom, exponent in monomial if exponent % 2}
    found = [of_factor(atom, NONNEGATIVE) for atom in sorted(odd, key=lambda each: each.digest)]
    if sign == POSITIVE:
        monomials = sorted(
            (sorted((a for a, _ in m), key=lambda a: a.digest) for m in form),
            key=lambda m: [a.digest for a in m],
        )
        options = ([of_factor(atom, POSITIVE) for atom in each] for each in monomials)
        found += next((each for each in options if None not in each), [None])
    return None if None in found else tuple(step for each in found for step in each or ())


def _of_factor(prover: Prover, atom: Term, sign: str) -> Grounds:
    """An atom with no shape and no rule has its sign from a limit, which is tried in its turn."""
    if atom.arguments and atom.head not in ("y", "x", "position", "entry", "weight", "offset"):
        return grounds(prover, atom, sign)
    if fact := prover.context.signs.get((atom, sign)) or prover.recall(claim_of(atom, sign)):
        return (fact,)
    for value, direction, fact in limits(prover, atom):
        if direction > 0 and attempt(grounds, prover, value, sign) is not None:
            is_strict = sign == POSITIVE
            gap, more = slack(fact.claim) + value, grounds(prover, value, sign)
            claim = less(0, atom) if is_strict else at_most(0, atom)
            return (prover.leaf(ARITHMETIC, [fact, *more], claim=claim, gap=gap),)
    raise NotShown("a sign is not known")


def _substituted(
    prover: Prover, form: Polynomial, slacks: dict[Term, Step], kept: frozenset[Term]
) -> Iterator[tuple[Polynomial, dict[Term, Step]]]:
    """Each way to replace atoms by their limits and their distances from them."""
    yield form, slacks
    if len(form) > _MOST_TERMS:
        return
    negative = {atom for monomial, c in form.items() if c < 0 for atom, _ in monomial}
    atoms = [a for a in arithmetic.degrees(form) if a not in kept and a not in slacks]
    for place, atom in enumerate(atoms):
        useful = [
            each
            for each in limits(prover, atom)
            if (each.value is not ZERO or each.direction < 0)
            and (each.direction > 0 or atom in negative)
        ]
        for new, more in _replacements(form, atom, useful, limits(prover, atom), len(slacks)):
            yield from _substituted(prover, new, slacks | more, kept | {*atoms[: place + 1]})


def _replacements(
    form: Polynomial, atom: Term, useful: list[Limit], known: list[Limit], count: int
) -> Iterator[tuple[Polynomial, dict[Term, Step]]]:
    first, second = (leaf("symbol", f"[slack {count + k}]") for k in (0, 1))
    powers = arithmetic.by_power(form, atom)

    def with_value(value: Term, one: Term = ONE) -> Polynomial:
        parts = (
            arithmetic.product(c, polynomial(value**k * one ** (max(powers) - k)))
            for k, c in powers.items()
        )
        return arithmetic.total({}, *parts)

    ends = {each.direction: each for each in known if rational(each.value) is not None}
    if useful and len(ends) == 2 and (width := rational(ends[-1].value - ends[1].value)):
        # In Bernstein's basis on the interval
        value = (ends[1].value * second + ends[-1].value * first) / Fraction(width)
        yield (
            with_value(value, (first + second) / width),
            {first: ends[1].fact, second: ends[-1].fact},
        )
        useful = [each for each in useful if each not in ends.values()]
    for each in useful:
        yield with_value(plus(each.value, times(each.direction, first))), {first: each.fact}


@remembered
def limits(prover: Prover, atom: Term) -> list[Limit]:
    found = []
    for fact in (*prover.context.facts, *(attempt(_laws, prover, atom) or ())):
        if fact.claim.head in ("at_most", "less") and atom in fact.claim.arguments:
            low, high = fact.claim.arguments
            value, direction = (low, 1) if high is atom else (high, -1)
            if atom not in atoms_of(value) and (
                not is_atom(value) or value.head != "abs" or direction < 0
            ):
                found.append(Limit(value, direction, fact))
    # Of two numbers on one side, the nearer serves for both.
    found.sort(key=lambda each: -each.direction * (rational(each.value) or 0))
    numeric = {e.direction: e for e in reversed(found) if rational(e.value) is not None}
    return [each for each in found if rational(each.value) is None or each in numeric.values()]


def _laws(prover: Prover, atom: Term) -> list[Step]:
    """The inequalities that any such atom meets."""

    def both(step: Step) -> list[Step]:
        return [prover.by("first", step), prover.by("second", step)]

    itself = at_most(atom, atom)
    match atom.head:
        case "maximum" | "minimum" | "abs":
            rule = {"maximum": "below_maximum", "minimum": "above_minimum", "abs": "between_size"}
            found = both(
                prover.by(rule[atom.head], prover.leaf(ARITHMETIC, (), claim=itself, gap=ZERO))
            )
            if atom.head != "abs":
                return found
            return [found[0], by_gap(prover, at_most(-atom.arguments[0], atom), (1, found[1]))]
        case "ceil":
            return both(prover.by("ceil_between", a=atom.arguments[0]))
        case "position":
            return both(prover.by("position_between", i=atom.arguments[0]))
        case "largest":
            return [prover.by("entry_below_largest", f=atom.arguments[0], i=J)]
        case "softplus":
            return [prover.by("softplus_above", a=atom.arguments[0])]
        case "log_ndtr":
            return [prover.by("log_ndtr_negative", a=atom.arguments[0])]
        case "log" if has(atom, "exp"):
            return [
                _below_log(prover, e, atom) for e in atoms_of(atom.arguments[0]) if e.head == "exp"
            ]
    return []


def _below_log(prover: Prover, exponential: Term, atom: Term) -> Step:
    """a ≤ log(exp(a) + …)."""
    rises = prover.by("larger_log", by_gap(prover, at_most(exponential, *atom.arguments)))
    undone = prover.by("log_of_exp", a=exponential.arguments[0], b=exponential)
    return by_gap(prover, at_most(exponential.arguments[0], atom), (1, rises), using=[undone])
