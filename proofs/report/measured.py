"""The reports that measure and do not prove, and their plots."""

from __future__ import annotations

import io
import os
import warnings
from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orders.support.errors import InputError, require
from orders.support.files import check_destination, write_atomically
from proofs.report.base import Exit, Report, versions
from proofs.report.records import DataRecord

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from orders.data.dataset import Dataset


# Pictures of what is measured. They need no display, and users' text is never mathtext.

# Without a date, the same result gives the same file.
_METADATA: dict[str, dict[str, Any]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito


def check_plot_path(path: str | os.PathLike[str] | None) -> None:
    if path is None:
        return
    if Path(path).suffix.lower() not in _METADATA:
        raise InputError(f"Cannot plot to {path}. End its name in .png, .svg or .pdf.")
    check_destination(path, is_folder=False)
    require("matplotlib", "data")


def write_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    write_atomically(path, _drawn(figure, Path(path).suffix.lower()))


def show_in_notebooks(figure: Any) -> None:
    """Jupyter learns to show figures only once pyplot is used, which these never need."""
    figure._repr_png_ = partial(_drawn, figure, ".png")


def _drawn(figure: Figure, suffix: str) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=suffix[1:], dpi=140, metadata=_METADATA[suffix])
    return content.getvalue()


def shortened(content: str, width: int) -> str:
    printable = "".join(c if c.isprintable() else " " for c in content)
    return printable if len(printable) <= width else printable[: width - 3] + "..."


def set_text(label: Any, content: str, width: int = 70) -> None:
    label.set(text=shortened(content, width), parse_math=False, usetex=False)


def new_figure(height: float = 4) -> Any:
    return require("matplotlib.figure", "data").Figure((7, height), layout="constrained")


def new_axes(title: str, across: str, up: str, figure: Any = None) -> Any:
    """In the figure or subfigure, or in a new one."""
    axes = (figure or new_figure()).subplots()
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    set_text(axes.title, title)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    return axes


# What the reports of `witness`, `audit` and `tradeoff` share: they measure, and do not prove.


class MeasuredReport(Report):
    """A dataclass that is its own record: its fields are the keys of its JSON."""

    @property
    @abstractmethod
    def reason(self) -> str:
        """Why something that was asked for is unknown, or nothing."""

    @abstractmethod
    def _figure(self) -> Figure: ...

    @property
    def status(self) -> str:
        return "unknown" if self.reason else "measured"

    @property
    def exit_status(self) -> int:
        return Exit.UNDECIDED if self.reason else Exit.DONE

    def _record(self) -> object:
        return self

    def to_json(self) -> dict[str, Any]:
        solvers = dict(versions("scikit-learn", "cvxpy", "clarabel"))
        outcome = {"status": self.status, "reason": self.reason}
        return {**super().to_json(), "versions": solvers, **outcome}

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """The picture, as a matplotlib figure. With a path, it is also written there."""
        check_plot_path(path)
        figure = self._figure()
        if path is not None:
            write_figure(figure, path)
        show_in_notebooks(figure)
        return figure


def describe_table(table: Dataset) -> DataRecord:
    described = DataRecord(
        target=list(table.targets), features=list(table.features), n=len(table.y)
    )
    if table.groups is not None:
        described["groups"] = len(set(table.groups.codes.tolist()))
    return described


def data_size(data: DataRecord) -> str:
    """To follow its name. Nothing if it was not read in time."""
    if "n" not in data:
        return ""
    groups = f" in {data['groups']:,} groups" if "groups" in data else ""
    return f": {data['n']:,} rows{groups}, {len(data['features']):,} features"


def data_name(data: DataRecord | None) -> str:
    return "synthetic data" if data is None else data["file"] or "the given data"
