"""Certificates of `unstable`: what they prove, and that nothing false passes for one."""

import copy
import json
import os
import subprocess
import sys
from functools import cache
from random import Random

import pytest

from orders import InputError, Objective, catalog
from orders.objective import problem_of
from orders.support.budget import Budget
from proofs import check, recheck
from proofs.commands.check.latex import to_latex
from proofs.stability.checker.families.family import read_family
from proofs.stability.checker.families.queries import Query
from proofs.stability.checker.families.separation import Separator
from proofs.stability.lean.families.unstable import unstable_file
from proofs.stability.lean.terms import NotInLean
from proofs.stability.replay.family import replay_family
from proofs.stability.scope import Scope
from proofs.stability.search.families.unstable import unstable_answer
from tests.proofs.stability.mutating_families import mutated, stands
from tests.proofs.stability.refitting import keeps_its_gap

TIE = Objective("mean(abs(X@w - y)) + norm2(w)")
BY_Z3 = Objective("sum_squares(X@w - y) + sum(log(1 + row_norms(w)))", tasks=2)


def objective(name):
    return {"tie": TIE, "by z3": BY_Z3}.get(name) or catalog.get(name)


@cache
def answer(name):
    return unstable_answer(objective(name), Budget().part(10))


def saved(name):
    return copy.deepcopy((answer(name).family, answer(name).certificate))


@pytest.mark.parametrize(
    "name", ["lasso-mean", "scad", "best-subset", "dantzig", "group-lasso", "standardized-lasso"]
)
def test_a_polynomial_family_needs_no_solver(name, monkeypatch):
    family, certificate = saved(name)
    assert certificate["rests_on"] == ["exact arithmetic"] and family["every_solver"]
    monkeypatch.setattr("z3.Solver.check", None)
    assert stands(objective(name), family, json.loads(json.dumps(certificate))) is True


@pytest.mark.sweep
def test_another_family_lists_its_queries():
    family, certificate = saved("by z3")
    assert certificate["rests_on"] == ["z3"] and stands(objective("by z3"), family, certificate)
    for index, query in enumerate(queries := certificate["queries"]):
        fewer = certificate | {"queries": queries[:index] + queries[index + 1 :]}
        assert query["claim"] and stands(objective("by z3"), family, fewer) is False


MCP = "sum(where(abs(w) <= 0.3, 0.1*abs(w) - w**2/6, 0.015))"
BOUNDED_PENALTIES = {
    "compact in second": "mean(log(1 + exp(-y*(X@w)))) + norm0(w)/10",
    "compact in intercept": f"mean(log(1 + exp(-y*(X@w + intercept)))) + {MCP}",
}


@pytest.mark.sweep
@pytest.mark.parametrize("rule", BOUNDED_PENALTIES)
def test_a_bounded_penalty_has_an_optimum_only_where_labels_disagree(rule):
    given = Objective(BOUNDED_PENALTIES[rule], labels=[-1, 1])
    found = unstable_answer(given, Budget().part(10))
    assert rule in [query["rule"] for query in found.certificate["queries"]]
    assert stands(given, found.family, found.certificate) is True
    assert keeps_its_gap(given, found.family)

    def holds(objective, family):
        return Separator(problem_of(objective), Budget(), 1).ask(family, Query(rule)) is not None

    family = read_family(problem_of(given), found.family)
    assert holds(given, family)
    assert not holds(given, family._replace(y=(family.y[0],) * len(family.y)))
    # Here the cost falls for ever along a direction that no row sees.
    assert not holds(Objective(f"{given.formula} + exp(-norm1(w))", labels=[-1, 1]), family)


def _wider(family):
    """The Lasso's two losses tend to 2/5 and 2, and start at 3/11 and 7/4."""
    family["hints"]["with"]["threshold"], family["gap"] = "1/3", "26/21"


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda family: family.update(gap="1/100"), True),
        (lambda family: family.update(every_solver=False), True),
        (lambda family: family.update(gap="2"), False),
        (lambda family: family.update(gap="-1"), False),
        (lambda family: family.update(from_repeats=2), False),
        (lambda family: family.update(removed=1), False),
        (lambda family: family["params"].update(alpha="2"), False),
        (lambda family: family["rows"][0].update(per_repeat=2), False),
        (lambda family: family["test"].update(x=["1", "1"]), False),
        (lambda family: family["optima"]["with"].update(w=["3/22", "1/2"]), False),
        (_wider, False),
    ],
)
def test_the_certificate_is_held_to_the_printed_family(edit, expected):
    family, certificate = saved("lasso-mean")
    edit(family)
    assert stands(objective("lasso-mean"), family, certificate) is expected


@pytest.mark.parametrize("name", ["ridge", "log-sum"])
def test_a_report_without_a_certificate_is_proved_from_its_hints(name):
    family, _ = saved(name)
    assert stands(objective(name), family, None) is True
    family["optima"]["with"]["w"] = ["3"]
    assert stands(objective(name), family, None) is False


