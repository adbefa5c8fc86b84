"""The symbols of a bound, between the checker's terms and sympy's expressions."""

import ast
import copy
import keyword
from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property, lru_cache, reduce
from typing import Any

import sympy

from orders.formula.building import ShapeError
from orders.formula.expansion import Expansion, expansion
from orders.formula.names import could_be_a_size
from orders.formula.parameters import Parameter, extremes, read_parameters
from orders.formula.problem import Problem
from orders.formula.syntax import Source, names_in
from orders.objective import Objective, problem_of
from orders.support.errors import InputError, shorten, suggestion
from orders.support.rationals import rational
from proofs.stability.checker.bounds.arithmetic import rational as number_in
from proofs.stability.checker.bounds.setting import Setting, power
from proofs.stability.checker.bounds.terms import Term, leaf, make, number
from proofs.stability.checker.numbers import Expression, M, N, NotShown, Numbers, to_rational
from proofs.stability.scope import TOLERANCES, Scope

# Between the checker's terms and sympy, which tidies constants and prints them.

ALGEBRAIC: dict[str, Callable[..., Any]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "neg": lambda a: -a,
    "pow": lambda a, k: a**k,
    "power": lambda a, e: a**e,
    "sqrt": sympy.sqrt,
}
_FUNCTIONS = {
    **{"exp": sympy.exp, "log": sympy.log, "abs": sympy.Abs, "ceil": sympy.ceiling},
    **{"maximum": sympy.Max, "minimum": sympy.Min},
}


def to_sympy(term: Term, symbol_for: Callable[[Term], Expression | None]) -> Expression:
    """`symbol_for` is asked about every part that is not algebraic, and may decline."""
    if (value := term.value if term.head == "index" else number_in(term)) is not None:
        return to_rational(Fraction(value))
    if term.head not in ALGEBRAIC and (symbol := symbol_for(term)) is not None:
        return symbol
    parts = [to_sympy(each, symbol_for) for each in term.arguments if each.sort != "truth"]
    if term.head in ("maximum", "minimum"):  # sympy's own comparisons are slow.
        return _FUNCTIONS[term.head](*parts, evaluate=all(each.is_number for each in parts))
    if term.head == "softplus":
        return sympy.log(1 + sympy.exp(*parts))
    if function := ALGEBRAIC.get(term.head) or _FUNCTIONS.get(term.head):
        return function(*parts)
    raise NotShown("a number has no closed form within the rules")


def to_term(value: Expression, term_for: Callable[[Expression], Term]) -> Term:
    """As a person would write it, with one fraction bar and no leading minus in a sum."""
    value = sympy.S(value)
    if value.is_Symbol:
        return term_for(value)
    if value.is_Rational:
        return number(Fraction(value.p, value.q))
    if value is sympy.E:
        return make("exp", 1)
    if value.is_Add or value.is_Mul:
        return (_sum if value.is_Add else _product)(value, term_for)
    if value.is_Pow and value.exp.is_Rational:
        return power(to_term(value.base, term_for), Fraction(value.exp.p, value.exp.q))
    for head, function in _FUNCTIONS.items():
        if value.func is function:
            first, *others = (to_term(each, term_for) for each in value.args)
            return (
                reduce(lambda a, b: make(head, a, b), others, first)
                if others
                else make(head, first)
            )
    raise NotShown(f"the number {value} is beyond the rules")


def _sum(value: Expression, term_for: Callable[[Expression], Term]) -> Term:
    first, *others = sorted(value.args, key=lambda t: (t.could_extract_minus_sign(), t.is_number))
    total = to_term(first, term_for)
    for part in others:
        is_negative = part.could_extract_minus_sign()
        total = total - to_term(-part, term_for) if is_negative else total + to_term(part, term_for)
    return total


def _product(value: Expression, term_for: Callable[[Expression], Term]) -> Term:
    scale, factors = value.as_coeff_mul(rational=True)
    above = [number(abs(scale.p))] if abs(scale.p) != 1 else []
    below = [number(scale.q)] if scale.q != 1 else []
    for factor in factors:
        if factor.is_Pow and factor.exp.is_negative:
            below.append(to_term(factor.base**-factor.exp, term_for))
        else:
            above.append(to_term(factor, term_for))
    product = reduce(Term.__mul__, above or [number(1)])
    product = product / reduce(Term.__mul__, below) if below else product
    return -product if scale < 0 else product


# The symbols of a bound: how a report spells them, and how its text is read back unrun.

