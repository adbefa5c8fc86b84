"""Lemmas as functions: each is proved once, and lends its name to its steps."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from proofs.kernel import KernelError, Theorem
from proofs.smt.steps import current_limits

current_lemma: ContextVar[str] = ContextVar("current_lemma", default="the script")


class ProvesNothing(KernelError):
    """A lemma or a theorem gave back no proof."""


def lemma(function: Callable[..., Theorem]) -> Callable[..., Theorem]:
    """Mark a function that returns a theorem. It runs once for each choice of arguments."""
    signature = inspect.signature(function)

    @functools.cache
    def proved(_seed: int, *arguments: Any) -> Theorem:
        token = current_lemma.set(function.__name__)
        try:
            result = function(*arguments)
        finally:
            current_lemma.reset(token)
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

    return recall
