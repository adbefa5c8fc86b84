/-- A whole number, as a real number. -/
def real (k : Nat) : ℝ := Lean.Grind.Semiring.natCast.natCast k

def abs (a : ℝ) : ℝ := if 0 ≤ a then a else -a

def maximum (a b : ℝ) : ℝ := if a ≤ b then b else a

def minimum (a b : ℝ) : ℝ := if a ≤ b then a else b

def sign (a : ℝ) : ℝ := if 0 < a then 1 else if a < 0 then -1 else 0

def huber (a δ : ℝ) : ℝ := if abs a ≤ δ then a ^ 2 else 2 * δ * abs a - δ ^ 2

/-- The number s ≥ 0 whose square is a. -/
def sqrt (a : ℝ) : ℝ := if h : ∃ s, 0 ≤ s ∧ s ^ 2 = a then h.choose else 0

/-- The number s ≥ 0 whose k-th power is a. -/
def root (k : Nat) (a : ℝ) : ℝ := if h : ∃ s, 0 ≤ s ∧ s ^ k = a then h.choose else 0

/-- Assumed of ℝ: every number that is at least 0 has a square root. -/
class SquareRoots : Prop where
  has_root : ∀ a : ℝ, 0 ≤ a → ∃ s, 0 ≤ s ∧ s ^ 2 = a

/-- Assumed of ℝ: a set that has a member and an upper bound has a least upper bound. -/
class LeastUpperBounds : Prop where
  has_least : ∀ A : ℝ → Prop, (∃ a, A a) → (∃ b, ∀ a, A a → a ≤ b) →
    ∃ s, (∀ a, A a → a ≤ s) ∧ ∀ b, (∀ a, A a → a ≤ b) → s ≤ b

/-- Assumed of ℝ: there are functions exp and log that obey these three laws. -/
class ExpAndLog where
  exp : ℝ → ℝ
  log : ℝ → ℝ
  exp_add : ∀ a b, exp (a + b) = exp a * exp b
  exp_above_line : ∀ a, 1 + a ≤ exp a
  exp_log : ∀ a, 0 < a → exp (log a) = a
export ExpAndLog (exp log)

def softplus [ExpAndLog] (a : ℝ) : ℝ := log (1 + exp a)

/-- A vector of m numbers. Its entries are `v j`, for j from 0 to m - 1. -/
abbrev Vec (m : Nat) := Fin m → ℝ

/-- `∑ j < m, v j` adds up the entries. -/
def sum : (m : Nat) → Vec m → ℝ
  | 0, _ => 0
  | m + 1, v => v 0 + sum m fun j => v j.succ
macro "∑ " j:ident " < " m:term:max ", " v:term:67 : term => `(sum $m fun $j => $v)

/-- The inner product. -/
def dot {m : Nat} (x w : Vec m) : ℝ := ∑ j < m, x j * w j

/-- The Euclidean norm. -/
def norm2 {m : Nat} (v : Vec m) : ℝ := sqrt (∑ j < m, v j ^ 2)

/-- A formula's j, which counts the features from 1. -/
def position {m : Nat} (j : Fin m) : ℝ := real (j + 1)

/-- The differences between neighbouring entries. -/
def diff (m : Nat) (v : Vec m) : Vec (m - 1) := fun j => v ⟨j + 1, by omega⟩ - v ⟨j, by omega⟩

/-- The entries, as a list. -/
def entries : (m : Nat) → Vec m → List ℝ
  | 0, _ => []
  | m + 1, v => v 0 :: entries m fun j => v j.succ

/-- The largest number in a list, or 0 if the list is empty. -/
def largest : List ℝ → ℝ
  | [] => 0
  | [a] => a
  | a :: rest => maximum a (largest rest)

/-- Puts a number into its place in a descending list. -/
def inserted (a : ℝ) : List ℝ → List ℝ
  | [] => [a]
  | b :: rest => if b ≤ a then a :: b :: rest else b :: inserted a rest

/-- The entries, sorted with the largest first. -/
def descending (m : Nat) (v : Vec m) : Vec m := fun j => ((entries m v).foldr inserted []).getD j 0

/-- A row `r` has the features `r.x` and the label `r.y`. A data set is a list of rows. -/
structure Row (m : Nat) where
  x : Vec m
  y : ℝ

/-- A formula's n: the number of rows. -/
def rows {ρ : Type} (S : List ρ) : ℝ := real S.length

/-- `∑ r ∈ S, f r` adds up one number for each row. -/
def total {ρ : Type} : List ρ → (ρ → ℝ) → ℝ
  | [], _ => 0
  | r :: S, f => f r + total S f
macro "∑ " r:ident " ∈ " S:term:max ", " f:term:67 : term => `(total $S fun $r => $f)
