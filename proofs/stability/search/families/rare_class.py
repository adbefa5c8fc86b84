"""For softmax regression with a free intercept: every class often, and the last one twice."""

import math
from fractions import Fraction

from orders.formula.problem import Problem
from orders.samples import Point
from orders.support.budget import Budget
from proofs.stability.checker.bounds.terms import Term
from proofs.stability.checker.families.certificate import RARE_CLASS, VERSION, check_certificate
from proofs.stability.checker.families.family import Family, Side
from proofs.stability.checker.families.rare_class import (
    LEAST_RATIO,
    LEAST_RISE,
    TEST,
    TRAINING,
    class_weights,
)
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds.softmax import softmax_form
from proofs.stability.search.families.certificates import Proved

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
