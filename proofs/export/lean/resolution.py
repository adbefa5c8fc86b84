"""A step's Boolean structure as clauses, and their refutation by resolution."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from proofs.export.lean.linear import Oracle
from proofs.export.lean.theory import NotExportable
from proofs.kernel import BOOL, Term

# A step's Boolean structure as numbered formulas, and the sign patterns that each rules out.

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


# Clause learning over a step's Boolean structure, written down so that Lean need not search.
#
# z3's own proofs do not port, and `grind` can hang on a whole step. Here z3 only points out small
# sets of atoms that clash.


@dataclass(frozen=True, eq=False)
class Clash:
    """Literals that cannot all hold: by `proof`, by `chain`, or with neither as a fact.

    A chain derives literals, each from the clash that rules its negation out, and ends in `last`.
    """

    number: int
    literals: tuple[int, ...]
    proof: str = ""
    chain: tuple[tuple[int, "Clash"], ...] = ()
    last: "Clash | None" = None

    def used(self) -> str:
        return self.proof or " ".join([f"clash{self.number}", *map(evidence, self.literals)])


def refute(skeleton: Skeleton) -> tuple[str, list[tuple[int, ...]]]:
    """A theorem of propositional logic, from the roots and some facts to False; and those facts."""
    final = _Search(skeleton).run()
    needed = _ancestors(final)
    facts = [each for each in needed if not each.proof and each.last is None]
    atoms = " ".join(skeleton.text(number + 1) for number in range(len(skeleton.atoms)))
    binders = [f"{{{atoms} : Prop}}"] if atoms else []
    binders += [f"(given{n} : {skeleton.text(root)})" for n, root in enumerate(skeleton.roots)]
    for fact in facts:
        claim = " → ".join([*map(skeleton.text, fact.literals), "False"])
        binders.append(f"(clash{fact.number} : {claim})")
    lines = [f"{' '.join(binders)} : False :="]
    lines += [_derived(each, skeleton) for each in needed if each.last is not None]
    return "\n".join([*lines, f"  {final.used()}"]), [each.literals for each in facts]


def _ancestors(final: Clash) -> list[Clash]:
    found, pending = {final}, [final]
    while pending:
        clash = pending.pop()
        fresh = {*(reason for _, reason in clash.chain), clash.last or clash} - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda each: each.number)


def _derived(clash: Clash, skeleton: Skeleton) -> str:
    assert clash.last is not None
    binders = "".join(f" ({evidence(each)} : {skeleton.text(each)})" for each in clash.literals)
    lines = [f"  have clash{clash.number}{binders} : False :="]
    for literal, reason in clash.chain:
        start = "Classical.byContradiction fun" if literal > 0 else "fun"
        claim = f"{evidence(literal)} : {skeleton.text(literal)}"
        lines.append(f"    have {claim} := {start} {evidence(-literal)} => {reason.used()}")
    return "\n".join([*lines, f"    {clash.last.used()}"])


class _Search:
    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, self._oracle = skeleton, Oracle(skeleton.atoms)
        self._count = 0
        self._containing: dict[int, list[Clash]] = defaultdict(list)
        self._trail: dict[int, tuple[int, Clash | None]] = {}  # each true literal's level and cause
        self._level = 0
        self._activity: dict[int, float] = defaultdict(float)
        self._pending = [self._add(literals, proof) for literals, proof in skeleton.rules()]
        for number, root in enumerate(skeleton.roots):
            self._pending.append(self._add((-root,), f"{evidence(-root)} given{number}"))

    def run(self) -> Clash:
        while True:
            conflict = self._propagate() or self._ask_theory()
            if conflict is None:
                self._level += 1
                self._assign(self._choice(), None)
                continue
            learned = self._learn(conflict)
            if not learned.literals:
                return learned
            levels = sorted(self._trail[each][0] for each in learned.literals)
            self._level = levels[-2] if len(levels) > 1 else 0
            self._trail = {k: v for k, v in self._trail.items() if v[0] <= self._level}
            self._pending = [learned]

    def _add(
        self,
        literals: tuple[int, ...],
        proof: str = "",
        chain: tuple[tuple[int, Clash], ...] = (),
        last: Clash | None = None,
    ) -> Clash:
        self._count += 1
        clash = Clash(self._count, literals, proof, chain, last)
        for each in literals:
            self._containing[each].append(clash)
        return clash

    def _assign(self, literal: int, cause: Clash | None) -> None:
        self._trail[literal] = self._level, cause
        self._pending += self._containing[literal]

    def _propagate(self) -> Clash | None:
        for clash in self._pending:  # which grows meanwhile
            undecided = [each for each in clash.literals if each not in self._trail]
            if not undecided:
                return clash
            if len(undecided) == 1 and -undecided[0] not in self._trail:
                self._assign(-undecided[0], clash)
        self._pending = []
        return None

    def _ask_theory(self) -> Clash | None:
        atoms = [each for each in self._trail if abs(each) not in self._skeleton.nodes]
        clashing = self._oracle.conflict(atoms)
        return None if clashing is None else self._add(tuple(clashing))

    def _choice(self) -> int:
        """A way to make some true formula true, preferring those in recent conflicts."""
        ways = map(self._skeleton.ways_to_hold, self._trail)
        unmet = [each for each in ways if not any(way in self._trail for way in each)]
        possible = [way for each in unmet for way in each if -way not in self._trail]
        if not possible:
            raise NotExportable("no argument was found for it")
        return max(possible, key=lambda each: self._activity[abs(each)])

    def _learn(self, conflict: Clash) -> Clash:
        """Replace literals by their causes until one is left of this level, or none of level 0."""
        cut, chain = set(conflict.literals), []
        for literal, (_, cause) in reversed(self._trail.items()):
            if literal not in cut:
                continue
            if self._level and sum(self._trail[each][0] == self._level for each in cut) == 1:
                break
            assert cause is not None
            chain.append((literal, cause))
            cut = cut.union(cause.literals) - {literal, -literal}
        for literal in (*cut, *(each for each, _ in chain)):
            self._activity[abs(literal)] += self._count
        if not chain:
            return conflict
        return self._add(tuple(sorted(cut)), chain=tuple(reversed(chain)), last=conflict)
