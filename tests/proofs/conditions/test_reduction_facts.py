"""Each rule for a reduction says exactly what is written out here."""

from itertools import product

import pytest
import z3
from z3 import And, If, Implies, Or

from orders import Objective
from orders.objective import problem_of
from proofs.symbolic.reductions import Reductions, length, without_sorting
from proofs.symbolic.terms import Cell, Theory, larger, numeral
from tests.proofs.conditions.entailment import follows, known, same

FIRST, LAST = Cell("first"), Cell("last")


class Axis:
    """f and g vary along the block, and a and b do not."""

    def __init__(self):
        self.theory = Theory()
        self.size, self.a, self.b = (self.theory.variable(name) for name in ("size", "a", "b"))
        self.block = Cell("block", self.size)
        self.f, self.g = (self.theory.variable(name, [self.block]) for name in "fg")
        self.given = []
        self.rules = Reductions(self.theory, lambda _, claim: follows(claim, *self.given))

    def sum(self, body):
        return self.rules.total([(self.block, body)])

    def max(self, body):
        """The variable that stands for the maximum over the block."""
        top = self.rules.largest([(self.block, body)], numeral(0))
        return z3.simplify(z3.substitute(top, (self.size, numeral(1))))

    def assert_lemmas(self, lemmas, *expected):
        found = list(lemmas)
        assert len(found) == len(expected)
        for lemma, (premise, fact) in zip(found, expected, strict=True):
            assert same(lemma.premise, Implies(self.size >= 1, premise))
            assert same(lemma.fact, Implies(self.size >= 1, fact))


@pytest.fixture
def x():
    return Axis()


def test_a_sum_splits_and_is_zero_when_empty(x):
    assert same(x.rules.total([(x.block, x.f), (FIRST, x.a)]), x.sum(x.f) + x.a)
    assert same(known(x.theory), Or(x.size >= 1, x.sum(x.f) == 0))
    assert same(x.sum(x.a), x.size * x.a)
    assert not same(x.sum(x.f), x.sum(x.g)) and not same(x.sum(x.f), x.max(x.f))


def test_a_maximum_splits_and_skips_an_empty_block(x):
    top = x.max(x.f)
    assert same(known(x.theory), Implies(x.size >= 1, top >= x.f))
    assert same(x.max(x.a), x.a)
    assert same(x.rules.largest([(x.block, x.f)], x.b), If(x.size >= 1, top, x.b))
    with_single = x.rules.largest([(x.block, x.f), (FIRST, x.a)], x.b)
    assert same(with_single, If(x.size >= 1, larger(top, x.a), x.a))
    two_blocks = x.rules.largest([(x.block, x.f), (Cell("other", numeral(2)), x.a)], x.b)
    assert same(two_blocks, with_single)


def test_an_inner_sum_still_varies_along_the_other_block(x):
    rows = Cell("rows", x.a)
    assert x.theory.blocks(x.sum(x.f * x.theory.variable("h", [rows]))) == {rows}


def test_everywhere_is_not_just_at_the_stand_in(x):
    claim = x.rules.everywhere([(x.block, x.f > 0), (FIRST, x.a > 0)])
    facts = known(x.theory)
    assert follows(And(x.a > 0, Implies(x.size >= 1, x.f > 0)), claim, facts)
    assert follows(claim, x.size == 0, x.a > 0)
    assert not follows(claim, x.f > 0, x.a > 0, facts)
    # Where every entry passes, the largest failure is 0.
    (lemma,) = x.rules.sign_lemmas()
    assert same(lemma.premise, Implies(x.size >= 1, x.f > 0))
    assert follows(claim, lemma.fact, x.a > 0)


def test_sign_lemmas(x):
    total, top = x.sum(x.f), x.max(x.g)
    x.assert_lemmas(
        x.rules.sign_lemmas(),
        (x.f >= 0, And(total >= 0, total >= x.f)),
        (x.f <= 0, And(total <= 0, total <= x.f)),
        (x.g <= 0, top <= 0),
    )


@pytest.mark.parametrize("kind", [Axis.sum, Axis.max])
def test_reductions_of_one_kind_are_monotone(x, kind):
    of_f, of_g = kind(x, x.f), kind(x, x.g)
    expected = (x.f <= x.g, of_f <= of_g), (x.g <= x.f, of_g <= of_f)
    x.assert_lemmas(x.rules.comparison_lemmas(), *expected)


def test_a_maximum_is_bounded_by_a_sum_only_entry_by_entry(x):
    total, top = x.sum(x.f), x.max(x.g)
    x.assert_lemmas(x.rules.comparison_lemmas(), (x.g <= total, top <= total))


def test_different_blocks_are_never_compared(x):
    rows = Cell("rows", x.a)
    x.sum(x.f), x.max(x.f)
    x.rules.total([(rows, x.theory.variable("h", [rows]))])
    assert len(list(x.rules.comparison_lemmas())) == 1


