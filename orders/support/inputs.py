"""The checks of the options that every function shares."""

import numbers

from orders.support.errors import InputError, shorten

_MOST_CASES = 10**7


def read_seed(seed: object) -> int:
    if not isinstance(seed, numbers.Integral):
        raise InputError(f"The seed must be a whole number, not {shorten(seed)}.")
    return int(seed)


def read_cases(count: object) -> int:
    """How many examples a search may draw."""
    if not isinstance(count, numbers.Integral) or not 1 <= int(count) <= _MOST_CASES:
        raise InputError(
            f"The number of examples must be at least 1, and at most {_MOST_CASES:,}, "
            f"not {shorten(count)}."
        )
    return int(count)
