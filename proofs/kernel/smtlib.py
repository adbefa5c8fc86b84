"""Terms as standard SMT-LIB 2 text."""

import re
from collections.abc import Sequence
from fractions import Fraction

from proofs.kernel.terms import BOOL, INT, REAL, Sort, Symbol, Term, subterms

_BUILT_IN = {BOOL: "Bool", INT: "Int", REAL: "Real"}


def script(assertions: Sequence[Term], for_all: Sequence[Term] = ()) -> str:
    """Ask whether the assertions can hold for some values, and `for_all` for all values.

    The kernel's own steps never use `for_all`: they are free of quantifiers.
    """
    terms = subterms([*assertions, *for_all])
    symbols = list(dict.fromkeys(each.head for each in terms if type(each.head) is Symbol))
    sorts = list(dict.fromkeys(each.sort for each in terms))
    new_sorts = [sort for sort in sorts if sort not in _BUILT_IN]
    names = _names([*new_sorts, *symbols])
    texts: dict[Term, str] = {}
    for each in terms:
        head = names[each.head] if type(each.head) is Symbol else _built_in(each.head)
        arguments = " ".join(texts[argument] for argument in each.arguments)
        texts[each] = f"({head} {arguments})" if arguments else head

    is_algebra = set(sorts) <= {BOOL, REAL} and not any(symbol.domain for symbol in symbols)
    lines = [f"(set-logic {'QF_NRA' if is_algebra and not for_all else 'ALL'})"]
    lines += [f"(declare-sort {names[sort]} 0)" for sort in new_sorts]
    for symbol in symbols:
        domain = " ".join(names[sort] for sort in symbol.domain)
        lines.append(f"(declare-fun {names[symbol]} ({domain}) {names[symbol.sort]})")
    lines += [f"(assert {texts[each]})" for each in assertions]
    for each in for_all:
        bound = " ".join(f"({names[s]} {names[s.sort]})" for s in symbols if s in each.variables)
        closed = f"(forall ({bound}) {texts[each]})" if bound else texts[each]
        lines.append(f"(assert {closed})")
    return "\n".join([*lines, "(check-sat)", ""])


def _names(things: Sequence[Sort | Symbol]) -> dict[Sort | Symbol, str]:
    """The number makes each name unique and unlike any built-in. No other user text gets in."""
    names: dict[Sort | Symbol, str] = {sort: name for sort, name in _BUILT_IN.items()}  # noqa: C416
    for number, thing in enumerate(things, 1):
        words = "_".join(re.findall("[A-Za-z]+", str(thing.name)))
        names[thing] = f"{words[:40] or 'x'}!{number}"
    return names


def _built_in(head: str | int | Fraction) -> str:
    if isinstance(head, str):
        return head
    if head < 0:
        return f"(- {_built_in(-head)})"
    if isinstance(head, int):
        return str(head)
    whole = f"{head.numerator}.0"
    return whole if head.denominator == 1 else f"(/ {whole} {head.denominator}.0)"
