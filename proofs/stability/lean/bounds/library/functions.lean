/-! Laws of the functions of one number. -/

section
variable {a b c d e : ℝ}

/-! Branches. -/
theorem when_true {A : Prop} (h : A) : when A a b = a := if_pos h
theorem when_false {A : Prop} (h : ¬A) : when A a b = b := if_neg h
theorem when_both {A : Prop} (P : ℝ → Prop) (h : A → P a) (k : ¬A → P b) : P (when A a b) :=
  (Classical.em A).elim (fun yes => (when_true yes).symm ▸ h yes)
    fun no => (when_false no).symm ▸ k no
theorem when_nonneg {A : Prop} (h : 0 ≤ a) (k : 0 ≤ b) : 0 ≤ when A a b :=
  when_both (0 ≤ ·) (fun _ => h) fun _ => k
theorem when_pos {A : Prop} (h : 0 < a) (k : 0 < b) : 0 < when A a b :=
  when_both (0 < ·) (fun _ => h) fun _ => k
theorem maximum_nonneg_left (h : 0 ≤ a) (b : ℝ) : 0 ≤ maximum a b :=
  le_chain h (le_maximum_left a b)
theorem maximum_nonneg_right (a : ℝ) (h : 0 ≤ b) : 0 ≤ maximum a b :=
  le_chain h (le_maximum_right a b)
theorem maximum_pos_left (h : 0 < a) (b : ℝ) : 0 < maximum a b := pos_of_le h (le_maximum_left a b)
theorem maximum_pos_right (a : ℝ) (h : 0 < b) : 0 < maximum a b :=
  pos_of_le h (le_maximum_right a b)
theorem le_minimum (h : c ≤ a) (k : c ≤ b) : c ≤ minimum a b := by unfold minimum; grind

/-! What follows from the three laws of exp and log. -/
theorem exp_add (a b : ℝ) : exp (a + b) = exp a * exp b := ExpAndLog.exp_add a b
theorem exp_log (h : 0 < a) : exp (log a) = a := ExpAndLog.exp_log a h
theorem exp_zero : exp 0 = 1 := by
  have product := exp_add 0 0
  rw [Semiring.add_zero] at product
  have positive : 0 < exp (0 : ℝ) := by have := ExpAndLog.exp_above_line (0 : ℝ); grind
  exact Std.le_antisymm (le_of_times positive (by grind)) (le_of_times positive (by grind))
theorem exp_neg_times (a : ℝ) : exp (-a) * exp a = 1 := by
  rw [← exp_add, Ring.neg_add_cancel, exp_zero]
theorem exp_pos (a : ℝ) : 0 < exp a := by
  rcases le_or_gt 0 a with sign | sign
  · have := ExpAndLog.exp_above_line a; grind
  · refine lt_of_times (c := exp (-a)) (by have := ExpAndLog.exp_above_line (-a); grind) ?_
    rw [exp_neg_times]; grind
theorem exp_nonneg (a : ℝ) : 0 ≤ exp a := weakly (exp_pos a)
theorem exp_sub (a b : ℝ) : exp (a - b) = exp a / exp b := by
  have product := exp_add (a - b) b
  rw [AddCommGroup.sub_add_cancel] at product
  have := nonzero_of_pos (exp_pos b)
  grind
theorem exp_tangent (a b : ℝ) : exp a + exp a * (b - a) ≤ exp b := by
  have := times_le (exp_nonneg a) (ExpAndLog.exp_above_line (b - a))
  rw [← exp_add, show a + (b - a) = b by clear this; grind] at this
  grind
theorem exp_le (h : a ≤ b) : exp a ≤ exp b := by
  have := exp_tangent a b; have := mul_nonneg (exp_nonneg a) (gap_nonneg h); grind
theorem exp_lt (h : a < b) : exp a < exp b := by
  have := exp_tangent a b; have := mul_pos (exp_pos a) (gap_pos h); grind
theorem le_of_exp (h : exp a ≤ exp b) : a ≤ b :=
  le_of_not_lt fun k => Std.lt_irrefl (lt_then_le (exp_lt k) h)
theorem eq_of_exp (h : exp a = exp b) : a = b :=
  Std.le_antisymm (le_of_exp (h ▸ same_le _)) (le_of_exp (h ▸ same_le _))
