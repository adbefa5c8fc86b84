"""Which hypotheses are the paper's own, and so need no check that they can be met."""

from proofs.kernel import Hypothesis

NAMES = ("1i", "1ii", "1iii", "1iv", "2ii", "irf", "transitive", "reflexive", "loss-a", "loss-b")
papers_hypotheses: list[Hypothesis] = []


def is_the_papers(candidate: Hypothesis) -> bool:
    """By identity: a script's own assumption cannot pass for one of these by taking its name."""
    return any(candidate is each for each in papers_hypotheses)
