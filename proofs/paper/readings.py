"""Why the paper is read as it is: three other readings make Theorem 1 false or empty."""

from dataclasses import replace

from proofs.paper.arrays import A, columns, doubled, length, pad, shift, zeroed, zeros
from proofs.paper.consistent import all_tie
from proofs.paper.definitions import ALGORITHM, Algorithm, data_set
from proofs.paper.examples import (
    breaks_the_bound,
    first_unit,
    is_zero,
    meets_hypotheses,
    only_optimum,
    optimum,
)
from proofs.paper.hypotheses import compared
from proofs.paper.needed import width
from proofs.paper.symmetry import both_halves_are_optimal
from proofs.scripts import (
    And,
    ForAll,
    Implies,
    Or,
    Term,
    Theorem,
    assume,
    definition,
    difference,
    equal,
    instance,
    prove,
    theorem,
)
from proofs.scripts.tactics import all_of


@definition("{2} is maximal on ({0}, {1})")
def maximal(L: Algorithm, b: Term, A: Term, w: Term) -> ForAll:
    """Nothing is strictly better than w."""
    u = L.u
    no_better = Implies(And(length(u) == columns(A), L.order(b, A, w, u)), L.order(b, A, u, w))
    return ForAll([u], no_better, besides=And(data_set(b, A), length(w) == columns(A)))


@definition("{2} is the output on ({0}, {1})")
def always_first_unit(L: Algorithm, b: Term, A: Term, w: Term) -> ForAll:
    """w is a greatest element, and of those it is e₁."""
    beats = Implies(length(L.u) == columns(A), L.order(b, A, L.u, w))
    return ForAll([L.u], beats, besides=And(data_set(b, A), w == first_unit(columns(A))))


@theorem
def not_for_maximal() -> Theorem:
    """If "best" means maximal, the bound fails: u ⪯ v if u = v, or v = 0 beyond m features."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(u == v, And(columns(A) > width, is_zero(v)))

    L = replace(ALGORITHM, order=order, solutions=maximal)
    e1, zero = first_unit(width), zeros(columns(A))
    optimal, unique = optimum(L, e1, columns(A) == width), only_optimum(L, width, zero, [zero])
    hypotheses = meets_hypotheses(L, zero)
    return all_of([*hypotheses, breaks_the_bound(L, width, e1, optimal, unique)])


@theorem
def not_for_one_output() -> Theorem:
    """If β is of one fixed output, the bound fails: all weights tie, and the output is e₁."""
    L = replace(ALGORITHM, order=all_tie, solutions=always_first_unit)
    e1 = first_unit(columns(A))
    optimal, unique = optimum(L, e1), only_optimum(L, width, e1, [])
    hypotheses = meets_hypotheses(L, e1)
    return all_of([*hypotheses, breaks_the_bound(L, width, e1, optimal, unique)])


@theorem
def antisymmetry() -> Theorem:
    """If the order is antisymmetric, every optimum is 0, and the theorems say nothing."""
    L = ALGORITHM
    b, u, v, w = L.b, L.u, L.v, L.w
    both_ways = And(compared(L, u, v), compared(L, v, u))
    antisymmetric = assume("antisymmetric", Implies(both_ways, u == v), for_all=[b, A, u, v])
    first, second = pad(w, columns(A)), shift(w)
    (place,) = difference(w, zeroed(w))
    return prove(
        Implies(L.optimal(b, A, w), w == zeroed(w)),
        by=[
            both_halves_are_optimal(L),
            instance(L.optimal(b, doubled(A), first), second),
            instance(L.optimal(b, doubled(A), second), first),
            antisymmetric.at(A=doubled(A), u=first, v=second),
            prove(Implies(first == second, first[place] == second[place])),
            equal(w, zeroed(w)),
        ],
    )
