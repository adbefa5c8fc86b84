"""Each spelling has the value that its own library gives it. Only these tests run the text."""

import itertools

import cvxpy as cp
import numpy as np
import pytest

from orders import InputError, Objective
from orders.fitting.loader import load
from orders.formula import libraries
from orders.objective import cost_text, problem_of

VECTORS = """
cp.Minimize(cp.sum_squares(X @ w - y) / X.shape[0] + cvxpy.norm1(w) / X.shape[1])
cp.sum(cp.square(X @ w) + cp.power(y, 4) + cp.power(cp.abs(y), p=3) + cp.multiply(y, X @ w))
cp.sum(cp.neg(w) + 2 * cp.pos(w) + cp.logistic(w) + cp.log1p(cp.exp(w)) + cp.sqrt(cp.abs(w)))
cp.sum(cp.huber(3 * w, M=2) + cp.huber(3 * w) + cp.huber(w, 0.5) + cp.log(1 + cp.abs(w)))
cp.sum(cp.maximum(w, 0, -2 * w) + cp.minimum(w, 1) + cp.sign(w) + cp.sign(0 * w))
cp.log_sum_exp(X @ w) + cp.log_sum_exp(X) + cp.mean(y) + cp.max(w) + 2 * cp.min(y)
cp.tv(w) + cp.tv(y) + cp.norm1(cp.diff(w, k=2)) + cp.sum(cp.diff(w))
cp.sum_largest(w, 2) + cp.sum_largest(cp.abs(w), k=1.5) + cp.sum_largest(w, 9)
cp.norm(w) + cp.norm(w, 1) + cp.norm(w, p=3) + cp.norm(w, "inf") + cp.norm(y, np.inf)
cp.pnorm(w) + cp.pnorm(w, p=1.5) + cp.pnorm(w, 'inf') + cp.pnorm(cp.abs(w), 0.5) + cp.norm2(y)
cp.norm(X, 1) + 2 * cp.norm(X, "inf") + cp.norm(X, "fro") + cp.norm(X.T, 1) + cp.norm(w, "fro")
cp.norm1(X) + cp.norm_inf(X) + cp.pnorm(X, 3) + cp.mixed_norm(X) + cp.sum(cp.matmul(X, w))
np.sum(np.square(y - X.dot(w))) / len(y) + numpy.dot(w, w) / len(w) + w.dot(X.T.dot(X).dot(w))
(X @ w).sum() + np.abs(w).mean() + (y**2).max() + w.min() + X.mean() + X.sum(0) @ w
np.sum(np.power(w, 3) + np.multiply(w, w) + np.cosh(w) + np.tanh(w) + np.log(np.cosh(3 * w)))
np.mean(np.logaddexp(0, -y) + np.logaddexp(y, X @ w) + np.logaddexp(2, y) + np.log1p(np.exp(y)))
np.sum(np.where(w > 0, np.sqrt(np.absolute(w)), np.sign(w)) + np.sign(0 * w)) + np.cosh(1)
np.max(np.maximum(w, 0), 0) + np.min(np.minimum(y, 1)) + np.count_nonzero(np.maximum(w, 0))
np.linalg.norm(w) + np.linalg.norm(w, ord=1) + np.linalg.norm(y, np.inf) + np.linalg.norm(w, 0)
np.linalg.norm(w, 0.5) + np.linalg.norm(X) + np.linalg.norm(X, 1) + np.linalg.norm(X, ord=np.inf)
cp.sum_smallest(w, 2) + cp.quad_over_lin(w, 3) + cp.sum(cp.scalene(w, 2, 3) + cp.inv_pos(cp.exp(w)))
cp.sum(cp.entr(cp.abs(w)) + cp.rel_entr(cp.abs(w), 2) + cp.kl_div(cp.abs(w), cp.exp(w)))
np.sum(np.clip(w, -1, 0.5) + np.sinh(w) + np.expm1(w) + np.log2(1 + w**2) + np.log10(np.exp(w)))
np.sort(w) @ np.fabs(w) + np.ones(len(y)) @ y + np.sum(np.maximum(np.zeros(len(w)), w))
np.sum(np.abs(np.diff(w, n=2))) + np.matmul(y, y) + np.linalg.norm(X, axis=0) @ w + X.shape[-1]
"""
MATRICES = """
cp.sum(cp.log_sum_exp(X @ w, axis=1)) + cp.sum(cp.log_sum_exp(w, axis=0)) + cp.log_sum_exp(w)
cp.norm(w, 1) + 2 * cp.norm(w, "inf") + 3 * cp.norm(w.T, 1) + cp.norm(X @ w - y, "fro")
cp.mixed_norm(w, 2, 1) + cp.mixed_norm(w, p="inf", q=2) + cp.mixed_norm(w.T, 1, "inf")
cp.sum(cp.norm(w, 2, axis=1)) + cp.max(cp.norm(w, 1, axis=0)) + cp.sum(cp.norm2(y, axis=0))
cp.sum(cp.max(w, axis=1)) + cp.max(cp.sum(y, 1)) + cp.min(cp.mean(w, axis=0)) + cp.pnorm(w, 3)
cp.sum(cp.norm_inf(w, axis=1)) + cp.max(cp.sum_squares(w, axis=1)) + cp.norm1(cp.diff(w))
np.linalg.norm(w) + np.linalg.norm(w, 1) + 2 * np.linalg.norm(w, np.inf) + np.linalg.norm(y, 'fro')
np.linalg.norm(w, axis=1).sum() + np.linalg.norm(w, ord=np.inf, axis=0).sum() + w.T.max(0).sum()
w.mean(axis=1).max() + np.mean(y) + np.sum(y, axis=-1).min() + len(y) + w.shape[1] + len(w.T)
np.abs(np.diff(w, axis=0)).sum() + np.count_nonzero(w > 0, axis=1).max()
"""
PLAIN = """
sum(square(w) + power(w, 2) + multiply(w, w) + neg(w) + logistic(w) + log1p(abs(w)))
sum(huber(3 * w, M=2)) + log_sum_exp(w) + tv(w) + sum_largest(w, 2) + pnorm(w, 3) + mixed_norm(X)
sum(logaddexp(w, 1) + cosh(w) + tanh(w)) + dot(w, w) + norm(w, p=1) + norm(w, "inf")
"""
CASES = [(text, 1) for text in (VECTORS + PLAIN).splitlines() if text]
CASES += [(text, 2) for text in MATRICES.splitlines() if text]

