"""Instances of laws.lean that turn a step about products, quotients or casts into a linear one."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from proofs.export.lean import linear
from proofs.export.lean.linear import Monomials, is_arithmetic, numbers_in
from proofs.export.lean.printing import Printer, is_numeral
from proofs.kernel import INT, REAL, And, If, Implies, Not, Or, Symbol, Term, term
from proofs.kernel.terms import substitute, subterms

_MOST = 4000  # in one round
_RELATIONS = ("=", "distinct", "<", "<=", ">", ">=")
_CAST_LAWS = {"+": "castAdd", "-": "castSub", "*": "castMul"}


class Hint(NamedTuple):
    statement: Term
    law: str
    arguments: tuple[Term, ...] = ()
    hole: Symbol | None = None  # if given, the first argument is a function of this variable

    def proof(self, show: Printer) -> str:
        if self.hole is None:
            return f"({show.applied(f'Laws.{self.law}', self.arguments)})"
        inner = show.renaming({self.hole: "x₀"})
        function = f"(fun (x₀ : {show.sort(self.hole.sort)}) => {inner(self.arguments[0])})"
        return f"({show.applied(f'Laws.{self.law} {function}', self.arguments[1:])})"


def rounds(formulas: Sequence[Term]) -> Iterator[list[Hint]]:
    """Ever larger sets of hints, starting with none."""
    yield []
    basic = [*_casts(formulas), *_quotients(formulas)]
    basic += _branches([*formulas, *(each.statement for each in basic)])
    formulas = [*formulas, *(each.statement for each in basic)]
    yield basic
    search = _Products(formulas)
    pairs = list(combinations_with_replacement(search.signed, 2))
    close = search.select(pairs, new_monomials=0)
    yield [*basic, *map(_signs, close)]
    wide = search.select(pairs, new_monomials=4)
    yield [*basic, *map(_signs, wide)]
    triples = list(product([a * b for a, b in wide], search.signed))
    for new_monomials in (0, 2):
        yield [*basic, *map(_signs, [*wide, *search.select(triples, new_monomials)])]
    yield [*basic, *map(_signs, islice(_same_sort(product(search.signed, search.every)), _MOST))]


Pair = tuple[Term, Term]


class _Products:
    """The terms whose signs may be known, and the products of them that are worth a hint."""

    def __init__(self, formulas: Sequence[Term]) -> None:
        self._monomials = monomials = Monomials()
        numbers = numbers_in(formulas)
        self._present = {each for number in numbers for each in monomials.polynomial(number)}
        self._nonlinear = {factor for each in self._present if len(each) > 1 for factor in each}
        unique: dict[frozenset, Term] = {}
        for each in _candidates(formulas, monomials):
            polynomial = monomials.polynomial(each)
            if any(polynomial):  # it is no constant
                scale = polynomial[min(polynomial)]
                unique.setdefault(frozenset((k, v / scale) for k, v in polynomial.items()), each)
        self.every = list(unique.values())
        self.signed = [each for each in self.every if self._is_involved(each)]

    def _is_involved(self, number: Term) -> bool:
        return any(map(self._nonlinear.intersection, self._monomials.polynomial(number)))

    def select(self, pairs: Iterable[Pair], new_monomials: int) -> list[Pair]:
        """Those whose product has a nonlinear monomial of the step, and few that it lacks."""

        def is_close(pair: Pair) -> bool:
            expanded = linear.product(*map(self._monomials.polynomial, pair))
            shared = [each in self._present for each in expanded if len(each) > 1]
            return any(shared) and shared.count(False) <= new_monomials

        return list(islice(filter(is_close, _same_sort(pairs)), _MOST))


def _same_sort(pairs: Iterable[Pair]) -> Iterator[Pair]:
    return (pair for pair in pairs if pair[0].sort is pair[1].sort)


def _candidates(formulas: Sequence[Term], monomials: Monomials) -> Iterator[Term]:
    factors: dict[Term, None] = {}
    for each in subterms(formulas):
        if _compares_numbers(each):
            yield each.arguments[0] - each.arguments[1]
        elif each.head == "ite" and each.sort in (INT, REAL):
            yield from (each - branch for branch in each.arguments[1:])
        elif each.head == "to_real":
            yield each - 1
        elif each.head == "*" and all(any(monomials.polynomial(x)) for x in each.arguments):
            factors.update(dict.fromkeys(each.arguments))
    yield from factors
    yield from list(monomials.factors)
    for first, second in _same_sort(combinations(factors, 2)):
        yield from (first - second, first + second)


def _signs(pair: Pair) -> Hint:
    a, b = pair
    positive = Implies(Or(And(a > 0, b > 0), And(a < 0, b < 0)), a * b > 0)
    negative = Implies(Or(And(a > 0, b < 0), And(a < 0, b > 0)), a * b < 0)
    zero = Implies(Or(a == 0, b == 0), a * b == 0)
    return Hint(And(positive, negative, zero), f"signs{a.sort.name}", pair)


def _branches(formulas: Sequence[Term]) -> list[Hint]:
    """A comparison that multiplies an `If` is, in each case, one that multiplies a branch."""
    monomials, hints = Monomials(), list[Hint]()
    comparisons = [each for each in subterms(formulas) if _compares_numbers(each)]
    for comparison in islice(comparisons, _MOST):  # which grows meanwhile
        products = [m for side in comparison.arguments for m in monomials.polynomial(side) if m[1:]]
        factors = (monomials.factors[number] for each in products for number in each)
        if (choice := next((each for each in factors if each.head == "ite"), None)) is not None:
            condition, *branches = choice.arguments
            hole = Symbol("hole", (), choice.sort, is_variable=True)
            pattern = _replaced(comparison, choice, hole())
            then, otherwise = (substitute(pattern, {hole: each}) for each in branches)
            cases = (
                Implies(condition, comparison == then),
                Implies(Not(condition), comparison == otherwise),
            )
            hints.append(Hint(And(*cases), "branches", (pattern, *choice.arguments), hole))
            comparisons += [then, otherwise]
    return hints


def _compares_numbers(formula: Term) -> bool:
    return formula.head in _RELATIONS and formula.arguments[0].sort in (INT, REAL)


def _replaced(within: Term, old: Term, new: Term) -> Term:
    if within is old:
        return new
    return Term(within.head, *(_replaced(each, old, new) for each in within.arguments))


def _quotients(formulas: Sequence[Term]) -> Iterator[Hint]:
    for each in subterms(formulas):
        if each.head == "/" and not is_arithmetic(each):
            above, below = each.arguments
            yield Hint(Or(below == 0, each * below == above), "quotient", each.arguments)


def _casts(formulas: Sequence[Term]) -> Iterator[Hint]:
    """Integers keep their sums, products and order as reals."""
    parts = subterms(formulas)
    cast = [each.arguments[0] for each in parts if each.head == "to_real"]
    if not cast:
        return
    compared = [e.arguments for e in parts if e.head in _RELATIONS and e.arguments[0].sort is INT]
    compared += [*combinations([*cast, term(0)], 2)]
    for a, b in [*compared, *(pair[::-1] for pair in compared)]:
        yield Hint(Implies(a < b, _cast(a) + 1 <= _cast(b)), "castLess", (a, b))
    for each in numbers_in([side for pair in compared for side in pair]):
        if each.sort is INT:
            yield from _cast_inside(each)


def _cast(number: Term) -> Term:
    return Term("to_real", number)


def _cast_inside(number: Term) -> Iterator[Hint]:
    head, arguments = number.head, number.arguments
    if is_numeral(number) and head < 0:
        yield from (*_cast_inside(-term(-head)), *_cast_inside(term(-head)))
    elif is_numeral(number):
        yield Hint(_cast(number) == Fraction(head), f"castNumeral {head}")
    elif head == "ite":
        condition, *branches = arguments
        yield Hint(_cast(number) == If(condition, *map(_cast, branches)), "castIf", arguments)
    elif head in _CAST_LAWS:
        law = _CAST_LAWS[head] if len(arguments) == 2 else "castNeg"
        yield Hint(_cast(number) == Term(head, *map(_cast, arguments)), law, arguments)
