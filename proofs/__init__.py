"""What a solver establishes. Each command of `nofreelunch` has a function here."""

from orders.lazy import lazy_exports

__getattr__ = lazy_exports(__name__, {})