NEWER_CALLS = ("k=1.5", "sum_squares(w, axis=1)")


@pytest.mark.parametrize(("text", "tasks"), CASES)
def test_the_value_is_the_librarys_own(text, tasks):
    if cp.__version__.startswith(("1.6.", "1.7.")) and any(call in text for call in NEWER_CALLS):
        pytest.skip("This release of cvxpy does not have that call.")
    objective, random = Objective(text, tasks=tasks), np.random.default_rng(0)
    for n, m in ((3, 4), (5, 3)):
        more = (tasks,) * (tasks > 1)
        X, y, w = (random.integers(-16, 17, size) / 8 for size in ((n, m), (n, *more), (m, *more)))
        names = {**vars(np), **vars(cp), "cp": cp, "cvxpy": cp, "np": np, "numpy": np}
        expected = eval(text, {**names, "X": X, "y": y, "w": w})
        found = objective.value(X.tolist(), y.tolist(), w.tolist())
        assert float(found) == pytest.approx(getattr(expected, "value", expected), rel=1e-9)


@pytest.mark.parametrize(("prefix", "table"), [("cp", libraries.CVXPY), ("np", libraries.NUMPY)])
def test_every_function_is_compared(prefix, table):
    assert [name for name in table if f"{prefix}.{name}(" not in VECTORS + MATRICES] == []


