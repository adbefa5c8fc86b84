"""Deciding SMT-LIB text with z3, so that z3 sees exactly what `--export` writes."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

import z3

from orders.support.isolation import Deadline
from proofs.smt.solving import Answer, solve

STEP_SECONDS = 30.0


class Limits(NamedTuple):
    """A step ends at `deadline`, and takes `step_seconds` at most."""

    deadline: Deadline = Deadline(None)
    seed: int = 0
    step_seconds: float = STEP_SECONDS


_limits: ContextVar[Limits] = ContextVar("limits")


def current_limits() -> Limits:
    return _limits.get(Limits())


@contextlib.contextmanager
def limits(deadline: Deadline, seed: int = 0, step_seconds: float = STEP_SECONDS) -> Iterator[None]:
    """Set the time and the seed for every proof step inside."""
    token = _limits.set(Limits(deadline, seed, step_seconds))
    try:
        yield
    finally:
        _limits.reset(token)


def decide(script: str, at_most: float = float("inf")) -> Answer:
    """Whether the script's assertions can all be true. Text that does not parse raises."""
    return _solve(script, list(z3.parse_smt2_string(script)), at_most)


def model_values(script: str, probes: int) -> list[str] | None:
    """In one model of a script that ends in `probes` assertions t = t, the value of each t."""
    assertions = list(z3.parse_smt2_string(script))
    answer = _solve(script, assertions, at_most=3)
    if answer.outcome != "sat":
        return None
    terms = [equation.arg(0) for equation in assertions[len(assertions) - probes :]]
    return [str(answer.model.eval(term, model_completion=True)) for term in terms]


def _solve(script: str, assertions: list[z3.BoolRef], at_most: float) -> Answer:
    deadline, seed, step_seconds = current_limits()
    # z3's procedure for pure real algebra is complete, unlike its general one.
    logic = "QF_NRA" if script.startswith("(set-logic QF_NRA)") else None
    seconds = min(deadline.remaining, step_seconds, at_most)
    return solve(assertions, seconds, seed=seed, logic=logic)
