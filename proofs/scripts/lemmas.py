"""Lemmas, and what is recorded of a script beside the kernel's own record."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from proofs.kernel import Hypothesis, KernelError, Symbol, Term, Theorem
from proofs.smt.steps import current_limits

# What the kernel does not record: which hypotheses are the paper's, and authors' own words.

NAMES = ("1i", "1ii", "1iii", "1iv", "2ii", "irf", "transitive", "reflexive", "loss-a", "loss-b")
papers_hypotheses: list[Hypothesis] = []
compatible_hypotheses: list[Hypothesis] = []  # shown to be met together with all the paper's
KIND = "__kind__"  # on a function: "definition" or "lemma"
_descriptions: dict[int, tuple[Symbol | Term, str]] = {}  # by id, as == builds an equation


def is_the_papers(candidate: Hypothesis) -> bool:
    """By identity: a script's own assumption cannot pass for one of these by taking its name."""
    return any(candidate is each for each in papers_hypotheses)


def is_compatible(candidate: Hypothesis) -> bool:
    return any(candidate is each for each in compatible_hypotheses)


def summary(function: object) -> str:
    """The first paragraph of its docstring."""
    return " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())


def describe(thing: Symbol | Term, words: str) -> None:
    _descriptions[id(thing)] = thing, words


def description(thing: Symbol | Term) -> str:
    return _descriptions.get(id(thing), (thing, ""))[1]


# Lemmas as functions: each is proved once, and lends its name to its steps.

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
