"""All that `check` proves of an objective. It runs in a clean process."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from orders.axioms import CONDITIONS
from orders.objective import Objective, problem_of
from orders.support.budget import Budget
from orders.verdicts import Cause, Verdict
from proofs.commands.check.beside import stability_beside
from proofs.conditions.conclusion import Conclusion, conclude
from proofs.conditions.decider import Decider
from proofs.smt.obligations import Obligation
from proofs.stability.answer import STABILITY, Stability
from proofs.stability.scope import Scope
from proofs.stability.values import Values


class Findings(NamedTuple):
    verdicts: dict[str, Verdict]
    conclusion: Conclusion
    stability: Stability | None = None
    obligations: tuple[Obligation, ...] = ()
    fault: str | None = None  # why a solver gave no fit on plain data

    @property
    def was_cut_short(self) -> bool:
        answers = [*self.verdicts.values(), self.stability]
        return any(each and each.cause == Cause.OUT_OF_TIME for each in answers)


class Question(NamedTuple):
    objective: Objective
    asked: Sequence[str]
    scope: Scope
    values: Values | None
    seed: int
    examples: int | None
    budget: Budget
    is_patient: bool

    def answer(self, show: Callable[[str], None]) -> Findings:
        problem, budget = problem_of(self.objective), self.budget
        decider = Decider(
            problem,
            seed=self.seed,
            examples=self.examples,
            budget=budget,
            is_patient=self.is_patient,
        )
        of_stability = self.objective if STABILITY in self.asked else None
        with stability_beside(of_stability, self.scope, self.values, budget) as answer:
            verdicts = decider.decide([name for name in self.asked if name in CONDITIONS], show)
            show("Drawing the conclusion")
            conclusion = conclude(problem, verdicts, budget)
            show("Deciding stability")
            importlib.import_module("proofs.commands.check.report")  # while the worker is busy
            stability = answer()
        proofs = (*decider.obligations, *conclusion.obligations)
        of_verdict = stability.obligations if stability else ()
        return Findings(verdicts, conclusion, stability, (*proofs, *of_verdict))
