"""The trusted core, in the LCF style: only the rules in `rules.py` make a `Theorem`.

The logic is many-sorted and has no quantifiers. A theorem holds for all values of its *variables*;
a *constant* is one fixed, unknown value. Each theorem records the hypotheses and the solver steps
that it rests on. Real algebra from named assumptions looks like this:

    from proofs.kernel import REAL, assume, constants, deduce

    gap, distance, slope = constants("gap distance slope", REAL)
    lipschitz = assume("the loss is Lipschitz", gap <= slope * distance)
    positive = assume("slope > 0", slope > 0)
    close = assume("the solutions are close", distance <= 1 / slope)
    bound = deduce("the bound", gap <= 1, [lipschitz, positive, close])

    [hypothesis.name for hypothesis in bound.hypotheses]   # what it rests on
    bound.obligations                                      # for proofs.export.folder.write_export

Terms are the kernel's own, not z3's: + - * /, ** with a whole exponent, abs, comparisons, And, Or,
Not, Implies and If, over terms, `int` and `Fraction`. `/` is always real division, and x/0 is some
unknown number. An unknown function is `Symbol("f", (REAL,), REAL)`. For a root, take a constant r
and assume r ≥ 0 and r**2 == x. A lemma over `variables` is reused through `lemma.at(x=term)`.

`deduce` raises `StepFailed` (its `undecided` is empty unless the solver gave up), and a misused
rule raises `KernelError`. Set the time and seed with the context manager
`proofs.smt.steps.limits(deadline, seed)`, inside `orders.support.isolation`. Theorems do not
pickle, so send back names and obligations.

Contradictory assumptions prove anything: `proofs.scripts.verdicts.can_be_met(theorem)` looks for
values that meet them. `proofs.scripts` has the tactics, and `proofs.scripts.show` prints a term.
"""

from proofs.kernel.rules import (
    Hypothesis,
    StepFailed,
    Theorem,
    array_laws,
    assume,
    choose,
    deduce,
    define,
    define_array,
    define_recursively,
    induct,
    induction_cases,
    instantiate,
)
from proofs.kernel.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    And,
    If,
    Implies,
    KernelError,
    Not,
    Or,
    Sort,
    Symbol,
    Term,
    constants,
    term,
    variables,
)

__all__ = [
    "BOOL", "FALSE", "INT", "REAL", "TRUE", "And", "Hypothesis", "If", "Implies", "KernelError",
    "Not", "Or", "Sort", "StepFailed", "Symbol", "Term", "Theorem", "array_laws", "assume",
    "choose", "constants", "deduce", "define", "define_array", "define_recursively", "induct",
    "induction_cases", "instantiate", "term", "variables",
]  # fmt: skip
