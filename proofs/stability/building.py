"""Building terms and taking them apart. Nothing here proves anything."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, reduce

from proofs.stability.checker.bounds.arithmetic import Polynomial, is_atom, polynomial, rational
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.terms import (
    Operand,
    Term,
    make,
    number,
    of_sort,
    substitute,
    subterms,
)

ZERO, ONE, T = number(0), number(1), make("t")
BINDERS = ("sum", "largest", "following", "descending", "total")
OPAQUE = (*BINDERS, "weight", "offset", "norm", "rows", "x", "y", "entry", "position")
_FIXED = {"symbol", "n", "m", "steps", "t"}
Combination = dict[Term, Term]  # each part with its coefficient. The part 1 has the constant.


def plus(*parts: Operand) -> Term:
    terms = [of_sort(each, "real") for each in parts]
    offset = sum((value for each in terms if (value := rational(each))), Fraction(0))
    kept = [each for each in terms if rational(each) is None] + ([number(offset)] if offset else [])
    return reduce(_added, kept) if kept else ZERO


def _added(left: Term, right: Term) -> Term:
    if (value := rational(right)) is not None and value < 0:
        return left - -value
    return left - right.arguments[0] if right.head == "neg" else left + right


def times(*factors: Operand) -> Term:
    terms, scale = list[Term](), Fraction(1)
    for each in (of_sort(factor, "real") for factor in factors):
        if each.head == "neg":
            each, scale = each.arguments[0], -scale
        if (value := rational(each)) is None:
            terms.append(each)
        else:
            scale *= value
    if not terms or not scale:
        return number(scale)
    product = reduce(Term.__mul__, [number(abs(scale)), *terms] if abs(scale) != 1 else terms)
    return -product if scale < 0 else product


def over(above: Operand, below: Operand) -> Term:
    above, below = of_sort(above, "real"), of_sort(below, "real")
    if divisor := rational(below):
        return times(1 / divisor, above)
    return ZERO if rational(above) == 0 else ONE if above is below else above / below


def root(base: Term, exponent: Fraction) -> Term:
    """To a power above 0."""
    if rational(base) in (0, 1) or exponent == 1:
        return base
    if exponent.denominator == 1:
        return base ** int(exponent)
    return make("sqrt", base) if exponent == Fraction(1, 2) else make("power", base, exponent)


def sqrt(base: Term) -> Term:
    return root(base, Fraction(1, 2))


def as_power(term: Term) -> tuple[Term, Fraction]:
    match term.head, term.arguments:
        case "sqrt", (base,):
            return base, Fraction(1, 2)
        case "pow", (base, exponent):
            return base, Fraction(exponent.value)
        case "power", (base, exponent) if e := rational(exponent):
            return base, e
    return term, Fraction(1)


def size_of(term: Term) -> Term:
    return make("abs", term)


def of_p(function: Term, value: Operand) -> Term:
    return substitute(function, {"p": of_sort(value, "real")})


@lru_cache(1 << 14)
def unknowns(term: Term) -> frozenset[Term]:
    """The parts that are numbers in their own right: symbols, variables, coordinates and sums."""
    if term.head in OPAQUE or not term.arguments:
        return frozenset({term} if term.sort == "real" and term.head != "number" else ())
    return frozenset[Term]().union(*map(unknowns, term.arguments))


def is_constant(term: Term) -> bool:
    """Whether it is a formula in n, m and the parameters."""
    return all(each.head in _FIXED for each in unknowns(term))


def has(term: Term, *heads: str) -> bool:
    return any(each.head in heads for each in subterms(term))


def replaced(term: Term, changes: Mapping[Term, Term]) -> Term:
    """The outermost parts first. It pays no heed to binders."""

    @cache
    def visit(each: Term) -> Term:
        if each in changes or not each.arguments:
            return changes.get(each, each)
        return make(each.head, *map(visit, each.arguments))

    return visit(term)


def slots(term: Term) -> list[Term]:
    """Its arguments that are numbers, and the sides of the comparisons in its conditions."""
    nested = (
        [each] if each.sort == "real" else slots(each)
        for each in term.arguments
        if each.sort in ("real", "truth")
    )
    return [each for listed in nested for each in listed]


def with_slots(term: Term, values: Sequence[Term] | Iterator[Term]) -> Term:
    stream = iter(values)

    def filled(each: Term) -> Term:
        return (
            next(stream)
            if each.sort == "real"
            else with_slots(each, stream)
            if each.sort == "truth"
            else each
        )

    return make(term.head, *[filled(each) for each in term.arguments])


def folded(term: Term) -> Term:
    """Without the terms that are 0 and the factors that are 1."""

    @cache
    def visit(each: Term) -> Term:
        if not each.arguments or each.head in OPAQUE:
            return each
        parts = list(map(visit, each.arguments))
        match each.head, parts:
            case "add" | "sub", [left, right]:
                return plus(left, right if each.head == "add" else times(-1, right))
            case "mul" | "neg", _:
                return times(*parts, -1 if each.head == "neg" else 1)
            case "div", [above, below]:
                return over(above, below)
        whole = make(each.head, *parts)
        return whole if (value := rational(whole)) is None else number(value)

    return visit(term)


def by_cases(term: Term, variable: str, splits: int = 4) -> Term:
    """A comparison that serves as a number jumps, where the whole may not. So it is split on."""
    forks = (each for each in subterms(term) if each.head == "where" and variable in each.free)
    indicator = next((e for e in forks if e.arguments[1:] == (ONE, ZERO) and e is not term), None)
    if indicator is None or not splits:
        return term
    condition, opposites = indicator.arguments[0], {"less": "at_most", "at_most": "less"}

    def branch(value: int) -> Term:
        changes = {indicator: number(value)}
        if opposite := opposites.get(condition.head):
            changes[make("where", make(opposite, *condition.arguments[::-1]), 1, 0)] = number(
                1 - value
            )
        return by_cases(folded(replaced(term, changes)), variable, splits - 1)

    return make("where", condition, branch(1), branch(0))


def combination(term: Term, variable: str = "u", whole: Iterable[Term] = ()) -> Combination:
    """The term as a sum of multiples of parts that vary. Those in `whole` are not taken apart."""
    found: dict[Term, list[Term]] = {}
    kept = set(whole)

    def visit(each: Term, factor: Term) -> None:
        inner = (
            None if variable not in each.free or each in kept else _summands(each, variable, factor)
        )
        if inner:
            for part, share in inner:
                visit(part, share)
        elif variable in each.free:
            found.setdefault(each, []).append(factor)
        else:
            found.setdefault(ONE, []).append(times(factor, each))

    visit(term, ONE)
    totals = {part: _collected(factors) for part, factors in found.items()}
    return {part: factor for part, factor in totals.items() if factor is not ZERO}


def _collected(factors: list[Term]) -> Term:
    total = plus(*factors)
    if len(factors) < 2:
        return total
    # To `polynomial`, 1/m and −1/m are unrelated, so a divisor becomes a factor of its own.
    products = (reduce(Term.__mul__, factors_of(each), ONE) for each in factors)
    cancels = not polynomial(reduce(Term.__add__, products))
    return ZERO if cancels else from_polynomial(polynomial(total))


def _summands(term: Term, variable: str, factor: Term) -> list[tuple[Term, Term]]:
    match term.head, term.arguments:
        case "add" | "sub", (left, right):
            return [(left, factor), (right, factor if term.head == "add" else times(-1, factor))]
        case "neg", (inner,):
            return [(inner, times(-1, factor))]
        case "mul", (left, right) if variable not in left.free & right.free:
            inner, fixed = (left, right) if variable in left.free else (right, left)
            return [(inner, times(factor, fixed))]
        case "div", (above, below) if variable not in below.free:
            return [(above, over(factor, below))]
        case "div", (above, below) if variable not in above.free and above is not ONE:
            return [(ONE / below, times(factor, above))]
    return []


def joined_terms(parts: Combination) -> Term:
    return plus(*(times(factor, part) for part, factor in parts.items()))


def varying(parts: Combination) -> Combination:
    return {part: factor for part, factor in parts.items() if part is not ONE}


def factors_of(term: Term) -> list[Term]:
    """A divisor d is the factor 1/d."""
    match term.head, term.arguments:
        case "mul", (left, right):
            return [*factors_of(left), *factors_of(right)]
        case "neg", (inner,):
            return [number(-1), *factors_of(inner)]
        case "div", (above, below):
            return [*factors_of(above), *(over(1, each) for each in factors_of(below))]
    return [] if term is ONE else [term]


def from_polynomial(whole: Polynomial) -> Term:
    def order(pair: tuple[Term, int]) -> tuple[int, int]:
        return pair[0].digest, pair[1]

    monomials = sorted(whole, key=lambda each: (whole[each] < 0, sorted(map(order, each))))
    return plus(
        *(
            times(whole[each], *(root(atom, Fraction(k)) for atom, k in sorted(each, key=order)))
            for each in monomials
        )
    )


def atoms_of(term: Term, stop: Callable[[Term], bool] = is_atom) -> list[Term]:
    """The outermost ones, in order."""
    if stop(term):
        return [term]
    inner = (
        atom for each in term.arguments if each.sort == "real" for atom in atoms_of(each, stop)
    )
    return list(dict.fromkeys(inner))


def in_order(goals: Iterable[Step]) -> list[Step]:
    """Each step once, after its premises."""
    ordered: dict[Step, None] = {}
    pending = [(each, False) for each in reversed(list(goals))]
    while pending:
        step, is_ready = pending.pop()
        if is_ready:
            ordered.setdefault(step)
        elif step not in ordered:
            pending += [(step, True), *((each, False) for each in reversed(step.premises))]
    return list(ordered)
