"""Solvers to observe: correct ones, and ones broken on purpose. All claim the objective below."""

import numpy as np

from orders.fitting.estimator import Estimator
from orders.observations.suite import OBSERVATIONS, observe
from orders.support.isolation import Deadline

ALPHA = 0.1
LASSO = "sum_squares(X@w - y)/(2*n) + norm1(w)/10"


def observed(model, *names, seed=0, examples=None, timeout=None, **options):
    estimator = model if isinstance(model, Estimator) else Estimator(model, **options)
    names, deadline = names or OBSERVATIONS, Deadline(timeout)
    return observe(estimator, names, seed=seed, examples=examples, deadline=deadline)


def shrink(value, threshold):
    return np.sign(value) * max(abs(value) - threshold, 0)


def descent(X, y, alpha=ALPHA, passes=5000, threshold=shrink, start=0.0, stop=1e-9):
    """Cyclic coordinate descent. `alpha` may differ from column to column."""
    n, m = X.shape
    w, alphas = np.full(m, start), np.broadcast_to(alpha, m)
    gram, correlations = X.T @ X / n, X.T @ y / n
    for _ in range(passes):
        before = w.copy()
        for j in np.flatnonzero(gram.diagonal()):
            pull = correlations[j] - gram[j] @ w + gram[j, j] * w[j]
            w[j] = threshold(pull, alphas[j]) / gram[j, j]
        if np.abs(w - before).max(initial=0) < stop:
            break
    return w


def statsmodels_lasso(X, y):
    from statsmodels.regression.linear_model import OLS

    return OLS(y, X).fit_regularized(alpha=ALPHA, L1_wt=1).params


def cvxpy_lasso(X, y):
    import cvxpy

    w = cvxpy.Variable(X.shape[1])
    cost = cvxpy.sum_squares(X @ w - y) / (2 * len(y)) + ALPHA * cvxpy.norm1(w)
    cvxpy.Problem(cvxpy.Minimize(cost)).solve()
    return w.value


def refitted_on_support(X, y):
    return np.linalg.lstsq(X * (descent(X, y) != 0), y, rcond=1e-9)[0]


def at_most_two_columns(X, y):
    w = descent(X, y)
    w[np.argsort(-np.abs(w))[2:]] = 0
    return w


def standardised(X, y):
    norms = np.maximum(np.linalg.norm(X, axis=0), 1e-9)
    return descent(X / norms, y) / norms


def screened(X, y):
    """An unsafe rule: a column that is idle at w = 0 is dropped for good."""
    return descent(X * (np.abs(X.T @ y) / len(y) > ALPHA), y)


BROKEN = {
    "last column ignored": lambda X, y: np.append(descent(X[:, :-1], y), 0),
    "first column unpenalised": lambda X, y: descent(X, y, ALPHA * (np.arange(X.shape[1]) > 0)),
    "penalty grows with position": lambda X, y: descent(
        X, y, ALPHA * (1 + np.arange(X.shape[1]) / 4)
    ),
    "penalty times m": lambda X, y: descent(X, y, ALPHA * X.shape[1]),
    "penalty over the root of m": lambda X, y: descent(X, y, ALPHA / np.sqrt(X.shape[1])),
    "penalty doubled": lambda X, y: descent(X, y, 2 * ALPHA),
    "penalty a quarter too large": lambda X, y: descent(X, y, 1.25 * ALPHA),
    "loss summed": lambda X, y: descent(X, y, ALPHA / len(y)),
    "loss over n - 1": lambda X, y: descent(X, y, ALPHA * max(len(y) - 1, 1) / len(y)),
    "one pass": lambda X, y: descent(X, y, passes=1),
    "three passes": lambda X, y: descent(X, y, passes=3),
    "last row ignored": lambda X, y: descent(X[: max(len(y) - 1, 1)], y[: max(len(y) - 1, 1)]),
    "hard threshold": lambda X, y: descent(X, y, threshold=lambda v, t: v * (abs(v) > t)),
    "negative weights clipped": lambda X, y: descent(X, y, threshold=lambda v, t: max(v - t, 0)),
    "idle columns keep their start": lambda X, y: descent(X, y, start=0.5),
    "labels centred": lambda X, y: descent(X, y - y.mean()),
    "refitted on its support": refitted_on_support,
    "at most two columns": at_most_two_columns,
    "standardised": standardised,
    "unsafe screening": screened,
}
