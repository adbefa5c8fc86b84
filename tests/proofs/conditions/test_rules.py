"""The trusted rules against exact evaluation: the truth must always be a model of the facts."""

from fractions import Fraction
from functools import partial
from random import Random

import pytest
import z3

from orders import Comparison, Objective, axioms
from orders.formula import reals
from orders.formula.evaluate import Program
from orders.objective import problem_of
from orders.samples import per_task, predict, zero_like
from orders.support.budget import Budget
from proofs.smt.solving import solve
from proofs.symbolic.all_sizes import any_data
from proofs.symbolic.calculus import Application, Function, shape
from proofs.symbolic.prover import chord_facts
from proofs.symbolic.scenarios import SINGLED_OUT, sparser_situations
from proofs.symbolic.terms import numeral
from tests.proofs.conditions.grammar import random_objective

NUMBERS = [Fraction(text) for text in ["0", "0", "1", "-1", "2", "-3", "1/2", "4", "1/4"]]


def random_comparison(problem, random, least_width):
    def entry(pool=NUMBERS):
        drawn = tuple(random.choice(pool) for _ in range(problem.tasks))
        return drawn if problem.tasks > 1 else drawn[0]

    n, m = random.randint(1, 3), random.randint(max(1, least_width), 4)
    X = tuple(tuple(random.choices(NUMBERS, k=m)) for _ in range(n))
    y = tuple(entry(problem.labels or NUMBERS) for _ in range(n))
    w1, w2 = (tuple(entry() for _ in range(m)) for _ in range(2))
    return Comparison(X, y, w1, w2, *(entry() if problem.has_intercept else None for _ in range(2)))


def put(vector, index, value):
    return (*vector[:index], value, *vector[index + 1 :])


def real_points(problem, condition, before, chosen, random):
    """The points of each symbolic situation, by the moves of `orders.axioms`."""
    row, zero = tuple(random.choices(NUMBERS, k=len(before.w1))), zero_like(before.w1[0])
    if condition == "irf":
        a, b = chosen
        point = before.points[0]._replace(X=tuple(put(x, b, x[a]) for x in before.X))
        both = predict((1, 1), (point.w[a], point.w[b]))
        merged = (put(put(point.w, kept, both), lost, zero) for kept, lost in ((a, b), (b, a)))
        return [point, *(point._replace(w=w) for w in merged)]
    if condition == "1i":
        before = before._replace(w1=put(before.w1, *chosen, zero), w2=put(before.w2, *chosen, zero))
        after = axioms.replace_unused_column(
            before, *chosen, random.choices(NUMBERS, k=len(before.y))
        )
    elif condition == "1iv":
        a, b = chosen
        after = axioms.permute_features(before, put(put(range(len(row)), a, b), b, a))
    elif condition == "2ii":
        after = axioms.add_favourable_row(before, row, before.y[0], lambda *_: 0)
    else:
        move = (
            partial(axioms.add_perfect_row, row=row)
            if condition == "1ii"
            else axioms.add_zero_feature
        )
        after = move(before)
    return [*before.points, *after.points]


def is_about(term, value):
    low, high = reals.bounds(value)
    return z3.And(term >= numeral(low), term <= numeral(high))


def truths(situation, point, index_of, settings):
    """What exact evaluation says of every subformula, at every cell that has a real element."""
    problem = situation.prover.problem

    def index(cell, removed):
        if cell is None or cell.name == "gaps":
            return 0
        return index_of[cell] - removed if removed else index_of[cell]

    for tree, table in zip(
        problem.nodes, Program(*problem.nodes).run(point, settings), strict=True
    ):
        width = 1 if tree.axes[1] is None else len(point.w) - tree.axes[1]
        axes = [
            [None] if tree.axes[axis] is None else situation.cells(tree, axis) for axis in (0, 1)
        ]
        for place in ((row, column) for row in axes[0] for column in axes[1]):
            i, j = (index(cell, tree.axes[axis]) for axis, cell in enumerate(place))
            is_lone_join = len(axes[1]) > 1 and tree.axes[1] and width == 1 and place[1].is_block
            if not table or j is None or is_lone_join:
                continue
            if (value := table[i * width + j]) is None:
                yield z3.Not(situation.has_value(tree, place))
            else:
                yield is_about(situation.value(tree, place), value)
    for cell in situation.features:
        if index_of[cell] is not None:
            yield cell.place == index_of[cell] + 1
            weights = zip(situation.w[cell], per_task(point.w[index_of[cell]]), strict=True)
            yield from (is_about(*pair) for pair in weights)
    try:
        is_feasible = problem.score(point, settings) != float("inf")
        yield z3.Implies(situation.is_defined(), situation.is_feasible() == is_feasible)
    except reals.Undefined:
        yield z3.Not(situation.is_defined())


