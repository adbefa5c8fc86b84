"""Leave-one-out by refitting, on whatever backend joblib is configured with."""

import contextlib
import math
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any

from orders.stability.influence import Baseline, Influence, Study
from orders.stability.workers import within
from orders.support.errors import require
from orders.support.isolation import Deadline, OutOfTime, Stopped

_WORTH_WORKERS = 1.0  # seconds of fitting; starting processes costs about as much
_BATCH_SECONDS = 0.5


def refit_rows(
    study: Study,
    baseline: Baseline,
    rows: Sequence[int],
    seconds_a_fit: float,
    jobs: int | None,
    deadline: Deadline,
) -> Iterator[Influence]:
    """Results as they come. Raises `Stopped`."""
    joblib = require("joblib", "data")
    backend, configured_jobs = joblib.parallel.get_active_backend()
    if jobs is None:
        is_local = isinstance(backend, joblib.parallel.LokyBackend)
        is_small = is_local and seconds_a_fit * len(rows) < _WORTH_WORKERS
        jobs = configured_jobs or (1 if is_small else -1)
    per_worker = math.ceil(len(rows) / joblib.effective_n_jobs(jobs) / 4)
    size = max(1, min(per_worker, int(_BATCH_SECONDS / max(seconds_a_fit, 1e-4))))
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    try:
        yield from _run(joblib, jobs, study, baseline, batches, deadline)
    except pickle.PicklingError:  # the model cannot travel, so no batch has run
        yield from _run(joblib, 1, study, baseline, batches, deadline)
    except BrokenExecutor:
        raise Stopped("a worker process died, or could not load the model; try --jobs 1") from None


def _run(
    joblib: Any,
    jobs: int,
    study: Study,
    baseline: Baseline,
    batches: list[Sequence[int]],
    deadline: Deadline,
) -> Iterator[Influence]:
    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    parallel = joblib.Parallel(jobs, return_as="generator" if streams else "list", batch_size=1)
    end = time.time() + deadline.remaining  # a monotonic clock means nothing on another machine
    # Each fit swaps these globals, and on a threading backend fits may restore them out of turn.
    with contextlib.redirect_stdout(sys.stdout), warnings.catch_warnings():
        yield from parallel(
            joblib.delayed(_batch)(study, baseline, rows, end, os.getpid()) for rows in batches
        )


def _batch(
    study: Study, baseline: Baseline, rows: Sequence[int], end: float, caller: int
) -> Influence:
    if os.getppid() == caller:
        _end_with(caller)
    remaining = end - time.time()
    if remaining <= 0:
        raise OutOfTime
    return within(Deadline(remaining), lambda: study.refit(rows, baseline))


@cache
def _end_with(parent: int) -> None:
    """joblib's local workers would outlive a parent that is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
