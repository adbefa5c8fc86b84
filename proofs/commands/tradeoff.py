"""`nofreelunch tradeoff`: its settings, its figure, its report and its function."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.console import Group, RenderableType

from orders.data.dataset import Dataset, NeedsPreparing, Reading
from orders.data.loader import is_path
from orders.fitting import settings
from orders.fitting.estimator import Estimator, objective_of
from orders.fitting.loader import load_all
from orders.fitting.options import Options
from orders.fitting.solver import Solver, as_solver
from orders.measuring.influence import Study
from orders.measuring.leave_one_out import Outcome, Plan, leave_one_out
from orders.measuring.stability_selection import Halves, fit_halves
from orders.objective import Objective, Parameters
from orders.support.errors import InputError, require, shorten
from orders.support.isolation import Deadline, Stopped
from orders.support.rationals import read_seed
from proofs.commands import measurements
from proofs.commands.measurements import describe_trust
from proofs.report import measured
from proofs.report.measured import MeasuredReport, data_name, data_size, describe_table
from proofs.report.records import DataRecord, SettingRow
from proofs.report.text import indented, status_text, table, text

# The settings that `tradeoff` compares: those of a sweep, or a Lasso with a growing l2 term.

Sweep = Mapping[str, Any] | Iterable[str]

_MOST_SETTINGS = 1000
# Beside half the mean squared error, as shares of a column's variance.
_L2_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1, 3)


class Setting(NamedTuple):
    """`series` numbers the algorithm that it comes from, and `varied` is what sets it apart."""

    solver: Solver
    series: int
    varied: dict[str, str]


def read_sweep(sweep: Sweep | None) -> dict[str, list[str]]:
    pairs = list(sweep.items()) if isinstance(sweep, Mapping) else list(map(_split, _listed(sweep)))
    values = {str(name): [str(each).strip() for each in _listed(given)] for name, given in pairs}
    if len(values) < len(pairs):
        raise InputError("A parameter is in --sweep twice. List all its values once.")
    for name in [name for name in values if not (values[name] and all(values[name]))]:
        raise InputError(f"The sweep of {shorten(name)} lacks a value. Write alpha=0.1,0.3,1.")
    if prod(map(len, values.values())) > _MOST_SETTINGS:
        raise InputError(f"The sweep has over {_MOST_SETTINGS:,} settings. Give fewer values.")
    return values


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _split(statement: Any) -> tuple[str, list[str]]:
    name, equals, values = str(statement).partition("=")
    if not (equals and name.strip().isidentifier()):
        raise InputError(f"Cannot read the sweep {shorten(statement)}. Write alpha=0.1,0.3,1.")
    return name.strip(), values.split(",")


def swept(
    algorithms: Sequence[Any], options: Options, sweep: dict[str, list[str]], deadline: Deadline
) -> list[Setting]:
    """Every combination, for each algorithm of the parameters that it has."""
    given = options.without(sweep).params
    fixed = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else list(given)
    found: dict[tuple[int, str], Setting] = {}
    for values in product(*sweep.values()):
        chosen = dict(zip(sweep, values, strict=True))
        params = [*fixed, *(f"{name}={value}" for name, value in chosen.items())]
        loaded = load_all(algorithms, replace(options, params=params or ()), deadline)
        for series, algorithm in enumerate(loaded):
            varied = {name: value for name, value in chosen.items() if _has(algorithm, name)}
            found.setdefault((series, repr(varied)), Setting(as_solver(algorithm), series, varied))
    return sorted(found.values(), key=lambda setting: setting.series)


def _has(algorithm: Objective | Estimator, name: str) -> bool:
    claim = objective_of(algorithm)
    return name in getattr(algorithm, "settings", ()) or bool(claim and name in claim.params)


def with_growing_l2(setting: Setting, X: np.ndarray) -> list[Setting]:
    """The setting and, if it is a Lasso, elastic nets with the same l1 term."""
    algorithm = setting.solver.algorithm
    # What a pipeline's last step sees is not known, and is most often standardised.
    is_piped = hasattr(getattr(algorithm, "model", None), "steps")
    variance = 1.0 if is_piped else float(np.median(X.var(axis=0))) or 1.0
    strengths = [strength * _rounded(variance) for strength in _L2_STRENGTHS]
    if isinstance(algorithm, Estimator) and _last_lasso(algorithm) is not None:
        nets = [(l2, _elastic_net(algorithm, l2)) for l2 in strengths]
    else:
        nets = _formulas(algorithm, strengths, X.shape)
    added = [Setting(Solver(net), setting.series, {"l2": f"{l2:g}"}) for l2, net in nets]
    return [setting._replace(varied={"l2": "0"}), *added] if added else [setting]


def _rounded(value: float) -> float:
    return float(10 ** np.round(np.log10(value)))


def _last_lasso(estimator: Estimator) -> Any:
    last = estimator.model.steps[-1][1] if hasattr(estimator.model, "steps") else estimator.model
    is_lasso = type(last).__name__ == "Lasso" and type(last).__module__.startswith("sklearn.")
    return last if is_lasso else None


def _elastic_net(estimator: Estimator, l2: float) -> Estimator:
    own = _last_lasso(estimator).get_params()
    alpha = float(f"{own['alpha'] + l2:.15g}")
    changes = {"alpha": alpha, "l1_ratio": own["alpha"] / alpha}
    net = require("sklearn.linear_model", "data").ElasticNet(**own | changes)
    if hasattr(estimator.model, "steps"):
        piped = settings.with_settings(estimator.model, {estimator.model.steps[-1][0]: net})
        return Estimator(piped, name=estimator.name, loss=estimator.loss)
    return Estimator(net, loss=estimator.loss)


def _formulas(
    algorithm: Objective | Estimator, strengths: list[float], shape: tuple[int, ...]
) -> list[tuple[float, Any]]:
    from orders.measuring.exact_paths import quadratic_form

    lasso = objective_of(algorithm)
    if lasso is None or "l2" in lasso.params:
        return []
    form = quadratic_form(Solver(lasso), *shape)
    if form is None or form.full.l2 > 0:
        return []
    formula, name = f"({lasso.formula}) + l2*sum_squares(w)", f"{lasso.name} + l2"
    unit = lasso.replace(formula=formula, name=name, params={"l2": 1})
    with_unit = quadratic_form(Solver(unit), *shape)
    assert with_unit is not None
    # The formula's loss may be summed or averaged.
    factor = _rounded(shape[0] / with_unit.full.l2)
    values = [float(f"{strength * factor:.1g}") for strength in strengths]
    return [(l2, unit.replace(params={"l2": l2})) for l2 in values]


# Sparsity against stability, with the error as colour.

_Plotted = dict[str, Any]  # a setting, with its place `across`
_MOST_LABELS = 16
_PANELS = {
    "gap": "largest leave-one-out gap (lower is stabler)",
    "selection_stability": "Nogueira's index (higher is steadier)",
    "flips": "rows that change the selection",
}


def label_of(row: SettingRow) -> str:
    return f"{row['algorithm']} {_varied(row)}".strip()


def _varied(row: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_brief(value)}" for name, value in row["varied"].items())


def _brief(value: str) -> str:
    try:
        return f"{float(value):g}"
    except ValueError:
        return value


def tradeoff_figure(settings: list[SettingRow], data: DataRecord) -> Any:
    # A model that shows no selection uses every feature.
    width = len(data.get("features", ()))
    rows: list[_Plotted] = [
        {**row, "across": width if row["selected"] is None else row["selected"]} for row in settings
    ]
    keys = [key for key in _PANELS if any(row[key] is not None for row in rows)][:2] or ["gap"]
    figure = require("matplotlib.figure", "data").Figure((10, 4.6), layout="constrained")
    title = f"Sparsity and stability, on {Path(data['file'] or 'the given data').name}"
    measured.set_text(figure.suptitle(""), title)
    errors = [row["loo_loss"] for row in rows if row["loo_loss"] is not None]
    scale = require("matplotlib.cm", "data").ScalarMappable(cmap="viridis_r")
    scale.set_clim(min(errors, default=0), max(errors, default=1))
    panels = figure.subplots(1, len(keys), squeeze=False)[0]
    if errors:
        figure.colorbar(scale, ax=panels, label="leave-one-out error")
    for axes, key in zip(panels, keys, strict=True):
        _draw(axes, [row for row in rows if row[key] is not None], key, scale)
    _add_legend(figure, rows)
    figure.draw_without_rendering()  # so that labels are placed in the final layout
    for axes, key in zip(panels, keys, strict=True):
        _label(axes, [row for row in rows if row[key] is not None], key)
    return figure


def _series(rows: list[_Plotted]) -> Iterator[tuple[list[_Plotted], str]]:
    for number, marker in zip(
        range(max(r["series"] for r in rows) + 1 if rows else 0), cycle("os^Dv")
    ):
        if members := [row for row in rows if row["series"] == number]:
            yield members, marker


def _draw(axes: Any, rows: list[_Plotted], key: str, scale: Any) -> None:
    axes.set(xlabel="features selected", ylabel=_PANELS[key], axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.margins(0.13)
    axes.locator_params(axis="x", integer=True)
    for members, marker in _series(rows):
        across, up = ([row[name] for row in members] for name in ("across", key))
        if len(members[0]["varied"]) == 1:
            axes.plot(across, up, color="0.75", linewidth=1, zorder=1)
        errors = [row["loo_loss"] for row in members]
        colours = ["0.5" if error is None else scale.to_rgba(error) for error in errors]
        axes.scatter(across, up, 70, colours, marker=marker, edgecolors="0.2", linewidths=0.6)
    beaten = [row for row in rows if row["is_dominated"]]
    axes.scatter([r["across"] for r in beaten], [r[key] for r in beaten], 130, **_CROSS)


_CROSS: dict[str, Any] = {"marker": "x", "color": measured.COLOURS[0], "linewidths": 1}


def _add_legend(figure: Any, rows: list[_Plotted]) -> None:
    axes, series = figure.axes[0], list(_series(rows))
    handles = [axes.scatter([], [], 50, "0.6", marker=marker) for _, marker in series]
    names = [" and ".join(dict.fromkeys(r["algorithm"] for r in members)) for members, _ in series]
    if any(row["is_dominated"] for row in rows):
        handles.append(axes.scatter([], [], 60, **_CROSS))
        names.append("beaten by another setting on every count")
    options = {"loc": "outside lower center", "ncols": 3, "frameon": False}
    legend = figure.legend(handles, ["name"] * len(names), **options)
    for label, name in zip(legend.get_texts(), names, strict=True):
        measured.set_text(label, name, 45)


def _label(axes: Any, rows: list[_Plotted], key: str) -> None:
    """Each label takes the first free place beside its point, or is left out."""
    points = axes.transData.transform([(row["across"], row[key]) for row in rows] or [(0, 0)])
    box = require("matplotlib.transforms", "data").Bbox
    taken = [box([point - 4, point + 4]) for point in points]
    labelled: list[Any] = []
    for row, point in sorted(
        zip(rows, points, strict=False), key=lambda pair: pair[0]["is_dominated"]
    ):
        # In a cluster, a second label would seem to belong to another point.
        if len(labelled) >= _MOST_LABELS or any(abs(point - each).max() < 14 for each in labelled):
            continue
        labelled.append(point)
        for side, rise in ((1, 5), (-1, 5), (1, -11), (-1, -11), (1, -3), (-1, -3)):
            style = {"fontsize": 8, "ha": "left" if side > 0 else "right", "in_layout": False}
            place = row["across"], row[key]
            label = axes.annotate("", place, (7 * side, rise), textcoords="offset points", **style)
            measured.set_text(label, _varied(row), 30)
            extent = label.get_window_extent()
            if not extent.count_overlaps(taken) and extent.x0 >= axes.bbox.x0:
                taken.append(extent)
                break
            label.remove()


# The report of `tradeoff`.

_COLUMNS = {
    "selected": ("selected", ",d"),
    "trusted": ("trusted", ",d"),
    "loo_loss": ("error", ".4g"),
    "gap": ("gap", ".4g"),
    "flips": ("flips", ",d"),
    "selection_stability": ("index", ".2f"),
}
_FROM_HALVES = ("trusted", "index")


@dataclass(repr=False)
class TradeoffReport(MeasuredReport):
    """The report of `tradeoff`. Its attributes are the keys of its JSON.

    Each algorithm is measured at every combination of the `--sweep` values that it has parameters
    for, and always on the same halves.

    In Python, `plot(path=None)` returns a matplotlib figure, and `to_frame()` a data frame.
    """

    command = "tradeoff"
    seed: int
    data: DataRecord
    sweep: dict[str, list[str]]
    subsamples: int
    rows: list[SettingRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reason: str = ""

    def to_frame(self) -> Any:
        """A data frame with one row a setting."""
        return require("pandas", "data").DataFrame(self.rows)

    def _figure(self) -> Any:
        return tradeoff_figure(self.rows, self.data)

    def __rich__(self) -> RenderableType:
        heading = f"Settings on {data_name(self.data)}{data_size(self.data)}"
        parts: list[RenderableType] = [text(heading, "bold")]
        if self.reason:
            parts.append(indented(status_text("unknown") + text(f": {self.reason}.")))
        if self.rows:
            parts += [text(""), indented(self._table()), text(""), indented(self._legend())]
            parts += [text(""), text("These are measurements on this data, and promise no trend.")]
        return Group(*parts, *map(text, self.notes))

    def _shows(self, label: str) -> bool:
        return bool(self.subsamples) or label not in _FROM_HALVES

    def _table(self) -> RenderableType:
        keys = [key for key, (label, _) in _COLUMNS.items() if self._shows(label)]
        rows = table("setting", *(_COLUMNS[key][0] for key in keys), "")
        for column in rows.columns[1:-1]:
            column.justify, column.no_wrap = "right", True
        for row in self.rows:
            figures = {key: row.get(key) for key in keys}
            cells = ("-" if v is None else format(v, _COLUMNS[k][1]) for k, v in figures.items())
            mark = "unknown" if row["reason"] else "beaten" if row["is_dominated"] else ""
            rows.add_row(*map(text, (label_of(row), *cells, mark)))
        return rows

    def _meaning_of_trusted(self) -> str:
        bounded = [row["trust"] for row in self.rows if row["trust"] and row["trusted"] is not None]
        if not bounded:
            return "no setting has a bound on its false features"
        assumed = dict.fromkeys(each for trust in bounded for each in trust["assumes"])
        most = "/".join(dict.fromkeys(f"{trust['per_half']:,}" for trust in bounded))
        return (
            f"the features that {bounded[0]['cutoff']:.0%} of the halves have among their {most} "
            f"strongest. Expect at most {bounded[0]['false_selections']:g} to be noise, assuming "
            f"that {'; '.join(assumed)}"
        )

    def _legend(self) -> RenderableType:
        losses = " or ".join(dict.fromkeys(row["loss"] for row in self.rows))
        unit = "group" if "groups" in self.data else "row"
        lines = {
            "trusted": self._meaning_of_trusted(),
            "error": f"the mean of {losses} on the row left out",
            "gap": f"the most that a row's own loss changes when the {unit} is left out",
            "flips": f"the {unit}s without which the selection changes",
            "index": f"Nogueira's, over {self.subsamples:,} halves: 1 if all select alike",
            "beaten": "another is no worse in selected, error, gap and "
            + ("index" if self.subsamples else "flips")
            + ", and better in one",
        }
        if any(list(row["varied"]) == ["l2"] for row in self.rows) and not self.sweep:
            lines = {"l2": "the strength of an l2 term, added to the same l1 term"} | lines
        legend = table("", "")
        for label in filter(self._shows, lines):
            legend.add_row(text(label), text(lines[label]))
        return legend


# `tradeoff`: sparsity, error and stability of several settings, on the user's own data.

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
    measurements.check_counts(jobs, subsamples, false_selections)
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
    measured.check_plot_path(plot)
    given = algorithms if isinstance(algorithms, list | tuple) else [algorithms]
    if not given:
        raise InputError("Give at least one algorithm.")
    values, data = read_sweep(sweep), source[0]
    settings = swept(given, options, values, plan.deadline)
    described = DataRecord(file=os.fspath(data) if is_path(data) else None)
    report = TradeoffReport(plan.seed, described, values, plan.subsamples)
    try:
        plan.progress("Reading the data")
        solvers = [setting.solver for setting in settings]
        table, unprepared = measurements.read_table(*source, solvers, plan.deadline)
    except Stopped as stop:
        report.reason = str(stop)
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
        measurements.refuse_unprepared(outcome, unprepared)
        halves = fit_halves(study, numbered, outcome)
        row = _row(study, plan, setting, outcome, halves)
        report.rows.append(row)
        caveats = measurements.caveats(table, outcome, halves, plan.subsamples)
        if halves.reason and not row["reason"]:
            caveats.append(f"No feature is trusted, since {halves.reason}.")
        notes += [*study.notes, *halves.notes, *(f"{label_of(row)}: {note}" for note in caveats)]
    for row in report.rows:
        if not row["reason"]:
            row["is_dominated"] = any(beats(other, row) for other in report.rows)
    if len({row["loss"] for row in report.rows}) > 1:
        notes.append("Settings with different losses are not compared. --loss gives all the same.")
    report.notes = list(dict.fromkeys(notes))
    report.reason = "; ".join(dict.fromkeys(row["reason"] for row in report.rows if row["reason"]))


def _numbered(plan: Plan, heading: str) -> Plan:
    return replace(plan, progress=lambda line: plan.progress(f"{heading}: {line}"))


def _row(
    study: Study, plan: Plan, setting: Setting, outcome: Outcome, halves: Halves
) -> SettingRow:
    """A figure over some of the rows would not compare with the others, and is left out."""
    described = study.solver.to_json()
    selection = outcome.baseline and outcome.baseline.selection
    is_whole, flips = bool(outcome.is_done.all()), measurements.flips_of_fits(study, outcome)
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
        "selection_stability": measurements.selection_stability(halves),
        "is_dominated": False,
        "loss": study.loss_text,
        "method": outcome.method,
        "converged": not measurements.unconverged_fits(study.data, outcome, halves),
        "reason": measurements.why_unknown(study.data, outcome) or halves.failure,
        "trust": describe_trust(study, plan, halves),
    }


def beats(one: SettingRow, other: SettingRow) -> bool:
    """Whether it is no worse on any count, and better on one. Both must have the same counts."""
    if one["reason"] or one["loss"] != other["loss"]:
        return False
    pairs = [(one[key], other[key]) for key in ("selected", "loo_loss", "gap", "flips")]
    if one["selection_stability"] is not None and other["selection_stability"] is not None:
        pairs[-1] = -one["selection_stability"], -other["selection_stability"]
    if any((mine is None) != (theirs is None) for mine, theirs in pairs):
        return False
    known = [(a, b) for a, b in pairs if a is not None and b is not None]
    differing = [(a, b) for a, b in known if abs(a - b) > _ALIKE * abs(b)]
    return bool(differing) and all(mine < theirs for mine, theirs in differing)
