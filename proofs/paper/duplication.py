"""If u ⪯ v on A, then (u, 0) ⪯ (v, 0) on (A, A). The paper does this in two lines."""

from proofs.paper.arrays import (
    MATRIX,
    A,
    column,
    columns,
    doubled,
    i,
    j,
    k,
    pad,
    pad_columns,
    replace_column,
    rows,
)
from proofs.paper.definitions import ALGORITHM, Algorithm
from proofs.paper.hypotheses import compared, hypothesis
from proofs.scripts import (
    And,
    Array,
    If,
    Implies,
    Term,
    Theorem,
    definition,
    equal,
    induction,
    lemma,
    prove,
)


@definition()
def partly_doubled(A: Term, k: Term) -> Array:
    """A, then its first k columns again, then zeros up to twice its width."""
    m = columns(A)
    return Array(MATRIX, [rows(A), 2 * m], [i, j], If(j < m + k, doubled(A)[i, j], 0))


@lemma
def padding_keeps_the_order(L: Algorithm = ALGORITHM) -> Theorem:
    """If u ⪯ v on A, then (u, 0) ⪯ (v, 0) on (A, 0), for any number k of zero features."""
    b, u, v = L.b, L.u, L.v
    wider = pad_columns(A, k)
    return induction(
        Implies(compared(L, u, v), L.order(b, wider, pad(u, k), pad(v, k))),
        k,
        base=[equal(pad_columns(A, 0), A), equal(pad(u, 0), u), equal(pad(v, 0), v)],
        step=[
            hypothesis("1iii", L).at(A=wider, u=pad(u, k), v=pad(v, k)),
            equal(pad_columns(wider, 1), pad_columns(A, k + 1)),
            [equal(pad(pad(each, k), 1), pad(each, k + 1)) for each in (u, v)],
        ],
    )


@lemma
def filling_keeps_the_order(L: Algorithm = ALGORITHM) -> Theorem:
    """The first k of the zero columns may then be filled with those of A."""
    b, m = L.b, columns(A)
    u, v = pad(L.u, m), pad(L.v, m)
    filled = partly_doubled(A, k)
    return induction(
        Implies(And(compared(L, L.u, L.v), k <= m), L.order(b, filled, u, v)),
        k,
        base=[padding_keeps_the_order(L).at(k=m), equal(partly_doubled(A, 0), pad_columns(A, m))],
        step=[
            hypothesis("1i", L).at(A=filled, u=u, v=v, j=m + k, a=column(A, k)),
            equal(replace_column(filled, m + k, column(A, k)), partly_doubled(A, k + 1)),
        ],
    )


@lemma
def doubling_keeps_the_order(L: Algorithm = ALGORITHM) -> Theorem:
    """If u ⪯ v on A, then (u, 0) ⪯ (v, 0) on (A, A)."""
    b, u, v, m = L.b, L.u, L.v, columns(A)
    return prove(
        Implies(compared(L, u, v), L.order(b, doubled(A), pad(u, m), pad(v, m))),
        by=[filling_keeps_the_order(L).at(k=m), equal(partly_doubled(A, m), doubled(A))],
    )
