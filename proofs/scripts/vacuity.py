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
    facts = [*statements, *(fact.statement for fact in known_about(statements))]
    closed = [each for each in facts if not each.variables]
    general = [each for each in facts if each.variables]
    outcome = decide(script(closed, for_all=general), seconds).outcome
    if outcome == "sat":
        # The solver saw only some instances of a definition, so its model may not be a real one.
        parts = subterms(statements)
        return None if any(is_defined(each) or each.sort.element for each in parts) else True
    return False if outcome == "unsat" else None


def contradiction_in(theorem: Theorem, extra: Sequence[Hypothesis]) -> str:
    """Why the theorem says nothing, or "". `extra` are hypotheses not known to be consistent."""
    if extra and (_has_impossible_step(theorem, extra) or can_be_met(theorem) is False):
        return "its assumptions cannot all be true, so anything follows from them"
    if _has_impossible_premise(theorem):
        return "the premise of its statement can never be true"
    return ""


def _has_impossible_step(theorem: Theorem, extra: Sequence[Hypothesis]) -> bool:
    """A step's premises are theorems, so they clash only if the hypotheses do."""
    doubtful = set(map(id, extra))
    return any(
        _contradictory([each.statement for each in step.premises])
        for step in theorem.steps
        if any(id(used) in doubtful for each in step.premises for used in each.hypotheses)
    )


def _has_impossible_premise(theorem: Theorem) -> bool:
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
