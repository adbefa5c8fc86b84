"""The goals that a certificate must reach. One that asked for less would let a false bound pass."""

import pytest

from orders import Objective
from proofs.stability.checker.bounds.certificate import SENSITIVITY, VALUE, _values, text
from proofs.stability.checker.bounds.claims import BOUND, POSITIVE, Claims
from proofs.stability.checker.bounds.setting import N, at_most
from proofs.stability.checker.bounds.terms import Rejected, make, number
from proofs.stability.scope import Scope
from proofs.stability.symbols import Symbols


def setting_of(**scope):
    return Symbols(Objective("mean(abs(X@w - y)) + sum_squares(w)"), Scope(**scope)).setting


def least_rows(goal):
    """What the goal may assume of n."""
    floors = (each.arguments for each in goal.givens if each.head == "at_most")
    return max(low.value for low, high in floors if high is N)


def test_the_settings_are_positive_from_two_rows_on():
    goal = Claims(setting_of(suboptimality="1/(n - 2)")).well_posed()[POSITIVE]
    assert least_rows(goal) == 2


def test_a_run_takes_at_least_one_step_from_two_rows_on():
    setting = setting_of(steps="n - 2", step_size="1")
    goal = Claims(setting).well_posed()["some steps"]
    assert goal.claim is at_most(1, setting.formulas["steps"]) and least_rows(goal) == 2


def test_a_small_gradient_needs_a_convex_objective():
    setting = setting_of(gradient_norm="1/n")
    _, curved = Claims(setting).well_posed()["convex"].claim.arguments
    assert curved.head == "curved" and curved.arguments[-1] is setting.objective
    assert text(curved.arguments[2]) == "0"


def test_the_loss_of_one_row_may_not_read_the_number_of_rows():
    setting = setting_of(steps="T", step_size="1", method="sgd")
    assert Claims(setting, setting.loss).row_loss is setting.loss
    with pytest.raises(Rejected, match="more than that row"):
        Claims(setting, setting.loss * N)


def test_the_bound_has_a_value_from_two_rows_on_however_many_the_sensitivity_changes():
    bound = make("div", number(1), N - 3)
    goals = dict(_values(Claims(setting_of()), 5, {BOUND: bound, "loss remove": bound}, {}))
    assert least_rows(goals[f"{VALUE} of the {BOUND}"]) == 2
    assert least_rows(goals[f"{VALUE} of the {SENSITIVITY}"]) == 6
