"""Whether a printed bound, or a printed range, follows from the one that was proved."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import product
from math import lcm
from random import Random
from typing import Any

import numpy as np
import sympy
from sympy import Add, Mul, S

from orders.formula.parameters import read_parameters
from orders.formula.sympy_expressions import exact_value
from orders.support.errors import InputError, shorten
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.queries import Query
from proofs.stability.checker.bounds.setting import at_most, less
from proofs.stability.checker.bounds.terms import Rejected, Undecided
from proofs.stability.checker.numbers import Expression, N, NotShown
from proofs.stability.proved import Condition, Proved, is_within

# Shows that one formula is at most another by their shapes, where z3 would run out of work.
#
# Each rule leaves smaller comparisons, and z3 gets those that are small and algebraic. Values at
# sample points only ever rule a comparison out.

Powers = dict[Expression, Expression]  # each base, and its rational exponent

# sympy's own Max and Min compare their arguments, slowly, whenever they are rebuilt.
_MAX, _MIN = (sympy.Function(name, real=True) for name in ("greatest", "least"))
_CHOICES = {sympy.Max: _MAX, sympy.Min: _MIN}
_RISING, _POSITIVE = (sympy.exp, sympy.log, sympy.ceiling), (sympy.exp, sympy.cosh)
_ON_SAMPLES: dict[Any, Callable[..., Any]] = {
    **{Add: np.add, Mul: np.multiply, sympy.Pow: np.power, _MAX: np.maximum, _MIN: np.minimum},
    **{sympy.exp: np.exp, sympy.log: np.log, sympy.cosh: np.cosh, sympy.ceiling: np.ceil},
}
_ROUNDING = 1e-7
_MOST_COMPARISONS, _MOST_QUERIES, _LARGEST_QUERY, _HIGHEST_POWER = 1500, 40, 40, 12


class Order:
    """`decide(a, b, is_strict)` proves a ≤ b or a < b from the facts, which `samples` meet."""

    def __init__(
        self,
        samples: Mapping[Expression, Any],
        decide: Callable[[Expression, Expression, bool], bool],
    ) -> None:
        self._samples, self._decide = samples, decide
        self._known: dict[tuple[Expression, Expression], bool] = {}
        self._queries = 0
        self._values, self._plain = cache(self._values_of), cache(self._plain_form)
        self._is_positive = cache(self._shows_positive)

    def shows(self, small: Expression, large: Expression) -> bool:
        """That both are defined, and small ≤ large, wherever the facts hold."""
        try:
            with np.errstate(all="ignore"):
                return self._at_most(self._plain(small), self._plain(large))
        except (NotShown, RecursionError):
            return False

    def _plain_form(self, number: Expression) -> Expression:
        """An equal formula. The rules rely on its being real, with no divisor that may be 0."""
        if not number.args:
            return number
        parts = [self._plain(each) for each in number.args]
        if number.func in _CHOICES:
            return self._choice(_CHOICES[number.func], parts)
        if number.func is sympy.Abs:
            return self._choice(_MAX, [parts[0], -parts[0]])
        if number.is_Pow:
            return self._power(*parts)
        if number.func is sympy.log and not self._is_positive(*parts):
            raise NotShown("a logarithm may be undefined")
        return _with_cosh(number.func(*parts))

    def _choice(self, kind: Any, parts: list[Expression]) -> Expression:
        for part in (parts := list(dict.fromkeys(parts)))[:]:
            pairs = ((part, e) if kind is _MAX else (e, part) for e in parts if e != part)
            if any(self._at_most(*pair) for pair in pairs):
                parts.remove(part)
        if len(parts) == 1:
            return parts[0]
        scale = min(abs(each.as_content_primitive()[0]) for each in parts) or S.One
        return scale * kind(*sympy.ordered(each / scale for each in parts))

    def _power(self, base: Expression, exponent: Expression) -> Expression:
        if not exponent.is_Rational:
            raise NotShown("an exponent is no number")
        if exponent.is_Integer and exponent > 0:
            return base**exponent
        if not (self._is_positive(base) if exponent < 0 else self._at_most(S.Zero, base)):
            raise NotShown("a power may be undefined")
        return _product(self._powers(base) or {base: S.One}, exponent)

    def _powers(self, number: Expression) -> Powers | None:
        """As a product in which every base is at least 0."""
        found = _factors(number)
        return found if all(self._at_most(S.Zero, base) for base in found) else None

    def _shows_positive(self, number: Expression) -> bool:
        parts = number.args
        if number.func in _POSITIVE:
            return True
        if number.is_positive or not parts:
            return bool(number.is_positive) or self._ask(S.Zero, number, True)
        if number.is_Add:
            is_plain = self._are_nonnegative(parts) and any(map(self._is_positive, parts))
        elif number.func is sympy.log:
            is_plain = self._is_positive(parts[0] - 1)
        elif number.func in (Mul, _MIN):
            is_plain = all(map(self._is_positive, parts))
        else:
            is_plain = any(map(self._is_positive, parts[:1] if number.is_Pow else parts))
        return is_plain or self._ask(S.Zero, number, True)

    def _are_nonnegative(self, parts: tuple[Expression, ...]) -> bool:
        return all(self._at_most(S.Zero, each) for each in parts)

    def _at_most(self, a: Expression, b: Expression) -> bool:
        if a == b or (a.is_Rational and b.is_Rational):
            return bool(a == b or a < b)
        if (a, b) not in self._known:
            if self._exceeds(a, b):
                return False
            if len(self._known) > _MOST_COMPARISONS:
                raise NotShown("the comparison takes too long")
            self._known[a, b] = False  # A rule may lead back here.
            self._known[a, b] = any(self._ways(a, b)) or self._ask(a, b, False)
        return self._known[a, b]

    def _are_at_most(self, *pairs: tuple[Expression, Expression]) -> bool:
        is_hopeless = any(self._exceeds(*pair) for pair in pairs)
        return not is_hopeless and all(self._at_most(*pair) for pair in pairs)

    def _ways(self, a: Expression, b: Expression) -> Iterator[bool]:
        if a == 0:
            yield b.func in _POSITIVE or bool(b.is_nonnegative)
            yield b.func in (Add, Mul) and self._are_nonnegative(b.args)
            yield b.is_Pow and self._at_most(a, b.base)
        yield not self._exceeds(b, a) and sympy.expand(sympy.numer(sympy.together(b - a))) == 0
        yield from self._by_functions(a, b)
        if a != 0 and (low := self._powers(a)) is not None and (high := self._powers(b)):
            yield from self._by_factors(*_cancelled(low, high), (a, b))
        if a.is_Add or b.is_Add:
            yield from self._by_terms(a, b)
        if (spread := (_distributed(a), _distributed(b))) != (a, b):
            yield self._at_most(*spread)

    def _by_functions(self, a: Expression, b: Expression) -> Iterator[bool]:
        if a.func is b.func and a.func in (*_RISING, sympy.cosh):
            is_rising = a.func in _RISING or self._are_nonnegative(a.args)
            yield is_rising and self._at_most(*a.args, *b.args)
        if (logarithm := b.as_coeff_Mul())[1].func is sympy.log and logarithm[0] > 0:
            yield self._at_most(sympy.exp(a / logarithm[0]), *logarithm[1].args)
        for cases, holds in ((_cases(a, _MAX), all), (_cases(a, _MIN), any)):
            yield bool(cases) and holds(self._at_most(each, b) for each in cases)
        for cases, holds in ((_cases(b, _MIN), all), (_cases(b, _MAX), any)):
            yield bool(cases) and holds(self._at_most(a, each) for each in cases)

    def _by_factors(self, low: Powers, high: Powers, given: tuple[Any, Any]) -> Iterator[bool]:
        """Every exponent is above 0, so a product rises with each base."""
        a, b = _product(low), _product(high)
        if (a, b) != given:
            yield self._at_most(a, b)
        for f, g in product(*([e for e in side if not e.is_Rational] for side in (low, high))):
            shared = min(low[f], high[g])
            for scale in _scales(f, g):
                rest = _product(low | {f: low[f] - shared}) * scale**shared
                others = _product(high | {g: high[g] - shared})
                yield self._are_at_most((f, scale * g), (rest, others))
        exponents = [e for f, e in (*low.items(), *high.items()) if f.args]
        if exponents and (power := lcm(*(e.q for e in exponents))) <= _HIGHEST_POWER:
            root = S(power) / reduce(sympy.gcd, (e * power for e in exponents))
            yield root != 1 and self._at_most(_product(low, root), _product(high, root))
        for f in (f for f in low if f.func is _MIN and self._are_nonnegative(f.args)):
            rest = _product(low | {f: S.Zero})
            yield any(self._at_most(rest * self._power(e, low[f]), b) for e in f.args)

    def _by_terms(self, a: Expression, b: Expression) -> Iterator[bool]:
        terms = Add.make_args(b - a)
        low = [-each for each in terms if each.as_coeff_Mul()[0] < 0]
        high = [each for each in terms if each.as_coeff_Mul()[0] > 0]
        if (moved := (Add(*low), Add(*high))) != (a, b):
            yield self._at_most(*moved)
        for f, g in product(Add.make_args(a), Add.make_args(b)):
            yield self._are_at_most((f, g), (a - f, b - g))

    def _ask(self, a: Expression, b: Expression, is_strict: bool) -> bool:
        difference = b - a
        functions = difference.atoms(sympy.Function)
        is_algebraic = all(f.func in (_MAX, _MIN) or f.is_number for f in functions)
        if not is_algebraic or sympy.count_ops(difference) > _LARGEST_QUERY:
            return False
        self._queries += 1
        return self._queries <= _MOST_QUERIES and self._decide(_usual(a), _usual(b), is_strict)

    def _exceeds(self, a: Expression, b: Expression) -> bool:
        low, high = self._values(a), self._values(b)
        return bool(np.any(low - high > _ROUNDING * (abs(low) + abs(high))))

    def _values_of(self, number: Expression) -> Any:
        if not number.args:
            return self._samples[number] if number.is_Symbol else np.float64(float(number))
        if number.func not in _ON_SAMPLES:
            raise NotShown("a function is beyond the rules")
        function, parts = _ON_SAMPLES[number.func], list(map(self._values, number.args))
        return reduce(function, parts) if parts[1:] else function(*parts)


def _factors(number: Expression) -> Powers:
    """A sum is left with nothing that its terms have in common."""
    found: Powers = defaultdict(lambda: S.Zero)
    for factor in Mul.make_args(number):
        base, exponent = factor.args if factor.is_Pow else (factor, S.One)
        is_split = base.is_Add and exponent.is_Integer
        for part in Mul.make_args(
            sympy.factor_terms(base, clear=True, sign=False) if is_split else base
        ):
            inner, power = part.args if part.is_Pow and is_split else (part, S.One)
            found[inner] += power * exponent
    return dict(found)


def _product(powers: Powers, power: Expression = S.One) -> Expression:
    return Mul(*(base ** (exponent * power) for base, exponent in powers.items()))


def _cancelled(low: Powers, high: Powers) -> tuple[Powers, Powers]:
    """With no common factor, and each divisor moved to the other side."""
    net = {base: low.get(base, 0) - high.get(base, 0) for base in low | high}
    return {f: e for f, e in net.items() if e > 0}, {f: -e for f, e in net.items() if e < 0}


def _scales(f: Expression, g: Expression) -> list[Expression]:
    """Numbers c for which f ≤ c·g is worth a try: those that make two of their terms equal."""
    pairs = product(*([e.as_coeff_Mul() for e in side.args] for side in (f, g)))
    found = (c / d for (c, x), (d, y) in pairs if x == y and c * d > 0)
    return sorted({S.One, *(found if f.func is g.func and f.func in (Add, _MAX, _MIN) else ())})


def _cases(number: Expression, kind: Any) -> list[Expression]:
    scale, rest = number.as_coeff_Mul()
    return [scale * each for each in rest.args] if rest.func is kind and scale > 0 else []


def _distributed(number: Expression) -> Expression:
    """Each term multiplied into its longest sum. A difference is kept, as its sign is known."""
    terms = []
    for term in Add.make_args(number):
        sums = [e for e in Mul.make_args(term) if e.is_Add and not _is_difference(e)]
        longest = max(sums, key=sympy.count_ops, default=S.One)
        rest = Mul(*(each for each in Mul.make_args(term) if each != longest))
        terms += [rest * each for each in Add.make_args(longest)]
    return Add(*terms)


def _is_difference(total: Expression) -> bool:
    return any(each.as_coeff_Mul()[0] < 0 for each in total.args)


def _with_cosh(number: Expression) -> Expression:
    """exp(u) + exp(−u) and (exp(u) + 1)²·exp(−u) rise with u ≥ 0, though one part of each falls."""
    for part in (each for each in number.args if each.func is sympy.exp):
        u = -part.args[0]
        if number.is_Add and number == part + sympy.exp(u):
            return 2 * sympy.cosh(u)
        if number.is_Mul and (square := (sympy.exp(u) + 1) ** 2) in number.args:
            rest = Mul(*(each for each in number.args if each not in (part, square)))
            return 4 * rest * sympy.cosh(u / 2) ** 2
    return number


def _usual(number: Expression) -> Expression:
    """With sympy's own Max and Min."""
    if not number.has(_MAX, _MIN):
        return number
    parts = map(_usual, number.args)
    usual = next((k for k, own in _CHOICES.items() if number.func is own), None)
    return usual(*parts, evaluate=False) if usual else number.func(*parts)


