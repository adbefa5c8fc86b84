"""An audit for a person, from the fields of its JSON."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType

from orders.data.dataset import listing, row_listing
from proofs.commands.audit.measuring import row_name
from proofs.commands.audit.trust import trust_section
from proofs.report.measured import data_name, data_size
from proofs.report.text import indented, status_text, table, text

Audit = dict[str, Any]
_MOST_PAIRS = 10
_MOST_FEATURES = 25
_OFTEN = 0.1  # the share of halves from which an unselected feature is shown


def render_audit(audit: Audit) -> RenderableType:
    data = audit["data"]
    heading = f"{audit['algorithm']} on {data_name(data)}{data_size(data)}"
    parts: list[RenderableType] = [text(heading, "bold")]
    if audit["reason"]:
        parts.append(indented(status_text("unknown") + text(f": {audit['reason']}.")))
    for title, lines in _sections(audit):
        parts += [text(""), text(title, "bold"), *map(indented, lines)]
    if audit["notes"]:
        parts += [text(""), *map(text, audit["notes"])]
    return Group(*parts)


def _sections(audit: Audit) -> Iterator[tuple[str, list[RenderableType]]]:
    if audit["trust"]:
        yield trust_section(audit["trust"], audit["features"])
    if features := audit["features"]:
        count = sum(feature["selected"] for feature in features)
        title = f"Features: {count:,} of {len(features):,} selected"
        if (own := audit["solver_weights"]) is not None:
            title += f" by the exact optimum, and {len(own):,} by your solver"
        yield title, list(_features(audit))
    if audit["gap"] is not None or features:
        yield f"Leaving out one {left_out(audit)}", [_summary(audit)]
    if audit["top"] or audit["flips"]:
        yield "Rows that matter most", [_top_rows(audit)]
    if audit["twin_pairs"]:
        yield "Twin and near-twin columns", list(map(text, _twin_lines(audit)))
    if shared := audit["shared_weights"]:
        yield "Correlated columns that share a weight", list(map(text, _sharing(audit, shared)))


def left_out(audit: Audit) -> str:
    return "group" if "groups" in audit["data"] else "row"


def _sharing(audit: Audit, pairs: list[dict[str, Any]]) -> Iterator[str]:
    selected = {feature["name"] for feature in audit["features"] if feature["selected"]}
    for pair in pairs[:_MOST_PAIRS]:
        names = " and ".join(pair["columns"])
        whose = "" if selected.issuperset(pair["columns"]) else " Only your solver selects both."
        yield f"{names} have correlation {pair['correlation']:.6g}.{whose}"
    yield "Where a fit selects both, read their weights together."


def features_in_play(audit: Audit) -> list[dict[str, Any]]:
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
    figures = (feature[key] or 0 for key in ("selected", "kept", "support", "subsampled", "weight"))
    return tuple(-abs(figure) for figure in figures)


def _features(audit: Audit) -> Iterator[RenderableType]:
    in_play = features_in_play(audit)
    # Where there are many, the doubtful ones must not be crowded out by the steady ones.
    steady = [each for each in in_play if each["selected"] and each["kept"] == 1]
    others = in_play[len(steady) :]
    room = max(_MOST_FEATURES - len(others), _MOST_FEATURES // 2)
    shown = [*steady[:room], *others][:_MOST_FEATURES]
    shares = {"kept": "kept"} | ({"subsampled": "in halves"} if audit["subsamples"] else {})
    own = audit["solver_weights"]
    weights = ["weight"] if own is None else ["exact weight", "your solver's"]
    last = ["when it leaves, enters"] if any(each["substitutes"] for each in shown) else []
    rows = table("feature", *weights, *shares.values(), *last)
    for column in rows.columns[1 : 1 + len(weights) + len(shares)]:
        column.justify = "right"
    for each in shown:
        weight = "selected" if each["weight"] is None else f"{each['weight']:.4g}"
        beside = [] if own is None else [f"{own.get(each['name'], 0):.4g}"]
        cells = [each["name"], weight, *beside, *(_share(each[key]) for key in shares)]
        rows.add_row(*map(text, [*cells, listing(each["substitutes"])] if last else cells))
    if shown:
        yield rows
        yield from (text(line, "dim") for line in _legend(audit))
    if hidden := len(in_play) - len(shown):
        yield text(f"--json and to_frame() list {hidden:,} more that some fit selects.")


def _legend(audit: Audit) -> Iterator[str]:
    if audit["weight_units"]:
        yield f"weight: in {audit['weight_units']}."
    yield f"kept: the share of the fits without one {left_out(audit)} that select the feature."
    if audit["subsamples"]:
        yield "in halves: the same for the halves. Noise can score high on both."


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
            "largest gap": f"{audit['gap']:.4g}, at row {row}: the most that its own loss changes",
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
            else f"the same, whichever {left_out(audit)} is left out"
        )
    moving = [each["name"] for each in features_in_play(audit) if each["kept"] != each["selected"]]
    unit = left_out(audit)
    count = len({entry[unit] for entry in audit["flips"]})
    return f"changed by leaving out {count:,} of the {unit}s, in {listing(moving)}"


def _top_rows(audit: Audit) -> RenderableType:
    """The largest gaps, then the largest of those that change the selection."""
    shown = {entry["row"] for entry in audit["top"]}
    by_gap = sorted(audit["flips"], key=lambda entry: -(entry["gap"] or 0))
    entries = [*audit["top"], *(entry for entry in by_gap[:5] if entry["row"] not in shown)]
    keys = [key for key in ("group", "id", "row") if any(e[key] is not None for e in entries)]
    sides = ("entered", "left") if audit["flips"] else ()
    rows = table(*keys, "gap", *(f"{side} without it" for side in sides))
    rows.columns[len(keys) - 1].justify = rows.columns[len(keys)].justify = "right"
    for entry in entries:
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
        whose = "the group of " if left_out(audit) == "group" else ""
        effect = f"; one enters or leaves without {whose}{row_listing(rows)}" if rows else ""
        yield f"{' and '.join(pair['columns'])} {relation}{effect}."
    if len(pairs) > _MOST_PAIRS:
        yield f"--json lists {len(pairs) - _MOST_PAIRS:,} more pairs."
