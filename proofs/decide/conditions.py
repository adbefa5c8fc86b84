"""From an objective to a verdict on each condition: cheap steps first, all in worker processes."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import z3

from orders.axioms import TITLES
from orders.falsify.order import falsify, refutation_from
from orders.formula.problem import Problem
from orders.formula.tree import in_order
from orders.support.isolation import Deadline, Stopped, run_isolated
from orders.verdicts import Status, Verdict, searched
from proofs.decide import redundancy
from proofs.decide.all_sizes import Proof, prove_axiom, prove_defined, prove_merging
from proofs.decide.calculus import shape
from proofs.decide.existence import prove_minimiser_exists
from proofs.decide.no_minimiser import data_without_minimiser
from proofs.decide.realise import realise
from proofs.decide.worlds import function_of
from proofs.smt.obligations import Obligation

Result = TypeVar("Result")
MINIMISER_EXISTS = "a minimiser exists on every data set"
_ORDER_EXAMPLES, _IRF_EXAMPLES = 400, 30
_QUICK_SECONDS, _PATIENT_SECONDS = 6.0, 20.0
_MOST_MEGABYTES = 2048


def attempt(step: Callable[[Deadline], Result], deadline: Deadline) -> Result | None:
    """Run a step in a worker. It is asked to stop a little before it would be killed."""

    def work() -> Result | None:
        sys.setrecursionlimit(50_000)  # 100 levels of a formula are thousands of calls
        sys.set_int_max_str_digits(0)  # z3 passes numbers as text; the deadline bounds the cost
        z3.set_param("memory_max_size", _MOST_MEGABYTES)
        try:
            return step(deadline.part(share=0.9))
        except (MemoryError, RecursionError):
            return None
        except z3.Z3Exception as error:
            if "memory" in str(error):
                return None
            raise

    try:
        return run_isolated(work, deadline)
    except Stopped:
        return None


def _prove_one(problem: Problem, condition: str, deadline: Deadline, patient: bool) -> Proof | None:
    if condition == "irf":
        return prove_merging(problem, deadline, patient)
    return prove_axiom(problem, condition, deadline, patient)


def _prove_together(
    problem: Problem, conditions: list[str], deadline: Deadline
) -> dict[str, Proof | None]:
    """The quick attempts that end in time. Starting a worker costs as much as most of them."""
    proofs = {}
    for condition in conditions:
        proof = _prove_one(problem, condition, deadline, patient=False)
        if deadline.expired:
            break
        proofs[condition] = proof
    return proofs


class Decider:
    """Decides conditions one at a time, and gathers the obligations behind its proofs."""

    def __init__(self, problem: Problem, *, seed: int, examples: int | None, deadline: Deadline):
        self.problem, self.seed, self.examples, self.deadline = problem, seed, examples, deadline
        self.obligations: dict[Obligation, None] = {}
        self._refuted: dict[str, Verdict] = {}
        self._was_hurried = False  # whether the caller's timeout cut a step short
        # What is computed here, each worker inherits.
        z3.main_ctx()
        for tree in in_order([problem.cost, problem.loss, *problem.constraints]):
            if (function := function_of(tree)) and not function.is_whole_power:
                shape(function)

    def _run(self, step: Callable[..., Result], seconds: float, **options: object) -> Result | None:
        allowed = self.deadline.part(share=0.5, at_most=seconds)
        nearly = allowed.part(share=0.85) if allowed.remaining < 0.99 * seconds else Deadline(None)
        result = attempt(lambda soon: step(self.problem, deadline=soon, **options), allowed)
        self._was_hurried |= nearly.expired
        return result

    @cached_property
    def defined(self) -> Proof | None:
        return self._run(prove_defined, _PATIENT_SECONDS)

    def quickly(self, conditions: list[str]) -> dict[str, Verdict | None]:
        """What the cheap rules can prove. With little time, these all come first."""
        if not conditions or self.defined is None:
            return dict.fromkeys(conditions)
        proofs = self._run(_prove_together, _QUICK_SECONDS, conditions=conditions) or {}
        for name in conditions:
            if name not in proofs:
                proofs[name] = self._run(_prove_one, _QUICK_SECONDS, condition=name, patient=False)
        return {name: self._verdict_of(name, proofs[name]) for name in conditions}

    def thoroughly(self, condition: str) -> Verdict:
        self._was_hurried = False
        return self._decide_irf() if condition == "irf" else self._decide_axiom(condition)

    def _decide_axiom(self, axiom: str) -> Verdict:
        examples = self.examples or _ORDER_EXAMPLES
        found = self._borrowed(axiom) or self._search(
            partial(falsify, axiom=axiom), examples, seconds_each=0.05
        )
        if found.status == Status.REFUTED:
            self._refuted[axiom] = found
            return found
        return (
            self._prove_patiently(axiom)
            or self._run(realise, _PATIENT_SECONDS, axiom=axiom, cases=found.cases)
            or self._without_proof(axiom, found)
        )

    def _borrowed(self, axiom: str) -> Verdict | None:
        """A perfectly predicted row is usually a favourable one too, which spares a search."""
        if axiom != "2ii" or "1ii" not in self._refuted:
            return None
        saved = self._refuted["1ii"].counterexample
        return self._run(refutation_from, _QUICK_SECONDS, axiom=axiom, saved=saved)

    def _decide_irf(self) -> Verdict:
        # The patient proof comes before the random search, each of whose cases needs the solver.
        early = self._run(redundancy.refute_simply, _QUICK_SECONDS)
        if early := early or self._prove_patiently("irf"):
            return early
        found = self._search(redundancy.refute, self.examples or _IRF_EXAMPLES, seconds_each=2)
        if found.status == Status.REFUTED:
            return found
        return self._no_minimiser() or self._without_proof("irf", found)

    def _search(
        self, search: Callable[..., Verdict], examples: int, seconds_each: float
    ) -> Verdict:
        importlib.import_module("orders.falsify.strategies")  # once here, not in every worker
        work = partial(search, self.problem, seed=self.seed, examples=examples)
        allowed = self.deadline.part(share=0.7, at_most=60 + examples * seconds_each)
        found = attempt(lambda soon: work(deadline=soon), allowed)
        return found or Verdict(
            Status.UNKNOWN, "out of time" if allowed.expired else "out of memory"
        )

    def _prove_patiently(self, condition: str) -> Verdict | None:
        if self.defined is None:
            return None
        proof = self._run(_prove_one, _PATIENT_SECONDS, condition=condition, patient=True)
        return self._verdict_of(condition, proof)

    def _verdict_of(self, condition: str, proof: Proof | None) -> Verdict | None:
        if proof is None or self.defined is None:
            return None
        if condition != "irf":
            return self._proved(self.defined, proof)
        if existence := self._run(prove_minimiser_exists, _PATIENT_SECONDS):
            return self._proved(self.defined, proof, existence)
        return self._no_minimiser() or replace(
            self._proved(self.defined, proof), assumes=(MINIMISER_EXISTS,)
        )

    def _proved(self, *proofs: Proof) -> Verdict:
        for proof in proofs:
            self.obligations.update(dict.fromkeys(proof.obligations))
        return Verdict(Status.PROVED, " ".join(proof.explanation for proof in proofs).strip())

    def _no_minimiser(self) -> Verdict | None:
        data = self.defined and self._run(data_without_minimiser, _QUICK_SECONDS)
        if not data:
            return None
        reason = f"IRF needs a minimiser on every data set, and no minimiser exists on {data}."
        return Verdict(Status.UNKNOWN, reason)

    def _without_proof(self, condition: str, found: Verdict) -> Verdict:
        if found.status != Status.UNREFUTED:
            return found
        if self._was_hurried:
            return searched(found.cases, was_cut_short=True)
        why = f"No proof of {TITLES[condition]} was found."
        if self.defined is None:
            why = "No proof: the objective was not shown to be defined at every feasible point."
        assumes = (MINIMISER_EXISTS,) if condition == "irf" else ()
        return replace(found, reason=f"{found.reason} {why}", assumes=assumes)
