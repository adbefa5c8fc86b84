"""The objective of another library's estimator.

Only exact classes, with settings that are modelled, get one. A classifier's is for two classes,
labelled -1 and 1.
"""

from typing import Any

from orders.frontends import scikit_learn, skglm_and_celer
from orders.objective import Objective
from orders.support.errors import InputError
from orders.support.rationals import is_number


def known_objective(
    model: Any, name: str, tasks: int, labels: tuple[str, ...] | None = None
) -> Objective | None:
    try:
        claim = scikit_learn.claim_of(model) or skglm_and_celer.claim_of(model)
        if claim is None or (claim.is_classifier and labels not in (None, ("-1", "1"))):
            return None
        return Objective(
            claim.formula,
            name=name,
            params={key: value for key, value in claim.settings.items() if is_number(value)},
            subject_to=["w >= 0"] if claim.settings.get("positive") else None,
            loss=claim.loss,
            labels=(-1, 1) if claim.is_classifier else None,
            tasks=tasks,
        )
    except (InputError, TypeError):  # A setting that is no plain number, such as an alpha a task.
        return None
