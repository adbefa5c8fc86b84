"""Rewrites a formula into the shapes that the rules expect, and proves it equal."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import sympy

from proofs.stability.building import (
    ONE,
    ZERO,
    as_power,
    combination,
    factors_of,
    folded,
    from_polynomial,
    has,
    is_constant,
    joined_terms,
    over,
    root,
    size_of,
    times,
    varying,
)
from proofs.stability.checker.bounds.arithmetic import polynomial, rational
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import N, added, equal
from proofs.stability.checker.bounds.terms import Term, make, substitute
from proofs.stability.checker.numbers import Expression, factored
from proofs.stability.search.bounds import logic
from proofs.stability.search.bounds.convexity import is_affine
from proofs.stability.search.bounds.identities import Shields, chained, identity, rewritten, tidy
from proofs.stability.search.bounds.prover import Prover, attempt, lemma, right_of
from proofs.stability.search.bounds.signs import is_nonnegative, is_positive, sign_of
from proofs.stability.search.bounds.sizes import exponentials

_PASSES = 4


@lemma
def simplified(prover: Prover, term: Term) -> Step:
    step = identity(prover, term, term)
    for _ in range(_PASSES):
        more = rewritten(prover, right_of(step), lambda each: attempt(_simpler, prover, each))
        if more is None:
            break
        step = more if right_of(step) is term else chained(prover, step, more)
    return step


def factor_and_growth(prover: Prover, coefficient: Term) -> list[tuple[Term, Term]]:
    """It as a sum of products of a factor that is free of n, and a function of n."""
    if "n" not in coefficient.free:
        return [(coefficient, ONE)]
    shields = Shields(prover)
    whole = shields.expression(coefficient)
    with_n = [symbol for symbol, term in shields.terms.items() if "n" in term.free]
    by_growth: dict[Expression, Expression] = {}
    for part in sympy.Add.make_args(sympy.expand(whole)):
        factor, growth = factored(part).as_independent(*with_n, as_Add=False)
        by_growth[growth] = by_growth.get(growth, 0) + factor
    return [(shields.term(factored(c)), shields.term(g)) for g, c in by_growth.items() if c != 0]


def growth_of(prover: Prover, coefficient: Term) -> tuple[Term, Term]:
    """It as one such product."""
    if "n" not in coefficient.free:
        return coefficient, ONE
    shields = Shields(prover)
    whole = factored(shields.expression(coefficient))
    with_n = [symbol for symbol, term in shields.terms.items() if "n" in term.free]
    factor, growth = whole.as_independent(*with_n, as_Add=False)
    return shields.term(factor), shields.term(growth)


def _simpler(prover: Prover, term: Term) -> Step | None:
    if "u" not in term.free:
        return None
    match term.head:
        case "mul":
            new = _with_powers(term)
        case "pow" | "power" | "sqrt":
            return _of_power(prover, term)
        case "abs" | "sum" | "total":
            return _with_factor_outside(prover, term)
        case "div" if term.arguments[1].head == "exp":
            (inner,) = term.arguments[1].arguments
            law = prover.by("exp_of_negative", a=inner, b=times(-1, inner))
            plain = identity(prover, term, term.arguments[0] * law.claim.arguments[0])
            return chained(
                prover,
                plain,
                identity(prover, right_of(plain), times(term.arguments[0], right_of(law)), law),
            )
        case "log":
            return _of_logarithm(prover, term)
        case "where":
            return _without_guard(prover, term)
        case _:
            return None
    return None if new is term else identity(prover, term, new)


def _with_powers(product: Term) -> Term:
    """x·x is x²."""
    factors = factors_of(product)
    fixed, counts = (
        [each for each in factors if "u" not in each.free],
        defaultdict[Term, Fraction](Fraction),
    )
    for base, exponent in (as_power(each) for each in factors if "u" in each.free):
        for known in counts:
            if exponent.denominator == 1 and (
                not polynomial(known + base) or not polynomial(known - base)
            ):
                fixed += [times(-1)] if exponent % 2 and not polynomial(known + base) else []
                base = known
        counts[base] += exponent
    if len(counts) == sum("u" in each.free for each in factors):
        return product
    return times(*fixed, *(root(base, exponent) for base, exponent in counts.items()))


def _common_factor(prover: Prover, term: Term) -> tuple[Term, Term]:
    """A constant and the rest. Of a sum of several terms, only a function of n is taken out."""
    parts = combination(term)
    if len(parts) == 1 and is_constant(factor := next(iter(parts.values()))):
        return factor, next(iter(parts))
    if "n" not in term.free or not varying(parts):
        return ONE, term
    growth = growth_of(prover, next(iter(varying(parts).values())))[1]
    rest = {part: tidy(prover, over(factor, growth)) for part, factor in parts.items()}
    return (
        (ONE, term)
        if any("n" in each.free for each in rest.values())
        else (growth, joined_terms(rest))
    )


def _of_power(prover: Prover, term: Term) -> Step | None:
    base, exponent = as_power(term)
    if base.head == "exp" and exponent > 0:
        step = prover.by(
            "power_of_exp", a=base.arguments[0], e=exponent, b=times(exponent, *base.arguments)
        )
        return chained(prover, identity(prover, term, step.claim.arguments[0]), step)
    factor, base = _common_factor(prover, base)
    if exponent.denominator > 1 and not is_nonnegative(prover, factor):
        return None
    inner, own = as_power(base)
    if own != 1:
        base, exponent_of_base = (
            size_of(inner) if own % 2 == 0 and exponent.denominator > 1 else inner,
            own * exponent,
        )
    else:
        exponent_of_base = exponent
    if base.head == "abs" and exponent_of_base % 2 == 0:
        base = base.arguments[0]
    if exponent <= 0 or (factor is ONE and (base, exponent_of_base) == as_power(term)):
        return None
    return identity(
        prover, term, times(folded(root(factor, exponent)), root(base, exponent_of_base))
    )


def _with_factor_outside(prover: Prover, term: Term) -> Step | None:
    body = term.arguments[-1]
    if term.head == "sum" and has(body, "x") and (step := _as_product(prover, term)):
        return step
    factor, rest = _common_factor(prover, body)
    if factor is ONE or (term.head != "abs" and "n" not in factor.free):
        return None
    if term.head == "abs":
        return prover.by("abs_scaled", c=times(sign_of(prover, factor), factor), b=body, a=rest)
    rows = [prover.rows_of(term.arguments[0])] if term.head == "total" else []
    return prover.by(f"{term.head}_scaled", *rows, f=body, c=factor, g=rest)


def _as_product(prover: Prover, term: Term) -> Step | None:
    """A multiple of X@w, however its factors were written."""
    setting, (body,) = prover.setting, term.arguments
    products = [each for task in range(len(setting.labels)) for each in setting.products(task)]
    for product in () if term in products else products:
        ((wanted, _),) = polynomial(product.arguments[0]).items()
        if all(wanted <= monomial for monomial in polynomial(body)):
            factor = from_polynomial({each - wanted: c for each, c in polynomial(body).items()})
            if "j" not in factor.free:
                step = prover.by("sum_scaled", f=body, c=factor, g=product.arguments[0])
                return chained(
                    prover, step, identity(prover, right_of(step), times(factor, product))
                )
    return None


def _of_logarithm(prover: Prover, term: Term) -> Step | None:
    (inner,) = term.arguments
    if inner.head == "exp":
        return prover.by("log_of_exp", a=inner.arguments[0], b=inner)
    if inner.head == "add" and inner.arguments[0] is ONE and inner.arguments[1].head == "exp":
        meaning = prover.by("softplus_meaning", a=inner.arguments[1].arguments[0])
        return identity(prover, term, meaning.claim.arguments[0], meaning)
    if (
        inner.head in ("mul", "div")
        and has(inner, "exp")
        and all(is_positive(prover, e) for e in inner.arguments)
    ):
        first, second = inner.arguments
        if inner.head == "mul":
            return prover.by("log_of_product", a=first, b=second, c=inner)
        step = prover.by("log_of_product", a=inner, b=second, c=first)
        return identity(prover, term, make("log", first) - make("log", second), step)
    return _of_picked(prover, term) or _without_shift(prover, term)


def _of_picked(prover: Prover, term: Term) -> Step | None:
    """The log of the class's own entry, among exponentials."""
    if not logic.has_classes(prover, term):
        return None
    cases = logic.cases_of(prover, term.arguments[0])
    if any(each.head != "exp" for each in cases):
        return None
    plain = added(
        y * each.arguments[0] for y, each in zip(prover.setting.labels, cases, strict=True)
    )

    def case(own: int, known: Sequence[Step]) -> Step:
        undone = prover.by("log_of_exp", identity(prover, term.arguments[0], cases[own], *known))
        return identity(prover, term, plain, undone, *known)

    return logic.in_each_class(prover, equal(term, plain), case)


