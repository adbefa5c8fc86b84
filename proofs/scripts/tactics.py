"""Convenient ways to call the kernel. A mistake here can lose a proof, but cannot make one."""

import random
from collections.abc import Iterable, Iterator
from typing import Any

from proofs import kernel
from proofs.kernel import TRUE, Implies, KernelError, StepFailed, Term, Theorem, term
from proofs.kernel.terms import subterms
from proofs.scripts import definitions
from proofs.scripts.definitions import ForAll, Meaning, array_laws, is_universal, meaning
from proofs.scripts.failures import explain
from proofs.scripts.lemmas import current_lemma, lemma
from proofs.scripts.notation import written
from proofs.scripts.registry import describe
from proofs.smt.steps import current_limits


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
