"""A scikit-learn pipeline whose earlier steps each act on one row alone.

Removing a row then removes one row of what the last step is given, and changes no other.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from orders.frontends.accounts import NotModelled, accounted, free, one_of
from orders.frontends.formulas import look_up
from orders.frontends.scikit_learn import is_pipeline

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
