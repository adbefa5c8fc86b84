"""`nofreelunch witness`: its report, its function and its replay."""

from __future__ import annotations

import json
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import UNSET
from rich.console import Group, RenderableType

from orders.data.dataset import MOST_CELLS, Reading, listing, too_many_cells
from orders.data.loader import Dataset, is_path, read_data
from orders.fitting.containment import run_contained, stream_contained
from orders.fitting.estimator import Estimator, objective_of, with_saved_settings
from orders.fitting.fits import FitFailed
from orders.fitting.loader import load_all, objective_from_text
from orders.fitting.options import Options
from orders.fitting.solver import Loss, Solver, as_solver
from orders.measuring.influence import labels_for
from orders.measuring.witness import (
    SYNTHETIC_WEIGHTS,
    Witness,
    best_witness,
    measure_gap,
    resampled,
    same_gap,
    synthetic,
)
from orders.objective import Objective, Parameters, read_objective
from orders.support.errors import InputError, require, shorten
from orders.support.files import check_destination, write_atomically
from orders.support.isolation import Deadline, Stopped, run_within
from orders.support.rationals import read_seed
from orders.verdicts import NamedReplay
from proofs.report.measured import (
    COLOURS,
    MeasuredReport,
    check_plot_path,
    data_name,
    describe_table,
    new_axes,
    set_text,
)
from proofs.report.records import (
    DataRecord,
    ListedWitness,
    ListedWitnesses,
    UnmeasuredSize,
    WitnessFile,
    WitnessPoint,
    WitnessRow,
)
from proofs.report.saved import is_witness_file, malformed, read, written
from proofs.report.text import code, indented, table, text

# The report of `witness`.


@dataclass(repr=False)
class WitnessReport(MeasuredReport):
    """The report of `witness`. Its attributes are the keys of its JSON.

    Sizes that were not measured are listed in `unknown`. In Python, `plot(path=None)` returns a
    matplotlib figure.
    """

    command = "witness"
    algorithms: list[dict[str, Any]]
    sizes: list[int]
    seed: int
    data: DataRecord | None
    rows: list[WitnessRow] = field(default_factory=list)
    unknown: list[UnmeasuredSize] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def reason(self) -> str:
        return "; ".join(dict.fromkeys(entry["reason"] for entry in self.unknown))

    def _figure(self) -> Any:
        return witness_figure(self)

    def __rich__(self) -> RenderableType:
        return render_witnesses(self)


def render_witnesses(report: WitnessReport) -> RenderableType:
    parts: list[RenderableType] = []
    for algorithm in report.algorithms:
        name = algorithm["algorithm"]
        title = f"{name} on {data_name(report.data)}, with the loss {algorithm['loss']}"
        parts += [text(title, "bold"), *map(indented, _witnesses_of(report, name)), text("")]
    parts += map(text, report.notes)
    if report.rows:
        parts.append(
            text(
                "A gap is the change in loss when one added row is removed: a lower bound on βₙ."
                "\nκ is the largest ‖x‖₂ and B the largest |y|: compare a bound at those values."
                "\nA small gap does not show stability, nor a large one sparsity."
            )
        )
    return Group(*parts)


def _witnesses_of(report: WitnessReport, name: str) -> Iterator[RenderableType]:
    rows = [row for row in report.rows if row["algorithm"] == name]
    measured = table("n", "gap", "|z·w*|", "ratio", "κ", "B", "construction")
    for column in measured.columns[:6]:
        column.justify = "right"
    remarks: dict[str, list[int]] = {}
    for row in rows:
        ratio = f"{row['gap'] / row['scale']:.3g}" if row["scale"] else "-"
        figures = row["gap"], row["scale"], row["kappa"], row["B"]
        gap, scale, kappa, label = (f"{each:.4g}" for each in figures)
        cells = row["n"], gap, scale, ratio, kappa, label, row["construction"]
        measured.add_row(*map(text, cells))
        for remark in _remarks(row):
            remarks.setdefault(remark, []).append(row["n"])
    for entry in report.unknown:
        if entry["algorithm"] == name:
            remarks.setdefault(f"unknown: {entry['reason']}", []).append(entry["n"])
    if rows:
        yield measured
    yield from (text(f"At n = {listing(sizes)}: {remark}.") for remark, sizes in remarks.items())
    yield from (code(f"Saved {row['file']}") for row in rows if row["file"])


