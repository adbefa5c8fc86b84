"""A pipeline gets its last step's stability only where each earlier step acts on one row alone."""

import json
from fractions import Fraction

import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from orders import Estimator, InputError
from orders.fitting.estimator import last_step, why_no_objective
from orders.frontends.known import split
from proofs import check, recheck

LOGISTIC = lm.LogisticRegression(fit_intercept=False, tol=1e-10)


class Centring(Normalizer):
    def transform(self, X):
        return X - X.mean(axis=0)


class OwnPipeline(Pipeline):
    pass


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (make_pipeline(StandardScaler(), Normalizer(), LOGISTIC), "learns from the data"),
        (make_pipeline(make_pipeline(StandardScaler()), LOGISTIC), "learns from the data"),
        (make_pipeline(Centring(), LOGISTIC), "Centring, which is not known"),
        (make_pipeline(FunctionTransformer(np.sort), LOGISTIC), "not known to act on each row"),
        (make_pipeline(Normalizer("l3"), LOGISTIC), "norm='l3'"),
        (make_pipeline(Normalizer(), lm.LassoCV()), "chooses alpha_"),
        (make_pipeline(Normalizer(), lm.RidgeClassifier(class_weight="balanced")), "on the data"),
        (OwnPipeline([("last", LOGISTIC)]), ""),
    ],
)
def test_any_other_step_leaves_it_undecided(model, reason):
    estimator = Estimator(model)
    assert last_step(estimator) is None and reason in why_no_objective(estimator)
    with pytest.raises(InputError, match=f"{reason}.*objective"):
        check(model, only="stability", at={"n": 10, "kappa": 1})


@pytest.mark.parametrize("norms", [["l1"], ["l2"], ["max"], ["max", "l2"], ["l1", "max"]])
def test_the_stated_kappa_is_that_of_real_rows(norms):
    X = np.vstack([np.ones(4), np.eye(4), np.random.default_rng(0).normal(size=(9, 4))])
    X = np.vstack([X * scale for scale in (0, 1e-20, 1, 1e9)])
    model = make_pipeline(*map(Normalizer, norms), "passthrough", LOGISTIC)
    kappa = np.linalg.norm(model[:-1].fit_transform(X), axis=1).max()
    assert kappa == pytest.approx({"1": 1, "√m": 2}[split(model).describe().split()[-1]])


def test_its_fits_are_not_held_to_an_objective_in_other_rows():
    assert Estimator(make_pipeline(Normalizer(), LOGISTIC)).objective is None


@pytest.mark.sweep
def test_its_family_moves_the_real_pipeline(tmp_path):
    model = make_pipeline(Normalizer(), LOGISTIC)
    report = check(model, only="stability", suboptimality="1e-12", at={"n": 100})
    found, family = report.stability, report.stability.family
    assert "kappa = 1" in report.readings[0] and found.at["values"]["kappa"] == 1
    assert found.at["weights"]["replace"] == pytest.approx(2, abs=1e-4)
    test = [[float(Fraction(each)) for each in family["test"]["x"]]]
    assert [row["x"] for row in family["rows"]] == [["0"], ["1"]]
    X, y = [[0]] * 8 + [[1]], [-1] * 7 + [1, int(family["rows"][1]["y"])]  # Blank rows are idle.
    scores = [model.fit(X[:end], y[:end]).decision_function(test)[0] for end in (8, 9)]
    losses = np.logaddexp(0, -int(family["test"]["y"]) * np.array(scores))
    assert np.ptp(losses) >= Fraction(family["gap"])
    report.save(tmp_path / "report.json")
    assert recheck(tmp_path / "report.json").status == "confirmed"


@pytest.mark.sweep
def test_rows_that_the_steps_would_change_show_nothing():
    def stability(*steps):
        return check(make_pipeline(*steps), only="stability").stability

    assert stability("passthrough", lm.Lasso()).status == "unstable"
    assert stability(Normalizer(), lm.Lasso()).status == "unknown"
    net = lm.ElasticNet(fit_intercept=False)
    plain, normalised = stability(net), stability(Normalizer(), net)
    assert plain.lower and not normalised.lower and normalised.bound == plain.bound


@pytest.mark.parametrize(
    ("norm", "options", "message"),
    [
        ("l2", {"at": {"n": 9, "kappa": "1/2"}}, "cannot be less"),
        ("max", {"at": {"n": 9, "kappa": 2, "m": 9}}, "cannot be less"),
        ("l2", {"only": ["stability", "irf"]}, "a check of its own"),
        pytest.param("max", {"at": {"n": 9}}, "value for kappa", marks=pytest.mark.sweep),
    ],
)
def test_what_the_steps_do_not_give_is_refused(norm, options, message):
    with pytest.raises(InputError, match=message):
        check(make_pipeline(Normalizer(norm), LOGISTIC), **options)


def test_a_saved_family_must_come_through_the_steps_unchanged(tmp_path):
    lasso = lm.Lasso(fit_intercept=False)
    saved = check(make_pipeline(Normalizer(), lasso), only="stability", budget=0.1).to_json()
    saved["stability"] = check(lasso, only="stability").to_json()["stability"]
    (path := tmp_path / "report.json").write_text(json.dumps(saved))
    found = recheck(path)
    assert found.status == "failed" and "would change its rows" in found.results[0].detail
    assert ("Read as", saved["readings"][0]) in found.subject
