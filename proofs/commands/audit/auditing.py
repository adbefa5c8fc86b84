"""`audit`: how much each row of the user's own data matters."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from orders.data.dataset import row_listing
from orders.data.loading import Dataset, is_path, load_data
from orders.fitting.options import Options
from orders.fitting.solver import as_solver
from orders.objective import Parameters
from orders.stability.influence import Study
from orders.stability.leave_one_out import Outcome, leave_one_out
from orders.stability.twins import Pair, twin_groups, twin_pairs
from orders.support.errors import InputError, shorten
from orders.support.inputs import read_seed
from orders.support.isolation import Deadline, Stopped, run_within
from proofs.commands.audit.report import AuditReport
from proofs.report import plots
from proofs.report.measured import describe_table

_TOP_ROWS = 10


def audit(
    algorithm: Any,
    data: Any,
    target: Any,
    *,
    params: Parameters | None = None,
    loss: str | None = None,
    plot: str | os.PathLike[str] | None = None,
    ignore: str | Iterable[str] = (),
    drop_missing: bool = False,
    decimal: str | None = None,
    refit: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> AuditReport:
    """Leave out each row in turn, and measure the change in that row's own loss.

    Args:
        algorithm: an estimator, a function fit(X, y), or a convex objective.
        data: the path of a CSV or TSV file, a data frame or an array.
        target: the name of the label column, one name a task, or the labels themselves.
        params, loss: as for `check`.
        plot: a .png, .svg or .pdf file for the gap of each row.
        ignore: columns that are no features.
        drop_missing: leave out the rows that have a missing value.
        decimal: "point" or "comma", for a file that does not show which it uses.
        refit: run the solver for every row, even where there is an exact path.
        jobs: joblib's n_jobs. The default is that of `joblib.parallel_config`, or all cores.
        seed: for an estimator whose random_state is None.
        timeout: seconds, after which the rows still open are unknown.
    """
    deadline, seed = Deadline(timeout), read_seed(seed) % 2**64
    if jobs is not None and (not isinstance(jobs, int) or jobs == 0):
        raise InputError(f"--jobs must be a number of workers, or -1 for all, not {shorten(jobs)}.")
    plots.check_plot_path(plot)
    solver = as_solver(algorithm, Options(params or (), loss=loss)).seeded(seed)
    source = {"file": os.fspath(data) if is_path(data) else None}
    report = AuditReport(seed, source, **solver.to_json())
    try:
        progress("Reading the data")
        table = run_within(lambda: load_data(data, target, ignore, drop_missing, decimal), deadline)
        study = Study(solver, table)
        report.data |= describe_table(table)
        report.loss = study.loss_text
        report.notes = [*table.notes, *study.notes]
        outcome = leave_one_out(study, deadline, refit, jobs, progress)
        top = _add_gaps(report, table, outcome)
        _add_caveats(report, table, outcome)
        _add_twins(report, table, run_within(lambda: twin_pairs(table.X, top), deadline))
    except Stopped as stop:
        report._reason = report.reason or str(stop)
    if plot is not None and report.gap is not None:
        report.plot(plot)
    return report


def _add_gaps(report: AuditReport, table: Dataset, outcome: Outcome) -> list[int]:
    """Returns the indices of the rows that matter most."""

    def entry(index: int) -> dict[str, Any]:
        entered, left = outcome.flips.get(index, ([], []))
        return {
            "row": int(table.rows[index]),
            "gap": float(outcome.gaps[index]),
            "entered": [table.features[feature] for feature in entered],
            "left": [table.features[feature] for feature in left],
        }

    measured = np.flatnonzero(~np.isnan(outcome.gaps))
    gaps = outcome.gaps[measured]
    top = measured[np.argsort(-gaps, kind="stable")[:_TOP_ROWS]].tolist()
    by_row = dict(zip(table.rows[measured].tolist(), gaps.tolist(), strict=True))
    report.method, report.has_weights = outcome.method, outcome.has_weights
    report.gaps = [by_row.get(row) for row in range(1, table.rows[-1] + 1)]
    report.top, report.flips = list(map(entry, top)), list(map(entry, sorted(outcome.flips)))
    if top:
        report.row, report.gap = report.top[0]["row"], report.top[0]["gap"]
        report.mean_gap = float(gaps.mean())
    return top


def _add_caveats(report: AuditReport, table: Dataset, outcome: Outcome) -> None:
    def rows(indices: Iterable[int]) -> str:
        return row_listing(table.rows[sorted(indices)].tolist())

    report._reason = outcome.reason
    if outcome.failures and not outcome.reason:
        first = outcome.failures[min(outcome.failures)]
        report._reason = f"there is no fit without {rows(outcome.failures)}: {first}"
    if report.gap is not None and outcome.open_rows:
        done = len(table.y) - len(outcome.open_rows)
        report.notes.append(f"The figures cover only {done:,} of {len(table.y):,} rows.")
    if outcome.method == "exact" and outcome.refitted:
        tightened = ", ".join(f"{key}={value}" for key, value in outcome.tightened.items())
        settings = f" with {tightened}" if tightened else ""
        report.notes.append(
            f"Without {rows(outcome.refitted)} the optimum is tied or ill-conditioned, so the "
            f"solver was refitted there{settings}. Another tie-break could give another gap."
        )
    report.converged = outcome.baseline_converged and not outcome.unconverged
    if not report.converged:
        fits = ["on all rows"] * (not outcome.baseline_converged)
        fits += [f"without {rows(outcome.unconverged)}"] * bool(outcome.unconverged)
        report.notes.append(
            f"The fit has not converged {' and '.join(fits)}, so those gaps include the "
            "solver's own error. Allow it more iterations."
        )


def _add_twins(report: AuditReport, table: Dataset, pairs: list[Pair]) -> None:
    report.twins = [[table.features[index] for index in group] for group in twin_groups(pairs)]
    report.twin_pairs = [
        {
            "columns": [table.features[pair.first], table.features[pair.second]],
            "correlation": pair.correlation,
            "identical": pair.is_identical,
            "differ_only_in_row": None
            if pair.differs_in is None
            else int(table.rows[pair.differs_in]),
        }
        for pair in pairs
    ]
