"""Proof work starts from a clean process, so that a verdict depends on the question alone.

z3's search depends on its global settings and on what it was asked before, and a fork would inherit
both from the caller.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import TypeVar

from orders.support import isolation
from orders.support.isolation import Deadline

Result = TypeVar("Result")
Show = Callable[[str], None]
# What a fork server imports. None of them asks z3 anything on import.
FOR_CONDITIONS = (
    "proofs.commands.check.workers",
    "proofs.commands.check.report",
    "orders.falsify.strategies",
)
# With sympy, which would make each of the conditions' many forks slower
FOR_ANYTHING = (*FOR_CONDITIONS, "proofs.stability.deciding")


def stream_clean(
    work: Callable[[], Iterable[Result]], deadline: Deadline
) -> Generator[Result, None, None]:
    """Like `stream_isolated`, for work that holds none of the user's code."""
    return isolation.stream_clean(work, deadline, FOR_ANYTHING)


def run_clean(work: Callable[[], Result], deadline: Deadline) -> Result:
    (result,) = stream_clean(lambda: [work()], deadline)
    return result


def in_clean_process(
    work: Callable[[Show], Result],
    show: Show = lambda _: None,
    modules: Sequence[str] = FOR_ANYTHING,
) -> Result:
    """For work that runs each of its steps in a worker, and so needs no deadline of its own.

    It is given a function that shows its progress in this process.
    """
    if isolation.is_clean():
        return work(show)
    (result,) = isolation.stream_clean(
        lambda: [work(isolation.tell_caller)], Deadline(None), modules, show
    )
    return result
