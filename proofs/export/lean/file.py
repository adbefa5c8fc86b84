"""The Lean file of a derivation, with a theorem for each use of a kernel rule."""

from collections.abc import Sequence
from typing import NamedTuple

from proofs.export.lean.linear import Hint, Oracle, most_general, rounds
from proofs.export.lean.resolution import Skeleton, refute
from proofs.export.lean.text import guarded, source, unused_name, wrapped
from proofs.export.lean.theory import (
    NotExportable,
    Printer,
    Theory,
    array_kind,
    difference_law,
    heads,
    predicate,
    recursion_arguments,
    variables_of,
)
from proofs.kernel import TRUE, Not, Term, Theorem
from proofs.kernel.terms import substitute
from proofs.scripts.definitions import Exists, meaning, quantifier
from proofs.scripts.notation import show as in_notation

# Each use of a kernel rule as a Lean theorem.


class Proofs:
    """Adds theorems to a theory. The names of their proofs' own binders have a subscript."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self._theorems: dict[Theorem, str] = {}
        self._lemmas: dict[str, str] = {}

    def of_statement(self, name: str, theorem: Theorem) -> str:
        """Prove the proposition that `Theory.statement` declared, and give the proof's name."""
        for each in _oldest_first(theorem):
            self._prove(each)
        variables = variables_of(theorem.statement)
        show = self._printer(theorem, [theorem])
        bound = " ".join([*self._assumed(theorem), *map(show.name, variables)])
        proof = self._use(theorem, show)
        if bound:
            proof = f"fun {bound} => {proof}"
        self._theory.declarations.append(f"theorem {name}.proved : {name} :=\n  {proof}")
        return f"{name}.proved"

    def _prove(self, theorem: Theorem) -> None:
        rule, arguments, _, _ = theorem.derivation
        if theorem in self._theorems or rule == "instantiate":
            return
        if rule == "deduce":
            show, proof = self._deduce(theorem, *arguments)
        else:
            show = self._printer(theorem, _parents(theorem), *_terms(arguments))
            proof = getattr(self, f"_{rule}")(theorem, show, *arguments)
        names = map(self._theory.hypothesis, theorem.hypotheses)
        binders = "".join(f" ({each}₀ : {each})" for each in names)
        binders += show.binders(variables_of(theorem.statement))
        name = self._theory.new_name(f"step {arguments[0]}" if rule == "deduce" else f"by {rule}")
        self._theorems[theorem] = name
        claim = show(theorem.statement)
        self._theory.declarations.append(f"theorem {name}{binders} :\n    {claim} :=\n  {proof}")

    def _printer(self, theorem: Theorem, used: Sequence[Theorem], *more: Term) -> Printer:
        """Binds the theorem's variables, and those that its rule binds."""
        self._assumed(theorem)
        rule, arguments, _, _ = theorem.derivation
        own = [each for each in _terms(arguments) if each.head in each.variables]
        shape = quantifier(theorem.derivation.defined[0]) if rule == "define" else None
        variables = variables_of(theorem.statement, *own, *(shape.variables if shape else ()))
        values = [value for each in used for value in _original(each)[1]]
        return self._theory.printer(variables, theorem.statement, *values, *more)

    def _assumed(self, theorem: Theorem) -> list[str]:
        return [f"{self._theory.hypothesis(each)}₀" for each in theorem.hypotheses]

    def _use(self, theorem: Theorem, show: Printer) -> str:
        original, values = _original(theorem)
        function = " ".join([self._theorems[original], *self._assumed(original)])
        return f"({show.applied(function, values)})"

    def _lemma(self, kind: str, text: str) -> str:
        if text not in self._lemmas:
            self._lemmas[text] = self._theory.new_name(f"{kind} {len(self._lemmas)}")
            self._theory.declarations.append(f"theorem {self._lemmas[text]} {text.lstrip()}")
        return self._lemmas[text]

    def _deduce(self, theorem: Theorem, name: str) -> tuple[Printer, str]:
        goal = theorem.statement
        try:
            premises, hints = _linear_argument(goal, theorem.derivation.parents)
            given = [each.statement for each in premises] + [each.statement for each in hints]
            skeleton = Skeleton([Not(goal), *given])
            logic, clashes = refute(skeleton)
        except NotExportable as error:
            raise NotExportable(
                f"in {name}, the step to “{in_notation(goal)}” cannot be exported: {error}. "
                "Split it into steps that each multiply fewer facts"
            ) from None
        show = self._printer(theorem, premises, *given)
        parts = [f"{self._lemma('logic', logic)} denial₀"]
        parts += [self._use(each, show) for each in premises]
        parts += [each.proof(show) for each in hints]
        for clash in clashes:
            atoms = [skeleton.atoms[abs(each) - 1] for each in clash]
            fact = most_general([a if n > 0 else Not(a) for a, n in zip(atoms, clash, strict=True)])
            parts.append(
                f"({' '.join([self._lemma('fact', fact.lemma()), *fact.functions(show)])})"
            )
        return show, "Classical.byContradiction fun denial₀ => " + "\n    ".join(parts)

    # One method for each of the kernel's other rules, with the arguments that it recorded.

    def _assume(self, theorem: Theorem, show: Printer) -> str:
        return " ".join([*self._assumed(theorem), *map(show.name, variables_of(theorem.statement))])

    def _induct(self, theorem: Theorem, show: Printer, claim: Term, k: Term) -> str:
        base, step = (self._use(each, show) for each in theorem.derivation.parents)
        index = show(k)
        return (
            f"Laws.induction (fun {index} => {show(claim)}) {base} (fun {index} => {step}) {index}"
        )

    def _define(self, theorem: Theorem, show: Printer, parameters: Sequence[Term], _: Term) -> str:
        atom = theorem.statement.arguments[0]
        shape = quantifier(atom.head)
        if shape is None or not shape.variables:
            return "Eq.refl _"
        choice = self._use(_parents(theorem)[0], show)
        picks = [show.argument(each(*parameters)) for each in meaning(atom).witnesses]
        bound = list(map(show, shape.variables))
        if isinstance(shape, Exists):
            forwards = f"fun ⟨{', '.join(bound)}, h₀⟩ => {choice} h₀"
            return f"propext ⟨{forwards}, fun h₀ => ⟨{', '.join(picks)}, h₀⟩⟩"
        has_more = shape.besides is not TRUE
        part, pattern = ("h₀.2", "fun h₀ => ⟨h₀.1, {}⟩") if has_more else ("h₀", "fun h₀ => {}")
        forwards = " ".join([part, *picks])
        backwards = f"fun {' '.join(bound)} => Classical.byContradiction ({choice} · {part})"
        return f"propext ⟨{pattern.format(forwards)}, {pattern.format(backwards)}⟩"

    def _define_recursively(
        self, _: Theorem, show: Printer, parameters: Sequence[Term], *rest: Term
    ) -> str:
        return f"Laws.unroll {recursion_arguments(show, parameters[-1], *rest)}"

    def _choose(
        self, _: Theorem, show: Printer, __: object, chosen: Sequence[Term], condition: Term
    ) -> str:
        if not chosen:
            return "id"
        sought, values = predicate(show, heads(chosen), condition), ", ".join(map(show, chosen))
        return f"fun h₀ => Classical.epsilon_spec (p := {sought}) ⟨({values}), h₀⟩"

    def _define_array(
        self,
        theorem: Theorem,
        show: Printer,
        _: object,
        sizes: Sequence[Term],
        entry: Term,
        indices: Sequence[Term],
        tags: Sequence[Term],
    ) -> str:
        sort, bound = theorem.derivation.defined[0].sort, " ".join(map(show, indices))
        entries = f"(fun {bound} => ({show(entry)} : {show.sort(entry.sort)}))"
        law, after = ("entry", f" {bound}") if theorem.statement.head == "=>" else ("shape", "")
        return f"{show.applied(f'Laws.{law}{array_kind(sort)}', [*sizes, *tags])} {entries}{after}"

    def _array_laws(self, theorem: Theorem, show: Printer, u: Term, v: Term) -> str:
        if theorem.statement.head == "or":
            return f"({difference_law(show, u, v)}){'.choose_spec' * u.sort.rank}"
        return conjunction(["Int.natCast_nonneg _"] * len(u.sort.sizes))


