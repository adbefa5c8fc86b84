"""Ways out for an unstable objective: the least change to it, or another way to run it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import Any

from orders.formula.building import ShapeError
from orders.objective import Objective, cost_text, problem_of, written_out
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.report.records import Alternative, Remedy
from proofs.stability.answer import GROW, GROWING_RIDGE, INTERCEPT, RIDGE, cost_of
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import stable_answer
from proofs.stability.symbols import names_in_use

# The smallest change to an unstable objective that can be proved stable.

_WORDS = {
    GROW: "let the penalty grow with n",
    RIDGE: "add a ridge term",
    GROWING_RIDGE: "add a ridge term that grows with n",
    INTERCEPT: "penalise the intercept",
}
_READS_DATA = re.compile(r"\b(X|A|y|Y|column_norms)\b")
_STRENGTHS = ("1", "100")


def find_remedy(objective: Objective, budget: Budget) -> Remedy | None:
    is_renamed = not objective.let.keys().isdisjoint("nm")
    note = " Below, n is the number of rows, and m that of features." if is_renamed else ""
    objective = written_out(objective)
    taken = objective.params
    ridge = next(
        name for name in (f"ridge{'_' * k}" for k in range(len(taken) + 1)) if name not in taken
    )
    for strength, changes in _options(problem_of(objective).has_intercept):
        if budget.is_spent:
            break
        formula = _changed(*cost_text(objective), changes, ridge)
        with suppress(InputError, NotShown, ArithmeticError, NotImplementedError, ShapeError):
            arguments: dict[str, Any] = {
                "formula": formula,
                "params": {**taken, ridge: strength},
                "name": None,
            }
            remedy = Objective(**objective.to_json() | arguments)
            answer = stable_answer(remedy, budget)
            return {
                "formula": formula,
                "params": remedy.params,
                "bound": str(answer.bound),
                "assumes": list(answer.assumes),
                "certificate": answer.certificate,
                "changes": list(changes),
                "text": " and ".join(_WORDS[change] for change in changes).capitalize()
                + f".{note}",
                "cost": cost_of(changes, None),
            }
    return None


def _options(has_intercept: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    kinds = [GROW, *([INTERCEPT] if has_intercept else []), RIDGE, GROWING_RIDGE]
    for strength in _STRENGTHS:
        for size in (1, 2):
            for changes in combinations(kinds, size):
                is_new = strength == _STRENGTHS[0] or {RIDGE, GROWING_RIDGE} & set(changes)
                if is_new and (size == 1 or INTERCEPT in changes):
                    yield strength, changes


def _changed(formula: str, square: str, changes: tuple[str, ...], ridge: str) -> str:
    terms = _terms(formula)
    growth = "n*" if GROW in changes or GROWING_RIDGE in changes else ""
    if GROW in changes:
        terms = [t if _READS_DATA.search(t) else re.sub(r"^[-+ ]*", r"\g<0>n*", t) for t in terms]
    if {RIDGE, GROWING_RIDGE} & set(changes):
        terms.append(f" + {growth}{ridge}*{square}")
    if INTERCEPT in changes:
        terms.append(f" + {growth}{ridge}*sum_squares(intercept)")
    return "".join(terms)


def _terms(formula: str) -> list[str]:
    """Cut before each outermost + or -. Whatever comes of it is parsed and proved afresh."""
    starts, depth = [0], 0
    for token in re.finditer(r"[()]|(?<=[\w)])(?<!\d[eE])\s*[-+]", formula):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 and token[0] not in "()":
            starts.append(token.start())
    return [formula[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


# Ways in which an unstable objective is stable after all, with its penalty left alone.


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
