"""The measurements of one algorithm on the user's data, for `audit` and `tradeoff`."""

import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rich.console import RenderableType

from orders.data.dataset import Dataset, NeedsPreparing, Reading, row_listing
from orders.data.loader import read_data
from orders.fitting.solver import Solver
from orders.measuring.influence import (
    Flips,
    Study,
    kept_shares,
    nogueira_index,
    prepares_its_data,
    substitutes,
)
from orders.measuring.leave_one_out import Outcome, Plan
from orders.measuring.stability_selection import CUTOFF, Cap, Halves
from orders.support.errors import InputError, named, shorten
from orders.support.isolation import Deadline, run_within
from proofs.report.records import Feature, Trust
from proofs.report.text import table, text

# The trusted features of a report, with the bound on false ones and what it assumes.

_RUNNERS_UP = 3
_NO_WORSE = "the model picks true features no worse than by chance"


def describe_trust(study: Study, plan: Plan, halves: Halves) -> Trust | None:
    """Without a bound there is a reason, and no figure."""
    if not plan.subsamples:
        return None
    described = Trust(
        false_selections=None,
        per_half=None,
        candidates=None,
        cutoff=CUTOFF,
        assumes=[],
        groups=[],
        reason=halves.reason,
    )
    if halves.cap is None or halves.trust is None:
        return described
    cap, joint = halves.cap, halves.trust.joint
    return described | {
        "false_selections": plan.false_selections,
        "per_half": cap.per_half,
        "candidates": cap.candidates,
        "assumes": [_independence(study, halves), _exchangeability(cap), _NO_WORSE],
        "groups": [
            {"columns": [cap.names[at] for at in group], "support": float(joint[group[0]])}
            for group in cap.groups
            if joint[group[0]] >= CUTOFF
        ],
    }


def _independence(study: Study, halves: Halves) -> str:
    if study.data.groups is not None:
        return "the groups are independent"
    rows = "the rows, apart from copies," if halves.notes else "the rows"
    return f"{rows} are independent ({named('groups')} keeps repeated measurements together)"


def _exchangeability(cap: Cap) -> str:
    assumption = "the noise features are exchangeable: each is as likely to be picked as any other"
    if cap.has_unequal_scales:
        return f"{assumption} (these columns differ in scale, so it is safer to standardise them)"
    return assumption


def trust_section(trust: Trust, features: list[Feature]) -> tuple[str, list[RenderableType]]:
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


def candidates(trust: Trust, features: list[Feature]) -> list[tuple[str, float]]:
    """The names and supports of those that some half picks, the best first."""
    grouped = {name for group in trust["groups"] for name in group["columns"]}
    found = [(" or ".join(group["columns"]), group["support"]) for group in trust["groups"]]
    found += [
        (f["name"], f["support"]) for f in features if f["support"] and f["name"] not in grouped
    ]
    return sorted(found, key=lambda pair: -pair[1])


def _supports(trust: Trust, features: list[Feature]) -> RenderableType:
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


# What `audit` and `tradeoff` share: reading the data, and the figures of one algorithm on it.

_MOST_SUBSAMPLES = 100_000


def check_counts(jobs: Any, subsamples: Any, false_selections: Any) -> None:
    is_number = isinstance(false_selections, numbers.Real) and type(false_selections) is not bool
    if not (is_number and 0 < false_selections < math.inf):
        raise InputError(
            f"{named('false_selections')} must be a number above 0, such as 1, "
            f"not {shorten(false_selections)}."
        )
    if jobs is not None and (not isinstance(jobs, int) or jobs == 0):
        raise InputError(
            f"{named('jobs')} must be a number of workers, or -1 for all, not {shorten(jobs)}."
        )
    is_whole = isinstance(subsamples, numbers.Integral | None)
    if not is_whole or not (not subsamples or 2 <= subsamples <= _MOST_SUBSAMPLES):
        raise InputError(
            f"{named('subsamples')} must be from 2 to {_MOST_SUBSAMPLES:,}, or 0 for none, "
            f"not {shorten(subsamples)}."
        )


def read_table(
    data: Any, target: Any, reading: Reading, solvers: Sequence[Solver], deadline: Deadline
) -> tuple[Dataset, NeedsPreparing | None]:
    """Words and missing values stay for pipelines. If so, the second says where one is."""

    reading = replace(reading, keeps_types=any(map(prepares_its_data, solvers)))

    def work() -> tuple[Dataset, NeedsPreparing | None]:
        try:
            return read_data(data, target, reading), None
        except NeedsPreparing as fault:
            if not all(map(prepares_its_data, solvers)):
                raise
            return read_data(data, target, replace(reading, as_is=True)), fault

    return run_within(work, deadline)


