"""Logs, exponentials and powers, which z3 lacks. Trusted code.

Each application becomes a variable, with facts that follow from the function's direction and
curvature. Outside a function's domain nothing is said about its value.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

import z3

from orders.formula import reals
from orders.formula.atoms import PER_ENTRY
from orders.formula.building import expanded
from orders.formula.evaluate import Program
from orders.formula.tree import node
from orders.samples import Point
from proofs.symbolic.terms import Term, Theory, absolute, every, numeral, product, simplified, total

_HIGHEST_PLAIN_POWER = 4  # z3 slows sharply with the degree of a polynomial
_MOST_POINTS = 6
_MOST_RELATED = 40  # facts on pairs grow as the square, and leaving one out is safe


class Function(NamedTuple):
    operation: str
    exponent: Fraction | None = None

    @property
    def is_whole_power(self) -> bool:
        return self.exponent is not None and self.exponent.denominator == 1

    @property
    def is_algebraic(self) -> bool:
        """Whether z3 is told exactly what it is, by a polynomial equation."""
        if self.exponent is None:
            return False
        is_small = self.exponent.denominator <= 3 and abs(self.exponent.numerator) == 1
        return self.is_whole_power or is_small

    def domain(self, x: Term) -> Term:
        if self.exponent is None:
            return x > 0 if self.operation == "log" else z3.BoolVal(True)
        if self.is_whole_power:
            return z3.BoolVal(True) if self.exponent >= 0 else x != 0
        return x >= 0 if self.exponent > 0 else x > 0

    def at(self, x: Fraction) -> reals.Real:
        tree = expanded(node(self.operation, node("parameter", detail="x"), detail=self.exponent))
        ((value,),) = Program(tree).run(Point((), (), ()), {"x": x})
        if value is None:
            raise reals.Undefined(f"{self.operation} has no value at {x}")
        return value


class Application(NamedTuple):
    argument: Term
    value: Term


def shape(function: Function) -> tuple[int, int]:
    """Its direction and curvature, which are strict. For a power, on positive numbers."""
    signs = [0 if function.exponent is None else 1]
    _, direction, (curvature,) = PER_ENTRY[function.operation].behaviour(signs, function.exponent)
    return direction, curvature


class Calculus:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.applications: dict[Function, list[Application]] = defaultdict(list)
        self._by_origin: dict[tuple[Function, Hashable], dict[int, Application]] = defaultdict(dict)
        self._lengths: list[tuple[Sequence[Term], Term]] = []

    @property
    def has_roots(self) -> bool:
        used = (function for function, found in self.applications.items() if found)
        return bool(self._lengths) or any(f.exponent and not f.is_whole_power for f in used)

    def apply(self, function: Function, argument: Term, origin: Hashable = None) -> Term:
        """`origin` groups the applications that stand at one place in the formula."""
        if function.is_whole_power and 0 <= (function.exponent or 0) <= _HIGHEST_PLAIN_POWER:
            return product([argument] * int(function.exponent or 0))
        value = self._value(function, argument)
        if not function.is_whole_power and not self.theory.blocks(argument):
            key = self.theory.identity(argument)
            self._by_origin[function, origin][key] = Application(argument, value)
        return value

    def _value(self, function: Function, argument: Term) -> Term:
        exact = None
        if z3.is_rational_value(argument):
            with suppress(ArithmeticError):
                exact = function.at(argument.as_fraction())
        key = (function, self.theory.identity(argument))
        variable, is_new = self.theory.named(key, function.operation, self.theory.blocks(argument))
        value = numeral(exact) if isinstance(exact, Fraction) else variable
        if not is_new:
            return value
        application = Application(argument, value)
        if value is variable:
            facts = list(_basic_facts(function, *application))
            if exact is not None:
                with suppress(ArithmeticError):
                    low, high = reals.bounds(exact)
                    facts += [value >= numeral(low), value <= numeral(high)]
            self.theory.know(z3.Implies(function.domain(argument), every(facts)), value)
        if not function.is_whole_power and len(self.applications[function]) < _MOST_RELATED:
            self._relate(function, application)
        self.applications[function].append(application)
        return value

    def _relate(self, function: Function, new: Application) -> None:
        """A strictly monotone function keeps or reverses order, and log undoes exp."""
        direction, _ = shape(function)
        for old in self.applications[function]:
            rise, run = direction * (new.value - old.value), new.argument - old.argument
            inside = every([function.domain(new.argument), function.domain(old.argument)])
            fact = z3.And((rise > 0) == (run > 0), (rise < 0) == (run < 0))
            self.theory.know(z3.Implies(inside, fact), new.value, old.value)
        opposite = {"exp": "log", "log": "exp"}.get(function.operation)
        for old in self.applications[Function(opposite)] if opposite else []:
            log, exp = (new, old) if function.operation == "log" else (old, new)
            rise, run = log.value - exp.argument, log.argument - exp.value
            fact = z3.And((rise > 0) == (run > 0), (rise < 0) == (run < 0))
            self.theory.know(z3.Implies(log.argument > 0, fact), new.value, old.value)
        for inner in self.applications[Function("softplus")] if function.operation == "log" else []:
            if inner.value.eq(new.argument):  # softplus(x) < exp(x)
                self.theory.know(new.value < inner.argument, new.value, inner.value)

    def length(self, sides: Sequence[Term]) -> Term:
        """The Euclidean length of a vector with one entry a task."""
        used = [side for side in sides if not z3.is_true(simplified(side == 0))]
        if len(used) < 2:
            return absolute(used[0]) if used else numeral(0)
        key = ("length", *map(self.theory.identity, sides))
        value, is_new = self.theory.named(key, "length", self.theory.blocks(*sides))
        if is_new:
            is_zero = every(side == 0 for side in sides)
            self.theory.know(z3.And(value >= 0, (value == 0) == is_zero), value)
            self.theory.know(every(z3.And(value >= s, value >= -s) for s in used), value)
            self._add_triangles(sides, value)
            self._lengths.append((sides, value))
        return value

    def _add_triangles(self, sides: Sequence[Term], value: Term) -> None:
        for pair in combinations(self._lengths[:_MOST_RELATED], 2):
            triple = [*pair, (sides, value)]
            for index, (whole, long) in enumerate(triple):
                (left, first), (right, second) = triple[:index] + triple[index + 1 :]
                is_sum = every(c == a + b for a, b, c in zip(left, right, whole, strict=True))
                if z3.is_true(z3.simplify(is_sum, arith_lhs=True, sort_sums=True)):
                    self.theory.know(long <= first + second, long, first, second)

    def define_lengths(self) -> None:
        """Say exactly what each length is. That is slow for z3, and often not needed."""
        for sides, value in self._lengths:
            self.theory.know(value * value == total(side * side for side in sides), value)

    def add_strict_sides(self) -> None:
        """A length equals the size of one side only if the others are 0."""
        for sides, value in self._lengths:
            for index, side in enumerate(sides):
                is_alone = every(other == 0 for k, other in enumerate(sides) if k != index)
                self.theory.know((value == absolute(side)) == is_alone, value)

    def add_reciprocals(self) -> None:
        """exp(x)·exp(−x) is 1."""
        for (x, a), (y, b) in combinations(self.applications[Function("exp")][:_MOST_RELATED], 2):
            if z3.is_true(z3.simplify(z3.simplify(x + y, som=True) == 0)):
                self.theory.know(a * b == 1, a, b)

    def add_ceilings(self) -> None:
        """exp(x)·(1 − x) ≤ 1, since exp(−x) ≥ 1 − x."""
        for x, value in self.applications[Function("exp")]:
            self.theory.know(value * (1 - x) <= 1, value)

    def add_tangents(self) -> None:
        """exp lies above each of its tangents and log below. softplus grows no faster than exp."""
        self.add_reciprocals()
        for (x, a), (y, b) in permutations(self.applications[Function("exp")][:_MOST_RELATED], 2):
            self.theory.know(b >= a * (1 + y - x), a, b)
        for (x, a), (y, b) in permutations(self.applications[Function("log")][:_MOST_RELATED], 2):
            self.theory.know(z3.Implies(z3.And(x > 0, y > 0), x * (b - a) <= y - x), a, b)
        # s = softplus has s′ = 1 − exp(−s) ≤ s. So for y ≤ x, s(y) ≥ s(x)·exp(y − x).
        found = self.applications[Function("softplus")][:_MOST_RELATED]
        for (x, a), (y, b) in permutations(found, 2):
            self.theory.know(z3.Implies(y <= x, b >= a * (1 + y - x)), a, b)

    def add_curvature(self) -> None:
        """Facts on four points at a time, which show a concave penalty to be subadditive."""
        for (function, _), found in self._by_origin.items():
            points = list(found.values())
            if len(points) > _MOST_POINTS:
                continue
            for a, d in permutations(range(len(points)), 2):
                others = [point for index, point in enumerate(points) if index not in (a, d)]
                for b, c in combinations(others, 2):
                    four = (points[a], b, c, points[d])
                    self.theory.know(_curvature_fact(function, *four), *(p.value for p in four))


def _basic_facts(function: Function, x: Term, value: Term) -> Iterator[Term]:
    if function.exponent is None:
        if function.operation == "exp":
            yield from (value > 0, value >= 1 + x, (value > 1) == (x > 0), (value < 1) == (x < 0))
        elif function.operation == "softplus":
            yield from (value > 0, value > x, value < z3.If(x > 0, x, 0) + numeral(Fraction(7, 10)))
        elif function.operation == "log_ndtr":
            yield value < 0
        elif function.operation == "log":
            yield from (value <= x - 1, (value > 0) == (x > 1), (value < 0) == (x < 1))
        return
    yield from (z3.Implies(x > 0, value > 0), (x == 0) == (value == 0))
    # Higher roots of constants are left to their enclosures: z3 is slow with such numbers.
    if function.is_algebraic and (function.exponent * 2 == 1 or not z3.is_rational_value(x)):
        numerator, denominator = function.exponent.as_integer_ratio()
        left, right = product([value] * denominator), product([x] * abs(numerator))
        yield left == right if numerator > 0 else left * right == 1
    elif not function.is_whole_power:
        rise = shape(function)[0] * (value - 1)
        yield from ((rise > 0) == (x > 1), (rise < 0) == (x < 1))


def _curvature_fact(
    function: Function, a: Application, b: Application, c: Application, d: Application
) -> Term:
    """For f rising and concave, a ≤ b, a ≤ c and a + d ≤ b + c give f(a) + f(d) ≤ f(b) + f(c).

    For f falling and convex this holds of -f. For f rising and convex every inequality turns.
    """
    direction, curvature = shape(function)
    turn = -direction * curvature
    premises = [function.domain(point.argument) for point in (a, b, c, d)]
    premises += [turn * (point.argument - a.argument) >= 0 for point in (b, c)]
    premises.append(turn * (b.argument + c.argument - a.argument - d.argument) >= 0)
    fact = z3.Implies(every(premises), curvature * (a.value + d.value - b.value - c.value) >= 0)
    if function.operation != "exp":
        return fact
    excess = a.argument + d.argument - b.argument - c.argument
    return z3.And(fact, (excess >= 0) == (a.value * d.value >= b.value * c.value))
