"""Exact certificates: the optima, the search for the rest, and their export as SMT-LIB."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from orders.formula.problem import Problem
from orders.samples import Point
from orders.support.budget import Budget
from proofs.smt.obligations import Obligation
from proofs.stability.checker.families.certificate import EXACT, VERSION
from proofs.stability.checker.families.exact import (
    Denial,
    ExactSide,
    exact_sides,
    flat,
    read_optimum,
)
from proofs.stability.checker.families.family import SIDES, Family
from proofs.stability.checker.families.polynomials import (
    UNIT,
    ZERO,
    Polynomial,
    Ratio,
    T,
    product,
    total,
)
from proofs.stability.checker.families.positivity import (
    MAXIMUM,
    ROOT,
    Fact,
    Piece,
    Pieces,
    Summand,
    leaves,
)
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.families import refutations
from proofs.stability.search.families.refutations import Refuter, degree, primitive, slope

# A side's optimum as a function of k, from the piece that the stated optimum is on.

_AT_A_KINK = 2e-4


def substituted(ratio: Ratio, values: Mapping[str, Ratio]) -> Ratio:
    terms = (
        product([Ratio.of(c), *(values.get(name) or Ratio.of(1, name) for name in monomial)])
        for monomial, c in ratio.top.terms.items()
    )
    return total(terms) * Ratio(ratio.bottom).inverse()


def reduced(ratio: Ratio) -> Ratio:
    """For a ratio in t alone."""
    return refutations.as_ratio(refutations.as_function(ratio))


def as_number(ratio: Ratio) -> Fraction:
    return Fraction(ratio.top.terms.get((), 0), ratio.bottom.terms[()])


def find_optimum(side: ExactSide, budget: Budget) -> list[Ratio]:
    """It is only a guess. A weight that is 0 at the first k and in the limit stays 0."""
    hints = side.family.sides[side.side]
    stated, limit = flat(hints.optimum), flat(hints.limit)
    if stated == limit:
        return stated
    triples = zip(side.names, stated, limit, strict=True)
    moving = {name: first for name, first, last in triples if first.top or last.top}
    there = side.at([Ratio.of(1, name) if name in moving else ZERO for name in side.names])
    cost, constraints = there.cost(), there.constraints()
    face = _Face(moving)
    for piece in there.pieces.made:
        face.settle(piece)
    for value, _ in constraints:
        face.sign(substituted(value, face.values))
    found = _stationary(substituted(cost, face.values).top, face.zeros, moving, budget)
    return [found.get(name, ZERO) for name in side.names]


class _Face:
    """The polynomial that each piece is near a point, and the kinks that the point is on."""

    def __init__(self, point: Mapping[str, Ratio]) -> None:
        self.point = {name: float(as_number(value)) for name, value in point.items()} | {T: 0.0}
        self.values: dict[str, Ratio] = {}
        self.zeros: list[Polynomial] = []

    def sign(self, ratio: Ratio) -> int:
        terms = [c * math.prod(self.point[x] for x in m) for m, c in ratio.top.terms.items()]
        if abs(sum(terms)) > _AT_A_KINK * sum(map(abs, terms)):
            return 1 if sum(terms) > 0 else -1
        if ratio.top.unknowns:
            self.zeros.append(ratio.top)
        return 0

    def settle(self, piece: Piece) -> None:
        if piece.kind == ROOT:
            raise NotShown("the optimum may be irrational")
        *test, a, b = (substituted(each, self.values) for each in piece.arguments)
        lead = a - b if piece.kind == MAXIMUM else test[0]
        self.values[piece.name] = a if self.sign(lead) >= 0 else b


def _stationary(
    cost: Polynomial, zeros: list[Polynomial], start: Mapping[str, Ratio], budget: Budget
) -> dict[str, Ratio]:
    """By Lagrange's multipliers. Along a flat direction, a weight stays where it starts."""
    multipliers = [f"multiplier{index}" for index in range(len(zeros))]
    for name, zero in zip(multipliers, zeros, strict=True):
        cost += Polynomial.of(1, name) * zero
    if degree(cost) > 2:
        raise NotShown("the optimum may be irrational")
    names = [*start, *multipliers]
    rows = [
        {
            names.index(monomial[0]) if monomial else refutations.RIGHT: c if monomial else -c
            for monomial, c in refutations.coefficients(slope(cost, name)).items()
        }
        for name in names
    ]
    found = refutations.solve(
        rows, dict(enumerate(map(refutations.as_function, start.values()))), budget
    )
    if found is None:
        raise NotShown("the objective is not level on that piece")
    return {name: refutations.as_ratio(found[index]) for index, name in enumerate(start)}


