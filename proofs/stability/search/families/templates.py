"""The shapes of data on which an algorithm tends to be unstable. They are only suggestions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from orders.falsify.descent import as_entry
from orders.formula.problem import Problem
from orders.formula.tree import COMPARISONS, SAMPLES, in_order, leaves_of
from orders.samples import Point

Row = tuple[tuple[Fraction, ...], Fraction, int, int]  # x, label, copies a repeat, copies once
ZERO, ONE = Fraction(0), Fraction(1)
_WIDEST = 12


class Template(NamedTuple):
    """The last row is the one to remove. The weights to fit are about `unit` in size.

    With `is_tied`, the two fits are nudged apart, to find two of the optima.
    """

    rows: tuple[Row, ...]
    unit: Fraction
    is_tied: bool = False

    @property
    def is_blank(self) -> bool:
        return not any(x for row in self.rows for x in row[0])

    @property
    def shape(self) -> tuple[Any, ...]:
        """What it has in common with itself at other scales."""
        return tuple((*(v > 0 for v in (*x, label)), *counts) for x, label, *counts in self.rows)


class Stage(NamedTuple):
    """Templates of one width. Their features stand at `places`, and the others are 0."""

    templates: list[Template]
    width: int
    places: tuple[int, ...]


class Scale(NamedTuple):
    x: Fraction
    high: Fraction
    low: Fraction
    zero: Fraction

    @property
    def unit(self) -> Fraction:
        size = (max(abs(self.high), abs(self.low)) or ONE) / self.x
        return Fraction(2) ** (size.numerator.bit_length() - size.denominator.bit_length() - 1)


def stages(problem: Problem) -> Iterator[Stage]:
    """From the plainest on."""
    scales = _scales(problem)
    if has_column_norms(problem):
        yield Stage([t for s in scales[:3] for t in _right_triangles(problem, s)], 1, (0,))
    for group in (scales[:3], scales[3:]):
        yield Stage([t for s in group for t in _one_feature(problem, s)], 1, (0,))
        yield Stage([t for s in group for t in _flat_faces(problem, s, 2, (0, 1))], 2, (0, 1))
    for width, place in _other_places(problem):
        yield Stage([t for s in scales[:3] for t in _one_feature(problem, s)], width, (place,))
        if place and width > 2:
            places = (0, place)
            faces = [t for s in scales[:2] for t in _flat_faces(problem, s, width, places)]
            yield Stage(faces, width, places)


def _scales(problem: Problem) -> list[Scale]:
    numbers = [number for number in problem.constants() if Fraction(1, 10**4) <= number <= 10**4]
    large = Fraction(2) ** int(max([ONE, *numbers, *(1 / n for n in numbers)])).bit_length()
    sizes: list[Any] = [
        (1, 2),
        (2, 4),
        (4, 1),
        (1, 1),
        (1, 8),
        (Fraction(1, 2), 4),
        (16, 16),
        (4, 32),
        (Fraction(1, 4), 1),
    ]
    sizes += [
        (1, 4 * large),
        (4 * large, 2),
        (1 / large, 2),
        (1 / large, 4 * large),
        (1, 4 * large**2),
        (4 * large, 32 * large),
    ]
    found = []
    for x, label in sizes:
        low, high = problem.extreme_labels(Fraction(label))
        found.append(Scale(Fraction(x), high, low, ZERO if problem.is_label(ZERO) else low))
    return list(dict.fromkeys(found))


def _one_feature(problem: Problem, scale: Scale) -> Iterator[Template]:
    x, high, low, zero = scale
    blank: list[Row] = [((ZERO,), zero, 1, 0)]
    highs, lows = _balance(problem, scale)
    balanced: list[Row] = [((ZERO,), high, highs, 0), ((ZERO,), low, lows, 0)]
    mirrored: list[Row] = [((x,), high, 1, 0), ((x,), low, 1, 0)]
    is_centred = zero != low or not problem.has_intercept
    shapes: list[list[Row]] = []
    for bulk in [blank if is_centred else balanced, mirrored]:
        shapes += [[*bulk, ((x,), high, 0, 1)], [*bulk, ((x,), high, 0, 1), ((2 * x,), low, 0, 1)]]
        shapes += [[*bulk, ((x,), low, 0, 1)], [*bulk, ((x,), high, 0, 1), ((4 * x,), high, 0, 1)]]
    # Labels that disagree, so that a likelihood has an optimum without any penalty
    for rows in (
        [((x,), low, 0, 1), ((x,), high, 0, 2)],
        [((x,), high, 0, 1), ((x / 2,), low, 0, 1), ((2 * x,), low, 0, 1)],
    ):
        shapes.append([*(blank if is_centred else balanced), *rows])
    margin: list[Row] = [((x,), high, 1, 0)]
    if problem.has_intercept:
        margin.append(((-x,), low, 1, 0))
    shapes.append([*margin, ((x / 2,), high, 0, 1)])
    if problem.has_intercept:
        shapes += [[*balanced, ((ZERO,), zero, 0, 1), ((ZERO,), (high + zero) / 2, 0, 1)]]
        few = 1 if _takes_largest_row(problem) else 2  # A maximum does not count copies.
        pairs = ((high, low), (zero, high))
        shapes += [[((ZERO,), a, 1, 0), ((ZERO,), b, 0, few)] for a, b in pairs]
    ties = [blank, mirrored, [((x,), high, 1, 0)], [*mirrored, ((x,), high, 0, 1)]]
    if problem.has_intercept:
        ties += [balanced, [*balanced, ((ZERO,), high, 0, 1)], [*balanced, ((ZERO,), low, 0, 1)]]
    yield from _valid(problem, shapes, ties, scale)


def _takes_largest_row(problem: Problem) -> bool:
    return any(t.operation in ("max", "norm_inf") and t.detail == SAMPLES for t in problem.nodes)


def _balance(problem: Problem, scale: Scale) -> tuple[int, int]:
    """How many of each label pull equally on an intercept between them, as for a quantile."""
    if not problem.has_intercept or problem.labels:
        return 1, 1
    with suppress(ArithmeticError, ValueError):
        up, down = (
            _cost_on_one_row(problem, ZERO, label, [ZERO], scale.high / 8)
            - _cost_on_one_row(problem, ZERO, label, [ZERO], -scale.high / 8)
            for label in (scale.high, scale.low)
        )
        ratio = Fraction(-down / up).limit_denominator(20)
        if 0 < ratio <= 20 and abs(ratio + down / up) < 1e-9:
            return ratio.numerator, ratio.denominator
    return 1, 1


def has_column_norms(problem: Problem) -> bool:
    roots = (t for t in problem.nodes if t.operation == "power" and t.detail.denominator == 2)
    return any(leaves_of(root) - {"constant"} == {"X"} for root in roots)


def _right_triangles(problem: Problem, scale: Scale) -> Iterator[Template]:
    """The column's norm is rational with the last row and without it."""
    x, high, low, zero = scale
    rows = [((ZERO,), zero, 1, 0), ((3 * x / 4,), high, 0, 1), ((x,), low, 0, 1)]
    return _valid(problem, [rows], [], scale)


