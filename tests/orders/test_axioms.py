"""The moves, against instances written out from the paper's own statements."""

from orders import Comparison, axioms
from orders.samples import identifies_redundant_features, predict

BEFORE = Comparison(X=((1, 2, 3), (4, 5, 6)), y=(7, 8), w1=(1, 0, 0), w2=(2, 0, 3))


def test_1i_replaces_a_column_that_neither_vector_uses():
    after = axioms.replace_unused_column(BEFORE, 1, (-1, -2))
    assert after == BEFORE._replace(X=((1, -1, 3), (4, -2, 6)))
    swapped = BEFORE._replace(w1=BEFORE.w2, w2=BEFORE.w1)
    assert not any(axioms.replace_unused_column(each, 2, (0, 0)) for each in (BEFORE, swapped))


def test_1ii_labels_the_row_by_w2():
    after = axioms.add_perfect_row(BEFORE, (1, 1, 1))
    assert after == BEFORE._replace(X=(*BEFORE.X, (1, 1, 1)), y=(7, 8, 5))
    assert axioms.add_perfect_row(BEFORE, (1, 1, 1), {5}) == after
    assert axioms.add_perfect_row(BEFORE, (1, 1, 1), {1}) is None
    shifted = BEFORE._replace(intercept1=100, intercept2=10)
    assert axioms.add_perfect_row(shifted, (1, 1, 1)).y[-1] == 15


def test_1iii_appends_zeros():
    X = ((1, 2, 3, 0), (4, 5, 6, 0))
    assert axioms.add_zero_feature(BEFORE) == Comparison(X, (7, 8), (1, 0, 0, 0), (2, 0, 3, 0))


def test_1iv_moves_columns_and_weights_together():
    expected = Comparison(((3, 1, 2), (6, 4, 5)), (7, 8), (0, 1, 0), (3, 2, 0))
    assert axioms.permute_features(BEFORE, [2, 0, 1]) == expected


def test_2ii_needs_w2_to_lose_no_more():
    def add(label, before=BEFORE):  # w1 predicts 1 and w2 predicts 5
        return axioms.add_favourable_row(before, (1, 1, 1), label, lambda y, p: abs(y - p))

    assert add(3) == BEFORE._replace(X=(*BEFORE.X, (1, 1, 1)), y=(7, 8, 3))
    assert add(4) and add(2) is None
    assert add(4, BEFORE._replace(intercept1=3, intercept2=0)) is None
    assert add(2, BEFORE._replace(intercept1=0, intercept2=-3))


def test_with_tasks_a_weight_is_a_row():
    before = Comparison(((1, 2),), ((0, 0),), ((0, 0), (0, 0)), ((0, 1), (0, 0)), (0, 0), (5, 6))
    assert axioms.replace_unused_column(before, 0, (9,)) is None
    assert axioms.add_zero_feature(before).w2 == ((0, 1), (0, 0), (0, 0))
    assert predict((3, 1), before.w2, before.intercept2) == (5, 9)
    assert axioms.add_perfect_row(before, (3, 1), {5}) is None


def test_definition_3():
    X = ((1, 2, 1), (0, 0, 0))
    assert identifies_redundant_features(X, (1, 1, 0)) and identifies_redundant_features(
        X, (0, 1, 1)
    )
    assert not identifies_redundant_features(X, (1, 0, -1))
    assert identifies_redundant_features(((1, 1), (0, 2)), (1, 1))
