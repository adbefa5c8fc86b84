"""A lower bound on βₙ from explicit rows with one feature: n − 1 copies of one, and a lone row.

F′ is the objective on the copies, F the one with the lone row too, and T the test loss, each as a
function of the one weight w. For numbers s < t and g > 0:

    (w − s)·dF′/dw > 0 for w ≠ s    ⟹ s is the only optimum without the lone row
    dF/dw < 0 for w < t             ⟹ every optimum with it is at least t
    dT/dw ≥ g for w > s             ⟹ βₙ ≥ g·(t − s)
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from proofs.stability.building import (
    BINDERS,
    ZERO,
    folded,
    has,
    is_constant,
    of_p,
    replaced,
    slots,
    unknowns,
)
from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.claims import FIT, OTHER, REFIT, Change, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import (
    KAPPA,
    POSITION,
    B,
    J,
    M,
    N,
    P,
    at_most,
    equal,
    less,
)
from proofs.stability.checker.bounds.terms import Term, make, number, subterms
from proofs.stability.checker.numbers import Expression, NotShown, factored, to_rational
from proofs.stability.search.bounds import calculus, lengths
from proofs.stability.search.bounds.argument import Side
from proofs.stability.search.bounds.identities import HOLE, Shields, chained, identity, rewritten
from proofs.stability.search.bounds.optima import Optima
from proofs.stability.search.bounds.prover import Prover, attempt, left_of, right_of
from proofs.stability.search.bounds.signs import Parts, by_gap
from proofs.stability.search.bounds.simplifying import simplified
from proofs.stability.symbols import ALGEBRAIC

Row = tuple[Term, Term]  # x and y
W = sympy.Dummy("w", real=True)
_NUDGE = sympy.Rational(1, 10**30)
_HIGHEST_ROOT = 64  # sympy takes exact roots of the numbers that it tries
_NEWTON_STEPS = 4
_SMOOTH = {
    **ALGEBRAIC,
    "exp": sympy.exp,
    "log": sympy.log,
    "softplus": lambda a: sympy.log(1 + sympy.exp(a)),
}


class Lower(NamedTuple):
    rows: tuple[Row, ...]
    conditions: list[Term]
    search: Callable[[], Step]  # to be called among the goal's givens


def proposals(argument: Optima, repeats: bool | None = None) -> Iterator[Lower]:
    """One row among zeros, and one row against a repeated one, unless `repeats` says which."""
    setting, problem = argument.setting, argument.setting.problem
    is_plain = (
        problem.parts == 1 and not setting.offsets and not problem.constraints and argument.is_exact
    )
    if not is_plain or argument.parts.form.root != 1 or has(setting.objective, "entry"):
        return
    powers = (each for each in subterms(setting.objective, setting.loss) if each.head == "power")
    if any((rational(each.arguments[1]) or 1).denominator > _HIGHEST_ROOT for each in powers):
        return
    if problem.allowed_labels is None:
        low, high = -B, B
    elif problem.largest_label is not None:
        low, high = map(number, problem.extreme_labels(problem.largest_label))
    else:
        return
    for x in (ZERO, KAPPA) if repeats is None else (KAPPA if repeats else ZERO,):
        with suppress(NotShown, ArithmeticError, TypeError):  # sympy's, where it cannot compare
            yield _proposal(argument, ((x, low), (KAPPA, high), (KAPPA, low)))


def _proposal(argument: Optima, rows: tuple[Row, ...]) -> Lower:
    prover, sides = argument.prover, (Side(), Side(Change(1, 0)))
    with prover.given_only(argument.claims.lower(ZERO, rows, []).givens):
        weight = make("sum", argument.setting.weights[0])
        terms = [
            *(side.of(argument.parts.whole) for side in sides),
            right_of(argument.plain_test_loss),
        ]
        equations = [_on_one_feature(prover, each) for each in terms]
        slopes = [
            calculus.derivative(prover, replaced(right_of(each), {weight: P})) for each in equations
        ]
        pieces = _Pieces(prover)
        s, t, g, bound, conditions = pieces.numbers(*map(right_of, slopes))

    def search() -> Step:
        fit, refit = (
            _is_least(argument, side, equation)
            for side, equation in zip(sides, equations, strict=False)
        )
        with_it, without = at(weight, FIT), at(weight, REFIT)
        is_beyond = prover.by("least_after", fit, slopes[0], a=with_it, c=t)
        ends = (
            prover.by(rule, refit, slopes[1], a=without, c=s)
            for rule in ("least_before", "least_after")
        )
        is_at = prover.by(
            "congruence",
            prover.by("antisymmetry", *ends),
            f=of_p(slopes[2].claim.arguments[1], HOLE),
        )
        is_apart = by_gap(
            prover, at_most(s, with_it), (1, is_beyond), (1, prover.show(at_most(s, t)))
        )
        rises = prover.by("rises_from", slopes[2], None, is_apart, c=g)
        test = chained(prover, argument.plain_test_loss, equations[2])
        parts: Parts = [
            (1, rises),
            (g, is_beyond),
            (1, is_at),
            (-1, identity(prover, g * (t - s), bound)),
        ]
        parts += [
            (sign, lengths.instance(prover, test, point)) for sign, point in ((-1, FIT), (1, REFIT))
        ]
        loss = argument.setting.loss
        return by_gap(prover, at_most(bound, at(loss, FIT) - at(loss, REFIT)), *parts)

    return Lower(rows, conditions, search)


def _is_least(argument: Optima, side: Side, equation: Step) -> Step:
    """That the fit's one weight minimises the function of one number."""
    prover, rival = argument.prover, make("uniform", P)
    weight = at(make("sum", argument.setting.weights[0]), rival)
    is_p = identity(
        prover, weight, P, prover.by("sum_constant", f=P, c=P), prover.show(equal(M, 1))
    )
    function = replaced(right_of(equation), {make("sum", argument.setting.weights[0]): HOLE})
    plain = prover.by("congruence", is_p, f=function)
    least = prover.by("optimum_least", argument.is_optimum(side), V=rival)
    own, other = (lengths.instance(prover, equation, each) for each in (side.fit, rival))
    return by_gap(
        prover,
        at_most(right_of(own), right_of(plain)),
        (1, least),
        (-1, own),
        (1, other),
        (1, plain),
    )


