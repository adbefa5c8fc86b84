"""Constants that floating point suggests. Each still has to be proved."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from typing import Any

import numpy as np
import sympy

from orders.formula.parameters import extremes
from proofs.stability.building import (
    ONE,
    ZERO,
    folded,
    is_constant,
    replaced,
    times,
    unknowns,
)
from proofs.stability.checker.bounds.setting import POSITION, B, M, P
from proofs.stability.checker.bounds.terms import Term, leaf, number, subterms
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds.identities import Shields
from proofs.stability.search.bounds.prover import Prover
from proofs.stability.symbols import to_sympy

_HALF_GRID = np.concatenate(
    [np.geomspace(1e-4, 0.05, 12), np.linspace(0.06, 8, 200), [16, 99, 300]]
)
_GRID = np.concatenate([-_HALF_GRID[::-1], _HALF_GRID])
_MOST_GUESSES, _MOST_PIECES = 3, 32
_FORKS = ("where", "sign", "abs", "maximum", "minimum")


def _sampled(prover: Prover, term: Term, stretch: float = 1.0) -> np.ndarray:
    """Its values along p, by labels and by places."""
    setting, sampler = prover.setting, prover.sampler
    problem = setting.problem
    examples = np.array(problem.label_examples(), dtype=float)
    examples *= stretch if problem.largest_label is None else 1
    columns = np.eye(problem.tasks) if problem.classes else [examples] * problem.tasks
    values: dict[Term, Any] = {
        y: each[:, None] for y, each in zip(setting.labels, columns, strict=True)
    }
    values |= {P: stretch * _GRID[:, None, None], POSITION: np.arange(1.0, 4)}
    for entry in (each for each in unknowns(term) if each.head == "entry"):
        least, greatest = map(sampler.fixed, _ends(entry))
        values[entry] = np.linspace(least, greatest, 3)
    return sampler.number(term, values) + np.zeros((len(_GRID), 1, 1))


def _ends(entry: Term) -> list[Term]:
    return [leaf("symbol", each) for each in extremes(entry.arguments[0].value)]


def _branches(fork: Term) -> list[Term]:
    if fork.head in ("sign", "abs"):
        size = fork.arguments[0] if fork.head == "abs" else ONE
        return [size, -size]
    return list(fork.arguments[-2:])


def _smooth_pieces(term: Term) -> Iterator[Term]:
    fork = next(
        (e for e in reversed(subterms(term)) if e.head in _FORKS and not is_constant(e)), None
    )
    if fork is None:
        yield term
        return
    for branch in _branches(fork):
        yield from _smooth_pieces(replaced(term, {fork: branch}))


def _values_at_zero(prover: Prover, term: Term, order: int) -> Iterator[Term]:
    """Of each piece or its derivative, at the first place and at the last."""
    entries = [each for each in unknowns(term) if each.head == "entry"]
    places = (0, 1) if "j" in term.free else (0,)
    for piece, end in product(islice(_smooth_pieces(term), _MOST_PIECES), places):
        changes = {POSITION: (ONE, M)[end], **dict.fromkeys(prover.setting.labels, ONE)}
        piece = folded(replaced(piece, changes | {each: _ends(each)[end] for each in entries}))
        shields, p = Shields(prover), sympy.Symbol("p")

        def symbol(atom: Term) -> Any:
            return p if atom is P else None if "p" in atom.free else shields.symbol(atom)  # noqa: B023

        with suppress(NotShown):
            yield shields.term(
                sympy.factor_terms(to_sympy(piece, symbol).diff(p, order).xreplace({p: 0}))
            )


def _ranked(prover: Prover, guesses: list[Term], target: float, side: int) -> list[Term]:
    """Those on one side of the target, nearest first, and of equals the more general."""
    found = {}
    for guess in filter(is_constant, dict.fromkeys(guesses)):
        excess = side * (float(prover.sampler.number(guess)) - target)
        if excess >= -1e-6 * (1 + abs(target)):
            found[guess] = round(abs(excess), 6), -len(unknowns(guess))
    return sorted(found, key=found.__getitem__)[:_MOST_GUESSES]


def _near(value: float) -> list[Term]:
    simple = Fraction(value).limit_denominator(20)
    exact = Fraction(value).limit_denominator(10_000)
    return [
        number(each)
        for each in (
            simple,
            simple / 2,
            simple * 2,
            *([exact] if abs(exact - value) < 1e-12 else []),
        )
    ]


def _largest(samples: np.ndarray) -> float:
    """Far out, a ratio of exponentials overflows or cancels to noise."""
    is_lost = ~np.isfinite(samples)
    has_noise = is_lost.any() and not is_lost[abs(_GRID) < 0.3].any()
    kept = samples[abs(_GRID) < 0.3] if has_noise and is_lost[abs(_GRID) <= 16].any() else samples
    return float(abs(np.where(np.isfinite(kept), kept, 0)).max())


def ceilings(prover: Prover, term: Term) -> Iterator[Term]:
    """Constants that may bound the size of a function of p everywhere."""
    if is_constant(term) or any(
        e.head not in ("p", "y", "position", "entry") and not is_constant(e) for e in unknowns(term)
    ):
        return
    near, far = (_largest(_sampled(prover, term, stretch)) for stretch in (1, 50))
    if not 0 < near < 1e12 or far > 1.05 * near:
        return
    symbols = sorted(
        (e for e in unknowns(term) if is_constant(e) and e is not B), key=lambda e: e.digest
    )
    guesses = [times(factor, symbol) for symbol in symbols for factor in (1, 2)]
    if symbols or "j" in term.free:
        guesses += [
            times(sign, each) for each in _values_at_zero(prover, term, 0) for sign in (1, -1)
        ]
    yield from _ranked(prover, [*guesses, *_near(max(near, far))], max(near, far), 1)


def _second_derivatives(prover: Prover, slope: Term) -> np.ndarray:
    """Between the points of the grid. Infinite where unknown."""
    with np.errstate(all="ignore"):
        quotients = np.diff(_sampled(prover, slope), axis=0) / np.diff(_GRID)[:, None, None]
    return np.where(np.isfinite(quotients), quotients, np.inf)


def moduli(prover: Prover, slope: Term) -> list[Term]:
    """Rates at which this derivative may always rise."""
    least = float(_second_derivatives(prover, slope).min())
    if not -1e3 < least < 1e12:
        return []
    guesses = [*_values_at_zero(prover, slope, 1), ZERO, *_near(least)]
    # A guess may fail at other values of the parameters, or at a kink beyond the grid.
    cautious = [ZERO] if least > 0 else [number(math.floor(4 * least))] if least < -1e-3 else []
    return list(dict.fromkeys([*_ranked(prover, guesses, least, -1), *cautious]))


def may_rise(prover: Prover, slope: Term) -> bool:
    """Unless it plainly falls, near enough to 0 that rounding is not the cause."""
    is_near = (abs(_GRID[1:]) > 0.05) & (abs(_GRID[1:]) < 3)
    return not _second_derivatives(prover, slope)[is_near].min() < -1e-3


def numbers_in(constraint: Term) -> list[Term]:
    """Those that a feasible point or a limit on the weights may be made of."""
    parts = subterms(constraint)
    named = [each for each in parts if each.head == "symbol"]
    sides = (side for each in parts if each.head in ("at_most", "equal") for side in each.arguments)
    return list(
        dict.fromkeys(
            [*named, *(folded(e) for e in sides if is_constant(e) and e not in (ZERO, M)), ONE]
        )
    )[:6]
