"""The trusted features of a report, with the bound on false ones and what it assumes."""

from typing import Any

from rich.console import RenderableType

from orders.measuring.influence import Study
from orders.measuring.leave_one_out import Plan
from orders.measuring.stability_selection import CUTOFF, Cap, Halves
from orders.support.errors import named
from proofs.report.text import table, text

_RUNNERS_UP = 3
_NO_WORSE = "the model picks true features no worse than by chance"


def describe_trust(study: Study, plan: Plan, halves: Halves) -> dict[str, Any] | None:
    """Without a bound there is a reason, and no figure."""
    if not plan.subsamples:
        return None
    described: dict[str, Any] = dict.fromkeys(["false_selections", "per_half", "candidates"])
    described |= {"cutoff": CUTOFF, "assumes": [], "groups": [], "reason": halves.reason}
    if halves.cap is None or halves.trust is None:
        return described
    cap, joint = halves.cap, halves.trust.joint
    return described | {
        "false_selections": plan.false_selections,
        "per_half": cap.per_half,
        "candidates": cap.candidates,
        "assumes": [_independence(study), _exchangeability(cap), _NO_WORSE],
        "groups": [
            {"columns": [cap.names[at] for at in group], "support": float(joint[group[0]])}
            for group in cap.groups
            if joint[group[0]] >= CUTOFF
        ],
    }


def _independence(study: Study) -> str:
    if study.data.groups is not None:
        return "the groups are independent"
    return f"the rows are independent ({named('groups')} keeps repeated measurements together)"


def _exchangeability(cap: Cap) -> str:
    assumption = "the noise features are exchangeable: each is as likely to be picked as any other"
    if cap.has_unequal_scales:
        return f"{assumption} (these columns differ in scale, so it is safer to standardise them)"
    return assumption


def trust_section(
    trust: dict[str, Any], features: list[dict[str, Any]]
) -> tuple[str, list[RenderableType]]:
    if trust["reason"]:
        why = f"There is no bound on the false ones, since {trust['reason']}."
        return "Trusted features: none", [text(why)]
    parts: list[RenderableType] = [_supports(trust, features)]
    if trust["groups"]:
        parts.append(text("Twins are trusted together, as one: any of them may be the true one."))
    method = (
        f"Each half of the rows picks at most {trust['per_half']:,} of {trust['candidates']:,} "
        f"features. A feature is trusted if its support, the share of the halves that pick it, is "
        f"{trust['cutoff']:.0%} or more. So few picks can hide true features, and one that is not "
        f"trusted is not thereby noise. Raise {named('false_selections')} to allow more."
    )
    assumed = table("", "")
    for assumption in trust["assumes"]:
        assumed.add_row(text("-"), text(assumption))
    parts += [text(method), text("The bound assumes that"), assumed]
    count, allowed = sum(each["trusted"] for each in features), trust["false_selections"]
    expected = f"{count:,}, and on average at most {allowed:g} of them false"
    return f"Trusted features: {expected if count else 'none'}", parts


def candidates(trust: dict[str, Any], features: list[dict[str, Any]]) -> list[tuple[str, float]]:
    """The names and supports of those that some half picks, the best first."""
    grouped = {name for group in trust["groups"] for name in group["columns"]}
    found = [(" or ".join(group["columns"]), group["support"]) for group in trust["groups"]]
    found += [
        (f["name"], f["support"]) for f in features if f["support"] and f["name"] not in grouped
    ]
    return sorted(found, key=lambda pair: -pair[1])


def _supports(trust: dict[str, Any], features: list[dict[str, Any]]) -> RenderableType:
    ranked = candidates(trust, features)
    if not ranked:
        return text("No half selects any feature.")
    count = sum(support >= trust["cutoff"] for _, support in ranked)
    rows = table("feature", "support", "")
    rows.columns[1].justify = "right"
    for place, (name, support) in enumerate(ranked[: count + _RUNNERS_UP]):
        share = f"{int(100 * support + 1e-9)}%"  # never rounded up to the cutoff
        verdict = text("trusted", "green") if place < count else text("below the cutoff", "dim")
        rows.add_row(text(name), text(share), verdict)
    return rows
