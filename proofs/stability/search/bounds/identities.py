"""Equations that exact arithmetic can check, once equal atoms have been shown to be equal."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations

import sympy

from proofs.stability.building import (
    BINDERS,
    ONE,
    OPAQUE,
    ZERO,
    as_power,
    atoms_of,
    folded,
    size_of,
    slots,
    times,
    with_slots,
)
from proofs.stability.checker.bounds.arithmetic import (
    Polynomial,
    degrees,
    is_atom,
    polynomial,
    rational,
)
from proofs.stability.checker.bounds.certificate import ARITHMETIC
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import equal, power
from proofs.stability.checker.bounds.terms import Term, make, number, subterms
from proofs.stability.checker.numbers import Expression, NotShown, has_few_symbols
from proofs.stability.search.bounds.prover import Prover, attempt, lemma, right_of
from proofs.stability.search.bounds.signs import is_nonnegative, is_positive, reduced, signed
from proofs.stability.symbols import to_sympy, to_term

HOLE = make("hole")
_ROUNDS, _HIGHEST_ROOT = 5, 64
Rewrite = Callable[[Term], Step | None]


def identity(prover: Prover, left: Term, right: Term, *using: Step) -> Step:
    """`using` has equations that replace atoms."""
    return prover.recall(equal(left, right)) or _identity(prover, left, right, using)


@lemma
def _identity(prover: Prover, left: Term, right: Term, using: tuple[Step, ...]) -> Step:
    equations = list(using)
    for _ in range(_ROUNDS if left is not right else 0):
        rest, _, used = reduced(prover, right - left, equations)
        if not rest:
            return prover.leaf(ARITHMETIC, used, claim=equal(left, right))
        if not using and not prover.sampler.may_be_equal(left, right):
            break
        if not (found := relations(prover, rest, equations)):
            break
        equations += found
    if left is right:
        return prover.leaf(ARITHMETIC, (), claim=equal(left, right))
    raise NotShown("two terms were not shown to be equal")


def relations(prover: Prover, rest: Polynomial, known: Sequence[Step]) -> list[Step]:
    """Further equations for the atoms of a polynomial, none of which undoes a known one."""
    atoms, replaced = list(degrees(rest)), {each.claim.arguments[0] for each in known}
    found = list(_multiples(prover, atoms)) or list(_roots_in_common(prover, atoms))
    return [each for each in found if replaced.isdisjoint(subterms(right_of(each)))]


def _multiples(prover: Prover, atoms: list[Term]) -> Iterator[Step]:
    """Each replaces an atom by a number, or by a multiple of a later one."""
    done = set()
    for atom in atoms:
        if step := attempt(_evaluated, prover, atom):
            done.add(atom)
            yield step
    for atom, other in combinations(atoms, 2):
        is_like = atom.head == other.head and atom not in done and bool(slots(atom))
        ratio = prover.sampler.ratio(atom, other) if is_like else None
        if ratio and (
            step := attempt(_multiple, prover, atom, other, Fraction(ratio).limit_denominator(1000))
        ):
            done.add(atom)
            yield step


def _evaluated(prover: Prover, atom: Term) -> Step | None:
    match atom.head, atom.arguments:
        case "exp", (inner,) if prover.sampler.may_be_equal(inner, ZERO):
            return prover.by("exp_of_zero", identity(prover, inner, ZERO))
        case "log", (inner,) if prover.sampler.may_be_equal(inner, ONE):
            unit = prover.by("exp_of_zero", a=0)
            return prover.by("log_of_exp", identity(prover, inner, make("exp", 0), unit))
        case "abs", (inner,) if is_nonnegative(prover, inner):
            return prover.by("abs_of_nonnegative", signed(prover, inner))
    return None


def _multiple(prover: Prover, atom: Term, other: Term, ratio: Fraction) -> Step:
    """atom = ratio·other."""
    if ratio == 1 and (step := attempt(congruent, prover, atom, other)):
        return step
    goal, (inner, *_), (second, *_) = equal(atom, number(ratio) * other), slots(atom), slots(other)
    match atom.head:
        case "abs":
            return prover.by("abs_scaled", goal=goal)
        case "huber" if atom.arguments[1] is other.arguments[1]:
            return prover.by("huber_even", goal=equal(atom, other))
        case "sum" | "following" if atom.arguments[1:] == other.arguments[1:]:
            return prover.by(
                f"{atom.head}_scaled",
                lambda: identity(prover, inner, number(ratio) * second),
                goal=goal,
            )
    raise NotShown("two atoms were not shown to be equal")


def congruent(prover: Prover, left: Term, right: Term, known: Sequence[Step | None] = ()) -> Step:
    """Two atoms with one head and equal arguments. `known` may have the arguments' equations."""
    old, new = slots(left), slots(right)
    if len(old) != len(new) or with_slots(left, new) is not right:
        raise NotShown("two atoms differ")
    if left.head in BINDERS:
        return _same_entries(prover, left, right, known[0] if known else None)
    steps = []
    for place, (before, after) in enumerate(zip(old, new, strict=True)):
        if before is not after:
            same = (known[place] if known else None) or identity(prover, before, after)
            around = with_slots(left, [*new[:place], HOLE, *old[place + 1 :]])
            steps.append(prover.by("congruence", same, f=around))
    return chained(prover, *steps)


