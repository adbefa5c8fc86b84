"""skglm and celer minimise the objectives known for them. It is too slow for `make test`.

`make newest` runs it, or: pip install skglm celer && pytest tests/benchmarks/test_libraries.py
"""

import inspect
from pkgutil import resolve_name

import celer
import numpy as np
import pytest
import skglm
from skglm import datafits, penalties, solvers

from orders import Estimator
from orders.frontends import skglm_and_celer as known
from orders.objective import problem_of
from orders.observations.link import with_link
from orders.observations.scores import Scorer
from orders.support.isolation import Deadline
from proofs.testing import Refuted, parametrize_with_solver_checks
from tests.orders.fitting.test_known import assert_minimised

Assembled = skglm.GeneralizedLinearEstimator
DATAFITS = [datafits.Quadratic(), datafits.Huber(0.7), datafits.Logistic(), datafits.Poisson()]
PENALTIES = [
    *(penalties.L1(0.2), penalties.L1_plus_L2(0.2, 0.3), penalties.L2(0.2), penalties.L0_5(0.2)),
    *(penalties.L2_3(0.2), penalties.LogSumPenalty(0.2, 0.5)),
    *(penalties.MCPenalty(0.4, 3), penalties.SCAD(0.4, 3)),
]


@pytest.mark.parametrize("penalty", PENALTIES, ids=lambda part: type(part).__name__)
@pytest.mark.parametrize(
    "datafit", [*DATAFITS, datafits.Gamma()], ids=lambda part: type(part).__name__
)
def test_the_formula_has_the_values_of_skglms_parts(datafit, penalty):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(9, 4)), generator.uniform(0.5, 2, 9)
    scorer = Scorer(problem_of(Estimator(Assembled(datafit, penalty)).objective), X, y)
    offsets = [
        scorer.score(np.append(w, 0.3)) - datafit.value(y, w, X @ w + 0.3) - penalty.value(w)
        for w in generator.normal(size=(6, 4))
    ]
    assert np.ptp(offsets) < 1e-9


@pytest.mark.parametrize(
    "model",
    [
        *(celer.Lasso(0.2), celer.Lasso(0.2, positive=True), celer.ElasticNet(0.2, 0.3)),
        skglm.MultiTaskLasso(0.2),
        *(
            celer.GroupLasso(3, 0.2),
            celer.GroupLasso([[0, 2], [1]], 0.2, weights=np.array([1, 2.0])),
        ),
        *(skglm.GroupLasso(3, 0.2, positive=True), skglm.GroupLasso([1, 2], 0.2)),
        skglm.GroupLasso(1, 0.2, weights=np.array([1, 0.5, 2])),
        *(skglm.Lasso(0.2), skglm.WeightedLasso(0.2), skglm.ElasticNet(0.2, 0.3)),
        *(skglm.MCPRegression(0.2), skglm.SparseLogisticRegression(0.05), Assembled()),
        Assembled(datafits.Poisson(), penalties.L1(0.05), solvers.ProxNewton(fit_intercept=False)),
    ],
    ids=lambda model: f"{type(model).__module__[:5]}.{type(model).__name__}",
)
def test_nothing_beats_a_tight_fit(model):
    assert_minimised(Estimator(model))


VALUES = {
    **dict.fromkeys(["copy_X", "fit_intercept", "prune"], False),
    **dict.fromkeys(["positive", "warm_start"], True),
    **dict.fromkeys(["max_epochs", "max_iter", "max_pn_iter"], 3000),
    **dict.fromkeys(["opt_strategy", "ws_strategy"], "fixpoint"),
    **{"alpha": 0.07, "gamma": 4.0, "l1_ratio": 0.3, "p0": 1, "tol": 1e-6, "verbose": 1},
    "weights": np.array([1.0, 2.0, 3.0]),
}


def in_groups(solver, datafit=datafits.QuadraticGroup):
    starts, columns = np.array([0, 1, 3], "int32"), np.arange(3, dtype="int32")
    penalty = penalties.WeightedGroupL2(0.1, np.array([1, 0.5]), starts, columns)
    return Assembled(datafit(starts, columns), penalty, solver)


def arguments(path):
    return list(inspect.signature(resolve_name(path)).parameters)


