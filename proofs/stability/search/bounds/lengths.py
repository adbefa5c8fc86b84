"""Euclidean lengths of points and of predictions, each the root of a sum of squares."""

from collections.abc import Sequence

from proofs.stability.building import ONE, size_of, sqrt, times
from proofs.stability.checker.bounds.claims import at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import KAPPA, ORIGIN, J, Setting, U, added, at_most
from proofs.stability.checker.bounds.terms import Operand, Term, make, subterms
from proofs.stability.search.bounds.convexity import squares
from proofs.stability.search.bounds.identities import identity
from proofs.stability.search.bounds.prover import Prover, left_of, lemma, right_of
from proofs.stability.search.bounds.signs import by_gap


def minus(left: Term, right: Term) -> Term:
    return make("minus", left, right)


def norm(point: Term) -> Term:
    return make("norm", point)


def of_numbers(parts: Sequence[Term]) -> Term:
    return added(each**2 for each in parts)


def length_of(parts: Sequence[Term]) -> Term:
    return size_of(parts[0]) if len(parts) == 1 else sqrt(of_numbers(parts))


def row_norm(setting: Setting) -> Term:
    """A penalised intercept is the weight of a constant feature."""
    return sqrt(KAPPA**2 + 1) if setting.offsets else KAPPA


def instance(prover: Prover, step: Step, point: Term) -> Step:
    """What was shown of any point u."""
    return step if point is U else prover.by("for_any_point", step, U=point)


def norm_squared(prover: Prover, point: Term = U) -> Step:
    given = prover.show(prover.setting.geometry[-1])
    return prover.by("at_point", given, U=point)


def by_squares(prover: Prover, small: Term, large: Term, *parts: tuple[Operand, Step]) -> Step:
    """small ≤ large, for a `large` that is at least 0."""
    if small.head == "abs":
        return prover.by(
            "size_by_square", by_gap(prover, at_most(small.arguments[0] ** 2, large**2), *parts)
        )
    return prover.by("at_most_by_square", by_gap(prover, at_most(small**2, large**2), *parts))


@lemma
def norm_is_length(prover: Prover, point: Term = U) -> Step:
    equation = norm_squared(prover, point)
    length = sqrt(right_of(equation))
    below = by_squares(prover, norm(point), length, (1, equation))
    return prover.by("antisymmetry", below, by_squares(prover, length, norm(point), (-1, equation)))


def squared(prover: Prover, step: Step) -> Step:
    """From √S ≤ R, S ≤ R²."""
    length, most = step.claim.arguments
    return by_gap(prover, at_most(length.arguments[0], most**2), (most + length, step))


def coordinate_at_most(
    prover: Prover, coordinate: Term, most: Term, *parts: tuple[Operand, Step]
) -> Step:
    """Its size, where the parts bound a sum of squares that has it."""
    if most is size_of(coordinate):
        return prover.show(at_most(most, most))
    whole = make("sum", coordinate**2)
    if whole in subterms(most, *(step.claim for _, step in parts)):
        parts = (*parts, (1, prover.by("entry_below_sum", f=coordinate**2, i=J)))
    return by_squares(prover, size_of(coordinate), most, *parts)


@lemma
def _cauchy(prover: Prover, task: int, with_intercept: bool) -> Step:
    """The square of a prediction is at most the row's squares times the weights'."""
    setting = prover.setting
    steps = [
        prover.by("cauchy", f=each.arguments[0].arguments[0], g=each.arguments[0].arguments[1])
        for each in setting.products(task)
    ]
    if with_intercept:
        square = setting.offsets[task] ** 2
        steps.append(prover.show(at_most(square, ONE * square)))
    step, *others = steps
    for each in others:
        step = prover.by("cauchy_add", step, each)
    return step


@lemma
def squares_of_products(prover: Prover, with_intercept: bool) -> Step:
    """Σ p² ≤ κ²·‖u‖² at an allowed row, for the predictions or for X@w alone."""
    setting = prover.setting
    steps = [_cauchy(prover, task, with_intercept) for task in range(len(setting.predictions))]
    weights = setting.squared_norm if with_intercept else setting.squared_weights
    row = prover.show(at_most(added(make("sum", x**2) for x in setting.features), KAPPA**2))
    most = KAPPA**2 + 1 if with_intercept else KAPPA**2
    claim = at_most(added(map(left_of, steps)), most * weights)
    return by_gap(prover, claim, *((1, each) for each in steps), (weights, row))


@lemma
def predictions_by_norm(prover: Prover) -> Step:
    """The length of the predictions is at most κ times that of the point."""
    setting = prover.setting
    most = row_norm(setting) * sqrt(setting.squared_norm)
    step = squares_of_products(prover, bool(setting.offsets))
    return by_squares(prover, length_of(setting.predictions), most, (1, step))


def products_within(prover: Prover, point: Term, ball: Step, with_intercept: bool) -> list[Step]:
    """For each task, from a limit R² on the point's squares."""
    setting, (radius, _) = prover.setting, right_of(ball).arguments
    with prover.fixing(["u"]):
        step = squares_of_products(prover, with_intercept)
    step, scale = instance(prover, step, point), right_of(step).arguments[0]
    most = times(row_norm(setting) if with_intercept else KAPPA, radius)
    tasks = range(len(setting.predictions))
    parts = setting.predictions if with_intercept else [added(setting.products(k)) for k in tasks]
    return [
        by_squares(prover, size_of(at(each, point)), most, (1, step), (scale, ball))
        for each in parts
    ]


def triangle(prover: Prover, square: Term, first: Term, second: Term, gap: Term) -> Step:
    """‖first‖ ≤ ‖second‖ + ‖gap‖, where the gap is their difference either way round."""
    lengths = [sqrt(at(square, each)) for each in (first, second, gap)]
    claim = at_most(lengths[0], lengths[1] + lengths[2])
    if gap is ORIGIN or second is ORIGIN:
        same = identity(prover, lengths[0], lengths[1 if gap is ORIGIN else 2])
        return by_gap(prover, claim, (1, same))
    changes = prover.by("changes_length", squares(prover, square), D=make("true"))
    apart = prover.by(
        "first", prover.by("between_size", prover.by("changes_between", changes, U=first, V=second))
    )
    return by_gap(prover, claim, (1, apart), (1, identity(prover, right_of(apart), lengths[2])))
