"""The hypotheses can all be met, with an optimum that is not 0: the theorems are not vacuous."""

from dataclasses import replace

from proofs.kernel import TRUE
from proofs.paper.arrays import A, below, columns, dot, j, length, nought
from proofs.paper.definitions import (
    ALGORITHM,
    GROUP_ALGORITHM,
    INTERCEPT_ALGORITHM,
    Algorithm,
    data_set,
)
from proofs.paper.examples import (
    first_unit,
    first_unit_picks_the_first_weight,
    meets_hypotheses,
    optimum,
)
from proofs.scripts import (
    And,
    Array,
    ForAll,
    Implies,
    Not,
    Or,
    Term,
    Theorem,
    definition,
    lemma,
    prove,
    theorem,
)
from proofs.scripts.tactics import all_of, generalise


@definition()
def in_unit_box(w: Term) -> ForAll:
    return ForAll([j], Implies(below(j, length(w)), abs(w[j]) <= 1))


def prefer_the_unit_box(b: Term, A: Term, u: Term, v: Term) -> Term:
    return Or(in_unit_box(v), Not(in_unit_box(u)))


def all_tie(b: Term, A: Term, u: Term, v: Term) -> Term:
    return TRUE


@definition()
def zero_weights(L: Algorithm, m: Term) -> Array:
    sort = L.w.sort
    return Array(sort, [m], [j], nought(sort.element), [0] * len(sort.tags))


@lemma
def ties_meet_the_hypotheses(general: Algorithm) -> Theorem:
    """The order in which all weights tie meets every hypothesis, and every w is optimal."""
    L = replace(general, order=all_tie)
    hypotheses = meets_hypotheses(L, zero_weights(L, columns(A)))
    return all_of([*hypotheses, optimum(L, L.w, provided=length(L.w) == columns(A))])


@theorem
def consistent() -> Theorem:
    """The order "prefer the unit box" meets every hypothesis, and has an optimum that is not 0."""
    L = replace(ALGORITHM, order=prefer_the_unit_box)
    e1 = first_unit(columns(A))
    optimal = optimum(L, e1)
    useful = prove(
        Implies(data_set(L.b, A), And(L.optimal(L.b, A, e1), abs(dot(e1, e1)) == 1)),
        by=[optimal, first_unit_picks_the_first_weight().at(m=columns(A), w=e1)],
    )
    return all_of([*meets_hypotheses(L, e1), useful])


@theorem
def consistent_variants() -> Theorem:
    """With several tasks or an intercept, the order in which all weights tie meets them too."""
    return all_of(
        generalise(ties_meet_the_hypotheses(general), f"every hypothesis holds {setting}")
        for general, setting in (
            (GROUP_ALGORITHM, "with several tasks"),
            (INTERCEPT_ALGORITHM, "with an intercept"),
        )
    )
