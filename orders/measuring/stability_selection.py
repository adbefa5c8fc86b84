"""Stability selection, from the fits on halves of the rows to the features that are trusted."""

import copy
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from orders.data.dataset import MOST_CELLS
from orders.fitting.containment import run_contained, stream_contained
from orders.fitting.estimator import Estimator
from orders.fitting.fits import FitFailed, Refused
from orders.measuring.influence import Selection, Study, as_dense
from orders.measuring.leave_one_out import Outcome, Plan, stream_own
from orders.measuring.twins import Pair, twin_groups, twin_pairs
from orders.support.errors import named
from orders.support.isolation import Deadline, Stopped, run_within
from orders.support.threads import one_blas_thread

# What the user's own solver selects, on all rows or on some.

_filtering = threading.Lock()  # All threads share the filters of warnings.
Fitted = tuple[Selection | None, bool]  # and whether the fit converged


def own_selection(study: Study, path: str, deadline: Deadline) -> Fitted:
    """To set beside an exact optimum, where it can differ. Raises `FitFailed` or `Stopped`."""
    if not isinstance(study.solver.algorithm, Estimator) or path == "ridge":
        return None, True
    if needs_no_worker(study, path, deadline):
        return fit_here(study, slice(None))
    return run_contained(lambda: fit_rows(study, slice(None)), deadline)


def fit_rows(study: Study, rows: np.ndarray | slice) -> Fitted:
    """Call it in a worker. Raises `FitFailed`."""
    fit = study.fit(rows)
    return study.selection(fit, rows), fit.converged


def needs_no_worker(study: Study, path: str, deadline: Deadline) -> bool:
    """scikit-learn's Lasso, ElasticNet and Ridge neither print nor crash, and a fork is slow."""
    is_known = isinstance(study.solver.algorithm, Estimator) and path in ("ridge", "sparse")
    return is_known and deadline.remaining == math.inf


def fit_here(study: Study, rows: np.ndarray | slice) -> Fitted:
    """Where it `needs_no_worker`. Raises `FitFailed`."""
    assert isinstance(study.solver.algorithm, Estimator)
    model = copy.deepcopy(study.solver.algorithm.model)
    X = np.array(study.X[rows], np.float32 if study.is_float32 else float, order="F")
    # The data are checked already, and laid out as coordinate descent wants them.
    options = {"check_input": False} if hasattr(model, "l1_ratio") else {}
    try:
        with _filtering, warnings.catch_warnings(record=True, action="always") as caught:
            model.fit(X, study.y[rows].astype(X.dtype), **options)
    except (TypeError, ValueError) as error:
        raise Refused(f"it raised {type(error).__name__}: {error}") from error
    has_converged = all(each.category.__name__ != "ConvergenceWarning" for each in caught)
    return study.linear_selection(model.coef_), has_converged


# Stability selection: the features that most halves of the rows pick, and a bound on false ones.
#
# Each half picks at most q of m features. Among those that a share π > 1/2 of the halves pick, at
# most q²/((2π − 1)m) are expected to be noise (Meinshausen and Bühlmann 2010). For complementary
# halves that holds however few are drawn (Shah and Samworth 2013).

CUTOFF = 0.75
_UNEQUAL = 3  # the ratio of two columns' standard deviations from which a penalty has favourites
_CORRELATED = 0.3


class NoBound(Exception):
    """The message says why."""


class Trust(NamedTuple):
    """`support` is each feature's share of the halves, and `joint` that of it with its twins."""

    support: np.ndarray
    joint: np.ndarray

    @property
    def is_trusted(self) -> np.ndarray:
        return self.joint >= CUTOFF


