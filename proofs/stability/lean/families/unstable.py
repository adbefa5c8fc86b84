"""The Lean file for `unstable`: the claim, a checker with its soundness, and the certificate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from orders.objective import Objective
from proofs.export.lean.text import LeanFile, docstring, wrapped
from proofs.stability.answer import Stability
from proofs.stability.checker.families.certificate import EXACT
from proofs.stability.checker.families.exact import (
    CHEAPER,
    Denial,
    ExactSide,
    exact_sides,
    first_without_polynomial,
    read_optimum,
)
from proofs.stability.checker.families.family import Family
from proofs.stability.checker.families.polynomials import (
    UNIT,
    Polynomial,
    Ratio,
    T,
    read_polynomial,
)
from proofs.stability.checker.families.positivity import MAXIMUM, ROOT, Piece
from proofs.stability.lean.statement import Library, Statement, lean_file, library
from proofs.stability.lean.terms import (
    INTERCEPT,
    LABEL,
    PRODUCT,
    NotInLean,
    P,
    Term,
    Y,
    call,
    number,
)
from proofs.stability.replay.family import printed_family

# One side of an exact certificate, as the values that the checker in Lean reads.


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


# What `unstable` says of a family, for a person to compare with the report.

DATA_SETS = ("rowsWith", "rowsWithout")


def row_text(x: Any, y: Fraction) -> str:
    return f"⟨vector {listed(str(number(entry)) for entry in x)}, {number(y)}⟩"


def family_statements(statement: Statement, family: Family) -> Iterator[str]:
    yield from statement.definitions()
    yield library("families/definitions.lean")
    row = f"Row {len(family.test[0])}"
    abouts = "The data set for each k.", f"The same, less one copy of row {family.removed + 1}."
    for side, (name, about) in enumerate(zip(DATA_SETS, abouts, strict=True)):
        data, counts = family.rows(side)
        rows = zip(counts, data.X, data.y, strict=True)
        table = listed((f"({_copies(*count)}, {row_text(x, y)})" for count, x, y in rows), ",\n   ")
        yield f"{docstring(about)}def {name} (k : Nat) : List ({row}) := repeated\n  {table}"
    yield f"def testRow : {row} := {row_text(*family.test)}"
    yield _verdict(statement, family)


def _copies(per_repeat: int, once: int) -> str:
    if not per_repeat:
        return str(once)
    multiple = "k" if per_repeat == 1 else f"{per_repeat} * k"
    return f"{multiple} {'+' if once > 0 else '-'} {abs(once)}" if once else multiple


def _verdict(statement: Statement, family: Family) -> str:
    w, v = statement.candidate(), statement.candidate("'")
    first, second = f"Optimum (rowsWith k) {w}", f"Optimum (rowsWithout k) {v}"
    gap = f"{number(family.gap)} ≤ abs (lossAt testRow {w} - lossAt testRow {v})"
    if family.every_solver:
        about = "both data sets have optima, and any two of them keep the gap"
        lines = [
            f"(∃ {w}, {first}) ∧ (∃ {v}, {second}) ∧",
            f"∀ {w} {v}, {first} → {second} → {gap}",
        ]
    else:
        about = "the two data sets have a pair of optima that keeps the gap"
        lines = [f"∃ {w} {v}, {first} ∧ {second} ∧ {gap}"]
    head = f"def Verdict : Prop := ∀ k : Nat, {family.from_repeats} ≤ k →"
    return "\n".join(
        [docstring(f"Not uniformly stable: however large k is, {about}.") + head]
        + [wrapped(line, 2) for line in lines]
    )


# A printed Lean term on one side's rows, as data that Lean's `Expr.eval` turns back into it.

_OPERATIONS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "div",
    "neg": "neg",
    "abs": "size",
    "sqrt": "length",
    "maximum": "larger",
}
_RELATIONS = {"≤": "Le", "<": "Lt", "=": "Eq", "≠": "Ne"}
_ZERO, _ONE = Term("0"), Term("1")


class Entry(NamedTuple):
    """A row that stands `per_repeat`·t + `at_first` times."""

    x: Sequence[Fraction]
    y: Fraction
    per_repeat: int = 0
    at_first: int = 1


class Mirror(NamedTuple):
    """Variable 0 is t, and the weights and any intercept follow. `row` and `j` are those bound."""

    table: Sequence[Entry]
    row: Entry
    j: int = 0

    def expression(self, term: Term) -> str:
        head, arguments = term
        if head.isdigit():
            return f"(.numeral {head})"
        if head in _OPERATIONS:
            return _node(_OPERATIONS[head], *map(self.expression, arguments))
        if head in ("sign", "huber"):
            return self.expression(_defined(head, *arguments))
        match head:
            case ":":
                return self.expression(arguments[0])
            case "^":
                return _node("pow", self.expression(arguments[0]), arguments[1].head)
            case "if":
                (relation, sides), *branches = arguments
                return _node(
                    f"if{_RELATIONS[relation]}", *map(self.expression, (*sides, *branches))
                )
            case "∑":
                return self._sum(*arguments)
            case "largest":
                return self._largest(*arguments[0])
            case "diff" | "descending":
                return self._rearranged(head, self._line(arguments[0], arguments[1].arguments[1]))
        return self._leaf(head)

    def formula(self, claim: Term) -> str:
        head, arguments = claim
        if head != "∀":
            return _node(_RELATIONS[head].lower(), *map(self.expression, arguments))
        parts = [each.formula(arguments[1]) for each in self._bound(arguments[0].head)]
        return from_the_right(lambda a, b: _node("both", a, b), [*parts, ".always"])

    def _leaf(self, head: str) -> str:
        width = len(self.row.x)
        match head:
            case "w" | "intercept":
                return f"(.var {1 + (self.j if head == 'w' else width)})"
            case "r.x" | "r.y":
                return self.expression(number(self.row.x[self.j] if head == "r.x" else self.row.y))
            case "real" | "position":
                return f"(.count {width if head == 'real' else self.j + 1})"
            case "rows":
                return self._sum(Term("r ∈ S"), _ONE)
            case "dot":
                return self._sum(Term("j < m"), call("*", "r.x", "w"))
        raise NotInLean(f"there is no rule in Lean for {head} in a family")

    def _bound(self, binder: str) -> list["Mirror"]:
        """One for each row, or for each feature of a length such as `(m - 1)`."""
        if binder.startswith("r"):
            return [self._replace(row=row) for row in self.table]
        return [self._replace(j=j) for j in range(len(self.row.x) - binder.count("- 1"))]

    def _line(self, binder: Term, body: Term) -> list[str]:
        return [each.expression(body) for each in self._bound(binder.head)]

    def _sum(self, binder: Term, body: Term) -> str:
        terms = self._line(binder, body)
        if binder.head.startswith("r"):
            terms = [
                _node("mul", _copies_as_data(r), x) for r, x in zip(self.table, terms, strict=True)
            ]
        return from_the_right(lambda a, b: _node("add", a, b), [*terms, self.expression(_ZERO)])

    def _largest(self, source: str, arguments: tuple[Term, ...]) -> str:
        binder = Term("r") if source == "S.map" else arguments[0]
        line = self._line(binder, arguments[-1].arguments[1]) or [self.expression(_ZERO)]
        return from_the_right(lambda a, b: _node("larger", a, b), line)

    def _rearranged(self, function: str, line: list[str]) -> str:
        if function == "diff":
            return _node("sub", line[self.j + 1], line[self.j])
        if len(line) == 1:
            return line[0]
        if len(line) > 2 or len(self.row.x) > 2:
            raise NotInLean("there is no rule in Lean for descending on more than two features")
        larger = _node("larger", *line)
        return _node("sub", _node("add", *line), larger) if self.j else larger


def from_the_right(join: Callable[[str, str], str], parts: Sequence[str]) -> str:
    return reduce(lambda later, part: join(part, later), parts[::-1])


def _node(constructor: str, *arguments: str) -> str:
    return f"(.{constructor} {' '.join(arguments)})"


def _copies_as_data(row: Entry) -> str:
    return f"(.add (.mul (.count {row.per_repeat}) (.var 0)) (.count {row.at_first}))"


def _defined(function: str, a: Term, delta: Term = _ONE) -> Term:
    """As in definitions.lean."""
    if function == "sign":
        not_above = call("if", call("<", a, _ZERO), number(-1), _ZERO)
        return call("if", call("<", _ZERO, a), _ONE, not_above)
    linear = call("-", call("*", call("*", "2", delta), call("abs", a)), call("^", delta, "2"))
    return call("if", call("≤", call("abs", a), delta), call("^", a, "2"), linear)


# The Lean file for `unstable`: the claim, a checker with its soundness, and the certificate.

_LIBRARY = ("polynomials", "positivity", "unfolding", "sides")
# What the library sets for itself, which ends with its namespace and is not imported
_OPENING = """namespace Families
set_option linter.unusedSimpArgs false
open Lean.Grind
attribute [local instance] Semiring.natCast Ring.intCast"""
_ON_A_TABLE = (
    "rows_total, total_table, largest_table, all_table, all_none, all_features, descending_two"
)


def unstable_file(objective: Objective, stability: Stability) -> LeanFile:
    fixed, family = printed_family(objective, stability.family)
    statement, certificate = Statement(fixed), stability.certificate or {}
    if certificate.get("rests_on") != EXACT:
        missing = first_without_polynomial(statement.problem)
        has_root = any(t.operation == "power" and t.detail % 1 for t in statement.problem.nodes)
        raise NotInLean(
            f"there is no rule in Lean for {missing} in a family"
            if missing
            else "the family rests on z3, and there is a rule in Lean only for optima that are "
            "proved to be rational functions of k"
            + (", which sqrt can prevent" if has_root else "")
        )
    sides = exact_sides(statement.problem, family, certificate)
    proofs = [text for each in sides for text in SideProof(statement, *each).declarations()]
    body = [_OPENING, *proofs, _conclusion(statement, sides[0][0]), "end Families"]
    ending = "theorem verdict : Verdict := Families.separated"
    parts = (library(f"families/{name}.lean") for name in _LIBRARY)
    theorems = "\n".join(["namespace Families\n", *parts, "end Families"])
    shared = Library(theorems, stated=library("families/definitions.lean"))
    return lean_file(list(family_statements(statement, family)), shared, theorems, [*body, ending])


class SideProof:
    """Declares `optimal`, and for every solver `right`, in a namespace of the side's own."""

    def __init__(self, statement: Statement, side: ExactSide, saved: Any) -> None:
        self.statement, self.side, self.family, self.saved = statement, side, side.family, saved
        data, counts = self.family.rows(side.side)
        rows = zip(data.X, data.y, counts, strict=True)
        self.table = [Entry(x, y, a, a * side.first + b) for x, y, (a, b) in rows]
        self.mirror = Mirror(self.table, Entry(*self.family.test))
        self.width = len(self.family.test[0])
        self.rows = f"({DATA_SETS[side.side]} ({side.first} + t))"

    def declarations(self) -> Iterator[str]:
        yield f"namespace Side{self.side.side}"
        yield from self._certificate()
        yield from self._readings()
        yield from self._theorems()
        yield f"end Side{self.side.side}"

    def _ordered(self, loss: str, threshold: str) -> tuple[str, str]:
        return (threshold, loss) if _is_high(self.side) else (loss, threshold)

    def _certificate(self) -> Iterator[str]:
        side, statement, mirror = self.side, self.statement, self.mirror
        optimum, value = read_optimum(side, self.saved)
        denials, there = list(side.denials(value)), side.at(optimum)
        side.value_of(there)
        pieces = side.unknown.pieces
        if any(piece.kind == ROOT for piece in pieces.made):
            raise NotInLean("there is no rule in Lean for sqrt in a family, except of a square")
        writer = Writer(side.names, pieces.made)
        prediction = call("+", PRODUCT, INTERCEPT) if statement.problem.has_intercept else PRODUCT
        loss = mirror.expression(statement.loss.replaced({Y: LABEL, P: prediction}))
        threshold = mirror.expression(number(self.family.sides[side.side].threshold))
        lower, upper = self._ordered(loss, threshold)
        constraints = [mirror.formula(each) for each in statement.constraints] or [".always"]
        fields = {
            "cost": mirror.expression(statement.cost),
            "feasible": from_the_right("(.both {} {})".format, constraints),
            "lower": lower,
            "upper": upper,
            "optimum": listed(map(writer.ratio, optimum)),
            "value": writer.ratio(value),
            "roots": listed(map(writer.ratio, pieces.exact_roots + there.pieces.exact_roots)),
        }
        yield "\n".join(["def side : Side where", *(f"  {k} := {v}" for k, v in fields.items())])
        for denial in denials:
            yield writer.refutation(denial.name, denial, self.saved["refutations"][denial.name])
            test = "hasOptimum" if denial.name == CHEAPER else "hasAllRight"
            yield f"theorem {test} : side.{test} {denial.name} = true := by decide +kernel"

    def _readings(self) -> Iterator[str]:
        """That the certificate is about the printed objective."""
        entries = (f"({r.per_repeat}, {r.at_first - 1}, {row_text(r.x, r.y)})" for r in self.table)
        proof = from_the_right(
            "as_table {} <| {}".format, [*["(by omega)"] * len(self.table), "rfl"]
        )
        yield f"theorem data (t : Nat) : {self.rows} = table t {listed(entries)} :=\n  {proof}"
        own, at = self.statement.candidate(), f"(point (real t) {self._coordinates('')})"
        claims = {"cost": ("objective", f"= side.cost.eval {at}")}
        if self.statement.constraints:
            claims["feasible"] = ("Feasible", f"↔ side.feasible.Holds {at}")
        for name, (definition, meaning) in claims.items():
            yield (
                f"theorem {name} (t : Nat) {self._binders()} :\n"
                f"    {definition} {self.rows} {own} {meaning} := by\n"
                f"  simp only [data, {definition}, {_ON_A_TABLE}]\n"
                f"  exact {'rfl' if name == 'cost' else 'Iff.rfl'}"
            )

    def _binders(self) -> str:
        return self.statement.candidate_binders().replace("Vec m", f"Vec {self.width}")

    def _coordinates(self, mark: str) -> str:
        weights = [f"w{mark} {j}" for j in range(self.width)]
        return listed(
            weights + ([f"intercept{mark}"] if self.statement.problem.has_intercept else [])
        )

    def _theorems(self) -> Iterator[str]:
        statement, own, rival = (
            self.statement,
            self.statement.candidate(),
            self.statement.candidate("'"),
        )
        numbers = "(evaluated (real t) side.optimum)"
        parts = [f"(vector {numbers})"]
        if statement.problem.has_intercept:
            parts.append(f"({numbers}.getD {self.width} 0)")
        best = " ".join(parts)
        threshold = f"({number(self.family.sides[self.side.side].threshold)} : ℝ)"
        is_right = " ≤ ".join(self._ordered(f"lossAt testRow {own}", threshold))
        rewriting = (
            "simp only [Optimum, cost" + (", feasible" if statement.constraints else "") + "]"
        )
        others = self._coordinates("'")
        if statement.constraints:
            optimal = f"⟨found.1, fun {rival} => found.2.2 {others}⟩"
            premises = f"optimal.1 (optimal.2 {best} (Side.optimal hasOptimum t).1)"
        else:
            optimal = f"fun {rival} => found.2.2 {others} trivial"
            premises = f"trivial (optimal {best})"
        yield (
            f"theorem optimal (t : Nat) : ∃ {own}, Optimum {self.rows} {own} ∧ {is_right} :=\n"
            "  have found := Side.optimal hasOptimum t\n"
            f"  ⟨{', '.join(parts)},\n"
            f"    by {rewriting}; exact {optimal}, found.2.1⟩"
        )
        if self.family.every_solver:
            yield (
                f"theorem right (t : Nat) {self._binders()}\n"
                f"    (optimal : Optimum {self.rows} {own}) : {is_right} := by\n"
                f"  {rewriting} at optimal\n"
                f"  exact Side.right hasOptimum hasAllRight t {self._coordinates('')}\n"
                f"    {premises}"
            )


