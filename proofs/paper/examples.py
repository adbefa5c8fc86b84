"""Tools for concrete orders: showing that one meets the hypotheses, or has a given optimum.

These orders ignore the data, and compare weight vectors entry by entry.
"""

from collections.abc import Sequence

from orders.axioms import TITLES
from proofs.kernel import TRUE
from proofs.kernel.terms import subterms
from proofs.paper.arrays import (
    VECTOR,
    A,
    below,
    columns,
    delete,
    delete_row,
    dot,
    j,
    length,
    m,
    n,
    p,
    pad,
    partial_sum,
    products,
    q,
    times,
)
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    any_loss,
    data_set,
    identifies,
    regression,
    some_optimum_identifies,
    stable,
)
from proofs.paper.hypotheses import STATEMENTS
from proofs.paper.sums import loss_ignores_padding, product_with_zero
from proofs.scripts import (
    INT,
    REAL,
    And,
    Array,
    ForAll,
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
    term,
    unfold,
    witnesses,
)
from proofs.scripts.definitions import is_universal
from proofs.scripts.tactics import generalise

ORDER_HYPOTHESES = ("1i", "1ii", "1iii", "1iv", "2ii", "irf", "transitive", "reflexive")


@definition("e₁")
def first_unit(m: Term) -> Array:
    return Array(VECTOR, [m], [j], If(j == 0, 1, 0))


@definition("({1}, ..., {1})", value=REAL)
def filled(m: Term, value: Term) -> Array:
    return Array(VECTOR, [m], [j], value)


@definition("{0} is all zeros")
def is_zero(w: Term) -> ForAll:
    return ForAll([j], Implies(below(j, length(w)), w[j] == 0))


def entrywise(goal: Term, by: Sequence[Theorem] = (), at: Sequence[Term] = ()) -> Theorem:
    """Prove the goal, using each "for all entries" in sight at each index in sight, and `at`.

    If the goal permutes by p, indices are also taken through p and its inverse q.
    """
    statements = [goal, *(each.statement for each in by)]
    atoms = [each for each in subterms(statements) if _is_about_entries(each)]
    indices = [*at, *(witnesses(atom)[0] for atom in atoms)]
    if p.head in goal.variables:
        indices += [way[index] for index in indices for way in (p, q)]
    return prove(goal, by=[by, [instance(atom, index) for atom in atoms for index in indices]])


def _is_about_entries(atom: Term) -> bool:
    return is_universal(atom) and [each.sort for each in witnesses(atom)] == [INT]


@lemma
def optimum(L: Algorithm, w: Term, provided: Term = TRUE, *by: Theorem) -> Theorem:
    """w is optimal on every data set (b, A) that meets the proviso."""
    optimal = L.optimal(L.b, A, w)
    return entrywise(Implies(And(data_set(L.b, A), provided), optimal), [unfold(optimal), *by])


def meets_hypotheses(
    L: Algorithm, sparse: Term | None, but: str = "", by: Sequence[Theorem] = ()
) -> list[Theorem]:
    """Every hypothesis on the order, but one. `sparse` is the optimum that IRF asks for."""

    def meets(name: str) -> Theorem:
        if name == "2ii":
            return prove(STATEMENTS[name](L, any_loss))  # for every loss at once
        if name != "irf" or sparse is None:
            return entrywise(STATEMENTS[name](L), by)
        exists = instance(some_optimum_identifies(L, L.b, A), sparse)
        return prove(
            STATEMENTS[name](L), [optimum(L, sparse), unfold(identifies(A, sparse)), exists]
        )

    names = [name for name in ORDER_HYPOTHESES if name != but]
    return [generalise(meets(name), TITLES.get(name, name)) for name in names]


@lemma
def first_unit_picks_the_first_weight() -> Theorem:
    """If w starts with 1, the regression error at (0, e₁) is |e₁·w| = 1."""
    L, e1 = ALGORITHM, first_unit(m)
    w, one = L.w, first_unit(1)
    picked, expected = products(e1, w), pad(one, m - 1)
    (place,) = difference(picked, expected)
    same = prove(
        Implies(And(m >= 1, length(w) == m, w[0] == 1), picked == expected),
        by=[
            equal(picked, expected),
            product_with_zero().at(c=e1[place], y=w[place]),
            prove(times(1, term(1, REAL)) == 1, by=[unfold(times(1, term(1, REAL)))]),
        ],
    )
    return prove(
        Implies(And(m >= 1, length(w) == m, w[0] == 1), abs(dot(e1, w)) == 1),
        by=[
            same,
            loss_ignores_padding(L, regression).at(y=0, v=one, k=m - 1),
            [unfold(partial_sum(one, size)) for size in (0, 1)],
        ],
    )


def breaks_the_bound(L: Algorithm, m: Term, w: Term, optimal: Theorem, unique: Theorem) -> Theorem:
    """β = 0 at every n, although w is optimal with m features and |e₁·w| = 1.

    `optimal` shows that w is. `unique` shows that with 2m features there is one optimum, which
    does not depend on the data.
    """
    is_stable = stable(L, regression, Z_HAT, 0, n, m)
    b, matrix, i, u, v, _, _ = witnesses(is_stable)
    never_moves = prove(
        Implies(m >= 1, is_stable),
        by=[
            unique.at(b=b, A=matrix, w=u),
            unique.at(b=delete(b, i), A=delete_row(matrix, i), w=v),
        ],
    )
    error = abs(dot(first_unit(m), w)) == 1
    return prove(
        Implies(
            And(data_set(L.b, A), columns(A) == m), And(is_stable, L.optimal(L.b, A, w), error)
        ),
        by=[never_moves, optimal, first_unit_picks_the_first_weight().at(m=m, w=w)],
    )


def only_optimum(
    L: Algorithm, m: Term, best: Term, rivals: Sequence[Term], *by: Theorem
) -> Theorem:
    """With 2m features, an optimum w is `best`: it could not otherwise stand up to the rivals."""
    optimal = L.optimal(L.b, A, L.w)
    facts = [equal(L.w, best), *(instance(optimal, rival) for rival in rivals), *by]
    goal = Implies(And(optimal, columns(A) == 2 * m), L.w == best)
    return entrywise(goal, by=facts, at=[term(0), *difference(L.w, best)])
