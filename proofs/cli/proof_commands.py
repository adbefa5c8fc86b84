"""The options of `prove`, `finite`, `bounds`, `check`, `recheck` and `list`."""

import sys
from typing import Annotated

import typer

from orders.support.errors import InputError, shorten
from proofs.cli import common
from proofs.cli.common import (
    ALGORITHM_HELP,
    ClaimedObjective,
    Export,
    GroupSize,
    Json,
    Labels,
    Loss,
    Params,
    Seed,
    SubjectTo,
    Tasks,
    Timeout,
    finish,
    progress,
)

# `nofreelunch prove`.

Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="NAME|SCRIPT.py",
        help="A theorem from `nofreelunch list`, or a script, which is run as your own code.",
    ),
]


def prove_command(
    targets: Targets = None,
    export: Export = None,
    lean: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the whole proofs for Lean 4 to check.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Print every statement.")] = False,
    steps: Annotated[bool, typer.Option("--steps", help="Print each step's goal.")] = False,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Prove the theorems for all sizes, or run your own proof script."""
    from proofs.commands.prove import prove

    report = prove(
        targets or [], export=export, seed=seed, timeout=timeout, lean=lean, full=full, steps=steps
    )
    finish(report, as_json)


# `nofreelunch finite`.


def finite_command(
    theorem: Annotated[
        str, typer.Argument(metavar="THEOREM", help="theorem1, theorem2, sharp1 or sharp2.")
    ],
    features: Annotated[int, typer.Option(help="m. β is taken at twice as many.")] = 1,
    samples: Annotated[
        int | None, typer.Option(help="n. Default: 1, or 2 for the sharp theorems.")
    ] = None,
    entries: Annotated[str, typer.Option(metavar="LIST", help="Values in X, with 0.")] = "0,1",
    labels: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Default: 0,1, or -1,1 for hinge and zero-one."),
    ] = None,
    weights: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Default: 0,1,2, or -1,0,1 for hinge and zero-one."),
    ] = None,
    loss: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="For theorem2 and sharp2: absolute, epsilon, hinge, zero-one, any, or a formula. "
            "Default: absolute, or that of --order.",
        ),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HYPOTHESIS",
            help="Leave out 1i, 1ii, 1iii, 1iv, 2ii, irf, transitive or reflexive. Repeatable.",
        ),
    ] = None,
    with_: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PROPERTY", help="Add antisymmetric or total. Repeatable."),
    ] = None,
    axioms: Annotated[
        list[str] | None,
        typer.Option(
            "--axiom", metavar="file.py:move", help="Add a move, run as your own code. Repeatable."
        ),
    ] = None,
    irf: Annotated[
        str | None,
        typer.Option(metavar="file.py:name", help="Your form of IRF, as identifies(X, w)."),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="ALGORITHM",
            help="Also try this one: file.py:name of an order or a score, a catalog name or a "
            "formula.",
        ),
    ] = None,
    param: Params = None,
    optimal: Annotated[
        str, typer.Option(metavar="READING", help="Optima are greatest or maximal elements.")
    ] = "greatest",
    minimal: Annotated[
        bool, typer.Option("--minimal", help="Find every minimal set of hypotheses.")
    ] = False,
    export: Export = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Check a theorem over every preference order in a finite scope."""
    from proofs.finite import check_scope

    with progress() as show:
        report = check_scope(
            theorem,
            features=features,
            samples=samples,
            entries=entries,
            labels=labels,
            weights=weights,
            loss=loss,
            without=without or (),
            with_=with_ or (),
            axioms=axioms or (),
            irf=irf,
            order=order,
            params=param,
            optimal=optimal,
            minimal=minimal,
            export=export,
            seed=seed,
            timeout=timeout,
            progress=show,
        )
    finish(report, as_json)


# `nofreelunch bounds`.


def bounds_command(
    examples: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXAMPLE", help="Numbers from 1 to 8. All by default."),
    ] = None,
    cases: Annotated[
        int, typer.Option(help="Instances to try on a proved bound. Others get at least 4000.")
    ] = 150,
    export: Export = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Attack the bounds of Examples 1 to 8, and prove corrected ones."""
    from proofs.bounds import check_bounds

    with progress() as show:
        report = check_bounds(
            examples, cases=cases, seed=seed, timeout=timeout, export=export, progress=show
        )
    finish(report, as_json)


# nofreelunch check


def check_command(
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
    from orders.fitting.loader import load_or_order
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

    from proofs.commands.check.command import check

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


# `nofreelunch recheck`.

Saved = Annotated[
    str, typer.Argument(metavar="PATH", help="A folder from --export, or a report from --json.")
]
Algorithm = Annotated[
    str | None,
    typer.Option("--algorithm", metavar="ALGORITHM", help=f"What to replay on. {ALGORITHM_HELP}"),
]


def recheck_command(
    path: Saved,
    algorithm: Algorithm = None,
    params: Params = None,
    subject_to: SubjectTo = None,
    loss: Loss = None,
    labels: Labels = None,
    tasks: Tasks = None,
    group_size: GroupSize = None,
    objective: ClaimedObjective = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Prove an export again with cvc5, or replay a saved report."""
    from proofs.commands.recheck import recheck

    loaded = None
    if algorithm is not None:
        from orders.fitting.loader import load_or_order
        from orders.fitting.options import Options
        from orders.support.isolation import Deadline

        options = Options(
            params or (), subject_to or (), loss, labels, tasks, objective, group_size
        )
        loaded = load_or_order(algorithm, options, Deadline(timeout))
    elif params or subject_to or {loss, labels, tasks, objective, group_size} != {None}:
        raise InputError("Those options refine an algorithm. Add --algorithm, or drop them.")
    with progress() as show:
        report = recheck(path, loaded, timeout=timeout, progress=show)
    finish(report, as_json)


# nofreelunch list

Lemmas = Annotated[
    bool, typer.Option("--lemmas", help="List every lemma and definition instead, as stated.")
]


def list_command(lemmas: Lemmas = False, as_json: common.Json = False) -> None:
    """List the theorems, and the catalog of named algorithms."""
    if lemmas:
        from proofs.commands.listings import LemmaListing

        common.finish(LemmaListing(), as_json)
    from proofs.commands.listings import Listing

    common.finish(Listing(), as_json)
