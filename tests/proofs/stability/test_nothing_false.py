"""Inputs on which a false verdict, number or sentence is easy to print."""

import json

import msgspec
import pytest
from sklearn.linear_model import LogisticRegression

from orders import InputError, Objective
from orders.support.budget import Budget
from proofs import check, recheck
from proofs.stability.answer import EXACT_OPTIMUM
from proofs.stability.checker.bounds.certificate import formula_of, rests_on
from proofs.stability.checker.bounds.claims import FIT, Change, Claims
from proofs.stability.checker.bounds.derivation import derive
from proofs.stability.checker.bounds.setting import KAPPA, TRUE, N, at_most
from proofs.stability.checker.bounds.terms import Rejected, make, number
from proofs.stability.checker.numbers import NotShown
from proofs.stability.proved import check_bound
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import checked_bound, stable_answer, written
from proofs.stability.symbols import Symbols

LAD = "mean(abs(X@w - y))"
LOGISTIC = Objective("mean(log(1 + exp(-y*(X@w))))", labels=[-1, 1])


def report_on(algorithm, **options):
    return check(algorithm, only="stability", **options)


def rechecked(saved, tmp_path):
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    return recheck(tmp_path / "saved.json")


@pytest.mark.parametrize(
    ("penalty", "constraint"),
    [
        ("sum((w - entr(w))**1.5)", "w >= 0"),
        ("-sum(sqrt(entr(w) - w))", "w >= 1"),
        ("-sum(log(1 + entr(w) - w))", "w >= 0"),
        ("sum(where(entr(w) == w, 0, 0*log(-1)))", "w >= 0"),
    ],
)
def test_an_entropy_that_leaves_gaps_in_the_domain_gets_no_bound(penalty, constraint):
    objective = Objective(f"{LAD} + sum_squares(w) + {penalty}", subject_to=constraint)
    with pytest.raises(NotShown, match="defined"):
        stable_answer(objective, Budget())


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["n_samples", "N"])
def test_a_certificate_cannot_declare_a_size_a_parameter(name, tmp_path):
    formula = f"{LAD} + sum_squares(w)/{name}"
    other = report_on(Objective(formula, params=[f"{name}>0"])).to_json()
    saved = report_on(formula).to_json() | {"stability": other["stability"]}
    assert other["stability"]["status"] == "stable"
    assert "other parameters" in rechecked(saved, tmp_path).results[0].detail


def test_a_ratio_needs_a_lower_bound_that_holds_for_large_n(tmp_path):
    formula = "mean((X@w - y)**2) + sum_squares(w)"
    saved = report_on(formula).to_json()
    confirmed = rechecked(saved, tmp_path)
    assert confirmed.status == "confirmed" and saved["stability"]["lower"]["ratio"]
    assert f"Minimise {formula}" in " ".join(repr(confirmed).split())
    lower, proof = saved["stability"]["lower"], saved["stability"]["certificate"]
    terms = proof["terms"]
    terms += ["number 12345", f"less {terms.index('n')} {len(terms)}"]
    example = {"n": "2", "m": "1", "[kappa]": "1", "[B]": "1"}
    proof["conditions"]["lower bound"] = {"assumed": [len(terms) - 1], "example": example}
    lower["assumes"].append("n < 12345")
    assert "example" in rechecked(saved, tmp_path).results[0].detail


def test_an_estimator_gets_no_number_that_its_fits_may_exceed(tmp_path):
    model, at = LogisticRegression(C=0.01, fit_intercept=False), {"n": 100_000, "kappa": 1}
    report = report_on(model, at=at)
    assert report.stability.at is None and "real fits" in report.warnings[0]
    assert EXACT_OPTIMUM in report.stability.sensitivity["assumes"]
    assert "about the exact optimum" in report.stability.reason
    assert rechecked(report.to_json(), tmp_path).status == "confirmed"
    assert report_on(report.objective, at=at).stability.at["weights"]["replace"] == 0.02
    assert report_on(model, at=at, suboptimality="1/100").stability.at["weights"]["replace"] > 0.3


@pytest.mark.parametrize("size", ["eta/sqrt(k + 1)", "1/(1 + epoch)", "c/iteration"])
def test_a_schedule_must_call_its_step_t(size):
    with pytest.raises(InputError, match="call the step t"):
        report_on(LOGISTIC, steps="T", step_size=size)


def test_a_schedule_with_t_in_an_exponent_is_refused_for_that():
    with pytest.raises(InputError, match="No rule covers t in an exponent"):
        report_on(LOGISTIC, steps="T", step_size="0.9**t")


@pytest.mark.parametrize(
    ("steps", "n", "whole"), [("log(n)/10", 100, 1), ("sqrt(n)", 100, 10), ("sqrt(n)", 101, 11)]
)
def test_a_number_of_steps_is_rounded_up(steps, n, whole, tmp_path):
    report = report_on(LOGISTIC, steps=steps, step_size=1, at={"n": n, "kappa": 1})
    assert report.stability.status == "stable" and "lceil" in report.to_latex()
    assert report.stability.at["weights"]["replace"] == pytest.approx(2 * whole / n)
    assert rechecked(report.to_json(), tmp_path).status == "confirmed"


def test_a_named_number_of_steps_is_whole_and_may_set_the_step_size():
    assert report_on(LOGISTIC, steps="k", step_size="1/k").stability.status == "stable"
    with pytest.raises(InputError, match="must be whole"):
        report_on(LOGISTIC, steps="T", step_size=1, at={"n": 100, "kappa": 1, "T": 0.5})