class Cap:
    """What limits each half's selection. Twins count as one candidate, and constants as none."""

    def __init__(
        self,
        whole: Selection,
        X: np.ndarray,
        labels: np.ndarray,
        pairs: Sequence[Pair],
        false_selections: float,
    ) -> None:
        """For the fit on all rows. `labels` has a column for each task or class."""
        names = whole.names
        self.names, self.groups, self._X, self._labels = names, twin_groups(pairs), X, labels
        self.spreads = np.where(np.ptp(X, axis=0) == 0, 0, X.std(axis=0))
        self._leaders, self._signs = np.arange(len(names)), np.ones(len(names))
        for group in self.groups:
            centred = X[:, group] - X[:, group].mean(axis=0)
            self._leaders[group] = group[0]
            self._signs[group] = np.where(centred[:, 0] @ centred < 0, -1, 1)
        self.candidates = len(set(self._leaders[self.spreads != 0].tolist()))
        allowed = math.sqrt(false_selections * (2 * CUTOFF - 1) * self.candidates)
        self.per_half = int(min(allowed * (1 + 1e-12), self.candidates // 2))
        varying = self.spreads[self.spreads > 0]
        is_unequal = varying.max(initial=0) > _UNEQUAL * varying.min(initial=np.inf)
        self.has_unequal_scales = whole.is_linear and is_unequal

    def needed_for(self, per_half: int) -> str:
        """The option that would allow so many, for a message."""
        least = per_half**2 / ((2 * CUTOFF - 1) * self.candidates)
        step = 10.0 ** (math.floor(math.log10(least)) - 1)
        return named("false_selections", float(f"{math.ceil(least / step - 1e-9) * step:.2g}"))

    def check(self) -> None:
        if self.candidates < 2:
            raise NoBound("there are fewer than two distinct features to choose from")
        if not self.per_half:
            raise NoBound(
                f"among {self.candidates:,} features, so few false ones allow a half to pick none. "
                f"{self.needed_for(1)} allows one"
            )

    def picks(self, selection: Selection, rows: np.ndarray) -> np.ndarray:
        """Which of the features selected on these rows belong to the strongest candidates."""
        given = selection.strengths
        own = selection.weights * self.spreads if given is None else given
        own = np.where(selection.is_selected, own, 0)
        strengths = np.where(self.spreads == 0, 0, selection.aligned(own, self.names))
        joint = np.zeros(len(self.names))
        if np.isnan(selection.weights).any():
            np.maximum.at(joint, self._leaders, np.nan_to_num(strengths, nan=1))
        else:
            joint = np.abs(np.bincount(self._leaders, self._signs * strengths, len(joint)))
        if np.isnan(strengths).any() and (count := np.count_nonzero(joint)) > self.per_half:
            raise NoBound(self._unranked(int(count)))
        # A feature that the fit on all rows does not have still takes a place.
        others = () if selection.names == self.names else own[~np.isin(selection.names, self.names)]
        rivals = np.sort(np.concatenate([joint, np.abs(np.nan_to_num(others, nan=1))]))
        # Those that tie for the last place all lose, so that the order of columns has no say.
        is_picked = joint > rivals[-self.per_half - 1] * (1 + 1e-12)
        if is_picked.any():
            is_picked[is_picked] = self._beat_chance(np.flatnonzero(is_picked), rows)
        return is_picked[self._leaders] & (strengths != 0)

    def _beat_chance(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Which picks stay. A model favours noise that is wide, or correlated with a true feature.

        A pick that may be such noise needs a t-statistic, beside the other picks, that noise
        reaches in no more than its fair share of the halves. The weakest goes first.
        """
        X = _unit_columns(self._X[rows[:, None], features])
        gram, stays = X.T @ X, np.ones(len(features), dtype=bool)
        is_linked = np.abs(gram) > max(_CORRELATED, 2.5 / len(rows) ** 0.5)
        np.fill_diagonal(is_linked, self.has_unequal_scales)
        if not is_linked.any():
            return stays
        moments = X.T @ _unit_columns(self._labels[rows])
        least = -NormalDist().inv_cdf(self.per_half / self.candidates / 2)
        while (is_doubtful := is_linked[stays][:, stays].any(axis=1)).any():
            statistics = _t_statistics(gram[stays][:, stays], moments[stays], len(rows))
            weakest = np.where(is_doubtful, statistics, np.inf).argmin()
            if statistics[weakest] >= least:
                break
            stays[np.flatnonzero(stays)[weakest]] = False
        return stays

    def _unranked(self, count: int) -> str:
        remedy = f", or give {self.needed_for(count)}" if 2 * count <= self.candidates else ""
        return (
            f"the selector keeps {count:,} features on a half without ranking them, and the bound "
            f"allows {self.per_half:,}. Have it keep fewer{remedy}"
        )

    def trust(self, picks: np.ndarray) -> Trust:
        """From one row of picks a half."""
        support = picks.mean(axis=0)
        joint = support.copy()
        for group in self.groups:
            joint[group] = picks[:, group].any(axis=1).mean()
        return Trust(support, joint)


def _t_statistics(gram: np.ndarray, moments: np.ndarray, height: int) -> np.ndarray:
    """Their sizes, in least squares on unit columns. The largest, with several tasks or classes."""
    inverse = np.linalg.inv(gram + 1e-9 * np.eye(len(gram)))
    weights = inverse @ moments
    unexplained = np.maximum(1 - (moments * weights).sum(axis=0), 1e-12)
    variances = np.outer(inverse.diagonal(), unexplained) / max(height - len(gram) - 1, 1)
    return (np.abs(weights) / np.sqrt(variances)).max(axis=1)


def _unit_columns(X: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)


# Copies of a row. In both halves they would make its noise look steady.


def original_rows(study: Study) -> np.ndarray:
    """For each row, the one of which it is a copy, or itself. The user's groups take precedence.

    Rows that agree by chance are independent, and keeping them together would hide true features.
    """
    originals = np.arange(len(study.y))
    if study.data.groups is not None or len(np.unique(study.y, axis=0)) == len(originals):
        return originals
    cells = np.column_stack([study.X, study.y]) + 0.0  # -0 becomes 0
    cells[np.isnan(cells)] = np.inf
    kinds = _kinds(cells)
    _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
    if len(firsts) in (1, len(kinds)):
        return originals
    # A file that is repeated whole shows in every count, however crowded its rows are.
    sizes = np.where(_are_crowded(cells[firsts]), np.gcd.reduce(counts), counts)
    order = np.argsort(kinds, kind="stable")
    ranks = originals - np.repeat(counts.cumsum() - counts, counts)
    originals[order] = order[originals - ranks % np.repeat(sizes, counts)]
    return originals


def _kinds(cells: np.ndarray) -> np.ndarray:
    """One number for each distinct row."""
    rows = np.ascontiguousarray(cells).view(f"V{cells[0].nbytes}")[:, 0]
    return np.unique(rows, return_inverse=True)[1]


def _are_crowded(distinct: np.ndarray) -> np.ndarray:
    """Which rows chance repeats: it also gives over a quarter of those one cell away from them."""
    variables: list[np.ndarray] = []
    for column in distinct.T:
        codes = np.unique(column, return_inverse=True)[1]
        if variables and not (variables[-1] * codes).any():  # One-hot columns change together.
            variables[-1] += np.where(codes, codes + variables[-1].max(), 0)
        else:
            variables.append(codes)
    salts = np.random.default_rng(0).integers(2**63, size=len(variables))
    hashes = salts @ np.array(variables)
    found, possible = np.zeros((2, len(distinct)))
    for codes, salt in zip(variables, salts, strict=True):
        _, rest, counts = np.unique(hashes - salt * codes, return_inverse=True, return_counts=True)
        if counts.max() > 1:  # Otherwise the other columns fix this one.
            found += counts[rest] - 1
            possible += len(codes) / np.bincount(codes)[codes] - 1
    return 4 * found > possible


# Fits on complementary halves of the rows, for stability selection.


class Half(NamedTuple):
    """What one fit selects and, within the cap, picks. `reason` says why either is lacking."""

    is_selected: np.ndarray | None = None
    picks: np.ndarray | None = None
    converged: bool = True
    reason: str = ""


@dataclass
class Halves:
    """There is `trust`, or else a `reason` why there is no bound."""

    originals: np.ndarray
    fits: dict[int, Half] = field(default_factory=dict)
    cap: Cap | None = None
    trust: Trust | None = None
    reason: str = ""

    @property
    def selections(self) -> np.ndarray | None:
        found = [half.is_selected for half in self.fits.values() if half.is_selected is not None]
        return np.array(found) if found else None

    @property
    def notes(self) -> list[str]:
        copies = np.count_nonzero(self.originals != np.arange(len(self.originals)))
        note = (
            f"Taken for copies of earlier rows: {copies:,} of {len(self.originals):,}. Each stays "
            "in the same half as its original. Leaving out a row leaves its copies in, which can "
            "understate its gap and loss."
        )
        return [note] if copies else []

    @property
    def failure(self) -> str:
        failed = [half.reason for half in self.fits.values() if half.is_selected is None]
        return f"there is no fit on {len(failed):,} of the halves: {failed[0]}" if failed else ""


def draw_halves(
    study: Study, seed: int, originals: np.ndarray | slice = slice(None)
) -> Iterator[np.ndarray]:
    """Each with its complement next. Groups and copies stay whole, and classes are shared out."""
    generator = np.random.default_rng(seed)
    groups = np.unique(study.groups[originals], return_inverse=True)[1]
    sizes = np.bincount(groups)
    classes = np.bincount(groups, study.y) / sizes if study.has_classes else None
    while True:
        order = generator.permutation(len(sizes))[: len(sizes) // 2 * 2]
        if classes is not None:
            order = order[np.argsort(classes[order], kind="stable")]
        for side in generator.permutation(2):
            is_chosen = np.zeros(len(sizes), dtype=bool)
            is_chosen[order[side::2]] = True
            yield np.flatnonzero(is_chosen[groups])


def fit_halves(study: Study, plan: Plan, outcome: Outcome) -> Halves:
    """A time-out goes into the outcome."""
    halves = Halves(np.arange(len(study.y)))
    selection = outcome.baseline and outcome.baseline.selection
    if not plan.subsamples:
        return halves
    try:
        if outcome.reason:
            raise NoBound("the audit did not finish")
        if selection is None:
            raise NoBound("the model has neither weights nor get_support")
        halves.originals = original_rows(study)
        with one_blas_thread():
            halves.reason = _set_cap(halves, study, plan, outcome, selection)
            for number, half in _fits(study, plan, outcome, selection, halves):
                halves.fits[number] = half
                plan.progress(f"Fitted {len(halves.fits):,} of {plan.subsamples:,} halves")
        halves.trust = _trust(halves)
    except NoBound as obstacle:
        halves.reason = str(obstacle)
    except Stopped as stop:
        outcome.reason, halves.reason = str(stop), "the audit did not finish"
    return halves


def _set_cap(halves: Halves, study: Study, plan: Plan, outcome: Outcome, whole: Selection) -> str:
    """Gives the reason if there can be none. The halves are still fitted, for their agreement."""
    ids = study.data.ids
    is_repeated = ids and study.data.groups is None and 2 * len(set(ids)) <= len(ids)
    # Where only copies share a name, they stay together already.
    if ids and is_repeated and len(set(zip(ids, halves.originals, strict=True))) > len(set(ids)):
        return (
            f"the {len(ids):,} rows have only {len(set(ids)):,} names, and so seem to be repeated "
            f"measurements. Give {named('groups')}, or distinct names if they are independent"
        )
    if whole.obstacle:
        return whole.obstacle
    if len(whole.names) * len(study.y) > max(MOST_CELLS, study.X.size):
        return "the model has too many features to search them for twins"
    X = study.X if whole.columns is None else _as_numbers(whole, study)
    if whole.names == study.data.features and not study.needs_frame:
        pairs = outcome.twins(study, plan.deadline)
    else:
        pairs = run_within(lambda: twin_pairs(X, np.ptp(X, axis=0), []), plan.deadline)
    try:
        cap = Cap(whole, X, _label_columns(study), pairs, plan.false_selections)
        cap.check()
    except NoBound as obstacle:
        return str(obstacle)
    halves.cap = cap
    return ""


def _label_columns(study: Study) -> np.ndarray:
    if study.is_multiclass:
        return (study.y[:, None] == np.unique(study.y)).astype(float)
    return study.y.reshape(len(study.y), -1)


def _as_numbers(whole: Selection, study: Study) -> np.ndarray:
    try:
        return as_dense(whole.columns)
    except (TypeError, ValueError):  # Words reach the selector.
        return study.X


def _fits(
    study: Study, plan: Plan, outcome: Outcome, whole: Selection, halves: Halves
) -> Iterator[tuple[int, Half]]:
    """Exact where the audit is, and by the solver where that fails."""
    describe = partial(_describe, whole.names, halves)

    def still_open() -> Iterator[tuple[int, np.ndarray]]:
        drawn = enumerate(islice(draw_halves(study, plan.seed, halves.originals), plan.subsamples))
        return ((number, rows) for number, rows in drawn if number not in done)

    def exactly() -> Iterator[tuple[int, Half]]:
        from orders.measuring.exact_paths import path_maker

        maker = cache(partial(path_maker, study.solver, is_for_one_fit=True))
        for number, rows in still_open():
            make = maker(len(rows), study.X.shape[1])  # With copies, the halves differ in height.
            if make and (path := make(study.X[rows], study.y[rows], whole.weights)):
                yield number, describe(rows, study.linear_selection(path.weights))

    def by_solver() -> Iterator[tuple[int, Half]]:
        for number, rows in still_open():
            try:
                yield number, describe(rows, *(fit_here if is_here else fit_rows)(study, rows))
            except FitFailed as failure:
                yield number, Half(reason=str(failure))

    done: set[int] = set()
    # On wide halves an estimator is quicker than our exact solver, which is made for small changes.
    is_wide = len(study.y) // 2 <= study.X.shape[1]
    is_estimator = isinstance(study.solver.algorithm, Estimator)
    is_exact = outcome.method == "exact" and not (is_wide and is_estimator)
    if is_exact:
        yield from stream_own(exactly, plan.deadline)
        done = set(halves.fits)
    is_here = needs_no_worker(study, outcome.path, plan.deadline)
    if len(done) < plan.subsamples:
        study = study.tighter() if is_exact else study
        yield from by_solver() if is_here else stream_contained(by_solver, plan.deadline)


def _describe(
    names: tuple[str, ...],
    halves: Halves,
    rows: np.ndarray,
    selection: Selection | None,
    converged: bool = True,
) -> Half:
    if selection is None:
        return Half(reason="its fit shows no selection")
    is_selected = selection.aligned(selection.is_selected, names) > 0
    cap, rows = halves.cap, np.unique(halves.originals[rows])  # Copies would swell a t-statistic.
    try:
        return Half(is_selected, None if cap is None else cap.picks(selection, rows), converged)
    except NoBound as obstacle:
        return Half(is_selected, None, converged, str(obstacle))


def _trust(halves: Halves) -> Trust:
    reasons = (halves.reason, halves.failure, *(half.reason for half in halves.fits.values()))
    if reason := next(filter(None, reasons), ""):
        raise NoBound(reason)
    assert halves.cap is not None
    paired = range(len(halves.fits) // 2 * 2)  # The bound does not cover an odd one.
    return halves.cap.trust(np.array([halves.fits[number].picks for number in paired]))
