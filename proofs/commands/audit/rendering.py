"""An audit for a person, from the fields of its JSON."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType

from orders.data.dataset import listing, row_listing
from proofs.commands.audit.measuring import row_name
from proofs.report import plots
from proofs.report.measured import data_name
from proofs.report.text import indented, status_text, table, text

Audit = dict[str, Any]
_MOST_PAIRS = 10
_MOST_FEATURES = 25
_OFTEN = 0.1  # the share of halves from which an unselected feature is shown


def render_audit(audit: Audit) -> RenderableType:
    data = audit["data"]
    size = f": {data['n']:,} rows, {len(data['features']):,} features" if "n" in data else ""
    parts: list[RenderableType] = [text(f"{audit['algorithm']} on {data_name(data)}{size}", "bold")]
    if audit["reason"]:
        parts.append(indented(status_text("unknown") + text(f": {audit['reason']}.")))
    for title, lines in _sections(audit):
        parts += [text(""), text(title, "bold"), *map(indented, lines)]
    if audit["notes"]:
        parts += [text(""), *map(text, audit["notes"])]
    return Group(*parts)


def _sections(audit: Audit) -> Iterator[tuple[str, list[RenderableType]]]:
    if features := audit["features"]:
        count = sum(feature["selected"] for feature in features)
        title = f"Features: {count:,} of {len(features):,} selected"
        if (own := audit["solver_weights"]) is not None:
            title += f" by the exact optimum, and {len(own):,} by your solver"
        yield title, list(_features(audit))
    if audit["gap"] is not None or features:
        yield "Leaving out one row", [_summary(audit)]
    if audit["top"] or audit["flips"]:
        yield "Rows that matter most", [_top_rows(audit)]
    if audit["twin_pairs"]:
        yield "Twin and near-twin columns", list(map(text, _twin_lines(audit)))
    if shared := audit["shared_weights"]:
        yield "Correlated columns that share a weight", list(map(text, _sharing(audit, shared)))


def _sharing(audit: Audit, pairs: list[dict[str, Any]]) -> Iterator[str]:
    selected = {feature["name"] for feature in audit["features"] if feature["selected"]}
    for pair in pairs[:_MOST_PAIRS]:
        names = " and ".join(pair["columns"])
        whose = "" if selected.issuperset(pair["columns"]) else " Only your solver selects both."
        yield f"{names} have correlation {pair['correlation']:.6g}.{whose}"
    yield "Where a fit selects both, read their weights together."


def _in_play(audit: Audit) -> list[dict[str, Any]]:
    """The selected features, the steadiest first, then the others that some fits select."""
    shown = [
        each
        for each in audit["features"]
        if each["selected"]
        or each["kept"]
        or (each["subsampled"] or 0) >= _OFTEN
        or each["name"] in (audit["solver_weights"] or ())
    ]
    return sorted(shown, key=_rank)


def _rank(feature: dict[str, Any]) -> tuple[float, ...]:
    figures = (feature[key] or 0 for key in ("selected", "kept", "subsampled", "weight"))
    return tuple(-abs(figure) for figure in figures)


def _features(audit: Audit) -> Iterator[RenderableType]:
    in_play = _in_play(audit)
    # Where there are many, the doubtful ones must not be crowded out by the steady ones.
    steady = [each for each in in_play if each["selected"] and each["kept"] == 1]
    others = in_play[len(steady) :]
    room = max(_MOST_FEATURES - len(others), _MOST_FEATURES // 2)
    shown = [*steady[:room], *others][:_MOST_FEATURES]
    shares = {"kept": "kept"} | ({"subsampled": "in halves"} if audit["subsamples"] else {})
    has_substitutes = any(feature["substitutes"] for feature in shown)
    own = audit["solver_weights"]
    weights = ["weight"] if own is None else ["exact weight", "your solver's"]
    rows = table(
        "feature", *weights, *shares.values(), *["when it leaves, enters"] * has_substitutes
    )
    for column in rows.columns[1 : 1 + len(weights) + len(shares)]:
        column.justify = "right"
    for each in shown:
        weight = "selected" if each["weight"] is None else f"{each['weight']:.4g}"
        beside = [] if own is None else [f"{own.get(each['name'], 0):.4g}"]
        cells = [each["name"], weight, *beside, *(_share(each[key]) for key in shares)]
        rows.add_row(*map(text, cells + [listing(each["substitutes"])] * has_substitutes))
    if shown:
        yield rows
        yield text("kept: the share of the fits without one row that select the feature.", "dim")
    if hidden := len(in_play) - len(shown):
        yield text(f"--json and to_frame() list {hidden:,} more that some fit selects.")


def _share(share: float | None) -> str:
    """Never rounded to all or to none."""
    if share is None or share in (0, 1):
        return "-" if share is None else f"{share:.0%}"
    return ">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _summary(audit: Audit) -> RenderableType:
    lines = {"selection": _selection(audit)}
    if audit["subsamples"] and audit["features"]:
        index = audit["selection_stability"]
        figure = "undefined" if index is None else f"{index:.2f}"
        lines["halves"] = f"Nogueira's index is {figure}: 1 if all agree, 0 if by chance"
    if audit["gap"] is not None:
        row = row_name(audit["row"], audit["id"])
        lines |= {
            "largest gap": f"{audit['gap']:.4g}, at row {row}: a lower bound on βₙ",
            "mean gap": f"{audit['mean_gap']:.4g}: the average over the rows",
            "loss": f"{audit['loss']}, with a mean of {audit['loo_loss']:.4g} on the row left out",
        }
    lines["method"] = "the objective's exact optimum" if audit["method"] == "exact" else "refits"
    if audit["flips"]:
        lines["next"] = "nofreelunch tradeoff measures what another penalty would change"
    summary = table("", "")
    for label, line in lines.items():
        summary.add_row(text(label), text(line))
    return summary


def _selection(audit: Audit) -> str:
    if not audit["features"]:
        return "unseen: the model has neither linear weights nor get_support"
    if not audit["flips"]:
        return (
            "unchanged in the fits made"
            if audit["reason"]
            else "the same, whichever row is left out"
        )
    moving = [each["name"] for each in _in_play(audit) if each["kept"] != each["selected"]]
    return f"changed by leaving out {len(audit['flips']):,} of the rows, in {listing(moving)}"


def _top_rows(audit: Audit) -> RenderableType:
    """The largest gaps, then the largest of those that change the selection."""
    shown = {entry["row"] for entry in audit["top"]}
    by_gap = sorted(audit["flips"], key=lambda entry: -(entry["gap"] or 0))
    more = [entry for entry in by_gap[:5] if entry["row"] not in shown]
    keys = ["id"] * bool(audit["ids"]) + ["row"]
    sides = ("entered", "left") if audit["flips"] else ()
    rows = table(*keys, "gap", *(f"{side} without it" for side in sides))
    rows.columns[len(keys) - 1].justify = rows.columns[len(keys)].justify = "right"
    for entry in [*audit["top"], *more]:
        gap = "-" if entry["gap"] is None else f"{entry['gap']:.4g}"
        changes = (listing(entry[side]) for side in sides)
        rows.add_row(*map(text, (*(entry[key] for key in keys), gap, *changes)))
    return rows


def _twin_lines(audit: Audit) -> Iterator[str]:
    """Pairs whose selection changes come first."""
    rows_of: dict[str, set[int]] = {}
    for entry in audit["flips"]:
        for feature in (*entry["entered"], *entry["left"]):
            rows_of.setdefault(feature, set()).add(entry["row"])

    def named(row: int) -> str:
        return row_name(row, audit["ids"] and audit["ids"][row - 1])

    def flipping_rows(pair: dict[str, Any]) -> list[int]:
        return sorted(set().union(*(rows_of.get(name, set()) for name in pair["columns"])))

    pairs = audit["twin_pairs"]
    for pair in sorted(pairs, key=lambda pair: not flipping_rows(pair))[:_MOST_PAIRS]:
        relation = f"have correlation {pair['correlation']:.6g}"
        if pair["identical"] or pair["differ_only_in_row"]:
            row = pair["differ_only_in_row"]
            relation = f"differ only in row {named(row)}" if row else "are identical"
        rows = list(map(named, flipping_rows(pair)))
        effect = f"; one enters or leaves without {row_listing(rows)}" if rows else ""
        yield f"{' and '.join(pair['columns'])} {relation}{effect}."
    if len(pairs) > _MOST_PAIRS:
        yield f"--json lists {len(pairs) - _MOST_PAIRS:,} more pairs."


def audit_figure(audit: Audit) -> Any:
    if audit["gap"] is None and audit["features"]:
        return _features_figure(audit)
    title = f"What each row changes: {audit['algorithm']}"
    axes = plots.new_axes(title, "row left out", "change in its own loss")
    flipping = {entry["row"] for entry in audit["flips"]}
    same = "same features selected" if audit["has_weights"] else "gap"
    for flips, label in enumerate(("selection changes", same)):
        points = [
            (row, gap)
            for row, gap in enumerate(audit["gaps"], 1)
            if gap is not None and (row in flipping) != flips
        ]
        if points:
            style = {"color": plots.COLOURS[flips], "marker": "D."[flips], "zorder": 3 - flips}
            many = len(points) > 5000
            axes.scatter(*zip(*points, strict=True), s=22, label=label, rasterized=many, **style)
    if audit["mean_gap"] is not None:
        axes.axhline(audit["mean_gap"], color="0.3", linestyle="--", linewidth=1, label="mean gap")
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for entry in audit["top"][:3]:
        label = axes.annotate("", (entry["row"], entry["gap"]), (5, 2), textcoords="offset points")
        plots.set_text(label, str(entry["row"] if entry["id"] is None else entry["id"]), 20)
    return axes.figure


def _features_figure(audit: Audit) -> Any:
    """For a selector, which has no gaps."""
    title = f"How often each feature is kept: {audit['algorithm']}"
    axes = plots.new_axes(title, "share of the fits without one row", "")
    shown = _in_play(audit)[:_MOST_FEATURES][::-1]
    axes.barh(range(len(shown)), [each["kept"] or 0 for each in shown], color=plots.COLOURS[1])
    names = [plots.shortened(each["name"], 30) for each in shown]
    axes.set_yticks(range(len(shown)), names, parse_math=False, usetex=False)
    return axes.figure
