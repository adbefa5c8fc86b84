"""A term as one line in Python's syntax, which is how a certificate shows what it is about."""

from functools import lru_cache

from proofs.stability.checker.bounds.terms import Term, Undecided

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
