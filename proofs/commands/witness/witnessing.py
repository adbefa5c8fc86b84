"""`find_witness`: the proof's construction, measured on real solvers."""

from __future__ import annotations

import json
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from orders.data.dataset import MOST_CELLS, Reading, too_many_cells
from orders.data.loader import Dataset, is_path, read_data
from orders.fitting.containment import stream_contained
from orders.fitting.estimator import objective_of
from orders.fitting.fits import FitFailed
from orders.fitting.loading import load_all
from orders.fitting.options import Options
from orders.fitting.solver import Solver, as_solver
from orders.measuring.influence import labels_for
from orders.measuring.witness import SYNTHETIC_WEIGHTS, Witness, best_witness, resampled, synthetic
from orders.objective import Objective, Parameters
from orders.support.errors import InputError, require, shorten
from orders.support.files import check_destination, write_atomically
from orders.support.inputs import read_seed
from orders.support.isolation import Deadline, Stopped, run_within
from proofs.commands.witness.report import WitnessReport
from proofs.report import plots
from proofs.report.measured import describe_table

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
    """
    deadline, sizes, seed = Deadline(timeout), _checked_sizes(sizes), read_seed(seed) % 2**64
    check_destination(save, is_folder=True)
    plots.check_plot_path(plot)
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


def _unknown(name: str, size: int, reason: object) -> dict[str, Any]:
    return {"algorithm": name, "n": size, "reason": str(reason)}


def _saved_row(name: str, witness: Witness, path: Path | None) -> dict[str, Any]:
    if path is not None:
        write_atomically(path, json.dumps(witness.to_json(), allow_nan=False) + "\n")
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
