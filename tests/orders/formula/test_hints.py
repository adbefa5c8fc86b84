import pytest

from orders import InputError, Objective

HINGE = "sum(pos(1 - y*(X@w)))"


def first_advice(formula, **options):
    with pytest.raises(InputError, match="Unknown name") as caught:
        Objective(formula, **options)
    return str(caught.value).splitlines()[0].split("'. ", 1)[1].split(". ")[0]


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        *((f"{HINGE}/{name}", "write n") for name in ("sample_count", "samples", "M")),
        (f"1/(2*k)*{HINGE}", "write n"),
        (f"{HINGE}/batch_size", "write n"),
        (f"{HINGE} + N*norm1(w)", "write n"),
        *((f"norm1(w)/{name}", "write m") for name in ("feature_count", "dim", "d", "p")),
        ("sum(pos(1 - y*(X@w - u)))", "write intercept, as in X@w + intercept"),
        ("sum_squares(y - c - X.dot(w))", "write intercept, as in X@w + intercept"),
        ("sum_squares(X@w - y + offset) + offset**2", "write intercept, as in X@w + intercept"),
        ("sum_squares(X@w - t)", "write y"),
        ("sum_squares(X@w - labels)", "write y"),
        ("sum_squares(Z@w - y)", "write X"),
        ("sum_squares(y_pred - y)", "write X@w"),
        ("sum_squares(X@beta - y) + norm1(coef)", "write beta"),
        ("sum(exp(X*beta))", "write @ for their product with the data"),
        ("e*norm1(w)", "write exp(1)"),
    ],
)
def test_the_likely_reading_comes_first(formula, advice):
    assert first_advice(formula).endswith(advice)


def test_an_unknown_name_is_said_to_be_no_second_variable():
    with pytest.raises(InputError, match="formulas fit only the weights and an intercept"):
        Objective("sum_squares(X@w - y)/sigma + n*sigma")


def test_a_loss_has_its_own_names():
    assert first_advice("norm1(w)", loss="abs(y - y_hat)").endswith("write p")


@pytest.mark.parametrize(
    "formula",
    [f"C*{HINGE}", f"{HINGE}/tau", "mean(abs(X@w - y))/k", "sum(pos(abs(X@w - y) - rho))"],
)
def test_a_likely_parameter_is_offered_as_one(formula):
    assert first_advice(formula).startswith("If it is a parameter")


@pytest.mark.parametrize("name", ["relu", "cosh", "scalene"])
def test_a_function_that_is_not_called_is_first_read_as_one(name):
    assert first_advice(f"mean({name})") == f"If you mean the function, call it, as in {name}(...)"
