"""A derivation as a person writes it, in plain text or in LaTeX."""

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    factors_of,
    in_order,
    is_constant,
    times,
)
from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.certificate import Checked
from proofs.stability.checker.bounds.claims import BOUND, REFIT, Change, at
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import TRUE, Setting, U
from proofs.stability.checker.bounds.table import rules
from proofs.stability.checker.bounds.terms import Term, make, number, substitute

# The checker's terms as a person writes them, in plain text or in LaTeX.

SUM, QUOTIENT, PRODUCT, ATOM = range(4)  # how tightly a piece of text holds together
Piece = tuple[str, int]


class Style(NamedTuple):
    """`forms` has a template for each head and each sign. `constant` writes a formula in n, m and
    the parameters, and `name` a parameter with an entry for each feature."""

    forms: Mapping[str, str]
    constant: Callable[[Term], Piece]
    name: Callable[[str], str]


class Typesetter:
    """A point holds the weights and any intercept. `functions` names terms in the point u."""

    def __init__(self, setting: Setting, style: Style, functions: Mapping[Term, str]) -> None:
        self.setting, self.style, self.forms = setting, style, style.forms
        self._named: dict[Term, str] = {}
        self._squares = (setting.squared_weights, setting.squared_norm)
        for square, norm in ((setting.squared_weights, "weights"), (setting.squared_norm, "norm")):
            self._named[make("sqrt", square)] = self.forms[norm]
            self._named[square] = self.forms["square"].format(self.forms[norm])
        for task, prediction in enumerate(setting.predictions):
            letter = self._indexed(self.forms["p"], *self._places(task, len(setting.predictions)))
            self._named[prediction] = _escaped(letter) + "({})"
        self._named |= {term: _escaped(name) + "({})" for term, name in functions.items()}
        self.piece = cache(self._piece)

    def __call__(self, term: Term) -> str:
        return self.piece(term)[0]

    def in_full(self, term: Term) -> str:
        """A named function without its name."""
        return self._unnamed(term)[0]

    def _at_least(self, term: Term, rank: int) -> str:
        text, own = self.piece(term)
        return text if own >= rank else f"({text})"

    def _piece(self, term: Term) -> Piece:
        if term.sort == "real" and is_constant(term) and term.head != "where":
            return self.style.constant(term)
        for template, form in self._named.items():
            if (point := _point_in(template, term)) is not None:
                is_indexed = self.forms["weights"] in form and bool(self.setting.offsets)
                text = form.format(self._at_least(point, ATOM if is_indexed else SUM))
                return text, PRODUCT if template in self._squares else ATOM
        return self._unnamed(term)

    def _unnamed(self, term: Term) -> Piece:
        head, parts = term.head, term.arguments
        if head in ("add", "sub"):
            return self._sum(term)
        if head in ("mul", "div", "neg"):
            return self._product(term)
        if head == "minus" and parts[1].head == "origin":
            return self.piece(parts[0])
        if head in ("pow", "power"):
            return self._power(parts[0], parts[1].value if head == "pow" else rational(parts[1]))
        if head in ("weight", "offset", "x", "y", "entry"):
            return self._coordinate(term), ATOM
        if head in ("sum", "total", "largest"):
            body = self._at_least(parts[-1], PRODUCT)
            return self.forms[head].format(*map(self, parts[:-1]), body), QUOTIENT
        shown = [self(each) for each in parts if each.sort not in ("index", "feature")]
        return self.forms[head].format(*shown), {"minus": SUM, "sqrt": PRODUCT}.get(head, ATOM)

    def _sum(self, term: Term) -> Piece:
        parts = [each for each in _summands(self, term) if self(each) != self(number(0))]
        if len(parts) < 2:
            return self.piece(parts[0] if parts else number(0))
        text = self(parts[0])
        for each in parts[1:]:
            is_negative = self._is_negative(each)
            own = self._at_least(times(-1, each) if is_negative else each, QUOTIENT)
            text += f" {self.forms['sub'] if is_negative else '+'} {own}"
        return text, SUM

    def is_named(self, term: Term) -> bool:
        return any(_point_in(template, term) is not None for template in self._named)

    @staticmethod
    def _is_negative(term: Term) -> bool:
        numbers = (rational(each) for each in factors_of(term))
        return sum(bool(each and each < 0) for each in numbers) % 2 == 1

    def _product(self, term: Term) -> Piece:
        """The constants come first, as one."""
        if self._is_negative(term):
            text = self._at_least(_without_sign(term), QUOTIENT)
            return (text, ATOM) if text == self(number(0)) else (self.forms["sub"] + text, SUM)
        factors = factors_of(term)
        scale = times(*(each for each in factors if is_constant(each)))
        below = [e.arguments[1] for e in factors if not is_constant(e) and e.head == "div"]
        above = [e for e in factors if not is_constant(e) and e.head != "div"]
        if any(self(each) == self(number(0)) for each in (scale, *above)):
            return self.piece(number(0))
        above = above if self(scale) == self(ONE) and above else [scale, *above]
        if len(above) == 1 and not below:
            return self.piece(above[0])
        *first, last = above
        is_open = not below and last.head in ("sum", "total", "largest")
        pieces = [
            *(self._at_least(e, PRODUCT) for e in first),
            self._at_least(last, QUOTIENT if is_open else PRODUCT),
        ]
        text = self.forms["mul"].join(pieces) + "".join(
            f"/{self._at_least(e, ATOM)}" for e in below
        )
        return text, QUOTIENT if below or is_open else PRODUCT

    def _power(self, base: Term, exponent: Fraction | int | None) -> Piece:
        if exponent == 1:
            return self.piece(base)
        form = self.forms["square"] if exponent == 2 else self.forms["pow"]
        return form.format(self._at_least(base, ATOM), exponent), PRODUCT

    def _coordinate(self, term: Term) -> str:
        setting, (index, *rest) = self.setting, term.arguments
        if term.head == "entry":
            return self._indexed(self.style.name(index.value), "j")
        own = {"weight": setting.weights, "offset": setting.offsets, "x": setting.features}
        places = self._places(index.value, len(own.get(term.head, setting.labels)))
        if term.head in ("x", "y"):
            return self._indexed(term.head, *(["j"] if term.head == "x" else []), *places)
        point = self._at_least(rest[0], ATOM)
        return self._indexed(point, "j" if term.head == "weight" else "0", *places)

    @staticmethod
    def _places(index: int, count: int) -> list[str]:
        return [str(index + 1)] if count > 1 else []

    def _indexed(self, letter: str, *indices: str) -> str:
        return self.forms["indexed"].format(letter, ",".join(indices)) if indices else letter


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _summands(typesetter: Typesetter, term: Term, is_inner: bool = False) -> list[Term]:
    is_whole = is_inner and (is_constant(term) or typesetter.is_named(term))
    if term.head not in ("add", "sub") or is_whole:
        return [term]
    left, right = term.arguments
    rest = _summands(typesetter, right, True) if term.head == "add" else [times(-1, right)]
    return [*_summands(typesetter, left, True), *rest]


