"""A released path for the reader of data."""

from orders.data.dataset import Dataset
from orders.data.loading import is_path, load_data

__all__ = ["Dataset", "is_path", "load_data"]
