"""What `audit` says of the features, and `tradeoff` of the settings."""

import itertools
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from orders import InputError, Objective
from orders.measuring import least_squares, twins
from orders.measuring.influence import nogueira_index
from orders.measuring.logistic import Expansion, LogisticPath
from proofs import audit, find_witness, tradeoff
from tests.orders.fitting.test_known import logistic
from tests.proofs.test_auditing import flips_of, make_data, refits


def without_each(model, X, y):
    return [clone(model).fit(np.delete(X, i, axis=0), np.delete(y, i)) for i in range(len(y))]


def column(report, key):
    return [feature[key] for feature in report.features]


def test_each_feature_has_its_weight_its_share_and_its_substitutes():
    X, y = make_data("correlated")
    model, report = Lasso(0.1, tol=1e-12, max_iter=10**6), audit(Lasso(0.1), X, y, subsamples=0)
    full, used = (
        clone(model).fit(X, y).coef_,
        np.array([f.coef_ != 0 for f in without_each(model, X, y)]),
    )
    assert column(report, "weight") == pytest.approx(full)
    assert column(report, "kept") == pytest.approx(used.mean(axis=0))
    for j, found in enumerate(column(report, "substitutes")):
        entering = (used[~used[:, j]] & (full == 0)).any(axis=0) & (full[j] != 0)
        assert set(found) == {f"x{k + 1}" for k in np.flatnonzero(entering)}
    assert repr(report).index("x1") < repr(report).index("largest gap")
    assert (report.selection_stability, report.features[0]["subsampled"]) == (None, None)


def test_nogueiras_index_is_as_published():
    chosen = np.array(
        [[1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [1, 1, 0, 0, 0], [0, 1, 0, 0, 1]], dtype=bool
    )
    # For sets of one size it is Kuncheva's index, the mean of (r·d − k²)/(k(d − k)) over pairs.
    pairs = [((a & b).sum() * 5 - 4) / 6 for a, b in itertools.combinations(chosen, 2)]
    assert nogueira_index(chosen) == pytest.approx(np.mean(pairs))
    # p = (1, 1/2, 0), so the s² are (0, 1/2, 0), and the mean size is 3/2 of 3.
    assert nogueira_index(np.array([[1, 1, 0], [1, 0, 0]])) == pytest.approx(1 - (1 / 6) / (1 / 4))
    assert nogueira_index(np.ones((3, 2))) is None


def test_exact_halves_agree_with_fitted_ones():
    X, y = make_data()
    model = Lasso(0.2, tol=1e-12, max_iter=10**6)
    first, second = (
        audit(model, X, y, subsamples=8, refit=refit, jobs=1) for refit in (False, True)
    )
    assert column(first, "subsampled") == column(second, "subsampled")
    assert 0 < first.selection_stability == second.selection_stability < 1


def test_a_pipeline_gets_the_frame_and_rows_go_by_its_index(tmp_path):
    X, y = make_data(n=7)
    frame = pd.DataFrame({"a": X[:, 0], "kind": list("ppqqpqr"), "y": y}, index=list("ABCDEFG"))
    frame.loc["B", "a"] = np.nan
    steps = (SimpleImputer(), ["a"]), (OneHotEncoder(handle_unknown="ignore"), ["kind"])
    model = make_pipeline(make_column_transformer(*steps, verbose_feature_names_out=False), Ridge())
    report = audit(model, frame, "y", subsamples=4, jobs=1)
    fits = (clone(model).fit(rows, rows["y"]) for rows in (frame, frame.drop("B")))
    before, after = (abs(y[1] - fit.predict(frame.loc[["B"]])[0]) for fit in fits)
    assert report.to_frame("rows").loc["B", "gap"] == pytest.approx(abs(after - before))
    assert report.to_frame().set_index("name").loc["kind_r", "kept"] == pytest.approx(6 / 7)
    assert f"(id {frame.index[report.row - 1]})" in repr(report)
    frame.to_csv(tmp_path / "d.csv", index_label="id")
    from_file = audit(model, tmp_path / "d.csv", "y", id="id", subsamples=0, jobs=1)
    assert (from_file.gaps, from_file.ids) == (pytest.approx(report.gaps), report.ids)
    with pytest.raises(InputError, match=r"'p' in row 1.*did not take"):
        audit(make_pipeline(StandardScaler(), Ridge()), frame.fillna(0), "y")


@pytest.mark.parametrize("is_bare", [True, False])
def test_a_selector_alone_and_in_a_pipeline_of_three_classes(is_bare):
    X, y = make_data(n=9)
    y = y if is_bare else np.array(list("abc") * 3)
    steps = StandardScaler(), SelectKBest(k=2), RidgeClassifier()
    model = SelectKBest(f_regression, k=2) if is_bare else make_pipeline(*steps)
    used = [(fit if is_bare else fit[1]).get_support() for fit in without_each(model, X, y)]
    report = audit(model, X, y, subsamples=4, jobs=1)
    assert column(report, "kept") == pytest.approx(np.mean(used, axis=0))
    assert (report.status, report.gap is None) == ("measured", is_bare)
    assert "2 of 5 selected" in repr(report)


@pytest.mark.parametrize("unit", [1e-6, 1e8])
def test_cvxpy_does_not_depend_on_the_units(unit):
    X, y = make_data(n=7)
    formula = "sum_squares(X@w + intercept - y)/(2*n) + lam*norm1(w)"
    report = audit(Objective(formula, params={"lam": 0.1 * unit}), X, y * unit, refit=True, jobs=1)
    gaps, flips = refits(Lasso(0.1), X, y)
    assert flips and flips_of(report) == flips
    assert np.array(report.gaps) / unit == pytest.approx(gaps, abs=1e-6)


@pytest.mark.parametrize("model", [Lasso(0.03), ElasticNet(0.05)], ids=str)
def test_pivoting_alone_agrees_with_refits(model, monkeypatch):
    X, y = make_data("wide", n=20)
    X, minimise = X[:, :9], least_squares.minimise
    monkeypatch.setattr(least_squares, "_FEW_FEATURES", 0)
    monkeypatch.setattr(
        least_squares, "minimise", lambda *given: minimise(*given) if len(given) == 3 else None
    )
    report, (gaps, flips) = audit(model, X, y), refits(model, X, y)
    assert report.gaps == pytest.approx(gaps, abs=1e-6)
    assert flips and flips_of(report) == flips
    assert "rows" not in "".join(report.notes)  # It may leave one to the solver.


@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "newton-cholesky", "l1_ratio": 0, "C": 1},
        {"solver": "liblinear", "intercept_scaling": 0.5, "l1_ratio": 0, "C": 1},
        {"solver": "liblinear", "l1_ratio": 1, "C": 0.6},
        {"solver": "saga", "l1_ratio": 0.8, "C": 0.6},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore")
