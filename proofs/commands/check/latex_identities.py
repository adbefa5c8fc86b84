"""An exact certificate as a proof in LaTeX: the optima, and the identities that show them so."""

from collections.abc import Iterator
from typing import Any

import sympy

from orders.formula.latex import number
from orders.objective import Objective, problem_of
from proofs.commands.check.latex_polynomials import Expression, Spelling, displayed, multiple
from proofs.commands.check.notation import listed
from proofs.stability.checker.families.exact import (
    CHEAPER,
    WRONG_SIDE,
    Denial,
    ExactSide,
    exact_sides,
    read_optimum,
)
from proofs.stability.checker.families.family import SIDES, Family
from proofs.stability.checker.families.polynomials import UNIT
from proofs.stability.checker.families.positivity import Fact, Leaf, Summand, leaves


def exact_proof(
    objective: Objective, family: Family, certificate: Any, letter: str, cost: str
) -> Iterator[str]:
    problem = problem_of(objective)
    if problem.parts > 1:
        yield r"The weights $w_1, w_2, \ldots$ are numbered feature by feature."
    yield "Each identity below can be checked by expanding it. No term on its right is negative:"
    yield rf"its coefficient is at least 0 for ${letter} \ge {family.from_repeats}$,"
    yield "and each other factor is a square, or is at least 0"
    yield "by a definition, a constraint or what has been supposed."
    for side, saved in exact_sides(problem, family, certificate):
        yield from ("", rf"\textit{{{SIDES[side.side].capitalize()} the row.}}")
        yield from _SideText(side, saved, Spelling(letter, side.first, side.names), cost).lines()


