"""`audit`: how much each row of the user's own data matters."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from orders.data.dataset import Dataset, Reading, listing
from orders.data.loader import is_path
from orders.fitting.fits import FitFailed
from orders.fitting.options import Options
from orders.fitting.solver import as_solver
from orders.measuring.influence import Study
from orders.measuring.leave_one_out import Outcome, Plan, leave_one_out
from orders.measuring.stability_selection import Halves, fit_halves, own_selection
from orders.measuring.twins import STRONG, Pair, sharing_pairs, twin_groups
from orders.objective import Parameters
from orders.support.errors import option
from orders.support.inputs import read_seed
from orders.support.isolation import Deadline, Stopped
from orders.support.threads import one_blas_thread
from proofs.commands.audit import measuring
from proofs.commands.audit.report import AuditReport
from proofs.commands.audit.trust import describe_trust
from proofs.report import plots
from proofs.report.measured import describe_table

_RAW = "the raw units of the data's columns"
_TRANSFORMED = "the units that the model's last step sees, after any scaling"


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
    encode: str | Iterable[str] = (),
    id: str | None = None,
    keep_case: bool = False,
    keep: str | Iterable[str] = (),
    encoding: str | None = None,
    groups: Any = None,
    false_selections: float = 1,
    subsamples: int | None = 100,
    refit: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> AuditReport:
    """Say which features to trust, and what leaving out each row does to them and to its loss.

    Args:
        algorithm: an estimator, a function fit(X, y), or a convex objective.
        data: the path of a data file, a data frame or an array.
        target: the name of the label column, one name a task, or the labels themselves.
        params, loss: as for `check`.
        plot: a .png, .svg or .pdf file for each feature's support and each row's gap.
        ignore: columns that are no features.
        drop_missing: leave out the rows that have a missing value.
        decimal: "point" or "comma", for a file that does not show which it uses.
        encode: columns of categories, each to become one column a value.
        id: the column that names the rows. The default is a data frame's index.
        keep_case: keep classes apart that differ only in letter case.
        keep: columns that look like an index or a row counter, and are features.
        encoding: that of a text file, such as "cp1250". The default is to detect it.
        groups: the column, or one label a row, that says which rows belong together.
        false_selections: the most noise features to expect among the trusted ones.
        subsamples: how many halves of the rows to fit. With 0, no feature is trusted.
        refit: run the solver for every row, even where there is an exact path.
        jobs: joblib's n_jobs. The default is that of `joblib.parallel_config`, or all cores.
        seed: for the halves, and for an estimator whose random_state is None.
        timeout: seconds, after which the rows still open are unknown.
    """
    deadline, seed = Deadline(timeout), read_seed(seed) % 2**64
    measuring.check_counts(jobs, subsamples, false_selections)
    plots.check_plot_path(plot)
    solver = as_solver(algorithm, Options(params or (), loss=loss)).seeded(seed)
    reading = Reading(ignore, drop_missing, decimal, encode, id, keep_case, keep, encoding, groups)
    plan = Plan(
        deadline, refit, jobs, int(subsamples or 0), seed, progress, float(false_selections)
    )
    source = {"file": os.fspath(data) if is_path(data) else None}
    report = AuditReport(seed, source, **solver.to_json(), subsamples=plan.subsamples)
    try:
        progress("Reading the data")
        table, unprepared = measuring.read_table(data, target, reading, [solver], deadline)
        study = Study(solver, table)
        report.data |= describe_table(table)
        report.loss = study.loss_text
        outcome = leave_one_out(study, plan)
        measuring.refuse_unprepared(outcome, unprepared)
        halves = fit_halves(study, plan, outcome)
        report.notes = [*table.notes, *study.notes]
        _add_features(report, study, outcome, halves)
        report.trust = describe_trust(study, plan, halves)
        _add_gaps(report, table, outcome)
        with one_blas_thread():
            if outcome.path and not outcome.reason:
                _add_own_fit(report, study, outcome.path, deadline)
            _add_twins(report, table, outcome.twins(study, deadline))
            if outcome.correlation_bound >= STRONG:
                _add_shared_weights(report, table)
    except Stopped as stop:
        report._reason = report.reason or str(stop)
    if plot is not None and (report.gap is not None or report.features):
        report.plot(plot)
    return report


def _add_features(report: AuditReport, study: Study, outcome: Outcome, halves: Halves) -> None:
    table, selection = study.data, outcome.baseline and outcome.baseline.selection
    report.method = outcome.method
    report.features = measuring.describe_features(study, outcome, halves)
    report.has_weights = bool(report.features)
    if selection is not None and not np.isnan(selection.weights).any():
        report.weight_units = _RAW if selection.strengths is None else _TRANSFORMED
    report.selection_stability = measuring.selection_stability(halves)
    report.converged = not measuring.unconverged_fits(table, outcome, halves)
    report.notes += measuring.caveats(table, outcome, halves, report.subsamples)
    report._reason = measuring.why_unknown(table, outcome)


def _add_own_fit(report: AuditReport, study: Study, path: str, deadline: Deadline) -> None:
    """A solver may break a tie in its own way, or stop short of the optimum."""
    try:
        own, has_converged = own_selection(study, path, deadline)
    except (FitFailed, Stopped) as problem:
        report.notes.append(f"The figures are about the exact optimum. Your fit failed: {problem}.")
        return
    if own is None or own.is_selected.tolist() == [each["selected"] for each in report.features]:
        return
    report.solver_weights = {
        own.names[at]: float(own.weights[at]) for at in np.flatnonzero(own.is_selected)
    }
    exact = [each["name"] for each in report.features if each["selected"]]
    sides = {
        "adds": [name for name in report.solver_weights if name not in exact],
        "lacks": [name for name in exact if name not in report.solver_weights],
    }
    changes = " and ".join(f"{verb} {listing(names)}" for verb, names in sides.items() if names)
    cause = "" if has_converged else "It warned that it had not converged, so allow it more steps. "
    report.notes.append(
        f"Your solver's own fit selects {len(report.solver_weights):,} features, and the exact "
        f"optimum {len(exact):,}: yours {changes}. {cause}The figures are about the exact optimum. "
        f"{option('--refit', 'refit=True')} measures your solver instead."
    )


def _add_shared_weights(report: AuditReport, table: Dataset) -> None:
    if tuple(each["name"] for each in report.features) != table.features or table.words:
        return
    own = report.solver_weights or {}
    found: dict[tuple[int, int], float] = {}
    for chosen in ([f["selected"] for f in report.features], [n in own for n in table.features]):
        found |= {(a, b): r for a, b, r in sharing_pairs(table.X, np.array(chosen))}
    report.shared_weights = [
        {"columns": [table.features[at] for at in pair], "correlation": correlation}
        for pair, correlation in found.items()
    ]


def _add_gaps(report: AuditReport, table: Dataset, outcome: Outcome) -> None:
    gaps, names = outcome.gaps, [feature["name"] for feature in report.features]

    def entries(indices: list[int]) -> list[dict[str, Any]]:
        found = []
        for index, row, gap in zip(
            indices, table.rows[indices].tolist(), gaps[indices].tolist(), strict=True
        ):
            entered, left = outcome.flips.get(index, ((), ()))
            found.append(
                {
                    "row": row,
                    "id": table.ids and table.ids[index],
                    "group": table.groups and table.groups.names[int(table.groups.codes[index])],
                    "gap": None if math.isnan(gap) else gap,
                    "entered": [names[feature] for feature in entered],
                    "left": [names[feature] for feature in left],
                }
            )
        return found

    measured, top = np.flatnonzero(~np.isnan(gaps)), outcome.top_rows
    report.gaps = _by_row(table, table.rows[measured], gaps[measured])
    report.ids = None if table.ids is None else _by_row(table, table.rows, table.ids)
    report.top, report.flips = entries(top), entries(sorted(outcome.flips))
    if top:
        report.row, report.id, report.gap = (report.top[0][key] for key in ("row", "id", "gap"))
        report.mean_gap = float(gaps[measured].mean())
        report.loo_loss = float(outcome.losses[measured].mean())


def _by_row(table: Dataset, rows: np.ndarray, values: Any) -> list[Any]:
    """None for the other rows of the source."""
    if len(rows) == table.rows[-1]:
        return values.tolist() if isinstance(values, np.ndarray) else list(values)
    listed = np.full(table.rows[-1], None)
    listed[rows - 1] = np.array(values, dtype=object)
    return listed.tolist()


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
