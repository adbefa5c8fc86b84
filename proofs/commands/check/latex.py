"""A report of `check` as a proposition to paste into a paper. It needs amsmath alone."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from orders.axioms import MEANINGS, TITLES
from orders.formula.latex import as_text, number
from orders.formula.tree import in_order
from orders.objective import Objective, is_kernel_machine
from orders.support.budget import Budget
from orders.support.errors import InputError, give_objective
from orders.verdicts import Verdict
from proofs.commands.check.latex_family import family_and_proof
from proofs.commands.check.notation import Notation, listed
from proofs.smt.attempts import attempt
from proofs.stability.answer import STABLE, UNSTABLE, Stability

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