def _on_one_feature(prover: Prover, term: Term) -> Step:
    """That the term is a function of the sum of the weights, of which there is one."""
    totals = [_total(prover, each) for each in unknowns(term) if each.head == "total"]
    plain = replaced(term, {left_of(each): right_of(each) for each in totals})
    step = identity(prover, term, plain, *totals)
    if more := rewritten(prover, plain, lambda each: _evaluated(prover, each)):
        step = chained(prover, step, more)
    step = chained(prover, step, identity(prover, right_of(step), folded(right_of(step))))
    return chained(prover, step, simplified(prover, right_of(step)))


def _total(prover: Prover, total: Term) -> Step:
    data, entry = total.arguments
    facts = [each for each in prover.context.facts if each.claim.head in ("every", "one_more")]
    copies, lone = facts[-2:]
    if data is OTHER:
        step = prover.by("total_constant", copies, lambda: _on_one_feature(prover, entry))
        value = replaced(right_of(step), {make("rows", OTHER): N - 1})
        return identity(prover, total, value, step, prover.count_of(OTHER))
    step, rest = (
        prover.by("total_one_more", lone, lambda: _on_one_feature(prover, entry)),
        _total(prover, make("total", OTHER, entry)),
    )
    return identity(
        prover, total, replaced(right_of(step), {left_of(rest): right_of(rest)}), step, rest
    )


def _evaluated(prover: Prover, term: Term) -> Step | None:
    is_one = prover.show(equal(M, 1))
    if term.head in ("x", "y"):
        return next(
            each
            for each in prover.context.facts
            if each.claim.head == "equal" and left_of(each) is term
        )
    if term is M or term is POSITION:
        return prover.show(equal(term, 1))
    if term.head == "weight":
        return prover.by("only_entry", is_one, f=term, i=J)
    if term.head == "where" and not unknowns(term.arguments[0]):
        return attempt(prover.show, equal(term, term.arguments[2])) or prover.show(
            equal(term, term.arguments[1])
        )
    if (
        term.head not in BINDERS
        or term.head == "following"
        or "j" in (entry := slots(term)[0]).free
    ):
        return None
    step = prover.by(
        f"{term.head}_constant", f=entry, c=entry, **{"i": J} if term.head == "descending" else {}
    )
    return identity(prover, term, entry, step, is_one) if term.head == "sum" else step