def _same_entries(prover: Prover, left: Term, right: Term, known: Step | None) -> Step:
    (old,), (new,), goal = slots(left), slots(right), equal(left, right)
    with prover.inside(left):
        same = known or identity(prover, old, new)
        if left.head == "following":
            step = prover.by(
                "following_scaled",
                identity(prover, old, ONE * new, same)
                if is_atom(old)
                else chained(prover, same, identity(prover, new, ONE * new)),
                i=left.arguments[1],
            )
            return identity(prover, left, right, step)
    rows = [prover.rows_of(left.arguments[0])] if left.head == "total" else []
    return prover.by(f"{left.head}_same", *rows, same, goal=goal)


def chained(prover: Prover, first: Step, *others: Step) -> Step:
    """From a = b and b = c, a = c."""
    for step in others:
        first = prover.by("rewriting", step, first, P=equal(first.claim.arguments[0], HOLE))
    return first


def flipped(prover: Prover, step: Step) -> Step:
    left = step.claim.arguments[0]
    return prover.by("rewriting", step, identity(prover, left, left), P=equal(HOLE, left))


def rewritten(prover: Prover, term: Term, rewrite: Rewrite) -> Step | None:
    """That the term equals its rewritten form, from the leaves up. None if nothing changes."""
    done: dict[tuple[Term, object], Step | None] = {}

    def visit(each: Term) -> Step | None:
        key = each, prover.context
        if key not in done:
            inner = _with_parts(prover, each, visit)
            outer = rewrite(right_of(inner) if inner else each)
            step = chained(prover, inner, outer) if inner and outer else inner or outer
            done[key] = step if step and right_of(step) is not each else None
        return done[key]

    return visit(term)


def _with_parts(prover: Prover, term: Term, visit: Rewrite) -> Step | None:
    if term.head in OPAQUE and term.head not in BINDERS:
        return None
    if term.head in BINDERS:
        with prover.inside(term):
            steps = [visit(each) for each in slots(term)]
    else:
        steps = [visit(each) for each in slots(term)]
    if not any(steps):
        return None
    parts = [
        right_of(step) if step else each for step, each in zip(steps, slots(term), strict=True)
    ]
    return congruent(prover, term, with_slots(term, parts), steps)


class Shields:
    """Symbols that stand for atoms, so that sympy rearranges only what `identity` can follow."""

    def __init__(self, prover: Prover) -> None:
        self.prover, self.terms = prover, dict[Expression, Term]()

    def symbol(self, atom: Term) -> Expression:
        is_plain = not atom.arguments and atom.value is not None
        name = f"{len(atom.arguments)}{atom.value if is_plain else atom.head}{atom.digest}"
        kind = "positive" if is_positive(self.prover, atom) else "real"
        if kind == "real" and is_nonnegative(self.prover, atom):
            kind = "nonnegative"
        self.terms[symbol := sympy.Symbol(name, **{kind: True})] = atom
        return symbol

    def expression(self, term: Term) -> Expression:
        return to_sympy(term, self.symbol)

    def term(self, expression: Expression) -> Term:
        return to_term(expression, self.terms.__getitem__)


