"""Terms and theorems in mathematical notation."""

import html
import re
from collections.abc import Hashable, Iterable, Sequence
from weakref import WeakKeyDictionary, WeakSet

from orders.axioms import TITLES
from proofs.kernel import BOOL, INT, REAL, Hypothesis, Sort, Symbol, Term, Theorem
from proofs.kernel.terms import subterms
from proofs.scripts.lemmas import is_the_papers

# Terms in mathematical notation. It affects no proof, but it must determine what was proved.

_IMPLIES, _OR, _AND, _NOT, _RELATION, _OPEN, _SUM, _PRODUCT, _SIGN, _ATOM = range(10)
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
_SLOT = re.compile(r"\{(\d+)\}")
_SETS = {INT: "ℤ", REAL: "ℝ", BOOL: "{true, false}"}

_templates: WeakKeyDictionary[Symbol, str] = WeakKeyDictionary()
_explained: WeakSet[Symbol] = WeakSet()

Shown = tuple[str, int]  # the text, and how tightly it binds


def written(symbol: Symbol, template: str | None, *, is_standard: bool = True) -> Symbol:
    """Have the symbol shown by a template such as "{0}·{1}", which numbers its arguments.

    One that hides an argument is not used. One that is not standard goes in the legend.
    """
    slots = {int(slot) for slot in _SLOT.findall(template or "")}
    if template is not None and slots == set(range(len(symbol.domain))):
        _templates[symbol] = template
        if not is_standard:
            _explained.add(symbol)
    return symbol


def filled_with(template: str, names: Sequence[str]) -> str:
    """The template with a name for each of its numbers."""
    return _SLOT.sub(lambda slot: dict(enumerate(names)).get(int(slot[1]), "_"), template)


def show(term: Term) -> str:
    """The term as a reader would write it."""
    return show_together([term])[0]


def show_together(terms: Iterable[Term]) -> list[str]:
    """Like `show`. Different things that would look alike are told apart by primes."""
    terms = list(terms)
    page = Page(terms)
    return [page.text(each) for each in terms]


class Page:
    """Terms that are read together. No two look alike, but for an integer and its real."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._shown: dict[Term, Shown] = {}
        self._forms: dict[Symbol, str] = {}
        self._meanings: dict[Term, Hashable] = {}
        self._meaning_of_text: dict[str, Hashable] = {}
        self._claimed: set[Hashable] = set()
        for each in subterms(terms):
            self._add(each)

    def text(self, term: Term) -> str:
        return self._shown[term][0]

    def legend(self, term: Term) -> str:
        """The sorts of the term's names, and what its own notations stand for."""
        parts = subterms([term])
        names = [each for each in parts if isinstance(each.head, Symbol) and not each.arguments]
        free = [each for each in names if each.variables]
        fixed = [each for each in names if not each.variables and each.head not in _templates]
        own = dict.fromkeys(each.head for each in parts if isinstance(each.head, Symbol))
        notations = [
            f"‘{_SLOT.sub('_', self._forms[head])}’ is {_name(head)}"
            for head in own
            if head in _explained
        ]
        clauses = {
            "for all": self._by_sort(free),
            "with fixed": self._by_sort(fixed),
            "where": "; ".join(notations),
        }
        return ", ".join(f"{start} {rest}" for start, rest in clauses.items() if rest)

    def _by_sort(self, names: list[Term]) -> str:
        return "; ".join(
            f"{', '.join(self.text(each) for each in names if each.sort is sort)} ∈ "
            f"{_SETS.get(sort) or _quoted(sort.name + '′' if sort.name in 'ℤℝ' else sort.name)}"
            for sort in dict.fromkeys(each.sort for each in names)
        )

    def _add(self, term: Term) -> None:
        parts = [self._shown[argument] for argument in term.arguments]
        below = tuple(self._meanings[argument] for argument in term.arguments)
        meaning = below[0] if term.head == "to_real" else (term.head, below)
        if isinstance(term.head, Symbol):
            text, level = _filled(self._form(term.head), parts, term.sort is BOOL)
        else:
            text, level = _compound(term, parts, joins=True)
            if self._meaning_of_text.get(text, meaning) != meaning:
                text, level = _compound(term, parts, joins=False)
        while self._meaning_of_text.setdefault(text, meaning) != meaning:
            text, level = _within((text, level), _ATOM) + "′", _ATOM
        self._shown[term], self._meanings[term] = (text, level), meaning

    def _form(self, symbol: Symbol) -> str:
        """Its template or its name, unless another symbol on such arguments has that."""
        if symbol not in self._forms:
            slots = [f"{{{index}}}" for index in range(len(symbol.domain))]
            name, brackets = _name(symbol), f"({', '.join(slots)})" if slots else ""
            form = _templates.get(symbol, name + brackets)
            if slots and symbol is getattr(symbol.domain[0], "entry", None):
                form = f"{{0}}[{', '.join(slots[1:])}]"
            # Numbers look alike whatever their sort.
            sorts = tuple(REAL if sort is INT else sort for sort in symbol.domain)
            while (form, sorts) in self._claimed:
                name += "′"
                form = name + brackets
            self._claimed.add((form, sorts))
            self._forms[symbol] = form
        return self._forms[symbol]


