"""Examples 1 to 8: each stability bound is attacked by a search, and proved where it holds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from proofs.bounds.report import BoundsReport


def check_bounds(
    examples: Iterable[int | str] | int | str | None = None,
    *,
    cases: int = 150,
    seed: int = 0,
    timeout: float | None = None,
    export: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> BoundsReport:
    """Check the printed and the corrected bounds of these examples, or of all eight.

    Args:
        examples: numbers from 1 to 8.
        cases: how many instances to try against a bound that the kernel has proved. Any other
            bound gets at least 4000.
        export: a folder for the proof obligations, which `recheck` gives to a second solver.
        progress: called with a line of text before each step.
    """
    from orders.support.isolation import Deadline

    deadline = Deadline(timeout)  # before the imports, which take time too

    from orders.support.rationals import read_cases, read_seed
    from proofs.bounds.report import BoundsReport
    from proofs.bounds.verdicts import Examiner, chosen_examples
    from proofs.export.folder import check_export_folder, write_export
    from proofs.report.base import Exit

    chosen = chosen_examples(examples)
    seed, cases = read_seed(seed), read_cases(cases)
    if export is not None:
        check_export_folder(export)
    examiner = Examiner(cases, seed, deadline, progress or (lambda _: None))
    report = BoundsReport(tuple(map(examiner.examine, chosen)), cases, seed, timeout)
    if export is not None:
        is_whole = report.exit_status == Exit.DONE and not deadline.expired
        why_not = write_export(export, examiner.obligations, report.command, is_whole)
        report = replace(report, export_reason=why_not)
    return report
