"""Tries each argument on an objective, and has the certificate of the best one checked."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import msgspec

from orders.formula.parameters import Parameter, read_parameters
from orders.objective import Objective, is_kernel_machine, problem_of
from orders.support.budget import Budget
from orders.support.errors import InputError
from proofs.stability.answer import Stability
from proofs.stability.building import ONE, ZERO, T, in_order, times
from proofs.stability.checker.bounds import certificate
from proofs.stability.checker.bounds.arithmetic import rational
from proofs.stability.checker.bounds.certificate import (
    ROW_LOSS,
    SENSITIVITY,
    VALUE,
    VANISHES,
    Derivation,
    SavedStep,
)
from proofs.stability.checker.bounds.claims import (
    BOUND,
    CHANGES,
    FEASIBLE,
    LARGEST_LOSS,
    LOWER,
    MEASURES,
    POSITIVE,
    ROLES,
    Change,
    Claims,
    Goal,
)
from proofs.stability.checker.bounds.derivation import Step
from proofs.stability.checker.bounds.setting import KAPPA, B, M, N, at_most, less
from proofs.stability.checker.bounds.terms import Rejected, Term, subterms
from proofs.stability.checker.numbers import NotShown
from proofs.stability.proved import Proved, check_bound, fault_of_kernel
from proofs.stability.reporting import brief_answer
from proofs.stability.scope import SGD, Scope
from proofs.stability.search.bounds import lower_bound, rates
from proofs.stability.search.bounds.argument import Argument
from proofs.stability.search.bounds.constraints import start_of
from proofs.stability.search.bounds.early_stopping import EarlyStopping
from proofs.stability.search.bounds.eigenvalue_floor import EigenvalueFloor
from proofs.stability.search.bounds.form import Form, divided, form_of
from proofs.stability.search.bounds.free_intercept import CurvedLoss, FreeIntercept
from proofs.stability.search.bounds.identities import tidy
from proofs.stability.search.bounds.logic import by_large_logarithms, new_prover
from proofs.stability.search.bounds.optima import Optima
from proofs.stability.search.bounds.other_penalties import FadingPenalty, GrowingPenalty, RootOfMean
from proofs.stability.search.bounds.prover import Prover, attempt, right_of
from proofs.stability.search.bounds.runs import loss_of_rows
from proofs.stability.search.bounds.strong_penalty import StrongPenalty
from proofs.stability.symbols import Symbols

# Steps as a certificate lists them: each once, after its premises, over one table of terms.


def written(
    goals: Mapping[str, Step], stated: Mapping[str, Term], more: Iterable[Term] = ()
) -> tuple[Derivation, Callable[[Term], int]]:
    """With the place of each term, those in `more` included."""
    steps = {step: place for place, step in enumerate(in_order(goals.values()), 1)}
    used = (term for step in steps for term in step.blanks.values())
    terms = {term: place for place, term in enumerate(subterms(*used, *stated.values(), *more))}

    def line(term: Term) -> str:
        rest = [terms[each] for each in term.arguments] if term.value is None else [term.value]
        return " ".join([term.head, *map(str, rest)])

    def saved(step: Step) -> SavedStep:
        blanks = {name: terms[term] for name, term in sorted(step.blanks.items())}
        return SavedStep(steps[step], step.rule, blanks, [steps[each] for each in step.premises])

    derivation = Derivation(
        list(map(line, terms)),
        list(map(saved, steps)),
        {name: steps[step] for name, step in goals.items()},
        {name: terms[term] for name, term in stated.items()},
    )
    return derivation, terms.__getitem__


# Tries each argument on an objective, and writes what one of them proves as a certificate.

_LARGE_N = Fraction(10**12)
_ONE_ROW = Change(1, 0)


class Found:
    """What one argument gives, before the checker has seen it. Raises `NotShown`."""

    def __init__(
        self, objective: Objective, scope: Scope, symbols: Symbols, argument: Argument
    ) -> None:
        self.objective, self.scope, self.symbols, self.argument = (
            objective,
            scope,
            symbols,
            argument,
        )
        self.prover, self.claims = argument.prover, argument.claims
        self.stated, self.steps = dict[str, Term](), dict[str, Step]()
        self.conditions = {
            BOUND: argument.conditions(1),
            SENSITIVITY: argument.conditions(scope.rows),
        }
        self._moves("", "weights", _ONE_ROW, BOUND)
        self.why_not_stable = self._why_not_stable()

    def _moves(self, name: str, measure: str, change: Change, assuming: str) -> None:
        with self.prover.given_only(
            self.claims.moves(measure, change, ZERO, self.conditions[assuming]).givens
        ):
            step = self.argument.moves(measure, change)
        if name:
            self.steps[name], self.stated[name] = step, right_of(step)

    def _why_not_stable(self) -> str | None:
        try:
            self._moves(BOUND, "loss", _ONE_ROW, BOUND)
        except NotShown as failure:
            return str(failure)
        goal = self.claims.vanishes(self.stated[BOUND])
        with self.prover.given_only(goal.givens):
            if step := attempt(rates.vanishes, self.prover, *goal.claim.arguments):
                self.steps[VANISHES] = step
                return None
        if self.scope.is_plain:
            return "the penalty does not outgrow the loss, so the bound does not vanish"
        bound = self.symbols.expression(goal.claim.arguments[0])
        return f"the bound {self.symbols.text(bound)} does not vanish with n"

    def add_sensitivity(self) -> None:
        for measure, name in product(MEASURES[::-1], CHANGES):
            if measure == "weights" or BOUND in self.stated:
                self._moves(
                    f"{measure} {name}", measure, Change.of(name, self.scope.rows), SENSITIVITY
                )

    def add_largest_loss(self) -> None:
        with self.prover.given_only(
            self.claims.largest_loss(ZERO, self.scope.rows, self.conditions[SENSITIVITY]).givens
        ):
            if step := attempt(self.argument.largest_loss):
                claim = right_of(step) if step.claim.head == "visits" else step.claim
                self.steps[LARGEST_LOSS], self.stated[LARGEST_LOSS] = (
                    step,
                    claim.arguments[1].arguments[1],
                )

    def add_lower_bound(self, own: Mapping[str, Parameter], repeats: bool | None = None) -> None:
        if not isinstance(self.argument, Optima):
            return
        for rows, conditions, search in lower_bound.proposals(self.argument, repeats):
            if conditions and self._example(own, conditions) is None:
                continue
            with self.prover.given_only(self.claims.lower(ZERO, rows, conditions).givens):
                if step := attempt(search):
                    self.steps[LOWER], self.stated[LOWER], self.conditions[LOWER] = (
                        step,
                        step.claim.arguments[0],
                        conditions,
                    )
                    self.stated |= {
                        f"{role} {k}": v
                        for role, row in zip(ROLES, rows, strict=True)
                        for k, v in zip("xy", row, strict=True)
                    }
                    return

    def certificate(self, own: Mapping[str, Parameter]) -> dict[str, Any]:
        """With every other goal that the checker will ask for. `own` has the user's parameters."""
        is_used = {
            BOUND: BOUND in self.stated,
            SENSITIVITY: "weights remove" in self.stated,
            LOWER: True,
        }
        conditions = {
            name: each for name, each in self.conditions.items() if each and is_used[name]
        }
        goals = certificate.goals_of(
            self.claims, self.scope.rows, self.stated, conditions, not self.why_not_stable
        )
        steps = {
            name: self.steps.get(name) or self._meet(name, goal) for name, goal in goals.items()
        }
        examples = {}
        for name, assumed in conditions.items():
            if (found := self._example(own, assumed)) is None:
                raise NotShown(self._never_met(assumed))
            examples[name], steps[f"example for the {name}"] = found
        stated = self.stated | ({ROW_LOSS: self.claims.row_loss} if self.claims.row_loss else {})
        saved, place_of = written(
            steps, stated, [each for listed in conditions.values() for each in listed]
        )
        whole = certificate.Certificate(
            **msgspec.structs.asdict(saved),
            version=certificate.VERSION,
            rests_on=certificate.rests_on(saved),
            params=self.objective.params,
            formula=certificate.formula_of(self.prover.setting),
            conditions={
                k: certificate.Conditions(list(map(place_of, v)), examples[k])
                for k, v in conditions.items()
            },
        )
        first = ("version", "rests_on", "params", "formula")
        return dict.fromkeys(first) | msgspec.to_builtins(whole)

    def _meet(self, name: str, goal: Goal) -> Step:
        with self.prover.given_only(goal.givens):
            if step := self.prover.recall(goal.claim):
                return step
            if name == "some steps" and goal.claim.arguments[1].head == "ceil":
                return self.prover.by("ceil_positive", goal=goal.claim)
            if name in ("some steps", POSITIVE) or name.startswith(VALUE):
                return self.prover.show(goal.claim)
            if name == FEASIBLE:
                start = start_of(self.prover)
                feasible = self.prover.setting.feasible
                return self.prover.by(
                    "attained_constant", start.is_feasible, C=feasible, U=start.point
                )
            differ = next((each for each in goal.givens if each.head == "differ"), None)
            change = Change(*(each.value for each in differ.arguments[2:])) if differ else None
            return self.argument.meet(goal, change)

    def _example(
        self, own: Mapping[str, Parameter], conditions: list[Term]
    ) -> tuple[dict[str, str], Step] | None:
        """Values that meet the conditions, with the objective's own parameters and a large n."""
        prover, sizes = self.prover, [Fraction(10) ** power for power in (0, -2, 2, -6, 6)]
        symbols = [each for each in subterms(*prover.setting.ranges) if each.head == "symbol"]
        for kappa, label, other in product(sizes, sizes[::2], sizes):
            allowed = {each: own.get(each.value.partition("[")[0]) for each in symbols}
            values = {N: _LARGE_N, M: Fraction(1)} | {
                k: v.examples()[0] if v else other for k, v in allowed.items()
            }
            values |= {KAPPA: kappa, B: label}
            goal = self.claims.can_be_met(conditions, values)
            if all(
                prover.sampler.number(goal.claim, {k: float(v) for k, v in values.items()} | {N: n})
                for n in (1e12, 1e30)
            ):
                with prover.given_only(goal.givens):
                    step = attempt(prover.show, goal.claim)
                    if step := step or attempt(by_large_logarithms, prover, goal.claim):
                        return {k.value or k.head: str(v) for k, v in values.items()}, step
        return None

    def _never_met(self, conditions: list[Term]) -> str:
        if self.scope.steps is None:
            return "no data of bounded norm meets the floor"
        most = self.symbols.text(self.symbols.expression(conditions[0].arguments[1]))
        return f"the step size is too large: it must be at most {most}"


