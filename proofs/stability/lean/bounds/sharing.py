"""Terms as the steps spell them. A long one is defined once, so that the file grows linearly."""

from collections.abc import Iterable, Mapping

from proofs.stability.checker.bounds.terms import VARIABLES, Term
from proofs.stability.lean.bounds.notation import TYPES, applied, coordinate
from proofs.stability.lean.terms import Term as Lean
from proofs.stability.lean.terms import call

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
