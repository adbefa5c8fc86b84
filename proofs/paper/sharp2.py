"""Theorem 2 without Assumption 2(ii), and at n samples: delete a row instead of adding one."""

from proofs.paper.arrays import A, delete, delete_row, doubled, m, n, pad, shift, z, zeroed
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    Loss,
    any_loss,
    any_witness,
    bound,
    excess_loss,
    stable,
)
from proofs.paper.samples import doubling_stays_in_the_space, probe_is_in_the_space
from proofs.paper.sums import loss_of_first_half, loss_of_second_half
from proofs.paper.symmetry import first_half_is_optimal, gathered, second_half_survives_deletion
from proofs.scripts import And, Implies, Theorem, equal, instance, prove, theorem


@theorem
def sharp2(L: Algorithm = ALGORITHM, f: Loss = any_loss) -> Theorem:
    """For any loss, β at n samples is at least the pseudo maximal error at n, without (ii)."""
    b, y, w = L.b, L.y, L.w
    other = gathered(L, delete(b, 0), delete_row(A, 0))
    is_stable = stable(L, f, Z_HAT, bound, n, m)
    return prove(
        Implies(And(is_stable, n >= 2, any_witness(L, y)), excess_loss(f, w, y, z) <= bound),
        by=[
            # With the first sample (w, 0) is optimal, and without it some (0, w′).
            first_half_is_optimal(L),
            second_half_survives_deletion(L),
            doubling_stays_in_the_space(L),
            probe_is_in_the_space(),
            # At (y, (z, 0)), one loses what w does, and the other what 0 does.
            loss_of_first_half(L, f),
            loss_of_second_half(L, f).at(w=other),
            equal(zeroed(other), zeroed(w)),
            instance(is_stable, b, doubled(A), 0, pad(w, m), shift(other), y, pad(z, m)),
        ],
    )