# Whether a printed bound, or a printed range, follows from the one that was proved.

EFFORT, _EFFORT_FOR_A_PART = 4.0, 0.2
_SAMPLES = 60
_SIZES = [Fraction(each) for each in ("1/1000", "1/30", "2/7", "1", "5/2", "13", "700")]
_FEATURES = [Fraction(each) for each in (1, 2, 17, 10_000)]


def require_implied(
    proved: Proved,
    what: str,
    printed: str | None,
    number: Expression | None,
    given: Sequence[Condition],
    *,
    is_upper: bool = True,
) -> None:
    """That the printed text is no less than an upper bound, or no more than a lower one.

    This must hold for every n ≥ 2 that meets `given`, the conditions that are printed with it.
    """
    if printed is None or (number is not None and printed == proved.symbols.text(number)):
        return
    if number is None:
        raise Rejected(f"its certificate gives no {what}")
    try:
        claimed = proved.symbols.read(printed, what)
    except InputError as error:
        cause = str(error).splitlines()[0]
        raise Rejected(f"its {what} {shorten(printed)} cannot be read. {cause}") from None
    small, large = (number, claimed) if is_upper else (claimed, number)
    derived = f"the certificate gives {proved.symbols.text(number)}"
    if is_stronger(proved, small, large, given):
        raise Rejected(f"its {what} is stronger than what was proved: {derived}")
    if not _is_at_most(proved, small, large, given):
        raise Undecided(f"its {what} was not shown to follow: {derived}")


