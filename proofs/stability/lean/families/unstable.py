"""The Lean file for `unstable`: the claim, a checker with its soundness, and the certificate."""

from collections.abc import Iterator
from typing import Any

from orders.objective import Objective
from proofs.export.lean.guard import LeanFile
from proofs.stability.answer import Stability
from proofs.stability.checker.families.certificate import EXACT
from proofs.stability.checker.families.exact import (
    CHEAPER,
    ExactSide,
    exact_sides,
    first_without_polynomial,
    read_optimum,
)
from proofs.stability.checker.families.positivity import ROOT
from proofs.stability.lean.families.claim import DATA_SETS, family_statements, row_text
from proofs.stability.lean.families.data import Writer, listed
from proofs.stability.lean.families.mirroring import Entry, Mirror, from_the_right
from proofs.stability.lean.printing import INTERCEPT, LABEL, PRODUCT, P, Y
from proofs.stability.lean.statement import Library, Statement, lean_file, library
from proofs.stability.lean.terms import NotInLean, call, number
from proofs.stability.replay.family import printed_family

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
