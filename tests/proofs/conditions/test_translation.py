"""What z3 is told of sizes, parameters, formulas and moves, and what counts as a proof."""

from fractions import Fraction

import pytest
import z3
from z3 import And, Implies, Not, Or

from orders import Objective
from orders.formula.reals import Undefined
from orders.objective import problem_of
from orders.samples import read_point
from orders.support.budget import Budget
from proofs.smt.solving import Answer
from proofs.symbolic.all_sizes import (
    any_data,
    prove_axiom,
    prove_defined,
    prove_merging,
    prove_of_loss,
)
from proofs.symbolic.prover import Prover
from proofs.symbolic.scenarios import SINGLED_OUT, Builder, fixed_size, sparser_situations, uses
from proofs.symbolic.terms import numeral
from tests.proofs.conditions.entailment import follows, known, same

NEVER = Budget()


def problem(formula="sum(w)", **options):
    return problem_of(Objective(formula, **options))


def builder(formula, *sizes, **options):
    return Builder(Prover(problem(formula, **options), NEVER), fixed_size(*sizes))


@pytest.mark.parametrize("singled_out", [0, 1, 2])
def test_every_size_and_place_is_allowed(singled_out):
    made = any_data(problem(), NEVER, singled_out)
    (rows,), (block, *chosen) = made.layout.samples, made.layout.features
    places = [cell.place for cell in chosen]
    facts = [rows.size >= 1, Or(block.size >= 1, And(block.size == 0, singled_out > 0))]
    facts += [And(j >= 1, j <= block.size + singled_out) for j in (block.place, *places)]
    facts += [Implies(block.size >= 1, z3.Abs(block.place - j) >= 1) for j in places]
    facts += [z3.Abs(places[0] - j) >= 1 for j in places[1:]]
    assert len(chosen) == singled_out and same(known(made.prover.theory), And(facts))


def test_the_entries_of_a_block_may_all_differ():
    made = any_data(problem(), NEVER)
    situation, blocks = made.situation(), made.prover.theory.blocks
    (rows,), (columns,) = situation.samples, situation.features
    assert blocks(situation.X[rows, columns]) == {rows, columns}
    assert blocks(*situation.y[rows]) == {rows}
    assert blocks(*situation.w[columns]) == blocks(columns.place) == {columns}


@pytest.mark.parametrize("text", ["0<a<1", "0<=a<1", "0<a<=1", "a>=-1", "a<2"])
def test_a_parameter_takes_exactly_its_range(text):
    prover = Prover(problem("a*sum(w)", params=[text]), NEVER)
    allowed, facts = prover.problem.ranges["a"], known(prover.theory)
    for value in (Fraction(k, 2) for k in range(-3, 6)):
        assert follows(facts, prover.parameters["a"] == numeral(value)) == (value in allowed)
        assert prover.settings_in(lambda _, value=value: value)["a"] in allowed


@pytest.mark.parametrize(
    "formula",
    [
        "sum(j*sign(w)) + sum(j*sign(w/4)) + n + 10*m + 100*intercept",
        "sum(j*(w < 0)) + 10*sum(j*(w <= 0)) + 100*sum(j*(w == 0))",
        "sum(j*where(w, 3, 5)) + sum(j*maximum(w, -1)) + sum(abs(X@w - y))",
        "max(w - 5) + 10*norm_inf(w) + norm_inf(diff(diff(y))) + sum(X.T@y)",
        "sum(j*descending(w)) + max(diff(w)) + sum(diff(y)) + sum(w**3)",
        "sum(where(w, 1/w, 7)) + 1/(m - n)",
        "sum(where(w > 0, 0, 1/w))",
        "sum(where(1/w, 1, 1))",
        "sum(where(w, 1/(w + 2), 0))",
        "max(diff(diff(y)))",
        "sum(w**-2)",
        "sum(sqrt(w))",
        "sum(log(abs(w)))",
    ],
)
def test_a_formula_on_known_data_has_its_exact_value(formula):
    made = builder(formula, 2, 3)
    point = read_point({"X": [[1, 2, 3], [4, -5, 6]], "y": [7, 9], "w": [1, 0, -2], "intercept": 3})
    situation = made.situation()
    pairs = [(situation.intercept[0], 3)] if made.prover.problem.has_intercept else []
    pairs += zip(situation.X.values(), sum(point.X, ()), strict=True)
    for values, numbers in ((situation.y, point.y), (situation.w, point.w)):
        pairs += zip((value for (value,) in values.values()), numbers, strict=True)
    cost, is_defined = situation.cost(), situation.is_defined()
    data = [known(made.prover.theory), *(term == numeral(value) for term, value in pairs)]
    assert not follows(z3.BoolVal(False), *data)
    try:
        goal = And(is_defined, cost == numeral(made.prover.problem.score(point, {})))
    except Undefined:
        goal = Not(is_defined)
    assert follows(goal, *data)


