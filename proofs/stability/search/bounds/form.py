"""An objective as weight(n)·Σ loss(y, p), plus penalties that do not read the data."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    OPAQUE,
    ZERO,
    Combination,
    as_power,
    by_cases,
    combination,
    factors_of,
    has,
    joined_terms,
    over,
    plus,
    replaced,
    root,
    slots,
    times,
    varying,
    with_slots,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import DATA, TRUE, N, P, at_most, equal, less
from proofs.stability.checker.bounds.terms import Term, make
from proofs.stability.checker.numbers import NotShown
from proofs.stability.search.bounds.changes import spread
from proofs.stability.search.bounds.convexity import parts_of
from proofs.stability.search.bounds.identities import chained, identity, tidy
from proofs.stability.search.bounds.prover import Prover, attempt, right_of
from proofs.stability.search.bounds.signs import is_positive
from proofs.stability.search.bounds.simplifying import factor_and_growth, growth_of, simplified

NO_SUM = "a term reads the data, and is no sum of one loss for each row"


class Penalty(NamedTuple):
    """factor·growth(n)·term. Neither the factor nor the term depends on n."""

    factor: Term
    growth: Term
    term: Term


@dataclass(frozen=True)
class Form:
    """With a `root` below 1, the loss term is weight·(the mean loss)^root.

    `equation` shows that the objective is the loss term, the penalties and `constant`, once the
    rising functions of the whole in `outer` have been taken off it.
    """

    weight: Term
    loss: Term
    root: Fraction
    penalties: list[Penalty]
    constant: Term
    equation: Step
    outer: tuple[tuple[Step, Term], ...] = ()

    @property
    def of_rows(self) -> Term:
        total = make("total", DATA, self.loss)
        return total if self.root == 1 else root(total / N, self.root)


def form_of(prover: Prover, objective: Term, *, as_typed: bool) -> Form:
    """Unless it is `as_typed`, the form keeps the objective's minimisers and not its values."""
    step = simplified(prover, objective)
    parts = varying(combination(right_of(step)))
    if not as_typed and len(parts) == 1 and is_positive(prover, next(iter(parts.values()))):
        (part,) = parts
        if part.head in ("exp", "log", "sqrt", "power"):
            inner = form_of(prover, part.arguments[0], as_typed=False)
            return replace(inner, outer=((step, part), *inner.outer))
    return _split(prover, step)


def _split(prover: Prover, step: Step) -> Form:
    parts = combination(right_of(step))
    of_rows = {part: factor for part, factor in varying(parts).items() if "data" in part.free}
    others = {part: factor for part, factor in varying(parts).items() if part not in of_rows}
    if any("data" in each.free for each in (*of_rows.values(), *others.values())):
        raise NotShown(NO_SUM)
    constant, laws = parts.get(ONE, ZERO), list[Step]()
    if [each.head for each in of_rows] in (["sqrt"], ["power"]):
        weight, loss, exponent, law = _with_root(prover, *next(iter(of_rows.items())))
        laws.append(law)
    else:
        exponent, (weight, loss, moved, rest) = Fraction(1), _weight_and_loss(prover, of_rows)
        laws += _merged(prover, of_rows, weight, loss, moved, rest)
        constant = plus(constant, make("total", DATA, rest) if rest is not ZERO else ZERO)
        others = varying(combination(plus(joined_terms(others), times(N, moved))))
    penalties, more, offset = _penalties(prover, others)
    form = Form(weight, loss, exponent, penalties, plus(constant, offset), step)
    whole = plus(times(weight, form.of_rows), *(times(*each) for each in penalties), form.constant)
    return replace(
        form, equation=chained(prover, step, identity(prover, right_of(step), whole, *laws, *more))
    )


