"""The only makers of theorems: four rules of inference, four of definition, and arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from proofs.kernel.terms import (
    BOOL,
    INT,
    And,
    If,
    Implies,
    KernelError,
    Not,
    Or,
    Sealed,
    Sort,
    Symbol,
    Term,
    require,
    script,
    substitute,
    term,
    variables,
)
from proofs.smt.obligations import Obligation
from proofs.smt.steps import decide


class Hypothesis(NamedTuple):
    """An assumption. It is taken to hold for all values of its variables."""

    name: str
    statement: Term


class Step(NamedTuple):
    """One question that z3 answered: the premises contradict the negation of the goal."""

    obligation: Obligation
    goal: Term
    premises: tuple[Theorem, ...]


class Derivation(NamedTuple):
    """The rule that made a theorem, what it was given, and the symbols that it defined.

    No rule reads this. It is there so that another prover can repeat the proof.
    """

    rule: str
    arguments: tuple[Any, ...] = ()
    parents: tuple[Theorem, ...] = ()
    defined: tuple[Symbol, ...] = ()


class StepFailed(Exception):
    """The solver did not confirm a step. `undecided` says why, unless it found a countermodel."""

    def __init__(self, message: str, undecided: str = "") -> None:
        super().__init__(message)
        self.undecided = undecided


class Theorem(Sealed):
    """If the hypotheses hold, the statement holds for all values of its variables.

    The object is an empty handle. What it says is in the kernel's register, so a handle made in
    any other way than by a rule says nothing.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, *_: object) -> None:
        raise KernelError("Only the kernel's rules make theorems.")

    @property
    def statement(self) -> Term:
        return _record(self).statement

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        return _record(self).hypotheses

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every solver step that the theorem rests on, each after those that it uses."""
        return _record(self).steps

    @property
    def derivation(self) -> Derivation:
        return _record(self).derivation

    @property
    def obligations(self) -> list[Obligation]:
        return [step.obligation for step in self.steps]

    def at(self, /, **values: Any) -> Theorem:
        """`instantiate`, with the variables given by name."""
        found = {}
        for name, value in values.items():
            named = [each for each in self.statement.variables if each.name == name]
            require(len(named) == 1, f"The theorem has {len(named)} variables called {name}.")
            found[named[0]()] = value
        return instantiate(self, found)


class _Record(NamedTuple):
    statement: Term
    hypotheses: tuple[Hypothesis, ...]
    steps: tuple[Step, ...]
    derivation: Derivation


_register: WeakKeyDictionary[Theorem, _Record] = WeakKeyDictionary()


def _record(theorem: Theorem) -> _Record:
    is_genuine = type(theorem) is Theorem and theorem in _register
    require(
        is_genuine, f"Expected a theorem made by the kernel, not this {type(theorem).__name__}."
    )
    return _register[theorem]


def _theorem(
    statement: Term,
    derivation: Derivation,
    assumed: Sequence[Hypothesis] = (),
    solved: Sequence[Step] = (),
) -> Theorem:
    records = [_record(parent) for parent in derivation.parents]
    hypotheses = {id(each): each for record in records for each in record.hypotheses}
    steps = {id(each): each for record in records for each in record.steps}
    theorem = object.__new__(Theorem)
    _register[theorem] = _Record(
        term(statement, BOOL),
        (*hypotheses.values(), *assumed),
        (*steps.values(), *solved),
        derivation,
    )
    return theorem


def _bind(parameters: Iterable[Term], *bodies: Term) -> tuple[Term, ...]:
    """Check that the parameters are distinct variables, and that the bodies have no others."""
    listed = tuple(map(term, parameters))
    heads = {each.head for each in listed if each.head in each.variables}
    require(len(heads) == len(listed), "Expected distinct variables: not constants or other terms.")
    stray = sorted(each.name for body in bodies for each in term(body).variables - heads)
    require(not stray, f"Stray variable {', '.join(stray)}: list it, or make it a constant.")
    return listed


def _new_function(name: str, parameters: Sequence[Term], sort: Sort) -> Term:
    """A symbol made after its definition's body, which therefore cannot mention it."""
    return Symbol(name, tuple(each.sort for each in parameters), sort)(*parameters)


def assume(name: str, statement: Term, for_all: Iterable[Term] = ()) -> Theorem:
    """A theorem that rests on itself. Each of its variables must be listed in `for_all`."""
    require(type(name) is str and bool(name.strip()), "An assumption needs a name.")
    _bind(for_all, statement)
    return _theorem(statement, Derivation("assume"), assumed=[Hypothesis(name, statement)])


def instantiate(theorem: Theorem, values: Mapping[Term, Any]) -> Theorem:
    """Put terms for variables. Hypotheses hold for all values, so they stay as they are."""
    pairs = list(values.items())
    _bind(variable for variable, _ in pairs)
    terms = {variable.head: term(value, variable.sort) for variable, value in pairs}
    derivation = Derivation("instantiate", tuple(terms.items()), (theorem,))
    return _theorem(substitute(_record(theorem).statement, terms), derivation)


def deduce(name: str, goal: Term, premises: Iterable[Theorem] = ()) -> Theorem:
    """The goal, if z3 finds that it follows from the premises exactly as they stand."""
    premises = tuple(premises)
    text = script([*(_record(each).statement for each in premises), Not(term(goal, BOOL))])
    answer = decide(text)
    if answer.outcome == "sat":
        raise StepFailed(f"{name}: the goal does not follow from the premises")
    if answer.outcome != "unsat":
        raise StepFailed(f"{name}: {answer.reason}", undecided=answer.reason or "no answer")
    step = Step(Obligation(str(name), text), goal, premises)
    return _theorem(goal, Derivation("deduce", (str(name),), premises), solved=[step])