def arguments_for(scope: Scope) -> list[type[Argument]]:
    """A bound that holds on all data also holds on data with a floor."""
    if scope.steps is not None:
        return [EarlyStopping]
    if scope.gradient_norm is not None:  # These two are strongly convex in all the unknowns.
        return [StrongPenalty, FreeIntercept]
    with_floor = [] if scope.min_eigenvalue is None else [EigenvalueFloor]
    return [
        *with_floor,
        StrongPenalty,
        FreeIntercept,
        RootOfMean,
        CurvedLoss,
        GrowingPenalty,
        FadingPenalty,
    ]


def find_bound(objective: Objective, scope: Scope, budget: Budget) -> Found:
    """One that vanishes if there is one, and else one that is finite. Raises `NotShown`."""
    symbols = Symbols(objective, scope)
    try:
        prover = new_prover(symbols.setting, budget)
        _require_positive_scope(prover, scope)
        with prover.given_only(Claims(prover.setting).any_data):
            return _best(objective, scope, symbols, prover)
    except Rejected as limit:
        raise NotShown(str(limit)) from None


def _best(objective: Objective, scope: Scope, symbols: Symbols, prover: Prover) -> Found:
    claims = Claims(prover.setting)
    _require_definedness(prover, claims)
    if scope.steps is None:
        form = form_of(prover, prover.setting.objective, as_typed=scope.is_inexact)
    else:
        form = loss_of_rows(prover)
        row_loss = times(tidy(prover, N * form.weight), form.loss)
        if scope.method == SGD and "n" in row_loss.free:
            raise NotShown("for SGD the loss must be a mean over the rows")
        claims = Claims(prover.setting, row_loss if scope.method == SGD else None)
    finite, failures = [], []
    for kind, divisor in _arguments(prover, scope, form):
        try:
            found = Found(
                objective, scope, symbols, kind(prover, claims, divided(prover, form, divisor))
            )
        except NotShown as failure:
            failures.append(failure)
            continue
        if found.why_not_stable is None:
            return found
        finite.append(found)
    if finite:
        return finite[0]
    raise failures[0]


