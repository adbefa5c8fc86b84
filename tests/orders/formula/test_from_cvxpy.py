import math

import cvxpy as cp
import numpy as np
import pytest

from orders import Estimator, InputError, Objective
from orders.fitting.loader import load
from orders.formula.from_cvxpy import recovered
from proofs import check

FIT = "sum_squares(X@w - y)"


def builder(cost, constraints=lambda X, y, w: [], **attributes):
    def build(X, y):
        w = cp.Variable((X.shape[1], *y.shape[1:]), **attributes)
        return cp.Problem(cp.Minimize(cost(X, y, w, *X.shape)), constraints(X, y, w))

    return build


def penalised(penalty):
    return builder(lambda X, y, w, n, m: cp.sum_squares(X @ w - y) + penalty(w, n, m))


@pytest.mark.parametrize(
    ("penalty", "text"),
    [
        (lambda w, n, m: 0.1 * cp.norm1(w), "0.1*norm1(w)"),
        (lambda w, n, m: 0.1 * n * cp.sum_squares(w), "0.1*n*sum_squares(w)"),
        (lambda w, n, m: cp.norm(w, 2) ** 2 / (2 * n), "norm(w, 2)**2/(2*n)"),
        (
            lambda w, n, m: math.sqrt(2 * math.log(m) / n) * cp.tv(w),
            "sqrt(2)*sqrt(log(m))/sqrt(n)*norm1(diff(w))",
        ),
        (lambda w, n, m: 1 / 3 * cp.sum_largest(cp.abs(w), 2), "1/3*sum_largest(abs(w), 2)"),
        (lambda w, n, m: cp.mean(cp.huber(w, 2)), "sum(huber(w, 2))/m"),
        (lambda w, n, m: np.ones(m) @ cp.neg(w), "1*sum(-minimum(w, 0))"),
        (lambda w, n, m: cp.quad_form(w, 2 * np.eye(m)), "2*sum_squares(w)"),
        (lambda w, n, m: -2 * cp.min(w), "(-2)*min(w)"),
        (lambda w, n, m: np.log(m) * cp.norm1(w), "log(m)*norm1(w)"),
        (lambda w, n, m: 1 / np.log(m) * cp.norm1(w), "1/log(m)*norm1(w)"),
        (lambda w, n, m: cp.norm1(w) / (n - 1), "norm1(w)/(n - 1)"),
        (lambda w, n, m: cp.quad_over_lin(w, m), "sum_squares(w)/m"),
    ],
)
def test_the_formula_says_how_each_number_depends_on_the_sizes(penalty, text):
    assert Objective.from_cvxpy(penalised(penalty)).formula == f"{FIT} + {text}"


@pytest.mark.parametrize(
    "number",
    [
        lambda n, m: min(n, 5000),
        lambda n, m: n + 2 * m,
        lambda n, m: m // 2,
        lambda n, m: 1 + 1e-9 / n,
        lambda n, m: math.log(max(m, 2)),
        lambda n, m: 1 / math.log(max(m, 2)),
        lambda n, m: 1 / max(n - 1, 1),
    ],
)
def test_a_number_that_fits_no_form_is_refused(number):
    with pytest.raises(InputError, match="no product of powers"):
        Objective.from_cvxpy(penalised(lambda w, n, m: number(n, m) * cp.norm1(w)))


def test_a_small_number_keeps_its_dependence():
    sizes = [(5, 3), (7, 4), (12, 6)]
    assert recovered([1e-20 / n for n, _ in sizes], sizes) == "1e-20/n"


def test_constraints_that_cvxpy_hides_are_written_out():
    build = builder(
        lambda X, y, w, n, m: cp.sum(cp.power(w - 1, 3)) - cp.sum(cp.log(X @ w)),
        lambda X, y, w: [cp.norm_inf(X.T @ (X @ w - y)) <= 2, cp.sum(w) == 1],
        nonneg=True,
    )
    assert Objective.from_cvxpy(build).subject_to == (
        "norm_inf(X.T@(X@w - y)) <= 2", "sum(w) == 1", "w >= 0", "w - 1 >= 0", "X@w > 0",
    )  # fmt: skip


def test_an_offset_that_is_subtracted_is_minus_the_intercept():
    def build(X, y):
        w, v = cp.Variable(X.shape[1]), cp.Variable()
        return cp.Problem(cp.Maximize(-cp.sum(cp.pos(1 - cp.multiply(y, X @ w - v))) - v))

    objective = Objective.from_cvxpy(build, labels=[-1, 1])
    assert "X@w + intercept" in objective.formula and objective.labels == ("-1", "1")
    assert objective.value([[1]], [1], [1], intercept=-3) == 3 + 3