def test_every_figure_for_sgd_is_in_expectation():
    report = report_on(LOGISTIC, steps=100, step_size=1, method="sgd", at={"n": 10**4, "kappa": 1})
    text = " ".join(repr(report).split())
    assert "moves, in expectation:" in text and "moves by at most, in expectation:" in text
    assert report.stability.at["in_expectation"]


@pytest.mark.parametrize(
    "formula",
    ["mean((X@w - y)**2 + 10*sum_squares(w))", "mean((X@w + intercept - y)**2 + intercept**2)"],
)
def test_a_penalty_inside_the_loss_takes_no_proximal_step(formula):
    answer = report_on(formula, steps=10, step_size="1/2").stability
    assert answer.bound is None and "inside the sum over the rows" in answer.reason
    assert answer.step_terms == {"gradient": [formula], "proximal": []}


def test_the_report_says_which_terms_take_which_step():
    report = report_on("(sum_squares(X@w - y)/n + 2*norm1(w))/2", steps=10, step_size="eta")
    text = " ".join(repr(report).split())
    assert "Gradient step on sum_squares(X@w - y)/n/2 Proximal step on norm1(w)" in text


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        ("mean((X@w + intercept - y)**2) + 100*sum_squares(w)", "follows that ‖u[1:]‖ ≤ B/10."),
        ("mean((X@w + intercept - y)**2) + 100*sum_squares(w)", "200·‖(w - w′)[1:]‖² ≤"),
        (f"{LAD}/n + sum_squares(w)/n", "A positive factor and a constant move no optimum"),
        (f"exp({LAD} + sum_squares(w))", "A strictly rising function of the objective"),
    ],
)
def test_each_sentence_is_true_of_the_typed_objective(formula, sentence):
    assert sentence in " ".join(report_on(formula).stability.steps)


def test_the_lean_file_claims_only_what_its_theorem_has(tmp_path):
    formula, path = "mean((X@w + intercept - y)**2) + sum_squares(w)", tmp_path / "Free.lean"
    has_weights = report_on(formula, lean=path).stability.sensitivity is not None
    text = path.read_text("utf-8")
    assert "def loss_remove" in text and ("def weights_remove" in text) == has_weights


def test_a_saved_report_cannot_change_its_steps_or_drop_the_expectation(tmp_path):
    at = {"n": 100, "kappa": 1}
    saved = report_on(LOGISTIC, steps=10, step_size=1, method="sgd", at=at).to_json()
    assert "in expectation" in rechecked(saved, tmp_path).results[0].detail
    found = saved["stability"]
    swapped = {"gradient": [], "proximal": found["step_terms"]["gradient"]}
    for change in ({"at": found["at"] | {"in_expectation": False}}, {"step_terms": swapped}):
        assert rechecked(saved | {"stability": found | change}, tmp_path).status == "failed"


def test_only_a_report_of_ours_is_saved_over(tmp_path):
    (path := tmp_path / "settings.json").write_text(text := '{"format": 1, "mine": true}')
    with pytest.raises(InputError, match="not a report"):
        report_on(LOGISTIC).save(path)
    assert path.read_text() == text


def forged(formula, scope, forge):
    """A certificate whose steps all hold, with the bound and the goals that `forge` gives."""
    objective = Objective(formula)
    checked = checked_bound(objective, Scope(), Budget()).proved.checked
    claims = Claims(Symbols(objective, scope).setting)
    goals = {name: checked.shown[name][1] for name in ("defined", "optimum", "bound")}
    bound, goals["bound"] = forge(claims, goals["bound"])
    saved, _ = written(goals, {"bound": bound}, [])
    fields = {"version": 2, "rests_on": rests_on(saved), "params": {}, "conditions": {}}
    certificate = msgspec.to_builtins(saved) | fields | {"formula": formula_of(claims.setting)}
    return objective, scope, certificate, Budget()


def unchecked(rule, premises, **blanks):
    return derive(rule, blanks, premises, {"z3": lambda *given: None})


@pytest.mark.parametrize(
    "zero",
    [make("power", number(-1), 2), make("power", number(0), 0), KAPPA / (N - N), make("sqrt", -N)],
)
def test_a_bound_cannot_mean_one_number_and_print_as_another(zero):
    def forge(claims, true):
        bound = KAPPA**2 * (number(1) - zero) / N
        return bound, unchecked("z3", [true], claim=at_most(true.claim.arguments[0], bound))

    with pytest.raises(Rejected, match=r"exponent|value of the bound"):
        check_bound(*forged(f"{LAD} + sum_squares(w)", Scope(), forge))


def test_a_tolerance_below_zero_proves_nothing():
    def forge(claims, true):
        goal = claims.moves("loss", Change(1, 0), number(0), [])
        setting, near = claims.setting, unchecked("assumption", [], claim=goal.givens[-2])
        blanks = {"C": TRUE, "F": setting.objective, "a": setting.formulas["suboptimality"]}
        absurd = unchecked(
            "nearly_least", [near, unchecked("trivially", [])], **blanks, U=FIT, V=FIT
        )
        return number(0), unchecked("z3", [absurd], claim=goal.claim)

    with pytest.raises(Rejected, match="positive settings"):
        check_bound(*forged(f"{LAD} + sum_squares(w)", Scope(suboptimality="-1"), forge))


@pytest.mark.parametrize(("size", "growth"), [("T/n", "as T**2."), ("1/sqrt(T)", "as sqrt(T).")])
def test_the_growth_counts_the_steps_in_the_step_size(size, growth):
    assert growth in report_on(LOGISTIC, steps="T", step_size=size).stability.growth