def consistency(objective, condition, seed, draws=2):
    """The solver's answers on whether the facts allow the truth, for a few random instances."""
    problem, random = problem_of(objective), Random(seed)
    builder = any_data(problem, Budget(), SINGLED_OUT[condition])
    prover, layout = builder.prover, builder.layout
    if condition == "irf":
        situation = builder.with_twins()
        situations = [situation, *sparser_situations(situation, *layout.chosen)]
    else:
        scenario = builder.scenario(condition)
        situations = [*scenario.before, *scenario.after]
    for situation in situations:
        situation.cost(), situation.is_defined()
    prover.guards += [situation.is_feasible() for situation in situations[:2]]
    prover.patient = True
    for _ in prover.stronger_rules():
        prover.patient = False  # every stage, with little time for each lemma
    for _ in range(draws):
        before = random_comparison(problem, random, len(layout.chosen))
        n, m = len(before.y), len(before.w1)
        order = random.sample(range(m), m)
        chosen, rest = order[: len(layout.chosen)], order[len(layout.chosen) :]
        index_of = dict(zip(layout.chosen, chosen, strict=True))
        index_of[layout.features[0]] = rest[0] if rest else None
        index_of[layout.samples[0]] = random.randrange(n)
        index_of.setdefault(situations[-1].samples[-1], n)
        index_of.setdefault(situations[-1].features[-1], m)
        settings = {name: random.choice(r.examples()) for name, r in problem.ranges.items()}
        claims = [layout.samples[0].size == n, layout.features[0].size == len(rest)]
        points = real_points(problem, condition, before, chosen, random)
        try:
            for situation, point in zip(situations, points, strict=True):
                claims += truths(situation, point, index_of, settings)
        except reals.Undecided:
            continue
        yield solve([*prover.theory.all_facts(), *claims], 20).outcome


TARGETED = [
    "sum(descending(w)**3) + max(descending(w)*w) + sum(descending(w)*descending(-w))",
    "sum(pos(diff(abs(w)))) + max(descending(diff(w))) + max(abs(w)) + sum(abs(w))",
    "sum(descending(abs(w))/j) + sum(descending(w)) + max(descending(X@w))",
    "max(w) + min(w) + norm_inf(diff(w)) + sum(diff(diff(w))) + max(diff(w))",
    "sum(n*abs(w) + w/m) + sum(-abs(w)) + norm_inf(w) + norm1(w) + mean(X@w - y)",
    "sum(log(1 + abs(w))) + sum(exp(w)) + sum(abs(w)**(3/2)) + sum((1 + abs(w))**(-1/2))",
    "sum(where(w > 0, log(w), sign(w))) + sum(w**5) + log(exp(sum(w))) + sum(1/w)",
    "norm_inf(X.T@(X@w - y)) + sum(column_norms*w) + sum((w == 1) + (w <= 0))",
]


@pytest.mark.sweep
@pytest.mark.parametrize("condition", axioms.CONDITIONS)
@pytest.mark.parametrize("formula", TARGETED)
def test_each_rule_agrees_with_exact_evaluation(formula, condition):
    assert set(consistency(Objective(formula), condition, seed=1, draws=3)) == {"sat"}


@pytest.mark.parametrize("condition", ["1ii", "irf"])
def test_rules_for_tasks_and_constraints_agree(condition):
    objective = Objective(
        "sum(row_norms(w)) + sum(X@w + intercept) + sum(w)", tasks=2, subject_to="w >= -1"
    )
    assert set(consistency(objective, condition, seed=1, draws=6)) == {"sat"}


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(18))
def test_rules_agree_on_random_formulas(seed):
    outcomes = consistency(random_objective(seed), axioms.CONDITIONS[seed % 6], seed, draws=3)
    assert set(outcomes) == {"sat"}


def test_a_false_rule_is_noticed(monkeypatch):
    monkeypatch.setattr("proofs.symbolic.prover.Prover.establish", lambda *_: True)
    assert "unsat" in set(consistency(Objective("sum(w) + sum(X@w)"), "1iii", seed=1))


FUNCTIONS = [Function("exp"), Function("log")]
FUNCTIONS += [Function("power", Fraction(text)) for text in ("3/2", "2/3", "-1/2")]


def test_sympy_gives_each_function_its_shape():
    assert list(map(shape, FUNCTIONS)) == [(1, 1), (1, -1), (1, 1), (1, -1), (-1, 1)]


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
def test_chords_enclose_the_function_and_rule_out_wrong_values(function):
    anchors = [Fraction(1, 2), Fraction(1), Fraction(5, 4), Fraction(3)]

    def allows(x, value):
        facts = chord_facts(function, Application(numeral(x), numeral(value)), anchors)
        return z3.is_true(z3.simplify(z3.And(*facts)))

    for x in (Fraction(k, 8) for k in range(1, 40)):
        assert allows(x, reals.bounds(function.at(x), 60)[0])
    low, high = reals.bounds(function.at(Fraction(9, 8)))
    assert not allows(Fraction(9, 8), low - Fraction(1, 8))
    assert not allows(Fraction(9, 8), high + Fraction(1, 8))


def test_the_facts_about_a_class_label_allow_each_class_and_no_other_label():
    softmax = Objective("sum(logsumexp(X@w, axis=1)) - sum(y*(X@w))", classes=3)
    builder = any_data(problem_of(softmax), Budget(), 0)
    label = builder.label(*builder.layout.samples)

    def outcome(*values):
        claims = [term == value for term, value in zip(label, values, strict=True)]
        return solve([*builder.prover.theory.all_facts(), *claims], 20).outcome

    assert outcome(1, 0, 0) == outcome(0, 0, 1) == "sat"
    assert outcome(1, 1, 0) == outcome(0, 0, 0) == "unsat"


@pytest.mark.parametrize("size", [1, 2])
def test_a_zero_feature_has_a_zero_for_each_place_in_its_group(size):
    problem = problem_of(Objective("sum_squares(X@w - y)", group_size=size))
    after = any_data(problem, Budget(), 0).scenario("1iii").after[0]
    entry = after.X[after.samples[0], after.features[-1]]
    assert isinstance(entry, tuple) == (size > 1)
    assert [str(each) for each in per_task(entry)] == ["0"] * size
