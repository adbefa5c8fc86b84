"""The reports of `witness` and `audit`, for a person."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from orders.data.dataset import listing, row_listing
from proofs.rendering.text import code, indented, status_text, table, text

if TYPE_CHECKING:
    from proofs.auditing import AuditReport
    from proofs.witnessing import WitnessReport

_MOST_PAIRS = 10


def data_name(data: dict[str, Any] | None) -> str:
    return "synthetic data" if data is None else data["file"] or "the given data"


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
                "\nA small gap does not show stability, nor a large one sparsity."
            )
        )
    return Group(*parts)


def _witnesses_of(report: WitnessReport, name: str) -> Iterator[RenderableType]:
    rows = [row for row in report.rows if row["algorithm"] == name]
    measured = table("n", "gap", "|z·w*|", "ratio", "construction")
    for column in measured.columns[:4]:
        column.justify = "right"
    remarks: dict[str, list[int]] = {}
    for row in rows:
        ratio = f"{row['gap'] / row['scale']:.3g}" if row["scale"] else "-"
        cells = row["n"], f"{row['gap']:.4g}", f"{row['scale']:.4g}", ratio, row["construction"]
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


def _remarks(row: dict[str, Any]) -> Iterator[str]:
    if not row["converged"]:
        yield "a fit has not converged, so the gap includes the solver's own error"
    if row["tightened"]:
        yield "tightened to " + ", ".join(f"{k}={v}" for k, v in row["tightened"].items())
    yield from row["notes"]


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