# The search for a certificate that exact arithmetic can check.


def exact_certificate(
    problem: Problem, family: Family, budget: Budget
) -> tuple[Family, dict[str, Any]]:
    """With the family's stated optima made exact. Raises `NotShown` if none is found."""
    sides = [ExactSide(problem, family, index, family.from_repeats) for index in (0, 1)]
    optima = [find_optimum(side, budget) for side in sides]
    values = [reduced(s.value_of(s.at(w))) for s, w in zip(sides, optima, strict=True)]
    parts = {
        name: _side_json(side, optimum, value, budget)
        for name, side, optimum, value in zip(SIDES, sides, optima, values, strict=True)
    }
    first, second = (
        hints._replace(optimum=_at_first_k(problem, hints.optimum, optimum))
        for hints, optimum in zip(family.sides, optima, strict=True)
    )
    heading = {"version": VERSION, "rests_on": list(EXACT), "from_repeats": family.from_repeats}
    return family._replace(sides=(first, second)), heading | {"sides": parts}


def _side_json(side: ExactSide, optimum: list[Ratio], value: Ratio, budget: Budget) -> Any:
    denials = list(side.denials(value))
    centred = list(dict.fromkeys(_centred(side, optimum)))
    bases = side.unknown.bases
    return {
        "optimum": [each.to_json() for each in optimum],
        "value": value.to_json(),
        "refutations": {d.name: Refuter(d, bases, centred, budget).refutation() for d in denials},
    }


def _centred(side: ExactSide, optimum: list[Ratio]) -> Iterator[Polynomial]:
    """Each squared term and each variable, less its value at the optimum."""
    values, pieces = dict(zip(side.names, optimum, strict=True)), Pieces()
    for piece in side.unknown.pieces.made:
        rule: Any = {MAXIMUM: pieces.maximum, ROOT: pieces.root}.get(piece.kind, pieces.choice)
        values[piece.name] = rule(*(substituted(each, values) for each in piece.arguments))
    for form in [*side.unknown.bases, *(Ratio.of(1, name) for name in values)]:
        if form.top.unknowns:
            centred = primitive((form - substituted(form, values)).top)
            is_falling = centred and centred.terms[max(centred.terms, key=lambda m: m[::-1])] < 0
            yield -centred if is_falling else centred


def _at_first_k(problem: Problem, shape: Point, optimum: list[Ratio]) -> Point:
    numbers = iter(map(as_number, optimum))

    def entry(size: int) -> Any:
        return next(numbers) if size == 1 else tuple(next(numbers) for _ in range(size))

    w = tuple(entry(problem.parts) for _ in shape.w)
    return shape._replace(w=w, intercept=entry(problem.tasks) if problem.has_intercept else None)


# An exact certificate as SMT-LIB, so that another solver can prove its steps again.

_NAMES = {"cheaper": "no candidate is cheaper", "wrong_side": "every optimum keeps the gap"}


