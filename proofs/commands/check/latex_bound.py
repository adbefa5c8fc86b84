"""A bound, its sensitivity and its lower bound in LaTeX, proved by the sentences of their rules.

Formulas stand in the running text, without \\frac or \\left, so that TeX can break them.
"""

from collections.abc import Iterator
from typing import Any

import sympy

from orders.formula.latex import as_text
from proofs.commands.check.notation import Notation, listed
from proofs.commands.check.stability import rounded_up
from proofs.stability.answer import Stability, Symbolic
from proofs.stability.checker.bounds.certificate import SENSITIVITY, VANISHES
from proofs.stability.checker.bounds.claims import BOUND, CHANGES, LOWER, MEASURES, ROLES
from proofs.stability.checker.bounds.setting import KAPPA, B
from proofs.stability.checker.bounds.table import rules
from proofs.stability.checker.bounds.terms import Term, subterms
from proofs.stability.proved import Proved
from proofs.stability.scope import SGD
from proofs.stability.sentences import (
    ATOM,
    IN_THE_PROOF,
    IN_THE_REPORT,
    PRODUCT,
    QUOTIENT,
    SUM,
    Narrator,
    Piece,
    Style,
)

_NAMED = ("sign", "softplus", "entr", "descending")
_FORMS = {
    **{name: rf"\operatorname{{{{{name}}}}}({{}})" for name in _NAMED},
    **{"exp": r"\exp({})", "log": r"\log({})", "log_ndtr": r"\log\Phi({})"},
    **{"inverse_mills": r"(\Phi'/\Phi)({})", "following": r"\operatorname{{next}}({})"},
    **{"sub": "-", "mul": r" \cdot ", "square": "{}^2", "pow": "{}^{{{}}}", "abs": "|{}|"},
    **{"sqrt": "({})^{{1/2}}", "maximum": r"\max({}, {})", "minimum": r"\min({}, {})"},
    **{"huber": r"\operatorname{{huber}}({}, {})", "where": r"\operatorname{{if}}({}, {}, {})"},
    **{"sum": r"\sum_j {}", "total": r"\sum_{{{}}} {}", "largest": r"\max_j {}", "rows": "|{}|"},
    **{"less": "{} < {}", "at_most": r"{} \le {}", "equal": "{} = {}", "not": r"\lnot({})"},
    **{"and": r"{} \land {}", "indexed": "{{{}}}_{{{}}}", "position": "j", "norm": r"\|{}\|"},
    **{"u": "u", "fit": "w", "refit": "w'", "best": r"\hat w", "rebest": r"\hat w'", "prime": "'"},
    **{"origin": "0", "minus": "{} - {}", "uniform": r"\bar w", "data": "S", "other": "S'"},
    **{
        "p": "p",
        "q": "q",
        "weights": r"\|{{{}}}_{{1:m}}\|",
        "order": r"O(n^{{{}}} \log^{{{}}} n)",
        "plain order": "O(n^{{{}}})",
    },
}
_WIDEST = 60  # characters of a root or a fraction, which TeX cannot break


