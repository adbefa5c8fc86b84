"""Replay on instances in which every row, column and stated value differs from the others."""

import math
from fractions import Fraction

import pytest

from orders import InputError, Objective, axioms
from orders.falsify.instances import Instance, describe, is_stated_rightly, replay
from orders.formula import reals
from orders.objective import problem_of
from orders.samples import Comparison, read_comparison

BEFORE = read_comparison(
    {"X": [[1, 2, 3], [4, 5, 6]], "y": [7, 8], "w1": [1, 0, 2], "w2": [5, 0, 1]}
)
ROW = tuple(map(Fraction, (2, 9, -1)))
MOVES = {
    "1i": ("sum(w)*(sum(X) - 22)", axioms.replace_unused_column(BEFORE, 1, (10, 11))),
    "1ii": ("sum(w)*(n - 5/2)", axioms.add_perfect_row(BEFORE, ROW)),
    "1iii": ("sum(w)*(m - 7/2)", axioms.add_zero_feature(BEFORE)),
    "1iv": ("sum(w*(j - 2))", axioms.permute_features(BEFORE, [1, 2, 0])),
    "2ii": ("sum(w)*(n - 5/2)", BEFORE._replace(X=(*BEFORE.X, ROW), y=(7, 8, 5))),
}


def described(axiom, **changes):
    formula, after = MOVES[axiom]
    problem = problem_of(Objective(formula))
    return problem, describe(problem, Instance(BEFORE, after._replace(**changes), {}))


@pytest.mark.parametrize("axiom", MOVES)
def test_replay_confirms_what_was_described(axiom):
    problem, saved = described(axiom)
    assert replay(problem, axiom, saved)[0] is True


@pytest.mark.parametrize(
    ("side", "key", "value"),
    [
        ("before", "objective1", "-3/2"),
        ("before", "objective2", "-3"),
        ("after", "objective1", "3/2"),
        ("after", "objective2", "3"),
    ],
)
def test_replay_checks_each_stated_value(side, key, value):
    problem, saved = described("1iii")
    assert saved[side][key] == value
    saved[side][key] = "100"
    assert replay(problem, "1iii", saved) == (False, "a stated objective value is wrong")


@pytest.mark.parametrize(
    ("axiom", "changes"),
    [
        ("1ii", {"y": (7, 8, 15)}),  # what w2 predicts for an old row
        ("1ii", {"X": ((0, 0, 0), BEFORE.X[1], ROW)}),
        ("2ii", {"y": (7, 8, 4)}),  # w1 predicts 0 and w2 predicts 9
        ("1i", {"X": ((1, 10, 3), (4, 11, 7))}),
        ("1iv", {"X": BEFORE.X}),
    ],
)
def test_replay_rejects_a_near_miss(axiom, changes):
    problem, saved = described(axiom, **changes)
    confirmed, detail = replay(problem, axiom, saved)
    assert confirmed is False and "not an instance" in detail


@pytest.mark.parametrize("axiom", MOVES)
@pytest.mark.parametrize(
    "after", [Comparison(((1, 2),) * 2, (7, 8), (1, 0), (5, 0)), BEFORE._replace(X=(ROW,), y=(7,))]
)
def test_replay_rejects_a_smaller_data_set(axiom, after):
    problem, saved = described(axiom, **after._asdict())
    assert replay(problem, axiom, saved)[0] is False


def test_replay_does_not_confirm_an_undefined_value():
    problem = problem_of(Objective("sum(w)*(m - 7/2) + 0/(m - 4)"))
    assert replay(problem, "1iii", described("1iii")[1])[0] is False


@pytest.mark.parametrize("saved", [[], {"params": []}, {"params": {}}, {"params": {"b": "1"}}])
def test_replay_needs_each_ranged_parameter(saved):
    with pytest.raises(InputError, match="ranged parameter"):
        replay(problem_of(Objective("a*sum(w)", params=["a>0"])), "1i", saved)


def test_replay_compares_stated_values_by_their_kind():
    log = reals.log(Fraction(2))
    assert is_stated_rightly(log, math.log(2) * (1 + 1e-12))
    assert is_stated_rightly(math.inf, "inf") and is_stated_rightly(log, None)
    assert not any(is_stated_rightly(log, stated) for stated in (0.6931, 0.0, "0.69", "inf"))
    assert not any(is_stated_rightly(Fraction(1), stated) for stated in (2.0, "0", "2"))
