from fractions import Fraction

import pytest

from orders import InputError, Objective, catalog
from orders.formula.parameters import read_parameters
from tests.benchmarks.fuzz_formulas import fuzz_formulas


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "empty"),
        ("sum_square(w)", "Did you mean 'sum_squares'"),
        ("norm1(w)*lamda", "Did you mean 'lam'"),
        ("sum(X@w + u - y)", "write intercept"),
        ("sum(y + w)", r"sample vector \(length n\) with a feature vector"),
        ("sum(diff(w) + w)", "length m - 1"),
        ("X@w - y", "not a scalar"),
        ("sum(X@y)", "@ cannot multiply"),
        ("sum(X.T + X)", "transpose"),
        ("sum(X.T@X)", "@ cannot multiply"),
        ("sum(2*X.T@w)", "@ cannot multiply"),
        ("sum(row_norms(X.T))", "transpose"),
        ("<".join("n" * 200), "100 levels"),
        ("norm1(w", "never closed"),
        ("norm1(w))", "closes nothing"),
        ("2 w", "missing"),
        ("w[0]", "no indexing"),
        ("sum(max(X, 0))", "use maximum"),
        ("sum(w**n)", "rational constant"),
        ("sum(w**r)", "not a range"),
        ("sum(w & w)", "join comparisons"),
        ("__import__('os').system('true')", "no meaning"),
        ("w.__class__", "not part of the formula language"),
        ("sum(diff(1))", "needs a sample or feature vector"),
        ("norm(w, -1)", "negative"),
        ("((10**64)**64)**64", "100 digits"),
        ("1e999999999", "100 digits"),
    ],
)
def test_a_fault_is_named(formula, message):
    with pytest.raises(InputError, match=message):
        Objective(formula, params={"lam": 1, "r": "r>0"})


@pytest.mark.parametrize(
    "formula", ["row_norms(w.T)", "X@(2*w).T", "diff(w.T)", "w.T*j", "w.T - w"]
)
def test_a_transpose_is_never_dropped(formula):
    with pytest.raises(InputError, match="transpose"):
        Objective(f"sum({formula})", tasks=2)


def test_the_caret_points_at_the_place():
    with pytest.raises(InputError) as caught:
        Objective("λ^2 + sum(ww)", params={"λ": 1})
    _, text, caret = str(caught.value).splitlines()
    assert text[caret.index("^") :] == "ww)"


@pytest.mark.parametrize(
    ("make", "limit", "name"),
    [
        (lambda k: "norm1(w)".ljust(k), 10_000, "10,000 characters"),
        (lambda k: "abs(" * k + "1" + ")" * k, 100, "100 levels"),
        (lambda k: "(" * k + "1" + ")" * k, 100, "100 levels"),
        (lambda k: "-" * k + "n", 100, "100 levels"),
        (lambda k: f"sum(w**{k})", 64, "at most 64"),
        (lambda k: f"norm(w, {k})", 64, "at most 64"),
        (lambda k: "9" * k, 100, "100 digits"),
    ],
)
def test_each_limit_from_both_sides(make, limit, name):
    assert Objective(make(limit)).value([[1]], [1], [1]) > 0
    with pytest.raises(InputError, match=name):
        Objective(make(limit + 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject_to": "norm1(w)"}, "must be a comparison"),
        ({"loss": "norm1(w)"}, "not w"),
        ({"labels": ""}, "empty"),
        ({"labels": "a,b"}, "not a number"),
        ({"tasks": 0}, "tasks must be"),
        ({"params": {"n": 1}}, "Rename"),
        ({"params": {"a": float("nan")}}, "not a number"),
        ({"params": {"a": "1/0"}}, "divides by zero"),
        ({"params": {"a": "c>0"}}, "does not mention a"),
        ({"params": ["a"]}, "Write lam=1/2"),
        ({"params": ["1<a<1"]}, "empty"),
        ({"params": ["1<=a<1"]}, "empty"),
        ({"params": ["a=1", "a=2"]}, "empty"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        Objective("norm1(w)", **options)


@pytest.mark.parametrize(
    ("statements", "inside", "outside"),
    [
        (["a>0"], ["1/1000"], [0]),
        (["0>=a"], [0, -5], ["1/1000"]),
        (["1>a>=-1"], [-1, 0], [1, -2]),
        (["a>=0", "a>0", "a<=2", "a<3"], [2], [0, "5/2"]),
        (["7<a<7.001"], ["7.0005"], [7, "7.001"]),
    ],
)
def test_ranges(statements, inside, outside):
    parameter = read_parameters(statements)["a"]
    assert all(Fraction(value) in parameter for value in inside)
    assert not any(Fraction(value) in parameter for value in outside)
    assert parameter.examples() and all(value in parameter for value in parameter.examples())
    assert read_parameters([str(parameter)])["a"] == parameter


def test_a_misspelt_catalog_name_or_parameter():
    with pytest.raises(InputError, match="Did you mean 'lasso'"):
        catalog.get("laso")
    with pytest.raises(InputError, match="no parameter alpha"):
        catalog.get("lasso").replace(params={"alpha": 1})


@pytest.mark.sweep
def test_fuzzed_formulas_give_a_value_or_a_refusal():
    assert set(fuzz_formulas(range(400))) >= {"value", "refused"}
