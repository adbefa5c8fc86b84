"""The queries to z3 about a family, and the rival candidates that they compare."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from typing import Any, NamedTuple

import sympy
import z3

from orders.formula.problem import Problem
from orders.formula.tree import SAMPLES, Node, has_unknowns, in_order, leaves_of
from orders.samples import per_task
from proofs.stability.checker.algebra import Algebra, for_z3
from proofs.stability.checker.families.family import SIDES, Family
from proofs.stability.checker.families.polynomials import entry, expect, malformed
from proofs.stability.checker.numbers import N, NotShown
from proofs.symbolic.existence import is_attained
from proofs.symbolic.fixed_data import FixedData, as_terms
from proofs.symbolic.terms import Cell, Term, every, numeral, simplified, some, total
from proofs.symbolic.translation import Situation

# The queries to z3 that a certificate may name, and which of them together prove a gap.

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
        claim = CLAIMS[self.rule]
        if self.drops_other_parts:
            claim = f"{CLAIMS[OTHER_PARTS]} {claim}"
        plain = {"side": SIDES[self.side], "rivals": list(self.rivals), "claim": claim}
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


# The cost on a family's data as a polynomial in k − k₀, which spares z3 the variable k.

_T = sympy.Dummy("t", nonnegative=True)

Entry = tuple[Node, int | None, Node]  # a tree, the row that it is read at, and its factor


@lru_cache(8)
def expansion(
    problem: Problem, counts: tuple[tuple[int, int], ...], first: int
) -> list[list[Entry]] | None:
    """For each power of k − k₀, its terms in a positive multiple of the cost. None if not one."""
    algebra, copies = Algebra(problem), [a * (_T + first) + b for a, b in counts]
    terms = {t: c for t, c in algebra.terms(problem.written.cost).items() if has_unknowns(t)}
    multiples = []
    for term, factor in terms.items():
        is_by_rows = (term.operation, term.detail) == ("sum", SAMPLES)
        body = term.arguments[0] if is_by_rows else term
        if "n" in leaves_of(body) or any(_is_across_rows(each) for each in in_order([body])):
            return None
        for row, count in enumerate(copies) if is_by_rows else [(None, 1)]:
            multiples.append((for_z3(body), row, factor.subs(N, sum(copies)) * count))
    scale = sympy.Mul(*dict.fromkeys(sympy.denom(sympy.together(f)) for *_, f in multiples))
    factors = [sympy.cancel(factor * scale) for *_, factor in multiples]
    if not multiples or not scale.is_positive or not all(f.is_polynomial(_T) for f in factors):
        return None
    try:
        return [
            [
                (*each[:2], algebra.to_tree(f.expand().coeff(_T, power)))
                for each, f in zip(multiples, factors, strict=True)
            ]
            for power in range(max(sympy.degree(f, _T) for f in factors) + 1)
        ]
    except NotShown:
        return None


def _is_across_rows(tree: Node) -> bool:
    return (
        bool(tree.arguments)
        and tree.axes[SAMPLES] is None
        and tree.arguments[0].axes[SAMPLES] is not None
    )


def coefficients(powers: list[list[Entry]], situation: Situation) -> list[Term]:
    def value(tree: Node, row: int | None, factor: Node) -> Term:
        sample = None if row is None else situation.samples[row]
        return situation.value(factor) * situation.value(tree, (sample, None))

    return [simplified(total(value(*entry) for entry in entries)) for entries in powers]


# That the optima on one side of a family have their test loss on that side of its threshold.
#
# An optimum is beaten by no rival. So if each candidate on the wrong side is beaten by one of a few
# rivals, every optimum is on the right side. A poor rival can only lose the proof.

STEP = Fraction(1, 16)


def loss_at_test(situation: Situation, family: Family) -> tuple[Term, Term]:
    """That it is defined, and its value."""
    x, label = family.test
    row = dict(zip(situation.features, map(as_terms, x), strict=True))
    there = situation.for_loss(list(map(numeral, per_task(label))), situation.predictions(row))
    loss = situation.prover.problem.loss
    return there.has_value(loss), there.value(loss)


class Rivalry:
    def __init__(
        self, problem: Problem, data: FixedData, family: Family, index: int, effort: float
    ) -> None:
        self.family, self.own, self.other = family, family.sides[index], family.sides[1 - index]
        self.data = data
        self._shares = frozenset[int]()
        self.powers = expansion(problem, tuple(family.rows(index)[1]), family.from_repeats)
        self.unknown, self.effort = self.data.unknown, effort
        self.w, self.limit, self.approach, self.far = (
            each.coordinates()
            for each in (
                self.unknown,
                *map(self.data.situation_of, (*self.own[1:3], self.other.limit)),
            )
        )

    def _at(self, build: Callable[..., Term], *vectors: Sequence[Term]) -> Situation:
        """The candidate that is built coordinate by coordinate."""
        terms = [simplified(build(*entries)) for entries in zip(*vectors, strict=True)]
        parts, features = self.data.problem.parts, self.unknown.features
        *w, intercept = (terms[start : start + parts] for start in range(0, len(terms), parts))
        return replace(self.unknown, w=dict(zip(features, w, strict=True)), intercept=intercept)

    def _is_right(self, situation: Situation) -> Term:
        is_defined, loss = loss_at_test(situation, self.family)
        sign = 1 if self.own.threshold > self.other.threshold else -1
        return z3.And(is_defined, sign * (loss - numeral(self.own.threshold)) >= 0)

    def _is_cheaper(self, rival: Situation, w: Situation) -> Term:
        """Enough for that. A polynomial that starts above 0 stays so if no coefficient is below."""
        theory = self.data.prover.theory
        moves_with_k = any(theory.variables(term) & self._shares for term in rival.coordinates())
        if self.powers is None or moves_with_k:
            return rival.cost() < w.cost()
        pairs = zip(*(coefficients(self.powers, each) for each in (rival, w)), strict=True)
        return every(a <= b if power else a < b for power, (a, b) in enumerate(pairs))

    def _is_unbeaten(self, rivals: Sequence[Situation], w: Situation) -> Term:
        beats = (z3.And(r.is_feasible(), r.is_defined(), self._is_cheaper(r, w)) for r in rivals)
        return z3.Or(z3.Not(w.is_defined()), z3.And(w.is_feasible(), z3.Not(some(beats))))

    def _is_never(
        self, rivals: Sequence[Situation], *claims: Term, of: Situation | None = None
    ) -> bool:
        """That the unknown candidate, or this form of it, is unbeaten and on the wrong side."""
        w = of or self.unknown
        is_wrong = z3.Not(self._is_right(w))
        return self.data.is_impossible(
            self._is_unbeaten(rivals, w), is_wrong, *claims, effort=self.effort
        )

    # Setting the other tasks' weights to 0 always helps ⊢ every optimum has them at 0.
    def drop_other_parts(self) -> bool:
        w, plain = self.unknown, self._first_parts(self.unknown)
        is_plain = every(term == 0 for terms in w.w.values() for term in terms[1:])
        helps = z3.And(plain.is_defined(), plain.is_feasible(), self._is_cheaper(plain, w))
        is_dropped = z3.And(w.is_defined(), z3.Or(is_plain, z3.Not(w.is_feasible()), helps))
        # Without the exact lengths, which are slow, and which this step is there to be rid of.
        self.data.prover.calculus.add_strict_sides()
        if not self.data.prover.establish(
            "the other tasks' weights are 0", is_dropped, self.effort
        ):
            return False
        self.unknown, self.w = plain, plain.coordinates()
        return True

    # A rival beats each candidate on the wrong side ⊢ every optimum is on the right side.
    def is_beaten(self, names: Sequence[str]) -> bool:
        rivals = self._rivals(names)
        return self._is_never(rivals) and self._has_feasible(rivals)

    # The stated candidate is optimal for every k, and on the right side ⊢ some optimum is.
    def is_stated_right(self) -> bool:
        is_wrong = z3.Not(self._is_right(self.data.situation_of(self.own.optimum)))
        is_right = self.data.is_impossible(is_wrong, effort=self.effort)
        return is_right and self.data.is_optimal(self.own.optimum, self.effort)

    # Merging does no harm, so some optimum is a merged one. A rival beats each merged candidate
    # on the wrong side ⊢ some optimum is on the right side.
    def is_merged_right(self, names: Sequence[str], number: int) -> bool:
        rivals, merges = self._rivals(names), [merged for _, merged in self._merges()]
        return (
            number < len(merges)
            and self._is_never(rivals, of=self._first_parts(merges[number]))
            and self._does_no_harm(merges[number])
            and self._has_feasible(rivals)
        )

    def is_attained_once_merged(self, number: int) -> bool:
        merges = list(self._merges())[number : number + 1]
        return any(self._is_attained_by(merged, [dropped]) for dropped, merged in merges)

    def is_attained_without_weights(self) -> bool:
        zeros = {cell: [numeral(0)] * len(terms) for cell, terms in self.unknown.w.items()}
        return self._is_attained_by(replace(self.unknown, w=zeros), list(zeros))

    # Each candidate has an image that is no worse and has these weights at 0, and of all that have
    # them at 0 one is best ⊢ that one is an optimum.
    def _is_attained_by(self, image: Situation, dropped: Sequence[Cell]) -> bool:
        are_zero = [self.unknown.w[cell][0] == 0 for cell in dropped]
        return (
            self.data.problem.parts == 1
            and self._does_no_harm(image)
            and is_attained(self.data, self.data.point, self.effort, *are_zero)
        )

    # Each unbeaten candidate on the wrong side has an image on the right side that is no worse
    # ⊢ some optimum is on the right side.
    def is_moved_right(self, names: Sequence[str]) -> bool:
        rivals, w = self._rivals(names), self.unknown
        intercept = self.data.situation_of(self.own.limit).intercept
        shifted = [replace(w, intercept=intercept)] if self.data.problem.has_intercept else []
        moved = (
            z3.And(
                w.is_defined(), move.is_defined(), move.is_no_worse_than(w), self._is_right(move)
            )
            for move in (*self._symmetries(), *shifted)
        )
        return self._is_never(rivals, z3.Not(some(moved))) and self._has_feasible(rivals)

    def _has_feasible(self, rivals: Sequence[Situation]) -> bool:
        """Some candidate must be feasible, or all would tie as optima."""
        is_any = some(z3.And(rival.is_feasible(), rival.is_defined()) for rival in rivals)
        return self.data.is_impossible(z3.Not(is_any), effort=self.effort)

    def _first_parts(self, w: Situation) -> Situation:
        """With the weights of all but the first task, or first column of a group, set to 0."""
        zeros = [numeral(0)] * (self.data.problem.parts - 1)
        return replace(w, w={cell: [terms[0], *zeros] for cell, terms in w.w.items()})

    def _does_no_harm(self, merged: Situation) -> bool:
        """In two steps, which z3 finds far easier than one."""
        plain = self._first_parts(self.unknown)
        harms = [
            z3.Not(z3.And(old.is_defined(), new.is_defined(), new.is_no_worse_than(old)))
            for old, new in ((self.unknown, plain), (plain, self._first_parts(merged)))
        ]
        self.data.prover.calculus.add_curvature()  # A concave penalty gains by a merge.
        return all(self.data.is_impossible(harm, effort=self.effort) for harm in harms)

    def _rivals(self, names: Sequence[str]) -> list[Situation]:
        return [rival for name in names for rival in self._rivals_called(name)]

    def _rivals_called(self, name: str) -> list[Situation]:
        limit = self._at(lambda c: c, self.limit)
        match name:
            case "limit":
                return [limit]
            case "symmetries":
                return self._symmetries()
            case "step":
                ends = self.limit, self.far
                return [self._at(lambda w, c, far: w + numeral(STEP) * (c - far), self.w, *ends)]
            case "same intercept":
                return [replace(limit, intercept=self.unknown.intercept)]
            case "near limit":
                return self._near_limit()
        raise malformed()

    def _near_limit(self) -> list[Situation]:
        """A constraint that moves with k may shut out the limit itself, so some have a margin."""
        theory, k = self.data.prover.theory, self.data.copies
        share, is_new = theory.named("one over k", "share", ())
        if is_new:
            theory.know(share * k == 1, share)
            self._shares = theory.variables(share)
        margins: tuple[Fraction | int, ...] = (
            (0, STEP, -STEP) if self.data.problem.constraints else (0,)
        )

        def near(margin: Fraction | int) -> Situation:
            a = numeral(margin)
            return self._at(lambda c, e: c + (e + a * c) * share, self.limit, self.approach)

        return list(map(near, margins))

    def _merges(self) -> Iterator[tuple[Cell, Situation]]:
        """Of two features that the repeated row uses, one's part handed to the other."""
        w = self.unknown
        row = (per_task(entry)[0] for entry in self.family.X[0])
        used = {cell: x for cell, x in zip(w.features, row, strict=True) if x}
        for (a, x), (b, other) in permutations(used.items(), 2) if len(used) == 2 else ():
            pairs = zip(w.w[a], w.w[b], strict=True)
            both = [simplified(u + numeral(other / x) * v) for u, v in pairs]
            yield b, replace(w, w={**w.w, a: both, b: [numeral(0)] * len(both)})

    def _symmetries(self) -> list[Situation]:
        """The mirror image, the merges, and two features swapped."""
        w, merges = self.unknown, dict(self._merges())
        swapped = {a: w.w[b] for a, b in permutations(merges, 2)}
        swaps = [replace(w, w={**w.w, **swapped})] if swapped else []
        return [self._at(lambda each: -each, self.w), *merges.values(), *swaps]
