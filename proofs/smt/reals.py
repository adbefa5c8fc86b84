"""Quantifier-free real arithmetic, tried on z3's two engines in turn, with counted work."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import z3

from orders.support.budget import Budget
from orders.support.isolation import OutOfTime
from proofs.smt.solving import Answer

# Ends a query on which z3 runs on without counting its steps.

_TICK = 0.25


class _Watcher:
    """One thread serves a run of queries, since most take less time than starting a thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._query: tuple[z3.Solver, float] | None = None
        self._is_watching = self._is_late = False

    def begin(self, solver: z3.Solver, seconds: float) -> None:
        with self._lock:
            self._query, self._is_late = (solver, os.times().user + seconds), False
            if not self._is_watching:
                self._is_watching = True
                threading.Thread(target=self._watch, daemon=True).start()

    def end(self) -> bool:
        """Whether the query had to be interrupted."""
        with self._lock:
            self._query = None
            return self._is_late

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            with self._lock:
                if self._query is None:
                    self._is_watching = False
                    return
                if os.times().user > self._query[1]:
                    self._is_late = True
                    self._query[0].interrupt()


@cache
def _watcher(process: int) -> _Watcher:
    """A forked worker needs its own, as threads are not inherited."""
    return _Watcher()


@contextmanager
def killed_after(seconds: float, solver: z3.Solver) -> Iterator[None]:
    """Seconds of the processor, which load does not change. It ends the search that asked."""
    watcher = _watcher(os.getpid())
    watcher.begin(solver, seconds)
    try:
        yield
    finally:
        is_late = watcher.end()
    if is_late:
        raise OutOfTime


# Quantifier-free real arithmetic, tried on z3's two engines in turn, with counted work.

_FEE, _FEE_AN_ASSERTION = 0.004, 0.0002  # for building a query, which z3 does not count
# A query's counted steps take about a second. But z3 counts a resultant as a few steps, and one can
# take minutes.
_MOST_SECONDS = 8
SPENT = Answer("unknown", reason="the budget was spent")


class Engine(NamedTuple):
    """Steps are those of z3's `rlimit`. `most_steps` is for one query, before the user's scale."""

    solver: Callable[[], z3.Solver]
    steps_a_unit: int
    most_steps: int


# nlsat is complete for polynomials, and the general engine is far quicker on many linear cases.
# On polynomials the steps of both get slower as their numbers grow, so few are allowed.
_NLSAT = Engine(lambda: z3.Tactic("qfnra-nlsat").solver(), 1_600_000, 480_000)
_GENERAL = Engine(z3.SimpleSolver, 600_000, 600_000)
_BRIEF_NLSAT, _BRIEF_GENERAL = (
    _NLSAT._replace(most_steps=200_000),
    Engine(z3.SimpleSolver, 500_000, 75_000),
)
FOR_POLYNOMIALS = (_NLSAT, _BRIEF_GENERAL)
FOR_ROOTS = (_BRIEF_NLSAT, _BRIEF_GENERAL)
FOR_LINEAR_CASES = (_GENERAL, _BRIEF_NLSAT)


def solve_reals(
    assertions: Sequence[z3.BoolRef], effort: float, budget: Budget, engines: Sequence[Engine]
) -> Answer:
    """`effort` is the most units that this query may take, before the user's scale."""
    budget.spend(_FEE + _FEE_AN_ASSERTION * len(assertions))
    for engine in engines:
        answer = _counted(engine, assertions, budget.part(effort / 2))
        if answer.outcome != "unknown":
            break
    return answer


def _counted(engine: Engine, assertions: Sequence[z3.BoolRef], budget: Budget) -> Answer:
    if budget.is_spent:
        return SPENT
    solver = engine.solver()
    allowed = min(budget.remaining * engine.steps_a_unit, budget.scale * engine.most_steps)
    solver.set("rlimit", max(1, int(allowed)))
    for assertion in assertions:
        z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, assertion.as_ast())
    before = _steps_so_far(solver)
    with killed_after(_MOST_SECONDS * max(budget.scale, 1), solver):
        result = solver.check()
    budget.spend((_steps_so_far(solver) - before) / engine.steps_a_unit)
    if result == z3.unsat:
        return Answer("unsat")
    return Answer("sat", solver.model()) if result == z3.sat else SPENT


def _steps_so_far(solver: z3.Solver) -> int:
    """Of all the solvers in this process."""
    statistics = solver.statistics()
    has_count = "rlimit count" in statistics.keys()  # noqa: SIM118  (it is no dictionary)
    return int(statistics.get_key_value("rlimit count")) if has_count else 0
