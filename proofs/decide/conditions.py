"""From an objective to a verdict on each condition: cheap steps first, each in its own process."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import z3

from orders.axioms import TITLES
from orders.falsify.order import falsify
from orders.formula.problem import Problem
from orders.formula.tree import in_order
from orders.isolation import Deadline, Stopped, run_isolated
from orders.verdicts import Status, Verdict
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


class Decider:
    """Decides conditions one at a time, and gathers the obligations behind its proofs."""

    def __init__(self, problem: Problem, *, seed: int, examples: int | None, deadline: Deadline):
        self.problem, self.seed, self.examples, self.deadline = problem, seed, examples, deadline
        self.obligations: dict[Obligation, None] = {}
        # What is computed here, each worker inherits.
        z3.main_ctx()
        for tree in in_order([problem.cost, problem.loss, *problem.constraints]):
            if (function := function_of(tree)) and not function.is_whole_power:
                shape(function)

    def _run(
        self, step: Callable[..., Result], *arguments: str, seconds: float, **options: object
    ) -> Result | None:
        def work(deadline: Deadline) -> Result:
            return step(self.problem, *arguments, deadline=deadline, **options)

        return attempt(work, self.deadline.part(share=0.5, at_most=seconds))

    @cached_property
    def defined(self) -> Proof | None:
        return self._run(prove_defined, seconds=_PATIENT_SECONDS)

    def quickly(self, condition: str) -> Verdict | None:
        """What the cheap rules can prove. With little time, these all come first."""
        return self._prove(condition, patient=False)

    def thoroughly(self, condition: str) -> Verdict:
        if condition == "irf" and (
            found := self._run(redundancy.refute_simply, seconds=_QUICK_SECONDS)
        ):
            return found
        # For IRF a proof is tried first, because each random case needs the solver.
        if condition == "irf" and (proved := self._prove(condition, patient=True)):
            return proved
        searched = self._search(condition)
        if searched.status == Status.REFUTED:
            return searched
        if condition == "irf":
            return self._no_minimiser() or self._without_proof(condition, searched)
        found = self._prove(condition, patient=True) or self._run(
            realise, condition, seconds=_PATIENT_SECONDS, cases=searched.cases
        )
        return found or self._without_proof(condition, searched)

    def _search(self, condition: str) -> Verdict:
        importlib.import_module("orders.falsify.strategies")  # once here, not in every worker
        if condition == "irf":
            examples = self.examples or _IRF_EXAMPLES
            search = partial(redundancy.refute, self.problem)
        else:
            examples = self.examples or _ORDER_EXAMPLES
            search = partial(falsify, self.problem, condition)
        limit = self.deadline.part(
            share=0.7, at_most=60 + examples * (2 if condition == "irf" else 0.05)
        )
        found = attempt(
            lambda soon: search(seed=self.seed, examples=examples, deadline=soon), limit
        )
        return found or Verdict(Status.UNKNOWN, "out of time or memory")

    def _prove(self, condition: str, *, patient: bool) -> Verdict | None:
        if self.defined is None:
            return None
        step, arguments = (prove_merging, ()) if condition == "irf" else (prove_axiom, (condition,))
        seconds = _PATIENT_SECONDS if patient else _QUICK_SECONDS
        proof = self._run(step, *arguments, seconds=seconds, patient=patient)  # type: ignore[arg-type]
        if proof is None:
            return None
        if condition != "irf":
            return self._proved(self.defined, proof)
        if existence := self._run(prove_minimiser_exists, seconds=_PATIENT_SECONDS):
            return self._proved(self.defined, proof, existence)
        return self._no_minimiser() or replace(
            self._proved(self.defined, proof), assumes=(MINIMISER_EXISTS,)
        )

    def _proved(self, *proofs: Proof) -> Verdict:
        for proof in proofs:
            self.obligations.update(dict.fromkeys(proof.obligations))
        return Verdict(Status.PROVED, " ".join(proof.explanation for proof in proofs).strip())

    def _no_minimiser(self) -> Verdict | None:
        data = self.defined and self._run(data_without_minimiser, seconds=_QUICK_SECONDS)
        if not data:
            return None
        reason = f"IRF needs a minimiser on every data set, and no minimiser exists on {data}."
        return Verdict(Status.UNKNOWN, reason)

    def _without_proof(self, condition: str, searched: Verdict) -> Verdict:
        if searched.status != Status.UNREFUTED:
            return searched
        why = f"No proof of {TITLES[condition]} was found."
        if self.defined is None:
            why = "No proof: the objective was not shown to be defined at every feasible point."
        assumes = (MINIMISER_EXISTS,) if condition == "irf" else ()
        return replace(searched, reason=f"{searched.reason} {why}", assumes=assumes)
