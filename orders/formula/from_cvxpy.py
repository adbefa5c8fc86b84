"""From cvxpy to formula text, with each constant as a function of n and m."""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from orders.formula.cvxpy_tree import Reading
from orders.formula.floating import candidate_leaves, data_leaves, evaluate
from orders.formula.parameters import Parameter, read_parameters
from orders.formula.parse import Parser
from orders.formula.size_tracing import SIZE, traced
from orders.formula.tree import Node
from orders.support.errors import InputError, UnknownParameter, require, shorten

# How a number depends on n and m, recovered from its values at several sizes.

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
    above = [] if top == "1" else [top]
    above += [_power(name, each) for name, each in powers if each > 0]
    below = [] if bottom == "1" else [bottom]
    below += [_power(name, -each) for name, each in powers if each < 0]
    text = ("-" if number < 0 else "") + ("*".join(above) or "1")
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


# A function that builds a cvxpy problem, to formula text for the ordinary parser.
#
# A problem holds 1/n as a bare number, and mistaking that for a constant turns "stable" into
# "unstable". So the problem is built at several sizes, and every number must fit all of them.
# `size_tracing` then shows that nothing else happens at other sizes.

# Two sizes fix a number's form. The others confirm it: tall, wide, and far from both.
_SIZES = ((5, 3), (7, 4), (3, 8), (12, 6), (41, 37), (6, 503), (1009, 9), (100_003, 3))
_COMPARED_SIZES = 3
# Counterexamples and families are this small, and here a guard such as max(m, 2) shows.
_TINY_SIZES = ((1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (3, 2))
_NOISE = 1e-12
_SIGNS = {"nonneg": ">=0", "pos": ">0", "nonpos": "<=0", "neg": "<0"}
_FINISHED = (
    "A finished cvxpy problem holds 1/n as a bare number, so it cannot say how the objective "
    "changes with the data, and stability depends on that. Give a function build(X, y) that "
    "returns the problem."
)


class NoProblem(InputError):
    """The function does not build a cvxpy problem."""


class Read(NamedTuple):
    formula: str
    subject_to: list[str]
    params: dict[str, str]
    frozen: dict[str, str]  # parameters whose values are among the formula's bare numbers


def read_builder(
    build: Callable[..., Any], given: Mapping[str, Parameter], tasks: int, elsewhere: Set[str]
) -> Read:
    """`elsewhere` are names that the loss or further constraints use."""
    if type(build).__module__.startswith("cvxpy."):
        raise InputError(_FINISHED)
    if not callable(build):
        raise InputError(f"Give a function build(X, y), not {shorten(build)}.")
    cp = require("cvxpy", "data")
    # A size that equals the number of tasks would make two shapes look alike.
    sizes = [(n + 2 * (n == tasks), m + 2 * (m == tasks)) for n, m in _SIZES]
    arguments = _arguments(cp, build, given)
    read = partial(_reading, cp, partial(build, **arguments), tasks)
    first, *later = (read(size, is_later=size != sizes[0]) for size in sizes)
    for reading in later:
        if reading.texts != first.texts:
            raise _another_kind(reading, first)
    tiny = _tiny_readings(read)
    alike = [first, *later, *(each for each in tiny if each.texts == first.texts)]
    numbers = zip(*(each.numbers for each in alike), strict=True)
    slots = [_slot(values, [each.X.shape for each in alike]) for values in numbers]
    formula, *constraints = (_filled(text, slots) for text in first.texts)
    for reading in (*later, *tiny):
        _require_same_parts(reading, first)
    _require_free_to_set(first, given, arguments)
    params = _parameters(first, given, elsewhere | arguments.keys())
    sides = [_filled(text, slots) for text in first.sides]
    compared = [(each, _paired(each.parts, each.parts, slots)) for each in alike[:_COMPARED_SIZES]]
    compared += [(each, _paired(each.terms, first.terms, slots)) for each in tiny]
    for reading, parts in compared:
        _compare(reading, _Texts(formula, sides, parts), params, tasks)
    _require_followed(cp, partial(build, **arguments), tasks)
    return Read(formula, constraints, params, _frozen(first, given, arguments, params))


def _require_followed(cp: Any, build: Callable[..., Any], tasks: int) -> None:
    """The run on stand-ins speaks for the real one only if it builds the same problem."""
    real = _reading(cp, build, tasks, SIZE, is_later=True)
    followed = _problem_in(cp, traced(build, real.X, real.y))
    again = followed and Reading(followed, real.X, real.y)
    if not again or (again.texts, again.numbers) != (real.texts, real.numbers):
        raise InputError(
            "The function uses the sizes in a way that cannot be followed, or builds another "
            "problem each time. Write the objective as a formula."
        )


def _frozen(
    reading: Reading,
    given: Mapping[str, Parameter],
    arguments: Mapping[str, Any],
    params: Mapping[str, str],
) -> dict[str, str]:
    """An argument that went in as a number, and an exponent, left their values and no name."""
    passed = {name: str(given[name]) for name in arguments if given[name].value is not None}
    exponents = params.keys() & reading.in_exponents
    return {name: str(Fraction(params[name])) for name in exponents - passed.keys()} | passed


def _tiny_readings(read: Callable[..., Reading]) -> list[Reading]:
    """A size may give no problem at all: cp.diff needs two features."""
    found = []
    for size in _TINY_SIZES:
        with suppress(InputError), np.errstate(all="ignore"):
            found.append(read(size, is_later=True))
    return found


def _another_kind(reading: Reading, first: Reading) -> InputError:
    return InputError(
        f"The function builds another kind of problem for X of shape {reading.X.shape} than for "
        f"{first.X.shape}. Write it with no loop or test on the sizes."
    )


def _require_same_parts(reading: Reading, first: Reading) -> None:
    if len(reading.texts) != len(first.texts) or len(reading.sides) != len(first.sides):
        raise _another_kind(reading, first)
    if reading.values.keys() != first.values.keys():
        raise _another_kind(reading, first)
    for name, value in first.values.items():
        if value != reading.values[name]:
            raise InputError(
                f"The cvxpy parameter {name} is {value} for X of shape {first.X.shape} and "
                f"{reading.values[name]} for {reading.X.shape}. Keep the sizes out of its value, "
                f"and put them in the problem, as in {name} / X.shape[0]."
            )


def _require_free_to_set(
    reading: Reading, given: Mapping[str, Parameter], arguments: Mapping[str, Any]
) -> None:
    for name in sorted(given.keys() & reading.values.keys()):
        passed = arguments.get(name)
        if passed is None and name in reading.in_exponents:
            raise InputError(f"The cvxpy parameter {name} is an exponent. Set it in the function.")
        if isinstance(passed, int | float) and reading.values[name] not in (None, passed):
            raise InputError(
                f"{name} names both an argument of the function and a cvxpy parameter with "
                "another value. Rename one."
            )


def _arguments(
    cp: Any, build: Callable[..., Any], given: Mapping[str, Parameter]
) -> dict[str, Any]:
    """A value goes to the function as a number, and a range as a cvxpy parameter."""
    found = {}
    for name in list(inspect.signature(build).parameters)[2:]:
        if (each := given.get(name)) is None:
            continue
        if each.value is None:
            found[name] = cp.Parameter(name=name, nonneg=each.low is not None and each.low >= 0)
        else:
            found[name] = (int if each.value.denominator == 1 else float)(each.value)
    return found


def _reading(cp: Any, build: Callable[..., Any], tasks: int, size: Size, is_later: bool) -> Reading:
    X = cp.Parameter(size, name="X")
    y = cp.Parameter((size[0], tasks) if tasks > 1 else (size[0],), name="y")
    refusal = InputError if is_later else NoProblem
    try:
        returned = build(X, y)
    except Exception as error:
        raise refusal(
            f"With cvxpy parameters for X, of shape {size}, and y, the function raised "
            f"{type(error).__name__}: {error}. It must build the problem with cvxpy's functions "
            "alone, take its sizes from X.shape, and not solve it."
        ) from error
    if (problem := _problem_in(cp, returned)) is None:
        raise refusal(f"The function returned {shorten(returned)}. Return the cp.Problem.")
    return Reading(problem, X, y)


def _problem_in(cp: Any, returned: Any) -> Any:
    for each in returned if isinstance(returned, tuple) else [returned]:
        if isinstance(each, cp.Minimize | cp.Maximize):
            return cp.Problem(each)
        if isinstance(each, cp.Problem):
            return each
    return None


def _slot(values: tuple[float, ...], sizes: list[Size]) -> str:
    if (text := recovered(values, sizes)) is not None:
        return text
    other = next(index for index, value in enumerate(values) if value != values[0])
    raise InputError(
        f"A number in the problem is {values[0]:.6g} for X of shape {sizes[0]} and "
        f"{values[other]:.6g} for {sizes[other]}, and over all the sizes tried it is no product of "
        "powers of n, m and their logs. Write the objective as a formula instead."
    )


def _filled(text: str, slots: list[str]) -> str:
    def slot(place: re.Match[str]) -> str:
        found, before = slots[int(place[1])], text[: place.start()]
        is_plain = re.fullmatch(r"[\w.]+|\w*\([^()]+\)", found)
        is_factor = not found.startswith("-") and not before.endswith(("/", "*", "@"))
        is_base = text[place.end() :].startswith(("**", ".T"))
        return found if is_plain or (is_factor and not is_base) else f"({found})"

    return re.sub(r"\{(\d+)\}", slot, text)


def _parameters(reading: Reading, given: Mapping[str, Parameter], used: Set[str]) -> dict[str, str]:
    """One that was not given keeps its value, or else ranges over all that it declares."""
    for name in sorted(given.keys() - reading.parameters.keys() - used):
        raise UnknownParameter(f"The function has no argument or cvxpy parameter {name}.", name)
    found = {}
    for name, parameter in reading.parameters.items():
        if name in given:
            found[name] = str(given[name])
        elif reading.values[name] is not None:
            found[name] = repr(reading.values[name])
        else:
            found[name] = _declared_range(name, parameter)
    return found


def _declared_range(name: str, parameter: Any) -> str:
    limits = []
    for key, value in parameter.attributes.items():
        if value is None or value is False:
            continue
        if key in _SIGNS:
            limits.append(name + _SIGNS[key])
        elif key == "bounds" and all(isinstance(end, np.ndarray | int | float) for end in value):
            ends = zip((">=", "<="), (float(np.ravel(end)[0]) for end in value), strict=True)
            limits += [f"{name}{relation}{end!r}" for relation, end in ends if np.isfinite(end)]
        else:
            raise InputError(f"The cvxpy parameter {name} has {key}=. Give it a value or a range.")
    if not limits:
        raise InputError(f"The cvxpy parameter {name} has no value or sign. Give it one.")
    return str(read_parameters(limits)[name])


class _Texts(NamedTuple):
    """The formula, each constraint's left side less its right, and parts with their originals."""

    formula: str
    sides: list[str]
    parts: list[tuple[Any, str]]


def _paired(
    here: list[tuple[Any, str]], first: list[tuple[Any, str]], slots: list[str]
) -> list[tuple[Any, str]]:
    """Subexpressions at one size, each with the part of the formula that stands for it."""
    if len(here) != len(first):  # a term may be left out at a size where it is empty
        return []
    return [(part, _filled(text, slots)) for (part, _), (_, text) in zip(here, first, strict=True)]


def _compare(reading: Reading, texts: _Texts, params: dict[str, str], tasks: int) -> None:
    """The text must have cvxpy's values, which catches any broadcast that was read wrongly."""
    random = np.random.default_rng(0)
    values = {name: each.examples()[0] for name, each in read_parameters(params).items()}
    measures = list(_measures(reading, texts, Parser(read_parameters(values), tasks)))
    # Some functions are defined for positive weights only, and a lone weight needs both signs.
    for ends in ((-1, 1), (0, 1), (0, 1), (-1, 0)):
        leaves, value = _sampled(reading, values, partial(random.uniform, *ends), tasks)
        for tree, expression, measure, noise in measures:
            with np.errstate(all="ignore"):
                expected = float(measure(value(expression)))
            found = float(evaluate(tree, leaves).item())
            is_inside = np.isfinite(expected) and np.isfinite(found)
            if is_inside and not np.isclose(found, expected, rtol=1e-9, atol=noise):
                what = "values or constraints" if texts.sides else "values"
                raise InputError(
                    f"The problem was read as {shorten(texts.formula, 200)}, but for X of shape "
                    f"{reading.X.shape} its {what} are not "
                    "cvxpy's. Avoid reshaping, broadcasting and tests on the sizes, or write the "
                    "objective as a formula."
                )


def _measures(
    reading: Reading, texts: _Texts, parser: Parser
) -> Iterator[tuple[Node, Any, Callable[[Any], Any], float]]:
    """A tree, the expression and the function of it that it must equal, and the error allowed."""
    cost = reading.problem.objective.expr
    yield parser.scalar(texts.formula), cost, lambda x: reading.sign * np.sum(x), _NOISE
    for side, constraint in zip(texts.sides, reading.problem.constraints, strict=True):
        squares = parser.scalar(f"sum_squares({side})")
        yield squares, constraint.expr, lambda x: np.sum(np.square(x)), _NOISE
    # In a total, a small term hides in the rounding of the others. So each part is compared on
    # its own scale, except for the rounding where a tiny size makes a term cancel to 0.
    noise = np.finfo(float).eps * 8 * (min(reading.X.shape) <= 2)
    for part, text in texts.parts:
        with suppress(InputError):  # X.T@X is read only as a factor of a longer product
            yield parser.scalar(f"mean(2*abs({text}) + ({text}))"), part, _signed_size, noise


def _signed_size(values: Any) -> Any:
    """It tells a value from its negation, and no entries cancel."""
    return np.mean(2 * np.abs(values) + values)


def _sampled(
    reading: Reading, values: Mapping[str, Fraction], draw: Callable[..., Any], tasks: int
) -> tuple[Any, Callable[[Any], Any]]:
    """Random data and weights, and a function that gives an expression's value there."""
    leaves = [reading.X, reading.y, *reading.problem.variables()]
    chosen = {id(each): draw(size=each.shape) for each in leaves}
    chosen |= {
        id(each): np.full(each.shape, float(values[name]))
        for name, each in reading.parameters.items()
    }

    def value(expression: Any) -> Any:
        # Setting `.value` would change objects that the user's function may share.
        if not expression.args:
            return chosen.get(id(expression), expression.value)
        if type(expression).__name__ == "sum_largest" and expression.k >= expression.args[0].size:
            return np.sum(value(expression.args[0]))  # cvxpy 1.7 raises here.
        if (threshold := getattr(expression, "M", None)) is not None and threshold.parameters():
            expression = type(expression)(*expression.args, np.asarray(value(threshold)).item())
        return expression.numeric([np.asarray(value(each)) for each in expression.args])

    offset = reading.intercept_sign * chosen.get(id(reading.intercept), np.zeros(tasks))
    data = data_leaves(chosen[id(reading.X)], chosen[id(reading.y)].reshape(-1, tasks))
    candidate = candidate_leaves(chosen[id(reading.weights)].reshape(-1, tasks), np.ravel(offset))
    return {**data, **candidate}, value