def _without_sign(term: Term) -> Term:
    return times(*(e if (v := rational(e)) is None else number(abs(v)) for e in factors_of(term)))


def _point_in(template: Term, term: Term) -> Term | None:
    """The point at which the template, a term in u, is this term."""
    if template.head != term.head or term.depth < template.depth - 2:
        return None
    point = _first_point(template, term)
    return point if point is not None and at(template, point) is term else None


def _first_point(template: Term, term: Term) -> Term | None:
    if template.head in ("weight", "offset"):
        return _point_of(term, template.head == "weight")
    if template.head != term.head:
        return None
    pairs: Sequence[tuple[Term, Term]] = list(zip(template.arguments, term.arguments, strict=True))
    return next((_first_point(a, b) for a, b in pairs if "u" in a.free), None)


def _point_of(coordinate: Term, is_weight: bool) -> Term | None:
    if coordinate.head in ("weight", "offset"):
        return coordinate.arguments[1]
    if coordinate.head == "sub" and not is_constant(coordinate):
        sides = [_point_of(each, is_weight) for each in coordinate.arguments]
        return None if None in sides else make("minus", *sides)  # type: ignore[arg-type]
    if rational(coordinate) == 0:
        return make("origin")
    return make("uniform", coordinate) if is_weight else None


# A derivation in words: the sentences of its rules, with the routine steps left out.

