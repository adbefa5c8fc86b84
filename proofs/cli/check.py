"""nofreelunch check"""

import sys
from typing import Annotated

import typer

from orders.support.errors import InputError, shorten
from proofs.cli import common


def command(
    algorithm: Annotated[str, typer.Argument(metavar="ALGORITHM", help=common.ALGORITHM_HELP)],
    param: common.Params = None,
    let: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FORMULA", help='A name of your own, as "r=X@w - y". Repeatable.'
        ),
    ] = None,
    subject_to: common.SubjectTo = None,
    loss: common.Loss = None,
    labels: common.Labels = None,
    tasks: common.Tasks = None,
    classes: Annotated[
        int | None, typer.Option(metavar="K", help="y is one of K classes, as a one-hot row.")
    ] = None,
    group_size: common.GroupSize = None,
    objective: common.ClaimedObjective = None,
    global_optimum: Annotated[
        bool, typer.Option("--global-optimum", help="Count a solver's local optimum as a defect.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Check only this: stability, a condition or an observation. Repeatable.",
        ),
    ] = None,
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VERDICT",
            help="stability=stable|unstable, or CONDITION=holds|proved|fails. Sets the exit "
            "status. Repeatable.",
        ),
    ] = None,
    rows: Annotated[int, typer.Option(metavar="K", help="Remove or replace K rows, not one.")] = 1,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Evaluate the bounds, as at n=1000. Repeatable."),
    ] = None,
    confidence: Annotated[
        float | None, typer.Option(help="Of the generalisation bound. The default is 0.95.")
    ] = None,
    min_eigenvalue: Annotated[
        str | None, typer.Option(metavar="SIGMA", help="Only data with this floor on X'X/n.")
    ] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="T", help="Stop after T proximal gradient steps from 0.")
    ] = None,
    step_size: Annotated[
        str | None, typer.Option(metavar="ETA", help="Of those steps, which t counts.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="gradient|sgd", help="Of those steps.")
    ] = None,
    suboptimality: Annotated[
        str | None, typer.Option(metavar="EPS", help="Any point within EPS of the least value.")
    ] = None,
    gradient_norm: Annotated[
        str | None,
        typer.Option(metavar="G", help="Any point with a subgradient of norm at most G."),
    ] = None,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Also test a solver on other forms of input.")
    ] = False,
    examples: Annotated[int | None, typer.Option(help="Examples for each random search.")] = None,
    budget: Annotated[
        float, typer.Option(metavar="TIMES", help="Allow this many times the usual counted work.")
    ] = 1,
    latex: Annotated[
        bool, typer.Option("--latex", help="Print a proposition for a paper.")
    ] = False,
    lean: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write the stability verdict for Lean 4 to check."),
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Have Lean, on the PATH or in $LEAN, check it now.")
    ] = False,
    export: common.Export = None,
    seed: common.Seed = 0,
    timeout: common.Timeout = None,
    as_json: common.Json = False,
) -> None:
    """Say whether an algorithm is stable, and prove or refute its axioms.

    The conditions are 1i, 1ii, 1iii, 1iv, 2ii and irf. An estimator also gets observations.
    A function of (X, y, w1, w2) is an order, and one of (X, y, w) a score.
    A formula uses X, y, w, n, m, j and intercept, with cvxpy's functions.

    SIGMA, T, ETA, EPS and G are each a number, a new name, or a formula in n.

    \b
    nofreelunch check svm --only stability
    nofreelunch check ridge --expect stability=unstable --expect irf=fails
    nofreelunch check "sum_squares(X@w - y) + lam*norm1(w)" --param "lam>0"
    nofreelunch check "norm1(w)" --subject-to "X@w == y"
    """
    from orders.fitting.loading import load_or_order
    from orders.fitting.options import Options
    from orders.support.isolation import Deadline

    if latex and as_json:
        raise InputError("--latex and --json are two forms of the output. Keep one.")
    deadline, expectations = Deadline(timeout), _expectations(expect or [])
    options = Options(
        param or (),
        subject_to or (),
        loss,
        labels,
        tasks,
        objective,
        group_size,
        global_optimum,
        let or (),
        classes,
    )
    loaded = load_or_order(algorithm, options, deadline)

    from proofs.commands.check.checking import check

    with common.progress() as show:
        report = check(
            loaded,
            only=only or None,
            expect=expectations,
            rows=rows,
            at=at,
            confidence=confidence,
            min_eigenvalue=min_eigenvalue,
            steps=steps,
            step_size=step_size,
            method=method,
            suboptimality=suboptimality,
            gradient_norm=gradient_norm,
            thorough=thorough,
            examples=examples,
            seed=seed,
            budget=budget,
            timeout=timeout and max(round(deadline.remaining, 3), 0.001),
            export=export,
            lean=lean,
            verify=verify,
            progress=show,
        )
    if latex:
        from proofs.commands.check.report import lean_sentence

        print(report.to_latex(), end="")
        if report.lean_reason or verify:
            print(lean_sentence(report), file=sys.stderr)
        raise typer.Exit(int(report.exit_status))
    common.finish(report, as_json)


def _expectations(given: list[str]) -> dict[str, str]:
    expectations: dict[str, str] = {}
    for statement in given:
        name, equals, expected = (part.strip() for part in statement.partition("="))
        if not equals:
            raise InputError(f"Cannot read --expect {shorten(statement)}. Write irf=holds.")
        if expectations.setdefault(name, expected) != expected:
            raise InputError(f"Two different things are expected of {name}. Keep one.")
    return expectations
