"""The kernel's terms, definitions and statements in Lean's syntax."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import groupby

from proofs.export.lean.text import docstring, identifier, unused_name, wrapped
from proofs.kernel import BOOL, INT, REAL, TRUE, Hypothesis, Sort, Symbol, Term, Theorem
from proofs.kernel.rules import Derivation
from proofs.kernel.terms import subterms
from proofs.scripts.definitions import Exists, ForAll, defining_facts, quantifier
from proofs.scripts.lemmas import description

# The kernel's terms in Lean's syntax. Printing commutes with putting terms for variables.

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


# The kernel's definitions and statements as Lean declarations.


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
    return [".2" * number + (".1" if number < count - 1 else "") for number in range(count)]


def _origins(theorems: Sequence[Theorem]) -> dict[Symbol, Derivation]:
    """The rule that defined each symbol. A symbol with none is left unknown, which is safe."""
    seen, pending = set(theorems), list(theorems)
    while pending:
        fresh = set(pending.pop().derivation.parents) - seen
        seen |= fresh
        pending += fresh
    return {symbol: each.derivation for each in seen for symbol in each.derivation.defined}
