"""The results and the report of `bounds`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sympy
from rich.console import Group, RenderableType
from rich.text import Text

from orders.bounds.attack import BoundVerdict
from orders.bounds.examples import Example, find, n
from orders.support.errors import InputError
from orders.verdicts import Status, Verdict
from proofs.report.base import Exit, Report
from proofs.report.handwriting import Handwriting
from proofs.report.records import BoundRecord, BoundsRecord, ExampleRecord, IrfRecord
from proofs.report.text import indented, status_text, table, text, vector

# What `bounds` found.


@dataclass(frozen=True)
class BoundResult(BoundVerdict):
    """The verdict on one bound, which is a sympy expression."""

    bound: Any = None
    search: Status = Status.UNKNOWN

    @property
    def falls_as_one_over_n(self) -> bool:
        return bool(sympy.diff(n * self.bound, n) == 0)

    def to_json(self) -> BoundRecord:
        return {
            "bound": str(self.bound),
            "latex": sympy.latex(self.bound, symbol_names=_LATEX_NAMES),
            **super().to_json(),
            "search": self.search.value,
            "falls_as_one_over_n": self.falls_as_one_over_n,
        }


_LATEX_NAMES = {
    sympy.Symbol("lam", positive=True): r"\lambda",
    sympy.Symbol("eps", positive=True): r"\epsilon",
}


@dataclass(frozen=True)
class ExampleResult:
    """One example. A bound that it does not have is None, and so is `irf` without a formula."""

    example: Example
    printed: BoundResult
    frozen: BoundResult
    corrected: BoundResult | None
    corrected_frozen: BoundResult | None
    irf: Verdict | None
    variants: Mapping[str, ExampleResult]

    @property
    def bounds(self) -> dict[str, BoundResult]:
        return {key: getattr(self, key) for key in self.example.bounds}

    @property
    def summary(self) -> str:
        """Whether the printed bound stands, under each convention for λn."""
        printed, frozen = (_STANDING[each.status] for each in (self.printed, self.frozen))
        if not self.example.has_lambda:
            return f"The printed bound {printed}."
        if printed == frozen:
            return f"The printed bound {printed} under either convention for λn."
        return f"The printed bound {printed} as printed, but {frozen} if λn is frozen."

    def record(self) -> ExampleRecord:
        example = self.example
        irf: IrfRecord | None = None
        if self.irf is not None and example.objective is not None:
            irf = {"algorithm": example.objective.to_json(), **self.irf.to_json()}
        return ExampleRecord(
            example=example.number,
            title=example.title,
            reading=example.reading,
            summary=self.summary,
            **{key: result.to_json() for key, result in self.bounds.items()},
            irf=irf,
            variants={name: result.record() for name, result in self.variants.items()},
        )


_STANDING = {
    Status.PROVED: "holds",
    Status.REFUTED: "fails",
    Status.UNREFUTED: "is unrefuted",
    Status.UNKNOWN: "is undecided",
}


# The report of `bounds`.

_LABELS = {
    "printed": "as printed",
    "frozen": "λn frozen",
    "corrected": "corrected",
    "corrected_frozen": "  and frozen",
}
_CONVENTIONS = "As printed, λn becomes λ(n − 1) when a sample is removed. Frozen, it stays λn."
_NOTATION = (
    "In the assumptions, f and g are the optima with and without the sample, d is their "
    "distance, shift is the most that their predictions differ, and slope is the steepest that "
    "the loss gets."
)


@dataclass(frozen=True, repr=False)
class BoundsReport(Report):
    """The report of `bounds`. `report[3].printed` is the verdict on Example 3's printed bound."""

    command = "bounds"
    examples: tuple[ExampleResult, ...]
    cases: int
    seed: int
    timeout: float | None
    export_reason: str = ""  # why an export that was asked for was not written

    def __getitem__(self, number: int | str) -> ExampleResult:
        wanted = find(number).number
        for result in self.examples:
            if result.example.number == wanted:
                return result
        raise InputError(f"Example {wanted} is not in this report. Name it in check_bounds.")

    def __iter__(self) -> Iterator[ExampleResult]:
        return iter(self.examples)

    @property
    def exit_status(self) -> int:
        """A printed bound that falls is a finding. A corrected one that falls is a failure."""
        results = [each for top in self.examples for each in (top, *top.variants.values())]
        pairs = ((each.corrected, each.corrected_frozen) for each in results)
        corrected = {bound.status for pair in pairs for bound in pair if bound}
        irf = {each.irf.status for each in results if each.irf}
        if corrected & {Status.REFUTED, Status.FAILED} or Status.PROVED in irf:
            return Exit.FAILED
        searches = {bound.search for each in results for bound in each.bounds.values()}
        if corrected - {Status.PROVED} or irf - {Status.REFUTED} or Status.UNKNOWN in searches:
            return Exit.UNDECIDED
        return Exit.DONE

    def _record(self) -> BoundsRecord:
        return BoundsRecord(
            seed=self.seed,
            cases=self.cases,
            timeout=self.timeout,
            export_reason=self.export_reason,
            examples=[result.record() for result in self.examples],
        )

    def __rich__(self) -> RenderableType:
        return render(self)


