"""From a verdict to its Lean file."""

from orders.objective import Objective
from proofs.export.lean.guard import LeanFile
from proofs.stability.answer import STABLE, UNSTABLE, Stability
from proofs.stability.lean.bounds.stable import stable_file
from proofs.stability.lean.families.unstable import unstable_file
from proofs.stability.lean.terms import NotInLean
from proofs.stability.scope import Scope


def verdict_file(
    objective: Objective, stability: Stability, scope: Scope | None = None
) -> LeanFile:
    """Raises `NotInLean`."""
    if stability.status == STABLE:
        return stable_file(objective, stability, scope or Scope())
    if stability.status == UNSTABLE:
        return unstable_file(objective, stability)
    raise NotInLean(f"the verdict is {stability.status}, so there is nothing to state")
