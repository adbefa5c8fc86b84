"""Builds a derivation step by step. It keeps what may be assumed, and fills in a rule's blanks."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from orders.support.budget import Budget
from proofs.stability.checker.bounds.arithmetic import Polynomial, signs_in
from proofs.stability.checker.bounds.certificate import ARITHMETIC, Z3
from proofs.stability.checker.bounds.derivation import ASSUMPTION, Step, derive, filled
from proofs.stability.checker.bounds.setting import J, R, Setting
from proofs.stability.checker.bounds.table import Pattern, Rule, is_blank, rules
from proofs.stability.checker.bounds.terms import Operand, Rejected, Term, make, of_sort
from proofs.stability.checker.numbers import NotShown

# Terms in floating point, at arbitrary values. This suggests facts, and proves none.

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "neg": np.negative},
    **{"abs": np.abs, "sign": np.sign, "exp": np.exp, "log": np.log, "ceil": np.ceil},
    **{"maximum": np.maximum, "minimum": np.minimum, "where": np.where, "pow": np.power},
    **{"less": np.less, "at_most": np.less_equal, "equal": np.equal, "true": lambda: True},
    **{"and": np.logical_and, "or": np.logical_or, "not": np.logical_not},
    "sqrt": lambda a: np.sqrt(np.maximum(a, 0)),
    "power": lambda a, e: np.power(np.maximum(a, 0), e),
    "softplus": lambda a: np.logaddexp(0, a),
    "huber": lambda a, d: np.where(np.abs(a) <= d, a * a, 2 * d * np.abs(a) - d * d),
    "entr": lambda a: -a * np.log(np.abs(a)),
    # Stand-ins of the same shape
    "log_ndtr": lambda a: -(np.logaddexp(0, -a) ** 2),
    "inverse_mills": lambda a: np.logaddexp(0, -a),
}
_TURNS = np.arange(3.0)


def evaluate(term: Term, other: Callable[[Term], Any], known: dict[Term, Any] | None = None) -> Any:
    """`other` gives the value of each part that is no function of numbers."""
    known = {} if known is None else known

    def visit(each: Term) -> Any:
        if each not in known:
            if each.head in ("number", "index"):
                known[each] = np.float64(each.value if each.value < 10**308 else math.inf)
            elif each.head in _FUNCTIONS:
                known[each] = _FUNCTIONS[each.head](*map(visit, each.arguments))
            else:
                known[each] = other(each)
        return known[each]

    with np.errstate(all="ignore"):
        return visit(term)


class Sampler:
    """Each parameter has an unremarkable value in its range."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self._known: dict[Term, Any] = {}
        self.fixed = cache(self._fixed)

    def _fixed(self, term: Term) -> float:
        share = 0.55 + term.digest % 997 / 4000
        if term.head not in ("symbol", "vector"):
            return {"n": 37.0, "m": 3.0}.get(term.head, 1 + share)
        name, _, end = term.value.partition("[")
        if (allowed := self.setting.problem.ranges.get(name)) is None:
            return 1 + share
        share = {"min]": 0.3, "max]": 0.9}.get(end, share)
        low, high = allowed.low, allowed.high
        if low is None:
            return share if high is None else float(high) - share
        return float(low) + share * (2 if high is None else float(high - low))

    def fingerprint(self, term: Term) -> np.ndarray:
        """Equal terms have equal ones. A sum counts as a multiple of its entry."""
        return evaluate(term, self._arbitrary, self._known) + 0 * _TURNS

    def _arbitrary(self, term: Term) -> Any:
        if term.head in ("symbol", "n", "m", "steps", "t"):
            return self.fixed(term) * (1 + _TURNS / 100)
        if term.head in ("sum", "total", "largest", "following", "descending"):
            (body,) = (each for each in term.arguments if each.sort == "real")
            return self.fingerprint(body) * (1 + len(term.head) / 7.3)
        signs = (1, 1, 1) if term.head in ("norm", "rows", "position", "entry") else (1, -1, 1)
        return np.abs(np.sin(term.digest % 9973 * (1 + _TURNS)) + 1.1) * signs

    def ratio(self, left: Term, right: Term) -> float | None:
        """If one seems to be a fixed multiple of the other."""
        a, b = self.fingerprint(left), self.fingerprint(right)
        is_usable = np.isfinite(a) & np.isfinite(b) & ((abs(a) > 1e-200) | (abs(b) > 1e-200))
        with np.errstate(all="ignore"):
            ratios = a[is_usable] / b[is_usable]
        if not len(ratios) or not np.isfinite(ratios).all():
            return None if len(ratios) else 1.0
        return float(ratios[0]) if np.ptp(ratios) <= 1e-7 * abs(ratios[0]) else None

    def may_be_equal(self, left: Term, right: Term) -> bool:
        a, b = self.fingerprint(left), self.fingerprint(right)
        with np.errstate(all="ignore"):
            return not (abs(a - b) > 1e-7 * (1 + abs(a) + abs(b))).any()

    def number(self, term: Term, values: Mapping[Term, Any] | None = None) -> Any:
        """With the fixed values, but for those given."""
        return evaluate(term, self.fixed, dict(values or {}))


