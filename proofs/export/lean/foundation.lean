/-
Written by `nofreelunch prove --lean`, for Lean 4.33. It needs no Mathlib.

Read as far as the line "The statements end here". The rest is proof, and Lean checks it.
Lean fixes two things that the proof scripts leave open: x / 0 is 0, and an entry outside an array
is `default`.
-/
import Lean
set_option autoImplicit false
set_option linter.unusedVariables false
set_option linter.unusedSectionVars false
set_option maxRecDepth 4000

open Lean in
/-- Runs where the file ends. Lean exits with an error unless `proof` proves `Claim` from Lean's
three standard axioms, which rules out `sorry` and a file that was cut short. -/
@[command_elab Lean.Parser.Command.eoi, command_elab Lean.Parser.Command.exit]
def checkAtTheEnd : Elab.Command.CommandElab := fun _ => do
  let some (.thmInfo proof) := (← getEnv).find? `NoFreeLunch.proof
    | throwError "The proof is missing."
  unless proof.type == .const `NoFreeLunch.Claim [] do
    throwError "The proof is of something other than the claim."
  for used in ← collectAxioms proof.name do
    unless [``propext, ``Classical.choice, ``Quot.sound].contains used do
      throwError "The proof rests on {used}."
  logInfo "Every statement is proved, from propext, Classical.choice and Quot.sound alone."

noncomputable section
namespace NoFreeLunch

/-- ℝ stands for any linearly ordered field, so what is proved holds of the real numbers. -/
class Reals where
  carrier : Type
  [field : Lean.Grind.Field carrier]
  [le : LE carrier]
  [lt : LT carrier]
  [linear : Std.IsLinearOrder carrier]
  [strict : Std.LawfulOrderLT carrier]
  [ordered : Lean.Grind.OrderedRing carrier]
attribute [reducible, instance] Reals.field Reals.le Reals.lt
attribute [instance] Reals.linear Reals.strict Reals.ordered
notation "ℝ" => Reals.carrier

/-- There is such a field. -/
example : Reals := { carrier := Rat }

instance [Reals] : Inhabited ℝ := ⟨0⟩
def toReal [Reals] (n : Int) : ℝ := Lean.Grind.Ring.intCast.intCast n

-- `if` may test any proposition, and |x| is the absolute value.
local macro_rules | `(if $c then $a else $b) => `(@ite _ $c (Classical.propDecidable _) $a $b)
macro:max atomic("|" noWs) x:term noWs "|" : term => `(if $x ≥ 0 then $x else -$x)

/-- An array of `n` entries, or of none if `n` is negative. Indices start at 0. -/
structure Fixed (n : Int) (α : Type) where
  data : Fin n.toNat → α
/-- An array of any length. -/
structure Vec (α : Type) where
  size : Nat
  data : Fixed size α
/-- A matrix of any size. -/
structure Mat (α : Type) where
  height : Nat
  width : Nat
  data : Fixed height (Fixed width α)
/-- An array of any length, with one more value beside it. -/
structure Tagged (τ α : Type) where
  tag : τ
  vec : Vec α

section
variable {α τ : Type} {n : Int}
def Fixed.of (f : Int → α) : Fixed n α := ⟨fun i => f i.val⟩
def Vec.of (n : Int) (f : Int → α) : Vec α := ⟨n.toNat, .of f⟩
def Mat.of (n m : Int) (f : Int → Int → α) : Mat α := ⟨n.toNat, m.toNat, .of fun i => .of (f i)⟩
def Tagged.of (n : Int) (tag : τ) (f : Int → α) : Tagged τ α := ⟨tag, .of n f⟩

def Vec.length (u : Vec α) : Int := u.size
def Mat.rows (u : Mat α) : Int := u.height
def Mat.columns (u : Mat α) : Int := u.width
def Tagged.length (u : Tagged τ α) : Int := u.vec.length

/-- `base k` for k ≤ 0, and otherwise `step k` of the value at k - 1. -/
def recursion (base : Int → α) (step : Int → α → α) (k : Int) : α :=
  if k ≤ 0 then base k else step k (recursion base step (k - 1))
termination_by k.toNat

variable [Inhabited α]
instance : Inhabited (Fixed n α) := ⟨.of default⟩
instance : Inhabited (Vec α) := ⟨.of 0 default⟩
instance : Inhabited (Mat α) := ⟨.of 0 0 default⟩
instance [Inhabited τ] : Inhabited (Tagged τ α) := ⟨default, default⟩

def Fixed.entry (u : Fixed n α) (i : Int) : α :=
  if inside : i ≥ 0 ∧ i < n then u.data ⟨i.toNat, by omega⟩ else default
def Vec.entry (u : Vec α) (i : Int) : α := u.data.entry i
def Mat.entry (u : Mat α) (i j : Int) : α := (u.data.entry i).entry j
def Tagged.entry (u : Tagged τ α) (i : Int) : α := u.vec.entry i
end
