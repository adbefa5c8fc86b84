"""What it is for two vectors to use few features. Only `needs_transitive` has to count."""

from collections.abc import Callable

from proofs.paper.arrays import (
    INDICES,
    below,
    i,
    j,
    k,
    length,
    m,
    n,
    p,
    pad,
    permutation,
    permute,
    q,
)
from proofs.paper.definitions import ALGORITHM
from proofs.paper.examples import filled
from proofs.scripts import (
    REAL,
    And,
    Array,
    Exists,
    ForAll,
    If,
    Implies,
    Not,
    Or,
    Term,
    Theorem,
    definition,
    induction,
    instance,
    lemma,
    prove,
    term,
    unfold,
    variables,
    witnesses,
)

(s,) = variables("s", INDICES)
u, v = ALGORITHM.u, ALGORITHM.v


def _own_seats(s: Term, seats: Term, seated: Callable[[Term], Term]) -> ForAll:
    apart = And(below(s[i], seats), Implies(s[i] == s[j], i == j))
    return ForAll([i, j], Implies(And(seated(i), seated(j)), apart))


@definition()
def seats_all(s: Term, n: Term, k: Term) -> ForAll:
    """s maps 0, ..., n − 1 one-to-one into 0, ..., k − 1."""
    return _own_seats(s, k, lambda index: below(index, n))


@definition()
def seats_used(s: Term, u: Term, v: Term, m: Term) -> ForAll:
    """s maps the features that u or v uses one-to-one into 0, ..., m − 1."""
    return _own_seats(s, m, lambda j: And(below(j, length(u)), Or(u[j] != 0, v[j] != 0)))


@definition("{0} and {1} together use at most {2} features")
def use_at_most(u: Term, v: Term, m: Term) -> Exists:
    return Exists([s], seats_used(s, u, v, m))


@definition()
def too_few_seats(k: Term) -> ForAll:
    return ForAll([s], Not(seats_all(s, k + 1, k)))


@definition()
def without_last_seat(s: Term, k: Term) -> Array:
    """Whoever had seat k takes that of k + 1, who leaves."""
    return Array(INDICES, [k + 1], [j], If(s[j] == k, s[k + 1], s[j]))


@definition()
def in_order(n: Term) -> Array:
    return Array(INDICES, [n], [j], j)


@definition()
def composed(s: Term, p: Term, n: Term) -> Array:
    return Array(INDICES, [n], [j], s[p[j]])


@lemma
def pigeonhole() -> Theorem:
    """k + 1 things do not fit one each into k seats."""
    (first,), (larger,) = witnesses(too_few_seats(0)), witnesses(too_few_seats(k + 1))
    smaller = without_last_seat(larger, k)
    places = [*witnesses(seats_all(smaller, k + 1, k)), k + 1]
    return induction(
        too_few_seats(k),
        k,
        base=[instance(seats_all(first, term(0) + 1, 0), 0, 0)],
        step=[
            instance(too_few_seats(k), smaller),
            [instance(seats_all(larger, k + 2, k + 1), i, j) for i in places for j in places],
        ],
    )


@lemma
def short_vectors_use_few() -> Theorem:
    """Vectors of m entries use at most m features."""
    few, seats = use_at_most(u, v, m), in_order(m)
    return prove(
        Implies(length(u) == m, few), by=[instance(few, seats), unfold(seats_used(seats, u, v, m))]
    )


@lemma
def full_vectors_use_many() -> Theorem:
    """A vector of more than m entries, none of them 0, uses more than m features."""
    (c,) = variables("c", REAL)
    few = use_at_most(filled(n, c), v, m)
    (seats,) = witnesses(few)
    places = witnesses(seats_all(seats, m + 1, m))
    return prove(
        Implies(And(c != 0, m >= 0, n > m), Not(few)),
        by=[
            pigeonhole().at(k=m),
            instance(too_few_seats(m), seats),
            instance(seats_used(seats, filled(n, c), v, m), *places),
        ],
    )


@lemma
def padding_uses_no_more() -> Theorem:
    """A zero feature is not used."""
    before, after = use_at_most(u, v, m), use_at_most(pad(u, 1), pad(v, 1), m)
    (seats,) = witnesses(before)
    places = witnesses(seats_used(seats, pad(u, 1), pad(v, 1), m))
    return prove(
        Implies(And(length(u) == length(v), before), after),
        by=[instance(after, seats), instance(seats_used(seats, u, v, m), *places)],
    )


@lemma
def permuting_uses_no_more() -> Theorem:
    """Each feature takes its seat along."""
    moved = permute(u, p), permute(v, p)
    before, after, valid = use_at_most(u, v, m), use_at_most(*moved, m), permutation(p, q, n)
    (seats,) = witnesses(before)
    places = witnesses(seats_used(composed(seats, p, n), *moved, m))
    return prove(
        Implies(And(length(u) == n, length(v) == n, valid, before), after),
        by=[
            instance(after, composed(seats, p, n)),
            instance(seats_used(seats, u, v, m), *(p[each] for each in places)),
            [instance(valid, each) for each in places],
        ],
    )
