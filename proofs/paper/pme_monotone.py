"""The pseudo maximal error does not fall as n grows.

The paper repeats the worst sample, which can move the optimum. A sample with z = 0 cannot.
"""

from proofs.paper.arrays import A, append, append_row, columns, m, n, nought, zeroed, zeros
from proofs.paper.definitions import (
    ALGORITHM,
    Algorithm,
    Loss,
    Z,
    any_loss,
    bound,
    general_pme_at_most,
    in_X,
    in_Y,
    pme_at_most,
)
from proofs.paper.hypotheses import hypothesis
from proofs.paper.samples import (
    appending_keeps_labels,
    appending_stays_in_the_space,
    perfect_row_keeps_optima,
)
from proofs.paper.sums import zero_row_gives_zeros, zero_row_is_predicted
from proofs.scripts import And, Implies, Theorem, equal, instance, lemma, prove, theorem, witnesses


@theorem
def pme_monotone(L: Algorithm = ALGORITHM) -> Theorem:
    """The pseudo maximal error of Definition 2 does not fall as n grows."""
    zero = nought(L.y.sort)
    later, now = pme_at_most(L, bound, n + 1, m), pme_at_most(L, bound, n, m)
    b, A, w, z = witnesses(now)
    return prove(
        Implies(And(later, in_Y(zero), in_X(zeros(m), m)), now),
        by=[
            zero_row_is_predicted(L).at(w=w),
            perfect_row_keeps_optima(L).at(b=b, A=A, w=w, y=zero, z=zeros(m)),
            appending_stays_in_the_space(L, Z).at(b=b, A=A, y=zero, z=zeros(m)),
            instance(later, append(b, zero), append_row(A, zeros(m)), w, z),
        ],
    )


@lemma
def zero_row_keeps_optima(L: Algorithm, f: Loss) -> Theorem:
    """All weights lose the same at (y, 0), so by 2(ii) adding that sample keeps every optimum."""
    b, y, w = L.b, L.y, L.w
    before, after = L.optimal(b, A, w), L.optimal(append(b, y), append_row(A, zeros(m)), w)
    (rival,) = witnesses(after)
    return prove(
        Implies(And(before, columns(A) == m, in_Y(y)), after),
        by=[
            appending_keeps_labels(L),
            instance(before, rival),
            [zero_row_gives_zeros(L).at(w=each) for each in (w, rival)],
            equal(zeroed(w), zeroed(rival)),
            hypothesis("2ii", L, f).at(u=rival, v=w, z=zeros(m)),
        ],
    )


@theorem
def pme_monotone_2ii(L: Algorithm = ALGORITHM, f: Loss = any_loss) -> Theorem:
    """For any loss, the pseudo maximal error of Definition 4 does not fall as n grows."""
    later, now = (general_pme_at_most(L, f, bound, size, m) for size in (n + 1, n))
    b, A, w, y, z = witnesses(now)
    return prove(
        Implies(And(later, in_X(zeros(m), m)), now),
        by=[
            zero_row_keeps_optima(L, f).at(b=b, A=A, w=w, y=y),
            appending_stays_in_the_space(L, Z).at(b=b, A=A, y=y, z=zeros(m)),
            instance(later, append(b, y), append_row(A, zeros(m)), w, y, z),
        ],
    )
