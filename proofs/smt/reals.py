"""Quantifier-free real arithmetic, tried on z3's two engines in turn."""

import time
from collections.abc import Sequence

import z3

from orders.support.isolation import Deadline
from proofs.smt.solving import Answer, run_solver

_MOST_SLOWDOWN = 10


def solve_reals(
    assertions: Sequence[z3.BoolRef], effort: float, deadline: Deadline, *, is_mostly_linear: bool
) -> Answer:
    """`effort` is in processor seconds, so that a busy machine reaches the same verdicts."""
    # nlsat is complete for polynomials; the general engine is far quicker on many linear cases.
    engines = [lambda: z3.Tactic("qfnra-nlsat").solver(), z3.SimpleSolver]
    for engine in reversed(engines) if is_mostly_linear else engines:
        allowed = effort / 2
        for _ in range(2):
            start = time.process_time()
            answer = run_solver(engine(), assertions, min(allowed, deadline.remaining))
            used = time.process_time() - start
            if answer.outcome != "unknown":
                return answer
            if not answer.is_late or used > 0.7 * allowed:
                break
            allowed *= min(_MOST_SLOWDOWN, 1.2 * allowed / max(used, 1e-6))
    return answer
