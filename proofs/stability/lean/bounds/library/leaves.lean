/-! Exact arithmetic. Steps spell operators as functions, which Lean reads much faster. -/
namespace Derivation

abbrev num (k : Nat) : ℝ := @OfNat.ofNat ℝ k (Semiring.ofNat k)
abbrev add (a b : ℝ) : ℝ := a + b
abbrev sub (a b : ℝ) : ℝ := a - b
abbrev mul (a b : ℝ) : ℝ := a * b
abbrev div (a b : ℝ) : ℝ := a / b
abbrev neg (a : ℝ) : ℝ := -a
abbrev pow (a : ℝ) (k : Nat) : ℝ := a ^ k
abbrev less (a b : ℝ) : Prop := a < b
abbrev at_most (a b : ℝ) : Prop := a ≤ b
abbrev equal (a b : ℝ) : Prop := a = b
abbrev nonnegative (a : ℝ) : Prop := at_most (num 0) a
abbrev positive (a : ℝ) : Prop := less (num 0) a
abbrev nonzero (a : ℝ) : Prop := Not (equal a (num 0))

/-! An identity of polynomials is checked by multiplying out, which involves no search. -/

/-- A polynomial that may divide by numerals. -/
inductive Formula
  | atom (i : Nat) | num (k : Nat) | neg (f : Formula) | pow (f : Formula) (k : Nat)
  | add (f g : Formula) | sub (f g : Formula) | mul (f g : Formula) | div (f g : Formula)

noncomputable def Formula.value (atoms : Lean.RArray ℝ) (f : Formula) : ℝ :=
  f.rec atoms.get Derivation.num (fun _ => Derivation.neg) (fun _ k a => Derivation.pow a k)
    (fun _ _ => Derivation.add) (fun _ _ => Derivation.sub) (fun _ _ => Derivation.mul)
    (fun _ _ => Derivation.div)

/-- The polynomial's value if it is constant, and otherwise 0. -/
noncomputable def constant (e : CommRing.Expr) : Int := e.toPoly_k.rec id fun _ _ _ _ => 0

