"""The certificate of a family as a proof in LaTeX, by identities, by boxes or by z3's queries."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy

from orders.formula.latex import number
from orders.objective import Objective, problem_of
from proofs.commands.check.notation import listed, vector
from proofs.stability.checker.families import queries as rules
from proofs.stability.checker.families.covering import CUT
from proofs.stability.checker.families.exact import (
    CHEAPER,
    WRONG_SIDE,
    Denial,
    ExactSide,
    exact_sides,
    read_optimum,
)
from proofs.stability.checker.families.family import SIDES, Family
from proofs.stability.checker.families.polynomials import UNIT, Polynomial, Ratio, T
from proofs.stability.checker.families.positivity import (
    MAXIMUM,
    ROOT,
    Fact,
    Leaf,
    Piece,
    Summand,
    leaves,
)
from proofs.stability.checker.families.queries import STEP, Query, read_queries

# A certificate's polynomials in LaTeX, as functions of k and no longer of t.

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


# An exact certificate as a proof in LaTeX: the optima, and the identities that show them so.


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


# The claims that z3 proved of a family, in LaTeX, exactly enough to put to another solver.

_IMAGES = (
    "its mirror image and, if the first row uses exactly two features, the candidates that swap "
    "their weights, or move all of one's share of that row's prediction to the other"
)


def proof_by_queries(
    saved: Mapping[str, Any], family: Family, certificate: Any, k: str, cost: str
) -> Iterator[str]:
    queries = [each for each in read_queries(certificate) if each.rule != rules.NEAR]
    yield "Each claim below is a statement of real arithmetic, which the solver z3 proved for every"
    yield rf"real ${k} \ge {family.from_repeats}$."
    yield "A logarithm, an exponential or a fractional power"
    yield "enters it through its monotonicity, and through bounds by tangents and chords."
    yield "A candidate $v$ holds the weights, and after a semicolon any intercept."
    shared = [each for each in queries if each.rule in rules.OF_BOTH_SIDES]
    yield from (rules.CLAIMS[each.rule] for each in shared)
    if any(each.rule == rules.LEVEL for each in shared):
        yield rf"That gap is ${number(family.gap)}$, and the derivative is 0 at every optimum."
    for side, name in enumerate(SIDES):
        limit, stated = _candidate(saved["hints"][name]["limit"]), _candidate(saved["optima"][name])
        yield from ("", rf"\textit{{{name.capitalize()} the row.}}")
        yield f"At ${k} = {family.from_repeats}$ an optimum lies at or near ${stated}$."
        yield f"Call $c = {limit}$ the limit. The proof does not need either to be exact."
        for query in queries:
            if query.side == side and query not in shared:
                yield from _claim(query, saved, family, k, cost)


def proof_by_boxes(family: Family, certificate: Any, k: str, cost: str) -> Iterator[str]:
    has_optimum = Query(rules.ALWAYS_ATTAINED) in read_queries(certificate)
    yield f"On $n$ rows, ${cost}$ is a sum of powers of $n$ times functions of the candidate."
    yield f"Take the sums of the terms from each power up, at ${k} = {family.from_repeats}$. By"
    yield rf"Abel's summation, if none of them rises and the whole falls, ${cost}$ falls for every"
    yield rf"${k} \ge {family.from_repeats}$. The report's certificate cuts the candidates"
    yield "into boxes, and interval arithmetic shows this of a box, or else that it is infeasible:"
    yield f"${cost}$ falls in some feasible direction, or on moving to a feasible rival. Such a box"
    yield "holds no optimum. This step is a computation, and the boxes are not listed here."
    yield r"To repeat it, give the report's JSON to \texttt{nofreelunch recheck}."
    yield rules.CLAIMS[rules.ALWAYS_ATTAINED if has_optimum else rules.CLOSED]
    if not has_optimum:
        yield "No unbounded box needs a step further out, so there is an optimum."
    for side, name in enumerate(SIDES):
        own, other = (family.sides[index].threshold for index in (side, 1 - side))
        relation = r"\ge" if own > other else r"\le"
        right = rf"$\ell_0 {relation} {number(own)}$"
        count = sum(step[0] != CUT for step in certificate[name]["steps"])
        yield from ("", rf"\textit{{{name.capitalize()} the row.}}")
        yield f"Each of the {count} boxes holds no optimum, or has {right}"
        yield "throughout." if family.every_solver else "on itself or on an image of equal cost."


def _claim(
    query: Query, saved: Mapping[str, Any], family: Family, k: str, cost: str
) -> Iterator[str]:
    own, other = (family.sides[side].threshold for side in (query.side, 1 - query.side))
    wrong, right = ("<", r"\ge") if own > other else (">", r"\le")
    has_intercept = family.sides[0].limit.intercept is not None
    if query.drops_other_parts:
        yield f"{rules.CLAIMS[rules.OTHER_PARTS]} So only candidates with those at 0 matter."
    if query.rivals:
        rivals = [_rival(name, saved, query.side, k) for name in query.rivals]
        yield f"The rivals of $v$ are {listed(rivals)}." if rivals[1:] else "The one rival is $c$."
    if query.rule == rules.BEATEN:
        yield "Some rival is feasible, and for every feasible $v$,"
        yield rf"\[ \ell_0(v) {wrong} {number(own)} \implies {cost}(r) < {cost}(v)"
        yield r"\text{ for a feasible rival } r. \]"
        yield rf"So every optimum has $\ell_0 {right} {number(own)}$."
        return
    yield rules.CLAIMS[query.rule]
    if query.rule == rules.MOVED:
        yield f"The images of a candidate are {_IMAGES}."
        if has_intercept:
            yield "So is the candidate with the intercept of $c$."
    if query.rule in (rules.STATED, rules.MOVED, *rules.MERGED):
        yield rf"The right side is $\ell_0 {right} {number(own)}$, and so some optimum is there."


def _rival(name: str, saved: Mapping[str, Any], side: int, k: str) -> str:
    own, other = (saved["hints"][SIDES[index]] for index in (side, 1 - side))
    return {
        "limit": "$c$",
        "symmetries": _IMAGES,
        "step": f"$v + {number(STEP)} (c - {_candidate(other['limit'])})$",
        "same intercept": "$c$ with the intercept of $v$",
        "near limit": rf"$c + ({_candidate(own['approach'])} + a c)/{k}$ for $a = 0$, and under "
        rf"constraints also for $a = \pm{number(STEP)}$",
    }[name]


def _candidate(point: Mapping[str, Any]) -> str:
    weights = vector(point["w"])
    return (
        weights if point["intercept"] is None else f"{weights[:-1]}; {vector(point['intercept'])})"
    )