def false_claims():
    """Each with a certificate that is true of something near it."""
    family, certificate = saved("lasso-mean")
    stable = objective("lasso-mean").formula + " + sum_squares(w)/1000"
    yield Objective(stable, params={"alpha": 1}), family, certificate
    family, certificate = saved("lasso-mean")
    _wider(family)
    yield objective("lasso-mean"), family, certificate
    family, certificate = saved("tie")
    for side in certificate["sides"].values():
        side["refutations"]["wrong_side"] = side["refutations"]["cheaper"]
    yield objective("tie"), family | {"every_solver": True}, certificate


def test_no_mutant_of_a_certificate_proves_a_false_claim():
    random = Random(0)
    for given, family, certificate in false_claims():
        mutants = [certificate, *(mutated(certificate, random) for _ in range(40))]
        assert {stands(given, family, each) for each in mutants} == {False, "refused"}


def test_queries_for_some_optimum_prove_nothing_of_every_one():
    family, certificate = saved("by z3")
    for query in certificate["queries"]:
        query["rule"] = query["rule"].replace("beaten", "moved")
    assert stands(objective("by z3"), family, certificate) is False
    assert stands(objective("by z3"), family | {"every_solver": False}, certificate) is True


@pytest.mark.parametrize("name", ["ridge", "l1-svm"])
def test_a_mutant_family_that_is_accepted_keeps_its_gap(name):
    (family, certificate), random, outcomes = saved(name), Random(1), set()
    claim = ("rows", "removed", "test", "gap", "from_repeats")
    for mutant in (mutated(family, random) for _ in range(120)):
        outcomes.add(outcome := stands(objective(name), mutant, certificate))
        if outcome is True and any(mutant[key] != family[key] for key in claim):
            assert keeps_its_gap(objective(name), mutant), mutant
    assert outcomes == {True, False, "refused"}


@pytest.mark.sweep
def test_damaged_queries_give_a_result_or_a_refusal():
    (family, certificate), random = saved("l-half"), Random(2)
    mutants = (mutated(certificate, random) for _ in range(15))
    assert {stands(objective("l-half"), family, each) for each in mutants} >= {"refused"}


def nested(depth):
    tree = {"sum": []}
    for _ in range(depth):
        tree = {"split": {"w1": "1"}, "then": [tree, {"sum": []}]}
    return tree


@pytest.mark.parametrize(
    "tree",
    [nested(5000), {"sum": [0] * 200_000}, {"split": {"w1*" * 10**5: "1"}}],
    ids=["deep", "wide", "long"],
)
def test_a_huge_certificate_is_refused_unread(tree):
    family, certificate = saved("ridge")
    certificate["sides"]["with"]["refutations"]["cheaper"] = tree
    with pytest.raises(InputError, match="larger or more deeply nested"):
        replay_family(
            objective("ridge"), Scope(), {"family": family, "certificate": certificate}, Budget()
        )


def test_an_identity_with_a_negative_weight_is_no_proof():
    family, certificate = saved("ridge")
    true_but_useless = [{"weight": {"1": sign}, "facts": []} for sign in ("1", "-1")]
    certificate["sides"]["with"]["refutations"]["cheaper"] = {"sum": true_but_useless}
    assert stands(objective("ridge"), family, certificate) is False


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["lasso-mean", "mcp"])
def test_cvc5_proves_the_steps_that_carry_the_gap(name, tmp_path):
    names = [each.name for each in answer(name).obligations]
    assert sum("every optimum keeps the gap" in each for each in names) >= 2
    check(name, conditions=["stability"], export=tmp_path / "out")
    assert recheck(tmp_path / "out").status == "confirmed"


def test_the_proof_gives_the_optima_as_functions_of_k():
    text = to_latex(objective("lasso-mean"), answer("lasso-mean"), {})
    assert r"w_{1} = \frac{k - 2}{5 k + 4}" in text and "no other optimum" in text
    assert r"F - F^* &= \left(u_{1} - w_{1}\right)" in text and "z3" not in text
    assert "The following cases" in to_latex(objective("mcp"), answer("mcp"), {})
    assert r"\implies F(r) < F(v)" in to_latex(objective("by z3"), answer("by z3"), {})
    assert "boxes holds no optimum" in to_latex(objective("log-sum"), answer("log-sum"), {})


@pytest.mark.sweep
def test_a_certificate_is_the_same_in_every_process():
    script = (
        "from orders import catalog; from orders.support.budget import Budget; import json\n"
        "from proofs.stability.search.families.unstable import unstable_answer\n"
        "print(json.dumps(unstable_answer(catalog.get('scad'), Budget().part(10)).certificate))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == json.dumps(answer("scad").certificate)


def test_lean_gets_the_family_or_the_name_of_what_is_missing():
    text = unstable_file(objective("lasso-mean"), answer("lasso-mean")).text
    statement = text.split("The statements end here. -/")[0]
    assert "(k, ⟨vector [1, 1], 2⟩)" in statement and "31 / 42 ≤ abs (lossAt" in statement
    with pytest.raises(NotInLean, match="for log in a family"):
        unstable_file(objective("log-sum"), answer("log-sum"))
