"""Which features `audit` trusts, and its bound on the false ones."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.decomposition import PCA
from sklearn.feature_selection import (
    RFE,
    SelectFromModel,
    SelectKBest,
    VarianceThreshold,
    f_regression,
)
from sklearn.linear_model import (
    Lasso,
    LassoCV,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
)
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from orders import InputError, Objective
from orders.data.dataset import Reading
from orders.data.loader import read_data
from orders.fitting.solver import as_solver
from orders.measuring.influence import Study
from orders.measuring.stability_selection import draw_halves, original_rows
from proofs import audit, tradeoff
from tests.benchmarks.trust import SCENARIOS, outcomes


def make_data(n=60, m=20):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n, m))
    return X, 2 * X[:, 0] - 2 * X[:, 1] + generator.normal(size=n) / 2


def trusted(report):
    return [each["name"] for each in report.features if each["trusted"]]


def halves_of(model, X, y, count, **options):
    study = Study(as_solver(model), read_data(X, y, Reading(**options)))
    return list(islice(draw_halves(study, 0), count))


def test_no_noise_is_trusted_beside_the_diabetes_data():
    data, noise = load_diabetes(as_frame=True), np.random.default_rng(0).normal(size=(442, 50))
    X = data.data.assign(**{f"noise{i}": column for i, column in enumerate(noise.T)})
    X[:] = scale(X)
    report = audit(Lasso(alpha=LassoCV(cv=5).fit(X, data.target).alpha_), X, data.target)
    assert trusted(report) == ["bmi", "bp", "s3", "s5"]
    assert [report.trust[key] for key in ("false_selections", "cutoff", "per_half")] == [1, 0.75, 5]
    text = " ".join(repr(report).split())
    assert text.index("Trusted features: 4") < text.index("exchangeable") < text.index("Features:")
    assert "not thereby noise" in text and "βₙ" not in text


@pytest.mark.parametrize("refit", [False, True])
def test_support_is_the_share_of_capped_selections(refit):
    (X, y), model = make_data(), Lasso(0.02, tol=1e-12)
    X *= np.linspace(1, 2, 20)
    picks = np.zeros(20)
    for rows in halves_of(model, X, y, 20):
        picks[np.argsort(-np.abs(model.fit(X[rows], y[rows]).coef_ * X.std(axis=0)))[:4]] += 1
    report = audit(model, X, y, subsamples=20, false_selections=2, refit=refit, jobs=1)
    assert report.trust["per_half"] == 4  # since 4² ≤ 2·(2·0.75 − 1)·20 < 5²
    assert report.to_frame()["support"].tolist() == pytest.approx(picks / 20)
    assert report.to_frame()["trusted"].tolist() == (picks >= 15).tolist()


def test_halves_are_complementary_and_share_out_the_classes():
    X, y = make_data(n=41)[0], np.arange(41) < 4
    drawn = halves_of(LogisticRegression(), X, y, 20)
    for first, second in zip(drawn[::2], drawn[1::2], strict=True):
        assert len(first) == len(second) == 20 and not set(first) & set(second)
        assert abs(y[first].sum() - y[second].sum()) <= 1


@pytest.mark.sweep
@pytest.mark.parametrize(
    "name", ["independent", "correlated 0.5", "wide noise columns", "ridge, neighbours 0.9"]
)
def test_false_ones_are_within_the_bound(name):
    false, found = outcomes(SCENARIOS[name], 20)
    assert false.mean() <= 1 and found.mean() > 0.6


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        "lasso",
        lambda X, y: X.T @ y,
        SelectKBest(f_regression, k=10),
        SelectFromModel(Ridge()),
        pytest.param(RFE(Ridge(), n_features_to_select=10, step=10), marks=pytest.mark.sweep),
        make_pipeline(StandardScaler(), Lasso(0.1)),
        make_pipeline(SelectKBest(f_regression, k=5), KNeighborsRegressor()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_model_with_weights_or_a_selection(model):
    assert trusted(audit(model, *make_data(), subsamples=20, jobs=1)) == ["x1", "x2"]


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (LogisticRegression(), 2),
        (LogisticRegression(), 3),
        pytest.param(OneVsRestClassifier(RidgeClassifier()), 3, marks=pytest.mark.sweep),
    ],
    ids=str,
)
def test_a_classifier(model, classes):
    X, y = make_data(n=120)
    y = np.array(list("abc"))[np.argsort(np.argsort(y)) * classes // 120]
    report = audit(model, X, y, subsamples=20, jobs=1)
    assert trusted(report) == ["x1", "x2"]


def test_a_columns_unit_does_not_decide():
    X, y = make_data()
    report = audit(LinearRegression(), X * np.geomspace(1e4, 1e-4, 20), y, subsamples=20, jobs=1)
    assert trusted(report) == ["x1", "x2"]
    X[:, -1] *= 1000  # The penalty spares it, so that nearly every half selects it.
    report = audit(Lasso(0.5), X, y)
    assert report.features[-1]["subsampled"] > 0.9 and trusted(report) == ["x1", "x2"]
    assert "differ in scale" in report.trust["assumes"][1]
    assert trusted(audit(SelectFromModel(Lasso(0.5)), X, y, subsamples=20)) == ["x1", "x2"]
    scaled = audit(make_pipeline(StandardScaler(), Lasso(0.5)), X, y, subsamples=2, jobs=1)
    assert "differ in scale" not in scaled.trust["assumes"][1]


def test_constant_columns_do_not_loosen_the_cap():
    X, y = make_data()
    trust = audit(Lasso(0.1), np.c_[X, np.ones((60, 80))], y).trust
    assert (trust["candidates"], trust["per_half"]) == (20, 3)


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize(
    "model", [Lasso(0.1), Ridge(), make_pipeline(StandardScaler(), Lasso(0.1))], ids=str
)
def test_twins_are_trusted_together(model, noise):
    X, y = make_data()
    X[:, 5], X[:, 0] = -X[:, 0] + noise * X[::-1, 9], X[:, 0] + noise * X[::-1, 8]
    X[:, 7] = X[:, 6]
    report = audit(model, X, y, subsamples=20, jobs=1)
    assert trusted(report) == ["x1", "x2", "x6"]
    assert report.trust["groups"] == [{"columns": ["x1", "x6"], "support": 1}]
    assert "x1 or x6" in repr(report)


class KeepsTen:
    """A selector that does not rank."""

    def fit(self, X, y):
        return self

    def get_support(self):
        return np.arange(20) < 10


def needs_many_rows(X, y):
    assert len(y) > 40
    return X.T @ y


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (KNeighborsRegressor(), {}, "neither weights nor get_support"),
        (KeepsTen(), {}, "keeps 10 features on a half without ranking them"),
        (make_pipeline(PCA(5), Ridge()), {}, "PCA makes features that need not be the same"),
        (VarianceThreshold(1.2), {}, "never looks at the labels"),
        (needs_many_rows, {}, "no fit on 4 of the halves"),
        (Lasso(0.1), {"false_selections": 0.01}, "false_selections=0.1 allows one"),
    ],
)
def test_without_a_bound_nothing_is_trusted(model, options, reason):
    report = audit(model, *make_data(), subsamples=4, jobs=1, **options)
    assert reason in report.trust["reason"] and reason in " ".join(repr(report).split())
    assert (trusted(report), report.trust["false_selections"], report.exit_status) == ([], None, 0)


def test_no_subsamples_leave_trust_out():
    report = audit(Lasso(0.1), *make_data(), subsamples=0)
    assert (report.trust, trusted(report), report.features[0]["support"]) == (None, [], None)
    assert "rusted" not in repr(report)


def visits():
    """Twelve patients, each seen eight times. No feature has a bearing on the labels."""
    generator, patients = np.random.default_rng(1), np.tile(np.arange(12), 8)
    cells = generator.normal(size=(12, 41))[patients] + generator.normal(size=(96, 41)) / 20
    frame = pd.DataFrame(cells, columns=["y", *(f"x{j}" for j in range(40))])
    return frame.assign(patient=[f"P{each}" for each in patients])


def test_groups_stay_together(tmp_path):
    frame, model = visits(), Lasso(0.1, tol=1e-10, max_iter=10**5)
    X, y = frame.drop(columns=["y", "patient"]).to_numpy(), frame.y.to_numpy()
    assert len(trusted(audit(model, X, y))) >= 3
    for rows in halves_of(model, X, y, 4, groups=frame.patient):
        assert frame.patient[rows].value_counts().tolist() == [8] * 6
    frame.to_csv(tmp_path / "d.csv", index=False)
    report = audit(model, tmp_path / "d.csv", "y", groups="patient", jobs=1)
    after = np.abs(y - cross_val_predict(model, X, y, groups=frame.patient, cv=LeaveOneGroupOut()))
    assert report.gaps == pytest.approx(np.abs(after - np.abs(y - model.fit(X, y).predict(X))))
    rests = [frame.patient != name for name in frame.patient[:12]]
    used = np.array([model.fit(X[rest], y[rest]).coef_ != 0 for rest in rests])
    assert report.to_frame()["kept"].tolist() == pytest.approx(used.mean(axis=0))
    assert not trusted(report) and "the groups are independent" in report.trust["assumes"]
    assert report.data["groups"] == 12 and "Leaving out one group" in repr(report)
    options = {"groups": frame.patient, "sweep": {"alpha": [0.1]}, "jobs": 1}
    (row,) = tradeoff(model, X, y, **options).rows
    changed = (used != (model.fit(X, y).coef_ != 0)).any(axis=1).sum()
    assert (row["gap"], row["flips"], row["trusted"]) == (pytest.approx(report.gap), changed, 0)


@pytest.mark.parametrize("times", [5, np.arange(60) % 9 + 1], ids=["appended", "oversampled"])
def test_copies_of_a_row_stay_together(times):
    frame = pd.DataFrame(make_data(m=101)[0]).add_prefix("x").rename(columns={"x0": "y"})
    frame = frame.loc[frame.index.repeat(times)]  # The copies share their names too.
    report = audit(Lasso(0.1), frame, "y", subsamples=20, jobs=1)
    assert not trusted(report) and not report.trust["reason"]
    assert f"{len(frame) - 60} of {len(frame)}. Each stays in the same half" in report.notes[0]


@pytest.mark.parametrize("model", [Lasso(0.2, tol=1e-12), Ridge(30)], ids=str)
def test_copies_count_as_a_group_does(model):
    (X, y), rows = make_data(), np.arange(60).repeat(np.arange(60) % 4 + 1)
    study = Study(as_solver(model), read_data(X[rows], y[rows], Reading()))
    drawn = list(islice(draw_halves(study, 0, original_rows(study)), 10))
    grouped = halves_of(model, X[rows], y[rows], 10, groups=[f"{row:02}" for row in rows])
    assert all(map(np.array_equal, drawn, grouped))
    used = [model.fit(X[rows[half]], y[rows[half]]).coef_ != 0 for half in drawn]
    report = audit(model, X[rows], y[rows], subsamples=10, jobs=1)
    assert report.to_frame()["subsampled"].tolist() == pytest.approx(np.mean(used, axis=0))
    assert trusted(report) == ["x1", "x2"]
    assert (
        report.notes[0]
        in tradeoff(model, X[rows], y[rows], sweep={"alpha": [1]}, subsamples=2).notes
    )


@pytest.mark.parametrize("levels", [2, 3])
def test_rows_that_agree_by_chance_are_no_copies(levels):
    generator = np.random.default_rng(0)
    X = np.eye(levels)[generator.integers(levels, size=(600, 3))][:, :, 1:].reshape(600, -1)
    y = (generator.random(600) < 0.4 + 0.2 * X[:, 0]) * 1.0
    report = audit(Ridge(), X, y, subsamples=20, jobs=1)
    assert trusted(report) == ["x1"] and not report.notes
    twice = Study(as_solver(Ridge()), read_data(np.r_[X, X], np.r_[y, y], Reading()))
    assert len(set(original_rows(twice))) == 600


def test_rows_that_share_their_names_are_not_taken_for_independent():
    report = audit(Lasso(0.1), visits(), "y", id="patient", subsamples=4)
    assert not trusted(report) and "96 rows have only 12 names" in report.trust["reason"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_selections": 0}, "false_selections= must be a number above 0"),
        ({"false_selections": float("nan")}, "false_selections="),
        ({"groups": [1, 2]}, "Give one label a row"),
        ({"groups": np.ones(60)}, "All rows are in one group"),
        ({"groups": [None, *range(59)]}, "group is missing in row 1"),
        ({"groups": "patient"}, "no column 'patient' for groups="),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        audit(Lasso(), *make_data(), **options)


def test_tradeoff_counts_the_trusted_features():
    report = tradeoff(Lasso(), *make_data(), sweep={"alpha": [0.1, 100]})
    assert [row["trusted"] for row in report.rows] == [2, 0]
    assert "at most 1 to be noise, assuming" in " ".join(repr(report).split())


def test_the_picture_shows_each_support_against_the_cutoff():
    report = audit(Lasso(0.1), *make_data())
    axes = report.plot().axes[0]
    supports = sorted(
        (each["support"] for each in report.features if each["support"]), reverse=True
    )
    assert [bar.get_width() for bar in axes.patches] == supports
    assert axes.lines[0].get_xdata()[0] == 0.75


@pytest.mark.parametrize("is_logistic", [False, True])
def test_a_half_breaks_a_tie_as_a_fit_from_zero_does(is_logistic):
    """The second column fits one row better, and is the first one's twin in halves without it."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=80)
    X = np.column_stack([x, x, generator.normal(size=80)])
    y = 2 * x + generator.normal(size=80)
    X[np.argmax(y), 0] = 0
    formula = "mean(logistic(-y*(X@w)))" if is_logistic else "sum_squares(X@w - y)/n"
    objective = Objective(f"{formula} + norm1(w)/20", labels=[-1, 1] if is_logistic else None)
    report = audit(objective, X, np.sign(y) if is_logistic else y, subsamples=20)
    assert [each["selected"] for each in report.features[:2]] == [False, True]
    first, second = (each["subsampled"] for each in report.features[:2])
    assert second == 0.5 <= first
