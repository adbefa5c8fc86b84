"""Sensitivity, numbers, generalisation and tightness."""

import math
from functools import cache

import numpy as np
import pytest
import sympy

from orders import InputError, Objective, catalog
from orders.fitting.solver import Solver
from orders.support.budget import Budget
from proofs import check
from proofs.stability.reporting import answer_from
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import checked_bound
from tests.benchmarks.attacks import attacked
from tests.proofs.stability.cases import BOUNDS
from tests.proofs.stability.grammar import random_objective
from tests.proofs.stability.refitting import fit
from tests.proofs.stability.simulating import Claim, attack_optima

SIGNS = {"labels": [-1, 1], "loss": "log(1 + exp(-y*p))"}
LOGISTIC = "log(1 + exp(-y*(X@w)))"
AT = {"n": 10_000, "kappa": 1}


@cache
def bounded(objective, rows=1):
    return answer_from(*checked_bound(objective, Scope(rows=rows), Budget()))


def stability(algorithm, **options):
    return check(algorithm, only="stability", **options).stability


@pytest.mark.parametrize("name", [name for name in catalog.names() if name in BOUNDS])
def test_a_stable_entry_has_all_four_sensitivities(name):
    found = bounded(catalog.get(name))
    assert found.sensitivity["loss"]["remove"] == BOUNDS[name]
    assert all(all(found.sensitivity[kind].values()) for kind in ("loss", "weights"))


@pytest.mark.parametrize(
    ("formula", "rows", "remove", "replace"),
    [
        (f"mean({LOGISTIC}) + C*sum_squares(w)/2", 1, "2*kappa/(C*n)", "2*kappa/(C*n)"),
        (f"mean({LOGISTIC}) + C*sum_squares(w)/2", 5, "10*kappa/(C*n)", "10*kappa/(C*n)"),
        (f"C*sum({LOGISTIC}) + sum_squares(w)/2", 1, "C*kappa", "2*C*kappa"),
        ("C*sum(pos(1 - y*(X@w))) + sum_squares(w)/2", 3, "3*C*kappa", "6*C*kappa"),
    ],
)
def test_how_far_the_weights_move(formula, rows, remove, replace):
    found = bounded(Objective(formula, params={"C": 1}, **SIGNS), rows).sensitivity
    assert found["weights"] == {"remove": remove, "replace": replace}
    assert (f"n > {rows}" in found["assumes"]) == (rows > 1)


def test_an_unstable_objective_keeps_its_sensitivity_and_has_no_bound():
    found = stability("ridge", at={**AT, "B": 1})
    assert (found.status, found.bound, found.at["weights"]["replace"]) == ("unstable", None, 202)


def test_a_loss_that_jumps_leaves_the_weights_their_bound():
    found = bounded(catalog.get("svm").replace(loss="zero-one")).sensitivity
    assert found["loss"]["remove"] is None and found["weights"]["remove"] == "kappa/(lam*n)"


@pytest.mark.sweep
def test_a_free_intercept_is_said_to_have_no_bound():
    objective = Objective("mean(abs(X@w + intercept - y)) + sum_squares(w)")
    report = check(objective, only="stability")
    assert report.stability.sensitivity is None
    assert "No bound on the weights was proved: the intercept" in " ".join(repr(report).split())


def test_numbers_are_rounded_up_and_give_the_generalisation_bound():
    at = stability("svm", at={"n": 30_000, "kappa": 1}, confidence=0.99).at
    beta, exact = at["loss"]["remove"], sympy.Rational(1, 30_000)
    assert sympy.Rational(math.nextafter(beta, 0)) < exact <= sympy.Rational(beta)
    assert at["largest_loss"] == 2 and sympy.Rational(at["lower"]) <= exact / 2
    gamma = at["loss"]["replace"]
    expected = gamma + (2 * 30_000 * gamma + 2) * math.sqrt(math.log(100) / 60_000)
    assert at["generalisation"] == pytest.approx(expected, rel=1e-9)