def refuse_unprepared(outcome: Outcome, fault: NeedsPreparing | None) -> None:
    """A pipeline that cannot take the words or missing values leaves them the user's to mend."""
    if fault and outcome.baseline is None and outcome.was_refused:
        raise InputError(f"{fault} The model did not take the data as they are: {outcome.reason}")


def row_name(row: int, name: object) -> str:
    return str(row) if name is None or str(name) == str(row) else f"{row} (id {name})"


def named_rows(table: Dataset, indices: Iterable[int]) -> str:
    names = [row_name(table.rows[i], table.ids and table.ids[i]) for i in sorted(indices)]
    return row_listing(names) if table.groups is None else f"the group of {row_listing(names)}"


def selection_stability(halves: Halves) -> float | None:
    selections = halves.selections
    return None if selections is None else nogueira_index(selections)


def flips_of_fits(study: Study, outcome: Outcome) -> Flips:
    """One entry a fit, where the outcome has one for each row of a group."""
    return {row: outcome.flips[row] for row in study.first_of_groups(list(outcome.flips))}


def describe_features(study: Study, outcome: Outcome, halves: Halves) -> list[Feature]:
    selection = outcome.baseline and outcome.baseline.selection
    if selection is None:
        return []
    names, flips, trust = selection.names, flips_of_fits(study, outcome), halves.trust
    fits = np.count_nonzero(np.bincount(study.groups, outcome.is_done))
    unknown: list[Any] = [None] * len(names)
    kept = kept_shares(selection, flips, int(fits)).tolist() if fits else unknown
    selections = halves.selections
    subsampled = unknown if selections is None else selections.mean(axis=0).tolist()
    support = unknown if trust is None else trust.support.tolist()
    is_trusted = unknown if trust is None else trust.is_trusted.tolist()
    weights = np.where(selection.is_selected, selection.weights, 0.0).tolist()
    stand_ins, is_selected = substitutes(flips), selection.is_selected.tolist()
    return [
        {
            "name": name,
            "trusted": bool(is_trusted[at]),
            "support": support[at],
            "selected": is_selected[at],
            "weight": None if math.isnan(weights[at]) else weights[at],
            "kept": kept[at],
            "subsampled": subsampled[at],
            "substitutes": [names[other] for other in stand_ins.get(at, ())],
        }
        for at, name in enumerate(names)
    ]


def why_unknown(table: Dataset, outcome: Outcome) -> str:
    if outcome.reason or not outcome.failures:
        return outcome.reason
    first = outcome.failures[min(outcome.failures)]
    return f"there is no fit without {named_rows(table, outcome.failures)}: {first}"


def unconverged_fits(table: Dataset, outcome: Outcome, halves: Halves) -> list[str]:
    fits = [] if outcome.baseline_converged else ["on all rows"]
    if outcome.unconverged:
        fits.append(f"without {named_rows(table, outcome.unconverged)}")
    if not all(half.converged for half in halves.fits.values()):
        fits.append("on some halves")
    return fits


def caveats(table: Dataset, outcome: Outcome, halves: Halves, subsamples: int) -> list[str]:
    notes, done = [], int(outcome.is_done.sum())
    if 0 < done < len(table.y):
        notes.append(f"The figures cover only {done:,} of {len(table.y):,} rows.")
    if (selections := halves.selections) is not None and len(selections) < subsamples:
        notes.append(f"Only {len(selections):,} of {subsamples:,} halves were fitted.")
    if outcome.method == "exact" and outcome.refitted:
        tightened = ", ".join(f"{key}={value}" for key, value in outcome.tightened.items())
        settings = f" with {tightened}" if tightened else ""
        notes.append(
            f"Without {named_rows(table, outcome.refitted)} the optimum is tied or "
            f"ill-conditioned, so the solver was refitted there{settings}. Another tie-break could "
            "give another gap."
        )
    if fits := unconverged_fits(table, outcome, halves):
        notes.append(
            f"The fit has not converged {' and '.join(fits)}, so those figures include the "
            "solver's own error. Allow it more iterations."
        )
    return notes