# Builds a derivation step by step. It keeps what may be assumed, and fills in a rule's blanks.

Premise = Step | Callable[[], Step] | None
_UNCHECKED = dict.fromkeys((ARITHMETIC, Z3), lambda *_: None)  # The checker has its turn later.
_FEE_A_STEP = 1e-4  # in units of the budget
_CIRCULAR = NotShown("a step would rest on itself")
Result = TypeVar("Result")
More = ParamSpec("More")


class Context:
    """The hypotheses in force, and facts that rest on no others."""

    def __init__(self, hypotheses: frozenset[Term], facts: tuple[Step, ...]) -> None:
        self.hypotheses, self.facts = hypotheses, facts
        self.inner: dict[Hashable, Context] = {}
        self.answers: dict[Hashable, Any] = {}

    @cached_property
    def known(self) -> dict[Term, Step]:
        return {each.claim: each for each in reversed(self.facts)}

    @cached_property
    def signs(self) -> dict[tuple[Term, str], Step]:
        return {key: each for each in reversed(self.facts) for key in signs_in(each.claim)}


class Prover:
    """`decide` proves a claim of plain logic and arithmetic, or raises `NotShown`.

    `relate` finds equations between atoms that are not written alike.
    """

    def __init__(
        self,
        setting: Setting,
        budget: Budget,
        decide: Callable[["Prover", Term], Step],
        relate: Callable[["Prover", Polynomial, Sequence[Step]], list[Step]],
    ) -> None:
        self.relate = relate
        self.setting, self.budget, self._decide = setting, budget, decide
        self.sampler, self.context = Sampler(setting), Context(frozenset(), ())
        self._outermost = self.context
        self._steps: dict[Term, list[Step]] = {}
        self._consequences: dict[Step, list[Step]] = {}
        self.results: dict[Hashable, list[Any]] = {}

    def show(self, claim: Term) -> Step:
        return self.recall(claim) or self._decide(self, claim)

    def recall(self, claim: Term) -> Step | None:
        return next((each for each in self._steps.get(claim, ()) if self.holds(each)), None)

    def holds(self, step: Step) -> bool:
        return step.hypotheses <= self.context.hypotheses

    def _step(self, name: str, blanks: dict[str, Term], premises: Sequence[Step]) -> Step:
        self.budget.spend(_FEE_A_STEP)
        if self.budget.is_spent:
            raise NotShown("the search for a derivation was cut short")
        step = derive(name, blanks, premises, _UNCHECKED)
        listed = self._steps.setdefault(step.claim, [])
        if earlier := next((e for e in listed if e.hypotheses <= step.hypotheses), None):
            return earlier
        listed.append(step)
        return step

    def leaf(self, name: str, facts: Iterable[Step], **blanks: Term) -> Step:
        return self._step(name, blanks, list(dict.fromkeys(facts)))

    def by(self, name: str, *given: Premise, goal: Term | None = None, **blanks: Operand) -> Step:
        """In its own context, a premise that is left out is shown, and a function is called.

        Blanks that are not given are read off the goal and the premises.
        """
        rule = rules()[name]
        values = {key: of_sort(value, rule.blanks[key].sort) for key, value in blanks.items()}
        steps = [*given, *[None] * (len(rule.premises) - len(given))]
        if goal is not None:
            _match(rule, rule.conclusion, goal, values)
        for premise, step in zip(rule.premises, steps, strict=True):
            if isinstance(step, Step):
                _match(rule, premise.claim, step.claim, values)
        try:
            found = [self._premise(rule, k, step, values) for k, step in enumerate(steps)]
            return self._step(name, values, found)
        except Rejected as fault:
            raise NotShown(f"the rule {name} does not apply, as {fault}") from None

    def _premise(self, rule: Rule, place: int, given: Premise, values: dict[str, Term]) -> Step:
        if isinstance(given, Step):
            return given
        variables, hypotheses, claim = rule.premises[place]
        with self.fixing(variables, *(filled(rule, each, values) for each in hypotheses)):
            step = given() if given else self.show(filled(rule, claim, values))
        _match(rule, claim, step.claim, values)
        return step

    @contextmanager
    def _within(self, key: Hashable, build: Callable[[], Context]) -> Iterator[None]:
        outer = self.context
        if key not in outer.inner:
            outer.inner[key] = build()
        self.context = outer.inner[key]
        try:
            yield
        finally:
            self.context = outer

    def fixing(self, variables: Sequence[str], *hypotheses: Term) -> Any:
        """For any values of the variables that meet the hypotheses, and no earlier ones."""

        def build() -> Context:
            kept = frozenset(h for h in self.context.hypotheses if h.free.isdisjoint(variables))
            new = [each for each in hypotheses if each.head != "true"]
            if kept | {*new} == self.context.hypotheses:
                return self.context
            facts = (each for each in self.context.facts if each.hypotheses <= kept)
            assumed = (self.leaf(ASSUMPTION, (), claim=each) for each in new)
            return Context(kept | {*new}, (*facts, *self._spelled_out(assumed)))

        return self._within((tuple(variables), hypotheses), build)

    def supposing(self, *hypotheses: Term) -> Any:
        return self.fixing((), *hypotheses)

    def for_any_row(self) -> Any:
        return self.fixing(["r"], self.setting.allowed)

    @contextmanager
    def given_only(self, givens: Iterable[Term]) -> Iterator[None]:
        outer, self.context = self.context, self._outermost
        try:
            with self.supposing(*givens):
                yield
        finally:
            self.context = outer

    def knowing(self, *steps: Step) -> Any:
        def build() -> Context:
            facts = (*self._spelled_out(steps), *self.context.facts)
            return Context(self.context.hypotheses, facts)

        return self._within(steps, build)

    def _spelled_out(self, steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            if step not in self._consequences:
                self._consequences[step] = [step, *self._spelled_out(self._parts(step))]
            yield from self._consequences[step]

    def _parts(self, step: Step) -> list[Step]:
        match step.claim.head, [each.head for each in step.claim.arguments]:
            case "and", _:
                return [self.by("first", step), self.by("second", step)]
            case "each", _:
                return [self.by("at_feature", step, i=J)]
            case "at_most", ["abs", _]:
                return [self.by("between_size", step)]
            case "not", ["less" | "at_most" as relation]:
                return [self.by(f"not_{relation}", step)]
        return []

    def rows_of(self, data: Term) -> Step:
        """What every row of the data meets."""
        for each in self.context.facts:
            if each.claim.head == "every" and each.claim.arguments[0] is data:
                return each
        if data.head == "batch":
            return self.by("every_row", S=data)
        raise NotShown("nothing is known of the rows")

    def count_of(self, data: Term) -> Step:
        """The equation for the number of rows."""
        count = make("rows", data)
        return next(each for each in self.context.facts if each.claim.arguments[:1] == (count,))

    def inside(self, binder: Term) -> Any:
        """The context of the entry of a sum, a maximum or the like."""
        if binder.head != "total":
            return self.fixing([J.head])
        return self.fixing([R.head], self.rows_of(binder.arguments[0]).claim.arguments[1])


def _match(rule: Rule, pattern: Pattern, term: Term, values: dict[str, Term]) -> None:
    if is_blank(pattern):
        head = str(pattern.head)
        if tuple(each.head for each in pattern.arguments) == rule.blanks[head].parameters:
            values.setdefault(head, term)
    elif pattern.head == term.head:
        for inner, part in zip(pattern.arguments, term.arguments, strict=True):
            _match(rule, inner, part, values)


def remembered(
    search: Callable[Concatenate[Prover, More], Result],
) -> Callable[Concatenate[Prover, More], Result]:
    """Its answer, or its failure, within one context. A search that needs itself fails."""

    @wraps(search)
    def recalled(prover: Prover, /, *arguments: More.args, **options: More.kwargs) -> Result:
        answers, key = prover.context.answers, (search, arguments, tuple(options.items()))
        if key not in answers:
            answers[key] = _CIRCULAR
            try:
                answers[key] = search(prover, *arguments, **options)
            except NotShown as failure:
                answers[key] = NotShown(*failure.args)
        if isinstance(answers[key], NotShown):
            raise NotShown(*answers[key].args)
        return answers[key]

    return recalled


def lemma(
    search: Callable[Concatenate[Prover, More], Step],
) -> Callable[Concatenate[Prover, More], Step]:
    """For a search whose step serves in any context in which it holds."""
    within_context = remembered(search)

    @wraps(search)
    def recalled(prover: Prover, /, *arguments: More.args, **options: More.kwargs) -> Step:
        found = prover.results.setdefault((search, arguments, tuple(options.items())), [])
        if (step := next(filter(prover.holds, found), None)) is None:
            found.append(step := within_context(prover, *arguments, **options))
        return step

    return recalled


def kept(method: Callable[..., Result]) -> Callable[..., Result]:
    """For a method of something with a prover. Its result serves wherever all its steps hold."""

    @wraps(method)
    def recalled(self: Any, *arguments: Hashable) -> Result:
        found = self.prover.results.setdefault((method, self, arguments), [])
        for result in found:
            if all(map(self.prover.holds, _steps_in(result))):
                return result
        found.append(result := method(self, *arguments))
        return result

    return recalled


def _steps_in(result: object) -> Iterator[Step]:
    if isinstance(result, Step):
        yield result
    for each in result if isinstance(result, tuple | list) else ():
        yield from _steps_in(each)


def attempt(search: Callable[..., Result], *arguments: Any, **options: Any) -> Result | None:
    try:
        return search(*arguments, **options)
    except NotShown:
        return None


def first_of(searches: Iterable[Callable[[], Result]], failure: str) -> Result:
    for search in searches:
        if (found := attempt(search)) is not None:
            return found
    raise NotShown(failure)


def left_of(step: Step) -> Term:
    return step.claim.arguments[0]


def right_of(step: Step) -> Term:
    """The last argument: the bound of an inequality, or the function that a judgement is about."""
    return step.claim.arguments[-1]
