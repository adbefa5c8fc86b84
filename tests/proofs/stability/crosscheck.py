"""Try both sides on one objective, and put whichever is proved to an independent solver."""

from functools import partial

from orders import InputError
from orders.support.isolation import Deadline
from proofs.conditions.deciding import attempt
from proofs.stability.answer import Stability
from proofs.stability.deciding import _stable_or_why_not, _unstable
from tests.proofs.stability.refitting import attacked, keeps_its_gap


def crosscheck(objective, seed, examples, seconds):
    """The verdict, and what the independent check made of it."""
    stable = attempt(partial(_stable_or_why_not, objective), Deadline(60))
    is_stable = isinstance(stable, Stability)
    unstable = attempt(partial(_unstable, objective, briefly=is_stable), Deadline(seconds))
    if is_stable and unstable:
        return "both", "failed"
    if is_stable:
        try:
            status = attacked(objective, stable.bound, seed, examples).status
        except InputError:  # The bound is too large to compute.
            status = "unknown"
        return "stable", {"unrefuted": "stood", "refuted": "failed"}.get(status, "undecided")
    if unstable:
        return "unstable", "stood" if keeps_its_gap(objective, unstable.family) else "failed"
    return "unknown", "-"
