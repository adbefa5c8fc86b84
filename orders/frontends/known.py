"""The known objective of another library's estimator or pipeline."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from orders.frontends import scikit_learn, skglm_and_celer
from orders.frontends.accounts import (
    SIGNED,
    ZERO_ONE,
    NotModelled,
    accounted,
    free,
    look_up,
    one_of,
)
from orders.frontends.scikit_learn import is_pipeline
from orders.objective import Objective
from orders.support.errors import InputError, shorten
from orders.support.rationals import is_number, rational

# The objective of another library's estimator.
#
# Only exact classes, with settings that are modelled, get one. A classifier's is for two classes,
# labelled -1 and 1, or in scikit-learn also 0 and 1. `classes` is a number above two.

ANY_FITTED = ">=0"  # the range that stands for a parameter until a fit gives its value


def known_objective(
    model: Any,
    name: str,
    tasks: int,
    labels: tuple[str, ...] | None = None,
    classes: int | None = None,
) -> Objective | None:
    try:
        return _read(model, name, tasks, labels, classes)
    except NotModelled:
        return None


def what_is_not_modelled(
    model: Any, tasks: int, labels: tuple[str, ...] | None, classes: int | None
) -> str | None:
    """What leaves a known class without an objective, such as "class_weight='balanced'"."""
    try:
        _read(model, type(model).__name__, tasks, labels, classes)
    except NotModelled as cause:
        return str(cause)
    return None


def known_width(model: Any) -> int | None:
    """The number of columns, where the model's settings allow only one."""
    try:
        claim = skglm_and_celer.claim_of(model)
    except (NotModelled, KeyError, TypeError, ValueError):
        return None
    return claim and claim.width


def _read(
    model: Any, name: str, tasks: int, labels: tuple[str, ...] | None, classes: int | None
) -> Objective | None:
    try:
        coding = ZERO_ONE if labels == ZERO_ONE else SIGNED
        claim = scikit_learn.claim_of(model, coding, classes)
        if claim is None and not classes:
            claim, coding = skglm_and_celer.claim_of(model), SIGNED
        if claim is None:
            return None
        if claim.is_classifier and labels not in (None, coding):
            raise NotModelled("labels other than -1 and 1")
        named = set(re.findall(r"\w+", claim.formula))
        texts = tuple((key, _text(key, v)) for key, v in claim.settings.items() if key in named)
        texts += tuple((key, ANY_FITTED) for key in sorted(named) if key.endswith("_"))
        is_positive = bool(claim.settings.get("positive"))
        allowed = coding if claim.is_classifier else claim.label_range
        return _objective(
            claim.formula,
            name,
            texts,
            is_positive,
            claim.loss,
            allowed,
            tasks,
            claim.group_size,
            classes,
        )
    except (InputError, KeyError, TypeError, ValueError) as error:
        # A value of the wrong kind, or a release without a setting that the formula needs.
        raise NotModelled("these settings") from error


def _text(name: str, value: Any) -> str:
    if not is_number(value):  # such as an alpha a task
        raise NotModelled(f"{name}={shorten(value)}")
    return str(rational(value))


@lru_cache(64)
def _objective(
    formula: str,
    name: str,
    params: tuple[tuple[str, str], ...],
    is_positive: bool,
    loss: str | None,
    labels: tuple[str, ...] | str | None,
    tasks: int,
    group_size: int,
    classes: int | None,
) -> Objective:
    """Parsing takes as long as a ridge audit, and an objective never changes."""
    return Objective(
        formula,
        name=name,
        params=dict(params),
        subject_to=["w >= 0"] if is_positive else None,
        loss=loss,
        labels=labels,
        tasks=tasks,
        group_size=group_size,
        classes=classes,
    )


# A scikit-learn pipeline whose earlier steps each act on one row alone.
#
# Removing a row then removes one row of what the last step is given, and changes no other.

_PIPELINE = free("steps", "memory", "verbose")
_NORMALIZER = {
    "sklearn.preprocessing.Normalizer": {"norm": one_of("l1", "l2", "max"), **free("copy")}
}
_LEARNERS = {
    "preprocessing": """StandardScaler MinMaxScaler MaxAbsScaler RobustScaler QuantileTransformer
        PowerTransformer KBinsDiscretizer SplineTransformer OneHotEncoder OrdinalEncoder
        TargetEncoder""",
    "decomposition": "PCA TruncatedSVD KernelPCA NMF FastICA",
    "feature_selection": "SelectKBest SelectPercentile SelectFromModel VarianceThreshold RFE",
    "feature_extraction.text": "CountVectorizer TfidfVectorizer TfidfTransformer",
    "impute": "SimpleImputer KNNImputer",
    "kernel_approximation": "Nystroem",
}
_LEARNS = {
    f"sklearn.{module}.{name}": True
    for module, names in _LEARNERS.items()
    for name in names.split()
}


class Split(NamedTuple):
    """`normalizers` are the steps that change a row, in order, and `last` is the model."""

    normalizers: tuple[Any, ...]
    last: Any

    @property
    def has_unit_kappa(self) -> bool:
        """‖x‖₂ ≤ ‖x‖₁. A row that is too near 0 to divide by is left as it is, and is shorter."""
        return bool(self.normalizers) and self.normalizers[-1].norm != "max"

    def describe(self) -> str:
        """For the first lines of a report."""
        if not self.normalizers:
            return "the pipeline is its last step, as no other changes a row"
        return _after([each.norm for each in self.normalizers])


def _after(norms: list[str]) -> str:
    steps = " and ".join(f"Normalizer(norm='{norm}')" for norm in norms)
    return f"X holds the rows after {steps}, so kappa = {'√m' if norms[-1] == 'max' else 1}"


def describe_saved_steps(readings: object) -> str:
    """From a saved report's readings, of which only the names of the norms are taken."""
    norms = re.findall(r"Normalizer\(norm=\\?'(l1|l2|max)\\?'\)", str(readings))
    return _after(norms) if norms else "X holds the rows after a pipeline's Normalizer"


def split(model: Any) -> Split | None:
    """None for anything but exactly a `Pipeline`. Raises `NotModelled` for any other step."""
    if not is_pipeline(model):
        return None
    *earlier, last = _steps(model)
    return Split(tuple(_normalizer(step) for step in earlier if not _is_skipped(step)), last)


def _steps(pipeline: Any) -> Iterator[Any]:
    try:
        steps = [step for _, step in accounted(pipeline, _PIPELINE)["steps"]]
    except (TypeError, ValueError):
        steps = []
    if not steps:
        raise NotModelled("these steps")
    for step in steps:
        yield from _steps(step) if is_pipeline(step) else [step]


def _is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _normalizer(step: Any) -> Any:
    """Only the class itself, since a subclass may transform in any way."""
    name = type(step).__name__
    if look_up(_LEARNS, step):
        raise NotModelled(
            f"the step {name}, which learns from the data, so that one row can change every other"
        )
    if (account := look_up(_NORMALIZER, step)) is None:
        raise NotModelled(f"the step {name}, which is not known to act on each row alone")
    accounted(step, account)
    return step
