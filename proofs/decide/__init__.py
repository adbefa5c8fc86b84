"""The six conditions for a formula: proofs for all sizes, and counterexamples from a solver."""
