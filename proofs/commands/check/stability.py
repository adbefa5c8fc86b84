"""The answer that comes first in a report of `check`, for a person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from orders.support.errors import option
from proofs.report.handwriting import Handwriting
from proofs.report.records import (
    Alternative,
    Candidate,
    FamilyRecord,
    LowerBound,
    MeasuredGaps,
    Remedy,
)
from proofs.report.text import Typeset, code, indented, status_text, table, text, vector
from proofs.stability.answer import (
    EXACT_OPTIMUM,
    STABLE,
    UNKNOWN,
    UNSTABLE,
    Stability,
    with_constants,
)
from proofs.stability.scope import SGD, Scope

_HEADLINES = {STABLE: "It is uniformly stable.", UNSTABLE: "It is not uniformly stable."}


def render_stability(
    answer: Stability, hand: Handwriting, typeset_bound: Callable[[], str]
) -> RenderableType:
    heading = Text.assemble(text("Stability: ", "bold"), status_text(answer.status))
    return Group(heading, *_lines(answer, hand, typeset_bound))


def _lines(
    answer: Stability, hand: Handwriting, typeset_bound: Callable[[], str]
) -> Iterator[RenderableType]:
    yield indented(text(f"{_HEADLINES.get(answer.status, '')} {answer.reason}".strip()))
    if answer.beta is not None:
        yield Typeset(Group(*_bound(hand, answer.beta, answer.assumes)), typeset_bound)
    if answer.measured and answer.measured["sizes"]:
        yield indented(_gaps(answer.measured), 4)
    if answer.growth:
        yield indented(text(answer.growth))
    yield from (indented(text(step)) for step in with_constants(answer.sentences, hand.expression))
    if answer.family is not None:
        yield indented(Group(*_family(answer.family)))
    yield from (indented(text(each)) for each in _rests_on(answer))
    if answer.lower:
        yield from _lower(answer.lower, hand)
    yield from _sensitivity(answer, hand)
    if answer.at:
        yield from _numbers(answer.at, answer.scope, has_lower=bool(answer.lower))
    if answer.remedy:
        yield from _remedy(answer.remedy, hand)
    if answer.alternatives:
        yield from _alternatives(answer.alternatives)


def _rests_on(answer: Stability) -> Iterator[str]:
    if answer.status != UNKNOWN and answer.certificate:
        checkers = " and ".join(", ".join(answer.certificate["rests_on"]).rsplit(", ", 1))
        yield f"Its certificate was checked by {checkers}."
    if answer.assumed_rules:
        yield f"It assumes rules that Lean has not proved: {', '.join(answer.assumed_rules)}."


def _gaps(measured: MeasuredGaps) -> RenderableType:
    listing = table("rows", "largest gap found")
    for size, gap in zip(measured["sizes"], measured["gaps"], strict=True):
        listing.add_row(text(f"{size:,}"), text(f"{gap:.3g}"))
    return listing


def _section(title: str, sentence: str) -> Iterator[RenderableType]:
    yield from (text(""), text(title, "bold"), indented(text(sentence)))


def _rows(count: int) -> str:
    return "one row" if count == 1 else f"{count} rows"


def _on_average(scope: Scope) -> str:
    return ", in expectation" if scope.method == SGD else ""


def _lower(lower: LowerBound, hand: Handwriting) -> Iterator[RenderableType]:
    copies, lone, _ = (f"({row['x'][0]}, {row['y']})" for row in lower["rows"])
    yield from _section(
        "Tightness", f"Removing (x, y) = {lone} from n - 1 copies of {copies} gives"
    )
    yield from _bound(hand, lower["bound"], lower["assumes"], "≥")
    if lower["ratio"] == "1":
        yield indented(text("For large n, that is the upper bound, which cannot be improved."))
    elif lower["ratio"]:
        ratio = hand.expression(lower["ratio"])
        yield indented(text(f"For large n, the upper bound is {ratio} times that."))


def _sensitivity(answer: Stability, hand: Handwriting) -> Iterator[RenderableType]:
    if (found := answer.sensitivity) is None:
        why = answer.no_sensitivity or ""
        if answer.status == UNSTABLE and ("intercept" in why or answer.scope.rows > 1):
            yield from _section("Sensitivity", f"No bound on the weights was proved: {why}.")
        return
    what = " the exact optimum" if EXACT_OPTIMUM in found["assumes"] else ""
    lead = (
        f"The most that changing {_rows(answer.scope.rows)} moves{what}{_on_average(answer.scope)}:"
    )
    yield from _section("Sensitivity", lead)
    # For one row of a stable objective, βₙ is above, and JSON has the rest.
    is_known = answer.status == STABLE and answer.scope.rows == 1
    shown = {"weights": found["weights"]} | ({} if is_known else {"loss": found["loss"]})
    for kind, bounds in shown.items():
        remove, replace = bounds["remove"], bounds["replace"]
        changes = (
            {"removed or replaced": remove}
            if remove == replace
            else {"removed": remove, "replaced": replace}
        )
        yield from (
            code(f"    the {kind}, if {how}: {hand.expression(bound)}")
            for how, bound in changes.items()
            if bound
        )
    if found["assumes"] != list(answer.assumes):
        yield _assumed(hand, found["assumes"])


def rounded_up(number: float | None, rounding: str = ROUND_CEILING) -> str:
    if number is None:
        return "-"
    return f"{float(Context(prec=4, rounding=rounding).create_decimal(str(number))):.4g}"


def _numbers(at: Mapping[str, Any], scope: Scope, *, has_lower: bool) -> Iterator[RenderableType]:
    values = ", ".join(f"{name}={value}" for name, value in at["values"].items())
    lead = f"At {values}, changing {_rows(scope.rows)} moves by at most{_on_average(scope)}:"
    yield from _section("In numbers", lead)
    listing = table("", "if removed", "if replaced")
    for kind in ("loss", "weights"):
        listing.add_row(*map(text, (f"the {kind}", *map(rounded_up, at[kind].values()))))
    yield indented(listing, 4)
    if at["lower"] is not None:
        yield indented(
            text(f"On some data, βₙ is at least {rounded_up(at['lower'], ROUND_FLOOR)}.")
        )
    elif has_lower:
        yield indented(text("These values do not settle the conditions of the lower bound."))
    if at["largest_loss"] is not None:
        yield indented(text(f"No loss exceeds {rounded_up(at['largest_loss'])}."))
    if at["generalisation"] is None:
        yield indented(text(f"There is no generalisation bound: {at['no_generalisation']}."))
        return
    is_empty = at["largest_loss"] is not None and at["generalisation"] >= at["largest_loss"]
    sentence = (
        f"With confidence {at['confidence']}, the risk exceeds the training loss by at most "
        f"{rounded_up(at['generalisation'])}{', which says nothing here' if is_empty else ''}."
    )
    yield indented(text(sentence))


def _remedy(remedy: Remedy, hand: Handwriting) -> Iterator[RenderableType]:
    yield from _section("Remedy", f"{remedy['text']} This is stable:")
    yield code(f"    {remedy['formula']}")
    yield from _bound(hand, remedy["bound"], remedy["assumes"])
    if remedy.get("estimator"):
        yield indented(text(f"In scikit-learn: {remedy['estimator']}."))
    yield indented(text(remedy["cost"]))


def _alternatives(alternatives: Sequence[Alternative]) -> Iterator[RenderableType]:
    yield from _section("Alternatives", "With its penalty left alone, it is stable if you do this.")
    for each in alternatives:
        flags = " ".join(
            f"--{name.replace('_', '-')} {value}" for name, value in each["options"].items()
        )
        keywords = ", ".join(f'{name}="{value}"' for name, value in each["options"].items())
        yield indented(text(f"{each['text']} For the bound: {option(flags, keywords)}"))


def _bound(
    hand: Handwriting, bound: Any, assumes: Any, relation: str = "≤"
) -> Iterator[RenderableType]:
    yield code(f"    βₙ {relation} {hand.expression(bound)}")
    yield _assumed(hand, assumes)


def _assumed(hand: Handwriting, assumes: Sequence[str]) -> RenderableType:
    return indented(text(f"for {', '.join(map(hand.condition, assumes))}"), 4)


def copies(count: int, once: int, letter: str) -> str:
    parts = [letter if count == 1 else f"{count}{letter}"] if count else []
    return " + ".join([*parts, *([str(once)] if once else [])])


def candidate(optimum: Candidate) -> str:
    offset = "" if optimum["intercept"] is None else f", intercept {vector(optimum['intercept'])}"
    return f"w = {vector(optimum['w'])}{offset}"


def _family(family: FamilyRecord) -> Iterator[RenderableType]:
    params = "".join(f", with {name}={vector(value)}" for name, value in family["params"].items())
    letter = "k" + ("'" if "k" in family["params"] else "")
    yield text(f"For every {letter} ≥ {family['from_repeats']}{params}, fit these rows:")
    rows = table("copies", "x", "y", "")
    for index, row in enumerate(family["rows"]):
        note = "leave one out" if index == family["removed"] else ""
        count = copies(row["per_repeat"], row["once"], letter)
        rows.add_row(*map(text, (count, vector(row["x"]), vector(row["y"]), note)))
    rows.add_row(
        *map(text, ("test at", vector(family["test"]["x"]), vector(family["test"]["y"]), ""))
    )
    yield indented(rows)
    first, second = map(candidate, (family["optima"]["with"], family["optima"]["without"]))
    yield text(
        f"At {letter} = {family['from_repeats']}, optima lie at or near {first} with the row, "
        f"and {second} without."
    )
    if not family["every_solver"]:
        yield text("A solver that breaks ties in another way may move less on this data.")
