"""Leave-one-out on a data set, by an exact path or by refits."""

import contextlib
import math
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TypeVar

import numpy as np

from orders.fitting.containment import run_contained, stream_contained
from orders.fitting.fits import FitFailed, Refused
from orders.measuring.influence import Baseline, Influence, Study, flips, prepares_its_data
from orders.measuring.twins import Pair, correlation_bound, twin_pairs
from orders.support.errors import require
from orders.support.isolation import Deadline, Stopped, run_within, stream_isolated
from orders.support.threads import one_blas_thread

# Leave-one-out by refitting, on whatever backend joblib is configured with.

_WORTH_WORKERS = 0.2  # seconds of fitting
_BATCHES_A_WORKER = 4

Batch = tuple[list[Influence], Stopped | None]  # the finished rows, and why there are no more


def refit_rows(
    study: Study,
    baseline: Baseline,
    rows: Sequence[int],
    seconds_a_fit: float,
    jobs: int | None,
    deadline: Deadline,
) -> Iterator[Influence]:
    """Results as they come. Raises `Stopped`."""
    joblib = require("joblib", "data")
    if baseline.selection is not None:  # The workers need no second copy of the data.
        baseline = baseline._replace(selection=baseline.selection._replace(columns=None))
    # Each batch forks a worker of its own, so by default threads are enough to start them.
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    is_threaded = isinstance(backend, joblib.parallel.ThreadingBackend)
    is_brief = seconds_a_fit * len(rows) < _WORTH_WORKERS
    if jobs is None:
        chosen = joblib.parallel.get_active_backend()[1]
        jobs = chosen or (1 if is_threaded and is_brief else -1)
    count = 1 if is_brief and jobs == 1 else joblib.effective_n_jobs(jobs) * _BATCHES_A_WORKER
    size = math.ceil(len(rows) / count)
    end = time.time() + deadline.remaining  # a monotonic clock means nothing on another machine
    shared = deadline.part()
    batches = [
        joblib.delayed(_batch)(
            study, baseline, rows[start : start + size], end, os.getpid(), shared
        )
        for start in range(0, len(rows), size)
    ]
    form = "generator" if backend.supports_return_generator else "list"
    run = partial(joblib.Parallel, return_as=form, batch_size=1, prefer="threads")
    try:
        yield from _unpacked(run(jobs)(batches))
    except (pickle.PicklingError, AttributeError, TypeError):  # the model cannot travel
        yield from _unpacked(run(1)(batches))
    except BrokenExecutor:
        raise Stopped("a worker process died, or could not load the model; try --jobs 1") from None
    finally:
        shared.cancel()  # Ctrl-C reaches this thread alone, and the others wait on their workers.


def _unpacked(batches: Iterable[Batch]) -> Iterator[Influence]:
    first_stop = None
    for found, stop in batches:
        yield from found
        first_stop = first_stop or stop
    if first_stop:
        raise first_stop


def _batch(
    study: Study, baseline: Baseline, rows: Sequence[int], end: float, caller: int, shared: Deadline
) -> Batch:
    if os.getppid() == caller:
        _end_with(caller)
    found: list[Influence] = []
    try:
        deadline = shared if os.getpid() == caller else Deadline(max(end - time.time(), 1e-9))
        for each in stream_contained(lambda: (study.refit(i, baseline) for i in rows), deadline):
            found.append(each)
    except Stopped as stop:
        return found, stop
    return found, None


@cache
def _end_with(parent: int) -> None:
    """joblib's local workers would outlive a parent that is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


# Leave out each row of a data set in turn: exactly where possible, and else by refitting.

Progress = Callable[[str], None]
Result = TypeVar("Result")
_TOP_ROWS = 10


@dataclass
class Outcome:
    """Rows count from 0. Where one is not done there is a reason, and its loss is NaN."""

    losses: np.ndarray
    is_done: np.ndarray
    baseline: Baseline | None = None
    baseline_converged: bool = True
    flips: dict[int, tuple[list[int], list[int]]] = field(default_factory=dict)
    unconverged: list[int] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    refitted: list[int] = field(default_factory=list)
    tightened: dict[str, object] = field(default_factory=dict)
    reason: str = ""
    was_refused: bool = False
    path: str = ""  # the exact one: ridge, sparse or logistic
    centred_gram: np.ndarray | None = None
    correlation_bound: float = 1  # among the columns, once their twins are found
    _twins: list[Pair] | None = None

    def add(self, found: Influence, progress: Progress) -> None:
        rows = np.asarray(found.rows, dtype=int)
        self.losses[rows], self.is_done[rows] = found.losses, True
        self.flips |= found.flips
        self.unconverged += found.unconverged
        self.failures |= found.failures
        done = np.count_nonzero(self.is_done) + len(self.failures)
        progress(f"Left out {done:,} of {len(self.losses):,} rows")

    @property
    def method(self) -> str:
        return "exact" if self.path else "refit"

    @property
    def gaps(self) -> np.ndarray:
        return self.losses if self.baseline is None else np.abs(self.losses - self.baseline.losses)

    @property
    def open_rows(self) -> list[int]:
        return np.flatnonzero(~self.is_done).tolist()

    @property
    def top_rows(self) -> list[int]:
        """Those with the largest gaps, the largest first."""
        gaps = self.gaps
        rows = np.flatnonzero(~np.isnan(gaps))
        rows = rows[gaps[rows] >= np.sort(gaps[rows])[-_TOP_ROWS:].min(initial=np.inf)]
        return rows[np.argsort(-gaps[rows], kind="stable")[:_TOP_ROWS]].tolist()

    def twins(self, study: Study, deadline: Deadline) -> list[Pair]:
        """Among the data's columns of numbers. Raises `Stopped`."""
        if self._twins is None:
            is_worded = [name in study.data.words for name in study.data.features]
            ranges = np.where(is_worded, 0, study.ranges)
            self.correlation_bound = bound = correlation_bound(study.X, self.centred_gram)
            find = partial(twin_pairs, study.X, ranges, self.top_rows, bound)
            self._twins = run_within(find, deadline)
        return self._twins


