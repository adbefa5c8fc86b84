"""Assumption 1(ii) alone keeps β from falling as n grows, whether or not the algorithm is sparse.

Every weight vector predicts the sample (0, 0) perfectly, so adding it to both data sets keeps
both optima.
"""

from proofs.paper.arrays import append, append_row, delete, delete_row, m, n, nought, zeros
from proofs.paper.definitions import ALGORITHM, Algorithm, Space, Z, bound, in_Y, regression, stable
from proofs.paper.samples import (
    appending_stays_in_the_space,
    deleting_commutes_with_appending,
    perfect_row_keeps_optima,
)
from proofs.paper.sums import zero_row_is_predicted
from proofs.scripts import And, Implies, Theorem, instance, prove, theorem, witnesses


@theorem
def beta_monotone(L: Algorithm = ALGORITHM, space: Space = Z) -> Theorem:
    """With 1(ii) alone, β does not fall as n grows."""
    zero, width = nought(L.y.sort), space.copies * m
    origin = zeros(width)
    later, now = (stable(L, regression, space, bound, size, m) for size in (n + 1, n))
    b, A, i, u, v, y, x = witnesses(now)
    keeps = perfect_row_keeps_optima(L).at(y=zero, z=origin)
    return prove(
        Implies(And(later, n >= 2, in_Y(zero), space.has(origin, m)), now),
        by=[
            [zero_row_is_predicted(L).at(w=each, m=width) for each in (u, v)],
            keeps.at(b=b, A=A, w=u),
            keeps.at(b=delete(b, i), A=delete_row(A, i), w=v),
            deleting_commutes_with_appending(L).at(b=b, A=A, i=i, y=zero, z=origin),
            appending_stays_in_the_space(L, space).at(b=b, A=A, y=zero, z=origin),
            instance(later, append(b, zero), append_row(A, origin), i, u, v, y, x),
        ],
    )