def _is_high(side: ExactSide) -> bool:
    return side.family.sides[side.side].threshold > side.family.sides[1 - side.side].threshold


def _conclusion(statement: Statement, first: ExactSide) -> str:
    family = first.family
    low, high = (number(each) for each in sorted(side.threshold for side in family.sides))
    wide = call("≤", number(family.gap), call("-", high, low))
    formula = Mirror([], Entry(*family.test)).formula(wide)
    w, v = statement.candidate(), statement.candidate("'")
    ws, vs = w.replace(" ", ", "), v.replace(" ", ", ")

    def apart(with_row: str, without: str) -> str:
        if _is_high(first):
            return f"(apart wide {without} {with_row}).2"
        return f"(apart wide {with_row} {without}).1"

    if family.every_solver:
        every = apart(f"(Side0.right t {w} one)", f"(Side1.right t {v} other)")
        ending = f"⟨⟨{ws}, first.1⟩, ⟨{vs}, second.1⟩, fun {w} {v} one other =>\n    {every}⟩"
    else:
        ending = f"⟨{ws}, {vs}, first.1, second.1, {apart('first.2', 'second.2')}⟩"
    return "\n".join(
        [
            f"theorem wide : ({number(family.gap)} : ℝ) ≤ {wide.arguments[1]} :=",
            f"  Formula.plain (f := {formula})",
            "    (candidate := []) (roots := []) (Std.le_refl 0) (by decide +kernel)\n",
            "theorem separated : Verdict := by",
            "  intro k large",
            f"  obtain ⟨t, rfl⟩ : ∃ t, k = {first.first} + t := ⟨k - {first.first}, by omega⟩",
            f"  have ⟨{ws}, first⟩ := Side0.optimal t",
            f"  have ⟨{vs}, second⟩ := Side1.optimal t",
            f"  exact {ending}",
        ]
    )
