"""A derivation in Lean: one theorem for each step, with its variables and hypotheses as binders."""

from collections.abc import Callable, Iterable, Mapping

from proofs.stability.checker.bounds.certificate import ARITHMETIC, Z3
from proofs.stability.checker.bounds.derivation import ASSUMPTION, Step, filled
from proofs.stability.checker.bounds.table import Premise, Rule, rules
from proofs.stability.checker.bounds.terms import VARIABLES, Term
from proofs.stability.lean.bounds.elaboration import Elaborator
from proofs.stability.lean.bounds.leaves import ExactLeaf, Identities
from proofs.stability.lean.bounds.notation import TYPES, context_of, function
from proofs.stability.lean.bounds.sharing import binders, in_order

# For a variable of the premises that the step itself no longer has
_ANY = {"real": "num 0", "point": "origin", "row": "default", "data": "[]", "feature": "0"}


class Steps:
    """`settled` has the proof of each hypothesis that holds throughout, and so needs no binder."""

    def __init__(self, identities: Identities, settled: Mapping[Term, str]) -> None:
        self.identities, self.terms, self.settled = identities, identities.terms, settled
        self.declarations: list[str] = []
        self._names: dict[Step, str] = {}
        self._numbers: dict[Term, int] = {}
        self._elaborated: dict[Step, Step] = {}
        self._elaborator = Elaborator()

    def hypothesis(self, claim: Term) -> str:
        return self.settled.get(claim) or f"h{self._numbers.setdefault(claim, len(self._numbers))}"

    def add(self, goal: Step) -> None:
        """With all that it rests on. There is no recursion, as a derivation may be deep."""
        waiting = [goal]
        while waiting:
            step = self._without_z3(waiting.pop())
            if self._is_done(step):
                continue
            if missing := [each for each in step.premises if not self._is_done(each)]:
                waiting += [step, *reversed(missing)]
            else:
                self._declare(step)

    def cited(
        self,
        step: Step,
        value: Callable[[str], str] = str,
        given: Callable[[Term], str] | None = None,
    ) -> str:
        """The step's claim, at these values of its variables and proofs of its hypotheses."""
        step, given = self._without_z3(step), given or self.hypothesis
        if step.rule == ASSUMPTION:
            return self.settled.get(step.claim) or given(step.claim)
        parts = [*map(value, in_order(_variables(step))), *map(given, self._open(step.hypotheses))]
        return f"({' '.join([self._names[step], *parts])})" if parts else self._names[step]

    def _without_z3(self, step: Step) -> Step:
        while step.rule == Z3:  # Its claim may be one of its facts, and so another such leaf.
            if step not in self._elaborated:
                self._elaborated[step] = self._elaborator.derivation(step)
            step = self._elaborated[step]
        return step

    def _is_done(self, step: Step) -> bool:
        step = self._without_z3(step)
        return step.rule == ASSUMPTION or step in self._names

    def _open(self, hypotheses: Iterable[Term]) -> list[Term]:
        found = (each for each in hypotheses if each not in self.settled)
        return sorted(found, key=lambda each: (each.digest, each.depth))

    def _assuming(self, hypotheses: Iterable[Term]) -> list[str]:
        return [f"({self.hypothesis(each)} : {self.terms.spelled(each)})" for each in hypotheses]

    def _declare(self, step: Step) -> None:
        own, name = _variables(step), f"step{len(self._names) + 1}"
        head = [name, *binders(own), *self._assuming(self._open(step.hypotheses))]
        spare = "".join(
            f"let {each} : {TYPES[VARIABLES[each]]} := {_ANY[VARIABLES[each]]}; "
            for each in in_order(_mentioned(step) - own)
        )
        proof = self._leaf(step) if step.rule == ARITHMETIC else self._rule(step)
        claim = self.terms.spelled(step.claim)
        self.declarations.append(f"theorem {' '.join(head)} : {claim} :=\n  {spare}{proof}")
        self._names[step] = name

    def _leaf(self, step: Step) -> str:
        facts = {each.claim: each for each in step.premises}
        leaf = ExactLeaf(self.identities, lambda fact: self.cited(facts[fact]))
        return leaf.proof(step.blanks, [each.claim for each in step.premises])

    def _rule(self, step: Step) -> str:
        rule = rules()[step.rule]
        context = [f"({name} := {name})" for name in context_of(rule)]
        blanks = [
            function(blank.parameters, self.terms.spelled(step.blanks[name])).closed
            for name, blank in rule.blanks.items()
        ]
        pairs = zip(rule.premises, step.premises, strict=True)
        premises = [self._premise(rule, step, *each) for each in pairs]
        return " ".join([f"Rule.{rule.name}", *context, *blanks, *premises])

    def _premise(self, rule: Rule, step: Step, premise: Premise, shown: Step) -> str:
        supposed = (filled(rule, each, step.blanks) for each in premise.hypotheses)
        names = ("_" if each in self.settled else self.hypothesis(each) for each in supposed)
        bound = " ".join([*premise.variables, *names])
        return f"(fun {bound} => {self.cited(shown)})" if bound else self.cited(shown)


def _variables(step: Step) -> frozenset[str]:
    return step.claim.free.union(*(each.free for each in step.hypotheses))


def _mentioned(step: Step) -> frozenset[str]:
    """The variables that are free in its proof."""
    if step.rule == ARITHMETIC:
        of_blanks = (each.free for each in step.blanks.values())
        return frozenset[str]().union(*of_blanks, *map(_variables, step.premises))
    rule = rules()[step.rule]
    pairs = zip(rule.premises, step.premises, strict=True)
    return frozenset[str]().union(
        *(step.blanks[name].free - {*blank.parameters} for name, blank in rule.blanks.items()),
        *(_variables(shown) - {*premise.variables} for premise, shown in pairs),
    )
