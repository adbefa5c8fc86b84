"""Claims of plain logic and arithmetic: taken apart, tried exactly, and at last put to z3."""

from collections.abc import Callable, Iterator, Sequence

from orders.support.budget import Budget
from proofs.stability.building import ONE, ZERO, folded, is_constant, replaced, unknowns
from proofs.stability.checker.bounds.arithmetic import NONNEGATIVE, POSITIVE, is_atom, rational
from proofs.stability.checker.bounds.certificate import ARITHMETIC, Z3
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.queries import Query
from proofs.stability.checker.bounds.setting import Setting, added, at_most, equal, joined, less
from proofs.stability.checker.bounds.terms import Term, make, subterms
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import signs
from proofs.stability.search.bounds.identities import identity, relations
from proofs.stability.search.bounds.prover import Prover, attempt, first_of, lemma, remembered
from proofs.stability.search.bounds.signs import by_gap, slack

# Claims about a label that is one of K classes, shown class by class.


def has_classes(prover: Prover, term: Term) -> bool:
    """Whether it depends on more than one entry of a one-hot label."""
    return (
        bool(prover.setting.problem.classes) and len(unknowns(term) & {*prover.setting.labels}) > 1
    )


def cases_of(prover: Prover, term: Term) -> list[Term]:
    labels = prover.setting.labels
    return [
        folded(replaced(term, {y: ONE if y is own else ZERO for y in labels})) for own in labels
    ]


def _is_one_hot(prover: Prover) -> Step:
    return prover.show(equal(added(prover.setting.labels), 1))


@lemma
def _first_label(prover: Prover) -> Step:
    first, *others = prover.setting.labels
    rest, total = ONE - added(others), _is_one_hot(prover)
    below, above = at_most(first, rest), at_most(rest, first)
    return prover.by(
        "antisymmetry", by_gap(prover, below, (1, total)), by_gap(prover, above, (-1, total))
    )


def by_class(prover: Prover, claim: Term) -> Step:
    """A gap that is affine in the label is the sum of each entry times that class's gap."""
    cases = (by_gap(prover, at_most(0, each)) for each in cases_of(prover, slack(claim)))
    parts = zip(prover.setting.labels, cases, strict=True)
    return by_gap(prover, claim, *parts, using=[_first_label(prover)])


def in_each_class(
    prover: Prover, claim: Term, case: Callable[[int, Sequence[Step]], Step], first: int = 0
) -> Step:
    """`case` gets a class and the value of each entry. Those before `first` are known to be 0."""
    labels, total = prover.setting.labels, _is_one_hot(prover)
    zeros = [prover.show(equal(y, 0)) for y in labels[:first]]
    if first == len(labels):
        absurd = by_gap(prover, less(0, 0), (-1, total), using=zeros)
        return prover.by("contradiction", absurd, P=claim)

    def is_this_one() -> Step:
        known = [*zeros, prover.show(equal(labels[first], 1))]
        for y in labels[first + 1 :]:
            below = by_gap(prover, at_most(y, 0), (1, total), using=known)
            known.append(prover.by("antisymmetry", below))
        return case(first, known)

    cases = prover.show(joined("or", (equal(labels[first], each) for each in (0, 1))))
    return prover.by(
        "either", cases, lambda: in_each_class(prover, claim, case, first + 1), is_this_one
    )


# Claims of plain logic and arithmetic: taken apart, tried exactly, and at last put to z3.

_EFFORT = 1.0
_RELATIONS = ("less", "at_most", "equal")


def new_prover(setting: Setting, budget: Budget) -> Prover:
    return Prover(setting, budget, _decide, relations)


@remembered
def _decide(prover: Prover, claim: Term) -> Step:
    if claim.head == "interval":
        return _interval(prover, claim)
    if rule := {"true": "trivially", "and": "both", "each": "for_each", "implies": "supposing"}.get(
        claim.head
    ):
        return prover.by(rule, goal=claim)
    if claim.head == "every":
        return prover.by("every_weaker", prover.rows_of(claim.arguments[0]), goal=claim)
    return attempt(exactly, prover, claim) or by_z3(prover, claim)


def exactly(prover: Prover, claim: Term) -> Step:
    """Without z3, but for the signs of constants."""
    if step := prover.recall(claim):
        return step
    match claim.head, claim.arguments:
        case "equal", (left, right):
            return identity(prover, left, right)
        case "less" | "at_most", _:
            return _inequality(prover, claim)
        case "and", parts:
            return prover.by("both", *(exactly(prover, each) for each in parts))
        case "or", (left, right):
            sides = (("or_left", left), ("or_right", right))
            ways = (
                lambda r=r, side=side: prover.by(r, exactly(prover, side), goal=claim)
                for r, side in sides
            )
            return first_of(ways, "neither case was shown")
        case "not", (inner,) if inner.head == "equal" and inner.arguments[1] is ZERO:
            positive = signs.signed(prover, inner.arguments[0], POSITIVE)
            return prover.by("positive_nonzero", positive)
    raise NotShown("a claim was not shown")


