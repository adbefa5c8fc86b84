"""How a number depends on n and m, recovered from its values at several sizes."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product

Size = tuple[int, int]
Powers = tuple[tuple[str, Fraction], ...]

_FACTORS: dict[str, Callable[[int, int], float]] = {
    "n": lambda n, m: n,
    "m": lambda n, m: m,
    "log(m)": lambda n, m: math.log(m),
    "log(n)": lambda n, m: math.log(n),
    "log(2*m)": lambda n, m: math.log(2 * m),
    "(n - 1)": lambda n, m: n - 1,
    "(n + 1)": lambda n, m: n + 1,
    "(m - 1)": lambda n, m: m - 1,
    "(m + 1)": lambda n, m: m + 1,
}
_EXPONENTS = [Fraction(each) for each in ("1", "1/2", "2", "3/2", "1/3", "2/3", "1/4", "3/4", "3")]
_ROUNDING = 1e-14


def recovered(values: Sequence[float], sizes: Sequence[Size]) -> str | None:
    """A number times powers of up to three of n, m and their logs, which fits every size.

    The first size must make no factor 0.
    """
    if len(set(values)) == 1:
        return _written(values[0], ())
    for powers in _shapes():
        factors = (_product(powers, size) for size in sizes)
        number = values[0] / next(factors)
        pairs = zip(values[1:], factors, strict=True)
        if all(math.isclose(value, number * each, rel_tol=_ROUNDING) for value, each in pairs):
            return _written(number, powers)
    return None


def _product(powers: Powers, size: Size) -> float:
    try:
        return math.prod(_FACTORS[name](*size) ** float(power) for name, power in powers)
    except ZeroDivisionError:  # as 1/log(m) with one feature
        return math.nan


@cache
def _shapes() -> list[Powers]:
    def with_factors(count: int) -> Iterator[Powers]:
        sizes = _EXPONENTS if count < 3 else _EXPONENTS[:2]
        for names in combinations(_FACTORS, count):
            for powers in product([*sizes, *(-each for each in sizes)], repeat=count):
                yield tuple(zip(names, powers, strict=True))

    return [shape for count in range(4) for shape in with_factors(count)]


def _written(number: float, powers: Powers) -> str:
    top, bottom = _fraction(abs(number), is_exact=not powers)
    above = [top] * (top != "1") + [_power(name, each) for name, each in powers if each > 0]
    below = [bottom] * (bottom != "1") + [_power(name, -each) for name, each in powers if each < 0]
    text = "-" * (number < 0) + ("*".join(above) or "1")
    return (
        text
        if not below
        else f"{text}/{below[0]}"
        if len(below) == 1
        else f"{text}/({'*'.join(below)})"
    )


def _power(name: str, exponent: Fraction) -> str:
    if exponent == Fraction(1, 2):
        return f"sqrt{name}" if name.startswith("(") else f"sqrt({name})"
    return (
        name if exponent == 1 else f"{name}**{exponent if exponent % 1 == 0 else f'({exponent})'}"
    )


def _fraction(number: float, is_exact: bool) -> tuple[str, str]:
    """The simplest numerator and denominator that the float could be the rounding of."""
    short = f"{number:.10g}"
    if math.isclose(float(short), number, rel_tol=_ROUNDING):
        return short, "1"
    for form, value in (("{}", number), ("sqrt({})", number * number)):
        near = Fraction(value).limit_denominator(1000)
        if value < 1000 and math.isclose(near, value, rel_tol=_ROUNDING):
            top, bottom = (form.format(x) if x != 1 else "1" for x in near.as_integer_ratio())
            return top, bottom
    return repr(number) if is_exact else f"{number:.15g}", "1"
