"""Lipschitz constants of functions of the point u, in a given length and within a region."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from proofs.stability.building import (
    BINDERS,
    ONE,
    ZERO,
    as_power,
    factors_of,
    plus,
    replaced,
    size_of,
    slots,
    sqrt,
    times,
    varying,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import TRUE, M, P, at_most, joined
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import calculus, classes
from proofs.stability.search.bounds.convexity import (
    affine,
    as_function,
    leaves_of,
    parts_of,
    squares,
)
from proofs.stability.search.bounds.identities import identity, tidy
from proofs.stability.search.bounds.lengths import by_squares, coordinate_at_most, length_of
from proofs.stability.search.bounds.logic import larger
from proofs.stability.search.bounds.prover import Prover, attempt, left_of, lemma, right_of
from proofs.stability.search.bounds.signs import by_gap
from proofs.stability.search.bounds.sizes import size, tidy_size


class Region(NamedTuple):
    """Where none of the leaves exceeds `reach` in size. With no reach it is everywhere."""

    length: Term
    leaves: tuple[Term, ...] = ()
    reach: Term | None = None

    @property
    def condition(self) -> Term:
        if self.reach is None:
            return TRUE
        limits = (at_most(size_of(each), self.reach) for each in self.leaves)
        return joined("and", (make("each", each) if "j" in each.free else each for each in limits))


def slope_of(step: Step) -> Term:
    """The G of a change, or of a slope, by at most G times a length."""
    return step.claim.arguments[1].arguments[0]


def of_loss(prover: Prover, loss: Term, reach: Term | None) -> Step:
    """In the length of the predictions."""
    predictions = tuple(prover.setting.predictions)
    return changes(prover, loss, Region(length_of(predictions), predictions, reach))


def restated(
    prover: Prover,
    step: Step,
    term: Term,
    bound: Term,
    condition: Term | None = None,
    because: Callable[[], Step] | None = None,
    facts: Callable[[], Sequence[Step]] = tuple,
) -> Step:
    """Of an equal term, with a bound that is no smaller, in a region in which the facts follow."""
    old, old_bound, function = step.claim.arguments
    if (function, old_bound, condition or old) == (term, bound, old):
        return step

    def is_inside() -> Step:
        with prover.knowing(*(facts() if old is not TRUE else ())):
            return prover.show(old)

    return prover.by(
        "changes_same", step, None, because, is_inside, g=term, H=bound, C=condition or old
    )


def in_length(
    prover: Prover, step: Step, shorter: Step, condition: Term, facts: Callable[[], Sequence[Step]]
) -> Step:
    """With `shorter`, which bounds the step's length by a multiple of another."""
    slope, (factor, length) = slope_of(step), right_of(shorter).arguments
    bound = tidy(prover, times(slope, factor)) * length

    def because() -> Step:
        same = identity(prover, times(slope, factor), bound.arguments[0])
        return by_gap(
            prover, at_most(step.claim.arguments[1], bound), (slope, shorter), (length, same)
        )

    return restated(prover, step, right_of(step), bound, condition, because, facts)


def summed(
    prover: Prover, term: Term, parts: Sequence[tuple[Step, Step]], condition: Term, length: Term
) -> Step:
    """Each part is a change, with a bound on the size of its coefficient in the term."""
    offset = parts_of(
        prover, term - plus(*(left_of(c).arguments[0] * right_of(s) for s, c in parts))
    )
    step = prover.by("changes_constant", D=condition, c=offset.get(ONE, ZERO))
    for own, coefficient in parts:
        step = prover.by("changes_step", step, own, coefficient)
    slope = plus(*(times(right_of(coefficient), slope_of(own)) for own, coefficient in parts))
    return restated(prover, step, term, tidy(prover, slope) * length)


@lemma
def changes(prover: Prover, term: Term, region: Region) -> Step:
    """By at most a constant times the region's length."""
    step, slope = _changes(prover, term, region)
    return restated(prover, step, term, tidy(prover, slope) * region.length, region.condition)


def _changes(prover: Prover, term: Term, region: Region) -> tuple[Step, Term]:
    if "u" not in term.free:
        return prover.by("changes_constant", D=region.condition, c=term), ZERO
    if found := as_function(prover, term):
        function, leaf = found
        with prover.fixing(["u"]):
            within = coordinate_at_most(prover, leaf, region.length)
        inner = prover.by("changes_affine", affine(prover, leaf), within, D=region.condition)
        if function is P:
            return inner, ONE
        try:
            outer = calculus.lipschitz(prover, function, region.reach)
            return prover.by("changes_compose", outer, inner), calculus.constant_of(outer)
        except NotShown:
            if term.head != "sqrt" and term in parts_of(prover, term):
                raise
    is_joint = classes.is_joint(prover, term)
    if is_joint and (step := attempt(classes.by_growth, prover, term, region.condition)):
        return step, slope_of(step)
    if term not in (parts := parts_of(prover, term)):
        own = [
            (changes(prover, part, region), size(prover, c))
            for part, c in _by_leaf(prover, varying(parts)).items()
        ]
        step = summed(prover, term, own, region.condition, region.length)
        return step, slope_of(step)
    return (
        _of_binder(prover, term, region) if term.head in BINDERS else _of_atom(prover, term, region)
    )


