"""`nofreelunch audit`: its text, its figure, its report and its function."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rich.console import Group, RenderableType

from orders.data.dataset import Dataset, Reading, listing, row_listing
from orders.data.loader import is_path
from orders.fitting.fits import FitFailed
from orders.fitting.options import Options
from orders.fitting.solver import as_solver
from orders.measuring.influence import Study
from orders.measuring.leave_one_out import Outcome, Plan, leave_one_out
from orders.measuring.stability_selection import Halves, fit_halves, own_selection
from orders.measuring.twins import STRONG, Pair, sharing_pairs, twin_groups
from orders.objective import Parameters
from orders.support.errors import InputError, option, require, shorten
from orders.support.isolation import Deadline, Stopped
from orders.support.rationals import read_seed
from orders.support.threads import one_blas_thread
from proofs.commands import measurements
from proofs.commands.measurements import candidates, describe_trust, row_name, trust_section
from proofs.report.measured import (
    COLOURS,
    MeasuredReport,
    check_plot_path,
    data_name,
    data_size,
    describe_table,
    new_axes,
    new_figure,
    set_text,
    shortened,
)
from proofs.report.records import ColumnPair, DataRecord, Feature, RowEffect, Trust, TwinPair
from proofs.report.text import indented, status_text, table, text

# An audit for a person.

_MOST_PAIRS = 10
_MOST_FEATURES = 25
_OFTEN = 0.1  # the share of halves from which an unselected feature is shown


def render_audit(audit: AuditReport) -> RenderableType:
    data = audit.data
    heading = f"{audit.algorithm} on {data_name(data)}{data_size(data)}"
    parts: list[RenderableType] = [text(heading, "bold")]
    if audit.reason:
        parts.append(indented(status_text("unknown") + text(f": {audit.reason}.")))
    for title, lines in _sections(audit):
        parts += [text(""), text(title, "bold"), *map(indented, lines)]
    if audit.notes:
        parts += [text(""), *map(text, audit.notes)]
    return Group(*parts)


def _sections(audit: AuditReport) -> Iterator[tuple[str, list[RenderableType]]]:
    if audit.trust:
        yield trust_section(audit.trust, audit.features)
    if features := audit.features:
        count = sum(feature["selected"] for feature in features)
        title = f"Features: {count:,} of {len(features):,} selected"
        if (own := audit.solver_weights) is not None:
            title += f" by the exact optimum, and {len(own):,} by your solver"
        yield title, list(_features(audit))
    if audit.gap is not None or features:
        yield f"Leaving out one {left_out(audit)}", [_summary(audit)]
    if audit.top or audit.flips:
        yield "Rows that matter most", [_top_rows(audit)]
    if audit.twin_pairs:
        yield "Twin and near-twin columns", list(map(text, _twin_lines(audit)))
    if shared := audit.shared_weights:
        yield "Correlated columns that share a weight", list(map(text, _sharing(audit, shared)))


def left_out(audit: AuditReport) -> str:
    return "group" if "groups" in audit.data else "row"


def _sharing(audit: AuditReport, pairs: list[ColumnPair]) -> Iterator[str]:
    selected = {feature["name"] for feature in audit.features if feature["selected"]}
    for pair in pairs[:_MOST_PAIRS]:
        names = " and ".join(pair["columns"])
        whose = "" if selected.issuperset(pair["columns"]) else " Only your solver selects both."
        yield f"{names} have correlation {pair['correlation']:.6g}.{whose}"
    yield "Where a fit selects both, read their weights together."


def features_in_play(audit: AuditReport) -> list[Feature]:
    """The selected features, the steadiest first, then the others that some fits select."""
    shown = [
        each
        for each in audit.features
        if each["selected"]
        or each["kept"]
        or (each["subsampled"] or 0) >= _OFTEN
        or each["name"] in (audit.solver_weights or ())
    ]
    return sorted(shown, key=_rank)


def _rank(feature: Feature) -> tuple[float, ...]:
    figures = (feature[key] or 0 for key in ("selected", "kept", "support", "subsampled", "weight"))
    return tuple(-abs(figure) for figure in figures)


def _features(audit: AuditReport) -> Iterator[RenderableType]:
    in_play = features_in_play(audit)
    # Where there are many, the doubtful ones must not be crowded out by the steady ones.
    steady = [each for each in in_play if each["selected"] and each["kept"] == 1]
    others = in_play[len(steady) :]
    room = max(_MOST_FEATURES - len(others), _MOST_FEATURES // 2)
    shown = [*steady[:room], *others][:_MOST_FEATURES]
    shares = ["kept", "in halves"] if audit.subsamples else ["kept"]
    own = audit.solver_weights
    weights = ["weight"] if own is None else ["exact weight", "your solver's"]
    last = ["when it leaves, enters"] if any(each["substitutes"] for each in shown) else []
    rows = table("feature", *weights, *shares, *last)
    for column in rows.columns[1 : 1 + len(weights) + len(shares)]:
        column.justify = "right"
    for each in shown:
        weight = "selected" if each["weight"] is None else f"{each['weight']:.4g}"
        beside = [] if own is None else [f"{own.get(each['name'], 0):.4g}"]
        kept = [each["kept"], each["subsampled"]][: len(shares)]
        cells = [each["name"], weight, *beside, *map(_share, kept)]
        rows.add_row(*map(text, [*cells, listing(each["substitutes"])] if last else cells))
    if shown:
        yield rows
        yield from (text(line, "dim") for line in _legend(audit))
    if hidden := len(in_play) - len(shown):
        yield text(f"--json and to_frame() list {hidden:,} more that some fit selects.")


def _legend(audit: AuditReport) -> Iterator[str]:
    if audit.weight_units:
        yield f"weight: in {audit.weight_units}."
    yield f"kept: the share of the fits without one {left_out(audit)} that select the feature."
    if audit.subsamples:
        yield "in halves: the same for the halves. Noise can score high on both."


def _share(share: float | None) -> str:
    """Never rounded to all or to none."""
    if share is None or share in (0, 1):
        return "-" if share is None else f"{share:.0%}"
    return ">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _summary(audit: AuditReport) -> RenderableType:
    lines = {"selection": _selection(audit)}
    if audit.subsamples and audit.features:
        index = audit.selection_stability
        figure = "undefined" if index is None else f"{index:.2f}"
        lines["halves"] = f"Nogueira's index is {figure}: 1 if all agree, 0 if by chance"
    if audit.row is not None:
        row = row_name(audit.row, audit.id)
        lines |= {
            "largest gap": f"{audit.gap:.4g}, at row {row}: the most that its own loss changes",
            "mean gap": f"{audit.mean_gap:.4g}: the average over the rows",
            "loss": f"{audit.loss}, with a mean of {audit.loo_loss:.4g} on the row left out",
        }
    lines["method"] = "the objective's exact optimum" if audit.method == "exact" else "refits"
    if audit.flips:
        lines["next"] = "nofreelunch tradeoff measures what another penalty would change"
    summary = table("", "")
    for label, line in lines.items():
        summary.add_row(text(label), text(line))
    return summary


def _selection(audit: AuditReport) -> str:
    if not audit.features:
        return "unseen: the model has neither linear weights nor get_support"
    if not audit.flips:
        return (
            "unchanged in the fits made"
            if audit.reason
            else f"the same, whichever {left_out(audit)} is left out"
        )
    moving = [each["name"] for each in features_in_play(audit) if each["kept"] != each["selected"]]
    unit = left_out(audit)
    count = len({entry.get(unit) for entry in audit.flips})
    return f"changed by leaving out {count:,} of the {unit}s, in {listing(moving)}"


def _top_rows(audit: AuditReport) -> RenderableType:
    """The largest gaps, then the largest of those that change the selection."""
    shown = {entry["row"] for entry in audit.top}
    by_gap = sorted(audit.flips, key=lambda entry: -(entry["gap"] or 0))
    entries = [*audit.top, *(entry for entry in by_gap[:5] if entry["row"] not in shown)]
    keys = [key for key in ("group", "id", "row") if any(e[key] is not None for e in entries)]
    sides = ("entered", "left") if audit.flips else ()
    rows = table(*keys, "gap", *(f"{side} without it" for side in sides))
    rows.columns[len(keys) - 1].justify = rows.columns[len(keys)].justify = "right"
    for entry in entries:
        gap = "-" if entry["gap"] is None else f"{entry['gap']:.4g}"
        changes = (listing(entry[side]) for side in ("entered", "left") if audit.flips)
        rows.add_row(*map(text, (*map(entry.get, keys), gap, *changes)))
    return rows


def _twin_lines(audit: AuditReport) -> Iterator[str]:
    """Pairs whose selection changes come first."""
    rows_of: dict[str, set[int]] = {}
    for entry in audit.flips:
        for feature in (*entry["entered"], *entry["left"]):
            rows_of.setdefault(feature, set()).add(entry["row"])

    def named(row: int) -> str:
        return row_name(row, audit.ids and audit.ids[row - 1])

    def flipping_rows(pair: TwinPair) -> list[int]:
        return sorted(set().union(*(rows_of.get(name, set()) for name in pair["columns"])))

    pairs = audit.twin_pairs
    for pair in sorted(pairs, key=lambda pair: not flipping_rows(pair))[:_MOST_PAIRS]:
        relation = f"have correlation {pair['correlation']:.6g}"
        if pair["identical"] or pair["differ_only_in_row"]:
            row = pair["differ_only_in_row"]
            relation = f"differ only in row {named(row)}" if row else "are identical"
        rows = list(map(named, flipping_rows(pair)))
        whose = "the group of " if left_out(audit) == "group" else ""
        effect = f"; one enters or leaves without {whose}{row_listing(rows)}" if rows else ""
        yield f"{' and '.join(pair['columns'])} {relation}{effect}."
    if len(pairs) > _MOST_PAIRS:
        yield f"--json lists {len(pairs) - _MOST_PAIRS:,} more pairs."


# The picture of an audit: each feature's support against the cutoff, and each row's gap.

_MOST_BARS = 25
_UNTRUSTED = "0.7"


def audit_figure(audit: AuditReport) -> Any:
    panels = []
    if audit.trust and not audit.trust["reason"]:
        panels.append(_draw_support)
    elif audit.gap is None and audit.features:  # A selector has no gaps.
        panels.append(_draw_kept)
    if audit.gap is not None or not panels:
        panels.append(_draw_gaps)
    figure = new_figure(4 * len(panels))
    places = figure.subfigures(len(panels), squeeze=False)[:, 0]
    for draw, place in zip(panels, places, strict=True):
        draw(audit, place)
    return figure


def _draw_support(audit: AuditReport, figure: Any) -> None:
    assert audit.trust is not None
    trust, cutoff = audit.trust, audit.trust["cutoff"]
    ranked = candidates(trust, audit.features)
    more = f", for the best {_MOST_BARS} features" if len(ranked) > _MOST_BARS else ""
    title = f"Which features to trust: {audit.algorithm}"
    axes = new_axes(title, f"share of the halves that pick it{more}", "", figure)
    shown = ranked[:_MOST_BARS]
    _bars(axes, shown, [COLOURS[1] if share >= cutoff else _UNTRUSTED for _, share in shown])
    label = f"cutoff: expect at most\n{trust['false_selections']:g} false beyond it"
    axes.axvline(cutoff, color=COLOURS[0], linestyle="--", linewidth=1, label=label)
    axes.legend(loc="lower right", framealpha=1, fontsize=8)


def _draw_kept(audit: AuditReport, figure: Any) -> None:
    title = f"How often each feature is kept: {audit.algorithm}"
    axes = new_axes(title, f"share of the fits without one {left_out(audit)}", "", figure)
    shown = features_in_play(audit)[:_MOST_BARS]
    _bars(axes, [(each["name"], each["kept"] or 0) for each in shown], COLOURS[1])


def _bars(axes: Any, shares: list[tuple[str, float]], colours: str | list[str]) -> None:
    places = range(0, -len(shares), -1)
    axes.barh(places, [share for _, share in shares], color=colours or None)
    names = [shortened(name, 30) for name, _ in shares]
    axes.set_yticks(places, names, parse_math=False, usetex=False, fontsize=8)
    axes.set_xlim(0, 1)
    axes.margins(y=0.02)


def _draw_gaps(audit: AuditReport, figure: Any) -> None:
    title = f"What each {left_out(audit)} changes: {audit.algorithm}"
    axes = new_axes(title, "row left out", "change in its own loss", figure)
    flipping = {entry["row"] for entry in audit.flips}
    same = "same features selected" if audit.has_weights else "gap"
    for flips, label in enumerate(("selection changes", same)):
        points = [
            (row, gap)
            for row, gap in enumerate(audit.gaps, 1)
            if gap is not None and (row in flipping) != flips
        ]
        if points:
            style = {"color": COLOURS[flips], "marker": "D."[flips], "zorder": 3 - flips}
            many = len(points) > 5000
            axes.scatter(*zip(*points, strict=True), s=22, label=label, rasterized=many, **style)
    if audit.mean_gap is not None:
        axes.axhline(audit.mean_gap, color="0.3", linestyle="--", linewidth=1, label="mean gap")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for entry in audit.top[:3]:
        label = axes.annotate("", (entry["row"], entry["gap"]), (5, 2), textcoords="offset points")
        set_text(label, str(entry["row"] if entry["id"] is None else entry["id"]), 20)


# The report of `audit`.

_FEATURE_KEYS = [
    "name",
    "selected",
    "weight",
    "kept",
    "subsampled",
    "substitutes",
    "trusted",
    "support",
]


@dataclass(repr=False)
class AuditReport(MeasuredReport):
    """The report of `audit`. Its attributes are the keys of its JSON.

    - `trust`: the bound on false selections. Null with `--subsamples 0`.
    - `weight_units`: the units of the weights, in words.
    - `selection_stability`: how well the halves agree, by the index of Nogueira, Sechidis and Brown
      (2018).
    - `loo_loss`: the mean loss on the row left out.
    - `gaps`, `mean_gap`, `ids`: each row's gap, their mean, and the rows' names.
    - `gap`, `row`, `id`, `top`: the largest gap and its row, and the ten largest.
    - `flips`: every row whose removal changes the selection. Empty unless `has_weights`.
    - `twins`, `twin_pairs`: groups and pairs of twins.
    - `shared_weights`: up to 100 pairs that are selected together, and correlated by at least 0.9
      in size.
    - `solver_weights`: your solver's weights, if the exact optimum selects other features.
    - `method`, `converged`, `notes`: `exact` or `refit`, whether no fit warned, and the caveats.
    - `status`, `reason`: `measured`, or `unknown` after a time-out, or a failed fit without a row.
      The figures then cover only the rows measured.

    In Python, `plot(path=None)` returns a matplotlib figure. `to_frame()` lists the features as a
    data frame, and `to_frame("rows")` the rows.

    The features are the data's columns, or those that a pipeline's last encoder makes. A weight is
    the last step's own coefficient, so after any scaler it is in scaled units. With several classes
    or tasks it is the largest in size. A feature enters or leaves when its weight moves between
    under 1e-12 and over 1e-8, in units of the data's ranges, or in a pipeline of the largest
    standardised one.
    """

    command = "audit"
    seed: int
    data: DataRecord
    algorithm: str
    params: dict[str, Any]
    loss: str
    loss_params: dict[str, str]
    objective: dict[str, Any] | None = None
    model: str | None = None
    subsamples: int = 0
    method: str | None = None
    features: list[Feature] = field(default_factory=list)
    selection_stability: float | None = None
    loo_loss: float | None = None
    gap: float | None = None
    mean_gap: float | None = None
    row: int | None = None
    id: int | str | None = None
    top: list[RowEffect] = field(default_factory=list)
    flips: list[RowEffect] = field(default_factory=list)
    has_weights: bool = False
    twins: list[list[str]] = field(default_factory=list)
    twin_pairs: list[TwinPair] = field(default_factory=list)
    converged: bool = True
    notes: list[str] = field(default_factory=list)
    gaps: list[float | None] = field(default_factory=list)
    ids: list[int | str | None] | None = None
    reason: str = ""
    shared_weights: list[ColumnPair] = field(default_factory=list)
    solver_weights: dict[str, float] | None = None
    weight_units: str | None = None
    trust: Trust | None = None

    def to_frame(self, of: str = "features") -> Any:
        """A data frame of the "features", or of the "rows" by their ids or else their numbers."""
        pandas = require("pandas", "data")
        if of == "features":
            return pandas.DataFrame(self.features, columns=_FEATURE_KEYS)
        if of != "rows":
            raise InputError(f'to_frame takes "features" or "rows", not {shorten(of)}.')
        changes = {entry["row"]: entry for entry in self.flips}
        rows = [row for row, gap in enumerate(self.gaps, 1) if gap is not None or row in changes]
        columns: dict[str, Any] = {"row": rows, "gap": [self.gaps[row - 1] for row in rows]}
        for side in ("entered", "left"):
            columns[side] = [changes[row][side] if row in changes else [] for row in rows]
        return pandas.DataFrame(columns, [self.ids[row - 1] for row in rows] if self.ids else rows)

    def _figure(self) -> Any:
        return audit_figure(self)

    def __rich__(self) -> RenderableType:
        return render_audit(self)


# `audit`: how much each row of the user's own data matters.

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

    `data` may also be a sparse matrix.

    The loss is `abs(y - p)` unless you or the objective give another. On two classes, logistic
    regression is scored by its own loss, and a classifier of unknown objective by the hinge loss of
    its `decision_function`. With more classes, the loss is 1 minus the probability of the row's
    class, or else the 0-1 loss. `p` is what a refitted regressor's `predict` returns, after any
    link function.

    With `groups`, a group stays in one half and is left out whole, always by refitting. Each of its
    rows gets a gap from that one fit.

    For scikit-learn's `Lasso`, `ElasticNet` and `Ridge`, and formulas with the same terms, `audit`
    computes the exact optimum without each row. It does the same for penalised logistic regression
    on two classes, given five rows for each feature. There it takes Newton steps until a bound on
    their error is below 1e-6 in the row's loss, and rules out another selection. Of two identical
    columns, the first gets the weight. Where an optimum is tied or ill-conditioned, your solver is
    refitted with a tight tolerance. It also fits any halves that have no more rows than features.

    If your solver's own fit selects other features than the optimum, the report shows both.
    `refit=True` measures the solver instead.

    Any other model is refitted with your settings, by `jobs` workers on joblib's configured
    backend. A pipeline gets a data frame if the data have missing values or words, or if it refuses
    an array.

    To find the trusted features, each half of the rows picks at most q of the m features. A half
    picks by each weight times its column's standard deviation, or by a selector's own scores.
    Features that tie for the last place are not picked. Twins count as one feature, and constant
    columns as none. A model favours noise that is correlated with a true feature, and a penalty
    favours wide columns. So a pick that is correlated with another by over 0.3 must have a
    t-statistic, beside the other picks, that noise reaches in at most a share q/m of the halves. If
    two standard deviations differ over threefold, so must every pick by weight. This only removes
    picks, and keeps the bound on false selections.
    """
    deadline, seed = Deadline(timeout), read_seed(seed) % 2**64
    measurements.check_counts(jobs, subsamples, false_selections)
    check_plot_path(plot)
    solver = as_solver(algorithm, Options(params or (), loss=loss)).seeded(seed)
    reading = Reading(ignore, drop_missing, decimal, encode, id, keep_case, keep, encoding, groups)
    plan = Plan(
        deadline, refit, jobs, int(subsamples or 0), seed, progress, float(false_selections)
    )
    source = DataRecord(file=os.fspath(data) if is_path(data) else None)
    report = AuditReport(seed, source, **solver.to_json(), subsamples=plan.subsamples)
    try:
        progress("Reading the data")
        table, unprepared = measurements.read_table(data, target, reading, [solver], deadline)
        study = Study(solver, table)
        report.data |= describe_table(table)
        report.loss = study.loss_text
        outcome = leave_one_out(study, plan)
        measurements.refuse_unprepared(outcome, unprepared)
        halves = fit_halves(study, plan, outcome)
        report.notes = [*table.notes, *study.notes, *halves.notes]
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
        report.reason = report.reason or str(stop)
    if plot is not None and (report.gap is not None or report.features):
        report.plot(plot)
    return report


def _add_features(report: AuditReport, study: Study, outcome: Outcome, halves: Halves) -> None:
    table, selection = study.data, outcome.baseline and outcome.baseline.selection
    report.method = outcome.method
    report.features = measurements.describe_features(study, outcome, halves)
    report.has_weights = bool(report.features)
    if selection is not None and not np.isnan(selection.weights).any():
        report.weight_units = _RAW if selection.strengths is None else _TRANSFORMED
    report.selection_stability = measurements.selection_stability(halves)
    report.converged = not measurements.unconverged_fits(table, outcome, halves)
    report.notes += measurements.caveats(table, outcome, halves, report.subsamples)
    report.reason = measurements.why_unknown(table, outcome)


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

    def entries(indices: list[int]) -> list[RowEffect]:
        found: list[RowEffect] = []
        for index, row, gap in zip(
            indices, table.rows[indices].tolist(), gaps[indices].tolist(), strict=True
        ):
            entered, left = outcome.flips.get(index, ((), ()))
            found.append(
                {
                    "row": row,
                    "id": table.ids[index] if table.ids else None,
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
        largest = report.top[0]
        report.row, report.id, report.gap = largest["row"], largest["id"], largest["gap"]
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
