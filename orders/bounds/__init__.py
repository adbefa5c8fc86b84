"""Uniform stability bounds: certified algorithms, and an attack on any claimed βₙ."""

from typing import TYPE_CHECKING

from orders.support.lazy import lazy_exports

if TYPE_CHECKING:
    from orders.bounds.algorithms import (
        ElasticNet,
        LeastSquares,
        LpRegularisation,
        MaximumEntropy,
        RelativeEntropy,
        ShrunkMean,
        SoftMarginSVM,
        Subbagging,
        SVMRegression,
    )
    from orders.bounds.attack import assert_bound, attack_bound
    from orders.bounds.generalisation import generalisation_bound
    from orders.bounds.spaces import SampleSpace

__all__ = [
    "ElasticNet",
    "LeastSquares",
    "LpRegularisation",
    "MaximumEntropy",
    "RelativeEntropy",
    "SVMRegression",
    "SampleSpace",
    "ShrunkMean",
    "SoftMarginSVM",
    "Subbagging",
    "assert_bound",
    "attack_bound",
    "generalisation_bound",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "ElasticNet": "orders.bounds.algorithms",
        "LeastSquares": "orders.bounds.algorithms",
        "LpRegularisation": "orders.bounds.algorithms",
        "MaximumEntropy": "orders.bounds.algorithms",
        "RelativeEntropy": "orders.bounds.algorithms",
        "SVMRegression": "orders.bounds.algorithms",
        "SampleSpace": "orders.bounds.spaces",
        "ShrunkMean": "orders.bounds.algorithms",
        "SoftMarginSVM": "orders.bounds.algorithms",
        "Subbagging": "orders.bounds.algorithms",
        "assert_bound": "orders.bounds.attack",
        "attack_bound": "orders.bounds.attack",
        "generalisation_bound": "orders.bounds.generalisation",
    },
)
