/-! Signs, quotients and roots. `grind` does ring identities and linear arithmetic, so every product
that it needs is supplied. -/
open Lean.Grind

section
variable {a b c d : ℝ}
theorem same_le (a : ℝ) : a ≤ a := by grind
theorem weakly (h : a < b) : a ≤ b := by grind
theorem pos_of_le (h : 0 < a) (k : a ≤ b) : 0 < b := by grind
theorem le_chain (h : a ≤ b) (k : b ≤ c) : a ≤ c := by grind
theorem le_of_gap (h : 0 ≤ b - a) : a ≤ b := by grind
theorem gap_nonneg (h : a ≤ b) : 0 ≤ b - a := by grind
theorem gap_pos (h : a < b) : 0 < b - a := by grind
theorem nonneg_of_eq (e : a = b) (h : 0 ≤ b) : 0 ≤ a := e ▸ h
theorem pos_of_eq (e : a = b) (h : 0 < b) : 0 < a := e ▸ h
theorem le_of_eqs (e : a = c) (f : b = d) (h : c ≤ d) : a ≤ b := e ▸ f ▸ h
theorem add_nonneg (h : 0 ≤ a) (k : 0 ≤ b) : 0 ≤ a + b := by grind
theorem add_pos_left (h : 0 < a) (k : 0 ≤ b) : 0 < a + b := by grind
theorem add_pos_right (h : 0 ≤ a) (k : 0 < b) : 0 < a + b := by grind
theorem mul_nonneg (h : 0 ≤ a) (k : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg h k
theorem mul_pos (h : 0 < a) (k : 0 < b) : 0 < a * b := OrderedRing.mul_pos h k
theorem square_nonneg (a : ℝ) : 0 ≤ a ^ 2 := OrderedRing.sq_nonneg
theorem div_nonneg (h : 0 ≤ a) (k : 0 ≤ b) : 0 ≤ a / b :=
  nonneg_of_eq (Field.div_eq_mul_inv a b) (mul_nonneg h (Field.IsOrdered.inv_nonneg_iff.2 k))
theorem div_pos (h : 0 < a) (k : 0 < b) : 0 < a / b :=
  pos_of_eq (Field.div_eq_mul_inv a b) (mul_pos h (Field.IsOrdered.inv_pos_iff.2 k))
theorem pow_nonneg (h : 0 ≤ a) : ∀ k : Nat, 0 ≤ a ^ k
  | 0 => by grind
  | k + 1 => nonneg_of_eq (Semiring.pow_succ a k) (mul_nonneg (pow_nonneg h k) h)
theorem pow_pos (h : 0 < a) : ∀ k : Nat, 0 < a ^ k
  | 0 => by grind
  | k + 1 => pos_of_eq (Semiring.pow_succ a k) (mul_pos (pow_pos h k) h)
theorem self_times_nonneg (a : ℝ) : 0 ≤ a * a := nonneg_of_eq (by grind) (square_nonneg a)
theorem even_pow_nonneg (a : ℝ) (k : Nat) : 0 ≤ a ^ (2 * k) := by
  rw [Nat.two_mul, Semiring.pow_add]; exact self_times_nonneg _
theorem times_le (h : 0 ≤ c) (k : a ≤ b) : c * a ≤ c * b :=
  OrderedRing.mul_le_mul_of_nonneg_left k h
theorem le_of_times (h : 0 < c) (k : c * a ≤ c * b) : a ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_left h).1 k
theorem lt_of_times (h : 0 < c) (k : c * a < c * b) : a < b :=
  (Field.IsOrdered.mul_lt_mul_iff_of_pos_left h).1 k
theorem exists_quotient (a : ℝ) (h : 0 < b) : ∃ q, b * q = a := ⟨a / b, by grind⟩
theorem exists_pos_quotient (h : 0 < a) (k : 0 < b) : ∃ q, 0 < q ∧ b * q = a :=
  ⟨a / b, div_pos h k, by grind⟩
theorem square_le (h : 0 ≤ a) (k : a ≤ b) : a ^ 2 ≤ b ^ 2 := by
  have := mul_nonneg (gap_nonneg k) (add_nonneg h (le_chain h k))
  grind
theorem le_of_square (h : 0 ≤ b) (k : a ^ 2 ≤ b ^ 2) : a ≤ b := byContradiction fun _ => by
  have := mul_pos (a := a - b) (b := a + b) (by grind) (by grind)
  grind
theorem le_of_square_le_times (h : 0 ≤ b) (k : a ^ 2 ≤ b * a) : a ≤ b :=
  byContradiction fun _ => by
    have := mul_pos (a := a - b) (b := a) (by grind) (by grind)
    grind

