"""The sharp theorem for a candidate (w, c), where no hypothesis touches the intercept c.

Deleting a row may move the intercept, so we compare both (w, 0, c) and (0, w, c) with one optimum
of the reduced data. That costs a factor of 2.
"""

from proofs.paper.arrays import A, delete, delete_row, doubled, m, n, pad, shift, z
from proofs.paper.definitions import (
    INTERCEPT_ALGORITHM,
    Z_HAT,
    any_loss,
    any_witness,
    bound,
    excess_loss,
    stable,
)
from proofs.paper.samples import doubling_stays_in_the_space, probe_is_in_the_space
from proofs.paper.sums import loss_of_first_half, loss_of_second_half
from proofs.paper.symmetry import both_halves_are_optimal, gathered, second_half_survives_deletion
from proofs.scripts import And, Implies, Theorem, instance, prove, theorem


@theorem
def intercept() -> Theorem:
    """With an intercept, which 0·w keeps: 2β at n samples is at least the gap between w and 0·w."""
    L, f = INTERCEPT_ALGORITHM, any_loss
    b, y, w = L.b, L.y, L.w
    other = shift(gathered(L, delete(b, 0), delete_row(A, 0)))
    is_stable = stable(L, f, Z_HAT, bound, n, m)
    gap = abs(excess_loss(f, w, y, z))
    return prove(
        Implies(And(is_stable, n >= 2, any_witness(L, y)), gap <= 2 * bound),
        by=[
            both_halves_are_optimal(L),
            second_half_survives_deletion(L),
            doubling_stays_in_the_space(L),
            probe_is_in_the_space(),
            loss_of_first_half(L, f),
            loss_of_second_half(L, f),
            [
                instance(is_stable, b, doubled(A), 0, half, other, y, pad(z, m))
                for half in (pad(w, m), shift(w))
            ],
        ],
    )
