"""Uniform stability bounds: certified algorithms, and an attack on any claimed βₙ."""

from typing import TYPE_CHECKING

from orders.support.lazy import lazy_exports

if TYPE_CHECKING:
    from orders.bounds.attack import assert_bound, attack_bound
    from orders.bounds.generalisation import generalisation_bound
    from orders.bounds.nonquadratic import LpRegularisation, MaximumEntropy, RelativeEntropy
    from orders.bounds.quadratic import ElasticNet, LeastSquares, SoftMarginSVM, SVMRegression
    from orders.bounds.spaces import SampleSpace
    from orders.bounds.subbagging import ShrunkMean, Subbagging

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
        "ElasticNet": "orders.bounds.quadratic",
        "LeastSquares": "orders.bounds.quadratic",
        "LpRegularisation": "orders.bounds.nonquadratic",
        "MaximumEntropy": "orders.bounds.nonquadratic",
        "RelativeEntropy": "orders.bounds.nonquadratic",
        "SVMRegression": "orders.bounds.quadratic",
        "SampleSpace": "orders.bounds.spaces",
        "ShrunkMean": "orders.bounds.subbagging",
        "SoftMarginSVM": "orders.bounds.quadratic",
        "Subbagging": "orders.bounds.subbagging",
        "assert_bound": "orders.bounds.attack",
        "attack_bound": "orders.bounds.attack",
        "generalisation_bound": "orders.bounds.generalisation",
    },
)