def induction_cases(claim: Term, k: Term) -> tuple[Term, Term]:
    """The two statements that `induct` needs."""
    _bind([k])
    require(k.sort is INT, "Induction is on an integer variable.")
    base = substitute(term(claim, BOOL), {k.head: term(0)})
    return base, Implies(And(k >= 0, claim), substitute(claim, {k.head: k + 1}))


def induct(claim: Term, k: Term, base: Theorem, step: Theorem) -> Theorem:
    """From the claim at 0, and from k to k + 1 for k ≥ 0: the claim for every k ≥ 0."""
    base_case, step_case = induction_cases(claim, k)
    require(_record(base).statement is base_case, "The base is not the claim at 0.")
    require(_record(step).statement is step_case, "The step does not lead from k to k + 1.")
    return _theorem(Implies(k >= 0, claim), Derivation("induct", (claim, k), (base, step)))


def define(name: str, parameters: Iterable[Term], body: Term) -> tuple[Symbol, Theorem]:
    """A new function f, with f(parameters) = body."""
    value = _new_function(name, _bind(parameters, body), term(body).sort)
    derivation = Derivation("define", (value.arguments, term(body)), defined=(value.head,))
    return value.head, _theorem(value == body, derivation)


def define_recursively(
    name: str, parameters: Iterable[Term], k: Term, base: Any, previous: Term, step: Term
) -> tuple[Symbol, Theorem]:
    """A new f(parameters, k): `base` for k ≤ 0, else `step`, where `previous` is f at k − 1."""
    *listed, k, previous = _bind([*parameters, k, previous], step)
    require(k.sort is INT, "Recursion is on an integer variable.")
    base, step = term(base, previous.sort), term(step, previous.sort)
    value = _new_function(name, _bind([*listed, k], base), previous.sort)
    later = substitute(step, {previous.head: value.head(*listed, k - 1)})
    given = (value.arguments, base, previous, step)
    derivation = Derivation("define_recursively", given, defined=(value.head,))
    return value.head, _theorem(value == If(k <= 0, base, later), derivation)


def choose(
    name: str, parameters: Iterable[Term], chosen: Iterable[Term], condition: Term
) -> tuple[list[Symbol], Theorem]:
    """New functions of the parameters, which meet the condition if any values of `chosen` do."""
    parameters, chosen = tuple(parameters), tuple(chosen)
    _bind([*parameters, *chosen], condition)
    picks = {x.head: _new_function(f"{name}.{x.head.name}", parameters, x.sort) for x in chosen}
    statement = Implies(condition, substitute(condition, picks))
    defined = tuple(pick.head for pick in picks.values())
    derivation = Derivation("choose", (parameters, chosen, condition), defined=defined)
    return list(defined), _theorem(statement, derivation)


def define_array(
    name: str,
    parameters: Iterable[Term],
    sort: Sort,
    sizes: Iterable[Any],
    indices: Iterable[Term],
    entry: Any,
    tags: Iterable[Any] = (),
) -> tuple[Symbol, Theorem, Theorem]:
    """A new array-valued function, its sizes and tag, and its entries inside the range."""
    sizes, tags = [term(size, INT) for size in sizes], [term(tag) for tag in tags]
    parameters, indices = _bind(parameters, *sizes, *tags), tuple(indices)
    _bind([*parameters, *indices], entry)
    value = _new_function(name, parameters, sort)
    require((len(sizes), len(tags)) == (len(sort.sizes), len(sort.tags)), "Wrong sizes or tags.")
    shape = And(
        *(of(value) == If(size >= 0, size, 0) for of, size in zip(sort.sizes, sizes, strict=True)),
        *(of(value) == term(tag, of.sort) for of, tag in zip(sort.tags, tags, strict=True)),
    )
    equation = value[indices] == term(entry, sort.element)
    given = (parameters, tuple(sizes), equation.arguments[1], indices, tuple(tags))
    derivation = Derivation("define_array", given, defined=(value.head,))
    entries = Implies(_inside(value, indices), equation)
    return value.head, _theorem(shape, derivation), _theorem(entries, derivation)


def array_laws(sort: Sort) -> tuple[Theorem, Theorem]:
    """No size of u is negative; and u = v, unless a size, the tag or an entry in range differs."""
    require(type(sort) is Sort and sort.element is not None, "Expected a sort of arrays.")
    u, v = variables("u v", sort)
    place = tuple(_new_function("difference", (u, v), INT) for _ in range(sort.rank))
    differences = [of(u) != of(v) for of in (*sort.sizes, *sort.tags)]
    extensionality = Or(u == v, *differences, And(_inside(u, place), u[place] != v[place]))
    derivation = Derivation("array_laws", (u, v), defined=tuple(each.head for each in place))
    sizes = And(*(of(u) >= 0 for of in sort.sizes))
    return _theorem(sizes, derivation), _theorem(extensionality, derivation)


def _inside(array: Term, indices: Sequence[Term]) -> Term:
    sizes = [of(array) for of in array.sort.sizes] or [term(array.sort.length)]
    return And(*(And(index >= 0, index < size) for index, size in zip(indices, sizes, strict=True)))
