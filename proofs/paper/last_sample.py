"""The hypotheses of `any-solver` can be met: prefer the weights that fit the last sample."""

from dataclasses import replace

from orders.axioms import TITLES
from proofs.paper.any_solver import strictly_better_row
from proofs.paper.arrays import (
    A,
    a,
    append_row,
    below,
    columns,
    dot,
    i,
    j,
    length,
    p,
    pad,
    pad_columns,
    permutation,
    permute,
    permute_columns,
    products,
    q,
    replace_column,
    row,
    rows,
    times,
    x,
    z,
    zeroed,
    zeros,
)
from proofs.paper.definitions import (
    ALGORITHM,
    data_set,
    identifies,
    regression,
    some_optimum_identifies,
)
from proofs.paper.examples import first_unit, first_unit_picks_the_first_weight
from proofs.paper.hypotheses import STATEMENTS
from proofs.paper.rearranging import sum_follows_an_entry, sum_ignores_the_order, with_entry
from proofs.paper.sums import (
    c,
    product_with_zero,
    sum_ignores_a_zero,
    zero_row_is_predicted,
    zeros_sum_to_zero,
)
from proofs.scripts import (
    And,
    Choice,
    Implies,
    Term,
    Theorem,
    definition,
    difference,
    equal,
    instance,
    lemma,
    prove,
    theorem,
    unfold,
    witnesses,
)
from proofs.scripts.tactics import all_of, generalise


def _last(A: Term) -> Term:
    return row(A, rows(A) - 1)


@definition()
def fits_last_sample(b: Term, A: Term, w: Term) -> Term:
    return b[rows(A) - 1] == dot(_last(A), w)


@definition()
def nonzero_place(x: Term) -> Choice:
    return Choice(j, And(below(j, length(x)), x[j] != 0))


def _prefer_a_fit(b: Term, A: Term, u: Term, v: Term) -> Term:
    return Implies(fits_last_sample(b, A, u), fits_last_sample(b, A, v))


L = replace(ALGORITHM, order=_prefer_a_fit)
b, u, v, w = L.b, L.u, L.v, L.w
_has_rows = And(rows(A) >= 1, length(w) == columns(A))


def _products_are(x: Term, w: Term, expected: Term) -> list[Theorem]:
    (place,) = difference(products(x, w), expected)
    return [equal(products(x, w), expected), product_with_zero().at(c=x[place], y=w[place])]


def _for_both(fact: Theorem) -> list[Theorem]:
    return [fact.at(w=u), fact.at(w=v)]


def _unused_column() -> list[Theorem]:
    changed, expected = _last(replace_column(A, j, a)), products(_last(A), w)
    (place,) = difference(products(changed, w), expected)
    return _for_both(
        prove(
            Implies(And(_has_rows, w[j] == 0), products(changed, w) == expected),
            by=[
                _products_are(changed, w, expected),
                product_with_zero().at(c=_last(A)[place], y=w[place]),
            ],
        )
    )


def _zero_feature() -> list[Theorem]:
    wider, before = _last(pad_columns(A, 1)), products(_last(A), w)
    return _for_both(
        prove(
            Implies(_has_rows, dot(wider, pad(w, 1)) == dot(_last(A), w)),
            by=[_products_are(wider, pad(w, 1), pad(before, 1)), sum_ignores_a_zero().at(v=before)],
        )
    )


def _feature_symmetry() -> list[Theorem]:
    moved, before = _last(permute_columns(A, p)), products(_last(A), w)
    permutes, pair = (
        permutation(p, q, columns(A)),
        (products(moved, permute(w, p)), permute(before, p)),
    )
    return _for_both(
        prove(
            Implies(And(_has_rows, permutes), dot(moved, permute(w, p)) == dot(_last(A), w)),
            by=[
                equal(*pair),
                instance(permutes, *difference(*pair)),
                sum_ignores_the_order().at(v=before),
            ],
        )
    )


@lemma
def one_weight_fits() -> Theorem:
    """Where x has an entry that is not 0, one weight there gives any prediction c."""
    origin, weight = zeros(length(x)), c / x[i]
    single, usable = with_entry(origin, i, weight), And(below(i, length(x)), x[i] != 0)
    undone = prove(Implies(usable, times(x[i], weight) == c), by=[unfold(times(x[i], weight))])
    return prove(
        Implies(usable, dot(x, single) == c),
        by=[
            undone,
            _products_are(x, single, with_entry(zeroed(x), i, c)),
            sum_follows_an_entry().at(v=zeroed(x)),
            zeros_sum_to_zero().at(v=x),
        ],
    )


def _irf() -> list[Theorem]:
    """One weight fits the last sample, unless its features are all 0, and then all weights tie."""
    last, label, origin = _last(A), b[rows(A) - 1], zeros(columns(A))
    place = nonzero_place(last)
    best = with_entry(zeros(length(last)), place, label / last[place])
    optimal = L.optimal(b, A, best)
    (rival,) = witnesses(optimal)
    is_optimal = prove(
        Implies(data_set(b, A), optimal),
        by=[
            one_weight_fits().at(x=last, i=place, c=label),
            equal(last, origin),
            instance(place, *difference(last, origin)),
            [zero_row_is_predicted().at(w=each, m=columns(A)) for each in (rival, best)],
        ],
    )
    return [
        is_optimal,
        unfold(identifies(A, best)),
        instance(some_optimum_identifies(L, b, A), best),
    ]


def _a_unit_optimum() -> Theorem:
    e1 = first_unit(columns(A))
    fitted = And(data_set(b, A), b[rows(A) - 1] == dot(_last(A), e1))
    return prove(
        Implies(fitted, And(L.optimal(b, A, e1), abs(dot(e1, e1)) == 1)),
        by=[first_unit_picks_the_first_weight().at(m=columns(A), w=e1)],
    )


@theorem
def consistent_strict() -> Theorem:
    """The order "fit the last sample" meets strict 1(ii) too, with an optimum that is not 0."""
    new_row = [equal(_last(append_row(A, z)), z)]
    reasons = {
        "1i": _unused_column(),
        "1ii": new_row,
        "1iii": _zero_feature(),
        "1iv": _feature_symmetry(),
        "2ii": new_row,
        "irf": _irf(),
        "transitive": [],
        "reflexive": [],
    }
    met = []
    for name, by in reasons.items():
        statement = STATEMENTS[name](L, regression) if name == "2ii" else STATEMENTS[name](L)
        met.append(generalise(prove(statement, by), TITLES.get(name, name)))
    strict = generalise(prove(strictly_better_row(L), new_row), "strict 1(ii)")
    return all_of([*met, strict, _a_unit_optimum()])
