"""From what the checker proved to the answer that a report holds."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy

from proofs.stability.answer import STABLE, UNKNOWN, Stability, Symbolic, marked
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.terms import Term
from proofs.stability.checker.numbers import Expression, N, NotShown
from proofs.stability.proved import Proved
from proofs.stability.scope import SGD, Scope
from proofs.stability.sentences import ATOM, PRODUCT, QUOTIENT, SUM, Narrator, Piece, Style
from proofs.stability.symbols import KAPPA, STEPS, B

# A sentence on how a proved bound grows with the number of steps. No verdict rests on it.

UNKNOWN_GROWTH = "With T steps, the bound was not shown to grow as slowly as a power of T."
_BEYOND_LIMITS = (sympy.Max, sympy.Min, sympy.exp, sympy.ceiling)  # sympy's, that is


def vanishes(bound: Expression) -> bool:
    """|bound| ≤ c·g(n) for large n, and g(n) → 0 ⟹ bound → 0."""
    if bound.has(sympy.nan, sympy.zoo, sympy.oo):
        return False
    try:
        return bound == 0 or _limit(majorant(bound)) == 0
    except NotShown:
        return False


def growth(proved: Proved) -> str | None:
    """A fixed number of steps would hide this."""
    stated = proved.checked.stated
    if proved.scope.steps is None:
        return None
    bound = proved.symbols.expression(stated.get(BOUND) or stated["weights remove"])
    formulas = proved.symbols.setting.formulas
    if formulas["steps"].head == "symbol":  # The step size may name the number of steps too.
        bound = bound.xreplace({proved.symbols.expression(formulas["steps"]): STEPS})
    other = sympy.Dummy(positive=True)
    if _grows_as_a_logarithm(bound):
        return "With T steps, the bound grows as a power of log T, so T may be any power of n."
    in_steps, in_rows = degree(bound.xreplace({N: other, STEPS: N})), degree(bound)
    if in_steps is None or in_rows is None:
        return UNKNOWN_GROWTH
    if in_steps == 0:
        return "The bound stays below one limit for any number T of steps, so T may grow freely."
    start = f"With T steps, the bound grows as {sympy.Symbol('T') ** in_steps}."
    limit = N ** (-in_rows / in_steps)
    if in_rows >= 0 or not vanishes(bound.xreplace({STEPS: limit ** sympy.Rational(99, 100)})):
        return f"{start} It was not shown to vanish for a T that grows with n."
    return f"{start} It still vanishes if T grows as any power of n below {limit}."


def _grows_as_a_logarithm(bound: Expression) -> bool:
    """In the steps, while it falls as a power of n."""
    logs = [each for each in bound.atoms(sympy.log) if each.has(STEPS) and not each.has(N)]
    other, logarithm = sympy.Dummy(positive=True), sympy.Dummy(positive=True)
    rest = bound.xreplace(dict.fromkeys(logs, logarithm))
    if not logs or rest.has(STEPS) or not all(e.args[0].is_polynomial(STEPS) for e in logs):
        return False
    return bool(degree(rest.xreplace({N: other, logarithm: N})) and (degree(rest) or 0) < 0)


def is_bounded(number: Expression) -> bool:
    try:
        return bool(_limit(majorant(number)).is_finite)
    except NotShown:
        return False


def degree(number: Expression) -> Expression | None:
    """A d for which the number is O(nᵈ), if its majorant is a sum of powers."""
    try:
        return _highest_power(majorant(number))
    except NotShown:
        return None


def _highest_power(number: Expression) -> Expression | None:
    if number.is_Add or number.is_Mul:
        parts: list[Any] = [_highest_power(each) for each in number.args]
        return None if None in parts else max(parts) if number.is_Add else sum(parts)
    if number.is_Pow and number.exp.is_Rational:
        inner = _highest_power(number.base)
        return None if inner is None else inner * number.exp
    if number == N:
        return sympy.S.One
    if number.func is sympy.Abs and number.args[0].is_Add:  # One term must outgrow the others.
        parts = [_highest_power(abs(each)) for each in number.args[0].args]
        return max(parts) if None not in parts and parts.count(max(parts)) == 1 else None
    return sympy.S.Zero if number.is_positive and not number.has(N) else None


def _limit(number: Expression) -> Expression:
    """Of an expression in n alone."""
    power = _highest_power(number)
    if power is None:
        return sympy.limit(number, N, sympy.oo)
    return sympy.oo if power > 0 else sympy.S.One if power == 0 else sympy.S.Zero


def majorant(number: Expression) -> Expression:
    """An expression in n alone, some multiple of which exceeds the number's size for large n."""
    if not number.has(N):
        return sympy.S.One
    if number.free_symbols == {N} and not number.has(*_BEYOND_LIMITS):
        return number if number.is_nonnegative else sympy.Abs(number)
    if number.is_Add:  # Terms with one factor stay together, since √n − √(n − 1) is small.
        return sympy.Add(*map(majorant, _by_factor(number)))
    if number.is_Mul or number.func in (sympy.Max, sympy.Abs):
        return (sympy.Mul if number.is_Mul else sympy.Add)(*map(majorant, number.args))
    if number.is_Pow and number.exp.is_Rational:
        if number.exp < 0 and number.base.func is sympy.Min:  # It is one of them.
            return sympy.Add(*(majorant(each**number.exp) for each in number.base.args))
        return (majorant if number.exp > 0 else _minorant)(number.base) ** number.exp
    return _majorant_of_function(number)


