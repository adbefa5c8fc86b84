"""`check`: the six conditions for an objective, and the observations for a real solver."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from orders.axioms import CONDITIONS, TITLES, canonical_name
from orders.fitting.estimator import Estimator, objective_of
from orders.fitting.loading import load
from orders.fitting.options import Options
from orders.objective import Objective, Parameters, problem_of
from orders.support.errors import InputError, shorten
from orders.support.inputs import read_cases, read_seed
from orders.support.isolation import Deadline
from orders.verdicts import Verdict
from proofs.commands.check.report import EXPECTATIONS, CheckReport
from proofs.conditions.conclusion import conclude, no_conclusion
from proofs.conditions.deciding import Decider
from proofs.export.folder import check_export_folder, write_export


def check(
    algorithm: Any,
    *,
    params: Parameters | None = None,
    loss: str | None = None,
    conditions: Iterable[str] | None = None,
    expect: Mapping[str, str] | None = None,
    examples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    export: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> CheckReport:
    """Prove or refute each condition, and say which theorems follow.

    Args:
        algorithm: an `Objective`, a formula, a catalog name, an estimator, `fit(X, y) -> w`,
            or the `module:name` or `file.py:name` of one.
        params, loss: as for `Objective`. For an estimator, `params` are its arguments.
        conditions: the conditions and observations to check. The default is all.
        expect: such as {"irf": "holds"}, with "holds", "proved" or "fails". Sets `exit_status`.
        examples: how many examples each random search draws.
        seed: for the random searches.
        timeout: seconds for the whole call. What is unfinished by then is `unknown`.
        export: a folder for the proofs' obligations, which `recheck` can prove again.
        progress: called with a line of text as each step starts.
    """
    deadline, show = Deadline(timeout), progress or (lambda _: None)
    seed, examples = read_seed(seed), None if examples is None else read_cases(examples)
    loaded = load(algorithm, Options(params or (), loss=loss), deadline)
    estimator = loaded if isinstance(loaded, Estimator) else None
    objective = objective_of(loaded)
    asked = _asked(conditions, objective, estimator)
    expectations = _read_expectations(expect or {}, asked, objective)
    if export is not None:
        check_export_folder(export)
    verdicts: dict[str, Verdict] = {}
    conclusion = no_conclusion("the estimator's objective is not known, and --objective gives one")
    if objective is not None:
        soon = deadline.part(share=0.5 if estimator else 1)
        decider = Decider(problem_of(objective), seed=seed, examples=examples, deadline=soon)
        verdicts = decider.decide([name for name in asked if name in CONDITIONS], show)
        show("Drawing the conclusion")
        conclusion = conclude(problem_of(objective), verdicts, soon)
        if export is not None:
            write_export(export, [*decider.obligations, *conclusion.obligations], "check")
    elif export is not None:
        raise InputError("There are no proofs to export without an objective. Add --objective.")
    observed: dict[str, Verdict] = {}
    if estimator is not None and (names := [name for name in asked if name not in CONDITIONS]):
        from orders.observations.observing import observe

        observed = observe(
            estimator, names, seed=seed, examples=examples, deadline=deadline, progress=show
        )
    options = {"seed": seed, "examples": examples, "timeout": timeout}
    return CheckReport(objective, estimator, verdicts, observed, conclusion, expectations, options)


def _asked(
    conditions: Iterable[str] | None, objective: Objective | None, estimator: Estimator | None
) -> list[str]:
    available: list[str] = list(CONDITIONS) if objective else []
    if estimator is not None:
        from orders.observations.observing import OBSERVATIONS

        available += OBSERVATIONS
    if conditions is None:
        return available
    listed = [conditions] if isinstance(conditions, str) else conditions
    chosen = {canonical_name(name, available) for name in listed}
    return [name for name in available if name in chosen]


def _read_expectations(
    expect: Mapping[str, str], asked: list[str], objective: Objective | None
) -> dict[str, str]:
    expectations: dict[str, str] = {}
    for name, expected in expect.items():
        if objective is None and (name in CONDITIONS or name in TITLES.values()):
            raise InputError(f"{name} is a condition on an objective. Give one with --objective.")
        if expected not in EXPECTATIONS:
            raise InputError(f"Expect {name}=holds, =proved or =fails, not {shorten(expected)}.")
        if expectations.setdefault(canonical_name(name, asked), expected) != expected:
            raise InputError(f"Two different things are expected of {name}. Keep one.")
    return expectations
