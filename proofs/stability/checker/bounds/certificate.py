"""From a certificate to the bounds that it proves. This is the only way to a `stable`."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Annotated, Any, Final, Literal, NamedTuple, TypeVar

import msgspec

from orders.formula.parameters import Parameter
from orders.support.budget import Budget
from orders.support.rationals import rational
from proofs.stability.checker.bounds import arithmetic
from proofs.stability.checker.bounds.claims import (
    BOUND,
    CHANGES,
    LARGEST_LOSS,
    LOWER,
    MEASURES,
    ROLES,
    Change,
    Claims,
    Goal,
)
from proofs.stability.checker.bounds.derivation import Step, derive
from proofs.stability.checker.bounds.queries import Queries
from proofs.stability.checker.bounds.setting import TRUE, M, N, Setting
from proofs.stability.checker.bounds.terms import (
    LEAVES,
    Rejected,
    Term,
    Undecided,
    leaf,
    make,
    subterms,
)
from proofs.stability.scope import SGD, Scope

# A term as one line in Python's syntax, which is how a certificate shows what it is about.

_LONGEST = 1_000_000
# Each operator's sign, how tightly it binds, and how tightly its two sides must.
_INFIX = {
    "or": (" or ", 1, 2, 1),
    "and": (" and ", 2, 3, 2),
    **{"less": (" < ", 4, 5, 5), "at_most": (" <= ", 4, 5, 5), "equal": (" == ", 4, 5, 5)},
    **{"add": (" + ", 5, 5, 6), "sub": (" - ", 5, 5, 6)},
    **{"mul": ("*", 6, 6, 7), "div": ("/", 6, 6, 7), "pow": ("**", 8, 9, 9)},
}
_PREFIX = {"not": ("not ", 3), "neg": ("-", 7)}


@lru_cache(4096)
def text(term: Term, level: int = 0) -> str:
    """A symbol is in quotes, so that no name of the user's can be taken for one of ours."""
    own, parts = 9, term.arguments
    if not parts:
        return term.head if term.value is None else repr(term.value)
    if term.head in _INFIX:
        sign, own, left, right = _INFIX[term.head]
        line = f"{text(parts[0], left)}{sign}{text(parts[1], right)}"
    elif term.head in _PREFIX:
        sign, own = _PREFIX[term.head]
        line = sign + text(parts[0], own + 1)
    else:
        line = f"{term.head}({', '.join(map(text, parts))})"
    if len(line) > _LONGEST:
        raise Undecided("a term is too long to write down")
    return line if own >= level else f"({line})"


# From a certificate to the bounds that it proves. This is the only way to a `stable`.

VERSION: Final = 2
ARITHMETIC, Z3 = "arithmetic", "z3"
VANISHES, ROW_LOSS, SENSITIVITY, VALUE = "vanishes", "loss of a row", "sensitivity", "value"
_EFFORT = 4.0  # more than the search had, so that what it proved is proved again
_OF_A_CONSTANT = {
    *("number", "index", "symbol", "n", "m", "steps", "add", "sub", "mul", "div", "neg", "pow"),
    *("power", "sqrt", "abs", "exp", "log", "ceil", "maximum", "minimum", "less", "at_most"),
}
Place = Annotated[int, msgspec.Meta(ge=0)]


