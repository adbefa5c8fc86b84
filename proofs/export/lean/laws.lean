namespace Laws
open Classical (byContradiction)

theorem induction (P : Int → Prop) (base : P 0) (step : ∀ k, k ≥ 0 ∧ P k → P (k + 1)) (k : Int) :
    k ≥ 0 → P k := by
  have all (n : Nat) : P n := Nat.rec base (fun n h => step n ⟨by omega, h⟩) n
  exact fun h => Int.toNat_of_nonneg h ▸ all k.toNat

theorem size (n : Int) : (n.toNat : Int) = if n ≥ 0 then n else 0 := by split <;> omega

section
variable {α τ : Type}
theorem unroll (base : Int → α) (step : Int → α → α) (k : Int) :
    recursion base step k = if k ≤ 0 then base k else step k (recursion base step (k - 1)) := by
  rw [recursion]

theorem shapeFixed (f : Int → α) : True := trivial
theorem shapeVec (n : Int) (f : Int → α) : (Vec.of n f).length = if n ≥ 0 then n else 0 := size n
theorem shapeTagged (n : Int) (t : τ) (f : Int → α) :
    (Tagged.of n t f).length = (if n ≥ 0 then n else 0) ∧ (Tagged.of n t f).tag = t := ⟨size n, rfl⟩
theorem shapeMat (n m : Int) (f : Int → Int → α) :
    (Mat.of n m f).rows = (if n ≥ 0 then n else 0) ∧
    (Mat.of n m f).columns = if m ≥ 0 then m else 0 := ⟨size n, size m⟩

variable [Inhabited α]
theorem entryFixed {n : Int} (f : Int → α) (i : Int) (h : i ≥ 0 ∧ i < n) :
    (Fixed.of f : Fixed n α).entry i = f i := by
  rw [Fixed.entry, dif_pos h]; exact congrArg f (Int.toNat_of_nonneg h.1)
theorem entryVec (n : Int) (f : Int → α) (i : Int) (h : i ≥ 0 ∧ i < (Vec.of n f).length) :
    (Vec.of n f).entry i = f i := entryFixed f i h
theorem entryTagged (n : Int) (t : τ) (f : Int → α) (i : Int)
    (h : i ≥ 0 ∧ i < (Tagged.of n t f).length) : (Tagged.of n t f).entry i = f i := entryFixed f i h
theorem entryMat (n m : Int) (f : Int → Int → α) (i j : Int)
    (h : (i ≥ 0 ∧ i < (Mat.of n m f).rows) ∧ (j ≥ 0 ∧ j < (Mat.of n m f).columns)) :
    (Mat.of n m f).entry i j = f i j := by
  have row := entryFixed (n := n.toNat) (fun i => (Fixed.of (f i) : Fixed m.toNat α)) i h.1
  exact (congrArg (·.entry j) row).trans (entryFixed (f i) j h.2)

theorem differFixed {n : Int} (u v : Fixed n α) :
    ∃ i, u = v ∨ ((i ≥ 0 ∧ i < n) ∧ u.entry i ≠ v.entry i) := by
  refine byContradiction fun no => no ⟨0, .inl ?_⟩
  obtain ⟨f⟩ := u; obtain ⟨g⟩ := v; congr; funext i
  have inside : (i.val : Int) ≥ 0 ∧ (i.val : Int) < n := by omega
  refine byContradiction fun differs => no ⟨i.val, .inr ⟨inside, ?_⟩⟩
  rw [Fixed.entry, Fixed.entry, dif_pos inside, dif_pos inside]; exact differs
theorem differVec (u v : Vec α) :
    ∃ i, u = v ∨ u.length ≠ v.length ∨ ((i ≥ 0 ∧ i < u.length) ∧ u.entry i ≠ v.entry i) := by
  obtain ⟨n, f⟩ := u; obtain ⟨m, g⟩ := v
  by_cases same : n = m
  · subst same; obtain ⟨i, h⟩ := differFixed f g
    exact ⟨i, h.imp (congrArg _) .inr⟩
  · exact ⟨0, .inr (.inl fun h => same (Int.ofNat.inj h))⟩
theorem differTagged (u v : Tagged τ α) : ∃ i, u = v ∨ u.length ≠ v.length ∨ u.tag ≠ v.tag ∨
    ((i ≥ 0 ∧ i < u.length) ∧ u.entry i ≠ v.entry i) := by
  obtain ⟨s, f⟩ := u; obtain ⟨t, g⟩ := v; obtain ⟨i, h⟩ := differVec f g
  by_cases same : s = t
  · subst same; exact ⟨i, h.imp (congrArg _) (.imp_right .inr)⟩
  · exact ⟨0, .inr (.inr (.inl same))⟩