def test_several_tasks():
    def cost(X, y, w, n, m):
        fit = cp.sum(cp.log_sum_exp(X @ w, axis=1)) - cp.sum(cp.multiply(y, X @ w))
        return fit / n + cp.mixed_norm(w, 2, 1) + cp.norm(w, "fro")

    assert Objective.from_cvxpy(builder(cost), tasks=3).formula == (
        "(sum(log_sum_exp(X@w, axis=1)) - sum(y*(X@w)))/n + norm1(norm(w, 2, axis=1)) + norm(w, 2)"
    )


def test_parameters_are_arguments_or_cvxpys_own():
    def build(X, y, lam=0.5):
        w, mu = cp.Variable(X.shape[1]), cp.Parameter(name="mu", nonneg=True)
        return cp.Problem(cp.Minimize(cp.sum(cp.huber(X @ w - y, mu)) + lam * cp.norm1(w)))

    assert Objective.from_cvxpy(build).params == {"mu": "mu>=0"}
    assert Objective.from_cvxpy(build, params={"lam": 3}).formula.endswith("+ 3*norm1(w)")
    ranged = Objective.from_cvxpy(build, params=["lam>0", "mu=2"])
    assert ranged.params == {"lam": "lam>0", "mu": "2"} and "lam*norm1(w)" in ranged.formula
    with pytest.raises(InputError, match="no argument or cvxpy parameter alpha"):
        Objective.from_cvxpy(build, params={"alpha": 1})


@pytest.mark.parametrize(
    ("attributes", "allowed"),
    [
        ({"bounds": [1, 2]}, "1<=lam<=2"),
        ({"bounds": [0.5, None]}, "lam>=1/2"),
        ({"pos": True}, "lam>0"),
        ({"nonpos": True}, "lam<=0"),
    ],
)
def test_a_parameter_ranges_over_what_it_declares(attributes, allowed):
    build = penalised(lambda w, n, m: cp.Parameter(name="lam", **attributes) * cp.norm1(w))
    assert Objective.from_cvxpy(build).params == {"lam": allowed}


SHARED = cp.Parameter(name="lam")


def set_again(n):
    SHARED.value = 1 / n
    return SHARED


@pytest.mark.parametrize("params", [None, "lam>0"])
@pytest.mark.parametrize(
    "penalty",
    [
        lambda w, n, m: cp.Parameter(name="lam", value=1 / n) * cp.sum_squares(w),
        lambda w, n, m: set_again(n) * cp.sum_squares(w),
        lambda w, n, m: cp.sum(cp.huber(w, cp.Parameter(name="lam", nonneg=True, value=m))),
    ],
)
def test_a_parameter_whose_value_follows_the_sizes_is_refused(penalty, params):
    with pytest.raises(InputError, match="Keep the sizes out of its value"):
        Objective.from_cvxpy(penalised(penalty), params=params)


def test_a_given_value_never_stands_for_another_number():
    def build(X, y, lam=1):
        w, power = cp.Variable(X.shape[1]), cp.Parameter(name="q", value=2)
        weight = cp.Parameter(name="lam", value=2 * lam)
        return cp.Minimize(cp.norm1(X @ w - y) + weight * power * cp.sum(cp.power(w, power)))

    with pytest.raises(InputError, match="lam names both"):
        Objective.from_cvxpy(build, params="lam=3")
    with pytest.raises(InputError, match="q is an exponent"):
        Objective.from_cvxpy(build, params="q=4")


def test_an_argument_that_went_in_as_a_number_is_no_parameter():
    def build(X, y, delta=1):
        w = cp.Variable(X.shape[1])
        return cp.Minimize(cp.mean(cp.huber(X @ w - y, delta)) + cp.sum_squares(w))

    options = {"loss": "huber(y - p, delta)", "subject_to": "w <= delta**2"}
    objective = Objective.from_cvxpy(build, params="delta=3/2", **options)
    assert (objective.loss, objective.subject_to) == ("huber(y - p, (3/2))", ("w <= (3/2)**2",))
    with pytest.raises(InputError, match="no parameter delta"):
        objective.replace(params={"delta": ">0"})
    ranged = Objective.from_cvxpy(build, params="delta>0", **options)
    assert "huber(X@w - y, delta)" in ranged.formula and ranged.params == {"delta": "delta>0"}


def test_a_parameter_in_an_exponent_is_a_number_everywhere():
    def penalty(w, n, m):
        q = cp.Parameter(pos=True, name="q", value=1.5)
        return cp.sum(cp.power(cp.abs(w), q)) / q

    objective = Objective.from_cvxpy(penalised(penalty))
    assert (objective.formula, objective.params) == (f"{FIT} + sum(abs(w)**(3/2))/(3/2)", {})