def _without_shift(prover: Prover, term: Term) -> Step | None:
    """log Σ exp(p − max p) is log Σ exp(p) − max p."""
    if not (parts := exponentials(term)):
        return None
    shifts = [
        {k: c for k, c in combination(each.arguments[0]).items() if not is_affine(k)}
        for each in parts
    ]
    if not shifts[0] or any(each != shifts[0] for each in shifts):
        return None
    shift = joined_terms(shifts[0])
    rests = [joined_terms(combination(each.arguments[0] - shift)) for each in parts]
    laws = [
        prover.by("exp_of_sum", a=rest, b=shift, c=each.arguments[0])
        for rest, each in zip(rests, parts, strict=True)
    ]
    plain, factor = added(make("exp", each) for each in rests), make("exp", shift)
    product = prover.by(
        "log_of_product", None, None, identity(prover, term.arguments[0], plain * factor, *laws)
    )
    return identity(
        prover,
        term,
        make("log", plain) + shift,
        product,
        prover.by("log_of_exp", a=shift, b=factor),
    )


def _without_guard(prover: Prover, term: Term) -> Step | None:
    """Where x is 0, so is x·f. And a choice between a term and 0 is a multiple of the term."""
    condition, taken, other = term.arguments
    if (
        condition.head == "equal"
        and rational(taken) == 0
        and condition.arguments[0] in factors_of(other)
    ):
        return prover.show(equal(term, other))
    if (
        "u" not in condition.free
        and other is ZERO
        and not has(condition, "m")
        and not has(taken, "div", "log")
    ):
        return prover.show(equal(term, make("where", condition, 1, 0) * taken))
    return None


def at_one(term: Term) -> Term:
    return folded(substitute(term, {N.head: ONE}))
