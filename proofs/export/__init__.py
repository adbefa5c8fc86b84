"""Proofs written out for another checker."""
