"""The options of the commands that measure on data: `witness`, `audit` and `tradeoff`."""

from typing import Annotated

import typer

from orders.support.errors import InputError, shorten
from orders.support.isolation import Deadline
from proofs.cli import common

# What `witness`, `audit` and `tradeoff` share on the command line.

DATA_HELP = "A table: CSV, TSV, libsvm or ARFF, compressed or not, xlsx, Parquet or Feather."
TARGET_HELP = "The column of labels. Repeat it for several tasks."
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out. Repeatable.")
]
DropMissing = Annotated[
    bool, typer.Option("--drop-missing", help="Leave out the rows that have a missing value.")
]
Decimal = Annotated[
    str | None,
    typer.Option(metavar="point|comma", help="The decimal mark, if the file does not show it."),
]
Encode = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="One-hot encode a column of categories. Repeatable."),
]
Id = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="The column that names the rows.")
]
KeepCase = Annotated[
    bool, typer.Option("--keep-case", help="Keep classes apart that differ only in letter case.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="A feature that looks like a row counter. Repeatable."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text's encoding, such as cp1250 or gbk.")
]
Groups = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Rows that belong together, such as a patient's visits."),
]
FalseSelections = Annotated[
    float,
    typer.Option(metavar="N", help="The most noise features to expect among the trusted ones."),
]
Subsamples = Annotated[
    int,
    typer.Option(metavar="N", help="Halves of the rows to fit. With 0, none is trusted."),
]
Refit = Annotated[
    bool, typer.Option("--refit", help="Run the solver even where there is an exact path.")
]
Jobs = Annotated[int | None, typer.Option(help="Workers for refits. The default is all cores.")]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")]


def start_measuring(data: str | None, timeout: float | None) -> Deadline:
    """Refuse a file that is too large before anything is imported. Gives the command's deadline."""
    deadline = Deadline(timeout)
    if data is not None:
        from orders.data.loader import check_size

        check_size(data)
    return deadline


def time_left(deadline: Deadline) -> float:
    """A timeout must be above 0, even once it has passed."""
    return max(deadline.remaining, 1e-9)


# nofreelunch witness


def witness_command(
    algorithms: Annotated[
        list[str], typer.Argument(metavar="ALGORITHM", help=common.ALGORITHM_HELP)
    ],
    data: Annotated[
        str | None,
        typer.Option(metavar="FILE", help=f"{DATA_HELP} The default is synthetic."),
    ] = None,
    target: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=TARGET_HELP)] = None,
    ignore: Ignore = None,
    drop_missing: DropMissing = False,
    decimal: Decimal = None,
    encode: Encode = None,
    id_column: Id = None,
    keep_case: KeepCase = False,
    keep: Keep = None,
    encoding: Encoding = None,
    sizes: Annotated[str, typer.Option(metavar="LIST", help="Numbers of rows.")] = "20,100,500",
    save: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write each witness, for recheck.")
    ] = None,
    plot: Plot = None,
    params: common.Params = None,
    subject_to: common.SubjectTo = None,
    loss: common.Loss = None,
    labels: common.Labels = None,
    tasks: common.Tasks = None,
    objective: common.ClaimedObjective = None,
    seed: common.Seed = 0,
    timeout: common.Timeout = None,
    as_json: common.Json = False,
) -> None:
    """Build data on which one row changes a solver's answer.

    With several algorithms, each --param goes to those that have that parameter.
    """
    row_counts = _read_sizes(sizes)
    deadline = start_measuring(data, timeout)
    with common.progress() as progress:
        from orders.fitting.loader import load_all
        from orders.fitting.options import Options
        from proofs.commands.witness import find_witness

        options = Options(params or (), subject_to or (), loss, labels, tasks, objective)
        report = find_witness(
            load_all(algorithms, options, deadline),
            data,
            target or None,
            sizes=row_counts,
            save=save,
            plot=plot,
            ignore=ignore or (),
            drop_missing=drop_missing,
            decimal=decimal,
            encode=encode or (),
            id=id_column,
            keep_case=keep_case,
            keep=keep or (),
            encoding=encoding,
            seed=seed,
            timeout=time_left(deadline),
            progress=progress,
        )
    common.finish(report, as_json)


def _read_sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise InputError(
            f"--sizes takes whole numbers, such as 20,100,500, not {shorten(text)}."
        ) from None


