"""A certificate's polynomials in LaTeX, as functions of k and no longer of t."""

from collections.abc import Sequence
from typing import Any

import sympy

from proofs.stability.checker.families.polynomials import Polynomial, Ratio, T
from proofs.stability.checker.families.positivity import MAXIMUM, ROOT, Piece

Expression = Any
_LONGEST_LINE = 150  # in characters of source


class Spelling:
    """`names` are the coordinates of a candidate."""

    def __init__(self, letter: str, first: int, names: Sequence[str]) -> None:
        self.k, self.first = sympy.Symbol(letter), first
        self._has_one_intercept = "b2" not in names

    def variable(self, name: str) -> Expression:
        if name == T:
            return self.k - self.first
        is_plain = name == "b1" and self._has_one_intercept
        return sympy.Symbol("b" if is_plain else f"{name[0]}_{name[1:]}")

    def of(self, value: Polynomial | Ratio) -> Expression:
        if isinstance(value, Ratio):
            return self.of(value.top) / self.of(value.bottom)
        terms = (c * sympy.Mul(*map(self.variable, m)) for m, c in value.terms.items())
        return sympy.expand(sympy.Add(*terms))

    def terms(self, expression: Expression) -> list[tuple[Expression, Expression]]:
        """Each coefficient, factored, with its monomial. The highest come first."""
        unknowns = sorted(expression.free_symbols - {self.k}, key=str)
        if not unknowns:
            return [(sympy.factor(expression), sympy.S.One)]
        top, bottom = sympy.fraction(sympy.together(expression))
        return [
            (sympy.factor(c / bottom), sympy.Mul(*map(sympy.Pow, unknowns, powers)))
            for powers, c in sympy.Poly(top, *unknowns).terms(order="grlex")
        ]

    def scale(self, expression: Expression) -> Expression:
        """The size of the leading coefficient, if that keeps its sign for every k, and else 1."""
        lead, t = self.terms(expression)[0][0], sympy.Dummy(nonnegative=True)
        shifted = sympy.expand(lead.subs(self.k, self.first + t))
        return lead if shifted.is_positive else -lead if shifted.is_negative else sympy.S.One

    def summands(self, expression: Expression) -> list[str]:
        pairs = self.terms(expression)
        return [
            multiple(c, "" if monomial == 1 else sympy.latex(monomial)) for c, monomial in pairs
        ]

    def text(self, value: Expression) -> str:
        expression = self.of(value) if isinstance(value, Polynomial | Ratio) else value
        return " ".join(self.summands(expression)).removeprefix("+ ")

    def definition(self, piece: Piece) -> str:
        texts = list(map(self.text, piece.arguments))
        if piece.kind == ROOT:
            value = rf"\sqrt{{{texts[0]}}}"
        elif piece.kind != MAXIMUM:
            value = rf"{texts[1]} \text{{ if }} {texts[0]} \ge 0 \text{{, and else }} {texts[2]}"
        elif piece.arguments[0] == -piece.arguments[1]:
            value = rf"\left|{texts[0]}\right|"
        else:
            value = rf"\max\left\{{{texts[0]}, {texts[1]}\right\}}"
        return f"{sympy.latex(self.variable(piece.name))} = {value}"


def multiple(coefficient: Expression, rest: str) -> str:
    """With its sign in front."""
    sign, size = (
        ("-", -coefficient) if coefficient.could_extract_minus_sign() else ("+", coefficient)
    )
    shown = rf"\left({sympy.latex(size)}\right)" if size.is_Add else sympy.latex(size)
    return f"{sign} {rest if size == 1 and rest else f'{shown} {rest}'.strip()}"


def displayed(left: str, summands: Sequence[str]) -> str:
    """An equation, broken before a summand wherever a line is full."""
    lines = [""]
    for summand in summands or ["0"]:
        if lines[-1] and len(lines[-1]) + len(summand) > _LONGEST_LINE:
            lines.append("")
        lines[-1] += f" {summand}"
    body = " \\\\\n&\\quad".join(lines).removeprefix(" +")
    return f"\\begin{{align*}}\n{left} &={body}\n\\end{{align*}}"