@pytest.mark.parametrize("small", [1e-10, 1e-30])
@pytest.mark.parametrize(
    "penalty",
    [
        lambda w, n, small: cp.sum(np.full(n, small) * cp.sum_squares(w)),
        lambda w, n, small: small * cp.norm(np.ones(n) * cp.sum(w)),
        lambda w, n, small: cp.sum(cp.abs(w) + small * cp.sum(cp.norm1(w) + np.ones(n))),
    ],
)
def test_a_small_term_cannot_lose_a_factor(penalty, small):
    with pytest.raises(InputError, match="are not cvxpy's"):
        Objective.from_cvxpy(penalised(lambda w, n, m: penalty(w, n, small)))


@pytest.mark.parametrize(("tasks", "shape"), [(1, (1,)), (2, (2,)), (2, (1, 2))])
def test_an_intercept_of_any_shape_is_told_from_the_weights(tasks, shape):
    def build(X, y, guard=0):
        w, offset = cp.Variable((X.shape[1], *y.shape[1:])), cp.Variable(shape)
        size = cp.sum_squares(offset) / max(X.shape[1], guard)
        return cp.Minimize(size + cp.sum_squares(X @ w + offset - y))

    assert Objective.from_cvxpy(build, tasks=tasks).formula.endswith("(X@w + intercept - y)")
    with pytest.raises(InputError, match="no product of powers"):
        Objective.from_cvxpy(build, tasks=tasks, params="guard=2")


def epigraph(X, y):
    w, t = cp.Variable(X.shape[1]), cp.Variable()
    return cp.Problem(cp.Minimize(t), [X @ w - y <= t, y - X @ w <= t])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (cp.Problem(cp.Minimize(cp.Variable())), "holds 1/n as a bare number"),
        (lambda X, y: 3, "Return the cp.Problem"),
        (lambda X, y: X.values, "raised AttributeError"),
        (epigraph, "no intercept"),
        (penalised(lambda w, n, m: cp.norm1(w[1:])), "no slices"),
        (penalised(lambda w, n, m: cp.sum(cp.Variable(n))), "slack"),
        (penalised(lambda w, n, m: np.arange(m) @ w), "array of different numbers"),
        (penalised(lambda w, n, m: cp.norm1(w) if n < 100 else cp.sum_squares(w)), "another kind"),
        (penalised(lambda w, n, m: cp.sum(cp.norm1(w) + np.ones(n))), "are not cvxpy's"),
        (penalised(lambda w, n, m: cp.norm1(w) if m > 1 else cp.sum_squares(w)), "not cvxpy's"),
        (penalised(lambda w, n, m: 1e-11 * (cp.norm1(w) if m > 1 else cp.sum(w))), "not cvxpy's"),
        (penalised(lambda w, n, m: cp.sum(cp.abs(w) ** 1.0001)), "rounds the exponent"),
        (penalised(lambda w, n, m: cp.CallbackParam(lambda: n) * cp.sum(w)), "CallbackParam"),
        (penalised(lambda w, n, m: cp.Parameter(integer=True) * cp.sum(w)), "integer="),
        (penalised(lambda w, n, m: cp.normNuc(cp.diag(w))), "nuclear norm"),
        (penalised(lambda w, n, m: cp.sum(cp.entr(w))), "entr is not supported"),
        (builder(lambda X, y, w, n, m: cp.sum(w), boolean=True), "boolean="),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(build, message):
    with pytest.raises(InputError, match=message):
        Objective.from_cvxpy(build)


def test_feature_groups_are_refused():
    with pytest.raises(InputError, match="groups are not read"):
        Objective.from_cvxpy(penalised(lambda w, n, m: cp.norm1(w) / m), group_size=2)


def test_a_function_that_solves_its_problem_stays_a_solver():
    def fit(X, y):
        w = cp.Variable(X.shape[1])
        cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y))).solve()
        return w.value

    assert isinstance(load(fit), Estimator)


@pytest.mark.sweep
def test_the_command_line_reads_a_builder_and_its_verdict_follows_n(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import cvxpy as cp\n"
        "def build(X, y, power=1):\n"
        "    print('building')\n"
        "    w = cp.Variable(X.shape[1])\n"
        "    fit = cp.norm1(X @ w - y) / X.shape[0] ** power\n"
        "    return cp.Problem(cp.Minimize(fit + 0.1 * cp.sum_squares(w)))\n"
    )
    summed = check(f"{tmp_path}/mine.py:build", params={"power": 0}, conditions=["stability"])
    assert summed.stability.status == "unstable"
    assert "verdicts are about this formula Minimise norm1(" in " ".join(repr(summed).split())
    averaged = run("check", "mine.py:build", "--json").report
    assert averaged["objective"]["formula"] == "norm1(X@w - y)/n + 0.1*sum_squares(w)"
    assert averaged["stability"]["status"] == "stable"
