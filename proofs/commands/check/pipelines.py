"""The stability of a pipeline, which is that of its last step on the rows that reach it."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from orders.fitting.estimator import Estimator, last_step, linked, objective_of, with_steps_noted
from orders.frontends.known import Split, split
from orders.frontends.scikit_learn import link_of
from orders.objective import Objective
from orders.support.errors import InputError, option
from proofs.stability.answer import STABILITY, Stability
from proofs.stability.scope import Scope
from proofs.stability.values import Values


class Subject(NamedTuple):
    """What a report is about. `steps` are a pipeline's, if they change the objective's rows."""

    estimator: Estimator | None
    objective: Objective | None
    asked: list[str]
    steps: Split | None = None

    def scope(self, given: Scope) -> Scope:
        """A family shows nothing unless its rows come through the steps as they are."""
        return replace(given, unit_rows=self.steps is not None)

    def values(self, given: Values | None) -> Values | None:
        if given is None or self.steps is None:
            return given
        if given.by_name.get("kappa", 1) < 1:
            raise InputError("Normalizer can give a row of norm 1, so kappa cannot be less.")
        if not self.steps.has_unit_kappa:
            if "kappa" in given.by_name and given.by_name["kappa"] ** 2 < given.by_name.get("m", 1):
                raise InputError(
                    "Normalizer(norm='max') can give a row of norm √m, so kappa cannot be less."
                )
            return given
        return given._replace(by_name={"kappa": Fraction(1), **given.by_name})

    def verdict(self, found: Stability | None) -> Stability | None:
        """Without the lower bound, whose rows the steps may change."""
        if found is None or self.steps is None:
            return found
        return replace(found, lower=None, at=found.at and {**found.at, "lower": None})


def behind_any_steps(given: Subject, is_irf_named: bool) -> Subject:
    """For a pipeline, IRF is left out, since a report's conditions are those of its objective."""
    whole = given.estimator
    last = last_step(whole) if whole and STABILITY in given.asked else None
    if whole is None or last is None:
        return given
    if is_irf_named and "irf" in given.asked:
        raise InputError(
            "A pipeline's stability is proved, and its IRF is searched for in its fits. Ask for "
            f"each in a check of its own, with {option('--only', 'only=')}."
        )
    steps, link = split(whole.model), link_of(last.model)
    assert steps and link
    return Subject(
        with_steps_noted(linked(whole, link)),
        objective_of(linked(last, link)),
        [name for name in given.asked if name != "irf"],
        steps if steps.normalizers else None,
    )
