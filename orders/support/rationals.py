"""Numbers as users write them: exact ones, where 0.1 is 1/10, and seeds and counts."""

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction

from orders.support.errors import InputError, shorten

# Exact numbers as users write them: 0.1 is 1/10.

MOST_DIGITS = 100
DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"([-+]?{DECIMAL})(?:\s*/\s*({DECIMAL}))?")
_TOO_LONG = f"A number may have at most {MOST_DIGITS} digits. Use a shorter one."


def rational(value: object) -> Fraction:
    """Read an integer, a fraction, a float as it prints, or text such as "-3/2"."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        numerator, denominator = int(value.numerator), int(value.denominator)
        if max(abs(numerator), denominator) >= 10**MOST_DIGITS:
            raise InputError(_TOO_LONG)
        return Fraction(numerator, denominator)
    match = _NUMBER.fullmatch(str(value).strip())
    if not match:
        raise InputError(f"{shorten(value)} is not a number. Write one like 2, -0.5 or 1/3.")
    divisor = _decimal(match[2] or "1")
    if divisor == 0:
        raise InputError(f"{shorten(value)} divides by zero. Write a finite number.")
    return rational(_decimal(match[1]) / divisor)


def _decimal(text: str) -> Fraction:
    # Measured as text first: building 1e999999999 would never finish.
    mantissa, _, exponent = text.lower().partition("e")
    digits = sum(character.isdigit() for character in mantissa)
    if digits > MOST_DIGITS or len(exponent) > 5 or abs(int(exponent or 0)) > 2 * MOST_DIGITS:
        raise InputError(_TOO_LONG)
    return Fraction(Decimal(text))


def rationals(values: object, what: str) -> tuple[Fraction, ...]:
    """Read a non-empty set of numbers, given as "0,1,2" or as a collection, in rising order."""
    if isinstance(values, str):
        values = values.split(",") if values.strip() else []
    if not hasattr(values, "__iter__"):
        raise InputError(f"Give the {what} as a list of numbers, such as -1,1.")
    found = tuple(sorted({rational(value) for value in values}))
    if not found:
        raise InputError(f"The set of {what} is empty. Give at least one number, such as 0,1.")
    return found


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def positive(value: object, name: str, *, or_zero: bool = False) -> Fraction:
    number = rational(value)
    if number < 0 or (number == 0 and not or_zero):
        raise InputError(f"{name} must be {'at least' if or_zero else 'above'} 0, not {number}.")
    return number


def whole(value: object, name: str, least: int, most: int) -> int:
    number = rational(value)
    if number.denominator != 1 or not least <= number <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {number}.")
    return int(number)


# The checks of the options that every function shares.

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
