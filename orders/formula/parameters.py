"""Parameters: one exact value, or a range such as 0 < tau < 1."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from orders.formula.syntax import NAME
from orders.support.errors import InputError, shorten
from orders.support.rationals import rational

_INDEX = re.compile(r"(?<=\w)\s*\[\s*j\s*\]")
_LISTED = re.compile(rf"\s*({NAME})\s*=\s*\[(.*)\]\s*")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "==": "=="}


@dataclass(frozen=True)
class Parameter:
    """An interval. An end that is None is infinite.

    With `is_per_feature` it is a vector, each entry in the interval. `entries` is one such vector,
    whose last entry also serves any further features.
    """

    name: str
    low: Fraction | None = None
    high: Fraction | None = None
    excludes_low: bool = False
    excludes_high: bool = False
    is_per_feature: bool = False
    entries: tuple[Fraction, ...] = ()

    @property
    def is_range(self) -> bool:
        return self.value is None and not self.entries

    @property
    def value(self) -> Fraction | None:
        """The only value, or None for a range."""
        return self.low if self.low == self.high else None

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, tuple):
            return self.is_per_feature and all(entry in self for entry in value)
        above = (
            self.low is None or value > self.low or (value == self.low and not self.excludes_low)
        )
        below = (
            self.high is None
            or value < self.high
            or (value == self.high and not self.excludes_high)
        )
        return above and below

    def __str__(self) -> str:
        if self.entries:
            return f"[{', '.join(map(str, self.entries))}]"
        if self.value is not None:
            return str(self.value)
        name = f"{self.name}[j]" if self.is_per_feature else self.name
        if self.high is None:
            return f"{name}{'>' if self.excludes_low else '>='}{self.low}"
        start = "" if self.low is None else f"{self.low}{'<' if self.excludes_low else '<='}"
        return f"{start}{name}{'<' if self.excludes_high else '<='}{self.high}"

    def examples(self) -> list[Fraction]:
        """Values from the range, simplest first, with some near each end."""
        return list(self._examples)

    @cached_property
    def _examples(self) -> list[Fraction]:
        steps = [
            Fraction(step) for step in ("1", "2", "1/2", "0", "3", "10", "1/10", "100", "1/100")
        ]
        values = [*steps, *(-step for step in steps)]
        if self.low is not None and self.high is not None:
            shares = [step for step in steps if step <= 1]
            values += [self.low + (self.high - self.low) * share for share in shares]
            values += [self.high - (self.high - self.low) * share for share in shares]
        elif self.low is not None:
            values += [self.low + step for step in steps]
        elif self.high is not None:
            values += [self.high - step for step in steps]
        return [value for value in dict.fromkeys(values) if value in self]

    def describe(self) -> str:
        return str(self) if self.is_range else f"{self.name}={self}"


def read_parameters(given: Mapping[str, object] | Iterable[str] | None) -> dict[str, Parameter]:
    """Read {"lam": "1/2", "tau": "0<tau<1", "mu": ">0"} or ["lam=1/2", "0<tau<1"].

    For one number a feature: "v[j]>0", or the numbers themselves as "v=[1, 2]".
    """
    if isinstance(given, Mapping):
        statements = [_statement(name, value) for name, value in given.items()]
    elif isinstance(given, str):
        statements = [given]
    elif given is None or isinstance(given, Iterable):
        statements = list(given or ())
    else:
        raise InputError("Give the parameters as a dictionary, such as {'lam': '1/2'}.")
    limits: dict[str, list[tuple[str, Fraction]]] = {}
    vectors, entries = set(), {}
    for statement in statements:
        plain, count = _INDEX.subn("", str(statement))
        if listed := _LISTED.fullmatch(plain):
            entries[listed[1]] = tuple(map(rational, listed[2].split(",")))
            continue
        name, found = _limits(plain)
        limits.setdefault(name, []).extend(found)
        vectors |= {name} if count else set()
    for name in sorted(entries.keys() & limits.keys()):
        raise InputError(f"{name} has both a list of numbers and a value or a range. Keep one.")
    parameters = {name: _interval(name, found) for name, found in limits.items()}
    for name in vectors:
        value = parameters[name].value
        parameters[name] = replace(parameters[name], is_per_feature=True)
        entries |= {} if value is None else {name: (value,)}
    return parameters | {
        k: Parameter(k, is_per_feature=True, entries=v) for k, v in entries.items()
    }


def read_label_range(labels: object) -> Parameter | None:
    """Such as "y>=0". None for anything that is no range, such as a list."""
    if not isinstance(labels, str) or not re.search("[<>]", labels):
        return None
    name, limits = _limits(labels) if re.search(r"\by\b", labels) else ("", [])
    if name != "y" or (allowed := _interval(name, limits)).value is not None:
        raise InputError(
            f'Cannot read the labels {shorten(labels)}. Write "y>=0", "0<=y<=1" or 0,1.'
        )
    return allowed


def _statement(name: str, value: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(NAME, _INDEX.sub("", name)):
        raise InputError(f"{shorten(name)} cannot name a parameter. Use letters, digits and _.")
    if not isinstance(value, str) and isinstance(value, Iterable) and getattr(value, "ndim", True):
        value = f"[{', '.join(str(rational(entry)) for entry in value)}]"
    if isinstance(value, str) and value.lstrip().startswith("["):
        return f"{name}={value}"
    if not isinstance(value, str) or not re.search("[<>=]", value):
        return f"{name}={rational(value)}"
    statement = name + value if value.lstrip()[0] in "<>=" else value
    if _limits(_INDEX.sub("", statement))[0] != _INDEX.sub("", name):
        raise InputError(f"The range {shorten(value)} does not mention {name}. Write {name}>0.")
    return statement


def _limits(statement: str) -> tuple[str, list[tuple[str, Fraction]]]:
    """The name, and each (relation, number) that it must stand in."""
    pieces = [piece.strip() for piece in re.split("([<>=]=?)", str(statement))]
    names = [index for index, piece in enumerate(pieces) if re.fullmatch(NAME, piece)]
    if len(pieces) == 3 and names == [0, 2]:
        rational(pieces[2])
    if len(names) != 1 or (len(pieces), names[0]) not in ((3, 0), (3, 2), (5, 2)):
        raise InputError(
            f"Cannot read the parameter {shorten(statement)}. Write lam=1/2, lam>0 or 0<tau<1, "
            "or for one number a feature v[j]>0."
        )
    (index,) = names
    found = [(_MIRRORED[pieces[1]], rational(pieces[0]))] if index else []
    if index + 1 < len(pieces):
        found.append((pieces[index + 1], rational(pieces[index + 2])))
    return pieces[index], found


def _interval(name: str, limits: list[tuple[str, Fraction]]) -> Parameter:
    low = max((end for relation, end in limits if relation[0] != "<"), default=None)
    high = min((end for relation, end in limits if relation[0] != ">"), default=None)
    parameter = Parameter(name, low, high, (">", low) in limits, ("<", high) in limits)
    if low is not None and high is not None and (low + high) / 2 not in parameter:
        wanted = " and ".join(f"{name}{relation}{end}" for relation, end in limits)
        raise InputError(f"The range of {name} is empty: no value has {wanted}. Widen it.")
    return parameter


def extremes(name: str) -> tuple[str, str]:
    """What the least and the greatest entry of a vector of parameters are called."""
    return f"{name}[min]", f"{name}[max]"
