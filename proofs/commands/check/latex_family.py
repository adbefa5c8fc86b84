"""A family of data sets and the proof of its gap, in LaTeX."""

from collections.abc import Iterator

from orders.formula.latex import number
from orders.formula.parameters import read_parameters
from proofs.commands.check.notation import Notation, listed, vector
from proofs.commands.check.stability import copies
from proofs.report.records import FamilyRecord, FamilyRow
from proofs.stability.answer import Stability

_BY_A_RARE_CLASS = (
    "Every row is 0, so the weights meet only the penalty, which is least at 0, and the intercept",
    "minimises the loss by itself. By Gibbs' inequality, its softmax at every optimum is each",
    "class's share of the rows, weighted as in the loss. The class of the test point has two rows.",
    r"With each of them as the unit, the other rows weigh $S \ge 4$ together. Leaving out one",
    r"of the two raises its cross-entropy by $\log(2(S + 1)/(S + 2)) \ge \log(5/3) > 1/2$.",
)


def family_and_proof(notation: Notation, answer: Stability) -> Iterator[str]:
    # These import sympy and z3, which a report does not otherwise need.
    from proofs.commands.check.latex_identities import exact_proof
    from proofs.commands.check.latex_queries import proof_by_boxes, proof_by_queries
    from proofs.stability.checker.families.certificate import EXACT, INTERVALS, RARE_CLASS
    from proofs.stability.replay.family import printed_family

    assert answer.family is not None
    saved, certificate = answer.family, answer.certificate or {}
    letter = _unused("k", notation)
    fixed, family = printed_family(notation.objective, saved)
    yield from _claim(notation, saved, letter)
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


def _claim(notation: Notation, family: FamilyRecord, letter: str) -> Iterator[str]:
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