def _by_leaf(prover: Prover, parts: dict[Term, Term]) -> dict[Term, Term]:
    """The terms in one prediction are one function, whose slopes may cancel."""
    groups: dict[Term, list[Term]] = {}
    for part in parts:
        groups.setdefault((as_function(prover, part) or (part, part))[1], []).append(part)
    found: dict[Term, Term] = {}
    for group in groups.values():
        if len(group) == 1 or len(groups) == 1:
            found |= {each: parts[each] for each in group}
        else:
            found[plus(*(times(parts[each], each) for each in group))] = ONE
    return found


def _of_binder(prover: Prover, term: Term, region: Region) -> tuple[Step, Term]:
    entry, *place = term.arguments
    if term.head == "total":
        raise NotShown("no Lipschitz constant of a sum over the rows is known")
    leaves = leaves_of(prover, entry) or []
    if term.head == "sum" and leaves and all(each.head == "weight" for each in leaves):
        return _of_separable(prover, entry, leaves, region)
    with prover.fixing(["j"]):
        own = changes(prover, entry, region)
    step = prover.by(f"changes_{term.head}", own, **{"i": place[0]} if place else {})
    if term.head != "sum":
        return step, slope_of(own)
    bound = own.claim.arguments[1]
    constant = prover.by("sum_constant", f=bound, c=bound)
    wanted = times(M, slope_of(own)) * region.length
    because = by_gap(prover, at_most(left_of(constant), wanted), using=[constant])
    return restated(prover, step, term, wanted, because=lambda: because), slope_of_bound(wanted)


def slope_of_bound(bound: Term) -> Term:
    return bound.arguments[0]


def _of_separable(
    prover: Prover, entry: Term, leaves: list[Term], region: Region
) -> tuple[Step, Term]:
    """By Cauchy and Schwarz, the m entries change by at most √m times the length."""
    length = length_of(leaves)
    with prover.fixing(["j"]):
        own = changes(prover, entry, region._replace(length=length))
    slope, inner = slope_of(own), leaves[0] if len(leaves) == 1 else length
    wanted = times(slope, sqrt(M)) * region.length

    def because() -> Step:
        sizes = prover.by("sum_of_sizes", f=inner)
        scaled = prover.by("sum_scaled", f=slope * length, c=slope, g=size_of(inner))
        pieces = [(ONE, each**2) for each in leaves]
        using = [spread(prover, make("sum", inner**2), pieces)] if len(leaves) > 1 else []
        root = right_of(sizes).arguments[1]
        shorter = prover.by(
            "at_most_by_square", by_gap(prover, at_most(root**2, region.length**2), using=using)
        )
        claim = at_most(left_of(scaled), wanted)
        return by_gap(
            prover, claim, (slope, sizes), (times(slope, sqrt(M)), shorter), using=[scaled]
        )

    return restated(
        prover, prover.by("changes_sum", own), make("sum", entry), wanted, because=because
    ), slope_of_bound(wanted)


def spread(
    prover: Prover, whole: Term, parts: Sequence[tuple[Term, Term]], rest: Term = ZERO
) -> Step:
    """A sum whose entry is rest + Σ c·part, as the rest's sum plus each c times its part's."""
    rows = [prover.rows_of(whole.arguments[0])] if whole.head == "total" else []
    entry, equations = whole.arguments[-1], []
    for place, (factor, part) in enumerate(parts):
        remaining = plus(rest, *(times(*each) for each in parts[place + 1 :]))
        if remaining is ZERO:
            equations.append(prover.by(f"{whole.head}_scaled", *rows, f=entry, c=factor, g=part))
        else:
            equations.append(
                prover.by(f"{whole.head}_split", *rows, f=entry, g=remaining, c=factor, h=part)
            )
        entry = remaining

    def summed_up(body: Term) -> Term:
        return make(whole.head, *whole.arguments[:-1], body)

    result = plus(
        *(times(factor, summed_up(part)) for factor, part in parts),
        ZERO if rest is ZERO else summed_up(rest),
    )
    return equations[0] if len(equations) == 1 else identity(prover, whole, result, *equations)


def _of_atom(prover: Prover, term: Term, region: Region) -> tuple[Step, Term]:
    first, *others = slots(term)
    if term.head == "sqrt" and (step := attempt(squares, prover, first)):
        return _of_length(prover, step, region)
    if (
        term.head == "log"
        and first.head in ("sum", "add")
        and (found := attempt(_of_soft_maximum, prover, first, region))
    ):
        return found
    if term.head == "maximum" or (term.head == "where" and "u" not in term.arguments[0].free):
        steps, slope = _in_common(
            prover, [changes(prover, e, region) for e in term.arguments[-2:]], region
        )
        return prover.by(
            f"changes_{term.head}",
            *steps,
            **{"C": term.arguments[0]} if term.head == "where" else {},
        ), slope
    inner = [each for each in (first, *others) if "u" in each.free]
    if term.head == "div" and len(inner) == 2:
        return _changes(prover, first * (ONE / others[0]), region)
    if term.head == "mul":
        own = [changes(prover, each, region) for each in inner]
        with prover.fixing(["u"], region.condition):
            sizes = [tidy_size(prover, each) for each in inner]
        slope = plus(
            *(times(slope_of(a), right_of(b)) for a, b in zip(own, sizes[::-1], strict=True))
        )
        return prover.by("changes_product", *own, *sizes), slope
    if len(inner) != 1 or term.head == "where":
        raise NotShown("it may jump")
    return _composed(prover, replaced(term, {inner[0]: P}), inner[0], region)


