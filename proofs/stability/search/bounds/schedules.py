"""The sum of step sizes that fall with the step t, by their integral."""

import sympy

from proofs.stability.building import ONE, T, of_p
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import STEPS, P, at_most
from proofs.stability.checker.bounds.terms import Term, substitute
from proofs.stability.checker.numbers import NotShown, factored
from proofs.stability.search.bounds import calculus
from proofs.stability.search.bounds.identities import Shields, tidy
from proofs.stability.search.bounds.prover import Prover, attempt

_FROM_ONE = at_most(1, P)


def sum_of_schedule(prover: Prover, size: Term, modulus: Term) -> Step:
    """A power of a line in t has a closed integral. Any other schedule counts as its first step."""
    first = tidy(prover, substitute(size, {"t": ONE}))
    with prover.fixing(["t"], at_most(1, T)):
        if not attempt(prover.show, at_most(size, first)):
            raise NotShown("the first step was not shown to be the largest")
        integral = _integral(prover, size)
    step = integral and attempt(
        _by_integral, prover, size, modulus, substitute(size, {"t": P}), integral
    )
    return step or _by_integral(prover, size, modulus, first, first * P)


def _integral(prover: Prover, size: Term) -> Term | None:
    shields = Shields(prover)
    whole, t = shields.expression(size), shields.expression(T)
    factor, power = factored(whole).as_independent(t, as_Add=False)
    line, exponent = power.as_base_exp()
    if (slope := line.diff(t)).has(t) or slope == 0 or not exponent.is_Rational:
        return None
    integral = sympy.log(line) if exponent == -1 else line ** (exponent + 1) / (exponent + 1)
    return substitute(shields.term(factor * integral / slope), {"t": P})


def _by_integral(prover: Prover, size: Term, modulus: Term, slope: Term, integral: Term) -> Step:
    found = calculus.derivative(prover, integral, _FROM_ONE)
    derivative = prover.by("derivative_same", found, F=integral, G=slope)
    falls = calculus.rising(prover, -slope, domain=_FROM_ONE)
    total = tidy(prover, of_p(slope, 1) + of_p(integral, STEPS) - of_p(integral, 1))
    return prover.by("accumulates_falling", derivative, falls, a=size, c=modulus, T=STEPS, H=total)
