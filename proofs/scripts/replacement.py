"""Running a finished proof again, with one hypothesis in another form."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from proofs import kernel
from proofs.kernel import Hypothesis, KernelError, StepFailed, Symbol, Term, Theorem
from proofs.kernel.terms import substitute, subterms
from proofs.scripts import lemmas
from proofs.scripts.lemmas import inside_lemma
from proofs.scripts.tactics import flattened, prove

Values = dict[Symbol, Term]
_MOST_INSTANCES = 32


def replace_hypothesis(theorem: Theorem, name: str, by: Any = ()) -> Theorem:
    """The same statement, from the theorems in `by` instead of the hypothesis with this name.

    Each step that used the hypothesis is proved again, with the instances of `by` that speak of the
    same terms. The first that no longer follows fails, under its lemma's name.
    """
    (theorem,), new = flattened([theorem]), list(flattened(by))
    old = [each for each in theorem.hypotheses if _plain(each.name) == _plain(name)]
    if len(old) != 1:
        names = ", ".join(each.name for each in theorem.hypotheses) or "none"
        raise KernelError(f"The theorem has {len(old)} hypotheses called {name}. It has: {names}.")
    if any(_rests_on(each, old[0]) for each in new):
        raise KernelError(f"What replaces {name} must not itself rest on {name}.")
    replay = _Replay(old[0], new)
    result = replay.again(theorem)
    if replay.original is not None and lemmas.is_the_papers(old[0]):
        _note_weaker(replay.original, new)
    return result


class _Replay:
    def __init__(self, old: Hypothesis, new: Sequence[Theorem]) -> None:
        self._old, self._new = old, new
        self._done: dict[Theorem, Theorem] = {}
        self.original: Theorem | None = None

    def again(self, theorem: Theorem) -> Theorem:
        if not _rests_on(theorem, self._old):
            return theorem
        if theorem not in self._done:
            self._done[theorem] = self._derive(theorem)
        return self._done[theorem]

    def _derive(self, theorem: Theorem) -> Theorem:
        rule, arguments, parents, _ = theorem.derivation
        if self._values(theorem) is not None:
            return prove(theorem.statement, self._premises(theorem))
        if rule == "instantiate":
            return kernel.instantiate(self.again(parents[0]), {x(): t for x, t in arguments})
        if rule == "induct":
            claim, k = arguments
            return kernel.induct(claim, k, self.again(parents[0]), self.again(parents[1]))
        premises = [self._premises(each) for each in parents]
        with inside_lemma(arguments[0]):
            return prove(theorem.statement, premises)

    def _premises(self, premise: Theorem) -> list[Theorem]:
        values = self._values(premise)
        if values is None:
            return [self.again(premise)]
        return [
            found for each in self._new for found in _instances(each, premise.statement, values)
        ]

    def _values(self, theorem: Theorem) -> Values | None:
        """If it is an instance of the old hypothesis, what stands for each variable."""
        rule, arguments, parents, _ = theorem.derivation
        if rule == "assume" and _rests_on(theorem, self._old):
            self.original = theorem
            return {variable: variable() for variable in theorem.statement.variables}
        earlier = self._values(parents[0]) if rule == "instantiate" else None
        return earlier and {x: substitute(value, dict(arguments)) for x, value in earlier.items()}


def _note_weaker(original: Theorem, new: Sequence[Theorem]) -> None:
    """Whatever meets the paper's hypothesis meets one that follows from it."""
    for hypothesis in (each for theorem in new for each in theorem.hypotheses):
        claim = hypothesis.statement
        try:
            prove(claim, _instances(original, claim, {x: x() for x in claim.variables}))
        except StepFailed:
            continue
        lemmas.compatible_hypotheses.append(hypothesis)


def _instances(theorem: Theorem, target: Term, values: Values) -> list[Theorem]:
    """Those that share terms with the target. Other variables take their namesakes' values."""
    by_name = {(x.name, x.sort): value for x, value in values.items()}
    variables = theorem.statement.variables
    defaults = {x: by_name.get((x.name, x.sort), x()) for x in variables}
    calls = [e for e in subterms([theorem.statement]) if isinstance(e.head, Symbol) and e.arguments]
    patterns = sorted(calls, key=lambda each: (-len(each.variables), -len(subterms([each]))))
    found = {theorem.statement: theorem}
    for match in [{}, *islice(_matches(patterns, subterms([target]), {}), _MOST_INSTANCES)]:
        chosen = kernel.instantiate(theorem, {x(): t for x, t in (defaults | match).items()})
        found[chosen.statement] = chosen
    return list(found.values())


def _matches(patterns: Sequence[Term], terms: Sequence[Term], bound: Values) -> Iterator[Values]:
    """Ways to bind more variables, each by making one of the patterns one of the terms."""
    useful = [each for each in patterns if not each.variables <= bound.keys()]
    for number, pattern in enumerate(useful, 1):
        for term in terms:
            if _match(pattern, term, more := dict(bound)):
                yield more
                yield from islice(_matches(useful[number:], terms, more), 4)


def _match(pattern: Term, term: Term, bound: Values) -> bool:
    if pattern.sort is not term.sort:
        return False
    if pattern.head in pattern.variables:
        return bound.setdefault(pattern.head, term) is term
    if pattern.head != term.head or len(pattern.arguments) != len(term.arguments):
        return False
    return all(_match(a, b, bound) for a, b in zip(pattern.arguments, term.arguments, strict=True))


def _rests_on(theorem: Theorem, hypothesis: Hypothesis) -> bool:
    return any(each is hypothesis for each in theorem.hypotheses)


def _plain(name: str) -> str:
    return re.sub(r"[\s()]", "", str(name)).lower()
