"""What a solver establishes. Each command of `nofreelunch` has a function here."""

from typing import TYPE_CHECKING

try:
    from orders.support.lazy import lazy_exports
except ImportError as error:
    raise ImportError(
        "Another module called orders hides nofreelunch's own package of that name. Rename it, or "
        "run from another folder."
    ) from error

if TYPE_CHECKING:
    from proofs.bounds import check_bounds
    from proofs.commands.audit import audit
    from proofs.commands.check.command import check
    from proofs.commands.prove import prove
    from proofs.commands.recheck import recheck
    from proofs.commands.tradeoff import tradeoff
    from proofs.commands.witness import find_witness
    from proofs.finite import check_scope

__all__ = [
    "audit",
    "check",
    "check_bounds",
    "check_scope",
    "find_witness",
    "prove",
    "recheck",
    "tradeoff",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "audit": "proofs.commands.audit",
        "check": "proofs.commands.check.command",
        "check_bounds": "proofs.bounds",
        "check_scope": "proofs.finite",
        "find_witness": "proofs.commands.witness",
        "prove": "proofs.commands.prove",
        "recheck": "proofs.commands.recheck",
        "tradeoff": "proofs.commands.tradeoff",
    },
)