def _majorant_of_function(number: Expression) -> Expression:
    if number.func is sympy.ceiling:
        return majorant(number.args[0]) + 1
    if number.func is sympy.Min and all(each.is_nonnegative for each in number.args):
        if vanishing := [each for each in number.args if vanishes(each)]:
            return majorant(vanishing[0])
        return sympy.S.One if any(map(is_bounded, number.args)) else majorant(number.args[0])
    if number.func is sympy.exp and is_bounded(*number.args):
        return sympy.S.One
    if number.func is sympy.log and (number.args[0] - 1).is_nonnegative:
        return majorant(number.args[0])
    raise NotShown("the bound was not shown to vanish with n")


def _by_factor(total: Expression) -> list[Expression]:
    """Its terms, but those that are one factor times a function of n alone as one such function."""
    alike, others = defaultdict[Expression, Expression](int), []
    for term in total.args:
        factor, rest = term.as_coeff_Mul()[1].as_independent(N, as_Add=False)
        if rest.free_symbols == {N} and not rest.has(*_BEYOND_LIMITS):
            alike[factor] += term.as_coeff_Mul()[0] * rest
        else:
            others.append(term)
    return [*alike.values(), *others]


def _minorant(number: Expression) -> Expression:
    """Of a sum with one positive term that outgrows the others: that term's factor in n."""
    for term in sympy.Add.make_args(number):
        factor, growth = term.as_independent(N, as_Add=False)
        is_plain = factor.is_positive and growth.free_symbols == {N} and growth.is_positive
        if is_plain and (term == number or vanishes(majorant(number - term) / growth)):
            return growth
    raise NotShown("a divisor was not shown to stay away from 0 as n grows")


# From what the checker proved to the answer that a report holds.

_FUNCTIONS = ("exp", "log", "sign", "softplus", "entr", "log_ndtr", "inverse_mills", "descending")
_PLAIN = {
    **{name: f"{name}({{}})" for name in _FUNCTIONS},
    **{"sub": "-", "mul": "·", "square": "{}²", "pow": "{}^({})", "sqrt": "√({})", "abs": "|{}|"},
    **{"maximum": "max({}, {})", "minimum": "min({}, {})", "huber": "huber({}, {})"},
    **{"where": "where({}, {}, {})", "ceil": "ceil({})", "following": "next({})"},
    **{"sum": "Σ_j {}", "total": "Σ_{} {}", "largest": "max_j {}", "rows": "rows({})"},
    **{"less": "{} < {}", "at_most": "{} ≤ {}", "equal": "{} = {}", "not": "not {}"},
    **{"and": "{} and {}", "indexed": "{}[{}]", "position": "j", "norm": "‖{}‖", "prime": "′"},
    **{"u": "u", "fit": "w", "refit": "w′", "best": "w*", "rebest": "w*′", "origin": "0"},
    **{
        "minus": "{} - {}",
        "uniform": "start",
        "data": "rows",
        "other": "others",
        "p": "p",
        "weights": "‖{}[1:]‖",
    },
}


def sentences_of(proved: Proved) -> tuple[str, ...]:
    """Each constant is marked, so that a terminal can write it as a person would."""
    symbols, taken = proved.symbols, proved.symbols.by_name.keys() | proved.objective.params.keys()

    def constant(term: Term) -> Piece:
        value = symbols.stated(symbols.expression(proved.checked.claims.with_steps(term)))
        return str(value) if value.is_Integer else marked(str(value)), rank_of(value)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    forms = _PLAIN | {name: free(name) for name in "up"}
    return tuple(
        Narrator(
            proved.checked, Style(forms, constant, str), str, [free("F"), free("N")]
        ).in_a_report()
    )


def rank_of(value: sympy.Expr) -> int:
    if value.is_Add or value.could_extract_minus_sign():
        return SUM
    if value.as_numer_denom()[1] != 1:
        return QUOTIENT
    return PRODUCT if value.is_Mul or value.is_Pow else ATOM


def brief_answer(proved: Proved, certificate: Mapping[str, Any], why_not: str | None) -> Stability:
    """`stable`, or else `unknown` with the step that failed."""

    def stated(number: Any) -> Symbolic:
        return Symbolic.of(proved.symbols.stated(number))

    answer = Stability(
        UNKNOWN,
        why_not or "",
        limits=(stated(KAPPA), stated(B)),
        origins={spelling: name for name, spelling in proved.symbols.respelled.items()},
        certificate=certificate,
        assumed_rules=tuple(proved.assumed_rules),
        scope=proved.scope,
        growth=growth(proved),
    )
    if not proved.is_stable:
        return answer
    return replace(
        answer,
        status=STABLE,
        reason=" ".join([_reason(proved.scope), *proved.symbols.notes]),
        assumes=tuple(proved.assumptions(BOUND)),
        beta=stated(proved.beta),
    )


def answer_from(proved: Proved, certificate: Mapping[str, Any], why_not: str | None) -> Stability:
    """With the proof's main steps, the sensitivity, any lower bound, and the queries to export."""
    return replace(
        brief_answer(proved, certificate, why_not),
        sentences=sentences_of(proved) if proved.is_stable else (),
        sensitivity=proved.sensitivity_json(),
        lower=proved.lower_json(),
        obligations=tuple(dict.fromkeys(proved.checked.queries.obligations)),
    )


def _reason(scope: Scope) -> str:
    limit = "at most the bound in expectation" if scope.method == SGD else "at most the bound"
    start = f"Removing one of n rows changes the loss at any test point by {limit}, which "
    if scope.is_plain:
        return f"{start}tends to 0. It holds for every n ≥ 2, every m and every pair of optima."
    return f"{start}tends to 0. It holds for every n ≥ 2 and m that meet the conditions below."
