"""The workers of `check`, which decide the conditions and stability side by side."""

import importlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from orders.axioms import CONDITIONS
from orders.fitting.estimator import Estimator
from orders.objective import Objective, problem_of
from orders.support.budget import Budget
from orders.support.errors import option
from orders.support.isolation import Stopped, stream_isolated
from orders.verdicts import Cause, Verdict
from proofs.conditions.conclusion import Conclusion, conclude
from proofs.conditions.decider import Decider
from proofs.smt.obligations import Obligation
from proofs.stability.answer import (
    EXACT_OPTIMUM,
    STABILITY,
    STABLE,
    UNKNOWN,
    Stability,
    contradiction,
    cost_of,
    in_own_parameters,
)
from proofs.stability.scope import Scope, Values

# Deciding stability in a worker, while the conditions are decided.


@contextmanager
def stability_beside(
    objective: Objective | None, scope: Scope, values: Values | None, budget: Budget
) -> Iterator[Callable[[], Stability | None]]:
    """Start on it in a worker, so that it takes no time from the conditions."""
    deadline = budget.deadline

    def work() -> Iterator[Stability | None]:
        yield None
        # The arrays here are tiny, and BLAS's idle threads would spin on the conditions' core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from proofs.stability.deciding import decide_stability

        # It ends before it is killed, to say which step ran out of time.
        sooner = budget.part(deadline=deadline.part(share=0.9))
        yield decide_stability(objective, scope, values, sooner) if objective else None

    def answer() -> Stability | None:
        try:
            found = next(results) if objective else None
            return found and replace(found, scope=scope)
        except (Stopped, StopIteration) as stop:
            return Stability(
                UNKNOWN,
                f"{str(stop) or 'out of time'} before the search for a bound or a family ended",
                cause=Cause.OUT_OF_TIME if deadline.expired else None,
                scope=scope,
            )

    if "sympy" in sys.modules:  # Then this is quick, and spares each later worker the import.
        importlib.import_module("proofs.stability.deciding")
    with closing(stream_isolated(work, deadline)) as results:
        with suppress(Stopped):
            if objective:
                next(results)
        yield answer


def reconciled(
    answer: Stability | None,
    conclusion: Conclusion,
    verdicts: Mapping[str, Verdict],
    estimator: Estimator | None,
) -> Stability | None:
    if answer is None:
        return None
    if (
        answer.status == STABLE
        and answer.scope.is_plain
        and conclusion.status == "proved"
        and (conclusion.bound or {}).get("beta_for_large_n")
    ):
        return contradiction("a lower bound from the paper's theorem")
    if estimator is not None:
        answer = _of_estimator(answer, estimator)
    if not answer.remedy:
        return answer
    changes, irf = answer.remedy["changes"], verdicts.get("irf")
    remedy = answer.remedy.copy()
    remedy["cost"] = cost_of(changes, irf.status if irf else None)
    if estimator:
        remedy["estimator"] = in_own_parameters(estimator.model, changes)
    return replace(answer, remedy=remedy)


def _of_estimator(answer: Stability, estimator: Estimator) -> Stability:
    """A solver stops at its tolerance, and one row can change where by more than any bound."""
    if answer.scope.is_inexact:  # The user has said how near it stops.
        return answer
    if answer.scope.steps is not None:
        about = f"This is about those steps on the objective of {estimator.name}, not its own fits."
    else:
        about = f"This is about the exact optimum of the objective of {estimator.name}."
        answer = _assuming_exact_optimum(answer)
    if answer.status != UNKNOWN:
        answer = replace(answer, reason=f"{answer.reason} {about}")
    if answer.at is None:
        return answer
    inexact = option("--gradient-norm or --suboptimality", "gradient_norm= or suboptimality=")
    warning = (
        f"There are no numbers, since they would not hold for real fits of {estimator.name}, which "
        f"stop short of the optimum. If you can guarantee how near it stops, give {inexact}. For "
        "the numbers of the exact optimum, check its formula."
    )
    return replace(answer, at=None, warnings=(warning,))


def _assuming_exact_optimum(answer: Stability) -> Stability:
    if found := answer.sensitivity:
        answer = replace(
            answer, sensitivity={**found, "assumes": [*found["assumes"], EXACT_OPTIMUM]}
        )
    if answer.status == STABLE:
        answer = replace(answer, assumes=(*answer.assumes, EXACT_OPTIMUM))
    return answer


# All that `check` proves of an objective. It runs in a clean process.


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
