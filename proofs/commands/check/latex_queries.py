"""The claims that z3 proved of a family, in LaTeX, exactly enough to put to another solver."""

from collections.abc import Iterator, Mapping
from typing import Any

from orders.formula.latex import number
from proofs.commands.check.notation import listed, vector
from proofs.stability.checker.families import queries as rules
from proofs.stability.checker.families.covering import CUT
from proofs.stability.checker.families.family import SIDES, Family
from proofs.stability.checker.families.queries import STEP, Query, read_queries

_IMAGES = (
    "its mirror image and, if the first row uses exactly two features, the candidates that swap "
    "their weights, or move all of one's share of that row's prediction to the other"
)


def proof_by_queries(
    saved: Mapping[str, Any], family: Family, certificate: Any, k: str, cost: str
) -> Iterator[str]:
    queries = [each for each in read_queries(certificate) if each.rule != rules.NEAR]
    yield "Each claim below is a statement of real arithmetic, which the solver z3 proved for every"
    yield rf"real ${k} \ge {family.from_repeats}$."
    yield "A logarithm, an exponential or a fractional power"
    yield "enters it through its monotonicity, and through bounds by tangents and chords."
    yield "A candidate $v$ holds the weights, and after a semicolon any intercept."
    shared = [each for each in queries if each.rule in rules.OF_BOTH_SIDES]
    yield from (rules.CLAIMS[each.rule] for each in shared)
    if any(each.rule == rules.LEVEL for each in shared):
        yield rf"That gap is ${number(family.gap)}$, and the derivative is 0 at every optimum."
    for side, name in enumerate(SIDES):
        limit, stated = _candidate(saved["hints"][name]["limit"]), _candidate(saved["optima"][name])
        yield from ("", rf"\textit{{{name.capitalize()} the row.}}")
        yield f"At ${k} = {family.from_repeats}$ an optimum lies at or near ${stated}$."
        yield f"Call $c = {limit}$ the limit. The proof does not need either to be exact."
        for query in queries:
            if query.side == side and query not in shared:
                yield from _claim(query, saved, family, k, cost)


def proof_by_boxes(family: Family, certificate: Any, k: str, cost: str) -> Iterator[str]:
    has_optimum = Query(rules.ALWAYS_ATTAINED) in read_queries(certificate)
    yield f"On $n$ rows, ${cost}$ is a sum of powers of $n$ times functions of the candidate."
    yield f"Take the sums of the terms from each power up, at ${k} = {family.from_repeats}$. By"
    yield rf"Abel's summation, if none of them rises and the whole falls, ${cost}$ falls for every"
    yield rf"${k} \ge {family.from_repeats}$. The report's certificate cuts the candidates"
    yield "into boxes, and interval arithmetic shows this of a box, or else that it is infeasible:"
    yield f"${cost}$ falls in some feasible direction, or on moving to a feasible rival. Such a box"
    yield "holds no optimum. This step is a computation, and the boxes are not listed here."
    yield r"To repeat it, give the report's JSON to \texttt{nofreelunch recheck}."
    yield rules.CLAIMS[rules.ALWAYS_ATTAINED if has_optimum else rules.CLOSED]
    if not has_optimum:
        yield "No unbounded box needs a step further out, so there is an optimum."
    for side, name in enumerate(SIDES):
        own, other = (family.sides[index].threshold for index in (side, 1 - side))
        relation = r"\ge" if own > other else r"\le"
        right = rf"$\ell_0 {relation} {number(own)}$"
        count = sum(step[0] != CUT for step in certificate[name]["steps"])
        yield from ("", rf"\textit{{{name.capitalize()} the row.}}")
        yield f"Each of the {count} boxes holds no optimum, or has {right}"
        yield "throughout." if family.every_solver else "on itself or on an image of equal cost."


def _claim(
    query: Query, saved: Mapping[str, Any], family: Family, k: str, cost: str
) -> Iterator[str]:
    own, other = (family.sides[side].threshold for side in (query.side, 1 - query.side))
    wrong, right = ("<", r"\ge") if own > other else (">", r"\le")
    has_intercept = family.sides[0].limit.intercept is not None
    if query.drops_other_parts:
        yield f"{rules.CLAIMS[rules.OTHER_PARTS]} So only candidates with those at 0 matter."
    if query.rivals:
        rivals = [_rival(name, saved, query.side, k) for name in query.rivals]
        yield f"The rivals of $v$ are {listed(rivals)}." if rivals[1:] else "The one rival is $c$."
    if query.rule == rules.BEATEN:
        yield "Some rival is feasible, and for every feasible $v$,"
        yield rf"\[ \ell_0(v) {wrong} {number(own)} \implies {cost}(r) < {cost}(v)"
        yield r"\text{ for a feasible rival } r. \]"
        yield rf"So every optimum has $\ell_0 {right} {number(own)}$."
        return
    yield rules.CLAIMS[query.rule]
    if query.rule == rules.MOVED:
        yield f"The images of a candidate are {_IMAGES}."
        if has_intercept:
            yield "So is the candidate with the intercept of $c$."
    if query.rule in (rules.STATED, rules.MOVED, *rules.MERGED):
        yield rf"The right side is $\ell_0 {right} {number(own)}$, and so some optimum is there."


def _rival(name: str, saved: Mapping[str, Any], side: int, k: str) -> str:
    own, other = (saved["hints"][SIDES[index]] for index in (side, 1 - side))
    return {
        "limit": "$c$",
        "symmetries": _IMAGES,
        "step": f"$v + {number(STEP)} (c - {_candidate(other['limit'])})$",
        "same intercept": "$c$ with the intercept of $v$",
        "near limit": rf"$c + ({_candidate(own['approach'])} + a c)/{k}$ for $a = 0$, and under "
        rf"constraints also for $a = \pm{number(STEP)}$",
    }[name]


def _candidate(point: Mapping[str, Any]) -> str:
    weights = vector(point["w"])
    return (
        weights if point["intercept"] is None else f"{weights[:-1]}; {vector(point['intercept'])})"
    )