def test_only_sums_are_linear_and_only_in_fixed_factors(x):
    bodies = [x.f + x.g, x.a * x.f, x.f * x.g, x.f, x.g]
    added, scaled, multiplied, of_f, of_g = sums = [*map(x.sum, bodies)]
    x.max(x.f + x.g), x.max(x.a * x.f)
    before = known(x.theory)
    x.rules.add_linearity()
    assert same(known(x.theory), And(before, added == of_f + of_g, scaled == x.a * of_f))
    assert not any(multiplied.eq(other) for other in sums[:2])


def test_diff_shortens_an_axis_to_no_less_than_nothing(x):
    cells = (x.block, FIRST)
    assert same(length(cells), x.size + 1)
    assert x.rules.shortened(cells, 0) == cells and x.rules.shortened((FIRST, LAST), 1) == (LAST,)
    for removed in (1, 2):
        (gaps,) = x.rules.shortened(cells, removed)
        assert same(gaps.size, larger(x.size + 1 - removed, numeral(0)))


def test_a_difference_is_the_entry_less_the_one_before(x):
    entries = [(FIRST, x.a), (Cell("middle"), x.b), (LAST, x.size)]
    assert same(x.rules.difference(entries, LAST), x.size - x.b)
    (gaps,) = x.rules.shortened((x.block,), 1)
    of_f, of_g = (x.rules.difference([(x.block, body)], gaps) for body in (x.f, x.g))
    assert not same(of_f, of_g) and x.theory.blocks(of_f) == {gaps}


def test_single_entries_are_sorted_exactly(x):
    for values in product(range(3), repeat=3):
        found = x.rules.descending([(Cell("single"), numeral(v)) for v in values], False)
        assert [z3.simplify(each).as_fraction() for each in found] == sorted(values, reverse=True)


@pytest.mark.parametrize(("ends_axis", "is_smallest"), list(product([True, False], repeat=2)))
def test_an_entry_stays_last_only_if_it_is_last_and_smallest(x, ends_axis, is_smallest):
    x.given = [x.a <= x.f if is_smallest else x.a >= x.f]
    *_, last = x.rules.descending([(x.block, x.f), (LAST, x.a)], ends_axis)
    assert same(last, x.a) == (ends_axis and is_smallest)


def test_only_the_last_single_is_known_to_stand_after_the_block(x):
    x.given = [x.a <= x.b, x.b <= x.f]
    _, other, last = x.rules.descending([(x.block, x.f), (FIRST, x.b), (LAST, x.a)], True)
    assert same(last, x.a) and not same(other, x.b)


def test_a_block_never_stays_last(x):
    x.given = [x.f <= x.a]
    assert not same(x.rules.descending([(FIRST, x.a), (x.block, x.f)], True)[-1], x.f)


def test_sorting_depends_on_every_entry_but_not_on_their_order(x):
    def sorted_block(body, first, last):
        return x.rules.descending([(x.block, body), (FIRST, first), (LAST, last)], False)[0]

    plain = sorted_block(x.f, x.a, x.b)
    assert plain.eq(sorted_block(x.f, x.b, x.a))
    assert not plain.eq(sorted_block(x.g, x.a, x.b)) and not plain.eq(sorted_block(x.f, x.a, x.a))


def test_sorted_entries_keep_a_shared_sign(x):
    inner, single = x.rules.descending([(x.block, x.f), (LAST, x.a)], False)
    cases = product([(x.size >= 1, inner), (True, single)], [1, -1])
    for lemma, ((is_there, value), sign) in zip(x.rules.sign_lemmas(), cases, strict=True):
        assert same(lemma.premise, And(Implies(x.size >= 1, sign * x.f >= 0), sign * x.a >= 0))
        assert same(lemma.fact, Implies(is_there, sign * value >= 0))


def test_an_appended_entry_adds_one_difference_from_the_last_entry(x):
    (gaps,) = x.rules.shortened((x.block,), 1)
    entries = [(x.block, x.f), (LAST, x.a)]
    assert x.rules.appended_difference(entries, gaps).eq(x.rules.difference(entries[:1], gaps))
    assert same(x.rules.appended_difference([(x.block, x.b), (LAST, x.a)], LAST), x.a - x.b)
    last = x.a - x.rules.appended_difference(entries, LAST)
    assert follows(known(x.theory)) and not same(last, x.f)
    x.assert_lemmas(x.rules.sign_lemmas(), (x.f >= 0, last >= 0), (x.f <= 0, last <= 0))


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("sum(abs(descending(w))*sum(j*w))", "sum(abs(w)*sum(j*w))"),
        ("max(exp(descending(X@w)))", "max(exp(X@w))"),
        ("sum(descending(w)*j)", None),
        ("sum(descending(w)*w)", None),
        ("sum(descending(w)*descending(abs(w)))", None),
        ("sum(diff(descending(w)))", None),
        ("sum(diff(w))", None),
        ("sum(X.T@(X@descending(w)))", None),
    ],
)
def test_sorting_is_dropped_only_where_order_cannot_matter(formula, plain):
    tree, expected = (problem_of(Objective(text)).cost for text in (formula, plain or formula))
    assert without_sorting(tree) is expected
