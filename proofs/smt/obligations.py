"""A proof step as standard SMT-LIB 2 text, which any solver can find unsatisfiable."""

from collections.abc import Iterable
from dataclasses import dataclass

import z3


@dataclass(frozen=True)
class Obligation:
    """`name` is for the manifest. It may hold a user's text, so it never enters `script`."""

    name: str
    script: str


def obligation(name: str, assertions: Iterable[z3.BoolRef], logic: str = "ALL") -> Obligation:
    """The claim that the assertions cannot all be true."""
    solver = z3.Solver()
    solver.add(*assertions)
    lines = [line for line in solver.to_smt2().splitlines() if not line.startswith((";", "(set-"))]
    return Obligation(name, "\n".join([f"(set-logic {logic})", *lines, ""]))
