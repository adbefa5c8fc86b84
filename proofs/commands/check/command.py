"""`check`: the six conditions for an objective, and the observations for a real solver."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from orders.axioms import CONDITIONS, canonical_name
from orders.fitting.estimator import Estimator, as_fitted, last_step, objective_of, why_no_objective
from orders.fitting.loader import load_or_order
from orders.fitting.options import Options
from orders.formula.names import Definitions
from orders.objective import Objective, Parameters
from orders.order import Order
from orders.support.budget import Budget, read_scale
from orders.support.errors import InputError, give_objective, option
from orders.support.isolation import Deadline
from orders.support.rationals import read_cases, read_seed
from orders.verdicts import Verdict
from proofs.commands.check.estimators import (
    OF_ORDERS,
    OF_SOLVERS,
    Subject,
    at_predictions,
    behind_any_steps,
    of_order,
    of_solver,
)
from proofs.commands.check.expectations import OF_OBJECTIVES, read_expectations
from proofs.commands.check.lean import LeanOutcome, LeanRequest
from proofs.commands.check.workers import Findings, Question, reconciled
from proofs.export.folder import check_export_folder, write_export
from proofs.smt.workers import FOR_ANYTHING, FOR_CONDITIONS, Show, in_clean_process
from proofs.stability.answer import STABILITY
from proofs.stability.scope import Scope, read_values, scope_of

if TYPE_CHECKING:
    from proofs.commands.check.report import CheckReport


def check(
    algorithm: Any,
    *,
    params: Parameters | None = None,
    loss: str | None = None,
    let: Definitions | None = None,
    classes: int | None = None,
    conditions: Iterable[str] | None = None,
    only: Iterable[str] | None = None,
    expect: Mapping[str, str] | None = None,
    rows: int = 1,
    at: Mapping[str, Any] | Iterable[str] | None = None,
    confidence: float | None = None,
    min_eigenvalue: float | str | None = None,
    steps: int | str | None = None,
    step_size: float | str | None = None,
    method: str | None = None,
    suboptimality: float | str | None = None,
    gradient_norm: float | str | None = None,
    thorough: bool = False,
    examples: int | None = None,
    seed: int = 0,
    budget: float = 1,
    timeout: float | None = None,
    export: str | os.PathLike[str] | None = None,
    lean: str | os.PathLike[str] | None = None,
    verify: bool = False,
    progress: Callable[[str], None] | None = None,
) -> CheckReport:
    """Say whether it is stable, prove or refute each condition, and say which theorems follow.

    Args:
        algorithm: an `Objective`, a formula, a catalog name, an `Order`, an estimator,
            `fit(X, y) -> w`, or the `module:name` or `file.py:name` of one.
        params, loss, let, classes: as for `Objective`. An estimator's `params` are its arguments.
        conditions: the conditions and observations to check, and "stability". The default is all.
        only: another name for `conditions`, as on the command line.
        expect: such as {"irf": "holds"}, with "holds", "proved" or "fails", or
            {"stability": "stable"}. Sets `exit_status`.
        rows: how many rows the sensitivity removes or replaces.
        at: values for the symbols of the bounds, such as {"n": 10000, "kappa": 1}.
        confidence: of the generalisation bound at those values. The default is 0.95.
        min_eigenvalue: a floor on the eigenvalues of XᵀX/n. Like the next four, it is a number, a
            new name for any positive constant, or a formula in n.
        steps, step_size: the algorithm is that many proximal gradient steps from 0.
            In the size, t is the number of the step, from 1.
        suboptimality: the algorithm returns any point that near the least value.
        gradient_norm: it returns any point whose least subgradient has at most that norm.
        method: of the steps, "gradient" or "sgd".
        thorough: also observe a solver on other forms of input, and on larger data.
        examples: how many examples each random search draws.
        seed: for the random searches.
        budget: multiplies the limits on counted work. More can turn `unknown` into a verdict.
        timeout: seconds for the whole call. What is unfinished by then is `unknown`.
        export: a folder for the proofs' obligations, which `recheck` can prove again.
        lean: a file for the stability verdict as a Lean 4 theorem. If none can be written,
            the report's `lean_reason` says why.
        verify: have Lean check that theorem now. It must be on the PATH, or named by $LEAN.
        progress: called with a line of text as each step starts.

    `examples` sets the size of each random search, which is 400 for an axiom and 30 for IRF by
    default. The conditions share one budget of work, so a hard formula gets shorter searches and
    the report says that the budget was spent. A search whose size you set runs in full. If you
    `expect` a verdict on any condition, nothing is shared, and each proof and search gets a larger
    limit of its own.
    """
    if conditions is not None and only is not None:
        raise InputError("only= is another name for conditions=. Keep one.")
    deadline, show = Deadline(timeout), progress or (lambda _: None)
    scale, values = read_scale(budget), read_values(at, confidence)
    scope = scope_of(
        rows=rows,
        min_eigenvalue=min_eigenvalue,
        steps=steps,
        step_size=step_size,
        method=method,
        suboptimality=suboptimality,
        gradient_norm=gradient_norm,
    )
    seed, examples = read_seed(seed), None if examples is None else read_cases(examples)
    given = Options(params or (), loss=loss, let=let or (), classes=classes)
    loaded = load_or_order(algorithm, given, deadline)
    chosen = conditions if only is None else only
    chosen = [chosen] if isinstance(chosen, str) else chosen and list(chosen)
    loaded = _on_its_own_classes(loaded, chosen)
    estimator = loaded if isinstance(loaded, Estimator) else None
    order = loaded if isinstance(loaded, Order) else None
    objective = None if isinstance(loaded, Order) else objective_of(loaded)
    if (
        chosen is None
        and not scope.is_plain
        and (objective or (estimator and last_step(estimator)))
    ):
        chosen = [STABILITY, *(expect or ())]  # The conditions are about an objective's order.
    asked = _asked(chosen, loaded, thorough)
    is_named = bool(chosen or expect or values or lean or verify)
    estimator, asked, left_out = at_predictions(estimator, asked, is_named, deadline)
    objective = objective_of(estimator) if estimator else objective
    is_irf_named = bool(chosen) or "irf" in (expect or ())
    subject = behind_any_steps(Subject(estimator, objective, asked), is_irf_named)
    estimator, objective, asked, _ = subject
    _require_stability(scope != Scope() or bool(values), asked, objective, estimator)
    scope, values = subject.scope(scope), subject.values(values)
    expectations = read_expectations(expect or {}, asked, objective)
    if export is not None:
        check_export_folder(export)
        if objective is None:
            raise InputError(
                f"There are no proofs to export without an objective. {give_objective()}"
            )
    if for_lean := LeanRequest(lean, bool(verify)):
        for_lean.require_possible(objective, asked)
    allowed = Budget(deadline.part(share=0.5 if estimator else 1), scale)
    if objective is not None:
        is_test = any(name in CONDITIONS for name in expectations)  # A test would rather wait.
        question = Question(objective, asked, scope, values, seed, examples, allowed, is_test)
        modules = FOR_ANYTHING if STABILITY in asked else FOR_CONDITIONS
        found = in_clean_process(question.answer, show, modules)
        stability = reconciled(found.stability, found.conclusion, found.verdicts, estimator)
        stability = subject.verdict(stability)
    else:
        found = _of_own_code(order or estimator, asked, seed, examples, allowed, show)
        stability = found.stability
    warnings = list(stability.warnings) if stability else []
    observed = _observed(estimator, asked, seed, examples, deadline, show)
    if found.fault and not any(each.cases for each in (found.verdicts | observed).values()):
        raise InputError(found.fault)
    of_lean = LeanOutcome()
    if for_lean and objective is not None and stability is not None:
        of_lean = for_lean.carry_out(objective, replace(stability, scope=scope), deadline, show)
    if export is not None:
        is_whole = not (found.was_cut_short or allowed.deadline.expired)
        warnings += filter(None, [write_export(export, found.obligations, "check", is_whole)])
    options = {"seed": seed, "examples": examples, "budget": scale, "timeout": timeout}
    options |= scope.to_json() | (values.to_json() if values else {"at": None, "confidence": None})
    from proofs.commands.check.report import CheckReport

    return CheckReport(
        objective,
        estimator,
        found.verdicts,
        observed,
        found.conclusion,
        expectations,
        options,
        stability,
        [*left_out, *warnings],
        of_lean.file,
        of_lean.reason,
        order,
        of_lean.verified,
        is_chosen=chosen is not None,
    )


def _on_its_own_classes(
    loaded: Objective | Estimator | Order, chosen: Iterable[str] | None
) -> Objective | Estimator | Order:
    """The tests of a solver fit it afresh, and so are the same whatever it was fitted on."""
    if not isinstance(loaded, Estimator):
        return loaded
    from orders.observations.suite import EVERY_OBSERVATION

    is_only_tested = chosen is not None and all(name in EVERY_OBSERVATION for name in chosen)
    return loaded if is_only_tested else as_fitted(loaded)


def _of_own_code(
    algorithm: Any, asked: list[str], seed: int, examples: int | None, budget: Budget, show: Show
) -> Findings:
    if isinstance(algorithm, Order):
        return of_order(algorithm, asked, seed, examples, budget, show)
    return of_solver(algorithm, asked, seed, examples, budget.deadline, show)


def _observed(
    estimator: Estimator | None,
    asked: list[str],
    seed: int,
    examples: int | None,
    deadline: Deadline,
    show: Show,
) -> dict[str, Verdict]:
    names = [name for name in asked if name not in OF_OBJECTIVES]
    if estimator is None or not names:
        return {}
    from orders.observations.suite import observe

    return observe(estimator, names, seed=seed, examples=examples, deadline=deadline, progress=show)


def _require_stability(
    is_needed: bool, asked: list[str], objective: Objective | None, estimator: Estimator | None
) -> None:
    if is_needed and objective is None:
        why = why_no_objective(estimator) if estimator else ""
        cause = f", and none is known{why}" if why else ""
        raise InputError(f"These options are about an objective's bound{cause}. {give_objective()}")
    if is_needed and STABILITY not in asked:
        remedy = f"Add it to {option('--only', 'conditions=')}."
        raise InputError(f"These options are about stability, which is not checked. {remedy}")


def _asked(
    conditions: Iterable[str] | None, algorithm: Objective | Estimator | Order, thorough: bool
) -> list[str]:
    if isinstance(algorithm, Estimator):
        from orders.observations.suite import EVERY_OBSERVATION, OBSERVATIONS

        observations = OBSERVATIONS if conditions is None and not thorough else EVERY_OBSERVATION
        observations = () if algorithm.classes else observations  # No such data are drawn.
        available = [*(OF_OBJECTIVES if objective_of(algorithm) else OF_SOLVERS), *observations]
    elif thorough:
        raise InputError(
            f"{option('--thorough', 'thorough=')} is for solvers, and this is none: drop it."
        )
    else:
        available = list(OF_ORDERS if isinstance(algorithm, Order) else OF_OBJECTIVES)
    if conditions is None:
        return available
    listed = [conditions] if isinstance(conditions, str) else list(conditions)
    chosen = {canonical_name(name, available) for name in listed}
    return [name for name in available if name in chosen]