def _flat_faces(
    problem: Problem, scale: Scale, width: int, places: Sequence[int]
) -> Iterator[Template]:
    """A repeated row that is normal to a face of the penalty's ball, and two that tilt the face."""
    x, high, low, zero = scale
    shapes, ties = [], []
    for a, b in _normals(problem, width, places):
        bulk: list[Row] = [((a * x, b * x), high, 1, 0)]
        if problem.has_intercept:
            bulk.append(((-a * x, -b * x), low, 1, 0))
        up, right = (ZERO, (b or ONE) * x), (a * x, ZERO)
        for first, second in (
            ((up, zero), ((2 * right[0], ZERO), zero)),
            ((up, high), ((ZERO, 2 * up[1]), low)),
            ((right, low), ((ZERO, 4 * up[1]), low)),
        ):
            shapes.append([*bulk, (*first, 0, 1), (*second, 0, 1)])
        ties.append(bulk)
    yield from _valid(problem, shapes, ties, scale)


def noisy_twins(problem: Problem) -> Stage:
    """Twin columns that predict most labels. No weight grows for ever, whatever the penalty."""
    templates: list[Template] = []
    for scale in _scales(problem)[:3]:
        ties = []
        for most, few in ((scale.high, scale.low), (scale.low, scale.high)):
            rows = [((scale.x,) * 2, most, 7, 0), ((scale.x,) * 2, few, 1, 0)]
            opposite = [((-scale.x,) * 2, few, 7, 0), ((-scale.x,) * 2, most, 1, 0)]
            ties.append(rows + opposite if problem.has_intercept else rows)
        templates += _valid(problem, [], ties, scale)
    return Stage(templates, 2, (0, 1))


