"""Pictures of `witness` and `audit`. They need no display, and users' text is never mathtext."""

from __future__ import annotations

import io
import os
import warnings
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orders.support.errors import InputError, require
from orders.support.files import write_atomically
from proofs.destinations import check_destination

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from proofs.auditing import AuditReport
    from proofs.witnessing import WitnessReport

# Without a date, the same result gives the same file.
_METADATA: dict[str, dict[str, Any]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito


def check_plot_path(path: str | os.PathLike[str] | None) -> None:
    if path is None:
        return
    if Path(path).suffix.lower() not in _METADATA:
        raise InputError(f"Cannot plot to {path}. End its name in .png, .svg or .pdf.")
    check_destination(path, is_folder=False)
    require("matplotlib", "data")


def write_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    suffix, content = Path(path).suffix.lower(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=suffix[1:], dpi=140, metadata=_METADATA[suffix])
    write_atomically(path, content.getvalue())


def _plain(label: Any, content: str, width: int = 70) -> None:
    printable = "".join(c if c.isprintable() else " " for c in content)
    shortened = printable if len(printable) <= width else printable[: width - 3] + "..."
    label.set(text=shortened, parse_math=False, usetex=False)


def _axes(title: str, across: str, up: str) -> Any:
    figure = require("matplotlib.figure", "data").Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    _plain(axes.title, title)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    return axes


def witness_figure(report: WitnessReport) -> Figure:
    source = "synthetic data" if report.data is None else Path(report.data["file"] or "data").name
    title = f"What one row can change, on {source}"
    axes = _axes(title, "rows, n", r"leave-one-out gap, a lower bound on $\beta_n$")
    names = list(dict.fromkeys(row["algorithm"] for row in report.rows))
    handles = []
    for name, colour, marker in zip(names, cycle(_COLOURS), cycle("os^Dv")):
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
        _plain(label, name, 50)
    return axes.figure


def _widen(axes: Any) -> None:
    """Show at least two decades, so that a flat line looks flat."""
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 50), 2 * high)
    axes.yaxis.set_major_formatter("{x:g}")


def audit_figure(report: AuditReport) -> Figure:
    title = f"What each row changes: {report.algorithm}"
    axes = _axes(title, "row left out", "change in its own loss")
    flipping = {entry["row"] for entry in report.flips}
    same = "same features selected" if report.has_weights else "gap"
    for flips, label in enumerate(("selection changes", same)):
        points = [
            (row, gap)
            for row, gap in enumerate(report.gaps, 1)
            if gap is not None and (row in flipping) != flips
        ]
        if points:
            style = {"color": _COLOURS[flips], "marker": "D."[flips], "zorder": 3 - flips}
            many = len(points) > 5000
            axes.scatter(*zip(*points, strict=True), s=22, label=label, rasterized=many, **style)
    if report.mean_gap is not None:
        axes.axhline(report.mean_gap, color="0.3", linestyle="--", linewidth=1, label="mean gap")
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for entry in report.top[:3]:
        place = entry["row"], entry["gap"]
        axes.annotate(str(entry["row"]), place, (5, 2), textcoords="offset points")
    return axes.figure
