"""The verdict on a script's theorem, with the test that its hypotheses can be met."""

import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import UNSET
from rich.console import Group, RenderableType
from rich.text import Text

from orders.axioms import TITLES
from orders.verdicts import Status
from proofs.kernel import FALSE, Hypothesis, KernelError, StepFailed, Term, Theorem
from proofs.kernel.terms import script, subterms
from proofs.report.records import Failure, ProofStep, ResultRecord
from proofs.report.text import code, indented, plain_text, status_text, table, text
from proofs.scripts.definitions import is_defined, own_definitions
from proofs.scripts.lemmas import NAMES, ProvesNothing, is_compatible, is_the_papers, summary
from proofs.scripts.notation import Page, show
from proofs.scripts.tactics import ProofFailed, known_about, script_frame
from proofs.smt.obligations import Obligation
from proofs.smt.steps import current_limits, decide

# The verdict on one theorem.

LEGEND = "  —  "  # between a statement and the sorts of its names
_TITLES = {**TITLES, "loss-a": "loss condition (a)", "loss-b": "loss condition (b)"}


@dataclass(frozen=True, repr=False)
class Result:
    """`assumptions` gives the statement of each hypothesis that is not the paper's."""

    name: str
    status: Status
    reason: str = ""
    description: str = ""
    statement: str = ""
    hypotheses: tuple[str, ...] = ()
    assumptions: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Obligation, ...] = ()
    failure: Failure | None = None
    goals: tuple[str, ...] = ()  # of each step
    definitions: tuple[str, ...] = ()  # the script's own, which its statement rests on

    @property
    def obligations(self) -> int:
        return len(self.steps)

    @property
    def named_goals(self) -> list[ProofStep]:
        return [
            ProofStep(step.name, goal) for step, goal in zip(self.steps, self.goals, strict=True)
        ]

    def record(self, with_steps: bool) -> ResultRecord:
        return ResultRecord(
            name=self.name,
            status=self.status.value,
            hypotheses=list(self.hypotheses),
            obligations=self.obligations,
            reason=self.reason,
            description=self.description,
            statement=self.statement,
            assumes=[f"{name}: {statement}" for name, statement in self.assumptions.items()],
            definitions=list(self.definitions),
            failure=self.failure,
            steps=self.named_goals if with_steps else UNSET,
        )

    def __repr__(self) -> str:
        return plain_text(render_result(self))


def render_result(result: Result, with_steps: bool = False) -> RenderableType:
    heading = Text.assemble(text(result.name, "bold"), ": ", status_text(result.status))
    lines = [result.description]
    if result.statement:
        papers = [name for name in result.hypotheses if name not in result.assumptions]
        used = [_TITLES.get(name, name) for name in papers] + list(result.assumptions)
        heading.append(f", {result.obligations} obligation{'s' if result.obligations != 1 else ''}")
        lines += [*_statement(result.statement), f"Hypotheses: {', '.join(used) or 'none'}"]
        lines += [f"Assumes {name}: {claim}" for name, claim in result.assumptions.items()]
        lines += [f"Where {each}" for each in result.definitions]
    if result.reason and not result.failure:
        lines.append(f"{result.reason[0].upper()}{result.reason[1:]}.")
    parts: list[RenderableType] = [indented(text(line)) for line in lines if line]
    if result.failure:
        place, *details = str(result.failure).splitlines()
        parts += [code(f"  {place}"), *(indented(text(line)) for line in details)]
    if with_steps and result.steps:
        rows = table("Step", "In", "Shows")
        for number, step in enumerate(result.named_goals, 1):
            rows.add_row(*map(text, (number, step.lemma, step.goal)))
        parts.append(indented(rows))
    return Group(heading, *parts)


def _statement(statement: str) -> list[str]:
    """Too long for one line, it breaks before its conclusion."""
    if len(statement) <= 78:
        return [statement]
    claim, _, legend = statement.partition(LEGEND)
    premise, arrow, conclusion = claim.rpartition(" ⟹ ")
    return [premise, f"⟹ {conclusion}", legend] if arrow and len(claim) > 78 else [claim, legend]


# Whether a theorem's hypotheses and premises can be met, as far as the solver can tell.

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


# From a proof, or its failure, to a verdict.


def judge(name: str, proof: Callable[[], Theorem]) -> Result:
    """Run the proof. Everything in the result, but its description, comes from the kernel."""
    description = summary(proof)
    try:
        theorem = proof()
        steps = theorem.steps
    except ProvesNothing:
        raise
    except (StepFailed, KernelError) as error:
        return replace(failed(name, error), description=description)
    if not steps:
        raise ProvesNothing(
            f"{name} proves nothing: it only repeats an assumption or a definition. "
            "End it with: return prove(goal, by=[...])."
        )
    extra = [each for each in theorem.hypotheses if not is_the_papers(each)]
    used = {each.name for each in theorem.hypotheses if is_the_papers(each)}
    claims = [theorem.statement, *(each.statement for each in extra)]
    page = Page(claims)
    statement, *assumed = (_in_full(page, claim) for claim in claims)
    labels = _labels(extra)
    status, reason = _verdict(theorem, extra)
    return Result(
        name,
        status,
        reason,
        description,
        statement,
        hypotheses=(*(each for each in NAMES if each in used), *labels),
        assumptions=dict(zip(labels, assumed, strict=True)),
        steps=tuple(theorem.obligations),
        goals=tuple(show(step.goal) for step in steps),
        definitions=tuple(own_definitions(claims)),
    )


def failed(name: str, error: StepFailed | KernelError) -> Result:
    """`failed`, or `unknown` if the solver gave up."""
    if isinstance(error, ProofFailed):
        failure = error.failure
    else:
        frame = script_frame(traceback.extract_tb(error.__traceback__))
        failure = Failure(frame.name, frame.filename, frame.lineno or 0, str(error))
    undecided = isinstance(error, StepFailed) and error.undecided
    status = Status.UNKNOWN if undecided else Status.FAILED
    return Result(name, status, failure.reason, failure=failure)


def _verdict(theorem: Theorem, extra: Sequence[Hypothesis]) -> tuple[Status, str]:
    # `consistent` and `consistent-strict` meet the paper's own and those compatible with them.
    is_met = all(map(is_compatible, extra)) or can_be_met(theorem)
    if is_met is False or (not is_met and has_impossible_step(theorem, extra)):
        return Status.VACUOUS, "its assumptions cannot all be true, so anything follows from them"
    if has_impossible_premise(theorem):
        return Status.VACUOUS, "the premise of its statement can never be true"
    current_limits().deadline.check()  # a search that was cut short is not one that found nothing
    if not is_met:
        return Status.PROVED, "no contradiction was found in its assumptions, but there may be one"
    return Status.PROVED, ""


def _in_full(page: Page, claim: Term) -> str:
    return LEGEND.join(filter(None, [page.text(claim), page.legend(claim)]))


def _labels(extra: Sequence[Hypothesis]) -> list[str]:
    """Names that differ from each other, and from those of the paper's hypotheses."""
    labels: list[str] = []
    for each in extra:
        label = each.name
        if re.sub(r"[\s()]", "", label).lower() in NAMES:
            label += " (the script's own)"
        while label in labels:
            label += "′"
        labels.append(label)
    return labels
