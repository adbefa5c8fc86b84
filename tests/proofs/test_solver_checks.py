"""`parametrize_with_solver_checks`, and the observations that only a known objective allows."""

import json
import time
import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline

from orders import Estimator, InputError
from orders.fitting import settings
from orders.observations.replay import replay_observation
from orders.support.isolation import Deadline
from proofs.testing import (
    Refuted,
    Undecided,
    parametrize_with_axioms,
    parametrize_with_solver_checks,
)
from tests.orders.observations import input_faults as faults
from tests.orders.observations.solvers import LASSO, descent, observed

POISSON = "mean(exp(X@w + intercept) - y*(X@w + intercept)) + alpha*sum_squares(w)/2"


def cases(solvers, decorator=parametrize_with_solver_checks, **options):
    return {case.id: case for case in decorator(solvers, **options).args[1]}


def run_check(solver, name, **options):
    (case,) = cases([solver], conditions=[name], **options).values()
    return case.values[1](solver)


def replayed(estimator, name, saved):
    return replay_observation(estimator, name, saved, Deadline(None)).stands


@pytest.mark.parametrize(
    ("solver", "name"), [(lm.Lasso(), "perfect-row"), (lm.Ridge(), "duplicates")]
)
def test_what_the_objective_implies_is_no_failure(solver, name):
    assert run_check(solver, name, examples=20).status == "unrefuted"


def sums_after_five_rows(X, y):
    return descent(X, y, 0.1 if len(y) <= 5 else 0)


def test_the_second_fit_is_still_held_to_the_optimum(tmp_path):
    solver = Estimator(sums_after_five_rows, objective=LASSO)
    with pytest.raises(Refuted, match="is possible") as failure:
        run_check(solver, "perfect-row", store=tmp_path)
    assert "undecided" not in str(failure.value) and "Conclusion" not in str(failure.value)
    with pytest.raises(AssertionError, match="scores better"):
        exec(str(failure.value).partition("without nofreelunch:")[2], {})
    (saved,) = (json.loads(path.read_text()) for path in tmp_path.iterdir())
    assert replayed(solver, "perfect-row", saved["observations"]["perfect-row"]["counterexample"])


def test_a_solver_without_an_objective_fails_alone():
    made = cases([descent, lm.Lasso()], conditions=["optimal"])
    assert list(made) == ["descent-objective", "Lasso-optimal"]
    with pytest.raises(Undecided, match=r"Estimator\(solver, objective="):
        made["descent-objective"].values[1](descent)
    with pytest.raises(InputError, match="no solver"):
        cases(["lasso"])


def test_expected_failures_may_be_a_function():
    def failures(solver):
        return {"scaling": "its cut-off"} if isinstance(solver, lm.LinearRegression) else {}

    made = cases([lm.Lasso(), lm.LinearRegression()], expected_failures=failures)
    assert [name for name in made if made[name].marks] == ["LinearRegression-scaling"]
    assert len(made) == 20
    with pytest.raises(InputError, match="not one of"):
        cases([lm.Lasso()], expected_failures=lambda solver: {"scale": "misspelt"})


