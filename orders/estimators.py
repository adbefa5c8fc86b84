"""A released path for `orders.Estimator`."""

from orders.fitting.estimator import Estimator

__all__ = ["Estimator"]
