"""Print a Lean file with one rule and all that its proof uses: python -m tests.lean.rule NAME

A rule with no proof yet ends in `sorry`, so that you can read its statement.
"""

import sys

from proofs.stability.checker.bounds.table import rules
from proofs.stability.lean.bounds.claim import MEANINGS
from proofs.stability.lean.bounds.library import pruned, whole_library
from proofs.stability.lean.bounds.notation import rule_statement
from proofs.stability.lean.statement import ASSUMPTIONS, Library, lean_file


def file_of(name):
    statement, library = rule_statement(rules()[name]), whole_library()
    unproved = "" if statement in library else f"\n{statement} := sorry\n"
    needed = pruned(library + unproved, f"Rule.{name}")
    return lean_file([], Library(needed, MEANINGS, assumptions=ASSUMPTIONS), "", []).library


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in rules() or rules()[sys.argv[1]].assumed:
        sys.exit("Name one rule of proofs/stability/checker/bounds/rules/ that is not assumed.")
    print(file_of(sys.argv[1]))
