"""Softmax regression with a free intercept, on rows of zeros among which one class is rare.

There the weights meet only the penalty, so at every optimum the intercept minimises the loss by
itself. By Gibbs' inequality, softmax(intercept) is then the classes' shares of Σ aₖ·(rows in class
k), where aₖ weighs class k. Say that the rare class has two rows of weight a, and the other rows
weigh S ≥ 4a together. Without one of the two, its cross-entropy rises by
log(2(S + a)/(S + 2a)) ≥ log(5/3) > 1/2.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from orders.formula import reals
from orders.formula.problem import Problem
from orders.samples import is_zero
from orders.support.budget import Budget
from proofs.smt.obligations import Obligation
from proofs.stability.checker.bounds import certificate
from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.claims import Claims, Goal, at
from proofs.stability.checker.bounds.queries import Queries
from proofs.stability.checker.bounds.setting import (
    DATA,
    ORIGIN,
    Setting,
    added,
    at_most,
    equal,
    joined,
    less,
)
from proofs.stability.checker.bounds.terms import Rejected, Term, Undecided, make, subterms
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.positivity import OutOfWork
from proofs.stability.checker.numbers import NotShown

LEAST_RATIO, LEAST_RISE = 4, Fraction(1, 2)
TRAINING, TEST = "training", "test"
_NEAR, _EFFORT = Fraction(1, 100), 4.0


def is_softmax(setting: Setting, stated: Mapping[str, Term]) -> dict[str, Goal]:
    """That the objective has the optima of factor·Σ loss + penalty, with the stated three.

    In each class the loss and the test loss are stated multiples of the cross-entropy, and the
    penalty, which has no intercept, is least at 0.
    """
    problem, claims = setting.problem, Claims(setting)
    factor, loss, penalty = (stated[name] for name in ("factor", "loss", "penalty"))
    if not (problem.classes and problem.has_intercept) or problem.constraints:
        raise NotShown("it has no classes, or no free intercept")
    is_plain = factor.free <= {"n"} and loss.free <= {"r", "u"} and penalty.free <= {"u", "n"}
    if not is_plain or not {e.head for e in subterms(penalty)}.isdisjoint(("offset", "norm")):
        raise NotShown("its penalty has the intercept, or its terms depend on more than they may")
    whole, on_a_row = (
        factor * make("total", DATA, loss) + penalty,
        (*claims.any_data, setting.allowed),
    )
    goals = claims.well_posed() | {
        "form": Goal(claims.any_data, make("same_order", setting.objective, whole)),
        "factor": Goal(claims.any_data, less(0, factor)),
        "penalty": Goal(claims.any_data, at_most(at(penalty, ORIGIN), penalty)),
    }
    for name, term in ((TRAINING, loss), (TEST, setting.loss)):
        for own in range(problem.tasks):
            is_own = joined("and", (equal(y, int(k == own)) for k, y in enumerate(setting.labels)))
            claim = equal(term, stated[f"{name} {own}"] * cross_entropy(setting, own))
            goals[f"{name} {own}"] = Goal((*on_a_row, is_own), claim)
    return goals


def cross_entropy(setting: Setting, own: int) -> Term:
    return (
        make("log", added(make("exp", p) for p in setting.predictions)) - setting.predictions[own]
    )


def class_weights(stated: Mapping[str, Term], name: str, classes: int) -> list[Fraction]:
    weights = [rational(stated[f"{name} {own}"]) or Fraction(0) for own in range(classes)]
    if min(weights) <= 0:
        raise NotShown("a loss is no cross-entropy")
    return weights


def _checked(problem: Problem, saved: Any, queries: Queries) -> dict[str, Term]:
    try:
        setting, found = Setting(problem, {}), certificate.read(saved, certificate.Derivation)
        terms = certificate.read_terms(setting, found)
        stated = {name: terms[place] for name, place in found.stated.items() if place < len(terms)}
        wanted = {
            "factor",
            "loss",
            "penalty",
            *(f"{a} {k}" for a in (TRAINING, TEST) for k in range(problem.tasks)),
        }
        if stated.keys() != wanted:
            raise Rejected("it does not state the objective's form")
        certificate.replay(terms, found, is_softmax(setting, stated), queries)
    except Undecided as limit:
        raise OutOfWork(str(limit)) from None
    except Rejected as fault:
        raise NotShown(str(fault)) from None
    return stated


def check_rare_class(
    problem: Problem, family: Family, derivation: Any, budget: Budget
) -> list[Obligation]:
    """For a well-formed family whose rows are the classes in order."""
    queries, rare = Queries(budget, _EFFORT), family.removed
    stated = _checked(problem, derivation, queries)
    training, test = (class_weights(stated, name, problem.tasks) for name in (TRAINING, TEST))
    assert problem.classes is not None
    if family.y != tuple(map(problem.classes.label, range(problem.tasks))):
        raise NotShown("its rows are not one for each class")
    if not all(is_zero(row) for row in (*family.X, family.test[0])):
        raise NotShown("its rows are not 0")
    others = [a * family.from_repeats + b for a, b in family.counts]
    masses = [weight * count for weight, count in zip(training, others, strict=True)]
    is_rare = family.counts[rare] == (0, 2) and family.test[1] == family.y[rare]
    is_outweighed = sum(masses) - masses[rare] >= LEAST_RATIO * training[rare]
    if not (is_rare and is_outweighed and all(masses)):
        raise NotShown("its last class is not rare, or another is missing")
    if family.gap > LEAST_RISE * test[rare]:
        raise NotShown("its gap is larger than the one that is proved")
    _require_near_optima(family, masses, training[rare])
    return queries.obligations


def _require_near_optima(family: Family, masses: list[Fraction], removed: Fraction) -> None:
    """The stated optima are printed, though the gap does not rest on them."""
    for index, side in enumerate(family.sides):
        shares = [each - index * removed * (k == family.removed) for k, each in enumerate(masses)]
        pairs = zip(side.optimum.intercept, shares, strict=True)
        misses = [score - reals.bounds(reals.log(share), 64)[0] for score, share in pairs]
        if not all(map(is_zero, side.optimum.w)) or max(misses) - min(misses) > _NEAR:
            raise NotShown("a stated optimum is clearly beaten")