def conjunction(proofs: Sequence[str]) -> str:
    return f"⟨{', '.join(proofs)}⟩" if len(proofs) > 1 else proofs[0] if proofs else "trivial"


def _linear_argument(goal: Term, premises: Sequence[Theorem]) -> tuple[list[Theorem], list[Hint]]:
    """The premises that are needed, and hints with which the goal follows linearly."""
    formulas = [Not(goal), *(each.statement for each in premises)]
    for hints in rounds(formulas):
        given = [*formulas, *(each.statement for each in hints)]
        kept = Oracle(given).conflict(range(1, len(given) + 1))
        if kept is not None:
            return (
                [each for number, each in enumerate(premises, 2) if number in kept],
                [each for number, each in enumerate(hints, len(formulas) + 1) if number in kept],
            )
    raise NotExportable("its nonlinear arithmetic needs more than products of three known signs")


def _original(theorem: Theorem) -> tuple[Theorem, list[Term]]:
    """The theorem of which this is an instance, and the term put for each of its variables."""
    rule, arguments, parents, _ = theorem.derivation
    if rule != "instantiate":
        return theorem, [each() for each in variables_of(theorem.statement)]
    original, values = _original(parents[0])
    return original, [substitute(each, dict(arguments)) for each in values]


def _parents(theorem: Theorem) -> Sequence[Theorem]:
    """In Lean a quantifier is a real one, so its equation rests on the choice of its witnesses."""
    rule, _, parents, defined = theorem.derivation
    if rule == "define" and quantifier(defined[0]):
        choice = meaning(theorem.statement.arguments[0]).choice
        return [choice] if choice else []
    return parents


