"""The Lean file for a `stable` verdict: its statement, and its derivation step by step."""

from collections.abc import Callable, Iterable, Mapping

from orders.objective import Objective
from orders.support.budget import Budget
from proofs.export.lean.text import LeanFile
from proofs.stability.answer import Stability
from proofs.stability.checker.bounds.arithmetic import ZERO
from proofs.stability.checker.bounds.certificate import ARITHMETIC, Z3
from proofs.stability.checker.bounds.derivation import ASSUMPTION, Step, filled
from proofs.stability.checker.bounds.setting import DATA, M, at_most
from proofs.stability.checker.bounds.table import Premise, Rule, rules
from proofs.stability.checker.bounds.terms import VARIABLES, Rejected, Term, make
from proofs.stability.lean.bounds.claim import (
    MEANINGS,
    Claim,
    Conclusion,
    Hypothesis,
    Outline,
    Variable,
    changes_data,
    is_count,
    is_minimum,
)
from proofs.stability.lean.bounds.elaboration import Elaborator
from proofs.stability.lean.bounds.leaves import ExactLeaf, Identities
from proofs.stability.lean.bounds.library import pruned, whole_library
from proofs.stability.lean.bounds.notation import (
    TYPES,
    SharedTerms,
    binders,
    context_of,
    function,
    in_order,
)
from proofs.stability.lean.statement import ASSUMPTIONS, Library, lean_file
from proofs.stability.lean.terms import NotInLean
from proofs.stability.proved import Proved, check_bound
from proofs.stability.scope import Scope

# A derivation in Lean: one theorem for each step, with its variables and hypotheses as binders.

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


# The Lean file for a `stable` verdict: its statement, and its derivation step by step.

# No step involves a search, so there is nothing for a limit to cut short.
_OPENING = "namespace Derivation\nset_option maxHeartbeats 0\nset_option maxRecDepth 100000"
_LONGEST_DEFINITION = 40_000  # characters, which keeps it within Lean's own limits
_SCOPE = "abbrev α := Weights m\nabbrev ρ := Example m"


def stable_file(objective: Objective, stability: Stability, scope: Scope) -> LeanFile:
    """Raises `NotInLean`."""
    try:
        proved = check_bound(objective, scope, stability.certificate, Budget())
        try:
            return translated(proved)
        except NotInLean:  # The weights' sensitivity has by far the longest algebra.
            return translated(_without_the_weights(proved))
    except Rejected as fault:
        raise NotInLean(f"its derivation cannot be followed, as {fault}") from None


def _without_the_weights(proved: Proved) -> Proved:
    checked = proved.checked
    stated = {k: v for k, v in checked.stated.items() if not k.startswith("weights")}
    shown = {k: v for k, v in checked.shown.items() if not k.startswith("weights")}
    fewer = checked._replace(stated=stated, shown=shown)
    return Proved(proved.objective, proved.scope, proved.symbols, fewer)


def translated(proved: Proved) -> LeanFile:
    if assumed := proved.assumed_rules:
        raise NotInLean(f"its proof uses the rule {assumed[0]}, which Lean has not proved")
    claim = Claim(proved)
    statements = [*claim.definitions, claim.verdict]
    if max(map(len, statements)) > _LONGEST_DEFINITION:
        raise NotInLean("its statement is too long for Lean to read")
    proofs = _Proof(claim).declarations()
    shared = Library(whole_library(), MEANINGS, assumptions=ASSUMPTIONS)
    # In a section, so that the steps see what they would see if it were imported.
    used = "\n".join(["section", pruned(shared.theorems, "\n".join(proofs)), "end"])
    return lean_file(statements, shared, used, proofs)