# nofreelunch audit


def audit_command(
    algorithm: Annotated[str, typer.Argument(metavar="ALGORITHM", help=common.ALGORITHM_HELP)],
    data: Annotated[str, typer.Option(metavar="FILE", help=DATA_HELP)],
    target: Annotated[list[str], typer.Option(metavar="COLUMN", help=TARGET_HELP)],
    ignore: Ignore = None,
    drop_missing: DropMissing = False,
    decimal: Decimal = None,
    encode: Encode = None,
    id_column: Id = None,
    keep_case: KeepCase = False,
    keep: Keep = None,
    encoding: Encoding = None,
    groups: Groups = None,
    false_selections: FalseSelections = 1,
    subsamples: Subsamples = 100,
    plot: Plot = None,
    refit: Refit = False,
    jobs: Jobs = None,
    params: common.Params = None,
    subject_to: common.SubjectTo = None,
    loss: common.Loss = None,
    labels: common.Labels = None,
    tasks: common.Tasks = None,
    objective: common.ClaimedObjective = None,
    seed: common.Seed = 0,
    timeout: common.Timeout = None,
    as_json: common.Json = False,
) -> None:
    """See which features to trust, and what leaving out each row of your data changes."""
    deadline = start_measuring(data, timeout)
    with common.progress() as progress:
        from orders.fitting.loader import load
        from orders.fitting.options import Options
        from proofs.commands.audit import audit

        options = Options(params or (), subject_to or (), loss, labels, tasks, objective)
        report = audit(
            load(algorithm, options, deadline),
            data,
            target,
            plot=plot,
            ignore=ignore or (),
            drop_missing=drop_missing,
            decimal=decimal,
            encode=encode or (),
            id=id_column,
            keep_case=keep_case,
            keep=keep or (),
            encoding=encoding,
            groups=groups,
            false_selections=false_selections,
            subsamples=subsamples,
            refit=refit,
            jobs=jobs,
            seed=seed,
            timeout=time_left(deadline),
            progress=progress,
        )
    common.finish(report, as_json)


# nofreelunch tradeoff


def tradeoff_command(
    algorithms: Annotated[
        list[str], typer.Argument(metavar="ALGORITHM", help=common.ALGORITHM_HELP)
    ],
    data: Annotated[str, typer.Option(metavar="FILE", help=DATA_HELP)],
    target: Annotated[list[str], typer.Option(metavar="COLUMN", help=TARGET_HELP)],
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=V1,V2,...", help="Values of a parameter to try. Repeatable."),
    ] = None,
    ignore: Ignore = None,
    drop_missing: DropMissing = False,
    decimal: Decimal = None,
    encode: Encode = None,
    id_column: Id = None,
    keep_case: KeepCase = False,
    keep: Keep = None,
    encoding: Encoding = None,
    groups: Groups = None,
    false_selections: FalseSelections = 1,
    subsamples: Subsamples = 100,
    plot: Plot = None,
    refit: Refit = False,
    jobs: Jobs = None,
    params: common.Params = None,
    subject_to: common.SubjectTo = None,
    loss: common.Loss = None,
    labels: common.Labels = None,
    tasks: common.Tasks = None,
    objective: common.ClaimedObjective = None,
    seed: common.Seed = 0,
    timeout: common.Timeout = None,
    as_json: common.Json = False,
) -> None:
    """Measure what stability would cost on your data.

    For each algorithm and each setting of a sweep: sparsity, trusted features, leave-one-out
    error, the largest gap and the steadiness of the selection. Without a sweep, a Lasso is given a
    growing l2 term.
    """
    deadline = start_measuring(data, timeout)
    with common.progress() as progress:
        from orders.data.dataset import Reading
        from orders.fitting.options import Options
        from orders.measuring.leave_one_out import Plan
        from proofs.commands.measurements import check_counts
        from proofs.commands.tradeoff import compare

        check_counts(jobs, subsamples, false_selections)
        options = Options(params or (), subject_to or (), loss, labels, tasks, objective)
        reading = Reading(
            *(ignore or (), drop_missing, decimal, encode or (), id_column, keep_case),
            *(keep or (), encoding, groups),
        )
        plan = Plan(deadline, refit, jobs, subsamples, seed % 2**64, progress, false_selections)
        report = compare(algorithms, options, sweep, (data, target, reading), plan, plot)
    common.finish(report, as_json)
