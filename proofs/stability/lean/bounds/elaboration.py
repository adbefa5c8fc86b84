"""A leaf for z3, proved again by rules of the table and exact leaves, which Lean can follow.

The claim is denied, and each case is refuted. The checker makes every step, so a search that goes
wrong ends in a refusal, and never in a file that Lean rejects.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice, permutations

import z3

from orders.support.errors import shorten
from proofs.stability.checker.bounds import arithmetic
from proofs.stability.checker.bounds.arithmetic import (
    NONZERO,
    POSITIVE,
    ZERO,
    Reason,
    is_atom,
    polynomial,
    rational,
)
from proofs.stability.checker.bounds.certificate import ARITHMETIC, text
from proofs.stability.checker.bounds.derivation import ASSUMPTION, Step, derive
from proofs.stability.checker.bounds.setting import at_most, equal, less
from proofs.stability.checker.bounds.table import Pattern, is_blank, rules
from proofs.stability.checker.bounds.terms import Rejected, Term, make, number, subterms
from proofs.stability.lean.bounds.leaves import Row, System, polynomial_term, slack, vanishing_gap
from proofs.stability.lean.terms import NotInLean

FALSE, HOLE = less(0, 0), make("hole")
_MOST_ROWS = 60_000  # in all the linear programs for one leaf
# The rule that gives a function's meaning, and its blanks for the arguments
_MEANINGS = {
    **{head: (f"{head}_cases", "ab") for head in ("abs", "sign", "maximum", "minimum")},
    **{head: (f"{head}_meaning", "a") for head in ("softplus", "entr")},
    "huber": ("huber_cases", "ad"),
}
_WITH_A_LAW = ("div", "sqrt", "power")


class _Open(Exception):
    """A case was not refuted."""


class _Spent(Exception):
    """The search is over."""


def by(name: str, *premises: Step, goal: Term | None = None, **blanks: Term) -> Step:
    """Blanks that are not given are read off the premises and the goal."""
    rule = rules()[name]

    def match(pattern: Pattern, term: Term) -> None:
        if is_blank(pattern):
            blanks.setdefault(str(pattern.head), term)
        elif pattern.head == term.head:
            for inner, part in zip(pattern.arguments, term.arguments, strict=True):
                match(inner, part)

    for premise, step in zip(rule.premises, premises, strict=True):
        match(premise.claim, step.claim)
    if goal is not None:
        match(rule.conclusion, goal)
    return derive(name, blanks, premises, {})


def assume(claim: Term) -> Step:
    return derive(ASSUMPTION, {"claim": claim}, (), {})


def exact(claim: Term, facts: Sequence[Step], gap: Term | None = None) -> Step:
    """It cites only the facts that it uses."""
    blanks = {"claim": claim} if gap is None else {"claim": claim, "gap": gap}
    reason, divisions = arithmetic.check(blanks, [each.claim for each in facts])
    used = {fact for ground in (reason, *(e.law.ground for e in divisions)) for fact in _in(ground)}
    cited = [each for each in facts if each.claim in used]
    return derive(ARITHMETIC, blanks, cited, {ARITHMETIC: arithmetic.check})


def _in(ground: object) -> Iterator[Term]:
    if isinstance(ground, Term):
        yield ground
    elif isinstance(ground, Reason):
        for each in (ground.fact, *ground.parts):
            yield from _in(each)


def _negated(claim: Term) -> Term:
    return make("not", claim)


@dataclass(frozen=True)
class Case:
    """`facts` has inequalities, and equations that replace an atom. `equations` has the others.

    `choices` are claims of the form "A or B". `seen` has the atoms whose laws were added, and
    `compared` the pairs of them.
    """

    facts: tuple[Step, ...] = ()
    equations: tuple[Step, ...] = ()
    choices: tuple[Step, ...] = ()
    seen: frozenset[Term] = frozenset()
    compared: frozenset[tuple[Term, Term]] = frozenset()
    is_aside: bool = False  # a side condition, which is often false and so gets less effort

    @cached_property
    def system(self) -> System:
        return System([each.claim for each in self.facts])

    @cached_property
    def atoms(self) -> list[Term]:
        """Outermost first. The laws may bring more than the facts show."""
        sides = (slack(e.claim) for e in (*self.facts, *self.equations) if e.claim.head != "not")
        found = {atom for each in sides for atom in _atoms(each)}
        return sorted(found.union(self.system.atoms), key=lambda each: (-each.depth, each.digest))

    def knowing(self, *steps: Step) -> "Case":
        case = self
        for step in steps:
            case = case._knowing(step)
        return case

    def _knowing(self, step: Step) -> "Case":
        match step.claim.head:
            case "less" | "at_most":
                return replace(self, facts=(*self.facts, step))
            case "equal" if self._replaces(*step.claim.arguments):
                return replace(self, facts=(*self.facts, step))
            case "equal":
                facts = (*self.facts, *_both_ways(step))
                return replace(self, facts=facts, equations=(*self.equations, step))
            case "and":
                return self.knowing(by("first", step), by("second", step))
            case "or":
                return replace(self, choices=(*self.choices, step))
        return self.knowing(*_plainer(step))

    def _replaces(self, atom: Term, value: Term) -> bool:
        """Whether the equation can be a law, with no cycle among the laws."""
        laws = (each.claim.arguments[0] for each in self.facts if each.claim.head == "equal")
        if not is_atom(atom) or atom.head in _WITH_A_LAW or atom in laws:
            return False
        inner = arithmetic.degrees(self.system.reduced(value))
        return atom not in subterms(*(e for e in inner if e.head in _WITH_A_LAW)) and (
            atom not in inner and atom not in arithmetic.degrees(polynomial(value))
        )

    def solved(self) -> "Case":
        """With each equation that is linear in an atom turned into a law."""
        for step in self.equations:
            if law := self._solution(step):
                rest = tuple(each for each in self.equations if each is not step)
                return replace(self, facts=(*self.facts, law), equations=rest).solved()
        return self

    def _solution(self, step: Step) -> Step | None:
        rows = [self.system.row(slack(each.claim)) for each in _both_ways(step)]
        for atom in arithmetic.degrees(rows[0].value):
            powers = arithmetic.by_power(rows[0].value, atom)
            if max(powers) > 1 or powers[1].keys() != {arithmetic.UNIT}:
                continue
            c = Fraction(powers[1][arithmetic.UNIT])
            value = polynomial_term({k: -v / c for k, v in powers.get(0, {}).items()})
            if self._replaces(atom, value):
                above, below = (e.gap * (1 / abs(c)) for e in (rows if c > 0 else rows[::-1]))
                upper = exact(at_most(atom, value), self.facts, below)
                return by("antisymmetry", upper, exact(at_most(value, atom), self.facts, above))
        return None

    def without(self, *atoms: Term) -> "Case":
        """For a claim about what is inside the atoms."""

        def kept(steps: tuple[Step, ...]) -> tuple[Step, ...]:
            return tuple(e for e in steps if {*atoms}.isdisjoint(subterms(e.claim)))

        facts, equations, choices = map(kept, (self.facts, self.equations, self.choices))
        return replace(self, facts=facts, equations=equations, choices=choices)


def _atoms(term: Term) -> Iterator[Term]:
    """Also those inside exp and log, whose cases decide how two values compare."""
    for atom in arithmetic.degrees(polynomial(term)):
        yield atom
        if atom.head in ("exp", "log"):
            yield from _atoms(*atom.arguments)


def _both_ways(equation: Step) -> list[Step]:
    low, high = equation.claim.arguments
    return [
        exact(at_most(low, high), [equation], slack(equation.claim)),
        exact(at_most(high, low), [equation], low - high),
    ]


def _plainer(step: Step) -> list[Step]:
    """What a negation or an implication says, with the negations further in."""
    claim = step.claim
    if claim.head == "implies":
        first = claim.arguments[0]
        follows = by("modus_ponens", step, assume(first))
        return [_either_way(first, follows, assume(_negated(first)))]
    inner = claim.arguments[0] if claim.head == "not" else claim

    def denied(part: Term, whole: Step) -> Step:
        return by("refuted", by("absurd", whole, step, P=FALSE), A=part)

    match claim.head, inner.head, inner.arguments:
        case "not", "less" | "at_most" | "equal", _:
            return [by(f"not_{inner.head}", step)]
        case "not", "or", (a, b):
            sides = (("or_left", a), ("or_right", b))
            return [denied(each, by(rule, assume(each), goal=inner)) for rule, each in sides]
        case "not", "and", (a, b):
            not_both = denied(b, by("both", assume(a), assume(b)))
            return [_either_way(a, not_both, assume(_negated(a)))]
        case "not", "not", (a,):
            return [by("by_cases", assume(a), by("absurd", assume(inner), step, P=a), A=a)]
        case "not", "true", _:
            return [by("absurd", by("trivially"), step, P=FALSE)]
    return []


def _either_way(condition: Term, if_so: Step, if_not: Step) -> Step:
    goal = make("or", if_so.claim, if_not.claim)
    sides = by("or_left", if_so, goal=goal), by("or_right", if_not, goal=goal)
    return by("by_cases", *sides, A=condition)


class Elaborator:
    def __init__(self) -> None:
        self._rows = 0

    @cached_property
    def _context(self) -> z3.Context:
        return z3.Context()

    def derivation(self, leaf: Step) -> Step:
        """Of the same claim, from no more hypotheses. Raises `NotInLean`."""
        case = Case().knowing(*leaf.premises)
        for start in (*_with_signs_alone(case, leaf), case):
            self._rows = 0
            with suppress(_Open, _Spent, Rejected):
                return self._proof(start, leaf.claim)
        claim = shorten(text(leaf.claim).replace("'", ""), 120)
        raise NotInLean(f"only z3 shows {claim}, and Lean was given no proof of it")

    def _proof(self, case: Case, claim: Term) -> Step:
        if claim.head == "and":
            return by("both", *(self._proof(case, each) for each in claim.arguments))
        if claim.head == "implies":
            first, second = claim.arguments
            return by("supposing", self._proof(case.knowing(assume(first)), second), A=first)
        if claim.head == "not":
            (inner,) = claim.arguments
            return by("refuted", self._refutation(case.knowing(assume(inner))), A=inner)
        absurd = self._refutation(case.knowing(assume(_negated(claim))))
        return by("by_cases", assume(claim), by("contradiction", absurd, P=claim), A=claim)

    def _attempt(self, case: Case, *claims: Term) -> Step | None:
        """The first of the claims that can be shown."""
        for claim in claims:
            with suppress(_Open):
                return self._proof(replace(case, is_aside=True), claim)
        return None

    def _refutation(self, case: Case) -> Step:
        """That 0 < 0."""
        case = case.solved()
        if found := self._combination(case, case.system.with_signs(case.system.rows)):
            return found
        if new := [each for each in case.atoms if each not in case.seen and each.head != "where"]:
            return self._refutation(self._with_laws(case, new))
        if branch := next((each for each in case.atoms if each not in case.seen), None):
            return self._by_branch(replace(case, seen=case.seen | {branch}), branch)
        if case.choices:
            return self._by_choice(replace(case, choices=case.choices[:-1]), case.choices[-1])
        if pairs := [each for each in _pairs(case.atoms) if each not in case.compared]:
            return self._refutation(self._compared(case, pairs))
        case = case.knowing(*_multiples(case))
        for rows in islice(case.system.products(), 2 if case.is_aside else None):
            if found := self._combination(case, rows):
                return found
        raise _Open

    def _combination(self, case: Case, rows: list[Row]) -> Step | None:
        self._rows += len(rows) + 20
        if self._rows > _MOST_ROWS:
            raise _Spent
        gap = vanishing_gap(rows, self._context)
        return None if gap is None else exact(FALSE, case.facts, gap)

    def _cases(self, sides: Sequence[tuple[Step, Case]], joined: Callable[..., Step]) -> Step:
        """A refutation that does not use its side's hypothesis serves for both."""
        found = []
        for hypothesis, case in sides:
            found.append(self._refutation(case.knowing(hypothesis)))
            if hypothesis.claim not in found[-1].hypotheses:
                return found[-1]
        return joined(*found)

    def _by_branch(self, case: Case, atom: Term) -> Step:
        condition, a, b = atom.arguments
        ways = ((assume(condition), "where_true"), (assume(_negated(condition)), "where_false"))
        sides = [(given, case.knowing(by(rule, given, a=a, b=b))) for given, rule in ways]
        return self._cases(sides, lambda *both: by("by_cases", *both, A=condition))

    def _by_choice(self, case: Case, choice: Step) -> Step:
        sides = [(assume(each), case) for each in choice.claim.arguments]
        return self._cases(sides, lambda *both: by("either", choice, *both))

    def _with_laws(self, case: Case, new: list[Term]) -> Case:
        case = replace(case, seen=case.seen.union(new))
        for atom in reversed(new):
            inside = case.without(atom)
            if atom.head == "div":
                signs = self._signs_of_divisor(inside, atom.arguments[1])
                case = replace(case, facts=(*case.facts, *signs))
            case = case.knowing(*self._laws(inside, atom))
        return case

    def _signs_of_divisor(self, case: Case, divisor: Term) -> Iterator[Step]:
        if case.system.signs(divisor, POSITIVE) or rational(divisor):
            return
        if divisor.head in ("mul", "div", "pow"):
            parts = (each for each in divisor.arguments if each.sort == "real")
            found = [step for each in parts for step in self._signs_of_divisor(case, each)]
            if System([each.claim for each in (*case.facts, *found)]).signs(divisor, NONZERO):
                yield from found
                return
        if sign := self._attempt(case, less(0, divisor), less(divisor, 0)):
            yield sign
            if sign.claim.arguments[1] is ZERO:
                is_zero = equal(divisor, 0)
                gap = (ZERO - divisor) + (divisor - ZERO)
                yield by("refuted", exact(FALSE, [sign, assume(is_zero)], gap), A=is_zero)

    def _laws(self, case: Case, atom: Term) -> Iterator[Step]:
        if atom.head in _MEANINGS:
            rule, names = _MEANINGS[atom.head]
            yield by(rule, **dict(zip(names, atom.arguments, strict=False)))
        elif atom.head in ("sqrt", "power"):
            base = atom.arguments[0]
            yield from filter(None, [self._signed(case, base)])
        elif atom.head == "ceil":
            yield by("ceil_between", a=atom.arguments[0])
        elif atom.head == "exp":
            yield by("exp_above_line", a=atom.arguments[0])
            if below := self._attempt(case, at_most(atom.arguments[0], 0)):
                yield from (by("larger_exp", below), by("exp_of_zero", exact(equal(0, 0), ())))
        elif atom.head == "log":
            (inner,) = atom.arguments
            if above := self._attempt(case, less(1, inner), at_most(1, inner)):
                yield by("log_positive" if above.claim.head == "less" else "log_nonnegative", above)
            if positive := self._attempt(case, less(0, inner)):
                yield from (by("exp_above_line", a=atom), by("exp_of_log", positive))

    def _signed(self, case: Case, term: Term) -> Step | None:
        if case.system.signs(term, POSITIVE):
            return exact(less(0, term), case.facts, term)
        return self._attempt(case, less(0, term), at_most(0, term))

    def _compared(self, case: Case, pairs: list[tuple[Term, Term]]) -> Case:
        """Equal values come first, since they need no search and often settle the case."""
        for a, b in pairs:
            if not case.system.reduced(a.arguments[0] - b.arguments[0]):
                same = exact(equal(b.arguments[0], a.arguments[0]), case.facts)
                values = by("congruence", same, f=make(a.head, HOLE, *a.arguments[1:]))
                return replace(case, compared=case.compared | {(a, b)}).knowing(values)
        for a, b in pairs:
            case = replace(case, compared=case.compared | {(a, b)})
            case = case.knowing(*self._comparisons(case.without(a, b), a, b))
        return case

    def _comparisons(self, case: Case, a: Term, b: Term) -> Iterator[Step]:
        first, second = a.arguments[0], b.arguments[0]
        if a.head == "exp" and not polynomial(first + second):
            inverse = by("exp_of_negative", exact(equal(second, -first), ()))
            yield exact(equal(b, number(1) / a), [inverse])
        for low, high in ((first, second), (second, first)):
            strict = [less(low, high)] if a.head == "exp" else []
            if order := self._attempt(case, *strict, at_most(low, high)):
                with suppress(_Open):
                    yield self._risen(case, a, order)

    def _risen(self, case: Case, atom: Term, order: Step) -> Step:
        low, high = order.claim.arguments
        if atom.head == "exp":
            return by("strictly_larger_exp" if order.claim.head == "less" else "larger_exp", order)
        if atom.head == "log":
            return by("larger_log", order, self._proof(case, less(0, low)))
        signs = [self._proof(case, at_most(0, each)) for each in (low, high)]
        if atom.head == "power":
            return by(
                "larger_power", order, signs[0], self._proof(case, less(0, atom.arguments[1]))
            )
        small, large = make("sqrt", low), make("sqrt", high)
        squares = exact(at_most(small**2, large**2), [order, *signs], slack(order.claim))
        return by("at_most_by_square", squares, exact(at_most(0, large), (), large))


def _with_signs_alone(case: Case, leaf: Step) -> Iterator[Case]:
    """A first try, for the many claims that need no more of exp and log than that exp > 0."""
    terms = subterms(leaf.claim, *(each.claim for each in leaf.premises))
    if values := frozenset(each for each in terms if each.head in ("exp", "log")):
        yield replace(case, seen=values, compared=frozenset(permutations(values, 2)), is_aside=True)


def _pairs(atoms: list[Term]) -> Iterator[tuple[Term, Term]]:
    """Two values of one function that rises, the innermost first."""
    rising = [each for each in reversed(atoms) if each.head in ("exp", "log", "sqrt", "power")]
    for a, b in combinations(rising, 2):
        if a.head == b.head and a.arguments[1:] == b.arguments[1:]:
            yield a, b


def _multiples(case: Case) -> Iterator[Step]:
    """Of the equations that are no laws. A factor of an equation needs no sign."""
    for step in case.equations:
        if case.system.reduced(slack(step.claim)):
            for atom in case.system.atoms:
                yield by("congruence", step, f=atom * HOLE)
