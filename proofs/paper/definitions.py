"""The paper's Definitions 1 to 4, and the algorithms that its theorems speak of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from proofs.kernel import Sort
from proofs.paper.arrays import (
    TASK_ROWS,
    VECTOR,
    WITH_INTERCEPT,
    A,
    below,
    column,
    columns,
    delete,
    delete_row,
    distance,
    i,
    j,
    length,
    m,
    n,
    nought,
    part,
    products,
    row,
    rows,
    total,
    x,
    z,
    zeroed,
    zeros,
)
from proofs.scripts import (
    BOOL,
    REAL,
    And,
    Exists,
    ForAll,
    Implies,
    Or,
    Term,
    Unknown,
    definition,
    variables,
)

Loss = Callable[[Term, Term], Term]
(bound,) = variables("bound", REAL)


# The sample spaces. Y and X are arbitrary sets.


@definition("{0} ∈ Y")
def in_Y(y: Term) -> Unknown:
    return Unknown(BOOL)


@definition()
def X(x: Term) -> Unknown:
    return Unknown(BOOL)


@definition("{0} ∈ X[{1}]")
def in_X(x: Term, m: Term) -> Term:
    return And(length(x) == m, X(x))


@definition("{0} ∈ (X×X)[{1}]")
def in_X_twice(x: Term, m: Term) -> Term:
    return And(length(x) == 2 * m, X(part(x, 0, m)), X(part(x, m, m)))


class Space(NamedTuple):
    name: str
    copies: int
    has: Callable[[Term, Term], Term]


Z = Space("Z", 1, in_X)  # Y × X
Z_HAT = Space("Ẑ", 2, in_X_twice)  # Y × X × X


@definition()
def labels_in_Y(b: Term) -> ForAll:
    return ForAll([i], Implies(below(i, length(b)), in_Y(b[i])))


@definition("({0}, {1}) is a data set")
def data_set(b: Term, A: Term) -> Term:
    """At least one sample and one feature, and a label from Y for each sample."""
    return And(rows(A) >= 1, columns(A) >= 1, length(b) == rows(A), labels_in_Y(b))


@definition(lambda space: f"({{0}}, {{1}}) ∈ {space.name}[{{3}}]^{{2}}")
def sample(space: Space, b: Term, A: Term, n: Term, m: Term) -> ForAll:
    """n samples from the space, where X has m features."""
    sizes = And(data_set(b, A), rows(A) == n, columns(A) == space.copies * m)
    return ForAll([i], Implies(below(i, n), space.has(row(A, i), m)), besides=sizes)


# Algorithms


@definition("{2} ⪯[{0}, {1}] {3}")
def any_order(b: Term, A: Term, u: Term, v: Term) -> Unknown:
    return Unknown(BOOL)


@definition("{2} ∈ L({0}, {1})")
def greatest(L: Algorithm, b: Term, A: Term, w: Term) -> ForAll:
    """A "best" solution is one that is liked at least as well as any other."""
    beats = Implies(length(L.u) == columns(A), L.order(b, A, L.u, w))
    return ForAll([L.u], beats, besides=And(data_set(b, A), length(w) == columns(A)))


@dataclass(frozen=True, eq=False)
class Algorithm:
    """`order(b, A, u, v)` is u ⪯ v on (b, A). The rest are variables of the right sorts."""

    b: Term  # labels
    y: Term  # one label
    u: Term  # weights, like v and w
    v: Term
    w: Term
    order: Callable[[Term, Term, Term, Term], Term] = any_order
    solutions: Callable[..., Term] = greatest

    def optimal(self, b: Term, A: Term, w: Term) -> Term:
        return self.solutions(self, b, A, w)


def _any_algorithm(labels: Sort, weights: Sort) -> Algorithm:
    (b,) = variables("b", labels)
    (y,), (u, v, w) = variables("y", b[0].sort), variables("u v w", weights)
    return Algorithm(b, y, u, v, w)


ALGORITHM = _any_algorithm(VECTOR, VECTOR)
GROUP_ALGORITHM = _any_algorithm(TASK_ROWS, TASK_ROWS)
INTERCEPT_ALGORITHM = _any_algorithm(VECTOR, WITH_INTERCEPT)


# Losses: l(w, (y, x)) = f(y, x₁w₁, ..., xₘwₘ). With an intercept, f sees that too.


@definition("f({0}, {1})")
def any_loss(y: Term, v: Term) -> Unknown:
    return Unknown(REAL)


@definition()
def regression(y: Term, v: Term) -> Term:
    """|y − x·w|, or with several tasks the Euclidean norm."""
    return distance(y, total(v))


@definition("l({0}, ({1}, {2}))")
def loss(f: Loss, w: Term, y: Term, x: Term) -> Term:
    return f(y, products(x, w))


def excess_loss(f: Loss, w: Term, y: Term, x: Term) -> Term:
    return loss(f, w, y, x) - loss(f, zeroed(w), y, x)


# Definitions 1 to 4. Each "max" is a supremum, so we define what it is to be an upper bound.


@definition(lambda L, f, space: f"β[{{1}}, {space.name}[{{2}}]] ≤ {{0}}", bound=REAL)
def stable(L: Algorithm, f: Loss, space: Space, bound: Term, n: Term, m: Term) -> ForAll:
    """Definition 1, for every optimum u with sample i and every optimum v without it."""
    b, y, u, v = L.b, L.y, L.u, L.v
    situation = And(
        sample(space, b, A, n, m),
        below(i, n),
        L.optimal(b, A, u),
        L.optimal(delete(b, i), delete_row(A, i), v),
        in_Y(y),
        space.has(x, m),
    )
    change = abs(loss(f, u, y, x) - loss(f, v, y, x))
    return ForAll([b, A, i, u, v, y, x], Implies(situation, change <= bound))


@definition("PME[{1}, Z[{2}]] ≤ {0}", bound=REAL)
def pme_at_most(L: Algorithm, bound: Term, n: Term, m: Term) -> ForAll:
    """Definition 2."""
    b, w = L.b, L.w
    situation = And(sample(Z, b, A, n, m), L.optimal(b, A, w), in_X(z, m))
    error = loss(regression, w, nought(L.y.sort), z)
    return ForAll([b, A, w, z], Implies(situation, error <= bound))


@definition("{1} identifies the redundant features of {0}")
def identifies(A: Term, w: Term) -> ForAll:
    """Definition 3, for one vector."""
    twins = And(below(i, columns(A)), below(j, columns(A)), i != j, column(A, i) == column(A, j))
    zero = nought(w.sort.element)
    return ForAll([i, j], Implies(twins, Or(w[i] == zero, w[j] == zero)))


@definition("some w ∈ L({0}, {1}) identifies the redundant features")
def some_optimum_identifies(L: Algorithm, b: Term, A: Term) -> Exists:
    """Definition 3, for one data set."""
    return Exists([L.w], And(L.optimal(b, A, L.w), identifies(A, L.w)))


@definition("PME[{1}, Z[{2}]] ≤ {0}", bound=REAL)
def general_pme_at_most(L: Algorithm, f: Loss, bound: Term, n: Term, m: Term) -> ForAll:
    """Definition 4."""
    b, y, w = L.b, L.y, L.w
    situation = And(sample(Z, b, A, n, m), L.optimal(b, A, w), in_Y(y), in_X(z, m))
    return ForAll([b, A, w, y, z], Implies(situation, excess_loss(f, w, y, z) <= bound))


def any_witness(L: Algorithm, y: Term) -> Term:
    """The theorems' premise: 0 ∈ X, n samples with an optimum w, and a test point (y, z)."""
    data = And(sample(Z, L.b, A, n, m), L.optimal(L.b, A, L.w))
    return And(data, in_Y(y), in_X(z, m), in_X(zeros(m), m))
