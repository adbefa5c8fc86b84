"""The steps in a report whose certificate is of version 1, or which has none.

Each was a sentence on one constant. The main ones are held to a new derivation: none may be
stronger than every constant of its kind there.
"""

import re
from collections.abc import Iterator
from typing import Any

from proofs.stability.building import combination, has, is_constant
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.terms import Rejected, Term
from proofs.stability.comparing import conditions_of, is_stronger
from proofs.stability.proved import Proved

_CONSTANT = r" (.*?)(?:,? (?:leaving|near|where|between)\b.*)?\.$"
_SENTENCES = {
    "radius": "[Nn]o optimum has a norm above",
    "loss slope": "[Ee]ach row's loss is convex, and Lipschitz by",
    "test slope": "[Tt]he test loss is Lipschitz by",
    "modulus": "[Tt]he penalty is strongly convex by",
}


def check_earlier_steps(proved: Proved, sentences: Any) -> None:
    for name, start in _SENTENCES.items():
        printed = (found[1] for each in sentences if (found := re.search(start + _CONSTANT, each)))
        terms = dict.fromkeys(
            c for step in proved.checked.steps for c in _constants(proved, name, step)
        )
        values = [proved.symbols.expression(each) for each in terms if each.free <= {"n"}]
        for text in printed if values else ():
            claimed, given = proved.symbols.read(text, name), conditions_of(proved, BOUND)
            pairs = ((claimed, each) if name == "modulus" else (each, claimed) for each in values)
            if all(is_stronger(proved, *pair, given) for pair in pairs):
                raise Rejected(f"its {name} is stronger than what was proved")


def _constants(proved: Proved, name: str, step: Step) -> Iterator[Term]:
    head, parts = step.claim.head, step.claim.arguments
    if name == "radius" and step.rule == "supposing" and parts[1].head == "at_most":
        yield from filter(is_constant, parts[1].arguments[1:])
    if name == "modulus" and head == "curved" and has(parts[3], "total"):
        yield from filter(is_constant, combination(parts[2]).values())
    is_of_a_row = head == "changes" and "r" in parts[1].free and parts[1].head == "mul"
    is_tested = is_of_a_row and parts[2] is proved.symbols.setting.loss
    if is_of_a_row and name.endswith("slope") and (is_tested or name == "loss slope"):
        yield from filter(is_constant, parts[1].arguments[:1])
