"""Regenerates recorded.json and the golden Lean statements: python -m tests.proofs.paper.record"""

import json
from pathlib import Path

from orders.support.files import write_atomically
from proofs.commands.prove import built_in, prove
from proofs.export.lean.file import Proved, export, lean_file
from proofs.export.lean.text import END_OF_STATEMENTS
from proofs.paper import RECORDED, THEOREMS
from proofs.scripts.lemmas import summary

STATEMENTS = Path(__file__).parents[2] / "golden" / "statements.lean"


def lean_statements() -> str:
    """The part of `prove --lean` that a reader checks."""
    results = [Proved(name, summary(built_in(name)), built_in(name)()) for name in THEOREMS]
    text = lean_file([export("Paper", results, with_proofs=False, is_paper=True)])
    return text.partition(END_OF_STATEMENTS)[0] + END_OF_STATEMENTS + "\n"


def main() -> None:
    report = prove()
    if report.exit_status:
        raise SystemExit(repr(report))
    lines = [f"  {json.dumps(each.name)}: {json.dumps(each.hypotheses)}" for each in report]
    write_atomically(RECORDED, "{\n" + ",\n".join(lines) + "\n}\n")
    write_atomically(STATEMENTS, lean_statements())


if __name__ == "__main__":
    main()
