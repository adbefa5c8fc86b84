"""Sparsity against stability, with the error as colour."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from orders.support.errors import require
from proofs.report import plots

Row = dict[str, Any]
_MOST_LABELS = 16
_PANELS = {
    "gap": "largest leave-one-out gap (lower is stabler)",
    "selection_stability": "Nogueira's index (higher is steadier)",
    "flips": "rows that change the selection",
}


def label_of(row: Row) -> str:
    return f"{row['algorithm']} {_varied(row)}".strip()


def _varied(row: Row) -> str:
    return ", ".join(f"{name}={_brief(value)}" for name, value in row["varied"].items())


def _brief(value: str) -> str:
    try:
        return f"{float(value):g}"
    except ValueError:
        return value


def tradeoff_figure(rows: list[Row], data: dict[str, Any]) -> Any:
    # A model that shows no selection uses every feature.
    width = len(data.get("features", ()))
    rows = [row | {"across": width if row["selected"] is None else row["selected"]} for row in rows]
    keys = [key for key in _PANELS if any(row[key] is not None for row in rows)][:2] or ["gap"]
    figure = require("matplotlib.figure", "data").Figure((10, 4.6), layout="constrained")
    title = f"Sparsity and stability, on {Path(data['file'] or 'the given data').name}"
    plots.set_text(figure.suptitle(""), title)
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


def _series(rows: list[Row]) -> Iterator[tuple[list[Row], str]]:
    for number, marker in zip(
        range(max(r["series"] for r in rows) + 1 if rows else 0), cycle("os^Dv")
    ):
        if members := [row for row in rows if row["series"] == number]:
            yield members, marker


def _draw(axes: Any, rows: list[Row], key: str, scale: Any) -> None:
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


_CROSS: dict[str, Any] = {"marker": "x", "color": plots.COLOURS[0], "linewidths": 1}


def _add_legend(figure: Any, rows: list[Row]) -> None:
    axes, series = figure.axes[0], list(_series(rows))
    handles = [axes.scatter([], [], 50, "0.6", marker=marker) for _, marker in series]
    names = [" and ".join(dict.fromkeys(r["algorithm"] for r in members)) for members, _ in series]
    if any(row["is_dominated"] for row in rows):
        handles.append(axes.scatter([], [], 60, **_CROSS))
        names.append("beaten by another setting on every count")
    options = {"loc": "outside lower center", "ncols": 3, "frameon": False}
    legend = figure.legend(handles, ["name"] * len(names), **options)
    for label, name in zip(legend.get_texts(), names, strict=True):
        plots.set_text(label, name, 45)


def _label(axes: Any, rows: list[Row], key: str) -> None:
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
            plots.set_text(label, _varied(row), 30)
            extent = label.get_window_extent()
            if not extent.count_overlaps(taken) and extent.x0 >= axes.bbox.x0:
                taken.append(extent)
                break
            label.remove()
