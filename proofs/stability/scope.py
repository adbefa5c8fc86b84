"""What a verdict is about beyond the objective: the algorithm, the data, and values for a bound."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

from orders.formula.syntax import NAME, Source, names_called, names_in
from orders.support.errors import InputError, option, shorten
from orders.support.rationals import DECIMAL, rational

# Which algorithm and which data a verdict is about, beyond the objective.

GRADIENT, SGD = "gradient", "sgd"
FORMULAS = ("min_eigenvalue", "steps", "step_size", "suboptimality", "gradient_norm")
TOLERANCES = ("suboptimality", "gradient_norm")
_MOST_ROWS = 10**9
_VALUE_NAME = re.compile(rf"{DECIMAL}|({NAME})(\s*\()?")
# What people call the number of the current step
_COUNTER = re.compile(
    r"(?i:(cur\w*_)?(it(e?r\w*)?|epoch|step|round|time)(_?(num\w*|idx|index|count))?)|[tkis]_?"
)
_PLAINLY_WHOLE = re.compile(rf"[\dn+*()\s]+|{NAME}|ceil(ing)?\([^()]*(\([^()]*\)[^()]*)*\)")


def flag(name: str) -> str:
    return option(f"--{name.replace('_', '-')}", name)


@dataclass(frozen=True)
class Scope:
    """The default is an exact optimum on all data, and one row. The texts are formulas in n."""

    rows: int = 1
    min_eigenvalue: str | None = None
    steps: str | None = None
    step_size: str | None = None
    method: str | None = None
    suboptimality: str | None = None
    gradient_norm: str | None = None
    schedule: bool = False  # whether t in the step size is the number of the step, from 1
    unit_rows: bool = False  # whether a family must pass through a pipeline's Normalizer

    def __post_init__(self) -> None:
        if type(self.rows) is not int or not 1 <= self.rows <= _MOST_ROWS:
            raise InputError(
                f"{flag('rows')} is how many rows change: give a whole number from 1 to "
                f"{_MOST_ROWS:,}, not {shorten(self.rows)}."
            )
        if (self.steps is None) != (self.step_size is None):
            raise InputError(f"{flag('steps')} and {flag('step_size')} go together. Give both.")
        if self.method is not None and self.steps is None:
            raise InputError(f"{flag('method')} needs {flag('steps')} and {flag('step_size')}.")
        if self.method not in (None, GRADIENT, SGD):
            raise InputError(
                f"The method is {GRADIENT} or {SGD}, not {shorten(self.method)}. No rule covers "
                "momentum or a line search."
            )
        others = (text for name, text in self.formulas.items() if name != "step_size")
        if self.schedule and (self.steps is None or any("t" in names_in(each) for each in others)):
            raise InputError(
                f"t is the number of the step, so only {flag('step_size')} may have it."
            )
        ways = [flag(name) for name in ("steps", *TOLERANCES) if getattr(self, name) is not None]
        if len(ways) > 1:
            raise InputError(f"{ways[0]} and {ways[1]} are two ways to stop. Keep one.")

    @property
    def is_inexact(self) -> bool:
        """Whether the output is any point that is near enough to an optimum."""
        return self.suboptimality is not None or self.gradient_norm is not None

    @property
    def is_plain(self) -> bool:
        """Whether the verdict is about the objective's exact optima on all data."""
        return not self.formulas

    @property
    def formulas(self) -> dict[str, str]:
        return {name: text for name in FORMULAS if (text := getattr(self, name)) is not None}

    @property
    def new_names(self) -> list[str]:
        """Those in the formulas that stand for any positive constant."""
        found = (each for text in self.formulas.values() for each in _VALUE_NAME.finditer(text))
        names = (each[1] for each in found if each[1] and not each[2])
        return [name for name in dict.fromkeys(names) if name not in ("n", "kappa", self.counter)]

    @property
    def counter(self) -> str | None:
        return "t" if self.schedule else None

    @property
    def floor_of_a_family(self) -> Fraction | None:
        """0 for no floor, 1/2 for a name, as any constant will do, and None for a formula."""
        if self.min_eigenvalue is None:
            return Fraction(0)
        if self.min_eigenvalue in self.new_names:
            return Fraction(1, 2)
        with suppress(InputError):
            return rational(self.min_eigenvalue)
        return None

    @property
    def steps_in_words(self) -> str:
        counted = ", where t counts them from 1" if self.schedule else ""
        return f"{self.steps} steps of size {self.step_size} from 0{counted}"

    def describe(self) -> list[tuple[str, str]]:
        """For the first lines of a report."""
        rows = []
        if self.steps is not None:
            on = "one row's loss, drawn with replacement" if self.method == SGD else "all the rows"
            each = f"Each is a gradient step on {on}, and then a proximal step."
            rows.append(("Stopped", f"after {self.steps_in_words}. {each}"))
        if self.suboptimality is not None:
            rows.append(("Stopped", f"anywhere within {self.suboptimality} of the least value"))
        if self.gradient_norm is not None:
            rows.append(("Stopped", f"anywhere with a subgradient of norm ≤ {self.gradient_norm}"))
        if self.min_eigenvalue is not None:
            rows.append(("On data", f"whose XᵀX/n has no eigenvalue below {self.min_eigenvalue}"))
        return rows

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not False}