theorem log_exp (a : ℝ) : log (exp a) = a := eq_of_exp (exp_log (exp_pos a))
theorem log_one : log 1 = 0 := by rw [← exp_zero, log_exp]
theorem log_mul (h : 0 < a) (k : 0 < b) : log (a * b) = log a + log b :=
  eq_of_exp (by rw [exp_add, exp_log h, exp_log k, exp_log (mul_pos h k)])
theorem log_div (h : 0 < a) (k : 0 < b) : log (a / b) = log a - log b :=
  eq_of_exp (by rw [exp_sub, exp_log h, exp_log k, exp_log (div_pos h k)])
theorem log_le (h : 0 < a) (k : a ≤ b) : log a ≤ log b :=
  le_of_exp (le_of_eqs (exp_log h) (exp_log (pos_of_le h k)) k)
theorem log_lt (h : 0 < a) (k : a < b) : log a < log b := lt_of_not_le fun wrong =>
  Std.lt_irrefl (lt_then_le k
    (le_of_eqs (exp_log (pos_of_le h (weakly k))).symm (exp_log h).symm (exp_le wrong)))
theorem log_nonneg (h : 1 ≤ a) : 0 ≤ log a := log_one ▸ log_le one_pos h
theorem log_pos (h : 1 < a) : 0 < log a := log_one ▸ log_lt one_pos h
theorem le_log (h : exp a ≤ b) : a ≤ log b := le_of_eqs (log_exp a).symm rfl (log_le (exp_pos a) h)
theorem log_tangent (h : 0 < a) (k : 0 < b) : a * (log b - log a) ≤ b - a := by
  have := exp_tangent (log a) (log b)
  rw [exp_log h, exp_log k] at this
  grind
theorem log_below_line (h : 0 < a) : log a ≤ a - 1 := by
  have := log_tangent one_pos h; rw [log_one] at this; grind
theorem softplus_pos (a : ℝ) : 0 < softplus a := log_pos (by have := exp_pos a; grind)
theorem softplus_nonneg (a : ℝ) : 0 ≤ softplus a := weakly (softplus_pos a)
theorem softplus_le (h : a ≤ b) : softplus a ≤ softplus b :=
  log_le (add_pos_left one_pos (exp_nonneg a)) (add_le_add (same_le 1) (exp_le h))

/-! Powers. -/
theorem power_of_pos (h : 0 < a) (e : ℝ) : power a e = exp (e * log a) := if_pos h
theorem power_of_nonpos (h : a ≤ 0) (e : ℝ) : power a e = 0 :=
  if_neg fun k => Std.lt_irrefl (lt_then_le k h)
theorem zero_power (e : ℝ) : power 0 e = 0 := power_of_nonpos (same_le 0) e
theorem power_pos (h : 0 < a) (e : ℝ) : 0 < power a e := pos_of_eq (power_of_pos h e) (exp_pos _)
theorem power_nonneg (a e : ℝ) : 0 ≤ power a e := (le_or_gt a 0).elim
  (fun h => nonneg_of_eq (power_of_nonpos h e) (same_le 0)) fun h => weakly (power_pos h e)
theorem power_exp (a e : ℝ) : power (exp a) e = exp (e * a) := by
  rw [power_of_pos (exp_pos a), log_exp]
theorem one_power (e : ℝ) : power 1 e = 1 := by
  rw [power_of_pos one_pos, log_one, Semiring.mul_zero, exp_zero]
theorem power_one (h : 0 ≤ a) : power a 1 = a := by
  rcases eq_or_gt h with rfl | h
  · exact zero_power 1
  · rw [power_of_pos h, Semiring.one_mul, exp_log h]
theorem power_add (a d e : ℝ) : power a (d + e) = power a d * power a e := by
  rcases le_or_gt a 0 with h | h
  · simp only [power_of_nonpos h, Semiring.mul_zero]
  · simp only [power_of_pos h, Semiring.right_distrib, exp_add]
theorem power_peel (h : 0 ≤ a) (e : ℝ) : power a e = power a (e - 1) * a := by
  have := power_add a (e - 1) 1
  rwa [AddCommGroup.sub_add_cancel, power_one h] at this
theorem power_mul (h : 0 ≤ a) (k : 0 ≤ b) (e : ℝ) : power (a * b) e = power a e * power b e := by
  rcases eq_or_gt h with rfl | h
  · simp only [Semiring.zero_mul, zero_power]
  rcases eq_or_gt k with rfl | k
  · simp only [Semiring.mul_zero, zero_power]
  rw [power_of_pos h, power_of_pos k, power_of_pos (mul_pos h k), log_mul h k,
    Semiring.left_distrib, exp_add]
