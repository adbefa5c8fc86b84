"""A few literals that clash, as a small lemma over variables, which many steps can share."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import cache

from proofs.export.lean.linear import Monomials, Oracle, is_function, numbers_in
from proofs.export.lean.printing import PLAIN_SORTS, Printer, is_array_field
from proofs.kernel import INT, And, Sort, Symbol, Term
from proofs.kernel.terms import subterms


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
