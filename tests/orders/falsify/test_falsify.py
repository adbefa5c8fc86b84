import copy

import pytest

import orders.falsify.strategies  # noqa: F401  (imported once here, and not in every worker)
from orders import Objective, catalog
from orders.axioms import ORDER_AXIOMS
from orders.falsify.axiom_search import falsify, falsify_simply
from orders.falsify.instances import replay
from orders.objective import problem_of
from orders.support.budget import Budget
from orders.support.isolation import Deadline, run_isolated


def search(objective, axiom, seed=0, examples=400, seconds=None):
    def work():
        options = {"seed": seed, "examples": examples, "budget": Budget(Deadline(seconds))}
        return falsify(problem_of(objective), axiom, **options)

    return run_isolated(work, Deadline(200))


@pytest.mark.sweep
@pytest.mark.parametrize("seed", [1, 3])  # the benchmark tries every failure on five
@pytest.mark.parametrize(("name", "axiom"), [("lasso-mean", "1ii"), ("fused-lasso", "1iv")])
def test_the_rarest_failures_are_found_and_small(name, axiom, seed):
    before = search(catalog.get(name), axiom, seed).counterexample["before"]
    assert len(before["X"]) <= 2 and len(before["w1"]) <= 4
    assert all(len(number) <= 5 for number in before["w1"] + before["w2"])


@pytest.mark.parametrize("axiom", ORDER_AXIOMS)
def test_rounding_never_refutes(axiom):
    """In floating point the huge terms would swallow the rest, and the logs would not cancel."""
    formula = "1e30*m + sum_squares(X@w - y) + 0.1*norm1(w) - 1e30*m + log(3*n) - log(n)"
    verdict = search(Objective(formula), axiom, examples=20)
    assert verdict.status == "unrefuted" and verdict.cases > 10


def test_no_case_is_no_evidence():
    assert search(Objective("log(-n) + m*norm1(w)"), "1iii", examples=20).status == "unknown"
    cut_short = search(catalog.get("lasso"), "1i", examples=10**6, seconds=0.3)
    assert (cut_short.status, cut_short.reason[:11]) == ("unknown", "out of time")


def side(X, y, w1, w2):
    return {"X": X, "y": y, "w1": w1, "w2": w2}


GENUINE = {
    "1i": (side([[1, 0]], [0], [0, 0], [1, 0]), side([[1, 9]], [0], [0, 0], [1, 0])),
    "1ii": (side([[1]], [0], [0], [1]), side([[1], [1]], [0, 1], [0], [1])),
    "1iii": (side([[1]], [0], [0], [1]), side([[1, 0]], [0], [0, 0], [1, 0])),
    "1iv": (side([[0, 0]], [0], [0, 1], [1, 0]), side([[0, 0]], [0], [1, 0], [0, 1])),
    "2ii": (side([[1]], [0], [0], [1]), side([[1], [1]], [0, 1], [0], [1])),
}
FORMULAS = {
    "1i": "sum(w)*(sum(X) - a)",
    "1ii": "sum(w)*(n - a)",
    "1iii": "sum(w)*(m - a)",
    "1iv": "a*sum(j*w)",
    "2ii": "sum(w)*(n - a)",
}


def replayed(axiom, change=lambda saved: None, as_axiom=None):
    before, after = copy.deepcopy(GENUINE[axiom])
    saved = {"before": before, "after": after, "params": {"a": "1"}}
    change(saved)
    problem = problem_of(Objective(FORMULAS[axiom], params=["a>=1"], labels=[0, 1]))
    return replay(problem, as_axiom or axiom, saved)


@pytest.mark.parametrize("axiom", ORDER_AXIOMS)
def test_replay_accepts_only_an_instance_of_the_axiom(axiom):
    accepted = {other for other in ORDER_AXIOMS if replayed(axiom, as_axiom=other)[0]}
    assert accepted == ({"1ii", "2ii"} if axiom in ("1ii", "2ii") else {axiom})


@pytest.mark.parametrize(
    ("axiom", "change", "why"),
    [
        ("1i", lambda s: s["after"].update(X=[[9, 0]]), "not an instance"),
        ("1i", lambda s: s["after"].update(y=[1]), "not an instance"),
        ("1ii", lambda s: s["after"].update(y=[0, 0]), "not an instance"),
        ("2ii", lambda s: s["after"].update(y=[0, 0]), "not an instance"),
        ("2ii", lambda s: s["after"].update(y=[0, 2]), "label set"),
        ("1iii", lambda s: s["after"].update(X=[[1, 1]]), "not an instance"),
        ("1iv", lambda s: s["after"].update(w2=[0, 2]), "not an instance"),
        ("1iii", lambda s: s["params"].update(a="1/2"), "outside its range"),
        ("1iii", lambda s: s["params"].update(a="2"), "not lost"),
        (
            "1iii",
            lambda s: [s[k].update(w2=[0, 0][: len(s[k]["w2"])]) for k in ("before", "after")],
            "not lost",
        ),
        ("1iii", lambda s: s["after"].update(objective2="5"), "stated objective"),
        ("1iii", lambda s: s["after"].update(intercept1="5"), "intercepts"),
    ],
)
def test_replay_rejects_a_doctored_counterexample(axiom, change, why):
    confirmed, detail = replayed(axiom, change)
    assert confirmed is False and why in detail


@pytest.mark.parametrize(
    ("formula", "options", "fails"),
    [
        ("mean(log(1 + exp(-y*(X@w)))) + sum_squares(w)", {"labels": [-1, 1]}, True),
        ("sum_squares(X@w + intercept - y)/n + sum_squares(w)", {"tasks": 2}, True),
        ("sum_squares(X@w - y)/n + 1.5*sum_squares(w)", {"group_size": 2}, True),
        ("sum_squares(X@w - y) + norm1(w)", {}, False),
    ],
)
def test_one_row_of_one_feature_refutes_a_mean_and_not_a_sum(formula, options, fails):
    found = falsify_simply(problem_of(Objective(formula, **options)), "2ii", Budget())
    assert (found and len(found.counterexample["before"]["X"])) == (1 if fails else None)


@pytest.mark.parametrize("lam", ["1/10", "1"])
def test_one_row_of_one_feature_refutes_a_perfect_row_under_a_margin_loss(lam):
    formula = "sum(log(1 + exp(-y*(X@w)))) + lam*norm1(w)"
    objective = Objective(formula, params={"lam": lam}, labels=[-1, 1])
    found = falsify_simply(problem_of(objective), "1ii", Budget())
    assert found.counterexample["before"]["X"] == [["0"]]
