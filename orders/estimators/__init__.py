"""Adapters for real solvers, and what can be seen of them by running them."""

from orders.estimators.estimator import Estimator

__all__ = ["Estimator"]
