"""The only code that calls a solver."""
