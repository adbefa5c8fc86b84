"""A report of `check` as a proposition to paste into a paper. It needs amsmath alone."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from orders.axioms import MEANINGS, TITLES
from orders.formula.latex import as_text, number
from orders.formula.parameters import read_parameters
from orders.formula.tree import in_order
from orders.objective import Objective, is_kernel_machine
from orders.support.budget import Budget
from orders.support.errors import InputError, give_objective
from orders.verdicts import Verdict
from proofs.commands.check.notation import Notation, listed, vector
from proofs.commands.check.stability import copies
from proofs.report.records import FamilyRecord, FamilyRow
from proofs.smt.attempts import attempt
from proofs.stability.answer import STABLE, UNSTABLE, Stability

# A family of data sets and the proof of its gap, in LaTeX.

_BY_A_RARE_CLASS = (
    "Every row is 0, so the weights meet only the penalty, which is least at 0, and the intercept",
    "minimises the loss by itself. By Gibbs' inequality, its softmax at every optimum is each",
    "class's share of the rows, weighted as in the loss. The class of the test point has two rows.",
    r"With each of them as the unit, the other rows weigh $S \ge 4$ together. Leaving out one",
    r"of the two raises its cross-entropy by $\log(2(S + 1)/(S + 2)) \ge \log(5/3) > 1/2$.",
)


def family_and_proof(notation: Notation, answer: Stability) -> Iterator[str]:
    # These import sympy and z3, which a report does not otherwise need.
    from proofs.commands.check.latex_family_proofs import (
        exact_proof,
        proof_by_boxes,
        proof_by_queries,
    )
    from proofs.stability.checker.families.certificate import EXACT, INTERVALS, RARE_CLASS
    from proofs.stability.replay.family import printed_family

    assert answer.family is not None
    saved, certificate = answer.family, answer.certificate or {}
    letter = _unused("k", notation)
    fixed, family = printed_family(notation.objective, saved)
    yield from _claim_of_family(notation, saved, letter)
    yield from ("", r"\noindent\textit{Proof.}")
    cost, loss = _unused("F", notation), r"\ell_0"
    yield f"Write ${cost}$ for the objective on the data, with each row counted as often as it"
    yield f"stands, and ${loss}$ for the loss at the test point. Both depend on the candidate."
    if certificate["rests_on"] == EXACT:
        yield from exact_proof(fixed, family, certificate, letter, cost)
    elif certificate["rests_on"] == INTERVALS:
        yield from proof_by_boxes(family, certificate, letter, cost)
    elif certificate["rests_on"] == RARE_CLASS:
        yield from _BY_A_RARE_CLASS
    else:
        yield from proof_by_queries(saved, family, certificate, letter, cost)
    yield ""
    yield f"So the two losses differ by at least ${number(family.gap)}$,"
    yield rf"however large ${letter}$ is. \hfill\textit{{Q.E.D.}}"


def _unused(letter: str, notation: Notation) -> str:
    """With a prime if a parameter has that letter."""
    return letter + ("'" if letter in notation.names.values() else "")


def _row(row: FamilyRow, letter: str) -> str:
    count = copies(row["per_repeat"], row["once"], letter)
    return f"{count} & {vector(row['x'])} & {vector(row['y'])}"


def _claim_of_family(notation: Notation, family: FamilyRecord, letter: str) -> Iterator[str]:
    values = [f"${notation.setting(each)}$" for each in read_parameters(family["params"]).values()]
    start, gap = family["from_repeats"], number(family["gap"])
    yield "It is not uniformly stable."
    yield f"For {listed([*values, 'every whole'])} ${letter} \\ge {start}$, take"
    yield from (r"\[ \begin{array}{lll}", r"\text{copies} & x & y \\ \hline")
    yield " \\\\\n".join(_row(row, letter) for row in family["rows"])
    test, who = family["test"], "every" if family["every_solver"] else "some"
    per_repeat, once = (sum(row[key] for row in family["rows"]) for key in ("per_repeat", "once"))
    size = copies(per_repeat, once, letter)
    yield r"\end{array} \]"
    yield f"Leaving out one copy of row {family['removed'] + 1} changes the loss"
    yield f"at the test point $x = {vector(test['x'])}$, $y = {vector(test['y'])}$"
    yield f"by at least ${gap}$, for {who} pair of optima."
    yield rf"So $\beta_n \ge {gap}$ for $n = {size}$, and it does not tend to 0."


# A report of `check` as a proposition to paste into a paper. It needs amsmath alone.

_DEFINITION = (
    r"Let $\beta_n$ be the most that this loss can change, at any test point, when one of $n$ "
    "samples is removed.\nThe algorithm is uniformly stable if "
    r"$\beta_n \to 0$ for every $m$ and all bounds on $\|x\|_2$ and $|y|$."
)
_OF_KERNELS = (
    "This is the kernel machine in its feature space, where "
    r"$\|x\|_2^2 = K(x, x)$, $w = \sum_i a_i x_i$ and $\|w\|_2^2 = a^\top K a$."
)
# The symbols that the proof of a bound gives a meaning
_OF_A_BOUND = (*"cqtuFNS", r"\ell", r"\Phi")
_EFFORT = 30
_GLOSSARY = {
    "huber": r"$\operatorname{huber}(t, \delta)$ is $t^2$ up to $|t| = \delta$, and linear beyond.",
    "diff": r"$\Delta$ is the difference from one index to the next.",
    "descending": r"$[\cdot]^{\downarrow}$ is the same numbers sorted from the largest down.",
    "intercept": "$b$ is the intercept.",
}
_WIDEST = 50  # letters, digits and signs on one line


def to_latex(
    objective: Objective | None,
    answer: Stability | None,
    conditions: Mapping[str, Verdict],
    warnings: Iterable[str] = (),
    theorems: Sequence[str] = (),
) -> str:
    if objective is None:
        raise InputError(f"LaTeX needs an objective to typeset. {give_objective()}")
    new_names = [n for n in answer.scope.new_names if n not in objective.params] if answer else []
    has_bound = answer is not None and (answer.status == STABLE or answer.sensitivity is not None)
    notation = Notation(objective, new_names, _OF_A_BOUND if has_bound else ())
    parts = [rf"\noindent\textbf{{Warning.}} {as_text(each)}\par" for each in warnings]
    parts += [*_statement(notation), *_claim(notation, answer), *_table(conditions, theorems)]
    return "\n".join(parts) + "\n"


def _statement(notation: Notation) -> Iterator[str]:
    objective, problem = notation.objective, notation.problem
    title = f" ({as_text(objective.name)})" if objective.name != objective.formula else ""
    yield rf"\noindent\textbf{{Proposition{title}.}}"
    columns = f"groups of {problem.group_size} features" if problem.group_size > 1 else "features"
    yield f"On $n$ samples $(x_i, y_i)$ with $m$ {columns}, consider the algorithm"
    lines = [notation.cost(), *(rf"\text{{subject to }} {each}" for each in notation.constraints())]
    yield from _displayed(lines)
    given = [f"${notation.setting(each)}$" for each in notation.parameters.values()]
    if problem.classes:
        given.append(f"$y$ the one-hot row of one of {problem.tasks} classes")
    elif problem.labels:
        given.append(rf"$y \in \{{{', '.join(map(number, problem.labels))}\}}$")
    if problem.label_range:
        given.append(f"${notation.setting(problem.label_range)}$")
    yield f"with {listed([*given, f'the loss ${notation.loss()}$ of a prediction $p$'])}."
    for name in notation.renamed:
        yield f"The parameter {as_text(name)} is written ${notation.names[name]}$."
    written = {
        each.operation
        for each in in_order(
            [problem.written.cost, problem.written.loss, *problem.written.constraints]
        )
    }
    if is_kernel_machine(objective):
        yield _OF_KERNELS
    yield _DEFINITION
    yield from (text for operation, text in _GLOSSARY.items() if operation in written)


def _displayed(lines: list[str]) -> Iterator[str]:
    """TeX breaks a formula only in running text, and never between \\left and \\right."""
    if max(len(re.sub(r"\\[a-z]+|[\\{}^_, ]", "", each)) for each in lines) <= _WIDEST:
        yield from (r"\begin{gather*}", " \\\\\n".join(lines), r"\end{gather*}")
        return
    breakable = (re.sub(r"\\(left|right)\b\.?", "", each) for each in lines)
    body = " \\\\\n".join(rf"$\displaystyle {each}$" for each in breakable)
    yield from (r"\begin{center}", body, r"\end{center}")


def _claim(notation: Notation, answer: Stability | None) -> Iterator[str]:
    if answer is not None and answer.status == STABLE:
        yield from bound_and_proof(notation, answer, answer.certificate)
    elif answer is not None and answer.status == UNSTABLE and answer.family:
        yield from family_and_proof(notation, answer)
    else:
        yield "Its stability was not decided."
    if answer is not None and answer.status != STABLE and answer.sensitivity and answer.certificate:
        yield from ("", r"\noindent\textbf{Sensitivity.}")
        certificate = answer.certificate.get("sensitivity", answer.certificate)
        yield from bound_and_proof(notation, answer, certificate)


def bound_and_proof(notation: Notation, answer: Stability, certificate: object) -> list[str]:
    def lines(budget: Budget) -> list[str]:
        from proofs.commands.check.latex_bound import Proof  # sympy and z3 are slow to import
        from proofs.stability.proved import check_bound

        proved = check_bound(notation.objective, answer.scope, certificate, budget)
        return list(Proof(notation, answer, proved).lines())

    return attempt(lines, Budget(), _EFFORT)


def _table(conditions: Mapping[str, Verdict], theorems: Sequence[str]) -> Iterator[str]:
    if not conditions or not theorems:
        return
    yield from ("", "The theorem of Xu, Caramanis and Mannor on sparse algorithms applies too.")
    yield "Its conditions stand as follows."
    yield from (
        "",
        r"\begin{center}",
        r"\begin{tabular}{lll}",
        r"Condition & Claim & Verdict \\ \hline",
    )
    for name, verdict in conditions.items():
        yield rf"{TITLES[name]} & {MEANINGS[name]} & {verdict.status} \\"
    yield from (r"\end{tabular}", r"\end{center}")
