"""The search for a family, from the leads that floating point suggests."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice, product, takewhile, tee
from typing import Any, NamedTuple

import numpy as np

from orders.falsify.descent import as_entry
from orders.formula.floating import candidate_leaves, evaluate, size_leaves
from orders.formula.problem import Problem
from orders.samples import Point, per_task
from orders.support.budget import Budget
from proofs.stability.checker.families.certificate import INTERVALS
from proofs.stability.checker.families.exact import first_without_polynomial
from proofs.stability.checker.families.family import Family, Restriction, Side
from proofs.stability.checker.families.separation import is_ordered
from proofs.stability.search.families import templates
from proofs.stability.search.families.certificates import Proved, Provers
from proofs.stability.search.families.rare_class import with_a_rare_class
from proofs.stability.search.families.templates import (
    ZERO,
    Stage,
    Template,
    as_intercept,
    as_label,
    as_weight,
)

# A pattern search in floating point, on many tiny data sets at once. It is never trusted.

_SLACK = 1e-13
_NUDGE = 1e-7
_FARTHEST = 64  # in the template's units
_FEE_A_NODE, _FEE_AN_ENTRY = 1.2e-5, 2e-9  # of the budget, for one evaluation


class Batch:
    """Each template's data with its last row, and then each one's without it.

    A candidate holds the weights at the stage's places, and then any intercept.
    """

    def __init__(
        self, problem: Problem, stage: Stage, templates: Sequence[Template], budget: Budget
    ) -> None:
        self.problem, self.stage, self.budget = problem, stage, budget
        self.size = len(stage.places) + problem.has_intercept
        height = max(len(template.rows) for template in templates)
        tables = [_padded(template, side, height) for side in (0, 1) for template in templates]
        self._X = np.zeros((len(tables), 1, height, stage.width))
        self._X[:, 0][..., stage.places] = [[row[0] for row in rows] for rows in tables]
        if problem.group_size > 1:
            self._X = self._X[..., None] * np.eye(problem.group_size)[0]
        labels = [[per_task(as_label(problem, row[1])) for row in rows] for rows in tables]
        self._y = np.array(labels, dtype=float)[:, None, :, None, :]
        self._counts = np.array([[row[2:] for row in rows] for rows in tables], dtype=float)
        self._pattern = np.array(per_task(as_weight(problem, Fraction(1))), dtype=float)
        self.units = np.array([float(template.unit) for template in templates] * 2)[:, None, None]
        is_tied = np.array([template.is_tied for template in templates])
        self._nudges = _NUDGE * np.concatenate([is_tied, -1.0 * is_tied])[:, None]
        self._moves = self._directions(np.array([rows[0][0] for rows in tables], dtype=float))
        # A single fit can afford random steps too, which follow a kink that whole ones miss.
        self._random_steps = 48 if len(templates) == 1 and not is_tied[0] and self.size > 1 else 0

    def _directions(self, repeated: np.ndarray) -> np.ndarray:
        """Small whole steps, and the one along which the repeated row sees no change."""
        steps = [step for step in product((-1, 0, 1), repeat=self.size) if any(step)]
        moves = np.tile(np.array(steps, dtype=float), (len(repeated), 1, 1))
        if len(self.stage.places) == 1:
            return moves
        along = np.zeros((len(repeated), 1, self.size))
        # A blank row sees no step at all, so take the one that keeps sum(j*w).
        rows = np.where(repeated.any(axis=1, keepdims=True), repeated, [1, 2])
        along[:, 0, :2] = rows[:, ::-1] * [1, -1]
        along /= 2 ** np.ceil(np.log2(np.abs(along).max(axis=2, keepdims=True)))
        return np.concatenate([moves, along, -along], axis=1)

    def _scores(self, candidates: np.ndarray, k: float) -> np.ndarray:
        weights = np.zeros((*candidates.shape[:2], self.stage.width, self.problem.parts))
        weights[:, :, self.stage.places] = (
            candidates[..., : len(self.stage.places), None] * self._pattern
        )
        intercepts = candidates[..., -1:] * self._pattern * self.problem.has_intercept
        copies = (self._counts @ [k, 1])[:, None, :, None]
        leaves = {"X": self._X, "y": self._y, "copies": copies} | candidate_leaves(
            weights, intercepts
        )
        leaves |= size_leaves(copies.sum(axis=2, keepdims=True), self.stage.width)
        entries = weights.size * self._X.shape[2]
        self.budget.spend(len(self.problem.nodes) * (_FEE_A_NODE + _FEE_AN_ENTRY * entries))
        spread = np.zeros((*candidates.shape[:2], 1, 1))
        scores = (evaluate(self.problem.written.cost, leaves) + spread)[..., 0, 0]
        for constraint in self.problem.written.constraints:
            met = (evaluate(constraint, leaves, _SLACK) > 0) | (evaluate(constraint, leaves) > 0)
            scores = np.where((met + spread).all(axis=(2, 3)), scores, np.inf)
        scaled = candidates / self.units
        nudged = scores + self._nudges * (scaled[..., 0] + scaled[..., -1] / 4)
        return np.where(
            np.isfinite(scores) & (abs(scaled).max(axis=2) <= _FARTHEST), nudged, np.inf
        )

    def is_endless(self, fits: np.ndarray, k: float) -> bool:
        """Whether some fit loses nothing when a large coordinate, or all of it, is doubled."""
        factors = np.array([np.ones(self.size), np.full(self.size, 2), *(1 + np.eye(self.size))])
        candidates = fits[:, None] * factors
        with np.errstate(all="ignore"):
            scores = self._scores(candidates, k)
        is_far = (abs(candidates - fits[:, None]) / self.units).max(axis=2) > 2
        return bool((is_far & (scores <= scores[:, :1] + _SLACK)).any())

    def _best(self, candidates: np.ndarray, k: float) -> tuple[np.ndarray, np.ndarray]:
        """Of those that tie but for rounding, the first."""
        with np.errstate(all="ignore"):
            scores = self._scores(candidates, k)
            least = scores.min(axis=1, keepdims=True)
            first = (scores <= least + 4e-15 * abs(least)).argmax(axis=1)
        return candidates[np.arange(len(candidates)), first][:, None], np.where(
            least < np.inf, first[:, None], -1
        )

    def fit(self, k: float, start: np.ndarray | None = None, rounds: int = 24) -> np.ndarray:
        """One candidate for each data set, or NaN where none is feasible."""
        ticks: list[float] = [0, 1, -1, 2, -2, 4, -4]
        if self.size < 3:
            ticks += [0.5, -0.5, 1.5, -1.5, 3, -3, 8, -8, 0.75, -0.75]
        grid = np.array(sorted(product(ticks, repeat=self.size), key=lambda p: np.abs(p).sum()))
        best = (
            self._best(grid * self.units, k)[0] if start is None else np.nan_to_num(start[:, None])
        )
        step, earlier = self.units / 2, [best] * 3
        generator = np.random.default_rng(0)
        for _ in range(rounds):
            random = generator.normal(size=(self._random_steps, self.size)) / 2
            momentum = best + (best - earlier[-3]) * np.array([1.0, 4.0])[:, None]
            tried = [best, best * (1 - np.eye(self.size)), momentum, best + step * self._moves]
            shorter = [best + step / 4 * self._moves, best + step * random]
            best, chosen = self._best(np.concatenate([*tried, *shorter], axis=1), k)
            earlier.append(best)
            is_long = chosen < 3 + self.size + self._moves.shape[1]
            step = step * np.where(chosen <= 0, 1 / 16, np.where(is_long, 2, 1 / 2))[..., None]
        return np.where(chosen < 0, np.nan, best[:, 0])


def _padded(template: Template, side: int, height: int) -> list[tuple]:
    """Rows that are absent repeat the first one no times, which leaves a maximum alone."""
    *rows, (x, label, per_repeat, once) = template.rows
    if (per_repeat, once - side) != (0, 0):
        rows.append((x, label, per_repeat, once - side))
    return rows + [(*rows[0][:2], 0, 0)] * (height - len(rows))


# The templates whose gap lasts in floating point, and the family that each suggests.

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
                if not lead.drifts:
                    shapes.append(lead.template.shape)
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
    rows = np.array([[*x, 1] if problem.has_intercept else x for x in xs], dtype=float)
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
    if not size and (template.is_tied or not problem.has_intercept):
        xs.append((Fraction(1),) * width)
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
    if ratio.denominator > 8:
        return []
    return [(Fraction(ratio.denominator), Fraction(-ratio.numerator))]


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


# The search for a family. Floating point suggests one, and only the checker accepts it.

_ANY_ROWS = Restriction()
_MOST_PATIENT = 10  # leads
# In units of the budget
_FIRST_QUERY, _QUICK_QUERY, _PATIENT_QUERY = 0.6, 0.15, 1.2
_FOR_EVERY_SOLVER = 0.9  # once a family is proved, to look for one that moves every solver
# The shares of the budget that are left when z3 gets its turn, and when its patient queries do
_Z3_FROM, _PATIENCE_FROM = 0.55, 0.3


def find_family(
    problem: Problem, budget: Budget, *, briefly: bool = False, restriction: Restriction = _ANY_ROWS
) -> Proved | None:
    """One that moves every solver if such a one turns up soon, and else the first proved."""
    if is_ordered(problem):
        return None
    if (
        problem.classes
        and restriction._replace(unit_rows=False) == _ANY_ROWS
        and (rare := with_a_rare_class(problem, budget))
    ):
        return rare
    provers, whole = Provers(problem, budget, _QUICK_QUERY), budget.remaining
    if briefly:
        return _in_turn(provers, leads_of(provers, restriction, 1), reserve=0)
    first, without_z3, with_z3, last = tee(leads_of(provers, restriction, None), 4)
    best = next(first, None)
    if best and _needs_z3(problem, best) and (proved := _proved_first(provers, best)):
        return proved
    found, tried = _without_z3(provers, without_z3, whole * _Z3_FROM)
    if found and (found.family.every_solver or found.certificate["rests_on"] == INTERVALS):
        return found
    if problem.classes and not found:
        found = _blank_tie(provers, restriction)
    if not found:  # What z3 can prove and intervals cannot is mostly a tie.
        with_z3 = chain(sorted(tried, key=_is_untied), islice(with_z3, len(tried), None))
    return _in_turn(provers, with_z3, whole * _PATIENCE_FROM, found) or _patiently(provers, last)


def _without_z3(
    provers: Provers, leads: Iterator[Lead], reserve: float
) -> tuple[Proved | None, list[Lead]]:
    """A query that z3 fails takes far longer than all else. Returns the leads that were tried."""
    budget, tried = provers.budget, list[Lead]()

    def noted() -> Iterator[Lead]:
        for lead in leads:
            tried.append(lead)
            yield lead

    provers.asks_z3 = False
    found = _in_turn(provers, noted(), reserve) if provers.tries_intervals else None
    provers.asks_z3, provers.budget = True, budget
    return found, tried


def _blank_tie(provers: Provers, restriction: Restriction) -> Proved | None:
    """With classes z3 seldom bounds an optimum, and trying would leave no work for this tie."""
    leads = leads_of(provers, restriction, 1)
    blank = (lead for lead in leads if lead.template.is_tied and lead.template.is_blank)
    return next(filter(None, (_proved(provers, lead, False, (8,)) for lead in blank)), None)


def _needs_z3(problem: Problem, lead: Lead) -> bool:
    """Intervals serve one task, a cost in which n is a factor, and optima that do not drift."""
    is_drifting = lead.template.is_blank and lead.drifts
    return problem.parts > 1 or templates.has_column_norms(problem) or is_drifting


def _is_untied(lead: Lead) -> bool:
    return not lead.template.is_tied


def _in_turn(
    provers: Provers, leads: Iterator[Lead], reserve: float, found: Proved | None = None
) -> Proved | None:
    """Until only `reserve` is left of the budget, or after a tie for a little longer."""
    ties_from, stage = (provers.budget.remaining + reserve) / 2, None
    if found:
        provers.budget, reserve = provers.budget.part(_FOR_EVERY_SOLVER), 0
    for lead in leads:
        if found and stage and stage.width > 1 and lead.batch.stage is not stage:
            break
        is_tied, stage = lead.template.is_tied, lead.batch.stage
        if lead.drifts and not is_tied and not (provers.asks_z3 and stage.width == 1):
            continue  # Only the derivative in an intercept can prove such a gap.
        if provers.asks_z3 and not (found or is_tied) and provers.budget.remaining < ties_from:
            continue  # Ties are far easier to prove, and must get their turn.
        if not is_tied and (proved := _proved(provers, lead, True, (8, 64))):
            return proved
        if found is None and (found := _proved(provers, lead, False, (8,))):
            provers.has_tie = True
            if not provers.asks_z3 and found.certificate["rests_on"] != INTERVALS:
                break  # The turn with z3 goes over the same leads, for a gap that no tie avoids.
            provers.budget, reserve = provers.budget.part(_FOR_EVERY_SOLVER), 0
        if provers.budget.remaining <= reserve:
            break
    return found


def _proved_first(provers: Provers, lead: Lead) -> Proved | None:
    """The best lead settles most objectives, so it gets work to spare."""
    if lead.template.is_tied:
        return None
    provers.effort = _FIRST_QUERY
    proved = _proved(provers, lead, True, (8,))
    provers.effort = _QUICK_QUERY
    return proved


def _patiently(provers: Provers, leads: Iterator[Lead]) -> Proved | None:
    provers.effort = _PATIENT_QUERY
    affordable = takewhile(lambda _: not provers.budget.is_spent, islice(leads, _MOST_PATIENT))
    for lead, every_solver in product(sorted(affordable, key=_is_untied), (True, False)):
        if provers.budget.is_spent:
            break
        if every_solver and lead.template.is_tied:
            continue
        if proved := _proved(
            provers,
            lead,
            every_solver,
            (1024,) if every_solver else (8,) if lead.template.is_tied else (64,),
        ):
            return proved
    return None


def _proved(
    provers: Provers, lead: Lead, every_solver: bool, sizes: tuple[int, ...]
) -> Proved | None:
    def family_at(k: int) -> Family | None:
        if k not in lead.families:
            lead.families[k] = family_of(provers.problem, lead, k)
        family = lead.families[k]
        return family._replace(every_solver=every_solver) if family else None

    return provers.prove(family_at, sizes)
