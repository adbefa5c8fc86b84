"""The text of a report of `check` holds what was asked for and what applies."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from proofs import check


def ridge(X, y):
    return np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)


@pytest.mark.sweep
def test_a_plain_function_is_told_once_what_an_objective_would_add():
    report = check(ridge, examples=5)
    printed = repr(report)
    assert "does not apply" not in printed and "Conclusion" not in printed
    assert "zero-column" in printed and printed.count("objective=") == 1
    assert report.to_json()["observations"]["optimal"]["cause"] == "not-applicable"


def test_a_test_that_was_named_says_why_it_does_not_apply():
    assert "does not apply: no objective" in repr(check(ridge, only="optimal"))


def test_solver_tests_end_in_no_conclusion():
    report = check(Ridge(), only="optimal", examples=5)
    assert "unrefuted" in repr(report) and "Conclusion" not in repr(report)
    assert report.to_json()["conclusion"]["status"] == "none"


def test_axioms_that_were_not_asked_for_are_not_called_undecided():
    report = check("lasso", only="irf")
    assert "1(i)" not in repr(report)
    assert "1(i), 1(iii) and 1(iv) were not checked" in report.conclusion.text


@pytest.mark.parametrize(
    ("name", "only", "said"),
    [("ridge", ["irf"], "No theorem applies"), ("lasso", ["1i", "1iii", "1iv", "irf"], "sharp1")],
)
def test_a_conclusion_that_the_chosen_conditions_settle_is_shown(name, only, said):
    assert said in repr(check(name, only=only)).partition("Conclusion")[2]


def test_the_text_of_a_verdict_has_its_bound_as_a_person_writes_it():
    formula = "mean(abs(X@w - y)) + lam*sum_squares(w)"
    assert str(check(formula, params=["lam>0"], only="stability").stability).endswith("κ²/(λn)")