@lemma
def tidied(prover: Prover, term: Term) -> Step:
    """That a constant equals a form that is easier to read."""
    plain = _tidy(prover, folded(term))
    return attempt(identity, prover, term, plain) or identity(prover, term, term)


def tidy(prover: Prover, term: Term) -> Term:
    return right_of(tidied(prover, term))


def _tidy(prover: Prover, term: Term) -> Term:
    if rational(term) is not None or not term.arguments or term.head in OPAQUE:
        return term
    shields = Shields(prover)

    def symbol(atom: Term) -> Expression:
        shows_order = atom.head == "abs" and "n" in atom.free  # as f(n) − f(n − 1) does
        if atom.arguments and atom.head not in OPAQUE and not shows_order:
            atom = with_slots(atom, [_tidy(prover, each) for each in slots(atom)])
        if (atom.head, atom.arguments) in (("exp", (ZERO,)), ("log", (ONE,))):
            return sympy.Integer(atom.head == "exp")
        return shields.symbol(atom)

    return attempt(lambda: shields.term(sympy.factor_terms(to_sympy(term, symbol)))) or term


def _roots_in_common(prover: Prover, atoms: list[Term]) -> Iterator[Step]:
    """Each root as a product of powers of one root for each factor, as √6 = √2·√3."""
    roots = {
        a: found
        for a in atoms
        if a.head in ("sqrt", "power") and (found := attempt(_factors, prover, a)) is not None
    }
    degree: dict[Term, int] = {}
    for factor, exponent in (pair for each in roots.values() for pair in each.items()):
        degree[factor] = math.lcm(degree.get(factor, 1), exponent.denominator)
    for atom, factors in roots.items():
        order = math.lcm(as_power(atom)[1].denominator, *(degree[each] for each in factors))
        parts = (
            power(power(factor, Fraction(1, degree[factor])), exponent * degree[factor])
            for factor, exponent in sorted(factors.items(), key=lambda each: each[0].digest)
        )
        target = ZERO if ZERO in factors else times(*parts)
        if atom not in atoms_of(target) and order <= _HIGHEST_ROOT:
            step = attempt(equal_by_powers, prover, atom, target, order)
            yield from [step] if step else []


def equal_by_powers(prover: Prover, left: Term, right: Term, order: int) -> Step:
    powers = identity(prover, make("power", left, order), make("power", right, order))
    return prover.by("equal_powers", signed(prover, left), signed(prover, right), None, powers)


def _factors(prover: Prover, term: Term, is_factored: bool = False) -> dict[Term, Fraction]:
    """Of the term's size, each at least 0, with its exponent."""
    found = defaultdict[Term, Fraction](Fraction)

    def include(part: Term, exponent: Fraction | int, is_factored: bool = is_factored) -> None:
        for factor, own in _factors(prover, part, is_factored).items():
            found[factor] += own * exponent

    base, exponent = as_power(term)
    if (value := rational(term)) is not None:
        primes = sympy.factorrat(
            sympy.Rational(abs(value.numerator), value.denominator), limit=1000
        )
        return {number(int(prime)): Fraction(int(count)) for prime, count in primes.items()}
    if base is not term or term.head in ("neg", "abs"):
        include(term.arguments[0], exponent)
    elif term.head in ("mul", "div"):
        include(term.arguments[0], 1)
        include(term.arguments[1], 1 if term.head == "mul" else -1)
    elif not is_atom(term) and not is_factored:
        include(_factored(prover, term), 1, True)
    else:
        signed_forms = (each for each in (term, times(-1, term)) if is_nonnegative(prover, each))
        return {next(signed_forms, size_of(term)): Fraction(1)}
    return {factor: exponent for factor, exponent in found.items() if exponent}


def _factored(prover: Prover, term: Term) -> Term:
    if not polynomial(term):
        return ZERO
    shields = Shields(prover)
    expression = shields.expression(term)
    is_small = has_few_symbols(expression)
    return shields.term(sympy.factor(expression) if is_small else sympy.factor_terms(expression))
