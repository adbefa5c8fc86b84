"""The search for queries that z3 can answer, where no exact certificate is found."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from orders.formula.problem import Problem
from orders.samples import is_zero
from proofs.stability.checker.families import queries as rules
from proofs.stability.checker.families.certificate import VERSION, Z3
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.queries import Query
from proofs.stability.checker.families.separation import Separator
from proofs.stability.checker.families.unfolding import flat
from proofs.stability.checker.numbers import NotShown


def z3_certificate(separator: Separator, family: Family) -> dict[str, Any]:
    """Raises `NotShown` if none is found."""

    def first(options: Iterable[Query]) -> Query:
        for query in options:
            if not separator.budget.is_spent and separator.ask(family, query) is not None:
                return query
        raise NotShown("z3 proved none of the queries")

    is_blank = all(is_zero(x) for row in (*family.X, family.test[0]) for x in row)
    is_level = is_blank and separator.ask(family, Query(rules.LEVEL)) is not None
    found = [Query(rules.LEVEL)] * is_level
    for side in (0, 1):
        options = [Query(rules.FEASIBLE, side)] if is_level else _arguments(separator, family, side)
        found.append(first(options))
        if found[-1].rule != rules.STATED:
            found.append(first(_existence(found[-1])))
    found += [Query(rules.NEAR, side) for side in (0, 1)]
    queries = [query.to_json() for query in dict.fromkeys(found)]
    return {"version": VERSION, "rests_on": list(Z3), "queries": queries}


def _existence(argument: Query) -> Iterator[Query]:
    """That the side which the argument is about has an optimum."""
    yield Query(rules.ALWAYS_ATTAINED)
    if argument.rule in rules.MERGED:
        yield Query(rules.COMPACT_ONCE_MERGED[rules.MERGED.index(argument.rule)], argument.side)
    yield from (Query(rule, argument.side) for rule in (rules.COMPACT, rules.LIMIT_OPTIMAL))
    if argument.rule == rules.FEASIBLE:  # The rows are blank, so only the intercept matters.
        yield Query(rules.COMPACT_IN_INTERCEPT, argument.side)


def _arguments(separator: Separator, family: Family, side: int) -> Iterator[Query]:
    """That the optima, or one of them, are on the right side."""
    dropping = Query(rules.OTHER_PARTS, side, drops_other_parts=True)
    drops = separator.problem.parts > 1 and separator.ask(family, dropping) is not None
    is_moving = any(each.top for each in flat(family.sides[side].approach))
    near = ("limit", "near limit") if is_moving else ("limit",)
    if not family.every_solver:
        stated = [Query(rules.STATED, side, (), drops)]
        merged = [Query(rule, side, ("limit",), drops) for rule in _merges(family, side)]
        is_rounded = any(each.operation in ("exp", "log") for each in separator.problem.nodes)
        yield from merged + stated if is_rounded and len(merged) == 1 else stated + merged
        yield Query(rules.MOVED, side, near, drops)
    for rivals in dict.fromkeys([*_rivals(separator.problem, family), near]):
        yield Query(rules.BEATEN, side, rivals, drops)


def _merges(family: Family, side: int) -> Sequence[str]:
    """Where the limit uses one of two features, only the merge into that one can reach it."""
    w = family.sides[side].limit.w
    is_used = [
        not is_zero(weight) for weight, x in zip(w, family.X[0], strict=True) if not is_zero(x)
    ]
    is_plain = sorted(is_used) == [False, True]
    return [rules.MERGED[is_used.index(True)]] if is_plain else rules.MERGED


def _rivals(problem: Problem, family: Family) -> Iterator[tuple[str, ...]]:
    first, second = (flat(side.limit) for side in family.sides)
    if first == [-each for each in second]:
        yield "limit", "symmetries"
    yield from (("limit",), ("limit", "step"))
    if problem.has_intercept:
        yield "limit", "same intercept"
    yield "limit", "symmetries"
