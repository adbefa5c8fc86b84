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
    from proofs.commands.audit.auditing import audit
    from proofs.commands.check.checking import check
    from proofs.commands.prove.proving import prove
    from proofs.commands.recheck.rechecking import recheck
    from proofs.commands.tradeoff.comparing import tradeoff
    from proofs.commands.witness.witnessing import find_witness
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
        "audit": "proofs.commands.audit.auditing",
        "check": "proofs.commands.check.checking",
        "check_bounds": "proofs.bounds",
        "check_scope": "proofs.finite",
        "find_witness": "proofs.commands.witness.witnessing",
        "prove": "proofs.commands.prove.proving",
        "recheck": "proofs.commands.recheck.rechecking",
        "tradeoff": "proofs.commands.tradeoff.comparing",
    },
)