def is_stronger(
    proved: Proved, small: Expression, large: Expression, given: Sequence[Condition]
) -> bool:
    """Whether small ≤ large is plainly false."""
    return any(_exceeds(proved, small - large, given, values) for values in _probes(proved))


def _probes(proved: Proved) -> Iterator[dict[str, Fraction]]:
    """A few values in range, at which a stronger claim usually shows."""
    ranges = proved.symbols.problem.ranges
    for rows, turn, spread in product((2, proved.scope.rows + 1, 10, 10**10), range(9), (0, 1)):
        values = {"n": Fraction(rows), "m": Fraction(1 + turn**3)}
        for index, (name, symbol) in enumerate(proved.symbols.by_name.items()):
            if allowed := ranges.get(symbol.name) or ranges.get(symbol.name.partition("[")[0]):
                examples = allowed.examples()
                shift = 0 if allowed.is_per_feature else spread * index
                values[name] = examples[(turn + shift) % len(examples)]
        yield values


def _exceeds(proved: Proved, excess: Expression, given: Sequence[Condition], values: Any) -> bool:
    with suppress(ArithmeticError):
        if all(proved.is_met(each, values) for each in given):
            named = {s.name: values[k] for k, s in proved.symbols.by_name.items() if k in values}
            return bool(exact_value(excess, named) > 0)
    return False