def _composed(prover: Prover, function: Term, argument: Term, region: Region) -> tuple[Step, Term]:
    inner, outer, within = (
        changes(prover, argument, region),
        attempt(calculus.lipschitz, prover, function, None),
        None,
    )
    if outer is None:
        with prover.fixing(["u"], region.condition):
            within = tidy_size(prover, argument)
        outer = calculus.lipschitz(prover, function, right_of(within))
    return prover.by("changes_compose", outer, inner, within), times(
        calculus.constant_of(outer), slope_of(inner)
    )


def _in_common(prover: Prover, steps: list[Step], region: Region) -> tuple[list[Step], Term]:
    slope = larger(prover, *map(slope_of, steps))
    return [restated(prover, each, right_of(each), slope * region.length) for each in steps], slope


def _of_soft_maximum(prover: Prover, inner: Term, region: Region) -> tuple[Step, Term]:
    """Of its logarithm."""
    if inner.head == "sum" and inner.arguments[0].head == "exp":
        with prover.fixing(["j"]):
            own = changes(prover, inner.arguments[0].arguments[0], region)
        return prover.by("changes_log_sum", own), slope_of(own)
    if inner.head == "exp":
        own = changes(prover, inner.arguments[0], region)
        return prover.by(
            "changes_same",
            own,
            prover.by("log_of_exp", a=inner.arguments[0], b=inner),
            H=own.claim.arguments[1],
            C=region.condition,
        ), slope_of(own)
    if "u" not in inner.free:
        return changes(prover, make("log", inner), region), ZERO
    if inner.head != "add":
        raise NotShown("a logarithm is not of exponentials")
    steps, slope = _in_common(
        prover, [_of_soft_maximum(prover, e, region)[0] for e in inner.arguments], region
    )
    return prover.by("changes_log_add", *steps), slope


def _of_length(prover: Prover, step: Step, region: Region) -> tuple[Step, Term]:
    """By the triangle inequality, for the root of a sum of plain squares."""
    linear, own = left_of(step), prover.by("changes_length", step, D=region.condition)
    with prover.fixing(["u"]):
        most, parts = _squares_at_most(prover, linear, region.length)
        slope = tidy(prover, sqrt(most))
        shorter = by_squares(prover, sqrt(linear), slope * region.length, *parts)
    return restated(
        prover, own, right_of(own), slope * region.length, because=lambda: shorter
    ), slope


def _squares_at_most(
    prover: Prover, linear: Term, length: Term
) -> tuple[Term, list[tuple[Term, Step]]]:
    """A c for which the sum is at most c·length², with the inequalities that show it."""
    parts = varying(parts_of(prover, linear))
    square = length.arguments[0] if length.head == "sqrt" else length.arguments[0] ** 2
    scales: list[Term | None] = []
    for part, factor in parts.items():
        ratios = (prover.sampler.ratio(part, each) for each in parts_of(prover, square))
        ratio = next((Fraction(each).limit_denominator(10**6) for each in ratios if each), None)
        scales.append(times(ratio, right_of(size(prover, factor))) if ratio else None)
    if None not in scales:
        return larger(prover, ZERO, *(each for each in scales if each)), []
    steps = [(factor, _square_at_most(prover, part, length)) for part, factor in parts.items()]
    return plus(*(times(factor, slope_of_bound(right_of(step))) for factor, step in steps)), steps


def _square_at_most(prover: Prover, term: Term, length: Term) -> Step:
    if term.head == "sum":
        with prover.fixing(["j"]):
            most, steps = _squares_at_most(prover, term.arguments[0], length)
            each = by_gap(prover, at_most(term.arguments[0], most * length**2), *steps)
        step, constant = (
            prover.by("sum_at_most", each),
            prover.by("sum_constant", f=length**2, c=length**2),
        )
        return by_gap(
            prover, at_most(term, times(M, most) * length**2), (1, step), using=[constant]
        )
    parts = varying(parts_of(prover, as_power(term)[0]))
    if (
        len(parts) != 1
        or len(factors_of(leaf := next(iter(parts)))) != 1
        or leaves_of(prover, leaf) != [leaf]
    ):
        raise NotShown("no Lipschitz constant is known of this root")
    within = prover.by(
        "size_mul", size(prover, parts[leaf]), coordinate_at_most(prover, leaf, length)
    )
    most = right_of(within).arguments[0] ** 2
    return by_gap(prover, at_most(term, most * length**2), (1, prover.by("square_by_size", within)))