def render(report: BoundsReport) -> RenderableType:
    parts: list[RenderableType] = []
    regularised = [result for result in report if result.example.has_lambda]
    shared = _shared_facts(regularised)
    for result in report:
        example = result.example
        heading = f"Example {example.number}: {example.title} ({example.reading})"
        parts += [text(heading, "bold"), indented(Group(*_example(result, shared))), Text()]
    if shared:
        parts += [text("Every proof of a bound with λ also assumes:"), _bullets(shared), Text()]
    if regularised:
        parts += [text(f"{_CONVENTIONS} {_NOTATION}", "dim"), Text()]
    note = text("Each bound that is proved is derived from assumed facts, as listed above.")
    notes = [note, text(report.export_reason)] if report.export_reason else [note]
    return Group(*parts, _overview(report), *notes)


def _facts(result: ExampleResult) -> list[str]:
    return list(dict.fromkeys(fact for bound in result.bounds.values() for fact in bound.assumes))


def _shared_facts(results: list[ExampleResult]) -> list[str]:
    """What several examples all assume, so that it is printed once."""
    lists = [facts for facts in map(_facts, results) if facts]
    if len(lists) < 2:
        return []
    return [fact for fact in lists[0] if all(fact in other for other in lists)]


def _bullets(facts: list[str]) -> RenderableType:
    rows = table("", "")
    for fact in facts:
        rows.add_row(text("-"), text(fact))
    return rows


def _overview(report: BoundsReport) -> RenderableType:
    rows = table("Example", "As printed", "λn frozen", "Corrected", "IRF")
    for result in report:
        frozen = result.frozen if result.example.has_lambda else None
        verdicts = result.printed, frozen, result.corrected, result.irf
        cells = [status_text(each.status) if each else text("-") for each in verdicts]
        rows.add_row(text(f"{result.example.number} {result.example.title}"), *cells)
    return rows


def _example(result: ExampleResult, shared: list[str]) -> Iterator[RenderableType]:
    yield text(result.summary)
    rows = table("", "", "")
    for key, bound in result.bounds.items():
        if result.example.has_lambda or "frozen" not in key:
            rows.add_row(text(_LABELS[key]), status_text(bound.status), text(_bound(bound)))
            if bound.status == Status.PROVED and bound.assumes:
                rows.add_row(Text(), Text(), text("derived from assumed facts", "yellow"))
    if result.irf is not None:
        rows.add_row(text("IRF"), status_text(result.irf.status), text(_irf(result, result.irf)))
    yield rows
    if result.corrected is not None and result.corrected.falls_as_one_over_n:
        yield text("The corrected bound falls as 1/n.")
    printed_later = shared if result.example.has_lambda else []
    if facts := [fact for fact in _facts(result) if fact not in printed_later]:
        yield from (text("Assumes:"), _bullets(facts))
    for variant in result.variants.values():
        yield from (Text(), text(f"Read as {variant.example.reading}:", "bold"))
        yield from _example(variant, shared)


def _bound(result: BoundResult) -> str:
    lines = [f"βₙ ≤ {Handwriting().expression(result.bound)}"]
    if result.counterexample is not None:
        lines += [result.reason, *_instance(result.counterexample)]
    elif result.status == Status.PROVED and result.search == Status.UNREFUTED:
        lines.append(f"the gap reached {result.closest:.1%} of it in {result.cases} cases")
    else:
        lines.append(result.reason)
    return "\n".join(lines)


def _instance(saved: Mapping[str, Any]) -> list[str]:
    samples = [_sample(x, y) for x, y in zip(saved["X"], saved["y"], strict=True)]
    runs = ((sample, len(list(copies))) for sample, copies in groupby(samples))
    data = ", ".join(sample if count == 1 else f"{count} × {sample}" for sample, count in runs)
    test = _sample(saved["test"]["x"], saved["test"]["y"])
    return [
        ", ".join(f"{name}={value}" for name, value in saved["params"].items()),
        f"samples (x, y): {data}",
        f"remove {samples[saved['removed']]}, test at {test}",
    ]


def _sample(x: list[str], y: str) -> str:
    return vector([x[0] if len(x) == 1 else x, y])


def _irf(result: ExampleResult, verdict: Verdict) -> str:
    objective, saved = result.example.objective, verdict.counterexample
    if objective is None or saved is None:
        return verdict.reason
    params = ", ".join(f"{name}={value}" for name, value in objective.params.items())
    return (
        f"{objective.formula} with {params}\n"
        f"on X = {vector(saved['X'])}, y = {vector(saved['y'])}, w = {vector(saved['w'])} "
        "beats every vector that uses only one twin"
    )
