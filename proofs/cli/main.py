"""The entry point. Command modules import heavy packages only when they run."""

import contextlib
import errno
import io
import os
import re
import signal
import sys
from typing import Annotated

import typer

from orders.support.errors import InputError, is_command_line
from orders.support.isolation import Stopped, kill_workers, set_clean
from orders.support.signals import INTERRUPTS
from proofs.cli import data_commands, proof_commands
from proofs.report.base import Exit, header, json_text, versions

_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done, 1 failed or refuted, 2 bad input, 3 undecided.",
)
app.command("prove")(proof_commands.prove_command)
app.command("finite")(proof_commands.finite_command)
app.command("check")(proof_commands.check_command)
app.command("witness")(data_commands.witness_command)
app.command("audit")(data_commands.audit_command)
app.command("tradeoff")(data_commands.tradeoff_command)
app.command("bounds")(proof_commands.bounds_command)
app.command("recheck")(proof_commands.recheck_command)
app.command("list")(proof_commands.list_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(", ".join(f"{name} {version}" for name, version in versions().items()))
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show versions."),
    ] = False,
) -> None:
    """Machine-check "Sparse Algorithms are not Stable", and apply it to your algorithm.

    \b
    nofreelunch prove
    nofreelunch check "sum_squares(X@w - y) + lam*norm1(w)" --param "lam>0"
    nofreelunch check sklearn.linear_model:Lasso --param alpha=0.1
    """


def _shielded(argument: str) -> str:
    """A leading space keeps a formula such as -min(y*(X@w)) from being read as an option."""
    return f" {argument}" if re.match(r"-[^-].*[(@]|-\(", argument) else argument


def _stop(number: int, _: object) -> None:
    """At once: an exception could be swallowed, by a finaliser or by the user's own code."""
    kill_workers()
    if os.isatty(2):
        os.write(2, b"\r\x1b[K")  # the line of progress
    os._exit(128 + number)


def _reopen_closed_streams() -> None:
    """Or the next file to be opened would take a stream's place, and get what is printed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stderr = sys.stderr or os.fdopen(2, "w", closefd=False)


def main() -> None:
    _reopen_closed_streams()
    if sys.stdout is None:
        print("Error: Cannot write the output: standard output is closed.", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # ⪯ and β on an ASCII terminal
    for each in INTERRUPTS:
        if signal.getsignal(each) != signal.SIG_IGN:
            signal.signal(each, _stop)
    if hasattr(signal, "SIGPIPE"):  # A closed pipe ends us as it ends any filter: not with 1.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        try:
            _run()
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in _WRITE_ERRORS:
            raise
        with contextlib.suppress(OSError):
            print(f"Error: Cannot write the output: {error.strerror}.", file=sys.stderr, flush=True)
        os._exit(Exit.BAD_INPUT)  # or Python would try the write again


def _run() -> None:
    is_command_line.set(True)
    set_clean(True)
    try:
        app(list(map(_shielded, sys.argv[1:])), prog_name="nofreelunch")
    except (InputError, Stopped) as error:
        from proofs.report.saved import written
        from proofs.report.text import printable

        print(f"Error: {printable(error)}", file=sys.stderr)
        if isinstance(error, InputError):
            sys.exit(Exit.BAD_INPUT)
        if "--json" in sys.argv:  # time ran out before there was a report
            from proofs.report.records import UnfinishedRecord

            print(json_text(header(sys.argv[1]) | written(UnfinishedRecord("unknown", str(error)))))
        sys.exit(Exit.UNDECIDED)
