"""The Lean proofs of the rules, cut down to those that a derivation uses."""

import re
from functools import cache

from proofs.stability.checker.bounds.table import rules
from proofs.stability.lean.bounds.notation import rule_statement
from proofs.stability.lean.statement import library

# The proofs of the rules. Each is written as `rule NAME := proof`, and gets its statement here.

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


# Leaves out the library's theorems that a proof does not use, since Lean would check them all.

_COMMENT = r"/-(?:(?!-/).)*-/"
# A docstring, an attribute or `open … in` belongs to the next declaration. Other comments do not.
_MODIFIER = rf"(?=/--){_COMMENT}\s*|@\[[^\n]*\]\n|(?:open|set_option|omit|include) [^\n]* in\n"
_FURTHER_LINE = r"\n*(?: |\||termination_by|decreasing_by)[^\n]*\n"
_BLOCK = re.compile(rf"(?!/--){_COMMENT}\n?|(?:{_MODIFIER})*[^\n]*\n(?:{_FURTHER_LINE})*", re.S)
_THEOREM = re.compile(r"^theorem (?:\S*?(\w+)\.)?(\w+)(?![\w.])", re.M)


def _code(text: str) -> str:
    return re.sub(rf"{_COMMENT}\s*", "\n", text, flags=re.S)


def pruned(library: str, proof: str) -> str:
    """`h.add` may be any theorem whose name ends in `add`, so all of those are kept."""
    spaces = {space for space, _ in _THEOREM.findall(_code(library))}

    def mentioned(text: str) -> set[tuple[str, str]]:
        code = _THEOREM.sub("", _code(text))
        paths = [path.split(".") for path in re.findall(r"[\w.]+", code)]
        return {
            (before if before in spaces else "", name)
            for path in paths
            for before, name in zip(["", *path], path, strict=False)
        }

    needed, kept = mentioned(proof), []
    for block in reversed(_BLOCK.findall(library)):
        theorem = _THEOREM.search(_code(block))
        if not theorem or needed & {(theorem[1], theorem[2]), ("", theorem[2])}:
            needed |= mentioned(block)
            kept.append(block)
    return re.sub(r"\n{3,}", "\n\n", "".join(reversed(kept)))