def test_a_bound_above_the_largest_loss_is_called_useless():
    poisson = Objective("mean(exp(X@w) - y*(X@w)) + sum_squares(w)/100", labels=[0, 1, 2])
    assert "useless" in check(poisson, only="stability", at=AT).warnings[0]
    assert check("svm", only="stability", at=AT).warnings == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": {"n": 10}}, "a value for kappa, B\\."),
        ({"at": {**AT, "B": -1}}, "B must be above 0"),
        ({"at": {**AT, "B": 1, "lam": 0}}, "proved for lam>0"),
        ({"at": {"n": 2.5}}, "whole number"),
        ({"at": {"kapa": 1}}, "Did you mean 'kappa'"),
        ({"at": ["n"]}, "Write n=1000"),
        ({"at": ["n=many"]}, "In the value of n"),
        ({"at": {"n": 3, "kappa": 1, "B": 1}, "rows": 3}, "must exceed the 3 rows"),
        ({"at": AT, "confidence": 95}, "between 0 and 1"),
        ({"confidence": 0.9}, "is for numbers"),
        ({"rows": 0}, "whole number from 1"),
    ],
)
def test_a_bad_value_gets_one_message(options, message):
    with pytest.raises(InputError, match=message):
        stability("ridge-mean", **options)


@pytest.mark.parametrize("name", ["svm", "svr", "logistic", "ridge-mean", "elastic-net-mean"])
def test_a_lower_bound_is_of_order_one_over_n_and_real_fits_reach_it(name):
    objective = catalog.get(name)
    lower, n = bounded(objective).lower, 20
    values = {"n": n, "kappa": 1, "B": 2, "lam": 1}
    rows = [
        [float(sympy.sympify(v).subs(values)) for v in (*r["x"], r["y"])] for r in lower["rows"]
    ]
    data = sympy.matrix2numpy(sympy.Matrix([rows[0]] * (n - 1) + [rows[1]]), float)
    fits = (fit(objective, each[:, :1], each[:, 1])[0] for each in (data, data[:-1]))
    first, second = (loss_of(objective, rows[2][1], rows[2][0] * w[0]) for w in fits)
    bound = sympy.sympify(lower["bound"])
    assert abs(first - second) >= 0.99 * float(bound.subs(values))
    assert (
        0 < sympy.limit((bound * sympy.Symbol("n")).subs({**values, "n": "n"}), "n", sympy.oo) < 9
    )


def test_a_lower_bound_is_for_one_feature_alone():
    objective = Objective("mean(abs(X@w - y)) + m*sum_squares(w)")
    one, many = (stability(objective, at={**AT, "B": 1, "m": m}) for m in (1, 100))
    assert "m=1" in many.lower["assumes"] and many.at["lower"] is None
    assert 0 < one.at["lower"] <= one.at["loss"]["remove"]


def test_a_largest_loss_past_floating_point_is_left_out():
    objective = catalog.get("svr").replace(loss="(y - p)**4")
    report = check(objective, only="stability", at={"n": 10**20, "kappa": 1, "B": "2e77"})
    assert report.stability.at["largest_loss"] is None and "No loss exceeds" not in repr(report)


def loss_of(objective, label, prediction):
    return float(Solver(objective).loss(np.array([label]), np.array([prediction]))[0])


def test_the_svms_bound_is_within_a_factor_of_two():
    assert bounded(catalog.get("svm")).lower["ratio"] == "2"


@pytest.mark.sweep
def test_no_sensitivity_falls_to_another_solver():
    shares = [attacked("optima", random_objective(seed), seed) for seed in range(12)]
    assert 0.05 < max(share for share in shares if share is not None) <= 1


def test_a_sensitivity_that_is_too_small_falls():
    claim = Claim(catalog.get("svm"))
    claim.proved.sensitivity["weights"]["replace"] /= 4
    assert attack_optima(claim, seed=0) > 1
