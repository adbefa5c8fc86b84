"""Definitions written as Python functions, and the facts that each one gives."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from proofs import kernel
from proofs.kernel import TRUE, And, KernelError, Not, Sort, Symbol, Term, Theorem, term
from proofs.kernel.terms import substitute, subterms
from proofs.scripts.lemmas import KIND, describe, summary
from proofs.scripts.notation import Page, filled_with, written


class Unknown(NamedTuple):
    """An arbitrary function with values of this sort."""

    sort: Sort


class ForAll(NamedTuple):
    """`body` holds for all values of the variables, and `besides` holds."""

    variables: Sequence[Term]
    body: Term
    besides: Term = TRUE


class Exists(NamedTuple):
    variables: Sequence[Term]
    body: Term


class Choice(NamedTuple):
    """A value of the variable that meets the condition, if there is one."""

    variable: Term
    condition: Term


class Array(NamedTuple):
    """The array with these sizes, and this entry at each of the index variables."""

    sort: Sort
    sizes: Sequence[Any]
    indices: Sequence[Term]
    entry: Any
    tags: Sequence[Any] = ()


class Recursion(NamedTuple):
    """`base` while the last argument is at most 0, then `step`, in the value `previous`."""

    base: Any
    previous: Term
    step: Term


@dataclass(eq=False)
class Meaning:
    """What the kernel gave for one defined symbol, in terms of `parameters`."""

    parameters: Sequence[Term]
    shape: Any
    equation: Theorem | None = None
    choice: Theorem | None = None
    witnesses: Sequence[Symbol] = ()
    entries: Theorem | None = None
    automatic: list[Theorem] = field(default_factory=list)
    is_opaque: bool = False

    def at(self, fact: Theorem, arguments: Sequence[Term], *more: tuple[Term, Any]) -> Theorem:
        return kernel.instantiate(
            fact, dict([*zip(self.parameters, arguments, strict=True), *more])
        )


_meanings: dict[Symbol, Meaning] = {}
_of_scripts: set[Symbol] = set()  # those that a user defined
array_laws = functools.cache(kernel.array_laws)


def meaning(atom: Term) -> Meaning:
    if term(atom).head not in _meanings:
        raise KernelError("Expected a defined function applied to its arguments.")
    return _meanings[atom.head]


def is_defined(atom: Term) -> bool:
    return atom.head in _meanings


def is_universal(atom: Term) -> bool:
    return is_defined(atom) and isinstance(_meanings[atom.head].shape, ForAll)


def left_folded(statements: Sequence[Term]) -> list[Term]:
    """The opaque terms in them whose equation is not among them."""
    given = {each.arguments[0] for each in statements if each.head == "="}
    return [
        each
        for each in subterms(statements)
        if is_defined(each) and meaning(each).is_opaque and each not in given
    ]


def own_definitions(statements: Iterable[Term]) -> list[str]:
    """The user's own that the statements mention, directly or through other definitions."""
    found: dict[Symbol, Term] = {}
    pending = list(statements)
    while pending:
        for atom in subterms([pending.pop()]):
            if isinstance(atom.head, Symbol) and atom.head not in found:
                found[atom.head] = atom
                pending += _terms_in(_meanings[atom.head].shape) if is_defined(atom) else []
    return list(dict.fromkeys(spelled_out(found[each]) for each in found if each in _of_scripts))


def _terms_in(shape: Any) -> list[Term]:
    if isinstance(shape, Term):
        return [shape]
    return [t for part in shape for t in _terms_in(part)] if isinstance(shape, tuple | list) else []


def quantifier(symbol: Symbol) -> ForAll | Exists | None:
    """The "for all" or "exists" that the symbol was defined as."""
    shape = _meanings[symbol].shape if symbol in _meanings else None
    return shape if isinstance(shape, ForAll | Exists) else None


def defining_facts() -> list[Theorem]:
    """What the kernel gave for every symbol defined here."""
    facts = [(each.equation, each.choice, each.entries) for each in _meanings.values()]
    return [fact for each in facts for fact in each if fact is not None]