def _valid(
    problem: Problem, shapes: list[Any], ties: list[Any], scale: Scale
) -> Iterator[Template]:
    for is_tied, group in ((False, shapes), (True, ties)):
        for rows in group:
            if all(problem.admits(as_label(problem, row[1])) for row in rows):
                yield Template(tuple(rows), scale.unit, is_tied)


def _normals(
    problem: Problem, width: int, places: Sequence[int]
) -> list[tuple[Fraction, Fraction]]:
    """The usual ones, and those that the objective's own slopes on blank data suggest."""

    def cost(first: int, second: int) -> float:
        w = [ZERO] * width
        w[places[0]], w[places[1]] = Fraction(first, 8), Fraction(second, 8)
        return _cost_on_one_row(problem, ZERO, problem.label_examples()[0], w)

    normals = [(ONE, ONE)]
    for start in ((2, 1), (1, 2)):
        try:
            ratio = (cost(start[0], start[1] + 1) - cost(*start)) / (
                cost(start[0] + 1, start[1]) - cost(*start)
            )
            a, b = Fraction(ratio).limit_denominator(16).as_integer_ratio()[::-1]
        except (ArithmeticError, ValueError):
            continue
        if abs(b / a - ratio) < 1e-9 and abs(b) <= 16:
            normals.append((Fraction(a), Fraction(b)))
    usual = [(Fraction(a), Fraction(b)) for a, b in ((1, 2), (2, 1), (1, 0), (1, -1))]
    return list(dict.fromkeys([*normals, *usual]))


def _cost_on_one_row(
    problem: Problem, x: Fraction, label: Fraction, w: list[Fraction], b: Fraction = ZERO
) -> float:
    X, y = ((as_entry(problem, x),) * len(w),), (as_label(problem, label),)
    intercept = as_intercept(problem, b) if problem.has_intercept else None
    point = Point(X, y, tuple(as_weight(problem, each) for each in w), intercept)
    return float(problem.score(point, {}))


def may_jump(problem: Problem) -> bool:
    """Whether the test loss may, as the 0-1 loss does."""
    return any(each.operation in (*COMPARISONS, "sign") for each in in_order([problem.loss]))


def on_a_boundary(problem: Problem) -> Stage:
    """Rows that tilt two weights either way, for a test point on the limit's decision boundary."""
    scale = _scales(problem)[0]
    x, high, low, zero = scale
    blank = (ZERO, ZERO)
    bulk = [(blank, label, 1, 0) for label in ([high, low] if problem.has_intercept else [zero])]
    shapes = [
        [*bulk, ((2 * x, ZERO), first, 0, 1), ((8 * x, ZERO), second, 0, 1)]
        for first, second in ((high, low), (low, high))
    ]
    return Stage(list(_valid(problem, shapes if may_jump(problem) else [], [], scale)), 2, (0, 1))


