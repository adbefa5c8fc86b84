"""What a proof script is written with. None of it is trusted: it only calls the kernel."""

from proofs.scripts.notation import show

__all__ = ["show"]