@pytest.mark.parametrize("axiom", ["1i", "1ii", "1iii", "1iv", "2ii"])
def test_each_move_has_the_premise_of_its_axiom(axiom):
    options = {"loss": "y*p", "labels": [-1, 1]}
    made = builder("sum(w) + intercept", 1, 2, range(SINGLED_OUT[axiom]), **options)
    before, after, premise = made.scenario(axiom)
    new = after[0].samples[-1]
    (label,) = after[0].y[new]
    first, second = (
        sum(after[0].X[new, cell] * situation.w[cell][0] for cell in situation.features)
        + situation.intercept[0]
        for situation in before
    )
    expected = {"1ii": Or(second == -1, second == 1), "2ii": label * second <= label * first}
    assert same(premise, expected.get(axiom, True))
    assert same(label, second) == (axiom == "1ii")
    assert not same(before[0].cost(), before[1].cost())


def test_only_an_appended_feature_is_known_to_come_last():
    for axiom in ("1i", "1iii"):
        before, after, _ = any_data(problem(), NEVER, SINGLED_OUT[axiom]).scenario(axiom)
        assert not before[0].ends_in_feature and after[0].ends_in_feature == (axiom == "1iii")
        differences = problem("sum(diff(w))").cost.arguments[0]
        assert len(before[0].cells(differences, 1)) == 1
        assert len(after[0].cells(differences, 1)) == (2 if axiom == "1iii" else 1)


def test_an_appended_feature_takes_the_next_place_and_its_difference_is_sorted_too():
    _, (situation, _), _ = any_data(problem(), NEVER).scenario("1iii")
    block, new = situation.features
    assert same(new.place, block.size + 1)
    (descending,) = problem("sum(descending(diff(w)))").cost.arguments
    assert str(situation.value(descending, (None, new))).startswith("sorted")


def test_the_preference_goes_from_before_to_after_and_infeasible_candidates_tie():
    made = builder("m*sum(w) + n", 1, 1, subject_to="sum(w) >= n")
    scenario = made.scenario("1ii")
    (w1,), (w2,) = (situation.w[situation.features[0]] for situation in scenario.before)
    assert same(And(scenario.premises()), Or(w1 < 1, And(w2 >= 1, w2 <= w1)))
    assert same(scenario.goal(), Or(w1 < 2, And(w2 >= 2, w2 <= w1)))


def test_sparser_candidates_lose_a_twin():
    made = builder("sum(w)", 1, 3, (0, 2), tasks=2)
    situation, (a, b) = made.with_twins(), made.layout.chosen
    (row,), other = situation.samples, situation.features[1]
    assert situation.X[row, a].eq(situation.X[row, b]) and not situation.X[row, a].eq(
        situation.X[row, other]
    )
    assert same(uses(situation, a), Or(situation.w[a][0] != 0, situation.w[a][1] != 0))
    u, v = situation.w[a][1], situation.w[b][1]
    for drops, pairs in {False: [(u + v, 0), (0, u + v)], True: [(0, v), (u, 0), (0, 0)]}.items():
        situations = sparser_situations(situation, a, b, by_dropping=drops)
        for sparser, (at_a, at_b) in zip(situations, pairs, strict=True):
            assert same(sparser.w[a][1], at_a) and same(sparser.w[b][1], at_b)
            assert sparser.w[other] is situation.w[other]


