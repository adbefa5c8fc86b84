"""Whether a theorem's hypotheses can be met, as far as the solver can tell."""

from collections.abc import Sequence

from proofs.kernel import FALSE, Term, Theorem
from proofs.kernel.smtlib import script
from proofs.smt.steps import decide

_SECONDS = 2.0


def can_be_met(theorem: Theorem, seconds: float = _SECONDS) -> bool | None:
    """Whether some interpretation of the symbols meets all the hypotheses. None is undecided.

    Definitions are not unfolded, so True is evidence only where the hypotheses use none.
    """
    hypotheses = [hypothesis.statement for hypothesis in theorem.hypotheses]
    closed = [each for each in hypotheses if not each.variables]
    general = [each for each in hypotheses if each.variables]
    outcome = decide(script(closed, for_all=general), seconds).outcome
    return {"sat": True, "unsat": False}.get(outcome)


def contradictory(statements: Sequence[Term], for_all: Sequence[Term] = ()) -> bool:
    return decide(script(statements, for_all), _SECONDS).outcome == "unsat"


def premise_is_impossible(theorem: Theorem) -> bool:
    """Whether the theorem says P ⟹ Q, and the facts of its last step rule P out."""
    statement = theorem.statement
    if statement.head != "=>" or statement.arguments[1] is FALSE:
        return False
    facts = [each.statement for step in theorem.steps[-1:] for each in step.premises]
    return contradictory([*facts, statement.arguments[0]])