theorem power_power (a d e : ℝ) : power (power a d) e = power a (d * e) := by
  rcases le_or_gt a 0 with h | h
  · simp only [power_of_nonpos h, zero_power]
  · rw [power_of_pos h, power_of_pos h, power_exp]; exact congrArg exp (by grind)
theorem power_inverse (h : 0 ≤ a) (k : d * e = 1) : power (power a d) e = a := by
  rw [power_power, k, power_one h]
theorem power_le (h : a ≤ b) (k : 0 ≤ e) : power a e ≤ power b e := by
  rcases le_or_gt a 0 with sign | sign
  · exact le_of_eqs (power_of_nonpos sign e) rfl (power_nonneg b e)
  · rw [power_of_pos sign, power_of_pos (pos_of_le sign h)]
    exact exp_le (times_le k (log_le sign h))
theorem power_lt (sign : 0 ≤ a) (h : a < b) (k : 0 < e) : power a e < power b e := by
  rcases eq_or_gt sign with rfl | sign
  · rw [zero_power]; exact power_pos h e
  · rw [power_of_pos sign, power_of_pos (pos_of_le sign (weakly h))]
    exact exp_lt (times_lt k (log_lt sign h))
theorem le_of_power (sign : 0 ≤ b) (k : 0 < e) (h : power a e ≤ power b e) : a ≤ b :=
  le_of_not_lt fun wrong => Std.lt_irrefl (lt_then_le (power_lt sign wrong k) h)
theorem power_le_exponent (h : 1 ≤ a) (k : d ≤ e) : power a d ≤ power a e := by
  simp only [power_of_pos (pos_of_le one_pos h)]
  exact exp_le (OrderedRing.mul_le_mul_of_nonneg_right k (log_nonneg h))
theorem power_whole (h : 0 ≤ a) : ∀ k : Nat, 0 < k → power a (real k) = a ^ k
  | 1, _ => by rw [real_succ 0, real_zero, AddCommMonoid.zero_add, power_one h, Semiring.pow_one]
  | k + 2, _ => by
    rw [real_succ, power_add, power_one h, power_whole h (k + 1) k.succ_pos, ← Semiring.pow_succ]
theorem power_two (h : 0 ≤ a) : power a 2 = a ^ 2 := by
  rw [show (2 : ℝ) = 1 + 1 by grind, power_add, power_one h, Semiring.pow_two]
theorem power_square (a e : ℝ) : power (a ^ 2) (e / 2) = power (abs a) e := by
  rw [← abs_square, ← power_two (abs_nonneg a), power_power, times_quotient e two_pos]
theorem power_sqrt (h : 0 ≤ a) (e : ℝ) : power (sqrt a) e = power a (e / 2) := by
  rw [← abs_of_nonneg (sqrt_nonneg a), ← power_square, sqrt_square h]
theorem power_half (h : 0 ≤ a) : power a (1 / 2) = sqrt a := by
  rw [← power_sqrt h, power_one (sqrt_nonneg a)]
/-- The law of a power whose exponent is k / l. With numerals, the last three premises prove
themselves. -/
theorem power_law (k l : Nat) (e : ℝ) (h : 0 ≤ a)
    (ratio : e * real l = real k := by unfold real; grind)
    (hk : 0 < k := by decide) (hl : 0 < l := by decide) : power a e ^ l - a ^ k = 0 := by
  rw [← power_whole (power_nonneg a e) l hl, power_power, ratio, power_whole h k hk]
  exact AddCommGroup.sub_self _

/-- Bernoulli's inequality for a root, which is Jensen's for exp at 0 and log a. -/
theorem root_below_line (h : 0 ≤ a) (low : 0 ≤ e) (high : e ≤ 1) : power a e ≤ 1 + e * (a - 1) := by
  rcases eq_or_gt h with rfl | h
  · rw [zero_power]; grind
  have left := times_le (gap_nonneg high) (exp_tangent (e * log a) 0)
  have right := times_le low (exp_tangent (e * log a) (log a))
  rw [exp_zero] at left
  rw [exp_log h] at right
  rw [power_of_pos h]
  grind