class Proof:
    def __init__(self, notation: Notation, answer: Stability, proved: Proved) -> None:
        self.notation, self.answer, self.proved = notation, answer, proved
        self.checked, self.scope = proved.checked, proved.scope
        style = Style(_FORMS, self._constant, notation.names.__getitem__)
        self.narrator = Narrator(
            self.checked, style, "${}$".format, ["F", "N", r"\ell", r"\ell_{\mathrm{test}}"]
        )

    def _constant(self, term: Term) -> Piece:
        symbols = self.proved.symbols
        return self._piece(symbols.stated(symbols.expression(self.checked.claims.with_steps(term))))

    def _piece(self, value: Any) -> Piece:
        above, below = sympy.fraction(value)
        if value.is_Add:
            parts = sorted(
                value.as_ordered_terms(), key=lambda each: each.could_extract_minus_sign()
            )
            return " + ".join(self._piece(each)[0] for each in parts).replace("+ -", "- "), SUM
        if value.could_extract_minus_sign():
            return f"-{self._at_least(-value, QUOTIENT)}", SUM
        if below != 1:
            return f"{self._at_least(above, PRODUCT)}/{self._at_least(below, ATOM)}", QUOTIENT
        if value.is_Mul:
            factors = (self._at_least(each, PRODUCT) for each in value.as_ordered_factors())
            return r" \cdot ".join(factors) if sum(
                e.is_number for e in value.args
            ) > 1 else r"\,\allowbreak ".join(factors), PRODUCT
        return self._factor(value), ATOM

    def _at_least(self, value: Any, rank: int) -> str:
        text, own = self._piece(value)
        return text if own >= rank else f"({text})"

    def _factor(self, value: Any) -> str:
        if not value.args:
            return (
                r"\exp(1)"
                if value is sympy.E
                else self.notation.expression(Symbolic.of(value), self.answer)
            )
        inner = [self._piece(each)[0] for each in value.args]
        if value.is_Pow:
            is_short = value.exp == sympy.S.Half and len(str(value.base)) < _WIDEST
            base = f"({inner[0]})" if value.base.is_Pow else self._at_least(value.base, ATOM)
            return rf"\sqrt{{{inner[0]}}}" if is_short else f"{base}^{{{value.exp}}}"
        if value.func in (sympy.Abs, sympy.ceiling):
            return f"|{inner[0]}|" if value.func is sympy.Abs else rf"\lceil {inner[0]} \rceil"
        return rf"\{value.func.__name__.lower()}({', '.join(inner)})"

    def math(self, term: Term) -> str:
        return self.narrator.words(term)

    def lines(self) -> Iterator[str]:
        yield from (
            r"\begingroup\raggedright\everymath{\displaystyle}",
            *self._scope(),
            *self._claim(),
        )
        goals = [name for name in (BOUND, VANISHES, "optimum") if name in self.checked.shown]
        steps = list(self._steps(goals if BOUND in goals else ["weights remove", *goals]))
        yield from ("", r"\medskip\noindent\textit{Proof.}", *self._notation(steps), *steps)
        yield from (*self._the_rest(), r"\hfill\textit{Q.E.D.}")
        if LOWER in self.checked.stated:
            yield from self._lower()
        yield from (*_numbers(self.answer.at), r"\par\endgroup")

    def _scope(self) -> Iterator[str]:
        given = {name: self.math(term) for name, term in self.checked.claims.formulas.items()}
        if self.scope.steps is not None:
            kind = (
                "one row's loss, drawn with replacement" if self.scope.method == SGD else "the loss"
            )
            yield "The objective is not minimised exactly. Both runs start at $0$ and take"
            yield f"{given['steps']} steps of size {given['step_size']}: a gradient step on {kind},"
            yield "then a proximal step on the terms that stand outside the sum over the samples."
        if self.scope.schedule:
            yield "Here $t$ is the number of the step, from $1$."
        if self.scope.method == SGD:
            yield "Every bound is in expectation over the draws."
        if self.scope.min_eigenvalue is not None:
            yield r"Only data whose $X^\top X/n$ has no eigenvalue below"
            yield f"{given['min_eigenvalue']} counts."
        if self.scope.suboptimality is not None:
            yield f"An output is any feasible point within {given['suboptimality']}"
            yield "of the least value."
        if self.scope.gradient_norm is not None:
            yield "An output is any feasible point with a subgradient of norm at most"
            yield f"{given['gradient_norm']}."

    def _claim(self) -> Iterator[str]:
        stated, conditions, rows = self.checked.stated, self.checked.conditions, self.scope.rows
        assumed = list(
            dict.fromkeys(
                each for name in (BOUND, SENSITIVITY) for each in conditions.get(name, ())
            )
        )
        given = [rf"$\|x\|_2 \le {self.narrator.write(KAPPA)}$"]
        if self.checked.claims.setting.problem.largest_label is None:
            given.append(rf"$|y| \le {self.narrator.write(B)}$")
        yield f"Let {listed(given)}"
        yield f"for all samples{''.join(f', and {self.math(c)}' for c in assumed)}."
        if self.proved.is_stable:
            yield r"Then it is uniformly stable:"
            yield r"for every $n \ge 2$, every $m$ and every pair of outputs,"
            yield from self._displayed(r"\le", stated[BOUND])
        changed = "one row" if rows == 1 else f"any {rows} of the $n > {rows}$ rows"
        for change, verb in zip(CHANGES, ("Removing", "Replacing"), strict=True):
            found = {measure: stated.get(f"{measure} {change}") for measure in MEASURES[::-1]}
            moves = [
                f"the {measure} by at most {self.math(bound)}"
                for measure, bound in found.items()
                if bound
            ]
            yield f"{verb} {changed} moves {listed(moves)}."

    def _notation(self, steps: list[str]) -> Iterator[str]:
        narrator, setting = self.narrator, self.checked.claims.setting
        yield "Write $S$ for the data, and $S'$ for the data without the row. A point $u$ holds the"
        yield f"weights $u_j${', and the intercept $u_0$' if setting.offsets else ''}."
        yield "Its prediction at a row $(x, y)$ is $p(u)$, and a function of one number has the"
        yield "argument $p$. The outputs are $w$ on $S$ and $w'$ on $S'$."
        if len(setting.weights) > 1:
            yield "A second index counts the tasks, the classes, or the places in a group."
        heads = {
            each.head: each
            for step in self.checked.steps
            for each in subterms(*step.blanks.values())
        }
        if "best" in heads:
            yield r"The exact optima are $\hat w$ and $\hat w'$."
        if start := heads.get("uniform") if setting.feasible.head != "true" else None:
            yield r"The point $\bar w$ is feasible,"
            yield rf"with $\bar w_j = {narrator.write(start.arguments[0])}$."
        if r"\operatorname{if}" in " ".join([*steps, *map(narrator.definition, narrator.names)]):
            yield r"The number $\operatorname{if}(A, a, b)$ is $a$ if $A$ holds, and otherwise $b$."
        yield f"Let {listed([narrator.definition(each) for each in narrator.names])}."
        if narrator.objectives:
            yield "A prime marks the same function on $S'$, with $n - 1$ for $n$."
            yield "What is shown of $F$ for every $n$ holds of $F'$ too."
        yield r"A function has the modulus of convexity $c$ if it stays convex"
        yield r"when $c\,p^2/2$ is taken off."

    def _steps(self, goals: list[str]) -> Iterator[str]:
        sentences = self.narrator.told(goals, (IN_THE_REPORT, IN_THE_PROOF))
        yield from (
            r"\begin{enumerate}",
            *(rf"\item {each}" for each in sentences),
            r"\end{enumerate}",
        )

    def _the_rest(self) -> Iterator[str]:
        yield "The other bounds follow by the same rules. The algebra between these steps, and the"
        yield "derivatives, are in the report's certificate,"
        yield f"which has {len(self.checked.steps)} steps."
        yield r"To check them all, give the report's JSON to \texttt{nofreelunch recheck}."
        for source in dict.fromkeys(rules()[name].assumed for name in self.proved.assumed_rules):
            yield f"One fact is taken without proof. Its source: {as_text(source)}."

    def _lower(self) -> Iterator[str]:
        stated, write = self.checked.stated, self.narrator.write
        copies, lone, test = (
            f"({write(stated[f'{role} x'])}, {write(stated[f'{role} y'])})" for role in ROLES
        )
        given = [*map(self.math, self.checked.conditions.get(LOWER, ())), "$m = 1$"]
        yield from (
            "",
            r"\medskip\noindent\textbf{A lower bound.}",
            f"If {listed(given)}, then on some such data",
        )
        yield from self._displayed(r"\ge", stated[LOWER])
        yield rf"\noindent\textit{{Proof.}} Fit $n - 1$ copies of $(x, y) = {copies}$"
        yield f"and one row ${lone}$,"
        yield f"which is the one to remove, and test at ${test}$. With one feature,"
        yield r"the objective is a function of the one weight $p$, and $\bar w$ is any other point."
        yield from self._steps([LOWER])
        yield "Put together, these give the stated rise of the test loss from $w'$ to $w$."
        yield r"\hfill\textit{Q.E.D.}"

    def _displayed(self, relation: str, bound: Term) -> Iterator[str]:
        """A long bound takes as many lines as it needs."""
        symbols = self.proved.symbols
        value = symbols.stated(symbols.expression(self.checked.claims.with_steps(bound)))
        if len(str(value)) < _WIDEST:
            formula = self.notation.expression(Symbolic.of(value), self.answer)
            yield rf"\[ \beta_n {relation} {formula}. \]"
        else:
            formula = rf"$\beta_n {relation} {self._piece(value)[0]}.$"
            yield from (r"\begin{center}", formula, r"\end{center}")


def _numbers(at: Any) -> Iterator[str]:
    if at is None or at["generalisation"] is None:
        return

    values = ", ".join(f"{as_text(name)} = {value}" for name, value in at["values"].items())
    yield from ("", r"\noindent\textbf{Generalisation.}")
    yield f"At {values}, the loss lies between $0$ and $M = {rounded_up(at['largest_loss'])}$."
    yield r"Let $\gamma$ be the smaller of $2\beta_n$ and the bound on the loss for replacing."
    yield r"As in Theorem 12 of Bousquet and Elisseeff (2002), with probability $1 - \delta ="
    yield rf"{at['confidence']}$ the"
    yield r"risk exceeds the training loss by at most $\gamma + (2n\gamma +"
    yield r"M)\sqrt{\ln(1/\delta)/2n}$,"
    yield f"which is at most {rounded_up(at['generalisation'])}."