OPERANDS = ["w", "w >= 0", "X", "w.sum()"]
FURTHER = """-1; 0; 2; 0.5; 3; 'inf'; 'INF'; np.inf; 'fro'; w; w >= 1; w.sum(); axis=1; 3, 0"""


@pytest.mark.sweep
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("prefix", "table"), [("cp", libraries.CVXPY), ("np", libraries.NUMPY)])
def test_a_call_that_is_accepted_has_that_value_in_its_library(prefix, table):
    X, w = np.array([[1, -2, 0.5, 1], [2, 1, -1, 3]]), np.array([1.5, -2, 0.5, 1])
    names = {"cp": cp, "np": np, "X": X, "w": cp.Variable(4, value=w) if prefix == "cp" else w}
    listed = [*itertools.product(OPERANDS, ["", *FURTHER.split(";")]), ("x=w", ""), ("a=w", "b=w")]
    accepted = set()
    listed += [("w >= 0", "w, 1"), *[("w.shape[0]", ""), ("2", "")] * (prefix == "np")]
    listed += [(f"{prefix}.exp(w)", "")]  # inv_pos needs an argument that is above 0.
    for name, (first, rest) in itertools.product(table, listed):
        text = f"{prefix}.sum({prefix}.{name}({first}, {rest}))"
        try:
            found = float(Objective(text).value(X.tolist(), [1, 1], w.tolist()))
        except (InputError, ArithmeticError):
            continue
        expected = eval(text, names)
        # numpy computes exp of a boolean in half precision.
        assert found == pytest.approx(float(getattr(expected, "value", expected)), 2e-3), text
        accepted.add(name)
    assert accepted == set(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cp.sum(cp.huber(w, -1))", "cannot be negative"),
        ("sum(huber(w, M=-1))", "cannot be negative"),
        ("cp.sum(cp.huber(w, 1 - lam))", "cannot be negative"),
        ("cp.sum(cp.power(cp.abs(w), 1.0001))", "rounds 10001/10000 to 1"),
        ("cp.norm(w, 1.0001)", "rounds 10001/10000 to 1"),
        ("np.sum((w > 0) + (w > 1))", '"or"'),
        ("((w > 0) * (w < 2) + np.abs(w > 1)).sum()", '"or"'),
        ("np.sum(np.where(w > 0, w > 1, w < -1) + (w > 2))", '"or"'),
        ("np.sum((w > 0) - (w < 0))", "does not subtract"),
        ("np.sum(-(w > 0))", "no sign before"),
        ("np.dot(w > 0, w > 1)", '"any"'),
        ("np.sum(np.diff(w > 0))", '"differs"'),
        ("np.sum(w.astype(int))", "The one cast"),
        ("np.sum(Phi(X@w))", "write ndtr"),
    ],
)
def test_what_the_library_refuses_or_reads_otherwise_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Objective(text, params=["lam>0"])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sum((w > 0) + (w > 1)) + sum(diff(w > 0))", 1),
        ("np.sum(1*(w > 0) + (w > 1)) + np.sum(1 - (w > 0))", 3),
        ("np.sum((w > 0).astype(float) + (w > 1).astype(np.float64))", 2),
        ("cp.sum(cp.multiply(y > 0, X@w)) + cp.sum(cp.huber(w, n - 1))", 1),
    ],
)
def test_a_comparison_is_a_number_where_no_library_says_otherwise(text, value):
    assert Objective(text).value([[1, 1]], [1], [2, -1]) == value


def cost(text, **options):
    return problem_of(Objective(text, **options)).written.cost


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("sum_squares(X @ beta - y) + norm1(beta)", "sum_squares(X@w - y) + norm1(w)"),
        ("norm1(y - 2*X.dot(b)) + b@b", "norm1(y - 2*(X@w)) + w@w"),
        ("norm1(A @ x - b)", "norm1(X@w - y)"),
        ("θ @ X.T @ X @ θ - Y @ X @ θ", "w@X.T@X@w - y@X@w"),
        ("cp.Maximize(min(y*(X@w)))", "-min(y*(X@w))"),
        ("jnp.mean(jnp.abs(X@w - y))", "np.mean(np.abs(X@w - y))"),
        ("sum(np.logaddexp(0, X@w))", "sum(log(1 + exp(X@w)))"),
    ],
)
def test_another_spelling_gives_the_same_tree(text, same):
    assert cost(text) is cost(same)