def test_exact_logistic_regression_agrees_with_tight_refits(settings):
    X, y = make_data(n=26)
    y, model = (
        np.sign(y - np.median(y)),
        logistic(tol=1e-10, max_iter=10**5, random_state=0, **settings),
    )
    report, fits = audit(model, X, y), without_each(model, X, y)
    after = np.array([fit.decision_function(X)[row] for row, fit in enumerate(fits)])
    before = clone(model).fit(X, y).decision_function(X)
    gaps = np.abs(np.logaddexp(0, -y * after) - np.logaddexp(0, -y * before))
    assert (report.method, report.notes) == ("exact", [])
    assert report.gaps == pytest.approx(gaps, abs=1e-6)
    assert column(report, "kept") == pytest.approx(np.mean([f.coef_[0] != 0 for f in fits], axis=0))


def many_rows(kind):
    generator = np.random.default_rng(0)
    X = generator.standard_t(2, (1500, 5)) if kind == "heavy" else generator.normal(size=(1500, 5))
    if kind == "rare":
        X[:, 3], X[:, 4] = np.arange(1500) == 3, np.arange(1500) < 4
    return X, np.sign(X[:, :3] @ [1, -0.5, 0.1] + generator.logistic(size=1500))


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["plain", "heavy", "rare"])
@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "newton-cholesky", "l1_ratio": 0},
        {"solver": "liblinear", "l1_ratio": 1, "C": 0.1},
    ],
    ids=str,
)
def test_newton_steps_stop_only_where_their_error_is_small(settings, kind, monkeypatch):
    (X, y), model = many_rows(kind), logistic(tol=1e-11, max_iter=10**4, **settings)
    report = audit(model, X, y, subsamples=0)
    before = np.logaddexp(0, -y * clone(model).fit(X, y).decision_function(X))
    for row in {report.row - 1, *range(6)}:
        fit = clone(model).fit(np.delete(X, row, axis=0), np.delete(y, row))
        after = np.logaddexp(0, -y[row] * fit.decision_function(X[[row]])[0])
        assert report.gaps[row] == pytest.approx(abs(after - before[row]), abs=1e-6)
    monkeypatch.setattr("orders.measuring.logistic._TOLERANCE", -1)
    solved = audit(model, X, y, subsamples=0)
    assert report.gaps == pytest.approx(solved.gaps, abs=1e-6)
    assert flips_of(report) == flips_of(solved)