class _Pieces:
    """Branches are chosen at one set of values. They hold while all `signs` are above 0."""

    def __init__(self, prover: Prover) -> None:
        self.prover, self.shields, self.signs = prover, Shields(prover), list[Expression]()
        self.n, self.kappa = map(self.shields.expression, (N, KAPPA))

    def numbers(
        self, with_it: Term, without: Term, test: Term
    ) -> tuple[Term, Term, Term, Term, list[Term]]:
        """s, t, g, the bound and its conditions."""
        s = self._root(without, sympy.S.Zero, is_exact=True)
        t = self._root(with_it, s, is_exact=False)
        if not self._number(t - s) > 0:
            raise NotShown("the lone row does not move the optimum")
        slope = self._on_piece(test, s).xreplace({W: s})
        conditions = dict.fromkeys(
            filter(None, map(self._as_condition, [*self.signs, t - s, slope]))
        )
        first, second, third, bound = map(
            self.shields.term, (s, t, slope, factored(slope * (t - s)))
        )
        return first, second, third, bound, list(conditions)

    def _root(self, slope: Term, start: Expression, *, is_exact: bool) -> Expression:
        """Where a rising derivative passes 0, or for a curved one a point that is short of it."""
        point, known = start, len(self.signs)
        for _ in range(_NEWTON_STEPS):
            del self.signs[known:]
            piece = self._on_piece(slope, point)
            value, bend = (each.xreplace({W: point}) for each in (piece, piece.diff(W)))
            if factored(value) == 0 or self._passes_zero(slope, point, value):
                return point
            if piece.diff(W).has(W):
                if is_exact or not bend.is_rational_function():
                    break
                step = factored(-value / sympy.limit(bend, self.n, sympy.oo) / 2)
                self.signs.append(sympy.S.Half - self.kappa * step)
                return point + step
            point = factored(point - value / bend)
        raise NotShown("the optimum has no closed form")

    def _passes_zero(self, slope: Term, point: Expression, value: Expression) -> bool:
        """At a kink."""
        before = self._piece(slope, self._number(point) - _NUDGE, []).xreplace({W: point})
        return bool(self._number(before) < 0 < self._number(value))

    def _number(self, expression: Expression) -> Expression:
        """With many rows, large labels, and each parameter at its simplest."""
        problem = self.prover.setting.problem
        given = {N: Fraction(10**6), B: 4 * max([Fraction(1), *problem.constants()])}

        def value(term: Term) -> Expression:
            allowed = problem.ranges.get(term.value)
            if term.arguments:
                return sympy.Rational(float(self.prover.sampler.number(term, {N: 1e6})))
            return to_rational(
                given.get(term) or (allowed.examples()[0] if allowed else Fraction(1))
            )

        return expression.xreplace(
            {symbol: value(term) for symbol, term in self.shields.terms.items()}
        )

    def _on_piece(self, term: Term, point: Expression) -> Expression:
        """Just to the right of the point."""
        signs: list[Expression] = []
        piece = self._piece(term, self._number(point) + _NUDGE, signs)
        self.signs += [each.xreplace({W: point}) for each in signs]
        return piece

    def _piece(self, term: Term, w: Expression, signs: list[Expression]) -> Expression:
        def is_positive(expression: Expression) -> bool:
            found = bool(self._number(expression).xreplace({W: w}) > 0)
            signs.append(expression if found else -expression)
            return found

        def visit(each: Term) -> Any:
            if each is P or (each.sort != "truth" and is_constant(each) and each.head != "where"):
                return W if each is P else self.shields.expression(each)
            if each.head == "where":
                return visit(each.arguments[1 if visit(each.arguments[0]) else 2])
            return _applied(each.head, [visit(inner) for inner in each.arguments], is_positive)

        return visit(term)

    def _as_condition(self, positive: Expression) -> Term | None:
        """With no minus sign and no division, or None if it always holds."""
        top, bottom = factored(positive).as_numer_denom()
        factors = sympy.Mul.make_args(top * bottom)
        unknown = (f for f in factors if not f.xreplace({self.n: self.n + 1}).expand().is_positive)
        if (rest := sympy.expand(sympy.Mul(*unknown))).is_nonnegative:
            return None
        rest = rest.as_content_primitive()[1]
        below = sympy.Add(
            *(term for term in sympy.Add.make_args(rest) if term.could_extract_minus_sign())
        )
        return less(self.shields.term(-below), self.shields.term(rest - below))


def _applied(head: str, inner: list[Expression], is_positive: Callable[[Expression], bool]) -> Any:
    match head, inner:
        case "abs" | "sign", [x]:
            return (x if head == "abs" else sympy.S.One) * (1 if is_positive(x) else -1)
        case "less" | "at_most", [left, right]:
            return is_positive(right - left)
        case "maximum" | "minimum", [left, right]:
            return left if is_positive(left - right) == (head == "maximum") else right
        case _ if head in _SMOOTH:
            return _SMOOTH[head](*inner)
    raise NotShown(f"{head} has no pieces")
