"""With a strict form of 1(ii), no way of breaking ties is stable.

Add the row (z, 0) to (A, A), once labelled 0 and once z·w. Every optimum then fits its row, and
what the solver returned on (A, A) misses one of the two labels by at least |z·w|/2.
"""

from functools import cache

from proofs.paper.arrays import (
    VECTOR,
    A,
    append,
    append_row,
    below,
    columns,
    delete,
    delete_row,
    dot,
    doubled,
    i,
    length,
    m,
    n,
    nought,
    pad,
    row,
    shift,
    z,
)
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    any_witness,
    bound,
    data_set,
    in_Y,
    loss,
    regression,
    sample,
)
from proofs.paper.hypotheses import compared
from proofs.paper.samples import (
    appending_stays_in_the_space,
    deleting_undoes_appending,
    doubling_stays_in_the_space,
    probe_is_in_the_space,
)
from proofs.paper.sums import loss_of_first_half, loss_of_second_half, zero_has_no_error
from proofs.paper.symmetry import both_halves_are_optimal
from proofs.scripts import (
    REAL,
    And,
    ForAll,
    Implies,
    Not,
    Term,
    Theorem,
    Unknown,
    assume,
    definition,
    equal,
    instance,
    lemma,
    lemmas,
    prove,
    theorem,
)

L = ALGORITHM


def strictly_better_row(L: Algorithm) -> Term:
    """If u ⪯ v, and v fits a new sample exactly while u does not, then v ⪯ u fails afterwards."""
    b, y, u, v = L.b, L.y, L.u, L.v
    only_v_fits = And(length(z) == columns(A), in_Y(y), y == dot(z, v), y != dot(z, u))
    afterwards = L.order(append(b, y), append_row(A, z), v, u)
    return Implies(And(compared(L, u, v), only_v_fits), Not(afterwards))


@cache
def _strictness() -> Theorem:
    statement = strictly_better_row(L)
    lemmas.describe(statement, lemmas.summary(strictly_better_row))
    assumed = assume("strict 1(ii)", statement, for_all=[L.b, A, L.u, L.v, L.y, z])
    lemmas.compatible_hypotheses.extend(assumed.hypotheses)  # `consistent-strict` shows it
    return assumed


@definition()
def output(b: Term, A: Term) -> Unknown:
    """The weights that a solver returns."""
    return Unknown(VECTOR)


@definition("output is always optimal")
def returns_optima() -> ForAll:
    """The solver may break ties in any way."""
    return ForAll([L.b, A], Implies(data_set(L.b, A), L.optimal(L.b, A, output(L.b, A))))


@definition("β_output[{1}, Ẑ[{2}]] ≤ {0}", bound=REAL)
def output_is_stable(bound: Term, n: Term, m: Term) -> ForAll:
    """Definition 1 for the solver's own output, and tested at the removed sample only."""
    b = L.b
    kept, removed = output(b, A), output(delete(b, i), delete_row(A, i))
    before, after = (loss(regression, each, b[i], row(A, i)) for each in (kept, removed))
    situation = And(sample(Z_HAT, b, A, n, m), below(i, n))
    return ForAll([b, A, i], Implies(situation, abs(before - after) <= bound))


@lemma
def every_optimum_fits() -> Theorem:
    """If an optimum w fits a new sample, so does every optimum u once it is added."""
    b, y, u, w = L.b, L.y, L.u, L.w
    before, after = L.optimal(b, A, w), L.optimal(append(b, y), append_row(A, z), u)
    fits = And(length(z) == columns(A), in_Y(y), y == dot(z, w))
    return prove(
        Implies(And(before, after, fits), y == dot(z, u)),
        by=[instance(before, u), instance(after, w), _strictness().at(v=w)],
    )


@lemma
def stable_output_nearly_fits() -> Theorem:
    """If an optimum fits a new sample, a stable solver is within its bound of that beforehand."""
    b, y, w = L.b, L.y, L.w
    labels, matrix = append(b, y), append_row(A, z)
    is_stable = output_is_stable(bound, n + 1, m)
    data = And(sample(Z_HAT, b, A, n, m), L.optimal(b, A, w))
    fits = And(in_Y(y), Z_HAT.has(z, m), y == dot(z, w))
    error = abs(y - dot(z, output(b, A)))
    return prove(
        Implies(And(returns_optima(), is_stable, data, fits), error <= bound),
        by=[
            appending_stays_in_the_space(L, Z_HAT),
            deleting_undoes_appending(L),
            equal(row(matrix, n), z),
            instance(returns_optima(), labels, matrix),
            every_optimum_fits().at(u=output(labels, matrix)),
            instance(is_stable, labels, matrix, n),
        ],
    )


@theorem
def any_solver() -> Theorem:
    """With strict 1(ii), however a solver breaks ties, 2β at n + 1 samples is at least |z·w|."""
    w, zero, probe, predicted = L.w, nought(REAL), pad(z, m), dot(z, L.w)
    is_stable = And(returns_optima(), output_is_stable(bound, n + 1, m))
    nearly_fits = stable_output_nearly_fits().at(A=doubled(A), z=probe)
    return prove(
        Implies(And(is_stable, any_witness(L, zero), in_Y(predicted)), abs(predicted) <= 2 * bound),
        by=[
            both_halves_are_optimal(L),
            doubling_stays_in_the_space(L),
            probe_is_in_the_space(),
            # (w, 0) fits the label z·w, and (0, w) the label 0.
            loss_of_first_half(L, regression).at(y=predicted),
            nearly_fits.at(w=pad(w, m), y=predicted),
            loss_of_second_half(L, regression).at(y=zero),
            zero_has_no_error(L),
            nearly_fits.at(w=shift(w), y=zero),
        ],
    )