def _remarks(row: WitnessRow) -> Iterator[str]:
    if not row["converged"]:
        yield "a fit has not converged, so the gap includes the solver's own error"
    if row["tightened"]:
        yield "tightened to " + ", ".join(f"{k}={v}" for k, v in row["tightened"].items())
    yield from row["notes"]


def witness_figure(report: WitnessReport) -> Any:
    source = "synthetic data" if report.data is None else Path(report.data["file"] or "data").name
    title = f"What one row can change, on {source}"
    axes = new_axes(title, "rows, n", r"leave-one-out gap, a lower bound on $\beta_n$")
    names = list(dict.fromkeys(row["algorithm"] for row in report.rows))
    handles = []
    for name, colour, marker in zip(names, cycle(COLOURS), cycle("os^Dv")):
        points = [(row["n"], row["gap"]) for row in report.rows if row["algorithm"] == name]
        handles += axes.plot(*zip(*points, strict=True), marker=marker, color=colour)
    unconverged = [(row["n"], row["gap"]) for row in report.rows if not row["converged"]]
    if unconverged:
        handles += axes.plot(*zip(*unconverged, strict=True), "kx", markersize=10)
        names.append("not converged")
    axes.set_xscale("log")
    axes.set_xticks(report.sizes, [f"{size:,}" for size in report.sizes])
    axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    if all(row["gap"] > 0 for row in report.rows):  # a logarithmic axis would hide a gap of 0
        axes.set_yscale("log")
        _widen(axes)
    legend = axes.legend(handles, ["name"] * len(names), frameon=False)
    for label, name in zip(legend.get_texts(), names, strict=True):
        set_text(label, name, 50)
    return axes.figure


def _widen(axes: Any) -> None:
    """Show at least two decades, so that a flat line looks flat."""
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 50), 2 * high)
    axes.yaxis.set_major_formatter("{x:g}")


# `find_witness`: the proof's construction, measured on real solvers.

DEFAULT_SIZES = (20, 100, 500)
_SMALLEST = 3