def _weight_and_loss(
    prover: Prover, of_rows: Combination, keeps_constant: bool = False
) -> tuple[Term, Term, Term, Term]:
    """A row adds weight·loss, a function of the intercept alone, and a constant."""
    if any(each.head != "total" or "data" in each.arguments[1].free for each in of_rows):
        raise NotShown(NO_SUM)
    with prover.for_any_row():
        row = in_predictions(
            prover, plus(*(times(c, each.arguments[1]) for each, c in of_rows.items()))
        )
        parts = parts_of(prover, row)
        moved = {
            k: c
            for k, c in varying(parts).items()
            if "r" not in k.free | c.free and not has(k, "weight")
        }
        own = {
            k: growth_of(prover, c)
            for k, c in parts.items()
            if k not in moved and (k is not ONE or keeps_constant)
        }
    weights = {growth for _, growth in own.values()} or {ZERO}
    if len(weights) > 1 or (own and not is_positive(prover, *weights)):
        raise NotShown("the terms of the loss do not share one positive factor in n")
    loss = _without_intercept(
        prover, joined_terms({part: factor for part, (factor, _) in own.items()})
    )
    if "n" in loss.free or has(
        replaced(loss, dict.fromkeys(prover.setting.predictions, P)), "x", "weight", "sum"
    ):
        raise NotShown(
            "a row's loss depends on more than its label and its prediction, "
            "as where a penalty stands inside the sum over the rows"
        )
    return (
        weights.pop(),
        loss,
        joined_terms(moved),
        ZERO if keeps_constant else parts.get(ONE, ZERO),
    )


def in_predictions(prover: Prover, row: Term) -> Term:
    """X@w is the whole prediction less the intercept."""
    setting, changes = prover.setting, dict[Term, Term]()
    for task, prediction in enumerate(setting.predictions):
        first, *others = [*setting.products(task), *setting.offsets[task : task + 1]]
        changes |= {first: prediction - plus(*others), prediction: prediction}

    def collected(term: Term) -> Term:
        if term in setting.predictions or "u" not in term.free:
            return term
        if term not in (parts := parts_of(prover, term)):
            return joined_terms(
                parts_of(prover, joined_terms({collected(k): c for k, c in parts.items()}))
            )
        return term if term.head in OPAQUE else with_slots(term, list(map(collected, slots(term))))

    return collected(replaced(row, changes))


def _without_intercept(prover: Prover, loss: Term) -> Term:
    setting = prover.setting
    kept = {each: each for each in setting.predictions}
    plain = replaced(loss, kept | dict.fromkeys(setting.offsets, ZERO))
    with prover.for_any_row():
        if plain is not loss and not attempt(prover.show, equal(loss, plain)):
            raise NotShown(
                "a row's loss depends on the intercept other than through the prediction"
            )
    return by_cases(plain, "u")


def _merged(
    prover: Prover, of_rows: Combination, weight: Term, loss: Term, moved: Term, rest: Term
) -> list[Step]:
    """Equations that take the first sum over the rows to the loss's, less the others."""
    if not of_rows:
        return []
    (first, factor), *others = of_rows.items()
    if not others and first.arguments[1] is loss:
        return []
    pieces = [(weight, loss), *((times(-1, c), each.arguments[1]) for each, c in others)]
    pieces += [(moved, ONE)] if moved is not ZERO else []
    pieces += [(ONE, rest)] if rest is not ZERO else []
    laws = [spread(prover, first, [(over(c, factor), body) for c, body in pieces])]
    if moved is not ZERO:
        laws += [
            prover.by("total_constant", prover.rows_of(DATA), f=ONE, c=ONE),
            prover.count_of(DATA),
        ]
    return laws


def _with_root(prover: Prover, term: Term, factor: Term) -> tuple[Term, Term, Fraction, Step]:
    """Here the parts of the loss that are free of the point matter too."""
    base, exponent = as_power(term)
    parts = combination(base)
    if exponent >= 1 or ONE in parts or not is_positive(prover, factor):
        raise NotShown(NO_SUM)
    weight, loss, moved, rest = _weight_and_loss(prover, parts, keeps_constant=True)
    scale = tidy(prover, root(times(weight, N), exponent))
    mean = make("total", DATA, loss) / N
    inner = identity(
        prover, base, times(weight, N) * mean, *_merged(prover, parts, weight, loss, moved, rest)
    )
    outer = prover.by("congruence", inner, f=root(make("hole"), exponent))
    law = chained(
        prover, outer, identity(prover, right_of(outer), times(scale, root(mean, exponent)))
    )
    return tidy(prover, times(factor, scale)), loss, exponent, law