def definition(
    notation: str | Callable[..., str] | None = None, *, opaque: bool = False, **sorts: Sort
) -> Callable[[Callable[..., Any]], Callable[..., Term]]:
    """Define a function by what the Python function returns: a term, or one of the shapes above.

    There is one symbol for each choice of argument sorts and of those arguments that are not
    terms, such as an algorithm. A callable `notation` receives the latter. `sorts` fixes the sort
    of a parameter, so that 0 can stand for a real. `prove` unfolds a term unless it is `opaque`.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Term]:
        names = list(inspect.signature(function).parameters)

        @functools.cache
        def symbol_for(*key: Any) -> Symbol:
            arguments = [
                kernel.variables(name, each)[0] if isinstance(each, Sort) else each
                for name, each in zip(names, key, strict=True)
            ]
            parameters = [each for each in arguments if isinstance(each, Term)]
            context = [each for each in arguments if not isinstance(each, Term)]
            symbol = new_symbol(function.__name__, parameters, function(*arguments), opaque)
            template = notation(*context) if callable(notation) else notation
            describe(symbol, _about(function, template, parameters, context))
            is_standard = function.__module__.startswith("proofs.")
            if not is_standard:
                _of_scripts.add(symbol)
            return written(symbol, template, is_standard=is_standard)

        @functools.wraps(function)
        def apply(*arguments: Any) -> Term:
            if len(arguments) != len(names):
                raise KernelError(f"{function.__name__} takes ({', '.join(names)}).")
            values = [
                term(each, sorts.get(name)) if isinstance(each, Term | int | Fraction) else each
                for name, each in zip(names, arguments, strict=True)
            ]
            symbol = symbol_for(*(each.sort if isinstance(each, Term) else each for each in values))
            return symbol(*(each for each in values if isinstance(each, Term)))

        setattr(apply, KIND, "definition")
        return apply

    return decorate


def _about(
    function: Callable[..., Any], template: str | None, parameters: Sequence[Term], context: list
) -> str:
    """Its docstring, its notation, and the functions that this symbol was made for."""
    names = [each.head.name for each in parameters]
    notation = filled_with(template, names) if template else ""
    given = ", ".join(each.__name__ for each in context if inspect.isfunction(each))
    notes = [notation and f"Written “{notation}”.", given and f"For {given}."]
    return f"{summary(function)}\n{' '.join(filter(None, notes))}"


def spelled_out(atom: Term) -> str:
    """The definition of the atom's head, in notation."""
    if not is_defined(atom):
        return f"{Page([atom]).text(atom)} is arbitrary"
    found = meaning(atom)
    atom, shape = atom.head(*found.parameters), found.shape
    match shape:
        case ForAll(bound, body, besides):
            start = "" if besides is TRUE else "{2}, and "
            form = f"{{0}} means: {start}for all {_slots(bound, 3)}, {{1}}"
            terms = [body, besides, *bound]
        case Exists(bound, body):
            form, terms = f"{{0}} means: for some {_slots(bound, 2)}, {{1}}", [body, *bound]
        case Choice(variable, condition):
            form, terms = "{0} is some {1} with {2}, if there is one", [variable, condition]
        case Array(_, sizes, indices, entry, _):
            form = "{1} = {2}"
            if sizes:
                form += f", with size {_slots(sizes, 3)}"
            terms = [atom[tuple(indices)], entry, *sizes]
        case _:
            assert found.equation
            form, terms = "{0} = {1}", [found.equation.statement.arguments[1]]
            form = "{0} means: {1}" if atom.sort is kernel.BOOL else form
    terms = [atom, *map(term, terms)]
    return form.format(*map(Page(terms).text, terms))


def _slots(things: Sequence[Any], first: int) -> str:
    return ", ".join(f"{{{first + number}}}" for number in range(len(things)))


def new_symbol(name: str, parameters: Sequence[Term], shape: Any, opaque: bool = False) -> Symbol:
    """Have the kernel define a symbol by the rule that suits its shape."""
    found = Meaning(parameters, shape)
    match shape:
        case Unknown(sort):
            return Symbol(name, tuple(each.sort for each in parameters), sort)
        case Array():
            symbol, sizes, found.entries = kernel.define_array(name, parameters, *shape)
            found.automatic.append(sizes)
        case Recursion():
            *others, last = parameters
            symbol, found.equation = kernel.define_recursively(name, others, last, *shape)
        case Choice(variable, condition):
            (symbol,), found.choice = kernel.choose(name, parameters, [variable], condition)
        case ForAll() | Exists():
            symbol = _quantified(name, found)
        case _:
            symbol, found.equation = kernel.define(name, parameters, term(shape))
            found.automatic += [] if opaque else [found.equation]
            found.is_opaque = opaque
    _meanings[symbol] = found
    return symbol


def _quantified(name: str, found: Meaning) -> Symbol:
    """Hilbert's device: P holds for all x just if it holds at a counterexample, if there is one."""
    shape, parameters = found.shape, found.parameters
    sought = Not(shape.body) if isinstance(shape, ForAll) else shape.body
    found.witnesses, found.choice = kernel.choose(name, parameters, shape.variables, sought)
    picks = zip(shape.variables, found.witnesses, strict=True)
    body = substitute(shape.body, {x.head: witness(*parameters) for x, witness in picks})
    if isinstance(shape, ForAll) and shape.besides is not TRUE:
        body = And(shape.besides, body)
    symbol, found.equation = kernel.define(name, parameters, body)
    for witness in found.witnesses:
        # Whoever mentions a witness wants the equation that gives it its meaning.
        _meanings[witness] = Meaning(parameters, None, automatic=[found.equation])
    return symbol


def automatic_facts(
    statements: Iterable[Term], more: Callable[[Term], Iterable[Theorem]]
) -> list[Theorem]:
    """The definitions, sizes and entries of everything that the statements mention."""
    facts: dict[Term, Theorem] = {}
    seen: set[Term] = set()
    pending = list(statements)
    while pending:
        fresh = [each for each in subterms(pending) if each not in seen]
        seen.update(fresh)
        found = [fact for each in fresh for fact in (*_facts_about(each), *more(each))]
        pending = [fact.statement for fact in found]
        facts.update((fact.statement, fact) for fact in found)
    return [fact for statement, fact in facts.items() if statement is not TRUE]


def _facts_about(each: Term) -> Iterator[Theorem]:
    if each.head in _meanings:
        found = _meanings[each.head]
        yield from (found.at(fact, each.arguments) for fact in found.automatic)
    if not each.arguments or each.arguments[0].sort.element is None:
        return
    array, *indices = each.arguments
    built = _meanings.get(array.head)
    if each.head is array.sort.entry and built and built.entries:
        yield built.at(
            built.entries, array.arguments, *zip(built.shape.indices, indices, strict=True)
        )
    elif each.head in array.sort.sizes and not (built and built.entries):
        yield array_laws(array.sort)[0].at(u=array)