theorem differMat (u v : Mat α) : ∃ i j, u = v ∨ u.rows ≠ v.rows ∨ u.columns ≠ v.columns ∨
    (((i ≥ 0 ∧ i < u.rows) ∧ (j ≥ 0 ∧ j < u.columns)) ∧ u.entry i j ≠ v.entry i j) := by
  obtain ⟨n, m, f⟩ := u; obtain ⟨n', m', g⟩ := v
  by_cases rows : n = n'
  case neg => exact ⟨0, 0, .inr (.inl fun h => rows (Int.ofNat.inj h))⟩
  by_cases columns : m = m'
  case neg => exact ⟨0, 0, .inr (.inr (.inl fun h => columns (Int.ofNat.inj h)))⟩
  subst rows columns
  obtain ⟨i, same | ⟨row, differs⟩⟩ := differFixed f g
  · exact ⟨0, 0, .inl (congrArg _ same)⟩
  obtain ⟨j, same | ⟨column, differs⟩⟩ := differFixed (f.entry i) (g.entry i)
  · exact absurd same differs
  exact ⟨i, j, .inr (.inr (.inr ⟨⟨row, column⟩, differs⟩))⟩
end

theorem branches {α : Type} (P : α → Prop) (c : Prop) (a b : α) :
    (c → P (if c then a else b) = P a) ∧ (¬c → P (if c then a else b) = P b) :=
  ⟨fun h => by rw [if_pos h], fun h => by rw [if_neg h]⟩

open Lean.Grind in
theorem signs {R : Type} [CommRing R] [LE R] [LT R] [Std.IsLinearOrder R] [Std.LawfulOrderLT R]
    [OrderedRing R] (a b : R) :
    (a > 0 ∧ b > 0 ∨ a < 0 ∧ b < 0 → a * b > 0) ∧ (a > 0 ∧ b < 0 ∨ a < 0 ∧ b > 0 → a * b < 0) ∧
    (a = 0 ∨ b = 0 → a * b = 0) := by
  refine ⟨?_, ?_, ?_⟩
  · rintro (⟨p, q⟩ | ⟨p, q⟩)
    · exact OrderedRing.mul_pos p q
    · exact OrderedRing.mul_pos_of_neg_of_neg p q
  · rintro (⟨p, q⟩ | ⟨p, q⟩)
    · exact OrderedRing.mul_neg_of_pos_of_neg p q
    · exact OrderedRing.mul_neg_of_neg_of_pos p q
  · rintro (h | h) <;> subst h
    · exact Semiring.zero_mul b
    · exact Semiring.mul_zero a

variable [Reals]
theorem signsInt (a b : Int) :
    (a > 0 ∧ b > 0 ∨ a < 0 ∧ b < 0 → a * b > 0) ∧ (a > 0 ∧ b < 0 ∨ a < 0 ∧ b > 0 → a * b < 0) ∧
    (a = 0 ∨ b = 0 → a * b = 0) := signs a b
theorem signsReal (a b : ℝ) :
    (a > 0 ∧ b > 0 ∨ a < 0 ∧ b < 0 → a * b > 0) ∧ (a > 0 ∧ b < 0 ∨ a < 0 ∧ b > 0 → a * b < 0) ∧
    (a = 0 ∨ b = 0 → a * b = 0) := signs a b
theorem quotient (a b : ℝ) : b = 0 ∨ a / b * b = a := by grind

open Lean.Grind
theorem castNumeral (n : Nat) : toReal (OfNat.ofNat n) = OfNat.ofNat n := Ring.intCast_ofNat n
theorem castNeg (a : Int) : toReal (-a) = -toReal a := Ring.intCast_neg a
theorem castAdd (a b : Int) : toReal (a + b) = toReal a + toReal b := Ring.intCast_add a b
theorem castSub (a b : Int) : toReal (a - b) = toReal a - toReal b := Ring.intCast_sub a b
theorem castMul (a b : Int) : toReal (a * b) = toReal a * toReal b := Ring.intCast_mul a b
theorem castIf (c : Prop) (a b : Int) :
    toReal (if c then a else b) = if c then toReal a else toReal b := by split <;> rfl
theorem castLess (a b : Int) : a < b → toReal a + 1 ≤ toReal b := fun h => by
  have gap : 0 ≤ toReal (b - a - 1) := OrderedRing.nonneg_intCast_of_nonneg _ (by omega)
  rw [castSub, castSub, castNumeral 1] at gap
  grind
end Laws
