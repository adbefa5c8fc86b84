"""Fitting under a deadline."""

import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from orders.support.isolation import Deadline, run_isolated

Result = TypeVar("Result")


def within(deadline: Deadline, work: Callable[[], Result]) -> Result:
    """Fork only where there is a deadline to enforce: an exact audit takes less than a fork."""

    def forked() -> Result:
        with one_openmp_thread():
            return work()

    return work() if deadline.remaining == math.inf else run_isolated(forked, deadline)


def one_openmp_thread() -> AbstractContextManager[Any]:
    """In a forked process, OpenMP would wait for ever for the parent's threads."""
    threadpoolctl = sys.modules.get("threadpoolctl")
    return threadpoolctl.threadpool_limits(1, "openmp") if threadpoolctl else nullcontext()
