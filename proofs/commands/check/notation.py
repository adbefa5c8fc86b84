"""The symbols and formulas of one objective, in LaTeX."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from orders.formula import latex
from orders.formula.latex import Typesetter, number
from orders.formula.parameters import Parameter, extremes, read_parameters
from orders.objective import Objective, problem_of
from orders.support.errors import InputError
from proofs.stability.answer import Stability, Symbolic


class Notation:
    """One objective's symbols and formulas, with its parameters by name where that can be."""

    def __init__(
        self, objective: Objective, more_names: Sequence[str] = (), taken: Collection[str] = ()
    ) -> None:
        """A parameter whose symbol is `taken` gets a tilde."""
        self.objective, named = objective, objective
        self.parameters = read_parameters(objective.params)
        for name, each in self.parameters.items():
            with suppress(InputError):  # An exponent has to stay a number.
                if not each.is_range:
                    named = named.replace(
                        params=[f"{name}{'[j]' if each.is_per_feature else ''}>0"]
                    )
        self.problem = problem_of(named)
        self.names = latex.symbols([*self.parameters, *more_names])
        self.renamed = [name for name in self.parameters if self.names[name] in taken]
        self.names |= {name: rf"\tilde{{{self.names[name]}}}" for name in self.renamed}
        self._typesetter = Typesetter(self.problem, self.names)

    def cost(self) -> str:
        over = "w, b" if self.problem.has_intercept else "w"
        return rf"\min_{{{over}}} \; {self._typesetter.formula(self.problem.written.cost)}"

    def constraints(self) -> list[str]:
        return list(map(self._typesetter.constraint, self.problem.written.constraints))

    def loss(self) -> str:
        return self._typesetter.formula(self.problem.written.loss)

    def expression(self, value: Symbolic, answer: Stability) -> str:
        """A bound or one of its constants, in the symbols of the statement."""
        import sympy

        meanings = dict(self.names)
        for name, symbol in self.names.items():
            for extreme, word in zip(extremes(name), ("min", "max"), strict=True):
                meanings[extreme] = rf"\left(\{word}_j {{{symbol}}}_j\right)"
        shown = meanings | {stated: meanings[name] for stated, name in answer.origins.items()}
        for limit, letter in zip(answer.limits, (r"\kappa", "B"), strict=True):
            shown[limit.text] = letter + ("'" if letter in self.names.values() else "")
        symbols = value.expression.free_symbols
        names = {each: f"{{{shown.get(each.name, each.name)}}}" for each in symbols}
        return sympy.latex(value.expression, symbol_names=names)

    def setting(self, parameter: Parameter) -> str:
        name = f"{{{self.names.get(parameter.name, 'y')}}}" + (
            "_j" if parameter.is_per_feature else ""
        )
        if parameter.entries:
            entries = [*map(number, parameter.entries), *[number(parameter.entries[-1])] * 2]
            return rf"{name.removesuffix('_j')} = ({', '.join(entries)}, \ldots)"
        if parameter.value is not None:
            return f"{name} = {number(parameter.value)}"
        low, high = (
            r"<" if is_strict else r"\le"
            for is_strict in (parameter.excludes_low, parameter.excludes_high)
        )
        start = "" if parameter.low is None else f"{number(parameter.low)} {low} "
        return (
            start + name + ("" if parameter.high is None else f" {high} {number(parameter.high)}")
        )


def vector(entries: Any) -> str:
    if isinstance(entries, list | tuple):
        return f"({', '.join(map(vector, entries))})"
    return number(entries)


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
