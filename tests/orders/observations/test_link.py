"""In an estimator's loss p is its prediction, for `check` as for `audit`."""

import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.pipeline import make_pipeline

from orders import Estimator, InputError, Objective
from orders.fitting.loader import load
from orders.fitting.options import Options
from orders.fitting.solver import Loss
from orders.observations.link import with_link
from orders.support.isolation import Deadline
from proofs import check, recheck

POISSON = "mean(exp(X@w + intercept) - y*(X@w + intercept)) + alpha*sum_squares(w)/2"
RIDGE = "sum_squares(X@w + intercept - y)/n + sum_squares(w)"


def decided(estimator):
    return with_link(estimator, Deadline(None)).objective


class Squashed(lm.Ridge):
    def __init__(self, squash=None):
        super().__init__()
        self.squash = squash

    def predict(self, X):
        return self.squash(super().predict(X))


@pytest.mark.parametrize(
    "estimator",
    [
        Estimator(lm.PoissonRegressor()),
        Estimator(lm.GammaRegressor(), loss="(y - p)**2 + p"),
        Estimator(lm.Lasso(0.1)),
        Estimator(lm.TweedieRegressor(power=1), objective=POISSON),
        Estimator(lm.TweedieRegressor(power=0), objective=RIDGE),
        Estimator(Squashed(np.square), objective=RIDGE, loss="epsilon"),
        Estimator(Squashed(np.exp), objective=Objective(RIDGE, loss="r**2", let={"r": "y - p"})),
    ],
    ids=lambda estimator: estimator.name,
)
def test_the_decided_loss_is_the_loss_at_the_predictions(estimator):
    X, y = np.array([[1.0], [2], [4]]), np.array([1.0, 2, 7])
    model = estimator.model.fit(X, y)
    at_predictions = Loss(estimator.loss, {}, 1)(y, model.predict(X))
    linear = X @ model.coef_ + model.intercept_
    assert Loss(decided(estimator).loss, {}, 1)(y, linear) == pytest.approx(at_predictions)


def test_the_link_is_written_once():
    once = with_link(Estimator(lm.PoissonRegressor()), Deadline(None))
    again = load(once, Options(params={"alpha": 2}))
    assert decided(once).loss == decided(again).loss == "abs(y - exp(p))"


def test_a_pipeline_has_the_link_of_its_last_step():
    piped = Estimator(make_pipeline(lm.PoissonRegressor()), objective=POISSON)
    assert decided(piped).loss == "abs(y - exp(p))"


@pytest.mark.parametrize(
    "squash", [np.sinh, lambda p: p.clip(-500, 500), lambda p: np.exp(p.clip(max=30))]
)
def test_an_unknown_link_gets_no_verdict(squash):
    with pytest.raises(InputError, match="no known function"):
        check(Estimator(Squashed(squash), objective=RIDGE), only="stability")


@pytest.mark.sweep
def test_what_needs_no_link_is_still_checked():
    report = check(Estimator(Squashed(np.sinh), objective=RIDGE), examples=3)
    assert report.stability is None and "2ii" not in report.conditions
    assert report["1iv"].status == "proved" and "no known function" in report.warnings[0]


@pytest.mark.sweep
def test_a_report_says_the_link_and_is_confirmed_with_the_estimator(tmp_path):
    report = check(lm.PoissonRegressor(), only=["stability", "2ii"])
    assert (report.objective.loss, report.estimator.loss) == ("abs(y - exp(p))", "abs(y - p)")
    assert "predicts exp(p)" in repr(report)
    report.save(tmp_path / "report.json")
    for model in (None, lm.PoissonRegressor(), lm.PoissonRegressor(max_iter=200)):
        assert recheck(tmp_path / "report.json", model).status == "confirmed"
