"""One side of an exact certificate, as the values that the checker in Lean reads."""

from collections.abc import Iterable
from typing import Any

from proofs.stability.checker.families.exact import Denial
from proofs.stability.checker.families.polynomials import (
    UNIT,
    Polynomial,
    Ratio,
    T,
    read_polynomial,
)
from proofs.stability.checker.families.positivity import MAXIMUM, Piece


def listed(items: Iterable[str], separator: str = ", ") -> str:
    return f"[{separator.join(items)}]"


class Writer:
    """Lean numbers the variables: t, the candidate's coordinates, and then the pieces."""

    def __init__(self, coordinates: list[str], pieces: list[Piece]) -> None:
        self.pieces = [piece.name for piece in pieces]
        self.numbers = {name: i for i, name in enumerate([T, *coordinates, *self.pieces])}

    def polynomial(self, polynomial: Polynomial) -> str:
        terms = polynomial.terms.items()
        return _horner([(c, sorted(self.numbers[name] for name in m)) for m, c in terms], 0)

    def ratio(self, ratio: Ratio) -> str:
        return f"⟨{self.polynomial(ratio.top)}, {self.polynomial(ratio.bottom)}⟩"

    def refutation(self, name: str, denial: Denial, tree: Any) -> str:
        conditions = (
            f"({self.ratio(r)}, {str(strict).lower()})" for r, strict in denial.conditions
        )
        return "\n".join(
            [
                f"def {name} : Refutation where",
                "  conditions := " + listed(conditions, ",\n    "),
                "  pieces := " + listed(map(self._piece, denial.pieces), ",\n    "),
                f"  tree := {self._tree(tree)}",
            ]
        )

    def _piece(self, piece: Piece) -> str:
        kind = ".larger" if piece.kind == MAXIMUM else ".choice"
        return " ".join([kind, *map(self.ratio, piece.arguments)])

    def _tree(self, tree: Any) -> str:
        if "sum" in tree:
            return "\n    (.leaf " + listed(map(self._summand, tree["sum"]), ",\n      ") + ")"
        if "split" in tree:
            step = f".split {self.polynomial(read_polynomial(tree['split']))}"
        else:
            step = f".cases {self.pieces.index(tree['cases'])}"
        return f"\n    ({step}{''.join(map(self._tree, tree['then']))})"

    def _summand(self, saved: Any) -> str:
        base = read_polynomial(saved["square"]) if "square" in saved else UNIT
        weight = self.polynomial(read_polynomial(saved["weight"]))
        return f"⟨{weight}, {self.polynomial(base)}, {saved['facts']}⟩"


def _horner(terms: list[tuple[int, list[int]]], variable: int) -> str:
    """a + x·b, where x is that variable, and a has only later ones."""
    if not any(monomial for _, monomial in terms):
        constant = sum(c for c, _ in terms)
        return f"({'minus' if constant < 0 else 'plus'} {abs(constant)})"
    free = [(c, monomial) for c, monomial in terms if variable not in monomial]
    divided = [(c, monomial[1:]) for c, monomial in terms if variable in monomial]
    return f"(H {_horner(free, variable + 1)} {_horner(divided, variable)})"