def conflicting_rows(problem: Problem) -> Stage:
    """Two rows of which a bounded loss fits only one. Swapping the features swaps the rows."""
    templates: list[Template] = []
    sizes = [(4, 4), (32, 2)] if _has_bounded_loss(problem) else []
    for size, label in sizes:
        x, (low, high) = Fraction(size), problem.extreme_labels(Fraction(label))
        bulk = [((x, -x), high, 1, 0), ((-x, x), high, 1, 0)]
        templates += _valid(problem, [], [bulk], Scale(x, high, low, ZERO))
    return Stage(templates, 2, (0, 1))


def _has_bounded_loss(problem: Problem) -> bool:
    with suppress(ArithmeticError, ValueError):
        label = problem.label_examples()[-1]
        near, far = (_cost_on_one_row(problem, Fraction(x), label, [ONE]) for x in (-32, -64))
        return far - near < 1
    return False


def on_a_threshold(problem: Problem) -> Stage:
    """Rows that pull on a weight exactly as hard as the penalty holds it at 0.

    One more row then decides whether it is 0, which a test loss that jumps can see.
    """
    scale, shapes = _scales(problem)[0], []
    labels = (scale.high, scale.low) if may_jump(problem) else ()
    for label in labels:
        with suppress(ArithmeticError, ValueError):
            held, pulled = (_first_step(problem, x, label) for x in (ZERO, ONE))
            x = Fraction(held / (held - pulled)).limit_denominator(100)
            rows = [((x,), label, 1, 0), ((ZERO,), label, 0, 1), ((4 * x,), label, 0, 1)]
            if x > 0:
                shapes.append(rows)
    return Stage(list(_valid(problem, shapes, [], scale)), 1, (0,))


def _first_step(problem: Problem, x: Fraction, label: Fraction) -> float:
    """What it costs to move one weight a little from 0, towards the label."""
    after, before = (_cost_on_one_row(problem, x, label, [w]) for w in (label / 2**24, ZERO))
    return after - before


def _other_places(problem: Problem) -> list[tuple[int, int]]:
    """A penalty may be flat at one j or one m alone."""
    if not problem.uses("j", "m", "diff", "descending"):
        return []
    whole = [int(number) for number in problem.constants() if 1 <= number < _WIDEST]
    widths = sorted({2, 3, 4, *whole, *(number + 1 for number in whole)} - {1})
    return [(width, place) for width in widths for place in dict.fromkeys((width - 1, 0))]


def test_labels(problem: Problem, template: Template) -> list[Fraction]:
    """The data's labels, and those at which the test loss may jump."""
    edges = [each.detail for each in in_order([problem.loss]) if each.operation == "constant"]
    own = [row[1] for row in template.rows[::-1]]
    labels = [ZERO, *own, *(-label for label in own), *problem.label_examples()]
    labels += [sign * edge for edge, sign in product(edges[:4], (1, -1))]
    return [label for label in dict.fromkeys(labels) if problem.admits(as_label(problem, label))]


def as_label(problem: Problem, label: Fraction) -> Any:
    """With several tasks the first has the label. The next has its opposite if it must differ."""
    if problem.tasks == 1:
        return label
    if problem.labels is None:
        return (label, *[ZERO if problem.is_label(ZERO) else label] * (problem.tasks - 1))
    low, high = problem.labels[0], problem.labels[-1]
    return (label, low if label == high else high, *[low] * (problem.tasks - 2))


def as_intercept(problem: Problem, number: Fraction) -> Any:
    return as_weight(problem, number) if problem.tasks > 1 else number


def as_weight(problem: Problem, weight: Fraction) -> Any:
    if problem.tasks == 1:
        return as_entry(problem, weight)
    return (weight, -weight if problem.labels else ZERO, *[ZERO] * (problem.tasks - 2))