def test_few_rows_of_a_large_logistic_audit_pass_over_the_data(monkeypatch):
    passes, summed = [], LogisticPath._summed_gradients
    monkeypatch.setattr(
        LogisticPath, "_summed_gradients", lambda path, w: passes.append(len(w)) or summed(path, w)
    )
    assert audit(logistic(l1_ratio=0), *many_rows("plain"), subsamples=0).method == "exact"
    assert passes and sum(passes) < 150


@pytest.mark.parametrize("height", [30, 400])
def test_the_expansion_is_within_its_remainder(height):
    generator = np.random.default_rng(0)
    Z, w = generator.standard_t(3, (height, 9)), generator.normal(size=9) / 2
    y = np.sign(Z @ w + generator.logistic(size=height))
    expansion = Expansion(Z, y, Z @ w, np.ones(9))
    moves = generator.normal(size=(200, 9)) * np.geomspace(1e-4, 0.1, 200)[:, None]
    errors = expansion.gradients(moves) + (y / (1 + np.exp(y * ((w + moves) @ Z.T)))) @ Z
    sizes = np.sqrt(np.einsum("ij,ji->i", errors, np.linalg.solve(expansion.hessian, errors.T)))
    shares = sizes / expansion.remainders(moves)
    assert 0.01 < shares.max() <= 1


@pytest.mark.sweep
def test_a_time_out_on_the_exact_path_keeps_the_finished_rows(monkeypatch):
    def two_rows_and_hang(path):
        yield path._by_svd(np.arange(2))
        time.sleep(600)

    expected = audit(Ridge(), *make_data()).gaps
    monkeypatch.setattr(least_squares.RidgePath, "leave_out_each", two_rows_and_hang)
    report = audit(Ridge(), *make_data(), timeout=2)
    assert (report.status, report.gaps[:3]) == ("unknown", pytest.approx([*expected[:2], None]))


def test_hashing_finds_the_twins_that_comparing_all_pairs_does(monkeypatch):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(40, 1500))
    X[:, -60:] = X[:, :60] * generator.choice([-3, 2], 60) + generator.normal(size=(40, 60)) / 4
    with monkeypatch.context() as patch:
        patch.delattr(twins, "_compare_all")
        hashed = twins.twin_pairs(X, np.ptp(X, axis=0), [])
    monkeypatch.setattr(twins, "_MOST_COMPARED", 1500)
    assert len(hashed) > 30 and hashed == twins.twin_pairs(X, np.ptp(X, axis=0), [])


def test_a_sweep_measures_each_setting_and_marks_the_beaten():
    X, y = make_data()
    report = tradeoff([Lasso(), "ridge"], X, y, sweep={"alpha": [0.001, 0.1, 0.01]}, subsamples=0)
    assert [row["varied"].get("alpha") for row in report.rows] == ["0.001", "0.1", "0.01", None]
    model, row = Lasso(0.1, tol=1e-12), report.rows[1]
    errors = [abs(y[i] - fit.predict(X)[i]) for i, fit in enumerate(without_each(model, X, y))]
    gaps, flips = refits(model, X, y)
    assert (row["loo_loss"], row["gap"]) == pytest.approx((np.mean(errors), max(gaps)))
    assert (row["selected"], row["flips"]) == (np.count_nonzero(model.fit(X, y).coef_), len(flips))
    counts = report.to_frame()[["selected", "loo_loss", "gap", "flips"]].to_numpy()
    beaten = [((counts <= own).all(axis=1) & (counts < own).any(axis=1)).any() for own in counts]
    assert any(beaten) and [row["is_dominated"] for row in report.rows] == beaten


@pytest.mark.parametrize("lasso", [Lasso(0.1), "lasso"], ids=str)
def test_a_lasso_is_given_a_growing_l2_term(lasso):
    rows = tradeoff(lasso, *make_data(), subsamples=0).rows
    strengths = [float(row["varied"]["l2"]) for row in rows]
    assert strengths == sorted(set(strengths)) and strengths[0] == 0 and len(rows) > 5
    assert rows[0]["gap"] == audit(lasso, *make_data()).gap != rows[-1]["gap"]
    if lasso != "lasso":
        assert rows[-1]["params"]["alpha"] * rows[-1]["params"]["l1_ratio"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"alpah": [1]}}, "Did you mean 'alpha'"),
        ({"sweep": {"alpha": []}}, "lacks a value"),
        ({"sweep": ["alpha"]}, "Cannot read the sweep"),
        ({"subsamples": 1}, "subsamples="),
    ],
)
def test_a_bad_sweep_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        tradeoff(Lasso(), *make_data(), **options)


def test_a_witness_says_why_ridge_is_flat():
    (note,) = find_witness([Ridge(), Lasso()], sizes=[20, 100]).notes
    assert note.startswith("Ridge stays flat because its penalty is fixed")