def _name(symbol: Symbol) -> str:
    return _quoted(symbol.name)


def _quoted(name: str) -> str:
    """A name such as "0" or "x + 1" must not pass for what it spells."""
    is_plain = name.rstrip("′").isidentifier() and name not in ("true", "false")
    return name if is_plain else f"‹{re.sub('[{}‹›]', '_', name)}›"


def _filled(form: str, parts: list[Shown], is_claim: bool) -> Shown:
    def fill(slot: re.Match[str]) -> str:
        before, after = form[: slot.start()], form[slot.end() :]
        is_enclosed = before.endswith(("(", "[", ", ", "; ")) and after.startswith(tuple(")],;"))
        is_spaced = is_claim and before[-1:] in " " and after[:1] in " "
        is_spaced &= not set(before[-2:] + after[:2]) & set("+−-·*/^")
        return _within(parts[int(slot[1])], 0 if is_enclosed else _OPEN if is_spaced else _ATOM)

    outside = form
    while (shorter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]|‖[^‖]*‖|‹[^‹›]*›", "", outside)) != outside:
        outside = shorter
    is_closed = re.fullmatch(r"[\w′√]*", outside) or (form.startswith("{0}[") and outside == "{0}")
    return _SLOT.sub(fill, form), _ATOM if is_closed else _RELATION if is_claim else _OPEN


def _compound(term: Term, parts: list[Shown], joins: bool) -> Shown:
    """With `joins`, conjunctions inside a conjunction need no brackets."""
    head, texts = term.head, [text for text, _ in parts]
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
    rest = level if joins and level in (_AND, _OR) else level + 1
    first = level if level in (_SUM, _PRODUCT) else rest
    return sign.join([_within(parts[0], first), *(_within(p, rest) for p in parts[1:])]), level


def _within(part: tuple[str, int], level: int) -> str:
    return part[0] if part[1] >= level else f"({part[0]})"


# Terms and theorems as mathematics, at a Python prompt and in a notebook.
#
# The methods are added from here, so that the trusted kernel needs to know no notation.


def _theorem(theorem: Theorem) -> str:
    own = [each for each in theorem.hypotheses if not is_the_papers(each)]
    page = Page([theorem.statement, *(each.statement for each in own)])
    papers = [
        TITLES.get(each.name, each.name) for each in filter(is_the_papers, theorem.hypotheses)
    ]
    notes = [page.legend(theorem.statement), f"Hypotheses: {', '.join(papers)}" if papers else ""]
    notes += [f"Assumes {each.name}: {page.text(each.statement)}" for each in own]
    return "\n  ".join([f"⊢ {page.text(theorem.statement)}", *filter(None, notes)])


def _as_html(thing: object) -> str:
    style = "font-family: math, serif; white-space: pre-wrap"
    return f'<div style="{style}">{html.escape(repr(thing))}</div>'


def install() -> None:
    methods = [
        (Term, "__repr__", show),
        (Theorem, "__repr__", _theorem),
        (Hypothesis, "__repr__", lambda each: f"{each.name}: {show(each.statement)}"),
        (Symbol, "__repr__", lambda symbol: symbol.name),
        (Sort, "__repr__", lambda sort: str(sort.name)),
        (Term, "_repr_html_", _as_html),
        (Theorem, "_repr_html_", _as_html),
    ]
    for kind, name, method in methods:
        setattr(kind, name, method)
