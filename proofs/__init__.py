"""What a solver establishes. Each command of `nofreelunch` has a function here."""

from typing import TYPE_CHECKING

from orders.support.lazy import lazy_exports

if TYPE_CHECKING:
    from proofs.auditing import audit
    from proofs.bounds import check_bounds
    from proofs.checking import check
    from proofs.finite import check_scope
    from proofs.proving import prove
    from proofs.rechecking import recheck
    from proofs.witnessing import find_witness

__all__ = ["audit", "check", "check_bounds", "check_scope", "find_witness", "prove", "recheck"]

__getattr__ = lazy_exports(
    __name__,
    {
        "audit": "proofs.auditing",
        "check": "proofs.checking",
        "check_bounds": "proofs.bounds",
        "check_scope": "proofs.finite",
        "find_witness": "proofs.witnessing",
        "prove": "proofs.proving",
        "recheck": "proofs.rechecking",
    },
)
