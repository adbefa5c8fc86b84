"""Claims about a label that is one of K classes, shown class by class."""

from collections.abc import Callable, Sequence

from proofs.stability.building import ONE, ZERO, folded, replaced, unknowns
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import added, at_most, equal, joined, less
from proofs.stability.checker.bounds.terms import Term
from proofs.stability.search.bounds.prover import Prover, lemma
from proofs.stability.search.bounds.signs import by_gap, slack


def has_classes(prover: Prover, term: Term) -> bool:
    """Whether it depends on more than one entry of a one-hot label."""
    return (
        bool(prover.setting.problem.classes) and len(unknowns(term) & {*prover.setting.labels}) > 1
    )


def cases_of(prover: Prover, term: Term) -> list[Term]:
    labels = prover.setting.labels
    return [
        folded(replaced(term, {y: ONE if y is own else ZERO for y in labels})) for own in labels
    ]


def _is_one_hot(prover: Prover) -> Step:
    return prover.show(equal(added(prover.setting.labels), 1))


@lemma
def _first_label(prover: Prover) -> Step:
    first, *others = prover.setting.labels
    rest, total = ONE - added(others), _is_one_hot(prover)
    below, above = at_most(first, rest), at_most(rest, first)
    return prover.by(
        "antisymmetry", by_gap(prover, below, (1, total)), by_gap(prover, above, (-1, total))
    )


def by_class(prover: Prover, claim: Term) -> Step:
    """A gap that is affine in the label is the sum of each entry times that class's gap."""
    cases = (by_gap(prover, at_most(0, each)) for each in cases_of(prover, slack(claim)))
    parts = zip(prover.setting.labels, cases, strict=True)
    return by_gap(prover, claim, *parts, using=[_first_label(prover)])


def in_each_class(
    prover: Prover, claim: Term, case: Callable[[int, Sequence[Step]], Step], first: int = 0
) -> Step:
    """`case` gets a class and the value of each entry. Those before `first` are known to be 0."""
    labels, total = prover.setting.labels, _is_one_hot(prover)
    zeros = [prover.show(equal(y, 0)) for y in labels[:first]]
    if first == len(labels):
        absurd = by_gap(prover, less(0, 0), (-1, total), using=zeros)
        return prover.by("contradiction", absurd, P=claim)

    def is_this_one() -> Step:
        known = [*zeros, prover.show(equal(labels[first], 1))]
        for y in labels[first + 1 :]:
            below = by_gap(prover, at_most(y, 0), (1, total), using=known)
            known.append(prover.by("antisymmetry", below))
        return case(first, known)

    cases = prover.show(joined("or", (equal(labels[first], each) for each in (0, 1))))
    return prover.by(
        "either", cases, lambda: in_each_class(prover, claim, case, first + 1), is_this_one
    )