def each_setting(paths):
    pairs = [(path, name) for path in paths for name in arguments(path)]
    return pytest.mark.parametrize(("path", "name"), pairs)


def test_each_setting_is_accounted_for():
    with_formulas = known.ESTIMATORS | known.DATAFITS | known.PENALTIES
    accounts = {path: account for path, (_, account) in with_formulas.items()}
    for path, account in (accounts | known.SOLVERS | known.ASSEMBLED | known.GROUP_LASSOS).items():
        assert set(arguments(path)) == account.keys(), path


@each_setting(known.ESTIMATORS)
def test_an_estimators_setting_keeps_the_fit_optimal_or_loses_the_objective(path, name):
    estimator = Estimator(resolve_name(path)(**{"alpha": 0.1, name: VALUES[name]}))
    if name == "weights":
        assert estimator.objective is None
    else:
        assert_minimised(estimator)


@each_setting(known.SOLVERS)
def test_a_solvers_setting_keeps_the_fit_optimal_or_loses_the_objective(path, name):
    solver = resolve_name(path)(**{name: VALUES[name]})
    plain = Assembled(datafits.Quadratic(), penalties.L1(0.2), solver)
    estimator = Estimator(in_groups(solver) if "Group" in path else plain)
    if name == "opt_strategy":  # With L1, skglm itself then raises.
        assert estimator.objective is None
    else:
        assert_minimised(estimator)


@pytest.mark.parametrize(
    "penalty",
    [
        penalties.L1(0.2, True),
        penalties.L1_plus_L2(0.2, 0.3, True),
        penalties.MCPenalty(0.2, 3, True),
    ],
    ids=lambda part: type(part).__name__,
)
def test_a_positive_penalty_is_a_constraint(penalty):
    estimator = Estimator(Assembled(penalty=penalty))
    assert estimator.objective.subject_to
    assert_minimised(estimator)


class OwnSolver(solvers.AndersonCD):
    def __init__(self, tol=1e-4, ridge=0):
        super().__init__(tol=tol)
        self.ridge = ridge


def test_a_solver_of_ones_own_may_only_say_when_to_stop():
    assert Estimator(Assembled(solver=OwnSolver(tol=1e-8))).objective is not None
    assert Estimator(Assembled(solver=OwnSolver(ridge=1))).objective is None


def test_a_logistic_group_lasso_has_its_objective():
    assert_minimised(Estimator(in_groups(solvers.GroupBCD(), datafits.LogisticGroup)))


@pytest.mark.parametrize("datafit", [datafits.Poisson(), datafits.Gamma(), datafits.Huber(1.0)])
def test_the_decided_loss_is_that_of_the_predictions(datafit):
    model = Assembled(datafit, penalties.L1(0.1), solvers.ProxNewton())
    loss = with_link(Estimator(model), Deadline(None)).objective.loss
    model.coef_, model.intercept_ = np.ones(1), 0.0
    assert loss == ("abs(y - p)" if model.predict([[1.0]]) == 1 else "abs(y - exp(p))")


def checked(model, name):
    (test,) = parametrize_with_solver_checks([model], conditions=[name]).args[1]
    return test.values[1](model)


@pytest.mark.skipif(skglm.__version__ != "0.5", reason="a later release may have mended them")
@pytest.mark.parametrize(
    ("model", "name", "words"),
    [
        (skglm.SparseLogisticRegression(0.05), "several-classes", "only the intercept differs"),
        (skglm.SparseLogisticRegression(0.05), "coef-predicts", "predict_proba does not follow"),
        (in_groups(solvers.GroupBCD(ws_strategy="fixpoint")), "optimal", "is possible"),
    ],
    ids=["intercepts", "probabilities", "fixpoint"],
)
def test_a_listed_finding_is_found_and_its_script_shows_it(model, name, words):
    with pytest.raises(Refuted, match=words) as failure:
        checked(model, name)
    with pytest.raises(AssertionError, match=r"scores better|the predictions"):
        exec(str(failure.value).partition("without nofreelunch:")[2], {})


def test_celer_is_not_blamed_for_our_settings():
    assert checked(celer.Lasso(alpha=0.1, positive=True), "sparse-forms").status == "unrefuted"