class _Proof:
    """The steps take m, the constants and their ranges from a class, which the last line builds."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.setting = claim, claim.setting
        ordered = sorted(claim.constants, key=lambda each: each.head)  # as `Verdict` binds them
        self.constants = {each: f"c{k}" for k, each in enumerate(ordered)}
        self.ranges = {each: f"range{k}" for k, each in enumerate(self.setting.ranges)}
        self.geometry = {each: f"geometry{k}" for k, each in enumerate(self.setting.geometry)}
        self.terms = SharedTerms(self.constants)
        self.identities = Identities(self.terms)
        self.steps = Steps(self.identities, self.ranges | self.geometry)

    def declarations(self) -> list[str]:
        verdict = self._verdict()
        facts = [*map(self._geometry, self.geometry), *self._ranges()]
        parts = [
            [_OPENING, *self.identities.declarations],
            [*self._constants(), "variable [Constants]", _SCOPE],
            self.terms.declarations,
            facts,
            self.steps.declarations,
            ["end", "end Derivation", "open Derivation Derivation.Constants Derivation.Ranges"],
            [verdict],
        ]
        return ["\n".join(each) for each in parts if each]

    def _constants(self) -> list[str]:
        kinds = {"symbol": "ℝ", "vector": "Vec m"}
        fields = [f"  {name} : {kinds[each.head]}" for each, name in self.constants.items()]
        names = " ".join(["m", *self.constants.values()])
        return ["class Constants where", "  m : Nat", *fields, f"section\nopen Constants ({names})"]

    def _ranges(self) -> list[str]:
        return [
            "class Ranges : Prop where",
            *(f"  {name} : {self.terms.spelled(each)}" for each, name in self.ranges.items()),
            f"open Ranges ({' '.join(self.ranges.values())})",
            "variable [Ranges]",
            f"local instance : NeZero m := some_features {self.ranges[at_most(1, M)]}",
        ]

    def _geometry(self, fact: Term) -> str:
        proof = "fun _ _ _ _ => rfl" if fact.head == "each" else "fun _ _ _ => rfl"
        if fact.head == "always":
            weights = _unrolled([make("sum", each**2) for each in self.setting.weights])
            offsets = _unrolled([each**2 for each in self.setting.offsets])
            same = self.identities.same(weights + offsets, self.setting.squared_norm)
            proof = f"fun u => (norm_of_point u).trans {same}"
        return f"theorem {self.geometry[fact]} : {self.terms.spelled(fact)} :=\n  {proof}"

    def _verdict(self) -> str:
        values = ["features", *(f"value{k}" for k in range(len(self.constants)))]
        ranges = [f"within{k}" for k in range(len(self.setting.ranges))]
        fields = (ranges[self.setting.ranges.index(each)] for each in self.ranges)  # each once
        return (
            f"theorem verdict : Verdict := fun {' '.join([*values, *ranges])} =>\n"
            f"  let _ : Constants := ⟨{', '.join(values)}⟩\n"
            f"  have _ : Ranges := ⟨{', '.join(fields)}⟩\n"
            f"  {self._outlined(self.claim.outline, frozenset())}"
        )

    def _outlined(self, outline: Outline, given: frozenset[Term]) -> str:
        if len(outline) > 1:
            return "⟨" + ",\n    ".join(self._outlined([each], given) for each in outline) + "⟩"
        ((part, rest),) = outline
        if isinstance(part, Variable):
            return f"fun {part.name} => {self._outlined(rest, given)}"
        if isinstance(part, Hypothesis):
            name = self.steps.hypothesis(part.claim)
            return f"fun {name} => {self._outlined(rest, given | {part.claim})}"
        proof = self._cited(part, given)
        return self._recounted(part.goal.claim, proof, given, is_goal=changes_data(part.goal))

    def _cited(self, conclusion: Conclusion, given: frozenset[Term]) -> str:
        self.steps.add(conclusion.step)
        return self.steps.cited(
            conclusion.step,
            lambda name: self.terms(self.claim.instance(make(name))),
            lambda hypothesis: self._given(hypothesis, given),
        )

    def _given(self, hypothesis: Term, given: frozenset[Term]) -> str:
        """Its proof from what the statement assumes."""
        if hypothesis in given:
            return self._recounted(hypothesis, self.steps.hypothesis(hypothesis), given)
        if is_count(hypothesis):
            return "rfl" if hypothesis.arguments[0].arguments[0] is DATA else self._count(given)
        if is_minimum(hypothesis):
            most = max(filter(is_minimum, given), key=lambda each: each.arguments[0].value)
            wanted, known = hypothesis.arguments[0].value, most.arguments[0].value
            return f"(fewer_rows {wanted} {known - wanted} {self.steps.hypothesis(most)})"
        if hypothesis in self.claim.claims.constants:  # the one that is no range
            name = "some steps"
            return self._cited(Conclusion(name, *self.claim.proved.checked.shown[name]), given)
        raise NotInLean("its derivation assumes something that has no statement in Lean")

    def _count(self, given: frozenset[Term]) -> str:
        """The equation for the number of rows of the changed data."""
        (differ,) = (each for each in given if each.head == "differ")
        change = "removed" if differ.arguments[-1] is ZERO else "replaced"
        return f"(rows_{change} {self.steps.hypothesis(differ)})"

    def _recounted(
        self, claim: Term, proof: str, given: frozenset[Term], *, is_goal: bool = False
    ) -> str:
        """The statement counts the rows of the changed data, where a step has n − 1 or the like."""
        if (general := self.claim.with_hole(claim, is_changed=is_goal)) is None:
            return proof
        count = f"(Eq.symm {self._count(given)})" if is_goal else self._count(given)
        return f"(Eq.subst (motive := fun hole => {self.terms(general)}) {count} {proof})"


def _unrolled(parts: list[Term]) -> Term:
    """As Lean adds up a known number of entries."""
    return parts[0] + _unrolled(parts[1:]) if parts else ZERO