/-- Bernoulli's inequality, from that for the e-th root of the power. -/
theorem power_above_line (h : 0 ≤ a) (k : 1 ≤ e) : 1 + e * (a - 1) ≤ power a e := by
  have positive := pos_of_le one_pos k
  have ⟨d, low, inverse⟩ := exists_pos_quotient one_pos positive
  have := times_le (weakly positive)
    (root_below_line (power_nonneg a e) (weakly low) (le_of_times positive (by grind)))
  rw [power_inverse h inverse, Semiring.left_distrib, ← Semiring.mul_assoc, inverse] at this
  clear inverse
  grind
theorem power_above_tangent (h : 0 ≤ a) (k : 0 ≤ b) (high : 1 ≤ e) :
    power a e + e * power a (e - 1) * (b - a) ≤ power b e := by
  rcases eq_or_gt h with rfl | positive
  · have := power_nonneg b e; simp only [zero_power]; grind
  have ratio := div_nonneg k h
  have := times_le (power_nonneg a e) (power_above_line ratio high)
  rw [← times_quotient b positive, power_mul h ratio]
  rw [power_peel h e] at this ⊢
  generalize b / a = r at *
  grind
theorem root_below_tangent (h : 0 < a) (k : 0 ≤ b) (low : 0 ≤ e) (high : e ≤ 1) :
    power b e ≤ power a e + e * power a (e - 1) * (b - a) := by
  have ratio := div_nonneg k (weakly h)
  have := times_le (power_nonneg a e) (root_below_line ratio low high)
  rw [← times_quotient b h, power_mul (weakly h) ratio]
  rw [power_peel (weakly h) e] at this ⊢
  generalize b / a = r at *
  grind
theorem power_superadditive (h : 0 ≤ a) (k : 0 ≤ b) (high : 1 ≤ e) :
    power a e + power b e ≤ power (a + b) e := by
  have := times_le h (power_le (a := a) (b := a + b) (by grind) (gap_nonneg high))
  have := times_le k (power_le (a := b) (b := a + b) (by grind) (gap_nonneg high))
  rw [power_peel h, power_peel k, power_peel (add_nonneg h k)]
  grind
theorem root_subadditive (h : 0 ≤ a) (k : 0 ≤ b) (low : 0 < e) (high : e ≤ 1) :
    power (a + b) e ≤ power a e + power b e := by
  have inverse := times_quotient 1 low
  have := power_superadditive (power_nonneg a e) (power_nonneg b e)
    (le_div_of low (le_of_eqs (Semiring.mul_one e) rfl high))
  rw [power_inverse h inverse, power_inverse k inverse] at this
  exact le_of_eqs rfl (power_inverse (add_nonneg (power_nonneg a e) (power_nonneg b e))
    ((CommSemiring.mul_comm _ _).trans inverse)).symm (power_le this (weakly low))

/-! Whole numbers. -/

/-- Otherwise the whole numbers have a least upper bound s, and s − 1 is one too. -/
theorem exists_whole_above (a : ℝ) : ∃ k, a < real k := byContradiction fun none => by
  have ⟨s, upper, least⟩ := LeastUpperBounds.has_least (fun x => ∃ k, x = real k) ⟨_, 0, rfl⟩
    ⟨a, fun _ ⟨k, e⟩ => e ▸ le_of_not_lt fun h => none ⟨k, h⟩⟩
  have := least (s - 1) fun _ ⟨k, e⟩ => by
    have := upper _ ⟨k + 1, (real_succ k).symm⟩
    clear upper least none
    grind
  clear upper least none
  grind
theorem whole_between (h : 0 ≤ a) : real (whole a) ≤ a ∧ a < real (whole a) + 1 := by
  have found : ∃ k, real k ≤ a ∧ a < real k + 1 := by
    have ⟨n, above⟩ := exists_whole_above a
    induction n with
    | zero => exact (Std.lt_irrefl (le_then_lt h (real_zero ▸ above))).elim
    | succ n rest => exact (le_or_gt (real n) a).elim (⟨n, ·, real_succ n ▸ above⟩) rest
  rw [whole, dif_pos found]
  exact found.choose_spec
end

