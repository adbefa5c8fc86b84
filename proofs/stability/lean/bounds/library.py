"""The proofs of the rules. Each is written as `rule NAME := proof`, and gets its statement here."""

import re
from functools import cache

from proofs.stability.checker.bounds.table import rules
from proofs.stability.lean.bounds.notation import rule_statement
from proofs.stability.lean.statement import library

# In the order of their dependence. A file of rules has the name of its part of the table.
PARTS = (
    *("arithmetic", "space", "logic", "functions", "sizes", "sums", "calculus", "rates"),
    *("geometry", "convexity", "changes", "optima", "runs", "leaves"),
)
_RULE = re.compile(r"^rule (\w+) :=", re.M)


def with_statements(proofs: str) -> str:
    return _RULE.sub(lambda found: f"{rule_statement(rules()[found[1]])} :=", proofs)


@cache
def whole_library() -> str:
    parts = (library(f"bounds/library/{part}.lean") for part in PARTS)
    return with_statements("\n".join(["set_option linter.unusedSimpArgs false", *parts]))
