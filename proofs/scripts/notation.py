"""Terms in mathematical notation. Nothing here affects what is proved."""

import re
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from proofs.kernel import BOOL, Symbol, Term
from proofs.kernel.terms import subterms

_IMPLIES, _OR, _AND, _NOT, _RELATION, _SUM, _PRODUCT, _SIGN, _ATOM = range(9)
_INFIX = {
    "=>": (" ⟹ ", _IMPLIES),
    "or": (" ∨ ", _OR),
    "and": (" ∧ ", _AND),
    "=": (" = ", _RELATION),
    "distinct": (" ≠ ", _RELATION),
    "<": (" < ", _RELATION),
    "<=": (" ≤ ", _RELATION),
    ">": (" > ", _RELATION),
    ">=": (" ≥ ", _RELATION),
    "+": (" + ", _SUM),
    "-": (" − ", _SUM),
    "*": ("·", _PRODUCT),
    "/": ("/", _PRODUCT),
}
_templates: WeakKeyDictionary[Symbol, str] = WeakKeyDictionary()


def written(symbol: Symbol, template: str | None) -> Symbol:
    """Have the symbol shown by a template such as "{0}·{1}", which numbers its arguments."""
    if template is not None:
        _templates[symbol] = template
    return symbol


def show(term: Term) -> str:
    """The term as a reader would write it."""
    return show_together([term])[0]


def show_together(terms: Iterable[Term]) -> list[str]:
    """Like `show`. Different variables and constants that share a name are told apart by primes."""
    terms = list(terms)
    shown: dict[Term, tuple[str, int]] = {}
    taken: set[str] = set()
    for each in subterms(terms):
        if isinstance(each.head, Symbol) and not each.arguments and each.head not in _templates:
            name = each.head.name
            while name in taken:
                name += "′"
            taken.add(name)
            shown[each] = name, _ATOM
        else:
            shown[each] = _compound(each, [shown[argument] for argument in each.arguments])
    return [shown[each][0] for each in terms]


def _compound(term: Term, parts: list[tuple[str, int]]) -> tuple[str, int]:
    head, texts = term.head, [text for text, _ in parts]
    if isinstance(head, Symbol):
        return _application(term, texts)
    if not parts:
        return str(head).replace("-", "−"), _ATOM if str(head).isalnum() else _PRODUCT
    if head == "to_real":
        return parts[0]
    if head == "ite":
        value = term.arguments[1]
        if term.arguments[2].head == "-" and term is abs(value):
            return f"|{texts[1]}|", _ATOM
        return "(if {} then {} else {})".format(*texts), _ATOM
    if len(parts) == 1:
        return ("¬" if head == "not" else "−") + _within(parts[0], _ATOM), _SIGN
    sign, level = _INFIX[head]
    first = level if level in (_SUM, _PRODUCT, _AND, _OR) else level + 1
    rest = level if level in (_AND, _OR) else level + 1
    return sign.join([_within(parts[0], first), *(_within(p, rest) for p in parts[1:])]), level


def _application(term: Term, texts: list[str]) -> tuple[str, int]:
    if term.head in _templates:
        text = re.sub(r"\{(\d)\}", lambda slot: texts[int(slot[1])], _templates[term.head])
        return text, _RELATION if term.sort is BOOL and not text.endswith(")") else _ATOM
    owner = term.arguments[0].sort
    if owner.element is not None and term.head is owner.entry:
        return f"{texts[0]}[{', '.join(texts[1:])}]", _ATOM
    return f"{term.head.name}({', '.join(texts)})", _ATOM


def _within(part: tuple[str, int], level: int) -> str:
    return part[0] if part[1] >= level else f"({part[0]})"
