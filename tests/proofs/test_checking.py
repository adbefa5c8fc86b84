import json
import os
import sys
from fractions import Fraction

import pytest

from orders import InputError, Objective, catalog
from orders.axioms import CONDITIONS
from orders.falsify.axiom_search import refutation_from
from orders.fitting.loader import load_reference
from orders.objective import problem_of
from orders.support.budget import Budget
from proofs import check, recheck
from proofs.conditions import decider as conditions

LOSS = "sum_squares(X@w - y)"


def test_the_lasso_meets_every_theorem_with_a_concrete_bound():
    conclusion = check(
        catalog.get("lasso").replace(params=["lam>0"]), conditions=CONDITIONS
    ).conclusion
    assert conclusion.theorems == ("theorem1", "theorem2", "sharp1", "sharp2")
    assert (conclusion.status, conclusion.assumes) == ("proved", ())
    bound = conclusion.bound  # 2(w - 1)² + |w| is least at 3/4
    assert (bound["y"], bound["w"], bound["beta"]) == (["1", "1"], ["3/4"], "3/4")
    assert "does not vanish" in conclusion.text


def test_a_bound_that_fades_with_n_is_not_said_to_last():
    conclusion = check(f"{LOSS} + n**2*norm1(w)", examples=20, conditions=CONDITIONS).conclusion
    assert conclusion.theorems == ("sharp1", "sharp2") and "1(ii)" in conclusion.text
    assert Fraction(conclusion.bound["beta"]) > 0 and "vanish" not in conclusion.text


def test_an_optimum_of_zero_forces_nothing():
    conclusion = check("norm1(w)", conditions=CONDITIONS).conclusion
    assert conclusion.bound is None and "may be 0" in conclusion.text


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "changes", "theorems"),
    [
        ("lasso", {"labels": [1, 2]}, ("theorem2", "sharp2")),
        ("lasso", {"loss": "(y - p)**2"}, ("theorem2", "sharp2")),
        ("lasso", {"loss": "abs(p - y)/1"}, ("theorem1", "theorem2", "sharp1", "sharp2")),
        ("lasso", {"loss": "1/p"}, ()),
        ("lasso", {"tasks": 2, "loss": "norm1(y - p)"}, ()),
        ("lasso-intercept", {"tasks": 2}, ()),
    ],
)
def test_side_conditions(name, changes, theorems):
    conditions = ["1i", "1ii", "1iii", "1iv", "irf"] if "tasks" in changes else None
    report = check(catalog.get(name).replace(**changes), conditions=conditions, examples=10)
    assert report.conclusion.theorems == theorems


def test_no_theorem_never_reads_as_stable():
    conclusion = check("ridge", conditions=CONDITIONS).conclusion
    assert conclusion.status == "none"
    assert "not IRF" in conclusion.text and "does not show that it is stable" in conclusion.text


@pytest.mark.sweep
def test_an_assumed_minimiser_makes_the_conclusion_conditional():
    report = check(f"{LOSS} + norm1(w) - norm2(w)", conditions=CONDITIONS)
    assert report["IRF"].status == "unrefuted" and "Not proved" in report["IRF"].reason
    assert set(report.conclusion.assumes) > set(report["IRF"].assumes) != set()
    assert report.conclusion.status == "conditional"


def test_without_a_minimiser_irf_is_unknown():
    formula = "sum(log(1 + exp(-y*(X@w + intercept)))) + norm1(w)"
    verdict = check(Objective(formula, labels=[-1, 1]), conditions=["irf"])["irf"]
    assert verdict.status == "unknown" and "no minimiser exists" in verdict.reason


def test_a_partly_undefined_objective_gets_no_proof():
    report = check(f"{LOSS} + 1/sum(w)", conditions=["1i", "1(iv)"], examples=20)
    assert [report[name].status for name in report] == ["unrefuted", "unrefuted"]
    assert "not shown to be defined" in report["1i"].reason


def test_a_counterexample_names_a_value_in_the_range():
    objective = Objective(f"{LOSS} + pos(a - 1234)*m*norm1(w)", params=["a>0"])
    found = check(objective, conditions=["1iii"], examples=20)["1iii"].counterexample
    assert Fraction(found["params"]["a"]) > 1234


@pytest.mark.sweep
def test_a_true_condition_beyond_the_rules_is_unrefuted():
    trimmed = f"{LOSS} + sum(where(j > 2, descending(abs(w)), 0))"
    assert check(trimmed, conditions=["irf"], examples=3)["irf"].status == "unrefuted"


@pytest.mark.sweep
def test_exported_proofs_pass_cvc5(tmp_path):
    check(Objective(f"{LOSS} + λ*sum(log(1 + abs(w)))", params=["λ>0"]), export=tmp_path)
    assert len(list(tmp_path.glob("*.smt2"))) > 6
    assert recheck(tmp_path).exit_status == 0


@pytest.mark.sweep
def test_a_saved_report_is_rechecked(tmp_path):
    saved = check("ridge").to_json()
    (tmp_path / "good.json").write_text(json.dumps(saved))
    saved["conditions"]["irf"]["counterexample"].update(w=["5", "5"], objective=None)
    (tmp_path / "bad.json").write_text(json.dumps(saved))
    assert [recheck(tmp_path / f"{name}.json").exit_status for name in ("good", "bad")] == [0, 1]


