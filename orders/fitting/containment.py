"""Running a user's solver where it can print, hang or crash without harm."""

import contextlib
import faulthandler
import mmap
import os
import signal
import struct
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from orders.support.isolation import Deadline, OutOfTime, Stopped, stream_isolated

Result = TypeVar("Result")
Step = Callable[[], Result]

# Seconds for one fit. The first may have to compile; after a quick one, less will do.
LONGEST_FIT = 60.0
SHORTEST_PATIENCE = 20.0
_CAN_FORK = hasattr(os, "fork")


class Watchdog:
    """Ends the worker if it is not fed, even while compiled code holds the interpreter."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._shared = mmap.mmap(-1, 16)  # when it was last fed, and for how long
        self._slowest = 0.0

    def feed(self) -> None:
        now, (last, _) = time.monotonic(), self._state()
        self._slowest = max(self._slowest, now - last if last else 0)
        patience = SHORTEST_PATIENCE + 50 * self._slowest if last else LONGEST_FIT
        patience = min(patience, LONGEST_FIT)
        struct.pack_into("dd", self._shared, 0, now, patience)
        if _CAN_FORK:
            signal.setitimer(signal.ITIMER_REAL, min(patience, self._deadline.remaining + 1))

    def cause_of_death(self) -> str:
        last, patience = self._state()
        if last and time.monotonic() - last >= patience:
            return f"out of time: the estimator hung, with no answer in {patience:.0f} s"
        return "the estimator crashed its process, or ran out of memory"

    def _state(self) -> tuple[float, float]:
        return struct.unpack_from("dd", self._shared)


def run_contained(
    steps: Callable[[Watchdog], Iterable[Step[Result]]], deadline: Deadline
) -> Iterator[Result]:
    """Take the steps in one worker, and yield each result. Raises `Stopped` with the cause."""
    watchdog = Watchdog(deadline)

    def work() -> Iterator[Result]:
        if _CAN_FORK:
            _detach()
        # The parent's OpenMP threads do not survive a fork, and the thread that started them
        # would wait for them for ever. A new thread starts its own.
        with ThreadPoolExecutor(1, initializer=_stay_on_one_core) as thread:
            for step in steps(watchdog):
                yield thread.submit(step).result()

    try:
        yield from stream_isolated(work, deadline)
    except OutOfTime:
        raise
    except Stopped:
        raise Stopped(watchdog.cause_of_death()) from None


def _detach() -> None:
    """Keep the worker off the terminal, and its crashes off the disk."""
    import resource

    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w")
    warnings.simplefilter("ignore")  # Each fit collects its own. The caller's filter may raise.
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    os.environ["OMP_NUM_THREADS"] = "1"


def _stay_on_one_core() -> None:
    """Threads only slow such small fits, and the parent's joblib workers are not ours to use."""
    if not _CAN_FORK:
        return
    if "joblib" in sys.modules:
        with contextlib.suppress(AttributeError):
            sys.modules["joblib"].parallel_config(backend="sequential")
    if "threadpoolctl" in sys.modules:
        sys.modules["threadpoolctl"].threadpool_limits(1)
