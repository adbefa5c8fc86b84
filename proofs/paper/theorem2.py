"""Theorem 2: the same for any loss. With the row (z, 0), condition (a) is not needed."""

from proofs.paper.arrays import A, append, append_row, columns, doubled, length, m, n, pad, shift, z
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    Loss,
    any_loss,
    any_witness,
    bound,
    excess_loss,
    in_Y,
    loss,
    stable,
)
from proofs.paper.hypotheses import hypothesis
from proofs.paper.samples import (
    appending_keeps_labels,
    appending_stays_in_the_space,
    deleting_undoes_appending,
    doubling_stays_in_the_space,
    probe_is_in_the_space,
)
from proofs.paper.sums import loss_of_first_half, loss_of_second_half
from proofs.paper.symmetry import both_halves_are_optimal, sparse_optimum
from proofs.scripts import And, Implies, Or, Theorem, instance, lemma, prove, theorem, witnesses


@lemma
def some_optimum_does_as_well(L: Algorithm, f: Loss) -> Theorem:
    """The paper's (6): after adding (y, z), w is still optimal, or an optimum loses less there."""
    b, y, w = L.b, L.y, L.w
    labels, matrix = append(b, y), append_row(A, z)
    other = sparse_optimum(L, labels, matrix)  # the paper's w², which IRF supplies
    before, after = L.optimal(b, A, w), L.optimal(labels, matrix, w)
    other_wins = And(L.optimal(labels, matrix, other), loss(f, other, y, z) < loss(f, w, y, z))
    (rival,) = witnesses(after)
    return prove(
        Implies(And(before, in_Y(y), length(z) == columns(A)), Or(after, other_wins)),
        by=[
            appending_keeps_labels(L),
            hypothesis("irf", L).at(b=labels, A=matrix),
            instance(before, other),
            hypothesis("2ii", L, f).at(u=other, v=w),
            instance(L.optimal(labels, matrix, other), rival),
            hypothesis("transitive", L).at(b=labels, A=matrix, u=rival, v=other),
        ],
    )


@theorem
def theorem2(L: Algorithm = ALGORITHM, f: Loss = any_loss) -> Theorem:
    """Theorem 2: for any loss, β at n + 1 samples is at least the pseudo maximal error at n."""
    b, y, w = L.b, L.y, L.w
    first, second, probe = pad(w, m), shift(w), pad(z, m)
    labels, matrix = append(b, y), append_row(doubled(A), probe)
    is_stable = stable(L, f, Z_HAT, bound, n + 1, m)
    return prove(
        Implies(And(is_stable, any_witness(L, y)), excess_loss(f, w, y, z) <= bound),
        by=[
            # Without the new sample (w, 0) is optimal. With it, an optimum does as well as (0, w).
            both_halves_are_optimal(L),
            deleting_undoes_appending(L).at(A=doubled(A), z=probe),
            some_optimum_does_as_well(L, f).at(A=doubled(A), w=second, z=probe),
            # The data and the test point lie in the doubled space.
            doubling_stays_in_the_space(L),
            probe_is_in_the_space(),
            appending_stays_in_the_space(L, Z_HAT).at(A=doubled(A), z=probe),
            # At the new sample, (w, 0) loses what w does, and (0, w) what 0 does.
            loss_of_first_half(L, f),
            loss_of_second_half(L, f),
            [
                instance(is_stable, labels, matrix, n, optimum, first, y, probe)
                for optimum in (second, sparse_optimum(L, labels, matrix))
            ],
        ],
    )
