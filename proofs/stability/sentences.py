"""A derivation in words: the sentences of its rules, with the routine steps left out."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from proofs.stability.building import in_order
from proofs.stability.checker.bounds.certificate import Checked
from proofs.stability.checker.bounds.claims import BOUND, REFIT, Change
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.polynomials import rational
from proofs.stability.checker.bounds.setting import TRUE, U
from proofs.stability.checker.bounds.table import rules
from proofs.stability.checker.bounds.terms import Term, make, substitute
from proofs.stability.typesetting import Style, Typesetter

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
