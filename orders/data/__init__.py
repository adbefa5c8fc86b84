"""The user's tables: files, data frames and arrays."""

from typing import TYPE_CHECKING

from orders.support.lazy import lazy_exports

if TYPE_CHECKING:
    from orders.data.dataset import Dataset
    from orders.data.loader import load_data

__all__ = ["Dataset", "load_data"]

__getattr__ = lazy_exports(
    __name__, {"Dataset": "orders.data.dataset", "load_data": "orders.data.loader"}
)
