"""Witness gaps, and the exact audit beside refits: python -m tests.benchmarks.stability [PART]...

PART is audit, scaling, witness, default, ridge, logistic, logistic-rows, halves, tradeoff or
columns; all by default. Audits have subsamples=0, except in halves.
Times are CPU seconds on one thread, with those of forked workers.
It exits with 1 if a target is missed.
"""

import resource
import sys
import time
import tracemalloc
from functools import partial

import cvxpy as cp
import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.linear_model import ElasticNet, Lasso, LassoLars, LogisticRegression, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import proofs
from proofs import find_witness, tradeoff

audit = partial(proofs.audit, subsamples=0)
MODELS = [Lasso(alpha=0.1), Lasso(alpha=0.02), ElasticNet(alpha=0.1), Ridge(alpha=1.0)]
SIZES = [20, 100, 500, 2000, 5000]


def make_data(n, correlation, m=50):
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, m))
    X = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    return X, X[:, :10] @ rng.normal(size=10) + rng.normal(size=n)


def refit_gaps(model, X, y, rows):
    def loss(row, keep):
        return abs(y[row] - clone(model).fit(X[keep], y[keep]).predict(X[[row]])[0])

    full = np.abs(y - clone(model).fit(X, y).predict(X))
    return [abs(loss(row, np.arange(len(y)) != row) - full[row]) for row in rows]


def refit_seconds(model, X, y):
    """Fits alone: no predictions and no copies of the model are charged to the rival."""
    model, start = clone(model), time.process_time()
    for row in range(len(y)):
        model.fit(np.delete(X, row, axis=0), np.delete(y, row))
    return time.process_time() - start


def audit_seconds(model, X, y):
    return seconds(partial(audit, model, X, y), 3)


def compare_with_refits():
    print("n = 2,000, m = 50           correlation  refits s  audit s  speed-up  largest error")
    for correlation, target in ((0.0, 100), (0.9, 10)):
        X, y = make_data(2000, correlation)
        for model in MODELS:
            slow, fast = refit_seconds(model, X, y), audit_seconds(model, X, y)
            report = audit(model, X, y)
            rows = sorted({entry["row"] - 1 for entry in report.top + report.flips[:20]})
            tight = clone(model).set_params(tol=1e-13, max_iter=10**6)
            error = np.abs(np.array(report.gaps)[rows] - refit_gaps(tight, X, y, rows)).max()
            figures = f"{slow:9.2f} {fast:8.4f} {slow / fast:9.0f} {error:14.1e}"
            print(f"{model!s:27} {correlation:11} {figures}")
            yield slow / fast >= target and error <= 1e-6


