"""Tactics, and the message of a step that fails."""

import random
import traceback
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from proofs import kernel
from proofs.kernel import (
    BOOL,
    INT,
    REAL,
    TRUE,
    Implies,
    KernelError,
    Not,
    StepFailed,
    Symbol,
    Term,
    Theorem,
    term,
)
from proofs.kernel.terms import script, subterms
from proofs.report.records import Failure
from proofs.scripts import definitions
from proofs.scripts.definitions import (
    ForAll,
    Meaning,
    array_laws,
    is_universal,
    left_folded,
    meaning,
)
from proofs.scripts.lemmas import current_lemma, describe, lemma
from proofs.scripts.notation import show_together, written
from proofs.smt.steps import current_limits, model_values

# What a failed step tells the script's author.

_MACHINERY = tuple(str(Path(__file__).parents[1] / each) for each in ("scripts", "kernel", "smt"))
_MOST_VALUES, _MOST_OPAQUE = 24, 6


class ProofFailed(StepFailed):
    def __init__(self, failure: Failure, undecided: str = "") -> None:
        super().__init__(str(failure), undecided)
        self.failure = failure


def script_frame(frames: Iterable[traceback.FrameSummary]) -> traceback.FrameSummary:
    """The innermost frame that is not the proof machinery's own."""
    frames = list(frames)
    outside = [each for each in frames if str(Path(each.filename).parent) not in _MACHINERY]
    return (outside or frames)[-1]


def explain(error: StepFailed, lemma: str, goal: Term, premises: Sequence[Term]) -> ProofFailed:
    probes = [] if error.undecided else _worth_showing(goal)
    values = _values([*premises, Not(goal)], probes) if probes else None
    shown, *names = show_together([goal, *probes])
    assignment = dict(zip(names, map(str.lower, values), strict=True)) if values else {}
    reason = error.undecided or "the goal does not follow from the premises given"
    frame = script_frame(traceback.extract_stack())
    failure = Failure(lemma, frame.filename, frame.lineno or 0, reason, shown, assignment)
    opaque = [] if error.undecided else left_folded([*premises, goal])[:_MOST_OPAQUE]
    failure.opaque = list(map(_as_call, opaque))
    return ProofFailed(failure, error.undecided)


def _as_call(atom: Term) -> str:
    return f"{atom.head.name}({', '.join(show_together(atom.arguments))})"


def _values(facts: Sequence[Term], probes: Sequence[Term]) -> list[str] | None:
    """The probes' values in a model of the facts: small ones, which read better, if possible."""
    asked = [each == each for each in probes]
    small = [abs(each) <= 4 for each in probes if each.sort in (INT, REAL)]
    found = model_values(script([*facts, *small, *asked]), len(probes))
    return found or model_values(script([*facts, *asked]), len(probes))


def _worth_showing(goal: Term) -> list[Term]:
    """The goal's unknown numbers, then its unknown truth values."""
    parts = subterms([goal])
    unknowns = [each for each in parts if isinstance(each.head, Symbol)]
    numbers = [each for each in unknowns if each.sort in (INT, REAL)]
    facts = [each for each in unknowns if each.sort is BOOL]
    equations = [e for e in parts if e.head in ("=", "distinct") and e.arguments[0].sort.element]
    return [*numbers, *facts, *equations][:_MOST_VALUES]


# Convenient ways to call the kernel. A mistake here can lose a proof, but cannot make one.


def prove(goal: Term, by: Iterable[Any] = ()) -> Theorem:
    """The goal, from the theorems in `by`, which may be nested in lists.

    Each is used exactly as it stands: choose its instance with `.at`. Definitions are unfolded,
    and so is a "for all" that the goal concludes.
    """
    goal = term(goal, kernel.BOOL)
    given = [*flattened(by), *map(unfold, filter(is_universal, _conclusions(goal)))]
    premises = [*given, *known_about([goal, *(each.statement for each in given)])]
    premises = list(
        {(each.statement, *map(id, each.hypotheses)): each for each in premises}.values()
    )
    seed = current_limits().seed
    if seed:
        random.Random(seed).shuffle(premises)
    try:
        return kernel.deduce(current_lemma.get(), goal, premises)
    except StepFailed as error:
        statements = [each.statement for each in premises]
        raise explain(error, current_lemma.get(), goal, statements) from None


