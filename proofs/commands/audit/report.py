"""The report of `audit`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rich.console import Group, RenderableType

from orders.data.dataset import listing, row_listing
from proofs.report import plots
from proofs.report.measured import MeasuredReport, data_name
from proofs.report.text import indented, status_text, table, text

_MOST_PAIRS = 10


@dataclass(repr=False)
class AuditReport(MeasuredReport):
    """Its attributes are the keys of its JSON. Rows count from 1."""

    command = "audit"
    seed: int
    data: dict[str, Any]
    algorithm: str
    params: dict[str, Any]
    loss: str
    loss_params: dict[str, str]
    objective: dict[str, Any] | None = None
    model: str | None = None
    method: str | None = None
    gap: float | None = None
    mean_gap: float | None = None
    row: int | None = None
    top: list[dict[str, Any]] = field(default_factory=list)
    flips: list[dict[str, Any]] = field(default_factory=list)
    has_weights: bool = False
    twins: list[list[str]] = field(default_factory=list)
    twin_pairs: list[dict[str, Any]] = field(default_factory=list)
    converged: bool = True
    notes: list[str] = field(default_factory=list)
    gaps: list[float | None] = field(default_factory=list)
    _reason: str = ""

    @property
    def reason(self) -> str:
        return self._reason

    def _fields(self) -> dict[str, Any]:
        public = {key: value for key, value in vars(self).items() if key != "_reason"}
        return {"status": self.status, "reason": self.reason, **public}

    def _figure(self) -> Any:
        return audit_figure(self)

    def __rich__(self) -> RenderableType:
        return render_audit(self)


def render_audit(report: AuditReport) -> RenderableType:
    data = report.data
    size = f": {data['n']:,} rows, {len(data['features']):,} features" if "n" in data else ""
    parts: list[RenderableType] = [text(f"{report.algorithm} on {data_name(data)}{size}", "bold")]
    if report.reason:
        parts.append(indented(status_text("unknown") + text(f": {report.reason}.")))
    if report.gap is not None:
        parts += [indented(_summary(report)), text(""), text("Rows that matter most", "bold")]
        parts.append(indented(_top_rows(report)))
    if report.twin_pairs:
        parts += [text(""), text("Twin and near-twin columns", "bold")]
        parts += (indented(text(line)) for line in _twin_lines(report))
    if report.notes:
        parts += [text(""), *map(text, report.notes)]
    return Group(*parts)


def _summary(report: AuditReport) -> RenderableType:
    selection = f"changed by leaving out {len(report.flips):,} of the rows"
    if not report.flips:
        selection = "the same, whichever row is left out"
    lines = {
        "largest gap": f"{report.gap:.4g}, at row {report.row}: a lower bound on βₙ",
        "mean gap": f"{report.mean_gap:.4g}: an estimate of all-i-LOO stability",
        "selection": selection if report.has_weights else "unseen: the model has no linear weights",
        "loss": report.loss,
        "method": "the objective's exact optimum" if report.method == "exact" else "refits",
    }
    summary = table("", "")
    for label, line in lines.items():
        summary.add_row(text(label), text(line))
    return summary


def _top_rows(report: AuditReport) -> RenderableType:
    """The largest gaps, then the largest of those that change the selection."""
    shown = {entry["row"] for entry in report.top}
    by_gap = sorted(report.flips, key=lambda entry: -entry["gap"])
    more = [entry for entry in by_gap[:5] if entry["row"] not in shown]
    sides = ("entered", "left") if report.flips else ()
    rows = table("row", "gap", *(f"{side} without it" for side in sides))
    rows.columns[0].justify = rows.columns[1].justify = "right"
    for entry in [*report.top, *more]:
        changes = (listing(entry[side]) for side in sides)
        rows.add_row(*map(text, (entry["row"], f"{entry['gap']:.4g}", *changes)))
    return rows


def _twin_lines(report: AuditReport) -> Iterator[str]:
    """Pairs whose selection changes come first."""
    rows_of: dict[str, set[int]] = {}
    for entry in report.flips:
        for feature in (*entry["entered"], *entry["left"]):
            rows_of.setdefault(feature, set()).add(entry["row"])

    def flipping_rows(pair: dict[str, Any]) -> list[int]:
        return sorted(set().union(*(rows_of.get(name, set()) for name in pair["columns"])))

    for pair in sorted(report.twin_pairs, key=lambda pair: not flipping_rows(pair))[:_MOST_PAIRS]:
        relation = f"have correlation {pair['correlation']:.6g}"
        if pair["identical"] or pair["differ_only_in_row"]:
            row = pair["differ_only_in_row"]
            relation = f"differ only in row {row}" if row else "are identical"
        rows = flipping_rows(pair)
        effect = f"; one enters or leaves without {row_listing(rows)}" if rows else ""
        yield f"{' and '.join(pair['columns'])} {relation}{effect}."
    if len(report.twin_pairs) > _MOST_PAIRS:
        yield f"--json lists {len(report.twin_pairs) - _MOST_PAIRS:,} more pairs."


def audit_figure(report: AuditReport) -> Any:
    title = f"What each row changes: {report.algorithm}"
    axes = plots.new_axes(title, "row left out", "change in its own loss")
    flipping = {entry["row"] for entry in report.flips}
    same = "same features selected" if report.has_weights else "gap"
    for flips, label in enumerate(("selection changes", same)):
        points = [
            (row, gap)
            for row, gap in enumerate(report.gaps, 1)
            if gap is not None and (row in flipping) != flips
        ]
        if points:
            style = {"color": plots.COLOURS[flips], "marker": "D."[flips], "zorder": 3 - flips}
            many = len(points) > 5000
            axes.scatter(*zip(*points, strict=True), s=22, label=label, rasterized=many, **style)
    if report.mean_gap is not None:
        axes.axhline(report.mean_gap, color="0.3", linestyle="--", linewidth=1, label="mean gap")
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for entry in report.top[:3]:
        place = entry["row"], entry["gap"]
        axes.annotate(str(entry["row"]), place, (5, 2), textcoords="offset points")
    return axes.figure
