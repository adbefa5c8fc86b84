"""The tests that `thorough` adds: each catches its kind of fault, and passes a sound solver."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Lasso

from orders import Estimator
from orders.observations.input_forms import THOROUGH
from orders.observations.replay import replay_observation
from orders.observations.subject import what_it_lacks
from orders.observations.suite import EVERY_OBSERVATION, OBSERVATIONS
from orders.support.errors import InputError
from orders.support.isolation import Deadline
from proofs import check
from proofs.testing import parametrize_with_axioms, parametrize_with_solver_checks
from tests.orders.observations.form_faults import WRONG, Sound, declared
from tests.orders.observations.solvers import observed


def test_a_suite_gains_them_only_by_asking():
    def names(mark):
        return [test.values[1].name for test in mark.args[1]]

    assert set(EVERY_OBSERVATION) - set(OBSERVATIONS) == THOROUGH
    assert names(parametrize_with_solver_checks([Lasso()])) == list(OBSERVATIONS)
    assert len(names(parametrize_with_solver_checks([Lasso()], thorough=True))) == 24
    assert THOROUGH.isdisjoint(names(parametrize_with_axioms([Lasso()])))
    with pytest.raises(InputError, match="thorough= is for solvers"):
        check("lasso", thorough=True)


@pytest.mark.sweep
@pytest.mark.parametrize("kind", WRONG, ids=lambda kind: kind.__name__)
def test_a_fault_is_caught_and_its_script_shows_it(kind):
    name = WRONG[kind]
    report = check(declared(kind), conditions=[name])
    assert report[name].status == "refuted" and f"Counterexample to {name}" in repr(report)
    found = json.loads(json.dumps(report[name].counterexample))
    with pytest.raises(AssertionError, match=r"scores better|its input|the predictions"):
        exec(found["script"], {})
    exec(found["script"].replace(kind.__name__, "Sound"), {})
    assert replay_observation(declared(kind), name, found, Deadline(60)).stands


def test_a_sound_solver_passes_each():
    solver = declared(Sound)
    names = [name for name in THOROUGH if not what_it_lacks(solver, name)]
    verdicts = observed(solver, *names, examples=6)
    assert {verdict.status for verdict in verdicts.values()} == {"unrefuted"}


def test_a_form_that_is_not_taken_is_skipped():
    def plain_ridge(X, y):
        if type(X) is not np.ndarray or X.dtype != float or y.ndim > 1:
            raise TypeError("float64 arrays only")
        return np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)

    solver = Estimator(plain_ridge, objective="sum_squares(X@w - y) + sum_squares(w)")
    names = ["float32-input", "data-frame", "sparse-forms", "several-targets", "coef-predicts"]
    for verdict in observed(solver, *names, "fractional-weights", "changed-setting").values():
        assert verdict.reason.startswith("does not apply")
    allowed = observed(Lasso(copy_X=False), "input-unchanged")["input-unchanged"]
    assert "copy_X=False allows" in allowed.reason
