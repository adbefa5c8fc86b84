"""The objective of another library's estimator.

Only exact classes, with settings that are modelled, get one. A classifier's is for two classes,
labelled -1 and 1.
"""

import re
from functools import lru_cache
from typing import Any

from orders.frontends import scikit_learn, skglm_and_celer
from orders.objective import Objective
from orders.support.errors import InputError
from orders.support.rationals import is_number, rational


def known_objective(
    model: Any, name: str, tasks: int, labels: tuple[str, ...] | None = None
) -> Objective | None:
    try:
        claim = scikit_learn.claim_of(model) or skglm_and_celer.claim_of(model)
        if claim is None or (claim.is_classifier and labels not in (None, ("-1", "1"))):
            return None
        named = set(re.findall(r"\w+", claim.formula)) & claim.settings.keys()
        params = tuple((key, claim.settings[key]) for key in claim.settings if key in named)
        if not all(is_number(value) for _, value in params):
            return None  # such as an alpha a task
        texts = tuple((key, str(rational(value))) for key, value in params)
        is_positive = bool(claim.settings.get("positive"))
        return _objective(
            claim.formula, name, texts, is_positive, claim.loss, claim.is_classifier, tasks
        )
    except (InputError, TypeError):
        return None


@lru_cache(64)
def _objective(
    formula: str,
    name: str,
    params: tuple[tuple[str, str], ...],
    is_positive: bool,
    loss: str | None,
    is_classifier: bool,
    tasks: int,
) -> Objective:
    """Parsing takes as long as a ridge audit, and an objective never changes."""
    return Objective(
        formula,
        name=name,
        params=dict(params),
        subject_to=["w >= 0"] if is_positive else None,
        loss=loss,
        labels=(-1, 1) if is_classifier else None,
        tasks=tasks,
    )
