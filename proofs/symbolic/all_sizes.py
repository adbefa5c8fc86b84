"""Proofs of the conditions for all sizes, and their wording."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import z3

from orders.formula.problem import Problem
from orders.formula.tree import Node
from orders.support.budget import Budget
from proofs.smt.obligations import Obligation
from proofs.symbolic.prover import Prover
from proofs.symbolic.scenarios import (
    SINGLED_OUT,
    Builder,
    Scenario,
    any_size,
    sparser_situations,
    uses,
)
from proofs.symbolic.terms import Term, some
from proofs.symbolic.translation import Situation

# A proof in words: what the move does to each term of the formula, as z3 confirms it.

_MOVES = {
    "1i": "Replacing an unused column",
    "1ii": "A row that w2 predicts exactly",
    "1iii": "A zero feature",
    "1iv": "Swapping two features",
    "2ii": "A row that favours w2",
}
_MOST_TERMS = 5
_EFFORT = 0.3  # wording is not worth a wait


def explain_move(axiom: str, scenario: Scenario) -> str:
    effects = [(name, _effect_on_both(scenario, term)) for term, name in _terms(scenario.before[0])]
    if scenario.before[0].prover.problem.constraints:
        effects.append(("feasibility", _effect_on_feasibility(scenario)))
    ending = " Swaps give every order." if axiom == "1iv" else ""
    return f"{_sentence(_MOVES[axiom], effects)}; z3 shows that w1 ⪯ w2 survives.{ending}"


def explain_merge(situation: Situation, merged: Situation, may_drop: bool) -> str:
    effects = [(name, _effect(situation, merged, term)) for term, name in _terms(situation)]
    step = "merging them or dropping them" if may_drop else "merging them one way or the other"
    start = _sentence("Moving one twin's weight onto the other", effects)
    return f"{start}; z3 shows that {step} never does harm."


def _terms(situation: Situation) -> list[tuple[Node, str]]:
    terms = situation.prover.problem.terms.items()
    short = [(term, name if len(name) <= 40 else name[:36] + "...)") for term, name in terms]
    return short[:_MOST_TERMS]


def _is_plain(situation: Situation, claim: z3.BoolRef) -> bool:
    return z3.is_true(z3.simplify(claim)) or (
        situation.prover.ask([z3.Not(claim)], _EFFORT).outcome == "unsat"
    )


def _effect(before: Situation, after: Situation, term: Node) -> str:
    change = after.value(term) - before.value(term)
    for claim, words in ((change == 0, "keeps"), (change <= 0, "never raises")):
        if _is_plain(before, claim):
            return words + " {}"
    return "never lowers {}" if _is_plain(before, change >= 0) else "changes {}"


def _effect_on_both(scenario: Scenario, term: Node) -> str:
    sides = list(zip(scenario.before, scenario.after, strict=True))
    first, second = (_effect(*side, term) for side in sides)
    if first != second:
        return f"{second} for w2 and {first.format('it')} for w1"
    change1, change2 = (after.value(term) - before.value(term) for before, after in sides)
    is_fair = z3.Implies(scenario.premise, change2 <= change1)
    if not first.startswith("keeps") and _is_plain(scenario.before[0], is_fair):
        return "adds no more to {} for w2 than for w1"
    return first


def _effect_on_feasibility(scenario: Scenario) -> str:
    first, second = (
        _is_plain(before, before.is_feasible() == after.is_feasible())
        for before, after in zip(scenario.before, scenario.after, strict=True)
    )
    return "keeps {}" if first and second else "keeps w2's {}" if second else "changes {}"


def _sentence(subject: str, effects: Iterable[tuple[str, str]]) -> str:
    grouped = defaultdict(list)
    for name, effect in effects:
        grouped[effect].append(name)
    clauses = [effect.format(" and ".join(names)) for effect, names in grouped.items()]
    return f"{subject} {', and '.join(clauses) or 'is applied to unknown data'}"


# Proofs of the conditions for every n, m ≥ 1, all real data and all parameters in range.


class Proof(NamedTuple):
    explanation: str
    obligations: list[Obligation]


def any_data(
    problem: Problem, budget: Budget, singled_out: int = 0, patient: bool = True
) -> Builder:
    prover = Prover(problem, budget, patient=patient)
    return Builder(prover, any_size(prover, singled_out))


def prove_defined(problem: Problem, budget: Budget) -> Proof | None:
    """That the objective has a value at every feasible point. Every other proof needs this."""
    situation = any_data(problem, budget).situation()
    situation.prover.guards.append(situation.is_feasible())
    if not situation.prover.prove("it has a value wherever it is feasible", situation.is_defined()):
        return None
    return Proof("", situation.prover.obligations("the objective is defined"))


def prove_of_loss(
    problem: Problem, budget: Budget, claim: Callable[[Situation], Term] | None = None
) -> Proof | None:
    """That the loss is defined for every label and prediction, and meets a further claim."""
    builder = any_data(problem, budget)
    situation = builder.situation().for_loss(builder.label(), builder.per_task("p"))
    goal = situation.has_value(problem.loss)
    if not situation.prover.prove(
        "it has a value", z3.And(goal, claim(situation)) if claim else goal
    ):
        return None
    return Proof("", situation.prover.obligations("the loss is defined"))


def prove_axiom(problem: Problem, axiom: str, budget: Budget, patient: bool = True) -> Proof | None:
    """An order axiom, for an objective that `prove_defined` has accepted."""
    earlier = prove_of_loss(problem, budget) if axiom == "2ii" else Proof("", [])
    if earlier is None:
        return None
    builder = any_data(problem, budget, SINGLED_OUT[axiom], patient)
    prover, scenario = builder.prover, builder.scenario(axiom)
    prover.guards += [situation.is_feasible() for situation in (*scenario.before, *scenario.after)]
    if not prover.prove("the preference is kept", scenario.goal(), scenario.premises()):
        return None
    obligations = earlier.obligations + prover.obligations(axiom)
    return Proof(explain_move(axiom, scenario), obligations)


def prove_merging(problem: Problem, budget: Budget, patient: bool = True) -> Proof | None:
    """That a candidate which uses two twins is matched by one with fewer non-zero weights.

    Repeating that step from any minimiser ends at one that identifies the redundant features.
    """
    for may_drop in (False, True) if patient else (False,):
        builder = any_data(problem, budget, SINGLED_OUT["irf"], patient)
        prover, situation, twins = builder.prover, builder.with_twins(), builder.layout.chosen
        sparser = sparser_situations(situation, *twins)
        if may_drop:
            sparser += sparser_situations(situation, *twins, by_dropping=True)
        prover.guards.append(situation.is_feasible())
        goal = some(other.is_no_worse_than(situation) for other in sparser)
        if prover.prove(
            "a sparser candidate is no worse", goal, [uses(situation, t) for t in twins]
        ):
            obligations = prover.obligations("irf")
            return Proof(explain_merge(situation, sparser[0], may_drop), obligations)
    return None
