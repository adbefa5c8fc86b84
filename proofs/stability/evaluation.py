"""Checked bounds as numbers. Upper bounds are rounded up, and the lower bound down."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy

from orders.bounds.generalisation import excess_risk
from orders.formula import reals
from orders.formula.parameters import extremes, read_parameters
from orders.formula.sympy_expressions import exact_value
from orders.objective import Objective
from orders.support.errors import InputError, shorten, suggestion
from proofs.report.records import BoundsAt, ChangesAt
from proofs.stability.checker.bounds.certificate import SENSITIVITY
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.numbers import Expression, NotShown
from proofs.stability.proved import Condition, Proved
from proofs.stability.scope import SGD, Values, how_to_give
from proofs.stability.symbols import Symbols

_BITS = 80


def require_known_names(objective: Objective, symbols: Symbols, given: Values) -> None:
    known = list(dict.fromkeys([*symbols.by_name, *map(symbols.spelling_of, _numbers(objective))]))
    for name, value in given.by_name.items():
        if name not in known:
            raise InputError(
                f"The bounds have no symbol {shorten(name)}.{suggestion(name, known)} "
                f"They may use {', '.join(known[:20])}."
            )
        if name in ("n", "m") and (value.denominator > 1 or value < 1 + (name == "n")):
            raise InputError(
                f"{name} must be a whole number from {1 + (name == 'n')}, not {value}."
            )
        if name == symbols.name_of_steps and value.denominator > 1:
            raise InputError(f"The number of steps must be whole, so {name} cannot be {value}.")
        if name in (symbols.kappa, symbols.label, *symbols.own_names) and value <= 0:
            raise InputError(f"{name} must be above 0, not {value}.")


def _numbers(objective: Objective) -> dict[str, Fraction]:
    """The parameters that have one value."""
    parameters = read_parameters(objective.params).values()
    return {p.name: p.value for p in parameters if p.value is not None and not p.is_per_feature}


class Evaluation:
    """Raises `InputError` for bad or missing values, and `NotShown` for too large a step."""

    def __init__(self, objective: Objective, proved: Proved, given: Values) -> None:
        self.proved, self.symbols, self.confidence = proved, proved.symbols, given.confidence
        require_known_names(objective, self.symbols, given)
        own = {self.symbols.spelling_of(name): v for name, v in _numbers(objective).items()}
        self.values = {**own, **given.by_name}
        self._require_ranges()
        bounds = [b for kind in proved.sensitivity.values() for b in kind.values() if b is not None]
        conditions = [*proved.conditions(SENSITIVITY), *proved.conditions(BOUND)]
        sides = [side for each in conditions for side in each[:2]]
        if lacking := self._lacking([sympy.Symbol("n"), *bounds, *sides]):
            raise InputError(
                f"The bounds need a value for {', '.join(lacking)}. Add {how_to_give(lacking)}"
            )
        if self.values["n"] <= proved.scope.rows:
            raise InputError(f"n must exceed the {proved.scope.rows} rows that change.")
        for condition in [*conditions, *proved.floor_is_possible]:
            self._require(condition)

    def _require_ranges(self) -> None:
        for name, allowed in read_parameters(self.proved.objective.params).items():
            keys = map(
                self.symbols.spelling_of, extremes(name) if allowed.is_per_feature else [name]
            )
            given = [(key, self.values[key]) for key in keys if key in self.values]
            for key, value in given:
                if value not in allowed:
                    raise InputError(
                        f"The bounds were proved for {allowed.describe()}, so "
                        f"{key} cannot be {value}."
                    )
            if len(given) == 2 and given[0][1] > given[1][1]:
                raise InputError(f"{given[0][0]} cannot exceed {given[1][0]}.")

    def _lacking(self, numbers: list[Expression]) -> list[str]:
        names = {self.symbols.name_of(s) for each in numbers for s in each.free_symbols}
        return [name for name in self.symbols.by_name if name in names - self.values.keys()]

    def _require(self, condition: Condition) -> None:
        if self._lacking(list(condition[:2])) or self.proved.is_met(condition, self.values):
            return
        needed = self.proved.in_words(condition)
        if condition not in self.proved.floor_is_possible and self.proved.scope.steps:
            raise NotShown(f"the step size is too large at these values, which break {needed}")
        about = (
            " for the floor on the eigenvalues"
            if self.proved.scope.min_eigenvalue is not None
            else ""
        )
        raise InputError(f"The bounds need {needed}{about}, and these values break that.")

    def _exact(self, number: Expression | None, end: int = 1) -> Fraction | None:
        """A fraction above it, or with `end` 0 below it. None if it is past computing."""
        if number is not None and not self._lacking([number]):
            if number.func is sympy.Min and end == 1:  # One of them may be past computing.
                found = [each for each in map(self._exact, number.args) if each is not None]
                return min(found, default=None)
            with suppress(ArithmeticError):
                return reals.bounds(exact_value(self.symbols.stated(number), self.values), _BITS)[
                    end
                ]
        return None

    def numbers(self) -> BoundsAt:
        excess, why_not = self._generalisation()
        return {
            "values": {
                k: int(v) if v.denominator == 1 else float(v) for k, v in self.values.items()
            },
            "loss": self._changes("loss"),
            "weights": self._changes("weights"),
            "in_expectation": self.proved.scope.method == SGD,
            "lower": self._lower(),
            "largest_loss": _above(self._exact(self.proved.largest_loss)),
            "confidence": float(self.confidence),
            "generalisation": _above(excess),
            "no_generalisation": why_not,
        }

    def _changes(self, measure: str) -> ChangesAt:
        found = {k: _above(self._exact(v)) for k, v in self.proved.sensitivity[measure].items()}
        return ChangesAt(remove=found["remove"], replace=found["replace"])

    def _lower(self) -> float | None:
        lower = self.proved.lower
        sides = [side for each in lower.conditions for side in each[:2]] if lower else []
        if lower is None or self._lacking(sides) or self.values.get("m", 1) != 1:
            return None
        if not all(self.proved.is_met(each, self.values) for each in lower.conditions):
            return None
        bound = self._exact(lower.bound, end=0)
        above = None if bound is None else _above(-bound)
        return None if above is None else -above

    def _generalisation(self) -> tuple[Fraction | None, str | None]:
        scope, largest = self.proved.scope, self.proved.largest_loss
        if scope.method == SGD:
            return None, "the theorem needs a deterministic algorithm, and SGD is random"
        if scope.min_eigenvalue is not None:
            return None, "the theorem needs a bound on all data, and this one needs the floor"
        if largest is None or self.proved.sensitivity["loss"]["remove"] is None:
            return None, "the test loss was not shown to be Lipschitz, and between 0 and a limit"
        if lacking := self._lacking([largest, self.proved.beta]):
            return (
                None,
                f"the largest loss depends on {', '.join(lacking)}. Add {how_to_give(lacking)}",
            )
        beta, most = self._exact(self.proved.beta), self._exact(largest)
        if beta is None or most is None:
            return None, "the bound is too large to compute"
        # To replace a row is to remove it and add another. A bound for K rows covers one.
        replacing = self._exact(self.proved.sensitivity["loss"]["replace"])
        least = 2 * beta if replacing is None else min(2 * beta, replacing)
        return excess_risk(least, most, int(self.values["n"]), 1 - self.confidence), None


def _above(number: Fraction | None) -> float | None:
    """The least float that is not below it."""
    if number is None or abs(number) > 10**308:
        return None
    nearest = float(number)
    return nearest if Fraction(nearest) >= number else math.nextafter(nearest, math.inf)


def warnings_about(proved: Proved, numbers: BoundsAt) -> Iterator[str]:
    change, most = numbers["loss"]["remove"], numbers["largest_loss"]
    start = "At these values the bound is useless:"
    if change is None and proved.sensitivity["loss"]["remove"] is not None:
        yield f"{start} it is too large to compute."
    elif change is not None and most is not None and change >= most > 0:
        yield f"{start} it allows a change of {change:.3g}, and no loss exceeds {most:.3g} anyway."
