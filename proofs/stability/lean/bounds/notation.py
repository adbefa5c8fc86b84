"""The checker's terms and rules in Lean's notation. meanings.lean defines the heads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from proofs.stability.checker.bounds.table import Blank, Pattern, Premise, Rule
from proofs.stability.checker.bounds.terms import HEADS, VARIABLES, Term
from proofs.stability.lean.terms import NotInLean, call
from proofs.stability.lean.terms import Term as Lean

# The checker's terms and rules in Lean's notation. meanings.lean defines the heads.

TYPES = {
    **{"real": "ℝ", "truth": "Prop", "index": "Nat", "feature": "Fin m", "vector": "Vec m"},
    **{"point": "α", "row": "ρ", "data": "List ρ", "run": "Run ρ α"},
}
_OPERATORS = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "neg": "neg", "pow": "^"},
    **{"and": "∧", "or": "∨", "implies": "→", "less": "<", "at_most": "≤", "equal": "="},
    **{"not": "Not", "where": "when", "run": "Run.mk", "true": "True"},
}
_WITH_M = {
    "sum": "sum",
    "largest": "greatest",
    "following": "following",
    "descending": "descending",
}
_TYPED = {"m": "(real m)", "origin": "(origin : α)", "batch": "(batch : List ρ)"}
_FIELDS = {"x": "x", "y": "y", "weight": "w", "offset": "b"}
_UNDEFINED = ("log_ndtr", "inverse_mills")


def numeral(value: int, sort: str) -> Lean:
    return Lean(str(value) if sort == "index" else f"({value} : ℝ)")


def function(variables: Sequence[str], body: Lean) -> Lean:
    binders = " ".join(f"({name} : {TYPES[VARIABLES[name]]})" for name in variables)
    return call("fun", binders, body) if variables else body


def coordinate(head: str, arguments: Sequence[Lean]) -> Lean | None:
    """Of a row, of a point, or of a parameter that has an entry for each feature."""
    if head in _FIELDS:
        index, owner, *feature = arguments
        return call(f"{owner.closed}.{_FIELDS[head]}", index, *feature)
    return call(str(arguments[0]), arguments[1]) if head == "entry" else None


def applied(
    head: str,
    arguments: Sequence[Lean],
    bind: Callable[[Sequence[str], Lean], Lean] = function,
) -> Lean:
    """A head of the language, on arguments that do not yet bind their variables."""
    if head in _UNDEFINED:
        raise NotInLean(f"the function {head} has no definition in Lean")
    if head in ("each", "always"):
        return call("∀", "j : Fin m" if head == "each" else "u : α", *arguments)
    if head == "every":
        return call("∀", f"r ∈ {arguments[0].closed}", arguments[1])
    places = zip(arguments, HEADS[head], strict=False)
    bound = [bind(place[:-1], each) if place[:-1] else each for each, place in places]
    if head in _WITH_M:
        return call(_WITH_M[head], "m", *bound)
    return call(_TYPED.get(head) or _OPERATORS.get(head, head), *bound)


def _pattern(pattern: Pattern, sort: str = "real") -> Lean:
    head = pattern.head
    if isinstance(head, int):
        return numeral(head, sort)
    if head not in HEADS:
        return call(head, *map(_pattern, pattern.arguments))
    return applied(head, list(map(_pattern, pattern.arguments, (p[-1] for p in HEADS[head]))))


def _type(blank: Blank) -> str:
    return " → ".join(TYPES[sort] for sort in (*map(VARIABLES.get, blank.parameters), blank.sort))  # type: ignore[index]


def _premise(premise: Premise) -> str:
    binders = " ".join(f"({name} : {TYPES[VARIABLES[name]]})" for name in premise.variables)
    parts = [*(_pattern(each).closed for each in premise.hypotheses), str(_pattern(premise.claim))]
    return (f"∀ {binders}, " if binders else "") + " → ".join(parts)


def rule_statement(rule: Rule) -> str:
    """It takes `context_of(rule)` implicitly, then its blanks, then its premises h1, h2, …."""
    context = {
        "α": "{α : Type} [Space α] [Euclidean α]",
        "ρ": "{ρ : Type} [Inhabited ρ]",
        "m": "{m : Nat} [NeZero m]",
    }
    binders = [context[name] for name in context_of(rule)]
    return " ".join([f"theorem Rule.{rule.name}", *binders, _signature(rule)])


@cache
def context_of(rule: Rule) -> list[str]:
    """Which of the space, the type of rows and the number of features the rule speaks of."""
    words = _signature(rule).replace("(", " ").replace(")", " ").replace(",", " ").split()
    return [name for name in ("α", "ρ", "m") if name in words]


def _signature(rule: Rule) -> str:
    blanks = [f"({name} : {_type(blank)})" for name, blank in rule.blanks.items()]
    premises = [f"(h{k} : {_premise(each)})" for k, each in enumerate(rule.premises, 1)]
    return " ".join([*blanks, *premises, ":", str(_pattern(rule.conclusion))])


# Terms as the steps spell them. A long one is defined once, so that the file grows linearly.

# leaves.lean has a function for each of these.
_AS_FUNCTIONS = ("add", "sub", "mul", "div", "neg", "pow", "less", "at_most", "equal")
_LONGEST_UNNAMED = 24


def in_order(variables: Iterable[str]) -> list[str]:
    return sorted(variables, key=list(VARIABLES).index)


def binders(variables: Iterable[str]) -> list[str]:
    return [f"({name} : {TYPES[VARIABLES[name]]})" for name in in_order(variables)]


class SharedTerms:
    """`constants` has Lean's name for each symbol. `declarations` grows as terms are spelled."""

    def __init__(self, constants: Mapping[Term, str]) -> None:
        self._spelled = {symbol: Lean(name) for symbol, name in constants.items()}
        self.declarations: list[str] = []

    def __call__(self, term: Term) -> str:
        """Fit to be a function's argument."""
        return self.spelled(term).closed

    def spelled(self, term: Term) -> Lean:
        if term not in self._spelled:
            found = self._written_out(term)
            is_long = len(str(found)) > _LONGEST_UNNAMED
            self._spelled[term] = self._named(term, found) if is_long else found
        return self._spelled[term]

    def _written_out(self, term: Term) -> Lean:
        parts = [self.spelled(each) for each in term.arguments]
        if term.head == "number":
            return call("num", str(term.value))
        if term.head == "index":
            return Lean(str(term.value))
        if term.head in VARIABLES or term.head in _AS_FUNCTIONS:
            return call(term.head, *parts)
        found = coordinate(term.head, parts) or applied(term.head, parts)
        return Lean(f"({found} : α)") if term.head == "uniform" else found

    def _named(self, term: Term, body: Lean) -> Lean:
        name = f"t{len(self.declarations)}"
        head = " ".join([name, *binders(term.free), ":", TYPES[term.sort]])
        self.declarations.append(f"noncomputable abbrev {head} := {body}")
        return call(name, *in_order(term.free))
