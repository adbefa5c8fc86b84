"""1(iii), 1(iv), IRF and transitivity are each needed.

Each order here is defined at all sizes and meets every other hypothesis. Its β is 0 at every n,
yet an optimum has the error 1 at the test point (0, e₁). So Theorems 1 and 2 and their sharp
forms all fail for it, on any sample space with e₁ ∈ X.
"""

from dataclasses import replace

from proofs.paper.arrays import A, below, columns, i, j, length, zeros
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
    term,
    theorem,
)
from proofs.scripts.tactics import all_of

(width,) = constants("m", INT)  # the number of features at which the bound fails: any


@definition("{0} = e₁")
def is_first_unit(w: Term) -> ForAll:
    return ForAll([j], Implies(below(j, length(w)), w[j] == If(j == 0, 1, 0)))


@definition()
def keeps_ones(u: Term, v: Term) -> ForAll:
    return ForAll([j], Implies(And(below(j, length(u)), u[j] == 1), v[j] == 1))


@definition()
def share_one_feature(u: Term, v: Term) -> ForAll:
    """u and v together use at most one feature."""
    used = [And(below(each, length(u)), Or(u[each] != 0, v[each] != 0)) for each in (i, j)]
    return ForAll([i, j], Implies(And(*used), i == j))


@theorem
def needs_1iii() -> Theorem:
    """Without 1(iii) the bound fails, at every m: all tie up to m features, and beyond, 0 wins."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(columns(A) <= width, Not(is_zero(u)), is_zero(v))

    L, e1, zero = replace(ALGORITHM, order=order), first_unit(width), zeros(columns(A))
    optimal, unique = optimum(L, e1, columns(A) == width), only_optimum(L, width, zero, [zero])
    hypotheses = meets_hypotheses(L, optimum(L, zero), but="1iii")
    return all_of([*hypotheses, breaks_the_bound(L, width, e1, optimal, unique)])


@theorem
def needs_1iv() -> Theorem:
    """Without 1(iv) the bound fails, at every m: e₁ wins, and all else ties."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(is_first_unit(v), Not(is_first_unit(u)))

    L, e1 = replace(ALGORITHM, order=order), first_unit(columns(A))
    optimal, unique = optimum(L, e1), only_optimum(L, width, e1, [e1])
    hypotheses = meets_hypotheses(L, optimal, but="1iv")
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
    """Without transitivity it fails at m = 1: u ⪯ v if u = v, v = 0, or they use one feature."""

    def order(b: Term, A: Term, u: Term, v: Term) -> Term:
        return Or(u == v, is_zero(v), share_one_feature(u, v))

    L, one = replace(ALGORITHM, order=order), term(1)
    e1, zero = first_unit(one), zeros(columns(A))
    optimal = optimum(L, e1, columns(A) == one)
    unique = only_optimum(L, one, zero, [filled(columns(A), value) for value in (1, 2)])
    hypotheses = meets_hypotheses(L, optimum(L, zero), but="transitive")
    return all_of([*hypotheses, breaks_the_bound(L, one, e1, optimal, unique)])