def _oldest_first(theorem: Theorem) -> list[Theorem]:
    """Its ancestors and itself, each after its parents. A long proof must not fill the stack."""
    order: dict[Theorem, None] = {}
    pending = [theorem]
    while pending:
        waiting = [each for each in _parents(pending[-1]) if each not in order]
        if waiting:
            pending += reversed(waiting)
        else:
            order[pending.pop()] = None
    return list(order)


def _terms(arguments: Sequence[object]) -> list[Term]:
    flat = [part for each in arguments for part in (each if isinstance(each, tuple) else [each])]
    return [each for each in flat if isinstance(each, Term)]


# The layout of the file: all the statements, and only then the proofs.

_CONVENTIONS = """\
Lean fixes two things that the proof scripts leave open: x / 0 is 0, and an entry outside an array
is `default`."""


class Proved(NamedTuple):
    name: str
    description: str
    theorem: Theorem


class Part(NamedTuple):
    """One namespace. Theorems cannot leave the worker that proved them, but this text can."""

    title: str
    statements: str
    proofs: str = ""


def export(
    title: str, results: Sequence[Proved], *, with_proofs: bool = True, is_paper: bool = False
) -> Part:
    """`is_paper` says that these are all its results, in order: consistent.lean needs the names."""
    theory = Theory(each.theorem for each in results)
    names = [theory.statement(*each) for each in results]
    everything = theory.new_name("everything")
    statements = [*_setting(theory), "variable [Reals] [Setting]", *theory.declarations]
    statements.append(wrapped(f"def {everything} : Prop := {' ∧ '.join(names)}"))
    statements.append("end")
    corollary, its_proof = source("consistent.lean").strip().split("\n\n")
    claim = f"{everything} ∧ hypotheses_met" if is_paper else everything
    if is_paper:
        statements.append(corollary)
    statements.append(f"def Claim : Prop := ∀ [Reals] [Setting], {claim}")
    if not with_proofs:
        return Part(title, "\n\n".join(statements))
    theory.declarations, theory.is_stating = ["section\nvariable [Reals] [Setting]"], False
    proofs = Proofs(theory)
    proved = [proofs.of_statement(n, each.theorem) for n, each in zip(names, results, strict=True)]
    whole = f"with_hypotheses_met ({conjunction(proved)})" if is_paper else conjunction(proved)
    theory.declarations += ["end", its_proof] if is_paper else ["end"]
    theory.declarations.append(f"theorem proof : Claim := @fun _ _ => {whole}")
    return Part(title, "\n\n".join(statements), "\n\n".join(theory.declarations))


def _setting(theory: Theory) -> list[str]:
    about = "/-- What is left unknown. The statements hold whatever these are. -/"
    lines = ["\n".join([about, "class Setting [Reals] where", *theory.unknowns])]
    if theory.fields:
        lines.append(wrapped(f"export Setting ({' '.join(theory.fields)})"))
    return [*lines, "section"]


def lean_file(parts: Sequence[Part]) -> str:
    spaces: list[str] = []
    for part in parts:
        spaces.append(unused_name(part.title, spaces))
    named = list(zip(spaces, parts, strict=True))
    claim = " ∧ ".join(f"{space}.Claim" for space in spaces)
    statements = [
        source("foundation.lean"),
        *(f"namespace {space}\n\n{part.statements}\n\nend {space}" for space, part in named),
        wrapped(f"def Claim : Prop := {claim}"),
    ]
    proofs = [
        source("laws.lean"),
        *(f"namespace {space}\n\n{part.proofs}\n\nend {space}" for space, part in named),
        f"theorem proof : Claim := {conjunction([f'{space}.proof' for space in spaces])}",
    ]
    return guarded("prove", _CONVENTIONS, statements, proofs)