def test_a_suite_of_axioms_uses_every_known_objective():
    made = cases([lm.Lasso(), lm.PoissonRegressor(), lm.RidgeCV()], parametrize_with_axioms)
    assert len(made) == 12 + 12 + 6
    solver, condition = made["PoissonRegressor-optimal"].values
    assert replace(condition, examples=5)(solver).status == "unrefuted"
    assert list(cases([lm.Lasso()], parametrize_with_axioms, conditions="scaling")) == [
        "Lasso-scaling"
    ]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("solver", "sound", "name", "words"),
    [
        (Estimator(lm.LinearRegression()), Estimator(lm.Ridge()), "scaling", "drops column"),
        (faults.declared(faults.RowFormatLosesSigns), None, "sparse-input", "holds for a csc"),
        (faults.declared(faults.IgnoresWeights), None, "sample-weights", "ignored the weights"),
        (
            faults.declared(faults.DividesAlphaAgain),
            None,
            "second-fit",
            "with alpha halved, or divided by n",
        ),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_a_fault_on_other_input_is_found_explained_and_reproduced(solver, sound, name, words):
    verdict, sound = observed(solver, name)[name], sound or faults.declared(faults.Sound)
    saved = json.loads(json.dumps(verdict.counterexample, allow_nan=False))
    assert words in verdict.reason and np.size(saved["X"]) <= 6
    assert (replayed(solver, name, saved), replayed(sound, name, saved)) == (True, False)
    with pytest.raises(AssertionError, match="scores better"):
        exec(saved["script"], {})
    assert observed(sound, name, examples=15)[name].status == "unrefuted"


def test_a_tiny_weight_does_not_slip_past_a_constraint():
    saved = {"X": [[-1e5], [0], [0]], "y": [1e-4, 0, 0]}
    assert replayed(Estimator(lm.Lasso(0.01, positive=True)), "scaling", saved) is False


def test_input_that_a_solver_does_not_take_is_skipped():
    verdicts = observed(lm.LassoLars(), "sparse-input", "sample-weights")
    assert [verdict.cause for verdict in verdicts.values()] == ["not-applicable"] * 2


class Flipped(lm.PoissonRegressor):
    def fit(self, X, y):
        super().fit(X, y)
        self.coef_ = -self.coef_
        return self


def test_a_generalised_linear_model_is_judged_by_its_weights():
    saved = {"X": [[1], [3]], "y": [1, 4]}
    assert replayed(Estimator(Flipped(), objective=POISSON), "optimal", saved) is True
    assert replayed(Estimator(lm.PoissonRegressor(), objective=POISSON), "optimal", saved) is False


def test_a_fixed_seed_is_no_excuse():
    def fit(X, y, random_state=0):
        return descent(X, y) * (random_state != 0)

    assert replayed(Estimator(fit, objective=LASSO), "optimal", {"X": [[1]], "y": [1]}) is True


@pytest.mark.parametrize(
    ("warning", "stands"),
    [
        ("With alpha=0, this algorithm does not converge well.", True),
        ("Standardise for faster convergence", True),
        ("Objective did not converge. You might want more iterations", None),
        ("Convergence not achieved so consider more iterations", None),
        ("ConvergenceWarning: alpha is no longer well controlled", None),
        ("Solution may be inaccurate", None),
    ],
)
def test_only_a_warning_about_this_fit_excuses_it(warning, stands):
    def fit(X, y):
        warnings.warn(warning, stacklevel=1)
        return 2 * descent(X, y)

    assert replayed(Estimator(fit, objective=LASSO), "optimal", {"X": [[1]], "y": [1]}) is stands


def test_a_local_optimum_is_a_defect_only_if_a_global_one_is_asked_for():
    def verdict(fit, **options):
        formula = "sum_squares(X@w - y) + sum(sqrt(abs(w)))"
        return observed(fit, "optimal", objective=formula, examples=10, **options)["optimal"]

    def zeros(X, y):
        return np.zeros(X.shape[1])

    assert "at a local optimum" in verdict(zeros).reason
    assert verdict(zeros, global_optimum=True).status == "refuted"
    assert verdict(lambda X, y: np.ones(X.shape[1])).status == "refuted"


def test_an_exception_comes_with_its_data():
    def fit(X, y):
        return descent(X, y) + 0 / int(X.any(axis=0).all())

    failed_on = observed(fit, "zero-column", examples=10)["zero-column"].to_json()["failed_on"]
    with pytest.raises(ZeroDivisionError):
        fit(np.array(failed_on["X"]), np.array(failed_on["y"]))
    with pytest.raises(Undecided, match=r"ZeroDivisionError.*on X = "):
        run_check(Estimator(fit, objective=LASSO), "optimal", examples=60)


@pytest.mark.sweep
def test_a_slow_observation_leaves_time_for_the_rest():
    def fit(X, y):
        time.sleep(0.2 * (not X[:, -1].any()))
        return np.zeros(X.shape[1])

    verdicts = observed(fit, "zero-column", "optimal", timeout=2)
    assert [verdict.cause for verdict in verdicts.values()] == ["out-of-time", "not-applicable"]


class Inner:
    def __init__(self, gradient_tol=1e-3, max_iter=50):
        self.gradient_tol, self.max_iter = gradient_tol, max_iter


class Outer:
    def __init__(self, solver=None):
        self.solver = solver

    def fit(self, X, y):
        return self


def test_only_stopping_rules_are_tightened():
    model = Outer(Inner())
    tight = settings.with_settings(model, settings.tighter_settings(model))
    assert (tight.solver.gradient_tol, model.solver.gradient_tol) == (1e-10, 1e-3)
    assert settings.tighter_settings(lm.LogisticRegression())["tol"] == 1e-10
    assert settings.tighter_settings(HistGradientBoostingRegressor()) == {}
    assert settings.stops_early(make_pipeline(lm.Lasso(max_iter=1)))
    assert not settings.stops_early(make_pipeline(lm.Lasso()))
