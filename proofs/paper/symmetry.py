"""On (A, A), an optimum can be moved into either half. This gives the paper's equation (2)."""

from proofs.kernel import TRUE, Sort
from proofs.paper.arrays import (
    INDICES,
    A,
    column,
    columns,
    delete,
    delete_row,
    doubled,
    j,
    length,
    nought,
    pad,
    part,
    permutation,
    permute,
    permute_columns,
    rows,
    shift,
)
from proofs.paper.definitions import (
    ALGORITHM,
    Algorithm,
    data_set,
    identifies,
    some_optimum_identifies,
)
from proofs.paper.duplication import doubling_keeps_the_order
from proofs.paper.hypotheses import hypothesis
from proofs.paper.samples import deleting_keeps_labels
from proofs.scripts import (
    BOOL,
    And,
    Array,
    If,
    Implies,
    Term,
    Theorem,
    definition,
    difference,
    equal,
    instance,
    lemma,
    prove,
    unfold,
    variables,
    witnesses,
)

SUBSET = Sort("Subset", BOOL)
(S,) = variables("S", SUBSET)


@definition()
def twin_swap(S: Term) -> Array:
    """The permutation of 2m features that exchanges j and j + m for each j in S."""
    m = length(S)
    image = If(j < m, If(S[j], j + m, j), If(S[j - m], j - m, j))
    return Array(INDICES, [2 * m], [j], image)


@definition()
def every_feature(m: Term) -> Array:
    return Array(SUBSET, [m], [j], TRUE)


@definition()
def used_in_second_half(w: Term, m: Term) -> Array:
    return Array(SUBSET, [m], [j], w[j + m] != nought(w.sort.element))


def sparse_optimum(L: Algorithm, b: Term, A: Term) -> Term:
    """The optimum that IRF supplies."""
    return witnesses(some_optimum_identifies(L, b, A))[0]


def _gathering(L: Algorithm, b: Term, A: Term) -> tuple[Term, Term]:
    w = sparse_optimum(L, b, doubled(A))
    return w, used_in_second_half(w, columns(A))


@definition("w′({0}, {1})", opaque=True)
def gathered(L: Algorithm, b: Term, A: Term) -> Term:
    """The paper's w′: IRF's optimum on (A, A), with each weight moved to the first twin."""
    w, moved = _gathering(L, b, A)
    return part(permute(w, twin_swap(moved)), 0, columns(A))


@lemma
def twin_swap_is_a_permutation() -> Theorem:
    """A swap of twins is its own inverse."""
    return prove(permutation(twin_swap(S), twin_swap(S), 2 * length(S)))


@lemma
def twin_swap_fixes_the_data() -> Theorem:
    """A swap of twins leaves (A, A) as it is."""
    swapped = permute_columns(doubled(A), twin_swap(S))
    return prove(
        Implies(length(S) == columns(A), swapped == doubled(A)), by=[equal(swapped, doubled(A))]
    )


@lemma
def twin_swap_undoes_itself(L: Algorithm = ALGORITHM) -> Theorem:
    """Swapping twice gives u back."""
    u, swap = L.u, twin_swap(S)
    twice = permute(permute(u, swap), swap)
    return prove(Implies(length(u) == 2 * length(S), twice == u), by=[equal(twice, u)])


@lemma
def twin_swap_keeps_optima(L: Algorithm = ALGORITHM) -> Theorem:
    """An optimum on (A, A) is still one after a swap of twins."""
    b, w, swap = L.b, L.w, twin_swap(S)
    before, after = L.optimal(b, doubled(A), w), L.optimal(b, doubled(A), permute(w, swap))
    (rival,) = witnesses(after)
    return prove(
        Implies(And(before, length(S) == columns(A)), after),
        by=[
            instance(before, permute(rival, swap)),
            hypothesis("1iv", L).at(A=doubled(A), u=permute(rival, swap), v=w, p=swap, q=swap),
            twin_swap_is_a_permutation(),
            twin_swap_fixes_the_data(),
            twin_swap_undoes_itself(L).at(u=rival),
        ],
    )


