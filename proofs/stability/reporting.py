"""From what the checker proved to the answer that a report holds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy

from proofs.stability.answer import STABLE, UNKNOWN, Stability, Symbolic, marked
from proofs.stability.checker.bounds.claims import BOUND
from proofs.stability.checker.bounds.terms import Term
from proofs.stability.growth import growth
from proofs.stability.proved import Proved
from proofs.stability.scope import SGD, Scope
from proofs.stability.sentences import Narrator
from proofs.stability.symbols import KAPPA, B
from proofs.stability.typesetting import ATOM, PRODUCT, QUOTIENT, SUM, Piece, Style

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
