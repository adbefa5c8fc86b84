"""From an objective to a verdict on each condition: cheap steps first, all in worker processes."""

import importlib
import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from orders.axioms import TITLES
from orders.falsify.axiom_search import ChargedProblem, falsify, falsify_simply, refutation_from
from orders.formula.problem import Problem
from orders.support.budget import Budget, how_to_raise
from orders.support.isolation import Stopped
from orders.verdicts import Cause, Status, Verdict
from proofs.conditions import redundancy
from proofs.conditions.counterexamples import counterexample_from_model, data_without_minimiser
from proofs.smt.attempts import attempt
from proofs.smt.obligations import Obligation
from proofs.symbolic.all_sizes import Proof, prove_axiom, prove_defined, prove_merging
from proofs.symbolic.existence import prove_minimiser_exists

Result = TypeVar("Result")
MINIMISER_EXISTS = "a minimiser exists on every data set"
_ORDER_EXAMPLES, _IRF_EXAMPLES, _BRIEF_EXAMPLES = 400, 30, 15
_CROSS_CHECK_EXAMPLES = 8
# In units of the budget: the most for one step, and for all the steps on a formula of usual length
_BRIEF_EFFORT, _QUICK_EFFORT, _PATIENT_EFFORT, _WHOLE_EFFORT = 0.1, 6.0, 20.0, 14.0
_USUAL_NODES, _MOST_STRETCH = 150, 2.5


def _whole_effort(problem: Problem) -> float:
    """A long formula needs more to get anywhere."""
    return _WHOLE_EFFORT * min(max(1, len(problem.nodes) / _USUAL_NODES), _MOST_STRETCH)


def _prove_one(problem: Problem, condition: str, budget: Budget, patient: bool) -> Proof | None:
    if condition == "irf":
        return prove_merging(problem, budget, patient)
    return prove_axiom(problem, condition, budget, patient)


def _prove_together(
    problem: Problem, conditions: list[str], budget: Budget
) -> dict[str, Proof | None]:
    """The quick attempts. Starting a worker costs as much as most of them."""
    return {
        name: _prove_one(problem, name, budget.part(_QUICK_EFFORT), patient=False)
        for name in conditions
    }


def _search_briefly(
    problem: Problem, conditions: list[str], seed: int, budget: Budget
) -> dict[str, Verdict]:
    """Only the refutations."""

    def search(name: str, allowed: Budget) -> Verdict | None:
        charged = ChargedProblem(problem, allowed)
        if name == "irf":
            return redundancy.refute_simply(charged, allowed)
        return falsify(charged, name, seed=seed, examples=_CROSS_CHECK_EXAMPLES, budget=allowed)

    found = {name: search(name, budget.part(_BRIEF_EFFORT)) for name in conditions}
    return {name: v for name, v in found.items() if v and v.status == Status.REFUTED}


def _falsify(problem: Problem, axiom: str, seed: int, examples: int, budget: Budget) -> Verdict:
    """Its examples are the count. The search ends before it is killed, to say how far it came."""
    sooner = budget.part(deadline=budget.deadline.part(share=0.9))
    return falsify(problem, axiom, seed=seed, examples=examples, budget=sooner)


def _contradiction(condition: str, refutation: Verdict) -> Verdict:
    reason = (
        f"BUG IN NOFREELUNCH: {TITLES[condition]} was both proved and refuted, so neither verdict "
        "is given. Please report it with this counterexample: "
        f"{json.dumps(refutation.counterexample)}"
    )
    return Verdict(Status.UNKNOWN, reason, cause=Cause.CONTRADICTION)


