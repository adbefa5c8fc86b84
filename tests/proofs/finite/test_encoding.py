"""The fast encodings and the verifier, against one instance at a time."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from orders.samples import Comparison
from proofs.finite import check_scope
from proofs.finite.encoding import Atoms, Clauses, Encoding, Goal
from proofs.finite.grounding import Grounding
from proofs.finite.measuring import first_fault, measure
from proofs.finite.models import Model, Orders, saved_orders
from proofs.finite.question import EXTRAS, THEOREMS, Level, Shape, ask, count_clauses, read_scope
from proofs.report.saved import written
from proofs.smt.steps import solve_script
from tests.proofs.finite.reference import ask_z3
from tests.proofs.finite.saved_orders import SavedOrder, assert_evidence_is_true, reference_of


def question_of(theorem, loss="absolute", optimal="greatest", without=(), adding=(), **scope):
    scope = read_scope(theorem, loss, {"weights": "0,1", **scope})
    return ask(theorem, scope, loss, optimal, without, adding)


def fields_of(question):
    return {**vars(question), "scope": question.scope.to_json()}


def outcome(encoding):
    return solve_script(encoding.clauses.smtlib(), 600).outcome


def random_options(seed):
    choose = random.Random(seed)
    theorem = choose.choice(list(THEOREMS))
    is_general = theorem.endswith("2")
    losses = ["absolute", "epsilon", "hinge", "zero-one", "any"] if is_general else ["absolute"]
    return theorem, {
        "loss": choose.choice(losses),
        "entries": choose.choice(["0,1", "-1,0", "0,1/2"]),
        "labels": choose.choice(["0,1", "-1,1", "1"] if is_general else ["0,1", "0", "-1,0"]),
        "weights": choose.choice(["0,1", "-1,0", "0,2", "-2,0", "0,1", "1,2"]),
        "optimal": choose.choice(["greatest", "greatest", "maximal"]),
        "without": [name for name in THEOREMS[theorem].hypotheses if choose.random() < 0.15],
        "with_": [name for name in EXTRAS if choose.random() < 0.25],
    }


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(14))
def test_verdicts_and_each_encoding_agree_with_the_reference(seed):
    theorem, options = random_options(seed)
    report = check_scope(theorem, **options)
    reference = reference_of(report.to_json())
    plain = ask_z3(reference.script())
    if plain == "sat":
        assert report.status == "refuted"
    else:
        by_outcome = {"sat": "holds-in-scope", "unsat": "vacuous"}
        assert report.status == by_outcome[ask_z3(reference.script("pme > 0"))]
    if report.status != "vacuous":
        assert_evidence_is_true(report)

    question = question_of(theorem, adding=options.pop("with_"), **options)
    grounding = Grounding(question)
    fast = {
        level: outcome(Encoding(question, grounding, level, Goal.BETA_BELOW_PME)) for level in Level
    }
    assert fast[Level.WHOLE] == plain
    assert fast[Level.WEAKENED if plain == "sat" else Level.UNIFORM] == plain


@pytest.mark.sweep
@pytest.mark.parametrize("options", [{}, {"without": ["1i"]}])
def test_three_weights_agree_with_the_reference(options):
    report = check_scope("theorem1", **options)
    expected = {"sat": "refuted", "unsat": "holds-in-scope"}
    assert report.status == expected[ask_z3(reference_of(report.to_json()).script())]


@pytest.mark.parametrize("hypothesis", ["1i", "1iii", "1iv", "irf", "transitive"])
def test_the_weakened_encoding_assumes_nothing_that_was_left_out(hypothesis):
    question = question_of("theorem1", without=[hypothesis], weights="0,1,2")
    grounding = Grounding(question)
    assert outcome(Encoding(question, grounding, Level.WEAKENED, Goal.BETA_BELOW_PME)) == "sat"


def instances_of(question, name):
    grounding = Grounding(question)

    def comparisons(side):
        vectors = grounding.space.vectors(side.shape.width)
        for data in side.data:
            X, y = grounding.space.data_set(side.shape, data)
            for first, second in zip(side.first, side.second, strict=True):
                yield Comparison(X, y, vectors[first], vectors[second])

    return {
        instance
        for shape in question.shapes
        for rule in grounding.rules(name, shape, grounding.loss)
        for instance in zip(comparisons(rule.before), comparisons(rule.after), strict=True)
    }


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        *((name, "absolute") for name in ("1i", "1ii", "1iii", "1iv")),
        *(("2ii", loss) for loss in ("absolute", "epsilon", "hinge", "zero-one")),
    ],
)
def test_the_arrays_hold_exactly_the_instances_of_the_moves(name, loss):
    theorem = "theorem2" if name == "2ii" else "theorem1"
    question = question_of(theorem, loss, entries="-1,0", labels="0,1", weights="-1,0,2")
    expected = {*reference_of(fields_of(question)).instances(name)}
    found = instances_of(question, name)
    assert expected
    assert {pair for pair in found ^ expected if pair[0] != pair[1]} == set()


class Probe(Encoding):
    """Asks whether the hypotheses allow one comparison to hold and another to fail."""

    def __init__(self, question, holds, fails):
        self.holds, self.fails = holds, fails
        super().__init__(question, Grounding(question), Level.WHOLE, Goal.POSITIVE_PME)

    def _pme_above_beta(self):
        for sign, (X, y, w1, w2, *_) in ((1, self.holds), (-1, self.fails)):
            space, shape = self._space, Shape(len(X), len(w1))
            places = space.find_data_set(X, y), space.find_vector(w1), space.find_vector(w2)
            self.clauses.add(sign * self._atoms.at_most(shape, *places))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "loss", "w1", "w2", "row", "label", "follows"),
    [
        ("1ii", "absolute", (0, 1), (1, 0), (1, 0), 1, True),  # w2 is perfect
        ("1ii", "absolute", (0, 1), (1, 0), (1, 0), 0, False),  # only w1 is
        ("1ii", "absolute", (2, 2), (1, 0), (1, 1), 0, False),  # w2 is better, but not perfect
        ("2ii", "absolute", (2, 2), (1, 0), (1, 1), 0, True),
        ("2ii", "absolute", (1, 0), (2, 2), (1, 1), 0, False),  # w2 is worse
        ("2ii", "absolute", (0, 0), (2, 0), (1, 0), 1, True),  # equal losses
        ("2ii", "hinge", (1, 0), (2, 0), (1, 0), 1, True),  # equal, though further from the label
        ("2ii", "absolute", (1, 0), (2, 0), (1, 0), 1, False),
        ("2ii", "any", (0, 1), (1, 0), (1, 1), 0, True),  # equal by (a)
        ("2ii", "any", (1, 2), (1, 0), (1, 0), 0, True),  # equal products
        ("2ii", "any", (1, 1), (2, 0), (1, 1), 0, False),  # equal predictions are not enough
    ],
)
@pytest.mark.parametrize("others", [(), ("1iv",)])
def test_ii_in_the_clauses(name, loss, w1, w2, row, label, follows, others):
    """The theorems hold without (ii), so only a direct question can notice a wrong encoding."""
    question = question_of(f"theorem{name[0]}", loss, labels="0,1", weights="0,1,2")
    before = Comparison(((1, 0),), (0,), w1, w2)
    after = Comparison(((1, 0), row), (0, label), w1, w2)
    probe = Probe(replace(question, hypotheses=(name, *others)), before, after)
    assert outcome(probe) == ("unsat" if follows else "sat")


@pytest.mark.parametrize(("relation", "follows"), [("<", True), (">", False)])
def test_2ii_follows_the_loss_that_the_solver_chooses(relation, follows):
    question = replace(question_of("theorem2", "any"), hypotheses=("2ii",))
    before = Comparison(((1,),), (0,), (0,), (1,))
    probe = Probe(question, before, before._replace(X=((1,), (1,)), y=(0, 0)))
    second, first = (Grounding(question).terms.all.index((0, products)) for products in [(1,), ()])
    fact = f"(assert ({relation} loss{second} loss{first}))(check-sat)"
    script = probe.clauses.smtlib().replace("(check-sat)", fact)
    assert ask_z3(script) == ("unsat" if follows else "sat")


def lasso_like(question, grounding, flips):
    """The order of an objective, with a few comparisons reversed."""
    space, orders = grounding.space, {}
    for shape in question.shapes:
        relations = []
        for data in range(space.count_data_sets(shape)):
            X, y = (np.array(part, int) for part in space.data_set(shape, data))
            vectors = np.array(space.vectors(shape.width))
            values = 2 * abs(vectors @ X.T - y).sum(axis=1) + abs(vectors).sum(axis=1)
            relations.append(values[:, None] >= values[None, :])
        relations = np.array(relations)
        for place in flips.get(shape, ()):
            relations.flat[place % relations.size] ^= True
        orders[shape] = Orders.of(relations, len(relations))
    return Model(orders, grounding.loss)


def test_the_verifier_agrees_with_checking_each_instance():
    question = question_of("theorem2")
    grounding, choose, seen = Grounding(question), random.Random(0), set()
    names = ("1i", "1ii", "1iii", "1iv", "2ii", "irf", "transitive", "reflexive", *EXTRAS)
    for count in [0, *[1, 2, 40] * 4]:
        flips = {choose.choice(question.shapes): choose.sample(range(10**6), count)}
        model = lasso_like(question, grounding, flips)
        saved = {"order": list(map(written, saved_orders(question, model))), "loss_table": None}
        plain = SavedOrder({**fields_of(question), "order": saved}, "order")
        for name in names:
            meets = first_fault(replace(question, hypotheses=(name,)), grounding, model) is None
            assert meets == plain.meets(name), (name, flips)
            seen.add((name, meets))
        assert measure(question, grounding, model).beta == plain.beta()
    assert seen >= set(product(names, [True, False])) - {("antisymmetric", True)}


def test_swaps_catch_an_asymmetry_between_distant_features():
    question = replace(question_of("theorem1", features=2), hypotheses=("1iv",))
    grounding = Grounding(question)
    assert first_fault(question, grounding, lasso_like(question, grounding, {})) is None
    for first in (0b1000, 0b0100, 0b0010, 0b0001, 0b0011):
        model = lasso_like(question, grounding, {Shape(1, 4): [16 * first]})
        assert "1(iv)" in first_fault(question, grounding, model)


def test_an_order_that_fails_its_check_is_never_reported(monkeypatch):
    monkeypatch.setattr(Encoding, "_irf", lambda *_: None)
    report = check_scope("theorem1", weights="0,1")
    assert (report.status, report.countermodel) == ("unknown", None)
    assert "IRF" in report.reason


@pytest.mark.parametrize("without", [[], ["1i"], ["1iv"], ["1i", "1iv"]])
def test_comparisons_share_a_variable_only_if_the_hypotheses_make_them_equivalent(without):
    question = question_of("theorem1", features=2, entries="-1,0", weights="-1,0", without=without)
    space = Grounding(question).space
    atoms, meanings = Atoms(question, space, Level.WHOLE, Clauses()), set()
    for shape in (Shape(1, 2), Shape(2, 3), Shape(1, 3)):
        vectors = space.vectors(shape.width)
        data, places = np.arange(space.count_data_sets(shape)), np.arange(len(vectors))
        all_keys = atoms.at_most(shape, data[:, None, None], places[:, None], places)
        for number, keys in enumerate(all_keys):
            X, y = space.data_set(shape, number)
            columns = [str(column) for column in zip(*X, strict=True)]
            for key, (w1, w2) in zip(keys.flat, product(vectors, repeat=2), strict=True):
                features = [
                    (column if u or v or "1i" in without else "unused", u, v)
                    for column, u, v in zip(columns, w1, w2, strict=True)
                ]
                meanings.add((key, (y, *(features if "1iv" in without else sorted(features)))))
    assert len(meanings) == len(dict(meanings)) == len({meaning for _, meaning in meanings})


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("options", [{"features": 2}, {"samples": 2, "without": ["1iv"]}])
def test_the_size_is_known_beforehand(level, options):
    question = question_of("theorem2", **options)
    built = len(Encoding(question, Grounding(question), level, Goal.BETA_BELOW_PME).clauses)
    assert Fraction(1, 4) < built / count_clauses(question, level) <= 1


def test_a_script_that_z3_cannot_read_has_no_answer():
    assert solve_script("(assert undeclared)", 600).outcome == "unknown"
