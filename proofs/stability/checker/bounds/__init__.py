"""The checker of bounds: a table of rules, and derivations from them. Trusted code."""
