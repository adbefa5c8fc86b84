"""Whole derivations as one Lean 4 file. Nothing here is trusted: Lean checks what it writes."""