def _arguments(prover: Prover, scope: Scope, form: Form) -> Iterator[tuple[type[Argument], Term]]:
    divisors = list(dict.fromkeys(penalty.growth for penalty in form.penalties)) or [ONE]
    is_sum, has_intercept = form.root == 1, bool(prover.setting.offsets)
    fitting: dict[type[Argument], bool] = {
        StrongPenalty: is_sum,
        RootOfMean: not is_sum,
        **dict.fromkeys((FreeIntercept, CurvedLoss), is_sum and has_intercept),
        **dict.fromkeys((GrowingPenalty, FadingPenalty), is_sum and len(divisors) > 1),
    }
    for kind in arguments_for(scope):
        if kind not in fitting:
            yield kind, ONE
        elif fitting[kind]:
            yield from ((kind, divisor) for divisor in divisors)


def _require_definedness(prover: Prover, claims: Claims) -> None:
    if goal := claims.well_posed().get("defined"):
        with prover.given_only(goal.givens):
            if not attempt(prover.show, goal.claim):
                raise NotShown(
                    "the objective or the test loss was not shown to be defined everywhere"
                )


def _require_positive_scope(prover: Prover, scope: Scope) -> None:
    for name, value in prover.setting.formulas.items():
        what, text = name.replace("_", " "), scope.formulas[name]
        if name == "steps" and (rational(value) or Fraction(0)).denominator > 1:
            raise InputError(f"The number of steps must be whole, not {text}.")
        with prover.given_only([*prover.setting.ranges, at_most(2, N), at_most(1, T)]):
            if not attempt(prover.show, less(0, value)):
                raise InputError(
                    f"The {what} must be above 0 for every n ≥ 2, and {text} may not be."
                )