theorem abs_cases (a : ℝ) : 0 ≤ a ∧ abs a = a ∨ a ≤ 0 ∧ abs a = -a := by unfold abs; grind
theorem abs_nonneg (a : ℝ) : 0 ≤ abs a := by unfold abs; grind
theorem le_abs (a : ℝ) : a ≤ abs a ∧ -a ≤ abs a := by unfold abs; grind
theorem abs_le (h : a ≤ b) (k : -a ≤ b) : abs a ≤ b := by unfold abs; grind
theorem abs_swap (a b : ℝ) : abs (a - b) = abs (b - a) := by unfold abs; grind
theorem abs_square (a : ℝ) : abs a ^ 2 = a ^ 2 := by unfold abs; grind
theorem le_maximum_left (a b : ℝ) : a ≤ maximum a b := by unfold maximum; grind
theorem le_maximum_right (a b : ℝ) : b ≤ maximum a b := by unfold maximum; grind
theorem maximum_le (h : a ≤ c) (k : b ≤ c) : maximum a b ≤ c := by unfold maximum; grind
theorem minimum_le_left (a b : ℝ) : minimum a b ≤ a := by unfold minimum; grind
theorem minimum_le_right (a b : ℝ) : minimum a b ≤ b := by unfold minimum; grind
theorem minimum_nonneg (h : 0 ≤ a) (k : 0 ≤ b) : 0 ≤ minimum a b := by unfold minimum; grind
theorem minimum_pos (h : 0 < a) (k : 0 < b) : 0 < minimum a b := by unfold minimum; grind
theorem huber_nonneg (a : ℝ) (h : 0 ≤ b) : 0 ≤ huber a b := by
  unfold huber
  split
  · exact square_nonneg a
  · have := mul_nonneg h (b := 2 * abs a - b) (by grind)
    grind

theorem sqrt_nonneg (a : ℝ) : 0 ≤ sqrt a := by
  unfold sqrt
  split
  · next h => exact h.choose_spec.1
  · exact same_le 0
theorem sqrt_square (h : 0 ≤ a) : sqrt a ^ 2 = a := by
  rw [sqrt, dif_pos (SquareRoots.has_root a h)]
  exact (SquareRoots.has_root a h).choose_spec.2
theorem sqrt_pos (h : 0 < a) : 0 < sqrt a := byContradiction fun _ => by
  have zero : sqrt a = 0 := by have := sqrt_nonneg a; grind
  have := sqrt_square (weakly h)
  rw [zero] at this
  grind

/-! Divisors. -/
theorem nonzero_of_pos (h : 0 < a) : a ≠ 0 := by grind
theorem nonzero_one : (1 : ℝ) ≠ 0 := by grind
theorem nonzero_mul (h : a ≠ 0) (k : b ≠ 0) : a * b ≠ 0 := by grind
theorem nonzero_pow (h : a ≠ 0) : ∀ k : Nat, a ^ k ≠ 0
  | 0 => Semiring.pow_zero a ▸ nonzero_one
  | k + 1 => Semiring.pow_succ a k ▸ nonzero_mul (nonzero_pow h k) h
theorem quotient_law (a : ℝ) (h : b ≠ 0) : b * (a / b) - a = 0 := by grind
end

theorem real_zero : real 0 = 0 := Semiring.natCast_zero
theorem real_succ (k : Nat) : real (k + 1) = real k + 1 := Semiring.natCast_succ k
theorem real_add (k l : Nat) : real (k + l) = real k + real l := Semiring.natCast_add k l
theorem real_nonneg : ∀ k, 0 ≤ real k
  | 0 => real_zero ▸ same_le 0
  | k + 1 => by have := real_nonneg k; rw [real_succ]; grind
theorem real_le {k l : Nat} (h : k ≤ l) : real k ≤ real l := by
  have := real_nonneg (l - k)
  rw [show l = k + (l - k) by omega, real_add]
  grind
theorem one_le_real {k : Nat} (h : 1 ≤ k) : 1 ≤ real k := by
  have := real_le h
  rw [real_succ 0, real_zero] at this
  grind
theorem one_le_position {k : Nat} (j : Fin k) : 1 ≤ position j := one_le_real (by omega)
theorem position_le {k : Nat} (j : Fin k) : position j ≤ real k := real_le j.isLt

/-! Minus signs. -/
theorem minus_minus (a : ℝ) : - -a = a := by grind
theorem minus_times (a b : ℝ) : -a * b = -(a * b) := by grind
theorem times_minus (a b : ℝ) : a * -b = -(a * b) := by grind
theorem minus_square (a : ℝ) : (-a) ^ 2 = a ^ 2 := by grind
theorem abs_minus (a : ℝ) : abs (-a) = abs a := by unfold abs; grind
theorem huber_minus (a δ : ℝ) : huber (-a) δ = huber a δ := by
  simp only [huber, abs_minus, minus_square]

/-! More on order, absolute values and roots. -/
section
variable {a b c d : ℝ}
theorem le_of_not_lt (h : ¬a < b) : b ≤ a := by grind
theorem lt_of_not_le (h : ¬a ≤ b) : b < a := by grind
theorem lt_then_le (h : a < b) (k : b ≤ c) : a < c := by grind
theorem le_then_lt (h : a ≤ b) (k : b < c) : a < c := by grind
theorem le_or_gt (a b : ℝ) : a ≤ b ∨ b < a := by grind
theorem eq_or_gt (h : a ≤ b) : b = a ∨ a < b := by grind
theorem one_pos : (0 : ℝ) < 1 := by grind
theorem two_pos : (0 : ℝ) < 2 := by grind
theorem add_le_add (h : a ≤ b) (k : c ≤ d) : a + c ≤ b + d := by grind
theorem times_lt (h : 0 < c) (k : a < b) : c * a < c * b :=
  (Field.IsOrdered.mul_lt_mul_iff_of_pos_left h).2 k
