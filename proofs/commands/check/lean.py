"""`check --lean` and `--verify`: the stability verdict as a file for Lean, and Lean's answer."""

import os
from collections.abc import Container
from functools import partial
from typing import NamedTuple

from orders.objective import Objective
from orders.support.errors import InputError, give_objective, option
from orders.support.files import LEAN, check_destination, write_atomically
from orders.support.isolation import Deadline, Stopped
from proofs.export.lean.program import why_not_verified
from proofs.export.lean.text import LeanFile
from proofs.smt.workers import Show, run_clean
from proofs.stability.answer import STABILITY, STABLE, UNSTABLE, Stability
from proofs.stability.lean.terms import NotInLean
from proofs.stability.scope import Scope


class LeanOutcome(NamedTuple):
    """`reason` says why a file that was asked for was not written, or was not verified."""

    file: str | None = None
    verified: bool | None = None
    reason: str = ""


class LeanRequest(NamedTuple):
    path: str | os.PathLike[str] | None
    verify: bool

    def __bool__(self) -> bool:
        return self.path is not None or self.verify

    def require_possible(self, objective: Objective | None, asked: Container[str]) -> None:
        if objective is None:
            raise InputError(
                f"There is no verdict for Lean without an objective. {give_objective()}"
            )
        if STABILITY not in asked:
            given = option("--verify", "verify=") if self.verify else option("--lean", "lean=")
            only = option("--only", "conditions=")
            raise InputError(f"{given} is about stability, which {only} leaves out. Add it.")
        check_destination(self.path, is_folder=False, kind=LEAN)

    def carry_out(
        self, objective: Objective, stability: Stability, deadline: Deadline, show: Show
    ) -> LeanOutcome:
        show("Writing the Lean file")
        try:
            written = _file_from_a_worker(objective, stability, deadline)
        except NotInLean as refusal:
            return LeanOutcome(None, False if self.verify else None, str(refusal))
        file = None if self.path is None else os.fspath(self.path)
        if file is not None:
            write_atomically(file, written.text)
        if not self.verify:
            return LeanOutcome(file)
        reason = why_not_verified(written, deadline, show)
        return LeanOutcome(file, not reason, reason)


def verdict_file(
    objective: Objective, stability: Stability, scope: Scope | None = None
) -> LeanFile:
    """Raises `NotInLean`."""
    from proofs.stability.lean.bounds.stable import stable_file  # sympy is slow to import
    from proofs.stability.lean.families.unstable import unstable_file

    if stability.status == STABLE:
        return stable_file(objective, stability, scope or Scope())
    if stability.status == UNSTABLE:
        return unstable_file(objective, stability)
    raise NotInLean(f"the verdict is {stability.status}, so there is nothing to state")


def _file_from_a_worker(objective: Objective, stability: Stability, deadline: Deadline) -> LeanFile:
    try:
        return run_clean(partial(verdict_file, objective, stability, stability.scope), deadline)
    except Stopped as stop:
        raise NotInLean(f"the work on it ended, {stop}") from None