noncomputable def scaled (k : Int) (e : CommRing.Expr) : CommRing.Expr :=
  (k.beq' 1).rec (.mul (.intCast k) e) e

/-- A polynomial with whole coefficients, over a whole number. -/
noncomputable def Formula.fraction (f : Formula) : CommRing.Expr × Int :=
  f.rec (fun i => (.var i, 1)) (fun k => (.natCast k, 1)) (fun _ a => (.neg a.1, a.2))
    (fun _ k a => (.pow a.1 k, a.2 ^ k))
    (fun _ _ a b => (.add (scaled b.2 a.1) (scaled a.2 b.1), a.2.mul b.2))
    (fun _ _ a b => (.sub (scaled b.2 a.1) (scaled a.2 b.1), a.2.mul b.2))
    (fun _ _ a b => (.mul a.1 b.1, a.2.mul b.2))
    (fun _ _ a b => (scaled (b.2.mul b.2) a.1, (a.2.mul b.2).mul (constant b.1)))

section
attribute [local instance] Ring.intCast Semiring.natCast
variable (atoms : Lean.RArray ℝ)
theorem scaled_value (k : Int) (e : CommRing.Expr) :
    (scaled k e).denote atoms = (k : ℝ) * e.denote atoms := by
  unfold scaled
  cases one : k.beq' 1
  · rfl
  · rw [(Int.beq'_eq k 1).mp one, Ring.intCast_one, Semiring.one_mul]
theorem constant_value (e : CommRing.Expr) (h : constant e ≠ 0) :
    e.denote atoms = (constant e : ℝ) := by
  rw [← CommRing.Expr.denote_toPoly, ← CommRing.Expr.toPoly_k_eq_toPoly]
  unfold constant at h ⊢
  generalize e.toPoly_k = p at h
  cases p
  · rfl
  · exact absurd rfl h
theorem whole_nonzero {k : Int} (h : k ≠ 0) : (k : ℝ) ≠ 0 := fun zero =>
  h (by simpa using (IsCharP.intCast_eq_zero_iff (α := ℝ) 0 k).1 zero)
theorem cancel_divisor (x y k l : ℝ) (h : y * l ≠ 0) :
    l * l * (x * k) = x / y * (k * l * (y * l)) := by grind
theorem fraction_value (f : Formula) :
    f.fraction.2 ≠ 0 → f.fraction.1.denote atoms = f.value atoms * (f.fraction.2 : ℝ) := by
  have parts {k l : Int} (h : k * l ≠ 0) : k ≠ 0 ∧ l ≠ 0 := Int.mul_ne_zero_iff.1 h
  induction f with
  | atom i => exact fun _ => (Ring.intCast_one (α := ℝ) ▸ Semiring.mul_one (atoms.get i)).symm
  | num k =>
    intro _
    show (k : ℝ) = num k * ((1 : Int) : ℝ)
    rw [Ring.intCast_one, Semiring.mul_one]
    exact (Semiring.ofNat_eq_natCast k).symm
  | neg f a => exact fun h => (congrArg (-·) (a h)).trans (Ring.neg_mul _ _).symm
  | pow f k a =>
    intro (h : f.fraction.2 ^ k ≠ 0)
    show f.fraction.1.denote atoms ^ k = f.value atoms ^ k * ((f.fraction.2 ^ k : Int) : ℝ)
    rw [Ring.intCast_pow, ← CommSemiring.mul_pow]
    cases k with
    | zero => rw [Semiring.pow_zero, Semiring.pow_zero]
    | succ k => rw [a (parts (Int.pow_succ _ k ▸ h)).2]
  | add f g a b =>
    intro h
    show (scaled g.fraction.2 f.fraction.1).denote atoms + (scaled f.fraction.2 g.fraction.1).denote
      atoms = (f.value atoms + g.value atoms) * ((f.fraction.2 * g.fraction.2 : Int) : ℝ)
    rw [scaled_value, scaled_value, a (parts h).1, b (parts h).2, Ring.intCast_mul]
    exact (by grind : ∀ x y k l : ℝ, l * (x * k) + k * (y * l) = (x + y) * (k * l)) _ _ _ _
  | sub f g a b =>
    intro h
    show (scaled g.fraction.2 f.fraction.1).denote atoms - (scaled f.fraction.2 g.fraction.1).denote
      atoms = (f.value atoms - g.value atoms) * ((f.fraction.2 * g.fraction.2 : Int) : ℝ)
    rw [scaled_value, scaled_value, a (parts h).1, b (parts h).2, Ring.intCast_mul]
    exact (by grind : ∀ x y k l : ℝ, l * (x * k) - k * (y * l) = (x - y) * (k * l)) _ _ _ _
  | mul f g a b =>
    intro h
    show f.fraction.1.denote atoms * g.fraction.1.denote atoms =
      f.value atoms * g.value atoms * ((f.fraction.2 * g.fraction.2 : Int) : ℝ)
    rw [a (parts h).1, b (parts h).2, Ring.intCast_mul]
    exact (by grind : ∀ x y k l : ℝ, x * k * (y * l) = x * y * (k * l)) _ _ _ _
  | div f g a b =>
    intro h
    have ⟨both, divisor⟩ : f.fraction.2 * g.fraction.2 ≠ 0 ∧ constant g.fraction.1 ≠ 0 := parts h
    have same := (constant_value atoms _ divisor).symm.trans (b (parts both).2)
    show (scaled (g.fraction.2 * g.fraction.2) f.fraction.1).denote atoms = f.value atoms /
      g.value atoms * ((f.fraction.2 * g.fraction.2 * constant g.fraction.1 : Int) : ℝ)
    simp only [scaled_value, a (parts both).1, Ring.intCast_mul, same]
    exact cancel_divisor _ _ _ _ (same ▸ whole_nonzero divisor)
theorem expanded (f g : Formula) (divisor : (f.sub g).fraction.2.beq' 0 = false)
    (zero : (f.sub g).fraction.1.toPoly_k.beq' (.num 0) = true) :
    equal (f.value atoms) (g.value atoms) := by
  have divisor : (f.sub g).fraction.2 ≠ 0 := fun h => by rw [h] at divisor; cases divisor
  have same := fraction_value atoms _ divisor
  rw [CommRing.Poly.beq'_eq, CommRing.Expr.toPoly_k_eq_toPoly] at zero
  rw [← CommRing.Expr.denote_toPoly, zero] at same
  exact AddCommGroup.sub_eq_zero_iff.1 (byContradiction fun differ =>
    nonzero_mul differ (whole_nonzero divisor) (same.symm.trans Ring.intCast_zero))
end

open Lean in
/-- The term as a `Formula` in these atoms. -/
partial def reflected (atoms : Array Expr) (e : Expr) : Expr :=
  let formula (head : String) := mkAppN (.const (.str ``Formula head) [])
  let arguments := e.getAppArgs.extract 1
  match e.getAppFn with
  | .const (.str _ "num") _ => formula "num" arguments
  | .const (.str _ "pow") _ => formula "pow" (arguments.modify 0 (reflected atoms))
  | .const (.str _ head) _ => formula head (arguments.map (reflected atoms))
  | _ => formula "atom" #[mkRawNatLit (atoms.idxOf e)]

open Lean in
/-- Proves `equal a b` by `expanded`. Lean's kernel does the work. -/
elab "by_expanding" : term <= claim => do
  let claim ← instantiateMVars claim
  let #[reals, left, right] := claim.getAppArgs | throwError "This is no equation."
  let atoms := (collectFVars {} claim).fvarIds.map mkFVar |>.erase reals
  let listed := RArray.ofFn (n := atoms.size + 1) (atoms.getD · left) (Nat.succ_pos _)
  let values ← listed.toExpr (← Meta.inferType left) id
  let sides := #[left, right].map (reflected atoms)
  let checks := #[reflBoolFalse, reflBoolTrue]
  let proof ← Meta.mkAppOptM ``expanded #[reals, none, none, none]
  Meta.mkExpectedTypeHint (mkAppN proof (#[values] ++ sides ++ checks)) claim

/-! A quotient, a root or an absolute value is an unknown with a law. -/
section
variable (a b : ℝ)
theorem num_is_real (k : Nat) : num k = real k := Semiring.ofNat_eq_natCast k
theorem by_law {e s l r c : ℝ} (scale : nonzero s) (law : equal l r)
    (rest : equal (sub (mul s e) (mul c (sub l r))) (num 0)) : equal e (num 0) :=
  byContradiction fun h => nonzero_mul scale h (by
    have : s * e - c * (l - r) = 0 := rest
    have : l = r := law
    clear rest law scale h
    grind)
theorem equal_of_zero (h : equal (sub a b) (num 0)) : equal a b := AddCommGroup.sub_eq_zero_iff.1 h
theorem law_of_div (h : nonzero b) : equal (mul b (div a b)) a :=
  equal_of_zero _ _ (quotient_law a h)
theorem law_of_abs : equal (pow (abs a) 2) (pow a 2) := abs_square a
theorem law_of_sqrt (h : nonnegative a) : equal (pow (sqrt a) 2) a := sqrt_square h
theorem law_of_power (k l : Nat) (h : nonnegative a)
    (ratio : equal (mul b (num (l + 1))) (num (k + 1))) :
    equal (pow (power a b) (l + 1)) (pow a (k + 1)) :=
  equal_of_zero _ _ (power_law (k + 1) (l + 1) b h
    (by rw [← num_is_real, ← num_is_real]; exact ratio) k.succ_pos l.succ_pos)

/-! Signs that show in a term's shape. -/
theorem at_most_of_gap (gap : ℝ) (same : equal (sub b a) gap) (h : nonnegative gap) : at_most a b :=
  le_of_gap (nonneg_of_eq same h)
theorem less_of_gap (gap : ℝ) (same : equal (sub b a) gap) (h : positive gap) : less a b :=
  (by grind : ∀ a b : ℝ, 0 < b - a → a < b) a b (pos_of_eq same h)
theorem at_most_of_less (h : less a b) : at_most a b := weakly h
theorem at_most_of_equal (h : equal a b) : at_most a b := le_of_eqs h rfl (same_le b)
theorem nonnegative_gap (h : at_most a b) : nonnegative (sub b a) := gap_nonneg h
theorem positive_gap (h : less a b) : positive (sub b a) := gap_pos h
theorem of_same (sign : ℝ → Prop) (same : equal a b) (h : sign b) : sign a := Eq.symm same ▸ h
theorem nonzero_of_positive (h : positive a) : nonzero a := nonzero_of_pos h
theorem nonnegative_num (k : Nat) : nonnegative (num k) :=
  nonneg_of_eq (num_is_real k) (real_nonneg k)
theorem positive_num (k : Nat) : positive (num (k + 1)) :=
  pos_of_eq (num_is_real (k + 1)) (pos_of_le one_pos (one_le_real k.succ_pos))
theorem nonnegative_even (k : Nat) : nonnegative (pow a (2 * k)) := even_pow_nonneg a k
theorem nonnegative_square : nonnegative (mul a a) := self_times_nonneg a
theorem nonnegative_add (h : nonnegative a) (k : nonnegative b) : nonnegative (add a b) :=
  add_nonneg h k
theorem positive_add (h : positive a) (k : nonnegative b) : positive (add a b) := add_pos_left h k
theorem positive_add_right (h : nonnegative a) (k : positive b) : positive (add a b) :=
  add_pos_right h k
theorem nonnegative_mul (h : nonnegative a) (k : nonnegative b) : nonnegative (mul a b) :=
  mul_nonneg h k
theorem positive_mul (h : positive a) (k : positive b) : positive (mul a b) := mul_pos h k
theorem nonzero_mul (h : nonzero a) (k : nonzero b) : nonzero (mul a b) :=
  NoFreeLunch.nonzero_mul h k
theorem nonnegative_div (h : nonnegative a) (k : nonnegative b) : nonnegative (div a b) :=
  div_nonneg h k
theorem positive_div (h : positive a) (k : positive b) : positive (div a b) := div_pos h k
theorem nonzero_div (h : nonzero a) (k : nonzero b) : nonzero (div a b) :=
  (by grind : ∀ a b : ℝ, a ≠ 0 → b ≠ 0 → a / b ≠ 0) a b h k
theorem nonzero_neg (h : nonzero a) : nonzero (neg a) := (by grind : ∀ a : ℝ, a ≠ 0 → -a ≠ 0) a h
theorem nonnegative_pow (k : Nat) (h : nonnegative a) : nonnegative (pow a k) := pow_nonneg h k
theorem positive_pow (k : Nat) (h : positive a) : positive (pow a k) := pow_pos h k
theorem nonzero_pow (k : Nat) (h : nonzero a) : nonzero (pow a k) := NoFreeLunch.nonzero_pow h k
theorem nonnegative_minimum (h : nonnegative a) (k : nonnegative b) : nonnegative (minimum a b) :=
  minimum_nonneg h k
theorem positive_minimum (h : positive a) (k : positive b) : positive (minimum a b) :=
  minimum_pos h k
theorem nonnegative_maximum (h : nonnegative a) : nonnegative (maximum a b) :=
  maximum_nonneg_left h b
theorem nonnegative_maximum_right (h : nonnegative b) : nonnegative (maximum a b) :=
  maximum_nonneg_right a h
theorem positive_maximum (h : positive a) : positive (maximum a b) := maximum_pos_left h b
theorem positive_maximum_right (h : positive b) : positive (maximum a b) := maximum_pos_right a h
theorem nonnegative_sqrt : nonnegative (sqrt a) := sqrt_nonneg a
theorem positive_sqrt (h : positive a) : positive (sqrt a) := sqrt_pos h
theorem nonnegative_power : nonnegative (power a b) := power_nonneg a b
theorem positive_power (h : positive a) : positive (power a b) := power_pos h b
theorem nonnegative_abs : nonnegative (abs a) := abs_nonneg a
theorem positive_abs (h : positive a) : positive (abs a) := abs_pos (nonzero_of_pos h)
theorem nonnegative_exp : nonnegative (exp a) := exp_nonneg a
theorem positive_exp : positive (exp a) := exp_pos a
theorem nonnegative_softplus : nonnegative (softplus a) := softplus_nonneg a
theorem positive_softplus : positive (softplus a) := softplus_pos a
end
theorem nonnegative_where (A : Prop) (a b : ℝ) (h : nonnegative a) (k : nonnegative b) :
    nonnegative (when A a b) := when_nonneg h k
theorem positive_where (A : Prop) (a b : ℝ) (h : positive a) (k : positive b) :
    positive (when A a b) := when_pos h k

/-! What a derivation is given, and the statement need not say. -/
theorem some_features {m : Nat} (h : 1 ≤ real m) : NeZero m :=
  ⟨fun none => by rw [none, real_zero] at h; grind⟩
theorem fewer_rows {n : ℝ} (k more : Nat) (h : at_most (num (k + more)) n) : at_most (num k) n :=
  le_chain (le_of_eqs (num_is_real k) (num_is_real (k + more)) (real_le (k.le_add_right more))) h
theorem rows_after {ρ : Type} {S T : List ρ} {K L : ℝ} (h : differ S T K L) :
    rows T = rows S - K + L := by
  have ⟨kept, removed, added, first, second, fewer, more⟩ := h
  simp only [← fewer, ← more, rows, first.length_eq, second.length_eq, List.length_append, real_add]
  exact (by grind : ∀ a b c : ℝ, a + c = a + b - b + c) _ _ _
theorem rows_removed {ρ : Type} {S T : List ρ} {K : ℝ} (h : differ S T K 0) : rows T = rows S - K :=
  (rows_after h).trans (Semiring.add_zero _)
theorem rows_replaced {ρ : Type} {S T : List ρ} {K : ℝ} (h : differ S T K K) : rows T = rows S :=
  (rows_after h).trans AddCommGroup.sub_add_cancel
theorem norm_of_point {m parts intercepts : Nat} (u : Point m parts intercepts) :
    norm u ^ 2 = (∑ k < parts, ∑ j < m, u.w k j ^ 2) + ∑ k < intercepts, u.b k ^ 2 := by
  have same : inner u u = (∑ k < parts, ∑ j < m, u.w k j ^ 2) + ∑ k < intercepts, u.b k ^ 2 := by
    simp only [inner, dot, Semiring.pow_two]
  rw [norm, same]
  exact sqrt_square (add_nonneg (sum_nonneg fun _ => sum_squares_nonneg _) (sum_squares_nonneg _))

end Derivation