def test_the_weights_may_be_named_by_a_constraint():
    objective = Objective("cp.Minimize(norm1(x))", subject_to="X@x == y")
    assert objective.value([[2]], [1], ["1/2"]) == 0.5
    assert cost_text(objective) == ("norm1(x)", "sum_squares(x)")


def test_a_parameter_may_share_its_name_with_a_newer_function():
    params = dict.fromkeys(["square", "power", "cosh", "tv", "len", "np", "Y", "inf"], 2)
    objective = Objective(
        "square*sum(square(w)**power) + cosh + tv*len*np*Y + norm(w, inf)", params=params
    )
    assert objective.value([[1]], [1], [3]) == 2 * 81 + 2 + 16 + 3


def test_a_plain_norm_of_a_matrix_runs_over_all_entries():
    objective = Objective("norm(w, 1) + 100*norm(w, inf) + 0*norm(w)", tasks=2)
    assert objective.value([[1, 1]], [[1, 1]], [[1, 2], [2, 4]]) == 409


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("norm(w, p=1)", "all the entries, or the operator norm"),
        ("norm(w, np.inf)", "all the entries, or the operator norm"),
        ("cp.norm(w)", "spectral norm.*not the Frobenius"),
        ("np.linalg.norm(w, 2)", "spectral norm"),
        ("cp.pnorm(w, 0.5)", "cvxpy's norm also constrains.*numpy's takes absolute"),
        ("sum(cp.power(w, 3))", "cvxpy's power also constrains.*numpy's does not"),
        ("sum(huber(w, delta=2))", "SciPy's.*or cvxpy's"),
        ("norm(w, 'nuc')", r"nuclear norm.*sum\(row_norms\(w\)\)"),
        ("cp.normNuc(w)", "nuclear norm"),
        ("sum(np.huber(w))", "numpy has no function huber"),
        ("np.norm(w)", "Write np.linalg.norm"),
        ("sum(arctan(w))", "not a known function. (?!To multiply)"),
        ("n(sum(w))", r"To multiply, write \*"),
        ("np.linalg.norm(w, p=1)", "no argument 'p'.*ord"),
        ("cp.norm(w, p=1, p=2)", "once"),
        ("sum(w, axis=2)", "no axis 2"),
        ("sum(np.sum(w, axis=1, keepdims=True))", "Leave keepdims out"),
        ("sum(np.diff(w))", "across tasks"),
        ("cp.tv(w)", "image"),
        ("sum_largest(row_norms(y), 2)", "one entry a feature"),
        ("sum(maximum(w, 0, 'inf'))", "needs a number"),
        ("sum(w) + 'a'", "Quotes have no meaning"),
        ("sum(w) + cp.Minimize(sum(w))", "around the whole"),
        ("sum(w*abs(beta)) + sum(X@beta)", "those are the weights, but w appears too"),
        ("sum(X@w + X@beta)", "Unknown name 'beta'"),
        ("sum(w) = 1", "Write =="),
        ("mu*sum(w)", r'give it with params=\{"mu": 1\}'),
    ],
)
def test_what_is_ambiguous_or_unsupported_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        Objective(text, tasks=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sklearn.linear_model.Lasso", r"write a colon: sklearn.linear_model:Lasso\.$"),
        ("sklearn.linear_model.Lasso(alpha=0.1)", "linear_model:Lasso. Give its arguments with"),
        ("models/mine.py", "models/mine.py:name"),
        ("np.sum(beta)", "Unknown name 'beta'"),
    ],
)
def test_a_dotted_path_is_told_of_the_colon(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_the_command_line_is_told_of_flags(run):
    assert "give it with --param mu=1" in run("check", "mu*norm1(w)").stderr
