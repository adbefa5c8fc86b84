"""The kernel's terms in Lean's syntax. Printing commutes with putting terms for variables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import groupby

from proofs.kernel import BOOL, INT, REAL, Sort, Symbol, Term
from proofs.kernel.terms import subterms

PLAIN_SORTS = {BOOL: "Prop", INT: "Int", REAL: "ℝ"}
_NOT, _RELATION, _SUM, _PRODUCT, _APPLIED, _CLOSED = 40, 50, 65, 70, 1000, 1024
_INFIX = {
    "=>": ("→", 25),
    "or": ("∨", 30),
    "and": ("∧", 35),
    "=": ("=", _RELATION),
    "distinct": ("≠", _RELATION),
    "<": ("<", _RELATION),
    "<=": ("≤", _RELATION),
    ">": (">", _RELATION),
    ">=": ("≥", _RELATION),
    "+": ("+", _SUM),
    "-": ("-", _SUM),
    "*": ("*", _PRODUCT),
    "/": ("/", _PRODUCT),
}


class NotExportable(Exception):
    """Something has no form in Lean. The message says what."""


def is_numeral(term: Term) -> bool:
    return type(term.head) in (int, Fraction)


def variables_of(*terms: Term) -> list[Symbol]:
    """In the order in which they appear."""
    return [each.head for each in subterms(terms) if each.head in each.variables]


def is_array_field(symbol: Symbol) -> bool:
    """Whether it is an array's entry, size or tag."""
    if not symbol.domain or (array := symbol.domain[0]).element is None:
        return False
    return symbol in (array.entry, *array.sizes, *array.tags)


def array_kind(sort: Sort) -> str:
    """The structure in foundation.lean."""
    kind = "Fixed" if sort.length is not None else "Mat" if sort.rank == 2 else "Vec"
    if sort.tags and kind != "Vec":
        raise NotExportable(f"the sort {sort.name} has a tag, which only a plain vector may have")
    return "Tagged" if sort.tags else kind


def enclosed(text: str) -> str:
    return f"({text})" if " " in text else text


class Printer:
    def __init__(self, name: Callable[[Symbol], str], sort: Callable[[Sort], str]) -> None:
        self.name, self.sort = name, sort

    def __call__(self, term: Term) -> str:
        return self._within(term, 0, is_typed=True)

    def argument(self, term: Term) -> str:
        """In a place whose type Lean knows."""
        return self._within(term, _CLOSED, is_typed=True)

    def applied(self, function: str, arguments: Iterable[Term]) -> str:
        return " ".join([function, *map(self.argument, arguments)])

    def binders(self, variables: Sequence[Symbol], brackets: str = "()") -> str:
        """Such as " (u v : Vec ℝ) (n : Int)"."""
        return "".join(
            f" {brackets[0]}{' '.join(map(self.name, group))} : {self.sort(sort)}{brackets[1]}"
            for sort, group in groupby(variables, lambda each: each.sort)
        )

    def quantified(self, sign: str, variables: Sequence[Symbol], body: Term) -> str:
        return f"{sign}{self.binders(variables)}, {self(body)}" if variables else self(body)

    def renaming(self, names: Mapping[Symbol, str]) -> "Printer":
        return Printer(lambda symbol: names.get(symbol) or self.name(symbol), self.sort)

    def signature(self, symbol: Symbol) -> str:
        return " → ".join(map(self.sort, (*symbol.domain, symbol.sort)))

    def _within(self, term: Term, level: int, is_typed: bool) -> str:
        text, own = self._printed(term, is_typed)
        return text if own >= level else f"({text})"

    def _printed(self, term: Term, is_typed: bool) -> tuple[str, int]:
        """Unless `is_typed`, the text must fix its own type: a bare numeral is a natural number."""
        head, arguments = term.head, term.arguments
        if is_numeral(term):
            if not is_typed:
                return f"({head} : {PLAIN_SORTS[term.sort]})", _CLOSED
            return str(head), _CLOSED if str(head).isdigit() else _SUM
        if isinstance(head, Symbol):
            return self._call(head, arguments)
        if head == "ite":
            return self._conditional(term)
        if head == "to_real":
            return self.applied("toReal", arguments), _APPLIED
        if not arguments:
            return head.title(), _CLOSED
        if len(arguments) == 1:
            operand = self._within(arguments[0], _APPLIED, is_typed)
            return (f"¬{operand}", _NOT) if head == "not" else (f"-{operand}", _SUM)
        return self._infix(term, is_typed)

    def _call(self, symbol: Symbol, arguments: Sequence[Term]) -> tuple[str, int]:
        if is_array_field(symbol):
            function, arguments = f"{self.argument(arguments[0])}.{symbol.name}", arguments[1:]
        else:
            function = self.name(symbol)
        return self.applied(function, arguments), _APPLIED if arguments else _CLOSED

    def _conditional(self, term: Term) -> tuple[str, int]:
        condition, then, otherwise = term.arguments
        if otherwise.head == "-" and then.sort in (INT, REAL) and term is abs(then):
            inside = self._within(then, 1, is_typed=False)
            return (f"|({inside})|" if "|" in inside else f"|{inside}|"), _APPLIED - 1
        first = self._within(then, 1, is_typed=False)
        return f"if {self(condition)} then {first} else {self(otherwise)}", 0

    def _infix(self, term: Term, is_typed: bool) -> tuple[str, int]:
        sign, level = _INFIX[term.head]
        first, *others = term.arguments
        is_typed = (is_typed and level > _RELATION) or any(map(_fixes_its_type, others))
        texts = [self._within(first, level + (level <= _RELATION), is_typed)]
        texts += [self._within(each, level + 1, is_typed=True) for each in others]
        return f" {sign} ".join(texts), level


def _fixes_its_type(term: Term) -> bool:
    if term.head in ("+", "-", "*", "/"):
        return any(map(_fixes_its_type, term.arguments))
    return not is_numeral(term)
