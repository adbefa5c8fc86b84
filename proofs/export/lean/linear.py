"""The linear arithmetic of a step: what `grind` decides, and the lemmas and hints for it."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

import z3

from proofs.export.lean.theory import (
    PLAIN_SORTS,
    NotExportable,
    Printer,
    is_array_field,
    is_numeral,
)
from proofs.kernel import INT, REAL, And, If, Implies, Not, Or, Sort, Symbol, Term, term
from proofs.kernel.terms import script, substitute, subterms
from proofs.smt.steps import current_limits

# What Lean's `grind` decides quickly: equality, and linear arithmetic over monomials.
#
# z3 is asked in that weaker theory, so whatever it finds contradictory, Lean can confirm.

Monomial = tuple[int, ...]  # the numbers of its factors, in order
Polynomial = dict[Monomial, Fraction]
_MOST_WORK = 30_000_000  # in z3's units, which unlike seconds give the same file on every machine


def is_arithmetic(term: Term) -> bool:
    """Whether its value is a polynomial in its arguments."""
    if term.head == "/":
        return is_numeral(term.arguments[1]) and term.arguments[1].head != 0
    return term.head in ("+", "-", "*")


def is_function(term: Term) -> bool:
    """Whether all that is known of its head is that equal arguments give equal values."""
    is_other = term.head == "to_real" or (term.head == "/" and not is_arithmetic(term))
    return is_other or isinstance(term.head, Symbol)


def multiplied(first: Polynomial, second: Polynomial) -> Polynomial:
    pairs = ((a, b) for a in first.items() for b in second.items())
    return _collected((tuple(sorted(a[0] + b[0])), a[1] * b[1]) for a, b in pairs)


def _collected(summands: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    found: Polynomial = {}
    for monomial, coefficient in summands:
        found[monomial] = found.get(monomial, 0) + coefficient
    return {monomial: value for monomial, value in found.items() if value}


class Monomials:
    """Multiplies terms out, and puts an unknown number for each product of unknowns."""

    def __init__(self) -> None:
        self.factors: list[Term] = []
        self._polynomials: dict[Term, Polynomial] = {}
        self._linear: dict[Term, Term] = {}
        self._unknowns: dict[Monomial, Term] = {}

    def polynomial(self, term: Term) -> Polynomial:
        if term not in self._polynomials:
            self._polynomials[term] = self._expanded(term)
        return self._polynomials[term]

    def linear(self, term: Term) -> Term:
        if term not in self._linear:
            if is_arithmetic(term):
                self._linear[term] = self._sum(self.polynomial(term), term.sort)
            else:
                head = _STAND_INS.get(term.head, term.head)
                self._linear[term] = Term(head, *map(self.linear, term.arguments))
        return self._linear[term]

    def _expanded(self, term: Term) -> Polynomial:
        if is_numeral(term):
            return _collected([((), Fraction(term.head))])
        if not is_arithmetic(term):
            self.factors.append(term)
            return {(len(self.factors) - 1,): Fraction(1)}
        *first, last = map(self.polynomial, term.arguments)
        if term.head in ("*", "/"):
            return multiplied(first[0], last if term.head == "*" else {(): 1 / last[()]})
        signed = multiplied(last, {(): Fraction(1 if term.head == "+" else -1)})
        return _collected(item for each in (*first, signed) for item in each.items())

    def _sum(self, polynomial: Polynomial, sort: Sort) -> Term:
        number = int if sort is INT else Fraction
        summands = [
            Term(number(value)) * self._unknown(monomial, sort) if monomial else Term(number(value))
            for monomial, value in polynomial.items()
        ]
        return reduce(Term.__add__, summands) if summands else Term(number(0))

    def _unknown(self, monomial: Monomial, sort: Sort) -> Term:
        if len(monomial) == 1:
            return self.linear(self.factors[monomial[0]])
        return self._unknowns.setdefault(monomial, Symbol("monomial", (), sort)())


_STAND_INS = {"/": Symbol("quotient", (REAL, REAL), REAL), "to_real": Symbol("cast", (INT,), REAL)}


class Oracle:
    """Answers for literals over some formulas: k says that formula k holds, from 1, and −k not."""

    def __init__(self, formulas: Sequence[Term]) -> None:
        monomials = Monomials()
        parsed = z3.parse_smt2_string(script([monomials.linear(each) for each in formulas]))
        self._solver = z3.SimpleSolver()
        self._solver.set("rlimit", _MOST_WORK)
        for number, formula in enumerate(parsed, 1):
            self._solver.add(_flag(number) == formula)

    def conflict(self, literals: Sequence[int]) -> list[int] | None:
        """Some of the literals that cannot all hold, with none to spare. None if all can."""
        kept = self.core(literals)
        for literal in list(kept or ()):
            if kept and literal in kept:
                kept = self.core([each for each in kept if each != literal]) or kept
        return kept

    def core(self, literals: Sequence[int]) -> list[int] | None:
        current_limits().deadline.check()
        solver = self._solver
        # The wrappers of z3's Python API would take most of the export's time.
        flags = (z3.Ast * len(literals))(*(_flag(each).ast for each in literals))
        outcome = z3.Z3_solver_check_assumptions(solver.ctx.ref(), solver.solver, len(flags), flags)
        if outcome == z3.Z3_L_UNDEF:
            raise NotExportable("the search for a linear argument gave up")
        if outcome == z3.Z3_L_TRUE:
            return None
        needed = {each.ast.value for each in solver.unsat_core()}
        return [each for each in literals if _flag(each).ast.value in needed]


@cache
def _flag(literal: int) -> z3.BoolRef:
    return z3.Bool(f"flag {literal}") if literal > 0 else z3.Not(_flag(-literal))


def numbers_in(formulas: Iterable[Term]) -> list[Term]:
    return [each for each in subterms(formulas) if each.sort in (INT, REAL)]


# A few literals that clash, as a small lemma over variables, which many steps can share.


class Fact:
    """The literals, with a variable for each application unless its function is one of `kept`."""

    def __init__(self, literals: Sequence[Term], kept: Container[object]) -> None:
        self._kept = kept
        self._sorts: dict[Sort, Sort] = {}
        self._values: dict[Term, Symbol] = {}
        self._functions: dict[object, Symbol] = {}
        self.literals = [self._general(each) for each in literals]

    def lemma(self) -> str:
        """All that follows the theorem's name. Lean infers every argument but the functions."""
        show = Printer(lambda symbol: symbol.name, lambda sort: PLAIN_SORTS.get(sort, sort.name))
        sorts = "".join(f" {{{each.name} : Type}}" for each in self._sorts.values())
        functions = "".join(f" ({f.name} : {show.signature(f)})" for f in self._functions.values())
        values = show.binders(list(self._values.values()), "{}")
        claim = " → ".join([*map(show.argument, self.literals), "False"])
        return f"{sorts}{functions}{values} :\n    {claim} := by {self._tactic()}"

    def functions(self, show: Printer) -> list[str]:
        return [_function_text(head, show) for head in self._functions]

    def _tactic(self) -> str:
        atoms = [each.arguments[0] if each.head == "not" else each for each in self.literals]
        inside = subterms(part for atom in atoms for part in atom.arguments or [atom])
        if not self._functions and all(each.sort is INT for each in inside):
            monomials = Monomials()
            if all(len(m) < 2 for each in numbers_in(atoms) for m in monomials.polynomial(each)):
                return "omega"
        return "grind (splits := 40) only"

    def _general(self, term: Term) -> Term:
        if not is_function(term):
            return Term(term.head, *map(self._general, term.arguments))
        if term.head not in self._kept:
            if term not in self._values:
                self._values[term] = _symbol(f"x{len(self._values)}", (), self._sort(term.sort))
            return self._values[term]()
        if term.head not in self._functions:
            domain = tuple(self._sort(each.sort) for each in term.arguments)
            name = f"f{len(self._functions)}"
            self._functions[term.head] = _symbol(name, domain, self._sort(term.sort))
        return self._functions[term.head](*map(self._general, term.arguments))

    def _sort(self, sort: Sort) -> Sort:
        if sort in PLAIN_SORTS:
            return sort
        return self._sorts.setdefault(sort, _sort(f"S{len(self._sorts)}"))


_symbol, _sort = cache(Symbol), cache(Sort)


@cache
def _is_impossible(formula: Term) -> bool:
    return Oracle([formula]).core([1]) is not None


def most_general(literals: Sequence[Term]) -> Fact:
    """Functions are kept only if the clash needs equal arguments to give equal values."""
    uses = Counter(each.head for each in subterms(literals) if is_function(each))
    repeated = {head for head, count in uses.items() if count > 1}
    opaque = Fact(literals, ())
    return (
        opaque
        if not repeated or _is_impossible(And(*opaque.literals))
        else Fact(literals, repeated)
    )


def _function_text(head: object, show: Printer) -> str:
    if not isinstance(head, Symbol):
        return "toReal" if head == "to_real" else "(HDiv.hDiv : ℝ → ℝ → ℝ)"
    if is_array_field(head):
        kind = show.sort(head.domain[0]).split()[0]
        return f"({kind}.{head.name} : {show.signature(head)})"
    return show.name(head)


# Instances of laws.lean that turn a step about products, quotients or casts into a linear one.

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
            expanded = multiplied(*map(self._monomials.polynomial, pair))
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
