"""The kernel's terms, and their SMT-LIB text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Any, NoReturn
from weakref import WeakValueDictionary

# Sorts, symbols and terms: immutable, sort-checked, and without binders.
#
# A sort or a symbol is itself and nothing else: its name is only a label, so names cannot clash.
# Equal terms are the same object, so `is` compares terms, while `==` builds an equation.


class KernelError(Exception):
    """A term is ill-formed, or a rule was used where it does not apply."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise KernelError(message)


class Sealed:
    """Cannot be changed, copied, pickled, or subclassed outside the kernel."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        is_kernel = cls.__bases__ == (Sealed,) and cls.__module__.startswith("proofs.kernel.")
        require(is_kernel, "The kernel's classes cannot be subclassed.")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise KernelError(f"A {type(self).__name__} cannot be copied or pickled.")


@dataclass(frozen=True, eq=False, repr=False, slots=True, weakref_slot=True)
class Sort(Sealed):
    """A non-empty set. With `element`, the set of all finite arrays of such elements.

    An array has `rank` indices, each counted from 0. With `length`, a term without variables,
    all the arrays have that one size. With `tag_sort`, each array also carries one such value.
    """

    name: str
    element: Sort | None = None
    rank: int = 1
    length: Term | None = None
    tag_sort: Sort | None = None
    entry: Symbol = field(init=False)
    sizes: tuple[Symbol, ...] = field(init=False, default=())
    tags: tuple[Symbol, ...] = field(init=False, default=())

    def __post_init__(self) -> None:
        if self.element is None:
            return
        require(type(self.rank) is int and self.rank in (1, 2), "An array has 1 or 2 indices.")
        names: tuple[str, ...] = ("length",) if self.rank == 1 else ("rows", "columns")
        if self.length is not None:
            fixed = self.rank == 1 and term(self.length, INT) is self.length
            require(fixed and not self.length.variables, "A fixed length cannot hold a variable.")
            names = ()
        entry = Symbol("entry", (self, *[INT] * self.rank), self.element)
        object.__setattr__(self, "entry", entry)
        object.__setattr__(self, "sizes", tuple(Symbol(name, (self,), INT) for name in names))
        if self.tag_sort is not None:
            object.__setattr__(self, "tags", (Symbol("tag", (self,), self.tag_sort),))


BOOL, INT, REAL = Sort("Bool"), Sort("Int"), Sort("Real")


@dataclass(frozen=True, eq=False, repr=False, slots=True, weakref_slot=True)
class Symbol(Sealed):
    """A total function, of which nothing is known until a theorem says so; or a variable."""

    name: str
    domain: tuple[Sort, ...]
    sort: Sort
    is_variable: bool = False

    def __post_init__(self) -> None:
        require(type(self.name) is str and type(self.is_variable) is bool, "A name must be text.")
        sorts = (*self.domain, self.sort) if type(self.domain) is tuple else (None,)
        require(all(type(sort) is Sort for sort in sorts), f"{self.name} needs a tuple of sorts.")
        require(not (self.is_variable and self.domain), "A variable takes no arguments.")

    def __call__(self, *arguments: Any) -> Term:
        count = len(self.domain)
        require(len(arguments) == count, f"{self.name} takes {count} arguments.")
        return Term(self, *map(term, arguments, self.domain))


def _arithmetic(operator: str, *, reflected: bool = False) -> Any:
    def apply(left: Any, right: Any) -> Term:
        operands = (right, left) if reflected else (left, right)
        if operator == "/":
            return Term("/", *(term(operand, REAL) for operand in operands))
        return Term(operator, *_alike(*operands))

    return apply


class Term(Sealed):
    """A symbol or a built-in operator with its arguments, an `int`, or a real `Fraction`."""

    __slots__ = ("__weakref__", "arguments", "head", "sort", "variables")
    head: Any
    arguments: tuple[Term, ...]
    sort: Sort
    variables: frozenset[Symbol]

    def __new__(cls, head: Symbol | str | int | Fraction, *arguments: Term) -> Term:
        require(all(type(each) is Term for each in arguments), "Arguments must be terms.")
        key = (type(head), head, *map(id, arguments))
        self = _existing.get(key)
        if self is None:
            sort = _sort_of(head, tuple(each.sort for each in arguments))
            own = [head] if type(head) is Symbol and head.is_variable else []
            free = frozenset(own).union(*(each.variables for each in arguments))
            self = _existing[key] = object.__new__(cls)
            for name, value in zip(cls.__slots__[1:], (arguments, head, sort, free), strict=True):
                object.__setattr__(self, name, value)
        return self

    __add__, __radd__ = _arithmetic("+"), _arithmetic("+", reflected=True)
    __sub__, __rsub__ = _arithmetic("-"), _arithmetic("-", reflected=True)
    __mul__, __rmul__ = _arithmetic("*"), _arithmetic("*", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("/"), _arithmetic("/", reflected=True)
    __le__, __ge__ = _arithmetic("<="), _arithmetic(">=")
    __lt__, __gt__ = _arithmetic("<"), _arithmetic(">")
    __eq__, __ne__ = _arithmetic("="), _arithmetic("distinct")
    __hash__ = object.__hash__
    __iter__ = None  # or Python would iterate through __getitem__ for ever

    def __neg__(self) -> Term:
        return Term("-", self)

    def __abs__(self) -> Term:
        return If(self >= 0, self, -self)

    def __pow__(self, exponent: int) -> Term:
        require(type(exponent) is int and 1 <= exponent <= 64, "An exponent is one of 1 to 64.")
        return reduce(Term.__mul__, [self] * exponent)

    def __getitem__(self, index: Any) -> Term:
        require(self.sort.element is not None, f"A {self.sort.name} has no entries.")
        return self.sort.entry(self, *(index if isinstance(index, tuple) else (index,)))

    def __bool__(self) -> NoReturn:
        raise KernelError("A term has no Python truth value. Use And, Or, Not and If.")


_existing: WeakValueDictionary[tuple, Term] = WeakValueDictionary()


def _sort_of(head: object, sorts: tuple[Sort, ...]) -> Sort:
    if type(head) is Symbol and sorts == head.domain:
        return head.sort
    if type(head) in (int, Fraction) and not sorts:
        return INT if type(head) is int else REAL
    last = sorts[-1] if sorts else BOOL
    number = last if last in (INT, REAL) else REAL
    signatures = [
        ("true false", (), BOOL),
        ("not", (BOOL,), BOOL),
        ("=>", (BOOL, BOOL), BOOL),
        ("and or", (BOOL,) * max(2, len(sorts)), BOOL),
        ("= distinct", (last, last), BOOL),
        ("ite", (BOOL, last, last), last),
        ("< <= > >=", (number, number), BOOL),
        ("+ - *", (number, number), number),
        ("-", (number,), number),
        ("/", (REAL, REAL), REAL),
        ("to_real", (INT,), REAL),
    ]
    for operators, domain, result in signatures:
        if type(head) is str and head in operators.split() and sorts == domain:
            return result
    names = ", ".join(str(sort.name) for sort in sorts)
    raise KernelError(f"{getattr(head, 'name', head)} cannot be applied to ({names}).")


def term(value: Any, sort: Sort | None = None) -> Term:
    """A term, an `int` or a `Fraction` as a term of the sort. Integers widen to reals."""
    # A Python bool is usually a comparison that was evaluated by mistake, and a float is inexact.
    require(
        type(value) in (Term, int, Fraction),
        f"Expected a term, an int or a Fraction, not a {type(value).__name__}.",
    )
    found = value if type(value) is Term else Term(value)
    if sort is REAL and found.sort is INT:
        return Term(Fraction(found.head)) if type(found.head) is int else Term("to_real", found)
    if sort is not None and found.sort is not sort:
        raise KernelError(f"Expected a term of sort {sort.name}, not {found.sort.name}.")
    return found


def _alike(*values: Any) -> list[Term]:
    sort = REAL if any(term(value).sort is REAL for value in values) else None
    return [term(value, sort) for value in values]


TRUE, FALSE = Term("true"), Term("false")


def variables(names: str, sort: Sort) -> list[Term]:
    """New variables, one a word. A theorem holds for all values of its variables."""
    return [Symbol(name, (), sort, is_variable=True)() for name in names.split()]


def constants(names: str, sort: Sort) -> list[Term]:
    """New constants, one a word: fixed but unknown values, which assumptions can describe."""
    return [Symbol(name, (), sort)() for name in names.split()]


def And(*parts: Term) -> Term:
    return Term("and", *parts) if len(parts) > 1 else term(parts[0], BOOL) if parts else TRUE


def Or(*parts: Term) -> Term:
    return Term("or", *parts) if len(parts) > 1 else term(parts[0], BOOL) if parts else FALSE


def Not(statement: Term) -> Term:
    return Term("not", statement)


def Implies(premise: Term, conclusion: Term) -> Term:
    return Term("=>", premise, conclusion)


def If(condition: Term, then: Any, otherwise: Any) -> Term:
    return Term("ite", condition, *_alike(then, otherwise))


def substitute(within: Term, values: Mapping[Symbol, Term]) -> Term:
    """Replace variables, all at once."""
    if within.variables.isdisjoint(values):
        return within
    if not within.arguments:
        return values[within.head]
    return Term(within.head, *(substitute(each, values) for each in within.arguments))


def subterms(roots: Iterable[Term]) -> list[Term]:
    """Every subterm once, each after its own arguments."""
    seen: dict[Term, None] = {}

    def visit(each: Term) -> None:
        if each not in seen:
            for argument in each.arguments:
                visit(argument)
            seen[each] = None

    for root in roots:
        visit(root)
    return list(seen)


# Terms as standard SMT-LIB 2 text.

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