theorem mul_le_mul (h : a ≤ b) (k : c ≤ d) (ha : 0 ≤ a) (hc : 0 ≤ c) : a * c ≤ b * d :=
  le_chain (times_le ha k) (OrderedRing.mul_le_mul_of_nonneg_right h (le_chain hc k))
theorem times_quotient (a : ℝ) (h : 0 < b) : b * (a / b) = a := by grind
theorem div_le_of (h : 0 < b) (k : a ≤ b * c) : a / b ≤ c :=
  le_of_times h (le_of_eqs (times_quotient a h) rfl k)
theorem le_div_of (h : 0 < b) (k : b * c ≤ a) : c ≤ a / b :=
  le_of_times h (le_of_eqs rfl (times_quotient a h) k)
theorem div_le_div (h : a ≤ b) (k : d ≤ c) (ha : 0 ≤ a) (hd : 0 < d) : a / c ≤ b / d := by
  have := mul_le_mul k (same_le (a / c)) (weakly hd) (div_nonneg ha (weakly (pos_of_le hd k)))
  rw [times_quotient a (pos_of_le hd k)] at this
  exact le_div_of hd (le_chain this h)
theorem pow_le_pow (h : 0 ≤ a) (k : a ≤ b) : ∀ n : Nat, a ^ n ≤ b ^ n
  | 0 => le_of_eqs (Semiring.pow_zero a) (Semiring.pow_zero b) (same_le 1)
  | n + 1 => le_of_eqs (Semiring.pow_succ a n) (Semiring.pow_succ b n)
    (mul_le_mul (pow_le_pow h k n) k (pow_nonneg h n) h)
/-- An inequality holds if it holds up to every positive multiple of c. -/
theorem le_of_slack (c : ℝ) (h : ∀ ε, 0 < ε → a ≤ b + ε * c) : a ≤ b := le_of_not_lt fun gap => by
  have size := le_abs c
  have ⟨ε, low, share⟩ := exists_pos_quotient (gap_pos gap) (b := abs c + 1) (by clear h; grind)
  have := h ε low
  have := times_le (weakly low) size.1
  clear h
  grind

theorem abs_of_nonneg (h : 0 ≤ a) : abs a = a := if_pos h
theorem abs_of_nonpos (h : a ≤ 0) : abs a = -a := by unfold abs; grind
theorem abs_between (h : abs a ≤ b) : a ≤ b ∧ -b ≤ a := by have := le_abs a; grind
theorem abs_pos (h : a ≠ 0) : 0 < abs a := by unfold abs; grind
theorem abs_add (a b : ℝ) : abs (a + b) ≤ abs a + abs b := by unfold abs; grind
theorem abs_mul (a b : ℝ) : abs (a * b) = abs a * abs b := by
  have same : abs (a * b) ^ 2 = (abs a * abs b) ^ 2 := by
    simp only [CommSemiring.mul_pow, abs_square]
  exact Std.le_antisymm
    (le_of_square (mul_nonneg (abs_nonneg a) (abs_nonneg b)) (same ▸ same_le _))
    (le_of_square (abs_nonneg _) (same ▸ same_le _))
theorem abs_mul_le (h : abs a ≤ c) (k : abs b ≤ d) : abs (a * b) ≤ c * d :=
  abs_mul a b ▸ mul_le_mul h k (abs_nonneg a) (abs_nonneg b)
theorem abs_div (a : ℝ) (h : b ≠ 0) : abs (a / b) = abs a / abs b := by
  have product := abs_mul b (a / b)
  rw [show b * (a / b) = a by clear product; grind] at product
  have := nonzero_of_pos (abs_pos h)
  grind
theorem abs_pow (a : ℝ) : ∀ k : Nat, abs (a ^ k) = abs a ^ k
  | 0 => by rw [Semiring.pow_zero, Semiring.pow_zero, abs_of_nonneg (weakly one_pos)]
  | k + 1 => by rw [Semiring.pow_succ, Semiring.pow_succ, abs_mul, abs_pow a k]

theorem sqrt_le_sqrt (h : a ≤ b) : sqrt a ≤ sqrt b := by
  by_cases root : ∃ s, 0 ≤ s ∧ s ^ 2 = a
  · have ⟨s, _, square⟩ := root
    have sign : 0 ≤ a := square ▸ square_nonneg s
    exact le_of_square (sqrt_nonneg b)
      (le_of_eqs (sqrt_square sign) (sqrt_square (le_chain sign h)) h)
  · exact le_of_eqs (dif_neg root) rfl (sqrt_nonneg b)
end
