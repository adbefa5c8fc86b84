"""Ends a query on which z3 runs on without counting its steps."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import z3

from orders.support.isolation import OutOfTime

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
