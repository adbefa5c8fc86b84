"""nofreelunch audit"""

from typing import Annotated

import typer

from proofs.cli import common, data_options


def command(
    algorithm: Annotated[str, typer.Argument(metavar="ALGORITHM", help=common.ALGORITHM_HELP)],
    data: Annotated[str, typer.Option(metavar="FILE", help=data_options.DATA_HELP)],
    target: Annotated[list[str], typer.Option(metavar="COLUMN", help=data_options.TARGET_HELP)],
    ignore: data_options.Ignore = None,
    drop_missing: data_options.DropMissing = False,
    decimal: data_options.Decimal = None,
    plot: data_options.Plot = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Run the solver even where there is an exact path.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(help="Workers for refits. The default is all cores.")
    ] = None,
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
    """Leave out each row of your data, and see which matter most."""
    deadline = data_options.start_measuring(data, timeout)
    with common.progress() as progress:
        from orders.fitting.loading import load
        from orders.fitting.options import Options
        from proofs.commands.audit.auditing import audit

        options = Options(params or (), subject_to or (), loss, labels, tasks, objective)
        report = audit(
            load(algorithm, options, deadline),
            data,
            target,
            plot=plot,
            ignore=ignore or (),
            drop_missing=drop_missing,
            decimal=decimal,
            refit=refit,
            jobs=jobs,
            seed=seed,
            timeout=data_options.time_left(deadline),
            progress=progress,
        )
    common.finish(report, as_json)
