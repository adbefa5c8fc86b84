"""The search for a verdict on each condition. `proofs.symbolic` checks what it finds."""