# A checked bound, stated in as many of the parameters as the proof allows.

_FOR_A_LOWER_BOUND = 0.4
_MOST_WIDENED_ONE_BY_ONE = 8


class Bound(NamedTuple):
    """What the checker made of a certificate, the certificate, and the search's own excuse."""

    proved: Proved
    certificate: dict[str, Any]
    why_not_stable: str | None


def checked_bound(
    objective: Objective,
    scope: Scope,
    budget: Budget,
    *,
    is_brief: bool = False,
    widens: bool = True,
    with_largest_loss: bool = False,
    repeats: bool | None = None,
) -> Bound:
    """With `is_brief`, only a bound that vanishes will do, and nothing but βₙ is sought.

    `repeats` asks for a lower bound whose lone row stands against a repeated one, or among zeros.
    Raises `NotShown`.
    """
    found = _most_general(objective, scope, budget, is_brief, widens)
    own = read_parameters(objective.params)
    found.prover.budget = budget
    if not is_brief:
        found.add_sensitivity()
    if with_largest_loss:
        found.add_largest_loss()
    if is_kernel_machine(objective) and (fault := fault_of_kernel(scope, found.stated.values())):
        raise NotShown(fault)
    if scope.is_plain and not is_brief and not found.why_not_stable:
        found.prover.budget = budget.part(_FOR_A_LOWER_BOUND) if repeats is None else budget
        found.add_lower_bound(own, repeats)
        found.prover.budget = budget
    certificate = found.certificate(own)
    try:  # The checker's work is not the search's to use up.
        proved = check_bound(objective, scope, certificate, Budget(budget.deadline, budget.scale))
    except Rejected as rejection:
        raise NotShown(f"the checker rejected the proof that was found, as {rejection}") from None
    return Bound(proved, certificate, found.why_not_stable)


def stable_answer(objective: Objective, budget: Budget, scope: Scope | None = None) -> Stability:
    """With βₙ alone. Raises `NotShown`."""
    return brief_answer(*checked_bound(objective, scope or Scope(), budget, is_brief=True))


def _most_general(
    objective: Objective, scope: Scope, budget: Budget, is_brief: bool, widens: bool
) -> Found:
    """A parameter with one value is widened to a range where the proof still goes through."""
    fixed = {
        name: Fraction(text)
        for name, text in objective.params.items()
        if widens and name not in problem_of(objective).ranges and "[" not in text
    }
    positive = {name: ">0" for name, value in fixed.items() if value > 0}
    widest = _widened(objective, positive, scope, budget) if positive else None
    # A fading penalty is the last resort, and too slow to prove again for a mere suggestion.
    final = (arguments_for(scope)[0], *([FadingPenalty] if is_brief else []))
    if widest and not widest.why_not_stable and type(widest.argument) in final:
        return widest
    found = find_bound(objective, scope, budget)
    if is_brief and found.why_not_stable:
        raise NotShown(found.why_not_stable)
    if widest and _is_as_good(widest, found):
        return widest
    if is_brief and isinstance(found.argument, FadingPenalty):
        return found
    for name in list(positive)[:_MOST_WIDENED_ONE_BY_ONE]:
        for text in _ranges(name, fixed[name]):
            wide = _widened(found.objective, {name: text}, scope, budget)
            if wide and _is_as_good(wide, found):
                found = wide
                break
    return found


def _is_as_good(wide: Found, narrow: Found) -> bool:
    is_as_stable = bool(narrow.why_not_stable) or not wide.why_not_stable
    return is_as_stable and wide.argument.name == narrow.argument.name


def _ranges(name: str, value: Fraction) -> Iterator[str]:
    yield ">0"
    if value < 1:
        yield f"0<{name}<1"
    yield from (f">={value}", f"0<{name}<={value}")


def _widened(
    objective: Objective, params: dict[str, str], scope: Scope, budget: Budget
) -> Found | None:
    if budget.is_spent:
        return None
    try:
        wide = objective.replace(params=params)
    except InputError:  # An exponent cannot be a range.
        return None
    with suppress(NotShown):
        return find_bound(wide, scope, budget.part(budget.remaining / budget.scale / 2))
    return None
