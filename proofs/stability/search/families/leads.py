"""The templates whose gap lasts in floating point, and the family that each suggests."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from orders.falsify.descent import as_entry
from orders.formula.floating import evaluate
from orders.formula.problem import Problem
from orders.samples import Point, per_task
from orders.support.budget import Budget
from proofs.stability.checker.families.family import Family, Side
from proofs.stability.checker.families.restriction import Restriction
from proofs.stability.checker.families.unfolding import first_without_polynomial
from proofs.stability.search.families import templates
from proofs.stability.search.families.certifying import Provers
from proofs.stability.search.families.fitting import Batch
from proofs.stability.search.families.templates import (
    ZERO,
    Stage,
    Template,
    as_intercept,
    as_label,
    as_weight,
)

_SIZES = (64, 1024, 16384)
_TRIED_A_STAGE, _MOST_POLISHED, _FIRST_K = 3, 16, 8
_FAR = 28  # in a template's units
_FAR_INTERCEPT, _DRIFT = 15, 0.6


class Lead(NamedTuple):
    """A template whose gap lasts in floating point. `fits` is by size, side and coordinate."""

    template: Template
    batch: Batch
    fits: np.ndarray
    test: tuple[tuple[Fraction, ...], Fraction]
    merit: float
    families: dict[int, Family | None]  # by the first k, once they have been fitted

    @property
    def drifts(self) -> bool:
        """Whether the optima seem to have no limit as k grows."""
        return bool(np.ptp(self.fits[1:], axis=0).max() > _DRIFT)


def leads_of(provers: Provers, restriction: Restriction, most_stages: int | None) -> Iterator[Lead]:
    """The plainest first. Each stage is fitted only when it is reached."""
    for stage in islice(_stages(provers), most_stages):
        yield from _leads(provers, _admitted(provers.problem, stage, restriction))


def _stages(provers: Provers) -> Iterator[Stage]:
    """With a bounded penalty, a logistic loss has no optimum on rows that can be separated."""
    stages = templates.stages(provers.problem)
    yield next(stages)
    yield templates.on_a_threshold(provers.problem)
    yield templates.on_a_boundary(provers.problem)
    yield templates.conflicting_rows(provers.problem)
    if _may_lack_an_optimum(provers):
        yield templates.noisy_twins(provers.problem)
    yield from stages


def _may_lack_an_optimum(provers: Provers) -> bool:
    return bool(first_without_polynomial(provers.problem)) and not provers.always_attained


def _admitted(problem: Problem, stage: Stage, restriction: Restriction) -> Stage:
    def meets(template: Template) -> bool:
        X = [_row(problem, stage, row[0]) for row in template.rows]
        return restriction.admits(X, [row[2:] for row in template.rows], len(X) - 1, _FIRST_K)

    return (
        stage._replace(templates=list(filter(meets, stage.templates)))
        if any(restriction)
        else stage
    )


def _leads(provers: Provers, stage: Stage) -> Iterator[Lead]:
    problem, budget, chosen = provers.problem, provers.budget, list(dict.fromkeys(stage.templates))
    if not chosen or budget.is_spent:
        return
    batch = Batch(problem, stage, chosen, budget)
    first = batch.fit(_SIZES[0], rounds=16)
    rough = np.stack([first, batch.fit(_SIZES[1], first, rounds=16)]).reshape(2, 2, len(chosen), -1)
    gaps = [_best_test(problem, t, rough[:, :, index]) for index, t in enumerate(chosen)]
    order = sorted(range(len(chosen)), key=lambda index: -gaps[index][1])
    for is_tied in (False, True):
        if is_tied and provers.has_tie:
            return
        promising = [i for i in order if gaps[i][1] > 0 and chosen[i].is_tied == is_tied]
        shapes: list[Any] = []
        for index in promising[:_MOST_POLISHED]:
            # The same shape at another scale tends to fail in the same way.
            is_usual = len(shapes) < _TRIED_A_STAGE - is_tied
            if not is_usual and (
                chosen[index].shape in shapes or len(set(shapes)) > _TRIED_A_STAGE
            ):
                continue
            lead = _polished(problem, stage, chosen[index], rough[0, :, index], budget)
            if lead.merit > 0 and not _runs_off(provers, lead):
                shapes += [lead.template.shape] * (not lead.drifts)
                yield lead


def _runs_off(provers: Provers, lead: Lead) -> bool:
    """Whether a fit grew until floating point saw no gain, as where there is no optimum."""
    places = len(lead.batch.stage.places)
    if (lead.template.is_tied and places > 1) or not _may_lack_an_optimum(provers):
        return False  # Twins may drift apart at no cost.
    problem = provers.problem
    if problem.classes and not problem.has_intercept and lead.template.is_blank:
        return False  # So may a weight that meets only zeros.
    weights, intercepts = np.split(np.abs(lead.fits), [places], axis=-1)
    if (weights > _FAR * float(lead.template.unit)).any() or (intercepts > _FAR_INTERCEPT).any():
        return True
    return lead.batch.is_endless(lead.fits[0], _SIZES[0])


def _polished(
    problem: Problem, stage: Stage, template: Template, start: np.ndarray, budget: Budget
) -> Lead:
    batch, fits = Batch(problem, stage, [template], budget), [start]
    for k in _SIZES:
        fits.append(batch.fit(k, fits[-1], rounds=40))
    found = np.stack(fits[1:])
    return Lead(template, batch, found, *_best_test(problem, template, found[1:]), {})


def _losses(problem: Problem, xs: Any, labels: Any, fits: np.ndarray) -> np.ndarray:
    """By test row and test label, and then along the axes of `fits`."""
    rows = np.array([[*x, *[1] * problem.has_intercept] for x in xs], dtype=float)
    pattern = np.array(per_task(as_intercept(problem, Fraction(1))), dtype=float)
    predictions = np.moveaxis(fits @ rows.T, -1, 0)[:, None, ..., None] * pattern
    table = np.array([per_task(as_label(problem, label)) for label in labels], dtype=float)
    leaves = {"p": predictions, "label": table.reshape(-1, *[1] * (fits.ndim - 1), problem.tasks)}
    return evaluate(problem.written.loss, leaves) + np.zeros(
        (len(xs), len(labels), *fits.shape[:-1])
    )


def _best_test(problem: Problem, template: Template, fits: np.ndarray) -> tuple[Any, float]:
    """The test point, and a merit that is above 0 only if its gap lasts as k grows."""
    size = max(abs(entry) for row in template.rows for entry in row[0])
    width = len(template.rows[0][0])
    xs = [tuple(size * (i == j) for j in range(width)) for i in range(width)]
    xs += [(Fraction(1),) * width] * (not size and (template.is_tied or not problem.has_intercept))
    if width == 2 and templates.may_jump(problem):
        xs += _on_the_boundary(_limit(fits).mean(axis=0))
    labels = templates.test_labels(problem, template)
    with np.errstate(all="ignore"):
        losses = _losses(problem, xs, labels, fits)
        before, after = np.moveaxis(losses[..., 0] - losses[..., 1], -1, 0)
        least = 0.03 if template.is_tied else 1e-3  # The nudge alone moves a flat optimum.
        lasts = (abs(after) > least) & (before * after > 0) & (abs(after) > 0.75 * abs(before))
        # A large share of the loss is easy to prove, and few rows are easy to read.
        share = abs(after) / (abs(losses[:, :, -1]).max(axis=-1) + abs(after) + 0.5)
        merits = np.where(lasts & (abs(after) < 1e9), np.ceil(4 * share), 0)
    row, label = np.unravel_index(merits.argmax(), merits.shape)
    # On blank rows the intercept parts from the weights, so a tie or a drift is easy to prove.
    is_blank = not size and len(template.rows) == 2 and problem.has_intercept
    is_easy = is_blank and (template.is_tied or template.rows[-1][3] > 1)
    return (xs[row], labels[label]), float(merits[row, label]) * (1 + is_easy) / (
        2 + len(template.rows)
    )


def _limit(fits: np.ndarray) -> np.ndarray:
    """From the last two sizes, if the fits approach it as 1/k."""
    return fits[-1] + (fits[-1] - fits[-2]) * _SIZES[1] / (_SIZES[2] - _SIZES[1])


def _on_the_boundary(limit: np.ndarray) -> list[tuple[Fraction, ...]]:
    """A row on which the two weights cancel, if their ratio seems to be a simple one."""
    if not np.isfinite(limit).all() or abs(limit[1]) < 1e-2:
        return []
    ratio = _simplest(limit[0] / limit[1], 1e-2)
    return [(Fraction(ratio.denominator), Fraction(-ratio.numerator))] * (ratio.denominator <= 8)


def family_of(problem: Problem, lead: Lead, k: int) -> Family | None:
    """None if floating point already shows that k is too small."""
    template, batch, fits, (x, label), *_ = lead
    first = batch.fit(k, fits[0], rounds=60)
    limit = _limit(fits)
    with np.errstate(all="ignore"):
        early, late = _losses(problem, [x], [label], np.stack([first, fits[2]]))[0, 0]
    gap = late[0] - late[1]
    if (
        not np.isfinite([*early, *first.flat]).all()
        or not gap * (early[0] - early[1]) > 0.6 * gap**2
    ):
        return None
    unit, sides = float(template.unit), []
    for side, sign in ((0, 1), (1, -1)):
        simple = [_simplest(number, 1e-3 * unit) for number in limit[side]]
        approach = (fits[1, side] - limit[side]) * _SIZES[1]
        points = (
            _exact_optimum(problem, lead, first[side]),
            _point(problem, batch.stage, simple),
            _point(problem, batch.stage, [_simplest(number, 1e-2 * unit) for number in approach]),
        )
        sides.append(Side(*points, _simplest(late[side] - sign * gap * 0.27, abs(gap) / 25)))
    X = tuple(_row(problem, batch.stage, row[0]) for row in template.rows)
    y = tuple(as_label(problem, row[1]) for row in template.rows)
    counts, test = (
        tuple(row[2:] for row in template.rows),
        (_row(problem, batch.stage, x), as_label(problem, label)),
    )
    return Family(X, y, counts, len(X) - 1, test, k, (sides[0], sides[1]))


def _exact_optimum(problem: Problem, lead: Lead, fit: np.ndarray) -> Point:
    tolerance = (1e-4 if lead.template.is_tied else 3e-7) * float(lead.template.unit)
    return _point(problem, lead.batch.stage, [_simplest(number, tolerance) for number in fit])


def _simplest(number: float, tolerance: float) -> Fraction:
    """A fraction with a small denominator, that near to the number."""
    options = (Fraction(number).limit_denominator(2**bits) for bits in range(60))
    return next((each for each in options if abs(each - number) <= tolerance), Fraction(number))


def _spread(stage: Stage, numbers: Any) -> tuple[Fraction, ...]:
    at_place = dict(zip(stage.places, numbers, strict=False))
    return tuple(Fraction(at_place.get(place, ZERO)) for place in range(stage.width))


def _row(problem: Problem, stage: Stage, numbers: Any) -> tuple[Any, ...]:
    return tuple(as_entry(problem, number) for number in _spread(stage, numbers))


def _point(problem: Problem, stage: Stage, numbers: list[Fraction]) -> Point:
    w = tuple(as_weight(problem, number) for number in _spread(stage, numbers))
    return Point(
        (_row(problem, stage, ()),),
        (),
        w,
        as_intercept(problem, numbers[-1]) if problem.has_intercept else None,
    )
