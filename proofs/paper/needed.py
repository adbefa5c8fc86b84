"""1(iii), 1(iv), IRF and transitivity are each needed.

Each order here is defined at all sizes and meets every other hypothesis. Its β is 0 at every n,
yet an optimum has the error 1 at the test point (0, e₁). So Theorems 1 and 2 and their sharp
forms all fail for it, on any sample space with e₁ ∈ X.
"""

from dataclasses import replace

from proofs.paper.arrays import A, below, columns, j, length, zeros
from proofs.paper.counting import (
    full_vectors_use_many,
    padding_uses_no_more,
    permuting_uses_no_more,
    short_vectors_use_few,
    use_at_most,
)
from proofs.paper.definitions import ALGORITHM
from proofs.paper.examples import (
    breaks_the_bound,
    filled,
    first_unit,
    is_zero,
    meets_hypotheses,
    only_optimum,
    optimum,
)
from proofs.scripts import (
    INT,
    And,
    ForAll,
    If,
    Implies,
    Not,
    Or,
    Term,
    Theorem,
    constants,
    definition,
    prove,
    theorem,
    witnesses,
)
from proofs.scripts.tactics import all_of

(width,) = constants("m", INT)  # the number of features at which the bound fails: any


@definition("{0} is the first unit vector")
def is_first_unit(w: Term) -> ForAll:
    return ForAll([j], Implies(below(j, length(w)), w[j] == If(j == 0, 1, 0)))


@definition()
def keeps_ones(u: Term, v: Term) -> ForAll:
    return ForAll([j], Implies(And(below(j, length(u)), u[j] == 1), v[j] == 1))


@theorem
def needs_1iii() -> Theorem:
    """Without 1(iii) the bound fails, at every m: all tie up to m features, and beyond, 0 wins."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(columns(A) <= width, Not(is_zero(u)), is_zero(v))

    L, e1, zero = replace(ALGORITHM, order=order), first_unit(width), zeros(columns(A))
    optimal, unique = optimum(L, e1, columns(A) == width), only_optimum(L, width, zero, [zero])
    hypotheses = meets_hypotheses(L, zero, but="1iii")
    return all_of([*hypotheses, breaks_the_bound(L, width, e1, optimal, unique)])


@theorem
def needs_1iv() -> Theorem:
    """Without 1(iv) the bound fails, at every m: e₁ wins, and all else ties."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(is_first_unit(v), Not(is_first_unit(u)))

    L, e1 = replace(ALGORITHM, order=order), first_unit(columns(A))
    optimal, unique = optimum(L, e1), only_optimum(L, width, e1, [e1])
    hypotheses = meets_hypotheses(L, e1, but="1iv")
    return all_of([*hypotheses, breaks_the_bound(L, width, e1, optimal, unique)])


@theorem
def needs_irf() -> Theorem:
    """Without IRF the bound fails, at every m: u ⪯ v if v has a 1 wherever u has."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return keeps_ones(u, v)

    L, ones = replace(ALGORITHM, order=order), filled(columns(A), 1)
    optimal, unique = optimum(L, ones), only_optimum(L, width, ones, [ones])
    hypotheses = meets_hypotheses(L, None, but="irf")
    return all_of([*hypotheses, breaks_the_bound(L, width, ones, optimal, unique)])


@theorem
def needs_transitive() -> Theorem:
    """Without transitivity the bound fails: u ⪯ v if u = v, v = 0, or they use ≤ m features."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(u == v, is_zero(v), use_at_most(u, v, width))

    L, e1, zero = replace(ALGORITHM, order=order), first_unit(width), zeros(columns(A))
    (rival,) = witnesses(L.optimal(L.b, A, e1))
    few = short_vectors_use_few().at(u=rival, v=e1, m=width)
    optimal = optimum(L, e1, columns(A) == width, few)
    # An optimum may equal one of these two rivals, but not both.
    rivals = [filled(columns(A), value) for value in (1, 2)]
    many = [full_vectors_use_many().at(c=c, v=L.w, m=width, n=columns(A)) for c in (1, 2)]
    differ = prove(Implies(columns(A) >= 1, rivals[0][0] != rivals[1][0]))
    unique = only_optimum(L, width, zero, rivals, differ, *many)
    kept = [padding_uses_no_more().at(m=width), permuting_uses_no_more().at(m=width, n=columns(A))]
    hypotheses = meets_hypotheses(L, zero, but="transitive", by=kept)
    return all_of([*hypotheses, breaks_the_bound(L, width, e1, optimal, unique)])