def scope_of(**given: Any) -> Scope:
    """From a user's arguments. A formula for the number of steps is rounded up."""
    scope = _as_given(given)
    if scope.steps is None or scope.step_size is None:
        return scope
    _refuse_other_counters(scope.step_size, scope.steps)
    scope = replace(scope, schedule="t" in names_in(scope.step_size))
    assert scope.steps is not None
    if not names_in(scope.steps) and not names_called(scope.steps):
        return scope  # A number that is not whole is refused.
    if _PLAINLY_WHOLE.fullmatch(scope.steps):
        return scope
    Source(scope.steps, "steps")  # A stray bracket must not reach past the formula.
    return replace(scope, steps=f"ceil({scope.steps})")


def _refuse_other_counters(step_size: str, steps: str) -> None:
    for name in filter(_COUNTER.fullmatch, names_in(step_size)):
        if name not in ("t", step_size, *names_in(steps)):
            raise InputError(
                f"The step size {shorten(step_size)} seems to change with the step {name}. For a "
                "schedule, call the step t, which counts from 1. For a constant, use another name, "
                "such as eta."
            )


def _as_given(given: dict[str, Any]) -> Scope:
    """A formula may be given as a number."""
    for name in FORMULAS:
        if (value := given.get(name)) is not None:
            given[name] = value.strip() if isinstance(value, str) else str(rational(value))
    if isinstance(rows := given.get("rows"), Integral) and not isinstance(rows, bool):
        given["rows"] = int(rows)
    return Scope(**given)


def read_scope(saved: Mapping[str, Any]) -> Scope:
    """From a saved report, or from the options of one of its alternatives."""
    return _as_given({each.name: saved[each.name] for each in fields(Scope) if each.name in saved})


# The numbers at which a user wants the bounds.

_CONFIDENCE = Fraction(95, 100)


class Values(NamedTuple):
    by_name: Mapping[str, Fraction]
    confidence: Fraction

    def to_json(self) -> dict[str, Any]:
        exact = {name: str(value) for name, value in self.by_name.items()}
        return {"at": exact, "confidence": str(self.confidence)}


def how_to_give(names: Iterable[str]) -> str:
    names = list(names)
    pairs = ", ".join(f'"{name}": ...' for name in names)
    return option(" ".join(f"--at {name}=..." for name in names), f"at={{{pairs}}}")


def read_values(at: Any, confidence: Any) -> Values | None:
    """From {"n": 1000} or ["n=1000"]."""
    if at is None or (isinstance(at, Mapping | list | tuple) and not at):
        if confidence is not None:
            raise InputError(f"A confidence is for numbers. Give them with {how_to_give(['n'])}.")
        return None
    found: dict[str, Fraction] = {}
    for name, text in _pairs(at):
        try:
            value = rational(text)
        except InputError as error:
            raise InputError(f"In the value of {name}: {error}") from None
        if found.setdefault(name, value) != value:
            raise InputError(f"{name} is given two different values. Keep one.")
    level = _CONFIDENCE if confidence is None else rational(confidence)
    if not 0 < level < 1:
        raise InputError(
            f"The confidence must lie between 0 and 1, such as 0.95, not {confidence}."
        )
    return Values(found, level)


def _pairs(at: Any) -> list[tuple[str, Any]]:
    if isinstance(at, Mapping):
        return [(str(name), value) for name, value in at.items()]
    if not isinstance(at, Iterable):
        raise InputError(f"Give the values by name, as in {how_to_give(['n'])}.")
    pairs = []
    for statement in [at] if isinstance(at, str) else at:
        name, _, value = (part.strip() for part in str(statement).partition("="))
        if not name or not value:
            raise InputError(f"Cannot read the value {shorten(statement)}. Write n=1000.")
        pairs.append((name, value))
    return pairs