def exact_obligations(problem: Problem, family: Family, certificate: Any) -> Iterator[Obligation]:
    losses = []
    for side, saved in exact_sides(problem, family, certificate):
        optimum, value = read_optimum(side, saved)
        losses.append(side.at(optimum).loss())
        for denial in side.denials(value):
            claim = _NAMES.get(denial.name, "a root has a value")
            name = f"stability: {SIDES[side.side]} the row, {claim}"
            yield from _refutation(name, denial, saved["refutations"][denial.name])
    high, low = losses if family.sides[0].threshold > family.sides[1].threshold else losses[::-1]
    shortfall = _holds(Fact((Ratio.of(family.gap) - high + low).top, is_strict=True))
    yield _script("stability: the two optima keep the gap", [], [shortfall])


def _refutation(name: str, denial: Denial, tree: Any) -> Iterator[Obligation]:
    """The identities' products are lemmas, which leave the solver only linear reasoning."""
    found = list(leaves(tree, denial.facts, denial.pieces))
    summands = list(dict.fromkeys(each for leaf in found for each in leaf.summands))
    polynomials = [fact.polynomial for fact in denial.facts]
    polynomials += [fact.polynomial for leaf in found for fact in leaf.case]
    cases = [
        _joined("or", (_joined("and", map(_holds, case)) for case in piece.cases()))
        for piece in denial.pieces
        if piece.kind != ROOT
    ]
    polynomials += [a.top for piece in denial.pieces for a in piece.arguments]
    polynomials += [Polynomial.of(1, piece.name) for piece in denial.pieces]
    polynomials += [each.base for each in summands]
    unknowns = sorted({name for each in polynomials for name in each.unknowns})
    lemmas = [_lemma(each, *_factors(each)) for each in summands]
    weights = [_holds(_weight(each)) for each in summands]
    yield _script(name, unknowns, [*map(_holds, denial.facts), *cases, *weights, *lemmas])
    opaque = [_lemma(s, "a", "b", *(f"c{i}" for i in range(len(s.facts)))) for s in summands]
    letters = ["a", "b", *(f"c{i}" for i in range(max(len(each.facts) for each in summands)))]
    rules = _joined("and", dict.fromkeys([*opaque, *weights]))
    yield _script(f"{name}: the signs of its products", letters, [f"(not {rules})"])


def _weight(summand: Summand) -> Fact:
    return Fact(summand.weight, summand.weight.is_positive)


def _factors(summand: Summand) -> list[str]:
    return list(map(_term, (summand.weight, summand.base, *(f.polynomial for f in summand.facts))))


def _lemma(summand: Summand, weight: str, base: str, *facts: str) -> str:
    pairs = zip((weight, *facts), (_weight(summand), *summand.facts), strict=True)
    premise = _joined("and", (_sign(term, fact.is_strict) for term, fact in pairs))
    square = [] if summand.base == UNIT else [base, base]
    value = _joined("*", [weight, *square, *facts])
    return f"(=> {premise} {_sign(value, summand.is_strict)})"


def _script(name: str, unknowns: Sequence[str], assertions: Sequence[str]) -> Obligation:
    lines = ["(set-logic QF_NRA)", *(f"(declare-fun {x} () Real)" for x in (T, *unknowns))]
    lines += [f"(assert {each})" for each in dict.fromkeys([_sign(T, False), *assertions])]
    return Obligation(name, "\n".join([*lines, "(check-sat)", ""]))


def _holds(fact: Fact) -> str:
    return _sign(_term(fact.polynomial), fact.is_strict)


def _sign(term: str, is_strict: bool) -> str:
    return f"({'>' if is_strict else '>='} {term} 0.0)"


def _term(polynomial: Polynomial) -> str:
    terms = [
        _joined("*", [f"{c}.0" if c > 0 else f"(- {-c}.0)", *monomial])
        for monomial, c in sorted(polynomial.terms.items())
    ]
    return _joined("+", terms or ["0.0"])


def _joined(operator: str, given: Iterable[str]) -> str:
    terms = list(given)
    return terms[0] if len(terms) == 1 else f"({operator} {' '.join(terms)})"
