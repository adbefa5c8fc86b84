"""Lemmas as functions: each is proved once, and lends its name to its steps."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from proofs.kernel import KernelError, Theorem
from proofs.scripts.registry import KIND
from proofs.smt.steps import current_limits

current_lemma: ContextVar[str] = ContextVar("current_lemma", default="the script")


class ProvesNothing(KernelError):
    """A lemma or a theorem gave back no proof."""


@contextlib.contextmanager
def inside_lemma(name: str) -> Iterator[None]:
    token = current_lemma.set(name)
    try:
        yield
    finally:
        current_lemma.reset(token)


def lemma(function: Callable[..., Theorem]) -> Callable[..., Theorem]:
    """Mark a function that returns a theorem. It runs once for each choice of arguments."""
    signature = inspect.signature(function)

    @functools.cache
    def proved(_seed: int, *arguments: Any) -> Theorem:
        with inside_lemma(function.__name__):
            result = function(*arguments)
        if not isinstance(result, Theorem):
            raise ProvesNothing(
                f"{function.__name__} proves nothing: it returns a {type(result).__name__}. "
                "End it with: return prove(goal, by=[...])."
            )
        return result

    @functools.wraps(function)
    def recall(*arguments: Any, **named: Any) -> Theorem:
        bound = signature.bind(*arguments, **named)
        bound.apply_defaults()
        # Another seed means proving again, or trying seeds would test nothing.
        return proved(current_limits().seed, *bound.args)

    setattr(recall, KIND, "lemma")
    return recall