class Decider:
    """Decides conditions one at a time, and gathers the obligations behind its proofs.

    The conditions share one limit on work, so that giving up is quick. With `is_patient`, only
    each step has a limit.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        seed: int,
        examples: int | None,
        budget: Budget,
        is_patient: bool = False,
    ) -> None:
        self.problem, self.seed, self.examples, self.budget = problem, seed, examples, budget
        self._whole = budget.part(math.inf if is_patient else _whole_effort(problem))
        self._current = self._whole  # the share of the condition that is being decided
        self._ran_short = False  # whether a step for that condition used all that it was given
        self.obligations: dict[Obligation, None] = {}
        self._refuted: dict[str, Verdict] = {}
        self._stop: Stopped | None = None  # why a step for the current condition was killed

    def _run(self, step: Callable[..., Result], effort: float, **options: object) -> Result | None:
        try:
            return self._attempt(partial(step, **options), effort, share_of_time=0.5)
        except Stopped as stop:
            self._stop = stop
            return None

    def _attempt(self, step: Callable[..., Result], effort: float, share_of_time: float) -> Result:
        """A step that fails or hangs must leave some work, and some time, to the later ones."""
        units = min(effort, self._current.remaining / self.budget.scale / 2)
        given = self._current.part(units, self.budget.deadline.part(share=share_of_time))
        try:
            return attempt(
                lambda allowed: step(ChargedProblem(self.problem, allowed), budget=allowed),
                given,
                effort,
            )
        except Stopped:
            given.spend(given.remaining)
            raise
        finally:
            self._ran_short |= not given.remaining

    @cached_property
    def defined(self) -> Proof | None:
        return self._run(prove_defined, _PATIENT_EFFORT)

    def decide(
        self, names: list[str], show: Callable[[str], None] = lambda _: None
    ) -> dict[str, Verdict]:
        show("Proving")
        quick = self._cross_checked(self._quickly(names))
        verdicts = {name: verdict for name, verdict in quick.items() if verdict}
        for name in names:
            show(f"Searching {TITLES[name]}")
            if name not in verdicts:
                verdicts[name] = self._thoroughly(name, later=len(names) - len(verdicts) - 1)
        return {name: verdicts[name] for name in names}

    def _cross_checked(self, verdicts: dict[str, Verdict | None]) -> dict[str, Verdict | None]:
        """A brief search against each quick proof. If it succeeds, one of the two has a bug."""
        proved = [name for name, v in verdicts.items() if v and v.status == Status.PROVED]
        if not proved:
            return verdicts
        importlib.import_module("orders.falsify.strategies")
        found = self._run(_search_briefly, _QUICK_EFFORT, conditions=proved, seed=self.seed)
        return verdicts | {name: _contradiction(name, v) for name, v in (found or {}).items()}

    def _quickly(self, conditions: list[str]) -> dict[str, Verdict | None]:
        """What the cheap rules can prove. With little time, these all come first."""
        if not conditions or self.defined is None:
            return dict.fromkeys(conditions)
        proofs = self._run(_prove_together, _QUICK_EFFORT * len(conditions), conditions=conditions)
        proofs = proofs or {}
        for name in conditions:
            if name not in proofs:
                proofs[name] = self._run(_prove_one, _QUICK_EFFORT, condition=name, patient=False)
        return {name: self._verdict_of(name, proofs[name]) for name in conditions}

    def _thoroughly(self, condition: str, later: int) -> Verdict:
        """Most conditions need little, so each may take more than an equal share."""
        self._current = self._whole.part(
            self._whole.remaining / self.budget.scale * 2 / (2 + later)
        )
        if self.defined is not None:
            self._stop, self._ran_short = None, False
        return self._decide_irf() if condition == "irf" else self._decide_axiom(condition)

    def _decide_axiom(self, axiom: str) -> Verdict:
        examples = self.examples or _ORDER_EXAMPLES
        found = self._simply(axiom) or self._search(
            partial(_falsify, axiom=axiom), examples, effort_each=0.01
        )
        if found.status == Status.REFUTED:
            self._refuted[axiom] = found
            return found
        return (
            self._prove_patiently(axiom)
            or self._run(counterexample_from_model, _PATIENT_EFFORT, axiom=axiom, cases=found.cases)
            or self._without_proof(axiom, found)
        )

    def _simply(self, axiom: str) -> Verdict | None:
        if axiom not in ("1ii", "2ii"):
            return None
        importlib.import_module("orders.falsify.strategies")
        return self._borrowed(axiom) or self._run(falsify_simply, _QUICK_EFFORT, axiom=axiom)

    def _borrowed(self, axiom: str) -> Verdict | None:
        """A perfectly predicted row is usually a favourable one too, which spares a search."""
        if axiom != "2ii" or "1ii" not in self._refuted:
            return None
        saved = self._refuted["1ii"].counterexample
        return self._run(refutation_from, _QUICK_EFFORT, axiom=axiom, saved=saved)

    def _decide_irf(self) -> Verdict:
        # The patient proof comes before the random search, each of whose cases needs the solver.
        simplest = self._run(redundancy.try_simplest, _QUICK_EFFORT)
        if simplest and simplest.status == Status.REFUTED:
            return simplest
        if proved := self._prove_patiently("irf"):
            return proved
        found = self._search(redundancy.refute, self.examples or _IRF_EXAMPLES, effort_each=2)
        if found.status == Status.REFUTED:
            return found
        if simplest and simplest.cases and not found.cases and not found.cause:
            found = simplest  # The random search may have spent its share on hard cases.
        return self._no_minimiser() or self._without_proof("irf", found)

    def _search(self, search: Callable[..., Verdict], examples: int, effort_each: float) -> Verdict:
        importlib.import_module("orders.falsify.strategies")  # once here, not in every worker
        work = partial(search, seed=self.seed, examples=examples)
        effort = 4 + examples * effort_each
        try:
            if self.examples:  # The user asked for that many, whatever they cost.
                own = Budget(self.budget.deadline.part(share=0.7), max(self.budget.scale, 1))
                return attempt(lambda allowed: work(self.problem, budget=allowed), own, effort)
            return self._attempt(work, effort, share_of_time=0.7)
        except Stopped as stop:
            return Verdict.stopped(stop)

    def _prove_patiently(self, condition: str) -> Verdict | None:
        if self.defined is None:
            return None
        proof = self._run(_prove_one, _PATIENT_EFFORT, condition=condition, patient=True)
        return self._verdict_of(condition, proof)

    def _verdict_of(self, condition: str, proof: Proof | None) -> Verdict | None:
        if proof is None or self.defined is None:
            return None
        if condition != "irf":
            return self._proved(self.defined, proof)
        if existence := self._run(prove_minimiser_exists, _PATIENT_EFFORT):
            return self._proved(self.defined, proof, existence)
        return self._no_minimiser() or self._with_open_existence(proof)

    def _with_open_existence(self, merging: Proof) -> Verdict:
        found = (
            self._run(redundancy.settle_one, _QUICK_EFFORT / 2)
            or self._run(redundancy.settle_one, _QUICK_EFFORT, sizes=redundancy.BLANK)
            or self._search(redundancy.refute, _BRIEF_EXAMPLES, effort_each=2)
        )
        if found.status == Status.REFUTED:
            return _contradiction("irf", found)
        if found.status == Status.UNKNOWN and found.cause:
            return found
        reason = (
            f"Proved: where a minimiser exists, one identifies the redundant features. "
            f"{merging.explanation} Not proved: that {MINIMISER_EXISTS}. {found.reason}"
        )
        return replace(found, reason=reason, assumes=(MINIMISER_EXISTS,))

    def _proved(self, *proofs: Proof) -> Verdict:
        for proof in proofs:
            self.obligations.update(dict.fromkeys(proof.obligations))
        return Verdict(Status.PROVED, " ".join(proof.explanation for proof in proofs).strip())

    def _no_minimiser(self) -> Verdict | None:
        data = self.defined and self._run(data_without_minimiser, _QUICK_EFFORT)
        if not data:
            return None
        reason = f"IRF needs a minimiser on every data set, and no minimiser exists on {data}."
        return Verdict(Status.UNKNOWN, reason)

    def _without_proof(self, condition: str, found: Verdict) -> Verdict:
        spent = (
            f"The budget of work was spent: {how_to_raise(self.budget)}" if self._ran_short else ""
        )
        if spent and found.status == Status.UNKNOWN and not found.cause:
            reason = f"No proof was found, and the search gave no verdict ({found.reason}). {spent}"
            return replace(found, reason=reason)
        if found.status != Status.UNREFUTED:
            return found
        if self._stop:
            stopped = Verdict.stopped(self._stop, found.cases)
            return replace(stopped, reason=f"{stopped.reason} while looking for a proof")
        why = f"No proof of {TITLES[condition]} was found."
        if self.defined is None:
            why = "No proof: the objective was not shown to be defined at every feasible point."
        assumes = (MINIMISER_EXISTS,) if condition == "irf" else ()
        return replace(found, reason=f"{found.reason} {why} {spent}".strip(), assumes=assumes)