@dataclass(frozen=True)
class Plan:
    deadline: Deadline
    refit: bool = False
    jobs: int | None = None
    subsamples: int = 0
    seed: int = 0
    progress: Progress = lambda message: None
    false_selections: float = 1


def leave_one_out(study: Study, plan: Plan) -> Outcome:
    """What is finished stays, if time runs out or a fit fails."""
    outcome = Outcome(np.full(len(study.y), np.nan), np.zeros(len(study.y), dtype=bool))
    try:
        if not plan.refit and study.data.groups is None:
            with one_blas_thread():
                _exactly(study, plan, outcome)
        seconds = study.X.size * 1e-7
        if outcome.baseline is None:
            seconds = _fit_all_rows(study, plan, outcome)
        elif outcome.open_rows:
            study = study.tighter()
        assert outcome.baseline is not None
        if rows := study.first_of_groups(outcome.open_rows):
            outcome.refitted, outcome.tightened = rows, study.solver.tightened
            for found in refit_rows(
                study, outcome.baseline, rows, seconds, plan.jobs, plan.deadline
            ):
                outcome.add(found, plan.progress)
    except (Stopped, FitFailed) as problem:
        outcome.reason, outcome.was_refused = str(problem), isinstance(problem, Refused)
    return outcome


def _fit_all_rows(study: Study, plan: Plan, outcome: Outcome) -> float:
    """Gives the seconds that a fit takes."""
    plan.progress("Fitting all rows")
    try:
        fitted = run_contained(partial(_baseline, study), plan.deadline)
    except Refused:
        if study.frame is not None or not prepares_its_data(study.solver):
            raise
        study.use_frame()  # It may pick its columns by name.
        fitted = run_contained(partial(_baseline, study), plan.deadline)
    outcome.baseline, seconds, outcome.baseline_converged = fitted
    return seconds


def _baseline(study: Study) -> tuple[Baseline, float, bool]:
    """The baseline, the seconds that a fit takes, and whether it converged."""
    losses = study.losses(study.fit(), slice(None))
    start = time.perf_counter()  # the first fit pays for imports and compilation
    fit = study.fit()
    seconds = time.perf_counter() - start
    again = study.losses(fit, slice(None))
    if not np.allclose(again, losses, 1e-6, 1e-9 * np.ptp(study.y), equal_nan=True):
        raise FitFailed(
            "two fits of the same data differ, so the solver is randomised. Fix its seed"
        )
    return Baseline(losses, study.selection(fit)), seconds, fit.converged


def _exactly(study: Study, plan: Plan, outcome: Outcome) -> None:
    """Leaves the outcome without a baseline if there is no exact path."""
    from orders.measuring.exact_paths import path_maker

    make = None if study.is_multiclass else path_maker(study.solver, *study.X.shape)
    if make is None:
        return

    def work() -> Iterator[tuple[Baseline, str, np.ndarray | None] | Influence]:
        if (path := make(study.X, study.y, None)) is None:
            return
        selection = study.linear_selection(path.weights)
        baseline = Baseline(study.solver.loss(study.y, path.predictions), selection)
        yield baseline, path.kind, path.centred_gram
        with contextlib.suppress(ArithmeticError, np.linalg.LinAlgError):  # The rest is refitted.
            for rows, weights, predictions in path.leave_out_each():
                if len(rows):
                    effects = np.abs(weights, out=weights)
                    effects *= study.units
                    changes = flips(rows, selection.effects, effects)
                    yield Influence(rows, study.solver.loss(study.y[rows], predictions), changes)

    for found in stream_own(work, plan.deadline):
        if isinstance(found, Influence):
            outcome.add(found, plan.progress)
        else:
            outcome.baseline, outcome.path, outcome.centred_gram = found


def stream_own(work: Callable[[], Iterable[Result]], deadline: Deadline) -> Iterable[Result]:
    """Our own numerical code may take less than a fork, so it is isolated only if it must be."""
    return stream_isolated(work, deadline) if deadline.remaining < math.inf else work()
