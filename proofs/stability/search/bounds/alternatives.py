"""Ways in which an unstable objective is stable after all, with its penalty left alone."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from orders.formula.building import ShapeError
from orders.objective import Objective
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.report.records import Alternative
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.stable import stable_answer
from proofs.stability.symbols import names_in_use


def find_alternatives(objective: Objective, budget: Budget) -> list[Alternative]:
    found = (_first_stable(objective, budget, *each) for each in _ways(objective))
    return [each for each in found if each]


def _ways(objective: Objective) -> Iterator[tuple[str, list[dict[str, str]]]]:
    def unused(name: str) -> str:
        return unused(f"{name}_") if name in names_in_use(objective) else name

    sigma, steps, eta = map(unused, ("sigma", "T", "eta"))
    yield (
        f"Keep every eigenvalue of XᵀX/n at {sigma} or more, which rules out twin columns.",
        [{"min_eigenvalue": sigma}],
    )
    yield (
        f"Stop after {steps} proximal gradient steps from 0, which treat twin columns alike.",
        [{"steps": steps, "step_size": size} for size in (eta, f"{eta}/n")],
    )


def _first_stable(
    objective: Objective, budget: Budget, text: str, choices: list[dict[str, Any]]
) -> Alternative | None:
    for options in choices:
        with suppress(InputError, NotShown, ArithmeticError, NotImplementedError, ShapeError):
            answer = stable_answer(objective, budget, Scope(**options))
            return {
                "options": options,
                "bound": str(answer.beta),
                "assumes": list(answer.assumes),
                "text": text,
                "growth": answer.growth,
                "certificate": answer.certificate,
            }
    return None
