"""Whether a theorem's hypotheses and premises can be met, as far as the solver can tell."""

from collections.abc import Sequence

from proofs.kernel import FALSE, Hypothesis, Term, Theorem
from proofs.kernel.smtlib import script
from proofs.kernel.terms import subterms
from proofs.scripts.definitions import is_defined
from proofs.scripts.tactics import known_about
from proofs.smt.steps import decide

_SECONDS = 2.0


def can_be_met(theorem: Theorem, seconds: float = _SECONDS) -> bool | None:
    """Whether some interpretation of the symbols meets all the hypotheses. None is undecided."""
    statements = [hypothesis.statement for hypothesis in theorem.hypotheses]
    plain = [each for each in statements if not _uses_definitions(each)]
    outcome = _outcome(plain, seconds)
    if outcome != "unsat" and len(plain) < len(statements):
        # The solver sees only some instances of a definition, so a model would show nothing.
        known = [fact.statement for fact in known_about(statements)]
        outcome = "unsat" if _outcome(statements + known, seconds / 4) == "unsat" else "unknown"
    return {"sat": True, "unsat": False}.get(outcome)


def _uses_definitions(statement: Term) -> bool:
    return any(is_defined(each) or each.sort.element for each in subterms([statement]))


def _outcome(statements: Sequence[Term], seconds: float) -> str:
    closed = [each for each in statements if not each.variables]
    general = [each for each in statements if each.variables]
    return decide(script(closed, for_all=general), seconds).outcome


def has_impossible_step(theorem: Theorem, extra: Sequence[Hypothesis]) -> bool:
    """A step's premises are theorems, so they clash only if the hypotheses do."""
    doubtful = set(map(id, extra))
    return any(
        _contradictory([each.statement for each in step.premises])
        for step in theorem.steps
        if any(id(used) in doubtful for each in step.premises for used in each.hypotheses)
    )


def has_impossible_premise(theorem: Theorem) -> bool:
    """Whether the theorem says P ⟹ Q, where the facts of its last step rule P out."""
    conclusion, premises = theorem.statement, []
    while conclusion.head == "=>":
        premise, conclusion = conclusion.arguments
        premises.append(premise)
    if not premises or conclusion is FALSE:  # P ⟹ false is how to say that P is impossible
        return False
    last = [each for step in theorem.steps[-1:] for each in step.premises]
    return _contradictory([*premises, *(each.statement for each in last + known_about(premises))])


def _contradictory(statements: Sequence[Term]) -> bool:
    return decide(script(statements), _SECONDS).outcome == "unsat"