class _SideText:
    def __init__(self, side: ExactSide, saved: Any, spelling: Spelling, cost: str) -> None:
        self.side, self.trees, self.spelling = side, saved["refutations"], spelling
        self.optimum, self.value = read_optimum(side, saved)
        self.cost, self.least = cost, f"{cost}^*"
        self.denials = {denial.name: denial for denial in side.denials(self.value)}
        own, other = (side.family.sides[i].threshold for i in (side.side, 1 - side.side))
        wrong, right = ("<", r"\ge") if own > other else (">", r"\le")
        self.wrong, self.right = f"{wrong} {number(own)}", f"{right} {number(own)}"

    def lines(self) -> Iterator[str]:
        yield from self._objective()
        yield from self._optimum()
        yield from self._optimality()
        if not self.side.family.every_solver:
            return
        if self._is_unique():
            yield "At an optimum each of these terms is 0. Those linear equations have one"
            yield "solution, so there is no other optimum."
            return
        denial, loss = self.denials[WRONG_SIDE], self.spelling.text(self.side.unknown.loss())
        yield from self._definitions(denial, len(self.denials[CHEAPER].pieces))
        yield rf"Suppose that an optimum has $\ell_0 = {loss} {self.wrong}$."
        yield from self._cases(denial)
        yield rf"So every optimum has $\ell_0 {self.right}$."

    def _definitions(self, denial: Denial, start: int = 0) -> Iterator[str]:
        texts = [f"${self.spelling.definition(piece)}$" for piece in denial.pieces[start:]]
        if texts:
            yield f"Let {'; '.join(texts)}."

    def _objective(self) -> Iterator[str]:
        spelling, denial = self.spelling, self.denials[CHEAPER]
        yield from self._definitions(denial)
        yield "The objective is"
        yield displayed(self.cost, spelling.summands(spelling.of(self.side.unknown.cost())))
        binding = [each for each in denial.conditions[1:] if each[0].top.unknowns]
        texts = [_inequality(spelling.text(value), is_strict) for value, is_strict in binding]
        if texts:
            yield f"subject to {listed(list(dict.fromkeys(texts)))}."

    def _optimum(self) -> Iterator[str]:
        text, variables = self.spelling.text, map(self.spelling.variable, self.side.names)
        pairs = zip(variables, self.optimum, strict=True)
        yield "The candidate"
        yield r"\[ " + r", \quad ".join(f"{sympy.latex(v)} = {text(w)}" for v, w in pairs) + r" \]"
        yield "is feasible, and has" if self.side.problem.constraints else "has"
        yield f"${self.cost} = {self.least} = {text(self.value)}$"
        yield rf"and $\ell_0 = {text(self.side.at(self.optimum).loss())} {self.right}$."

    def _leaves(self, denial: Denial) -> list[Leaf]:
        return list(leaves(self.trees[denial.name], denial.facts, denial.pieces))

    def _optimality(self) -> Iterator[str]:
        denial = self.denials[CHEAPER]
        leaf, *others = self._leaves(denial)
        if not denial.facts[0].polynomial:
            yield "It is an optimum, since the objective is constant."
        elif not others and self._has_excess(leaf, denial):
            yield from ("It is an optimum, since", self._identity(leaf, denial))
        else:
            yield f"Suppose that a feasible candidate has ${self.cost} < {self.least}$."
            yield from (*self._cases(denial), "So it is an optimum.")

    def _cases(self, denial: Denial) -> Iterator[str]:
        found = self._leaves(denial)
        if len(found) > 1:
            yield "The following cases cover everything."
        for leaf in found:
            if leaf.case:
                yield f"If {listed(list(self._assumed(leaf.case)))}, then"
            yield self._identity(leaf, denial)
        yield "In each, the" if len(found) > 1 else "The"
        yield "right side is larger than the left, which is absurd."

    def _assumed(self, case: tuple[Fact, ...]) -> Iterator[str]:
        for index, (polynomial, is_strict) in enumerate(case):
            form = self.spelling.of(polynomial)
            text = self.spelling.text(form / self.spelling.scale(form))
            if Fact(-polynomial) not in case or is_strict:
                yield _inequality(text, is_strict)
            elif Fact(-polynomial) in case[index + 1 :]:
                yield f"${text} = 0$"

    def _has_excess(self, leaf: Leaf, denial: Denial) -> bool:
        """Whether the identity can be solved for the excess of the cost over the least one."""
        return any(_is_lone(each, denial.facts[0]) for each in leaf.summands)

    def _identity(self, leaf: Leaf, denial: Denial) -> str:
        terms = [self._term(each, denial) for each in leaf.summands]
        left, divisor = "0", terms[0][0] if leaf.summands[0].weight.is_positive else 1
        if self._has_excess(leaf, denial):
            at = next(i for i, each in enumerate(leaf.summands) if _is_lone(each, denial.facts[0]))
            left, divisor = f"{self.cost} - {self.least}", terms.pop(at)[0]
        return displayed(left, [multiple(sympy.factor(c / divisor), rest) for c, rest in terms])

    def _term(self, summand: Summand, denial: Denial) -> tuple[Expression, str]:
        """Its coefficient, and its factors with a leading coefficient of ±1."""
        spelling, factors = self.spelling, []
        coefficient = spelling.of(summand.weight)
        own = [(fact.polynomial, 1) for fact in summand.facts]
        for polynomial, power in ([(summand.base, 2)] if summand.base != UNIT else []) + own:
            if power == 1 and polynomial == denial.facts[0].polynomial:
                scale = spelling.of(denial.conditions[0][0].bottom)
                text = f"{self.least} - {self.cost}"
            else:
                scale = spelling.scale(spelling.of(polynomial))
                text = spelling.text(spelling.of(polynomial) / scale)
            coefficient *= scale**power
            factors.append(rf"\left({text}\right)" + ("^2" if power == 2 else ""))
        return coefficient, " ".join(factors)

    def _is_unique(self) -> bool:
        """Whether the one identity's terms give linear equations that have one solution."""
        denial = self.denials[CHEAPER]
        leaf, *others = self._leaves(denial)
        if others or not self._has_excess(leaf, denial):
            return False
        zeros = []
        for each in leaf.summands:
            factors = ([each.base] if each.base != UNIT else []) + [
                fact.polynomial for fact in each.facts
            ]
            if len(factors) != 1 or not each.weight.is_positive:
                return False
            form = self.spelling.of(factors[0])
            zeros += (
                [form / self.spelling.scale(form)] if not _is_lone(each, denial.facts[0]) else []
            )
        names = [*(piece.name for piece in denial.pieces), *self.side.names]
        variables = list(map(self.spelling.variable, names))
        slopes = sympy.Matrix(
            len(zeros), len(names), lambda i, j: sympy.cancel(zeros[i].diff(variables[j]))
        )
        moves = (vector[len(denial.pieces) :] for vector in slopes.nullspace())
        return bool(zeros) and not slopes.free_symbols and not any(map(any, moves))


def _is_lone(summand: Summand, fact: Fact) -> bool:
    return summand.facts == (fact,) and summand.base == UNIT and summand.weight.is_positive


def _inequality(text: str, is_strict: bool) -> str:
    return f"${text} > 0$" if is_strict else rf"${text} \ge 0$"
