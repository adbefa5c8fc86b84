"""`tradeoff`: sparsity, error and stability of several settings, on the user's own data."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from orders.data.dataset import Dataset, NeedsPreparing, Reading
from orders.data.loader import is_path
from orders.fitting.options import Options
from orders.measuring.influence import Study
from orders.measuring.leave_one_out import Outcome, Plan, leave_one_out
from orders.measuring.stability_selection import Halves, fit_halves
from orders.objective import Parameters
from orders.support.errors import InputError
from orders.support.inputs import read_seed
from orders.support.isolation import Deadline, Stopped
from proofs.commands.audit import measuring
from proofs.commands.audit.trust import describe_trust
from proofs.commands.tradeoff.figure import label_of
from proofs.commands.tradeoff.report import TradeoffReport
from proofs.commands.tradeoff.settings import Setting, Sweep, read_sweep, swept, with_growing_l2
from proofs.report import plots
from proofs.report.measured import describe_table

Row = dict[str, Any]
_ALIKE = 1e-9  # Figures that differ by less, relative to their size, are equal.


def tradeoff(
    algorithms: Any,
    data: Any,
    target: Any,
    *,
    sweep: Sweep | None = None,
    subsamples: int | None = 100,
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
    refit: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> TradeoffReport:
    """Audit each setting, and mark those that another beats on every count.

    Args:
        algorithms: anything that `audit` takes, or a list of them.
        sweep: such as {"alpha": [0.1, 1]}. Each algorithm is measured at every combination of the
            parameters that it has. Without one, a Lasso is given a growing l2 term.
        subsamples: how many halves to fit, the same for every setting. 0 for none.
        plot: a .png, .svg or .pdf file for sparsity against stability.

    The other arguments are those of `audit`.
    """
    measuring.check_counts(jobs, subsamples, false_selections)
    seed = read_seed(seed) % 2**64
    count, allowed = int(subsamples or 0), float(false_selections)
    plan = Plan(Deadline(timeout), refit, jobs, count, seed, progress, allowed)
    reading = Reading(ignore, drop_missing, decimal, encode, id, keep_case, keep, encoding, groups)
    options = Options(params or (), loss=loss)
    return compare(algorithms, options, sweep, (data, target, reading), plan, plot)


def compare(
    algorithms: Any,
    options: Options,
    sweep: Sweep | None,
    source: tuple[Any, Any, Reading],
    plan: Plan,
    plot: str | os.PathLike[str] | None,
) -> TradeoffReport:
    """As `tradeoff`, with all the options that the command line has for an algorithm."""
    plots.check_plot_path(plot)
    given = algorithms if isinstance(algorithms, list | tuple) else [algorithms]
    if not given:
        raise InputError("Give at least one algorithm.")
    values, data = read_sweep(sweep), source[0]
    settings = swept(given, options, values, plan.deadline)
    described = {"file": os.fspath(data) if is_path(data) else None}
    report = TradeoffReport(plan.seed, described, values, plan.subsamples)
    try:
        plan.progress("Reading the data")
        solvers = [setting.solver for setting in settings]
        table, unprepared = measuring.read_table(*source, solvers, plan.deadline)
    except Stopped as stop:
        report._reason = str(stop)
        return report
    report.data |= describe_table(table)
    if not values:
        settings = [each for setting in settings for each in with_growing_l2(setting, table.X)]
    _measure_all(report, settings, table, plan, unprepared)
    if plot is not None and any(row["gap"] is not None or row["selected"] for row in report.rows):
        report.plot(plot)
    return report


def _measure_all(
    report: TradeoffReport,
    settings: list[Setting],
    table: Dataset,
    plan: Plan,
    unprepared: NeedsPreparing | None,
) -> None:
    notes = list(table.notes)
    for number, setting in enumerate(settings, 1):
        study = Study(setting.solver.seeded(plan.seed), table)
        numbered = _numbered(plan, f"Setting {number} of {len(settings)}")
        outcome = leave_one_out(study, numbered)
        measuring.refuse_unprepared(outcome, unprepared)
        halves = fit_halves(study, numbered, outcome)
        row = _row(study, setting, outcome, halves) | {"trust": describe_trust(study, plan, halves)}
        report.rows.append(row)
        caveats = measuring.caveats(table, outcome, halves, plan.subsamples)
        if halves.reason and not row["reason"]:
            caveats.append(f"No feature is trusted, since {halves.reason}.")
        notes += [*study.notes, *(f"{label_of(row)}: {note}" for note in caveats)]
    for row in report.rows:
        if not row["reason"]:
            row["is_dominated"] = any(beats(other, row) for other in report.rows)
    if len({row["loss"] for row in report.rows}) > 1:
        notes.append("Settings with different losses are not compared. --loss gives all the same.")
    report.notes = list(dict.fromkeys(notes))
    report._reason = "; ".join(dict.fromkeys(row["reason"] for row in report.rows if row["reason"]))


def _numbered(plan: Plan, heading: str) -> Plan:
    return replace(plan, progress=lambda line: plan.progress(f"{heading}: {line}"))


def _row(study: Study, setting: Setting, outcome: Outcome, halves: Halves) -> Row:
    """A figure over some of the rows would not compare with the others, and is left out."""
    described = study.solver.to_json()
    selection = outcome.baseline and outcome.baseline.selection
    is_whole, flips = bool(outcome.is_done.all()), measuring.flips_of_fits(study, outcome)
    has_gaps = is_whole and not study.is_selector
    return {
        "algorithm": described["algorithm"],
        "params": described["params"],
        "varied": setting.varied,
        "series": setting.series,
        "selected": None if selection is None else int(selection.is_selected.sum()),
        "trusted": halves.trust and int(halves.trust.is_trusted.sum()),
        "loo_loss": float(outcome.losses.mean()) if has_gaps else None,
        "gap": float(outcome.gaps.max()) if has_gaps else None,
        "mean_gap": float(outcome.gaps.mean()) if has_gaps else None,
        "flips": len(flips) if is_whole and selection is not None else None,
        "selection_stability": measuring.selection_stability(halves),
        "is_dominated": False,
        "loss": study.loss_text,
        "method": outcome.method,
        "converged": not measuring.unconverged_fits(study.data, outcome, halves),
        "reason": measuring.why_unknown(study.data, outcome) or halves.failure,
    }


def beats(one: Row, other: Row) -> bool:
    """Whether it is no worse on any count, and better on one. Both must have the same counts."""
    if one["reason"] or one["loss"] != other["loss"]:
        return False
    pairs = [(one[key], other[key]) for key in ("selected", "loo_loss", "gap", "flips")]
    if None not in (one["selection_stability"], other["selection_stability"]):
        pairs[-1] = -one["selection_stability"], -other["selection_stability"]
    if any((mine is None) != (theirs is None) for mine, theirs in pairs):
        return False
    known = [(a, b) for a, b in pairs if a is not None and abs(a - b) > _ALIKE * abs(b)]
    return bool(known) and all(mine < theirs for mine, theirs in known)
