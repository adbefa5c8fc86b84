"""The queries to z3 that a certificate may name, and which of them together prove a gap."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from proofs.stability.checker.families.family import SIDES
from proofs.stability.checker.families.reading import entry, expect, malformed

BEATEN, STATED, MOVED, LEVEL = "beaten", "stated", "moved", "level"
MERGED = ("merged into first", "merged into second")
ALWAYS_ATTAINED, COMPACT, LIMIT_OPTIMAL = "always attained", "compact", "limit optimal"
COMPACT_ONCE_MERGED = ("compact in first", "compact in second")
COMPACT_IN_INTERCEPT = "compact in intercept"
FEASIBLE, NEAR, OTHER_PARTS, CLOSED = "feasible", "near", "other parts", "closed"
OF_BOTH_SIDES = (LEVEL, ALWAYS_ATTAINED)

# For every k from the first, on the query's side
CLAIMS = {
    BEATEN: "Some rival is feasible, and each feasible candidate whose test loss is on the wrong "
    "side of the threshold costs more than a feasible rival.",
    STATED: "The stated optimum is feasible, no feasible candidate costs less, and its test loss "
    "is on the right side of the threshold.",
    MOVED: "Some rival is feasible, and each feasible candidate whose test loss is on the wrong "
    "side of the threshold costs more than a feasible rival, or has an image that is no worse and "
    "is on the right side.",
    **{
        rule: f"Making the first row's prediction with the {which} of its two features alone, and "
        "with any other task's weights at 0, does no harm. Some rival is feasible, and each "
        "candidate of that form whose test loss is on the wrong side of the threshold is "
        "infeasible or costs more than a feasible rival."
        for rule, which in zip(MERGED, ("first", "second"), strict=True)
    },
    LEVEL: "Any two candidates, one on each data set, at which the derivative in the intercept is "
    "0 have test losses that differ by at least the gap.",
    ALWAYS_ATTAINED: "The objective has a value wherever it is feasible, is lower semicontinuous "
    "on a closed feasible set, and either has bounded sublevel sets or is bounded below and "
    "piecewise quadratic on polyhedra. So every data set has an optimum.",
    CLOSED: "The objective has a value wherever it is feasible, and is lower semicontinuous on a "
    "closed feasible set.",
    COMPACT: "The limit is feasible, and the candidates that are as good form a closed and "
    "bounded set. So there is an optimum.",
    **{
        rule: f"Making the first row's prediction with the {which} of its two features alone does "
        "no harm. The limit is feasible, and the candidates of that form that are as good form a "
        "closed and bounded set. So there is an optimum."
        for rule, which in zip(COMPACT_ONCE_MERGED, ("first", "second"), strict=True)
    },
    COMPACT_IN_INTERCEPT: "Setting every weight to 0 does no harm. The limit is feasible, and the "
    "candidates of that form that are as good form a closed and bounded set. So there is an "
    "optimum.",
    LIMIT_OPTIMAL: "The limit is feasible, and no feasible candidate costs less.",
    FEASIBLE: "The limit is feasible.",
    NEAR: "At the first k, the stated optimum is at or near a feasible candidate, and z3 finds "
    "none that is clearly cheaper. The verdict does not rest on this.",
    OTHER_PARTS: "Setting to 0 the weights of all tasks, or columns of a group, but the first "
    "lowers the cost of each feasible candidate that it changes, and keeps it feasible.",
}
_MOST_QUERIES, _MOST_RIVALS = 12, 5


class Query(NamedTuple):
    """With `drops_other_parts`, that claim is proved first, and then used."""

    rule: str
    side: int = 0
    rivals: tuple[str, ...] = ()
    drops_other_parts: bool = False

    def to_json(self) -> dict[str, Any]:
        claims = [CLAIMS[OTHER_PARTS]] * self.drops_other_parts + [CLAIMS[self.rule]]
        plain = {"side": SIDES[self.side], "rivals": list(self.rivals), "claim": " ".join(claims)}
        return self._asdict() | plain


def read_queries(certificate: Any) -> list[Query]:
    saved = entry(certificate, "queries", list)
    if len(saved) > _MOST_QUERIES:
        raise malformed()
    return list(map(_read_query, saved))


def _read_query(saved: Any) -> Query:
    rule, side = entry(saved, "rule", str), entry(saved, "side", str)
    rivals = tuple(expect(name, str) for name in entry(saved, "rivals", list))
    if rule not in CLAIMS or side not in SIDES or len(rivals) > _MOST_RIVALS:
        raise malformed()
    return Query(rule, SIDES.index(side), rivals, entry(saved, "drops_other_parts", bool))


# Each side has an optimum, and every optimum (or some) is on its side of its threshold
# ⊢ every pair of optima (or some pair) keeps the gap.
def are_enough(queries: Sequence[Query], side: int, every_solver: bool) -> bool:
    own = {each.rule for each in queries if each.side == side or each.rule in OF_BOTH_SIDES}
    is_every_right = BEATEN in own or {LEVEL, FEASIBLE} <= own
    is_some_right = not own.isdisjoint((STATED, MOVED, *MERGED))
    compact = (COMPACT, COMPACT_IN_INTERCEPT, *COMPACT_ONCE_MERGED)
    has_optimum = not own.isdisjoint((ALWAYS_ATTAINED, *compact, LIMIT_OPTIMAL, STATED))
    return has_optimum and NEAR in own and (is_every_right or (is_some_right and not every_solver))