# No parameter can have a name with brackets.
KAPPA, B = sympy.symbols("[kappa] [B]", positive=True)
STEPS = sympy.Dummy("T", positive=True)  # A bound is proved for any number of steps.
STEP = sympy.Symbol("[t]", positive=True)  # the number of a step, or a radius that tends to a limit
# What sympy prints in a bound for a number or a function
_SYMPYS_OWN = ("E", "I", "pi", "oo", "zoo", "nan", "Abs", "Max", "Min", "ceiling")
_OF_THE_PROBLEM = ("m", "B", "X", "y", "w", "j", "p", "intercept")
_PRINTED_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": sympy.sqrt,
    "exp": lambda power: _exponential(power),
    "log": sympy.log,
    "Abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "ceiling": sympy.ceiling,
    "Max": lambda *values: sympy.Max(*values, evaluate=False),
    "Min": lambda *values: sympy.Min(*values, evaluate=False),
}
_MOST_BITS, _LARGEST_EXPONENT = 10_000, 10_000
_common_factors_out = lru_cache(1024)(sympy.factor_terms)  # Each attempt states the same numbers.


class Symbols:
    """`problem` has κ, B and the scope's own names as further parameters, each above 0."""

    def __init__(self, objective: Objective, scope: Scope) -> None:
        self._taken, self.notes = {*objective.params, *objective.let}, list[str]()
        if not objective.let.keys().isdisjoint("nm"):
            self.notes.append("In a bound, n is the number of rows, and m that of features.")
        self.own_names = _new_names(objective, scope)
        self._values = read_parameters(objective.params)
        self._scope, self._plain = scope, problem_of(objective)
        self.problem = _with_positive(self._plain, [KAPPA.name, B.name, *self.own_names])
        self.text: Callable[[Expression], str] = cache(self._text)
        self._taken |= set(self.own_names)
        self.kappa = self._free("kappa", "R", "the bound on ‖x‖₂")
        self.label = self._free("B", "Y", "the bound on |y|")
        per_feature = [k for k, v in self.problem.ranges.items() if v.is_per_feature]
        self.respelled = {
            extreme: self._free(f"{name}_{word}", f"{name}_{word}_", f"the {word} of {name}")
            for name in per_feature
            for extreme, word in zip(extremes(name), ("min", "max"), strict=True)
        } | {
            name: self._free(name, f"{name}_", f"the parameter {name}")
            for name in [*objective.params, *self.own_names]
            if keyword.iskeyword(name) or name in _SYMPYS_OWN
        }
        self._spellings = {**self.respelled, KAPPA.name: self.kappa, B.name: self.label}
        self._spellings[STEP.name] = "t" + ("_" if "t" in self._taken else "")
        self.name_of_steps = scope.steps and self.spelling_of(scope.steps)
        self.by_name = {self.name_of(each): each for each in Numbers(self.problem).leaves}
        self._by_term = {make("steps"): STEPS, make("t"): STEP, make("n"): N, make("m"): M}
        self._by_term |= {
            leaf("symbol", s.name): s for s in self.by_name.values() if s not in (N, M)
        }

    @cached_property
    def setting(self) -> Setting:
        """Raises `Rejected` for a formula that the language of terms cannot say."""
        formulas = {
            name: self.term(self.read(text, name.replace("_", " ")))
            for name, text in self._scope.formulas.items()
        }
        return Setting(self._plain, formulas, self.own_names)

    def term(self, number: Expression) -> Term:
        return to_term(number, {symbol: term for term, symbol in self._by_term.items()}.__getitem__)

    def expression(self, term: Term) -> Expression:
        return to_sympy(term, self._by_term.get)

    def _free(self, usual: str, other: str, meaning: str) -> str:
        if usual not in self._taken:
            return usual
        while other in self._taken:
            other += "_"
        self.notes.append(f"The name {usual} is taken, so {other} is {meaning}.")
        return other

    def name_of(self, symbol: Expression) -> str:
        return self.spelling_of(symbol.name)

    def spelling_of(self, name: str) -> str:
        return self._spellings.get(name, name)

    def stated(self, number: Expression) -> Expression:
        """In plain symbols, so that `subs` and `sympify` give the same ones."""
        tidy = _common_factors_out(sympy.S(number))
        return tidy.xreplace({s: sympy.Symbol(self.name_of(s)) for s in tidy.free_symbols})

    def _text(self, number: Expression) -> str:
        return str(self.stated(number))

    def read(self, text: Any, what: str = "bound") -> Expression:
        """sympy's own parser would run the text."""
        source = Source(text, what)
        number = self._number(source, source.tree)
        if number.has(sympy.nan, sympy.zoo, sympy.I) or number.is_real is False:
            raise InputError(f"The {what} {shorten(text)} is no real number.")
        return number

    def _number(self, source: Source, syntax: ast.expr) -> Expression:
        try:
            number = self._built(source, syntax)
            _expansion(number)
        except ShapeError as error:
            raise source.error(syntax, str(error)) from None
        return number

    def _built(self, source: Source, syntax: ast.expr) -> Expression:
        match syntax:
            case ast.Name():
                return self._word(source, syntax)
            case ast.UnaryOp(op=ast.USub()):
                return -self._number(source, syntax.operand)
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow()):
                left, right = (self._number(source, each) for each in (syntax.left, syntax.right))
                return _combined(source, syntax, left, right)
            case ast.Call(func=ast.Name(id=name), args=[_, *more], keywords=[]):
                function = source.word(name)
                if function in _PRINTED_FUNCTIONS and (not more or function in ("Max", "Min")):
                    return _PRINTED_FUNCTIONS[function](
                        *(self._number(source, a) for a in syntax.args)
                    )
        raise source.error(syntax, "Use numbers, names, + - * / **, sqrt, exp and log.")

    def _word(self, source: Source, syntax: ast.Name) -> Expression:
        word = source.word(syntax.id)
        if word == self._scope.counter and source.what == "step size":
            return STEP
        if word in self.by_name or word == "E":
            return self.by_name.get(word, sympy.E)
        if self.spelling_of(word) in self.by_name and word in self._values:  # such as lambda
            return self.by_name[self.spelling_of(word)]
        parameter = self._values.get(word)
        if parameter and parameter.value is not None and not parameter.is_per_feature:
            return to_rational(parameter.value)
        if not word[0].isdigit() and word[0] != ".":
            raise source.error(
                syntax, f"Unknown name {shorten(word)}.{suggestion(word, self.by_name)}"
            )
        return to_rational(rational(word))