IN_THE_REPORT, IN_THE_PROOF = "in the report", "in the proof"
_ONE_ROW = Change(1, 0)
# A condition in square brackets is left out where it is always met.
_JUDGEMENTS = {
    "and": "{0} and {1}",
    "or": "{0} or {1}",
    "not": "it is false that {0}",
    "implies": "{1} if {0}",
    "each": "{0} for every feature",
    "interval": "the numbers with {0} are an interval",
    "continuous": "{1} is continuous[ where {0}]",
    "derivative": "{1} has the derivative {2}[ where {0}]",
    "rising": "{2} rises at a rate of at least {1}[ where {0}]",
    "modulus": "{2} has the modulus of convexity {1}[ where {0}]",
    "lipschitz": "{2} is Lipschitz by {1}[ where {0}]",
    "slope_within": "{2} has a slope of at most {1} in size, as far as {0} from 0",
    "outward": "{1} rises as its argument moves away from 0 beyond {0}",
    "vanishes": "{0} tends to 0",
    "accumulates": "{1} steps of size {0} add up to at most {3}",
    "convex": "{0} is convex",
    "convex_set": "the set where {0} is closed and convex",
    "curved": "the slope of {3} rises along any move {u} by at least {2}[ where {0}]",
    "changes": "a move {u} changes {2} by at most {1}[ where {0}]",
    "minimises": "{2} minimises {1}[ subject to {0}]",
    "nearly_minimises": "{3} is within {2} of the least {1}[ subject to {0}]",
    "attained": "{1} has an optimum[ subject to {0}]",
    "apart": "at the ends of the two runs, {2} is at most {3}",
}
_RELATIONS = ("less", "at_most", "equal")


