"""Writes the docs' table of verdicts: python -m tests.proofs.verdict_table"""

from pathlib import Path

from orders import catalog
from orders.axioms import CONDITIONS, TITLES
from orders.support.files import write_atomically
from proofs import check

PAGE = Path(__file__).parents[2] / "docs" / "catalog.md"
INTRODUCTION = """# The catalog

What `nofreelunch check NAME` finds, at the parameters that `nofreelunch list` shows with each
formula and source. The last column is the β that the conclusion's two-row data set forces.
`python -m tests.proofs.verdict_table` writes this page, and a test holds a sample of its rows.

The kernel machines gain a feature with each sample, which the paper's framework does not allow.
Here X is their Gram matrix against a fixed set of centres.
"""


def row(name, report):
    statuses = [report[condition].status for condition in CONDITIONS]
    cells = [f"**{status}**" if status == "refuted" else status for status in statuses]
    theorems, bound = ", ".join(report.conclusion.theorems), report.conclusion.bound
    cells = [name, report.stability.status, *cells, theorems or "none"]
    return f"| {' | '.join(cells)} | {bound['beta'] if bound else '-'} |"


if __name__ == "__main__":
    header = ["Algorithm", "Stability", *TITLES.values(), "Theorems", "β ≥"]
    rows = [row(name, check(name)) for name in catalog.names()]
    lines = [INTRODUCTION, f"| {' | '.join(header)} |", "|---" * len(header) + "|", *rows, ""]
    write_atomically(PAGE, "\n".join(lines))
