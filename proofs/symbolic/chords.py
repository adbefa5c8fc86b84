"""Numerical bounds on logs, exponentials and powers, tightened where a model misuses them.

Trusted code. A convex function lies below a chord between its ends, and above it outside them.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

import z3

from orders.formula import reals
from proofs.smt.solving import rational_value
from proofs.symbolic.calculus import Application, Calculus, Function, shape
from proofs.symbolic.terms import Term, every, numeral

_BITS = 24
_TOLERANCE = Fraction(1, 2**16)


def tighten(calculus: Calculus, model: Any, round_number: int) -> bool:
    """Rule out the model's wrong function values. False if none was found."""
    tightened = False
    for function, applications in list(calculus.applications.items()):
        for application in [] if function.is_algebraic else applications:
            x, claimed = (rational_value(model, term) for term in application)
            try:
                low, high = reals.bounds(function.at(x), _BITS)
                if low - _TOLERANCE <= claimed <= high + _TOLERANCE:
                    continue
            except reals.Undefined:
                continue
            except reals.Undecided:
                pass
            facts = every(chord_facts(function, application, _anchors(function, x, round_number)))
            inside = function.domain(application.argument)
            calculus.theory.know(z3.Implies(inside, facts), application.value)
            tightened = True
    return tightened


def _anchors(function: Function, x: Fraction, round_number: int) -> list[Fraction]:
    """Simple points around x, closer in each round."""
    step = Fraction(1, 2 ** min(round_number + 1, 10))
    if function.exponent is None and function.operation != "log":
        centre = round(sorted([Fraction(-40), x, Fraction(40)])[1] / step) * step
        return [centre + step * offset for offset in (-8, -1, 0, 1, 8)]
    x = sorted([Fraction(1, 2**20), x, Fraction(2**40)])[1]
    scale = Fraction(2) ** (x.numerator.bit_length() - x.denominator.bit_length() - 1)
    centre = round(x / scale / step) * step * scale
    return [centre / 4, centre - step * scale, centre, centre + step * scale, centre * 4]


def chord_facts(
    function: Function, application: Application, anchors: list[Fraction]
) -> Iterator[Term]:
    """The anchors must lie in the function's domain."""
    direction, curvature = shape(function)
    x, value = application.argument, curvature * application.value  # now a convex function
    enclosed = [
        (a, reals.bounds(function.at(a) * Fraction(curvature), _BITS)) for a in sorted(set(anchors))
    ]

    def line(start: Fraction, start_value: Fraction, end: Fraction, end_value: Fraction) -> Term:
        slope = (end_value - start_value) / (end - start)
        return numeral(start_value) + numeral(slope) * (x - numeral(start))

    for anchor, (low, high) in enclosed:
        ahead = direction * curvature * (x - numeral(anchor))
        yield z3.Implies(ahead >= 0, value >= numeral(low))
        yield z3.Implies(ahead <= 0, value <= numeral(high))
    for (a, (a_low, a_high)), (b, (b_low, b_high)) in pairwise(enclosed):
        is_between = z3.And(x >= numeral(a), x <= numeral(b))
        yield z3.Implies(is_between, value <= line(a, a_high, b, b_high))
        yield z3.Implies(x >= numeral(b), value >= line(a, a_high, b, b_low))
        yield z3.Implies(x <= numeral(a), value >= line(a, a_low, b, b_high))