class Narrator:
    """`math` sets a formula off, and `letters` name the objective, a gauge, and the losses."""

    def __init__(
        self, checked: Checked, style: Style, math: Callable[[str], str], letters: Sequence[str]
    ) -> None:
        self.checked, self.setting, self.math = checked, checked.claims.setting, math
        self.objective, self._gauge, *self.others = letters
        self._style = style

    @cached_property
    def objectives(self) -> dict[Term, str]:
        """The forms of the objective that the steps speak of, on the data."""
        named = (
            ("order_scaled", "G"),
            ("nearly_same", "G"),
            ("stationary_same", "G"),
            ("take_optimum", "F"),
        )
        found = (
            s.blanks[blank] for s in self.checked.steps for rule, blank in named if s.rule == rule
        )
        forms = [each for each in dict.fromkeys(found) if "data" in each.free]
        indexed = self._style.forms["indexed"]
        return {
            each: indexed.format(self.objective, k) if k else self.objective
            for k, each in enumerate(forms)
        }

    @cached_property
    def losses(self) -> dict[Term, str]:
        """Those of a row and of a test point, if there are letters for them."""
        rows = (
            s.blanks["f"] for s in self.checked.steps if s.rule in ("convex_total", "sgd_apart")
        )
        terms = (next(rows, None), self.setting.loss)
        return {
            term: name
            for term, name in zip(terms, self.others, strict=False)
            if term and "u" in term.free
        }

    @cached_property
    def names(self) -> dict[Term, str]:
        """With the gauge by which moves are measured, unless that is the norm."""
        lengths = (
            s.blanks["E"].arguments[1] for s in self.checked.steps if s.rule == "perturbation"
        )
        gauges = {e: self._gauge for e in lengths if e.arguments != (self.setting.squared_norm,)}
        return self.losses | self.objectives | gauges

    @cached_property
    def write(self) -> Typesetter:
        primed = {
            _ONE_ROW.after(term): f"{name}{self._style.forms['prime']}"
            for term, name in self.objectives.items()
        }
        return Typesetter(self.setting, self._style, primed | self.names)

    def formula(self) -> str:
        """The tree that the certificate is about."""
        write = Typesetter(self.setting, self._style, {})
        subject = (
            ""
            if self.setting.feasible is TRUE
            else f", subject to {self.words(self.setting.feasible)}"
        )
        return f"{self.math(write(self.setting.objective))}{subject}"

    def definition(self, term: Term) -> str:
        return self.math(f"{self.write(term)} = {self.write.in_full(term)}")

    def words(self, term: Term) -> str:
        if term.head in _RELATIONS or term.sort != "truth":
            return self.math(self.write(term))
        if term.head == "at_most_order":
            d, l, function = (*map(rational, term.arguments[:2]), term.arguments[2])  # noqa: E741
            order = self._style.forms["order" if l else "plain order"].format(d, l)
            return f"{self.words(function)} is {self.math(order)}"
        if term.head == "and" and TRUE in term.arguments:
            return self.words(term.arguments[term.arguments[0] is TRUE])
        template = _JUDGEMENTS[term.head]
        if term.head == "modulus" and rational(term.arguments[1]) == 0:
            template = "{2} is convex[ where {0}]"
        if term.head == "accumulates" and rational(term.arguments[2]) != 0:
            template = "{1} steps of size {0}, shrunk by the modulus {2}, add up to at most {3}"
        return self._filled(template, {str(k): each for k, each in enumerate(term.arguments)})

    def _filled(self, template: str, values: dict[str, Term]) -> str:
        values = {**values, "u": U}

        def optional(found: re.Match[str]) -> str:
            is_idle = any(values[name] is TRUE for name in re.findall(r"{(\w+)}", found[1]))
            return "" if is_idle else found[1]

        template = re.sub(r"\[(.*?)]", optional, template)
        return re.sub(r"{(\w+)}", lambda found: self.words(values[found[1]]), template)

    def sentence(self, step: Step, givens: Sequence[Term]) -> str:
        """With the hypotheses that the goal does not give."""
        rule = rules()[step.rule]
        values = {**step.blanks, "then": step.claim}
        values |= {str(k): each.claim for k, each in enumerate(step.premises, 1)}
        says = rule.says.replace("{Then}", "It follows that {then}")
        local = sorted(
            step.hypotheses - {*givens, self.setting.allowed}, key=lambda each: each.digest
        )
        if not local:
            return self._filled(says, values)
        says = re.sub(r"^So ", "", says)
        supposed = " and ".join(map(self.words, local))
        return f"If {supposed}, then {self._filled(says[0].lower() + says[1:], values)}"

    def told(self, goals: Sequence[str], levels: Sequence[str]) -> list[str]:
        """What holds of the other data just as of the data is said once."""
        sentences = []
        for name in goals:
            goal, last = self.checked.shown[name]
            steps = [each for each in in_order([last]) if _is_told(each, levels)]
            of_data = [each for each in steps if not _is_of_other(each, goal.givens)]
            twins = {(each.rule, _on_other_data(each.claim)) for each in of_data}
            kept = (
                each for each in steps if each in of_data or (each.rule, each.claim) not in twins
            )
            sentences += [self.sentence(each, goal.givens) for each in kept]
        return list(dict.fromkeys(sentences))

    def in_a_report(self) -> list[str]:
        steps, point = self.told([BOUND], [IN_THE_REPORT]), self.write(U)
        meaning = f"where {point} is any weights and p({point}) a row's prediction"
        if self.setting.offsets:
            meaning += f", and {point}[0] is the intercept"
        used = [
            term
            for term, name in self.names.items()
            if re.search(rf"\b{re.escape(name)}\W?\(", " ".join(steps))
        ]
        defined = [f"Write {' and '.join(map(self.definition, used))}."] if used else []
        return [f"The proof is about {self.formula()}, {meaning}.", *defined, *steps]


def _is_told(step: Step, levels: Sequence[str]) -> bool:
    """A report leaves out what only serves a limit, and nobody needs to hear that 0 is convex."""
    rule = rules().get(step.rule)
    is_aside = IN_THE_PROOF not in levels and any("t" in each.free for each in step.hypotheses)
    is_aside |= IN_THE_PROOF not in levels and _keeps_the_scale(step)
    is_idle = step.claim.head == "modulus" and "p" not in step.claim.arguments[2].free
    return rule is not None and rule.told in levels and not (is_aside or is_idle)


def _keeps_the_scale(step: Step) -> bool:
    return step.rule == "order_scaled" and rational(step.blanks["c"]) == 1


def _is_of_other(step: Step, givens: Sequence[Term]) -> bool:
    parts = (step.claim, *(step.hypotheses - {*givens}))
    return any(not each.free.isdisjoint(("other", "refit", "rebest")) for each in parts)


def _on_other_data(claim: Term) -> Term:
    return substitute(_ONE_ROW.after(claim), {"fit": REFIT, "best": make("rebest")})
