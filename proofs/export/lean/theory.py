"""The kernel's definitions and statements as Lean declarations."""

from collections.abc import Iterable, Sequence

from proofs.export.lean.printing import (
    PLAIN_SORTS,
    NotExportable,
    Printer,
    array_kind,
    enclosed,
    is_array_field,
    variables_of,
)
from proofs.export.lean.text import docstring, identifier, unused_name, wrapped
from proofs.kernel import TRUE, Hypothesis, Sort, Symbol, Term, Theorem
from proofs.kernel.rules import Derivation
from proofs.kernel.terms import subterms
from proofs.scripts.definitions import Exists, ForAll, defining_facts, quantifier
from proofs.scripts.registry import description


class Theory:
    """Declares each symbol when it is first needed, after those that it mentions."""

    def __init__(self, theorems: Iterable[Theorem]) -> None:
        self.unknowns: list[str] = []  # the fields of the class Setting
        self.fields: list[str] = []
        self.declarations: list[str] = []
        self.is_stating = True  # afterwards, an unknown is one that only a proof mentions
        self._origins = _origins([*theorems, *defining_facts()])
        self._names: dict[Symbol | Sort, str] = {}
        self._hypotheses: dict[int, str] = {}
        self._global: set[str] = set()
        self._taken: set[str] = set()

    def new_name(self, name: str) -> str:
        found = unused_name(name, self._taken)
        self._taken.add(found)
        self._global.add(found)
        return found

    def printer(self, variables: Sequence[Symbol], *terms: Term) -> Printer:
        """For the terms, with the variables bound. Any other variable may have any value."""
        for each in subterms([*(variable() for variable in variables), *terms]):
            self.sort(each.sort)
            head = each.head
            if isinstance(head, Symbol) and not (head.is_variable or is_array_field(head)):
                self.symbol(head)
        local: dict[Symbol, str] = {}
        for variable in variables:
            name = identifier(variable.name)
            while name in self._global or name in local.values():
                name += "'"
            local[variable] = name
        self._taken.update(local.values())

        def name_of(symbol: Symbol) -> str:
            if not symbol.is_variable:
                return self.symbol(symbol)
            return local.get(symbol) or f"(default : {self.sort(symbol.sort)})"

        return Printer(name_of, self.sort)

    def sort(self, sort: Sort) -> str:
        if sort not in self._names:
            self._names[sort] = PLAIN_SORTS.get(sort) or self._new_sort(sort)
        return self._names[sort]

    def symbol(self, symbol: Symbol) -> str:
        if symbol not in self._names:
            origin = self._origins.get(symbol)
            if origin is None:
                self._declare_unknown(symbol)
            else:
                getattr(self, f"_{origin.rule}")(origin.defined, *origin.arguments)
        return self._names[symbol]

    def hypothesis(self, hypothesis: Hypothesis) -> str:
        if id(hypothesis) not in self._hypotheses:
            name, statement = hypothesis
            about = description(statement) or f"The assumption “{name}”."
            self._hypotheses[id(hypothesis)] = self._state(f"assumes_{name}", about, statement)
        return self._hypotheses[id(hypothesis)]

    def statement(self, name: str, about: str, theorem: Theorem) -> str:
        assumed = [self.hypothesis(each) for each in theorem.hypotheses]
        return self._state(name, about, theorem.statement, assumed)

    def _state(self, name: str, about: str, claim: Term, assumed: Sequence[str] = ()) -> str:
        variables = variables_of(claim)
        body = self.printer(variables, claim).quantified("∀", variables, claim)
        lines = [" ".join(f"{each} →" for each in assumed)] if assumed else []
        name = self.new_name(name)
        self._add(about, f"def {name} : Prop", *lines, body)
        return name

    def _add(self, about: str, heading: str, *body: str) -> None:
        lines = [wrapped(f"{heading} :="), *(wrapped(each, 2) for each in body)]
        self.declarations.append(docstring(about) + "\n".join(lines))

    def _new_sort(self, sort: Sort) -> str:
        if sort.element is None:
            name = self.new_name(sort.name)
            if self.is_stating:
                self.unknowns += [f"  {name} : Type", f"  [{name}'s : Inhabited {name}]"]
                self.fields.append(name)
                self.declarations.append(f"instance : Inhabited {name} := Setting.{name}'s")
            else:
                self.declarations.append(f"abbrev {name} := Unit")
            return name
        parts = [enclosed(self.sort(each)) for each in (sort.tag_sort, sort.element) if each]
        if sort.length is not None:
            if any(each.head in self._origins for each in subterms([sort.length])):
                raise NotExportable(f"the length of the sort {sort.name} uses a definition")
            parts.insert(0, Printer(self.symbol, self.sort).argument(sort.length))
        return " ".join([array_kind(sort), *parts])

    def _declare_unknown(self, symbol: Symbol) -> None:
        signature = Printer(self.symbol, self.sort).signature(symbol)
        name = self._names[symbol] = self.new_name(symbol.name)
        if self.is_stating:
            field = wrapped(f"{name} : {signature}", 2)
            self.unknowns.append(docstring(description(symbol), "  ") + field)
            self.fields.append(name)
        else:
            self._add("", f"def {name} : {signature}", "default")

    def _function(
        self, symbol: Symbol, parameters: Sequence[Term], show: Printer, body: str
    ) -> None:
        binders, sort = show.binders(heads(parameters)), self.sort(symbol.sort)
        name = self._names[symbol] = self.new_name(symbol.name)
        self._add(description(symbol), f"def {name}{binders} : {sort}", body)

    # One method for each of the kernel's rules of definition, with the arguments that it recorded.

    def _define(self, defined: Sequence[Symbol], parameters: Sequence[Term], body: Term) -> None:
        shape = quantifier(defined[0]) or Exists([], body)
        besides = shape.besides if isinstance(shape, ForAll) else TRUE
        show = self.printer(heads([*parameters, *shape.variables]), besides, shape.body)
        sign = "∀" if isinstance(shape, ForAll) else "∃"
        text = show.quantified(sign, heads(shape.variables), shape.body)
        if besides is not TRUE:
            text = f"{show.argument(besides)} ∧ ({text})"
        self._function(defined[0], parameters, show, text)

    def _define_recursively(
        self,
        defined: Sequence[Symbol],
        parameters: Sequence[Term],
        base: Term,
        previous: Term,
        step: Term,
    ) -> None:
        show = self.printer(heads([*parameters, previous]), base, step)
        text = f"recursion {recursion_arguments(show, parameters[-1], base, previous, step)}"
        self._function(defined[0], parameters, show, text)

    def _define_array(
        self,
        defined: Sequence[Symbol],
        parameters: Sequence[Term],
        sizes: Sequence[Term],
        entry: Term,
        indices: Sequence[Term],
        tags: Sequence[Term],
    ) -> None:
        show = self.printer(heads([*parameters, *indices]), *sizes, *tags, entry)
        maker = show.applied(f"{array_kind(defined[0].sort)}.of", [*sizes, *tags])
        text = f"{maker} fun {' '.join(map(show, indices))} => {show(entry)}"
        self._function(defined[0], parameters, show, text)

    def _choose(
        self,
        defined: Sequence[Symbol],
        parameters: Sequence[Term],
        chosen: Sequence[Term],
        condition: Term,
    ) -> None:
        show = self.printer(heads([*parameters, *chosen]), condition)
        choice = f"Classical.epsilon {predicate(show, heads(chosen), condition)}"
        if len(chosen) > 1:
            name = self.new_name(f"{defined[0].name} and others")
            self._add("", f"def {name}{show.binders(heads(parameters))}", choice)
            choice = f"({show.applied(name, parameters)})"
        for symbol, path in zip(defined, _projections(len(chosen)), strict=True):
            self._function(symbol, parameters, show, choice + path)

    def _array_laws(self, defined: Sequence[Symbol], u: Term, v: Term) -> None:
        show = self.printer([u.head, v.head])
        if self.is_stating:  # its definition needs a law, which comes after the statements
            raise NotExportable("a statement mentions the place where two arrays differ")
        for number, symbol in enumerate(defined):
            text = f"({difference_law(show, u, v)}){'.choose_spec' * number}.choose"
            self._function(symbol, [u, v], show, text)


