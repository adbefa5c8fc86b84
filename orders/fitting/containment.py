"""The one place where a user's solver runs. There it can print, hang or crash without harm."""

import contextlib
import faulthandler
import math
import mmap
import os
import signal
import struct
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from orders.support.isolation import Deadline, OutOfTime, Stopped, stream_isolated

Result = TypeVar("Result")

# Seconds for one fit on up to 100 cells, and more in proportion on larger data.
# The first may have to compile; after a quick one, less will do.
LONGEST_FIT = 60.0
SHORTEST_PATIENCE = 20.0
_GRACE = 2.0
_CAN_FORK = hasattr(os, "fork")


class _Watchdog:
    """Ends a worker whose fit hangs, even while compiled code holds the interpreter."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._shared = mmap.mmap(-1, 16)  # when the running fit began, and how long it may take
        self._slowest: float | None = None
        self.turn = Deadline(None)

    @contextlib.contextmanager
    def armed(self, cells: int) -> Iterator[None]:
        patience = LONGEST_FIT if self._slowest is None else SHORTEST_PATIENCE + 50 * self._slowest
        start = time.monotonic()
        patience = min(patience, LONGEST_FIT) * max(1, cells / 100)
        self._set(start, min(patience, self.turn.remaining + _GRACE))
        try:
            yield
        finally:
            self._slowest = max(self._slowest or 0, time.monotonic() - start)
            self._set(start, math.inf)

    def _set(self, start: float, patience: float) -> None:
        struct.pack_into("dd", self._shared, 0, start, patience)
        signal.setitimer(signal.ITIMER_REAL, min(patience, self._deadline.remaining + 1, 1e8))

    def cause_of_death(self) -> Stopped:
        start, patience = struct.unpack_from("dd", self._shared)
        if start and time.monotonic() - start >= patience:
            return OutOfTime(f"out of time: the estimator hung, with no answer in {patience:.0f} s")
        return Stopped("the estimator crashed its process, or ran out of memory")


_watchdog: _Watchdog | None = None  # set in a worker only


def watched(cells: int) -> contextlib.AbstractContextManager[None]:
    """Around each call of the user's code, on data of this size."""
    return _watchdog.armed(cells) if _watchdog else contextlib.nullcontext()


def end_fits_by(deadline: Deadline) -> None:
    """From now on, a fit that runs well past this moment counts as hung. Call it in a worker."""
    if _watchdog:
        _watchdog.turn = deadline


def check_turn() -> None:
    """Raise `OutOfTime` once that moment has passed, so that no further fit starts."""
    if _watchdog:
        _watchdog.turn.check()


def run_contained(work: Callable[[], Result], deadline: Deadline) -> Result:
    """Raises `Stopped` with the cause if the work gives no answer."""
    (result,) = stream_contained(lambda: [work()], deadline)
    return result


def stream_contained(work: Callable[[], Iterable[Result]], deadline: Deadline) -> Iterator[Result]:
    """Yield each result of one worker as it comes."""
    watchdog = _Watchdog(deadline)

    def serve() -> Iterator[Result]:
        global _watchdog
        if _CAN_FORK:
            _watchdog = watchdog
            _detach()
        # The parent's OpenMP threads do not survive a fork, and the thread that started them
        # would wait for them for ever. A new thread starts its own.
        with ThreadPoolExecutor(1, initializer=_stay_on_one_core) as thread:
            results = thread.submit(lambda: iter(work())).result()
            while found := thread.submit(lambda: list(islice(results, 1))).result():
                yield from found

    try:
        yield from stream_isolated(serve, deadline)
    except OutOfTime:
        raise
    except Stopped:
        raise watchdog.cause_of_death() from None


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