@pytest.mark.parametrize(
    "options",
    [{"examples": 0}, {"timeout": 0}, {"conditions": ["3i"]}, {"expect": {"irf": "true"}}],
)
def test_bad_options(options):
    with pytest.raises(InputError):
        check("lasso", **options)


def test_a_users_text_stays_text():
    report = check(Objective("norm1(w)", name="[red]<b>\x1b[2J"), conditions=["1i"])
    assert "[red]<b>" in str(report) and "\x1b" not in str(report)
    assert "<b>" not in report._repr_html_()
    assert max(map(len, str(report).splitlines())) <= 80


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["ridge", "--expect", "IRF=fails", "--expect", "1(i)=proved"], 0),
        (["-min(0*w) + sum_squares(X@w - y) + w@w", "--expect", "irf=holds"], 1),
        (["lasso", "--timeout", "0.01", "--expect", "irf=holds"], 3),
        (["lasso", "--timeout", "0.01"], 3),
        (["lasso", "--timeout", "inf"], 0),
    ],
)
def test_exit_status(run, tmp_path, arguments, status):
    result = run("check", *arguments, "--json")
    assert (result.returncode, result.report["format"]) == (status, 1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["laso"], "Did you mean 'lasso'"),
        (["lam*norm1(w)"], "--param lam=1"),
        (["lasso", "--expect", "irf"], "irf=holds"),
        (["lasso", "--objective", "norm1(w)"], "for estimators"),
        (["missing.py:model"], "no file"),
    ],
)
def test_bad_input_is_one_message(run, arguments, message):
    result = run("check", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


@pytest.mark.sweep
def test_an_objective_from_a_file(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from orders import Objective\nprint('hello')\n"
        "mine = Objective('a*norm1(w - 1)/m + norm0(w)', params={'a': 1})"
    )
    report = run("check", "mine.py:mine", "--param", "a=0", "--json").report
    assert report["conditions"]["1iii"]["status"] == "proved"
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_the_timeout_covers_an_import_that_hangs(run, tmp_path):
    (tmp_path / "slow.py").write_text("while True: pass")
    result = run("check", "slow:model", "--timeout", "0.3", "--json")
    assert (result.returncode, result.report["status"]) == (3, "unknown")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "sklearn.svm", raising=False)
    with pytest.raises(InputError, match=r"pip install .*\[data\]"):
        load_reference("sklearn.svm", "SVR")


def test_list(run):
    report = run("list", "--json").report
    assert [entry["name"] for entry in report["catalog"]] == catalog.names()
    assert "1ii" not in {t["name"]: t["hypotheses"] for t in report["theorems"]}["sharp1"]


def test_a_shared_counterexample_is_printed_once(run):
    printed = run("check", "lasso-mean", "--only", "1ii", "--only", "2ii").stdout
    assert "Counterexample to 1(ii) and 2(ii)" in printed
    assert printed.count("from orders import Objective") == 1


def test_a_counterexample_to_1ii_counts_for_2ii_only_where_it_replays():
    asked = {"conditions": ["1ii", "2ii"], "examples": 30}
    shared = check(f"{LOSS}/n + norm1(w)", **asked)
    assert shared["2ii"].counterexample == shared["1ii"].counterexample is not None
    assert shared["2ii"].cases == 1  # a search of its own may shrink to the same one
    # This loss rewards a miss, so a perfect prediction is never the favourable one.
    apart = check(Objective("-norm1(X@w - y)", loss="-abs(y - p)"), **asked)
    assert (apart["1ii"].status, apart["2ii"].status) == ("refuted", "proved")
    verdict = apart["1ii"]
    problem = problem_of(apart.objective)
    assert refutation_from(problem, "2ii", verdict.counterexample, Budget()) is None


def test_a_worker_that_dies_on_one_condition_costs_no_other_its_proof(monkeypatch):
    monkeypatch.setattr(conditions, "prove_merging", lambda *_: os._exit(1))
    problem = problem_of(catalog.get("lasso"))
    decider = conditions.Decider(problem, seed=0, examples=None, budget=Budget())
    quick = decider._quickly(["1i", "irf", "1iv"])
    assert [each and each.status for each in quick.values()] == ["proved", None, "proved"]


def test_a_proof_that_is_killed_is_reported_and_not_passed_over(monkeypatch):
    monkeypatch.setattr(conditions, "prove_axiom", lambda *_: os._exit(1))
    verdict = check("lasso", conditions=["1i"], examples=5)["1i"]
    assert verdict.status == "unknown" and "died" in verdict.reason


def test_the_search_for_real_data_finds_what_few_examples_miss():
    report = check(f"{LOSS} + m*pos(norm1(w) - 10**6)", conditions=["1iii"], examples=5)
    assert report["1iii"].status == "refuted"


@pytest.mark.sweep
def test_only_chooses_what_is_checked(run):
    report = run("check", "svm", "--only", "stability", "--only", "1(i)", "--json").report
    assert (list(report["conditions"]), report["stability"]["status"]) == (["1i"], "stable")
    assert report["warnings"] == []
    assert "is not one of: stability" in run("check", "svm", "--only", "stable").stderr
    assert "--only leaves" in run("check", "svm", "--only", "1i", "--expect", "irf=fails").stderr
    with pytest.raises(InputError, match="Keep one"):
        check("svm", only=["1i"], conditions=["irf"])