def heads(variables: Iterable[Term]) -> list[Symbol]:
    return [each.head for each in variables]


def recursion_arguments(show: Printer, k: Term, base: Term, previous: Term, step: Term) -> str:
    first, later = f"fun {show(k)}", f"fun {show(k)} {show(previous)}"
    return f"({first} => {show(base)}) ({later} => {show(step)}) {show(k)}"


def difference_law(show: Printer, u: Term, v: Term) -> str:
    return show.applied(f"Laws.differ{array_kind(u.sort)}", [u, v])


def predicate(show: Printer, chosen: Sequence[Symbol], condition: Term) -> str:
    """The condition as a function of one value, which is a tuple if several are chosen."""
    whole = show.name(chosen[0]) if len(chosen) == 1 else "t₀"
    parts = {x: whole + path for x, path in zip(chosen, _projections(len(chosen)), strict=True)}
    sort = " × ".join(show.sort(each.sort) for each in chosen)
    return f"(fun ({whole} : {sort}) => {show.renaming(parts)(condition)})"


def _projections(count: int) -> list[str]:
    return [".2" * number + ".1" * (number < count - 1) for number in range(count)]


def _origins(theorems: Sequence[Theorem]) -> dict[Symbol, Derivation]:
    """The rule that defined each symbol. A symbol with none is left unknown, which is safe."""
    seen, pending = set(theorems), list(theorems)
    while pending:
        fresh = set(pending.pop().derivation.parents) - seen
        seen |= fresh
        pending += fresh
    return {symbol: each.derivation for each in seen for symbol in each.derivation.defined}