def _is_at_most(
    proved: Proved, small: Expression, large: Expression, given: Sequence[Condition]
) -> bool:
    """Every proved bound is at least 0, so a multiple of one is easy."""
    ratio, excess = sympy.factor_terms(large) / sympy.factor_terms(small), large - small
    if (ratio.is_Rational and ratio >= 1) or sympy.expand(excess).is_nonnegative:
        return True
    order = Order(_samples(proved, given), partial(follows, proved, given, _EFFORT_FOR_A_PART))
    return order.shows(small, large) or follows(proved, given, EFFORT, small, large, False)


def follows(proved: Proved, given: Sequence[Condition], effort: float, *claim: Any) -> bool:
    return outcome_of(proved, given, effort, Condition(*claim)) == "unsat"


def outcome_of(proved: Proved, given: Sequence[Condition], effort: float, claim: Condition) -> str:
    """Of z3's search for values that meet `given` and not the claim."""
    term = proved.symbols.term
    with suppress(NotShown):
        goal, *facts = (
            (less if is_strict else at_most)(term(a), term(b))
            for a, b, is_strict in (claim, *given)
        )
        query = Query(goal, [*proved.symbols.setting.ranges, *facts])
        return query.outcome(proved.checked.queries.budget, effort)
    return "unknown"


