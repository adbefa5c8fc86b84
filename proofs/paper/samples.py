"""Adding, deleting and doubling samples: the new data lie in the sample space, and optima last."""

from proofs.paper.arrays import (
    A,
    append,
    append_row,
    below,
    columns,
    delete,
    delete_row,
    doubled,
    i,
    length,
    m,
    n,
    pad,
    part,
    prediction,
    row,
    rows,
    z,
    zeros,
)
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    Space,
    Z,
    in_X,
    in_X_twice,
    in_Y,
    labels_in_Y,
    sample,
)
from proofs.paper.hypotheses import hypothesis
from proofs.scripts import And, Implies, Theorem, equal, instance, lemma, prove, witnesses


@lemma
def appending_keeps_labels(L: Algorithm = ALGORITHM) -> Theorem:
    """Labels from Y, and one more from Y, are from Y."""
    b, y = L.b, L.y
    longer = labels_in_Y(append(b, y))
    return prove(
        Implies(And(labels_in_Y(b), in_Y(y)), longer),
        by=[instance(labels_in_Y(b), *witnesses(longer))],
    )


@lemma
def deleting_keeps_labels(L: Algorithm = ALGORITHM) -> Theorem:
    """Labels from Y are still so without label i."""
    shorter = labels_in_Y(delete(L.b, i))
    (place,) = witnesses(shorter)
    return prove(
        Implies(labels_in_Y(L.b), shorter),
        by=[instance(labels_in_Y(L.b), each) for each in (place, place + 1)],
    )


@lemma
def appending_stays_in_the_space(L: Algorithm, space: Space) -> Theorem:
    """n samples from a space, and one more (y, z), are n + 1 samples from it."""
    b, y, taller = L.b, L.y, append_row(A, z)
    before, after = sample(space, b, A, n, m), sample(space, append(b, y), taller, n + 1, m)
    (place,) = witnesses(after)
    return prove(
        Implies(And(before, in_Y(y), space.has(z, m)), after),
        by=[
            appending_keeps_labels(L),
            instance(before, place),
            equal(row(taller, place), row(A, place)),
            equal(row(taller, place), z),
        ],
    )


@lemma
def doubling_stays_in_the_space(L: Algorithm = ALGORITHM) -> Theorem:
    """If (b, A) is in Zⁿ, then (b, (A, A)) is in Ẑⁿ."""
    before, after = sample(Z, L.b, A, n, m), sample(Z_HAT, L.b, doubled(A), n, m)
    (place,) = witnesses(after)
    halves = [part(row(doubled(A), place), start, m) for start in (0, m)]
    return prove(
        Implies(before, after),
        by=[instance(before, place), [equal(half, row(A, place)) for half in halves]],
    )


@lemma
def probe_is_in_the_space() -> Theorem:
    """If z and 0 are in X, then (z, 0) is in X × X."""
    probe = pad(z, m)
    return prove(
        Implies(And(in_X(z, m), in_X(zeros(m), m)), in_X_twice(probe, m)),
        by=[equal(part(probe, 0, m), z), equal(part(probe, m, m), zeros(m))],
    )


@lemma
def deleting_undoes_appending(L: Algorithm = ALGORITHM) -> Theorem:
    """Deleting the sample just added gives (b, A) back."""
    b = L.b
    labels, matrix = delete(append(b, L.y), n), delete_row(append_row(A, z), n)
    return prove(
        Implies(And(length(b) == n, rows(A) == n), And(labels == b, matrix == A)),
        by=[equal(labels, b), equal(matrix, A)],
    )


@lemma
def deleting_commutes_with_appending(L: Algorithm = ALGORITHM) -> Theorem:
    """An older sample i may be deleted before or after a new one is added."""
    b, y = L.b, L.y
    pairs = [
        (delete(append(b, y), i), append(delete(b, i), y)),
        (delete_row(append_row(A, z), i), append_row(delete_row(A, i), z)),
    ]
    return prove(
        Implies(And(length(b) == rows(A), below(i, rows(A))), And(*(x == y for x, y in pairs))),
        by=[equal(*pair) for pair in pairs],
    )


@lemma
def perfect_row_keeps_optima(L: Algorithm = ALGORITHM) -> Theorem:
    """An optimum w is still one after adding a sample (y, z) that it predicts perfectly."""
    b, y, w = L.b, L.y, L.w
    before, after = L.optimal(b, A, w), L.optimal(append(b, y), append_row(A, z), w)
    (rival,) = witnesses(after)
    return prove(
        Implies(And(before, length(z) == columns(A), in_Y(y), y == prediction(z, w)), after),
        by=[
            appending_keeps_labels(L),
            instance(before, rival),
            hypothesis("1ii", L).at(u=rival, v=w),
        ],
    )
