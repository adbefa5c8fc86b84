"""Copy this file into your tests, and put your own solvers in the list."""

import numpy as np
from hypothesis import given, settings
from sklearn.linear_model import LinearRegression

from orders import Estimator
from proofs.testing import data_sets, parametrize_with_solver_checks


def my_ridge(X, y, lam=1.0):
    left, sizes, right = np.linalg.svd(X, full_matrices=False)
    return (sizes / (sizes**2 + lam) * (y @ left)) @ right


@parametrize_with_solver_checks(
    [
        Estimator(my_ridge, objective="sum_squares(X@w - y) + lam*sum_squares(w)"),
        LinearRegression(),
    ],
    expected_failures={
        "LinearRegression": {"scaling": "it drops a column far smaller than another"}
    },
    examples=20,  # for a quick run; leave it out for the full search
)
def test_solver(solver, check):
    check(solver)


@settings(deadline=None, derandomize=True)
@given(data_sets())
def test_negated_labels_negate_the_weights(data):
    X, y = data
    assert np.allclose(my_ridge(X, -y), -my_ridge(X, y))
