"""Literals that compare losses with β and with each other."""

from itertools import pairwise

import numpy as np

from proofs.finite.clauses import Clauses, real_text
from proofs.finite.grounding import Grounding
from proofs.finite.losses import Loss
from proofs.finite.question import Question
from proofs.finite.space import Array

BETA = "beta"


def term_name(term: int) -> str:
    return f"loss{term}"


class FixedLoss:
    """β matters only through which of finitely many numbers it reaches, so clauses say it all."""

    def __init__(
        self, question: Question, grounding: Grounding, clauses: Clauses, loss: Loss
    ) -> None:
        vectors = grounding.space.count_vectors(question.larger.width)
        self._gaps = np.zeros((vectors, vectors), np.int64)
        for losses in loss.table(question.larger.width):
            self._gaps = np.maximum(self._gaps, abs(losses[:, None] - losses[None, :]))
        width = question.base.width
        errors = loss.table(width) - loss.of_zero(width)[:, None]
        self._errors = errors[grounding.pme_samples()].max(axis=0)
        self._steps = np.unique(np.concatenate([self._gaps.ravel(), self._errors]))
        clauses.reals.append(BETA)
        reached = [
            clauses.meaning(f"(>= {BETA} {real_text(step * loss.unit)})")
            for step in self._steps.tolist()
        ]
        for lower, higher in pairwise(reached):
            clauses.add(-higher, lower)
        self._reached = np.array(reached)
        clauses.add(self._reaches(np.array(0)))

    def _reaches(self, values: Array) -> Array:
        return np.asarray(self._reached[np.searchsorted(self._steps, values)])

    def within_beta(self) -> Array:
        """For each pair of vectors of width 2m: on no sample do their losses differ by over β."""
        return self._reaches(self._gaps)

    def above_beta(self) -> Array:
        """For each vector of width m: the PME would exceed β if it were optimal."""
        return -self._reaches(self._errors)


class AnyLoss:
    """Each term's loss is a real variable, and nothing else is known about it."""

    def __init__(self, question: Question, grounding: Grounding, clauses: Clauses) -> None:
        self._question, self._terms, self._clauses = question, grounding.terms, clauses
        clauses.reals += [BETA, *map(term_name, range(len(self._terms.all)))]
        clauses.add(clauses.meaning(f"(>= {BETA} 0.0)"))

    def _compare(self, template: str, left: Array, right: Array) -> Array:
        count = len(self._terms.all)
        codes = left * count + right
        distinct, places = np.unique(codes.ravel(), return_inverse=True)
        statements = (template.format(*map(term_name, divmod(code, count))) for code in distinct)
        literals = np.array([self._clauses.meaning(statement) for statement in statements], int)
        return literals[places].reshape(codes.shape)

    def _exceeds_by_at_most_beta(self, left: Array, right: Array) -> Array:
        return self._compare(f"(<= (- {{}} {{}}) {BETA})", left, right)

    def within_beta(self) -> Array:
        terms = self._terms.of[self._question.larger.width].T
        one_way = self._exceeds_by_at_most_beta(terms[:, None, :], terms[None, :, :])
        both_ways = np.concatenate([one_way, one_way.swapaxes(0, 1)], axis=-1)
        # Many pairs of vectors need the same inequalities, and so share a variable.
        needs = [frozenset(pair.tolist()) for row in both_ways for pair in row]
        variables = {need: self._clauses.reserve(1) for need in dict.fromkeys(needs)}
        for need, variable in variables.items():
            self._clauses.add(-variable, np.array(sorted(need)))
        return np.array([variables[need] for need in needs]).reshape(len(terms), len(terms))

    def above_beta(self) -> Array:
        width = self._question.base.width
        bounded = self._exceeds_by_at_most_beta(self._terms.of[width].T, self._terms.of_zero[width])
        above = self._clauses.fresh(len(bounded))
        self._clauses.add_rows(-above[:, None], -bounded)
        return above

    def no_worse(self, width: int, sample: int, first: Array, second: Array) -> Array:
        """The premise of 2(ii): on the sample, the second vector's loss is at most the first's."""
        terms = self._terms.of[width][sample]
        return self._compare("(<= {} {})", terms[second], terms[first])
