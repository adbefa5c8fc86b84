"""A step's Boolean structure as numbered formulas, and the sign patterns that each rules out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofs.kernel import BOOL, Term

# For each connective: the signs that cannot hold together, of the formula (0) and its parts (1, 2),
# and a proof of False from a proof of each. A missing sign is 0.
_RULES: dict[str, list[tuple[tuple[int, ...], str]]] = {
    "∧": [((1, -1, 0), "{1} {0}.1"), ((1, 0, -1), "{2} {0}.2"), ((-1, 1, 1), "{0} ⟨{1}, {2}⟩")],
    "∨": [
        ((1, -1, -1), "Or.elim {0} {1} {2}"),
        ((-1, 1, 0), "{0} (Or.inl {1})"),
        ((-1, 0, 1), "{0} (Or.inr {2})"),
    ],
    "→": [
        ((1, 1, -1), "{2} ({0} {1})"),
        ((-1, -1, 0), "{0} (fun h => absurd h {1})"),
        ((-1, 0, 1), "{0} (fun _ => {2})"),
    ],
    "=": [
        ((1, 1, -1), "{2} (Eq.mp {0} {1})"),
        ((1, -1, 1), "{1} (Eq.mpr {0} {2})"),
        ((-1, 1, 1), "{0} (propext ⟨fun _ => {2}, fun _ => {1}⟩)"),
        ((-1, -1, -1), "{0} (propext ⟨fun h => absurd h {1}, fun h => absurd h {2}⟩)"),
    ],
    "¬": [((1, 1), "{0} {1}"), ((-1, -1), "{0} {1}")],
    "True": [((-1,), "{0} trivial")],
    "False": [((1,), "{0}")],
}
_SIGNS = {"and": "∧", "or": "∨", "=>": "→", "not": "¬", "true": "True", "false": "False"}


class Node(NamedTuple):
    connective: str
    parts: tuple[int, ...]


class Skeleton:
    """A literal is a formula's number, or minus that for its negation. Atoms come first."""

    def __init__(self, formulas: Sequence[Term]) -> None:
        self.atoms = list(dict.fromkeys(atom for each in formulas for atom in _atoms(each)))
        self.nodes: dict[int, Node] = {}
        self._numbers = {atom: number for number, atom in enumerate(self.atoms, 1)}
        self.roots = [self._number(each) for each in formulas]

    def _number(self, formula: Term) -> int:
        if formula not in self._numbers:
            connective, parts = _split(formula)
            node = Node(connective, tuple(map(self._number, parts)))
            self._numbers[formula] = len(self._numbers) + 1
            self.nodes[len(self._numbers)] = node
        return self._numbers[formula]

    def rules(self) -> Iterator[tuple[tuple[int, ...], str]]:
        """Literals that cannot all hold, and why, in terms of `evidence`."""
        for number, node in self.nodes.items():
            for signs, proof in _RULES[node.connective]:
                literals = [s * n for s, n in zip(signs, (number, *node.parts), strict=True)]
                distinct = tuple(dict.fromkeys(filter(None, literals)))
                yield distinct, proof.format(*map(evidence, literals))

    def ways_to_hold(self, literal: int) -> tuple[int, ...]:
        """If the literal leaves a choice, literals of which one must hold."""
        connective, parts = self.nodes.get(abs(literal), ("", ()))
        if connective == "=":
            return parts[0], -parts[0]
        if (connective, literal > 0) == ("∧", False):
            return -parts[0], -parts[1]
        if literal > 0 and connective in ("∨", "→"):
            return parts if connective == "∨" else (-parts[0], parts[1])
        return ()

    def text(self, literal: int) -> str:
        if literal < 0:
            return f"¬{self.text(-literal)}"
        if literal not in self.nodes:
            return f"p{literal}"
        connective, parts = self.nodes[literal]
        texts = [self.text(each) for each in parts]
        return f"({' '.join([*texts[:-1], connective, *texts[-1:]])})"


def evidence(literal: int) -> str:
    """The name of the literal's proof."""
    return f"yes{literal}" if literal > 0 else f"no{-literal}"


def _split(formula: Term) -> tuple[str, tuple[Term, ...]]:
    """Its connective and parts as Lean reads them, or no connective for an atom."""
    head, arguments = formula.head, formula.arguments
    if head == "distinct":
        return "¬", (Term("=", *arguments),)
    if head == "=" and arguments[0].sort is BOOL:
        return "=", arguments
    if head in ("and", "or") and len(arguments) > 2:
        return _SIGNS[head], (arguments[0], Term(head, *arguments[1:]))
    return (_SIGNS[head], arguments) if head in _SIGNS else ("", ())


def _atoms(formula: Term) -> Iterator[Term]:
    connective, parts = _split(formula)
    if not connective:
        yield formula
    for part in parts:
        yield from _atoms(part)