def _penalties(prover: Prover, terms: Combination) -> tuple[list[Penalty], list[Step], Term]:
    """A sum over the features is taken apart. With the equations for that, and what is constant."""
    found, laws, constant = list[Term](), list[Step](), ZERO
    for term, factor in terms.items():
        if term.head == "sum" and term.arguments[0] not in (
            parts := combination(term.arguments[0])
        ):
            pieces = [
                piece for part, c in varying(parts).items() for piece in _by_place(prover, part, c)
            ]
            if pieces != [(ONE, term.arguments[0])]:
                laws.append(spread(prover, term, pieces, parts.get(ONE, ZERO)))
                term = right_of(laws[-1])
        found.append(times(factor, term))
    parts = combination(plus(*found))
    if any("n" in term.free for term in parts):
        raise NotShown("a penalty depends on n other than through a factor")
    penalties = [
        Penalty(*pair, term)
        for term, c in varying(parts).items()
        for pair in factor_and_growth(prover, c)
    ]
    return penalties, laws, parts.get(ONE, constant)


def _by_place(prover: Prover, part: Term, coefficient: Term) -> list[tuple[Term, Term]]:
    """What does not change along the features comes out."""
    inside = [each for each in factors_of(coefficient) if "j" in each.free]
    outside = [each for each in factors_of(coefficient) if "j" not in each.free]
    if len(inside) == 1 and "n" in inside[0].free:
        shares = combination(inside[0], "j").items()
        return [(times(*outside, c), times(each, part)) for each, c in shares]
    return [(times(*outside), times(*inside, part))]


@dataclass(frozen=True)
class Divided:
    """The form over `divisor`, a function of n, which moves no optimum.

    `main` has the penalties whose factor is then free of n, `drifting` the other convex ones, and
    `faded` those that are not convex.
    """

    form: Form
    divisor: Term
    weight: Term
    main: Combination
    drifting: Combination
    faded: Combination

    @property
    def loss_term(self) -> Term:
        return self.weight * self.form.of_rows

    @property
    def convex_part(self) -> Term:
        return plus(self.loss_term, joined_terms(self.main), joined_terms(self.drifting))

    @property
    def whole(self) -> Term:
        return plus(self.convex_part, joined_terms(self.faded))


def divided(prover: Prover, form: Form, divisor: Term) -> Divided:
    if not is_positive(prover, divisor):
        raise NotShown("the penalty's factor is not above 0 for every n")
    shares = [
        (tidy(prover, times(p.factor, tidy(prover, over(p.growth, divisor)))), p.term)
        for p in form.penalties
    ]
    main, drifting = (
        varying(
            combination(plus(*(times(c, term) for c, term in shares if ("n" in c.free) == has_n)))
        )
        for has_n in (False, True)
    )
    return Divided(form, divisor, tidy(prover, over(form.weight, divisor)), main, drifting, {})


def scaling(prover: Prover, parts: Divided, whole: Term) -> Step:
    """That the objective, without any outer function, is divisor·whole plus a constant."""
    equation = parts.form.equation
    return chained(
        prover,
        equation,
        identity(prover, right_of(equation), parts.divisor * whole + parts.form.constant),
    )


def same_order(prover: Prover, parts: Divided, whole: Term) -> Step:
    """`whole` is any way to write `parts.whole`."""
    step = prover.by("order_scaled", scaling(prover, parts, whole))
    for equation, part in reversed(parts.form.outer):
        function = replaced(right_of(equation), {part: make(part.head, P, *part.arguments[1:])})
        domain = {"exp": TRUE, "log": less(0, P)}.get(part.head, at_most(0, P))
        step = prover.by("order_by_rising", step, equation, f=function, I=domain)
    return step