def peak_bytes(model, X, y):
    tracemalloc.start()
    audit(model, X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure_scaling():
    print("n = 20,000 over n = 2,000   correlation  time  memory")
    for correlation in (0.0, 0.9):
        small, large = make_data(2000, correlation), make_data(20_000, correlation)
        for model in MODELS:
            slower = audit_seconds(model, *large) / audit_seconds(model, *small)
            larger = peak_bytes(model, *large) / peak_bytes(model, *small)
            print(f"{model!s:27} {correlation:11} {slower:5.1f} {larger:7.1f}")
            yield max(slower, larger) <= 20


def seconds(work, repeats=1):
    def used():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(repeats):
        start = used()
        work()
        times.append(used() - start)
    return min(times)


def compare_default_with_refit():
    print("default path over --refit                     shape       default s  refit s  ratio")
    for model, n, m, correlation in (
        (ElasticNet(0.1, l1_ratio=0.05), 100, 1000, 0),
        (ElasticNet(0.1, l1_ratio=0.05), 200, 2000, 0),
        (ElasticNet(1, l1_ratio=0.05), 100, 1000, 0),
        (ElasticNet(0.1, l1_ratio=0.9), 100, 1000, 0),
        (ElasticNet(0.01, l1_ratio=0.5), 600, 400, 0),
        (Lasso(0.01), 600, 400, 0),
        (Lasso(0.1), 100, 1000, 0),
        (Lasso(0.01), 100, 1000, 0),
        (Lasso(0.1), 100, 1000, 0.9),
        (Ridge(), 100, 1000, 0),
        (LogisticRegression(), 250, 50, 0),
        (LogisticRegression(l1_ratio=1, solver="liblinear"), 250, 50, 0),
    ):
        X, y = make_data(n, correlation, m)
        y = np.sign(y) if isinstance(model, LogisticRegression) else y
        audit(model, X[:20], y[:20])  # pays for the imports
        fast = seconds(partial(audit, model, X, y, jobs=1))
        slow = seconds(partial(audit, model, X, y, jobs=1, refit=True))
        print(
            f"{model!s:52} {n} x {m:<5} {correlation:3} {fast:6.2f} {slow:8.2f} {fast / slow:6.2f}"
        )
        yield fast <= 1.2 * slow


def compare_with_ridge_cv():
    X, y = make_data(2000, 0)
    rounds = [
        (seconds(lambda: audit(Ridge(), X, y)), seconds(lambda: RidgeCV([1.0]).fit(X, y)))
        for _ in range(40)
    ]
    own, rival = map(min, zip(*rounds, strict=True))
    print(f"Ridge audit {1000 * own:.1f} ms, RidgeCV {1000 * rival:.1f} ms: {own / rival:.2f}")
    yield own <= 1.5 * rival


def compare_logistic_with_refits():
    X, y = make_data(2000, 0)
    y = np.sign(y)
    for model, tight in (
        (LogisticRegression(), {"solver": "newton-cholesky", "tol": 1e-13}),
        (LogisticRegression(l1_ratio=1, solver="liblinear"), {"tol": 1e-11}),
    ):
        fast, slow = seconds(partial(audit, model, X, y), 3), refit_seconds(model, X, y)
        report, exact = audit(model, X, y), clone(model).set_params(max_iter=1000, **tight)
        full = np.logaddexp(0, -y * clone(exact).fit(X, y).decision_function(X))
        error = 0
        for row in {entry["row"] - 1 for entry in report.top + report.flips[:10]}:
            fit = clone(exact).fit(np.delete(X, row, axis=0), np.delete(y, row))
            loss = np.logaddexp(0, -y[row] * fit.decision_function(X[[row]])[0])
            error = max(error, abs(abs(loss - full[row]) - report.gaps[row]))
        print(f"{model}: {fast:.2f} s, refits {slow:.1f} s: {slow / fast:.0f}; error {error:.1e}")
        yield slow >= 10 * fast and error <= 1e-6


def measure_logistic_rows():
    for model in (LogisticRegression(), LogisticRegression(l1_ratio=1, solver="liblinear")):
        for n, m, correlation in ((500, 10, 0), (2000, 50, 0), (2000, 50, 0.9), (2000, 100, 0)):
            sets = (make_data(size, correlation, m) for size in (n, 10 * n))
            small, large = (audit_seconds(model, X, np.sign(y)) for X, y in sets)
            print(f"{model}, {n} x {m}, correlation {correlation}, ten times the rows:", end=" ")
            print(f"{large / small:.1f} ({small:.3f} s, {large:.3f} s)")
            yield large <= 15 * small


def measure_halves():
    """What the default adds to an audit, over 100 plain fits on half of the rows."""
    for model, n, m, correlation in (
        (Lasso(0.1), 2000, 50, 0),
        (Lasso(0.02), 2000, 50, 0),
        (Lasso(0.1), 2000, 50, 0.9),
        (Lasso(0.1), 400, 60, 0),
        (Lasso(0.1), 100, 1000, 0),
        (ElasticNet(0.1), 200, 200, 0),
        (Ridge(), 2000, 50, 0),
        (Ridge(), 100, 1000, 0),
        (LogisticRegression(), 2000, 50, 0),
        (LogisticRegression(l1_ratio=1, solver="liblinear"), 2000, 50, 0),
        (make_pipeline(StandardScaler(), Lasso(0.1)), 100, 50, 0),
        (LassoLars(0.1), 100, 50, 0),
    ):
        X, y = make_data(n, correlation, m)
        y = np.sign(y) if isinstance(model, LogisticRegression) else y
        without, default = (
            seconds(partial(audit, model, X, y, subsamples=count, jobs=1), 3) for count in (0, 100)
        )
        fits = seconds(partial(fit_halves, model, X, y), 3)
        print(f"{model!s:52.52} {n} x {m:<5} {correlation:3} {(default - without) / fits:6.2f}")
        yield default - without <= fits


def fit_halves(model, X, y):
    rng = np.random.default_rng(0)
    for _ in range(100):
        rows = rng.permutation(len(y))[: len(y) // 2]
        clone(model).fit(X[rows], y[rows])


def measure_tradeoff():
    sweep = {"alpha": np.geomspace(0.01, 1, 10)}
    for correlation in (0.0, 0.9):
        X, y = make_data(2000, correlation)
        fits = [partial(ElasticNet(alpha).fit, X, y) for alpha in sweep["alpha"]]
        single = np.mean([seconds(fit, 5) for fit in fits])
        whole = seconds(partial(tradeoff, ElasticNet(), X, y, sweep=sweep, subsamples=0), 3)
        print(f"Ten-point tradeoff, correlation {correlation}: {whole / single:.0f} single fits")
        yield whole <= 300 * single


def measure_columns():
    for model in (Lasso(0.5), Ridge()):
        for correlation in (0.0, 0.5):
            narrow, wide = (make_data(100, correlation, m) for m in (2000, 20_000))
            times = [seconds(partial(audit, model, *data), 3) for data in (narrow, wide)]
            print(f"{model}, correlation {correlation}, 20,000 over 2,000 columns:", end=" ")
            print(f"{times[1] / times[0]:.1f} ({times[0]:.3f} s, {times[1]:.3f} s)")
            yield times[1] <= 15 * times[0]


def cvxpy_lasso(X, y):
    w, intercept = cp.Variable(X.shape[1]), cp.Variable()
    cost = cp.sum_squares(X @ w + intercept - y) / (2 * len(y)) + 0.1 * cp.norm1(w)
    cp.Problem(cp.Minimize(cost)).solve()
    return w.value, intercept.value


def ridge_n_over_10(X, y):
    return Ridge(alpha=len(y) / 10).fit(X, y)


def measure_witnesses():
    print(f"{'gap / |z·w*| at n =':30}" + "".join(f"{size:9}" for size in SIZES))
    for source, data in (("synthetic", ()), ("diabetes", load_diabetes(return_X_y=True))):
        for algorithm in (Lasso(), cvxpy_lasso, "lasso", ridge_n_over_10):
            rows = find_witness(algorithm, *data, sizes=SIZES).rows
            ratios = [row["gap"] / row["scale"] for row in rows]
            cells = (
                f"{r:8.2g}{' *'[bool(row['tightened'])]}"
                for r, row in zip(ratios, rows, strict=True)
            )
            print(f"{rows[0]['algorithm']:18} {source:12}" + "".join(cells))
            is_met = ratios[-1] < 0.1 if algorithm is ridge_n_over_10 else min(ratios) >= 0.9
            yield is_met and len(rows) == len(SIZES)
    print("* with tightened settings")


PARTS = {
    "audit": compare_with_refits,
    "scaling": measure_scaling,
    "witness": measure_witnesses,
    "default": compare_default_with_refit,
    "ridge": compare_with_ridge_cv,
    "logistic": compare_logistic_with_refits,
    "logistic-rows": measure_logistic_rows,
    "halves": measure_halves,
    "tradeoff": measure_tradeoff,
    "columns": measure_columns,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    with threadpool_limits(1):
        met = [is_met for name in sys.argv[1:] or PARTS for is_met in PARTS[name]()]
    print(f"{sum(met)} of {len(met)} targets met")
    sys.exit(not all(met))
