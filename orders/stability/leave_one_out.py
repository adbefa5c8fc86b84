"""Leave out each row of a data set in turn: exactly where possible, and else by refitting."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from orders.fitting.containment import run_contained
from orders.fitting.fits import FitFailed
from orders.stability.influence import Baseline, Influence, Study
from orders.stability.refits import refit_rows
from orders.support.errors import require
from orders.support.isolation import Deadline, Stopped, run_within

Progress = Callable[[str], None]


@dataclass
class Outcome:
    """Rows count from 0. A gap is NaN where it was not measured, and then there is a reason."""

    gaps: np.ndarray
    method: str = "refit"
    has_weights: bool = False
    baseline_converged: bool = True
    flips: dict[int, tuple[list[int], list[int]]] = field(default_factory=dict)
    unconverged: list[int] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    refitted: list[int] = field(default_factory=list)
    tightened: dict[str, object] = field(default_factory=dict)
    reason: str = ""

    def add(self, found: Influence) -> None:
        self.gaps[np.asarray(found.rows, dtype=int)] = found.gaps
        self.flips |= found.flips
        self.unconverged += found.unconverged
        self.failures |= found.failures

    @property
    def open_rows(self) -> list[int]:
        return np.flatnonzero(np.isnan(self.gaps)).tolist()


def leave_one_out(
    study: Study, deadline: Deadline, refit: bool, jobs: int | None, progress: Progress
) -> Outcome:
    outcome = Outcome(np.full(len(study.y), np.nan))
    try:
        exact = None if refit else _exactly(study, deadline, progress)
        if exact is None:
            progress("Fitting all rows")
            fitted = run_contained(lambda: _fit_all_rows(study), deadline)
            baseline, seconds, outcome.baseline_converged = fitted
        else:
            (outcome, baseline), seconds = exact, study.X.size * 1e-7
            study = copy.copy(study)
            study.solver = study.solver.tighter(study.X.size)
        outcome.has_weights = baseline.weights is not None
        if rows := outcome.open_rows:
            outcome.refitted, outcome.tightened = rows, study.solver.tightened
            for found in refit_rows(study, baseline, rows, seconds, jobs, deadline):
                outcome.add(found)
                _show(outcome, progress)
    except (Stopped, FitFailed) as problem:
        outcome.reason = str(problem)
    return outcome


def _show(outcome: Outcome, progress: Progress) -> None:
    done = np.count_nonzero(~np.isnan(outcome.gaps)) + len(outcome.failures)
    progress(f"Left out {done:,} of {len(outcome.gaps):,} rows")


def _fit_all_rows(study: Study) -> tuple[Baseline, float, bool]:
    """The baseline, the seconds that a fit takes, and whether it converged."""
    losses = study.losses(study.fit(), slice(None))
    start = time.perf_counter()  # the first fit pays for imports and compilation
    fit = study.fit()
    seconds = time.perf_counter() - start
    if not np.allclose(study.losses(fit, slice(None)), losses, 1e-6, 1e-9 * np.ptp(study.y)):
        raise FitFailed(
            "two fits of the same data differ, so the solver is randomised. Fix its seed"
        )
    return Baseline(losses, study.weights(fit)), seconds, fit.converged


def _exactly(
    study: Study, deadline: Deadline, progress: Progress
) -> tuple[Outcome, Baseline] | None:
    require("scipy.linalg", "data")
    from orders.stability.exact import ExactPath
    from orders.stability.quadratic import quadratic_form

    model = quadratic_form(study.solver, *study.X.shape)
    if model is None:
        return None

    def work() -> tuple[Outcome, Baseline] | None:
        try:
            path = ExactPath(model, study.X, study.y)
        except (ArithmeticError, np.linalg.LinAlgError):
            return None
        losses = study.solver.loss(study.y, path.predictions)
        outcome = Outcome(np.full(len(study.y), np.nan), method="exact")
        for rows, weights, predictions in path.leave_out_each():
            gaps = np.abs(study.solver.loss(study.y[rows], predictions) - losses[rows])
            outcome.add(Influence(rows, gaps, study.flips(rows, path.weights, weights)))
            _show(outcome, progress)
        return outcome, Baseline(losses, path.weights)

    return run_within(work, deadline)
