"""Theorem 1: an algorithm that satisfies Assumption 1 and is IRF is not stable.

The paper adds the row (0, z). We add its mirror image (z, 0), and so exchange the roles of
(w, 0) and (0, w). Then the loss only has to ignore zeros at the end, which is condition (b).
"""

from proofs.paper.arrays import (
    A,
    append,
    append_row,
    dot,
    doubled,
    m,
    magnitude,
    n,
    nought,
    pad,
    shift,
    z,
)
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    any_witness,
    bound,
    regression,
    stable,
)
from proofs.paper.samples import (
    appending_stays_in_the_space,
    deleting_undoes_appending,
    doubling_stays_in_the_space,
    perfect_row_keeps_optima,
    probe_is_in_the_space,
)
from proofs.paper.sums import (
    halves_miss_each_other,
    loss_of_first_half,
    loss_of_second_half,
    zero_has_no_error,
    zeros_sum_to_zero,
)
from proofs.paper.symmetry import both_halves_are_optimal
from proofs.scripts import And, Implies, Theorem, instance, prove, theorem


@theorem
def theorem1(L: Algorithm = ALGORITHM) -> Theorem:
    """Theorem 1: β at n + 1 samples is at least the pseudo maximal error at n."""
    b, w, zero = L.b, L.w, nought(L.y.sort)
    first, second, probe = pad(w, m), shift(w), pad(z, m)
    labels, matrix = append(b, zero), append_row(doubled(A), probe)
    is_stable = stable(L, regression, Z_HAT, bound, n + 1, m)

    second_stays_optimal = prove(
        Implies(any_witness(L, zero), L.optimal(labels, matrix, second)),
        by=[
            both_halves_are_optimal(L),
            halves_miss_each_other(L),
            zeros_sum_to_zero(L).at(v=second),
            perfect_row_keeps_optima(L).at(A=doubled(A), w=second, y=zero, z=probe),
        ],
    )
    return prove(
        Implies(And(is_stable, any_witness(L, zero)), magnitude(dot(z, w)) <= bound),
        by=[
            # With the new sample (0, w) is optimal, and without it (w, 0).
            second_stays_optimal,
            both_halves_are_optimal(L),
            deleting_undoes_appending(L).at(A=doubled(A), y=zero, z=probe),
            # The data and the test point lie in the doubled space.
            doubling_stays_in_the_space(L),
            probe_is_in_the_space(),
            appending_stays_in_the_space(L, Z_HAT).at(A=doubled(A), y=zero, z=probe),
            # At the new sample, one has the error of w and the other has none.
            loss_of_first_half(L, regression).at(y=zero),
            loss_of_second_half(L, regression).at(y=zero),
            zero_has_no_error(L),
            instance(is_stable, labels, matrix, n, second, first, zero, probe),
        ],
    )
