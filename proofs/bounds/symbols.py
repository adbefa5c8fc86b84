"""sympy expressions as kernel terms, so that what is proved is the bound that is reported."""

from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from proofs.kernel import REAL, And, KernelError, Term, Theorem, assume, constants, term


class Symbols:
    """One real constant for each positive symbol, root or power. `facts` says what is known."""

    def __init__(self) -> None:
        self._constants: dict[Any, Term] = {}
        self._facts: dict[Any, Theorem] = {}

    @property
    def facts(self) -> list[Theorem]:
        return list(self._facts.values())

    def positive(self, symbol: Any) -> Theorem:
        self(symbol)
        return self._facts[symbol]

    def __call__(self, expression: Any) -> Term:
        if expression.is_Rational:
            return term(Fraction(int(expression.p), int(expression.q)))
        if expression.is_Add or expression.is_Mul:
            return reduce(add if expression.is_Add else mul, map(self, expression.args))
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.is_negative:
            return 1 / self(expression.base**-expression.exp)
        if expression.is_Pow and expression.exp.is_Integer:
            return self(expression.base) ** int(expression.exp)
        if expression not in self._constants:
            self._constants[expression] = self._new_constant(expression)
        return self._constants[expression]

    def _new_constant(self, expression: Any) -> Term:
        base, exponent = expression.as_base_exp()
        if not ((expression.is_Symbol or expression.is_Pow) and base.is_positive):
            raise KernelError(f"{expression} is neither a positive symbol nor a power of one.")
        (constant,) = constants(str(expression).replace(" ", ""), REAL)
        is_root = exponent == sympy.S.Half
        fact = And(constant > 0, constant**2 == self(base)) if is_root else constant > 0
        self._facts[expression] = assume(f"{expression} > 0", fact)
        return constant
