"""Between the checker's terms and sympy, which tidies constants and prints them."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from proofs.stability.checker.bounds.polynomials import rational
from proofs.stability.checker.bounds.setting import power
from proofs.stability.checker.bounds.terms import Term, make, number
from proofs.stability.checker.numbers import Expression, NotShown, to_rational

ALGEBRAIC: dict[str, Callable[..., Any]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "neg": lambda a: -a,
    "pow": lambda a, k: a**k,
    "power": lambda a, e: a**e,
    "sqrt": sympy.sqrt,
}
_FUNCTIONS = {
    **{"exp": sympy.exp, "log": sympy.log, "abs": sympy.Abs, "ceil": sympy.ceiling},
    **{"maximum": sympy.Max, "minimum": sympy.Min},
}


def to_sympy(term: Term, symbol_for: Callable[[Term], Expression | None]) -> Expression:
    """`symbol_for` is asked about every part that is not algebraic, and may decline."""
    if (value := term.value if term.head == "index" else rational(term)) is not None:
        return to_rational(Fraction(value))
    if term.head not in ALGEBRAIC and (symbol := symbol_for(term)) is not None:
        return symbol
    parts = [to_sympy(each, symbol_for) for each in term.arguments if each.sort != "truth"]
    if term.head in ("maximum", "minimum"):  # sympy's own comparisons are slow.
        return _FUNCTIONS[term.head](*parts, evaluate=all(each.is_number for each in parts))
    if term.head == "softplus":
        return sympy.log(1 + sympy.exp(*parts))
    if function := ALGEBRAIC.get(term.head) or _FUNCTIONS.get(term.head):
        return function(*parts)
    raise NotShown("a number has no closed form within the rules")


def to_term(value: Expression, term_for: Callable[[Expression], Term]) -> Term:
    """As a person would write it, with one fraction bar and no leading minus in a sum."""
    value = sympy.S(value)
    if value.is_Symbol:
        return term_for(value)
    if value.is_Rational:
        return number(Fraction(value.p, value.q))
    if value is sympy.E:
        return make("exp", 1)
    if value.is_Add or value.is_Mul:
        return (_sum if value.is_Add else _product)(value, term_for)
    if value.is_Pow and value.exp.is_Rational:
        return power(to_term(value.base, term_for), Fraction(value.exp.p, value.exp.q))
    for head, function in _FUNCTIONS.items():
        if value.func is function:
            first, *others = (to_term(each, term_for) for each in value.args)
            return (
                reduce(lambda a, b: make(head, a, b), others, first)
                if others
                else make(head, first)
            )
    raise NotShown(f"the number {value} is beyond the rules")


def _sum(value: Expression, term_for: Callable[[Expression], Term]) -> Term:
    first, *others = sorted(value.args, key=lambda t: (t.could_extract_minus_sign(), t.is_number))
    total = to_term(first, term_for)
    for part in others:
        is_negative = part.could_extract_minus_sign()
        total = total - to_term(-part, term_for) if is_negative else total + to_term(part, term_for)
    return total


def _product(value: Expression, term_for: Callable[[Expression], Term]) -> Term:
    scale, factors = value.as_coeff_mul(rational=True)
    above = [number(abs(scale.p))] if abs(scale.p) != 1 else []
    below = [number(scale.q)] if scale.q != 1 else []
    for factor in factors:
        if factor.is_Pow and factor.exp.is_negative:
            below.append(to_term(factor.base**-factor.exp, term_for))
        else:
            above.append(to_term(factor, term_for))
    product = reduce(Term.__mul__, above or [number(1)])
    product = product / reduce(Term.__mul__, below) if below else product
    return -product if scale < 0 else product