def _samples(proved: Proved, given: Sequence[Condition]) -> dict[Expression, Any]:
    """Values of each symbol, of many sizes, at points that meet `given`."""
    symbols, random, points = proved.symbols, Random(0), []
    for _ in range(_SAMPLES):
        values = {"n": Fraction(random.choice((2, 3, 10, 1000))), "m": random.choice(_FEATURES)}
        drawn: dict[str, Fraction] = {}  # The least and the greatest entry must not cross.
        for name, symbol in symbols.by_name.items():
            if allowed := symbols.problem.ranges.get(key := symbol.name.partition("[")[0]):
                choices = [*allowed.examples(), *(each for each in _SIZES if each in allowed)]
                values[name] = drawn.setdefault(key, random.choice(choices))
            values.setdefault(name, random.choice(_SIZES))
        with suppress(ArithmeticError):
            if all(proved.is_met(each, values) for each in given):
                points.append(values)
    return {s: np.array([float(p[name]) for p in points]) for name, s in symbols.by_name.items()}


def conditions_of(proved: Proved, name: str) -> list[Condition]:
    """Those that are printed with the bound, or with the sensitivity."""
    enough_rows = Condition(sympy.Integer(2 if name == BOUND else proved.scope.rows + 1), N)
    return [enough_rows, *proved.conditions(name), *proved.floor_is_possible]


def left_out(assumption: str) -> Rejected:
    return Rejected(f"it leaves out an assumption of the proof, or widens it: {assumption}")


def require_assumed(printed: Sequence[str], needed: Sequence[str]) -> None:
    """Each assumption of the proof is printed, or for a parameter a narrower range is."""
    for assumption in needed:
        if assumption not in printed and not any(_implies(each, assumption) for each in printed):
            raise left_out(assumption)


def require_no_other_assumption(printed: Sequence[str], needed: Sequence[str]) -> None:
    """A lower bound is about the worst data, so a further limit on the data can make it false."""
    for each in printed:
        if each not in needed and not any(_implies(each, assumption) for assumption in needed):
            raise Rejected(f"its lower bound was not proved for {shorten(each)}")


def _implies(printed: str, needed: str) -> bool:
    with suppress(InputError):
        (narrow,), (wide,) = (read_parameters([each]).values() for each in (printed, needed))
        return narrow.name == wide.name and is_within(narrow, wide)
    return False
