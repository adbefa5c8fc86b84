"""What a proof script is written with. See docs/proof-reference.md.

The tactics only call the kernel, so a mistake in them cannot make a false theorem.
"""

from proofs.kernel import (
    BOOL,
    INT,
    REAL,
    And,
    If,
    Implies,
    Not,
    Or,
    Term,
    Theorem,
    assume,
    constants,
    term,
    variables,
)
from proofs.scripts import notation
from proofs.scripts.definitions import Array, Choice, Exists, ForAll, Recursion, Unknown, definition
from proofs.scripts.lemmas import lemma
from proofs.scripts.notation import show
from proofs.scripts.replacement import replace_hypothesis
from proofs.scripts.tactics import difference, equal, induction, instance, prove, unfold, witnesses
from proofs.scripts.theorems import theorem

__all__ = [
    "BOOL",
    "INT",
    "REAL",
    "And",
    "Array",
    "Choice",
    "Exists",
    "ForAll",
    "If",
    "Implies",
    "Not",
    "Or",
    "Recursion",
    "Term",
    "Theorem",
    "Unknown",
    "assume",
    "constants",
    "definition",
    "difference",
    "equal",
    "induction",
    "instance",
    "lemma",
    "prove",
    "replace_hypothesis",
    "show",
    "term",
    "theorem",
    "unfold",
    "variables",
    "witnesses",
]

notation.install()
