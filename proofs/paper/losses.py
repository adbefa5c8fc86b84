"""The absolute, ε-insensitive, hinge and 0-1 losses meet conditions (a) and (b)."""

from proofs.paper.arrays import times, total
from proofs.paper.definitions import ALGORITHM, Loss, regression
from proofs.paper.hypotheses import dummy_feature, symmetric_loss
from proofs.paper.sums import sum_ignores_a_zero, sum_ignores_an_exchange
from proofs.scripts import (
    REAL,
    If,
    Term,
    Theorem,
    constants,
    definition,
    lemma,
    prove,
    term,
    theorem,
)
from proofs.scripts.tactics import all_of, generalise

(epsilon,) = constants("ε", REAL)


def _positive_part(value: Term) -> Term:
    return If(value > 0, value, 0)


@definition()
def epsilon_insensitive(y: Term, v: Term) -> Term:
    return _positive_part(abs(y - total(v)) - epsilon)


@definition()
def hinge(y: Term, v: Term) -> Term:
    return _positive_part(1 - times(y, total(v)))


@definition()
def zero_one(y: Term, v: Term) -> Term:
    """The sign of 0 is taken as +1."""
    return term(If(y == If(total(v) >= 0, 1, -1), 0, 1), REAL)


LOSSES = {
    "absolute": regression,
    "ε-insensitive": epsilon_insensitive,
    "hinge": hinge,
    "0-1": zero_one,
}


@lemma
def meets_condition_a(f: Loss) -> Theorem:
    """A loss that sees only the sum of the products is symmetric in them."""
    return prove(symmetric_loss(ALGORITHM, f), by=[sum_ignores_an_exchange()])


@lemma
def meets_condition_b(f: Loss) -> Theorem:
    """A loss that sees only the sum of the products ignores a dummy feature."""
    return prove(dummy_feature(ALGORITHM, f), by=[sum_ignores_a_zero()])


@theorem
def losses() -> Theorem:
    """The absolute, ε-insensitive, hinge and 0-1 losses meet conditions (a) and (b)."""
    return all_of(
        generalise(meets(f), f"{name} meets {condition}")
        for name, f in LOSSES.items()
        for condition, meets in (("(a)", meets_condition_a), ("(b)", meets_condition_b))
    )
