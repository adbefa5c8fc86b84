"""The verdicts on an example's bounds, found afresh or replayed from a saved report."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from orders.bounds.attack import BoundVerdict, attack, replay
from orders.bounds.examples import EXAMPLES, Example, find
from orders.objective import problem_of
from orders.support.budget import Budget
from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline, Stopped, run_isolated
from orders.verdicts import NamedReplay, Replay, Status, Verdict, claims_counterexample
from proofs.bounds.derivations import prove_bound
from proofs.bounds.report import BoundResult, ExampleResult
from proofs.conditions.decider import Decider
from proofs.conditions.replay import as_replay_of_proof, derive_again, replay_condition
from proofs.report.records import BoundRecord, BoundsRecord, ExampleRecord, IrfRecord
from proofs.report.saved import read
from proofs.smt.obligations import Obligation

# One example's bounds, each put to the kernel and then to the search.

_CASES_IF_UNPROVED = 4000  # a search stops at its first violation, so this is seldom all spent


def chosen_examples(names: Any) -> list[Example]:
    if names is None:
        names = []
    elif isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    by_number = {example.number: example for example in map(find, names)}
    return list(by_number.values() or EXAMPLES)


@dataclass
class Examiner:
    """The options of one run, and the proof obligations that it has met so far."""

    cases: int
    seed: int
    deadline: Deadline
    progress: Callable[[str], None]
    obligations: list[Obligation] = field(default_factory=list)

    def examine(self, example: Example, variant: str | None = None) -> ExampleResult:
        outcomes: dict[tuple[Any, bool], tuple[Verdict, BoundVerdict]] = {}
        results = {}
        for key, claim in example.bounds.items():
            if claim not in outcomes:  # some coincide, as Example 1's two frozen bounds do
                label = " ".join(filter(None, [f"Example {example.number}", variant, key]))
                outcomes[claim] = self._prove_and_attack(example, variant, label, *claim)
            results[key] = _combine(claim[0], *outcomes[claim], key.startswith("corrected"))
        return ExampleResult(
            example,
            results["printed"],
            results["frozen"],
            results.get("corrected"),
            results.get("corrected_frozen"),
            self._irf(example),
            {name: self.examine(other, name) for name, other in example.variants.items()},
        )

    def _prove_and_attack(
        self, example: Example, variant: str | None, label: str, bound: Any, frozen: bool
    ) -> tuple[Verdict, BoundVerdict]:
        self.progress(label)
        proof, obligations = prove_bound(
            example.number, variant, bound, frozen=frozen, deadline=self.deadline
        )
        self.obligations += [replace(each, name=f"{label}: {each.name}") for each in obligations]
        cases = self.cases if proof.status == Status.PROVED else max(self.cases, _CASES_IF_UNPROVED)
        claim = example.claim(bound, frozen=frozen)
        return proof, attack(claim, seed=self.seed, examples=cases, deadline=self.deadline)

    def _irf(self, example: Example) -> Verdict | None:
        if example.objective is None:
            return None
        self.progress(f"Example {example.number} IRF")
        problem = problem_of(example.objective)
        decider = Decider(problem, seed=self.seed, examples=None, budget=Budget(self.deadline))
        return decider.decide(["irf"])["irf"]


def _combine(bound: Any, proof: Verdict, search: BoundVerdict, needs_proof: bool) -> BoundResult:
    """A replayed violation outranks a proof: it shows that one of the assumptions is false."""
    result = BoundResult(**vars(search), bound=bound, search=search.status)
    if search.status == Status.REFUTED or not (needs_proof or proof.status == Status.PROVED):
        return result
    reason = f"{proof.reason}; search: {search.reason}"
    return replace(
        result, status=proof.status, reason=reason, assumes=proof.assumes, cause=proof.cause
    )


# Replaying the counterexamples and the proofs of a saved `bounds` report.
#
# The report names an example and a convention. The algorithm and the bound are the toolkit's own.


def replay_report(report: dict, algorithm: Any | None, deadline: Deadline) -> list[NamedReplay]:
    """What each counterexample is to, whether it is confirmed (None is undecided), and why."""
    if algorithm is not None:
        raise InputError("A bounds report is about the paper's own examples. Drop --algorithm.")
    found: list[tuple[str, Replay]] = []
    for entry in read(report, BoundsRecord, "bounds").examples:
        example = find(entry.example)
        found += _replay_example(f"Example {example.number}", example, entry, deadline)
    return [(name, outcome.stands, outcome.detail) for name, outcome in found]


def _replay_example(
    name: str,
    example: Example,
    entry: ExampleRecord,
    deadline: Deadline,
    variant: str | None = None,
) -> Iterator[tuple[str, Replay]]:
    for key, (bound, frozen) in example.bounds.items():
        saved = getattr(entry, key) or BoundRecord()
        if claims_counterexample(saved):
            work = partial(replay, example.claim(bound, frozen=frozen), saved.get("counterexample"))
            try:
                confirmed, detail = run_isolated(work, deadline)
            except Stopped as stop:
                confirmed, detail = None, str(stop)
            yield f"{name}, {key}: βₙ ≤ {bound}", Replay(confirmed, detail)
        if saved.get("status") == Status.PROVED:
            proof, _ = prove_bound(example.number, variant, bound, frozen=frozen, deadline=deadline)
            yield f"{name}, {key}, proved", _same_proof(proof, saved.get("bound"), bound)
    irf = entry.irf or IrfRecord()
    if irf.get("status") == Status.PROVED and example.objective is not None:
        fresh = derive_again(example.objective, ["irf"], Budget(deadline))["irf"]
        yield f"{name}, IRF, proved", as_replay_of_proof(fresh)
    if claims_counterexample(irf):
        yield f"{name}, IRF", _replay_irf(name, example, irf.get("counterexample"), deadline)
    for title, fields in entry.variants.items():
        if title not in example.variants:
            raise InputError(f"{name} has no variant {shorten(title)}. Run bounds again.")
        other = example.variants[title]
        yield from _replay_example(f"{name} ({title})", other, fields, deadline, title)


def _same_proof(proof: Verdict, saved_bound: str | None, bound: Any) -> Replay:
    if saved_bound != str(bound):
        return Replay(False, f"the bound is {bound}, not {shorten(saved_bound)}")
    if proof.status == Status.UNKNOWN:
        return Replay.undecided(proof)
    return Replay(proof.status == Status.PROVED, proof.reason)


def _replay_irf(name: str, example: Example, saved: Any, deadline: Deadline) -> Replay:
    if example.objective is None:
        raise InputError(f"{name} has no formula, and so no IRF verdict. Run bounds again.")
    return replay_condition(example.objective, "irf", saved, Budget(deadline))
