"""The checker: it fills in a rule's blanks, and compares the result with earlier steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from proofs.stability.checker.bounds.table import Pattern, Rule, is_blank, rules
from proofs.stability.checker.bounds.terms import HEADS, Rejected, Term, make, of_sort, substitute

ASSUMPTION = "assumption"
Blanks = Mapping[str, Term]
# Raises `Rejected` unless the blank `claim` follows from the facts.
Leaf = Callable[[Blanks, Sequence[Term]], object]


@dataclass(frozen=True, eq=False)
class Step:
    """For all values of the free variables that meet the hypotheses, the claim holds."""

    claim: Term
    hypotheses: frozenset[Term]
    rule: str
    blanks: Blanks
    premises: tuple["Step", ...]


def derive(name: str, blanks: Blanks, premises: Sequence[Step], leaves: Mapping[str, Leaf]) -> Step:
    """The only way to a step. Raises `Rejected`."""
    if name in rules():
        claim, hypotheses = _by_rule(rules()[name], blanks, premises)
    elif "claim" not in blanks or blanks["claim"].sort != "truth":
        raise Rejected("it names no rule, or makes no claim")
    elif name == ASSUMPTION and len(blanks) == 1 and not premises:
        claim, hypotheses = blanks["claim"], frozenset(blanks.values())
    elif name in leaves:
        leaves[name](blanks, [each.claim for each in premises])
        claim = blanks["claim"]
        hypotheses = frozenset[Term]().union(*(each.hypotheses for each in premises))
    else:
        raise Rejected("it names no rule")
    return Step(claim, hypotheses, name, blanks, tuple(premises))


def _by_rule(rule: Rule, blanks: Blanks, steps: Sequence[Step]) -> tuple[Term, frozenset[Term]]:
    if blanks.keys() != rule.blanks.keys() or len(steps) != len(rule.premises):
        raise Rejected("it has other blanks or premises than its rule")
    remaining: set[Term] = set()
    *premises, (conclusion, _) = _instance(rule, frozenset(blanks.items()))
    for place, (step, (claim, hypotheses)) in enumerate(zip(steps, premises, strict=True)):
        if claim is not step.claim:
            raise Rejected(f"its premise {place + 1} is not what the cited step shows")
        kept = step.hypotheses - hypotheses
        if any(not each.free.isdisjoint(rule.premises[place].variables) for each in kept):
            raise Rejected(f"its premise {place + 1} was not shown for all values")
        remaining |= kept
    return conclusion, frozenset(remaining)


@lru_cache(4096)
def _instance(rule: Rule, given: frozenset[tuple[str, Term]]) -> list[tuple[Term, set[Term]]]:
    """Each premise's claim with its hypotheses, and last the conclusion."""
    blanks, found = dict(given), []
    for variables, hypotheses, claim in (*rule.premises, ((), (), rule.conclusion)):
        terms = [filled(rule, each, blanks, frozenset(variables)) for each in (claim, *hypotheses)]
        found.append((terms[0], {*terms[1:]}))
    return found


def filled(
    rule: Rule, pattern: Pattern, blanks: Blanks, bound: frozenset[str] = frozenset()
) -> Term:
    """`bound` has the variables that the rule binds around the pattern."""
    head = str(pattern.head)
    if not is_blank(pattern):
        places = zip(pattern.arguments, HEADS.get(head, ()), strict=False)
        inner = (_operand(rule, each, blanks, bound.union(place[:-1])) for each, place in places)
        return make(head, *inner)
    parameters, sort = rule.blanks[head]
    body = of_sort(blanks[head], sort)
    if not bound.isdisjoint(body.free.difference(parameters)):
        raise Rejected(f"its {head} depends on a variable that it may not")
    given = (_operand(rule, each, blanks, bound) for each in pattern.arguments)
    values = {k: of_sort(v, make(k).sort) for k, v in zip(parameters, given, strict=True)}
    return substitute(body, {k: v for k, v in values.items() if v.head != k})


def _operand(rule: Rule, pattern: Pattern, blanks: Blanks, bound: frozenset[str]) -> Term | int:
    return pattern.head if isinstance(pattern.head, int) else filled(rule, pattern, blanks, bound)