class SavedStep(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """`with` has the place of a term for each blank, and `from` the numbers of earlier steps."""

    step: int
    rule: str
    blanks: dict[str, Place] = msgspec.field(name="with", default_factory=dict)
    premises: list[int] = msgspec.field(name="from", default_factory=list)


class Conditions(msgspec.Struct, forbid_unknown_fields=True):
    """Inequalities that a bound assumes, and values at which they hold from that n on."""

    assumed: Annotated[list[Place], msgspec.Meta(min_length=1, max_length=20)]
    example: dict[str, str]


class Derivation(msgspec.Struct, forbid_unknown_fields=True):
    """A term is a head and the places of its arguments, or a kind of leaf and its value."""

    terms: Annotated[
        list[Annotated[str, msgspec.Meta(max_length=20_000)]], msgspec.Meta(max_length=500_000)
    ]
    steps: Annotated[list[SavedStep], msgspec.Meta(max_length=100_000)]
    goals: dict[str, int]
    stated: dict[str, Place]


class Certificate(Derivation, forbid_unknown_fields=True):
    """`stated` has the bounds, and `goals` the step that shows each thing that must be shown."""

    version: Literal[2]
    rests_on: list[str]
    params: dict[str, str]
    formula: dict[str, str]
    conditions: dict[str, Conditions]


Saved = TypeVar("Saved", bound=Derivation)


class Checked(NamedTuple):
    """`shown` has each goal with the step that meets it."""

    claims: Claims
    stated: Mapping[str, Term]
    conditions: Mapping[str, list[Term]]
    shown: Mapping[str, tuple[Goal, Step]]
    steps: list[Step]
    queries: Queries


def formula_of(setting: Setting) -> dict[str, str]:
    terms = {"minimise": setting.objective, "subject to": setting.feasible, "loss": setting.loss}
    return {name: text(term) for name, term in {**terms, **setting.formulas}.items()}


def read(saved: Any, kind: type[Saved]) -> Saved:
    try:
        return msgspec.convert(saved, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Rejected(f"its certificate is malformed: {error}") from None


def check(
    setting: Setting, scope: Scope, own: Mapping[str, Parameter], saved: Certificate, budget: Budget
) -> Checked:
    """`own` has the user's parameters, which the setting's ranges may widen. Raises `Rejected`."""
    if saved.formula != formula_of(setting):
        raise Rejected("it is about another formula")
    terms = read_terms(setting, saved)
    stated = {name: _at(terms, place) for name, place in saved.stated.items()}
    conditions = {k: [_at(terms, each) for each in v.assumed] for k, v in saved.conditions.items()}
    claims = Claims(setting, stated.pop(ROW_LOSS, None))
    if (claims.row_loss is not None) != (scope.method == SGD):
        raise Rejected("it is about another method")
    _require_constants(setting, stated, conditions)
    goals = goals_of(claims, scope.rows, stated, conditions, VANISHES in saved.goals)
    for name, each in saved.conditions.items():
        example = _example(setting, own, each.example)
        goals[f"example for the {name}"] = claims.can_be_met(conditions[name], example)
    if saved.rests_on != rests_on(saved):
        raise Rejected("it does not say what it rests on")
    queries = Queries(budget, _EFFORT)
    steps, shown = replay(terms, saved, goals, queries)
    return Checked(claims, stated, conditions, shown, steps, queries)


def rests_on(saved: Derivation) -> list[str]:
    uses_z3 = any(each.rule == Z3 for each in saved.steps)
    return ["the table of rules", "exact arithmetic", *([Z3] if uses_z3 else [])]


def goals_of(
    claims: Claims,
    rows: int,
    stated: Mapping[str, Term],
    conditions: Mapping[str, list[Term]],
    is_stable: bool,
) -> dict[str, Goal]:
    """One for each bound that is stated, and those without which a bound would mean nothing."""
    found, left = claims.well_posed(), dict(stated)
    single, several = (conditions.get(name, []) for name in (BOUND, SENSITIVITY))
    changes = {Change(1, 0): single} if BOUND in left else {}
    if bound := left.pop(BOUND, None):
        found[BOUND] = claims.moves("loss", Change(1, 0), bound, single)
        found |= {VANISHES: claims.vanishes(bound)} if is_stable else {}
    for measure, name in product(MEASURES, CHANGES):
        if bound := left.pop(f"{measure} {name}", None):
            found[f"{measure} {name}"] = claims.moves(
                measure, Change.of(name, rows), bound, several
            )
            changes.setdefault(Change.of(name, rows), several)
    if bound := left.pop(LARGEST_LOSS, None):
        found[LARGEST_LOSS] = claims.largest_loss(bound, rows, several)
    names = [f"{role} {part}" for role in ROLES for part in "xy"]
    if LOWER in left and left.keys() >= {*names}:
        values = [left.pop(name) for name in names]
        pairs = list(zip(values[::2], values[1::2], strict=True))
        found[LOWER] = claims.lower(left.pop(LOWER), pairs, conditions.get(LOWER, []))
    if left or not changes:
        raise Rejected("it states no bound, or something that is no bound")
    found |= _existence(claims, changes)
    return found | dict(_values(claims, rows, stated, conditions))


def _values(
    claims: Claims, rows: int, stated: Mapping[str, Term], conditions: Mapping[str, list[Term]]
) -> Iterator[tuple[str, Goal]]:
    """Each bound, and each condition that is printed with it, is defined."""
    groups: dict[str, list[Term]] = {}
    for name, bound in stated.items():
        groups.setdefault(name if name in (BOUND, LOWER) else SENSITIVITY, []).append(bound)
    for name, bounds in groups.items():
        changed = rows if name == SENSITIVITY else 1
        goal = claims.have_values(changed, conditions.get(name, []), bounds)
        if goal.claim is not TRUE:
            yield f"{VALUE} of the {name}", goal


def _existence(claims: Claims, changes: Mapping[Change, list[Term]]) -> Iterator[tuple[str, Goal]]:
    if claims.is_stopped:
        return
    yield "optimum", claims.attained(None, next(iter(changes.values())))
    for change, conditions in changes.items() if "min_eigenvalue" in claims.formulas else ():
        name = f"optimum without {change.removed} rows and with {change.added}"
        yield name, claims.attained(change, conditions)


def _require_constants(
    setting: Setting, stated: Mapping[str, Term], conditions: Mapping[str, list[Term]]
) -> None:
    """A bound is a formula in n, m and the parameters. Only a floor or steps bring conditions."""
    assumed = [each for listed in conditions.values() for each in listed]
    parts = list(subterms(*stated.values(), *assumed))
    heads = {each.head for each in parts}
    exponents = (each.arguments[1] for each in parts if each.head == "power")
    if not all((arithmetic.rational(each) or 0) > 0 for each in exponents):
        raise Rejected("one of its bounds or conditions has an exponent that is no positive number")
    if not heads <= _OF_A_CONSTANT or any(each.sort != "real" for each in stated.values()):
        raise Rejected("one of its bounds or conditions is no formula in n, m and the parameters")
    if any(each.sort != "truth" or "steps" in each.free for each in assumed):
        raise Rejected("one of its conditions is no inequality between constants")
    if "steps" in heads and "steps" not in setting.formulas:
        raise Rejected("it speaks of steps, and the algorithm takes none")
    may_assume = setting.formulas.keys() & {"steps", "min_eigenvalue"}
    if not conditions.keys() <= ({BOUND, SENSITIVITY} if may_assume else {LOWER} & stated.keys()):
        raise Rejected("it has a condition that its verdict may not have")


def _example(
    setting: Setting, own: Mapping[str, Parameter], saved: Mapping[str, str]
) -> dict[Term, Fraction]:
    symbols = {N: "n", M: "m"} | {each: each.value for each in _symbols(setting)}
    values = {term: rational(saved[name]) for term, name in symbols.items() if name in saved}
    for term, value in values.items():
        allowed = own.get(term.value.partition("[")[0]) if term.head == "symbol" else None
        is_count = term.head == "symbol" or (value.denominator == 1 and value >= 1 + (term is N))
        if not is_count or not (value in allowed if allowed else value > 0):
            raise Rejected(f"its example has a value of {symbols[term]} that is not allowed")
    if len(values) != len(symbols) or len(saved) != len(symbols):
        raise Rejected("its example does not have one value for each symbol")
    return values


def _symbols(setting: Setting) -> list[Term]:
    return [each for each in subterms(*setting.ranges) if each.head == "symbol"]


def _at(listed: list[Term], place: int) -> Term:
    if not 0 <= place < len(listed):
        raise Rejected("it refers to a term that does not come earlier")
    return listed[place]


def read_terms(setting: Setting, saved: Derivation) -> list[Term]:
    """Only the setting's own symbols, weights and labels may be named."""
    own = (setting.weights, setting.offsets, setting.features, setting.labels)
    counts = dict(zip(("weight", "offset", "x", "y"), map(len, own), strict=True))
    counts["with_offset"], named = counts["offset"], {*subterms(*setting.ranges)}
    terms: list[Term] = []
    for line in saved.terms:
        head, _, rest = line.partition(" ")
        if head in ("symbol", "vector"):
            term = leaf(head, rest)
        elif all(word.isascii() and word.isdigit() and len(word) < 4000 for word in rest.split()):
            numbers = list(map(int, rest.split()))
            is_leaf = head in LEAVES and len(numbers) == 1
            term = (
                leaf(head, *numbers) if is_leaf else make(head, *(_at(terms, k) for k in numbers))
            )
        else:
            raise Rejected(f"its term {len(terms)} cannot be read")
        is_beyond = term.head in counts and term.arguments[0].value >= counts[term.head]
        if is_beyond or (head in ("symbol", "vector") and term not in named):
            raise Rejected(f"its term {len(terms)} names something that the objective lacks")
        terms.append(term)
    if len({*terms}) < len(terms):
        raise Rejected("it lists a term twice")
    return terms


def replay(
    terms: list[Term], saved: Derivation, goals: Mapping[str, Goal], queries: Queries
) -> tuple[list[Step], dict[str, tuple[Goal, Step]]]:
    """Every step follows from earlier ones and is used, and every goal is met from its givens."""
    if saved.goals.keys() != goals.keys():
        raise Rejected(
            f"it lacks a goal, or has a stray one: {min(saved.goals.keys() ^ goals.keys())}"
        )
    cited = {*saved.goals.values(), *(k for each in saved.steps for k in each.premises)}
    if sorted(cited) != sorted(each.step for each in saved.steps):
        raise Rejected("its certificate lacks a step, or has one that the proof does not use")
    steps: dict[int, Step] = {}
    for each in saved.steps:
        queries.budget.deadline.check()
        try:
            if not steps.keys() >= {*each.premises}:
                raise Rejected("it cites a later step")
            blanks = {name: _at(terms, place) for name, place in each.blanks.items()}
            premises = [steps[k] for k in each.premises]
            leaves = {ARITHMETIC: arithmetic.check, Z3: queries}
            steps[each.step] = derive(each.rule, blanks, premises, leaves)  # type: ignore[arg-type]
        except Rejected as fault:
            raise type(fault)(f"in its step {each.step}, by {each.rule[:40]}, {fault}") from None
    shown = {name: (goal, steps[saved.goals[name]]) for name, goal in goals.items()}
    for name, (goal, step) in shown.items():
        if step.claim is not goal.claim or not step.hypotheses <= {*goal.givens}:
            raise Rejected(f"its steps do not show the goal {name!r} from what may be assumed")
    return list(steps.values()), shown
