"""Affine and convex functions of the point u, and convex sets, by the rules of composition."""

from collections.abc import Callable
from fractions import Fraction

from proofs.stability.building import (
    BINDERS,
    ONE,
    ZERO,
    Combination,
    as_power,
    combination,
    folded,
    joined_terms,
    replaced,
    size_of,
    slots,
    times,
    varying,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import POSITION, TRUE, M, P, at_most
from proofs.stability.checker.bounds.terms import Term, make, subterms
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds import calculus
from proofs.stability.search.bounds.identities import identity
from proofs.stability.search.bounds.prover import (
    Prover,
    attempt,
    first_of,
    left_of,
    lemma,
    right_of,
)
from proofs.stability.search.bounds.signs import is_nonnegative, sign_of, signed

_NOT_CONVEX = "a term was not shown to be convex"


def parts_of(prover: Prover, term: Term) -> Combination:
    """A prediction stays whole."""
    return combination(term, "u", prover.setting.predictions)


def leaves_of(prover: Prover, term: Term) -> list[Term] | None:
    """The predictions and coordinates of which it is a function, or None if it sums over them."""
    found: dict[Term, None] = {}

    def visit(each: Term) -> bool:
        if each in prover.setting.predictions or each.head in ("weight", "offset"):
            found[each] = None
            return True
        return "u" not in each.free or (
            each.head not in BINDERS and all(map(visit, each.arguments))
        )

    return list(found) if visit(term) else None


def as_function(prover: Prover, term: Term) -> tuple[Term, Term] | None:
    """A function of p, and the one prediction or coordinate that stands for p."""
    leaves = leaves_of(prover, term)
    return (replaced(term, {leaves[0]: P}), leaves[0]) if leaves and len(leaves) == 1 else None


def is_affine(term: Term) -> bool:
    if "u" not in term.free or term.head in ("weight", "offset"):
        return True
    if term.head == "where":
        return "u" not in term.arguments[0].free and all(map(is_affine, term.arguments[1:]))
    varies = ["u" in each.free for each in term.arguments]
    is_linear = term.head in ("add", "sub", "neg", "sum", "following") or (
        term.head == "mul" and not all(varies)
    )
    return (is_linear or (term.head == "div" and not varies[1])) and all(
        map(is_affine, term.arguments)
    )


@lemma
def affine(prover: Prover, term: Term) -> Step:
    if "u" not in term.free:
        return prover.by("affine_constant", c=term)
    if term.head in ("weight", "offset"):
        return prover.show(make("affine", term, term))
    if term.head in ("sum", "following"):
        place = {"i": term.arguments[1]} if term.head == "following" else {}
        step = prover.by(f"affine_{term.head}", lambda: affine(prover, term.arguments[0]), **place)
    elif term.head == "where":
        step = prover.by(
            "affine_where", *(affine(prover, e) for e in term.arguments[1:]), C=term.arguments[0]
        )
    elif term.head == "add":
        step = prover.by("affine_add", *(affine(prover, each) for each in term.arguments))
    else:
        step = _affine_combination(prover, term)
    if right_of(step) is term and folded(left_of(step)) is left_of(step):
        return step
    return prover.by("affine_same", step, g=term, b=folded(left_of(step)))


def _affine_combination(prover: Prover, term: Term) -> Step:
    parts, step = parts_of(prover, term), None
    if term in parts:
        raise NotShown("a term is not affine")
    for part, factor in parts.items() or [(ONE, ZERO)]:
        own = affine(prover, factor if part is ONE else part)
        own = own if ONE in (part, factor) else prover.by("affine_scaled", own, c=factor)
        step = prover.by("affine_add", step, own) if step else own
    assert step is not None
    return step


def same(prover: Prover, rule: str, step: Step, term: Term, *using: Step, **more: Term) -> Step:
    """The judgement, of an equal function."""
    if right_of(step) is term and not more:
        return step
    return prover.by(
        rule, step, lambda: identity(prover, term, right_of(step), *using), g=term, **more
    )


@lemma
def convex(prover: Prover, term: Term) -> Step:
    if is_affine(term):
        return prover.by("convex_affine", affine(prover, term))
    try:
        return _by_composition(prover, term)
    except NotShown:
        if (found := as_function(prover, term)) is None:
            raise NotShown(_NOT_CONVEX) from None
    curved = attempt(calculus.modulus, prover, found[0], True)
    if curved is None or not is_nonnegative(prover, calculus.constant_of(curved)):
        raise NotShown(_NOT_CONVEX)
    return prover.by("convex_of_affine", curved, affine(prover, found[1]))


def plainly_convex(prover: Prover, term: Term) -> Step | None:
    """By the rules of composition alone."""
    return convex(prover, term) if is_affine(term) else attempt(_by_composition, prover, term)


@lemma
def _by_composition(prover: Prover, term: Term) -> Step:
    parts = parts_of(prover, term)
    level = {part: factor for part, factor in parts.items() if is_affine(part)}
    step = convex(prover, joined_terms(level)) if level else None
    for part, factor in parts.items():
        if part not in level:
            sign = sign_of(prover, factor)
            if not sign:
                raise NotShown(_NOT_CONVEX)
            own, size = _of_atom(prover, part, sign), times(sign, factor)
            is_alone = step is None and size is ONE
            step = (
                own
                if is_alone
                else prover.by("convex_step", step or convex(prover, ZERO), own, c=size)
            )
    return same(prover, "convex_same", step or convex(prover, ZERO), term)


@lemma
def _of_atom(prover: Prover, atom: Term, sign: int) -> Step:
    """That something equal to sign·atom is convex."""

    def entry(each: Term) -> Callable[[], Step]:
        return lambda: convex(prover, times(sign, each))

    match atom.head, atom.arguments:
        case "sum", (body,):
            return attempt(_sorted_sum, prover, body, sign) or prover.by("convex_sum", entry(body))
        case "total", (data, body) if sign > 0:
            return prover.by("convex_total", prover.rows_of(data), entry(body))
        case "maximum" | "largest", parts if sign > 0:
            return prover.by(f"convex_{atom.head}", *map(entry, parts))
        case "where", (condition, *branches) if "u" not in condition.free and sign > 0:
            return prover.by("convex_where", *map(entry, branches), C=condition)
        case "log", _ if sign > 0:
            return _log_convex(prover, *atom.arguments)
        case "sqrt" | "power", _ if sign > 0 and as_power(atom)[1] < 1:
            return _of_norm(prover, atom)
    return _of_function(prover, atom, sign)


def _of_function(prover: Prover, atom: Term, sign: int) -> Step:
    inner = [each for each in slots(atom) if "u" in each.free]
    if len(inner) != 1 or atom.head in (*BINDERS, "where"):
        raise NotShown(_NOT_CONVEX)
    (argument,) = inner
    outer = make(atom.head, *(P if each is argument else each for each in atom.arguments))
    if (
        sign > 0
        and atom.head in ("pow", "power")
        and (atom.head == "power" or as_power(atom)[1] % 2)
    ):
        unsigned = prover.by("abs_of_nonnegative", signed(prover, argument))
        step = _composed(
            prover, calculus.convex_atom(prover, replaced(outer, {P: size_of(P)})), argument
        )
        using = [prover.by("congruence", unsigned, f=replaced(outer, {P: make("hole")}))]
        return same(
            prover, "convex_same", step, atom, *using if atom.head == "power" else [unsigned]
        )
    return _composed(prover, calculus.convex_atom(prover, outer if sign > 0 else -outer), argument)


def _composed(prover: Prover, curved: Step, argument: Term) -> Step:
    domain, _, outer = curved.claim.arguments
    if domain is TRUE and is_affine(argument):
        return prover.by("convex_of_affine", curved, affine(prover, argument))
    if outer.head in ("abs", "huber", "pow", "power"):
        if outer.head == "abs":
            return _convex_in_size(prover, argument)
        return prover.by("convex_of_size", curved, _convex_in_size(prover, argument))
    if outer.head in ("exp", "softplus"):
        return prover.by(
            "convex_of_convex", curved, calculus.rising(prover, outer), convex(prover, argument)
        )
    falls = prover.by("rising_directly", D=domain, c=0, f=-outer)
    return prover.by("convex_of_concave", curved, falls, convex(prover, -argument), g=argument)


def _convex_in_size(prover: Prover, term: Term) -> Step:
    if is_affine(term):
        return prover.by("convex_of_affine", prover.by("modulus_abs"), affine(prover, term))
    if not (sign := sign_of(prover, term)):
        raise NotShown(_NOT_CONVEX)
    plain = times(sign, term)
    return same(
        prover, "convex_same", convex(prover, plain), size_of(term), unsigned(prover, term, plain)
    )


def unsigned(prover: Prover, term: Term, plain: Term) -> Step:
    """|term| = plain, which is the term or its negative."""
    direct = prover.by("abs_of_nonnegative", signed(prover, plain))
    if plain is term:
        return direct
    return identity(
        prover, size_of(term), plain, prover.by("abs_scaled", c=1, b=term, a=plain), direct
    )


@lemma
def _log_convex(prover: Prover, term: Term) -> Step:
    """That its logarithm is convex."""
    whole = make("log", term)
    if "u" not in term.free:
        return convex(prover, whole)
    match term.head, term.arguments:
        case "exp", (inner,):
            return prover.by(
                "convex_same", convex(prover, inner), prover.by("log_of_exp", a=inner, b=term)
            )
        case "add", parts:
            return prover.by(
                "convex_log_add",
                *(_log_convex(prover, each) for each in parts),
                f=parts[0],
                g=parts[1],
            )
        case "sum", (body,):
            return prover.by("convex_log_sum", lambda: _log_convex(prover, body), f=body)
        case "mul" | "div", (left, right) if term.head == "mul" or "u" not in right.free:
            right = right if term.head == "mul" else ONE / right
            step = prover.by(
                "convex_step", _log_convex(prover, left), _log_convex(prover, right), c=1
            )
            return same(
                prover,
                "convex_same",
                step,
                whole,
                prover.by("log_of_product", a=left, b=right, c=term),
            )
    raise NotShown(_NOT_CONVEX)


def _of_norm(prover: Prover, atom: Term) -> Step:
    """A power of a sum of powers, all of one order."""
    base, outer = as_power(atom)
    orders = (
        as_power(each)[1]
        for each in reversed(subterms(base))
        if each.head in ("pow", "power") and "u" in each.free
    )
    order = next(orders, Fraction(0))
    if order * outer < 1:
        raise NotShown(_NOT_CONVEX)
    step = prover.by("convex_norm", _norm_like(prover, base, order), k=outer)
    return same(prover, "convex_same", step, atom)


def _norm_like(prover: Prover, term: Term, order: Fraction) -> Step:
    parts = parts_of(prover, term)
    if term not in parts:
        step = prover.by("norm_like_constant", e=order, c=parts.get(ONE, ZERO))
        for part, factor in varying(parts).items():
            step = prover.by("norm_like_step", step, _norm_like(prover, part, order), c=factor)
        return same(prover, "norm_like_same", step, term)
    if term.head in ("sum", "total"):
        rows = [prover.rows_of(term.arguments[0])] if term.head == "total" else []
        return prover.by(
            f"norm_like_{term.head}", *rows, lambda: _norm_like(prover, term.arguments[-1], order)
        )
    if term.head == "where" and term.arguments[2] is ZERO and "u" not in term.arguments[0].free:
        step = _norm_like(prover, make("where", term.arguments[0], 1, 0) * term.arguments[1], order)
        return prover.by("norm_like_same", step, g=term)
    base, own = as_power(term)
    if own != order:
        raise NotShown(_NOT_CONVEX)
    base = base.arguments[0] if base.head == "abs" else base
    return same(
        prover,
        "norm_like_same",
        prover.by("norm_like_power", _convex_in_size(prover, base), e=order),
        term,
    )


def _sorted_sum(prover: Prover, body: Term, sign: int) -> Step | None:
    """Sorted entries, with weights that do not rise."""
    parts = parts_of(prover, body)
    if [each.head for each in parts] != ["descending"]:
        return None
    ((part, factor),), (entry, _) = parts.items(), next(iter(parts)).arguments
    weight = replaced(times(sign, factor), {POSITION: P})
    places = make("and", at_most(1, P), at_most(P, M))
    falls = first_of(
        [
            lambda: calculus.rising(prover, -weight, ZERO, places),
            lambda: prover.by("rising_directly", D=places, c=0, f=-weight),
        ],
        _NOT_CONVEX,
    )
    if is_affine(entry):
        step = prover.by("convex_sorted_affine", lambda: affine(prover, entry), falls)
    elif attempt(convex, prover, entry):
        step = prover.by("convex_sorted", lambda: convex(prover, entry), falls)
    else:
        step = prover.by("convex_sorted_concave", lambda: convex(prover, -entry), falls)
    return same(prover, "convex_same", step, make("sum", times(sign, factor, part)))


@lemma
def squares(prover: Prover, term: Term) -> Step:
    """That it is a sum of squares of affine functions."""
    parts = parts_of(prover, term)
    if term in parts:
        if term.head == "sum":
            return prover.by("squares_sum", lambda: squares(prover, term.arguments[0]))
        if as_power(term)[1] == 2 and is_affine(term.arguments[0]):
            return prover.by("squares_affine", affine(prover, term.arguments[0]))
        raise NotShown("no Lipschitz constant is known of a root of more than plain squares")
    step = prover.by("squares_constant", c=parts.get(ONE, ZERO))
    for part, factor in varying(parts).items():
        step = prover.by("squares_step", step, squares(prover, part), c=factor)
    return same(prover, "squares_same", step, term, P=folded(left_of(step)))


@lemma
def convex_set(prover: Prover, condition: Term) -> Step:
    if "u" not in condition.free:
        return prover.by("set_fixed", C=condition)
    match condition.head, condition.arguments:
        case "and", parts:
            return prover.by("set_and", *(convex_set(prover, each) for each in parts))
        case "each", (inner,):
            return prover.by("set_each", lambda: convex_set(prover, inner))
        case "implies", (guard, inner):
            return prover.by("set_implied", convex_set(prover, inner), A=guard)
        case "at_most", (left, right):
            return prover.by("set_sublevel", convex(prover, left - right))
        case "equal", (left, right) if is_affine(left - right):
            return prover.by("set_level", affine(prover, left - right))
    raise NotShown("the constraints were not shown to be closed and convex")


@lemma
def continuous_on(prover: Prover, term: Term) -> Step:
    """On the feasible set."""
    feasible = prover.setting.feasible
    if step := plainly_convex(prover, term):
        return prover.by("continuous_convex", step, C=feasible)
    parts = parts_of(prover, term)
    if term not in parts:
        step = continuous_on(prover, parts.get(ONE, ZERO))
        for part, factor in varying(parts).items():
            step = prover.by("continuous_on_step", step, _continuous_atom(prover, part), c=factor)
        return same(prover, "continuous_on_same", step, term)
    return _continuous_atom(prover, term)


def _continuous_atom(prover: Prover, atom: Term) -> Step:
    feasible = prover.setting.feasible
    if found := as_function(prover, atom):
        domain = calculus.FROM_ZERO if any(e.head == "entr" for e in subterms(atom)) else TRUE
        outer = calculus.continuous(prover, found[0], domain)
        return prover.by("continuous_of_affine", outer, affine(prover, found[1]), C=feasible)
    if atom.head == "sum" and not any(plainly_convex(prover, e) for e in (atom, -atom)):
        return prover.by("continuous_on_sum", lambda: continuous_on(prover, atom.arguments[0]))
    if step := attempt(convex, prover, atom):
        return prover.by("continuous_convex", step, C=feasible)
    concave = prover.by("continuous_convex", convex(prover, -atom), C=feasible)
    step = prover.by("continuous_on_step", continuous_on(prover, ZERO), concave, c=-1)
    return same(prover, "continuous_on_same", step, atom)
