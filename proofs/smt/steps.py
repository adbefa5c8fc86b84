"""Questions to z3 that are given as SMT-LIB text."""

import contextlib
import re
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import z3

from orders.support.isolation import Deadline
from proofs.smt.solving import LATE, Answer, rational_value, solve

# Deciding SMT-LIB text with z3, so that z3 sees exactly what `--export` writes.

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


# One question to z3, given as text: far quicker to load than terms built one at a time.

_MOST_MILLISECONDS = 2_000_000_000
_TRUE_VARIABLE = re.compile(r"\(define-fun (?:k!|p)(\d+) \(\) Bool\s+true\)")


def solve_script(script: str, seconds: float, *, seed: int = 0) -> Answer:
    """Solve DIMACS, or SMT-LIB whose Booleans are called p1, p2 and so on.

    The model is a pair: the numbers of the true Booleans, and the reals' values by name.
    """
    is_dimacs = script.startswith("p cnf")
    context = _context()
    solver = z3.SolverFor("QF_FD", context) if is_dimacs else z3.SimpleSolver(context)
    solver.set("timeout", max(1, int(min(seconds * 1000, _MOST_MILLISECONDS))))
    solver.set("random_seed", seed % 2**32)
    try:
        solver.from_string(script)
        result = solver.check()
    except z3.Z3Exception as error:  # such as running out of memory
        return Answer("unknown", reason=f"z3 gave up: {error}")
    if result == z3.unsat:
        return Answer("unsat")
    if result == z3.sat:
        model = solver.model()
        true_variables = set(map(int, _TRUE_VARIABLE.findall(model.sexpr())))
        return Answer("sat", (true_variables, _reals(script, model, context)))
    reason = solver.reason_unknown()
    is_late = reason.removeprefix("sat.") in ("timeout", "canceled")
    return LATE if is_late else Answer("unknown", reason=f"z3 gave up: {reason}")


def forget_settings() -> None:
    """In a worker: the global ones that it inherited from its caller."""
    z3.reset_params()


@cache
def _context() -> Any:
    """Apart from z3's global one, so that a caller's own use of z3 cannot sway the search."""
    return z3.Context()


def _reals(script: str, model: Any, context: Any) -> dict[str, Fraction]:
    names = re.findall(r"\(declare-const (\w+) Real\)", script)
    return {name: rational_value(model, z3.Real(name, context)) for name in names}
