"""Steps as a certificate lists them: each once, after its premises, over one table of terms."""

from collections.abc import Callable, Iterable, Mapping

from proofs.stability.building import in_order
from proofs.stability.checker.bounds.certificate import Derivation, SavedStep
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.terms import Term, subterms


def written(
    goals: Mapping[str, Step], stated: Mapping[str, Term], more: Iterable[Term] = ()
) -> tuple[Derivation, Callable[[Term], int]]:
    """With the place of each term, those in `more` included."""
    steps = {step: place for place, step in enumerate(in_order(goals.values()), 1)}
    used = (term for step in steps for term in step.blanks.values())
    terms = {term: place for place, term in enumerate(subterms(*used, *stated.values(), *more))}

    def line(term: Term) -> str:
        rest = [terms[each] for each in term.arguments] if term.value is None else [term.value]
        return " ".join([term.head, *map(str, rest)])

    def saved(step: Step) -> SavedStep:
        blanks = {name: terms[term] for name, term in sorted(step.blanks.items())}
        return SavedStep(steps[step], step.rule, blanks, [steps[each] for each in step.premises])

    derivation = Derivation(
        list(map(line, terms)),
        list(map(saved, steps)),
        {name: steps[step] for name, step in goals.items()},
        {name: terms[term] for name, term in stated.items()},
    )
    return derivation, terms.__getitem__
