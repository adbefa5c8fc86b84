"""How strongly convex a sum of terms is, in each coordinate or prediction that it depends on."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    ZERO,
    Combination,
    as_power,
    combination,
    folded,
    has,
    is_constant,
    joined_terms,
    of_p,
    over,
    plus,
    root,
    size_of,
    sqrt,
    times,
    varying,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import TRUE, M, P, at_most
from proofs.stability.checker.bounds.terms import Operand, Term, make, number
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import calculus
from proofs.stability.search.bounds.changes import spread
from proofs.stability.search.bounds.constraints import weight_confined
from proofs.stability.search.bounds.convexity import (
    affine,
    as_function,
    convex,
    plainly_convex,
    squares,
)
from proofs.stability.search.bounds.identities import identity, tidy
from proofs.stability.search.bounds.lengths import coordinate_at_most
from proofs.stability.search.bounds.logic import smaller
from proofs.stability.search.bounds.prover import Prover, attempt, right_of
from proofs.stability.search.bounds.signs import by_gap, is_nonnegative, is_positive

_NOT_CONVEX = "its terms were not shown to be convex together"


class Curvature(NamedTuple):
    """The step's Q is Σ modulus·leaf², with each weight's square summed over the features."""

    step: Step
    moduli: dict[Term, Term]

    def least(self, prover: Prover, leaves: list[Term]) -> Term | None:
        """A modulus above 0 in all of these."""
        found = [self.moduli.get(each, ZERO) for each in leaves]
        return smaller(prover, *found) if all(is_positive(prover, each) for each in found) else None


class Part(NamedTuple):
    """factor·term, which is factor·function(leaf), or the sum of that over the features."""

    factor: Term
    term: Term
    function: Term


def square_of(leaf: Term) -> Term:
    return make("sum", leaf**2) if leaf.head == "weight" else leaf**2


def rate_of(step: Step) -> Term:
    """The Q of a curved function."""
    return step.claim.arguments[2]


def recurved(
    prover: Prover,
    step: Step,
    term: Term,
    rate: Term,
    *using: Step,
    domain: Term | None = None,
    because: Callable[[], Step] | None = None,
) -> Step:
    """Of an equal function, with a Q that is no larger."""
    old, _, old_rate, function = step.claim.arguments
    if (function, old_rate, domain or old) == (term, rate, old):
        return step

    def is_smaller() -> Step:
        return (
            by_gap(prover, at_most(rate, old_rate), using=using)
            if using
            else prover.show(at_most(rate, old_rate))
        )

    same = lambda: identity(prover, term, function, *using)  # noqa: E731
    return prover.by(
        "curved_same", step, same, because or is_smaller, g=term, P=rate, C=domain or old
    )


def added_up(
    prover: Prover,
    term: Term,
    parts: list[tuple[Term, Step]],
    domain: Term,
    order: Operand = 2,
) -> Step:
    """Of a sum of multiples of curved functions."""
    step = prover.by("curved_convex", convex(prover, ZERO), D=domain, e=order)
    for factor, own in parts:
        own = recurved(prover, own, right_of(own), rate_of(own), domain=domain)
        step = prover.by("curved_step", step, own, c=factor)
    return recurved(
        prover, step, term, plus(*(times(factor, rate_of(own)) for factor, own in parts))
    )


def curvature(prover: Prover, terms: Combination, is_strong: bool = True) -> Curvature:
    """Everywhere, or with an entropy on the feasible set. Unless `is_strong`, convex is enough."""
    by_leaf: dict[Term, list[Part]] = {}
    steps, moduli, rest = list[Step](), dict[Term, Term](), {ONE: terms.get(ONE, ZERO)}
    for term, factor in varying(terms).items():
        found = as_function(
            prover,
            term.arguments[0]
            if term.head == "sum" and term not in prover.setting.predictions
            else term,
        )
        if found is None or (found[1].head == "weight") != (
            term.head == "sum" and term not in prover.setting.predictions
        ):
            rest[term] = factor
        elif has(term, "entr"):
            step, modulus = _of_entropy(prover, Part(factor, term, found[0]), found[1])
            steps.append(step)
            moduli[found[1]] = plus(moduli.get(found[1], ZERO), modulus)
        else:
            by_leaf.setdefault(found[1], []).append(Part(factor, term, found[0]))
    for leaf, parts in by_leaf.items():
        chosen, scalar = _modulus(prover, parts, is_strong)
        rest |= {each.term: each.factor for each in parts if each not in chosen}
        if scalar:
            steps.append(_of_leaf(prover, leaf, chosen, scalar))
            moduli[leaf] = plus(moduli.get(leaf, ZERO), calculus.constant_of(scalar))
    domain = prover.setting.feasible if has(joined_terms(terms), "entr") else TRUE
    steps.append(prover.by("curved_convex", convex(prover, joined_terms(rest)), D=domain, e=2))
    step = added_up(prover, joined_terms(terms), [(ONE, each) for each in steps], domain)
    return Curvature(step, moduli)


def convex_sum(prover: Prover, terms: Combination) -> Step:
    """Of terms that may be convex only together."""
    if step := plainly_convex(prover, joined_terms(terms)):
        return step
    return prover.by("convex_curved", curvature(prover, terms, is_strong=False).step)


def _modulus(prover: Prover, parts: list[Part], is_strong: bool) -> tuple[list[Part], Step | None]:
    """Some parts, with their modulus. The others are convex by composition."""
    bent = [each for each in parts if not plainly_convex(prover, times(each.factor, each.term))]
    square = [
        e
        for e in parts
        if e not in bent and calculus.quadratic_modulus(e.function) not in (None, ZERO)
    ]
    if not bent and not is_strong:
        return [], None
    weak: tuple[list[Part], Step | None] | None = None if bent else ([], None)
    for chosen, search in _choices(prover, parts, square, bent, is_strong):
        if (step := attempt(search)) and is_nonnegative(prover, calculus.constant_of(step)):
            if not is_strong or is_positive(prover, calculus.constant_of(step)):
                return chosen, step
            weak = weak or (chosen, step)
    if weak is None:
        raise NotShown(_NOT_CONVEX)
    return weak


def _choices(
    prover: Prover, parts: list[Part], square: list[Part], bent: list[Part], is_strong: bool
) -> Iterator[tuple[list[Part], Callable[[], Step]]]:
    """Term by term, or failing that together, or of one term if the others are convex."""

    def function(chosen: list[Part]) -> Term:
        return plus(*(times(each.factor, each.function) for each in chosen))

    def together(chosen: list[Part]) -> Callable[[], Step]:
        return lambda: calculus.modulus(prover, function(chosen))

    def by_terms() -> Step:
        step, *others = (
            calculus.modulus(prover, function(e))
            for e in filter(None, [square, *([p] for p in bent)])
        )
        for each in others:
            step = prover.by("modulus_step", step, each, c=1)
        total = tidy(prover, calculus.constant_of(step))
        return (
            prover.by("modulus_same", step, g=function([*square, *bent]), d=total)
            if others
            else step
        )

    if bent and not calculus.may_be_convex(prover, function(parts)):
        return
    if square or bent:
        yield [*square, *bent], by_terms
    yield parts, together(parts)
    if is_strong and not bent:
        yield from (([each], together([each])) for each in parts)


def _of_leaf(prover: Prover, leaf: Term, parts: list[Part], scalar: Step) -> Step:
    step = prover.by("curved_of_affine", scalar, affine(prover, leaf), D=TRUE)
    term, rate = (
        plus(*(times(each.factor, each.term) for each in parts)),
        calculus.constant_of(scalar) * square_of(leaf),
    )
    if leaf.head != "weight":
        return recurved(prover, step, term, rate)
    return _over_features(
        prover, step, term, rate, [(each.factor, each.term.arguments[0]) for each in parts]
    )


def _over_features(
    prover: Prover, entry: Step, term: Term, rate: Term, pieces: list[tuple[Term, Term]]
) -> Step:
    step = prover.by("curved_sum", entry)
    laws = [
        prover.by(
            "sum_scaled", f=rate_of(entry), c=rate.arguments[0], g=rate.arguments[1].arguments[0]
        )
    ]
    laws += [] if right_of(step) is term else [spread(prover, right_of(step), pieces)]
    return recurved(prover, step, term, rate, *laws)


def _of_entropy(prover: Prover, part: Part, leaf: Term) -> tuple[Step, Term]:
    """(t·log t)″ = 1/t ≥ 1/c, where the constraints give 0 ≤ t ≤ c."""
    feasible, entropy = prover.setting.feasible, make("entr", P)
    shares = combination(part.function, "p")
    if shares.keys() != {entropy} or leaf.head != "weight":
        raise NotShown("a term was not shown to be convex")
    share = times(-1, part.factor, shares[entropy])
    with prover.fixing(["u"], feasible):
        most = attempt(weight_confined, prover, leaf) if is_constant(share) else None
        scalar = (
            prover.by("modulus_bounded_entropy", R=right_of(most))
            if most
            else prover.by("modulus_entropy")
        )
        with prover.knowing(*[most] if most else []):
            is_inside = prover.show(of_p(scalar.claim.arguments[0], leaf))
    own = prover.by("curved_of_affine", scalar, affine(prover, leaf), is_inside, D=feasible)
    modulus = tidy(prover, times(share, calculus.constant_of(scalar))) if most else ZERO
    entry = added_up(prover, times(part.factor, part.term.arguments[0]), [(share, own)], feasible)
    return _over_features(
        prover,
        entry,
        times(part.factor, part.term),
        modulus * square_of(leaf),
        [(part.factor, part.term.arguments[0])],
    ), modulus


class Power(NamedTuple):
    """factor·term, where the term is Σ|w|^order, or else ‖w‖^order."""

    factor: Term
    term: Term
    order: Fraction
    by_entry: bool

    @property
    def growth(self) -> Term:
        """A c for which it is at least c·‖w‖^order."""
        depends_on_m = self.by_entry and self.order > 2
        return over(self.factor, root(M, self.order / 2 - 1)) if depends_on_m else self.factor


def _orders(prover: Prover, term: Term, factor: Term) -> tuple[Fraction, Fraction] | None:
    """The p and q of (Σ|w|^p)^q."""
    total, outer = as_power(term)
    if total.head != "sum" or not is_positive(prover, factor):
        return None
    (base, inner), (w,) = as_power(total.arguments[0]), prover.setting.weights[:1]
    return (inner, outer) if base is size_of(w) or (base is w and inner % 2 == 0) else None


def power_in(prover: Prover, terms: Combination) -> Power | None:
    for term, factor in terms.items():
        inner, outer = _orders(prover, term, factor) or (Fraction(0), Fraction(0))
        if inner * outer > 1 and inner * outer != 2 and (outer == 1 or inner == 2):
            return Power(factor, term, inner * outer, by_entry=outer == 1)
    return None


def with_squared_norm(prover: Prover, terms: Combination) -> Curvature | None:
    """The square of a p-norm, for 1 < p < 2, is strongly convex."""
    (w,) = prover.setting.weights
    for term, factor in terms.items():
        inner, outer = _orders(prover, term, factor) or (Fraction(0), Fraction(0))
        if inner * outer == 2 and 1 < inner < 2:
            rest = curvature(prover, {k: c for k, c in terms.items() if k is not term})
            own = prover.by(
                "curved_norm_squared", lambda: affine(prover, w), D=TRUE, e=inner, k=outer
            )
            step = added_up(
                prover,
                joined_terms(terms),
                [(ONE, rest.step), (factor, own)],
                rest.step.claim.arguments[0],
            )
            return Curvature(step, rest.moduli | {w: times(2 * (inner - 1), factor)})
    return None


def above_length(prover: Prover, power: Power) -> Step:
    """growth·‖w‖^order ≤ factor·term."""
    (w,) = prover.setting.weights
    claim = at_most(
        power.growth * make("power", sqrt(square_of(w)), power.order), power.factor * power.term
    )
    if not power.by_entry:
        return prover.show(claim)
    step = prover.by("high_powers" if power.order > 2 else "low_powers", f=w, e=power.order)
    sides = zip(step.claim.arguments, claim.arguments, strict=True)
    low, high = (identity(prover, power.factor * own, wanted) for own, wanted in sides)
    return by_gap(prover, claim, (power.factor, step), (-1, low), (1, high))


def of_power(prover: Prover, power: Power, ball: Term | None) -> tuple[Step, Term]:
    """That it is curved by a modulus times ‖w‖^order, or below the order 2 by ‖w‖² in the ball."""
    (w,), e = prover.setting.weights, power.order
    base, domain = w**2 if power.by_entry else square_of(w), ball or TRUE
    own = prover.by("squares_same", squares(prover, base), g=base, P=base)
    if ball is None:
        step = prover.by("curved_high_power", own, D=TRUE, e=e)
        scale, wanted = (
            folded(over(e, root(number(2), e - 2))),
            make("power", sqrt(square_of(w)), e),
        )
    else:
        radius = ball.arguments[1].arguments[0]

        def is_inside() -> Step:
            if not power.by_entry:
                return by_gap(prover, at_most(base, radius**2), (1, prover.show(ball)))
            return prover.by(
                "square_by_size", coordinate_at_most(prover, w, radius, (1, prover.show(ball)))
            )

        step = prover.by("curved_low_power", own, is_inside, D=ball, e=e, R=radius)
        scale, wanted = over(times(e * (e - 1)), root(radius, 2 - e)), square_of(w)
    measure = wanted if ball else power.term
    if power.by_entry:
        entry = recurved(prover, step, power.term.arguments[0], scale * measure.arguments[0])
        step = _over_features(prover, entry, power.term, scale * measure, [])
    else:
        step = recurved(prover, step, power.term, scale * measure)
    step = added_up(
        prover, times(power.factor, power.term), [(power.factor, step)], domain, 2 if ball else e
    )
    raw = times(scale, power.factor if ball else power.growth)
    modulus = tidy(prover, raw)

    def because() -> Step:
        parts = [] if ball else [(scale, above_length(prover, power))]
        return by_gap(
            prover,
            at_most(modulus * wanted, rate_of(step)),
            (-wanted, identity(prover, raw, modulus)),
            *parts,
        )

    return recurved(prover, step, right_of(step), modulus * wanted, because=because), modulus