@lemma
def sparse_weights_gather(L: Algorithm = ALGORITHM) -> Theorem:
    """If w identifies the redundant features of (A, A), one swap empties its second half."""
    w, m = L.w, columns(A)
    moved = permute(w, twin_swap(used_in_second_half(w, m)))
    first_half = pad(part(moved, 0, m), m)
    (place,) = difference(moved, first_half)
    sparse = identifies(doubled(A), w)
    return prove(
        Implies(And(sparse, length(w) == 2 * m), moved == first_half),
        by=[
            equal(moved, first_half),
            instance(sparse, place - m, place),
            equal(column(doubled(A), place - m), column(doubled(A), place)),
        ],
    )


@lemma
def some_optimum_is_in_the_first_half(L: Algorithm = ALGORITHM) -> Theorem:
    """(w′, 0) is optimal on (A, A)."""
    b, m = L.b, columns(A)
    w, moved = _gathering(L, b, A)
    found = gathered(L, b, A)
    return prove(
        Implies(data_set(b, A), And(length(found) == m, L.optimal(b, doubled(A), pad(found, m)))),
        by=[
            hypothesis("irf", L).at(A=doubled(A)),
            twin_swap_keeps_optima(L).at(w=w, S=moved),
            sparse_weights_gather(L).at(w=w),
            unfold(found),
        ],
    )


@lemma
def first_half_is_optimal(L: Algorithm = ALGORITHM) -> Theorem:
    """If w is optimal on A, then (w, 0) is optimal on (A, A)."""
    b, w, m, found = L.b, L.w, columns(A), gathered(L, L.b, A)
    given, wanted = L.optimal(b, A, w), L.optimal(b, doubled(A), pad(w, m))
    (rival,) = witnesses(wanted)
    return prove(
        Implies(given, wanted),
        by=[
            some_optimum_is_in_the_first_half(L),
            instance(L.optimal(b, doubled(A), pad(found, m)), rival),  # rival ⪯ (w′, 0)
            instance(given, found),  # w′ ⪯ w
            doubling_keeps_the_order(L).at(u=found, v=w),  # (w′, 0) ⪯ (w, 0)
            hypothesis("transitive", L).at(A=doubled(A), u=rival, v=pad(found, m), w=pad(w, m)),
        ],
    )


@lemma
def halves_may_be_exchanged(L: Algorithm = ALGORITHM) -> Theorem:
    """If (w, 0) is optimal on (A, A), so is (0, w)."""
    b, w, m = L.b, L.w, columns(A)
    return prove(
        Implies(L.optimal(b, doubled(A), pad(w, m)), L.optimal(b, doubled(A), shift(w))),
        by=[
            twin_swap_keeps_optima(L).at(w=pad(w, m), S=every_feature(m)),
            equal(permute(pad(w, m), twin_swap(every_feature(m))), shift(w)),
        ],
    )


@lemma
def both_halves_are_optimal(L: Algorithm = ALGORITHM) -> Theorem:
    """If w is optimal on A, then (w, 0) and (0, w) are optimal on (A, A)."""
    b, w = L.b, L.w
    halves = [L.optimal(b, doubled(A), half) for half in (pad(w, columns(A)), shift(w))]
    return prove(
        Implies(L.optimal(b, A, w), And(*halves)),
        by=[first_half_is_optimal(L), halves_may_be_exchanged(L)],
    )


@lemma
def second_half_survives_deletion(L: Algorithm = ALGORITHM) -> Theorem:
    """Without the first row of (A, A), some (0, w′) is optimal. No row is added, so no (ii)."""
    b, fewer, smaller = L.b, delete(L.b, 0), delete_row(A, 0)
    found = gathered(L, fewer, smaller)
    optimal = L.optimal(fewer, delete_row(doubled(A), 0), shift(found))
    return prove(
        Implies(And(data_set(b, A), rows(A) >= 2), And(length(found) == columns(A), optimal)),
        by=[
            deleting_keeps_labels(L).at(i=0),
            some_optimum_is_in_the_first_half(L).at(b=fewer, A=smaller),
            halves_may_be_exchanged(L).at(b=fewer, A=smaller, w=found),
            equal(delete_row(doubled(A), 0), doubled(smaller)),
        ],
    )