def induction(claim: Term, k: Term, base: Iterable[Any] = (), step: Iterable[Any] = ()) -> Theorem:
    """k ≥ 0 ⟹ claim. `base` are the facts for k = 0, and `step` those from k to k + 1."""
    base_case, step_case = kernel.induction_cases(claim, k)
    return kernel.induct(claim, k, prove(base_case, base), prove(step_case, step))


def equal(first: Term, second: Term) -> Theorem:
    """The two arrays are equal unless a size or an entry differs."""
    return array_laws(first.sort)[1].at(u=first, v=second)


def difference(first: Term, second: Term) -> list[Term]:
    """The indices of the entry that `equal` speaks of."""
    entries_differ = equal(first, second).statement.arguments[-1].arguments[-1]
    return list(entries_differ.arguments[0].arguments[1:])


def unfold(atom: Term) -> Theorem:
    """The defining equation. A quantifier's speaks of its `witnesses`."""
    found = meaning(atom)
    if found.equation is None:
        raise KernelError(f"{atom.head.name} has no equation to unfold.")
    return found.at(found.equation, atom.arguments)


def witnesses(atom: Term) -> list[Term]:
    """Values that refute a "for all" if any do, or that meet an "exists" if any do."""
    return [witness(*atom.arguments) for witness in meaning(atom).witnesses]


def instance(atom: Term, *values: Any) -> Theorem:
    """A "for all" implies its body at the values; an "exists" or a choice follows from it."""
    found = meaning(atom)
    if found.choice is None:
        raise KernelError(f"{atom.head.name} is not defined by ForAll, Exists or Choice.")
    bound = found.shape.variables if found.witnesses else [found.shape.variable]
    if len(values) != len(bound):
        raise KernelError(f"{atom.head.name} needs ({', '.join(x.head.name for x in bound)}).")
    fact = quantifier_rule(found) if found.witnesses else found.choice
    return found.at(fact, atom.arguments, *zip(bound, values, strict=True))


def generalise(theorem: Theorem, title: str) -> Theorem:
    """The theorem as one closed proposition, shown as `title`."""
    bound = [each for each in subterms([theorem.statement]) if each.head in each.variables]
    atom = written(definitions.new_symbol(title, [], ForAll(bound, theorem.statement)), title)()
    describe(atom.head, f"Written “{title}”.")
    at_witnesses = kernel.instantiate(theorem, dict(zip(bound, witnesses(atom), strict=True)))
    return kernel.deduce(title, atom, [unfold(atom), at_witnesses])


def all_of(theorems: Iterable[Theorem]) -> Theorem:
    parts = list(theorems)
    return kernel.deduce(current_lemma.get(), kernel.And(*(p.statement for p in parts)), parts)


def known_about(statements: Iterable[Term]) -> list[Theorem]:
    """The facts that `prove` adds by itself. None of them rests on a hypothesis."""
    return definitions.automatic_facts(statements, _side_conditions)


@lemma
def quantifier_rule(found: Meaning) -> Theorem:
    assert found.equation and found.choice
    atom, body = found.equation.statement.arguments[0], found.shape.body
    goal = Implies(atom, body) if isinstance(found.shape, ForAll) else Implies(body, atom)
    return kernel.deduce(f"instance of {atom.head.name}", goal, [found.equation, found.choice])


@lemma
def _besides(found: Meaning) -> Theorem:
    assert found.equation
    atom = found.equation.statement.arguments[0]
    goal = Implies(atom, found.shape.besides)
    return kernel.deduce(f"part of {atom.head.name}", goal, [found.equation])


def _side_conditions(atom: Term) -> Iterator[Theorem]:
    if is_universal(atom) and meaning(atom).shape.besides is not TRUE:
        yield meaning(atom).at(_besides(meaning(atom)), atom.arguments)


def _conclusions(goal: Term) -> Iterator[Term]:
    if goal.head == "=>":
        yield from _conclusions(goal.arguments[1])
    elif goal.head in ("and", "or"):
        for part in goal.arguments:
            yield from _conclusions(part)
    else:
        yield goal


def flattened(facts: Any) -> Iterator[Theorem]:
    if isinstance(facts, Theorem):
        yield facts
    elif isinstance(facts, Iterable) and not isinstance(facts, str):
        for each in facts:
            yield from flattened(each)
    else:
        remedy = "Call the lemma" if callable(facts) else "Prove it or assume it first"
        raise KernelError(f"A premise must be a theorem, not a {type(facts).__name__}. {remedy}.")
