"""What the kernel does not record: which hypotheses are the paper's, and authors' own words."""

import inspect

from proofs.kernel import Hypothesis, Symbol, Term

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