def _combined(source: Source, syntax: ast.BinOp, left: Expression, right: Expression) -> Expression:
    match syntax.op:
        case ast.Add() | ast.Sub():
            return left + right if isinstance(syntax.op, ast.Add) else left - right
        case ast.Mult() | ast.Div():
            return left * right if isinstance(syntax.op, ast.Mult) else left / right
    if right.has(STEP):
        raise source.error(syntax, "No rule covers t in an exponent. Try c/t or c/sqrt(t).")
    if not right.is_Rational or max(abs(right.p), right.q) > _LARGEST_EXPONENT:
        raise source.error(syntax, "An exponent must be a small rational number.")
    bits = sum(max(abs(each.p), each.q).bit_length() for each in left.atoms(sympy.Rational))
    if bits * abs(right) > _MOST_BITS:
        raise source.error(syntax, "This power is too large.")
    return left**right


@lru_cache(4096)
def _expansion(number: Expression) -> Expansion:
    """Raises `ShapeError` past the limits."""
    if number.is_Rational:
        return Expansion(constant=Fraction(number.p, number.q))
    if number.is_Pow and number.exp.is_Rational:
        exponent = Fraction(number.exp.p, number.exp.q)
        return expansion("power", [_expansion(number.base)], number, exponent)
    operation = "multiply" if number.is_Mul else number.func.__name__.lower()
    return expansion(operation, list(map(_expansion, number.args)), number)


def _exponential(power: Expression) -> Expression:
    """sympy would compute exp(k·log(3)) as a power at once."""
    expansion("exp", [_expansion(power)], power)
    return sympy.exp(power)


def names_in_use(objective: Objective) -> set[str]:
    """Every name to which the user has given a meaning."""
    texts = (objective.formula, *objective.subject_to, *objective.let.values())
    return {*objective.params, *objective.let, *(name for text in texts for name in names_in(text))}


def _new_names(objective: Objective, scope: Scope) -> list[str]:
    """Each is held fixed as n grows, so none may be the user's name for anything else."""
    used = {name for text in scope.formulas.values() for name in names_in(text)}
    ours = {"kappa": "the bound on ‖x‖₂", "n": "the number of rows"}
    for name, meaning in (
        ours | ({"t": "the number of the step"} if scope.schedule else {})
    ).items():
        if name in used and (name in objective.params or objective.let.get(name, name) != name):
            raise InputError(f"{name} is both a name of yours and {meaning}. Rename yours.")
    taken = {*names_in_use(objective), *_OF_THE_PROBLEM, *_SYMPYS_OWN, *keyword.kwlist, "N"}
    others = (text for key, text in scope.formulas.items() if key not in TOLERANCES)
    shared = objective.params.keys() - {"E", *(name for text in others for name in names_in(text))}
    names = [name for name in scope.new_names if name not in shared]
    for name in names:
        if name in taken or could_be_a_size(name):
            raise InputError(
                f"The name {name} already has a meaning, so it cannot stand for a floor, a step "
                "or a tolerance. Use a number, a new name, or a formula in n, the number of rows."
            )
    return names


def _with_positive(problem: Problem, names: list[str]) -> Problem:
    extended = copy.copy(problem)
    positive = {name: Parameter(name, Fraction(0), excludes_low=True) for name in names}
    extended.ranges = {**problem.ranges, **positive}
    return extended