rule where_true := when_true h1
rule where_false := when_false h1
rule abs_cases := by unfold abs when; congr
rule sign_cases := by unfold sign when; congr
rule maximum_cases := by unfold maximum when; congr
rule minimum_cases := by unfold minimum when; congr
rule huber_cases := by unfold huber when; congr
rule softplus_meaning := rfl
rule entr_meaning := rfl
rule abs_scaled := by rcases h2 with rfl | rfl <;> simp only [abs_minus, abs_mul, abs_of_nonneg h1]
rule abs_of_nonnegative := abs_of_nonneg h1
rule huber_even := h1 ▸ huber_minus a d
rule maximum_scaled := by
  subst h2 h3
  have := times_le (a := A) (b := B) h1
  have := times_le (a := B) (b := A) h1
  unfold maximum
  grind
rule equal_powers :=
  Std.le_antisymm (le_of_power h2 h3 (h4 ▸ same_le _)) (le_of_power h1 h3 (h4 ▸ same_le _))
rule larger_power := power_le h1 (weakly h3)
rule exp_of_zero := h1 ▸ exp_zero
rule exp_of_sum := h1 ▸ exp_add a b
rule power_of_exp := h1 ▸ power_exp a e
rule exp_above_line := ExpAndLog.exp_above_line a
rule larger_exp := exp_le h1
rule strictly_larger_exp := exp_lt h1
rule exp_of_log := exp_log h1
rule log_of_exp := h1 ▸ log_exp a
rule log_of_product := h3 ▸ log_mul h1 h2
rule larger_log := log_le h2 h1
rule log_positive := log_pos h1
rule log_nonnegative := log_nonneg h1
rule log_below_exp :=
  le_of_exp (by rwa [exp_log h2, exp_add, exp_log h3, CommSemiring.mul_comm])
rule softplus_above := le_log (by grind)
rule huber_nonnegative := huber_nonneg a h1
rule ceil_between := by
  unfold ceil
  split
  · have := whole_between (a := -a) (by grind); grind
  · have := whole_between (a := a) (by grind); grind
rule ceil_positive := by
  have ⟨_, high⟩ := whole_between (weakly h1)
  have := real_nonneg (whole a)
  have : real (whole a) = 0 ∨ 1 ≤ real (whole a) := match whole a with
    | 0 => .inl real_zero
    | k + 1 => .inr (one_le_real (Nat.le_add_left 1 k))
  unfold ceil
  grind
rule below_maximum := ⟨le_chain (le_maximum_left a b) h1, le_chain (le_maximum_right a b) h1⟩
rule maximum_at_most := maximum_le h1 h2
rule above_minimum := ⟨le_chain h1 (minimum_le_left a b), le_chain h1 (minimum_le_right a b)⟩
rule minimum_at_least := le_minimum h1 h2
rule exp_conjugate := by
  rcases le_or_gt a 0 with sign | sign
  · have := times_le h1 sign
    have := exp_pos a
    exact le_chain (minimum_le_left _ _) (by grind)
  · have := times_le (weakly sign) h2
    have tangent := exp_tangent (log M) a
    rw [exp_log h3] at tangent
    exact le_chain (minimum_le_right _ _) (by grind)
rule bernoulli := by
  have small := power_pos h1 e
  have large := power_pos (pos_of_le h1 h2) e
  have order := div_le_div (same_le 1) (power_le h2 (weakly h3)) (weakly one_pos) small
  have tangent := times_le (weakly h1) (root_below_tangent h1 (le_chain (weakly h1) h2)
    (weakly h3) h4)
  rw [abs_swap, abs_of_nonneg (gap_nonneg order)]
  refine le_div_of large (le_of_times small
    (le_of_eqs (c := k * (power N e - power k e)) ?_ rfl ?_))
  · have := nonzero_of_pos small; have := nonzero_of_pos large
    clear order tangent small large h1 h2 h3 h4
    grind
  · rw [power_peel (weakly h1) e] at tangent ⊢
    clear order small large
    grind
rule close_powers := by
  have side {x y : ℝ} (sign : 0 ≤ y) (h : abs (x - y) ≤ c) : power x e ≤ power y e + power c e :=
    le_chain (power_le (by have := abs_between h; grind) (weakly h4))
      (root_subadditive sign (le_chain (abs_nonneg _) h) h4 h5)
  have := side h3 h1
  have := side h2 (abs_swap a b ▸ h1)
  clear side
  apply abs_le <;> grind
rule exp_of_negative := by
  rw [← exp_zero, ← exp_sub, h1, Ring.sub_eq_add_neg, AddCommMonoid.zero_add]
