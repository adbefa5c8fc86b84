"""The family with a rare class, and the proof that an objective is softmax regression."""

import math
from fractions import Fraction
from typing import Any

import msgspec

from orders.formula.problem import Problem
from orders.samples import Point
from orders.support.budget import Budget
from proofs.stability.building import ONE, joined_terms, plus
from proofs.stability.checker.bounds.claims import Claims, Goal
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import Setting, equal
from proofs.stability.checker.bounds.terms import Rejected, Term, number
from proofs.stability.checker.families.certificate import RARE_CLASS, VERSION, check_certificate
from proofs.stability.checker.families.family import Family, Side
from proofs.stability.checker.families.rare_class import (
    LEAST_RATIO,
    LEAST_RISE,
    TEST,
    TRAINING,
    class_weights,
    cross_entropy,
    is_softmax,
)
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import logic
from proofs.stability.search.bounds.deriving import written
from proofs.stability.search.bounds.form import Divided, divided, form_of, same_order
from proofs.stability.search.bounds.identities import chained, identity, rewritten
from proofs.stability.search.bounds.logic import new_prover
from proofs.stability.search.bounds.prover import Prover, right_of
from proofs.stability.search.bounds.signs import by_gap
from proofs.stability.search.bounds.simplifying import simplified
from proofs.stability.search.bounds.tangents import least_at_zero
from proofs.stability.search.families.certificates import Proved

# Shows that an objective is softmax regression, which the rule for a rare class needs.


def softmax_form(problem: Problem, budget: Budget) -> tuple[dict[str, Term], dict[str, Any]]:
    """What the derivation states, and the derivation. Raises `NotShown`."""
    try:
        prover = new_prover(Setting(problem, {}), budget)
        with prover.given_only(Claims(prover.setting).any_data):
            parts = divided(prover, form_of(prover, prover.setting.objective, as_typed=False), ONE)
            stated = _stated(prover, parts)
            goals = is_softmax(prover.setting, stated)
            steps = {name: _meet(prover, parts, name, goal) for name, goal in goals.items()}
    except Rejected as limit:
        raise NotShown(str(limit)) from None
    return stated, msgspec.to_builtins(written(steps, stated)[0])


def _stated(prover: Prover, parts: Divided) -> dict[str, Term]:
    penalty = plus(joined_terms(parts.main), joined_terms(parts.drifting))
    stated = {"factor": parts.weight, "loss": parts.form.loss, "penalty": penalty}
    for name, loss in ((TRAINING, parts.form.loss), (TEST, prover.setting.loss)):
        for own, case in enumerate(logic.cases_of(prover, loss)):
            if not (ratio := prover.sampler.ratio(case, cross_entropy(prover.setting, own))):
                raise NotShown("a loss is no cross-entropy")
            stated[f"{name} {own}"] = number(Fraction(ratio).limit_denominator(10**6))
    return stated


def _meet(prover: Prover, parts: Divided, name: str, goal: Goal) -> Step:
    with prover.given_only(goal.givens):
        if name == "form":
            return same_order(prover, parts, goal.claim.arguments[1])
        if name == "penalty":
            terms = {
                term: plus(parts.main.get(term, 0), parts.drifting.get(term, 0))
                for term in parts.main | parts.drifting
            }
            return by_gap(prover, goal.claim, (1, least_at_zero(prover, terms)))
        return (
            _in_class(prover, goal.claim) if goal.claim.head == "equal" else prover.show(goal.claim)
        )


def _in_class(prover: Prover, claim: Term) -> Step:
    """Given each entry of the label."""
    loss, wanted = claim.arguments
    plain = simplified(prover, loss)

    def entry(term: Term) -> Step | None:
        known = (prover.recall(equal(term, each)) for each in (0, 1)) if term.head == "y" else ()
        return next(filter(None, known), None)

    steps = [plain, *filter(None, [rewritten(prover, right_of(plain), entry)])]
    again = simplified(prover, right_of(steps[-1]))
    return chained(prover, *steps, again, identity(prover, right_of(again), wanted))


# For softmax regression with a free intercept: every class often, and the last one twice.

_ZERO = Fraction(0)


def with_a_rare_class(problem: Problem, budget: Budget) -> Proved | None:
    try:
        stated, derivation = softmax_form(problem, budget)
        certificate = {"version": VERSION, "rests_on": list(RARE_CLASS), "derivation": derivation}
        family = _family(problem, stated)
        steps = check_certificate(Separator(problem, budget, 1), family, certificate)
    except NotShown:
        return None
    return Proved(family, certificate, steps)


def _family(problem: Problem, stated: dict[str, Term]) -> Family:
    weights = (class_weights(stated, name, problem.tasks) for name in (TRAINING, TEST))
    (*common, rare), (*_, tested) = weights
    assert problem.classes is not None
    repeats = max(8, math.ceil(LEAST_RATIO * rare / sum(common)))
    X, y = ((_ZERO,),) * problem.tasks, tuple(map(problem.classes.label, range(problem.tasks)))

    def side(copies: int, threshold: Fraction) -> Side:
        masses = [*(repeats * each for each in common), copies * rare]
        logs = (math.log(each / masses[0]) for each in masses)
        intercept = tuple(Fraction(each).limit_denominator(1000) for each in logs)
        optimum = Point(X, y, ((_ZERO,) * problem.tasks,), intercept)
        return Side(optimum, optimum, optimum, threshold)

    counts = (*[(1, 0)] * len(common), (0, 2))
    sides = side(2, _ZERO), side(1, LEAST_RISE * tested)
    return Family(X, y, counts, len(common), (X[0], y[-1]), repeats, sides)
