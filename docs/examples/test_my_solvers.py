"""Copy this file into your tests, and put your own solvers in the list."""

import numpy as np
from hypothesis import given, settings
from sklearn.linear_model import Lasso

from orders import Estimator, Objective, catalog
from proofs.testing import data_sets, parametrize_with_axioms


def my_ridge(X, y, lam=1.0):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


ALGORITHMS = [
    Objective("sum_squares(X@w - y) + lam*norm1(w)", name="my_formula", params={"lam": "1/2"}),
    Estimator(my_ridge, objective=catalog.get("ridge")),
    Lasso(alpha=0.1),
]
AVERAGED = "the loss is divided by n, so a new row strengthens the penalty"
SPREADS = "ridge spreads weight over identical columns"


@parametrize_with_axioms(
    ALGORITHMS,
    expected_failures={
        "my_ridge": {"irf": SPREADS, "duplicates": SPREADS},
        "Lasso": {"1ii": AVERAGED, "2ii": AVERAGED, "perfect-row": AVERAGED},
    },
    examples=40,  # for a quick run; leave it out for the full search
)
def test_axioms(algorithm, condition):
    condition(algorithm)


@settings(deadline=None, derandomize=True)
@given(data_sets())
def test_negated_labels_negate_the_weights(data):
    X, y = data
    assert np.allclose(my_ridge(X, -y), -my_ridge(X, y))
