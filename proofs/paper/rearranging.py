"""What changing one entry, or the order of all of them, does to a sum."""

from proofs.paper.arrays import (
    VECTOR,
    below,
    i,
    j,
    k,
    length,
    p,
    partial_sum,
    permutation,
    permute,
    q,
    total,
    zeroed,
)
from proofs.paper.definitions import ALGORITHM
from proofs.paper.sums import c, zeros_sum_to_zero
from proofs.scripts import (
    REAL,
    And,
    Array,
    If,
    Implies,
    Term,
    Theorem,
    definition,
    difference,
    equal,
    induction,
    instance,
    lemma,
    prove,
    unfold,
)

v = ALGORITHM.v


@definition(c=REAL)
def with_entry(v: Term, i: Term, c: Term) -> Array:
    """v, with c as entry i."""
    return Array(VECTOR, [length(v)], [j], If(j == i, c, v[j]))


@definition()
def first_moved(v: Term, q: Term, k: Term) -> Array:
    """The entries of v that q moves to the first k places, with zeros for the others."""
    return Array(VECTOR, [length(v)], [j], If(q[j] < k, v[j], 0))


@lemma
def sum_follows_an_entry() -> Theorem:
    """Changing one entry changes Σv by as much."""
    other, inside = with_entry(v, i, c), below(i, length(v))
    gained = If(i < k, c - v[i], 0)
    so_far = induction(
        Implies(And(inside, k <= length(v)), partial_sum(other, k) == partial_sum(v, k) + gained),
        k,
        base=[unfold(partial_sum(each, 0)) for each in (v, other)],
        step=[unfold(partial_sum(each, k + 1)) for each in (v, other)],
    )
    return prove(Implies(inside, total(other) == total(v) + c - v[i]), by=[so_far.at(k=length(v))])


@lemma
def sum_ignores_the_order() -> Theorem:
    """Permuting the entries does not change Σv."""
    permutes, moved = permutation(p, q, length(v)), permute(v, p)

    def same(first: Term, second: Term) -> list[Theorem]:
        return [equal(first, second), instance(permutes, *difference(first, second))]

    reached = first_moved(v, q, k)
    so_far = induction(
        Implies(And(permutes, k <= length(v)), partial_sum(moved, k) == total(reached)),
        k,
        base=[
            unfold(partial_sum(moved, 0)),
            same(first_moved(v, q, 0), zeroed(v)),
            zeros_sum_to_zero(),
        ],
        step=[
            unfold(partial_sum(moved, k + 1)),
            instance(permutes, k),
            same(first_moved(v, q, k + 1), with_entry(reached, p[k], v[p[k]])),
            sum_follows_an_entry().at(v=reached, i=p[k], c=v[p[k]]),
        ],
    )
    return prove(
        Implies(permutes, total(moved) == total(v)),
        by=[so_far.at(k=length(v)), same(first_moved(v, q, length(v)), v)],
    )