def test_a_vector_parameter_with_values_is_read_by_place():
    settings = {"v": (Fraction(3), Fraction(4))}
    made = Builder(
        Prover(problem("sum(v*j)", params=["v[j]>0"]), NEVER, settings), fixed_size(1, 3)
    )
    assert same(made.situation().cost(), 3 * 1 + 4 * 2 + 4 * 3)


def test_the_entries_of_a_vector_parameter_may_differ_within_its_range():
    made = builder("sum(v*w)", 1, 2, params=["v[j]>0"])
    first, second = (made.prover.feature_parameter("v", cell) for cell in made.layout.features)
    facts = known(made.prover.theory)
    assert follows(And(first > 0, second > 0), facts)
    assert not follows(first <= second, facts) and not follows(first >= second, facts)


def test_a_group_predicts_with_each_of_its_columns():
    situation = builder("sum(X@w)", 1, 1, group_size=2).situation()
    ((a, b),), ((u, v),) = situation.X.values(), situation.w.values()
    assert same(situation.cost(), a * u + b * v)
    (row,), (group,) = situation.samples, situation.features
    assert same(situation.predictions({group: situation.X[row, group]})[0], a * u + b * v)


def test_a_proof_needs_premises_that_can_be_met():
    prover = Prover(problem(), NEVER)
    x = prover.theory.variable("x")
    assert not prover.prove("false", x > 1, [x > 0]) and not prover.obligations("")
    assert prover.prove("true", x > 0, [x > 1]) and len(prover.obligations("")) == 1
    assert not prover.prove("vacuous", x > 5, [x > 1, x < 0])


@pytest.mark.parametrize("outcomes", [["unknown"] * 9, ["unsat", "unknown"]])
def test_no_answer_is_no_proof(monkeypatch, outcomes):
    answers = map(Answer, outcomes)
    monkeypatch.setattr("proofs.symbolic.prover.solve_reals", lambda *_, **__: next(answers))
    assert not Prover(problem(), NEVER).prove("true", z3.BoolVal(True))


def test_a_search_returns_only_a_model_that_is_real():
    prover = Prover(problem(), NEVER)
    x = prover.theory.variable("x")
    assert prover.search([x > 0], lambda _: True).outcome == "sat"
    assert prover.search([x > 0], lambda _: False).outcome == "unknown"
    assert not prover.obligations("")
    assert prover.search([x > 0, x < 0], lambda _: False).outcome == "unsat"
    assert len(prover.obligations("")) == 1


def test_a_lemma_under_a_guard_is_used_only_under_it():
    situation = any_data(problem(subject_to="w >= 0"), NEVER).situation()
    situation.prover.guards.append(situation.is_feasible())
    assert situation.prover.prove("guarded", situation.cost() >= 0, [situation.is_feasible()])
    assert not situation.prover.prove("false", situation.cost() <= 0, [situation.is_feasible()])
    assert not situation.prover.prove("unguarded", situation.cost() >= 0)


def test_plain_truths_are_proved_with_their_obligations():
    lasso = problem("sum_squares(X@w - y) + norm1(w)")
    proofs = [prove_axiom(lasso, axiom, NEVER) for axiom in ("1i", "1ii", "2ii")]
    proofs += [prove_defined(lasso, NEVER), prove_merging(lasso, NEVER, patient=False)]
    assert all(proof.obligations for proof in proofs)
    assert prove_merging(problem("sum_squares(w)"), NEVER)  # by dropping a weight


def test_a_claim_about_the_loss_is_proved_beside_its_definedness():
    def is_proved(loss):
        made = problem(loss=loss)
        return bool(prove_of_loss(made, NEVER, lambda situation: situation.value(made.loss) >= 0))

    assert is_proved("abs(y - p)") and not is_proved("y - p") and not is_proved("abs(y/p)")
