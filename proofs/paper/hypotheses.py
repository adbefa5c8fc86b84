"""Everything that the theorems assume, to be read beside the paper's Sections 2 and 4.

Each statement holds for all values of its variables. The paper's w¹ and w² are u and v here, and
its new sample (b', z) is (y, z). Nothing is assumed of an empty data set or of labels outside Y.
"""

from collections.abc import Callable
from functools import cache

from proofs.kernel import Hypothesis
from proofs.paper.arrays import (
    A,
    a,
    append,
    append_row,
    below,
    columns,
    exchange,
    i,
    j,
    length,
    nought,
    p,
    pad,
    pad_columns,
    permutation,
    permute,
    permute_columns,
    prediction,
    q,
    replace_column,
    rows,
    z,
)
from proofs.paper.definitions import (
    ALGORITHM,
    GROUP_ALGORITHM,
    INTERCEPT_ALGORITHM,
    Algorithm,
    Loss,
    any_loss,
    data_set,
    in_Y,
    loss,
    regression,
    some_optimum_identifies,
)
from proofs.scripts import And, Implies, Term, Theorem, assume, lemmas


def compared(L: Algorithm, u: Term, v: Term) -> Term:
    """u ⪯ v on the data set (b, A), where both have a weight for each feature."""
    fits = And(data_set(L.b, A), length(u) == columns(A), length(v) == columns(A))
    return And(fits, L.order(L.b, A, u, v))


def unused_column(L: Algorithm) -> Term:
    """Assumption 1(i): a column that neither vector uses may be replaced by any other."""
    b, u, v, zero = L.b, L.u, L.v, nought(L.u.sort.element)
    unused = And(below(j, columns(A)), u[j] == zero, v[j] == zero, length(a) == rows(A))
    return Implies(And(compared(L, u, v), unused), L.order(b, replace_column(A, j, a), u, v))


def perfect_row(L: Algorithm) -> Term:
    """Assumption 1(ii): adding a sample that v predicts perfectly does v no harm."""
    b, y, u, v = L.b, L.y, L.u, L.v
    perfect = And(length(z) == columns(A), in_Y(y), y == prediction(z, v))
    return Implies(And(compared(L, u, v), perfect), L.order(append(b, y), append_row(A, z), u, v))


def zero_feature(L: Algorithm) -> Term:
    """Assumption 1(iii): adding a feature that is all zeros keeps the order."""
    b, u, v = L.b, L.u, L.v
    return Implies(compared(L, u, v), L.order(b, pad_columns(A, 1), pad(u, 1), pad(v, 1)))


def feature_symmetry(L: Algorithm) -> Term:
    """Assumption 1(iv): permuting the features keeps the order."""
    b, u, v = L.b, L.u, L.v
    permuted = L.order(b, permute_columns(A, p), permute(u, p), permute(v, p))
    return Implies(And(compared(L, u, v), permutation(p, q, columns(A))), permuted)


def better_row(L: Algorithm, f: Loss) -> Term:
    """Assumption 2(ii): adding a sample that v predicts at least as well as u does v no harm."""
    b, y, u, v = L.b, L.y, L.u, L.v
    better = And(length(z) == columns(A), in_Y(y), loss(f, v, y, z) <= loss(f, u, y, z))
    return Implies(And(compared(L, u, v), better), L.order(append(b, y), append_row(A, z), u, v))


def irf(L: Algorithm) -> Term:
    """Definition 3: on every data set, some optimum identifies the redundant features."""
    return Implies(data_set(L.b, A), some_optimum_identifies(L, L.b, A))


def transitive(L: Algorithm) -> Term:
    """The paper's "partial order" is read as a preorder, which is transitive."""
    b, u, v, w = L.b, L.u, L.v, L.w
    return Implies(And(compared(L, u, v), compared(L, v, w)), L.order(b, A, u, w))


def reflexive(L: Algorithm) -> Term:
    return Implies(And(data_set(L.b, A), length(L.u) == columns(A)), L.order(L.b, A, L.u, L.u))


def symmetric_loss(L: Algorithm, f: Loss) -> Term:
    """Condition (a): exchanging two of the products does not change the loss."""
    y, v = L.y, L.v
    return Implies(
        And(below(i, length(v)), below(j, length(v))), f(y, v) == f(y, exchange(v, i, j))
    )


def dummy_feature(L: Algorithm, f: Loss) -> Term:
    """Condition (b): one more product, equal to 0, does not change the loss."""
    y, v = L.y, L.v
    return Implies(length(v) >= 1, f(y, v) == f(y, pad(v, 1)))


STATEMENTS: dict[str, Callable[..., Term]] = {
    "1i": unused_column,
    "1ii": perfect_row,
    "1iii": zero_feature,
    "1iv": feature_symmetry,
    "2ii": better_row,
    "irf": irf,
    "transitive": transitive,
    "reflexive": reflexive,
    "loss-a": symmetric_loss,
    "loss-b": dummy_feature,
}


@cache
def hypothesis(name: str, L: Algorithm, /, *f: Loss) -> Theorem:
    """Assume one of the statements. Those about a loss take it as a third argument."""
    statement = STATEMENTS[name](L, *f)
    lemmas.describe(statement, lemmas.summary(STATEMENTS[name]))
    assumed = assume(name, statement, for_all=[each() for each in statement.variables])
    if L in (ALGORITHM, GROUP_ALGORITHM, INTERCEPT_ALGORITHM) and set(f) <= {any_loss, regression}:
        lemmas.papers_hypotheses.extend(assumed.hypotheses)
    return assumed


def is_the_papers(candidate: Hypothesis) -> bool:
    return lemmas.is_the_papers(candidate)
