"""The answer depends on the algorithm, and not on its spelling, the clock or the process."""

import json
import math
import os
import subprocess
import sys
import time
from fractions import Fraction
from itertools import permutations
from random import Random

import pytest
import z3

from orders import InputError, Objective
from orders.support.budget import Budget
from orders.support.isolation import Deadline, OutOfTime
from proofs import check
from proofs.smt import reals
from proofs.stability.search.bounds.deriving import stable_answer
from tests.proofs.stability.cases import BOUNDS, CORE, FURTHER
from tests.proofs.stability.rewriting import rewritten

CASES = {**CORE, **FURTHER}
STABLE = [name for name, (verdict, _) in CASES.items() if verdict == "stable"]
SLOW_OR_OF_TASKS = ("log-n-ridge", "multi-task-ridge")


def respelled(name, seed):
    objective = Objective(**CASES[name][1])
    return objective, objective.replace(formula=rewritten(objective.formula, Random(seed)))


@pytest.mark.sweep
@pytest.mark.parametrize("name", [name for name in STABLE if name not in SLOW_OR_OF_TASKS])
def test_algebra_keeps_a_bound(name):
    objective, other = respelled(name, seed=name)
    first, second = (stable_answer(each, Budget()).bound for each in (objective, other))
    assert str(first) == BOUNDS[name]
    point = dict.fromkeys(first.free_symbols, Fraction(1, 3))
    point |= {each: 7 for each in point if each.name in ("n", "m", "lam", "gamma")}
    assert float(second.subs(point)) == pytest.approx(float(first.subs(point))), other.formula


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["ridge", "lasso-mean", "worst-row", "smoothness-only"])
def test_algebra_keeps_unstable(name):
    assert check(respelled(name, seed=name)[1], only="stability").stability.status == "unstable"


@pytest.mark.parametrize(
    ("formula", "bound"),
    [
        ("mean(abs(-X@w + y)) + sum_squares(w)", "kappa**2/n"),
        ("mean(abs(y - (2*X)@w)) + sum_squares(w)", "2*kappa**2/n"),
        ("mean(abs(y - X@(w/2))) + sum_squares(w)", "kappa**2/(2*n)"),
        (
            "mean(X@w + intercept + abs(X@w + intercept - y)) + w@w + intercept**2",
            "2*(kappa**2 + 1)/n",
        ),
    ],
)
def test_a_multiple_of_the_prediction_is_a_loss(formula, bound):
    assert str(stable_answer(Objective(formula), Budget()).bound) == bound


@pytest.mark.sweep
def test_the_report_is_the_same_in_another_process_and_with_a_racing_clock(monkeypatch):
    objective = Objective("sum_squares(X@w - y)/n + sum(row_norms(w))", tasks=2)
    code = "from orders import Objective; from proofs import check; import json\n"
    code += f"print(json.dumps(check({objective!r}, only='stability').to_json()))"
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    other = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    monkeypatch.setattr(time, "process_time", lambda real=time.process_time: 1000 * real())
    report = check(objective, only="stability")
    assert report.stability.family["every_solver"]
    assert json.dumps(report.to_json()) == other.stdout.decode().strip()


def test_a_query_that_stalls_ends_its_search(monkeypatch):
    monkeypatch.setattr(reals, "_MOST_SECONDS", 0.5)
    endless = reals.FOR_POLYNOMIALS[0]._replace(most_steps=4 * 10**9)
    x = z3.Reals("a b c d e f")
    hard = [
        sum((u * v - w) ** 5 for u, v, w in permutations(x, 3)) == 1,
        sum(u * u for u in x) < 0.01,
    ]
    with pytest.raises(OutOfTime):
        reals.solve_reals(hard, math.inf, Budget(), [endless])


def test_a_small_budget_gives_unknown_and_says_how_to_raise_it():
    found = check("lasso-mean", only="stability", budget=0.001).stability
    assert (found.status, found.cause) == ("unknown", None) and "budget=0.004" in found.reason


def test_more_work_is_not_advised_where_the_searches_ended_by_themselves():
    found = check("sum(w)", only="stability").stability
    assert found.status == "unknown" and "Nor was a family" in found.reason
    assert "budget" not in found.reason


@pytest.mark.parametrize("budget", [0, -1, "2", True, float("nan"), 10**9])
def test_a_bad_budget(budget):
    with pytest.raises(InputError, match="The budget"):
        check("svm", budget=budget)


def test_work_counts_against_the_whole_and_a_deadline_only_kills():
    whole = Budget(scale=2).part(3)
    part = whole.part(1)
    part.spend(2)
    assert (part.is_spent, whole.remaining) == (True, 4)
    with pytest.raises(OutOfTime):
        assert Budget(Deadline(1e-9)).is_spent