def find_witness(
    algorithms: Any,
    data: Any = None,
    target: Any = None,
    *,
    params: Parameters | None = None,
    loss: str | None = None,
    sizes: Iterable[int] = DEFAULT_SIZES,
    save: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    ignore: str | Iterable[str] = (),
    drop_missing: bool = False,
    decimal: str | None = None,
    encode: str | Iterable[str] = (),
    id: str | None = None,
    keep_case: bool = False,
    keep: str | Iterable[str] = (),
    encoding: str | None = None,
    seed: int = 0,
    timeout: float | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> WitnessReport:
    """Build data on which one row changes the loss much: a lower bound on βₙ at each size.

    Args:
        algorithms: an estimator, a function fit(X, y), a convex objective, or a list of them.
        data, target: as for `audit`. The default is synthetic data.
        ignore, drop_missing, decimal, encode, id, keep_case, keep, encoding: as for `audit`.
        sizes: the numbers of rows, the added one included.
        save: a folder for one JSON file a witness.
        params, loss: as for `check`.
        plot: a .png, .svg or .pdf file for the gap against n.
        timeout: seconds, after which the sizes still open are unknown.

    If the ratio of the gap to its scale is below 0.9 or a fit has not converged, a tighter `tol` is
    tried too, unless you set the solver to stop early. The gap must recur in a fresh fit, so a
    randomised solver may give `unknown`.

    A solver with no known objective may also jump, as at a threshold. So in many copies of a few
    rows, the labels are mirrored one at a time, and bisection finds the row at which the fit
    changes most. That `jump` is reported if its gap is clearly the larger one, and its test point
    is the row on which the loss moves most.
    """
    deadline, sizes, seed = Deadline(timeout), _checked_sizes(sizes), read_seed(seed) % 2**64
    check_destination(save, is_folder=True)
    check_plot_path(plot)
    solvers = _solvers(algorithms, Options(params or (), loss=loss), seed)
    names = _distinct([solver.name for solver in solvers])
    described = [
        {**solver.to_json(), "algorithm": name} for solver, name in zip(solvers, names, strict=True)
    ]
    report = WitnessReport(described, sizes, seed, None)
    try:
        table = None
        reading = Reading(ignore, drop_missing, decimal, encode, id, keep_case, keep, encoding)
        if data is not None or target is not None or reading != Reading():
            report.data = {"file": os.fspath(data) if is_path(data) else None}
            table = run_within(lambda: read_data(data, target, reading), deadline)
    except Stopped as stop:
        report.unknown = [_unknown(name, size, stop) for name in names for size in sizes]
        return report
    searches = [_Search(solver, table, sizes, seed) for solver in solvers]
    _describe_data(report, table, searches)
    stems = _distinct([_file_stem(name) for name in names], "{}-{}")
    for search, name, stem in zip(searches, names, stems, strict=True):
        for size, found in search.run(deadline, progress):
            if isinstance(found, Witness):
                path = None if save is None else Path(save, f"{stem}-n{size}.json")
                report.rows.append(_saved_row(name, found, path))
            else:
                report.unknown.append(_unknown(name, size, found))
        _note_a_fixed_penalty(report, search.solver, name)
    if plot is not None and report.rows:
        report.plot(plot)
    return report


class _Search:
    """One algorithm at every size. Whatever is bad input is refused when it is built."""

    def __init__(self, solver: Solver, table: Dataset | None, sizes: list[int], seed: int):
        self.solver, self.table, self.sizes, self.seed = solver, table, sizes, seed
        self.labels = None if table is None else labels_for(solver, table)
        width = len(SYNTHETIC_WEIGHTS) if table is None else len(table.features)
        if 2 * width * sizes[-1] > MOST_CELLS:
            raise too_many_cells(f"A witness with {sizes[-1]:,} rows and {2 * width} columns")
        if isinstance(solver.algorithm, Objective):
            require("cvxpy", "data")
            from orders.fitting.convex_solver import check_convex

            check_convex(solver.algorithm, *self._sample(sizes[0], 0))

    def _sample(self, size: int, draw: int) -> Any:
        seed = self.seed + 1_000_003 * draw
        if self.table is None or self.labels is None:
            return synthetic(self.solver, size - 1, seed)
        has_classes = self.solver.labels is not None or bool(self.table.classes)
        return resampled(self.table.X, self.labels.values, size - 1, seed, has_classes)

    def run(
        self, deadline: Deadline, progress: Callable[[str], None]
    ) -> Iterator[tuple[int, Witness | str]]:
        """A witness for each size, or the reason why there is none."""
        remaining = list(self.sizes)
        try:
            progress(f"{self.solver.name}: n = {remaining[0]:,}")
            for found in stream_contained(self._search, deadline):
                yield remaining.pop(0), found
                if remaining:
                    progress(f"{self.solver.name}: n = {remaining[0]:,}")
        except Stopped as stop:
            yield from ((size, str(stop)) for size in remaining)

    def _search(self) -> Iterator[Witness | str]:
        for size in self.sizes:
            try:
                yield best_witness(self.solver, partial(self._sample, size))
            except FitFailed as failure:
                yield str(failure)


def _checked_sizes(sizes: Any) -> list[int]:
    given = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    if not given or not all(isinstance(n, numbers.Integral) and int(n) >= _SMALLEST for n in given):
        raise InputError(
            f"The sizes must be whole numbers from {_SMALLEST} up, such as 20,100,500, "
            f"not {shorten(sizes)}."
        )
    return sorted(set(map(int, given)))


def _solvers(algorithms: Any, options: Options, seed: int) -> list[Solver]:
    given = algorithms if isinstance(algorithms, list | tuple) else [algorithms]
    if not given:
        raise InputError("Give at least one algorithm.")
    return [as_solver(algorithm).seeded(seed) for algorithm in load_all(given, options)]


def _distinct(names: Sequence[str], pattern: str = "{} ({})") -> list[str]:
    """Number the names that repeat."""
    taken: list[str] = []
    for name in names:
        candidates = (pattern.format(name, number) for number in range(2, len(names) + 2))
        taken.append(next(each for each in (name, *candidates) if each not in taken))
    return taken


def _file_stem(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "witness"


def _describe_data(report: WitnessReport, table: Dataset | None, searches: list[_Search]) -> None:
    if table is None or report.data is None:
        return
    report.data |= describe_table(table)
    label_notes = (note for search in searches if search.labels for note in search.labels.notes)
    report.notes = [*table.notes, *dict.fromkeys(label_notes)]
    if report.sizes[-1] - 1 > len(table.y):
        report.notes.append(f"The data has {len(table.y):,} rows. Larger samples repeat them.")


def _note_a_fixed_penalty(report: WitnessReport, solver: Solver, name: str) -> None:
    """Or a flat line for ridge would seem to contradict the paper."""
    rows, claim = (
        [row for row in report.rows if row["algorithm"] == name],
        objective_of(solver.algorithm),
    )
    if claim is None or len(rows) < 2:
        return
    first, last = rows[0], rows[-1]
    # A penalty that grows with n would let the gap fall about as 1/n.
    if last["gap"] <= first["gap"] * (first["n"] / last["n"]) ** 0.5:
        return
    require("scipy.linalg", "data")
    from orders.measuring.exact_paths import quadratic_form

    form = quadratic_form(Solver(claim), last["n"], 1)
    if form and form.full.l1 == 0 and math.isclose(form.full.l2, form.reduced.l2):
        report.notes.append(
            f"{name} stays flat because its penalty is fixed while its loss is summed over the "
            "rows, and not because it is sparse. Ridge is stable once the penalty grows with n, "
            "as in ridge-mean."
        )


def _unknown(name: str, size: int, reason: object) -> UnmeasuredSize:
    return {"algorithm": name, "n": size, "reason": str(reason)}


def _as_file(witness: Witness) -> WitnessFile:
    X, y = witness.X.tolist(), witness.y.tolist()
    return WitnessFile(
        **witness.described,
        construction=witness.construction,
        gap=witness.gap,
        scale=witness.scale,
        converged=witness.converged,
        removed=witness.removed % len(y),
        test=WitnessPoint(X[witness.tested], y[witness.tested]),
        X=X,
        y=y,
    )


def _saved_row(name: str, witness: Witness, path: Path | None) -> WitnessRow:
    if path is not None:
        write_atomically(path, json.dumps(written(_as_file(witness)), allow_nan=False) + "\n")
    return {
        "algorithm": name,
        "n": len(witness.y),
        "gap": witness.gap,
        "scale": witness.scale,
        "kappa": witness.kappa,
        "B": witness.largest_label,
        "construction": witness.construction,
        "converged": witness.converged,
        "tightened": witness.tightened,
        "notes": list(witness.notes),
        "file": None if path is None else str(path),
    }


# Refit saved witnesses. Nothing that a file names is imported or run.


def replay_report(report: dict, algorithm: Any | None, deadline: Deadline) -> list[NamedReplay]:
    """Replay a witness file, or the files that a report of `witness` lists."""
    if is_witness_file(report):
        return [_replay_file(_read_witness(report), algorithm, deadline)]
    rows = read(report, ListedWitnesses, "witness").rows
    is_mixed = len({row.algorithm for row in rows}) > 1
    return [_replay_row(row, algorithm, is_mixed, deadline) for row in rows]


def _replay_row(
    row: ListedWitness, algorithm: Any, is_mixed: bool, deadline: Deadline
) -> NamedReplay:
    what = f"{row.algorithm}, n = {row.n}"
    if row.file is None:
        return what, None, "its data was not saved: run witness with --save DIR"
    saved = _open_witness(row.file)
    if saved is None:
        return what, None, f"{row.file} is missing: run recheck where witness ran"
    if len(saved.y) != row.n or not same_gap(saved.gap, row.gap, np.array(saved.y)):
        return what, False, f"{row.file} holds another witness than the report says"
    if is_mixed and algorithm is not None:
        algorithm = algorithm if as_solver(algorithm).name == saved.algorithm else None
    return what, *_replay_file(saved, algorithm, deadline)[1:]


def _open_witness(path: str) -> WitnessFile | None:
    try:
        if not Path(path).is_file():
            return None
        fields = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"{shorten(path)} is not a witness file. Save it again with --save.")
    return _read_witness(fields)


def _read_witness(fields: dict[str, Any]) -> WitnessFile:
    saved = read(fields, WitnessFile, "witness")
    if len(saved.X) < 2 or len(saved.y) != len(saved.X):
        raise malformed("witness", "X must have at least two rows, with one label each in y")
    if {len(row) for row in saved.X} != {len(saved.test.x)} or not saved.test.x:
        raise malformed("witness", "the rows of X and the test point must have the same features")
    if {np.shape(label) for label in saved.y} != {np.shape(saved.test.y)} or saved.test.y == []:
        raise malformed("witness", "the labels in y and the test point's must have the same size")
    if not 0 <= saved.removed < len(saved.X):
        raise malformed("witness", "removed must be the index of a row")
    return saved


def _replay_file(saved: WitnessFile, algorithm: Any, deadline: Deadline) -> NamedReplay:
    X, y = np.array(saved.X), np.array(saved.y)
    test = np.array(saved.test.x), np.array(saved.test.y)
    what = f"{saved.algorithm}, n = {len(y)}"
    solver = _solver(saved, algorithm)
    if solver is None:
        return what, None, "it needs its solver: name that with --algorithm module:name"
    if y.shape[1:] != ((solver.tasks,) if solver.tasks > 1 else ()):
        cause = f"y must be labels for {solver.tasks} task(s), as {solver.name} has"
        raise malformed("witness", cause)
    loss = solver.loss if saved.loss is UNSET else Loss(saved.loss, saved.loss_params, solver.tasks)
    try:
        gap = run_contained(lambda: measure_gap(solver, loss, X, y, saved.removed, test), deadline)
    except (Stopped, FitFailed) as problem:
        return what, None, str(problem)
    # The file's own name for the algorithm could say anything.
    refitted = getattr(solver.algorithm, "formula", solver.name)
    detail = f"{refitted} gives a gap of {gap:.6g} in {loss.formula}; the file says {saved.gap:.6g}"
    return what, same_gap(gap, saved.gap, y), detail


def _solver(saved: WitnessFile, algorithm: Any) -> Solver | None:
    """The algorithm that the user named, at the file's settings; or else the file's objective."""
    params = saved.params
    if algorithm is not None:
        given = as_solver(algorithm).algorithm
        if isinstance(given, Estimator):
            return Solver(with_saved_settings(given, params), saved.seed)
        return as_solver(given.replace(params={k: params[k] for k in given.params if k in params}))
    if saved.model is not UNSET:
        return None
    if saved.objective is not UNSET:
        return as_solver(read_objective(saved.objective).replace(params=params))
    if ":" in saved.algorithm:
        return None
    return as_solver(objective_from_text(saved.algorithm).replace(params=params))