def _inequality(prover: Prover, claim: Term) -> Step:
    low, high = claim.arguments
    if claim.head == "at_most" and low is not high and (same := prover.recall(equal(low, high))):
        return prover.leaf(ARITHMETIC, [same], claim=claim, gap=signs.slack(same.claim))
    is_by_class = claim.head == "at_most" and has_classes(prover, claim)
    if is_by_class and low.head != "abs" and (step := attempt(by_class, prover, claim)):
        return step
    if low is ZERO and (
        step := attempt(
            signs.signed, prover, high, POSITIVE if claim.head == "less" else NONNEGATIVE
        )
    ):
        return step
    if not is_by_class and (step := attempt(signs.by_gap, prover, claim)):
        return step
    if claim.head == "at_most" and (same := attempt(identity, prover, low, high)):
        return prover.leaf(ARITHMETIC, [same], claim=claim, gap=signs.slack(same.claim))
    if claim.head == "at_most" and (
        rule := _BY_PARTS.get((low.head, 0)) or _BY_PARTS.get((high.head, 1))
    ):
        parts = (low if (low.head, 0) in _BY_PARTS else high).arguments
        if rule == "size_between":
            claims = [at_most(parts[0], high), at_most(-high, parts[0])]
        else:
            claims = [
                at_most(e, high) if rule == "maximum_at_most" else at_most(low, e) for e in parts
            ]
        return prover.by(rule, *(exactly(prover, each) for each in claims))
    equations = [
        e for e in prover.context.facts if e.claim.head == "equal" and is_atom(e.claim.arguments[0])
    ]
    if any(each.claim.arguments[0] in unknowns(claim) for each in equations):
        return signs.by_gap(prover, claim, using=equations)
    raise NotShown("an inequality was not shown")


_BY_PARTS = {
    ("abs", 0): "size_between",
    ("maximum", 0): "maximum_at_most",
    ("minimum", 1): "minimum_at_least",
}


def _interval(prover: Prover, claim: Term) -> Step:
    (domain,) = claim.arguments
    rules = {"true": "interval_all", "and": "interval_and", "less": "interval_beyond"}
    if domain.head == "at_most":
        low = domain.arguments[0].head
        return prover.by(
            {"abs": "interval_within", "p": "interval_up_to"}.get(low, "interval_from"), goal=claim
        )
    return prover.by(rules[domain.head], goal=claim)


def by_large_logarithms(prover: Prover, claim: Term) -> Step:
    """z3 is told of no number that a logarithm exceeds, so it is given log 2 where that is one."""
    logarithms = [each for each in subterms(claim) if each.head == "log" and "n" in each.free]
    if not logarithms:
        raise NotShown("a claim was not shown")
    sizes = (attempt(prover.show, at_most(2, *each.arguments)) for each in logarithms)
    return by_z3(prover, claim, *(prover.by("larger_log", each) for each in sizes if each))


def by_z3(prover: Prover, claim: Term, *more: Step) -> Step:
    if not _is_arithmetic(claim) or (
        claim.head in _RELATIONS and None not in map(rational, claim.arguments)
    ):
        raise NotShown("a claim was not shown")
    facts = [*_relevant(prover, claim), *more]
    if Query(claim, [each.claim for each in facts]).outcome(prover.budget, _EFFORT) != "unsat":
        raise NotShown("a claim was not shown")
    return prover.leaf(Z3, facts, claim=claim)


def _is_arithmetic(claim: Term) -> bool:
    if claim.head in ("and", "or", "not", "implies"):
        return all(map(_is_arithmetic, claim.arguments))
    return claim.head in (*_RELATIONS, "true")


def _relevant(prover: Prover, claim: Term) -> Iterator[Step]:
    """A fact about more than constants counts only if it shares more than constants."""
    wanted = set(unknowns(claim))
    left = [
        e
        for e in dict.fromkeys(prover.context.facts)
        if e.claim.head != "and" and _is_arithmetic(e.claim)
    ]
    for atom in sorted(wanted, key=lambda each: each.digest):
        left += [each.fact for each in signs.limits(prover, atom) if each.fact not in left]
        for sign in (
            (POSITIVE, NONNEGATIVE) if atom.head in ("sum", "total", "norm", "descending") else ()
        ):
            left += [step] if (step := attempt(signs.signed, prover, atom, sign)) else []
    while found := [each for each in left if _bears_on(each.claim, wanted)]:
        for each in found:
            left.remove(each)
            wanted |= unknowns(each.claim)
            yield each


def _bears_on(fact: Term, wanted: set[Term]) -> bool:
    shared = unknowns(fact) & wanted
    return (
        bool(shared) and (is_constant(fact) or not all(map(is_constant, shared)))
    ) or not unknowns(fact)


def is_at_most(prover: Prover, left: Term, right: Term) -> bool:
    """Quickly, for two constants."""
    is_plausible = not prover.sampler.number(left) > prover.sampler.number(right) * (1 + 1e-9)
    return is_plausible and attempt(exactly, prover, at_most(left, right)) is not None


def larger(prover: Prover, first: Term, *others: Term) -> Term:
    """Of constants that are at least 0."""
    for each in others:
        if not is_at_most(prover, each, first):
            first = each if is_at_most(prover, first, each) else make("maximum", first, each)
    return first


def smaller(prover: Prover, first: Term, *others: Term) -> Term:
    for each in others:
        if not is_at_most(prover, first, each):
            first = each if is_at_most(prover, each, first) else make("minimum", first, each)
    return first
